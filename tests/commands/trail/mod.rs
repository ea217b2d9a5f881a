//! The trail: notes, coverage, and the commands that read and share them.

mod rewrites;
mod story;
mod team;

use crate::harness::Sandbox;
use crate::samples::statuses;

/// Commits a file through the hooks, and returns the commit's id.
fn reviewed(sandbox: &Sandbox, path: &str, text: &str) -> String {
    sandbox.commit_file(path, text);
    sandbox.git(&["rev-parse", "HEAD"])
}
