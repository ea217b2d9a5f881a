//! The line diff.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::Hunk;
use crate::masked::{Masked, MaskedStr};

pub(crate) const CONTEXT_LINES: u32 = 3;

/// A run of old lines and the new lines that replace it, counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LineEdit {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

pub(crate) fn edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<LineEdit> {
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

/// Fills `edits` with the lines to show, which may be masked copies of those that were compared.
pub(crate) fn hunks(edits: &[LineEdit], old: &[MaskedStr], new: &[MaskedStr]) -> Vec<Hunk> {
    edits
        .chunk_by(|a, b| b.new.start - a.new.end <= 2 * CONTEXT_LINES)
        .map(|neighbours| hunk(neighbours, old, new))
        .collect()
}

fn hunk(edits: &[LineEdit], old: &[MaskedStr], new: &[MaskedStr]) -> Hunk {
    let first = &edits[0];
    let lead = first.new.start.min(CONTEXT_LINES);
    let mut body = Masked::default();
    let mut next = first.new.start - lead;
    for edit in edits {
        push_lines(&mut body, ' ', new, next..edit.new.start);
        push_lines(&mut body, '-', old, edit.old.clone());
        push_lines(&mut body, '+', new, edit.new.clone());
        next = edit.new.end;
    }
    push_lines(&mut body, ' ', new, next..next + CONTEXT_LINES);
    Hunk {
        old_start: first.old.start - lead + 1,
        new_start: first.new.start - lead + 1,
        body,
    }
}

/// Appends those lines of `range` that exist.
fn push_lines(body: &mut Masked, sign: char, lines: &[MaskedStr], range: Range<u32>) {
    for line in lines.iter().skip(range.start as usize).take(range.len()) {
        push_line(body, sign, *line);
    }
}

pub(crate) fn push_line(body: &mut Masked, sign: char, text: MaskedStr) {
    body.push(sign);
    body.push(text);
    body.push('\n');
}
