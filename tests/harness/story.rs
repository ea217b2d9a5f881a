//! The life of one change, which must go the same way whatever runs the hooks.

use serde_json::json;

use super::{Reply, Reviewer, Sandbox};

/// Rejected, fixed, approved, amended and noted, through real `git commit`.
pub fn reject_fix_approve_amend(sandbox: &Sandbox) {
    let earlier_requests = sandbox.model.requests().len();
    let start = sandbox.git(&["rev-parse", "HEAD"]);
    let fault = json!({"description": "This divides by zero.", "file": "mean.py", "line": 1});
    let summary = "Now it divides well.";
    let approval = json!({"decision": "go", "summary": summary, "suggestions": ["Add a test."]});
    sandbox.model.script([
        Reply::no_go(json!([fault])),
        Reply::decision(approval),
        Reply::decision(json!({"decision": "go", "summary": "The test is good."})),
    ]);

    sandbox.stage("mean.py", "mean = total / 0\n");
    sandbox
        .commit(&[])
        .exits(1)
        .says("This divides by zero.")
        .says("mean.py:1");
    assert_eq!(sandbox.git(&["rev-parse", "HEAD"]), start);

    sandbox.stage("mean.py", "mean = total / count\n");
    sandbox
        .commit(&[])
        .exits(0)
        .says("Now it divides well.")
        .says("Add a test.");
    assert!(
        sandbox
            .note("HEAD")
            .starts_with("Decision: go\nSummary: Now it divides well.")
    );
    let approved = sandbox.git(&["rev-parse", "HEAD"]);

    sandbox.stage("test_mean.py", "assert mean == 2\n");
    sandbox
        .commit(&["--amend", "--no-edit"])
        .exits(0)
        .says("The test is good.");
    let note = sandbox.note("HEAD");
    assert!(
        note.starts_with(&format!("Previous review (amended from {approved}):")),
        "{note}"
    );
    assert_eq!(note.matches("The test is good.").count(), 1, "{note}");

    let requests = &sandbox.model.requests()[earlier_requests..];
    assert_eq!(requests.len(), 3);
    assert_eq!(
        requests[2].body.contains("total / 0"),
        crate::REVIEWER == Reviewer::Pi,
        "with pi, all three rounds are one session"
    );
}
