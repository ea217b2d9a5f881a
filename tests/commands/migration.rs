//! The frozen stores open whole. Those of format 1 go through a migration that can be killed at
//! any point.

use std::fs;

use serde_json::Value;

use crate::harness::{Reply, Sandbox, tools};
use crate::samples::*;

const STORE: &str = ".git/pi-reviewer";
const LOG: &str = ".git/pi-reviewer/log.jsonl";
/// What people and models wrote, and what reviews cost.
const KEPT_FIELDS: [&str; 9] = [
    "description",
    "summary",
    "dismissed",
    "text",
    "quote",
    "reason",
    "model",
    "cost",
    "title",
];

fn with_store(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = tools::project().join("tests/fixtures").join(fixture);
    sandbox
        .run("cp", &["-r", folder.to_str().unwrap(), STORE])
        .exits(0);
    sandbox
}

fn files_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let found = sandbox
        .at(sandbox.path(folder))
        .run("find", &[".", "-name", "*.json"]);
    found.stdout.lines().map(String::from).collect()
}

fn kept_values(value: &Value, found: &mut Vec<String>) {
    for child in value.as_array().into_iter().flatten() {
        kept_values(child, found);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        if KEPT_FIELDS.contains(&name.as_str()) && (field.is_string() || field.is_number()) {
            found.push(field.to_string());
        }
        kept_values(field, found);
    }
}

#[test]
fn the_frozen_examples_open_whole() {
    for fixture in ["format-1", "format-1-branches"] {
        let sandbox = with_store(fixture);
        let (files, mut values) = (files_in(&sandbox, STORE), Vec::new());
        for file in &files {
            let text = sandbox.read(format!("{STORE}/{file}"));
            kept_values(&serde_json::from_str(&text).unwrap(), &mut values);
        }
        sandbox.pi_review(&["status"]).exits(0);
        assert!(values.len() > 20);
        for value in values {
            has(sandbox.read(LOG), value);
        }
        assert_eq!(
            files_in(&sandbox, &format!("{STORE}/format-1")).len(),
            files.len()
        );
    }
}

#[test]
fn status_shows_the_frozen_example_of_format_1() {
    with_store("format-1")
        .pi_review(&["status"])
        .exits(0)
        .says("round 2")
        .says(FAULT)
        .says("Reason: It is documented.")
        .says("yarn.lock (lockfile)");
}

#[test]
fn a_migration_that_was_killed_ends_with_the_same_facts() {
    for fixture in ["format-1", "format-1-branches"] {
        let sandbox = with_store(fixture);
        let files = files_in(&sandbox, STORE);
        sandbox.pi_review(&["status"]).exits(0);
        let whole = sandbox.read(LOG);
        // It was killed within each line of the log, and then before the files were moved.
        for (end, _) in whole.match_indices('\n').chain([(whole.len(), "")]) {
            let written = if end == whole.len() { end } else { end - 5 };
            sandbox.write(LOG, &whole[..written]);
            for file in &files {
                let (moved, old) = (
                    format!("{STORE}/format-1/{file}"),
                    format!("{STORE}/{file}"),
                );
                sandbox.write(old, sandbox.read(&moved));
                fs::remove_file(sandbox.path(moved)).unwrap();
            }
            sandbox.pi_review(&["status"]).exits(0);
            let again = sandbox.read(LOG);
            for line in whole.lines().skip(1) {
                assert_eq!(
                    again.lines().filter(|it| *it == line).count(),
                    1,
                    "{line}\n{again}"
                );
            }
        }
    }
}

/// Both stores were left by a blocked commit of this file, with one of two findings dismissed.
#[test]
fn a_blocked_change_can_be_fixed_or_answered_after_an_upgrade() {
    for fixture in ["format-1-blocked", "format-2"] {
        for (code, heading) in [(FIXED, "Fixed:"), (BUGGY, "Withdrawn:")] {
            let sandbox = with_store(fixture);
            sandbox.hooks(&[]);
            sandbox.model.answer(|_| Reply::go());
            sandbox.stage("a.py", format!("{BUGGY}x = eval(y)\n"));
            sandbox.pi_review(&["status"]).says(FAULT);
            sandbox.stage("a.py", format!("{code}x = eval(y)\n"));
            if code == BUGGY {
                sandbox.pi_review(&["reply", "It is never empty."]).exits(0);
            }
            sandbox.commit(&[]).exits(0);
            assert_eq!(sandbox.calls(), 1);
            has(
                sandbox.note("HEAD"),
                format!("{heading}\n- [major] {FAULT}"),
            );
            has(sandbox.note("HEAD"), "Reason: The input is our own.");
            sandbox.pi_review(&["status"]).omits(FAULT);
        }
    }
}
