//! From the two versions of a file to its masked diff.

use std::collections::HashSet;

use super::content::{self, Content, Heads};
use super::credentials;
use super::file_text::FileText;
use super::mechanical::moves::{self, MoveCandidates};
use super::mechanical::{Lines, lockfile, notebook, whitespace};
use super::surroundings;
use crate::base::error::Result;
use crate::base::text;
use crate::change::{Change, Entry, FileVersion};
use crate::diff::{self, DiffSide, FileDiff, FileStatus};
use crate::git::trees::{EXECUTABLE, SUBMODULE, SYMLINK};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::code::{self, Layout, Outline};

/// Both versions of a file, whole. A missing version is empty.
pub(crate) struct Pair<'e> {
    entry: &'e Entry,
    old: Vec<u8>,
    new: Vec<u8>,
    was_binary: bool,
}

/// A file's diff, and what else was learned in making it.
pub(crate) struct Comparison {
    pub file: FileDiff,
    pub candidates: MoveCandidates,
    pub has_invalid_bytes: bool,
    /// All its line ends changed, which a remark says in place of every line.
    pub changes_line_ends: bool,
}

/// Drops what need not be compared: content that is the same on both sides, and the binary past of
/// a file that became text. The flag tells of the latter.
pub(crate) fn worth_comparing(entry: &Entry, (old, new): Heads) -> (Heads, bool) {
    if let (Some(before), Some(after)) = (&entry.old, &entry.new)
        && before.id == after.id
    {
        return ((None, None), false);
    }
    if let (Some(before), Some(after)) = (&old, &new)
        && before.is_binary()
        && !after.is_binary()
    {
        return ((None, new), true);
    }
    ((old, new), false)
}

impl<'e> Pair<'e> {
    pub(crate) fn read(change: &Change, entry: &'e Entry) -> Result<Self> {
        let (heads, was_binary) = worth_comparing(entry, content::heads(change, entry)?);
        Self::complete(change, entry, heads, was_binary)
    }

    /// Also reads a file that was only renamed, which a person may still want to see.
    pub(crate) fn read_even_if_same(change: &Change, entry: &'e Entry) -> Result<Self> {
        match (&entry.old, &entry.new) {
            (Some(old), Some(new)) if old.id == new.id => {
                Self::complete(change, entry, content::heads(change, entry)?, false)
            }
            _ => Self::read(change, entry),
        }
    }

    /// Stands for a file of which only the names and modes are told.
    pub(crate) fn unread(entry: &'e Entry) -> Self {
        Self {
            entry,
            old: Vec::new(),
            new: Vec::new(),
            was_binary: false,
        }
    }

    /// Reads whatever the heads that were already read leave missing.
    pub(crate) fn complete(
        change: &Change,
        entry: &'e Entry,
        (old, new): Heads,
        was_binary: bool,
    ) -> Result<Self> {
        Ok(Self {
            entry,
            old: whole(change, entry.old.as_ref(), old)?,
            new: whole(change, entry.new.as_ref(), new)?,
            was_binary,
        })
    }

    pub(super) fn added_credentials(&self) -> Vec<credentials::Gain> {
        let (old, new) = (text::decode(&self.old), text::decode(&self.new));
        credentials::added(self.entry, &old.text, &new.text)
    }

    /// A quick lower bound on the diff's size. It must show each line that did not follow the same
    /// line before, unless only the spaces around them changed.
    pub(crate) fn least_diff_bytes(&self) -> u64 {
        let (old, new) = (trimmed_lines(&self.old), trimmed_lines(&self.new));
        let neighbours: HashSet<&[&[u8]]> = old.windows(2).collect();
        new.windows(2)
            .filter(|pair| !neighbours.contains(pair))
            .map(|pair| pair[1].len() as u64 + 2)
            .sum()
    }

    pub(crate) fn compare(&self) -> Comparison {
        let path = self.entry.path();
        let (old_text, new_text) = self.texts();
        let with_cr = self.shows_cr(&old_text, &new_text);
        let old = self.lines(self.old_path(), &old_text, with_cr);
        let new = self.lines(path, &new_text, with_cr);
        let cr_matters = self.line_ends_matter(&old_text, &new_text);
        let (edits, runs) = whitespace::compare(&old, &new, cr_matters);

        let mut file = self.without_lines(&old_text, &new_text);
        file.mechanical = runs;
        let mut candidates = MoveCandidates::default();
        if !edits.is_empty() {
            let (before, after) = self.masked(&old_text, &new_text);
            let before: Vec<MaskedStr> = before.masked_lines().collect();
            let after: Vec<MaskedStr> = after.masked_lines().collect();
            file.hunks = diff::hunks(&edits, &before, &after);
            if !self.entry.fragment {
                file.surroundings = surroundings::of_hunks(&file.hunks, &after, &new.layout);
                if file.status == FileStatus::Deleted {
                    let outline = Outline::new(&before, &old.layout);
                    file.surroundings.definitions = outline.definitions(|_, _| true);
                }
                candidates.old = moves::candidates(&file, DiffSide::Old, &old, &before);
                candidates.new = moves::candidates(&file, DiffSide::New, &new, &after);
            }
        }
        if notebook::is_notebook(path) && !self.entry.fragment {
            file.mechanical = notebook::outputs(DiffSide::Old, &old_text.text);
            let added = notebook::outputs(DiffSide::New, &new_text.text);
            file.mechanical.extend(added);
        }
        Comparison {
            candidates,
            file,
            has_invalid_bytes: new_text.has_invalid_bytes,
            changes_line_ends: !with_cr && old_text.has_other_ends_than(&new_text),
        }
    }

    /// The lines of a lockfile that point at another host, if it has any.
    pub(crate) fn new_hosts(&self) -> Option<FileDiff> {
        let (old, new) = self.texts();
        let picks = lockfile::new_hosts(self.entry.path(), &old.lines(false), &new.lines(false));
        if picks.is_empty() {
            return None;
        }
        let names = masking_names(self.entry);
        let mut file = self.without_lines(&old, &new);
        picks.fill(
            &mut file,
            &old.masked(&names, false),
            &new.masked(&names, false),
        );
        Some(file)
    }

    /// The masked text before and after, line for line as in the diff.
    pub(crate) fn shown(&self) -> (Masked, Masked) {
        let (old, new) = self.texts();
        self.masked(&old, &new)
    }

    fn texts(&self) -> (FileText<'_>, FileText<'_>) {
        let old = FileText::new(self.old_path(), &self.old);
        (old, FileText::new(self.entry.path(), &self.new))
    }

    fn lines<'t>(&self, path: &str, text: &'t FileText, with_cr: bool) -> Lines<'t> {
        let raw = text.lines(with_cr);
        // A fragment may start in the middle of a string.
        if self.entry.fragment {
            let layout = Layout::default();
            return Lines { raw, layout };
        }
        let layout = Layout::new(path, &raw);
        Lines { raw, layout }
    }

    fn old_path(&self) -> &str {
        let old = self.entry.old.as_ref();
        old.map_or(self.entry.path(), |old| &old.path)
    }

    fn masked(&self, old: &FileText, new: &FileText) -> (Masked, Masked) {
        let (names, with_cr) = (masking_names(self.entry), self.shows_cr(old, new));
        (old.masked(&names, with_cr), new.masked(&names, with_cr))
    }

    /// Where no CR is shown, a remark tells of a change to all the line ends.
    fn shows_cr(&self, old: &FileText, new: &FileText) -> bool {
        if old.has_mixed_ends() || new.has_mixed_ends() {
            return true;
        }
        old.has_other_ends_than(new) && self.line_ends_matter(old, new)
    }

    fn line_ends_matter(&self, old: &FileText, new: &FileText) -> bool {
        code::line_ends_matter(self.old_path(), &old.text)
            || code::line_ends_matter(self.entry.path(), &new.text)
    }

    fn without_lines(&self, old_text: &FileText, new_text: &FileText) -> FileDiff {
        let mut file = FileDiff {
            path: Masked::line(self.entry.path()),
            remarks: self.remarks(old_text, new_text),
            ..FileDiff::default()
        };
        match (&self.entry.old, &self.entry.new) {
            (None, _) => file.status = FileStatus::Added,
            (_, None) => file.status = FileStatus::Deleted,
            (Some(old), Some(new)) if old.path != new.path => {
                file.status = FileStatus::Renamed;
                file.old_path = Some(Masked::line(&old.path));
            }
            _ => {}
        }
        file
    }

    /// What changed that the lines do not show.
    fn remarks(&self, old: &FileText, new: &FileText) -> Vec<Masked> {
        let mut remarks: Vec<Masked> = mode_remark(self.entry).into_iter().collect();
        if self.was_binary {
            remarks.push("was binary".into());
        }
        if self.entry.fragment {
            remarks.push("only the patch's lines are known".into());
        }
        if new.is_laid_out {
            remarks.push("shown with one line for each value".into());
        }
        if self.entry.new.as_ref().is_none_or(|it| it.mode == SYMLINK) {
            return remarks;
        }
        for (was, is) in old.form().into_iter().zip(new.form()) {
            if was != is && self.old.is_empty() {
                remarks.push(is.into());
            } else if was != is {
                remarks.push(masked!("from {} to {}", was, is));
            }
        }
        remarks
    }
}

/// The names that decide how both versions are masked. A renamed `.env` still holds its values.
pub(crate) fn masking_names(entry: &Entry) -> Vec<&str> {
    let mut names: Vec<&str> = entry.sides().map(|it| it.path.as_str()).collect();
    names.dedup();
    names
}

fn whole(change: &Change, version: Option<&FileVersion>, head: Option<Content>) -> Result<Vec<u8>> {
    match (version, head) {
        (_, Some(head)) if head.size == head.bytes.len() as u64 => Ok(head.bytes),
        (Some(version), Some(_)) => content::read_whole(change, version),
        _ => Ok(Vec::new()),
    }
}

fn trimmed_lines(bytes: &[u8]) -> Vec<&[u8]> {
    let lines = bytes.split(|&byte| byte == b'\n');
    lines.map(<[u8]>::trim_ascii).collect()
}

fn mode_remark(entry: &Entry) -> Option<Masked> {
    let modes: Vec<u32> = entry.sides().map(|version| version.mode).collect();
    match modes[..] {
        [old, new] if old != new => {
            let (was, is) = (mode_name(old), mode_name(new));
            let remark = format!("mode {old:o} ({was}) to {new:o} ({is})");
            Some(Masked::line(&remark))
        }
        [.., mode @ (SYMLINK | SUBMODULE)] | [mode @ EXECUTABLE] => Some(mode_name(mode).into()),
        _ => None,
    }
}

fn mode_name(mode: u32) -> &'static str {
    match mode {
        EXECUTABLE => "executable",
        SYMLINK => "symlink",
        SUBMODULE => "submodule",
        _ => "plain file",
    }
}
