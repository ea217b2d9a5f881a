//! What programs read: JSON. Also the live line.

use serde_json::json;

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

const KEYS: [&str; 11] = [
    "version",
    "decision",
    "feedback",
    "summary",
    "suggestions",
    "findings",
    "unreviewed",
    "summarised",
    "weakened",
    "model",
    "usage",
];

fn awkward() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stage("a, b: é%.py", "x = '```'\n");
    sandbox.stage("yarn.lock", "a\n");
    let issues = json!([
        {"description": "100% wrong\n::error::forged {0}", "file": "a, b: é%.py", "line": 1},
        {"severity": "minor", "description": "Nowhere."},
    ]);
    sandbox.model.script([Reply::no_go(issues)]);
    sandbox
}

#[test]
fn json_is_one_object_as_designed() {
    let sandbox = awkward();
    let json = sandbox.pi_review(&["review", "--json"]).exits(1).json();
    assert!(json.as_object().unwrap().keys().eq(KEYS));
    assert_eq!(
        (&json["version"], &json["decision"], &json["model"]),
        (&json!(1), &json!("annotated"), &json!("mock/reviewer"))
    );
    let id = json["findings"][0]["id"].as_str().unwrap();
    assert!(id.len() == 6 && id.chars().all(|c| c.is_ascii_hexdigit()));
    let finding = json!({
        "id": id,
        "severity": "major",
        "description": "100% wrong\n::error::forged {0}",
        "file": "a, b: é%.py",
        "line": 1,
        "end_line": null,
        "side": "new",
        "replacement": null,
        "author": "model",
        "blocking": true,
    });
    assert_eq!(json["findings"][0], finding);
    assert_eq!(
        json["unreviewed"],
        json!([{"file": "yarn.lock", "reason": "lockfile"}])
    );
    assert!(
        json["usage"]["input_tokens"].as_u64().unwrap() > 0
            && json["usage"]["cost"].as_f64().unwrap() > 0.0
    );
    has(
        json["feedback"].as_str().unwrap(),
        format!("## a, b: é%.py:1 (major, id {id})\n\n````\nx = '```'\n````\n\n100% wrong"),
    );
    assert_eq!(
        sandbox.pi_review(&["--format", "json"]).exits(1).json()["usage"]["requests"],
        0
    );
}

#[test]
fn every_error_is_json_too() {
    let sandbox = awkward();
    for (sandbox, args, code, cause) in [
        (
            sandbox.clone(),
            &["review", "nosuch", "--json"][..],
            2,
            "names no commit",
        ),
        (
            sandbox.clone(),
            &["review", "--json", "--nosuch"],
            2,
            "--nosuch",
        ),
        (
            sandbox.clone(),
            &["review", "--json", "--model", "nosuch/model"],
            2,
            "nosuch",
        ),
        (
            sandbox.without_pi(),
            &["review", "--json"],
            2,
            "not on PATH",
        ),
        (sandbox.without_pi(), &["--json"], 0, "skipped"),
        (
            sandbox.env("PI_REVIEW_JOBS", "0"),
            &["--json"],
            1,
            "PI_REVIEW_JOBS",
        ),
    ] {
        sandbox.forget_programs();
        let json = sandbox.pi_review(args).exits(code).json();
        assert!(json.as_object().unwrap().keys().eq(KEYS));
        assert_eq!(json["decision"], "error");
        has(json["feedback"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_terminal_gets_one_live_line_that_is_then_cleared() {
    for manager in ["", "1"] {
        let sandbox = Sandbox::new()
            .env("TERM", "xterm")
            .env("PRE_COMMIT", manager);
        sandbox.stage("stats.py", BUGGY);
        sandbox.model.script([
            Reply::call("read", json!({"path": "stats.py\x1b[2J"})),
            Reply::go(),
        ]);
        let hook = if manager.is_empty() {
            "pi-review"
        } else {
            "pi-review 2>&1 | cat"
        };
        let screen = sandbox
            .run("script", &["-qec", hook, "/dev/null"])
            .exits(0)
            .stdout;
        let (live, result) = screen
            .rsplit_once("\x1b[K\x1b[?7l\x1b[?7h\x1b8")
            .expect("the line is cleared");
        has(live, "s · reviewing 1 file");
        has(live, "s · reading stats.py\\u{1b}[2J");
        lacks(live, "\n");
        has(result, "✓ Approved");
    }
}
