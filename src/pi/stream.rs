//! Reads pi's JSON events.

use serde::Deserialize;
use serde_json::Value;

use super::lookups;
use crate::base::ids::FindingId;
use crate::masked::Masked;
use crate::verdict::{Decision, Finding, Severity, Usage, Verdict};

const DECIDE: &str = "submit_review_decision";

/// One struct for all events, so that the large fields that we do not want are skipped and never stored.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    r#type: String,
    tool_call_id: String,
    tool_name: String,
    args: Value,
    result: Value,
    is_error: bool,
    message: Message,
    attempt: u32,
    error_message: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    provider: String,
    model: String,
    usage: Value,
    stop_reason: String,
    error_message: Option<String>,
}

impl Event {
    /// `None` for a line that is no event, such as a wrapper's own output.
    pub fn parse(line: &[u8]) -> Option<Self> {
        // Node writes half of a surrogate pair as an escape that strict JSON refuses. No event may be lost to that.
        let mended =
            || serde_json::from_slice(&lone_surrogate().replace_all(line, &b"$kept"[..])).ok();
        serde_json::from_slice(line).ok().or_else(mended)
    }
}

fn lone_surrogate() -> &'static regex::bytes::Regex {
    static PATTERN: std::sync::OnceLock<regex::bytes::Regex> = std::sync::OnceLock::new();
    PATTERN.get_or_init(|| {
        regex::bytes::Regex::new(r"(?<kept>\\\\)|\\ud[89a-f][0-9a-f]{2}")
            .expect("the pattern is valid")
    })
}

/// What the events so far add up to.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The decision calls that pi has not rejected, with their ids.
    calls: Vec<(String, Value)>,
    /// The last decision that pi rejected.
    pub rejected_call: Option<Value>,
    /// Why the last request failed, if it did.
    pub provider_error: Option<String>,
    pub model: String,
    pub usage: Usage,
    pub turns: u32,
    pub settled: bool,
}

impl Transcript {
    /// Takes one event, and returns what it shows the reviewer to be doing.
    pub fn take(&mut self, event: Event) -> Option<String> {
        match (event.r#type.as_str(), event.tool_name.as_str()) {
            ("tool_execution_start", DECIDE) => self.calls.push((event.tool_call_id, event.args)),
            ("tool_execution_start", tool) => return Some(lookups::activity(tool, &event.args)),
            ("tool_execution_end", DECIDE) => self.end_call(event),
            ("message_end", _) if event.message.role == "assistant" => self.count(event.message),
            ("turn_end", _) => self.turns += 1,
            ("agent_settled", _) => self.settled = true,
            ("auto_retry_start", _) => {
                return Some(format!(
                    "retry {} after: {}",
                    event.attempt,
                    event.error_message.unwrap_or_default()
                ));
            }
            _ => {}
        }
        None
    }

    fn end_call(&mut self, mut event: Event) {
        let Some(at) = self
            .calls
            .iter()
            .rposition(|(id, _)| *id == event.tool_call_id)
        else {
            return;
        };
        if event.is_error {
            self.rejected_call = Some(self.calls.remove(at).1);
        } else if let Some(repaired) = event
            .result
            .get_mut("details")
            .filter(|details| details.get("decision").is_some())
        {
            self.calls[at].1 = repaired.take();
        }
    }

    fn count(&mut self, message: Message) {
        let tokens = |name: &str| {
            message.usage[name]
                .as_u64()
                .unwrap_or(0)
                .min(u32::MAX.into())
        };
        self.usage += Usage {
            requests: 1,
            input_tokens: tokens("input") + tokens("cacheRead") + tokens("cacheWrite"),
            output_tokens: tokens("output"),
            cached_tokens: tokens("cacheRead"),
            cost: message.usage["cost"]["total"].as_f64().unwrap_or(0.0),
        };
        self.model = format!("{}/{}", message.provider, message.model);
        self.provider_error =
            (message.stop_reason == "error").then(|| message.error_message.unwrap_or_default());
    }

    /// All valid decisions as one, in which a no-go wins.
    pub fn verdict(&self) -> Option<Verdict> {
        let verdicts = self
            .calls
            .iter()
            .map(|(_, args)| verdict(args))
            .collect::<Option<Vec<_>>>()?;
        // A request that failed after a go might have brought a no-go.
        Verdict::merge(verdicts)
            .filter(|verdict| verdict.decision == Decision::NoGo || self.provider_error.is_none())
    }

    /// A call whose decision is neither go nor no-go.
    pub fn unknown_decision(&self) -> Option<&Value> {
        let mut calls = self
            .calls
            .iter()
            .map(|(_, args)| args)
            .chain(&self.rejected_call);
        calls.find(|args| verdict(args).is_none())
    }
}

fn verdict(args: &Value) -> Option<Verdict> {
    let decision = Decision::deserialize(&args["decision"]).ok()?;
    let prose = |value: &Value| {
        value
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(Masked::prose)
    };
    let list = |name: &str| args[name].as_array().into_iter().flatten();
    let finding = |issue: &Value| Finding {
        id: FindingId::new(issue["id"].as_str().unwrap_or_default().trim()),
        severity: Severity::deserialize(&issue["severity"]).unwrap_or_default(),
        description: prose(&issue["description"])
            .or_else(|| prose(issue))
            .unwrap_or_else(|| Masked::prose(&issue.to_string())),
        file: prose(&issue["file"]),
        line: issue["line"]
            .as_u64()
            .and_then(|line| line.try_into().ok())
            .filter(|&line| line > 0),
        quote: prose(&issue["quote"]),
        ..Finding::default()
    };
    let summary = prose(&args["summary"]).unwrap_or_default();
    let suggestions = list("suggestions").filter_map(prose).collect();
    Some(
        Verdict {
            decision,
            summary,
            suggestions,
            findings: list("issues").map(finding).collect(),
        }
        .with_grounds(),
    )
}
