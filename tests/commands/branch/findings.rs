//! A finding's life outlasts commits, rebases and renames.

use serde_json::{Value, json};

use super::{HeldModel, on_topic};
use crate::harness::{Reply, wait_until};
use crate::samples::*;

const CACHE: &str = "def key(url):\n    return md5(url)\n";

fn md5_issue(description: &str, quote: &str) -> Value {
    json!({"severity": "major", "description": description, "file": "cache.py", "quote": quote})
}

#[test]
fn a_dismissal_holds_for_every_kind_of_review_on_its_branch() {
    let sandbox = on_topic("--push");
    let finding = md5_issue("MD5 is broken.", "md5(url)");
    sandbox
        .model
        .answer(move |_| Reply::no_go(json!([finding])));
    sandbox.stage("cache.py", CACHE);
    sandbox.commit(&[]).exits(1);
    let id = sandbox.ids().remove(0);
    sandbox
        .pi_review(&["dismiss", &id, "--reason", "only a cache key"])
        .exits(0)
        .says("✓ Approved")
        .omits("The change has faults.");
    sandbox.commit(&[]).exits(0);

    // The reviewer names the id, in words that have nothing in common with the first.
    let mut reworded = md5_issue("这个摘要算法可以被碰撞", "md5(url)");
    reworded["id"] = json!(id);
    sandbox.model.script([Reply::no_go(json!([reworded]))]);
    sandbox.commit_file("cache.py", format!("import hashlib\n{CACHE}"));
    has(
        sandbox.last_request().prompt(),
        format!("MD5 is broken. Reason: only a cache key (id {id})"),
    );

    sandbox.base("cache.py", format!("import hashlib\nimport os\n{CACHE}"));
    sandbox.teammate_commits("other.py", "pass\n");
    sandbox.git(&["rebase", "--quiet", "origin/main"]);
    sandbox.git(&["branch", "--move", "renamed"]);
    sandbox.push(&["renamed"]).exits(0);
    has(sandbox.last_request().prompt(), "Reason: only a cache key");
    sandbox
        .pi_review(&["review", "origin/main...HEAD"])
        .exits(0)
        .says("only a cache key");

    // The same words about other code are a new fault.
    sandbox.model.script([Reply::no_go(json!([md5_issue(
        "MD5 is broken.",
        "md5(password)"
    )]))]);
    sandbox.stage("cache.py", format!("{CACHE}stored = md5(password)\n"));
    sandbox.commit(&[]).exits(1).says("md5(password)");
}

#[test]
fn a_prompt_carries_only_the_entries_whose_code_it_concerns() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0);
    sandbox.commit(&[]).exits(0);
    sandbox.commit_file("other.py", "pass\n");
    lacks(sandbox.last_request().body, FAULT);
    lacks(sandbox.note("HEAD"), FAULT);

    sandbox.base(
        "stats.py",
        "def mean(values):\n    return statistics.mean(values)\n",
    );
    sandbox.commit_file(
        "stats.py",
        "def mean(values):\n    return statistics.fmean(values)\n",
    );
    lacks(sandbox.last_request().body, FAULT);
}

#[test]
fn remembering_a_dismissal_teaches_the_team_and_costs_no_review() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let id = sandbox.ids().remove(0);
    let dismiss = ["dismiss", &id, "--reason", "Callers\ncheck.", "--remember"];
    sandbox
        .pi_review(&dismiss)
        .exits(0)
        .says("Added to REVIEW_GUIDELINES.md");
    sandbox.pi_review(&dismiss).exits(0);
    let line = "- Settled for stats.py: Callers check.";
    assert_eq!(sandbox.read("REVIEW_GUIDELINES.md"), format!("{line}\n"));
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 1);

    sandbox.base("REVIEW_GUIDELINES.md", format!("{line}\n"));
    sandbox.base("api/REVIEW_GUIDELINES.md", "# API\r\nBe strict.");
    sandbox.model.script([Reply::no_go(
        json!([{"description": "Unbounded.", "file": "api/v1/list.py"}]),
    )]);
    sandbox.stage("api/v1/list.py", "all()\n");
    sandbox.commit(&[]).exits(1);
    has(sandbox.last_request().system(), line);
    sandbox
        .pi_review(&[
            "dismiss",
            &sandbox.ids()[0],
            "--reason",
            "Few rows.",
            "--remember",
        ])
        .exits(0);
    assert_eq!(
        sandbox.read("api/REVIEW_GUIDELINES.md"),
        "# API\r\nBe strict.\r\n\r\n- Settled for api/v1/list.py: Few rows.\r\n"
    );
}

#[test]
fn status_reply_and_dismiss_see_what_a_range_review_blocked_on() {
    let sandbox = on_topic("--push");
    sandbox.base("stats.py", BUGGY);
    sandbox.model.script([rejection()]);
    sandbox
        .pi_review(&["review", "main...HEAD"])
        .exits(1)
        .says("pi-review reply");
    sandbox
        .pi_review(&["status"])
        .exits(0)
        .says("1 open finding on topic")
        .says(FAULT);
    sandbox.push(&["topic"]).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), 1);

    sandbox
        .pi_review(&["reply", "Callers check."])
        .exits(0)
        .says("Withdrawn after a reply")
        .omits("Resolved");
    has(sandbox.last_request().prompt(), "Callers check.");
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_dismissal_made_during_a_running_review_is_kept() {
    let sandbox = on_topic("--push");
    sandbox.base("stats.py", BUGGY);
    sandbox.model.script([rejection()]);
    sandbox.pi_review(&["review", "main...HEAD"]).exits(1);
    let id = sandbox.ids().remove(0);

    sandbox.base("stats.py", format!("{BUGGY}# more\n"));
    let model = HeldModel::answering(&sandbox, rejection());
    std::thread::scope(|scope| {
        let running = scope.spawn(|| sandbox.pi_review(&["review", "main...HEAD"]));
        wait_until("the model is asked", || sandbox.calls() == 2);
        sandbox
            .pi_review(&["dismiss", &id, "--reason", "Callers check."])
            .exits(0);
        model.release();
        running.join().unwrap().exits(0).says("Callers check.");
    });
}

#[test]
fn unstaged_edits_of_a_blocked_file_are_mentioned_before_anything_else() {
    let sandbox = hooked(&[]);
    rejected(&sandbox).omits("unstaged");
    sandbox.write("stats.py", FIXED);
    let printed = sandbox
        .commit(&[])
        .exits(1)
        .says("stats.py has unstaged edits")
        .text();
    assert!(printed.find("unstaged edits") < printed.find("pi-review reply"));
    let add = &printed[printed.find("git add").unwrap()..];
    sandbox
        .at("sub")
        .run("sh", &["-c", add.split(" first.").next().unwrap()])
        .exits(0);
    sandbox.commit(&[]).exits(0).says("Resolved");
}

#[test]
fn a_squash_of_approved_commits_is_free_unless_a_line_or_a_rule_slips_in() {
    let sandbox = hooked(&[]);
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.commit_file("b.py", "b = 1\n");
    sandbox.git(&["reset", "--soft", "HEAD~2"]);
    sandbox
        .commit(&[])
        .exits(0)
        .says("covered by 2 earlier reviews");
    has(sandbox.note("HEAD"), "Decision: go");
    assert_eq!(sandbox.calls(), 2);

    sandbox.git(&["reset", "--soft", "HEAD~"]);
    sandbox.stage("b.py", "b = 1\nslipped = 1\n");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 3);

    sandbox.commit_file(".pi-review.toml", "fail-on = \"never\"\n");
    sandbox.commit_file("c.py", "c = 1\n");
    sandbox.git(&["reset", "--soft", "HEAD~2"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 6);
}

#[test]
fn the_log_says_why_and_is_masked() {
    let sandbox = hooked(&[]).env("PI_REVIEW_LOG", "debug");
    sandbox.stage("a.py", "pass\n");
    let context = format!("Rotate {}", github_token());
    sandbox
        .pi_review(&["--context", &context])
        .exits(0)
        .says("write-tree")
        .says("calling the model")
        .omits(github_token());
    has(sandbox.last_request().prompt(), "Rotate [masked");
    sandbox.pi_review(&[]).exits(0).says("reusing the verdict");
}

#[test]
fn unstaged_edits_are_mentioned_although_a_hook_manager_has_set_them_aside() {
    for manager in ["pre-commit", "prek"] {
        let sandbox = approving();
        sandbox.base(".pre-commit-config.yaml", LOCAL_HOOK);
        sandbox.run(manager, &["install"]).exits(0);
        sandbox.write("README.md", "an edit of another file\n");
        rejected(&sandbox).omits("has unstaged edits");
        sandbox.write("stats.py", FIXED);
        sandbox
            .commit(&[])
            .exits(1)
            .says("stats.py has unstaged edits");
    }
}

#[test]
fn a_grown_range_sends_only_the_rest_and_a_fix_can_be_in_another_file() {
    let sandbox = on_topic("--push");
    sandbox.base("stats.py", BUGGY);
    sandbox.model.script([rejection()]);
    sandbox.pi_review(&["review", "main...HEAD"]).exits(1);
    let id = sandbox.ids().remove(0);

    sandbox.base("unrelated.py", "pass\n");
    sandbox
        .pi_review(&["review", "main...HEAD"])
        .exits(1)
        .says(FAULT);
    lacks(sandbox.last_request().body, "def mean");

    sandbox.base("caller.py", "assert values\n");
    sandbox
        .model
        .script([Reply::decision(json!({"decision": "go", "fixed": [id]}))]);
    for _ in 0..2 {
        sandbox.pi_review(&["review", "main...HEAD"]).exits(0);
    }
    assert_eq!(sandbox.calls(), 3);
}
