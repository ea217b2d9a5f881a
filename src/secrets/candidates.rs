//! Picks out the values that look random: whole passwords with symbols, runs, or parts of paths.

use std::ops::Range;

use super::file_kinds::FileKind;
use super::scan::{self, is_name_byte, is_quote};
use super::{assignments, chosen, code, names, placeholders, randomness};

/// No shorter value can be told from a name by its looks.
pub(crate) const SHORTEST: usize = 8;
/// No password with symbols in it is longer.
const LONGEST_WITH_SYMBOLS: usize = 160;

/// Says whether a value that looks random is to be masked.
type Judge<'a> = &'a dyn Fn(&Range<usize>) -> bool;

/// The values that look random and that `is_secret` accepts. Of others, the parts are offered.
pub(crate) fn random_values(kind: FileKind, text: &str, is_secret: Judge) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut at = 0;
    while let Some(chunk) = next_chunk(text, at) {
        at = chunk.end;
        if chunk.len() < SHORTEST {
            continue;
        }
        match unquoted_password(kind, text, &chunk).filter(is_secret) {
            Some(password) => values.push(password),
            None => values.extend(values_in_chunk(kind, text, chunk, is_secret)),
        }
    }
    values
}

/// The next text between white space that may hold a random value. `from` is not inside one.
fn next_chunk(text: &str, from: usize) -> Option<Range<usize>> {
    let inside = from + randomness::first_suspect(&text.as_bytes()[from..])?;
    let before = &text.as_bytes()[from..inside];
    let space = before.iter().rposition(u8::is_ascii_whitespace);
    let start = space.map_or(from, |space| from + space + 1);
    Some(start..scan::run_end(text, start, |byte| !byte.is_ascii_whitespace()))
}

/// The chunk's value, if it is a password with symbols in it and no quotes around it.
fn unquoted_password(kind: FileKind, text: &str, chunk: &Range<usize>) -> Option<Range<usize>> {
    let mut value = unquoted_value(&text[chunk.clone()]);
    if !is_random_with_symbols(value) || !can_be_unquoted(text, value, kind) {
        return None;
    }
    let lead = scan::line_before(text, chunk.start);
    if scan::leaves_open(lead, '{', '}') {
        value = scan::without_closing_brackets(value.trim_end_matches(','), lead);
    }
    let value = without_sign(text, &scan::range_of(text, value));
    Some(scan::range_of(text, value))
}

fn values_in_chunk(
    kind: FileKind,
    text: &str,
    chunk: Range<usize>,
    is_secret: Judge,
) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    // The names of files are masked as prose, and must stay whole, or nobody could open them.
    let keeps_paths = kind == FileKind::Prose && !text[chunk.clone()].contains("://");
    let mut at = chunk.start;
    while at < chunk.end {
        let byte = text.as_bytes()[at];
        if is_quote(byte)
            && let Some(literal) = literal_at(text, at)
            && is_random_with_symbols(&text[literal.clone()])
            && is_secret(&literal)
        {
            at = literal.end + 1;
            values.push(literal);
        } else if is_token_byte(byte) && !scan::follows_escape(text, at + 1) {
            let run = at..token_end(text, at);
            at = run.end;
            for token in tokens_in_run(text, run, keeps_paths) {
                let value = scan::range_of(text, token);
                if is_random_token(token) && !is_name(kind, text, &value) && is_secret(&value) {
                    values.push(value);
                }
            }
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
    if !has_inner_symbols(value) || value.contains('\\') || !randomness::is_random(value) {
        return false;
    }
    // Lists and addresses have punctuation too, but neither a password's symbols nor both cases.
    if !chosen::has_symbol(value) && !scan::has_both_cases(value) {
        return false;
    }
    let has_word = scan::alphanumeric_runs(value).any(randomness::is_readable);
    !has_word
        && !is_numbers(value)
        && !is_token_in_syntax(value)
        && !code::is_code(value)
        && !placeholders::is_alphabet(value)
}

/// Whether all its capitals are in one long run, as in `?v=2&sig=…`. The rest is then no noise.
fn is_token_in_syntax(value: &str) -> bool {
    let runs = value.split(|c: char| !is_token_byte(c as u8));
    let mut others = runs.clone().filter(|run| run.len() < 32);
    runs.clone().any(|run| run.len() >= 32) && others.all(|run| run == run.to_ascii_lowercase())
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

/// The run itself, or the parts of a path, a URL or a dotted name but for the name of a file.
fn tokens_in_run(text: &str, run: Range<usize>, keeps_paths: bool) -> Vec<&str> {
    let written = without_sign(text, &run).trim_matches('.');
    if randomness::is_in_groups(written) {
        return vec![written];
    }
    if written.len() < SHORTEST || is_numbers(written) {
        return Vec::new();
    }
    if !is_address(written) {
        return vec![written];
    }
    if keeps_paths && (written.contains('/') || has_extension(written)) {
        return Vec::new();
    }
    let mut path = written;
    if has_extension(written) {
        path = written.trim_end_matches(|c| c != '/');
    }
    let mut tokens: Vec<Range<usize>> = Vec::new();
    let mut was_base64 = false;
    for part in path.split(['/', '.']).filter(|part| !part.is_empty()) {
        // Base64 has slashes of its own, so such parts in a row are one token.
        let is_base64 = part.bytes().any(|it| it.is_ascii_uppercase()) && !is_word(part);
        let range = scan::range_of(text, part);
        match tokens.last_mut() {
            Some(last) if was_base64 && is_base64 && text[last.end..].starts_with('/') => {
                last.end = range.end;
            }
            _ => tokens.push(range),
        }
        was_base64 = is_base64;
    }
    let tokens = tokens.into_iter().map(|range| &text[range]);
    tokens.filter(|token| is_beyond_doubt(token)).collect()
}

/// Whether it is called, or stands outside quotes in a program and could be an identifier.
fn is_name(kind: FileKind, text: &str, value: &Range<usize>) -> bool {
    if text[value.end..].starts_with('(') {
        return true;
    }
    if kind != FileKind::Source || text[..value.start].ends_with(['"', '\'']) {
        return false;
    }
    // Abbreviations can make an identifier such as `toTKAKeyV1` look random.
    let written = &text[value.clone()];
    let has_word = scan::words(written).any(|it| it.len() >= 3 && names::topic_of(it).is_some());
    let is_terse_name = written.len() < 24 && (has_word || !scan::has_digit(written));
    is_terse_name || !is_beyond_doubt(written) || !randomness::is_noise(written)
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
    randomness::is_in_groups(run) || scan::alphanumeric_runs(run).any(|it| it.len() >= shortest)
}

/// Whether it is numbers with dots, as a version and the path of a drawing are.
fn is_numbers(run: &str) -> bool {
    let is_decimal = |it: &&[u8]| matches!(it, [b'0'..=b'9', b'.', b'0'..=b'9']);
    let decimals = run.as_bytes().windows(3).filter(is_decimal).count();
    decimals >= 2 && !run.contains('/')
}

/// Whether the value is too long and too random to be a name.
pub(crate) fn is_beyond_doubt(value: &str) -> bool {
    value.len() >= 12 && randomness::is_surely_random(value)
}

fn is_random_token(value: &str) -> bool {
    let is_number = value.starts_with("0x") && value.len() <= 40;
    let is_format = value.matches("%0").count() >= 2;
    !is_number
        && !is_format
        && has_random_stretch(value)
        && !code::is_pattern(value)
        && randomness::is_random(value)
        && !placeholders::is_alphabet(value)
}

/// Whether it is a path, a URL or a dotted name, and not one token with slashes or dots in it.
fn is_address(run: &str) -> bool {
    if !run.contains(['/', '.']) {
        return false;
    }
    let is_plain = !scan::has_digit(run) && !scan::has_both_cases(run);
    let has_both = run.contains('/') && run.contains('.');
    has_both
        || is_plain
        || run.contains("..")
        || has_extension(run)
        || run.split(['/', '.']).any(is_word)
}

/// Chance spells words in base64 too, but seldom in small letters alone.
fn is_word(part: &str) -> bool {
    let is_tidy = part.len() >= 12 || !part.bytes().skip(1).any(|it| it.is_ascii_uppercase());
    is_tidy && !scan::has_digit(part) && randomness::is_readable(part)
}

fn has_extension(run: &str) -> bool {
    let Some((_, extension)) = run.rsplit_once('.') else {
        return false;
    };
    (2..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
}
