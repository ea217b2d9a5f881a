//! The commands with real git, and with a stand-in for pi. These tests are about git, the store or
//! the output. Those about pi, a provider, privacy or an agent are in `tests/e2e`.
#![cfg(unix)]

#[path = "../harness/mod.rs"]
mod harness;

mod ahead;
mod branch;
mod coverage;
mod credentials;
mod disputes;
mod forges;
mod git_states;
mod github;
mod install;
mod large;
mod mechanical;
mod merges;
mod migration;
mod reports;
mod repositories;
mod rounds;
mod rules;
mod standing;
mod stored;
mod targets;
mod trail;

use harness::{Reviewer, samples};

const REVIEWER: Reviewer = Reviewer::StandIn;
