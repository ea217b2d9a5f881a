//! SARIF 2.1.0, as GitHub's code scanning and reviewdog read it.
//!
//! GitHub refuses a whole upload if one result has no location, and it ignores `suppressions`. So
//! every result has a location, and a dismissed finding is no result at all.

use crate::review::Outcome;
use serde_json::{Value, json};

use super::forge;
use crate::verdict::{Finding, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const RULES: [(&str, &str); 5] = [
    (
        "critical",
        "A security hole, data loss, or a crash in ordinary use",
    ),
    ("major", "A wrong result, or a failure in a likely case"),
    ("minor", "A lesser fault"),
    ("credential", "The change adds a credential"),
    ("comment", "A person's comment"),
];

pub(crate) fn outcome(outcome: &Outcome) -> String {
    let mut notifications = Vec::new();
    for caveat in forge::caveats(outcome) {
        notifications.push(notification("note", &caveat));
    }
    if let Some(failure) = &outcome.account.gaps.failure {
        notifications.push(notification("error", failure));
    }
    let mut results = Vec::new();
    for (finding, blocks) in forge::findings_by_weight(&outcome.account) {
        results.push(result(finding, blocks, outcome));
    }
    log(
        outcome.account.gaps.failure.is_none(),
        &notifications,
        &results,
    )
}

pub(crate) fn error(message: &str) -> String {
    log(false, &[notification("error", message)], &[])
}

fn log(successful: bool, notifications: &[Value], results: &[Value]) -> String {
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let driver = json!({"name": "pi-review", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let invocation = json!({
        "executionSuccessful": successful,
        "toolExecutionNotifications": notifications,
    });
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}],
    });
    format!("{log:#}")
}

fn result(finding: &Finding, blocks: bool, outcome: &Outcome) -> Value {
    let level = if blocks {
        "error"
    } else if finding.severity == Severity::Minor {
        "note"
    } else {
        "warning"
    };
    let pinned = forge::pin(finding, outcome);
    json!({
        "ruleId": forge::rule_name(finding),
        "level": level,
        // reviewdog posts the Markdown as a comment. Without any, it would post the plain text.
        "message": {
            "text": plain_text(&pinned.message),
            "markdown": forge::as_markdown(&pinned.message),
        },
        "partialFingerprints": {"piReviewId/v1": finding.id},
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": uri(pinned.path), "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": pinned.first_line, "endLine": pinned.last_line},
            },
        }],
    })
}

fn notification(level: &str, text: &str) -> Value {
    json!({"level": level, "message": {"text": plain_text(text)}})
}

/// In SARIF's plain text, brackets can make a link and braces a placeholder.
fn plain_text(text: &str) -> String {
    text.replace("](", "]\u{200b}(")
        .replace('{', "{{")
        .replace('}', "}}")
}

fn uri(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.trim_start_matches('/').bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
