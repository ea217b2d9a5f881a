//! One history for each way in which a finding or a review could get lost.

use serde_json::json;

use super::{
    add_backup_remote, blocking, commit_and_settle, dismiss, starting_with, with_a_fault,
    with_keen_reviewer,
};
use crate::harness::{HeldModel, Reply, on_topic, wait_until};
use crate::samples::*;

const TWO_FUNCTIONS: &str = "def one():\n    a()\n    b()\n    c()\n    end()\n\n\ndef two():\n    a()\n    b()\n    c()\n    end()\n";

fn finding(severity: &str, description: &str, line: u32) -> serde_json::Value {
    json!({"severity": severity, "description": description, "file": "a.py", "line": line})
}

#[test]
fn a_finding_stays_open_at_its_present_line_when_main_edits_that_line() {
    let file = format!("x = load()\n{}use(x)\n", lines("a", 8));
    let sandbox = starting_with("--background", "a.py", &file);
    let about_use = json!({"description": "x is None here.", "file": "a.py", "quote": "use(x)"});
    sandbox.model.script([Reply::no_go(json!([about_use]))]);
    commit_and_settle(&sandbox, "a.py", &file.replace("load()", "None"));
    sandbox.teammate_commits(
        "a.py",
        &file.replace("use(x)", "warm_up()\nuse(x, fast=True)"),
    );
    sandbox.git(&["rebase", "--quiet", "origin/main"]);
    assert_eq!(blocking(&sandbox), ["a.py:11"]);
    sandbox.push(&["topic"]).exits(1).says("use(x, fast=True)");
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn a_silent_go_closes_nothing_when_the_line_is_indented_moved_or_copied() {
    for (path, text, place) in [
        ("a.py", "if x:\n    start()\n    fault(1)\n", "a.py:3"),
        ("a.py", "fault(1)\nmiddle()\nstart()\n", "a.py:1"),
        ("a.py", "start()\nfault(1)\nother()\nfault(1)\n", "a.py:2"),
        ("b.py", "elsewhere()\nmore()\nfault(1)\n", "b.py:3"),
    ] {
        let sandbox = with_a_fault();
        sandbox.model.answer(|_| Reply::go());
        sandbox.stage("a.py", "start()\n");
        commit_and_settle(&sandbox, path, text);
        assert_eq!(blocking(&sandbox), [place], "{text}");
        sandbox.push(&["topic"]).exits(1);
    }
}

#[test]
fn the_review_of_a_fix_in_another_file_closes_the_finding() {
    let sandbox = with_a_fault();
    let (id, faulty) = (sandbox.ids().remove(0), sandbox.git(&["rev-parse", "HEAD"]));
    sandbox
        .model
        .script([Reply::decision(json!({"decision": "go", "fixed": [id]}))]);
    commit_and_settle(&sandbox, "guard.py", "guard()\n");
    has(sandbox.last_request().prompt(), &id);
    sandbox.push(&["topic"]).exits(0);
    has(
        sandbox.note(&faulty),
        format!("Fixed in commit {}", sandbox.git(&["rev-parse", "HEAD"])),
    );

    sandbox.git(&["reset", "--hard", "HEAD~"]);
    assert_eq!(blocking(&sandbox), ["a.py:2"], "the fix is gone");
}

#[test]
fn a_reply_costs_one_review_and_is_about_one_finding() {
    let sandbox = on_topic("--background");
    sandbox.model.script([
        Reply::no_go(json!([finding("critical", "Data is lost.", 1)])),
        Reply::no_go(json!([finding("major", "It is slow.", 2)])),
    ]);
    commit_and_settle(&sandbox, "a.py", "one()\n");
    commit_and_settle(&sandbox, "a.py", "one()\ntwo()\n");
    sandbox
        .pi_review(&["reply", "Not so."])
        .exits(2)
        .says("several reviews");
    sandbox
        .pi_review(&["reply", "0a0a0a", "Not so."])
        .exits(2)
        .says("no finding 0a0a0a");
    sandbox
        .pi_review(&["reply", &sandbox.ids()[1], "It runs once."])
        .exits(1)
        .says("Withdrawn after a reply");
    assert_eq!(sandbox.calls(), 3);
    assert_eq!(blocking(&sandbox), ["a.py:1"]);
}

#[test]
fn a_reworded_finding_is_upheld_and_one_fault_is_one_finding() {
    let sandbox = with_a_fault();
    let before = sandbox.ids();
    sandbox.model.script([Reply::no_go(json!([
        finding("major", "Wholly other words.", 2),
        finding("major", "And once more, differently.", 2),
    ]))]);
    sandbox
        .pi_review(&["reply", "It is fine."])
        .exits(1)
        .omits("Withdrawn");
    assert_eq!(sandbox.ids(), before);
    sandbox
        .pi_review(&["status"])
        .says("The reviewer answered a reply: The change has faults.");
}

#[test]
fn an_answer_that_a_finding_is_fixed_is_not_told_as_upholding_it() {
    let sandbox = with_a_fault();
    let id = sandbox.ids().remove(0);
    sandbox.base("guard.py", "guard()\n");
    let fixed = json!({"decision": "go", "fixed": [id], "summary": "It is guarded."});
    sandbox.model.script([Reply::decision(fixed)]);
    sandbox.pi_review(&["reply", "See the guard."]).exits(0);
    sandbox.git(&["reset", "--hard", "HEAD~"]);
    sandbox
        .pi_review(&["status"])
        .says("The reviewer answered a reply: It is guarded.")
        .omits("Upheld");
}

#[test]
fn an_audit_counts_rejected_commits_apart_from_unreviewed_ones() {
    let sandbox = with_a_fault();
    sandbox.base("b.py", "b = 1\n");
    sandbox
        .pi_review(&["audit", "origin/main.."])
        .exits(1)
        .says("2 commits, 1 not reviewed, 1 rejected");
}

#[test]
fn a_merge_that_discards_upstreams_fix_is_reviewed() {
    let sandbox = starting_with("--push", "a.py", "value = 1\n");
    sandbox.commit_file("a.py", "value = 2\n");
    sandbox.teammate_commits("a.py", "value = checked(1)\n");
    sandbox.git(&["merge", "--quiet", "-X", "ours", "origin/main"]);
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
    has(sandbox.last_request().prompt(), "-value = checked(1)");
}

#[test]
fn a_check_that_a_conflict_puts_after_the_return_is_reviewed() {
    let sandbox = starting_with("--push", "a.py", "def f():\n    work()\n");
    sandbox.commit_file("a.py", "def f():\n    check()\n    work()\n");
    sandbox.teammate_commits("a.py", "def f():\n    return\n    work()\n");
    sandbox.run("git", &["rebase", "origin/main"]).exits(1);
    sandbox.stage("a.py", "def f():\n    return\n    check()\n    work()\n");
    sandbox
        .env("GIT_EDITOR", "true")
        .git(&["rebase", "--continue"]);
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn an_approved_hunk_in_another_function_is_reviewed() {
    let body = "    a()\n    b()\n    c()\n    d()\n    e()\n    f()\n";
    let file = |one: &str, two: &str| {
        format!("def one():\n{body}{one}{body}\n\ndef two():\n{body}{two}{body}")
    };
    let sandbox = starting_with("--push", "a.py", &file("", ""));
    sandbox.commit_file("a.py", file("    wipe()\n", ""));
    sandbox.base("a.py", file("    wipe()\n", "    wipe()\n"));
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn status_tells_of_a_picked_fault_and_of_a_skipped_commit() {
    let sandbox = with_a_fault();
    sandbox.git(&["switch", "--quiet", "--create", "other", "main"]);
    commit_and_settle(&sandbox, "b.py", "b = 1\n");
    sandbox.git(&["cherry-pick", "topic"]);
    assert_eq!(blocking(&sandbox), ["a.py:2"]);

    sandbox.git(&["switch", "--quiet", "--create", "third", "main"]);
    sandbox.base("c.py", "c = 1\n");
    sandbox
        .pi_review(&["status"])
        .says("1 commit on third not reviewed")
        .omits("no finding");
    let all = sandbox.pi_review(&["status", "--all", "--json"]).json();
    let names: Vec<_> = all["branches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["branch"].clone())
        .collect();
    assert_eq!(names, ["third", "other", "topic"]);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_dismissal_and_its_undoing_hold_on_a_stacked_branch() {
    let sandbox = with_a_fault();
    let id = sandbox.ids().remove(0);
    sandbox.git(&["switch", "--quiet", "--create", "stacked"]);
    commit_and_settle(&sandbox, "b.py", "b = 1\n");
    sandbox.git(&["switch", "--quiet", "topic"]);
    sandbox
        .pi_review(&["dismiss", "--undo", &id])
        .exits(2)
        .says("is not dismissed");
    dismiss(&sandbox, &id);
    sandbox.push(&["--dry-run", "stacked"]).exits(0);
    sandbox
        .pi_review(&["dismiss", "--undo", &id])
        .exits(0)
        .says("Reopened");
    sandbox.push(&["stacked"]).exits(1);
    assert_eq!(statuses(&sandbox, "main.."), ["rejected"]);
}

#[test]
fn an_abandoned_staging_leaves_nothing_open() {
    let sandbox = starting_with("--push", "a.py", TWO_FUNCTIONS);
    sandbox.stage("a.py", TWO_FUNCTIONS.replacen("a()", "fault(1)", 1));
    sandbox.commit(&[]).exits(1);
    sandbox.git(&["reset", "--hard"]);
    assert_eq!(sandbox.ids(), [""; 0]);
    sandbox.commit_file("b.py", "b = 1\n");
    sandbox.push(&["topic"]).exits(0);
}

#[test]
fn a_backup_remote_excuses_no_finding_and_no_credential() {
    for is_credential in [false, true] {
        let sandbox = if is_credential {
            on_topic("--push")
        } else {
            with_a_fault()
        };
        if is_credential {
            sandbox.base("token.py", format!("token = \"{}\"\n", github_token()));
        }
        add_backup_remote(&sandbox);
        sandbox.git(&["push", "--quiet", "--no-verify", "backup", "topic"]);
        sandbox.git(&["switch", "--quiet", "main"]);
        sandbox.git(&["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
        sandbox.push(&["main"]).exits(1).says(if is_credential {
            "credential"
        } else {
            "Planted_1"
        });
    }
}

#[test]
fn a_push_names_your_commits_that_reached_another_remote_unreviewed() {
    let sandbox = on_topic("--push");
    sandbox.base("a.py", "x = 1\n");
    add_backup_remote(&sandbox);
    sandbox.git(&["push", "--quiet", "--no-verify", "backup", "topic"]);
    sandbox
        .push(&["topic"])
        .exits(0)
        .says("1 commit of yours reached another remote");
}

#[test]
fn a_credential_in_a_tags_message_stops_the_push() {
    let sandbox = on_topic("--push");
    sandbox.git(&["tag", "v1", "-m", &format!("Use {}", github_token())]);
    sandbox
        .push(&["v1"])
        .exits(1)
        .says("A tag message holds a credential")
        .says("git tag --force")
        .omits("git rebase")
        .omits("allow-credentials")
        .omits(github_token());
    sandbox.git(&["tag", "--force", "--annotate", "v1", "HEAD", "-m", "First"]);
    sandbox.push(&["v1"]).exits(0);
}

#[test]
fn a_threshold_that_no_longer_applies_waives_nothing() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "fault(1)\n");
    sandbox
        .pi_review(&["review", "main..HEAD", "--fail-on", "never"])
        .exits(0);
    sandbox.push(&["topic"]).exits(1);

    let sandbox = with_keen_reviewer("--push");
    sandbox.hooks(&["--fail-on", "never"]);
    sandbox.commit_file("a.py", "fault(1)\n");
    sandbox.push(&["--dry-run", "topic"]).exits(0);
    sandbox.hooks(&[]);
    sandbox.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    sandbox
        .at(sandbox.root.join("linked"))
        .push(&["topic"])
        .exits(1);
}

#[test]
fn a_refused_commit_that_was_dropped_is_never_sent_again() {
    let sandbox = on_topic("--background");
    sandbox.model.script([Reply::error(400, "Refused.")]);
    sandbox.commit_file("a.py", "refused = 1\n");
    sandbox.wait_for_quiet();
    sandbox.git(&["reset", "--hard", "HEAD~"]);
    sandbox.commit_file("b.py", "b = 1\n").omits("failed");
    sandbox.push(&["topic"]).exits(0);
    sandbox.wait_for_quiet();
    assert_eq!(
        (
            sandbox.calls(),
            sandbox.sent().matches("refused = 1").count()
        ),
        (2, 1)
    );
}

#[test]
fn a_squash_onto_an_unreviewed_commit_keeps_the_dismissal_and_the_cost() {
    let sandbox = on_topic("--push");
    sandbox.base("b.py", "b = 1\n");
    sandbox.model.script([Reply::no_go(json!([finding(
        "critical",
        "Data is lost.",
        1
    )]))]);
    sandbox.stage("a.py", "one()\n");
    sandbox.commit(&[]).exits(1);
    dismiss(&sandbox, &sandbox.ids()[0]);
    sandbox.commit(&["--fixup=HEAD"]).exits(0);
    sandbox
        .env("GIT_SEQUENCE_EDITOR", "true")
        .git(&["rebase", "-i", "--autosquash", "main"]);
    sandbox.push(&["topic"]).exits(0);
    sandbox
        .pi_review(&["audit", "--strict", "main.."])
        .exits(1)
        .says("Data is lost.");
    let stats = sandbox.pi_review(&["stats", "main..", "--json"]).json();
    assert_eq!(stats["by_model"]["mock/reviewer"]["rounds"], 2);
}

#[test]
fn a_push_pays_neither_for_a_running_review_nor_for_an_approved_commit() {
    let sandbox = on_topic("--background");
    sandbox.base("before.py", "before = 1\n");
    let model = HeldModel::answering(&sandbox, Reply::go());
    sandbox.commit_file("a.py", "approved = 1\n");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.base("after.py", "after = 1\n");
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.push(&["topic"]).exits(0));
        model.release();
    });
    assert_eq!(
        (
            sandbox.calls(),
            sandbox.sent().matches("+approved = 1").count()
        ),
        (3, 1)
    );
}

#[test]
fn commits_that_are_too_large_only_together_are_reviewed_apart() {
    let sandbox = on_topic("--push");
    sandbox.base("a.rs", lines("a", 60));
    sandbox.base("b.rs", lines("b", 60));
    sandbox.pi_review(&["push", "--max-bytes", "3500"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn pruning_and_renaming_lose_no_finding() {
    let sandbox = with_a_fault();
    sandbox.teammate_commits("other.py", "other = 1\n");
    sandbox.git(&["rebase", "--quiet", "origin/main"]);
    sandbox.git(&["branch", "--move", "renamed"]);
    sandbox.git(&["update-ref", "-d", "ORIG_HEAD"]);
    sandbox.git(&["reflog", "expire", "--expire=now", "--all"]);
    sandbox.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!(blocking(&sandbox), ["a.py:2"]);
    sandbox.push(&["renamed"]).exits(1).says("Planted_1");
    assert_eq!(blocking(&sandbox), ["a.py:2"]);
    assert!(sandbox.calls() <= 2);
}

#[test]
fn a_failure_of_merge_tree_is_no_clean_merge() {
    let sandbox = on_topic("--push");
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.teammate_commits("b.py", "b = 1\n");
    sandbox.git(&[
        "-c",
        "core.hooksPath=/dev/null",
        "merge",
        "--quiet",
        "--no-edit",
        "origin/main",
    ]);
    let real = sandbox.run("sh", &["-c", "command -v git"]).stdout;
    let body = format!(
        "case \"$*\" in *merge-tree\\ --*) exit 128;; esac\nexec {} \"$@\"",
        real.trim()
    );
    sandbox.executable("../broken/git", body);
    let broken = sandbox.with_first_on_path(sandbox.root.join("broken"));
    assert_eq!(
        broken
            .pi_review(&["audit", "origin/main.."])
            .exits(1)
            .stdout
            .matches("unreviewed")
            .count(),
        1
    );
}

#[test]
fn a_push_asks_again_about_a_finding_that_a_teammate_has_fixed() {
    let sandbox = with_a_fault();
    sandbox.git(&["push", "--quiet", "--no-verify", "origin", "topic:main"]);
    sandbox.teammate_commits("a.py", "start()\nsafe(1)\n");
    sandbox.git(&["merge", "--quiet", "origin/main"]);
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
    let audit = sandbox.pi_review(&["audit", "HEAD~2..HEAD"]);
    audit.says("fixed later");
}

#[test]
fn a_commit_that_is_reworded_during_its_review_gets_the_note() {
    let sandbox = on_topic("--background");
    let model = HeldModel::answering(&sandbox, Reply::go());
    sandbox.commit_file("a.py", "a = 1\n");
    wait_until("the review starts", || sandbox.calls() == 1);
    sandbox.commit(&["--amend", "-m", "Other words"]).exits(0);
    model.release();
    sandbox.wait_for_quiet();
    has(sandbox.note("HEAD"), "Decision: go");
}
