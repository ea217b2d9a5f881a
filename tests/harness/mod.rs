//! What every test of a command stands on. Each suite says in its `REVIEWER` who reviews.
#![allow(dead_code, unused_imports)]

mod branches;
pub mod http;
mod in_process;
pub mod model;
pub mod person;
mod run;
pub mod samples;
mod sandbox;
mod stand_in;
pub mod story;
pub mod tools;

use std::thread;
use std::time::{Duration, Instant};

pub use branches::{HeldModel, on_topic};
pub use model::{Model, Protocol, Reply, Request};
pub use run::Run;
pub use sandbox::Sandbox;

/// Who takes a prompt to the scripted model.
#[derive(Clone, Copy, PartialEq)]
pub enum Reviewer {
    Pi,
    /// See [`stand_in`].
    StandIn,
}

/// Polls until `condition` holds. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
