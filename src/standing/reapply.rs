//! Applies changes to another tree by a three-way merge, in memory.
//!
//! git can do this for two trees only from 2.45, and it would obey the user's merge drivers, which
//! can drop a change without a conflict.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::FILE_LIMIT;
use crate::git::Repo;
use crate::git::trees::{Difference, EXECUTABLE, REGULAR, Renames, TreeFile};
use crate::record::Version;

#[derive(Clone, PartialEq)]
enum Content {
    Blob(String),
    /// git need not have this.
    Merged(Vec<u8>),
}

#[derive(Clone, PartialEq)]
struct File {
    mode: u32,
    content: Content,
}

/// A tree with some changes applied to it.
pub(crate) struct Reapplied<'a> {
    repo: &'a Repo,
    start: TreeId,
    /// The paths that the changes have touched, each with the file that is there now.
    touched: BTreeMap<String, Option<File>>,
}

impl From<&TreeFile> for File {
    fn from(file: &TreeFile) -> Self {
        Self {
            mode: file.mode,
            content: Content::Blob(file.id.clone()),
        }
    }
}

impl<'a> Reapplied<'a> {
    pub(crate) fn onto(repo: &'a Repo, start: &TreeId) -> Self {
        Self {
            repo,
            start: start.clone(),
            touched: BTreeMap::new(),
        }
    }

    /// Applies a change that was made on `base`. Returns false if it conflicts.
    pub(crate) fn apply(&mut self, base: &TreeId, differences: &[Difference]) -> Result<bool> {
        let mut renamed_since = None;
        let (mut removed, mut written) = (Vec::new(), Vec::new());
        for (old, new) in differences {
            let Some(mut path) = old.as_ref().or(new.as_ref()).map(|it| it.path.clone()) else {
                continue;
            };
            let mut ours = self.file_at(&path)?;
            if ours.is_none() && old.is_some() {
                if renamed_since.is_none() {
                    renamed_since = Some(self.renames_since(base)?);
                }
                if let Some(name) = renamed_since.as_ref().and_then(|it| it.get(&path)) {
                    path = name.clone();
                    ours = self.file_at(&path)?;
                }
            }
            let theirs = new.as_ref().map(File::from);
            let Some(merged) = self.merge(old.as_ref(), ours, theirs)? else {
                return Ok(false);
            };
            removed.push(path.clone());
            match (old, new) {
                (Some(old), Some(new)) if old.path != new.path => {
                    if self.file_at(&new.path)?.is_some() && new.path != path {
                        return Ok(false);
                    }
                    written.push((new.path.clone(), merged));
                }
                _ => written.push((path, merged)),
            }
        }
        self.touched
            .extend(removed.into_iter().map(|path| (path, None)));
        self.touched.extend(written);
        Ok(true)
    }

    /// The way from the start to the result, applied to another tree. `None` if it conflicts.
    pub(crate) fn moved_onto(&self, start: &TreeId) -> Result<Option<Self>> {
        let mut moved = Self::onto(self.repo, start);
        for (path, file) in &self.touched {
            let base = self.repo.entry(&self.start, path)?;
            let Some(merged) = self.merge(base.as_ref(), moved.file_at(path)?, file.clone())?
            else {
                return Ok(None);
            };
            moved.touched.insert(path.clone(), merged);
        }
        Ok(Some(moved))
    }

    /// Whether the result is exactly `tree`, which differs from the start in `paths` at most.
    pub(crate) fn equals(&self, tree: &TreeId, paths: &[&str]) -> Result<bool> {
        let touched = self.touched.keys().map(String::as_str);
        for path in touched.chain(paths.iter().copied()) {
            let wanted = self.repo.entry(tree, path)?.as_ref().map(File::from);
            let is_equal = match (self.file_at(path)?, wanted) {
                (ours, wanted) if ours == wanted => true,
                (Some(ours), Some(wanted)) if matches!(ours.content, Content::Merged(_)) => {
                    ours.mode == wanted.mode && self.text(&ours)? == self.text(&wanted)?
                }
                _ => false,
            };
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How the result differs from the start, in the order of the paths.
    pub(crate) fn differences(&self) -> Result<Vec<Difference>> {
        let mut differences = Vec::new();
        for (path, file) in &self.touched {
            let mut new = None;
            if let Some(File { mode, content }) = file {
                let id = match content {
                    Content::Blob(id) => id.clone(),
                    Content::Merged(bytes) => self.repo.id_of_bytes(bytes)?,
                };
                let (path, mode) = (path.clone(), *mode);
                new = Some(TreeFile { path, mode, id });
            }
            let old = self.repo.entry(&self.start, path)?;
            if old != new {
                differences.push((old, new));
            }
        }
        Ok(differences)
    }

    fn file_at(&self, path: &str) -> Result<Option<File>> {
        match self.touched.get(path) {
            Some(file) => Ok(file.clone()),
            None => Ok(self.repo.entry(&self.start, path)?.as_ref().map(File::from)),
        }
    }

    /// The new name of each file that was renamed between a change's base and our start.
    fn renames_since(&self, base: &TreeId) -> Result<BTreeMap<String, String>> {
        let mut names = BTreeMap::new();
        for difference in self.repo.compare(base, &self.start, Renames::Find)? {
            if let (Some(old), Some(new)) = difference {
                names.insert(old.path, new.path);
            }
        }
        Ok(names)
    }

    /// The file that results, which may be no file. `None` is a conflict.
    fn merge(
        &self,
        base: Option<&TreeFile>,
        ours: Option<File>,
        theirs: Option<File>,
    ) -> Result<Option<Option<File>>> {
        let base = base.map(File::from);
        if let Some(file) = changed_on_one_side(&base, &ours, &theirs) {
            return Ok(Some(file));
        }
        let (Some(base), Some(ours), Some(theirs)) = (base, ours, theirs) else {
            return Ok(None);
        };
        let Some(mode) = changed_on_one_side(&base.mode, &ours.mode, &theirs.mode) else {
            return Ok(None);
        };
        let mut content = changed_on_one_side(&base.content, &ours.content, &theirs.content);
        if content.is_none()
            && let (Some(base), Some(ours), Some(theirs)) =
                (self.text(&base)?, self.text(&ours)?, self.text(&theirs)?)
        {
            content = diffy::merge_bytes(&base, &ours, &theirs)
                .ok()
                .map(Content::Merged);
        }
        Ok(content.map(|content| Some(File { mode, content })))
    }

    /// `None` for what cannot be merged line by line, or what git no longer has.
    fn text(&self, file: &File) -> Result<Option<Vec<u8>>> {
        match &file.content {
            _ if file.mode != REGULAR && file.mode != EXECUTABLE => Ok(None),
            Content::Merged(bytes) => Ok(Some(bytes.clone())),
            Content::Blob(id) => self.repo.text_blob(id, FILE_LIMIT),
        }
    }
}

/// Whether the old version's change, merged onto the new one's base, gives exactly the new one.
pub(crate) fn is_same_change(repo: &Repo, old: &Version, new: &Version) -> Result<bool> {
    if !repo.has_object(&old.base)? || !repo.has_object(&old.tree)? {
        return Ok(false);
    }
    let changed = repo.compare(&new.base, &new.tree, Renames::Ignore)?;
    let mut result = Reapplied::onto(repo, &new.base);
    Ok(result.apply(
        &old.base,
        &repo.compare(&old.base, &old.tree, Renames::Find)?,
    )? && result.equals(&new.tree, &paths_in(&changed))?)
}

pub(crate) fn paths_in(differences: &[Difference]) -> Vec<&str> {
    let files = differences
        .iter()
        .flat_map(|(old, new)| old.iter().chain(new));
    files.map(|file| file.path.as_str()).collect()
}

/// The merged value, unless both sides have changed it in different ways.
fn changed_on_one_side<T: Clone + PartialEq>(base: &T, ours: &T, theirs: &T) -> Option<T> {
    if ours == base || ours == theirs {
        Some(theirs.clone())
    } else if theirs == base {
        Some(ours.clone())
    } else {
        None
    }
}
