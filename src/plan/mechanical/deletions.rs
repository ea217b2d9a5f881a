//! Marks the long stretches of a deleted file that did not move anywhere.

use std::mem;

use crate::diff::{DiffSide, FileDiff, FileStatus, Line, Mechanical, MechanicalRun};

/// A stretch of up to this size is shown in full.
pub(crate) const LONG_BYTES: usize = 3000;

pub(crate) fn mark(file: &mut FileDiff) {
    if file.status != FileStatus::Deleted {
        return;
    }
    let mut runs = Vec::new();
    let mut stretch = Vec::new();
    for line in file.lines() {
        if file.summary_of(&line).is_some() {
            runs.extend(run_if_long(&mem::take(&mut stretch)));
        } else {
            stretch.push(line);
        }
    }
    runs.extend(run_if_long(&stretch));
    // Runs may not overlap, so a short move inside such a stretch gives way.
    file.mechanical.retain(|short| {
        let next = runs.partition_point(|long| long.last < short.first);
        runs.get(next).is_none_or(|long| long.first > short.last)
    });
    file.mechanical.extend(runs);
}

fn run_if_long(stretch: &[Line]) -> Option<MechanicalRun> {
    let bytes: usize = stretch.iter().map(|line| line.text.len() + 2).sum();
    if bytes <= LONG_BYTES {
        return None;
    }
    let (first, last) = (stretch.first()?.old_number, stretch.last()?.old_number);
    Some(MechanicalRun::new(
        DiffSide::Old,
        first,
        last,
        Mechanical::Deleted,
    ))
}
