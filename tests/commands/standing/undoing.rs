//! Histories in which code comes back: reverts, dropped commits, and merges that lose a fix.

use super::{blocking, commit_and_settle, starting_with, with_a_fault, with_keen_reviewer};
use crate::harness::Reply;
use crate::samples::*;

#[test]
fn the_revert_of_a_fix_is_reviewed_whatever_lies_between() {
    let sandbox = with_a_fault();
    commit_and_settle(&sandbox, "a.py", "start()\nsafe(1)\n");
    commit_and_settle(&sandbox, "b.py", "b = 1\n");
    sandbox.git(&["revert", "--no-edit", "HEAD~"]);
    sandbox.push(&["topic"]).exits(1).says("Planted_1");
    assert_eq!(sandbox.calls(), 4);
}

#[test]
fn an_amend_that_takes_the_fix_out_again_fixes_nothing() {
    let sandbox = with_a_fault();
    sandbox.model.answer(|_| Reply::go());
    sandbox.stage("b.py", "b = 1\n");
    commit_and_settle(&sandbox, "a.py", "start()\nsafe(1)\n");
    sandbox.git(&["checkout", "HEAD~", "--", "a.py"]);
    sandbox.commit(&["--amend"]).exits(0);
    assert_eq!(blocking(&sandbox), ["a.py:2"]);
}

#[test]
fn a_finding_outlasts_the_commits_that_were_reviewed_with_its_own() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "fault(1)\n");
    sandbox.base("b.py", "fault(2)\n");
    sandbox.push(&["topic"]).exits(1);
    assert_eq!(sandbox.calls(), 1);
    sandbox.git(&["reset", "--hard", "HEAD~"]);
    assert_eq!(blocking(&sandbox), ["a.py:1"]);
    sandbox.push(&["topic"]).exits(1);
    has(sandbox.last_request().prompt(), "Planted_1");
}

#[test]
fn a_commit_that_restores_a_teammates_tree_does_not_queue_theirs() {
    let sandbox = starting_with("--background", "theirs.py", "fault(1)\n");
    commit_and_settle(&sandbox, "a.py", "debug()\n");
    sandbox.git(&["rm", "--quiet", "a.py"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(blocking(&sandbox), [""; 0]);
    assert!(!sandbox.sent().contains("fault(1)"));
}

#[test]
fn the_review_of_a_merge_that_keeps_our_tree_is_not_its_parents() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.teammate_commits("b.py", "check()\n");
    sandbox.git(&["merge", "--quiet", "-s", "ours", "origin/main"]);
    sandbox.model.script([rejection()]);
    sandbox.push(&["topic"]).exits(1);
    sandbox.git(&["reset", "--hard", "HEAD~"]);
    // Before git 2.38, the review of a merge does not name its parents.
    assert_eq!(
        blocking(&sandbox).is_empty(),
        sandbox.can_isolate_resolutions()
    );
}

#[test]
fn a_revert_is_covered_together_with_the_commit_after_it() {
    let sandbox = with_a_fault();
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.base("b.py", "b = 1\n");
    sandbox.push(&["topic"]).exits(0);
    sandbox.pi_review(&["audit", "origin/main..HEAD"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn commits_that_undo_each_other_pass_together_for_nothing() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "fault(1)\n");
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.push(&["topic"]).exits(0).says("nothing blocks");
    sandbox.pi_review(&["audit", "origin/main..HEAD"]).exits(0);
    assert_eq!(sandbox.calls(), 0);

    sandbox.git(&["reset", "--hard", "HEAD~"]);
    assert_eq!(sandbox.settled_status()["unreviewed_commits"], 1);
    let push = sandbox.push(&["--force", "topic"]);
    push.exits(1).says("Planted_1");
}

#[test]
fn a_pushed_commit_is_reviewed_alone_once_its_fix_is_dropped() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "fault(1)\n");
    sandbox.base("a.py", "safe(1)\n");
    sandbox.push(&["topic"]).exits(0);
    let push = sandbox.push(&["HEAD~:refs/heads/other"]);
    push.exits(1).says("Planted_1");
}

#[test]
fn the_revert_of_a_teammates_commit_is_reviewed() {
    let sandbox = starting_with("--push", "a.py", "fault(1)\n");
    sandbox.teammate_commits("a.py", "safe(1)\n");
    sandbox.git(&["merge", "--quiet", "origin/main"]);
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.push(&["topic"]).exits(1).says("Planted_1");
}

#[test]
fn a_clean_merge_that_keeps_the_faulty_line_keeps_its_finding() {
    let sandbox = with_a_fault();
    sandbox.git(&["switch", "--quiet", "--create", "copy", "HEAD~"]);
    commit_and_settle(&sandbox, "b.py", "b = 1\n");
    sandbox.git(&["cherry-pick", "topic"]);
    sandbox.git(&["switch", "--quiet", "topic"]);
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.push(&["topic"]).exits(0);
    for (ours, theirs) in [("copy", "topic"), ("topic", "copy")] {
        sandbox.git(&["switch", "--quiet", "--detach", ours]);
        sandbox.git(&["merge", "--quiet", "--no-edit", theirs]);
        assert_eq!(blocking(&sandbox), ["a.py:2"]);
    }
}

#[test]
fn a_resolution_that_drops_the_fix_opens_its_finding_again() {
    let sandbox = with_a_fault();
    sandbox.git(&["switch", "--quiet", "--create", "fix"]);
    commit_and_settle(&sandbox, "a.py", "start()\nsafe(1)\n");
    sandbox.git(&["switch", "--quiet", "topic"]);
    commit_and_settle(&sandbox, "a.py", "start()\nfault(1)\nend()\n");
    sandbox.run("git", &["merge", "fix"]).exits(1);
    commit_and_settle(&sandbox, "a.py", "start()\nfault(1)\nend()\n");
    sandbox.push(&["topic"]).exits(1).says("Planted_1");
    sandbox.pi_review(&["audit", "origin/main..HEAD"]).exits(1);
}

#[test]
fn a_line_that_was_moved_keeps_its_finding_on_a_commit_that_deletes_it() {
    let sandbox = with_a_fault();
    sandbox.git(&["switch", "--quiet", "--create", "fix"]);
    sandbox.stage("c.py", "c = 1\n");
    commit_and_settle(&sandbox, "a.py", "start()\n");
    sandbox.git(&["switch", "--quiet", "topic"]);
    sandbox.model.answer(|_| Reply::go());
    sandbox.stage("a.py", "start()\n");
    commit_and_settle(&sandbox, "b.py", "fault(1)\n");
    sandbox.git(&["rebase", "--quiet", "fix"]);
    assert_eq!(blocking(&sandbox), ["b.py:1"]);
}

#[test]
fn one_review_covers_commits_of_which_the_later_undo_each_other() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "a = 1\n");
    sandbox.base("b.py", "b = 1\n");
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.push(&["topic"]).exits(0);
    sandbox.pi_review(&["audit", "origin/main..HEAD"]).exits(0);
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn a_change_that_was_made_again_and_then_amended_can_be_pushed() {
    let sandbox = with_keen_reviewer("--background");
    commit_and_settle(&sandbox, "a.py", "a = 1\n");
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    commit_and_settle(&sandbox, "b.py", "b = 1\n");
    sandbox.git(&["revert", "--no-edit", "HEAD~"]);
    sandbox.stage("c.py", "c = 1\n");
    sandbox.commit(&["--amend"]).exits(0);
    sandbox.push(&["topic"]).exits(0);
}

#[test]
fn a_rebased_commit_is_reviewed_alone_once_its_fix_is_dropped() {
    let sandbox = with_keen_reviewer("--push");
    sandbox.base("a.py", "fault(1)\n");
    sandbox.base("a.py", "safe(1)\n");
    sandbox.push(&["topic"]).exits(0);
    sandbox.teammate_commits("b.py", "b = 1\n");
    sandbox.git(&["rebase", "--quiet", "origin/main"]);
    sandbox.push(&["--force", "topic"]).exits(0);
    let push = sandbox.push(&["HEAD~:refs/heads/other"]);
    push.exits(1).says("Planted_1");
}

#[test]
fn a_finding_that_was_upheld_before_a_squashed_revert_is_asked_about_again() {
    let sandbox = starting_with("--background", "a.py", &"keep()\n".repeat(9));
    let kept = sandbox.read("a.py");
    sandbox.git(&["switch", "--quiet", "--create", "other"]);
    commit_and_settle(&sandbox, "a.py", &format!("{kept}good()\n"));
    sandbox.git(&["switch", "--quiet", "topic"]);
    commit_and_settle(&sandbox, "a.py", &format!("fault(1)\n{kept}"));
    sandbox.git(&["cherry-pick", "other"]);
    sandbox.pi_review(&["push"]).exits(1);

    // A new message leaves the file as it was read, and so costs nothing.
    let calls = sandbox.calls();
    sandbox.git(&["commit", "--quiet", "--amend", "--message=Reworded"]);
    sandbox.pi_review(&["push"]).exits(1);
    assert_eq!(sandbox.calls(), calls);

    sandbox.git(&["revert", "--no-edit", "HEAD~"]);
    sandbox.git(&["reset", "--soft", "HEAD~2"]);
    sandbox.git(&["commit", "--quiet", "--message=Squashed"]);
    assert_eq!(sandbox.settled_status()["to_recheck"], 1);
    sandbox.pi_review(&["push"]).exits(0);
    assert_eq!(sandbox.calls(), calls + 1);
}
