//! The mark, by which a model shows that a diff reached it.
//!
//! Servers silently drop the start of a long prompt, or whole old messages. So each message that
//! carries a diff opens with a line that nobody could guess, and a decision must repeat it.

use crate::base::ids;
use crate::masked;
use crate::masked::Masked;

const LABEL: &str = "Mark: ";
const LENGTH: usize = 6;
/// None of these is mistaken for another, and with no digit a mark is never read as a number.
const LETTERS: [char; 16] = [
    'B', 'C', 'D', 'F', 'G', 'H', 'J', 'K', 'M', 'N', 'P', 'R', 'S', 'T', 'W', 'X',
];

/// The message with its mark above it.
pub(crate) fn above(message: &Masked) -> Masked {
    let mut mark = Masked::default();
    for digit in ids::digest([message]).chars().take(LENGTH) {
        mark.push(LETTERS[digit.to_digit(16).unwrap_or(0) as usize]);
    }
    masked!("{}{}\n{}", LABEL, mark, message)
}

/// The mark that a message opens with.
pub(crate) fn of(message: &str) -> Option<&str> {
    message.strip_prefix(LABEL)?.get(..LENGTH)
}

/// Whether a model's words are this mark, perhaps with its label or in small letters.
pub(crate) fn is_repeated(mark: &str, words: &str) -> bool {
    let mut words = words.split(|c: char| !c.is_alphanumeric());
    words
        .rfind(|word| !word.is_empty())
        .is_some_and(|word| word.eq_ignore_ascii_case(mark))
}
