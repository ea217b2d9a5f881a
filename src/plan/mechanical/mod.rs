//! Finds the changes that a model need not read line by line. `docs/what-is-sent.md` lists them.
//!
//! The rule throughout is that a line is shown unless it is sure to be mechanical.

mod deletions;
mod folders;
pub(crate) mod lockfile;
pub(crate) mod moves;
pub(crate) mod notebook;
mod summary;
pub(crate) mod whitespace;

use crate::diff::{FileDiff, FileStatus};
use crate::plan::code::Layout;
use moves::MoveCandidates;
pub(crate) use summary::summarised;

/// A line that is only summarised counts this many times less towards `max-bytes`.
pub(crate) const DISCOUNT: u64 = 10;

/// One version of a file, not masked.
pub(crate) struct Lines<'a> {
    pub raw: Vec<&'a [u8]>,
    pub layout: Layout,
}

/// Adds the marks that can be made only when every file is known. Each file has its `candidates`.
pub(crate) fn mark_across_files(files: &mut [FileDiff], candidates: &[MoveCandidates]) {
    moves::mark(files, candidates);
    for file in files.iter_mut() {
        deletions::mark(file);
        sort_runs(file);
    }
    folders::mark(files);
}

/// How much of `max-bytes` a file takes up.
pub(crate) fn cost(file: &FileDiff) -> u64 {
    if file.status == FileStatus::Deleted && file.bytes() > deletions::LONG_BYTES as u64 {
        return file.bytes() / DISCOUNT;
    }
    let mut summarised = 0;
    for line in file.lines() {
        if file.summary_of(&line).is_some() {
            summarised += line.text.len() as u64 + 2;
        }
    }
    file.bytes() - summarised + summarised / DISCOUNT
}

fn sort_runs(file: &mut FileDiff) {
    file.mechanical.sort_by_key(|run| (run.side, run.first));
}
