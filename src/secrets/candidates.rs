//! Picks out the values that look random from a chunk, which is text between white space.

use std::ops::Range;

use super::file_kinds::FileKind;
use super::scan::{self, is_name_byte, is_quote};
use super::{assignments, code, names, placeholders, randomness};

/// No shorter value can be told from a name by its looks.
pub(crate) const SHORTEST: usize = 8;
/// No password with symbols in it is longer.
const LONGEST_WITH_SYMBOLS: usize = 160;

/// The next chunk that may hold a random value. `from` is not inside a chunk.
pub(crate) fn next_chunk(text: &str, from: usize) -> Option<Range<usize>> {
    let inside = from + randomness::first_suspect(&text.as_bytes()[from..])?;
    let before = &text.as_bytes()[from..inside];
    let space = before.iter().rposition(u8::is_ascii_whitespace);
    let start = space.map_or(from, |space| from + space + 1);
    Some(start..scan::run_end(text, start, |byte| !byte.is_ascii_whitespace()))
}

pub(crate) fn random_values(text: &str, chunk: Range<usize>, kind: FileKind) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let chunk_text = &text[chunk.clone()];
    let mut value = unquoted_value(chunk_text);
    if has_inner_symbols(value)
        && can_be_unquoted(text, value, kind)
        && is_random_with_symbols(value)
    {
        let lead = scan::line_before(text, chunk.start);
        if scan::leaves_open(lead, '{', '}') {
            value = scan::without_closing_brackets(value.trim_end_matches(','), lead);
        }
        let value = without_sign(text, &scan::range_of(text, value));
        return vec![scan::range_of(text, value)];
    }
    let is_url = chunk_text.contains("://");
    let mut at = chunk.start;
    while at < chunk.end {
        let byte = text.as_bytes()[at];
        if is_quote(byte)
            && let Some(literal) = literal_at(text, at)
            && is_random_with_symbols(&text[literal.clone()])
        {
            at = literal.end + 1;
            values.push(literal);
        } else if is_token_byte(byte) && !scan::follows_escape(text, at + 1) {
            let run = at..token_end(text, at);
            at = run.end;
            add_run(text, run, kind, is_url, &mut values);
        } else {
            at += 1;
        }
    }
    values
}

/// Outside quotes, a program holds values only in its comments. Those, like prose, also hold code.
fn can_be_unquoted(text: &str, value: &str, kind: FileKind) -> bool {
    let start = scan::range_of(text, value).start;
    match kind {
        FileKind::Source => scan::is_in_comment(text, start) && randomness::is_surely_random(value),
        FileKind::Prose => randomness::is_surely_random(value),
        _ => true,
    }
}

/// The bytes of hex, of both kinds of base64, and of what joins the parts of a token.
fn is_token_byte(byte: u8) -> bool {
    is_name_byte(byte) || matches!(byte, b'+' | b'/' | b'.' | b'~' | b'%')
}

fn token_end(text: &str, from: usize) -> usize {
    let end = scan::run_end(text, from, is_token_byte);
    let padded = scan::run_end_within(text, end, 2, |byte| byte == b'=');
    let next = text.as_bytes().get(padded).copied().unwrap_or(b' ');
    if is_token_byte(next) { end } else { padded }
}

/// The inside of the string literal that opens at `open`, if it holds no white space.
fn literal_at(text: &str, open: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let quote = bytes[open];
    let close = scan::run_end_within(text, open + 1, LONGEST_WITH_SYMBOLS, |byte| {
        byte != quote && !byte.is_ascii_whitespace()
    });
    let runs_on = bytes.get(close + 1).is_some_and(u8::is_ascii_alphanumeric);
    if bytes.get(close) != Some(&quote) || runs_on {
        return None;
    }
    let inside = text[open + 1..close].trim_end_matches('\\');
    let inside = inside.trim_end_matches("\\n").trim_end_matches("\\r");
    Some(scan::range_of(text, inside))
}

/// The chunk without a leading `name=`, `user:` or `<tag>`. It is empty if it has quotes.
fn unquoted_value(chunk: &str) -> &str {
    let name_end = scan::run_end(chunk, 0, |byte| is_name_byte(byte) || b"<.".contains(&byte));
    let mut value = chunk;
    let (name, rest) = chunk.split_at(name_end);
    let is_word = name.len() >= 3 && name.bytes().all(|byte| byte.is_ascii_lowercase());
    let has_sign = rest.starts_with(['=', '>']) || is_word && rest.starts_with([',', ':']);
    if has_sign && !randomness::is_random(name) {
        value = &chunk[name_end + 1..];
    }
    let is_quoted = value.trim_start_matches('\\').starts_with(['"', '\'', '`']);
    let ends_string = value.ends_with("\",") || value.ends_with("\\\"");
    if is_quoted || ends_string || value.matches('"').count() >= 2 {
        return &value[..0];
    }
    if let Some((inside, _)) = value.rsplit_once("</")
        && value.ends_with('>')
    {
        value = assignments::without_cdata(inside);
    }
    value
}

/// Whether the value looks like a generated password with symbols in it, from end to end.
fn is_random_with_symbols(value: &str) -> bool {
    if !has_inner_symbols(value) || !randomness::is_random(value) {
        return false;
    }
    if is_address_of_host(value) {
        return false;
    }
    let has_word = scan::alphanumeric_runs(value).any(randomness::is_readable);
    !has_word && !code::is_code(value) && !placeholders::is_alphabet(value)
}

/// Brackets and punctuation around a token do not count. It is found as a run, and they stay.
fn has_inner_symbols(value: &str) -> bool {
    if !(SHORTEST..=LONGEST_WITH_SYMBOLS).contains(&value.len()) || !value.is_ascii() {
        return false;
    }
    let inner = value.trim_matches([
        '(', ')', '[', ']', '{', '}', '<', '>', ',', ';', ':', '*', '=', '"', '\'', '`',
    ]);
    !inner.bytes().all(is_token_byte)
}

/// IPv6 addresses and fingerprints are groups of hex digits between colons.
fn is_address_of_host(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || b"[:]".contains(&byte))
}

/// Adds a run of token bytes, or those parts of an address that look random.
fn add_run(
    text: &str,
    run: Range<usize>,
    kind: FileKind,
    is_url: bool,
    values: &mut Vec<Range<usize>>,
) {
    let written = without_sign(text, &run).trim_matches('.');
    if written.len() < SHORTEST || !has_random_stretch(written) || is_version(written) {
        return;
    }
    let after = &text[run.end..];
    let is_bare_code = kind == FileKind::Source && !text[..run.start].ends_with(['"', '\'']);
    let is_member = is_bare_code && written.contains('.') && !scan::is_in_comment(text, run.start);
    if !is_member && !is_address(written) {
        let is_name = is_bare_code && (!is_beyond_doubt(written) || is_about_secrets(written));
        if is_random_token(written) && !is_name && !after.starts_with('(') {
            values.push(scan::range_of(text, written));
        }
        return;
    }
    // The name of a file must stay whole, or nobody could open it.
    let is_file = !is_url && (written.contains('/') || has_extension(written));
    if is_file && !after.starts_with('@') {
        return;
    }
    for part in written.split(['/', '.']) {
        let range = scan::range_of(text, part);
        let is_host_or_file = text[range.end..run.end].starts_with('.') && is_url;
        if is_beyond_doubt(part) && !is_host_or_file && is_random_token(part) {
            values.push(range);
        }
    }
}

/// The `-` of `${NAME:-value}` and the `-p` of MySQL's clients are no part of the value.
fn without_sign<'a>(text: &'a str, run: &Range<usize>) -> &'a str {
    let written = &text[run.clone()];
    if let Some(value) = written.strip_prefix('-')
        && text[..run.start].ends_with(':')
        && scan::leaves_open(scan::line_before(text, run.start), '{', '}')
    {
        return value;
    }
    match written.strip_prefix("-p") {
        Some(value) if scan::line_before(text, run.start).contains("mysql") => value,
        _ => written,
    }
}

/// A quick test. Versions, dates and drawings are all short groups, and most names are words.
fn has_random_stretch(run: &str) -> bool {
    let is_long = run.len() >= 24 && !run.contains('.');
    let shortest = if is_long { 4 } else { SHORTEST - 1 };
    scan::alphanumeric_runs(run).any(|stretch| stretch.len() >= shortest)
}

/// Whether it starts like `1.2.3` or `v1.2.3`, which a commit's id may follow.
fn is_version(run: &str) -> bool {
    let parts: Vec<&str> = run.trim_start_matches('v').splitn(3, '.').collect();
    parts.len() == 3 && parts[0].parse::<u16>().is_ok() && parts[1].parse::<u16>().is_ok()
}

/// Whether the value is too long and too random to be a name.
pub(crate) fn is_beyond_doubt(value: &str) -> bool {
    value.len() >= 12 && randomness::is_surely_random(value)
}

/// Abbreviations can make an identifier such as `toTKAKeyV1` look random.
fn is_about_secrets(run: &str) -> bool {
    !run.contains(['_', '-'])
        && scan::words(run).any(|word| word.len() >= 3 && names::topic_of(word).is_some())
}

fn is_random_token(value: &str) -> bool {
    let is_number = value.starts_with("0x") && value.len() <= 24;
    !is_number
        && !code::is_pattern(value)
        && randomness::is_random(value)
        && !placeholders::is_alphabet(value)
}

/// Whether it is a path, a URL or a dotted name, and not one token with slashes or dots in it.
fn is_address(run: &str) -> bool {
    if !run.contains(['/', '.']) {
        return false;
    }
    let has_both = run.contains('/') && run.contains('.');
    let is_plain = !scan::has_digit(run) && !scan::has_both_cases(run);
    has_both || is_plain || has_extension(run) || run.split(['/', '.']).any(is_word)
}

fn is_word(part: &str) -> bool {
    scan::has_small_letter(part) && !scan::has_digit(part) && randomness::is_readable(part)
}

fn has_extension(run: &str) -> bool {
    let Some((_, extension)) = run.rsplit_once('.') else {
        return false;
    };
    (2..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
}
