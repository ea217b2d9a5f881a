//! The lines of each file before and after the change: all of them if they can be had, or else
//! those in the hunks.

use std::sync::OnceLock;

use super::PageContent;
use crate::diff::{DiffSide, FileDiff};
use crate::masked::Masked;

pub(crate) struct FileLines<'a> {
    page: &'a PageContent<'a>,
    /// Each file's text before and after, read when it is first needed.
    texts: Vec<OnceLock<Option<(Masked, Masked)>>>,
}

impl<'a> FileLines<'a> {
    pub(crate) fn new(page: &'a PageContent<'a>) -> Self {
        Self {
            page,
            texts: page.files.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The known lines of one side, in order, each with its number.
    pub(crate) fn numbered(&self, file: usize, side: DiffSide) -> Vec<(u32, &str)> {
        let Some((before, after)) = self.texts(file) else {
            return lines_in_hunks(&self.page.files[file].diff, side, true);
        };
        let text = match side {
            DiffSide::Old => before,
            DiffSide::New => after,
        };
        (1..).zip(text.lines()).collect()
    }

    /// The known lines from the first number to the last.
    pub(crate) fn in_range(&self, file: usize, side: DiffSide, range: (u32, u32)) -> Vec<&str> {
        let mut lines = self.numbered(file, side);
        lines.retain(|(number, _)| (range.0..=range.1).contains(number));
        lines.into_iter().map(|(_, text)| text).collect()
    }

    /// Unchanged lines are the same on both sides, so one side is enough to show more context.
    pub(crate) fn all_after(&self, file: usize) -> Option<Vec<&str>> {
        let (_, after) = self.texts(file)?;
        Some(after.lines().collect())
    }

    fn texts(&self, file: usize) -> Option<&(Masked, Masked)> {
        self.texts[file].get_or_init(|| self.read(file)).as_ref()
    }

    /// Context from any other text than the hunks came from would mislead, so that is refused.
    fn read(&self, file: usize) -> Option<(Masked, Masked)> {
        let shown = &self.page.files[file];
        let (before, after) = shown.texts(self.page.change).ok()?;
        let diff = &shown.diff;
        // A hunk's context is taken from the new side, and may be masked differently on the old.
        let removed = lines_in_hunks(diff, DiffSide::Old, false);
        let added_and_context = lines_in_hunks(diff, DiffSide::New, true);
        if holds_lines(&before, &removed) && holds_lines(&after, &added_and_context) {
            return Some((before, after));
        }
        None
    }
}

fn holds_lines(text: &str, expected: &[(u32, &str)]) -> bool {
    let lines: Vec<&str> = text.lines().collect();
    expected.iter().all(|(number, line)| {
        let index = (*number as usize).saturating_sub(1);
        lines.get(index) == Some(line)
    })
}

fn lines_in_hunks(diff: &FileDiff, side: DiffSide, with_context: bool) -> Vec<(u32, &str)> {
    let mut lines = Vec::new();
    for line in diff.lines() {
        let (number, changed_sign) = match side {
            DiffSide::Old => (line.old_number, '-'),
            DiffSide::New => (line.new_number, '+'),
        };
        if line.sign == changed_sign || (with_context && line.sign == ' ') {
            lines.push((number, line.text.as_str()));
        }
    }
    lines
}
