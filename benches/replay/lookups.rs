//! Replays the tool calls that a real model made on real commits, and counts what is sent.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::harness::{Reply, Request, Sandbox};
use crate::measure::{BYTES_PER_TOKEN, heading, mean, median, row};

/// One review as it was recorded.
#[derive(Deserialize)]
struct Recording {
    /// `OWNER/NAME`
    repository: String,
    commit: String,
    /// For each reply before the decision, the name and arguments of each of its calls.
    turns: Vec<Vec<(String, Value)>>,
}

/// The size of each request of one review.
struct Cost(Vec<f64>);

impl Cost {
    fn requests(&self) -> f64 {
        self.0.len() as f64
    }

    fn bytes(&self) -> f64 {
        self.0.iter().sum()
    }

    /// Each request repeats the one before, so this is about what a prompt cache leaves to pay.
    fn largest(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }
}

/// `clones` holds each repository as `OWNER/NAME`. `peers` are the commands of other hooks.
pub fn replay(file: &Path, clones: &Path, peers: &[String]) {
    let json = fs::read_to_string(file).expect("the lookups can be read");
    let recordings: Vec<Recording> = serde_json::from_str(&json).expect("the lookups are valid");
    let mut hooks = vec!["pi-review"];
    hooks.extend(peers.iter().map(String::as_str));

    heading(&[&["Bytes sent"], &hooks[..]].concat());
    let mut costs: Vec<Vec<Cost>> = hooks.iter().map(|_| Vec::new()).collect();
    for recording in &recordings {
        let sandbox = prepare(recording, clones);
        let mut bytes = Vec::new();
        for (hook, costs) in hooks.iter().zip(&mut costs) {
            let cost = review(&sandbox, hook, recording);
            bytes.push(cost.bytes());
            costs.push(cost);
        }
        let name = format!("{} {}", recording.repository, recording.commit);
        row(&name, &bytes);
    }

    heading(&[&["For each commit"], &hooks[..]].concat());
    summary("Requests, mean", &costs, |all| {
        mean(all.iter().map(Cost::requests))
    });
    summary("Tokens, median", &costs, |all| {
        median(all.iter().map(Cost::bytes)) / BYTES_PER_TOKEN
    });
    summary("Tokens in the largest request, median", &costs, |all| {
        median(all.iter().map(Cost::largest)) / BYTES_PER_TOKEN
    });
    summary("Bytes, mean", &costs, |all| {
        mean(all.iter().map(Cost::bytes))
    });
    summary("Bytes in the largest request, mean", &costs, |all| {
        mean(all.iter().map(Cost::largest))
    });
}

fn summary(name: &str, costs: &[Vec<Cost>], figure: fn(&[Cost]) -> f64) {
    let figures: Vec<f64> = costs.iter().map(|all| figure(all)).collect();
    row(name, &figures);
}

/// A clone at the recorded commit, with a model that makes the recorded calls and then approves.
fn prepare(recording: &Recording, clones: &Path) -> Sandbox {
    let source = clones.join(&recording.repository).canonicalize();
    let source = source.unwrap_or_else(|_| panic!("{} is not cloned", recording.repository));
    let outer = Sandbox::empty(&[]);
    let source = source.to_str().unwrap();
    outer.git(&["clone", "--shared", "--no-checkout", source, "../clone"]);
    let sandbox = outer.at("../clone");
    let message = sandbox.git(&["log", "-1", "--format=%B", &recording.commit]);
    sandbox.write("../message", message);
    let turns = recording.turns.clone();
    sandbox.model.answer(move |request| reply(&turns, request));
    sandbox
}

fn reply(turns: &[Vec<(String, Value)>], request: &Request) -> Reply {
    let messages = request.json["messages"].as_array().unwrap();
    let replies = messages.iter().filter(|it| it["role"] == "assistant");
    let turn = replies.count();
    match turns.get(turn) {
        Some(calls) => Reply::calls(calls.iter().map(|(name, args)| (&**name, args.clone()))),
        None if turn == turns.len() => Reply::go(),
        // A peer may ask once more after the decision.
        None => Reply::text("Done."),
    }
}

/// Commits the recorded change on its parent, with its own message, through one hook.
fn review(sandbox: &Sandbox, hook: &str, recording: &Recording) -> Cost {
    sandbox.git(&["reset", "--quiet", "--hard", &recording.commit]);
    sandbox.git(&["reset", "--quiet", "--soft", "HEAD~"]);
    let _ = fs::remove_dir_all(sandbox.path(".git/pi-reviewer"));
    sandbox.executable(".git/hooks/pre-commit", format!("exec {hook}"));
    let before = sandbox.model.requests().len();
    let run = sandbox.commit(&["-F", "../message"]);
    if run.code != 0 {
        eprintln!("{hook} failed on {}: {}", recording.commit, run.text());
    }
    let requests = sandbox.model.requests().split_off(before);
    Cost(requests.iter().map(|it| it.body.len() as f64).collect())
}
