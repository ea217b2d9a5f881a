//! `--json`: one object, with the same keys whatever happened.

use serde_json::{Value, json};

use crate::review::Outcome;
use crate::store::records::Status;
use crate::verdict::Usage;

pub fn outcome(outcome: &Outcome) -> String {
    let record = &outcome.record;
    let decision = match record.status {
        Status::Approved | Status::NothingToReview => "approved",
        Status::Rejected => "annotated",
        Status::Closed => "dismissed",
        Status::NotReviewed => "error",
    };
    let mut object = blank(decision, &super::feedback(record));
    if let Some(verdict) = &record.verdict {
        object["summary"] = json!(verdict.summary);
        object["suggestions"] = json!(verdict.suggestions);
    }
    let standing = record.standing();
    object["findings"] = standing
        .map(|finding| {
            json!({"id": finding.id, "severity": finding.severity, "description": finding.description,
                   "file": finding.file, "line": finding.line})
        })
        .collect();
    object["unreviewed"] = json!(record.unreviewed);
    object["model"] = json!(record.model);
    if record.model.is_some() {
        object["usage"] = json!(if outcome.remembered {
            Usage::default()
        } else {
            record.usage
        });
    }
    object.to_string()
}

pub fn error(message: &str) -> String {
    blank("error", message).to_string()
}

fn blank(decision: &str, feedback: &str) -> Value {
    json!({"version": 1, "decision": decision, "feedback": feedback, "summary": "", "suggestions": [],
           "findings": [], "unreviewed": [], "model": null, "usage": {}})
}
