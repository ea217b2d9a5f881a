//! Everything that is asked of git. Each call is built in `command`.

mod batch;
pub(crate) mod branches;
mod bulk;
mod command;
mod commit_arguments;
mod discovery;
pub(crate) mod index;
pub(crate) mod invocation;
mod made;
pub(crate) mod merges;
pub(crate) mod notes;
pub(crate) mod objects;
mod partial_clone;
pub(crate) mod pushes;
pub(crate) mod range;
pub(crate) mod trees;
pub(crate) mod worktree;

use std::path::{Path, PathBuf};

pub(crate) use command::user_command;
use command::{checked, fields, finish, line, names};
pub(crate) use discovery::not_a_repository;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::paths;

/// A repository, seen from one of its worktrees or from none.
pub(crate) struct Repo {
    /// The top of the worktree. With no worktree, this is the git directory.
    pub root: PathBuf,
    /// This worktree's own git directory.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Under `git commit -a` this is a temporary index.
    pub index: PathBuf,
    /// Without a worktree only commits can be reviewed, and no file is read from disk.
    pub has_worktree: bool,
    pub empty_tree: TreeId,
    /// The ref that HEAD named when the repository was found, which saves asking again.
    head_ref: Option<String>,
    objects: objects::ObjectReader,
    folders: trees::FolderCache,
}

impl Repo {
    /// The branch's short name, or `HEAD` when detached.
    pub(crate) fn branch(&self) -> Result<String> {
        let mut name = self.head_ref.clone();
        if name.is_none() {
            name = self.ask(&["symbolic-ref", "-q", "HEAD"])?;
        }
        let name = name.as_deref().unwrap_or("HEAD");
        Ok(name.strip_prefix("refs/heads/").unwrap_or(name).to_string())
    }

    /// The name by which git knows a file, given its resolved path.
    /// It is `None` for the worktree itself and for anything outside it.
    pub(crate) fn name_of(&self, file: &Path) -> Option<String> {
        let root = paths::resolve(&self.root).ok()?;
        let inside = file.strip_prefix(root).ok()?;
        if inside.as_os_str().is_empty() {
            return None;
        }
        self.as_git_spells(paths::with_slashes(inside))
    }

    /// On macOS, git may compose an accent that the disk holds apart from its letter. It does the
    /// same to its arguments, so we have it repeat the name.
    fn as_git_spells(&self, name: String) -> Option<String> {
        if name.is_ascii() {
            return Some(name);
        }
        let answer = String::from_utf8(self.run(&["rev-parse", "--", &name]).ok()?).ok()?;
        Some(answer.strip_prefix("--\n")?.strip_suffix('\n')?.into())
    }

    pub(crate) fn is_rebasing(&self) -> bool {
        self.git_dir.join("rebase-merge").exists() || self.git_dir.join("rebase-apply").exists()
    }

    /// Whether git is in the middle of something, so that what is staged is git's doing and not
    /// yet the author's change.
    pub(crate) fn is_busy(&self) -> Result<bool> {
        if self.is_rebasing()
            || self.git_dir.join("index.lock").exists()
            || self.git_dir.join("sequencer").exists()
        {
            return Ok(true);
        }
        // With reftable these two are not files.
        Ok(self.resolve("CHERRY_PICK_HEAD")?.is_some() || self.resolve("REVERT_HEAD")?.is_some())
    }
}
