//! Keeps a conversation within the model's context window, and notices when a server cut it.
//!
//! We have no tokenizer, so we keep a high estimate to budget with, and low ones to hold against
//! the count that the server reports. A server that reports fewer tokens than the text can
//! possibly have has dropped some of it.

use serde::{Deserialize, Serialize};

/// This is cautious. pi reckons with 3.5, but dense code and other scripts take more tokens.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
/// How full the window may be at the start of a round. The rest is for tools and the answer.
const PROMPT_PERCENT: usize = 65;
/// How much of the window the tools must leave for the answer.
const ANSWER_PERCENT: usize = 15;
/// A small window leaves more: this many tokens, or a quarter of it if that is less.
const SMALL_WINDOW_ANSWER_TOKENS: usize = 2048;

/// No server has a smaller window, so a count below this is a placeholder.
const SMALLEST_REAL_COUNT: usize = 500;
/// How far a count may fall short of our lower bound before we call it a cut.
const COUNT_TOLERANCE: usize = 200;
/// Most self-hosted servers have a window that is a multiple of this.
const WINDOW_STEP: usize = 2048;

/// Whether a round that starts with this many tokens leaves room for tools and the answer.
pub(crate) fn fits(tokens: usize, window: Option<usize>) -> bool {
    window.is_none_or(|window| tokens <= window / 100 * PROMPT_PERCENT)
}

/// The length of a conversation, in tokens. A session's checkpoint keeps it for the next round.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TokenBounds {
    /// No tokenizer gives fewer.
    least: usize,
    /// Most tokenizers give about this many, or more.
    likely: usize,
    /// What the server reported for the last request, or zero.
    reported: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WindowUse {
    /// The window in tokens, once pi has said.
    pub window: Option<usize>,
    /// The high estimate of the conversation.
    pub tokens: usize,
    pub bounds: TokenBounds,
}

impl WindowUse {
    /// Counts text that the model is sent.
    pub(crate) fn add(&mut self, text: &str) {
        let words = count_words(text);
        self.tokens += text.len() / BYTES_PER_TOKEN;
        self.bounds.least += (words * 9 / 10).min(text.len() / 6);
        self.bounds.likely += words.max(text.len() / 4);
    }

    /// How many bytes the tools may still answer with.
    pub(crate) fn bytes_for_tools(&self) -> usize {
        let Some(window) = self.window else {
            return usize::MAX;
        };
        let for_answer = SMALL_WINDOW_ANSWER_TOKENS
            .min(window / 4)
            .max(window / 100 * ANSWER_PERCENT);
        let left = window.saturating_sub(self.tokens + for_answer);
        left.saturating_mul(BYTES_PER_TOKEN)
    }

    /// The output limit to ask for where pi would ask for less.
    pub(crate) fn tokens_for_answer(&self) -> usize {
        let left = self.window.unwrap_or(0).saturating_sub(self.tokens);
        left.min(2 * SMALL_WINDOW_ANSWER_TOKENS)
    }

    /// Whether a server that reports reading this many tokens has dropped some.
    pub(crate) fn was_cut_to(&self, reported: usize, is_self_hosted: bool) -> bool {
        if reported < SMALLEST_REAL_COUNT {
            return false;
        }
        if reported + COUNT_TOLERANCE < self.bounds.least {
            return true;
        }
        // A slighter cut shows as a count that stops at a round number, or that no longer grows.
        let is_round = is_window_size(reported) || is_window_size(reported + 1);
        let is_stuck = reported == self.bounds.reported && reported >= WINDOW_STEP;
        is_self_hosted && reported < self.bounds.likely && (is_round || is_stuck)
    }

    /// Whether an answer ended because the request had taken most of the window, as it does when
    /// the text has far more tokens than we reckon.
    pub(crate) fn left_no_room(&self, input_tokens: usize, output_tokens: usize) -> bool {
        let total = input_tokens.saturating_add(output_tokens);
        let is_full = self.window.is_some_and(|window| total >= window / 100 * 97);
        is_full && !fits(input_tokens, self.window)
    }

    /// Takes the server's counts for a request that it read whole.
    pub(crate) fn record(&mut self, input_tokens: usize, output_tokens: usize) {
        self.tokens = self.tokens.max(input_tokens).saturating_add(output_tokens);
        if input_tokens < SMALLEST_REAL_COUNT {
            return;
        }
        // Only a first count is a sure base. Later ones include the model's own reasoning, which
        // a provider may rightly drop again.
        if self.bounds.reported == 0 {
            self.bounds.least = input_tokens;
            self.bounds.likely = input_tokens;
        }
        self.bounds.reported = input_tokens;
    }

    /// The window to plan with after the server refused this conversation as too long. It is
    /// always smaller than the present one, so that trying again comes to an end.
    pub(crate) fn window_after_refusal(&self) -> usize {
        self.tokens.min(self.window.unwrap_or(usize::MAX)) / 5 * 4
    }

    /// The window to plan with after the server cut this conversation to `reported` tokens.
    pub(crate) fn window_after_cut(&self, reported: usize) -> usize {
        let longest_read = reported.max(self.bounds.reported);
        longest_read.min(self.window_after_refusal())
    }
}

/// Whether somebody could have chosen this number as a server's window.
fn is_window_size(tokens: usize) -> bool {
    tokens.is_multiple_of(WINDOW_STEP) || (tokens > WINDOW_STEP && tokens.is_multiple_of(1000))
}

#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Space,
    Letter,
    Digit,
    Symbol,
}

/// Counts the runs of letters, of digits and of symbols. Tokenizers split text into these before
/// anything else, so each takes at least one token, but a symbol may join the word after it.
fn count_words(text: &str) -> usize {
    let mut count = 0;
    let mut previous = CharClass::Space;
    for c in text.chars() {
        let class = match c {
            _ if c.is_whitespace() => CharClass::Space,
            _ if c.is_alphabetic() => CharClass::Letter,
            _ if c.is_numeric() => CharClass::Digit,
            _ => CharClass::Symbol,
        };
        let joins_symbol = previous == CharClass::Symbol && class == CharClass::Letter;
        if class != previous && class != CharClass::Space && !joins_symbol {
            count += 1;
        }
        previous = class;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "+    total = total + compute(row[3], 17)\n";

    fn holding(text: &str) -> WindowUse {
        let mut used = WindowUse {
            window: Some(128_000),
            ..WindowUse::default()
        };
        used.add(text);
        used
    }

    #[test]
    fn a_count_that_is_too_low_or_stops_at_a_round_number_is_a_cut() {
        let used = holding(&LINE.repeat(1000));
        assert!(used.was_cut_to(5000, false));
        assert!(used.was_cut_to(8192, true));
        assert!(used.was_cut_to(8191, true));
        assert!(used.was_cut_to(8000, true));
        assert!(!used.was_cut_to(8192, false));
        assert!(!used.was_cut_to(8300, true));
        assert!(!used.was_cut_to(0, true), "some servers report nothing");
        assert_eq!(used.window_after_cut(8192), 8192);
    }

    #[test]
    fn text_that_takes_few_tokens_is_not_taken_for_a_cut() {
        let padded = format!("+{}name {}\n", " ".repeat(80), "=".repeat(80)).repeat(500);
        assert!(!holding(&padded).was_cut_to(2500, true));
    }

    #[test]
    fn a_later_count_must_have_grown_by_what_was_added() {
        let mut used = holding(&LINE.repeat(200));
        used.record(3010, 50);
        used.add(&LINE.repeat(20));
        assert!(used.was_cut_to(3010, true));
        assert!(!used.was_cut_to(3250, true));
        used.add(&LINE.repeat(200));
        assert!(used.was_cut_to(3500, false));
    }

    #[test]
    fn the_tools_leave_room_for_the_answer_in_a_small_window() {
        let mut used = WindowUse {
            window: Some(8192),
            tokens: 5000,
            ..WindowUse::default()
        };
        used.add(&"x".repeat(used.bytes_for_tools()));
        assert_eq!(used.bytes_for_tools(), 0);
        assert_eq!(used.tokens_for_answer(), 2048);
    }
}
