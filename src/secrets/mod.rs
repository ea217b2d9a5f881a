//! Finds credentials in text, and masks them. `docs/credentials.md` states the rules.
//!
//! The value decides, and not the syntax around it:
//!
//! - `noise` takes what looks random, wherever it stands, unless it is plainly an id or a digest.
//! - `tokens`, `key_blocks` and `logins` know a credential by its form, and say which ones block.
//! - `chosen` takes passwords that people made up, such as `Summer2024!`, near a word from `names`.
//! - `named_values` takes weaker values too, but only those that are given to such a name.
//! - `arguments` and `directives` take those that stand where a call or a setting has a password.
//! - `value_files` takes every value in a file that exists to hold secrets.
//! - `encoded` decodes base64, and asks the others about the result.
//!
//! `randomness` and `code` judge a value for all of them. Every review pays for this module, so
//! each detector takes linear time and has nothing to compile first.

mod arguments;
mod assignments;
mod candidates;
mod chosen;
mod code;
mod directives;
mod encoded;
mod fields;
mod file_kinds;
mod key_blocks;
mod lines;
mod logins;
mod mark_key;
mod marks;
mod named_values;
mod names;
mod noise;
mod placeholders;
mod randomness;
mod scan;
#[cfg(test)]
mod tests;
mod token_rules;
mod tokens;
mod value_files;

use std::borrow::Cow;
use std::ops::Range;

use file_kinds::FileKind;
pub(crate) use file_kinds::can_hold_comment;
use lines::LineIndex;
pub(crate) use marks::{MARK, has_mark};
pub(crate) use value_files::{holds_values, is_masked_by_name, may_be_script};

use crate::base::ids;

/// Stands for each line that a patch does not show.
const UNKNOWN_LINE: &str = "…";
/// A limit on the passes over prose, which keeps the time linear.
const FURTHER_PASSES: usize = 4;

/// A credential in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    /// What it is, for people: "GitHub token", "private key".
    pub kind: &'static str,
    /// A digest of the value, which ignores how the value is wrapped, quoted or indented.
    pub digest: String,
    /// The line on which it starts, from 1.
    pub line: u32,
    /// It is almost surely real, and no allow marker covers it.
    pub blocks: bool,
}

/// What one detector saw. The detections of different detectors may overlap.
struct Detection {
    kind: &'static str,
    /// The bytes to hide, in order. There is at least one piece, and none holds a line end.
    pieces: Vec<Range<usize>>,
    /// If this is set, the value blocks unless an allow marker stands on a line of this range.
    blocks_unless_allowed_in: Option<Range<usize>>,
}

impl Detection {
    /// A value on one line that is masked and does not block.
    fn new(kind: &'static str, value: Range<usize>) -> Self {
        Self {
            kind,
            pieces: vec![value],
            blocks_unless_allowed_in: None,
        }
    }

    fn blocking_if(mut self, blocks: bool) -> Self {
        if blocks {
            self.blocks_unless_allowed_in = Some(self.range());
        }
        self
    }

    fn range(&self) -> Range<usize> {
        self.pieces[0].start..self.pieces[self.pieces.len() - 1].end
    }
}

/// The secrets in a text, in order. One may hold another, as a line of `.netrc` holds a token.
///
/// `path` is the file's name within the repository, or empty for prose.
pub(crate) fn find(path: &str, text: &str) -> Vec<Secret> {
    let mut detections = detect(path, text);
    if detections.is_empty() {
        return Vec::new();
    }
    detections.sort_by_key(|detection| detection.range().start);
    let lines = LineIndex::of(text);
    let mut secrets = Vec::new();
    for detection in detections {
        secrets.push(Secret {
            kind: detection.kind,
            digest: digest_of(text, &detection.pieces),
            line: lines.number(detection.range().start),
            blocks: detection
                .blocks_unless_allowed_in
                .is_some_and(|stretch| !lines.has_allow_marker(stretch)),
        });
    }
    secrets
}

fn digest_of(text: &str, pieces: &[Range<usize>]) -> String {
    let mut lines = Vec::new();
    for piece in pieces {
        let written = text[piece.clone()].replace("\\n", " ").replace("\\r", " ");
        lines.push(written.replace('\\', ""));
    }
    ids::digest(lines.iter().flat_map(|line| line.split_whitespace()))
}

/// The text with a mark in place of each secret, on each line that holds a part of it.
///
/// Lines keep their numbers, and marks that are in the text already stay as they are.
pub(crate) fn mask<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let Some(mut masked) = mask_once(path, text) else {
        return Cow::Borrowed(text);
    };
    // Stored prose is masked again whenever it is read, and must not change then. In rare cases a
    // mark changes how the text beside it reads, so we go on until nothing more is found.
    if path.is_empty() {
        for _ in 0..FURTHER_PASSES {
            match mask_once(path, &masked) {
                Some(again) => masked = again,
                None => break,
            }
        }
    }
    Cow::Owned(masked)
}

/// Returns nothing if there is nothing to mask.
fn mask_once(path: &str, text: &str) -> Option<String> {
    let pieces = merged_pieces(detect(path, text));
    if pieces.is_empty() {
        return None;
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for piece in pieces {
        masked.push_str(&text[done..piece.start]);
        done = piece.end;
        masked.push_str(&marks::mark_for(&text[piece]));
    }
    masked.push_str(&text[done..]);
    Some(masked)
}

/// All the pieces in order, with those that touch or overlap made one.
fn merged_pieces(detections: Vec<Detection>) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    for detection in detections {
        pieces.extend(detection.pieces);
    }
    pieces.sort_by_key(|piece| piece.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for piece in pieces {
        match merged.last_mut() {
            Some(last) if piece.start <= last.end => last.end = last.end.max(piece.end),
            _ => merged.push(piece),
        }
    }
    merged
}

fn detect(path: &str, text: &str) -> Vec<Detection> {
    let mut detections = encoded::find(text);
    detections.extend(detect_unencoded(path, text));
    marks::spare_marks(text, &mut detections);
    detections
}

/// The most specific detectors come first, since the first of two equal detections gives the kind.
fn detect_unencoded(path: &str, text: &str) -> Vec<Detection> {
    let kind = FileKind::of(path);
    let keys = key_blocks::find(text);
    let mut detections = tokens::find(path, text);
    detections.extend(keys.private);
    detections.extend(logins::find(kind, text));
    if kind != FileKind::Lock {
        let names = names::find(text);
        detections.extend(named_values::find(kind, text, &names));
        if !file_kinds::is_test(path) {
            detections.extend(chosen::find(kind, text, &names));
        }
        if kind == FileKind::Source {
            detections.extend(arguments::find(text, &names));
        }
        detections.extend(directives::find(kind, text, &names));
        detections.extend(noise::find(path, kind, text, &names, &keys.public));
    }
    detections.extend(value_files::find(path, kind, text));
    detections
}
