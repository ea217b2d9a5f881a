//! Keeps a conversation within the model's context window.
//!
//! We have no tokenizer, so we budget with a high estimate and with the counts that the server
//! reports. These only choose the size of parts. Whether a diff was read is for its mark to show.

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

/// Whether a round that starts with this many tokens leaves room for tools and the answer.
pub(crate) fn fits(tokens: usize, window: Option<usize>) -> bool {
    window.is_none_or(|window| tokens <= window / 100 * PROMPT_PERCENT)
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WindowUse {
    /// The window in tokens, once pi has said.
    pub window: Option<usize>,
    /// The high estimate of the conversation.
    pub tokens: usize,
    /// The most that the server has reported reading in one request.
    longest_read: Option<usize>,
}

impl WindowUse {
    /// Counts text that the model is sent.
    pub(crate) fn add(&mut self, text: &str) {
        self.tokens += text.len() / BYTES_PER_TOKEN;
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

    /// Whether the server reports so few tokens that smaller parts are worth a try.
    pub(crate) fn seems_cut(&self) -> bool {
        self.longest_read.is_some_and(|read| read < self.tokens / 2)
    }

    /// Whether an answer ended because the request had taken most of the window, as it does when
    /// the text has far more tokens than we reckon.
    pub(crate) fn left_no_room(&self, input_tokens: usize, output_tokens: usize) -> bool {
        let total = input_tokens.saturating_add(output_tokens);
        let is_full = self.window.is_some_and(|window| total >= window / 100 * 97);
        is_full && !fits(input_tokens, self.window)
    }

    /// Takes the server's counts for a request.
    pub(crate) fn record(&mut self, input_tokens: usize, output_tokens: usize) {
        self.tokens = self.tokens.max(input_tokens).saturating_add(output_tokens);
        if input_tokens >= SMALLEST_REAL_COUNT {
            self.longest_read = self.longest_read.max(Some(input_tokens));
        }
    }

    /// The window to plan with after the server refused this conversation as too long. It is
    /// always smaller than the present one, so that trying again comes to an end.
    pub(crate) fn window_after_refusal(&self) -> usize {
        self.tokens.min(self.window.unwrap_or(usize::MAX)) / 5 * 4
    }

    /// The window to plan with after the server may have dropped some of this conversation.
    pub(crate) fn window_after_cut(&self) -> usize {
        self.window_after_refusal()
            .min(self.longest_read.unwrap_or(usize::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_cut_the_window_is_the_most_that_was_read() {
        let mut used = WindowUse::default();
        used.add(&"x".repeat(90_000));
        used.record(0, 0);
        assert_eq!((used.seems_cut(), used.window_after_cut()), (false, 24_000));
        used.record(8192, 0);
        used.record(5000, 0);
        assert_eq!((used.seems_cut(), used.window_after_cut()), (true, 8192));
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
