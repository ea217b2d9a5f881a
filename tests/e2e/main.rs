//! End-to-end tests: the built binary with real git and real pi. Only the model is scripted.
//!
//! `TEST_PI`, `TEST_NODE` and `TEST_GIT` name another pi, Node or git program to run the suite with.
#![cfg(unix)]

#[path = "../harness/mod.rs"]
mod harness;

mod ahead;
mod credentials;
mod definitions;
mod desktops;
mod doctor;
mod exclusions;
mod faults;
mod formats;
mod gate;
mod large;
mod lookups;
mod packaging;
mod pi_failures;
mod privacy;
mod providers;
mod rounds;
mod scripted_model;
mod sessions;
mod targets;

use harness::{Reviewer, samples};

const REVIEWER: Reviewer = Reviewer::Pi;
