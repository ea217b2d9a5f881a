//! `--json`: one object, with the same keys whatever happened.

use serde_json::{Value, json};

use crate::record::ReviewStatus;
use crate::review::Outcome;
use crate::verdict::{Finding, Usage};

pub(crate) fn outcome(outcome: &Outcome) -> Value {
    let record = &outcome.record;
    let judgement = &record.judgement;
    let decision = match judgement.status {
        ReviewStatus::Approved | ReviewStatus::NothingToReview => "approved",
        ReviewStatus::Rejected => "annotated",
        ReviewStatus::Closed => "dismissed",
        ReviewStatus::NotReviewed => "error",
    };
    let mut object = empty(decision, &super::feedback(record));
    if let Some(verdict) = &judgement.verdict {
        object["summary"] = json!(verdict.summary);
        object["suggestions"] = json!(verdict.suggestions);
    }
    let standing = judgement.standing();
    object["findings"] = standing
        .map(|each| finding(each, judgement.blocks(each)))
        .collect();
    object["unreviewed"] = json!(record.gaps.unreviewed);
    object["summarised"] = json!(record.gaps.summarised);
    object["weakened"] = json!(record.gaps.weakened);
    object["model"] = json!(record.effort.model);
    if record.effort.model.is_some() {
        let usage = if outcome.remembered {
            Usage::default()
        } else {
            record.effort.usage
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
