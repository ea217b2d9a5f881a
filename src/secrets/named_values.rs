//! Literals that a name gives away, as in `password = "…"` or `"api_key": "…"`.

use std::ops::Range;

use super::Hit;
use super::shape::{self, is_base64, is_base64_url, is_blank, is_quote, run_end};

/// No name is read further back than this, and no value is longer.
const LONGEST_NAME: usize = 48;
const LONGEST_VALUE: usize = 4096;

/// Files in which a bare word after a name is a value and not a variable.
const SETTINGS_ENDINGS: [&str; 13] = [
    ".yml",
    ".yaml",
    ".ini",
    ".cfg",
    ".cnf",
    ".conf",
    ".properties",
    ".sh",
    "dockerfile",
    "credentials",
    ".npmrc",
    ".pypirc",
    ".envrc",
];

/// What follows `password:` in a schema, a form or a setting.
const ORDINARY_WORDS: [&str; 16] = [
    "string",
    "required",
    "optional",
    "hidden",
    "boolean",
    "default",
    "inherit",
    "include",
    "enabled",
    "disabled",
    "undefined",
    "unknown",
    "nullable",
    "secure",
    "prompt",
    "literal",
];

/// How the key of Azure's local storage emulator starts. It is the same on every machine.
const AZURITE_KEY_START: &str = "Eby8vdM02xNO";

#[derive(Clone, Copy, PartialEq)]
enum Name {
    AwsSecret,
    AzureKey,
    /// People choose these, so even a plain word may be real.
    Password,
    /// Machines issue these, so a plain word is something else, such as a parser's token.
    Token,
    /// Too common a name to trust, unless the value is long and random.
    Key,
}

/// Names are compared by their ending, in small letters and without separators.
const NAMES: [(Name, &[&str]); 5] = [
    (Name::AwsSecret, &["secretaccesskey", "awssecretkey", "awssecret"]),
    (Name::AzureKey, &["accountkey"]),
    (Name::Password, &["password", "passwd", "passphrase", "dbpass", "clientsecret", "jwtsecret", "secretkey"]),
    (
        Name::Token,
        &["token", "secret", "apikey", "accesskey", "privatekey", "credential", "credentials", "pwd", "pass"],
    ),
    (Name::Key, &["key", "auth", "authorization", "keybase", "keydata", "sig"]),
];

/// The private fields of a JSON web key.
const WEB_KEY_FIELDS: [&str; 7] = ["\"d\"", "\"p\"", "\"q\"", "\"dp\"", "\"dq\"", "\"qi\"", "\"k\""];

pub fn find(path: &str, text: &str) -> Vec<Hit> {
    let path = path.to_ascii_lowercase();
    let in_settings = SETTINGS_ENDINGS.iter().any(|ending| path.ends_with(ending));
    let mut hits = Vec::new();
    let mut done = 0;
    for (at, sign) in text.bytes().enumerate() {
        if matches!(sign, b'=' | b':' | b',' | b'(' | b'>')
            && at >= done
            && let Some(name) = name_before(text, at)
            && let Some(value) = value_after(text, at)
        {
            // A bare run is read once, however many signs it holds.
            let read_to = if value.quoted { done } else { value.range.end.min(at + LONGEST_VALUE) };
            let hit = judge(text, name, sign, value, in_settings);
            done = hit
                .as_ref()
                .map_or(if read_to > at + LONGEST_NAME * 4 { read_to } else { done }, |hit| hit.range().end);
            hits.extend(hit);
        }
    }
    hits
}

fn name_before(text: &str, sign: usize) -> Option<Name> {
    let before = &text.as_bytes()[sign.saturating_sub(LONGEST_NAME)..sign];
    if text.as_bytes()[sign] == b':' && WEB_KEY_FIELDS.iter().any(|field| before.ends_with(field.as_bytes())) {
        return Some(Name::Key);
    }
    let backwards = before.iter().rev().skip_while(|&&byte| is_blank(byte) || is_quote(byte) || b"]\\".contains(&byte));
    let mut letters = [0; 16];
    let mut start = letters.len();
    let name = backwards.take_while(|&&byte| is_base64_url(byte)).filter(|byte| byte.is_ascii_alphabetic());
    for letter in name.take(letters.len()) {
        start -= 1;
        letters[start] = letter.to_ascii_lowercase();
    }
    let ends_with = |ending: &&str| ending.as_bytes().last() == letters.last() && letters.ends_with(ending.as_bytes());
    NAMES.iter().find(|(_, endings)| endings.iter().any(ends_with)).map(|&(name, _)| name)
}

struct Value {
    range: Range<usize>,
    quoted: bool,
}

fn value_after(text: &str, sign: usize) -> Option<Value> {
    let text = crate::base::text::prefix(text, sign + LONGEST_VALUE);
    let bytes = text.as_bytes();
    let mut at = run_end(text, sign + 1, |byte| matches!(byte, b'=' | b'>'));
    at = run_end(text, at, is_blank);
    if bytes[sign] == b':' {
        // A type may come first, as in `TOKEN: &str = "…"`.
        let after_type = run_end(text, at, |byte| byte.is_ascii_alphanumeric() || b"&'[]<>|? ".contains(&byte));
        if bytes[at..after_type].ends_with(b" ") && text[after_type..].starts_with("= ") {
            at = after_type + 2;
        }
    }
    // The letter of `b"…"`, or the backslash of a quote within a string.
    if matches!(bytes[at..], [b'b' | b'r' | b'u' | b'@' | b'\\', b'"' | b'\'', ..]) {
        at += 1;
    }
    let first = *bytes.get(at)?;
    if !is_quote(first) {
        let ends = |byte: u8| byte.is_ascii_whitespace() || is_quote(byte) || b",;&<\\".contains(&byte);
        return Some(Value { range: at..run_end(text, at, |byte| !ends(byte)), quoted: false });
    }
    let end = run_end(text, at + 1, |byte| byte != first && !byte.is_ascii_whitespace());
    let value = text[at + 1..end].trim_end_matches('\\');
    (bytes.get(end) == Some(&first)).then(|| Value { range: at + 1..at + 1 + value.len(), quoted: true })
}

fn judge(text: &str, name: Name, sign: u8, Value { range, quoted }: Value, in_settings: bool) -> Option<Hit> {
    let value = &text[range.clone()];
    let assigned = matches!(sign, b'=' | b':');
    let in_element = sign == b'>' && text[range.end..].starts_with("</");
    if value.len() < 6 || !(quoted || assigned || in_element) || is_code(value) {
        return None;
    }
    let encoded = value.bytes().all(|byte| is_base64(byte) || is_base64_url(byte) || byte == b'%');
    let random = encoded && !shape::is_wordy(value) && shape::has_letter_and_digit(value);
    match (name, value.len()) {
        (Name::AwsSecret, 40) if encoded && !shape::is_wordy(value) => {
            return Some(Hit::new("AWS secret key", range, shape::is_generated(value)));
        }
        (Name::AzureKey, 88) if random => {
            let blocks = shape::is_generated(value) && !value.starts_with(AZURITE_KEY_START);
            return Some(Hit::new("Azure storage key", range, blocks));
        }
        _ => {}
    }
    // `Password=…;` in a connection string, `--password=…` or `PASSWORD=… command`.
    let glued = sign == b'=' && text.as_bytes()[range.start - 1] == b'=' && !is_blank(text.as_bytes()[range.start - 2]);
    let setting = in_settings && !value.contains(['(', '[']) || in_element;
    let is_literal = quoted || setting || glued && !value.contains(['(', ')', '[', '.']) && !is_identifier(value);
    let looks_real = match name {
        Name::Key => random && value.len() >= 32 && (is_literal || shape::has_both_cases(value)),
        _ if !is_literal => random && value.len() >= 16,
        Name::Password if (assigned && quoted || setting) && value.is_ascii() => !is_label(value),
        Name::Password => shape::has_letter_and_digit(value),
        _ => {
            value.len() >= 8 && shape::has_letter_and_digit(value) && !is_label(value)
                || encoded && value.len() >= 20 && shape::is_generated(value) && shape::has_both_cases(value)
        }
    };
    looks_real.then(|| Hit::new(if name == Name::Password { "password" } else { "secret value" }, range, false))
}

/// A reference, a path, an address, or the text between two string literals.
fn is_code(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && shape::is_wordy(value);
    let joins_literals =
        value.starts_with(['+', '.', ',', ')', ';', ']', '}']) && value.ends_with(['+', '.', ',', '(', '=', ':', '[']);
    is_path || joins_literals || value.contains("://") || shape::is_reference(value)
}

/// A variable, as in the keyword argument `password=new_password2`.
fn is_identifier(value: &str) -> bool {
    let plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let lower = value.to_ascii_lowercase();
    plain
        && (!shape::has_letter_and_digit(value)
            || value.contains('_') && shape::is_wordy(value)
            || lower.starts_with("password"))
}

/// Text that names or describes the secret, such as `DB_PASSWORD` or `required`.
fn is_label(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let is_variable = value.contains('_')
        && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        && shape::is_wordy(value);
    let names_itself =
        ["passw", "secret", "token", "key"].iter().any(|word| lower.starts_with(word) || lower.ends_with(word))
            && lower.len() <= 10
            || lower.ends_with("password") && lower.contains(['-', '_', '.']);
    is_variable
        || !has_digit
            && (names_itself || ORDINARY_WORDS.contains(&lower.as_str()) || shape::has_placeholder_word(value))
}
