//! What `extension/reviewer.ts` asks, and what it is told. Each message is one line of JSON.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model::ModelSelection;

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Question {
    /// May the prompt be sent at all?
    Admit(Box<Admission>),
    /// May the next request go out now?
    Request,
    /// A call of a tool has failed, here or in pi's check of its arguments.
    Failed { name: String, args: Value },
    /// The model called a tool.
    Call {
        name: String,
        #[serde(default)]
        args: Value,
    },
    /// A request has ended, and its tools have yet to run. May pi go on? Any text replaces what pi
    /// tells the model about a decision that it does not run.
    Turn(TurnReport),
    /// pi is about to stop. Should it make another request? A yes with text adds that text as a
    /// message, and a yes without text repeats the request that failed.
    Stopping,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Admission {
    pub selection: ModelSelection,
    /// The context window that pi believes the model to have.
    pub window: Option<usize>,
    /// How much of the window the session takes without the prompt, as pi reckons it.
    pub used_tokens: usize,
    /// pi found earlier replies in the session.
    pub has_history: bool,
    /// The server speaks plain HTTP, as Ollama and its like do.
    pub is_self_hosted: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct TurnReport {
    /// What the model wrote beside its calls.
    pub text: String,
    /// What the server says that it read, cached tokens included.
    pub input_tokens: usize,
    pub output_tokens: usize,
    pub hit_output_limit: bool,
    /// The names of the tools that were called.
    pub calls: Vec<String>,
    /// The readable start of a decision that was cut, or that was not JSON.
    pub broken_decision: Option<Value>,
    pub failure: Option<RequestFailure>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RequestFailure {
    pub message: String,
    pub status: Option<u16>,
    /// The seconds that the provider asked us to wait.
    pub retry_after: Option<f64>,
    /// The system's code for a connection that could not be made.
    pub connect_error: Option<String>,
    /// The request was longer than the model's window.
    pub is_overflow: bool,
    /// pi tries such a request again by itself.
    pub is_transient: bool,
}

/// pi hands on a provider's failure as a status and text, so the text is all there is to go by.
impl RequestFailure {
    pub(crate) fn is_rate_limit(&self) -> bool {
        self.status == Some(429) || (self.retry_after.is_some() && self.status >= Some(500))
    }

    /// The wait that the provider asked for, in whole seconds and at least one.
    pub(crate) fn wait(&self) -> Option<Duration> {
        let seconds = self.retry_after.or_else(|| self.seconds_in_message())?;
        Some(Duration::from_secs(seconds.ceil().max(1.0) as u64))
    }

    /// Gemini sends no header, and writes "Please retry in 25.3s." instead.
    fn seconds_in_message(&self) -> Option<f64> {
        let (_, rest) = self.message.split_once("retry in ")?;
        rest.split_once('s')?.0.parse().ok()
    }

    /// Nothing listens at the provider's address, or this machine is offline.
    pub(crate) fn is_unreachable(&self) -> bool {
        let mut codes = ["ECONNREFUSED", "ENOTFOUND", "ENETUNREACH"].into_iter();
        let said = self.connect_error.as_ref().unwrap_or(&self.message);
        self.status.is_none() && codes.any(|code| said.contains(code))
    }

    /// Gemini reports a tool call that is not valid JSON as a failure.
    pub(crate) fn is_malformed_call(&self) -> bool {
        self.message.contains("MALFORMED_FUNCTION_CALL")
    }

    /// pi could not run the `!command` that gives the API key.
    pub(crate) fn is_key_command(&self) -> bool {
        self.message.contains("from shell command")
    }

    /// Whether the provider may object to what was in the request. llama.cpp says 500 for that.
    pub(crate) fn may_blame_content(&self) -> bool {
        match self.status {
            Some(status @ 400..) => matches!(status, 400 | 404 | 409 | 422 | 500),
            _ => !self.is_transient && !self.is_key_command(),
        }
    }
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RelayAnswer {
    pub ok: bool,
    pub text: String,
    /// For a request: the least output limit to ask of the provider.
    pub answer_tokens: usize,
}

impl RelayAnswer {
    pub(crate) fn yes(text: impl Into<String>) -> Self {
        Self {
            ok: true,
            text: text.into(),
            ..Self::default()
        }
    }

    pub(crate) fn no(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}
