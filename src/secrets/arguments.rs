//! Passwords among the string literals that follow a name, as in `login(user, "…")`.
//!
//! A short password, or one that is mostly symbols, does not look random enough to be masked
//! anywhere. Its position in a call gives the rest of the proof.

use std::ops::Range;

use super::names::{SecretName, Topic};
use super::scan::{self, lists};
use super::{Detection, candidates, chosen, code, randomness};

/// How far after a name its statement is read.
const REACH_BYTES: usize = 240;
const LONGEST_PASSWORD: usize = 64;
/// The last words of names that stand for a user, whose password often comes next.
const USER_WORDS: &str = "user username admin root";

/// `text` is a program.
pub(crate) fn find(text: &str, names: &[SecretName]) -> Vec<Detection> {
    let mut detections = Vec::new();
    let mut done = 0;
    for name in names {
        let written = &text[name.range.clone()];
        let after = text[name.range.end..].trim_start_matches(['"', '\'']);
        let is_user = after.starts_with(',') && is_name_of_user(written);
        let is_login = starts_call(after) && chosen::is_name_of_login(written);
        let is_secret = name.topic >= Topic::Key;
        if !(is_user || is_login || is_secret) || name.range.start < done {
            continue;
        }
        for literal in literals_after(text, name.range.end) {
            let value = &text[literal.clone()];
            if !(candidates::SHORTEST..=LONGEST_PASSWORD).contains(&value.len()) {
                continue;
            }
            let gap = text[name.range.end..literal.start - 1].trim_end();
            let follows_user = is_login && gap.ends_with(',')
                || is_user && gap.trim_start_matches(['"', '\'']) == ",";
            let is_password = code::is_jumble(value) || follows_user && is_like_password(value);
            if is_password && !code::is_code(value) {
                done = literal.end;
                detections.push(Detection::new("password", literal));
            }
        }
    }
    detections
}

fn is_name_of_user(name: &str) -> bool {
    lists(USER_WORDS, scan::words(name).last().unwrap_or_default())
}

/// Whether the name is called, has a method called, or is given a tuple.
fn starts_call(after_name: &str) -> bool {
    let end = scan::run_end_within(after_name, 0, 24, |byte| {
        byte.is_ascii_alphabetic() || byte == b'.'
    });
    let rest = &after_name[end..];
    rest.starts_with('(') || rest.starts_with("=(") || rest.starts_with(" = (")
}

/// The insides of the string literals up to the end of the statement, which can span lines.
fn literals_after(text: &str, name_end: usize) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let limit = text.len().min(name_end + REACH_BYTES);
    let mut literals = Vec::new();
    let mut at = scan::run_end_within(text, name_end, 1, scan::is_quote);
    let mut depth = 0;
    while at < limit {
        match bytes[at] {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b';' | b'{' => break,
            b'\n' if depth <= 0 && !text[..at].trim_end().ends_with(',') => break,
            quote @ (b'"' | b'\'') => {
                let close = scan::run_end_within(text, at + 1, REACH_BYTES, |byte| {
                    byte != quote && !scan::is_line_end(byte)
                });
                if bytes.get(close) != Some(&quote) {
                    break;
                }
                // Where a name is itself in a string, we may have read the code between two.
                if !bytes.get(close + 1).is_some_and(u8::is_ascii_alphanumeric) {
                    literals.push(at + 1..close);
                }
                at = close;
            }
            _ => {}
        }
        at += 1;
    }
    literals
}

/// Other arguments of a login are hosts, databases, modes and ids.
pub(crate) fn is_like_password(value: &str) -> bool {
    if !value.bytes().all(|byte| byte.is_ascii_graphic()) || randomness::is_hex(value) {
        return false;
    }
    let is_mixed = scan::has_digit(value) && scan::has_both_cases(value);
    let is_long_run = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_generated = randomness::is_random(value)
        || (is_mixed || is_long_run) && randomness::is_somewhat_random(value);
    let is_chosen = chosen::is_strengthened(value) || chosen::is_numbered_word(value);
    (is_generated || is_chosen) && !chosen::is_label(value)
}
