//! Carries a finding's position from the tree in which it was raised to another, through the diff
//! between the two.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::text;
use crate::change::FILE_LIMIT;
use crate::diff::{self, LineEdit};
use crate::git::Repo;
use crate::git::trees::{Difference, Renames, TreeFile};
use crate::masked::Masked;
use crate::record::ReviewedChange;
use crate::verdict::{Finding, MAX_QUOTE_BYTES};

/// A line that has left its file is looked for in what this many other files have gained.
const MAX_OTHER_FILES: usize = 200;

/// What has become of a finding's own line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lines {
    Same,
    /// The diff removes it, and adds it again elsewhere or with another indentation.
    Moved,
    /// Other lines have taken its place.
    Edited,
    Removed,
    /// The finding has no line, or git lacks one of the trees.
    Unknown,
}

impl Lines {
    pub(crate) fn have_changed(self) -> bool {
        matches!(self, Self::Edited | Self::Removed)
    }

    pub(crate) fn are_intact(self) -> bool {
        matches!(self, Self::Same | Self::Moved)
    }

    /// Whether the finding has lines in the tree that it was carried to.
    pub(crate) fn are_there(self) -> bool {
        self.are_intact() || self == Self::Edited
    }
}

/// Two versions of a file.
pub(crate) struct FileChange {
    old: Vec<String>,
    new: Vec<String>,
    pub edits: Vec<LineEdit>,
}

pub(crate) struct Positions<'r> {
    repo: Option<&'r Repo>,
    /// By the ids of the two blobs.
    files: ByPair<String, Option<Rc<FileChange>>>,
    trees: ByPair<TreeId, Rc<Vec<Difference>>>,
}

/// What has been worked out for an old and a new version.
type ByPair<Id, T> = RefCell<HashMap<(Id, Id), T>>;

impl<'r> Positions<'r> {
    pub(crate) fn new(repo: Option<&'r Repo>) -> Self {
        Self {
            repo,
            files: RefCell::default(),
            trees: RefCell::default(),
        }
    }

    /// The finding as it stands in `tree`. Where its line is gone or unknown, it is as it was.
    pub(crate) fn carry(&self, finding: &Finding, tree: &TreeId) -> Result<(Finding, Lines)> {
        let stays = |lines| Ok((finding.clone(), lines));
        if finding.tree == *tree {
            return stays(if finding.line.is_some() {
                Lines::Same
            } else {
                Lines::Unknown
            });
        }
        let (Some(repo), Some(path)) = (self.repo, &finding.file) else {
            return stays(Lines::Unknown);
        };
        let (Some(old), true) = (repo.entry(&finding.tree, path)?, repo.has_object(tree)?) else {
            return stays(Lines::Unknown);
        };
        let new = match repo.entry(tree, path)? {
            Some(new) => Some(new),
            None => self.renamed(repo, &finding.tree, tree, path)?,
        };

        let mut carried = finding.clone();
        carried.tree = tree.clone();
        carried.file = new.as_ref().map(|new| Masked::line(&new.path));
        let Some(line) = finding.line.filter(|_| !finding.old_side) else {
            return if new.is_some() {
                Ok((carried, Lines::Unknown))
            } else {
                stays(Lines::Removed)
            };
        };
        if new.as_ref().is_some_and(|new| new.id == old.id) {
            return Ok((carried, Lines::Same));
        }
        let Some(change) = self.file_change(repo, Some(&old), new.as_ref())? else {
            return stays(Lines::Unknown);
        };
        let index = line.saturating_sub(1);
        let (place, lines) = match change.follow(index, finding.about_removal) {
            Some(found) => found,
            None => return stays(Lines::Unknown),
        };
        if lines.have_changed()
            && !finding.about_removal
            && let Some((file, place)) =
                self.moved_away(repo, finding, tree, &change.old[index as usize])?
        {
            carried.file = Some(Masked::line(&file));
            return Ok((at_line(carried, place), Lines::Moved));
        }
        let (mut carried, lines) = change.carry(&carried);
        if !lines.are_there() {
            return stays(lines);
        }
        if let Some(new) = &new
            && lines != Lines::Same
            && !finding.about_removal
            && finding.quote.is_some()
            && finding.end_line.is_none()
        {
            let text = Masked::file_under(&[&old.path, &new.path], &change.new.join("\n"));
            let text = text.with_visible_lines(false);
            let source = text.masked_lines().nth(place as usize).unwrap_or_default();
            carried.quote = Some(source.to_masked().shortened(MAX_QUOTE_BYTES));
        }
        Ok((carried, lines))
    }

    /// A finding with no line is about all that its change added to its file or, if it names none,
    /// to any file. This tells whether `tree` has none of those lines left.
    pub(crate) fn has_lost_all(
        &self,
        finding: &Finding,
        change: &ReviewedChange,
        tree: &TreeId,
    ) -> Result<bool> {
        let (Some(repo), None) = (self.repo, finding.line) else {
            return Ok(false);
        };
        let mut has_any = false;
        for path in change
            .paths
            .iter()
            .filter(|path| finding.file.as_ref().is_none_or(|file| file == *path))
        {
            let (old, new) = (
                repo.entry(&change.base, path)?,
                repo.entry(&change.tree, path)?,
            );
            let Some(made) = self.file_change(repo, old.as_ref(), new.as_ref())? else {
                return Ok(false);
            };
            for line in made.edits.iter().flat_map(|edit| edit.new.clone()) {
                let added = Finding {
                    file: Some(path.clone()),
                    line: Some(line + 1),
                    tree: change.tree.clone(),
                    ..Finding::default()
                };
                if !self.carry(&added, tree)?.1.have_changed() {
                    return Ok(false);
                }
                has_any = true;
            }
        }
        Ok(has_any)
    }

    fn differences(&self, repo: &Repo, old: &TreeId, new: &TreeId) -> Result<Rc<Vec<Difference>>> {
        let ends = (old.clone(), new.clone());
        if !self.trees.borrow().contains_key(&ends) {
            let differences = Rc::new(repo.compare(old, new, Renames::Find)?);
            self.trees.borrow_mut().insert(ends.clone(), differences);
        }
        Ok(Rc::clone(&self.trees.borrow()[&ends]))
    }

    fn renamed(
        &self,
        repo: &Repo,
        old: &TreeId,
        new: &TreeId,
        path: &str,
    ) -> Result<Option<TreeFile>> {
        for (before, after) in self.differences(repo, old, new)?.iter() {
            if before.as_ref().is_some_and(|before| before.path == path) {
                return Ok(after.clone());
            }
        }
        Ok(None)
    }

    /// The other file that has gained this line, and where.
    fn moved_away(
        &self,
        repo: &Repo,
        finding: &Finding,
        tree: &TreeId,
        code: &str,
    ) -> Result<Option<(String, u32)>> {
        let differences = self.differences(repo, &finding.tree, tree)?;
        for (old, new) in differences.iter().take(MAX_OTHER_FILES) {
            if let Some(file) = new
                && let Some(change) = self.file_change(repo, old.as_ref(), Some(file))?
                && let Some(place) = change.added_copy(code, 0)
            {
                return Ok(Some((file.path.clone(), place)));
            }
        }
        Ok(None)
    }

    /// `None` unless both sides are text that git has. A side that does not exist is empty.
    fn file_change(
        &self,
        repo: &Repo,
        old: Option<&TreeFile>,
        new: Option<&TreeFile>,
    ) -> Result<Option<Rc<FileChange>>> {
        let id = |file: Option<&TreeFile>| file.map(|file| file.id.clone()).unwrap_or_default();
        let blobs = (id(old), id(new));
        if !self.files.borrow().contains_key(&blobs) {
            let mut change = None;
            if let (Some(old), Some(new)) = (text_of(repo, old)?, text_of(repo, new)?) {
                change = Some(Rc::new(FileChange::between(&old, &new)));
            }
            self.files.borrow_mut().insert(blobs.clone(), change);
        }
        Ok(self.files.borrow()[&blobs].clone())
    }
}

impl FileChange {
    pub(crate) fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines().map(String::from)));
        let edits = diff::edits(&as_bytes(&old), &as_bytes(&new));
        Self { old, new, edits }
    }

    /// The finding with its new line numbers. Where its lines are gone or unknown, it is as it was.
    pub(crate) fn carry(&self, finding: &Finding) -> (Finding, Lines) {
        let Some(first) = finding.line.map(|line| line.saturating_sub(1)) else {
            return (finding.clone(), Lines::Unknown);
        };
        let Some((place, lines)) = self.follow(first, finding.about_removal) else {
            return (finding.clone(), Lines::Unknown);
        };
        if let Some(end) = finding.end_line.map(|end| end.min(self.old.len() as u32))
            && !self.has_whole(first..end, place)
        {
            return self.carry_rest(finding, first..end);
        }
        if lines == Lines::Removed {
            return (finding.clone(), lines);
        }
        (at_line(finding.clone(), place), lines)
    }

    /// Whether a range of old lines stands at `place` as it was, but for its indentation.
    fn has_whole(&self, range: Range<u32>, place: u32) -> bool {
        let trimmed = |lines: &[String], at: u32| Some(lines.get(at as usize)?.trim().to_owned());
        (place..)
            .zip(range)
            .all(|(new, old)| trimmed(&self.new, new) == trimmed(&self.old, old))
    }

    /// A range that was edited spans what is left of it.
    fn carry_rest(&self, finding: &Finding, range: Range<u32>) -> (Finding, Lines) {
        let followed = range.map_while(|line| self.follow(line, false));
        let left = followed.filter(|(_, lines)| matches!(lines, Lines::Same | Lines::Edited));
        let numbers: Vec<u32> = left.map(|(place, _)| place + 1).collect();
        let (Some(&first), Some(&last)) = (numbers.iter().min(), numbers.iter().max()) else {
            return (finding.clone(), Lines::Removed);
        };
        let carried = Finding {
            line: Some(first),
            end_line: Some(last).filter(|&last| last > first),
            ..finding.clone()
        };
        (carried, Lines::Edited)
    }

    /// Where an old line is now, counted from 0. `None` if the file never had such a line.
    ///
    /// A finding about removed code stands beside the gap, and changes when lines are put there.
    pub(crate) fn follow(&self, line: u32, is_about_gap: bool) -> Option<(u32, Lines)> {
        let code = self.old.get(line as usize)?;
        let mut shifted = line;
        for edit in &self.edits {
            let is_at_gap = edit.old.start <= line + 1 && line <= edit.old.end;
            if is_about_gap && is_at_gap && self.gains_code(edit) {
                return Some((edit.new.start, Lines::Edited));
            }
            if edit.old.contains(&line) {
                let near = edit.new.start + (line - edit.old.start);
                return Some(match self.added_copy(code, near) {
                    Some(place) => (place, Lines::Moved),
                    None if is_about_gap => (edit.new.start, Lines::Same),
                    None if edit.new.is_empty() => (edit.new.start, Lines::Removed),
                    None => (self.most_alike(code, &edit.new, near), Lines::Edited),
                });
            }
            if edit.old.end <= line {
                shifted = line - edit.old.end + edit.new.end;
            }
        }
        Some((shifted, Lines::Same))
    }

    /// Whether an edit adds a line that is not just one of the removed ones, indented anew.
    fn gains_code(&self, edit: &LineEdit) -> bool {
        let removed = &self.old[edit.old.start as usize..edit.old.end as usize];
        let mut added = edit.new.clone().map(|line| self.new[line as usize].trim());
        added.any(|code| !code.is_empty() && removed.iter().all(|old| old.trim() != code))
    }

    /// Of the added lines that read like `code` but for their indentation, the nearest.
    fn added_copy(&self, code: &str, near: u32) -> Option<u32> {
        let added = self.edits.iter().flat_map(|edit| edit.new.clone());
        let copies = added.filter(|&line| self.new[line as usize].trim() == code.trim());
        copies.min_by_key(|line| line.abs_diff(near))
    }

    /// Of some new lines, the one that starts most like `code`, or else the nearest.
    fn most_alike(&self, code: &str, lines: &Range<u32>, near: u32) -> u32 {
        let likeness = |&line: &u32| {
            let pairs = self.new[line as usize]
                .trim()
                .chars()
                .zip(code.trim().chars());
            let common = pairs.take_while(|(new, old)| new == old).count();
            (common, std::cmp::Reverse(line.abs_diff(near)))
        };
        lines.clone().max_by_key(likeness).unwrap_or(near)
    }
}

fn at_line(mut finding: Finding, place: u32) -> Finding {
    let length = finding
        .end_line
        .zip(finding.line)
        .map(|(end, line)| end.saturating_sub(line));
    finding.line = Some(place + 1);
    finding.end_line = length.map(|length| (place + 1).saturating_add(length));
    finding
}

fn text_of(repo: &Repo, file: Option<&TreeFile>) -> Result<Option<String>> {
    let Some(file) = file else {
        return Ok(Some(String::new()));
    };
    let bytes = repo.text_blob(&file.id, FILE_LIMIT)?;
    Ok(bytes.map(|bytes| text::decode(&bytes).text.into_owned()))
}

fn as_bytes(lines: &[String]) -> Vec<&[u8]> {
    lines.iter().map(String::as_bytes).collect()
}
