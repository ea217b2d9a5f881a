//! Which files are kept back while git moves commits and files about.

use super::{dismiss, starting_with, with_a_fault, with_keen_reviewer};
use crate::samples::*;

#[test]
fn an_exclusion_does_not_follow_a_commit_to_a_branch_that_has_none() {
    for moves in [
        "git switch main; git cherry-pick topic",
        "git rebase --onto HEAD~2 HEAD~",
        "git rm .pi-review.toml; git commit -m Undo; git switch main; git merge --squash topic; git commit -nm All",
    ] {
        let sandbox = with_keen_reviewer("--push");
        sandbox.commit_file(".pi-review.toml", "exclude = [\"private/\"]\n");
        sandbox.stage("other.py", "good(1)\n");
        sandbox.commit_file("private/a.py", "fault(1)\n");
        sandbox.pi_review(&["push"]).exits(0);
        sandbox.run("sh", &["-ec", moves]).exits(0);
        sandbox.push(&["HEAD"]).exits(1).says("Planted_1");
        dismiss(&sandbox, &sandbox.ids()[0]);
        let calls = sandbox.calls();
        sandbox.push(&["HEAD"]).exits(0);
        assert_eq!(sandbox.calls(), calls, "{moves}");
    }
}

#[test]
fn an_exclusion_of_a_later_commit_holds_while_a_rebase_has_stopped() {
    for flag in ["--push", "--background"] {
        let sandbox =
            with_keen_reviewer(flag).env("GIT_SEQUENCE_EDITOR", "sed -i.old 1s/pick/edit/");
        sandbox.base("private/names.txt", "a customer\n");
        sandbox.base(".pi-review.toml", "exclude = [\"private/\"]\n");
        sandbox.git(&["rebase", "--interactive", "HEAD~2"]);
        sandbox.stage("a.py", "a = 1\n");
        sandbox.commit(&["--amend"]).exits(0);
        sandbox.settled_status();
        has(sandbox.sent(), "a = 1");
        assert!(!sandbox.sent().contains("a customer"));
    }
}

#[test]
fn a_name_that_git_makes_up_in_a_conflict_does_not_expose_a_file() {
    let sandbox = starting_with("--push", ".env", "HOST=plainone\n");
    sandbox.git(&["switch", "--quiet", "--create", "folder"]);
    sandbox.git(&["rm", "--quiet", ".env"]);
    sandbox.base(".env/notes.txt", "a note\n");
    sandbox.git(&["switch", "--quiet", "topic"]);
    sandbox.base(".env", "HOST=plainone\nLOGIN=plaintwo\n");
    sandbox.run("git", &["merge", "folder"]).exits(1);
    sandbox.git(&["rm", "--quiet", "--force", ".env~HEAD"]);
    sandbox.commit_file("a.py", "a = 1\n");
    has(sandbox.sent(), "a = 1");
    assert!(!sandbox.sent().contains("plaintwo"));
}

#[test]
fn a_stopped_rebase_lends_its_exclusion_to_no_other_branch() {
    let sandbox =
        with_keen_reviewer("--push").env("GIT_SEQUENCE_EDITOR", "sed -i.old 1s/pick/edit/");
    sandbox.git(&["switch", "--quiet", "--create", "other"]);
    sandbox.base("private/a.py", "fault(1)\n");
    sandbox.git(&["switch", "--quiet", "topic"]);
    sandbox.base("a.py", "a = 1\n");
    sandbox.base(".pi-review.toml", "exclude = [\"private/\"]\n");
    sandbox.git(&["rebase", "--interactive", "HEAD~2"]);
    sandbox.push(&["other"]).exits(1).says("Planted_1");
}

#[test]
fn an_environment_file_that_is_set_aside_keeps_its_values_masked() {
    let sandbox = starting_with("--push", ".env", "HOST=plainone\nLOGIN=plaintwo\n");
    sandbox.git(&["mv", ".env", "env.bak"]);
    sandbox.commit(&["-m", "Set it aside"]).exits(0);
    sandbox.commit_file("env.bak", "HOST=plainone\nLOGIN=plaintwo\nPORT=80\n");
    has(sandbox.sent(), "PORT=");
    assert!(!sandbox.sent().contains("plaintwo"));
}

#[test]
fn status_promises_no_second_look_at_a_file_that_is_left_out() {
    let sandbox = with_a_fault();
    sandbox.base(".pi-review.toml", "exclude = [\"a.py\"]\n");
    sandbox.base("a.py", "start()\nhidden(1)\n");
    sandbox
        .pi_review(&["status"])
        .says("unless the file is now left out");
    sandbox.push(&["topic"]).exits(1).says("pi-review dismiss");
    assert!(!sandbox.sent().contains("hidden(1)"));
    dismiss(&sandbox, &sandbox.ids()[0]);
    sandbox.push(&["topic"]).exits(0);
}
