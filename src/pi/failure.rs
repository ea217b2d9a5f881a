//! Says why pi gave no verdict, and what to do about it.

use std::fmt::Write;
use std::time::Duration;

use super::decision::{self, BadDecision};
use super::installation::{INSTALL_PI, OLDEST_NODE, OLDEST_PI};
use super::model;
use super::protocol::RequestFailure;
use super::stream::{Ending, Transcript};
use super::supervisor::{Observations, StopReason};
use crate::base::error::{Error, ErrorKind};
use crate::base::text;
use crate::masked::Masked;

const STDERR_LINES: usize = 8;
const CAUSE_BYTES: usize = 4000;
const LAST_WORDS_BYTES: usize = 1000;
// `git commit` passes on no flag, so the advice names settings and variables.
const CHECK_SET_UP: &str = "Try again, or check the set-up with `pi-review doctor --try`.";
const TRY_ANOTHER: &str = "Try again, or choose another model with the setting `model` or with \
    PI_REVIEW_MODEL=provider/id. `pi-review doctor --try` shows whether a model can review.";
const ALLOW_LONGER: &str =
    "allow longer with the setting `timeout` or with PI_REVIEW_TIMEOUT=SECONDS";
pub(crate) const ENLARGE_WINDOW: &str = "Give the model a larger window on its server (for Ollama, \
    OLLAMA_CONTEXT_LENGTH), and set its `contextWindow` in pi's models.json to the same number.";

pub(crate) fn timeout(limit: Duration, transcript: &Transcript) -> Error {
    let mut cause = format!("the review timed out after {} s", limit.as_secs());
    if let Some(error) = &transcript.provider_error {
        let _ = write!(cause, ". The provider last said: {error}");
    }
    failed(&cause).with_hint(format!("Try again, or {ALLOW_LONGER}."))
}

pub(crate) fn explain(ending: &Ending, seen: &Observations) -> Error {
    let model = &ending.transcript.model;
    let provider_error = ending.transcript.provider_error.as_deref();
    let request_failed = format!(
        "the request to {model} failed: {}",
        provider_error.unwrap_or_default()
    );
    match &seen.stop {
        Some(StopReason::ModelRefused(error)) => error.clone(),
        Some(StopReason::Overflow(cause)) => failed(&format!(
            "even a short prompt is too long for {model}: {cause}"
        ))
        .with_hint(ENLARGE_WINDOW),
        Some(StopReason::Unreachable) => failed(&request_failed).with_hint(
            "Start the model's server, or check its address and your network. \
                        `pi-review doctor --try` then tests it.",
        ),
        Some(StopReason::MustWait(wait)) => failed(&request_failed).with_hint(format!(
            "The provider asks for a wait of {} s. Try again after that, or {ALLOW_LONGER}.",
            wait.as_secs()
        )),
        Some(
            StopReason::BadDecisions
            | StopReason::Unmarked
            | StopReason::OutOfTurns(_)
            | StopReason::SameFailure(_),
        ) => no_decision(seen),
        _ if provider_error.is_some() => {
            failed(&request_failed).with_hint(provider_hint(seen.failure.as_ref()))
        }
        _ if !ending.is_clean() => crash(ending),
        _ if seen.selection.is_none() => no_relay(ending),
        _ => no_decision(seen),
    }
}

fn provider_hint(failure: Option<&RequestFailure>) -> &'static str {
    if failure.is_some_and(RequestFailure::is_key_command) {
        return "The command for the API key cannot prompt during a review. Run it once in a \
                terminal to unlock it, or put the key in a variable.";
    }
    CHECK_SET_UP
}

/// Shows whatever the model did say, since it may have found a fault all the same.
fn no_decision(seen: &Observations) -> Error {
    let mut cause = match (&seen.stop, &seen.last_bad_decision) {
        (Some(StopReason::OutOfTurns(turns)), _) => {
            format!("the model took {turns} turns without deciding")
        }
        (Some(StopReason::SameFailure(call)), _) => {
            let call = Masked::line(call).shortened(200);
            format!("the model made the same failing call three times: {call}")
        }
        _ if seen.lacks_mark() => format!(
            "{}, so the server may have cut the prompt",
            BadDecision::Unmarked
        ),
        (_, Some(problem)) => problem.to_string(),
        (_, None) => format!(
            "the model gave no decision: it never called {}",
            decision::TOOL
        ),
    };
    let mut findings = decision::findings(&seen.best_attempt);
    if findings.is_empty() {
        findings = decision::findings_in_text(&seen.last_words);
    }
    if !findings.is_empty() {
        cause += "\nIt had reported:";
    }
    for finding in findings {
        let place = finding.place().unwrap_or_default().on_one_line();
        let description = finding.description.on_one_line();
        let _ = write!(cause, "\n  {} {place}: {description}", finding.severity);
    }
    if !seen.last_words.is_empty() {
        let words = Masked::prose(&seen.last_words).shortened(LAST_WORDS_BYTES);
        let _ = write!(
            cause,
            "\nIts last words:\n  {}",
            words.replace('\n', "\n  ")
        );
    }

    let error = failed(&cause);
    if seen.lacks_mark() || seen.window_use.seems_cut() {
        return error.with_hint(format!("{ENLARGE_WINDOW}\n{TRY_ANOTHER}"));
    }
    if seen.last_bad_decision == Some(BadDecision::Cut) {
        return error.with_hint(
            "Raise the model's `maxTokens` in pi's models.json, or lower its thinking level.",
        );
    }
    error.with_hint(TRY_ANOTHER)
}

pub(crate) fn no_relay(ending: &Ending) -> Error {
    let said = last_lines(&stderr(ending));
    failed(&format!(
        "pi gave no decision, and never reached pi-review{said}"
    ))
    .with_hint(
        "A wrapper around pi must pass on its arguments and stdin, and let it see its starting \
         folder and the loopback network.",
    )
}

/// pi tells what stopped it from starting only in words.
pub(crate) fn crash(ending: &Ending) -> Error {
    let stderr = stderr(ending);
    let put_node_first = format!("Put Node {OLDEST_NODE} or later first on PATH.");
    if stderr.contains("enableCompileCache") {
        return failed("Node is too old for pi").with_hint(put_node_first);
    }
    if stderr.contains("Unknown option") {
        return failed(&format!(
            "pi is too old: pi-review needs {OLDEST_PI} or later"
        ))
        .with_hint(format!("Update it with `{INSTALL_PI}`."));
    }
    if stderr.contains("No models available") {
        return model::no_model();
    }
    let status = match ending.status {
        Some(status) => status.to_string(),
        None => "it closed its output".into(),
    };
    let said = last_lines(&stderr);
    let error = failed(&format!("pi ended before the review did ({status}){said}"));
    if stderr.contains("Error: Model \"") {
        return error.with_hint("Set `model` to a provider/id that `pi --list-models` shows.");
    }
    if stderr.contains("env: ") && stderr.contains("node") {
        return error.with_hint(put_node_first);
    }
    error.with_hint(CHECK_SET_UP)
}

fn stderr(ending: &Ending) -> Masked {
    Masked::prose(&text::decode(&ending.stderr).text)
}

/// Each comes indented, on a line of its own.
fn last_lines(stderr: &str) -> String {
    let mut lines: Vec<&str> = stderr.lines().collect();
    // pi says this at the start of every new session.
    lines.retain(|line| !line.is_empty() && !line.contains("creating a new session"));
    let mut tail = String::new();
    for line in &lines[lines.len().saturating_sub(STDERR_LINES)..] {
        let _ = write!(tail, "\n  {line}");
    }
    tail
}

fn failed(cause: &str) -> Error {
    let cause = Masked::prose(cause).shortened(CAUSE_BYTES);
    Error::of(ErrorKind::Reviewer, cause.as_str())
}
