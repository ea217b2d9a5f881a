//! The reviewer's `definition` tool.

use serde_json::json;

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

/// What the tool answers to `names`, once the files written so far are committed.
fn answer(sandbox: &Sandbox, names: &str) -> String {
    sandbox.git(&["add", "."]);
    sandbox.commit_unreviewed("Before");
    sandbox.stage("notes.txt", "changed\n");
    let call = ("definition", json!({"name": names}));
    sandbox.model.script([Reply::calls([call])]);
    sandbox.pi_review(&[]).exits(0);
    let last = sandbox.model.requests().pop().unwrap();
    last.tool_results().remove(0)
}

#[test]
fn any_number_of_names_is_answered_while_there_is_room() {
    let sandbox = approving();
    let names: Vec<String> = (0..60).map(|at| format!("name{at}")).collect();
    let body = "    step_that_takes_up_room();\n".repeat(30);
    let functions = names
        .iter()
        .map(|name| format!("fn {name}() {{\n{body}}}\n"));
    sandbox.write("a.rs", functions.collect::<String>());
    let text = answer(&sandbox, &names.join(" "));
    let (shown, left) = text.split_once("[No room for ").unwrap();
    has(shown, "fn name20() {");
    assert!(shown.len() < 30_100, "{}", shown.len());
    for name in names {
        let is_named = left.contains(&format!("{name},")) || left.contains(&format!("{name}."));
        assert_ne!(shown.contains(&format!("fn {name}()")), is_named, "{name}");
    }
}

#[test]
fn a_definition_comes_before_what_extends_or_declares_it() {
    let cases = [
        (
            "rs",
            "impl Show for Rusty {\n}",
            "pub(crate) struct Rusty {\n    a: u8,\n}",
        ),
        (
            "go",
            "func (s *S) Config() int {\n}",
            "type Config struct {\n}",
        ),
        ("swift", "extension Swifty {\n}", "struct Swifty {\n}"),
        ("cpp", "Widget::Widget(int a) {\n}", "class Widget {\n};"),
        ("h", "struct node;", "struct node {\n};"),
        ("ts", "function parse(a: A): B;", "function parse(a) {\n}"),
    ];
    let sandbox = approving();
    for (extension, other, own) in cases {
        sandbox.write(format!("a.{extension}"), format!("{other}\n").repeat(4));
        sandbox.write(format!("z.{extension}"), format!("{own}\n"));
    }
    let text = answer(&sandbox, "Rusty Config Swifty Widget node parse");
    for (_, other, own) in cases {
        let place = |code: &str| text.find(code.lines().next().unwrap()).expect(&text);
        assert!(place(own) < place(other), "{text}");
    }
}
