//! Files such as `.env`, whose name alone makes every value a secret.

use std::ops::Range;

use super::shape::{self, is_base64_url, is_blank, is_quote, run_end};
use super::{Hit, UNKNOWN_LINE};

const KIND: &str = "value in an environment file";

/// Files of `NAME=value` lines, besides `.env` and its variations.
const ASSIGNMENT_FILES: [&str; 4] = [".envrc", ".flaskenv", ".dev.vars", ".secrets"];
/// Files in which each line is a login.
const LOGIN_FILES: [&str; 4] = [".netrc", "_netrc", ".pgpass", ".htpasswd"];
/// Parts of a name that make it a template to copy.
const TEMPLATE_PARTS: [&str; 6] = ["example", "sample", "template", "tpl", "dist", "schema"];
/// With one of these, `.env.ts` and its like are programs or pages about the environment.
const CODE_EXTENSIONS: [&str; 12] = [
    "js", "mjs", "cjs", "ts", "mts", "py", "rb", "php", "go", "rs", "md", "html",
];

/// Whether the name alone makes every value in the file a secret.
pub fn holds_values(path: &str) -> bool {
    let name = file_name(path);
    let is_env = name.ends_with(".env")
        || [".env.", ".env-", ".env_"]
            .iter()
            .any(|start| name.starts_with(start));
    let harmless = name
        .split(['.', '-', '_'])
        .any(|part| TEMPLATE_PARTS.contains(&part))
        || name
            .rsplit('.')
            .next()
            .is_some_and(|extension| CODE_EXTENSIONS.contains(&extension));
    is_env && !harmless
        || ASSIGNMENT_FILES.contains(&name.as_str())
        || LOGIN_FILES.contains(&name.as_str())
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase()
}

pub fn find(path: &str, text: &str) -> Vec<Hit> {
    if !holds_values(path) {
        return Vec::new();
    }
    let holds_logins = LOGIN_FILES.contains(&file_name(path).as_str());
    let mut hits = Vec::new();
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    while at < text.len() {
        let start = run_end(text, at, |byte| byte.is_ascii_whitespace());
        let line = text[start..line_end(text, start)].trim_end();
        let value = match value_start(line) {
            Some(offset) if !holds_logins => value_at(text, start + offset, !line.starts_with('#')),
            _ if line.starts_with('#') => start..start,
            // A lone word is the rest of a value that starts above, where a fragment does not show it.
            _ if holds_logins || line.len() >= 16 && !line.contains(' ') => {
                start..start + line.len()
            }
            _ => start..start,
        };
        at = line_end(text, value.end);
        let pieces = lines_of(text, value.clone());
        if !pieces.is_empty() && !is_computed(&text[value]) {
            hits.push(Hit {
                kind: KIND,
                pieces,
                blocks_unless_allowed_in: None,
            });
        }
    }
    hits
}

fn line_end(text: &str, from: usize) -> usize {
    run_end(text, from, |byte| byte != b'\n' && byte != b'\r')
}

/// Where the value starts in `NAME=value`, also behind `export` or commented out.
fn value_start(line: &str) -> Option<usize> {
    let mut name = run_end(line, 0, |byte| byte == b'#' || is_blank(byte));
    if let Some(keyword) = ["export ", "set "]
        .iter()
        .find(|keyword| line[name..].starts_with(**keyword))
    {
        name = run_end(line, name + keyword.len(), is_blank);
    }
    let name_end = run_end(line, name, |byte| is_base64_url(byte) || byte == b'.');
    let sign = run_end(line, name_end, is_blank);
    let assigns =
        line[sign..].starts_with('=') || line[sign..].starts_with(": ") && !line.starts_with('#');
    (name < name_end && assigns).then(|| run_end(line, sign + 1, is_blank))
}

/// The value without its quotes or a comment after it.
fn value_at(text: &str, start: usize, may_span_lines: bool) -> Range<usize> {
    let bytes = text.as_bytes();
    let end_of_line = line_end(text, start);
    if let Some(&quote) = bytes.get(start).filter(|&&byte| is_quote(byte)) {
        let limit = if may_span_lines {
            text.len()
        } else {
            end_of_line
        };
        let closing = (start + 1..limit).find(|&at| bytes[at] == quote && bytes[at - 1] != b'\\');
        let ends_value = |&at: &usize| {
            bytes
                .get(at + 1)
                .is_none_or(|byte| byte.is_ascii_whitespace() || b"#;".contains(byte))
        };
        if let Some(closing) = closing.filter(ends_value) {
            return start + 1..closing;
        }
    }
    let comment = (start..end_of_line).find(|&at| bytes[at] == b'#' && is_blank(bytes[at - 1]));
    start..start + text[start..comment.unwrap_or(end_of_line)].trim_end().len()
}

/// A command or another variable, with no literal part that could be the secret.
fn is_computed(value: &str) -> bool {
    let is_command = value.starts_with("$(") && value.ends_with(')');
    let is_variable = value.starts_with('$')
        && !value.contains([':', '-', '@', ' '])
        && shape::is_reference(value);
    is_command || is_variable && !value.trim_end_matches('}').contains('}')
}

fn lines_of(text: &str, value: Range<usize>) -> Vec<Range<usize>> {
    let mut start = value.start;
    let ranges = text[value].split(['\r', '\n']).map(|line| {
        let range = start..start + line.len();
        start = range.end + 1;
        range
    });
    ranges
        .filter(|range| !matches!(text[range.clone()].trim(), "" | UNKNOWN_LINE))
        .collect()
}
