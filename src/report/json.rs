//! `--json`: one object, with the same keys whatever happened.

use serde_json::{Value, json};

use super::markdown::feedback;
use crate::account::ReviewStatus;
use crate::review::Outcome;
use crate::verdict::{Finding, Usage};

pub(crate) fn outcome(outcome: &Outcome) -> Value {
    let account = &outcome.account;
    let decision = match account.status {
        ReviewStatus::Approved | ReviewStatus::NothingToReview => "approved",
        ReviewStatus::Rejected => "annotated",
        ReviewStatus::Closed => "dismissed",
        ReviewStatus::NotReviewed => "error",
    };
    let mut object = empty(decision, &feedback(outcome));
    object["summary"] = json!(account.summary);
    object["suggestions"] = json!(account.suggestions);
    let standing = account.standing();
    object["findings"] = standing
        .map(|thread| finding(&thread.finding, thread.blocks()))
        .collect();
    object["unreviewed"] = json!(outcome.account.gaps.unreviewed);
    object["summarised"] = json!(outcome.account.gaps.summarised);
    object["weakened"] = json!(outcome.account.gaps.weakened);
    object["model"] = json!(outcome.account.effort.model);
    if outcome.account.effort.model.is_some() {
        let usage = if outcome.was_free() {
            Usage::default()
        } else {
            outcome.account.effort.usage
        };
        object["usage"] = json!(usage);
    }
    object
}

pub(crate) fn finding(finding: &Finding, is_blocking: bool) -> Value {
    json!({
        "id": finding.id,
        "severity": finding.severity,
        "description": finding.description,
        "file": finding.file,
        "line": finding.line,
        "end_line": finding.end_line,
        "side": if finding.old_side { "old" } else { "new" },
        "replacement": finding.replacement,
        "author": finding.author,
        "blocking": is_blocking,
    })
}

pub(crate) fn error(message: &str) -> String {
    empty("error", message).to_string()
}

pub(crate) fn empty(decision: &str, feedback: &str) -> Value {
    json!({
        "version": 1,
        "decision": decision,
        "feedback": feedback,
        "summary": "",
        "suggestions": [],
        "findings": [],
        "unreviewed": [],
        "summarised": [],
        "weakened": [],
        "model": null,
        "usage": {},
    })
}
