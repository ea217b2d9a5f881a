//! Putting pi-review into a repository's hooks, and checking that it can work there.

pub mod agents;
mod calls;
pub mod doctor;
pub mod folder;
pub mod hook;
pub mod install;
pub mod recipes;
mod script;
