//! Passwords that people chose, such as `Summer2024!`, near a name that speaks of them.
//!
//! These do not look random, but they have a form of their own: a word, with the digits and the
//! symbol that password rules ask for.

use std::ops::{Range, RangeInclusive};

use super::file_kinds::FileKind;
use super::names::{SecretName, Topic};
use super::scan::{self, lists};
use super::{Detection, code, placeholders, randomness};
use crate::base::text;

const SHORTEST: usize = 6;
/// With no name of its own, a value must have a length in this range.
const UNNAMED_LENGTHS: RangeInclusive<usize> = 8..=32;
/// How far after a name such a value can stand.
const REACH_BYTES: usize = 160;

/// The last words of names that are followed by a user and a password.
const LOGIN_WORDS: &str = "login logon auth authenticate authentication credential credentials \
    creds connect connection pdo mysqli superuser bind wifi ftp sftp";
/// A value with one of these in it was made up for a test or a manual.
const DUMMY_PARTS: &str = "pass secret token foo wrong user 1234 abc";
/// These start the names of types, encodings and standards, such as `bytes32` and `base64`.
const TYPE_NAMES: &str = "base bytes char varchar nvarchar int uint float latin windows iso";
const SEPARATORS: [char; 12] = [
    ' ', '\t', '\r', '\n', '"', '\'', '<', '>', '=', ':', ',', '/',
];

pub(crate) fn find(kind: FileKind, text: &str, names: &[SecretName]) -> Vec<Detection> {
    let mut detections = Vec::new();
    // Names crowd together, so we note how far each of the two searches has come.
    let mut strengthened_done = 0;
    let mut plain_done = 0;
    for name in names {
        let is_login = is_name_of_login(&text[name.range.clone()]);
        if name.topic < Topic::Key && !is_login {
            continue;
        }
        let lines = if kind == FileKind::Settings { 4 } else { 2 };
        let mut stretch = unread_after(text, name, lines, strengthened_done);
        // A script can pipe a password into the command that names it.
        if kind == FileKind::Script {
            let line_start = name.range.start - scan::line_before(text, name.range.start).len();
            stretch.start = stretch.start.min(line_start.max(strengthened_done));
        }
        strengthened_done = strengthened_done.max(stretch.end);
        detections.extend(search(kind, text, stretch, is_strengthened_word));

        let is_password = name.value_topic == Some(Topic::Password);
        if kind.is_prose() || !(is_login || is_password) {
            continue;
        }
        let stretch = unread_after(text, name, 1, plain_done);
        plain_done = plain_done.max(stretch.end);
        for detection in search(kind, text, stretch, is_numbered_word) {
            if is_password || follows_user(&text[..detection.range().start]) {
                detections.push(detection);
            }
        }
    }
    detections
}

/// So many lines after a name, without what lies before `done`. No value is cut in two.
fn unread_after(text: &str, name: &SecretName, lines: usize, done: usize) -> Range<usize> {
    let reach = text::prefix(&text[name.range.end..], REACH_BYTES);
    let length = match reach.match_indices('\n').nth(lines - 1) {
        Some((line_end, _)) => line_end,
        None if reach.len() + name.range.end == text.len() => reach.len(),
        None => reach.rfind(SEPARATORS).unwrap_or(0),
    };
    let end = name.range.end + length;
    name.range.end.max(done).min(end)..end
}

fn search(
    kind: FileKind,
    text: &str,
    stretch: Range<usize>,
    has_form: fn(&str) -> bool,
) -> Vec<Detection> {
    let mut detections = Vec::new();
    if !scan::has_digit(&text[stretch.clone()]) {
        return detections;
    }
    for value in text[stretch].split(SEPARATORS) {
        if UNNAMED_LENGTHS.contains(&value.len())
            && value.starts_with(|c: char| c.is_ascii_alphabetic())
            && has_form(value)
            && is_literal(kind, text, value)
            && looks_chosen(value)
            && !code::is_code(value)
        {
            detections.push(Detection::new("password", scan::range_of(text, value)));
        }
    }
    detections
}

/// The first value after `login` is the user's name, and the password comes second.
fn follows_user(before: &str) -> bool {
    before.ends_with([':', '/']) || before.trim_end_matches(['"', '\'', ' ']).ends_with(',')
}

pub(crate) fn is_name_of_login(name: &str) -> bool {
    // Python's LDAP calls end in `_s`.
    let last = scan::words(name.trim_end_matches("_s")).last();
    lists(LOGIN_WORDS, last.unwrap_or_default())
}

/// In a program, the value must end a string literal. Anywhere, it must be whole and be no name.
fn is_literal(kind: FileKind, text: &str, value: &str) -> bool {
    let after = &text[scan::range_of(text, value).end..];
    let ends_literal = after.starts_with(['"', '\'']) && !after[1..].starts_with(':');
    let ends_chunk = after.is_empty() || after.starts_with([' ', '\r', '\n', '<', ',']);
    ends_literal || ends_chunk && kind != FileKind::Source
}

/// `node@18` and `issue#12` have a digit and a symbol too, but no capital and no last symbol.
fn is_strengthened_word(value: &str) -> bool {
    let ends_with_symbol = value.ends_with(['!', '#', '$', '@']);
    let is_anchor = value.contains('#') && (value.contains('.') || value.find('#') < Some(4));
    is_strengthened(value)
        && !is_anchor
        && !value.contains(['(', ')', '[', ']', '{', '}', '\\', '%', '&', ';'])
        && (ends_with_symbol || scan::has_both_cases(value))
}

/// Whether it is a word with two to four digits after it, as `rocket19` is.
pub(crate) fn is_numbered_word(value: &str) -> bool {
    let word = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = value.len() - word.len();
    let word = word.strip_suffix(['_', '.']).unwrap_or(word);
    (2..=4).contains(&digits)
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && scan::has_small_letter(word)
        && !scan::words(value).any(randomness::is_jargon)
        && !randomness::is_hex(value)
        && !is_dummy(value)
}

/// Whether it is letters with the digits or symbols that password rules ask for.
pub(crate) fn looks_chosen(value: &str) -> bool {
    let has_letter = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    let has_more = scan::has_digit(value) || value.contains(['@', '#']);
    value.len() >= SHORTEST && has_letter && has_more && !value.contains(' ') && !is_label(value)
}

/// Whether it has both a digit and a symbol, as few names do.
pub(crate) fn is_strengthened(value: &str) -> bool {
    scan::has_digit(value) && has_symbol(value)
}

pub(crate) fn has_symbol(value: &str) -> bool {
    value.contains(['!', '@', '#', '$', '%', '^', '&', '*'])
}

pub(crate) fn is_dummy(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    placeholders::has_placeholder_word(value)
        || DUMMY_PARTS.split(' ').any(|part| lower.contains(part))
}

/// Whether it names a variable, an algorithm or the secret itself: `DB_PASSWORD`, `sha256`.
pub(crate) fn is_label(value: &str) -> bool {
    if !value.bytes().all(scan::is_name_byte) || randomness::is_surely_random(value) {
        return false;
    }
    let is_constant = value.contains('_') && !scan::has_small_letter(value);
    let is_name = lists("password passwd pass passphrase secret token", value);
    let first = scan::words(value).find(|word| word.len() > 2);
    let first = first.unwrap_or_default();
    is_constant || is_name || randomness::is_jargon(first) || lists(TYPE_NAMES, first)
}
