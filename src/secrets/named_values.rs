//! Literals that a name gives away, as in `password = "…"` or `"api_key": "…"`.

use std::ops::Range;

use super::Hit;
use super::shape::{self, is_base64, is_base64_url, is_blank, is_quote, run_end};

/// No name is read further back than this.
const LONGEST_NAME: usize = 48;
/// Of a long bare run that is no secret, only this much of the end is searched again. That keeps the pass linear.
const SEARCHED_AGAIN: usize = 128;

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
    (
        Name::AwsSecret,
        &["secretaccesskey", "awssecretkey", "awssecret"],
    ),
    (Name::AzureKey, &["accountkey"]),
    (
        Name::Password,
        &[
            "password",
            "passwd",
            "passphrase",
            "dbpass",
            "clientsecret",
            "jwtsecret",
            "secretkey",
        ],
    ),
    (
        Name::Token,
        &[
            "token",
            "secret",
            "apikey",
            "accesskey",
            "privatekey",
            "credential",
            "credentials",
            "pwd",
            "pass",
        ],
    ),
    (
        Name::Key,
        &["key", "auth", "authorization", "keybase", "keydata"],
    ),
];

/// The private fields of a JSON web key.
const WEB_KEY_FIELDS: [&str; 7] = [
    "\"d\"", "\"p\"", "\"q\"", "\"dp\"", "\"dq\"", "\"qi\"", "\"k\"",
];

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
            let read_to = if value.quoted {
                0
            } else {
                value.range.end.saturating_sub(SEARCHED_AGAIN)
            };
            let hit = judge(text, name, sign, value, in_settings);
            done = hit.as_ref().map_or(read_to, |hit| hit.range().end);
            hits.extend(hit);
        }
    }
    hits
}

fn name_before(text: &str, sign: usize) -> Option<Name> {
    let before = &text.as_bytes()[sign.saturating_sub(LONGEST_NAME)..sign];
    if text.as_bytes()[sign] == b':'
        && WEB_KEY_FIELDS
            .iter()
            .any(|field| before.ends_with(field.as_bytes()))
    {
        return Some(Name::Key);
    }
    let backwards = before
        .iter()
        .rev()
        .skip_while(|&&byte| is_blank(byte) || is_quote(byte) || b"]\\".contains(&byte));
    let mut letters = [0; 16];
    let mut start = letters.len();
    let name = backwards
        .take_while(|&&byte| is_base64_url(byte))
        .filter(|byte| byte.is_ascii_alphabetic());
    for letter in name.take(letters.len()) {
        start -= 1;
        letters[start] = letter.to_ascii_lowercase();
    }
    let ends_with = |ending: &&str| {
        ending.as_bytes().last() == letters.last() && letters.ends_with(ending.as_bytes())
    };
    NAMES
        .iter()
        .find(|(_, endings)| endings.iter().any(ends_with))
        .map(|&(name, _)| name)
}

struct Value {
    range: Range<usize>,
    quoted: bool,
}

fn value_after(text: &str, sign: usize) -> Option<Value> {
    let bytes = text.as_bytes();
    let mut at = run_end(text, sign + 1, |byte| matches!(byte, b'=' | b'>'));
    at = run_end(text, at, is_blank);
    if bytes[sign] == b':' {
        // A type may come first, as in `TOKEN: &str = "…"`.
        let after_type = run_end(text, at, |byte| {
            byte.is_ascii_alphanumeric() || b"_&'[]<>|? ".contains(&byte)
        });
        if bytes[at..after_type].ends_with(b" ") && text[after_type..].starts_with("= ") {
            at = after_type + 2;
        }
    }
    // The letter of `b"…"`, or the backslash of a quote within a string.
    if matches!(
        bytes[at..],
        [b'b' | b'r' | b'u' | b'@' | b'\\', b'"' | b'\'', ..]
    ) {
        at += 1;
    }
    let first = *bytes.get(at)?;
    if !is_quote(first) {
        let ends =
            |byte: u8| byte.is_ascii_whitespace() || is_quote(byte) || b",;&<\\".contains(&byte);
        return Some(Value {
            range: at..run_end(text, at, |byte| !ends(byte)),
            quoted: false,
        });
    }
    let end = run_end(text, at + 1, |byte| {
        byte != first && !byte.is_ascii_whitespace()
    });
    let value = text[at + 1..end].trim_end_matches('\\');
    (bytes.get(end) == Some(&first)).then(|| Value {
        range: at + 1..at + 1 + value.len(),
        quoted: true,
    })
}

fn judge(
    text: &str,
    name: Name,
    sign: u8,
    Value { range, quoted }: Value,
    in_settings: bool,
) -> Option<Hit> {
    let value = &text[range.clone()];
    let assigned = matches!(sign, b'=' | b':');
    let in_element = sign == b'>' && text[range.end..].starts_with("</");
    let is_command = in_settings && text[..range.start].ends_with('`');
    if value.len() < 6 || is_command || !(quoted || assigned || in_element) || is_code(value) {
        return None;
    }
    let random = is_random(value);
    match (name, value.len()) {
        (Name::AwsSecret, 40) if random => {
            return Some(Hit::new(
                "AWS secret key",
                range,
                shape::is_generated(value),
            ));
        }
        (Name::AzureKey, 88) if random => {
            let blocks = shape::is_generated(value) && !value.starts_with(AZURITE_KEY_START);
            return Some(Hit::new("Azure storage key", range, blocks));
        }
        _ => {}
    }
    let is_setting = in_element || in_settings && !value.contains(['(', '[']);
    // As in a connection string, `--password=…` or `PASSWORD=… command`.
    let is_glued = matches!(text.as_bytes()[..range.start], [.., letter, b'='] if letter.is_ascii_alphabetic());
    let is_literal = quoted || is_setting || is_glued && !is_expression(value);
    let mixed = shape::has_letter_and_digit(value);
    let looks_real = match name {
        Name::Key | Name::AzureKey => {
            random && value.len() >= 32 && (is_literal || shape::has_both_cases(value))
        }
        _ if !is_literal => random && mixed && value.len() >= 16 && !value.starts_with("0x"),
        _ if is_label(value) => false,
        // A word in another script is a translation of "password".
        Name::Password => mixed || value.is_ascii() && (assigned || in_element),
        Name::Token | Name::AwsSecret => mixed && value.len() >= 8 || random && value.len() >= 20,
    };
    looks_real.then(|| {
        Hit::new(
            if name == Name::Password {
                "password"
            } else {
                "secret value"
            },
            range,
            false,
        )
    })
}

/// Hex or base64 that is not made of words.
fn is_random(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| is_base64(byte) || is_base64_url(byte) || byte == b'%')
        && (shape::has_letter_and_digit(value) || shape::has_both_cases(value))
        && !shape::is_wordy(value)
}

/// A reference, a path, an address, or the text between two string literals.
fn is_code(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        && shape::is_wordy(value);
    let joins_literals = value.starts_with(['+', '.', ',', ')', ';', ']', '}'])
        && value.ends_with(['+', '.', ',', '(', '=', ':', '[']);
    is_path || joins_literals || value.contains("://") || shape::is_reference(value)
}

/// Whether bare text could be the code of a keyword argument, as in `password=new_password2`.
fn is_expression(value: &str) -> bool {
    let is_identifier = value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && shape::is_wordy(value)
        && (value.contains('_') || value.len() >= 20 || value.starts_with("password"));
    is_identifier || value.starts_with('!') || value.contains(['(', ')', '[', '.', '}', '?', '|'])
}

/// Text that names or describes the secret, such as `DB_PASSWORD`, `x-auth-token` or `required`.
fn is_label(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let names_itself = matches!(
        lower.rsplit(['-', '_', '.']).next(),
        Some("password" | "token")
    ) || lower == "secret";
    let describes = names_itself
        || ORDINARY_WORDS.contains(&lower.as_str())
        || shape::has_placeholder_word(value);
    shape::is_wordy(value)
        && (is_variable || describes && !value.contains(|c: char| c.is_ascii_digit()))
}
