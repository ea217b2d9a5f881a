//! Says why pi gave no verdict, and what to do about it.

use std::time::Duration;

use super::command::{INSTALL_PI, OLDEST_NODE, OLDEST_PI};
use super::stream::Transcript;
use super::{Ending, MAX_TURNS};
use crate::base::error::{Error, ErrorKind};
use crate::base::text;
use crate::masked::Masked;

const STDERR_LINES: usize = 8;
const CHECK_SET_UP: &str = "Try again, or check the set-up with `pi-review doctor`.";
const TRY_ANOTHER: &str = "Try again, or choose another model with --model.";

pub fn timeout(limit: Duration, transcript: &Transcript) -> Error {
    let last = transcript
        .provider_error
        .as_ref()
        .map(|error| format!(". The provider last said: {error}"));
    failed(&format!(
        "the review timed out after {} s{}",
        limit.as_secs(),
        last.unwrap_or_default()
    ))
    .with_hint("Try again, or allow longer with --timeout SECONDS.")
}

pub(super) fn explain(ending: &Ending) -> Error {
    let transcript = &ending.transcript;
    if transcript.turns >= MAX_TURNS {
        return failed(&format!(
            "the model took {MAX_TURNS} turns without deciding"
        ))
        .with_hint(TRY_ANOTHER);
    }
    if let Some(error) = &transcript.provider_error {
        return failed(&format!(
            "the request to {} failed: {error}",
            transcript.model
        ))
        .with_hint(CHECK_SET_UP);
    }
    if !ending.clean {
        return crash(ending);
    }
    match transcript.unknown_decision() {
        Some(call) => failed(&format!(
            "the model's decision, {}, is neither go nor no-go",
            call["decision"]
        )),
        None => failed(
            "the model gave no decision: it never made a valid call to submit_review_decision",
        ),
    }
    .with_hint(TRY_ANOTHER)
}

fn crash(ending: &Ending) -> Error {
    let stderr = Masked::prose(&text::decode(&ending.stderr).text);
    if stderr.contains("enableCompileCache") {
        return failed("Node is too old for pi")
            .with_hint(format!("Put Node {OLDEST_NODE} or later first on PATH."));
    }
    if stderr.contains("Unknown option") {
        return failed(&format!(
            "pi is too old: pi-review needs {OLDEST_PI} or later"
        ))
        .with_hint(format!("Update it with `{INSTALL_PI}`."));
    }
    // pi says this at the start of every new session.
    let lines: Vec<&str> = stderr
        .lines()
        .filter(|line| !line.is_empty() && !line.contains("creating a new session"))
        .collect();
    let tail: String = lines[lines.len().saturating_sub(STDERR_LINES)..]
        .iter()
        .map(|line| format!("\n  {line}"))
        .collect();
    let status = ending
        .status
        .map_or("it closed its output".into(), |status| status.to_string());
    failed(&format!("pi ended before the review did ({status}){tail}")).with_hint(CHECK_SET_UP)
}

fn failed(cause: &str) -> Error {
    Error::of(
        ErrorKind::Reviewer,
        text::shorten(&Masked::prose(cause), 4000),
    )
}
