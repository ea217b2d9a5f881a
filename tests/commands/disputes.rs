//! Findings, and the ways to answer a wrong one.

use serde_json::json;

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

#[test]
fn a_blocked_commit_prints_commands_that_work() {
    let sandbox = hooked(&["--model", "mock/other"]);
    let printed = rejected(&sandbox)
        .says("pi-review reply")
        .says("git commit")
        .text();
    let dismiss = &printed[printed.find("pi-review dismiss").unwrap()..];
    sandbox
        .run("sh", &["-c", dismiss.lines().next().unwrap()])
        .exits(0)
        .says("with its findings dismissed");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 1);
    has(sandbox.note("HEAD"), "Decision: go (findings dismissed)");
    has(
        sandbox.note("HEAD"),
        format!("Dismissed:\n- [major] {FAULT} (stats.py:2) Reason: why"),
    );
    sandbox
        .pi_review(&["audit", "HEAD~.."])
        .exits(0)
        .says("go, dismissed")
        .says("Reason: why");
}

#[test]
fn a_dismissed_finding_stays_dismissed_wherever_it_comes_back() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox
        .pi_review(&["dismiss", "nosuch", "--reason", "x"])
        .exits(2)
        .says("no finding nosuch");
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", " "])
        .exits(2)
        .says("reason is empty");
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0);

    let moved =
        json!({"description": "Divides by zero for an empty list!", "file": "stats.py", "line": 4});
    let other =
        json!({"description": "The result should be rounded.", "file": "stats.py", "line": 4});
    sandbox.model.script([
        Reply::no_go(json!([moved, other])),
        Reply::no_go(json!([moved])),
    ]);
    sandbox.stage("stats.py", format!("# one\n# two\n{BUGGY}"));
    sandbox
        .commit(&[])
        .exits(1)
        .says("1 finding")
        .says("rounded");
    has(
        sandbox.last_request().prompt(),
        format!("{FAULT} Reason: Callers check."),
    );
    sandbox.stage("stats.py", format!("# one\n# 2\n{BUGGY}"));
    sandbox
        .commit(&[])
        .exits(0)
        .says("stats.py:4: Divides by zero for an empty list!");
}

#[test]
fn a_dismissed_credential_commits_with_no_further_call_but_not_unreviewed() {
    let sandbox = hooked(&[]);
    sandbox.stage("app.py", format!("token = \"{}\"\n", github_token()));
    sandbox.commit(&[]).exits(1);
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Revoked."])
        .exits(0)
        .says("Approved");
    has(sandbox.last_request().prompt(), "Reason: Revoked.");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 1);
    has(sandbox.note("HEAD"), "(app.py:1) Reason: Revoked.");
    lacks(sandbox.sent(), github_token());

    sandbox.stage(
        "app.py",
        format!(
            "token = \"{0}\"\nother = \"{1}\"\n",
            github_token(),
            github_token().replace("R8k", "Y2j")
        ),
    );
    sandbox
        .commit(&["--amend"])
        .exits(1)
        .says("1 finding")
        .says("app.py:2");
}

#[test]
fn findings_are_located_by_their_quote_and_keep_their_ids() {
    let sandbox = hooked(&[]);
    sandbox.stage("old.py", "untouched()\n");
    sandbox.base("long.py", lines("long", 30));
    sandbox.stage(
        "long.py",
        lines("long", 30).replace("let long_2 = compute(2, \"long\");\n", ""),
    );
    sandbox.stage("stats.py", BUGGY);
    let issues = json!([
        {"severity": "minor", "description": "Outside.", "file": "old.py", "quote": "untouched()"},
        {"severity": "minor", "description": "Far from the hunk.", "file": "long.py", "line": 25},
        {"severity": "minor", "description": "Was needed.", "file": "long.py", "quote": "-let long_2 ="},
        {"severity": "critical", "description": FAULT, "line": 99, "quote": "2 +    return sum(values) / len(values)"},
    ]);
    sandbox.model.script([
        Reply::no_go(issues),
        Reply::no_go(json!([issue(), {"description": "Fresh."}])),
    ]);
    let printed = sandbox
        .commit(&[])
        .exits(1)
        .says("critical stats.py:2")
        .says("old.py:1")
        .says("2 │ let long_2 =")
        .text();
    assert_eq!(printed.matches("outside the change").count(), 2);
    assert!(
        printed.find(FAULT) < printed.find("Outside."),
        "the gravest comes first"
    );

    let id = sandbox.ids().remove(0);
    sandbox.stage("stats.py", format!("import math\n\n{BUGGY}"));
    sandbox
        .commit(&[])
        .exits(1)
        .says(format!("stats.py:4 [{id}, still open]"))
        .says(", new]")
        .says("Withdrawn");
}

#[test]
fn fail_on_overrides_the_decision_both_ways_at_no_cost() {
    let sandbox = hooked(&["--fail-on", "critical"]);
    sandbox.model.script([
        Reply::decision(
            json!({"decision": "go", "issues": [{"severity": "minor", "description": "Small."}]}),
        ),
        rejection(),
    ]);
    sandbox.stage("stats.py", FIXED);
    sandbox.pi_review(&["--fail-on", "minor"]).exits(1);
    sandbox.pi_review(&["--fail-on", "major"]).exits(0);
    sandbox.stage("stats.py", BUGGY);
    sandbox.pi_review(&[]).exits(1);
    sandbox
        .commit(&[])
        .exits(0)
        .says(FAULT)
        .says("waived by --fail-on critical");
    assert_eq!(sandbox.calls(), 2);
    has(
        sandbox.note("HEAD"),
        "Decision: go (no-go waived by --fail-on critical)",
    );
}

#[test]
fn status_show_and_reset() {
    let sandbox = hooked(&[]);
    sandbox
        .pi_review(&["status"])
        .exits(0)
        .says("No review is open");
    sandbox
        .pi_review(&["show"])
        .exits(2)
        .says("no review is stored");
    rejected(&sandbox);
    sandbox
        .pi_review(&["status"])
        .exits(0)
        .says(FAULT)
        .says("pi-review dismiss");
    sandbox.pi_review(&["reset"]).exits(0).says("Forgot");
    assert!(sandbox.names(".git/pi-reviewer/sessions").is_empty());
    sandbox.pi_review(&["status"]).says("No review is open");
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "Review round 1.");

    sandbox
        .pi_review(&["show", "HEAD"])
        .exits(0)
        .says("✓ Approved: commit");
    std::fs::remove_dir_all(sandbox.path(".git/pi-reviewer")).unwrap();
    sandbox
        .pi_review(&["show", "HEAD"])
        .exits(0)
        .says("Decision: go");
    sandbox
        .pi_review(&["show", "HEAD~"])
        .exits(2)
        .says("pi-review review HEAD~");
}

#[test]
fn edits_that_a_hook_manager_throws_away_can_be_restored() {
    for manager in ["pre-commit", "prek"] {
        let sandbox = Sandbox::new();
        sandbox.base(".pre-commit-config.yaml", LOCAL_HOOK);
        sandbox.run(manager, &["install"]).exits(0);
        sandbox.stage("stats.py", BUGGY);
        sandbox.write("README.md", "an edit from before\n");
        let edited = [format!("{} \r\n", github_token()).as_bytes(), b"caf\xe9"].concat();
        let (editor, bytes) = (sandbox.clone(), edited.clone());
        sandbox.model.answer(move |_| {
            editor.write("README.md", &bytes);
            Reply::go()
        });
        let printed = sandbox
            .commit(&[])
            .exits(1)
            .says("The edits are saved")
            .text();
        assert_eq!(
            sandbox.read("README.md"),
            "an edit from before\n",
            "{manager} threw the new edit away"
        );

        sandbox
            .run(
                "sh",
                &[
                    "-c",
                    printed[printed.find("git stash").unwrap()..]
                        .lines()
                        .next()
                        .unwrap(),
                ],
            )
            .exits(0);
        assert_eq!(std::fs::read(sandbox.path("README.md")).unwrap(), edited);
        assert_eq!(
            sandbox.git(&["show", "stash:README.md"]),
            "an edit from before"
        );
        assert_eq!(
            sandbox.git(&["diff", "--cached", "--name-only"]),
            "stats.py"
        );
        lacks(sandbox.sent(), github_token());
    }
}

#[test]
fn a_dismissal_outlasts_other_work_on_the_branch() {
    let sandbox = hooked(&[]);
    sandbox.model.answer(|_| rejection());
    rejected(&sandbox);
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "Callers check."])
        .exits(0);
    sandbox.git(&["reset", "-q"]);
    sandbox.stage("other.py", "pass\n");
    sandbox.model.script([Reply::go()]);
    sandbox.pi_review(&[]).exits(0);
    sandbox.git(&["reset", "-q"]);
    sandbox.stage("stats.py", format!("# again\n{BUGGY}"));
    sandbox.commit(&[]).exits(0);

    sandbox.stage("other.py", "more = 1\n");
    sandbox
        .commit(&["--amend"])
        .exits(0)
        .says("Reason: Callers check.");
}

#[test]
fn overruling_a_no_go_that_gave_no_reason_holds_only_for_that_content() {
    let sandbox = hooked(&[]);
    sandbox
        .model
        .answer(|_| Reply::decision(json!({"decision": "no-go"})));
    sandbox.stage("stats.py", BUGGY);
    sandbox.commit(&[]).exits(1);
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "None given."])
        .exits(0)
        .says("Approved");
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(1);
}

#[test]
fn a_marker_does_not_hide_a_file_with_an_open_finding() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.model.script([rejection()]);
    sandbox.stage("stats.py", format!("# @generated\n{BUGGY}"));
    sandbox.commit(&[]).exits(1).says("still open");
}

#[test]
fn dismissing_one_of_two_like_findings_leaves_the_other() {
    let sandbox = hooked(&[]);
    let at = |line: u32| json!({"description": "Unchecked index.", "file": "a.py", "line": line});
    sandbox.model.script([
        Reply::no_go(json!([at(1), at(2)])),
        Reply::no_go(json!([at(3)])),
    ]);
    sandbox.stage("a.py", "safe[0]\nunsafe[0]\n");
    sandbox.commit(&[]).exits(1);
    let ids = sandbox.ids();
    sandbox
        .pi_review(&["dismiss", &ids[0], "--reason", "Never empty."])
        .exits(0);
    sandbox.commit(&[]).exits(1).says("1 finding");
    sandbox.stage("a.py", "# moved\nsafe[0]\nunsafe[0]\n");
    sandbox
        .commit(&[])
        .exits(1)
        .says(format!("a.py:3 [{}, still open]", ids[1]));
}
