//! The edit gate: reviews a coding agent's edit before it is written.
//!
//! An adapter turns the agent's payload into a request, `flow` has it reviewed, and the adapter words the reply.

mod claim;
pub mod claude;
mod edit;
mod flow;
pub mod pi;
mod place;
mod request;
mod switch;

use std::path::PathBuf;

pub use flow::{Gate, settings};
pub use request::{Reply, Ruling};
pub use switch::Switch;

use crate::base::dirs;
use crate::base::error::Result;

fn folder() -> Result<PathBuf> {
    Ok(dirs::state()?.join("gate"))
}
