//! Remembered verdicts, and amends.

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

/// Whether the commit was reviewed as an amend, which shows the file that HEAD added.
fn shows_whole(sandbox: &Sandbox, commit: &[&str]) -> bool {
    let count = sandbox.git(&["rev-list", "--all", "--reflog", "--count"]);
    sandbox.base("earlier.rs", format!("earlier {count}\n"));
    sandbox.stage("later.rs", format!("later {count}\n"));
    sandbox.run("git", commit).exits(0);
    has(sandbox.last_request().prompt(), format!("+later {count}"));
    sandbox
        .last_request()
        .prompt()
        .contains(&format!("+earlier {count}"))
}

#[test]
fn a_dry_run_shows_everything_and_changes_nothing() {
    let sandbox = approving();
    sandbox.stage("stats.py", BUGGY);
    sandbox.stage("Cargo.lock", "version = 4\n");
    for args in [&["--dry-run"][..], &["review", "--dry-run"]] {
        let run = sandbox
            .pi_review(args)
            .exits(0)
            .says("round 1")
            .says("stats.py +2 -0")
            .says("Cargo.lock (lockfile)");
        run.says("pi --mode json --print")
            .says("You review a code change")
            .says("1 +def mean(values):");
    }
    sandbox
        .without_pi()
        .pi_review(&["--dry-run"])
        .exits(0)
        .says("not on PATH");
    assert!(!sandbox.path(".git/pi-reviewer").exists());
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_file_added_during_the_review_blocks_the_commit() {
    let sandbox = hooked(&[]);
    let meddler = sandbox.clone();
    sandbox.model.answer(move |_| {
        meddler.stage("sneaked.py", "pass\n");
        Reply::go()
    });
    sandbox.stage("stats.py", FIXED);
    sandbox
        .commit(&[])
        .exits(1)
        .says("the index changed during the review")
        .says("Commit again")
        .omits("Approved");
    sandbox.model.answer(|_| Reply::go());
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "=== sneaked.py (new)");
}

#[test]
fn a_manual_review_then_a_commit_costs_one_request() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", FIXED);
    sandbox.pi_review(&[]).exits(0);
    sandbox.pi_review(&["review"]).exits(0).says("at no cost");
    sandbox.commit(&["-m", ""]).exits(1).says("Aborting commit");
    sandbox.commit(&[]).exits(0).says("✓ Approved");
    sandbox
        .pi_review(&["review", "HEAD"])
        .exits(0)
        .says("at no cost");
    assert_eq!(sandbox.calls(), 1);
    has(sandbox.note("HEAD"), "Decision: go");
}

#[test]
fn a_rejection_does_not_outlive_its_model_prompt_or_guidelines() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let is_fresh = |calls: usize| {
        assert_eq!(sandbox.calls(), calls);
        has(sandbox.last_request().prompt(), "Review round 1.");
        lacks(sandbox.last_request().body, FAULT);
    };
    sandbox.pi_review(&["--model", "mock/other"]).exits(0);
    is_fresh(2);
    sandbox.pi_review(&["--system-prompt", "Be kind."]).exits(0);
    is_fresh(3);
    sandbox.write("REVIEW_GUIDELINES.md", "Empty lists never occur.\n");
    sandbox.pi_review(&[]).exits(0);
    is_fresh(4);
}

#[test]
fn a_rejection_stays_on_its_branch() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.git(&["switch", "-qc", "other"]);
    sandbox.stage("stats.py", format!("{BUGGY}# other\n"));
    sandbox.commit(&[]).exits(0);
    lacks(sandbox.last_request().body, FAULT);

    sandbox.git(&["switch", "-q", "main"]);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), FAULT);
}

#[test]
fn an_amend_is_known_by_its_author_where_no_parent_process_can_be_read() {
    crate::harness::tools::need("sandbox");
    let sandbox = hooked(&[]);
    sandbox.executable(
        ".git/hooks/pre-commit",
        "exec bwrap --dev-bind / / --unshare-pid --proc /proc pi-review",
    );
    assert!(shows_whole(&sandbox, &["commit", "--amend", "--no-edit"]));
    assert!(!shows_whole(
        &sandbox,
        &["commit", "-m", "New", "--date", "2001-01-01T00:00"]
    ));
}

#[test]
fn an_amend_is_known_however_it_is_spelled() {
    let sandbox = hooked(&[]);
    sandbox.git(&["config", "alias.fix", "commit --amend --no-edit"]);
    assert!(shows_whole(
        &sandbox,
        &["commit", "--amen", "-m", "Never reviewed before"]
    ));
    assert!(shows_whole(&sandbox, &["fix", "--reset-author"]));
    assert!(!shows_whole(&sandbox, &["commit", "-m", "--amend"]));
    assert!(!shows_whole(&sandbox, &["commit", "-C", "HEAD"]));
    sandbox.git(&["switch", "-q", "--detach"]);
    assert!(shows_whole(&sandbox, &["commit", "--amend", "--no-edit"]));
}

#[test]
fn nothing_staged_and_a_message_only_amend_call_no_model() {
    let sandbox = hooked(&[]);
    sandbox.pi_review(&[]).exits(0).says("Nothing to review");
    assert!(!sandbox.path(".git/pi-reviewer").exists());
    sandbox
        .commit(&["--amend", "-m", "Reworded"])
        .exits(0)
        .says("Nothing to review");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_finding_follows_a_changes_only_file_to_its_new_name() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let ids = sandbox.ids();
    sandbox.git(&["mv", "stats.py", "means.py"]);
    let mut moved = issue();
    moved["file"] = "means.py".into();
    sandbox.model.script([Reply::no_go(vec![moved].into())]);
    sandbox.commit(&[]).exits(1);
    has(sandbox.last_request().prompt(), FAULT);
    assert_eq!(sandbox.ids(), ids);
}
