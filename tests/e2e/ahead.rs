//! Review-ahead: the review starts at `git add`.

use crate::harness::{Reply, wait_until};
use crate::samples::*;

#[test]
fn the_commit_finds_the_verdict_of_the_last_staging() {
    let sandbox = with_review_ahead(&[]);
    // While this lock is held, a run that starts takes it that another will see its staging.
    sandbox.write(".git/pi-reviewer/locks/ahead", "");
    let waiting = std::fs::File::open(sandbox.path(".git/pi-reviewer/locks/ahead")).unwrap();
    waiting.lock().unwrap();
    sandbox.stage("a.txt", "a\n");
    sandbox.wait_for_quiet();
    drop(waiting);
    sandbox.stage("b.txt", "b\n");
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), 1);
    sandbox
        .run("sh", &["-c", "touch a.txt && git status"])
        .exits(0);
    sandbox.wait_for_quiet();
    sandbox.commit(&[]).exits(0).says("at no cost now ($0.00");
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), 1);
    has(sandbox.note("HEAD"), "Decision: go");
}

#[test]
fn a_superseded_run_is_cancelled_and_is_no_round() {
    let sandbox = with_review_ahead(&[]);
    sandbox.model.script([Reply::silence()]);
    sandbox.stage("stats.py", "superseded\n");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.stage("stats.py", FIXED);
    sandbox.wait_for_quiet();
    has(sandbox.last_request().prompt(), "Review round 1.");
    lacks(sandbox.last_request().body, "superseded");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_run_under_other_settings_gives_way_and_the_next_uses_the_hooks() {
    let sandbox = with_review_ahead(&["--model", "mock/other"]);
    sandbox.model.script([Reply::silence()]);
    sandbox
        .env("PI_REVIEW_SYSTEM_PROMPT", "Be kind.")
        .stage("a.txt", "a\n");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.commit(&[]).exits(0).says("tokens in");
    sandbox.stage("b.txt", "b\n");
    sandbox.wait_for_quiet();
    sandbox.commit(&[]).exits(0).says("at no cost");
    let models: Vec<_> = sandbox
        .model
        .requests()
        .iter()
        .map(|request| request.json["model"].clone())
        .collect();
    assert_eq!(models, ["other", "other", "other"]);
}
