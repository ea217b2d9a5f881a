//! Tells the lines that changed only in meaningless space from those that really changed.

use std::collections::HashSet;

use super::Lines;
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
    let (mut edits, mut runs, mut respaced) = (Vec::new(), Vec::new(), 0);
    for (edit, is_spacing) in loose_edits(old, new, cr_matters) {
        if is_spacing {
            respaced += edit.new.len();
            for (side, lines) in [(DiffSide::Old, &edit.old), (DiffSide::New, &edit.new)] {
                let kind = Mechanical::Whitespace;
                runs.push(MechanicalRun::new(side, lines.start + 1, lines.end, kind));
            }
        }
        edits.push(edit);
    }

    // Ignoring space can pair up unrelated braces, which is worth it only for a real saving.
    let (exact_size, loose_size) = (changed_lines(&exact), changed_lines(&edits));
    let real_size = loose_size - 2 * respaced;
    let saves_much = respaced >= SUMMARISED_LINES && real_size * 5 <= exact_size * 4;
    let is_no_longer = respaced > 0 && loose_size <= exact_size;
    if !saves_much && !is_no_longer {
        return (exact, Vec::new());
    }
    runs.sort_by_key(|run| run.side);
    for run in &mut runs {
        run.summarised = respaced >= SUMMARISED_LINES;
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

/// Pairs up lines without regard to the space around them. Each edit comes with whether only
/// meaningless space changed in it.
fn loose_edits(old: &Lines, new: &Lines, cr_matters: bool) -> Vec<(LineEdit, bool)> {
    let before: Vec<&[u8]> = old.raw.iter().map(|it| it.trim_ascii()).collect();
    let after: Vec<&[u8]> = new.raw.iter().map(|it| it.trim_ascii()).collect();
    let mut real_edits = diff::edits(&before, &after).into_iter().peekable();
    let mut edits = Vec::new();
    let (mut from, mut to) = (0, 0);
    while (from as usize) < before.len() || real_edits.peek().is_some() {
        if let Some(edit) = real_edits.next_if(|edit| edit.old.start == from) {
            (from, to) = (edit.old.end, edit.new.end);
            push(&mut edits, edit, false);
            continue;
        }
        if old.raw[from as usize] != new.raw[to as usize] {
            let is_spacing = means_the_same(old, from as usize, new, to as usize, cr_matters);
            let (old, new) = (from..from + 1, to..to + 1);
            push(&mut edits, LineEdit { old, new }, is_spacing);
        }
        (from, to) = (from + 1, to + 1);
    }
    edits
}

fn means_the_same(old: &Lines, from: usize, new: &Lines, to: usize, cr_matters: bool) -> bool {
    let (before, after) = (old.raw[from], new.raw[to]);
    let only_one_has_cr = before.ends_with(b"\r") != after.ends_with(b"\r");
    let ends = [old.layout.region(from + 1), new.layout.region(to + 1)];
    if only_one_has_cr && (cr_matters || ends.contains(&Some(Region::Text))) {
        return false;
    }
    let before = before.strip_suffix(b"\r").unwrap_or(before);
    let after = after.strip_suffix(b"\r").unwrap_or(after);
    let essence = old.layout.essence(from, before);
    before == after || (essence.is_some() && essence == new.layout.essence(to, after))
}

/// Edits of the two kinds stay apart, so that a real change keeps its place among the others.
fn push(edits: &mut Vec<(LineEdit, bool)>, edit: LineEdit, is_spacing: bool) {
    match edits.last_mut() {
        Some((last, kind)) if *kind == is_spacing && last.old.end == edit.old.start => {
            (last.old.end, last.new.end) = (edit.old.end, edit.new.end);
        }
        _ => edits.push((edit, is_spacing)),
    }
}
