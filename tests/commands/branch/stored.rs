//! What a branch keeps on disk: what damaged values in it can do.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::on_topic;
use crate::harness::{Reply, Sandbox};
use crate::samples::*;

const STORE: &str = ".git/pi-reviewer";

/// A branch with a fixed, a dismissed and an open finding, a reply, a rebase, and a last commit
/// that waits because the model has gone away.
fn branch_with_a_past() -> Sandbox {
    let sandbox = on_topic("--background");
    let finding = |file: &str, description: &str| json!({"severity": "major", "file": file, "line": 1, "description": description});
    let findings = json!([
        finding("a.py", "The total overflows."),
        finding("b.py", "MD5 is broken."),
        finding("c.py", "A handle leaks."),
    ]);
    sandbox.model.script([Reply::no_go(findings)]);
    for name in ["a", "b", "c"] {
        sandbox.stage(format!("{name}.py"), lines(name, 3));
    }
    sandbox.commit(&["-m", "Add three files"]).exits(0);
    let status = sandbox.settled_status();
    let id = |at: usize| status["findings"][at]["id"].as_str().unwrap();

    sandbox
        .pi_review(&["dismiss", id(1), "--reason", "Only a cache key."])
        .exits(0);
    let fixed = Reply::decision(json!({"decision": "go", "fixed": [id(0)]}));
    sandbox.model.script([fixed]);
    sandbox.commit_file("a.py", "a = 1\n");
    sandbox.settled_status();
    let upheld = Reply::no_go(json!([finding("c.py", "A handle leaks.")]));
    sandbox.model.script([upheld]);
    sandbox
        .pi_review(&["reply", "The caller closes it."])
        .exits(1);

    sandbox.teammate_commits("other.py", "other = 1\n");
    sandbox.git(&["rebase", "--quiet", "origin/main"]);
    sandbox.model.answer(|_| Reply::error(401, "No network."));
    sandbox.commit_file("d.py", "d = 1\n");
    sandbox.wait_for_quiet();
    sandbox
}

fn json_files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let found = sandbox.run("find", &[folder, "-name", "*.json*"]).exits(0);
    let mut files: Vec<String> = found.stdout.lines().map(String::from).collect();
    files.sort();
    files
}

/// A file as an array of its values. The log has one or two on each line.
fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    let text = sandbox.read(path);
    serde_json::Deserializer::from_str(&text)
        .into_iter::<Value>()
        .map(Result::unwrap)
        .collect()
}

/// A review or a dispute stands after its heading, and has more than one field.
fn write_json(sandbox: &Sandbox, path: &str, values: &Value) {
    let mut text = String::new();
    for value in values.as_array().unwrap() {
        let is_fact = value.as_object().is_some_and(|fields| fields.len() > 1);
        text += &format!("{}{value}", if is_fact { '\t' } else { '\n' });
    }
    sandbox.write(path, format!("{}\n", text.trim_start()));
}

/// The JSON pointer of every value inside `value`.
fn pointers(value: &Value, prefix: &str, found: &mut Vec<String>) {
    let mut children = Vec::new();
    match value {
        Value::Object(fields) => children.extend(fields.iter().map(|(k, v)| (k.clone(), v))),
        Value::Array(items) => {
            children.extend(items.iter().enumerate().map(|(at, v)| (at.to_string(), v)));
        }
        _ => {}
    }
    for (name, child) in children {
        let pointer = format!("{prefix}/{}", name.replace('~', "~0").replace('/', "~1"));
        pointers(child, &pointer, found);
        found.push(pointer);
    }
}

/// A wrong value of the same type, since any other type only makes the file unreadable.
fn damaged(value: &Value, choice: Index) -> Value {
    let choices = match value {
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(_) => vec![json!(0), json!(u32::MAX), json!(i64::MAX), json!(-1)],
        Value::Array(items) => vec![json!([]), json!([items.clone(), items.clone()].concat())],
        Value::Object(_) => vec![json!({}), Value::Null],
        Value::String(_) | Value::Null => vec![
            json!(""),
            json!("é"),
            json!("HEAD\nHEAD"),
            json!("HEAD"),
            json!("--output=../planted"),
            json!("../../planted"),
            json!("\u{1b}[2J"),
            json!("0".repeat(40)),
        ],
    };
    choice.get(&choices).clone()
}

#[test]
fn no_damaged_value_crashes_a_command_or_lets_an_unreviewed_commit_through() {
    let sandbox = branch_with_a_past();
    let reviewed_before = sandbox.git(&["rev-parse", "origin/main"]);
    // With no pi to start, each case takes a few milliseconds.
    let offline = sandbox.env("PI_REVIEW_PI_BINARY", "/bin/false");
    sandbox.run("cp", &["-r", STORE, "../intact"]).exits(0);
    let files = json_files(&sandbox, STORE);

    let mut runner = TestRunner::new(Config {
        cases: Config::default().cases.div_ceil(16),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    });
    let damages = prop::collection::vec(any::<(Index, Index, Index)>(), 1..8);
    let result = runner.run(&damages, |damages| {
        sandbox.run("rm", &["-r", STORE]).exits(0);
        sandbox.run("cp", &["-r", "../intact", STORE]).exits(0);
        let mut done = Vec::new();
        for (file, place, choice) in damages {
            let file = file.get(&files);
            let mut content = read_json(&sandbox, file);
            let mut places = Vec::new();
            pointers(&content, "", &mut places);
            let place = place.get(&places);
            let value = content.pointer_mut(place).unwrap();
            *value = damaged(value, choice);
            done.push(format!("{file}{place} = {value}"));
            write_json(&sandbox, file, &content);
        }
        for command in ["status", "show", "notes origin/main..", "audit", "push"] {
            let run = offline.pi_review(&command.split(' ').collect::<Vec<_>>());
            let text = run.text();
            prop_assert!(!text.contains("panicked"), "{done:#?} {text}");
            prop_assert!(!text.contains('\u{1b}'), "{done:#?} {text:?}");
        }
        let push = offline.push(&["topic:main"]);
        let published = sandbox.git(&["rev-parse", "origin/main"]);
        prop_assert_eq!(&published, &reviewed_before, "{:#?} {}", done, push.text());
        prop_assert!(!sandbox.root.join("planted").exists(), "{done:#?}");
        Ok(())
    });
    result.unwrap();
}
