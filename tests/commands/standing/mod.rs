//! The standing: what is covered and what is open, whatever git has done to the commits.

mod cases;
mod histories;
mod private_files;
mod sharing;
mod undoing;

use serde_json::json;

use crate::harness::{Reply, Request, Sandbox, on_topic};

/// A clone whose reviewer reports each added line that calls `fault`, and names nothing else.
fn with_keen_reviewer(flag: &str) -> Sandbox {
    let sandbox = on_topic(flag);
    sandbox.model.answer(find_faults);
    sandbox
}

/// `topic` on a main that has this file.
fn starting_with(flag: &str, path: &str, text: &str) -> Sandbox {
    let sandbox = with_keen_reviewer(flag);
    sandbox.teammate_commits(path, text);
    sandbox.git(&["merge", "--quiet", "origin/main"]);
    sandbox
}

fn commit_and_settle(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.commit_file(path, text);
    sandbox.settled_status();
    sandbox.wait_for_quiet();
}

fn with_a_fault() -> Sandbox {
    let sandbox = with_keen_reviewer("--background");
    commit_and_settle(&sandbox, "a.py", "start()\nfault(1)\n");
    sandbox
}

fn find_faults(request: &Request) -> Reply {
    let mut issues = Vec::new();
    for line in request.prompt().lines() {
        if let Some((number, code)) = line.trim_start().split_once(" +")
            && let Ok(number) = number.parse::<u32>()
            && let Some((_, name)) = code.split_once("fault(")
        {
            let description = format!("Planted_{}", name.trim_end_matches(')'));
            issues.push(json!({"severity": "major", "description": description, "quote": code, "line": number}));
        }
    }
    if issues.is_empty() {
        Reply::go()
    } else {
        Reply::no_go(json!(issues))
    }
}

/// The places of the findings that block, once the background reviews are done.
fn blocking(sandbox: &Sandbox) -> Vec<String> {
    let mut places = Vec::new();
    for finding in sandbox.settled_status()["findings"].as_array().unwrap() {
        if finding["blocking"] == true {
            places.push(format!(
                "{}:{}",
                finding["file"].as_str().unwrap_or_default(),
                finding["line"]
            ));
        }
    }
    places
}

/// A second clone of the remote, with our hooks.
fn colleague(sandbox: &Sandbox, flag: &str) -> Sandbox {
    sandbox.git(&["clone", "--quiet", "../remote.git", "../colleague"]);
    let clone = sandbox.at(sandbox.root.join("colleague"));
    clone.pi_review(&["install", flag]).exits(0);
    clone
}

fn add_backup_remote(sandbox: &Sandbox) {
    sandbox.git(&["init", "--quiet", "--bare", "../backup.git"]);
    sandbox.git(&["remote", "add", "backup", "../backup.git"]);
}

fn dismiss(sandbox: &Sandbox, id: &str) {
    sandbox
        .pi_review(&["dismiss", id, "--reason", "It is meant."])
        .exits(0);
}
