//! Passwords in the middle of a setting, as in `stats auth admin:…`.
//!
//! In a file of settings or a script, even plain words in such a position are the secret itself.

use super::assignments::{self, SHORTEST_VALUE};
use super::file_kinds::FileKind;
use super::names::{SecretName, Topic};
use super::scan::{self, is_name_byte, lists};
use super::{Detection, arguments, chosen, code, placeholders};

/// The last words of names that take `user:password`.
const LOGIN_WORDS: &str = "auth login credential credentials creds userpwd userpass";
/// Before a colon, these start a reference or a permission, and are no user's name.
const SCHEMES: &str = "file env classpath vault secret secrets ssm ref role roles group scope \
    read write type mode method provider auth oauth";
/// A shorter word after a colon is more likely to be a mode or a permission.
const SHORTEST_AFTER_USER: usize = 8;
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
    for name in names {
        let password = match kind {
            FileKind::Settings | FileKind::Script => {
                after_directive(text, name).or_else(|| after_user(kind, text, name))
            }
            _ => after_user(kind, text, name)
                .filter(|value| code::is_jumble(value) || arguments::is_like_password(value)),
        };
        if let Some(password) = password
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

/// Reads `user:password` after a name such as `auth`.
fn after_user<'a>(kind: FileKind, text: &'a str, name: &SecretName) -> Option<&'a str> {
    if name.value_topic < Some(Topic::Key) {
        return None;
    }
    let last_word = scan::words(&text[name.range.clone()]).last()?;
    if !lists(LOGIN_WORDS, last_word) {
        return None;
    }
    let assignment = assignments::quoted_value(text, &name.range)
        .or_else(|| assignments::bare_value(text, &name.range))?;
    if kind == FileKind::Source && !assignment.is_quoted {
        return None;
    }
    let (user, password) = text[assignment.value].split_once(':')?;
    let is_user = !user.is_empty() && user.bytes().all(is_name_byte) && !lists(SCHEMES, user);
    let is_word = password.len() >= SHORTEST_AFTER_USER && !password.contains([' ', ':']);
    if !is_user || !is_word || chosen::is_label(password) {
        return None;
    }
    Some(password)
}
