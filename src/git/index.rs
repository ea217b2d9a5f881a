//! Turns the index or the working tree into a tree id, without changing either.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use tempfile::TempPath;

use super::trees::{self, SUBMODULE};
use super::{Repo, checked, finish, line, names};
use crate::base::error::{Context, Error, Result};
use crate::base::ids::{self, TreeId};
use crate::base::paths;

/// Starts the name of each temporary copy of the index, in the git directory.
pub(crate) const COPY_PREFIX: &str = "pi-review-index-";

/// The index file's inode, size and time, which differ whenever it has been rewritten.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Stamp(Option<(u64, u64, SystemTime)>);

impl Repo {
    pub(crate) fn index_stamp(&self) -> Stamp {
        Stamp(identify(&self.index).ok())
    }

    pub(crate) fn staged_tree(&self) -> Result<TreeId> {
        let copy = IndexCopy::of(self)?;
        let tree = copy.write_tree();
        if tree.is_err() && !copy.run(&["ls-files", "--unmerged"], None)?.is_empty() {
            return Err(Error::new("some files still have conflicts")
                .with_hint("Resolve them and `git add` them."));
        }
        tree
    }

    /// The tree that `git add --all` would stage. A submodule that has uncommitted work points at
    /// a made-up commit in it, so that this work counts as a change.
    pub(crate) fn working_tree(&self) -> Result<TreeId> {
        let copy = IndexCopy::of(self)?;
        let mut unread = copy.add_all()?;
        unread.extend(copy.dirty_submodules()?);
        copy.point_at_made_up_commit(&unread)?;
        copy.write_tree()
    }

    /// The unstaged edits, as a patch that `git apply` restores byte for byte.
    pub(crate) fn unstaged_patch(&self) -> Result<Vec<u8>> {
        self.run(&[
            "diff-files",
            "--patch",
            "--binary",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules",
        ])
    }
}

/// A private index for commands that lock and rewrite one. It is deleted when dropped.
struct IndexCopy<'r> {
    repo: &'r Repo,
    path: TempPath,
}

impl<'r> IndexCopy<'r> {
    fn of(repo: &'r Repo) -> Result<Self> {
        repo.require_worktree()?;
        let name = format!("{COPY_PREFIX}{}", ids::random());
        let path =
            TempPath::try_from_path(repo.git_dir.join(name)).context("cannot copy the index")?;
        // A repository has no index until something is staged.
        if repo.index.exists() {
            copy_index(&repo.index, &path).context("cannot copy the index")?;
        }
        Ok(Self { repo, path })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(args);
        command.env("GIT_INDEX_FILE", &self.path);
        command
    }

    fn run(&self, args: &[&str], input: Option<&[u8]>) -> Result<Vec<u8>> {
        checked(args[0], finish(&mut self.command(args), input)?)
    }

    fn write_tree(&self) -> Result<TreeId> {
        Ok(TreeId::new(line(&self.run(&["write-tree"], None)?)))
    }

    /// Stages everything. Returns the nested repositories that git refuses for having no commit.
    fn add_all(&self) -> Result<Vec<String>> {
        // Without `--sparse`, git refuses a new file outside a sparse checkout's folders.
        let add = ["add", "--all", "--sparse"];
        let Err(error) = self.run(&add, None) else {
            return Ok(Vec::new());
        };
        let untracked = self.run(&["ls-files", "--others", "--exclude-standard", "-z"], None)?;
        let mut nested = Vec::new();
        for name in names(&untracked) {
            // The only folders that this lists are repositories.
            nested.extend(name.strip_suffix('/').map(String::from));
        }
        if nested.is_empty() {
            return Err(error);
        }
        let mut command = self.command(&add);
        command
            .env_remove("GIT_LITERAL_PATHSPECS")
            .args(["--", "."]);
        for name in &nested {
            let pathspec = paths::name_to_bytes(&format!(":(exclude,literal){name}"));
            command.arg(paths::from_bytes(&pathspec));
        }
        checked("add", finish(&mut command, None)?)?;
        Ok(nested)
    }

    /// After `git add --all`, a submodule still differs from the index only if it is dirty.
    fn dirty_submodules(&self) -> Result<Vec<String>> {
        let compare = ["diff-files", "--raw", "-z", "--ignore-submodules=none"];
        let mut dirty = Vec::new();
        for (_, on_disk) in trees::parse_raw_diff(&self.run(&compare, None)?) {
            if let Some(file) = on_disk
                && file.mode == SUBMODULE
            {
                dirty.push(file.path);
            }
        }
        Ok(dirty)
    }

    fn point_at_made_up_commit(&self, submodules: &[String]) -> Result<()> {
        if submodules.is_empty() {
            return Ok(());
        }
        let commit = "d".repeat(self.repo.empty_tree.len());
        let mut records = Vec::new();
        for path in submodules {
            records.extend(paths::name_to_bytes(&format!(
                "{SUBMODULE:o} {commit}\t{path}\0"
            )));
        }
        self.run(&["update-index", "-z", "--index-info"], Some(&records))?;
        Ok(())
    }
}

fn copy_index(index: &Path, copy: &Path) -> io::Result<()> {
    // git replaces an index and never writes into it, so a link is a copy that costs nothing.
    if fs::hard_link(index, copy).is_ok() {
        return Ok(());
    }
    // git trusts the recorded state of files that are older than the index, so its time must stay.
    let modified = fs::metadata(index)?.modified()?;
    fs::copy(index, copy)?;
    File::options()
        .write(true)
        .open(copy)?
        .set_modified(modified)
}

fn identify(file: &Path) -> io::Result<(u64, u64, SystemTime)> {
    let metadata = fs::metadata(file)?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Ok((inode, metadata.len(), metadata.modified()?))
}
