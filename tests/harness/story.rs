//! The life of one change, which must go the same way whatever runs the hooks.

use serde_json::json;

use super::{Reply, Sandbox};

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
    assert!(
        requests[2].body.contains("total / 0"),
        "all three rounds are one session"
    );
}

pub const EARLIER_PRE_PUSH: &str =
    r#"echo "earlier $1: $(cut -d' ' -f3 | xargs)."; [ ! -e ../stop ]"#;

/// Both our hook and the earlier one must hear of every ref, and either can stop the push.
#[track_caller]
pub fn both_pre_push_hooks_decide(sandbox: &Sandbox) {
    with_remote_and_stand_in(sandbox);
    let push = ["push", "origin", "main:one", "main:two"];
    for marker in ["../stop", "../refuse"] {
        sandbox.write(marker, "");
        sandbox.run("git", &push).exits(1);
        std::fs::remove_file(sandbox.path(marker)).unwrap();
    }
    sandbox
        .run("git", &push)
        .exits(0)
        .says("earlier origin: refs/heads/one refs/heads/two.")
        .says("ours origin: refs/heads/one refs/heads/two.");
}

/// Makes `origin` a new, empty remote, and puts a stand-in that prints its input in our place.
pub fn with_remote_and_stand_in(sandbox: &Sandbox) {
    sandbox.git(&["init", "--quiet", "--bare", "../the remote.git"]);
    sandbox.git(&["remote", "add", "origin", "../the remote.git"]);
    let stand_in = r#"[ "$1" = push ] || exit 0
        echo "ours $2: $(cut -d' ' -f3 | xargs)."
        [ ! -e ../refuse ]"#;
    sandbox.executable(sandbox.root.join("bin/pi-review"), stand_in);
}
