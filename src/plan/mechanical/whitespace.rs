//! Tells the lines that changed only in meaningless space from those that really changed.

use std::collections::HashSet;
use std::ops::Range;

use super::{Lines, extend_runs};
use crate::diff::{self, DiffSide, LineEdit, Mechanical, MechanicalRun};
use crate::plan::code::Region;

/// Fewer lines than this in one file are shown as they are.
const SUMMARISED_LINES: usize = 8;

/// Edits that cover every changed line, and the runs in which only space changed.
pub(crate) fn compare(
    old: &Lines,
    new: &Lines,
    cr_matters: bool,
) -> (Vec<LineEdit>, Vec<MechanicalRun>) {
    let exact = diff::edits(&old.raw, &new.raw);
    if !has_lookalikes(&exact, old, new) {
        return (exact, Vec::new());
    }
    let mut loose = LooseDiff {
        old,
        new,
        cr_matters,
        edits: Vec::new(),
        old_runs: Vec::new(),
        new_runs: Vec::new(),
        spacing_lines: 0,
    };
    loose.align();

    // Ignoring space can pair up unrelated braces, which is worth it only for a real saving.
    let (exact_size, loose_size) = (changed_lines(&exact), changed_lines(&loose.spans()));
    let real_size = loose_size - 2 * loose.spacing_lines;
    let saves_much = loose.spacing_lines >= SUMMARISED_LINES && real_size * 5 <= exact_size * 4;
    let is_no_longer = loose.spacing_lines > 0 && loose_size <= exact_size;
    if !saves_much && !is_no_longer {
        return (exact, Vec::new());
    }
    let edits = loose.spans();
    let mut runs = loose.old_runs;
    runs.extend(loose.new_runs);
    for run in &mut runs {
        run.summarised = loose.spacing_lines >= SUMMARISED_LINES;
    }
    (edits, runs)
}

/// Whether any removed line equals an added line but for the space around it.
fn has_lookalikes(edits: &[LineEdit], old: &Lines, new: &Lines) -> bool {
    let removed: HashSet<&[u8]> = edits
        .iter()
        .flat_map(|edit| edit.old.clone())
        .map(|index| old.raw[index as usize].trim_ascii())
        .collect();
    let mut added = edits.iter().flat_map(|edit| edit.new.clone());
    added.any(|index| removed.contains(new.raw[index as usize].trim_ascii()))
}

fn changed_lines(edits: &[LineEdit]) -> usize {
    edits.iter().map(|it| it.old.len() + it.new.len()).sum()
}

/// A diff whose lines were paired up without regard to the space around them.
struct LooseDiff<'a> {
    old: &'a Lines<'a>,
    new: &'a Lines<'a>,
    cr_matters: bool,
    /// Each with whether only meaningless space changed in it.
    edits: Vec<(LineEdit, bool)>,
    old_runs: Vec<MechanicalRun>,
    new_runs: Vec<MechanicalRun>,
    spacing_lines: usize,
}

impl LooseDiff<'_> {
    fn align(&mut self) {
        let old: Vec<&[u8]> = self.old.raw.iter().map(|it| it.trim_ascii()).collect();
        let new: Vec<&[u8]> = self.new.raw.iter().map(|it| it.trim_ascii()).collect();
        let (mut next_old, mut next_new) = (0, 0);
        for edit in diff::edits(&old, &new) {
            self.compare_paired(next_old..edit.old.start, next_new);
            (next_old, next_new) = (edit.old.end, edit.new.end);
            self.push(edit, false);
        }
        self.compare_paired(next_old..old.len() as u32, next_new);
    }

    fn compare_paired(&mut self, old_lines: Range<u32>, first_new: u32) {
        for (old, new) in old_lines.zip(first_new..) {
            if self.old.raw[old as usize] == self.new.raw[new as usize] {
                continue;
            }
            let is_spacing = self.means_the_same(old as usize, new as usize);
            if is_spacing {
                let kind = Mechanical::Whitespace;
                extend_runs(&mut self.old_runs, DiffSide::Old, old + 1, kind.clone());
                extend_runs(&mut self.new_runs, DiffSide::New, new + 1, kind);
                self.spacing_lines += 1;
            }
            let edit = LineEdit {
                old: old..old + 1,
                new: new..new + 1,
            };
            self.push(edit, is_spacing);
        }
    }

    fn means_the_same(&self, old: usize, new: usize) -> bool {
        let (before, after) = (self.old.raw[old], self.new.raw[new]);
        let only_one_has_cr = before.ends_with(b"\r") != after.ends_with(b"\r");
        let ends_in_text = self.old.layout.region(old + 1) == Some(Region::Text)
            || self.new.layout.region(new + 1) == Some(Region::Text);
        if only_one_has_cr && (self.cr_matters || ends_in_text) {
            return false;
        }
        let before = before.strip_suffix(b"\r").unwrap_or(before);
        let after = after.strip_suffix(b"\r").unwrap_or(after);
        if before == after {
            return true;
        }
        let same_regions = self.old.layout.region(old) == self.new.layout.region(new)
            && self.old.layout.region(old + 1) == self.new.layout.region(new + 1);
        same_regions && self.old.layout.essence(old, before) == self.new.layout.essence(new, after)
    }

    /// Edits of the two kinds stay apart, so that a real change keeps its place among the others.
    fn push(&mut self, edit: LineEdit, is_spacing: bool) {
        if let Some((last, last_is_spacing)) = self.edits.last_mut()
            && *last_is_spacing == is_spacing
            && last.old.end == edit.old.start
        {
            last.old.end = edit.old.end;
            last.new.end = edit.new.end;
            return;
        }
        self.edits.push((edit, is_spacing));
    }

    fn spans(&self) -> Vec<LineEdit> {
        self.edits.iter().map(|(edit, _)| edit.clone()).collect()
    }
}
