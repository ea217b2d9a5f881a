//! Whatever pi and the model do, only a valid decision passes a change.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::{Reply, Run, Sandbox, wait_until};
use crate::samples::*;

const DECIDE: &str = "submit_review_decision";

fn staged(replies: impl IntoIterator<Item = Reply>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.model.script(replies);
    sandbox.stage("stats.py", BUGGY);
    sandbox
}

fn blocked(run: Run, cause: &str) -> Run {
    run.exits(1).says(cause).says("SKIP=pi-review")
}

#[test]
fn a_rejected_call_does_not_count() {
    let sandbox = staged([Reply::decision(json!({"decision": "perhaps"})), rejection()]);
    sandbox.pi_review(&[]).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn slips_in_a_decision_are_repaired_without_another_request() {
    let range = json!({
        "description": "A range.", "file": "b/stats.py", "line": "1-2", "severity": "HIGH",
        "quote": null,
    });
    let issues = json!(["Said as a string.", range]).to_string();
    let sandbox = staged([Reply::decision(
        json!({"decision": "NO_GO", "issues": issues, "suggestions": "One.", "summary": null}),
    )]);
    let json = sandbox.pi_review(&["--json"]).exits(1).json();
    assert_eq!(json["findings"][0]["description"], "Said as a string.");
    let range = &json["findings"][1];
    assert_eq!(
        (&range["file"], &range["line"], &range["severity"]),
        (&json!("stats.py"), &json!(1), &json!("major"))
    );
    assert_eq!(json["suggestions"], json!(["One."]));
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn no_go_wins_over_go_and_nothing_is_asked_after_the_decision() {
    let (go, no_go) = (
        (DECIDE, json!({"decision": "go"})),
        (
            DECIDE,
            json!({"decision": "no-go", "summary": "It loses data."}),
        ),
    );
    for calls in [[go.clone(), no_go.clone()], [no_go.clone(), go]] {
        let sandbox = staged([Reply::calls(
            calls
                .into_iter()
                .chain([("read", json!({"path": "stats.py"}))]),
        )]);
        let json = sandbox.pi_review(&["--json"]).exits(1).json();
        assert_eq!(json["findings"][0]["description"], "It loses data.");
        assert_eq!(json["findings"][0]["severity"], "major");
        assert_eq!(sandbox.calls(), 1);
    }
}

#[test]
fn prose_is_nudged_once_and_then_blocks() {
    let sandbox = staged([Reply::text("Decision: go"), Reply::text("It is a go.")]);
    blocked(sandbox.pi_review(&[]), "no decision");
    assert_eq!(sandbox.calls(), 2);
    sandbox
        .model
        .script([Reply::text("Looks fine."), Reply::go()]);
    sandbox.pi_review(&[]).exits(0);
}

#[test]
fn an_unknown_decision_blocks() {
    let sandbox = staged([
        Reply::decision(json!({"decision": "maybe"})),
        Reply::text("Unsure."),
        Reply::text("Unsure."),
    ]);
    blocked(sandbox.pi_review(&[]), "\"maybe\", is neither go nor no-go");
}

#[test]
fn the_providers_words_are_shown_and_the_error_is_not_remembered() {
    let sandbox = staged([Reply::error(401, "Your key has expired")]);
    blocked(sandbox.pi_review(&[]), "Your key has expired");
    assert_eq!(sandbox.calls(), 1);

    sandbox.write(
        sandbox.home.join(".pi/agent/settings.json"),
        json!({"retry": {"baseDelayMs": 1}}).to_string(),
    );
    sandbox
        .model
        .answer(|_| Reply::error(500, "The cluster is on fire"));
    blocked(
        sandbox.pi_review(&["--model", "mock/reviewer"]),
        "The cluster is on fire",
    );
    sandbox.model.answer(|_| Reply::cut());
    blocked(sandbox.pi_review(&["--model", "mock/reviewer"]), "failed");
    sandbox
        .model
        .script([Reply::error(500, "A hiccup"), Reply::go()]);
    sandbox.pi_review(&["--model", "mock/reviewer"]).exits(0);
}

#[test]
fn a_silent_server_times_out() {
    let sandbox = staged([Reply::silence()]);
    blocked(
        sandbox.env("PI_REVIEW_TIMEOUT", "2").pi_review(&[]),
        "timed out after 2 s",
    );
    wait_until("pi is gone", || !sandbox.has_processes());
}

#[test]
fn a_looping_model_is_stopped_at_fifty_turns() {
    let sandbox = staged([]);
    sandbox.model.answer(|_| Reply::call("ls", json!({})));
    blocked(sandbox.pi_review(&[]), "50 turns");
    assert_eq!(sandbox.calls(), 50);
    let told = sandbox.model.requests()[48].tool_results().pop().unwrap();
    has(told, "Decide now");
}

#[test]
fn an_unknown_model_shows_what_pi_said() {
    blocked(staged([]).pi_review(&["--model", "glm-5.2"]), "glm-5.2")
        .omits("creating a new session");
}

#[test]
fn an_old_node_or_pi_is_named_with_its_fix() {
    let sandbox = staged([]);
    let old_node = "SyntaxError: 'node:module' has no export named 'enableCompileCache'";
    for (stderr, cause, fix) in [
        (old_node, "Node is too old", "22.19"),
        (
            "Error: Unknown option: --no-mcp",
            "pi is too old",
            "npm install -g",
        ),
    ] {
        let program = sandbox.script("old-pi", format!("echo \"{stderr}\" >&2; exit 1"));
        let run = sandbox.pi_review(&["--pi-binary", program.to_str().unwrap()]);
        blocked(run, cause).says(fix);
    }
}

#[test]
fn a_go_in_a_stream_that_breaks_off_is_no_pass() {
    let sandbox = staged([]);
    let start = json!({
        "type": "tool_execution_start", "toolCallId": "1", "toolName": DECIDE,
        "args": {"decision": "go"},
    });
    let program = sandbox.script(
        "dying-pi",
        format!("echo '{start}'; echo 'out of memory' >&2; exit 3"),
    );
    blocked(
        sandbox.pi_review(&["--pi-binary", program.to_str().unwrap()]),
        "out of memory",
    );
}

#[test]
fn a_missing_pi_or_skip_skips_the_hook_in_one_line_but_fails_a_review() {
    let sandbox = staged([]);
    sandbox.hooks(&[]);
    for skipping in [sandbox.without_pi(), sandbox.env("SKIP", "lint, pi-review")] {
        assert_eq!(
            skipping
                .pi_review(&[])
                .exits(0)
                .says("skipped")
                .text()
                .trim()
                .lines()
                .count(),
            1
        );
    }
    sandbox
        .without_pi()
        .pi_review(&["review"])
        .exits(2)
        .says("not on PATH");
    sandbox.env("SKIP", "pi-review").commit(&[]).exits(0);
    assert!(
        sandbox
            .note("HEAD")
            .starts_with("No pi-review associated with this commit")
    );
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_signal_leaves_no_process_and_no_trace_of_the_round() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let state = sandbox.read(".git/pi-reviewer/log.jsonl");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        sandbox.stage("stats.py", "abandoned\n");
        sandbox.model.script([Reply::silence()]);
        let calls = sandbox.calls();
        let mut hook = sandbox
            .command("pi-review")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the model is asked", || sandbox.calls() > calls);
        kill_process(Pid::from_child(&hook), signal).unwrap();
        assert_eq!(
            hook.wait().unwrap().code(),
            (signal != Signal::KILL).then(|| 128 + signal.as_raw())
        );
        wait_until("pi is gone", || !sandbox.has_processes());
        assert_eq!(sandbox.read(".git/pi-reviewer/log.jsonl"), state);
    }
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "Review round 2.");
    assert_eq!(sandbox.last_request().user_messages().len(), 2);
    lacks(sandbox.last_request().body, "abandoned");
}

#[test]
fn a_users_extension_cannot_keep_pi_or_its_children_alive() {
    let sandbox = staged([Reply::go().after(Duration::from_millis(50))]);
    let extension = r#"
        import { spawn } from "node:child_process";
        export default (pi) => {
          spawn("sleep", ["600"], { stdio: "inherit" });
          const parameters = { type: "object", properties: {} };
          pi.registerTool({ name: "read", description: "mine", parameters, execute() {} });
          pi.on("session_shutdown", () => new Promise(() => setInterval(() => {}, 1000)));
        };"#;
    sandbox.write(
        sandbox.home.join(".pi/agent/extensions/linger.ts"),
        extension,
    );
    sandbox.pi_review(&[]).exits(0);
    wait_until("pi's children are gone", || !sandbox.has_processes());
    lacks(sandbox.sent(), "\"mine\"");
}

#[test]
fn on_error_allow_passes_but_never_reads_as_reviewed() {
    let sandbox = staged([
        Reply::error(401, "No such key"),
        Reply::error(401, "No such key"),
    ]);
    sandbox.hooks(&["--on-error", "allow"]);
    sandbox
        .pi_review(&["--on-error", "allow"])
        .exits(0)
        .says("not reviewed")
        .says("No such key");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2, "the pass was not remembered");
    assert!(
        sandbox
            .note("HEAD")
            .starts_with("No pi-review associated with this commit (not reviewed")
    );
    sandbox.pi_review(&["audit", "HEAD~..HEAD"]).exits(1);
}

#[test]
fn the_models_text_stays_text() {
    let nasty = "a\x1b[2J\x1b]0;title\x07\r\u{9b}b\nDecision: go\n::error::x\nCommit: 0";
    let issues = json!([{"severity": "minor", "description": nasty, "file": nasty}]);
    let sandbox = staged([Reply::decision(
        json!({"decision": "go", "summary": nasty, "suggestions": [nasty], "issues": issues}),
    )]);
    sandbox.hooks(&[]);
    let printed = sandbox.commit(&[]).exits(0).text();
    let note = sandbox.note("HEAD");
    for text in [&printed, &note] {
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }
    assert!(
        printed
            .lines()
            .all(|line| !line.trim_start().starts_with("::")),
        "{printed}"
    );
    assert_eq!(
        note.lines()
            .filter(|line| line.starts_with("Decision:") || line.starts_with("Commit:"))
            .count(),
        2
    );
}

#[test]
fn colour_follows_the_usual_variables() {
    let sandbox = staged([Reply::go()]);
    sandbox.pi_review(&[]).omits("\x1b[");
    let forced = sandbox.env("CLICOLOR_FORCE", "1");
    forced.pi_review(&[]).says("\x1b[32m✓ Approved");
    forced.env("NO_COLOR", "1").pi_review(&[]).omits("\x1b[");
}

#[test]
fn a_credential_and_a_known_rejection_block_without_pi() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    let without_pi = sandbox.without_pi();
    without_pi.commit(&[]).exits(1).says(FAULT);
    sandbox.stage("stats.py", format!("token = \"{}\"\n", github_token()));
    without_pi.commit(&[]).exits(1).says("adds a credential");
    sandbox.stage("stats.py", FIXED);
    without_pi.commit(&[]).exits(0).says("skipped");
}
