//! The `pi-review` program. It is a library only so that tests can run its commands with a
//! reviewer of their own; `docs/architecture.md` shows how it fits together.
#![warn(unreachable_pub)]

mod account;
mod base;
mod branch;
mod change;
mod cli;
mod config;
mod diff;
mod gate;
mod git;
mod masked;
mod notes;
mod pi;
mod plan;
mod prompt;
mod pull_request;
mod record;
mod report;
mod review;
mod secrets;
mod setup;
mod standing;
mod store;
mod tools;
mod verdict;
mod web;

pub use cli::run;
use masked::masked;

/// What it takes to put another reviewer in pi's place.
pub mod reviewer {
    pub use crate::base::error::Error;
    pub use crate::masked::Masked;
    pub use crate::pi::Run;
    pub use crate::pi::session::Checkpoint;
    pub use crate::review::reviewer::{ModelReviewer, PartRequest};
    pub use crate::review::run::replace_pi;
    pub use crate::verdict::Usage;
}
