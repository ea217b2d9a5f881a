//! Notes, through amends, rebases and merges, and the audit that reads them.

use serde_json::Value;

use super::{reviewed, statuses};
use crate::harness::{Sandbox, on_topic};
use crate::samples::*;

const UNREVIEWED: &str = "No pi-review associated with this commit";

/// A reviewed commit on `topic`, and one on `main` that touches the same file elsewhere.
fn diverged() -> (Sandbox, String) {
    let sandbox = hooked(&[]);
    sandbox.base("a.rs", lines("a", 30));
    sandbox.git(&["switch", "-qc", "topic"]);
    let original = reviewed(
        &sandbox,
        "a.rs",
        &lines("a", 30).replace("compute(25,", "topic(25,"),
    );
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.base("a.rs", format!("// moved down\n{}", lines("a", 30)));
    (sandbox, original)
}

#[test]
fn a_bypassed_rejection_never_reads_as_go() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.pi_review(&["--model", "mock/other"]).exits(0);
    rejected(&sandbox);
    sandbox.commit(&["--no-verify"]).exits(0);
    assert!(sandbox.note("HEAD").starts_with(UNREVIEWED));
    has(
        sandbox.note("HEAD"),
        format!("This tree had been rejected.\nIssues:\n- [major] {FAULT}"),
    );
    sandbox.commit(&["--amend", "-m", "Reworded"]).exits(0);
    sandbox
        .pi_review(&["audit", "HEAD~..HEAD"])
        .exits(1)
        .says("rejected")
        .says("1 commit, 0 not reviewed, 1 rejected");
}

#[test]
fn a_go_on_the_same_tree_from_another_base_is_not_this_commits() {
    let sandbox = hooked(&[]);
    sandbox.base("unreviewed.txt", "a\n");
    reviewed(&sandbox, "b.txt", "b\n");
    sandbox.git(&["reset", "-q", "--soft", "HEAD~2"]);
    sandbox.commit(&["--no-verify"]).exits(0);
    assert!(sandbox.note("HEAD").starts_with(UNREVIEWED));
}

#[test]
fn amends_carry_the_review_forward_and_do_not_nest() {
    let sandbox = hooked(&[]);
    let first = reviewed(&sandbox, "a.txt", "a\n");
    let amend = |args: &[&str], status: &str, ending: &str| {
        let old = sandbox.git(&["rev-parse", "HEAD"]);
        sandbox.commit(&[&["--amend"], args].concat()).exits(0);
        let note = sandbox.note("HEAD");
        assert!(
            note.starts_with(&format!(
                "Previous review (amended from {old}):\nDecision: go"
            )),
            "{note}"
        );
        assert_eq!(note.matches("Previous review").count(), 1);
        has(&note, ending);
        assert_eq!(statuses(&sandbox, "HEAD~.."), [status]);
        note
    };
    has(
        amend(
            &["-m", "Reworded"],
            "go",
            "\n\nAmended without re-review: the content did not change.",
        ),
        &first,
    );
    sandbox.stage("a.txt", "sneaked\n");
    amend(
        &["--no-verify"],
        "unreviewed",
        "\n\nAmended without re-review (skipped",
    );
    amend(
        &["-m", "Reworded again"],
        "unreviewed",
        "\n\nAmended without re-review (skipped",
    );
    sandbox.stage("a.txt", "honest\n");
    amend(&[], "go", "\n\nAmended review:\nDecision: go");
}

#[test]
fn an_amend_is_known_without_the_reflogs_word() {
    let sandbox = hooked(&[]);
    std::fs::remove_file(sandbox.path(".git/hooks/post-rewrite")).unwrap();
    let old = reviewed(&sandbox, "a.txt", "a\n");
    sandbox
        .env("GIT_REFLOG_ACTION", "merge tool")
        .commit(&["--amend", "-m", "Reworded"])
        .exits(0);
    has(sandbox.note("HEAD"), format!("amended from {old}"));

    let old = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["config", "core.logAllRefUpdates", "false"]);
    std::fs::remove_dir_all(sandbox.path(".git/logs")).unwrap();
    sandbox.stage("a.txt", "b\n");
    sandbox.commit(&["--amend"]).exits(0);
    has(sandbox.note("HEAD"), format!("amended from {old}"));
}

#[test]
fn a_review_follows_its_lines_through_a_cherry_pick_or_rebase() {
    for command in [
        &["cherry-pick", "topic"][..],
        &["cherry-pick", "--edit", "topic"],
        &["rebase", "main", "topic"],
        &["rebase", "--apply", "main", "topic"],
    ] {
        let (sandbox, original) = diverged();
        sandbox.git(command);
        assert!(
            sandbox.note("HEAD").starts_with("Decision: go"),
            "{command:?}: {}",
            sandbox.note("HEAD")
        );
        let json = sandbox
            .pi_review(&["audit", "HEAD~..HEAD", "--json"])
            .exits(0)
            .json();
        assert_eq!(
            json["commits"][0]["carried_from"],
            Value::from(original),
            "{command:?}"
        );
        assert_eq!(sandbox.calls(), 1);
    }
}

#[test]
fn a_review_does_not_follow_lines_that_changed() {
    let (sandbox, original) = diverged();
    sandbox.base("a.rs", lines("a", 30).replace("compute(25,", "trunk(25,"));
    sandbox.run("git", &["rebase", "main", "topic"]).exits(1);
    sandbox.stage("a.rs", lines("a", 30).replace("compute(25,", "both(25,"));
    sandbox.git(&["rebase", "--continue"]);
    assert!(sandbox.note("HEAD").starts_with(UNREVIEWED));
    has(
        sandbox.note("HEAD"),
        format!("not reviewed: its lines differ from those of {original}"),
    );
}

#[test]
fn a_squash_and_a_reword_keep_their_reviews() {
    for (step, status) in [
        ("fixup", &["go"][..]),
        ("squash", &["go"]),
        ("reword", &["go", "go"]),
    ] {
        let (sandbox, _) = diverged();
        sandbox.git(&["switch", "-q", "topic"]);
        reviewed(&sandbox, "b.txt", "b\n");
        let editing = sandbox
            .env("GIT_SEQUENCE_EDITOR", format!("sed -i 2s/pick/{step}/"))
            .env("GIT_EDITOR", "sed -i 1s/^C/Ex/");
        editing.git(&["rebase", "-i", "main"]);
        assert_eq!(statuses(&sandbox, "main.."), status, "{step}");
    }
}

#[test]
fn notes_rewrite_ref_leaves_no_duplicate() {
    for (mode, post_rewrite) in [
        ("concatenate", "notes --rewritten"),
        ("overwrite", "notes --rewritten"),
        ("concatenate", "notes </dev/null"),
    ] {
        let (sandbox, _) = diverged();
        sandbox.executable(
            ".git/hooks/post-rewrite",
            format!("exec pi-review {post_rewrite}"),
        );
        sandbox.git(&["config", "notes.rewriteRef", "refs/notes/*"]);
        sandbox.git(&["config", "notes.rewriteMode", mode]);
        sandbox.git(&["switch", "-q", "topic"]);
        reviewed(&sandbox, "b.txt", "b\n");
        sandbox.git(&["rebase", "main"]);
        for commit in ["HEAD", "HEAD~"] {
            assert_eq!(
                sandbox.note(commit).matches("Decision: go").count(),
                1,
                "{mode}"
            );
            has(sandbox.note(commit), "Carried from");
        }
        sandbox.stage("b.txt", "sneaked\n");
        sandbox.commit(&["--amend", "--no-verify"]).exits(0);
        assert_eq!(sandbox.note("HEAD").matches("Decision: go").count(), 1);
        assert_eq!(statuses(&sandbox, "main.."), ["unreviewed", "go"]);
    }
}

#[test]
fn a_note_that_git_copied_to_other_content_is_no_review() {
    let sandbox = hooked(&[]);
    let old = reviewed(&sandbox, "a.txt", "a\n");
    sandbox.base("b.txt", "b\n");
    sandbox.git(&["notes", "--ref=pi-review", "copy", &old, "HEAD"]);
    assert_eq!(statuses(&sandbox, "HEAD~2.."), ["unreviewed", "go"]);
}

#[test]
fn a_clean_merge_gets_a_note_and_a_fast_forward_none() {
    for commands in [
        &[&["merge", "topic"][..]][..],
        &[&["merge", "--no-commit", "topic"], &["commit", "--no-edit"]],
        &[&["pull", "--no-rebase", ".", "topic"]],
    ] {
        let (sandbox, _) = diverged();
        commands
            .iter()
            .for_each(|command| drop(sandbox.git(command)));
        assert_eq!(
            statuses(&sandbox, "HEAD~..")[0],
            "clean-merge",
            "{commands:?}"
        );
        sandbox.pi_review(&["audit", "HEAD~..HEAD"]).exits(0);
    }
    let (sandbox, _) = diverged();
    sandbox.git(&["switch", "-qc", "behind", "main~"]);
    sandbox.git(&["merge", "main"]);
    sandbox
        .run("git", &["notes", "--ref=pi-review", "show"])
        .exits(1);

    sandbox.git(&["merge", "--no-commit", "topic"]);
    sandbox.stage("evil.txt", "evil\n");
    sandbox
        .commit(&["--no-verify", "-m", "Merge made by the 'ort' strategy."])
        .exits(0);
    assert!(sandbox.note("HEAD").starts_with(UNREVIEWED));
}

#[test]
fn a_note_that_cannot_be_attached_can_be_retried() {
    let sandbox = hooked(&[]);
    sandbox.write(".git/refs/notes/pi-review.lock", "");
    sandbox.stage("a.txt", "a\n");
    sandbox
        .commit(&[])
        .exits(0)
        .says("then run `pi-review notes`");
    sandbox.pi_review(&["notes"]).exits(1);
    std::fs::remove_file(sandbox.path(".git/refs/notes/pi-review.lock")).unwrap();
    sandbox
        .env("SKIP", "pi-review-notes")
        .pi_review(&["notes"])
        .exits(0);
    assert_eq!(statuses(&sandbox, "HEAD~.."), ["unreviewed"]);
    sandbox.pi_review(&["notes"]).exits(0);
    assert_eq!(statuses(&sandbox, "HEAD~.."), ["go"]);
}

#[test]
fn a_commit_can_be_reviewed_after_the_fact() {
    let sandbox = hooked(&[]);
    sandbox.stage("a.txt", "a\n");
    sandbox.commit(&["--no-verify"]).exits(0);
    sandbox.pi_review(&["review", "HEAD"]).exits(0);
    sandbox.pi_review(&["notes"]).exits(0);
    assert_eq!(statuses(&sandbox, "HEAD~.."), ["go"]);
    sandbox
        .pi_review(&["audit", "nosuch..HEAD"])
        .exits(2)
        .says("names no commit");
}

#[test]
fn the_python_hooks_notes_are_read_and_carried_through_an_amend() {
    let sandbox = hooked(&[]);
    let nested = "Previous review (amended from 2):\nPrevious review (amended from 1):\n\
                  Decision: go\nSummary: First.\n\n\n\
                  Amended review:\nDecision: go\nSummary: Second.\n\n\n";
    for note in [
        format!("{UNREVIEWED} (skipped, bypassed, or tree mismatch)."),
        format!("{nested}Amended without re-review (skipped, bypassed, or tree mismatch)."),
        format!(
            "{nested}Amended review:\nDecision: go\nSummary: Third.\nIssues:\n- [minor] Small. ()"
        ),
    ] {
        sandbox.base("a.txt", &note);
        sandbox.git(&["notes", "--ref=pi-review", "add", "-m", &note]);
    }
    assert_eq!(
        statuses(&sandbox, "HEAD~3.."),
        ["go", "unreviewed", "unreviewed"]
    );
    sandbox.stage("a.txt", "b\n");
    sandbox.commit(&["--amend"]).exits(0);
    has(
        sandbox.note("HEAD"),
        "):\nDecision: go\nSummary: Third.\nIssues:\n- [minor] Small. ()\n\n\
         Amended review:\nDecision: go",
    );
}

#[test]
fn a_later_look_by_hand_does_not_undo_a_rejection() {
    for look in [
        &["review", "--worktree", "--fail-on", "never"][..],
        &["--fail-on", "never"],
        &["--exclude", "*"],
        &["--model", "mock/other"],
    ] {
        let sandbox = hooked(&[]);
        rejected(&sandbox);
        sandbox.pi_review(look).exits(0);
        sandbox.commit(&["--no-verify"]).exits(0);
        assert_eq!(statuses(&sandbox, "HEAD~.."), ["rejected"], "{look:?}");
    }
}

#[test]
fn a_commit_that_came_by_fast_forward_can_be_reviewed_and_noted() {
    let (sandbox, _) = diverged();
    sandbox.git(&["switch", "-qc", "behind", "main~"]);
    sandbox.git(&["merge", "main"]);
    sandbox
        .run("sh", &["-c", "pi-review review HEAD && pi-review notes"])
        .exits(0);
    assert_eq!(statuses(&sandbox, "HEAD~.."), ["go"]);
}

#[test]
fn after_an_autosquash_audit_gives_a_dismissal_once() {
    let sandbox = on_topic("--push");
    sandbox.base("stats.py", BUGGY);
    sandbox.stage("b.py", lines("b", 3));
    sandbox.commit_unreviewed("Add b");
    sandbox.base("c.py", lines("c", 3));
    sandbox.model.script([rejection()]);
    sandbox.push(&["topic"]).exits(1);
    let dismiss = ["dismiss", &sandbox.ids()[0], "--reason", "Callers check."];
    sandbox.pi_review(&dismiss).exits(0);
    sandbox.stage("b.py", lines("b", 4));
    sandbox.commit(&["--fixup", "HEAD~"]).exits(0);
    let rebase = [
        "rebase",
        "--quiet",
        "--interactive",
        "--autosquash",
        "origin/main",
    ];
    sandbox.env("GIT_SEQUENCE_EDITOR", "true").git(&rebase);

    let audit = sandbox
        .pi_review(&["audit", "origin/main.."])
        .exits(0)
        .text();
    assert_eq!(audit.matches("Callers check.").count(), 1, "{audit}");
    assert_eq!(audit.matches("See ").count(), 2, "{audit}");
}
