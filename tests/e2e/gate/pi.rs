//! The whole loop in real pi.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};

use super::*;
use crate::harness::person::Person;
use crate::harness::{Reply, wait_until};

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
    assert_eq!(page.open_comments()[0]["description"], "Make it three.");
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
    assert_eq!(page.open_comments(), json!([]));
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
    page.approve_with_note("Now add a test.");
    let page = person.next_page();
    assert!(page.review["notices"].to_string().contains("file changed"));
    assert_eq!(page.diff(), "-let a = 10;\n+let a = 20;\n");
    page.approve();
    agent.finish();
    assert_eq!(
        (sandbox.read("a.rs").as_str(), person.addresses().len()),
        ("let a = 20;\n", 2)
    );
    assert!(heard(&sandbox).contains("Now add a test."));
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

/// pi with a user interface, which the test drives.
struct InteractivePi {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _process: Running,
}

impl InteractivePi {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("pi");
        let mut process = Running::start(command.args(["--mode", "rpc"]).stdin(Stdio::piped()));
        let child = process.0.as_mut().unwrap();
        Self {
            input: child.stdin.take().unwrap(),
            output: BufReader::new(child.stdout.take().unwrap()),
            _process: process,
        }
    }

    fn send(&mut self, command: Value) {
        writeln!(self.input, "{command}").unwrap();
    }

    fn prompt(&mut self, text: &str) {
        self.send(json!({"type": "prompt", "message": text}));
    }

    fn wait_for(&mut self, field: &str, value: &str) -> Value {
        for line in self.output.by_ref().lines() {
            let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if event[field] == value {
                return event;
            }
        }
        panic!("pi ended before an event with {field} {value}");
    }

    fn choose(&mut self, question: &Value, choice: &str) {
        self.send(json!({"type": "extension_ui_response", "id": question["id"], "value": choice}));
    }
}

#[test]
fn an_undecided_edit_is_put_to_the_user_only_on_content_that_they_have_seen() {
    let (sandbox, mut person) = gated_pi(&[]);
    let write = Reply::call("write", json!({"path": "a.rs", "content": "agent\n"}));
    sandbox.model.script([write, Reply::text("Done.")]);
    let mut pi = InteractivePi::start(&sandbox);
    pi.prompt("Change a.");

    let page = person.next_page();
    sandbox.write("a.rs", "saved during the review\n");
    page.close();
    let page = person.next_page();
    assert_eq!(page.diff(), "-saved during the review\n+agent\n");
    page.close();

    let question = pi.wait_for("method", "select");
    assert_eq!(question["options"], json!(["No", "Yes"]));
    sandbox.write("a.rs", "saved during the question\n");
    pi.choose(&question, "Yes");
    let page = person.next_page();
    assert_eq!(page.diff(), "-saved during the question\n+agent\n");
    page.close();

    let question = pi.wait_for("method", "select");
    pi.choose(&question, "Yes");
    pi.wait_for("type", "agent_end");
    assert_eq!(sandbox.read("a.rs"), "agent\n");
}

#[test]
fn a_killed_gate_applies_nothing() {
    let (sandbox, _) = gated_pi(&[]);
    // The gate is the browser's parent.
    let sandbox = sandbox.env("BROWSER", sandbox.script("killer", "kill -KILL $PPID"));
    start(&sandbox, [Reply::calls([edit("a = 1", "a = 2")])]).finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");
    assert!(heard(&sandbox).contains("has not approved"));
}

#[test]
fn an_interrupted_turn_is_reviewed_with_the_next_and_findings_send_pi_back() {
    let (sandbox, _) = gated_pi(&["--per", "turn"]);
    sandbox.base("a.rs", "let a = 0;\n");
    sandbox.hooks(&[]);
    let shell = Reply::call("bash", json!({"command": "echo 'let a = 1;' > a.rs"}));
    let issue = json!({"severity": "major", "description": "Off by one.", "file": "a.rs"});
    sandbox.model.script([
        shell,
        Reply::silence(),
        Reply::text("Done."),
        Reply::no_go(json!([issue])),
        Reply::calls([edit("a = 1", "a = 2")]),
        Reply::text("Fixed."),
        Reply::go(),
    ]);
    let mut pi = InteractivePi::start(&sandbox);
    pi.prompt("Set a to two.");
    wait_until("pi asks again", || sandbox.model.requests().len() == 2);
    pi.send(json!({"type": "abort"}));
    pi.wait_for("type", "agent_settled");
    sandbox.write("notes.txt", "PRIVATE\n");
    pi.prompt("Carry on.");
    pi.wait_for("type", "agent_settled");

    let requests = sandbox.model.requests();
    let review = requests[3].prompt();
    assert!(review.contains("Set a to two.") && review.contains("let a = 1;"));
    assert!(!review.contains("PRIVATE"));
    assert!(requests[4].prompt().contains("Off by one."));
    sandbox.commit(&["-am", "Set a"]).exits(0);
    assert_eq!(sandbox.model.requests().len(), 7);
}

#[test]
fn a_tool_that_another_extension_replaced_is_shown_as_its_input_and_to_no_model() {
    let (sandbox, mut person) = gated_pi(&["--reviewer", "ai"]);
    let tool = r#"{ name: "edit", label: "edit", description: "Edits",
        parameters: { type: "object", properties: {} },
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
    person.next_page().approve_with_note("Now add a test.");
    let page = person.next_page();
    sandbox.write("a.rs", "user\n");
    page.approve();
    agent.finish();
    assert_eq!(
        (sandbox.read("a.rs").as_str(), sandbox.read("b.rs").as_str()),
        ("user\n", "agent\n")
    );
    let heard = heard(&sandbox);
    assert!(heard.contains("a.rs changed during the review") && heard.contains("Now add a test."));
    assert!(!heard.contains("EISDIR"), "{heard}");
}

#[test]
fn the_ai_sees_an_earlier_call_of_the_same_message() {
    let (sandbox, _) = gated_pi(&["--reviewer", "ai"]);
    let write = (
        "write",
        json!({"path": "b.rs", "content": "fn helper() {}\n"}),
    );
    let replies = [
        Reply::calls([write, edit("a = 1", "a = helper()")]),
        Reply::go(),
        Reply::call("read", json!({"path": "b.rs"})),
        Reply::go(),
    ];
    start(&sandbox, replies).finish();
    assert!(sandbox.model.requests()[3].tool_results()[0].contains("fn helper()"));
}

#[test]
fn esc_stops_the_review_of_a_turn_and_the_next_turn_is_still_sent_back() {
    let (sandbox, mut person) = gated_pi(&["--per", "turn", "--reviewer", "human"]);
    let write = Reply::call("write", json!({"path": "b.rs", "content": "1\n"}));
    sandbox.model.script([write]);
    sandbox
        .model
        .answer(|_| Reply::text("Pages count from one."));
    let mut pi = InteractivePi::start(&sandbox);
    pi.prompt("Count.");
    let _unanswered = person.next_page();
    pi.send(json!({"type": "abort"}));
    pi.wait_for("type", "agent_settled");

    pi.prompt("Go on.");
    person.next_page().comment(1, "Why 1?");
    let page = person.next_page();
    assert!(sandbox.sent().contains("Why 1?"));
    assert!(page.review.to_string().contains("Pages count from one."));
    page.approve();
    pi.wait_for("type", "agent_settled");
    assert_eq!(sandbox.model.requests().len(), 4);
}

#[test]
fn a_note_on_an_edit_reaches_pi_although_the_next_edit_was_interrupted() {
    let (sandbox, mut person) = gated_pi(&[]);
    let write = |path: &str| ("write", json!({"path": path, "content": "agent\n"}));
    sandbox
        .model
        .script([Reply::calls([write("b.rs"), write("c.rs")])]);
    sandbox.model.answer(|_| Reply::text("Done."));
    let mut pi = InteractivePi::start(&sandbox);
    pi.prompt("Write both.");
    person.next_page().approve_with_note("Now add a test.");
    let _unanswered = person.next_page();
    pi.send(json!({"type": "abort"}));
    pi.wait_for("type", "agent_settled");

    pi.prompt("Go on.");
    pi.wait_for("type", "agent_settled");
    let heard = sandbox.model.requests().pop().unwrap().body;
    assert_eq!(heard.matches("Now add a test.").count(), 1);
}
