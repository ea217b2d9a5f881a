//! What lies in `pi-reviewer/`, and what happens when it is not as we left it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;

use serde_json::json;

use crate::harness::Run;
use crate::samples::*;

const STATE: &str = ".git/pi-reviewer/state.json";
const LOG: &str = ".git/pi-reviewer/log.jsonl";
const SESSIONS: &str = ".git/pi-reviewer/sessions.json";
const REVIEWS: &str = ".git/pi-reviewer/reviews";

#[test]
fn a_torn_cache_and_a_torn_last_line_lose_no_verdict() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.write(SESSIONS, &sandbox.read(SESSIONS)[..100]);
    sandbox.write(LOG, sandbox.read(LOG) + "{\"review\":{\"ti");
    sandbox.commit(&[]).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), 1);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), FAULT);
    assert_eq!(statuses(&sandbox, "HEAD~.."), ["go"]);
}

#[test]
fn two_commits_at_once_cost_one_review() {
    let sandbox = hooked(&[]);
    sandbox
        .model
        .answer(|_| rejection().after(std::time::Duration::from_millis(300)));
    sandbox.stage("stats.py", BUGGY);
    let runs: Vec<Run> = thread::scope(|scope| {
        let first = scope.spawn(|| sandbox.commit(&[]));
        crate::harness::wait_until("the model is asked", || sandbox.calls() == 1);
        vec![sandbox.commit(&[]), first.join().unwrap()]
    });
    runs.into_iter()
        .for_each(|run| drop(run.exits(1).says(FAULT)));
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn what_the_python_hook_left_in_mid_cycle_breaks_nothing_and_is_kept() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    let tree = sandbox.git(&["write-tree"]);
    let state = json!({"session_id": "pi-review-1", "round": 1, "rejected_trees": [{"tree_hash": tree, "issues": null}]});
    let theirs = [
        format!("{REVIEWS}/20261201T101010123456-{tree}.json"),
        ".git/pi-reviewer/sessions/2026-12-01_pi-review-1.jsonl".into(),
    ];
    sandbox.write(STATE, state.to_string());
    theirs.iter().for_each(|path| {
        sandbox.write(
            path,
            json!({"tree_hash": tree, "decision": "go"}).to_string(),
        )
    });
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 1);
    assert!(theirs.iter().all(|path| sandbox.path(path).exists()));
    assert_eq!(
        fs::metadata(sandbox.path(".git/pi-reviewer"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
}

#[test]
fn files_from_a_newer_version_are_reported_and_left_intact() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", FIXED);
    let newer = "{\"version\": 3}\n";
    for file in [LOG, SESSIONS, STATE] {
        sandbox.write(file, newer);
        sandbox
            .commit(&[])
            .exits(1)
            .says("is from a newer pi-review")
            .says("Upgrade");
        sandbox.pi_review(&["reset"]).exits(2);
        assert_eq!(sandbox.read(file), newer);
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    sandbox.commit(&[]).exits(0);
}

#[test]
fn the_oldest_reviews_are_pruned_but_no_dismissal() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let review = sandbox.read(LOG).lines().last().unwrap().to_string();
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0);
    sandbox.write(LOG, sandbox.read(LOG) + &format!("{review}\n").repeat(5600));
    sandbox.pi_review(&["review", "HEAD"]).exits(0);
    assert_eq!(sandbox.read(LOG).lines().count(), 5002);
    sandbox.commit(&[]).exits(0).says("Callers check.");
}
