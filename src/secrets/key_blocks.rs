//! Private keys: lines of base64, with or without the markers around them.
//!
//! Only the base64 is hidden. Quotes, indentation and any code between the markers stay.

use std::ops::Range;

use super::scan::{self, is_base64, is_blank, is_quote, run_end, run_start};
use super::{Detection, UNKNOWN_LINE, marks, placeholders, randomness};

pub(crate) const KIND: &str = "private key";

/// The most text between two parts of one key: its headers, or code that joins string literals.
const LONGEST_GAP: usize = 240;
/// PEM wraps at 64, OpenSSH at 70 and MIME at 76. A patch puts a sign in front.
const LINE_WIDTHS: [usize; 6] = [64, 65, 70, 71, 76, 77];
/// The length of an Ed25519 key in PKCS #8.
const SHORTEST_KEY: usize = 64;
/// So much of a key blocks even where its end is not in sight.
const ENOUGH_OF_A_KEY: usize = 256;
const PUTTY_START: &str = "Private-Lines:";
const PUTTY_END: &str = "Private-MAC:";

#[derive(Default)]
pub(crate) struct KeyBlocks {
    pub private: Vec<Detection>,
    /// The base64 of certificates, public keys and signatures, in order.
    pub public: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Armor {
    BeginPrivate,
    /// A certificate, a public key or a signature starts.
    BeginOther,
    EndPrivate,
    EndOther,
}

pub(crate) fn find(text: &str) -> KeyBlocks {
    if !may_hold_key(text) {
        return KeyBlocks::default();
    }
    let mut search = KeySearch {
        text,
        found: KeyBlocks::default(),
        key: PartialKey::default(),
        public_until: 0,
    };
    let mut at = 0;
    while at < text.len() {
        at = search.step(at);
    }
    search.finish_key(None);
    search.found
}

/// A quick test that spares most files the search.
fn may_hold_key(text: &str) -> bool {
    let signs = ["PRIVATE KEY", "-BEGIN ", PUTTY_START, PUTTY_END, "\\/"];
    signs.iter().any(|sign| text.contains(sign))
        || scan::next_long_run(text, 0, LINE_WIDTHS[0], is_base64).is_some()
}

struct KeySearch<'a> {
    text: &'a str,
    found: KeyBlocks,
    key: PartialKey,
    /// Base64 that starts before this belongs to a certificate or the like.
    public_until: usize,
}

impl KeySearch<'_> {
    /// Reads what stands at `at`, and returns where to go on.
    fn step(&mut self, at: usize) -> usize {
        if self.key.is_open() && at > self.key.reached + LONGEST_GAP {
            self.finish_key(None);
        }
        if let Some((armor, end)) = armor_at(self.text, at) {
            self.read_armor(armor, at..end);
            return end;
        }
        let rest = &self.text.as_bytes()[at..];
        if is_base64(rest[0]) {
            let end = base64_end(self.text, at);
            self.read_base64(at..end);
            return end;
        }
        match rest {
            [b'\\', b'n' | b'r' | b't', ..] => return at + 2,
            // A key that is masked already takes nothing more with it.
            [b'[', ..] if marks::starts_with_mark(&self.text[at..]) => self.finish_key(None),
            // The lines that a patch does not show may hold the end of the certificate.
            _ if rest.starts_with(UNKNOWN_LINE.as_bytes()) => self.public_until = 0,
            _ => {}
        }
        at + 1
    }

    fn read_armor(&mut self, armor: Armor, range: Range<usize>) {
        if armor == Armor::EndPrivate {
            self.key.take_last_line(self.text, range.start);
            self.finish_key(Some(range.start));
        } else {
            self.finish_key(None);
        }
        self.public_until = 0;
        if armor == Armor::BeginOther {
            self.public_until = range.end + LONGEST_GAP;
        }
        if armor == Armor::BeginPrivate {
            self.key.header = Some(range.start);
            self.key.reached = range.end;
        }
    }

    fn read_base64(&mut self, run: Range<usize>) {
        if starts_der_certificate(&self.text[run.clone()]) && self.key.header.is_none() {
            self.public_until = run.end;
        }
        if run.start >= self.public_until {
            self.key.offer(self.text, run);
            return;
        }
        if LINE_WIDTHS.contains(&run.len()) {
            self.public_until = run.end + LONGEST_GAP;
        }
        if run.len() >= LINE_WIDTHS[0] || stands_alone(self.text, &run) {
            self.found.public.push(run);
        }
    }

    fn finish_key(&mut self, footer: Option<usize>) {
        let key = std::mem::take(&mut self.key);
        if key.pieces.is_empty() {
            return;
        }
        self.found.private.push(Detection {
            kind: KIND,
            blocks_unless_allowed_in: key.blocking_range(self.text, footer),
            pieces: key.pieces,
        });
    }
}

fn armor_at(text: &str, at: usize) -> Option<(Armor, usize)> {
    let rest = &text.as_bytes()[at..];
    match rest[0] {
        b'-' if rest.starts_with(b"-BEGIN ") || rest.starts_with(b"-END ") => pem_armor(text, at),
        b'P' if rest.starts_with(PUTTY_START.as_bytes()) => {
            Some((Armor::BeginPrivate, at + PUTTY_START.len()))
        }
        b'P' if rest.starts_with(PUTTY_END.as_bytes()) => {
            Some((Armor::EndPrivate, at + PUTTY_END.len()))
        }
        _ => None,
    }
}

fn pem_armor(text: &str, at: usize) -> Option<(Armor, usize)> {
    let end = run_end(text, at + 1, |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    });
    if !text[end..].starts_with('-') {
        return None;
    }
    let label = &text[at..end];
    let armor = match (label.starts_with("-BEGIN"), label.contains("PRIVATE KEY")) {
        (true, true) => Armor::BeginPrivate,
        (true, false) => Armor::BeginOther,
        (false, true) => Armor::EndPrivate,
        (false, false) => Armor::EndOther,
    };
    Some((armor, end))
}

/// Some JSON writers escape each slash.
fn base64_end(text: &str, from: usize) -> usize {
    let mut end = run_end(text, from, is_base64);
    while text[end..].starts_with("\\/") {
        end = run_end(text, end + 1, is_base64);
    }
    end
}

/// The key that is being read.
#[derive(Default)]
struct PartialKey {
    /// Where its header starts, if that was seen.
    header: Option<usize>,
    pieces: Vec<Range<usize>>,
    /// The number of characters in `pieces`.
    length: usize,
    /// The number of those that are in lines which look generated.
    generated_length: usize,
    /// The longest short run since the last full line. If the footer follows, it ends the key.
    last_line: Option<Range<usize>>,
    /// The end of the header or of the last piece.
    reached: usize,
}

impl PartialKey {
    fn is_open(&self) -> bool {
        self.header.is_some() || !self.pieces.is_empty()
    }

    /// Takes a run of base64 if it is part of a key.
    fn offer(&mut self, text: &str, run: Range<usize>) {
        if !self.is_open() && run.len() < LINE_WIDTHS[0] {
            return;
        }
        let value = &text[run.clone()];
        let is_alone = stands_alone(text, &run);
        if self.is_key_material(value, is_alone) || is_alone && self.is_padded_end(value) {
            if placeholders::is_generated(value) {
                self.generated_length += value.len();
            }
            self.push(text, run);
            return;
        }
        let is_longest = self
            .last_line
            .as_ref()
            .is_none_or(|last| last.len() < run.len());
        if is_alone && is_longest && value.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
            self.last_line = Some(run);
        }
    }

    /// After a header, less proof is needed. With none, only a line of a key's width starts one.
    fn is_key_material(&self, value: &str, is_alone: bool) -> bool {
        let is_random = scan::has_both_cases(value) && randomness::is_random(value);
        let width = value.len() - value.matches('\\').count();
        let is_full_line = is_alone && LINE_WIDTHS.contains(&width);
        let is_short_line = is_alone && value.len() >= 16;
        if self.header.is_some() {
            return is_full_line
                || is_random && value.len() >= 40
                || is_short_line && (is_random || scan::has_letter_and_digit(value));
        }
        if self.is_open() {
            return is_short_line && is_random;
        }
        is_full_line && is_random && !placeholders::is_alphabet(value)
    }

    fn is_padded_end(&self, value: &str) -> bool {
        !self.pieces.is_empty()
            && value.len() >= 4
            && value.ends_with('=')
            && (self.length + value.len()).is_multiple_of(4)
    }

    fn push(&mut self, text: &str, run: Range<usize>) {
        self.length += run.len();
        self.reached = run.end;
        self.last_line = None;
        match self.pieces.last_mut() {
            Some(last) if only_separates(&text[last.end..run.start]) => last.end = run.end,
            _ => self.pieces.push(run),
        }
    }

    /// Adds the short last line before the footer that starts at `footer`.
    fn take_last_line(&mut self, text: &str, footer: usize) {
        let line = if self.is_open() {
            self.last_line.take()
        } else {
            run_before(text, footer)
        };
        if let Some(line) = line
            && self.can_end_with(&text[line.clone()])
        {
            self.push(text, line);
        }
    }

    fn can_end_with(&self, value: &str) -> bool {
        if value.ends_with('=') {
            return true;
        }
        let is_random = randomness::is_somewhat_random(value);
        let is_word = value.len() > 3 && value.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_name = value.len() >= 12 && !is_random && !scan::has_digit(value);
        let has_whole_groups =
            value.len().is_multiple_of(4) || (self.length + value.len()).is_multiple_of(4);
        !is_word && !is_name && (has_whole_groups || value.len() >= 8 && is_random)
    }

    /// If the key is real enough to block, the range in which an allow marker counts.
    fn blocking_range(&self, text: &str, footer: Option<usize>) -> Option<Range<usize>> {
        let header = self.header?;
        let end = footer.unwrap_or(self.reached);
        let written = &text[header..end];
        // A manual shows the start and the end of a key, with dots in place of the rest.
        if written.contains("...") {
            return None;
        }
        let needed = if footer.is_some() && !written.contains(UNKNOWN_LINE) {
            SHORTEST_KEY
        } else {
            ENOUGH_OF_A_KEY
        };
        if self.generated_length < needed {
            return None;
        }
        // A key file has no room for a comment on the header's line, so the line above counts too.
        let line_start = header - scan::line_before(text, header).len();
        Some(line_start.saturating_sub(1)..end)
    }
}

/// Whether only spaces and spelled-out line ends stand between two lines of a key.
fn only_separates(gap: &str) -> bool {
    gap.bytes().all(|byte| b" \\nr".contains(&byte))
}

/// A certificate is a long DER sequence whose first field is another one. XML gives it no header.
fn starts_der_certificate(value: &str) -> bool {
    value.len() >= LINE_WIDTHS[0] && value.starts_with("MII") && &value[6..9] == "CCA"
}

/// The base64 that ends the line above a footer, in a patch that shows no more of the key.
fn run_before(text: &str, footer: usize) -> Option<Range<usize>> {
    let mut end = run_start(text, footer, |byte| byte == b'-');
    end = run_start(text, end, |byte| {
        byte.is_ascii_whitespace() || is_quote(byte) || b"+,".contains(&byte)
    });
    while scan::follows_escape(text, end) {
        end -= 2;
    }
    let mut start = run_start(text, end, is_base64);
    if start < end && scan::follows_escape(text, start + 1) {
        start += 1;
    }
    let run = start..end;
    if run.len() < 4 || !stands_alone(text, &run) {
        return None;
    }
    Some(run)
}

/// Whether the run fills its line or its string literal, but for indentation and comment signs.
fn stands_alone(text: &str, run: &Range<usize>) -> bool {
    let bytes = text.as_bytes();
    let rest = &bytes[run_end(text, run.end, is_blank)..];
    if rest.starts_with(b"-----") {
        return true;
    }
    let lead = run_start(text, run.start, |byte| {
        is_blank(byte) || b"#*>-;".contains(&byte)
    });
    let opens = matches!(bytes[..lead], [] | [.., b'\n'] | [.., b'/', b'/'])
        || scan::follows_escape(text, lead)
        || text[..run.start].ends_with(['"', '\'', '`']);
    let next = rest.first().copied().unwrap_or(b'\n');
    opens && (is_quote(next) || b"\r\n\\".contains(&next))
}
