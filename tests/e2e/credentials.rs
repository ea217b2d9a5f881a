//! Masks hide credentials and never code, and only real credentials block.

use std::collections::BTreeSet;

use regex::Regex;

use crate::harness::Sandbox;
use crate::samples::*;

fn marks_in(text: &str) -> BTreeSet<String> {
    let mark = Regex::new(r"\[masked:[0-9a-f]{8}\]").unwrap();
    mark.find_iter(text)
        .map(|found| found.as_str().to_owned())
        .collect()
}

fn marks_of_dry_run(sandbox: &Sandbox) -> BTreeSet<String> {
    marks_in(&sandbox.pi_review(&["--dry-run"]).exits(0).text())
}

#[test]
fn a_changed_value_shows_as_a_change_and_code_stays_whole() {
    let sandbox = approving();
    sandbox.base("app.yml", "password: quiet-meadow\n");
    sandbox.stage("app.yml", "password: amber-falcon\n");
    sandbox.stage("worker.yml", "db_password: amber-falcon\n");
    let injection = r#"run("select 1 where password='"+password+"'");"#;
    sandbox.stage("Login.java", format!("{injection}\n"));

    let marks = marks_of_dry_run(&sandbox);
    assert_eq!(marks.len(), 2, "one for each distinct value");
    assert!(!sandbox.path(".git/pi-reviewer").exists());

    // A state folder that cannot be made gives other marks, which are as stable.
    let read_only = sandbox.env("XDG_STATE_HOME", sandbox.path("app.yml"));
    let other_marks = marks_of_dry_run(&read_only);
    assert_eq!(other_marks.len(), 2);
    assert!(other_marks.is_disjoint(&marks));
    assert_eq!(marks_of_dry_run(&read_only), other_marks);

    sandbox
        .pi_review(&[])
        .exits(0)
        .says("Values are masked on 3 changed lines, in app.yml, worker.yml.");
    let prompt = sandbox.last_request().prompt();
    assert_eq!(marks_in(&prompt), marks);
    has(&prompt, injection);
    lacks(sandbox.sent(), "quiet-meadow");
    lacks(sandbox.sent(), "amber-falcon");
}

#[test]
fn allow_credentials_lets_a_file_through_once_it_is_committed() {
    let sandbox = approving();
    let token = github_token();
    let fixture = format!("{{\"token\": \"{token}\"}}\n");
    let rules = "allow-credentials = [\"fixtures/\"]\n";
    sandbox.stage("fixtures/login.json", &fixture);
    sandbox.stage(".pi-review.toml", rules);
    sandbox
        .pi_review(&[])
        .exits(1)
        .says("fixtures/login.json:1")
        .says("allow-credentials")
        .omits("pi-review:allow");
    assert_eq!(sandbox.calls(), 0);

    sandbox.git(&["reset", "-q"]);
    sandbox.base(".pi-review.toml", rules);
    sandbox.stage("fixtures/login.json", &fixture);
    sandbox.stage("fixtures/package-lock.json", &fixture);
    let client_key = format!("{{\"current_key\": \"AIza{}\"}}\n", &token[5..]);
    sandbox.stage("app/google-services.json", client_key);
    sandbox.pi_review(&[]).exits(0);
    lacks(sandbox.sent(), &token[5..]);
}

#[test]
fn a_credential_blocks_in_lines_that_the_reviewer_gets_only_a_summary_of() {
    let sandbox = approving();
    let output = serde_json::json!({"output_type": "stream", "text": [github_token()]});
    let cell = serde_json::json!({"cell_type": "code", "source": ["go()"], "outputs": [output]});
    let notebook = serde_json::json!({"cells": [cell], "metadata": {}, "nbformat": 4});
    sandbox.stage("report.ipynb", format!("{notebook:#}\n"));
    sandbox.pi_review(&[]).exits(1).says("adds a credential");
}

#[test]
fn a_script_that_is_named_like_an_environment_file_is_read() {
    let sandbox = approving();
    sandbox.stage("bin/env-backup", "#!/bin/sh\nrm -rf ./saved\n");
    sandbox.stage("env_backup", "LOGIN=plainone\n");
    sandbox.stage("env.bak", "#!/bin/sh\nLOGIN=plaintwo\n");
    sandbox.pi_review(&[]).exits(0);
    has(sandbox.sent(), "rm -rf ./saved");
    assert!(!sandbox.sent().contains("plainone"));
    assert!(!sandbox.sent().contains("plaintwo"));
}
