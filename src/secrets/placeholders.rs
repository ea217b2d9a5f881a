//! Tells real values from those that somebody typed to stand for one.

use super::{randomness, scan};
use crate::base::text;

const PLACEHOLDER_WORDS: &str = "example sample placeholder dummy fake mock test your xxxx \
    redacted masked change replace insert invalid notreal";

/// A generated value almost never holds this many characters that repeat or count up.
const PATTERN_LENGTH: usize = 7;
/// In a longer text, chance spells a placeholder word too often.
const JUDGED_BYTES: usize = 200;

/// Whether the value is so surely a machine's output that it may block a commit.
pub(crate) fn is_generated(value: &str) -> bool {
    let value = text::prefix(value, JUDGED_BYTES);
    // An AWS key id is so short that its capitals can pass for words.
    let reads_as_words = scan::has_small_letter(value) && !randomness::is_random(value);
    randomness::distinct_bytes(value) >= (value.len() / 3).min(10)
        && !reads_as_words
        && !has_pattern(value)
        && !has_placeholder_word(value)
}

/// Only `word`, `Word` and `WORD` count, since chance spells short words in mixed case too often.
pub(crate) fn has_placeholder_word(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    for word in PLACEHOLDER_WORDS.split(' ') {
        for (at, _) in lower.match_indices(word) {
            let written = &value[at..at + word.len()];
            if written[1..] == word[1..] || !scan::has_small_letter(written) {
                return true;
            }
        }
    }
    false
}

/// Whether it lists characters in order, as an encoder's alphabet and a program's options do.
pub(crate) fn is_alphabet(value: &str) -> bool {
    let mut lower = value.to_ascii_lowercase();
    lower.retain(|c| c.is_ascii_alphanumeric());
    let descents = lower.as_bytes().windows(2).filter(|pair| pair[0] > pair[1]);
    lower.len() >= 16 && descents.count() * 8 < lower.len() || lower.contains("qwertyuiop")
}

/// Finds runs such as `0000000`, `1234567`, `aBcDeFg` and `a1b2c3d4e5`.
fn has_pattern(value: &str) -> bool {
    let bytes = value.to_ascii_lowercase().into_bytes();
    has_steps(&bytes, 1, 0) || has_steps(&bytes, 1, 1) || has_steps(&bytes, 2, 1)
}

/// Whether, for a long stretch, each byte is `step` more than the one `distance` before it.
fn has_steps(bytes: &[u8], distance: usize, step: u8) -> bool {
    let mut length = 1;
    for window in bytes.windows(distance + 1) {
        if window[distance] == window[0].wrapping_add(step) {
            length += 1;
        } else {
            length = 1;
        }
        if length >= PATTERN_LENGTH {
            return true;
        }
    }
    false
}
