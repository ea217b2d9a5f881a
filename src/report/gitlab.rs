//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::forge;
use super::output::notice;
use crate::base::ids;
use crate::review::Outcome;

/// The report has no place for what was left out, so that goes to the job's log.
pub(crate) fn outcome(outcome: &Outcome) -> String {
    for caveat in forge::caveats(outcome) {
        notice(&caveat);
    }
    let mut issues = Vec::new();
    if let Some(failure) = &outcome.account.gaps.failure {
        issues.push(failure_issue(failure));
    }
    for (finding, _) in forge::findings_by_weight(&outcome.account) {
        let pinned = forge::pin(finding, outcome);
        issues.push(json!({
            "description": pinned.message,
            "check_name": format!("pi-review/{}", forge::rule_name(finding)),
            // GitLab shows only one of the issues that share a fingerprint.
            "fingerprint": ids::digest([pinned.path, finding.id.as_str()]),
            "severity": finding.severity.name(),
            "location": {
                "path": pinned.path,
                "lines": {"begin": pinned.first_line, "end": pinned.last_line},
            },
        }));
    }
    format!("{:#}", json!(issues))
}

pub(crate) fn error(message: &str) -> String {
    format!("{:#}", json!([failure_issue(message)]))
}

/// An empty report would read as a clean review.
fn failure_issue(message: &str) -> Value {
    json!({
        "description": format!("Not reviewed: {message}"),
        "check_name": "pi-review/not-reviewed",
        "fingerprint": ids::digest([message]),
        "severity": "blocker",
        "location": {"path": forge::ROOT, "lines": {"begin": 1}},
    })
}
