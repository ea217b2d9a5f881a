//! One file's change as a reviewer sees it. All text here is already masked.

use std::fmt;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use crate::masked::{Masked, MaskedStr};

const CONTEXT_LINES: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Deleted,
    Modified,
    Renamed,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FileDiff {
    pub path: Masked,
    /// Set for a rename.
    pub old_path: Option<Masked>,
    pub status: FileStatus,
    /// What the lines cannot show, such as "mode 100644 to 100755".
    pub remarks: Vec<Masked>,
    pub hunks: Vec<Hunk>,
}

/// Changed lines with their context. Line numbers start at 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    /// Each line is `+`, `-` or a space, then its text, then LF. One string keeps large diffs small.
    pub body: Masked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// `+`, `-` or a space.
    pub sign: char,
    /// For a removed line, the number of the new line that follows it.
    pub new_number: u32,
    pub text: MaskedStr<'a>,
}

/// A file that no reviewer was shown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreviewed {
    pub file: Masked,
    pub reason: Masked,
}

impl fmt::Display for Unreviewed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.file, self.reason)
    }
}

impl FileDiff {
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }

    /// How many lines carry `sign`.
    pub fn count(&self, sign: char) -> usize {
        self.lines().filter(|line| line.sign == sign).count()
    }

    pub fn bytes(&self) -> u64 {
        self.hunks.iter().map(|hunk| hunk.body.len() as u64).sum()
    }
}

impl Hunk {
    /// The lines of the new file that it shows.
    pub fn new_lines(&self) -> Range<u32> {
        self.new_start..self.new_start + self.lines().filter(|line| line.sign != '-').count() as u32
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut next_number = self.new_start;
        self.body.masked_lines().map(move |line| {
            let sign = char::from(line.as_bytes()[0]);
            let new_number = next_number;
            next_number += u32::from(sign != '-');
            Line {
                sign,
                new_number,
                text: line.slice(1..),
            }
        })
    }
}

/// A run of old lines and the new lines that replace it, counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineEdit {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

pub fn edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<LineEdit> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    // Histogram takes quadratic time when every other line changes.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    diff.hunks()
        .map(|hunk| LineEdit {
            old: hunk.before,
            new: hunk.after,
        })
        .collect()
}

/// Fills `edits` with the lines to show, which may be masked copies of the lines that were compared.
pub fn hunks(edits: &[LineEdit], old: &[MaskedStr], new: &[MaskedStr]) -> Vec<Hunk> {
    let near = |a: &LineEdit, b: &LineEdit| b.new.start - a.new.end <= 2 * CONTEXT_LINES;
    edits
        .chunk_by(near)
        .map(|group| {
            let lead = group[0].new.start.min(CONTEXT_LINES);
            let mut at = group[0].new.start - lead;
            let mut hunk = Hunk {
                old_start: group[0].old.start - lead + 1,
                new_start: at + 1,
                body: Masked::default(),
            };
            let mut push = |sign: char, lines: &[MaskedStr], range: Range<u32>| {
                for line in lines
                    .iter()
                    .take(range.end as usize)
                    .skip(range.start as usize)
                {
                    hunk.body.push(sign);
                    hunk.body.push(*line);
                    hunk.body.push('\n');
                }
            };
            for edit in group {
                push(' ', new, at..edit.new.start);
                push('-', old, edit.old.clone());
                push('+', new, edit.new.clone());
                at = edit.new.end;
            }
            push(' ', new, at..at + CONTEXT_LINES);
            hunk
        })
        .collect()
}
