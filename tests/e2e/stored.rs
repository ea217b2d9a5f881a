//! What lies in `pi-reviewer/`, and what happens when it is not as we left it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;

use pi_review::store::Store;
use serde_json::{Value, json};

use crate::harness::{Reply, Run, Sandbox, tools};
use crate::samples::*;

const STATE: &str = ".git/pi-reviewer/state.json";
const REVIEWS: &str = ".git/pi-reviewer/reviews";

#[test]
fn everything_is_readable_by_the_owner_only() {
    let sandbox = hooked(&["--archive-sessions"]);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    assert_eq!(
        sandbox
            .run("find", &[".git/pi-reviewer", "-perm", "/077"])
            .exits(0)
            .stdout,
        ""
    );
    let tree = sandbox.git(&["rev-parse", "HEAD^{tree}"]);
    assert!(sandbox.names(REVIEWS)[0].ends_with(&format!("Z-{tree}.json")));
}

#[test]
fn an_archived_session_resumes_in_real_pi() {
    let sandbox = hooked(&[]).env("PI_REVIEW_ARCHIVE_SESSIONS", "On");
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    let note = sandbox.note("HEAD");
    let archive = note
        .lines()
        .find_map(|line| line.strip_prefix("Session archive: "))
        .unwrap();
    let id = archive
        .strip_prefix("./.git/pi-reviewer/archive/session-")
        .unwrap()
        .strip_suffix(".jsonl.gz")
        .unwrap();
    sandbox.pi_review(&["reset"]).exits(0);

    sandbox.model.script([Reply::text("Because it is sound.")]);
    let recipe = format!(
        "gunzip -c {archive} > .git/pi-reviewer/sessions/session-{id}.jsonl
         pi --session {id} --session-dir .git/pi-reviewer/sessions --print 'Why?'"
    );
    sandbox
        .run("sh", &["-ec", &recipe])
        .exits(0)
        .says("Because it is sound.");
    has(
        &sandbox.last_request().user_messages()[0],
        "max(len(values), 1)",
    );
}

#[test]
fn other_files_in_the_session_folder_are_kept() {
    let sandbox = hooked(&["--session-dir", "../my sessions"]);
    sandbox.write("../my sessions/2026_mine.jsonl", "mine\n");
    for name in ["a.txt", "b.txt"] {
        sandbox.stage(name, "x\n");
        sandbox.commit(&[]).exits(0);
    }
    assert_eq!(sandbox.names("../my sessions").len(), 2);
    sandbox.pi_review(&["reset"]).exits(0);
    assert_eq!(sandbox.names("../my sessions"), ["2026_mine.jsonl"]);
}

#[test]
fn a_copied_repository_leaves_the_originals_session_alone() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.run("cp", &["-a", ".", "../copy"]).exits(0);
    sandbox.at("../copy").pi_review(&["reset"]).exits(0);
    assert_eq!(sandbox.names(".git/pi-reviewer/sessions").len(), 1);
}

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
    let (text, second) = (sandbox.read(format!("{REVIEWS}/{open}")), &open[..15]);
    (0..250)
        .for_each(|at| sandbox.write(format!("{REVIEWS}/{second}.999{at:03}Z-{at}.json"), &text));
    sandbox.pi_review(&["review", "HEAD"]).exits(0);
    assert_eq!(sandbox.names(REVIEWS).len(), 201);
    assert!(sandbox.names(REVIEWS).contains(&open));
}

/// Every value that is set in `old` must be in `new`, which may have more.
#[track_caller]
pub fn assert_keeps(old: &Value, new: &Value) {
    match old {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_keeps(value, &new[name]);
            }
        }
        Value::Array(items) => {
            assert_eq!(
                items.len(),
                new.as_array().map_or(0, Vec::len),
                "{old} became {new}"
            );
            for (at, item) in items.iter().enumerate() {
                assert_keeps(item, &new[at]);
            }
        }
        _ => assert_eq!(old, new),
    }
}

/// The fixtures are frozen. Every release must open them, whole.
#[test]
fn format_1_opens_whole() {
    let sandbox = Sandbox::new();
    let fixtures = tools::project().join("tests/fixtures/format-1");
    sandbox
        .run(
            "cp",
            &["-r", fixtures.to_str().unwrap(), ".git/pi-reviewer"],
        )
        .exits(0);
    let on_disk = |path: &str| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    let store = Store::at(sandbox.path(".git/pi-reviewer"));
    let copy = Store::at(sandbox.root.join("copy"));
    let records = store.all_records().unwrap().saved;
    assert_eq!(records.len(), sandbox.names(REVIEWS).len());
    for saved in records {
        let rewritten = format!("../copy/reviews/{}", copy.save(&saved.record).unwrap());
        assert_keeps(
            &on_disk(&format!("{REVIEWS}/{}", saved.name())),
            &on_disk(&rewritten),
        );
    }

    // The next write of the state moves the cycle's findings to the branch's ledger.
    let mut state = on_disk(STATE);
    store.update_state(|_| {}).unwrap();
    let ledger = sandbox.names(".git/pi-reviewer/ledgers").remove(0);
    let ledger = on_disk(&format!(".git/pi-reviewer/ledgers/{ledger}"));
    for list in ["open", "dismissed"] {
        let moved = std::mem::replace(&mut state["cycles"][0][list], json!([]));
        assert_keeps(&moved, &ledger[list]);
    }
    assert_keeps(&state, &on_disk(STATE));

    sandbox
        .pi_review(&["status"])
        .exits(0)
        .says("round 2")
        .says(FAULT)
        .says("Reason: It is documented.")
        .says("yarn.lock (lockfile)");
}
