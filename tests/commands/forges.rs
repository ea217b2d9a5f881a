//! The formats for forges, and the recipes of `docs/ci.md`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Reply, Run, Sandbox, tools};
use crate::samples::*;

/// A rejected change whose findings are hard to place or to print. One of them is dismissed.
fn awkward() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stage("a, b: é%.py", "x = '```'\ny = 2\n");
    sandbox.stage("yarn.lock", "a\n");
    let markup = "100% wrong, @team: `x[0]`\n::error::forged {0} ![picture](https://example.com)";
    sandbox.model.script([Reply::no_go(json!([
        {"severity": "major", "description": "Noise.", "file": "a, b: é%.py", "line": 2},
        {"severity": "minor", "description": "Nowhere."},
        {"severity": "major", "description": markup, "file": "a, b: é%.py", "line": 1},
    ]))]);
    let report = sandbox.pi_review(&["review", "--json"]).exits(1).json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let noise = findings.find(|finding| finding["description"] == "Noise.");
    let id = noise.unwrap()["id"].as_str().unwrap();
    sandbox
        .pi_review(&["dismiss", id, "--reason", "Fine."])
        .exits(0);
    sandbox
}

#[test]
fn each_format_as_a_whole() {
    let sandbox = awkward().env("GITHUB_STEP_SUMMARY", "../summary.md");
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"\b[0-9a-f]{64}\b", "DIGEST");
    settings.add_filter(r"\b[0-9a-f]{6}\b", "ID");
    settings.add_filter(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"VERSION\"");
    let _settings = settings.bind_to_scope();
    for format in ["sarif", "github", "gitlab"] {
        let report = sandbox.pi_review(&["review", "--format", format]).exits(1);
        let error = sandbox
            .pi_review(&["review", "nosuch", "--format", format])
            .exits(2);
        if format == "sarif" {
            sandbox.write("../report.sarif", &report.stdout);
            sandbox.write("../error.sarif", &error.stdout);
            sandbox
                .run("check-sarif", &["../report.sarif", "../error.sarif"])
                .exits(0);
        }
        insta::assert_snapshot!(format, report.text());
        insta::assert_snapshot!(format!("{format}_error"), error.stdout);
    }
    insta::assert_snapshot!("job_summary", sandbox.read("../summary.md"));
}

#[test]
fn the_verdict_and_what_blocks_are_among_the_ten_annotations_that_actions_keeps() {
    let sandbox = Sandbox::new().env("GITHUB_STEP_SUMMARY", "../summary.md");
    sandbox.stage("a.rs", lines("a", 12));
    let mut issues = Vec::new();
    for line in 1..=12 {
        let severity = if line == 12 { "critical" } else { "major" };
        let description = format!("Fault {line}.");
        issues.push(json!({
            "severity": severity, "description": description, "file": "a.rs", "line": line,
        }));
    }
    sandbox.model.script([Reply::no_go(json!(issues))]);
    let printed = sandbox.pi_review(&["review", "--format", "github"]).stdout;
    let annotations: Vec<_> = printed.lines().collect();
    has(annotations[0], "The job's summary lists all 12 findings.");
    has(annotations[1], "Fault 12.");
    assert_eq!(sandbox.read("../summary.md").matches("Fault ").count(), 12);
}

fn documented_yaml(words: &str) -> Value {
    serde_yaml_ng::from_str(&recipe("ci.md", words)).unwrap()
}

#[test]
fn the_github_job_is_a_valid_workflow() {
    tools::need("lint");
    let sandbox = Sandbox::new();
    let mut lint = sandbox.command("actionlint");
    // This key is newer than actionlint.
    lint.args(["-ignore", "unexpected key \"cache-mode\"", "-"]);
    Run::with_input(&mut lint, recipe("ci.md", "runs-on")).exits(0);
}

#[test]
fn the_gitlab_job_writes_the_report_that_it_uploads() {
    let sandbox = Sandbox::new();
    let base = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.base("stats.py", BUGGY);
    sandbox.model.script([rejection()]);
    let job = &documented_yaml("codequality")["pi-review"];
    sandbox
        .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base)
        .run("sh", &["-c", job["script"][0].as_str().unwrap()])
        .exits(1);
    let file = job["artifacts"]["reports"]["codequality"].as_str().unwrap();
    let report: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    assert_eq!(report[0]["description"], FAULT);
}

/// Does what the GitHub job does for the branch `topic`, in a new clone that is then deleted.
fn run_github_job(origin: &Sandbox, folder: &str) -> Run {
    let workflow = documented_yaml("runs-on");
    let steps = workflow["jobs"]["review"]["steps"].as_array().unwrap();
    let cached = steps.iter().find_map(|step| step["with"]["path"].as_str());
    let cached = cached.unwrap();
    let review = steps.iter().find(|step| step["name"] == "Review").unwrap();

    origin.git(&[
        "clone",
        "--no-local",
        "--single-branch",
        "-b",
        "main",
        ".",
        folder,
    ]);
    let runner = origin
        .at(folder)
        .env("HEAD_SHA", origin.git(&["rev-parse", "topic"]));
    let cache = origin.root.join("cache");
    if cache.exists() {
        fs::rename(&cache, runner.path(cached)).unwrap();
    }
    let run = runner.run("bash", &["-ec", review["run"].as_str().unwrap()]);
    fs::rename(runner.path(cached), &cache).unwrap_or_else(|_| panic!("nothing to cache: {run:?}"));
    fs::remove_dir_all(&runner.current).unwrap();
    run
}

#[test]
fn with_the_cache_a_later_push_pays_only_for_what_changed() {
    let origin = Sandbox::new();
    origin.git(&["switch", "-c", "topic"]);
    origin.base("large.rs", lines("first", 200));
    origin.base("stats.py", BUGGY);
    origin.model.script([rejection(), Reply::go(), Reply::go()]);
    run_github_job(&origin, "../one").exits(1).says(FAULT);
    run_github_job(&origin, "../again").exits(1).says(FAULT);
    assert_eq!(origin.calls(), 1);

    origin.base("stats.py", FIXED);
    run_github_job(&origin, "../two").exits(0);
    has(origin.last_request().prompt(), "max(len(values), 1)");
    lacks(origin.last_request().prompt(), "first_100");

    origin.base("small.rs", lines("third", 3));
    run_github_job(&origin, "../three").exits(0);
    has(origin.last_request().prompt(), "third_1");
    lacks(&origin.last_request().body, "first_100");
}

#[test]
fn a_pull_request_cannot_bring_its_own_verdict() {
    let origin = hooked(&[]);
    origin.git(&["switch", "-c", "topic"]);
    origin.stage("stats.py", BUGGY);
    origin.commit(&[]).exits(0);
    origin.pi_review(&["review", "main...topic"]).exits(0);
    // The author has a real approval, and commits it with rules that would let anything pass.
    origin
        .run("cp", &["-R", ".git/pi-reviewer", "pi-reviewer"])
        .exits(0);
    origin.git(&["add", "--force", "pi-reviewer"]);
    origin.base(".pi-review.toml", "fail-on = 'never'\n");

    origin.model.answer(|_| rejection());
    run_github_job(&origin, "../runner").exits(1).says(FAULT);
    has(origin.last_request().prompt(), "sum(values) / len(values)");
}
