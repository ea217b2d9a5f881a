//! The reviewed tree as a reviewer may explore it: masked, and without what the user excluded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::OnceLock;

use super::content;
use super::rules::folders_of;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::change::{Change, Entry, FileVersion};
use crate::config::globs::Globs;
use crate::masked::Masked;

pub struct View<'a> {
    change: &'a Change<'a>,
    globs: &'a Globs,
    /// Listed on first use, since most reviews never look beyond the diff.
    files: OnceLock<Result<BTreeMap<String, FileVersion>>>,
}

impl<'a> View<'a> {
    pub fn new(change: &'a Change, globs: &'a Globs) -> Self {
        Self {
            change,
            globs,
            files: OnceLock::new(),
        }
    }

    pub fn paths(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.files()?.keys().map(String::as_str))
    }

    /// A file's masked text, or `None` if the view has no such file. A symlink's text is its target's name.
    pub fn text(&self, path: &str) -> Result<Option<Masked>> {
        let changed = self
            .change
            .entries
            .iter()
            .rev()
            .filter_map(|entry| entry.new.as_ref())
            .find(|side| side.path == path);
        let side = match changed {
            Some(side) => Some(side).filter(|_| !self.globs.excludes(path)),
            None => self.files()?.get(path),
        };
        let Some(side) = side else { return Ok(None) };
        let bytes = content::read_whole(self.change, side)?;
        if content::is_binary(&bytes) {
            return Err(Error::new(format!("{path} is a binary file")));
        }
        let name = self.masking_names().get(path).copied().unwrap_or(path);
        Ok(Some(content::shown(
            name,
            &text::decode(&bytes).text,
            false,
        )))
    }

    /// Hands the path and masked text of each file that `wanted` picks to `visit`, until it has seen enough.
    pub fn search(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, &str) -> ControlFlow<()>,
    ) -> Result<()> {
        let sides = self.files()?.values().filter(|side| wanted(&side.path));
        let (in_memory, stored): (Vec<&FileVersion>, Vec<&FileVersion>) =
            sides.partition(|side| side.bytes().is_some());
        let masking_names = self.masking_names();
        let mut offer = |side: &FileVersion, bytes: &[u8]| {
            if content::is_binary(bytes) {
                return ControlFlow::Continue(());
            }
            let masking_name = masking_names
                .get(&*side.path)
                .copied()
                .unwrap_or(&side.path);
            visit(
                &side.path,
                &crate::secrets::mask(masking_name, &text::decode(bytes).text),
            )
        };
        let done = in_memory
            .iter()
            .try_for_each(|side| offer(side, side.bytes().unwrap_or_default()))
            .is_break();
        let Some(repo) = self.change.repo.filter(|_| !done) else {
            return Ok(());
        };
        let ids: Vec<&str> = stored.iter().map(|side| &*side.id).collect();
        repo.each_blob(&ids, crate::change::FILE_LIMIT, |at, bytes| {
            offer(stored[at], bytes)
        })
    }

    /// The `AGENTS.md` and `CLAUDE.md` files that stand above the given paths.
    pub fn agent_notes<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<Vec<String>> {
        let Some((repo, tree)) = self.change.surroundings() else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for folder in paths.flat_map(folders_of).collect::<BTreeSet<_>>() {
            for path in ["AGENTS.md", "CLAUDE.md"].map(|name| format!("{folder}{name}")) {
                if !self.globs.excludes(&path) && repo.resolve(&format!("{tree}:{path}"))?.is_some()
                {
                    found.push(path);
                }
            }
        }
        Ok(found)
    }

    /// The former names of `.env`-like files that this change renames, which still decide their masking.
    fn masking_names(&self) -> BTreeMap<&str, &str> {
        let former = |entry: &'a Entry| Some((entry.path(), &*entry.old.as_ref()?.path));
        self.change
            .entries
            .iter()
            .filter_map(former)
            .filter(|(_, old)| crate::secrets::holds_values(old))
            .collect()
    }

    fn files(&self) -> Result<&BTreeMap<String, FileVersion>> {
        let list = || {
            let stored = self
                .change
                .surroundings()
                .map_or(Ok(Vec::new()), |(repo, tree)| repo.list(tree))?;
            let mut files: BTreeMap<_, _> = stored
                .into_iter()
                .map(|file| (file.path.clone(), FileVersion::from(file)))
                .collect();
            for old in self
                .change
                .entries
                .iter()
                .filter_map(|entry| entry.old.as_ref())
            {
                files.remove(&old.path);
            }
            let changed = self
                .change
                .entries
                .iter()
                .filter_map(|entry| entry.new.clone());
            files.extend(changed.map(|side| (side.path.clone(), side)));
            files.retain(|path, _| !self.globs.excludes(path));
            Ok(files)
        };
        self.files.get_or_init(list).as_ref().map_err(Error::clone)
    }
}
