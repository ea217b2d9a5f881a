//! Reads the JSON events that pi prints.

use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::decision;
use crate::tools;
use crate::verdict::{Decision, Usage, Verdict};

/// How a pi that ran to its end left things.
pub(crate) struct Ending {
    pub transcript: Transcript,
    pub status: Option<ExitStatus>,
    /// Its last bytes.
    pub stderr: Vec<u8>,
}

impl Ending {
    /// Whether pi ended its run by itself, so that no event is missing.
    pub(crate) fn is_clean(&self) -> bool {
        self.transcript.settled || self.status.is_some_and(|status| status.success())
    }
}

/// One struct serves all events, so that the large fields that we do not want are never stored.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Event {
    r#type: String,
    tool_call_id: String,
    tool_name: String,
    args: Value,
    is_error: bool,
    message: EventMessage,
    attempt: u32,
    error_message: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EventMessage {
    role: String,
    provider: String,
    model: String,
    /// A router says which model it gave the request to.
    response_model: Option<String>,
    usage: Value,
    stop_reason: String,
    error_message: Option<String>,
}

impl Event {
    /// `None` for a line that is no event, such as a wrapper's own output.
    pub(crate) fn parse(line: &[u8]) -> Option<Self> {
        parse_json(line)
    }
}

/// Parses a line of JSON from Node, which writes half of a surrogate pair as an escape that strict
/// JSON refuses. Such an escape is dropped, so that the rest of the line is not lost.
pub(super) fn parse_json<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    static LONE_SURROGATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?<kept>\\\\)|\\ud[89a-f][0-9a-f]{2}").expect("the pattern is valid")
    });
    if let Ok(parsed) = serde_json::from_slice(line) {
        return Some(parsed);
    }
    serde_json::from_slice(&LONE_SURROGATE.replace_all(line, &b"$kept"[..])).ok()
}

/// What the events so far add up to.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    /// The id and the arguments of each decision that pi has not rejected.
    decisions: Vec<(String, Value)>,
    /// Why the last request failed, if it did.
    pub provider_error: Option<String>,
    /// The `provider/id` that answered last.
    pub model: String,
    pub usage: Usage,
    /// pi has ended its run.
    pub settled: bool,
}

impl Transcript {
    /// Takes one event, and returns what it shows the reviewer to be doing.
    pub(crate) fn take(&mut self, event: Event) -> Option<String> {
        match (event.r#type.as_str(), event.tool_name.as_str()) {
            ("tool_execution_start", decision::TOOL) => {
                self.decisions.push((event.tool_call_id, event.args));
            }
            ("tool_execution_start", tool) => return Some(tools::activity(tool, &event.args)),
            ("tool_execution_end", decision::TOOL) if event.is_error => {
                self.reject(&event.tool_call_id);
            }
            ("message_end", _) => self.count(event.message),
            ("agent_settled", _) => self.settled = true,
            ("auto_retry_start", _) => {
                let cause = event.error_message.unwrap_or_default();
                return Some(format!("retry {} after: {cause}", event.attempt));
            }
            _ => {}
        }
        None
    }

    /// Some servers give all calls one id. The call that cannot be read is then the rejected one.
    fn reject(&mut self, call_id: &str) {
        let calls = self.decisions.iter().enumerate();
        let rejected = calls
            .filter(|(_, (id, _))| id == call_id)
            .max_by_key(|(_, (_, args))| decision::read(args).is_err());
        if let Some((at, _)) = rejected {
            self.decisions.remove(at);
        }
    }

    fn count(&mut self, message: EventMessage) {
        // We abort only between requests, so an aborted message stands for one that never left.
        if message.role != "assistant" || message.stop_reason == "aborted" {
            return;
        }
        let usage = &message.usage;
        let cached_tokens = tokens(usage, "cacheRead");
        self.usage += Usage {
            requests: 1,
            input_tokens: tokens(usage, "input") + cached_tokens + tokens(usage, "cacheWrite"),
            output_tokens: tokens(usage, "output"),
            cached_tokens,
            cost: usage["cost"]["total"].as_f64().unwrap_or(0.0),
        };
        let model = message.response_model.unwrap_or(message.model);
        self.model = format!("{}/{model}", message.provider);
        self.provider_error = match message.stop_reason.as_str() {
            "error" => Some(message.error_message.unwrap_or_default()),
            _ => None,
        };
    }

    /// All accepted decisions as one, in which a no-go wins.
    pub(crate) fn verdict(&self, mark: &str) -> Option<Verdict> {
        let mut verdicts = Vec::new();
        for (_, args) in &self.decisions {
            verdicts.push(decision::read_marked(args, mark).ok()?);
        }
        let verdict = Verdict::merge(verdicts)?;
        // A request that failed after a go might have brought a no-go.
        if verdict.decision == Decision::Go && self.provider_error.is_some() {
            return None;
        }
        Some(verdict)
    }
}

/// The count is capped, so that no sum of counts can overflow.
fn tokens(usage: &Value, name: &str) -> u64 {
    usage[name].as_u64().unwrap_or(0).min(u32::MAX.into())
}
