//! One file's change as a reviewer sees it. All text here is already masked.

mod compare;
mod mechanical;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::masked::{Masked, MaskedStr};
pub(crate) use compare::{CONTEXT_LINES, LineEdit, edits, hunks, push_line};
pub(crate) use mechanical::{DiffSide, Mechanical, MechanicalRun, Move};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FileStatus {
    Added,
    Deleted,
    #[default]
    Modified,
    Renamed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct FileDiff {
    pub path: Masked,
    /// Set for a rename.
    pub old_path: Option<Masked>,
    pub status: FileStatus,
    /// What the lines cannot show, such as "mode 100644 to 100755".
    pub remarks: Vec<Masked>,
    /// Every changed line, including those that a model gets only a summary of.
    pub hunks: Vec<Hunk>,
    /// The runs of the old side come first. Those of a side are in order and do not overlap.
    pub mechanical: Vec<MechanicalRun>,
    #[serde(skip)]
    pub surroundings: Surroundings,
    /// Set if the file moved unchanged together with many others.
    #[serde(skip)]
    pub folder_move: Option<FolderMove>,
    /// The hunks are a few chosen lines of a file that is otherwise left out.
    #[serde(skip)]
    pub is_excerpt: bool,
}

/// What the new version of a file holds around its hunks.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Surroundings {
    /// The definitions that overlap a hunk, in order of their first lines. For a deleted file,
    /// these are the definitions that it had.
    pub definitions: Vec<Definition>,
    /// A few more unchanged lines on either side of each hunk, by number.
    pub lines: BTreeMap<u32, Masked>,
}

/// A function, type or other named block of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Definition {
    pub name: Masked,
    pub first: u32,
    pub last: u32,
    /// It holds statements, unlike a class or a module.
    pub is_function: bool,
}

/// The folders between which a file moved. Each ends in a slash.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FolderMove {
    pub from: Masked,
    pub to: Masked,
}

/// Changed lines with their context. Line numbers start at 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    /// Each line is `+`, `-` or a space, then its text, then LF. One string keeps a large diff
    /// small in memory.
    pub body: Masked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// `+`, `-` or a space.
    pub sign: char,
    /// For an added line, the number of the old line that follows it.
    pub old_number: u32,
    /// For a removed line, the number of the new line that follows it.
    pub new_number: u32,
    pub text: MaskedStr<'a>,
}

/// A file that no reviewer was shown, or not in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unreviewed {
    pub file: Masked,
    pub reason: Masked,
}

impl fmt::Display for Unreviewed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.file, self.reason)
    }
}

impl FileDiff {
    pub(crate) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }

    /// How many lines carry `sign`.
    pub(crate) fn count(&self, sign: char) -> usize {
        self.lines().filter(|line| line.sign == sign).count()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.hunks.iter().map(|hunk| hunk.body.len() as u64).sum()
    }

    /// The mechanical run that holds line `number` of one side.
    pub(crate) fn run_at(&self, side: DiffSide, number: u32) -> Option<&MechanicalRun> {
        let runs = &self.mechanical;
        let at = runs.partition_point(|run| (run.side, run.last) < (side, number));
        runs.get(at)
            .filter(|run| run.side == side && run.first <= number)
    }

    /// The mechanical run that holds a line. An unchanged line counts as one of the new side.
    pub(crate) fn run_of(&self, line: &Line) -> Option<&MechanicalRun> {
        match line.sign {
            '-' => self.run_at(DiffSide::Old, line.old_number),
            _ => self.run_at(DiffSide::New, line.new_number),
        }
    }

    /// The run whose summary a model gets in place of this line, if there is one.
    pub(crate) fn summary_of(&self, line: &Line) -> Option<&MechanicalRun> {
        self.run_of(line).filter(|run| run.summarised)
    }
}

impl Line<'_> {
    pub(crate) fn number(&self, side: DiffSide) -> u32 {
        match side {
            DiffSide::Old => self.old_number,
            DiffSide::New => self.new_number,
        }
    }
}

impl FolderMove {
    /// How many of `files` made each move.
    pub(crate) fn counts(files: &[FileDiff]) -> BTreeMap<&Self, usize> {
        let mut counts = BTreeMap::new();
        for folders in files.iter().filter_map(|file| file.folder_move.as_ref()) {
            *counts.entry(folders).or_default() += 1;
        }
        counts
    }
}

impl Surroundings {
    /// The innermost definition that holds a line.
    pub(crate) fn enclosing(&self, number: u32) -> Option<&Definition> {
        /// Looking no further back keeps the work linear in a class of very many methods.
        const LOOK_BACK: usize = 200;
        let started = self.definitions.partition_point(|it| it.first <= number);
        let candidates = self.definitions[..started].iter().rev();
        candidates.take(LOOK_BACK).find(|it| number <= it.last)
    }
}

impl Hunk {
    /// The lines of the new file that it shows.
    pub(crate) fn new_lines(&self) -> Range<u32> {
        let count = self.lines().filter(|line| line.sign != '-').count();
        self.new_start..self.new_start + count as u32
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        HunkLines {
            rows: self.body.masked_lines(),
            old_number: self.old_start,
            new_number: self.new_start,
        }
    }
}

/// Numbers the rows of a hunk's body.
struct HunkLines<Rows> {
    rows: Rows,
    old_number: u32,
    new_number: u32,
}

impl<'a, Rows: Iterator<Item = MaskedStr<'a>>> Iterator for HunkLines<Rows> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let row = self.rows.next()?;
        let line = Line {
            sign: char::from(row.as_bytes()[0]),
            old_number: self.old_number,
            new_number: self.new_number,
            text: row.slice(1..),
        };
        if line.sign != '+' {
            self.old_number += 1;
        }
        if line.sign != '-' {
            self.new_number += 1;
        }
        Some(line)
    }
}
