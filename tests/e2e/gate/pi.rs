//! The whole loop in real pi.

use std::io::{BufRead, BufReader, Write};

use super::person::Person;
use super::*;
use crate::harness::Reply;

fn gated_pi(flags: &[&str]) -> (Sandbox, Person) {
    let (sandbox, person) = Person::at_gate(flags);
    sandbox.pi_review(&["install", "--agent", "pi"]).exits(0);
    sandbox.write("a.rs", "let a = 1;\n");
    (sandbox, person)
}

/// Runs pi on these replies, and one that ends the turn.
fn start(sandbox: &Sandbox, replies: impl IntoIterator<Item = Reply>) -> Running {
    sandbox
        .model
        .script(replies.into_iter().chain([Reply::text("Done.")]));
    Running::start(sandbox.command("pi").args(["--print", "Change a."]))
}

fn edit(old: &str, new: &str) -> (&'static str, Value) {
    (
        "edit",
        json!({"path": "a.rs", "edits": [{"oldText": old, "newText": new}]}),
    )
}

fn heard(sandbox: &Sandbox) -> String {
    sandbox
        .model
        .requests()
        .last()
        .unwrap()
        .tool_results()
        .join("\n")
}

#[test]
fn the_whole_loop() {
    let (sandbox, mut person) = gated_pi(&[]);
    let agent = start(
        &sandbox,
        [
            Reply::calls([edit("a = 1", "a = 2")]),
            Reply::calls([edit("a = 1", "a = 3")]),
        ],
    );

    let page = person.next_page();
    assert_eq!(page.diff(), "-let a = 1;\n+let a = 2;\n");
    page.comment(1, "Make it three.");

    let page = person.next_page();
    assert!(heard(&sandbox).contains("Make it three."));
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");
    page.approve_with_note("Now add a test.");

    agent.finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 3;\n");
    assert!(heard(&sandbox).contains("Now add a test."));
}

#[test]
fn a_call_that_builds_on_an_earlier_one_in_the_same_message_is_reviewed() {
    let (sandbox, mut person) = gated_pi(&[]);
    let write = ("write", json!({"path": "new/b.rs", "content": "one\n"}));
    let change = |new: &str| {
        (
            "edit",
            json!({"path": "./new/b.rs", "edits": [{"oldText": "one", "newText": new}]}),
        )
    };
    let agent = start(
        &sandbox,
        [Reply::calls([write, change("two"), change("three")])],
    );
    person.next_page().approve();
    let page = person.next_page();
    assert_eq!(page.diff(), "-one\n+two\n");
    page.comment(1, "No.");
    let page = person.next_page();
    assert_eq!(page.diff(), "-one\n+three\n");
    assert!(!sandbox.path("new").exists());
    page.approve();
    agent.finish();
    assert_eq!(sandbox.read("new/b.rs"), "three\n");
}

#[test]
fn a_file_that_changed_during_the_review_is_reviewed_again() {
    let (sandbox, mut person) = gated_pi(&[]);
    let agent = start(&sandbox, [Reply::calls([edit("a = 1", "a = 2")])]);
    let page = person.next_page();
    sandbox.write("a.rs", "let a = 10;\n");
    page.approve();
    let page = person.next_page();
    assert_eq!(page.diff(), "-let a = 10;\n+let a = 20;\n");
    page.approve();
    agent.finish();
    assert_eq!(
        (sandbox.read("a.rs").as_str(), person.addresses().len()),
        ("let a = 20;\n", 2)
    );
}

#[test]
fn a_closed_page_blocks_when_pi_cannot_ask() {
    let (sandbox, mut person) = gated_pi(&[]);
    let agent = start(&sandbox, [Reply::calls([edit("a = 1", "a = 2")])]);
    person.next_page().close();
    agent.finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");
    assert!(heard(&sandbox).contains("was not made"));
}

#[test]
fn a_closed_page_leaves_it_to_the_user_when_pi_can_ask() {
    let (sandbox, mut person) = gated_pi(&[]);
    sandbox
        .model
        .script([Reply::calls([edit("a = 1", "a = 2")]), Reply::text("Done.")]);
    let mut agent = Running::start(
        sandbox
            .command("pi")
            .args(["--mode", "rpc"])
            .stdin(Stdio::piped()),
    );
    let child = agent.0.as_mut().unwrap();
    let (mut input, output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    let mut events = output
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());

    writeln!(
        input,
        "{}",
        json!({"type": "prompt", "message": "Change a."})
    )
    .unwrap();
    person.next_page().close();
    let question = events.find(|event| event["method"] == "confirm").unwrap();
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");
    writeln!(
        input,
        "{}",
        json!({"type": "extension_ui_response", "id": question["id"], "confirmed": true})
    )
    .unwrap();
    events.find(|event| event["type"] == "agent_end").unwrap();
    assert_eq!(sandbox.read("a.rs"), "let a = 2;\n");
}

#[test]
fn a_tool_that_another_extension_replaced_is_shown_as_its_input_and_to_no_model() {
    let (sandbox, mut person) = gated_pi(&["--reviewer", "ai"]);
    let tool = r#"{ name: "edit", label: "edit", description: "Edits", parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [{ type: "text", text: "Edited." }] }) }"#;
    sandbox.write(
        sandbox.home.join(".pi/agent/extensions/other.ts"),
        format!("export default (pi) => pi.registerTool({tool});"),
    );
    let agent = start(
        &sandbox,
        [Reply::call(
            "edit",
            json!({"path": "a.rs", "script": "s/1/2/"}),
        )],
    );
    let page = person.next_page();
    assert!(page.diff().contains("s/1/2/"));
    page.approve();
    agent.finish();
    assert_eq!(
        (heard(&sandbox).as_str(), person.addresses().len()),
        ("Edited.", 1)
    );
}

#[test]
fn the_ai_reviews_pis_edit_and_is_not_gated_itself() {
    let (sandbox, person) = gated_pi(&["--reviewer", "ai"]);
    let stray = Reply::call(
        "write",
        json!({"path": sandbox.path("stray"), "content": "x"}),
    );
    start(
        &sandbox,
        [Reply::calls([edit("a = 1", "a = 2")]), stray, Reply::go()],
    )
    .finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 2;\n");
    assert_eq!(
        (sandbox.model.requests().len(), person.addresses().len()),
        (4, 0)
    );
    assert!(!sandbox.path("stray").exists());
}

#[test]
fn edits_go_through_when_the_gate_is_off_or_its_program_is_gone() {
    let (sandbox, _) = gated_pi(&[]);
    sandbox.pi_review(&["gate", "off"]).exits(0);
    start(&sandbox, [Reply::calls([edit("a = 1", "a = 2")])])
        .finish()
        .omits("pi-review");

    let extension = sandbox.home.join(".pi/agent/extensions/pi-review-gate.ts");
    sandbox.write(
        &extension,
        sandbox
            .read(&extension)
            .replace("PROGRAM = \"/", "PROGRAM = \"/gone/"),
    );
    start(&sandbox, [Reply::calls([edit("a = 2", "a = 3")])])
        .finish()
        .says("not reviewed");
    assert_eq!(sandbox.read("a.rs"), "let a = 3;\n");
}

#[test]
fn an_edit_that_does_not_apply_yet_cannot_slip_in_later() {
    let (sandbox, mut person) = gated_pi(&[]);
    let agent = start(
        &sandbox,
        [Reply::calls([
            edit("later", "unseen"),
            ("write", json!({"path": "b.rs", "content": "b"})),
        ])],
    );
    let page = person.next_page();
    sandbox.write("a.rs", "later\n");
    page.approve();
    agent.finish();
    assert_eq!(
        (sandbox.read("a.rs").as_str(), sandbox.read("b.rs").as_str()),
        ("later\n", "b")
    );
    assert!(
        heard(&sandbox).contains("Could not find"),
        "{}",
        heard(&sandbox)
    );
}

#[test]
fn an_approved_write_does_not_overwrite_what_the_user_saved_during_the_next_review() {
    let (sandbox, mut person) = gated_pi(&[]);
    let write = |path: &str| ("write", json!({"path": path, "content": "agent\n"}));
    let agent = start(&sandbox, [Reply::calls([write("a.rs"), write("b.rs")])]);
    person.next_page().approve();
    let page = person.next_page();
    sandbox.write("a.rs", "user\n");
    page.approve();
    agent.finish();
    assert_eq!(
        (sandbox.read("a.rs").as_str(), sandbox.read("b.rs").as_str()),
        ("user\n", "agent\n")
    );
    assert!(heard(&sandbox).contains("a.rs changed during the review"));
}
