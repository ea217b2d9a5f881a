//! Reads two facts from the end of an agent's log of its conversation, which has a line of JSON
//! for each message. Nothing else is taken from it, and none of it is sent or stored.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::stamp::Millis;

const TAIL_BYTES: u64 = 4_000_000;
/// Claude Code logs a message a moment after it has started the message's first hook.
const LOGGED_WITHIN: Duration = Duration::from_secs(1);
/// How long a tool whose end was never logged is taken to have run.
const UNFINISHED_TOOL_MILLIS: Millis = 120_000;

/// The id of the message in which Claude Code's model made a tool call.
pub(crate) fn message_of_call(transcript: &Path, tool_call: &str) -> Option<String> {
    let started = Instant::now();
    loop {
        for line in tail(transcript)?.lines().rev() {
            if !line.contains(tool_call) {
                continue;
            }
            let entry: Value = serde_json::from_str(line).unwrap_or_default();
            let message = &entry["message"];
            if blocks(message).iter().any(|block| block["id"] == tool_call) {
                return Some(message["id"].as_str()?.to_owned());
            }
        }
        if started.elapsed() > LOGGED_WITHIN {
            return None;
        }
        thread::sleep(Duration::from_millis(50));
    }
}

/// The latest time at which one of the agent's tools can have written a file.
pub(crate) fn last_tool_activity(transcript: &Path) -> Option<Millis> {
    let log = tail(transcript)?;
    for line in log.lines().rev() {
        let entry: Value = serde_json::from_str(line).unwrap_or_default();
        let message = &entry["message"];
        let is_result = message["role"] == "toolResult" || has_block(message, "tool_result");
        let is_call = has_block(message, "tool_use") || has_block(message, "toolCall");
        if !is_result && !is_call {
            continue;
        }
        let logged: Timestamp = entry["timestamp"].as_str()?.parse().ok()?;
        if is_call {
            return Some(logged.as_millisecond() + UNFINISHED_TOOL_MILLIS);
        }
        return Some(logged.as_millisecond());
    }
    None
}

fn has_block(message: &Value, kind: &str) -> bool {
    blocks(message).iter().any(|block| block["type"] == kind)
}

fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

fn tail(transcript: &Path) -> Option<String> {
    // Opening a pipe could block for ever.
    if !transcript.is_file() {
        return None;
    }
    let mut file = File::open(transcript).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
