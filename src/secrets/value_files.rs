//! Files that exist to hold secrets, such as `.env`, in which every value is masked.

use std::ops::Range;

use super::file_kinds::{self, FileKind, file_name};
use super::scan::{self, is_blank, is_name_byte, is_quote, line_end, lists, run_end, skip_blanks};
use super::{Detection, UNKNOWN_LINE, code};

const KIND: &str = "value in a file of secrets";

/// Files of `NAME=value` lines, besides `.env` and its variations.
const ASSIGNMENT_FILES: &str = ".envrc .flaskenv .dev.vars .secrets";
/// Files in which each line is a login or a key.
const LOGIN_FILES: &str = ".netrc _netrc .authinfo .pgpass pgpass.conf .htpasswd htpasswd \
    .htdigest chap-secrets pap-secrets ipsec.secrets rsyncd.secrets sasl_passwd smbpasswd \
    .passwd-s3fs passwd-s3fs passwd.client master.key";
/// Parts of a name that make it a template to copy.
const TEMPLATE_PARTS: &str = "example sample template tpl dist schema";
/// With one of these, `.env.ts` and its like are programs or pages about the environment.
const CODE_EXTENSIONS: &str = "js mjs cjs ts mts py rb php go rs md html";

/// Whether the name alone makes every value in the file a secret.
pub(crate) fn holds_values(path: &str) -> bool {
    let name = file_name(path);
    lists(ASSIGNMENT_FILES, &name) || lists(LOGIN_FILES, &name) || is_environment_file(&name)
}

/// Whether the name can be the only reason why the file's content is masked.
pub(crate) fn is_masked_by_name(path: &str) -> bool {
    holds_values(path) || file_kinds::is_named_for_secrets(path, FileKind::of(path))
}

fn is_environment_file(name: &str) -> bool {
    let starts = [".env.", ".env-", ".env_"];
    if !name.ends_with(".env") && !starts.iter().any(|start| name.starts_with(start)) {
        return false;
    }
    let mut parts = name.split(['.', '-', '_']);
    let extension = name.rsplit('.').next().unwrap_or_default();
    !parts.any(|part| lists(TEMPLATE_PARTS, part)) && !lists(CODE_EXTENSIONS, extension)
}

pub(crate) fn find(path: &str, kind: FileKind, text: &str) -> Vec<Detection> {
    if holds_values(path) {
        return every_value(text, lists(LOGIN_FILES, &file_name(path)));
    }
    if kind == FileKind::Settings && text.contains("kind: Secret") {
        return kubernetes_values(text);
    }
    if file_name(path) == "userlist.txt" {
        return pgbouncer_passwords(text);
    }
    // A file such as `db_password.txt` holds the value and nothing else.
    let value = text.trim();
    let is_one_value = !value.is_empty() && !value.contains(char::is_whitespace);
    if is_one_value && file_kinds::is_named_for_secrets(path, kind) && !code::is_code(value) {
        return vec![Detection::new(KIND, scan::range_of(text, value))];
    }
    Vec::new()
}

/// Each line is `"user" "password"`. Other files of the same name only list users.
fn pgbouncer_passwords(text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    for line in text.split(['\r', '\n']) {
        if let Some(rest) = line.splitn(4, '"').nth(3)
            && let Some((password, _)) = rest.rsplit_once('"')
            && !password.is_empty()
            && !code::is_variable(password)
        {
            detections.push(Detection::new(KIND, scan::range_of(text, password)));
        }
    }
    detections
}

/// The values under `data:` and `stringData:` in each YAML document that is a Secret.
fn kubernetes_values(text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    for document in text.split("\n---") {
        if !document
            .lines()
            .any(|line| line.trim_end() == "kind: Secret")
        {
            continue;
        }
        for value in data_values(document) {
            if !value.starts_with(['|', '>', '{', '$']) && !code::is_code(value) {
                detections.push(Detection::new(KIND, scan::range_of(text, value)));
            }
        }
    }
    detections
}

/// A value of several lines is a whole file, and is left to the other detectors.
fn data_values(document: &str) -> Vec<&str> {
    let mut values = Vec::new();
    let mut is_in_data = false;
    let mut indentation_of_keys = None;
    for line in document.split(['\r', '\n']) {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with(['#', '{']) {
            continue;
        }
        let indentation = line.len() - content.len();
        if indentation == 0 {
            is_in_data = matches!(line.trim_end(), "data:" | "stringData:");
            indentation_of_keys = None;
            continue;
        }
        let key_indentation = *indentation_of_keys.get_or_insert(indentation);
        if is_in_data
            && indentation == key_indentation
            && let Some((_, value)) = content.split_once(": ")
        {
            let value = value.split_once(" #").map_or(value, |(value, _)| value);
            values.push(value.trim().trim_matches(['"', '\'']));
        }
    }
    values.retain(|value| !value.is_empty());
    values
}

fn every_value(text: &str, holds_logins: bool) -> Vec<Detection> {
    let mut detections = Vec::new();
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    while at < text.len() {
        let start = run_end(text, at, |byte| byte.is_ascii_whitespace());
        let value = value_of_line(text, start, holds_logins);
        at = line_end(text, value.end);
        let pieces = lines_of(text, value.clone());
        if !pieces.is_empty() && !is_computed(&text[value]) {
            detections.push(Detection {
                kind: KIND,
                pieces,
                blocks_unless_allowed_in: None,
            });
        }
    }
    detections
}

/// The value on the line that starts at `start`. The range is empty if there is none.
fn value_of_line(text: &str, start: usize, holds_logins: bool) -> Range<usize> {
    let line = text[start..line_end(text, start)].trim_end();
    let is_comment = line.starts_with('#');
    if !holds_logins && let Some(offset) = value_start(line) {
        return value_at(text, start + offset, is_comment);
    }
    // A lone word is the rest of a value whose start a patch does not show.
    let is_lone_word = line.len() >= 16 && !line.contains(' ');
    if !is_comment && (holds_logins || is_lone_word) {
        return start..start + line.len();
    }
    start..start
}

/// Where the value starts in `NAME=value`, also behind `export` or commented out.
fn value_start(line: &str) -> Option<usize> {
    let mut name = run_end(line, 0, |byte| byte == b'#' || is_blank(byte));
    for keyword in ["export ", "set "] {
        if line[name..].starts_with(keyword) {
            name = skip_blanks(line, name + keyword.len());
        }
    }
    let name_end = run_end(line, name, |byte| is_name_byte(byte) || byte == b'.');
    let sign = skip_blanks(line, name_end);
    let has_colon = line[sign..].starts_with(": ") && !line.starts_with('#');
    if name == name_end || !(line[sign..].starts_with('=') || has_colon) {
        return None;
    }
    Some(skip_blanks(line, sign + 1))
}

/// The value without its quotes or a comment after it. Outside comments, quotes can span lines.
fn value_at(text: &str, start: usize, is_comment: bool) -> Range<usize> {
    let bytes = text.as_bytes();
    let end_of_line = line_end(text, start);
    let limit = if is_comment { end_of_line } else { text.len() };
    if let Some(closing) = closing_quote(&bytes[..limit], start) {
        return start + 1..closing;
    }
    let comment = (start..end_of_line).find(|&at| bytes[at] == b'#' && is_blank(bytes[at - 1]));
    let value = text[start..comment.unwrap_or(end_of_line)].trim_end();
    scan::range_of(text, value)
}

/// The quote that closes the one at `open`, if the value ends with it.
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let quote = *bytes.get(open)?;
    if !is_quote(quote) {
        return None;
    }
    let closing =
        (open + 1..bytes.len()).find(|&at| bytes[at] == quote && bytes[at - 1] != b'\\')?;
    let next = bytes.get(closing + 1).copied().unwrap_or(b'\n');
    if !next.is_ascii_whitespace() && !b"#;".contains(&next) {
        return None;
    }
    Some(closing)
}

/// Whether it is a command or another variable, with no literal part that could be the secret.
fn is_computed(value: &str) -> bool {
    value.starts_with("$(") && value.ends_with(')') || code::is_variable(value)
}

fn lines_of(text: &str, value: Range<usize>) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    for line in text[value].split(['\r', '\n']) {
        if !matches!(line.trim(), "" | UNKNOWN_LINE) {
            lines.push(scan::range_of(text, line));
        }
    }
    lines
}
