//! Turns the index or the working tree into a tree id, without changing either.

use std::fs;
use std::io::ErrorKind;
use std::time::SystemTime;

use super::{Repo, checked, finish, line};
use crate::base::error::{Context, Error, Result};
use crate::base::ids::{self, TreeId};

/// Starts the name of each passing copy of the index, in the git directory.
pub const COPY_PREFIX: &str = "pi-review-index-";

/// Differs whenever the index has been rewritten.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stamp(Option<(u64, u64, SystemTime)>);

impl Repo {
    pub fn index_stamp(&self) -> Stamp {
        Stamp(fs::metadata(&self.index).ok().and_then(|about| {
            #[cfg(unix)]
            let inode = std::os::unix::fs::MetadataExt::ino(&about);
            #[cfg(not(unix))]
            let inode = 0;
            Some((inode, about.len(), about.modified().ok()?))
        }))
    }

    pub fn staged_tree(&self) -> Result<TreeId> {
        self.on_index_copy(&[&["write-tree"]]).map_err(|error| {
            if !error.cause().contains("unmerged") {
                return error;
            }
            Error::new("some files still have conflicts")
                .with_hint("Resolve them and `git add` them.")
        })
    }

    /// The tree that `git add --all` would stage.
    pub fn working_tree(&self) -> Result<TreeId> {
        self.on_index_copy(&[&["add", "--all"], &["write-tree"]])
    }

    /// The unstaged edits, as a patch that `git apply` restores byte for byte.
    pub fn unstaged_patch(&self) -> Result<Vec<u8>> {
        self.run(&[
            "diff-files",
            "--patch",
            "--binary",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules",
        ])
    }

    /// Runs commands that lock and rewrite an index, and returns the tree that the last one printed.
    fn on_index_copy(&self, commands: &[&[&str]]) -> Result<TreeId> {
        let copy = tempfile::TempPath::try_from_path(
            self.git_dir.join(format!("{COPY_PREFIX}{}", ids::random())),
        )
        .context("cannot copy the index")?;
        // git replaces an index and never writes into it, so a link is a copy that costs nothing.
        match fs::hard_link(&self.index, &copy).or_else(|_| fs::copy(&self.index, &copy).map(drop))
        {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).context("cannot copy the index");
            }
            _ => {}
        }
        let mut printed = Vec::new();
        for args in commands {
            printed = checked(
                args[0],
                finish(self.command(args).env("GIT_INDEX_FILE", &copy), None)?,
            )?;
        }
        Ok(TreeId::new(line(&printed)))
    }
}
