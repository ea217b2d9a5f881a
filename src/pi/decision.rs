//! The tool with which the model decides, and the reading of what it submits.
//!
//! Models slip in small ways, and asking again costs a request. So whatever has one plain meaning
//! is mended here. Nothing is guessed, and least of all a go.

use serde_json::{Map, Value, json};

use crate::base::ids::FindingId;
use crate::base::text;
use crate::masked::Masked;
use crate::prompt::mark;
use crate::verdict::{Decision, Finding, Severity, Verdict};

pub(crate) const TOOL: &str = "submit_review_decision";

// The names under which models have been known to give each field, starting with the right one.
const DECISION_KEYS: &[&str] = &["decision", "verdict"];
const ISSUES_KEYS: &[&str] = &["issues", "findings"];
const DESCRIPTION_KEYS: &[&str] = &["description", "message", "issue", "title"];

/// Why a submitted decision does not count. The model reads this, and at last the user does.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum BadDecision {
    #[error("the model's call to {TOOL} has no `decision`")]
    Missing,
    #[error("the model's decision, {0}, is neither go nor no-go")]
    Unknown(String),
    #[error("the model's decision does not repeat the mark above the diff")]
    Unmarked,
    #[error("the `issues` of the model's decision are not a valid JSON array")]
    UnreadableIssues,
    #[error("the model's decision is not valid JSON")]
    NotJson,
    #[error("the provider could not parse the model's call to a tool")]
    MalformedCall,
    #[error("the model's answer was cut off at its output limit")]
    Cut,
    #[error("the model called `{0}`, which is not one of its tools")]
    UnknownTool(String),
}

/// Every byte of this is sent with each request. A prompt that lists findings explains `id` and
/// `fixed`.
pub(crate) fn declaration() -> Value {
    let issue = json!({
        "type": "object",
        "properties": {
            "severity": {"type": "string", "enum": ["critical", "major", "minor"]},
            "description": {"type": "string"},
            "file": {"type": "string"},
            "line": {"type": "integer"},
            "quote": {"type": "string", "description": "The faulty line, verbatim."},
            "id": {"type": "string"},
        },
        "required": ["description"],
    });
    let strings = json!({"type": "string"});
    let properties = json!({
        "mark": {"type": "string", "description": "From the latest `Mark:` line."},
        "decision": {"type": "string", "enum": ["go", "no-go"]},
        "summary": {"type": "string", "description": "One or two sentences."},
        "issues": {"type": "array", "items": issue},
        "fixed": {"type": "array", "items": strings},
        "suggestions": {"type": "array", "items": strings},
    });
    json!({
        "name": TOOL,
        "description": "Submit your decision with all findings. This ends the review.",
        "parameters": {"type": "object", "properties": properties, "required": ["mark", "decision"]},
    })
}

/// Like [`read`], for a decision that counts only if it repeats this mark.
pub(crate) fn read_marked(args: &Value, expected: &str) -> Result<Verdict, BadDecision> {
    let verdict = read(args)?;
    let given = unwrapped(args)["mark"].take();
    if !mark::is_repeated(expected, given.as_str().unwrap_or_default()) {
        return Err(BadDecision::Unmarked);
    }
    Ok(verdict)
}

pub(crate) fn read(args: &Value) -> Result<Verdict, BadDecision> {
    let args = unwrapped(args);
    let decision = read_decision(field(&args, DECISION_KEYS))?;
    // Broken JSON could hide a critical finding, which blocks even beside a go.
    if decision == Decision::Go && is_broken_json(field(&args, ISSUES_KEYS)) {
        return Err(BadDecision::UnreadableIssues);
    }
    let verdict = Verdict {
        decision,
        summary: prose(&args["summary"]).unwrap_or_default(),
        suggestions: list(&args["suggestions"])
            .iter()
            .filter_map(prose)
            .collect(),
        findings: findings(&args),
        fixed: list(&args["fixed"]).iter().filter_map(read_id).collect(),
    };
    Ok(verdict.with_grounds())
}

/// The findings of a decision, whether or not it is valid.
pub(crate) fn findings(args: &Value) -> Vec<Finding> {
    let issues = list(field(&unwrapped(args), ISSUES_KEYS));
    issues.iter().map(read_finding).collect()
}

/// The findings of a decision that a model wrote out in its text, and did not submit.
pub(crate) fn findings_in_text(text: &str) -> Vec<Finding> {
    let json = &text[text.find('{').unwrap_or(0)..];
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    let written = values.next().and_then(Result::ok).unwrap_or_default();
    match field(&written, &["arguments", "parameters"]) {
        Value::Null => findings(&written),
        args => findings(args),
    }
}

/// Drops from a decision that broke off whatever may be only the start of a value: line 1 of what
/// was to be 12, say. The start of a description is kept, and marked.
pub(crate) fn without_cut_value(mut args: Value) -> Value {
    let Some(fields) = args.as_object_mut() else {
        return args;
    };
    let last_key = fields.keys().next_back().cloned().unwrap_or_default();
    if !ISSUES_KEYS.contains(&last_key.as_str()) {
        fields.shift_remove(&last_key);
        return args;
    }
    if let Some(issues) = fields[&last_key].as_array_mut()
        && let Some(Value::Object(issue)) = issues.pop()
    {
        issues.extend(cut_issue(issue));
    }
    args
}

fn cut_issue(mut issue: Map<String, Value>) -> Option<Value> {
    let last_key = issue.keys().next_back()?.clone();
    let last_value = issue.shift_remove(&last_key)?;
    if DESCRIPTION_KEYS.contains(&last_key.as_str()) {
        issue.insert(last_key, format!("{} […]", last_value.as_str()?).into());
    }
    let issue = Value::Object(issue);
    prose(field(&issue, DESCRIPTION_KEYS))?;
    Some(issue)
}

/// The arguments themselves, where they came as a string of JSON or inside one outer field.
fn unwrapped(args: &Value) -> Value {
    match args {
        Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
        Value::Object(fields) if fields.len() == 1 => {
            let inner = fields.values().next().map(unwrapped).unwrap_or_default();
            if field(&inner, DECISION_KEYS).is_null() {
                args.clone()
            } else {
                inner
            }
        }
        _ => args.clone(),
    }
}

/// The first of these fields that is there, or null.
fn field<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    let mut values = keys.iter().map(|key| &object[key]);
    values
        .find(|value| !value.is_null())
        .unwrap_or(&Value::Null)
}

fn read_decision(value: &Value) -> Result<Decision, BadDecision> {
    if value.is_null() {
        return Err(BadDecision::Missing);
    }
    let mut word = value.as_str().unwrap_or_default().to_lowercase();
    word.retain(|c| !c.is_whitespace() && !"-_.!*`'\"\u{2010}\u{2011}\u{2013}".contains(c));
    match word.as_str() {
        "go" => Ok(Decision::Go),
        "nogo" => Ok(Decision::NoGo),
        _ => {
            let shown = Masked::line(&value.to_string()).shortened(200);
            Err(BadDecision::Unknown(shown.to_string()))
        }
    }
}

fn read_finding(issue: &Value) -> Finding {
    Finding {
        id: read_id(&issue["id"]).unwrap_or_default(),
        severity: read_severity(&issue["severity"]),
        description: prose(field(issue, DESCRIPTION_KEYS))
            .or_else(|| prose(issue))
            .unwrap_or_default(),
        file: string(field(issue, &["file", "path"])),
        line: read_line(&issue["line"]),
        quote: string(&issue["quote"]),
        ..Finding::default()
    }
}

fn read_severity(value: &Value) -> Severity {
    let word = value.as_str().unwrap_or_default().to_lowercase();
    match word.trim_matches(|c: char| !c.is_alphanumeric()) {
        "critical" | "blocker" | "fatal" => Severity::Critical,
        "minor" | "low" | "nit" | "info" | "warning" => Severity::Minor,
        _ => Severity::Major,
    }
}

/// An id may come in brackets or capitals, and one of digits alone may come as a number.
fn read_id(value: &Value) -> Option<FindingId> {
    if let Some(number) = value.as_u64() {
        return Some(FindingId::new(format!("{number:06}")));
    }
    let id = value.as_str()?.trim_matches(|c: char| !c.is_alphanumeric());
    if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Some(FindingId::new(text::prefix(id, 64).to_lowercase()))
}

/// The first number in `12`, `"12-14"`, `"L12"` or `[12, 14]`.
fn read_line(value: &Value) -> Option<u32> {
    let text = value.to_string();
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    let line = numbers.find(|digits| !digits.is_empty())?.parse().ok()?;
    (line > 0).then_some(line)
}

fn string(value: &Value) -> Option<Masked> {
    let text = value.as_str()?.trim();
    if text.is_empty() {
        return None;
    }
    Some(Masked::prose(text))
}

/// Like [`string`], but any other value is kept as its JSON.
fn prose(value: &Value) -> Option<Masked> {
    match value {
        Value::Null | Value::String(_) => string(value),
        _ => Some(Masked::prose(&value.to_string())),
    }
}

/// A list may come as a string of JSON, or as its only item.
fn list(value: &Value) -> Vec<Value> {
    let value = match value.as_str() {
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| value.clone()),
        None => value.clone(),
    };
    let mut items = match value {
        Value::Array(items) => items,
        item => vec![item],
    };
    items.retain(|item| !item.is_null() && item.as_str().map(str::trim) != Some(""));
    items
}

fn is_broken_json(value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default().trim_start();
    text.starts_with(['[', '{']) && serde_json::from_str::<Value>(text).is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn severities_in_other_words_are_mapped() {
        let words = [
            ("critical Blocker FATAL", Severity::Critical),
            ("major high medium error P1 ?", Severity::Major),
            ("minor low nit [info] Warning", Severity::Minor),
        ];
        for (words, severity) in words {
            for word in words.split(' ') {
                assert_eq!(read_severity(&json!(word)), severity, "{word}");
            }
        }
    }

    #[test]
    fn slips_with_one_meaning_are_mended() {
        let issue = json!({"message": "Bad.", "path": "a.py", "line": "L12-14", "id": "[AB12CD]"});
        let decision = json!({"verdict": "No Go.", "findings": issue.to_string()});
        for args in [
            json!({"arguments": decision.to_string()}),
            json!({"input": decision}),
            decision,
        ] {
            let verdict = read(&args).unwrap();
            assert_eq!(verdict.decision, Decision::NoGo);
            let finding = &verdict.findings[0];
            assert_eq!(finding.description.as_str(), "Bad.");
            assert_eq!(finding.place().unwrap().as_str(), "a.py:12");
            assert_eq!(finding.id.as_str(), "ab12cd");
        }
    }

    #[test]
    fn a_go_is_never_guessed() {
        for args in [
            json!({"summary": "go"}),
            json!({"decision": true}),
            json!({"decision": "go?"}),
            json!({"decision": "不go"}),
            json!({"decision": "go", "issues": r#"[{"severity": "critical""#}),
            json!(["go"]),
        ] {
            assert!(read(&args).is_err(), "{args}");
        }
    }

    #[test]
    fn a_decision_counts_only_with_its_mark() {
        let read = |mark| read_marked(&json!({"decision": "go", "mark": mark}), "BCDFGH");
        for mark in ["BCDFGH", "bcdfgh", "Mark: BCDFGH.", "`BCDFGH`"] {
            assert!(read(json!(mark)).is_ok(), "{mark}");
        }
        for mark in [
            json!(null),
            json!(""),
            json!("BCDFG"),
            json!("XBCDFGH"),
            json!(true),
        ] {
            assert_eq!(read(mark), Err(BadDecision::Unmarked));
        }
    }

    #[test]
    fn the_value_at_which_a_decision_broke_off_is_not_trusted() {
        let whole = json!({"description": "Whole.", "line": 7});
        for (cut, kept) in [
            (
                json!({"description": "Cut.", "line": 1}),
                json!([whole, {"description": "Cut."}]),
            ),
            (
                json!({"description": "Cu"}),
                json!([whole, {"description": "Cu […]"}]),
            ),
            (json!({"severity": "cri"}), json!([whole])),
        ] {
            let args = without_cut_value(json!({"decision": "no-go", "issues": [whole, cut]}));
            assert_eq!(args["issues"], kept);
        }
    }
}
