//! `install --background`: a commit does not wait, and nothing gets lost meanwhile.

use serde_json::json;

use super::{HeldModel, on_topic};
use crate::harness::{Reply, wait_until};
use crate::samples::*;

#[test]
fn commits_do_not_wait_and_those_that_arrive_meanwhile_become_one_step() {
    let sandbox = on_topic("--background");
    let model = HeldModel::answering(&sandbox, rejection());
    // These return, with their output read to its end, while the model has not answered.
    sandbox
        .commit_file("stats.py", BUGGY)
        .says("reviewing in the background");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.commit_file("b.py", "b = 1\n");
    sandbox
        .pi_review(&["status"])
        .says("A background review of 3 commits is running");
    sandbox.stage("token.py", format!("token = \"{}\"\n", github_token()));
    sandbox.commit(&[]).exits(1).says("adds a credential");
    sandbox.git(&["rm", "--quiet", "--force", "token.py"]);

    model.release();
    let status = sandbox.settled_status();
    assert_eq!(
        (&status["waiting"], &status["decision"]),
        (&json!(0), &json!("annotated"))
    );
    has(status["feedback"].as_str().unwrap(), FAULT);
    assert_eq!(sandbox.calls(), 2);
    for words in ["2 commits on topic", "+a = 1", "+b = 1", "Change a.py"] {
        has(sandbox.last_request().prompt(), words);
    }
    sandbox
        .push(&["topic"])
        .exits(1)
        .says("Push blocked")
        .says(FAULT);

    let id = sandbox.ids().remove(0);
    sandbox
        .commit_file("stats.py", format!("{BUGGY}\n\n\n\n\nx = 1\n"))
        .omits("new finding");
    assert_eq!(
        sandbox.settled_status()["findings"][0]["id"],
        json!(id),
        "silence about untouched code fixes nothing"
    );
    has(
        sandbox.last_request().prompt(),
        format!("{FAULT} (id {id})"),
    );

    sandbox
        .model
        .script([Reply::decision(json!({"decision": "go", "fixed": [id]}))]);
    let guarded = BUGGY.replace("    return", "    assert values\n    return");
    sandbox
        .commit_file("stats.py", guarded)
        .omits("new finding");
    sandbox
        .push(&["topic"])
        .exits(0)
        .says("✓ Reviewed: 5 commits of topic");
    assert_eq!(sandbox.calls(), 4);
    sandbox.pi_review(&["audit", "main..topic"]).exits(0);
}

#[test]
fn commits_stay_waiting_while_the_model_is_away_or_the_process_is_killed() {
    let sandbox = on_topic("--background");
    sandbox.model.script([Reply::error(401, "No network.")]);
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.wait_for_quiet();
    sandbox
        .pi_review(&["status"])
        .says("1 commit waiting")
        .says("No network.");

    sandbox.model.script([Reply::silence()]);
    sandbox
        .commit_file("b.py", "b = 1\n")
        .says("the last background review failed");
    wait_until("the model is asked", || sandbox.calls() == 2);
    let processes = sandbox.processes();
    assert!(
        processes
            .iter()
            .any(|(_, command)| command.contains(" background --git-dir"))
    );
    for (id, _) in processes {
        sandbox.run("kill", &["-KILL", &id.to_string()]);
    }
    sandbox.wait_for_quiet();
    sandbox.pi_review(&["status"]).says("2 commits waiting");

    assert_eq!(sandbox.settled_status()["waiting"], json!(0));
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 3);
}

#[test]
fn an_amend_a_rebase_a_rename_and_a_removed_worktree_lose_nothing() {
    let sandbox = on_topic("--background");
    sandbox.git(&["worktree", "add", "--quiet", "-b", "work", "../linked"]);
    let linked = sandbox.at(sandbox.root.join("linked"));
    let model = HeldModel::answering(&sandbox, rejection());
    linked.commit_file("stats.py", BUGGY);
    wait_until("the model is asked", || sandbox.calls() == 1);
    linked.stage("more.py", "more = 1\n");
    linked.commit(&["--amend", "--no-edit"]).exits(0);
    sandbox.teammate_commits("other.py", "theirs = 1\n");
    linked.git(&["rebase", "--quiet", "origin/main"]);
    sandbox.git(&["worktree", "remove", "../linked"]);
    sandbox.git(&["branch", "--move", "work", "renamed"]);

    model.release();
    sandbox.push(&["renamed"]).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), 2);
    has(sandbox.last_request().prompt(), "+more = 1");
    lacks(sandbox.sent(), "theirs");
    sandbox.git(&["switch", "--quiet", "renamed"]);
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0)
        .says("Nothing blocks");
    sandbox.push(&["renamed"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn without_a_push_gate_the_commit_is_reviewed_as_usual_and_says_why() {
    let sandbox = hooked(&["--block-at", "push"]);
    rejected(&sandbox).says("no pre-push hook is sure to call pi-review");
}

#[test]
fn a_dismissal_goes_with_a_squash_merge() {
    let sandbox = on_topic("--background");
    sandbox.model.script([rejection()]);
    sandbox.commit_file("stats.py", BUGGY);
    sandbox.settled_status();
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0);
    sandbox.git(&["switch", "--quiet", "main"]);
    sandbox.commit_file("other.py", "pass\n");
    sandbox.settled_status();
    sandbox.git(&["merge", "--quiet", "--squash", "topic"]);
    sandbox.commit(&[]).exits(0);
    sandbox.push(&["main"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_finding_is_announced_once_at_the_next_commit() {
    let sandbox = on_topic("--background");
    sandbox.model.script([rejection()]);
    sandbox.commit_file("stats.py", BUGGY);
    sandbox.wait_for_quiet();
    sandbox
        .commit_file("a.py", "a = 1\n")
        .says("1 new finding from earlier commits: major stats.py:2");
    sandbox.wait_for_quiet();
    sandbox.commit_file("b.py", "b = 1\n").omits("new finding");
    sandbox.wait_for_quiet();
}
