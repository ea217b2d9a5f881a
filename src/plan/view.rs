//! The reviewed tree as a reviewer may explore it: masked, and without what the user excluded.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::OnceLock;

use regex::Regex;

use super::content::{self, Content};
use super::file_text::FileText;
use super::pair::{self, Pair};
use super::rules::folders_of;
use super::select::Selector;
use crate::base::error::{Error, Result};
use crate::change::{Change, Entry, FILE_LIMIT, FileVersion};
use crate::config::globs::{Choice, Globs};
use crate::diff::FileDiff;
use crate::masked::Masked;

pub(crate) struct View<'a> {
    change: &'a Change<'a>,
    globs: &'a Globs,
    /// The changed files that are not excluded, by their new names.
    changed: HashMap<&'a str, &'a Entry>,
    /// Listed on first use, since many reviews never look beyond the diff.
    files: OnceLock<Result<BTreeMap<String, FileVersion>>>,
    /// The ids of the content that a partial clone lacks.
    absent: OnceLock<Result<HashSet<String>>>,
}

/// What to look for, and where.
pub(crate) struct Search<'a> {
    pub pattern: &'a Regex,
    pub covers: &'a dyn Fn(&str) -> bool,
    /// Picks the paths that are wanted even if they are lockfiles or generated.
    pub insists_on: &'a dyn Fn(&str) -> bool,
    pub cancelled: &'a dyn Fn() -> bool,
}

/// The paths that a search covered but did not hand over.
#[derive(Default)]
pub(crate) struct PassedOver {
    /// They match, but are lockfiles, generated or minified.
    pub generated: Vec<String>,
    /// A partial clone lacks their content.
    pub absent: Vec<String>,
}

impl<'a> View<'a> {
    pub(crate) fn new(change: &'a Change, globs: &'a Globs) -> Self {
        let mut changed = HashMap::new();
        for entry in &change.entries {
            if entry.new.is_some() && !globs.excludes(entry.path()) {
                changed.insert(entry.path(), entry);
            }
        }
        Self {
            change,
            globs,
            changed,
            files: OnceLock::new(),
            absent: OnceLock::new(),
        }
    }

    pub(crate) fn paths(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.files()?.keys().map(String::as_str))
    }

    pub(crate) fn is_changed(&self, path: &str) -> bool {
        self.changed.contains_key(path)
    }

    /// The old and new name of each changed file. A name that is excluded is not given.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (Option<&str>, Option<&str>)> {
        self.change.entries.iter().map(|entry| {
            let old = self.allowed(entry.old.as_ref());
            let new = self.allowed(entry.new.as_ref());
            (old.map(|it| &*it.path), new.map(|it| &*it.path))
        })
    }

    /// A file's masked text, or `None` if the view has no such file. A symlink's text is the name
    /// of its target.
    pub(crate) fn text(&self, path: &str) -> Result<Option<Masked>> {
        let version = match self.changed.get(path) {
            Some(entry) => entry.new.as_ref(),
            None => self.files()?.get(path),
        };
        let text = version.map(|version| self.read(version, &self.masking_names(path)));
        text.transpose()
    }

    /// Like [`Self::text`], before the change. A renamed file answers to both of its names.
    pub(crate) fn old_text(&self, path: &str) -> Result<Option<Masked>> {
        let Some(entry) = self.visible_entry(path) else {
            return self.text(path);
        };
        let Some(old) = &entry.old else {
            return Err(Error::new(format!("{path} is new in this change.")));
        };
        self.read(old, &pair::masking_names(&entry)).map(Some)
    }

    /// One file's diff, or `None` if the change does not touch it.
    pub(crate) fn diff(&self, path: &str) -> Result<Option<FileDiff>> {
        let Some(entry) = self.visible_entry(path) else {
            return Ok(None);
        };
        for version in entry.sides() {
            if Content::head(self.change, version)?.is_binary() {
                return Err(binary(path));
            }
        }
        Ok(Some(Pair::read(self.change, &entry)?.compare().file))
    }

    /// Hands the path and masked text of each matching file to `visit`, until it has seen enough.
    ///
    /// The pattern only ever meets masked text. Otherwise a match could tell of a value.
    pub(crate) fn search(
        &self,
        search: &Search,
        mut visit: impl FnMut(&str, &Masked) -> ControlFlow<()>,
    ) -> Result<PassedOver> {
        let mut passed_over = PassedOver::default();
        let mut versions = Vec::new();
        for (path, version) in self.files()? {
            if !(search.covers)(path) {
                continue;
            }
            if self.is_absent(version)? {
                passed_over.absent.push(path.clone());
            } else {
                versions.push(version);
            }
        }
        let no_disputes = HashSet::new();
        let mut selector = Selector::new(self.change, self.globs, &no_disputes);
        self.each_text_file(&versions, |version, bytes| {
            if (search.cancelled)() {
                return ControlFlow::Break(());
            }
            let path = &*version.path;
            let names = self.masking_names(path);
            let text = Masked::file_under(&names, &FileText::new(path, bytes).text);
            if !search.pattern.is_match(&text) {
                return ControlFlow::Continue(());
            }
            if !(search.insists_on)(path) && self.is_generated(&mut selector, version, bytes) {
                passed_over.generated.push(path.to_string());
                return ControlFlow::Continue(());
            }
            visit(path, &text.with_visible_lines(false))
        })?;
        Ok(passed_over)
    }

    /// The `AGENTS.md` and `CLAUDE.md` files that stand above the given paths.
    pub(crate) fn agent_notes<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> Result<Vec<String>> {
        let Some((repo, tree)) = self.change.surroundings() else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for folder in paths.flat_map(folders_of).collect::<BTreeSet<_>>() {
            for name in ["AGENTS.md", "CLAUDE.md"] {
                let path = format!("{folder}{name}");
                if !self.globs.excludes(&path) && repo.entry(tree, &path)?.is_some() {
                    found.push(path);
                }
            }
        }
        Ok(found)
    }

    fn each_text_file(
        &self,
        versions: &[&FileVersion],
        mut visit: impl FnMut(&FileVersion, &[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut stored = Vec::new();
        for &version in versions {
            let Some(bytes) = version.bytes() else {
                stored.push(version);
                continue;
            };
            if !content::is_binary(bytes) && visit(version, bytes).is_break() {
                return Ok(());
            }
        }
        let Some(repo) = self.change.repo else {
            return Ok(());
        };
        let ids: Vec<&str> = stored.iter().map(|version| &*version.id).collect();
        repo.each_blob(&ids, FILE_LIMIT, |at, bytes| {
            if content::is_binary(bytes) {
                return ControlFlow::Continue(());
            }
            visit(stored[at], bytes)
        })
    }

    /// A file whose attributes cannot be read is searched like any other.
    fn is_generated(&self, selector: &mut Selector, version: &FileVersion, bytes: &[u8]) -> bool {
        if self.globs.choice(&version.path) == Some(Choice::Include) {
            return false;
        }
        let kind = selector.kind(version, &Content::head_of(bytes));
        matches!(kind, Ok(Some(_)))
    }

    fn is_absent(&self, version: &FileVersion) -> Result<bool> {
        let absent = self
            .absent
            .get_or_init(|| match self.change.surroundings() {
                Some((repo, tree)) => repo.absent_objects(tree),
                None => Ok(HashSet::new()),
            });
        Ok(absent.as_ref().map_err(Error::clone)?.contains(&version.id))
    }

    fn read(&self, version: &FileVersion, masking_names: &[&str]) -> Result<Masked> {
        let bytes = content::read_whole(self.change, version)?;
        if content::is_binary(&bytes) {
            return Err(binary(&version.path));
        }
        Ok(FileText::new(&version.path, &bytes).masked(masking_names, false))
    }

    /// The change to the file that has, or had, this name, without a version that is excluded.
    fn visible_entry(&self, path: &str) -> Option<Entry> {
        if self.globs.excludes(path) {
            return None;
        }
        let mut entries = self.change.entries.iter();
        let entry = match self.changed.get(path) {
            Some(entry) => entry,
            None => entries.find(|it| it.old.as_ref().is_some_and(|old| old.path == path))?,
        };
        Some(Entry {
            old: self.allowed(entry.old.as_ref()).cloned(),
            new: self.allowed(entry.new.as_ref()).cloned(),
            ..entry.clone()
        })
    }

    fn allowed<'v>(&self, version: Option<&'v FileVersion>) -> Option<&'v FileVersion> {
        version.filter(|version| !self.globs.excludes(&version.path))
    }

    fn masking_names<'p>(&'p self, path: &'p str) -> Vec<&'p str> {
        let entry = self.changed.get(path);
        entry.map_or(vec![path], |entry| pair::masking_names(entry))
    }

    fn files(&self) -> Result<&BTreeMap<String, FileVersion>> {
        let files = self.files.get_or_init(|| self.list_files());
        files.as_ref().map_err(Error::clone)
    }

    fn list_files(&self) -> Result<BTreeMap<String, FileVersion>> {
        let mut files = BTreeMap::new();
        if let Some((repo, tree)) = self.change.surroundings() {
            for file in repo.list(tree)? {
                files.insert(file.path.clone(), FileVersion::from(file));
            }
        }
        let entries = &self.change.entries;
        for old in entries.iter().filter_map(|entry| entry.old.as_ref()) {
            files.remove(&old.path);
        }
        for new in entries.iter().filter_map(|entry| entry.new.as_ref()) {
            files.insert(new.path.clone(), new.clone());
        }
        files.retain(|path, _| !self.globs.excludes(path));
        Ok(files)
    }
}

fn binary(path: &str) -> Error {
    Error::new(format!("{path} is a binary file"))
}
