//! Tells generated values from words, placeholders and references to a value kept elsewhere.

const PLACEHOLDER_WORDS: [&str; 16] = [
    "example",
    "sample",
    "placeholder",
    "dummy",
    "fake",
    "mock",
    "test",
    "your",
    "xxxx",
    "redacted",
    "masked",
    "change",
    "replace",
    "insert",
    "invalid",
    "notreal",
];

/// A sixth of English text at most, but two fifths of the alphabet.
const RARE_LETTERS: &[u8] = b"bfgjkqvwxz";

/// A generated value almost never holds this many characters that repeat or count up.
const PATTERN_LENGTH: usize = 7;

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub fn is_base64_url(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// The end of the run of `wanted` bytes that starts at `from`.
pub fn run_end(text: &str, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..]
        .iter()
        .take_while(|&&byte| wanted(byte))
        .count()
}

/// The start of the run of `wanted` bytes that ends at `to`.
pub fn run_start(text: &str, to: usize, wanted: impl Fn(u8) -> bool) -> usize {
    to - text.as_bytes()[..to]
        .iter()
        .rev()
        .take_while(|&&byte| wanted(byte))
        .count()
}

/// Whether `at` follows a line end or tab that is spelled out, as in a string literal.
pub fn follows_escape(text: &str, at: usize) -> bool {
    matches!(text.as_bytes()[..at], [.., b'\\', b'n' | b'r' | b't'])
}

pub fn has_letter_and_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn has_both_cases(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_lowercase())
        && value.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether most of it can be read aloud, as identifiers and paths can. Little of random text can.
pub fn is_wordy(value: &str) -> bool {
    let is_word = |run: &&[u8]| {
        let shortest = if run[0].is_ascii_lowercase() { 3 } else { 5 };
        run[0].is_ascii_alphabetic()
            && run.len() >= shortest
            && run.iter().any(|letter| b"aeiouyAEIOUY".contains(letter))
            && run
                .iter()
                .filter(|letter| RARE_LETTERS.contains(&letter.to_ascii_lowercase()))
                .count()
                * 3
                <= run.len()
            && !run
                .windows(3)
                .any(|three| three[0] == three[1] && three[1] == three[2])
    };
    let case = |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
    let in_words: usize = value
        .as_bytes()
        .chunk_by(|a, b| case(a) == case(b))
        .filter(is_word)
        .map(<[u8]>::len)
        .sum();
    in_words * 2 > value.bytes().filter(u8::is_ascii_alphanumeric).count()
}

/// Whether it looks like a machine's random output rather than something typed to stand for it.
pub fn is_generated(value: &str) -> bool {
    // In a longer text, chance spells a placeholder word too often.
    let value = crate::base::text::prefix(value, 200);
    let mut seen = [false; 256];
    value
        .bytes()
        .for_each(|byte| seen[usize::from(byte)] = true);
    let distinct = seen.iter().filter(|&&seen| seen).count();
    // Without small letters, random text has long runs of capitals that pass for words.
    let reads_as_words = value.bytes().any(|byte| byte.is_ascii_lowercase()) && is_wordy(value);
    distinct >= (value.len() / 3).min(10)
        && !reads_as_words
        && !has_pattern(value)
        && !has_placeholder_word(value)
}

/// `0000000`, `1234567`, `aBcDeFg`, or `a1b2c3d4e5`.
fn has_pattern(value: &str) -> bool {
    let bytes = value.to_ascii_lowercase().into_bytes();
    let steps_by = |stride: usize, step: u8| {
        let follows = |three: &[u8]| three[stride] == three[0].wrapping_add(step);
        let mut streak = 0;
        bytes.windows(stride + 1).any(|window| {
            streak = if follows(window) { streak + 1 } else { 0 };
            streak + 1 >= PATTERN_LENGTH
        })
    };
    steps_by(1, 0) || steps_by(1, 1) || steps_by(2, 1)
}

/// Only `word`, `Word` and `WORD` count, since chance spells short words in mixed case too often.
pub fn has_placeholder_word(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDER_WORDS
        .iter()
        .flat_map(|word| lower.match_indices(word))
        .any(|(at, word)| {
            let written = &value[at..at + word.len()];
            written[1..] == word[1..] || !written.bytes().any(|byte| byte.is_ascii_lowercase())
        })
}

/// Whether it names or computes a value, as `$TOKEN`, `{{ token }}` and `<token>` do. That is code, and stays visible.
pub fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte))
            && (!has_letter_and_digit(name) || !has_both_cases(name))
    };
    let encloses_name = |open: &str, close: char| {
        value.split(open).skip(1).any(|rest| {
            let end = rest.find([close, ' ', '(', '[', ':', '|']);
            end.is_some_and(|end| {
                rest[..end]
                    .bytes()
                    .all(|byte| is_base64_url(byte) || b"./".contains(&byte))
            })
        })
    };
    let wrapped = [('<', '>'), ('[', ']'), ('{', '}'), ('%', '%'), ('`', '`')];
    wrapped
        .iter()
        .any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || value
            .strip_prefix('$')
            .is_some_and(|name| is_name(name) || name.len() == 1)
        || matches!(value, "%s" | "%v")
        || ["${", "$(", "{{", "%(", "<%"]
            .iter()
            .any(|open| value.starts_with(open))
        || encloses_name("{", '}')
        || encloses_name("$(", ')')
        || value
            .chars()
            .all(|c| matches!(c, '*' | '.' | '…' | '•' | '-' | '_'))
}
