//! A branch as the unit of work: its ledger, background reviews and the push gate.

mod agents;
mod background;
mod ledger;
mod push;
mod stored;

use crate::harness::{HeldModel, on_topic};
