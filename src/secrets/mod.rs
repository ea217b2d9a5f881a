//! Finds credentials in text, and masks them. `docs/credentials.md` states the rules.
//!
//! Each detector is one pass over the bytes with nothing to compile first, since every review pays for it.

mod file_kinds;
mod key_blocks;
mod named_values;
mod shape;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod value_files;

use std::borrow::Cow;
use std::ops::Range;

pub use file_kinds::can_hold_comment;
pub use value_files::holds_values;

pub const MASK: &str = "[masked]";
/// How messages refer to the mark that stands in place of a value.
pub const MARK: &str = "[masked:…]";
/// Stands for each line that a patch does not show.
const UNKNOWN_LINE: &str = "…";
const ALLOW_MARKERS: [&str; 2] = ["pi-review:allow", "gitleaks:allow"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    /// For people: "GitHub token", "private key".
    pub kind: &'static str,
    /// The bytes of the value. It may span lines.
    pub range: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: u32,
    /// It is almost surely real, and no allow marker covers it.
    pub blocks: bool,
}

/// What one detector saw. Hits of different detectors may overlap.
struct Hit {
    kind: &'static str,
    /// The bytes to hide: in order, at least one, and none holding a line end.
    pieces: Vec<Range<usize>>,
    /// Set when it should block: the stretch of text on whose lines an allow marker lifts that.
    blocks_unless_allowed_in: Option<Range<usize>>,
}

impl Hit {
    fn new(kind: &'static str, value: Range<usize>, blocks: bool) -> Self {
        Self {
            kind,
            blocks_unless_allowed_in: blocks.then(|| value.clone()),
            pieces: vec![value],
        }
    }

    fn range(&self) -> Range<usize> {
        self.pieces[0].start..self.pieces[self.pieces.len() - 1].end
    }
}

/// The secrets in a text, in order and not overlapping.
///
/// `path` is the file's name within the repository, or empty for prose.
pub fn find(path: &str, text: &str) -> Vec<Secret> {
    let mut hits = detect(path, text);
    if hits.is_empty() {
        return Vec::new();
    }
    hits.sort_by_key(|hit| hit.range().start);
    let lines = Lines::of(text);
    let mut secrets: Vec<Secret> = Vec::new();
    for hit in hits {
        let (kind, range) = (hit.kind, hit.range());
        let blocks = hit
            .blocks_unless_allowed_in
            .is_some_and(|stretch| !lines.allow(stretch));
        match secrets.last_mut() {
            Some(last) if range.start < last.range.end => {
                last.range.end = last.range.end.max(range.end);
                if blocks && !last.blocks {
                    (last.kind, last.blocks) = (kind, true);
                }
            }
            _ => secrets.push(Secret {
                kind,
                line: lines.number(range.start),
                range,
                blocks,
            }),
        }
    }
    secrets
}

/// The text with `[masked]` in place of each secret, on each line that holds a part of it. Lines keep their numbers.
pub fn mask<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let mut pieces: Vec<_> = detect(path, text)
        .into_iter()
        .flat_map(|hit| hit.pieces)
        .collect();
    if pieces.is_empty() {
        return Cow::Borrowed(text);
    }
    pieces.sort_by_key(|piece| piece.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for piece in pieces {
        if piece.start >= done {
            masked.push_str(&text[done..piece.start]);
            masked.push_str(MASK);
        }
        done = done.max(piece.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

/// Whether a value in the text was masked.
pub fn has_mark(text: &str) -> bool {
    text.contains("[masked")
}

/// The most specific detectors come first, since the first of two equal hits gives the name.
fn detect(path: &str, text: &str) -> Vec<Hit> {
    let mut hits = tokens::find(text);
    hits.extend(key_blocks::find(text));
    hits.extend(urls::find(text));
    hits.extend(named_values::find(path, text));
    hits.extend(value_files::find(path, text));
    hits
}

/// Where lines end and which of them carry an allow marker.
struct Lines {
    ends: Vec<usize>,
    allowed: Vec<u32>,
}

impl Lines {
    fn of(text: &str) -> Self {
        let mut lines = Self {
            ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            allowed: Vec::new(),
        };
        let markers = ALLOW_MARKERS
            .iter()
            .flat_map(|marker| text.match_indices(marker));
        lines.allowed = markers.map(|(at, _)| lines.number(at)).collect();
        lines.allowed.sort_unstable();
        lines
    }

    fn number(&self, at: usize) -> u32 {
        self.ends.partition_point(|&end| end < at) as u32 + 1
    }

    fn allow(&self, stretch: Range<usize>) -> bool {
        let (first, last) = (self.number(stretch.start), self.number(stretch.end));
        self.allowed
            .get(self.allowed.partition_point(|&line| line < first))
            .is_some_and(|&line| line <= last)
    }
}
