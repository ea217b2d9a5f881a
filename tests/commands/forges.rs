//! The formats for forges, and the recipes of `docs/ci.md`. `github.rs` runs the one for GitHub.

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

#[test]
fn the_github_job_is_a_valid_workflow() {
    tools::need("lint");
    let sandbox = Sandbox::new();
    let mut lint = sandbox.command("actionlint");
    Run::with_input(lint.arg("-"), recipe("ci.md", "runs-on")).exits(0);
}

#[test]
fn the_gitlab_job_reports_on_the_merge_request_alone() {
    let sandbox = Sandbox::new();
    let fork = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["remote", "add", "origin", "."]);
    sandbox.git(&["switch", "-c", "topic"]);
    sandbox.base("stats.py", BUGGY);
    sandbox.model.answer(|_| rejection());
    let file: Value = serde_yaml_ng::from_str(&recipe("ci.md", "codequality")).unwrap();
    let job = &file["pi-review"];
    let script: Vec<String> = serde_json::from_value(job["script"].clone()).unwrap();
    let run_job = |target: &str| {
        let runner = sandbox
            .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", &fork)
            .env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", target);
        runner.run("sh", &["-ec", &script.join("\n")]).exits(1);
        let file = job["artifacts"]["reports"]["codequality"].as_str().unwrap();
        let report: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        assert_eq!(report[0]["description"], FAULT);
    };
    run_job("");

    // A merged-results pipeline runs on the merge into the target as it is by now.
    sandbox.git(&["switch", "main"]);
    sandbox.base("theirs.rs", lines("theirs", 3));
    let target = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["merge", "topic"]);
    run_job(&target);
    lacks(sandbox.sent(), "theirs_1");
}
