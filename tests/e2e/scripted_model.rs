//! Real pi takes the scripted model for a real one. Every other test relies on that.

use serde_json::{Value, json};

use crate::harness::{Reply, Run, Sandbox, wait_until};

fn last_answer(run: &Run) -> Value {
    let events = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    events
        .rev()
        .find(|event| event["type"] == "message_end")
        .unwrap()["message"]
        .clone()
}

fn ask(sandbox: &Sandbox) -> Value {
    last_answer(
        &sandbox
            .run(
                "pi",
                &[
                    "--mode",
                    "json",
                    "--system-prompt",
                    "Be brief.",
                    "-p",
                    "Hello",
                ],
            )
            .exits(0),
    )
}

#[test]
fn pi_runs_scripted_tool_calls_and_reports_their_cost() {
    let sandbox = Sandbox::new();
    sandbox
        .model
        .script([Reply::call("read", json!({"path": "README.md"}))]);
    sandbox
        .model
        .answer(|request| Reply::text(format!("It says {}", request.tool_results()[0].trim())));

    let answer = ask(&sandbox);

    assert_eq!(answer["content"][0]["text"], "It says # Sample");
    assert_eq!(
        (&answer["provider"], &answer["model"]),
        (&json!("mock"), &json!("reviewer"))
    );
    assert!(answer["usage"]["cost"]["total"].as_f64().unwrap() > 0.0);
    let requests = sandbox.model.requests();
    assert_eq!(requests.len(), 2);
    assert!(requests[0].system().contains("Be brief."));
    assert_eq!(requests[0].prompt(), "Hello");
    assert!(requests[0].tool_names().contains(&"read".to_owned()));
}

#[test]
fn a_cut_stream_and_an_unscripted_request_are_errors_to_pi() {
    let sandbox = Sandbox::new();
    sandbox.model.script([Reply::cut()]);

    let answer = ask(&sandbox);

    assert_eq!(
        sandbox.model.requests().len(),
        2,
        "pi tries again after a cut stream"
    );
    assert!(
        answer["errorMessage"]
            .as_str()
            .unwrap()
            .contains("nothing was scripted"),
        "{answer}"
    );
}

#[test]
fn a_silent_reply_holds_up_no_other_request() {
    let sandbox = Sandbox::new();
    sandbox
        .model
        .script([Reply::silence(), Reply::text("Second")]);
    let mut waiting = sandbox.command("pi").args(["-p", "Hello"]).spawn().unwrap();
    wait_until("the first request arrives", || {
        sandbox.model.requests().len() == 1
    });

    let answer = ask(&sandbox);
    let still_waiting = waiting.try_wait().unwrap().is_none();
    waiting.kill().unwrap();
    waiting.wait().unwrap();

    assert!(still_waiting);
    assert_eq!(answer["content"][0]["text"], "Second");
}

#[test]
fn pi_can_be_taken_off_the_path() {
    Sandbox::new()
        .without_pi()
        .run(
            "sh",
            &["-c", "command -v git node pi-review && ! command -v pi"],
        )
        .exits(0);
}
