//! Private keys: lines of base64, with or without the markers around them.
//!
//! Only the base64 is hidden. Quotes, indentation and any code between the markers stay.

use std::ops::Range;

use super::shape::{self, is_base64, is_blank, is_quote, run_end, run_start};
use super::{Hit, UNKNOWN_LINE};

/// The most text between two parts of one key: armour headers, or the code that joins string literals.
const LONGEST_GAP: usize = 240;
/// PEM wraps at 64, OpenSSH at 70 and MIME at 76. A patch puts a sign in front.
const LINE_WIDTHS: [usize; 6] = [64, 65, 70, 71, 76, 77];
/// An Ed25519 key in PKCS #8.
const SHORTEST_KEY: usize = 64;
/// So much of a key blocks even where its end is not in sight.
const ENOUGH_OF_A_KEY: usize = 256;
/// Every base64 encoder holds a literal that is as wide as a key's line.
const START_OF_ALPHABET: &str = "ABCDEFGHIJ";

enum Marker {
    BeginPrivate,
    /// A certificate, a public key or a signature.
    BeginOther,
    EndPrivate,
    EndOther,
}

/// The key that is being read.
#[derive(Default)]
struct Key {
    /// Where its header starts, if it was seen.
    header: Option<usize>,
    pieces: Vec<Range<usize>>,
    /// The characters in `pieces`, and those of them in lines that look random.
    length: usize,
    random_length: usize,
    /// The longest short run since the last full line: the key's last line, if the end marker follows.
    tail: Option<Range<usize>>,
    /// The end of the header or of the last piece.
    reached: usize,
}

pub fn find(text: &str) -> Vec<Hit> {
    let bytes = text.as_bytes();
    let mut hits = Vec::new();
    let mut key = Key::default();
    let mut public_until = 0;
    let mut at = 0;
    while at < bytes.len() {
        if key.is_open() && at > key.reached + LONGEST_GAP {
            hits.extend(std::mem::take(&mut key).finish(text, None));
        }
        if let Some((marker, end)) = marker_at(text, at) {
            let mut ended = std::mem::take(&mut key);
            public_until = 0;
            match marker {
                Marker::BeginPrivate => {
                    key = Key {
                        header: Some(at),
                        reached: end,
                        ..Key::default()
                    }
                }
                Marker::BeginOther => public_until = end + LONGEST_GAP,
                Marker::EndPrivate => ended.take_tail(text, at),
                Marker::EndOther => {}
            }
            hits.extend(ended.finish(text, matches!(marker, Marker::EndPrivate).then_some(at)));
            at = end;
        } else if is_base64(bytes[at]) {
            let run = at..base64_end(text, at);
            if at >= public_until {
                key.offer(text, run.clone());
            } else if LINE_WIDTHS.contains(&run.len()) {
                public_until = run.end + LONGEST_GAP;
            }
            at = run.end;
        } else {
            // A fragment's unknown lines may hold the end of the certificate.
            if bytes[at..].starts_with(UNKNOWN_LINE.as_bytes()) {
                public_until = 0;
            }
            at += if matches!(bytes[at..], [b'\\', b'n' | b'r' | b't', ..]) {
                2
            } else {
                1
            };
        }
    }
    hits.extend(key.finish(text, None));
    hits
}

fn marker_at(text: &str, at: usize) -> Option<(Marker, usize)> {
    let rest = &text.as_bytes()[at..];
    match rest[0] {
        b'-' if rest.starts_with(b"-BEGIN ") || rest.starts_with(b"-END ") => {
            let end = run_end(text, at + 1, |byte| {
                byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
            });
            let marker = match (rest[1] == b'B', text[at..end].contains("PRIVATE KEY")) {
                (true, true) => Marker::BeginPrivate,
                (true, false) => Marker::BeginOther,
                (false, true) => Marker::EndPrivate,
                (false, false) => Marker::EndOther,
            };
            text[end..].starts_with('-').then_some((marker, end))
        }
        // PuTTY's format.
        b'P' if rest.starts_with(b"Private-Lines:") => {
            Some((Marker::BeginPrivate, at + "Private-Lines:".len()))
        }
        b'P' if rest.starts_with(b"Private-MAC:") => {
            Some((Marker::EndPrivate, at + "Private-MAC:".len()))
        }
        _ => None,
    }
}

/// Some JSON writers escape each slash.
fn base64_end(text: &str, from: usize) -> usize {
    let mut end = run_end(text, from, is_base64);
    while text[end..].starts_with("\\/") {
        end = run_end(text, end + 1, is_base64);
    }
    end
}

impl Key {
    fn is_open(&self) -> bool {
        self.header.is_some() || !self.pieces.is_empty()
    }

    fn offer(&mut self, text: &str, run: Range<usize>) {
        if !self.is_open() && run.len() < LINE_WIDTHS[0] {
            return;
        }
        let value = &text[run.clone()];
        let alone = stands_alone(text, &run);
        let random = shape::has_both_cases(value) && !shape::is_wordy(value);
        let has_digit = shape::has_letter_and_digit(value);
        let full_line = alone && LINE_WIDTHS.contains(&(value.len() - value.matches('\\').count()));
        let is_material = if self.header.is_some() {
            full_line
                || random && value.len() >= 40
                || alone && value.len() >= 16 && (random || has_digit)
        } else if self.is_open() {
            alone && value.len() >= 16 && random || starts_der_key(value)
        } else {
            full_line && random && !value.contains(START_OF_ALPHABET) || starts_der_key(value)
        };
        let padded = alone && value.len() >= 4 && value.ends_with('=') && !self.pieces.is_empty();
        if is_material || padded && (self.length + value.len()).is_multiple_of(4) {
            self.random_length += if shape::is_generated(value) {
                value.len()
            } else {
                0
            };
            self.push(text, run);
        } else if alone && value.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
            self.tail = self
                .tail
                .take()
                .filter(|tail| tail.len() >= run.len())
                .or(Some(run));
        }
    }

    fn push(&mut self, text: &str, run: Range<usize>) {
        self.length += run.len();
        self.reached = run.end;
        self.tail = None;
        let only_separates = |gap: &str| gap.bytes().all(|byte| b" \\nr".contains(&byte));
        match self.pieces.last_mut() {
            Some(last) if only_separates(&text[last.end..run.start]) => last.end = run.end,
            _ => self.pieces.push(run),
        }
    }

    /// Adds the short last line before the end marker at `marker`.
    fn take_tail(&mut self, text: &str, marker: usize) {
        let tail = if self.is_open() {
            self.tail.take()
        } else {
            run_before(text, marker)
        };
        let fits = |tail: &Range<usize>| {
            let value = &text[tail.clone()];
            let whole_groups =
                value.len().is_multiple_of(4) || (self.length + value.len()).is_multiple_of(4);
            let is_plain_word =
                value.len() > 3 && value.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_name = is_plain_word
                || value.len() >= 12
                    && shape::is_wordy(value)
                    && !shape::has_letter_and_digit(value);
            value.ends_with('=')
                || !is_name && (whole_groups || value.len() >= 8 && !shape::is_wordy(value))
        };
        if let Some(tail) = tail.filter(fits) {
            self.push(text, tail);
        }
    }

    fn finish(self, text: &str, end_marker: Option<usize>) -> Option<Hit> {
        let last = self.pieces.last()?.end;
        let blocks_unless_allowed_in = self.header.and_then(|header| {
            let end = end_marker.unwrap_or(last);
            let whole = end_marker.is_some()
                && !text[header..end].contains("...")
                && !text[header..end].contains(UNKNOWN_LINE);
            let enough = if whole { SHORTEST_KEY } else { ENOUGH_OF_A_KEY };
            // A key file has no room for a comment on the header's line, so the line above counts too.
            let nearby = header.saturating_sub(LONGEST_GAP);
            let line_above = text.as_bytes()[nearby..header]
                .iter()
                .rposition(|&byte| byte == b'\n');
            (self.random_length >= enough).then(|| line_above.map_or(header, |at| nearby + at)..end)
        });
        Some(Hit {
            kind: "private key",
            pieces: self.pieces,
            blocks_unless_allowed_in,
        })
    }
}

/// A whole key on one line: a long DER sequence whose first field is version 0.
fn starts_der_key(value: &str) -> bool {
    value.len() > ENOUGH_OF_A_KEY && value.starts_with("MII") && &value[6..9] == "IBA"
}

/// The base64 that ends the line above a marker, in a fragment that shows no more of the key.
fn run_before(text: &str, marker: usize) -> Option<Range<usize>> {
    let mut end = run_start(text, marker, |byte| byte == b'-');
    end = run_start(text, end, |byte| {
        byte.is_ascii_whitespace() || is_quote(byte) || b"+,".contains(&byte)
    });
    while shape::follows_escape(text, end) {
        end -= 2;
    }
    let start = run_start(text, end, is_base64);
    let run = start + usize::from(start < end && shape::follows_escape(text, start + 1))..end;
    (run.len() >= 4 && stands_alone(text, &run)).then_some(run)
}

/// Whether the run fills its line or its string literal, but for indentation and comment signs.
fn stands_alone(text: &str, run: &Range<usize>) -> bool {
    let bytes = text.as_bytes();
    let lead = run_start(text, run.start, |byte| {
        is_blank(byte) || b"#*>-;".contains(&byte)
    });
    let opens = matches!(bytes[..lead], [] | [.., b'\n'] | [.., b'/', b'/'])
        || shape::follows_escape(text, lead)
        || bytes[..run.start]
            .last()
            .is_some_and(|&byte| is_quote(byte));
    let rest = &bytes[run_end(text, run.end, is_blank)..];
    let before_marker = rest.starts_with(b"-----");
    before_marker
        || opens
            && rest
                .first()
                .is_none_or(|&byte| is_quote(byte) || b"\r\n\\".contains(&byte))
}
