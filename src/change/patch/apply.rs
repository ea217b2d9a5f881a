//! Turns each file's hunks into its versions before and after.

use std::collections::HashMap;

use diffy::patch_set::{FileOperation, FilePatch};
use diffy::{Hunk, Line, Patch};

use super::PatchError;
use super::clean_up::lines;
use super::names::{self, PatchName, PatchNames};
use crate::change::{Entry, FileVersion};

/// Stands for a line that the patch does not show, so that line numbers stay true.
const UNKNOWN_LINE: &str = "…\n";
const MAX_UNKNOWN_LINES: usize = 2_000_000;

/// Gives a file's content in the index.
pub(crate) type StagedFiles<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

#[derive(Default)]
struct PatchedText {
    before: Vec<u8>,
    after: Vec<u8>,
}

pub(crate) struct EntryBuilder<'a> {
    staged: StagedFiles<'a>,
    pub entries: Vec<Entry>,
    /// Which entry holds a file's whole content so far, since a series can touch a file again.
    latest: HashMap<String, usize>,
    unknown_lines_left: usize,
}

impl<'a> EntryBuilder<'a> {
    pub(crate) fn new(staged: StagedFiles<'a>) -> Self {
        Self {
            staged,
            entries: Vec::new(),
            latest: HashMap::new(),
            unknown_lines_left: MAX_UNKNOWN_LINES,
        }
    }

    pub(crate) fn add(&mut self, file: &FilePatch<'_, [u8]>) -> Result<(), PatchError> {
        let names = names::of(file);
        let Some(patch) = file.patch().as_text() else {
            self.add_binary(names);
            return Ok(());
        };
        // Only an empty file, a rename or a new mode needs no hunk, and has no `---` line either.
        if patch.hunks().is_empty() && (patch.original().is_some() || names.old == names.new) {
            return Err(PatchError::OnlyHeader(names.path().into()));
        }
        let old_path = names.old.as_ref().map(|old| old.path.as_str());
        let mut earlier = old_path.and_then(|path| self.latest.remove(path));

        let (text, filled_from) = match self.apply_forwards(patch, old_path, earlier) {
            Some(text) => (text, old_path),
            None => {
                earlier = None;
                match self.apply_backwards(patch, names.path()) {
                    Some(text) => (text, Some(names.path())),
                    None => return self.add_fragment(file, patch, &names),
                }
            }
        };
        let mut entry = to_entry(file, &names, text)?;
        entry.filled_from = filled_from.map(String::from);
        let at = match earlier {
            Some(at) if entry.old.is_some() && entry.new.is_some() => {
                self.entries[at].new = entry.new;
                at
            }
            _ => {
                self.entries.push(entry);
                self.entries.len() - 1
            }
        };
        self.latest.insert(names.path().into(), at);
        Ok(())
    }

    /// The content is not at hand, so a NUL marks each version as binary, and they differ after it.
    pub(crate) fn add_binary(&mut self, names: PatchNames) {
        let mut entry = Entry::whole(
            version(names.old.as_ref(), vec![0, 0]),
            version(names.new.as_ref(), vec![0, 1]),
        );
        entry.fragment = true;
        self.entries.push(entry);
    }

    /// Adds a file of which only the patch's own lines are known.
    fn add_fragment(
        &mut self,
        file: &FilePatch<'_, [u8]>,
        patch: &Patch<'_, [u8]>,
        names: &PatchNames,
    ) -> Result<(), PatchError> {
        let Some(text) = apply_to_unknown(patch, &mut self.unknown_lines_left) else {
            return Err(PatchError::BadLineNumbers(names.path().into()));
        };
        let mut entry = to_entry(file, names, text)?;
        entry.fragment = true;
        self.entries.push(entry);
        Ok(())
    }

    /// Applies the hunks to the file as an `earlier` entry left it, or else as it is staged.
    fn apply_forwards(
        &self,
        patch: &Patch<'_, [u8]>,
        old_path: Option<&str>,
        earlier: Option<usize>,
    ) -> Option<PatchedText> {
        match (old_path, earlier) {
            (None, _) => apply(patch, &[]),
            (Some(_), Some(at)) => apply(patch, self.entries[at].new.as_ref()?.bytes()?),
            (Some(path), None) => apply(patch, &(self.staged)(path)?),
        }
    }

    /// For a patch that is staged already, the index holds the version after it.
    fn apply_backwards(&self, patch: &Patch<'_, [u8]>, path: &str) -> Option<PatchedText> {
        let undone = apply(&patch.reverse(), &(self.staged)(path)?)?;
        Some(PatchedText {
            before: undone.after,
            after: undone.before,
        })
    }
}

fn to_entry(
    file: &FilePatch<'_, [u8]>,
    names: &PatchNames,
    text: PatchedText,
) -> Result<Entry, PatchError> {
    let added_file_had_lines = names.old.is_none() && !text.before.is_empty();
    let deleted_file_has_lines = names.new.is_none() && !text.after.is_empty();
    if added_file_had_lines || deleted_file_has_lines {
        return Err(PatchError::Contradictory(names.path().into()));
    }
    let new = version(names.new.as_ref(), text.after);
    // The source of a copy stays where it is, so the copy is an added file.
    if matches!(file.operation(), FileOperation::Copy { .. }) {
        return Ok(Entry::whole(None, new));
    }
    Ok(Entry::whole(version(names.old.as_ref(), text.before), new))
}

fn version(name: Option<&PatchName>, bytes: Vec<u8>) -> Option<FileVersion> {
    name.map(|name| FileVersion::in_memory(&name.path, name.mode, bytes))
}

/// Applies the hunks to `original`, which they must match exactly.
fn apply(patch: &Patch<'_, [u8]>, original: &[u8]) -> Option<PatchedText> {
    let mut original = lines(original);
    let mut text = PatchedText::default();
    let mut passed = 0;
    for hunk in patch.hunks() {
        let gap = lines_before(hunk)?.checked_sub(passed)?;
        for _ in 0..gap {
            text.push(&Line::Context(original.next()?));
        }
        for line in hunk.lines() {
            if let Line::Context(expected) | Line::Delete(expected) = line {
                let found = original.next()?;
                if found != *expected {
                    return None;
                }
            }
            text.push(line);
        }
        passed += gap + hunk.old_range().len();
    }
    for line in original {
        text.push(&Line::Context(line));
    }
    Some(text)
}

/// Lays the hunks out with placeholders between them, and counts those against `lines_left`.
fn apply_to_unknown(patch: &Patch<'_, [u8]>, lines_left: &mut usize) -> Option<PatchedText> {
    let mut text = PatchedText::default();
    let mut passed = 0;
    for hunk in patch.hunks() {
        let gap = lines_before(hunk)?.checked_sub(passed)?;
        *lines_left = lines_left.checked_sub(gap)?;
        text.push(&Line::Context(UNKNOWN_LINE.repeat(gap).as_bytes()));
        for line in hunk.lines() {
            text.push(line);
        }
        passed += gap + hunk.old_range().len();
    }
    Some(text)
}

/// A hunk gives the number of its first old line or, if it has none, of the line that it follows.
fn lines_before(hunk: &Hunk<'_, [u8]>) -> Option<usize> {
    let range = hunk.old_range();
    if range.is_empty() {
        return Some(range.start());
    }
    range.start().checked_sub(1)
}

impl PatchedText {
    fn push(&mut self, line: &Line<'_, [u8]>) {
        if let Line::Context(bytes) | Line::Delete(bytes) = line {
            self.before.extend_from_slice(bytes);
        }
        if let Line::Context(bytes) | Line::Insert(bytes) = line {
            self.after.extend_from_slice(bytes);
        }
    }
}
