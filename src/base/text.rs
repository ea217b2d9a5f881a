//! Bytes into text, and text made safe to show.

use std::borrow::Cow;

pub(crate) struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// `UTF-8`, `UTF-16LE` or `UTF-16BE`.
    pub encoding: &'static str,
    /// Some bytes were not valid and became U+FFFD.
    pub lossy: bool,
}

/// Reads UTF-8, or whatever a byte-order mark names. The mark is dropped.
pub(crate) fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, lossy) = encoding_rs::UTF_8.decode(bytes);
    Decoded {
        text,
        encoding: encoding.name(),
        lossy,
    }
}

/// Whether a character can move a cursor, end a line or reorder what a reader sees.
fn is_invisible_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Stand-ins are the last 256 private-use characters.
const FIRST_STAND_IN: u32 = 0x10_ff00;

/// A character that stands for a byte which is not valid text, until [`visible`] spells it out.
pub(crate) fn stand_in(byte: u8) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(byte)).expect("the last plane has room")
}

/// One line with control characters spelled out, as in `\u{1b}`, and stand-ins as in `\xe9`.
pub(crate) fn visible(line: &str) -> Cow<'_, str> {
    if hidden_characters(line).next().is_none() {
        return Cow::Borrowed(line);
    }
    let mut shown = String::with_capacity(line.len() + 8);
    for c in line.chars() {
        if is_invisible_control(c) {
            shown.extend(c.escape_default());
        } else if let Some(byte) = u32::from(c).checked_sub(FIRST_STAND_IN) {
            shown.push_str(&format!("\\x{byte:02x}"));
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The characters that [`visible`] spells out.
pub(crate) fn hidden_characters(line: &str) -> impl Iterator<Item = char> {
    let is_hidden = |&c: &char| is_invisible_control(c) || u32::from(c) >= FIRST_STAND_IN;
    line.chars().filter(is_hidden)
}

/// Like [`visible`], but line breaks stay.
pub(crate) fn visible_lines(text: &str) -> String {
    text.lines().map(visible).collect::<Vec<_>>().join("\n")
}

/// The text on one line, with runs of white space folded.
pub(crate) fn one_line(text: &str) -> String {
    visible(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// At most `limit` bytes of the text, with an ellipsis where it was cut.
pub(crate) fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", prefix(text, limit)))
}

/// The longest start of the text that has at most `limit` bytes.
pub(crate) fn prefix(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len()))
        .rev()
        .find(|&at| text.is_char_boundary(at));
    &text[..end.unwrap_or(0)]
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `512 bytes`, `40.9 KB`, `2.0 MB`.
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => count(bytes as usize, "byte"),
        1_000..1_000_000 => format!("{:.1} KB", bytes as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// The text as one word of a shell command.
pub(crate) fn shell_word(text: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(text)
        .unwrap_or_default()
        .into_owned()
}

/// A Markdown code block that nothing in `code` can close.
pub(crate) fn fenced(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{code}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_become_text() {
        assert_eq!(
            visible("a\x1b[2Jb\r\u{9b}\u{202e}\tc"),
            "a\\u{1b}[2Jb\\r\\u{9b}\\u{202e}\tc"
        );
        assert_eq!(one_line(" a\n\nDecision: go\x07"), "a Decision: go\\u{7}");
    }

    #[test]
    fn shortening_keeps_characters_whole() {
        assert_eq!(shorten("aé", 2), "a…");
        assert_eq!(shorten("aé", 3), "aé");
    }

    #[test]
    fn a_fence_outlasts_the_backticks_inside() {
        assert_eq!(fenced("````"), "`````\n````\n`````");
        assert_eq!(fenced("a"), "```\na\n```");
    }
}
