//! The trail: notes, coverage, and the commands that read and share them.

mod coverage;
mod rewrites;
mod story;
mod team;

use crate::harness::Sandbox;

/// The status of each commit in a range, newest first.
fn statuses(sandbox: &Sandbox, range: &str) -> Vec<String> {
    let json = sandbox.pi_review(&["audit", range, "--json"]).json();
    let commits = json["commits"].as_array().unwrap().iter();
    commits
        .map(|commit| commit["status"].as_str().unwrap().into())
        .collect()
}

/// Commits a file through the hooks, and returns the commit's id.
fn reviewed(sandbox: &Sandbox, path: &str, text: &str) -> String {
    sandbox.commit_file(path, text);
    sandbox.git(&["rev-parse", "HEAD"])
}
