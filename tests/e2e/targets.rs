//! What the reviewer's tools see of each kind of target.

use serde_json::json;

use crate::harness::{Reply, Sandbox};
use crate::privacy::{answers, read};
use crate::samples::*;

#[test]
fn commits_and_ranges() {
    let sandbox = branched();
    assert_eq!(
        answers(&sandbox, &["review", "topic~"], &[read("work.txt")]),
        ["1 one\n"]
    );
    has(sandbox.last_request().prompt(), "Intend one");
    sandbox.pi_review(&["review", "main...topic"]).exits(0);
    has(sandbox.last_request().prompt(), "Intend one\n\nIntend two");
    lacks(sandbox.last_request().prompt(), "trunk");
    sandbox.pi_review(&["review", "..topic"]).exits(0);
    has(sandbox.last_request().prompt(), "=== trunk.txt (deleted)");
    let calls = sandbox.calls();
    sandbox
        .pi_review(&["review", "main~..topic"])
        .exits(0)
        .says("at no cost");
    assert_eq!(sandbox.calls(), calls);
    assert!(sandbox.names(".git/pi-reviewer/sessions").is_empty());
}

#[test]
fn the_working_tree_includes_new_files_that_are_not_ignored() {
    let sandbox = Sandbox::new();
    sandbox.base(".gitignore", "*.log\n");
    sandbox.write("new.py", "new\n");
    sandbox.write("debug.log", "FORBIDDEN\n");
    sandbox.write("README.md", "edited\n");
    assert_eq!(
        answers(&sandbox, &["review", "--worktree"], &[("ls", json!({}))]),
        [".gitignore\nREADME.md\nnew.py\n"]
    );
    has(sandbox.last_request().prompt(), "+edited");
    assert_eq!(
        sandbox.git(&["status", "--short"]),
        "M README.md\n?? new.py"
    );
}

#[test]
fn a_patch_is_laid_over_the_index_or_stands_alone() {
    let (sandbox, patch) = patched();
    let file = sandbox.root.join("change.patch");
    sandbox.write(&file, &patch);
    let args = ["review", "--patch", file.to_str().unwrap()];
    let calls = [
        ("grep", json!({"pattern": "a_1 |édité"})),
        ("ls", json!({})),
    ];
    let edited = "20: let a_20 = édité(20, \"a\");\n";
    let inside = answers(&sandbox, &args, &calls);
    assert_eq!(
        inside,
        [
            format!("=== a b.rs\n1: let a_1 = compute(1, \"a\");\n{edited}"),
            "README.md\n_new.txt\na b.rs\n".into()
        ]
    );

    let outside = sandbox.at(sandbox.root.join("elsewhere"));
    assert_eq!(
        answers(&outside, &args, &calls),
        [&format!("=== a b.rs\n{edited}"), "_new.txt\na b.rs\n"]
    );
    has(sandbox.last_request().prompt(), "20 +let a_20 = édité");
    outside
        .pi_review_with_input(&["review", "--patch", "-"], &patch)
        .exits(0)
        .says("at no cost");
    assert!(outside.names(".").is_empty());
}

#[test]
fn a_proposal_is_reviewed_without_being_written() {
    let sandbox = Sandbox::new();
    sandbox.base("src/stats.py", BUGGY);
    sandbox.write(sandbox.root.join("after"), FIXED);
    let args = [
        "review",
        "--proposed",
        "--path",
        "stats.py",
        "--before",
        "stats.py",
        "--after",
        "../../after",
    ];
    has(
        &answers(&sandbox.at("src"), &args, &[read("src/stats.py")])[0],
        "max(len(values), 1)",
    );
    has(
        sandbox.last_request().prompt(),
        "=== src/stats.py\n@@ mean 1-2\n1  def mean",
    );
    assert_eq!(sandbox.read("src/stats.py"), BUGGY);

    let outside = sandbox.at(sandbox.root.join("elsewhere"));
    let args = ["review", "--proposed", "--path", "key.py", "--after", "-"];
    outside
        .pi_review_with_input(&args, format!("key = '{}'\n", github_token()))
        .exits(1)
        .says("key.py:1");
}

#[test]
fn another_target_never_disturbs_the_open_cycle() {
    let sandbox = branched();
    rejected(&sandbox);
    let ids = sandbox.ids();
    sandbox
        .model
        .script([Reply::no_go(json!([{"description": "Elsewhere."}]))]);
    sandbox
        .pi_review(&["review", "topic"])
        .exits(1)
        .omits("git commit");
    sandbox
        .pi_review(&["review", "--worktree", "--fail-on", "never"])
        .exits(0);
    assert_eq!(sandbox.ids(), ids);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.last_request().user_messages().len(), 2);
    lacks(sandbox.last_request().body, "Elsewhere");
}

#[test]
fn pre_commits_range_is_reviewed_and_a_missing_pi_fails_there() {
    let sandbox = branched()
        .env("PRE_COMMIT_FROM_REF", "main")
        .env("PRE_COMMIT_TO_REF", "topic");
    sandbox
        .without_pi()
        .pi_review(&[])
        .exits(1)
        .says("not on PATH");
    sandbox.model.script([rejection()]);
    sandbox.pi_review(&[]).exits(1).says("main...topic");
    lacks(sandbox.sent(), "trunk");
}
