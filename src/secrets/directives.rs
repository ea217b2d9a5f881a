//! Passwords in the middle of a setting, as in `username ops password 0 …`.
//!
//! In a file of settings or a script, even plain words in such a position are the secret itself.

use super::assignments::{self, SHORTEST_VALUE};
use super::file_kinds::FileKind;
use super::names::SecretName;
use super::scan::{self, lists};
use super::{Detection, code, placeholders};

/// With these words, the settings of network devices and proxies give a password.
const DIRECTIVES: [&str; 9] = [
    "password 0 ",
    "password 7 ",
    "secret 0 ",
    "key 0 ",
    "key 7 ",
    "insecure-password ",
    "snmp-server community ",
    "rocommunity ",
    "rwcommunity ",
];

pub(crate) fn find(kind: FileKind, text: &str, names: &[SecretName]) -> Vec<Detection> {
    let mut detections = Vec::new();
    if !matches!(kind, FileKind::Settings | FileKind::Script) {
        return detections;
    }
    for name in names {
        if let Some(password) = after_directive(text, name)
            && !code::is_code(password)
            && !placeholders::has_placeholder_word(password)
        {
            detections.push(Detection::new("password", scan::range_of(text, password)));
        }
    }
    detections
}

fn after_directive<'a>(text: &'a str, name: &SecretName) -> Option<&'a str> {
    let blank = name.range.end;
    if !text[blank..].starts_with(' ') || scan::is_in_comment(text, blank) {
        return None;
    }
    // The digit says how the password is encoded.
    let start = match text.as_bytes()[blank..] {
        [_, b'0'..=b'9', b' ', ..] => blank + 3,
        _ => blank + 1,
    };
    if !DIRECTIVES.iter().any(|end| text[..start].ends_with(end)) {
        return None;
    }
    let value = assignments::inline_value(text, start, scan::line_before(text, start));
    if value.len() < SHORTEST_VALUE || lists("public private", value) {
        return None;
    }
    Some(value)
}
