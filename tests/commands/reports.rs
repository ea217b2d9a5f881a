//! Each report as a whole, as the user reads it.

use serde_json::json;

use crate::harness::on_topic;
use crate::harness::{Reply, Run};
use crate::samples::*;

/// Compares with the stored snapshot, without what differs from run to run.
#[track_caller]
fn snapshot(name: &str, run: &Run) {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(
        r"\d+\.\d s · [\d,]+ tokens in, \d+ out · \$[\d.]+",
        "[cost]",
    );
    settings.add_filter(r"\$\d+\.\d{4}", "[cost]");
    settings.add_filter(r#""usage":\{[^}]*\}"#, r#""usage":"[usage]""#);
    settings.add_filter(r"\d{4}-\d\d-\d\d(T[\d:]+Z)?", "[date]");
    settings.add_filter(r"commit [0-9a-f]{10}", "commit [id]");
    settings.add_filter(
        r"(?s)System prompt\n.*",
        "[the prompts, which have snapshots of their own]",
    );
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, run.text()));
}

#[test]
fn a_commit_from_its_block_to_its_approval() {
    let sandbox = hooked(&[]);
    let other = json!({"severity": "major", "description": "The name hides a builtin.", "file": "stats.py", "line": 1});
    let minor = json!({"severity": "minor", "description": "It returns a float.", "file": "stats.py", "line": 2});
    sandbox.model.script([
        Reply::no_go(json!([issue(), other, minor])),
        Reply::decision(
            json!({"decision": "go", "summary": "Mended.", "suggestions": ["Add a test."]}),
        ),
    ]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.stage("Cargo.lock", "version = 4\n");
    snapshot("dry_run", &sandbox.pi_review(&["--dry-run"]).exits(0));
    snapshot("blocked", &sandbox.commit(&["--quiet"]).exits(1));
    snapshot("blocked_json", &sandbox.pi_review(&["--json"]).exits(1));
    sandbox.write("stats.py", FIXED);
    snapshot(
        "blocked_agent",
        &sandbox.env("CLAUDECODE", "1").commit(&["--quiet"]).exits(1),
    );

    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[1], "--reason", "It does not."])
        .exits(0);
    sandbox.stage("stats.py", FIXED);
    snapshot("approved", &sandbox.commit(&["--quiet"]).exits(0));
    snapshot("shown", &sandbox.pi_review(&["show", "HEAD"]).exits(0));
}

#[test]
fn a_branch_from_its_blocked_push_to_its_passing_one() {
    let sandbox = on_topic("--push");
    sandbox.model.script([rejection()]);
    sandbox.base("stats.py", BUGGY);
    snapshot("push_reviewed", &sandbox.pi_review(&["push"]).exits(1));
    snapshot("push_blocked", &sandbox.pi_review(&["push"]).exits(1));
    snapshot("status", &sandbox.pi_review(&["status"]).exits(0));
    snapshot(
        "status_json",
        &sandbox.pi_review(&["status", "--json"]).exits(0),
    );
    snapshot(
        "reply",
        &sandbox.pi_review(&["reply", "Callers check."]).exits(0),
    );
    snapshot("push_passed", &sandbox.pi_review(&["push"]).exits(0));
}

#[test]
fn prose_is_wrapped_between_words_and_code_is_not() {
    let sandbox = hooked(&[]).env("COLUMNS", "40");
    let description = "A caller may well pass an empty list ::error:: and src/a-very/long-path/that-has-no/room-on-a-line.py does.\n\
                       ```\nmean = sum(values) / len(values) if values else None\n```";
    let finding = json!({"description": description, "file": "stats.py", "line": 2});
    sandbox.model.script([Reply::no_go(json!([finding]))]);
    sandbox.stage("stats.py", BUGGY);
    snapshot("wrapped", &sandbox.pi_review(&[]).exits(1));
    let report = sandbox.pi_review(&["--json"]).json();
    assert_eq!(report["findings"][0]["description"], description);
}

#[test]
fn settings_that_a_help_leaves_out_are_still_taken() {
    let sandbox = approving();
    let flags = ["--jobs=2", "--block-at=commit", "--share-notes", "--help"];
    for command in [&[][..], &["review"], &["push"], &["gate"], &["doctor"]] {
        let help = sandbox.pi_review(&[command, &flags].concat()).exits(0);
        assert_eq!(help.text().contains("--jobs"), command == ["review"]);
    }
}
