//! What every end-to-end test stands on.
#![allow(dead_code, unused_imports)]

pub mod model;
mod run;
mod sandbox;
pub mod story;
pub mod tools;

use std::thread;
use std::time::{Duration, Instant};

pub use model::{Model, Protocol, Reply, Request};
pub use run::Run;
pub use sandbox::Sandbox;

/// Polls until `condition` holds. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
