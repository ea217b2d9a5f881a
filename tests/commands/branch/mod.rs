//! A branch as the unit of work: its findings, background reviews and the push gate.

mod agents;
mod background;
mod findings;
mod push;
mod stored;

use crate::harness::{HeldModel, on_topic};
