//! SARIF 2.1.0.

use serde_json::{Value, json};

use crate::record::{Judgement, Record};
use crate::verdict::{Author, Finding, Severity};

pub fn outcome(record: &Record) -> String {
    let left_out = record
        .gaps
        .unreviewed
        .iter()
        .map(|file| notification("note", &format!("Not reviewed: {file}")));
    let notifications = left_out
        .chain(
            record
                .gaps
                .failure
                .iter()
                .map(|failure| notification("error", failure)),
        )
        .collect();
    let results = record
        .judgement
        .findings()
        .iter()
        .map(|finding| result(finding, &record.judgement))
        .collect();
    log(record.gaps.failure.is_none(), notifications, results)
}

pub fn error(message: &str) -> String {
    log(false, vec![notification("error", message)], Vec::new())
}

fn log(successful: bool, notifications: Vec<Value>, results: Vec<Value>) -> String {
    let rules = [
        (
            "critical",
            "A security hole, data loss, or a crash in ordinary use",
        ),
        ("major", "A wrong result, or a failure in a likely case"),
        ("minor", "A lesser fault"),
        ("credential", "The change adds a credential"),
        ("comment", "A person's comment"),
    ];
    let rules = rules.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "pi-review", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": successful, "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    });
    format!("{log:#}")
}

fn result(finding: &Finding, judgement: &Judgement) -> Value {
    let blocks = judgement.blocks(finding);
    let rule = match finding.author {
        Author::Model => finding.severity.to_string(),
        Author::Scanner => "credential".into(),
        Author::Person => "comment".into(),
    };
    let level = match finding.severity {
        _ if blocks => "error",
        Severity::Minor => "note",
        _ => "warning",
    };
    let mut result = json!({
        "ruleId": rule,
        "level": level,
        "message": message(&finding.description),
        "partialFingerprints": {"piReviewId/v1": finding.id},
    });
    if let Some(file) = &finding.file {
        let mut location =
            json!({"artifactLocation": {"uri": uri(file), "uriBaseId": "%SRCROOT%"}});
        if let Some(line) = finding.line.filter(|_| !finding.old_side) {
            location["region"] =
                json!({"startLine": line, "endLine": finding.end_line.unwrap_or(line)});
        }
        result["locations"] = json!([{"physicalLocation": location}]);
    }
    if let Some(reason) = judgement.dismissal(finding) {
        result["suppressions"] = json!([{"kind": "external", "justification": reason.text}]);
    }
    result
}

fn notification(level: &str, text: &str) -> Value {
    json!({"level": level, "message": message(text)})
}

/// In SARIF's plain text, brackets can make a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "]\u{200b}(").replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.trim_start_matches('/').bytes().map(escape).collect()
}
