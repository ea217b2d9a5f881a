//! What lies in `pi-reviewer/`, and what happens when it is not as we left it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;

use serde_json::json;

use crate::harness::{Run, Sandbox, tools};
use crate::samples::*;

const STATE: &str = ".git/pi-reviewer/state.json";
const REVIEWS: &str = ".git/pi-reviewer/reviews";

#[test]
fn a_torn_state_is_set_aside_and_the_verdict_stands() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let torn = sandbox.read(STATE)[..100].to_string();
    sandbox.write(STATE, &torn);
    sandbox.commit(&[]).exits(1).says(FAULT).says("set aside");
    assert_eq!(sandbox.read(format!("{STATE}.unreadable")), torn);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), FAULT);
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
    let (newer, record) = (
        r#"{"version": 2, "shape": "unknown"}"#,
        format!(
            "{REVIEWS}/20260101T000000.000000Z-{}.json",
            sandbox.git(&["write-tree"])
        ),
    );
    sandbox.write(STATE, newer);
    sandbox.write(&record, newer);
    sandbox
        .commit(&[])
        .exits(1)
        .says("state.json is from a newer pi-review")
        .says("Upgrade");
    sandbox.pi_review(&["reset"]).exits(2);
    assert_eq!(sandbox.read(STATE), newer);
    fs::remove_file(sandbox.path(STATE)).unwrap();
    sandbox
        .commit(&[])
        .exits(0)
        .says("is from a newer pi-review");
    assert_eq!(sandbox.read(record), newer);
}

#[test]
fn old_records_are_pruned_but_not_an_open_cycles() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let open = sandbox.names(REVIEWS).remove(0);
    let (text, time) = (sandbox.read(format!("{REVIEWS}/{open}")), &open[..23]);
    // These have the same time as the open cycle's record, and sort after it.
    for at in 0..250 {
        sandbox.write(format!("{REVIEWS}/{time}-z{at}.json"), &text);
    }
    sandbox.pi_review(&["review", "HEAD"]).exits(0);
    assert_eq!(sandbox.names(REVIEWS).len(), 201);
    assert!(sandbox.names(REVIEWS).contains(&open));
}

#[test]
fn status_shows_the_frozen_example_of_format_1() {
    let sandbox = Sandbox::new();
    let fixtures = tools::project().join("tests/fixtures/format-1");
    sandbox
        .run(
            "cp",
            &["-r", fixtures.to_str().unwrap(), ".git/pi-reviewer"],
        )
        .exits(0);
    sandbox
        .pi_review(&["status"])
        .exits(0)
        .says("round 2")
        .says(FAULT)
        .says("Reason: It is documented.")
        .says("yarn.lock (lockfile)");
}
