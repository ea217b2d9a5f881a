//! Every source of a change becomes one [`Change`]: the files before and after, and the tree
//! around them.

pub(crate) mod commits;
pub(crate) mod merges;
pub(crate) mod patch;
pub(crate) mod pointer;
pub(crate) mod proposed;
pub(crate) mod staged;
pub(crate) mod unstaged;

use std::io::Read;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::ids::{self, CommitId, TreeId};
use crate::git::Repo;
use crate::git::index::Stamp;
use crate::git::objects::Commit;
use crate::git::trees::{self, Difference, Renames, TreeFile};

/// The most that one reviewed file, or one patch, may hold.
pub(crate) const FILE_LIMIT: u64 = 32_000_000;

pub(crate) struct Change<'r> {
    pub repo: Option<&'r Repo>,
    pub source: ChangeSource,
    /// What the change is, for people and for the reviewer.
    pub title: String,
    /// The tree that `entries` start from.
    pub base: TreeId,
    /// The tree that they end in, or for a patch or proposal a digest that stands for it.
    pub tree: TreeId,
    /// The committed tree that the change builds on, whose rules apply. It is `base` except
    /// for a merge's resolution, a patch and a proposal.
    pub onto: TreeId,
    pub entries: Vec<Entry>,
    /// The author's commit messages.
    pub intent: Vec<String>,
    /// The commits that are merged, if only the author's part in their merge is shown.
    pub merged: Vec<CommitId>,
    /// The commits that it is made of, oldest first, if it is committed.
    pub commits: Vec<Commit>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ChangeSource {
    Staged(Staging),
    Worktree,
    Commits,
    /// A patch, laid over the index if there is one.
    Patch,
    /// One file that is not written yet, laid over the index if there is one.
    Proposal,
}

/// The commit that a staged change is about to become.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Staging {
    pub branch: String,
    pub head: Option<CommitId>,
    /// The commit will replace `head`.
    pub amend: bool,
    /// The commits that the change builds on. A merge has several.
    pub parents: Vec<CommitId>,
    stamp: Stamp,
}

/// One changed file. An added file has no `old` version, and a deleted one no `new`.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
    /// Only the lines that a patch shows are known.
    pub fragment: bool,
    /// The file from which the lines that a patch does not show were taken.
    pub filled_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FileVersion {
    pub path: String,
    pub mode: u32,
    /// git's id of the content, or a digest of `bytes`.
    pub id: String,
    /// The content, unless git holds it.
    bytes: Option<Arc<[u8]>>,
}

impl From<TreeFile> for FileVersion {
    fn from(TreeFile { path, mode, id }: TreeFile) -> Self {
        // A submodule has no blob, so it gets the line that git's diffs show for one.
        let mut bytes = None;
        if mode == trees::SUBMODULE {
            bytes = Some(format!("Subproject commit {id}\n").into_bytes().into());
        }
        Self {
            path,
            mode,
            id,
            bytes,
        }
    }
}

impl From<&FileVersion> for TreeFile {
    fn from(FileVersion { path, mode, id, .. }: &FileVersion) -> Self {
        Self {
            path: path.clone(),
            mode: *mode,
            id: id.clone(),
        }
    }
}

impl FileVersion {
    fn in_memory(path: &str, mode: u32, bytes: Vec<u8>) -> Self {
        Self {
            path: path.into(),
            mode,
            id: ids::digest([&bytes]),
            bytes: Some(bytes.into()),
        }
    }

    /// The content, if it is not in git.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }
}

impl From<Difference> for Entry {
    fn from((old, new): Difference) -> Self {
        Self::whole(old.map(FileVersion::from), new.map(FileVersion::from))
    }
}

impl Entry {
    /// An entry whose versions are known in full.
    fn whole(old: Option<FileVersion>, new: Option<FileVersion>) -> Self {
        Self {
            old,
            new,
            fragment: false,
            filled_from: None,
        }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = &FileVersion> {
        self.old.iter().chain(&self.new)
    }

    /// The file's name after the change, or the name that a deleted file had.
    pub(crate) fn path(&self) -> &str {
        self.sides().last().map_or("", |side| &side.path)
    }

    /// Equal for two entries only if they make the same change to the same file.
    pub(crate) fn digest(&self) -> String {
        ids::digest([describe(self.old.as_ref()), describe(self.new.as_ref())])
    }
}

fn describe(version: Option<&FileVersion>) -> String {
    match version {
        Some(version) => format!("{:o} {} {}", version.mode, version.id, version.path),
        None => String::new(),
    }
}

impl<'r> Change<'r> {
    /// The change from one of git's trees to another.
    pub(crate) fn between(
        repo: &'r Repo,
        source: ChangeSource,
        title: String,
        base: TreeId,
        tree: TreeId,
    ) -> Result<Self> {
        let entries = repo
            .compare(&base, &tree, Renames::Find)?
            .into_iter()
            .map(Entry::from)
            .collect();
        Ok(Self {
            repo: Some(repo),
            source,
            title,
            onto: base.clone(),
            base,
            tree,
            entries,
            intent: Vec::new(),
            merged: Vec::new(),
            commits: Vec::new(),
        })
    }

    /// A change that is held in memory and laid over the index.
    fn overlay(
        repo: Option<&'r Repo>,
        source: ChangeSource,
        title: String,
        entries: Vec<Entry>,
    ) -> Result<Self> {
        let (mut onto, mut base) = (TreeId::default(), TreeId::default());
        if let Some(repo) = repo {
            onto = staged::head_tree(repo)?;
            // An index with conflicts has no tree, and a bare repository has no index.
            base = repo.staged_tree().unwrap_or_else(|_| onto.clone());
        }
        let tree = TreeId::new(ids::digest(entries.iter().map(Entry::digest)));
        Ok(Self {
            repo,
            source,
            title,
            base,
            tree,
            onto,
            entries,
            intent: Vec::new(),
            merged: Vec::new(),
            commits: Vec::new(),
        })
    }

    /// Whether only the author's part in a merge is shown.
    pub(crate) fn is_resolution(&self) -> bool {
        !self.merged.is_empty()
    }

    pub(crate) fn staging(&self) -> Option<&Staging> {
        if let ChangeSource::Staged(staging) = &self.source {
            Some(staging)
        } else {
            None
        }
    }

    /// The git tree that holds the files which the change does not touch.
    pub(crate) fn surroundings(&self) -> Option<(&'r Repo, &TreeId)> {
        let repo = self.repo?;
        if self.is_overlay() {
            return Some((repo, &self.base));
        }
        Some((repo, &self.tree))
    }

    /// Whether the new content is in memory and not in git.
    pub(crate) fn is_overlay(&self) -> bool {
        matches!(self.source, ChangeSource::Patch | ChangeSource::Proposal)
    }

    /// In a partial clone, fetches the changed files in one request. Otherwise git would start a
    /// fetch for each as it is read.
    pub(crate) fn fetch_missing_content(&self) -> Result<()> {
        match self.repo {
            Some(repo) if !self.is_overlay() => repo.fetch_differences(&self.base, &self.tree),
            _ => Ok(()),
        }
    }

    /// The sizes of many files, none of which is read. A missing one has size 0.
    pub(crate) fn sizes<'s>(
        &self,
        versions: impl Iterator<Item = Option<&'s FileVersion>>,
    ) -> Result<Vec<u64>> {
        let mut sizes = Vec::new();
        let (mut stored_ids, mut stored_positions) = (Vec::new(), Vec::new());
        for version in versions {
            if let Some(version) = version
                && version.bytes.is_none()
            {
                stored_ids.push(version.id.as_str());
                stored_positions.push(sizes.len());
            }
            let in_memory = version.and_then(FileVersion::bytes).unwrap_or_default();
            sizes.push(in_memory.len() as u64);
        }
        if let Some(repo) = self.repo {
            for (at, size) in stored_positions.into_iter().zip(repo.sizes(&stored_ids)?) {
                sizes[at] = size;
            }
        }
        Ok(sizes)
    }

    /// Lets `use_it` read as much of a file as it needs, knowing its size.
    pub(crate) fn stream<T>(
        &self,
        side: &FileVersion,
        use_it: impl FnOnce(u64, &mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        if let Some(mut bytes) = side.bytes() {
            return use_it(bytes.len() as u64, &mut bytes);
        }
        let repo = self
            .repo
            .expect("content that is not in memory is in a repository");
        let value = repo.stream(&side.id, |header, body| use_it(header.size, body))?;
        value.ok_or_else(|| {
            Error::new(format!("git lacks the content of {}", side.path))
                .with_hint("Run `git fsck`.")
        })
    }
}
