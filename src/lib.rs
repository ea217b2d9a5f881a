//! The engine behind the `pi-review` binary. It is a library only so that tests
//! and benchmarks can reach it; `docs/architecture.md` shows how it fits together.

pub mod base;
pub mod branch;
pub mod change;
pub mod cli;
pub mod config;
pub mod coverage;
pub mod diff;
pub mod gate;
pub mod git;
pub mod ledger;
pub mod masked;
pub mod notes;
pub mod pi;
pub mod plan;
pub mod prompt;
pub mod record;
pub mod report;
pub mod review;
pub mod secrets;
pub mod setup;
pub mod store;
pub mod tools;
pub mod verdict;
pub mod web;
