//! Classes of bytes, and small steps through a text, which all detectors share.

use std::ops::Range;

/// A line is never read further back than this, so that very long lines take linear time.
const LONGEST_LOOK_BACK: usize = 200;

/// The size of a table with an entry for each pair of bytes.
pub(crate) const PAIRS: usize = 1 << 16;

/// Where the first two of `bytes` have their entry in such a table.
pub(crate) fn pair_index(bytes: &[u8]) -> usize {
    usize::from(u16::from_le_bytes([bytes[0], bytes[1]]))
}

pub(crate) fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Its digits, and the `=` that pads it.
pub(crate) fn is_base64(byte: u8) -> bool {
    is_base64_digit(byte) || byte == b'='
}

/// The bytes of identifiers and options, which are also those of base64 for URLs.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub(crate) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The end of the run of `wanted` bytes that starts at `from`.
pub(crate) fn run_end(text: &str, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
    run_end_within(text, from, text.len(), wanted)
}

/// Like [`run_end`], but the run has at most `limit` bytes and ends with a whole character.
pub(crate) fn run_end_within(
    text: &str,
    from: usize,
    limit: usize,
    wanted: impl Fn(u8) -> bool,
) -> usize {
    let ahead = text.as_bytes()[from..].iter().take(limit);
    let mut end = from + ahead.take_while(|&&byte| wanted(byte)).count();
    while end > from && !text.is_char_boundary(end) {
        end -= 1;
    }
    end
}

/// The start of the run of `wanted` bytes that ends at `to`, as far as we ever look back.
pub(crate) fn run_start(text: &str, to: usize, wanted: impl Fn(u8) -> bool) -> usize {
    let behind = text.as_bytes()[..to].iter().rev().take(LONGEST_LOOK_BACK);
    let mut start = to - behind.take_while(|&&byte| wanted(byte)).count();
    while start < to && !text.is_char_boundary(start) {
        start += 1;
    }
    start
}

/// The start of the next run of at least `length` `wanted` bytes.
pub(crate) fn next_long_run(
    text: &str,
    from: usize,
    length: usize,
    wanted: impl Fn(u8) -> bool,
) -> Option<usize> {
    let mut at = from;
    loop {
        // Looking from the far end skips most of a text without reading it.
        let window = text.as_bytes().get(at..at + length)?;
        match window.iter().rposition(|&byte| !wanted(byte)) {
            Some(other) => at += other + 1,
            None => return Some(at),
        }
    }
}

pub(crate) fn skip_blanks(text: &str, from: usize) -> usize {
    run_end(text, from, is_blank)
}

pub(crate) fn line_end(text: &str, from: usize) -> usize {
    run_end(text, from, |byte| !is_line_end(byte))
}

/// What stands before `at` on its line, as far as we ever look back.
pub(crate) fn line_before(text: &str, at: usize) -> &str {
    &text[run_start(text, at, |byte| !is_line_end(byte))..at]
}

/// Where the text starts, after any byte order mark.
pub(crate) fn after_bom(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}

/// The quote before `limit` that closes the one at `open`, if a value can end with it.
pub(crate) fn closing_quote(text: &str, open: usize, limit: usize) -> Option<usize> {
    let bytes = &text.as_bytes()[..limit];
    let quote = *bytes.get(open).filter(|&&byte| is_quote(byte))?;
    let mut at = open + 1;
    while *bytes.get(at)? != quote {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    let next = bytes.get(at + 1).copied().unwrap_or(b'\n');
    if !next.is_ascii_whitespace() && !b"#;:,]}".contains(&next) {
        return None;
    }
    Some(at)
}

pub(crate) fn leaves_open(lead: &str, open: char, close: char) -> bool {
    lead.matches(open).count() > lead.matches(close).count()
}

/// The value without those brackets at its end that close one which was opened in `lead`.
pub(crate) fn without_closing_brackets<'a>(mut value: &'a str, lead: &str) -> &'a str {
    for bracket in open_brackets(lead) {
        let close = match bracket {
            '(' => ')',
            '[' => ']',
            _ => '}',
        };
        value = value.strip_suffix(close).unwrap_or(value);
    }
    value
}

/// The brackets that are still open at the end of `lead`, the outermost first.
pub(crate) fn open_brackets(lead: &str) -> Vec<char> {
    let mut open = Vec::new();
    for c in lead.chars() {
        if matches!(c, '(' | '[' | '{') {
            open.push(c);
        } else if matches!(c, ')' | ']' | '}') {
            open.pop();
        }
    }
    open
}

/// Whether the line that holds `at` starts as comments do in most languages.
pub(crate) fn is_in_comment(text: &str, at: usize) -> bool {
    let lead = line_before(text, at).trim_start();
    let signs = ["# ", "// ", "/// ", "/* ", "* ", "-- "];
    signs.iter().any(|sign| lead.starts_with(sign))
}

/// The text from `reach` bytes before the range to `reach` bytes after it.
pub(crate) fn around<'a>(text: &'a str, range: &Range<usize>, reach: usize) -> &'a str {
    let mut start = range.start.saturating_sub(reach);
    while !text.is_char_boundary(start) {
        start += 1;
    }
    &text[start..run_end_within(text, range.end, reach, |_| true)]
}

/// Where a slice of `text` lies in it.
pub(crate) fn range_of(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// Whether `at` follows a line end or tab that is spelled out, as in a string literal.
pub(crate) fn follows_escape(text: &str, at: usize) -> bool {
    matches!(text.as_bytes()[..at], [.., b'\\', b'n' | b'r' | b't'])
}

pub(crate) fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

pub(crate) fn has_small_letter(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub(crate) fn has_letter_and_digit(value: &str) -> bool {
    has_digit(value) && value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub(crate) fn has_both_cases(value: &str) -> bool {
    has_small_letter(value) && value.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether a list of words with spaces between them holds `word`, in either case.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    let mut listed = list.as_bytes().split(|&byte| byte == b' ');
    listed.any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

/// The words and numbers of a text. `getHTTPToken2` has `get`, `HTTP`, `Token` and `2`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphanumeric)?;
        at = word_end(bytes, start);
        Some(&text[start..at])
    })
}

fn word_end(bytes: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    if bytes[start].is_ascii_digit() {
        while bytes.get(end).is_some_and(u8::is_ascii_digit) {
            end += 1;
        }
    } else if bytes.get(end).is_some_and(u8::is_ascii_lowercase) {
        while bytes.get(end).is_some_and(u8::is_ascii_lowercase) {
            end += 1;
        }
    } else if bytes[start].is_ascii_uppercase() {
        // The last capital before a small letter belongs to the next word.
        while bytes.get(end).is_some_and(u8::is_ascii_uppercase)
            && !bytes.get(end + 1).is_some_and(u8::is_ascii_lowercase)
        {
            end += 1;
        }
    }
    end
}

/// The runs of letters and digits in a text.
pub(crate) fn alphanumeric_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|run| !run.is_empty())
}

/// The word in small letters, for a `match` that allocates nothing. A longer word gives no bytes.
pub(crate) fn lowercase<'a>(word: &str, buffer: &'a mut [u8]) -> &'a [u8] {
    let Some(lower) = buffer.get_mut(..word.len()) else {
        return &[];
    };
    for (to, from) in lower.iter_mut().zip(word.bytes()) {
        *to = from.to_ascii_lowercase();
    }
    lower
}

/// Whether `range` shares a byte with any of `ranges`, which are in order and do not overlap.
pub(crate) fn touches_any(ranges: &[Range<usize>], range: &Range<usize>) -> bool {
    let next = ranges.partition_point(|other| other.end <= range.start);
    ranges
        .get(next)
        .is_some_and(|other| other.start < range.end)
}
