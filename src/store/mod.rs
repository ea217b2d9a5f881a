//! The folder `pi-reviewer/`, and everything that is kept in it.
//!
//! pi's sessions belong to one worktree. The log and the queue are shared by all the worktrees of
//! a clone, so that they outlast the removal of any of them. In the main worktree the two folders
//! are one.

mod file;
pub(crate) mod hook_flags;
pub(crate) mod log;
mod migration;
pub(crate) mod queue;
pub(crate) mod state;
mod sweep;

use std::path::PathBuf;

use crate::base::error::{Context, Result};
use crate::base::{dirs, files, ids, paths};
use crate::config::Settings;
use crate::git::Repo;

const FOLDER: &str = "pi-reviewer";

pub(crate) struct Store {
    /// This worktree's own folder.
    pub dir: PathBuf,
    /// The folder that all worktrees share.
    pub shared: PathBuf,
    /// The branch that is checked out. Outside a repository it is empty.
    pub branch: String,
}

impl Store {
    /// The worktree's store, or the user's own for reviews outside any repository.
    pub(crate) fn of(repo: Option<&Repo>) -> Result<Self> {
        let store = match repo {
            None => Self::at(dirs::state()?.join(FOLDER)),
            Some(repo) => Self {
                dir: own_folder(repo)?,
                shared: repo.common_dir.join(FOLDER),
                branch: repo.working_branch()?,
            },
        };
        migration::migrate(&store, repo)?;
        Ok(store)
    }

    /// A store in any folder, which belongs to no repository.
    pub(crate) fn at(dir: PathBuf) -> Self {
        Self {
            shared: dir.clone(),
            dir,
            branch: String::new(),
        }
    }

    /// Makes the folder, and closes one that the Python hook left open to others.
    pub(crate) fn create(&self) -> Result<()> {
        files::create_private_dir(&self.dir)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            // Some file systems have no permissions to set.
            let _ = std::fs::set_permissions(&self.dir, PermissionsExt::from_mode(0o700));
        }
        Ok(())
    }

    /// A file that matters only for a short while. Any left after a day are swept away.
    pub(crate) fn scratch(&self, name: &str) -> PathBuf {
        self.dir.join("tmp").join(name)
    }

    pub(crate) fn lock_file(&self, name: &str) -> PathBuf {
        self.dir.join("locks").join(name)
    }

    fn shared_lock_file(&self, name: &str) -> PathBuf {
        self.shared.join("locks").join(name)
    }

    /// Where pi keeps its sessions. A relative `--session-dir` starts at the worktree's root, and
    /// in it `.git` means the git directory, wherever that is.
    pub(crate) fn sessions(&self, repo: Option<&Repo>, settings: &Settings) -> Result<PathBuf> {
        let Some(folder) = &settings.session_dir else {
            return Ok(self.dir.join("sessions"));
        };
        let Some(repo) = repo else {
            return std::path::absolute(folder).context("cannot use --session-dir");
        };
        let plain = folder.strip_prefix(".").unwrap_or(folder);
        match plain.strip_prefix(".git") {
            Ok(inside) => Ok(repo.git_dir.join(inside)),
            Err(_) => Ok(repo.root.join(folder)),
        }
    }

    /// Saves a file for the user, and returns its path.
    pub(crate) fn keep_for_user(
        &self,
        stem: &str,
        extension: &str,
        bytes: &[u8],
    ) -> Result<PathBuf> {
        let digest = ids::digest([bytes]);
        let path = self
            .dir
            .join(format!("{stem}-{}.{extension}", ids::short(&digest, 8)));
        files::write_atomic(&path, bytes)?;
        Ok(path)
    }
}

/// pi runs in this folder, and Node cannot run in one whose path is not UTF-8.
fn own_folder(repo: &Repo) -> Result<PathBuf> {
    if repo.git_dir.to_str().is_some() {
        return Ok(repo.git_dir.join(FOLDER));
    }
    let name = ids::digest([paths::with_slashes(&repo.git_dir)]);
    Ok(dirs::state()?.join("worktrees").join(ids::short(&name, 20)))
}
