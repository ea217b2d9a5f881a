//! Credentials inside base64, as a Kubernetes Secret holds them.
//!
//! Base64 that decodes to text is searched like a file, once. If that finds anything, all of the
//! base64 is masked. It blocks if it holds a private key.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::scan;
use super::{Detection, detect_unencoded, key_blocks};

/// This decodes to 18 bytes, which is about the shortest name with a value.
const SHORTEST: usize = 24;
/// `base64` and `openssl` wrap their output at these widths.
const LINE_WIDTHS: [usize; 2] = [76, 64];
/// What people encode is mostly settings, so the decoded text is read as a file of this name.
const DECODED_NAME: &str = "decoded.conf";

pub(crate) fn find(text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    let mut at = 0;
    while let Some(start) = scan::next_long_run(text, at, SHORTEST, scan::is_base64_digit) {
        // The `n` of a spelled-out line end is no part of it.
        at = start + usize::from(scan::follows_escape(text, start + 1));
        let lines = wrapped_lines(text, at);
        at = lines[lines.len() - 1].end;
        detections.extend(search(text, lines));
    }
    detections
}

/// Whether the value is the base64 of a text with several words.
pub(crate) fn holds_words(value: &str) -> bool {
    decode_text(value.bytes()).is_some_and(|text| text.trim().contains(char::is_whitespace))
}

/// The run of base64 at `start`, and the lines onto which it is wrapped.
fn wrapped_lines(text: &str, start: usize) -> Vec<Range<usize>> {
    let mut line = run_at(text, start);
    let mut lines = vec![line.clone()];
    while LINE_WIDTHS.contains(&line.len()) && text[line.end..].starts_with(['\r', '\n']) {
        let next = scan::run_end(text, line.end, |byte| byte.is_ascii_whitespace());
        line = run_at(text, next);
        let after = text.as_bytes().get(line.end).copied().unwrap_or(b'\n');
        if line.is_empty() || !(scan::is_line_end(after) || scan::is_quote(after)) {
            break;
        }
        lines.push(line.clone());
    }
    lines
}

fn run_at(text: &str, start: usize) -> Range<usize> {
    let end = scan::run_end(text, start, scan::is_base64_digit);
    start..scan::run_end_within(text, end, 2, |byte| byte == b'=')
}

fn search(text: &str, lines: Vec<Range<usize>>) -> Option<Detection> {
    let decoded = decode_text(lines.iter().flat_map(|line| text[line.clone()].bytes()))?;
    let inside = detect_unencoded(DECODED_NAME, &decoded);
    if inside.is_empty() {
        return None;
    }
    let holds_key = inside.iter().any(|detection| {
        detection.kind == key_blocks::KIND && detection.blocks_unless_allowed_in.is_some()
    });
    let kind = if holds_key {
        "private key in base64"
    } else {
        "credential in base64"
    };
    let detection = Detection {
        kind,
        pieces: lines,
        blocks_unless_allowed_in: None,
    };
    Some(detection.blocking_if(holds_key))
}

/// Binary data gives nothing, and nor do long names, which only look like base64.
fn decode_text(base64: impl Iterator<Item = u8>) -> Option<String> {
    let mut digits: Vec<u8> = base64.filter(|&byte| byte != b'=').collect();
    // Padding is often left out. Zeros stand in for it, and are dropped again below.
    digits.resize(digits.len().next_multiple_of(4), b'A');
    let decoded = String::from_utf8(BASE64_STANDARD.decode(digits).ok()?).ok()?;
    let text = decoded.trim_end_matches('\0');
    if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return None;
    }
    Some(text.to_owned())
}
