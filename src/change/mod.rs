//! Every source of a change becomes one [`Change`]: files before and after, and the tree around them.

pub mod commits;
pub mod patch;
pub mod proposed;
pub mod staged;

use std::io::Read;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::ids::{self, CommitId, TreeId};
use crate::git::Repo;
use crate::git::index::Stamp;
use crate::git::trees::{self, Difference, Renames, TreeFile};

/// The most that one reviewed file, or one patch, may hold.
pub const FILE_LIMIT: u64 = 32_000_000;

pub struct Change<'r> {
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
}

#[derive(Debug, Clone, PartialEq)]
pub enum ChangeSource {
    Staged(Staging),
    Worktree,
    Commits,
    /// Laid over the index, if there is one.
    Patch,
    /// Likewise.
    Proposal,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Staging {
    pub branch: String,
    pub head: Option<CommitId>,
    /// The commit will replace `head`.
    pub amend: bool,
    /// Only the author's part in a merge is shown.
    pub resolution: bool,
    stamp: Stamp,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
    /// Only the lines that a patch shows are known.
    pub fragment: bool,
    /// The file from which the lines that a patch does not show were taken.
    pub filled_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FileVersion {
    pub path: String,
    pub mode: u32,
    /// git's id of the content, or a digest of `bytes`.
    pub id: String,
    bytes: Option<Arc<[u8]>>,
}

impl From<TreeFile> for FileVersion {
    fn from(TreeFile { path, mode, id }: TreeFile) -> Self {
        let bytes = (mode == trees::SUBMODULE)
            .then(|| format!("Subproject commit {id}\n").into_bytes().into());
        Self {
            path,
            mode,
            id,
            bytes,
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
    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }
}

impl From<Difference> for Entry {
    fn from((old, new): Difference) -> Self {
        Self {
            old: old.map(FileVersion::from),
            new: new.map(FileVersion::from),
            fragment: false,
            filled_from: None,
        }
    }
}

impl Entry {
    pub fn sides(&self) -> impl Iterator<Item = &FileVersion> {
        self.old.iter().chain(&self.new)
    }

    /// The file's name after the change, or the name that a deleted file had.
    pub fn path(&self) -> &str {
        self.sides().last().map_or("", |side| &side.path)
    }

    /// Equal for two entries only if they make the same change to the same file.
    pub fn digest(&self) -> String {
        let describe = |side: &FileVersion| format!("{:o} {} {}", side.mode, side.id, side.path);
        ids::digest(
            [&self.old, &self.new].map(|side| side.as_ref().map(describe).unwrap_or_default()),
        )
    }
}

impl<'r> Change<'r> {
    pub fn between(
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
        })
    }

    fn overlay(
        repo: Option<&'r Repo>,
        source: ChangeSource,
        index: TreeId,
        title: String,
        entries: Vec<Entry>,
    ) -> Result<Self> {
        let onto = repo.map(staged::head_tree).transpose()?.unwrap_or_default();
        let tree = TreeId::new(ids::digest(entries.iter().map(Entry::digest)));
        Ok(Self {
            repo,
            source,
            title,
            base: index,
            tree,
            onto,
            entries,
            intent: Vec::new(),
        })
    }

    pub fn staging(&self) -> Option<&Staging> {
        if let ChangeSource::Staged(staging) = &self.source {
            Some(staging)
        } else {
            None
        }
    }

    /// The git tree that holds the files which the change does not touch.
    pub fn surroundings(&self) -> Option<(&'r Repo, &TreeId)> {
        Some((
            self.repo?,
            if self.is_overlay() {
                &self.base
            } else {
                &self.tree
            },
        ))
    }

    /// Whether the new content is in memory and not in git.
    pub fn is_overlay(&self) -> bool {
        matches!(self.source, ChangeSource::Patch | ChangeSource::Proposal)
    }

    /// The sizes of many files, none of which is read. A missing one has size 0.
    pub fn sizes<'s>(
        &self,
        sides: impl Iterator<Item = Option<&'s FileVersion>> + Clone,
    ) -> Result<Vec<u64>> {
        let ids: Vec<&str> = sides
            .clone()
            .flatten()
            .filter(|side| side.bytes.is_none())
            .map(|side| &*side.id)
            .collect();
        let mut stored = self
            .repo
            .map_or(Ok(Vec::new()), |repo| repo.sizes(&ids))?
            .into_iter();
        let mut size = |side: &FileVersion| {
            side.bytes()
                .map(|bytes| bytes.len() as u64)
                .or_else(|| stored.next())
        };
        Ok(sides
            .map(|side| side.and_then(&mut size).unwrap_or(0))
            .collect())
    }

    /// Lets `use_it` read as much of a file as it needs, knowing its size.
    pub fn stream<T>(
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
