//! Putting pi-review into a repository's hooks, and checking that it can work there.

pub(crate) mod agents;
pub(crate) mod callers;
pub(crate) mod doctor;
pub(crate) mod folder;
mod git_config;
pub(crate) mod hook;
pub(crate) mod hook_flags;
pub(crate) mod install;
pub(crate) mod instructions;
mod manager;
mod recipes;
mod script;
pub(crate) mod worktrees;
