//! What the background mode, the push gate and the gate on turns add to git's own time.

use std::time::Instant;

use serde_json::json;

use crate::harness::{Run, Sandbox};
use crate::measure::{median, milliseconds, row, timed};

const COMMITS: usize = 50;

/// Prints a row for each measure, with a column for each repository.
pub fn run(sandboxes: &[Sandbox; 2]) {
    let results = sandboxes.each_ref().map(measure);
    for (at, (name, small)) in results[0].iter().enumerate() {
        row(name, &[*small, results[1][at].1]);
    }
}

fn measure(sandbox: &Sandbox) -> Vec<(&'static str, f64)> {
    start_branch(sandbox);
    let mut times = Vec::new();
    times.push(("`git commit` with no hook", commit_all(sandbox, "plain")));
    sandbox.git(&["push", "--quiet", "origin", "topic"]);

    sandbox.pi_review(&["install", "--background"]).exits(0);
    times.push((
        "`git commit` in the background mode",
        commit_all(sandbox, "reviewed"),
    ));
    let calls = sandbox.model.requests().len();
    for (name, line) in [
        (
            "`git push --dry-run` of 50 commits with no hook",
            "git push --dry-run --no-verify origin topic",
        ),
        (
            "The same, through the push gate",
            "git push --dry-run origin topic",
        ),
        ("`status` of that branch", "pi-review status"),
        ("`audit` of those commits", "pi-review audit origin/topic.."),
        ("`notes` of those commits", "pi-review notes origin/topic.."),
        ("`sync` with nothing new", "pi-review sync"),
        ("`git status`", "git status"),
    ] {
        times.push((name, time_line(sandbox, line)));
    }
    times.push(("A turn that changes nothing", time_idle_turn(sandbox)));
    assert_eq!(sandbox.model.requests().len(), calls);
    times
}

/// Leaves a clean worktree with no hooks, on a branch that the remote has.
fn start_branch(sandbox: &Sandbox) {
    sandbox.pi_review(&["uninstall"]).exits(0);
    sandbox.commit_unreviewed("Start");
    sandbox.git(&["config", "gc.auto", "0"]);
    sandbox.git(&["switch", "--quiet", "--create", "topic"]);
    sandbox.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    sandbox.git(&["remote", "add", "origin", "../remote.git"]);
    sandbox.git(&["fetch", "--quiet", "origin"]);
}

/// The median time of a commit. Each one's review ends before the next, so each is a step.
fn commit_all(sandbox: &Sandbox, folder: &str) -> f64 {
    let mut times = Vec::new();
    for at in 0..COMMITS {
        let code = format!("pub fn {folder}_{at}() {{}}\n").repeat(100);
        sandbox.stage(format!("{folder}/{at}.rs"), code);
        let (run, time) = timed(sandbox, &["git", "commit", "-m", "Add functions"]);
        run.exits(0);
        times.push(time);
        sandbox.pi_review(&["status", "--wait"]).exits(0);
    }
    median(times)
}

fn time_line(sandbox: &Sandbox, line: &str) -> f64 {
    let words: Vec<&str> = line.split(' ').collect();
    let mut times = Vec::new();
    for _ in 0..15 {
        let (run, time) = timed(sandbox, &words);
        run.exits(0);
        times.push(time);
    }
    median(times)
}

/// Both of the hooks that Claude Code calls in a turn.
fn time_idle_turn(sandbox: &Sandbox) -> f64 {
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    let mut times = Vec::new();
    for _ in 0..15 {
        let started = Instant::now();
        for event in ["UserPromptSubmit", "Stop"] {
            let payload = json!({
                "hook_event_name": event,
                "session_id": "one",
                "cwd": sandbox.current,
                "prompt": "Look around.",
            });
            let mut command = sandbox.command("pi-review");
            Run::with_input(command.arg("gate"), payload.to_string()).exits(0);
        }
        times.push(milliseconds(started));
    }
    median(times)
}
