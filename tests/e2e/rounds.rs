//! The rounds of one change, in one session of pi.

use serde_json::json;

use crate::harness::{Reply, Sandbox, story};
use crate::samples::*;

#[test]
fn reject_fix_approve_amend() {
    let sandbox = hooked(&[]);
    rejected(&sandbox)
        .says("✗ Blocked")
        .says("stats.py:2")
        .says(FAULT)
        .says("2 │     return sum(values) / len(values)");
    let first = sandbox.last_request();
    has(first.prompt(), "Review round 1.");
    has(first.prompt(), "2 +    return sum(values) / len(values)");
    assert_eq!(
        first.tool_names(),
        [
            "read",
            "grep",
            "find",
            "ls",
            "definition",
            "submit_review_decision"
        ]
    );

    sandbox
        .commit(&[])
        .exits(1)
        .says(FAULT)
        .says("mock/reviewer")
        .says("pi-review reset");
    assert_eq!(sandbox.calls(), 1);

    let minor = json!([{"severity": "minor", "description": "The mean of nothing is now 0.", "file": "stats.py", "line": 2}]);
    let go = json!({"decision": "go", "summary": "Mended.", "suggestions": ["Add a test."], "issues": minor});
    sandbox.model.script([Reply::decision(go)]);
    sandbox.stage("stats.py", FIXED);
    sandbox
        .commit(&[])
        .exits(0)
        .says("✓ Approved")
        .says("Add a test.")
        .says("is now 0")
        .says("Resolved")
        .says("tokens in");
    let second = sandbox.last_request();
    has(second.prompt(), "Review round 2.");
    has(second.prompt(), format!("- [major] stats.py:2: {FAULT}"));
    has(second.prompt(), "lenient");
    let approved = sandbox.git(&["rev-parse", "HEAD"]);
    let note = sandbox.note("HEAD");
    let start = "Decision: go\nSummary: Mended.\nSuggestions:\n- Add a test.\nIssues:\n\
                 - [minor] The mean of nothing is now 0. (stats.py:2)\n";
    assert!(note.starts_with(start), "{note}");
    has(&note, "Model: mock/reviewer\nRounds: 2\n");
    has(&note, format!("Fixed:\n- [major] {FAULT} (stats.py:2)"));
    assert!(note.ends_with(&format!("\nCommit: {approved}")), "{note}");

    sandbox.stage("test_stats.py", "assert mean([]) == 0\n");
    sandbox.commit(&["--amend"]).exits(0);
    let third = sandbox.last_request();
    assert_eq!(
        third.user_messages().len(),
        3,
        "the amend resumes the session"
    );
    has(
        third.prompt(),
        "2 +    return sum(values) / max(len(values), 1)",
    );
    has(third.prompt(), "1 +assert mean([]) == 0");
    let (review, _) = note.split_once("\nData: ").unwrap();
    has(
        sandbox.note("HEAD"),
        format!(
            "Previous review (amended from {approved}):\n{review}\n\nAmended review:\nDecision: go"
        ),
    );

    let session = sandbox.names(".git/pi-reviewer/sessions");
    sandbox.stage("next.py", "pass\n");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.last_request().user_messages().len(), 1);
    let sessions = sandbox.names(".git/pi-reviewer/sessions");
    assert!(
        sessions.len() == 1 && sessions != session,
        "the next ordinary commit clears the session"
    );
    assert_eq!(sandbox.calls(), 4);
}

#[test]
fn a_manual_review_leaves_the_session_for_an_amend() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.commit(&[]).exits(0);
    sandbox.stage("stats.py", FIXED);
    sandbox.pi_review(&[]).exits(0);
    sandbox.stage("more.py", "pass\n");
    sandbox.commit(&["--amend"]).exits(0);
    has(sandbox.last_request().prompt(), "Review round 2.");
    assert_eq!(sandbox.last_request().user_messages().len(), 2);
}

#[test]
fn a_later_round_sends_only_what_changed_after_an_unchanged_prefix() {
    let sandbox = hooked(&[]);
    sandbox.stage("big.rs", lines("big", 300));
    sandbox.stage("gone.rs", lines("gone", 5));
    rejected(&sandbox);
    sandbox.stage(
        "big.rs",
        lines("big", 300).replace("compute(150,", "mended(150,"),
    );
    sandbox.stage("more.rs", lines("more", 2));
    sandbox.git(&["rm", "-qf", "gone.rs"]);
    sandbox.commit(&[]).exits(0);

    let [first, second] = &sandbox.model.requests()[..] else {
        panic!("expected two requests")
    };
    has(second.prompt(), "150 +let big_150 = mended(150,");
    has(second.prompt(), "2 +let more_2");
    has(second.prompt(), "No longer yours to review: gone.rs");
    lacks(second.prompt(), "big_100 ");
    lacks(second.prompt(), "def mean");
    let messages =
        |request: &crate::harness::Request| request.json["messages"].as_array().unwrap().clone();
    assert!(messages(second).starts_with(&messages(first)));
    assert_eq!(first.json["tools"], second.json["tools"]);
    lacks(sandbox.sent(), sandbox.root.to_str().unwrap());
}

#[test]
fn the_whole_change_is_sent_again_when_the_session_may_not_hold_it() {
    let session_file = |sandbox: &Sandbox| {
        format!(
            ".git/pi-reviewer/sessions/{}",
            sandbox.names(".git/pi-reviewer/sessions")[0]
        )
    };
    let harms: [&dyn Fn(&Sandbox) -> Sandbox; 3] = [
        &|sandbox| {
            sandbox.write(
                session_file(sandbox),
                sandbox
                    .read(session_file(sandbox))
                    .replacen("big_1 ", "\n", 1),
            );
            sandbox.clone()
        },
        &|sandbox| {
            std::fs::remove_file(sandbox.path(session_file(sandbox))).unwrap();
            sandbox.clone()
        },
        &|sandbox| {
            std::fs::rename(&sandbox.repo, sandbox.root.join("moved")).unwrap();
            sandbox.at(sandbox.root.join("moved"))
        },
    ];
    for harm in harms {
        let sandbox = hooked(&[]);
        sandbox.stage("big.rs", lines("big", 100));
        rejected(&sandbox);
        let sandbox = harm(&sandbox);
        sandbox.stage("stats.py", FIXED);
        sandbox.commit(&[]).exits(0);
        for words in ["Review round 2.", FAULT, "50 +let big_50 "] {
            has(sandbox.last_request().prompt(), words);
        }
    }
}

#[test]
fn the_whole_change_is_sent_when_the_delta_is_larger() {
    let sandbox = hooked(&[]);
    sandbox.model.script([rejection()]);
    sandbox.stage("stats.py", lines("first", 100));
    sandbox.commit(&[]).exits(1);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "The diff in full");
    lacks(sandbox.last_request().prompt(), "first_1");
}

#[test]
fn a_nearly_full_window_gets_a_new_session() {
    let sandbox = hooked(&["--model", "mock/small"]);
    sandbox
        .model
        .script([Reply::call("read", json!({"path": "old.rs"}))]);
    sandbox.base("old.rs", lines("old", 900));
    sandbox.stage("big.rs", lines("big", 900));
    rejected(&sandbox);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    let request = sandbox.last_request();
    assert_eq!(request.user_messages().len(), 1);
    has(request.prompt(), FAULT);
    has(request.prompt(), "+let big_900 ");
}

#[test]
fn unrelated_files_start_a_new_cycle() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.git(&["reset", "-q"]);
    sandbox.stage("other.py", "pass\n");
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "Review round 1.");
    lacks(sandbox.last_request().body, FAULT);
}

#[test]
fn an_amend_after_a_branch_switch_or_rebase_shows_that_commit() {
    let sandbox = hooked(&[]);
    sandbox.git(&["switch", "-qc", "topic"]);
    sandbox.stage("topic.rs", "topic\n");
    sandbox.commit(&[]).exits(0);
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.stage("main.rs", "trunk\n");
    sandbox.commit(&[]).exits(0);
    sandbox.git(&["switch", "-q", "topic"]);
    for (name, messages) in [("switched.rs", 2), ("rebased.rs", 1)] {
        sandbox.stage(name, "more\n");
        sandbox.commit(&["--amend"]).exits(0);
        let request = sandbox.last_request();
        has(request.prompt(), "1 +topic");
        lacks(&request.body, "trunk");
        assert_eq!(request.user_messages().len(), messages);
        sandbox.git(&["rebase", "-q", "main"]);
    }
}

#[test]
fn a_dry_run_prints_the_prompt_that_the_next_round_sends() {
    let sandbox = hooked(&[]);
    sandbox.stage("big.rs", lines("big", 50));
    rejected(&sandbox);
    sandbox.stage("stats.py", FIXED);
    let flags = ["--dry-run", "--json", "--context", "Change"];
    let preview = sandbox.pi_review(&flags).exits(0).json();
    sandbox.commit(&[]).exits(0);
    assert_eq!(preview["round"], 2);
    assert_eq!(
        preview["calls"][0]["prompt"].as_str().unwrap().trim(),
        sandbox.last_request().prompt().trim()
    );
    let system = preview["system_prompt"].as_str().unwrap().trim();
    assert_eq!(
        format!("{system}\n\nYou are the model reviewer."),
        sandbox.last_request().system().trim()
    );
}

#[test]
fn a_reply_resumes_the_session_with_the_hooks_settings() {
    let sandbox = hooked(&["--model", "mock/other"]);
    sandbox
        .pi_review(&["reply", "Hello"])
        .exits(2)
        .says("no review is open");
    sandbox.base("stats.py", "");
    sandbox.write("stats.py", BUGGY);
    sandbox.model.script([rejection(), rejection()]);
    sandbox.commit(&["-a"]).exits(1);
    sandbox
        .pi_review(&["reply", "It is fine."])
        .exits(1)
        .says("still open");
    sandbox
        .pi_review(&["reply", "Callers never pass an empty list."])
        .exits(0)
        .says("Withdrawn after a reply");
    let request = sandbox.last_request();
    assert_eq!(
        (request.user_messages().len(), &request.json["model"]),
        (3, &json!("other"))
    );
    has(request.prompt(), "Callers never pass an empty list.");
    lacks(request.prompt(), "def mean");
    sandbox.commit(&["-a"]).exits(0);
    assert_eq!(sandbox.calls(), 3);
}

/// From git 2.45, this repository keeps its refs in a reftable and not in files.
#[test]
fn refs_need_not_be_files() {
    let sandbox = Sandbox::new()
        .env("GIT_DEFAULT_REF_FORMAT", "reftable")
        .at("../tables");
    sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
    sandbox.base("README.md", "# Tables\n");
    sandbox.hooks(&[]);
    story::reject_fix_approve_amend(&sandbox);
}

#[test]
fn a_later_round_gets_only_the_fix_of_a_renamed_file_and_each_finding_whole() {
    let sandbox = hooked(&[]);
    sandbox.base("old.rs", lines("old", 400));
    sandbox.git(&["mv", "old.rs", "new.rs"]);
    let code = lines("old", 400) + &lines("added", 100);
    sandbox.stage("new.rs", &code);
    let description = "This goes on. ".repeat(60) + "And here is the point.";
    sandbox
        .model
        .script([Reply::no_go(json!([{"description": description}]))]);
    sandbox.commit(&[]).exits(1);

    sandbox.stage("new.rs", code + "mended();\n");
    sandbox.commit(&[]).exits(0);
    let prompt = sandbox.last_request().prompt();
    has(&prompt, "+mended();");
    has(&prompt, description);
    lacks(&prompt, "added_50");
}
