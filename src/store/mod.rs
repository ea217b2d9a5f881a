//! `pi-reviewer/`: the open cycles, the review records, and the files that go with them.

pub mod records;
pub mod state;
mod sweep;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Context, Error, Result};
use crate::base::files::{self, Lock};
use crate::base::{dirs, ids};
use crate::config::Settings;
use crate::git::Repo;
use state::State;

/// Of `state.json` and the review records.
pub const FORMAT_VERSION: u32 = 1;

pub struct Store {
    pub dir: PathBuf,
}

/// A stored file, as far as this version can tell what it is.
enum Stored<T> {
    Readable(T),
    Missing,
    Newer(u32),
    /// Torn, or left by the Python hook.
    Unreadable,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Stored<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Stored::Missing),
        bytes => bytes.context(format_args!("cannot read {}", path.display()))?,
    };
    Ok(match serde_json::from_slice(&bytes) {
        Ok(Versioned { version }) if version > FORMAT_VERSION => Stored::Newer(version),
        _ => serde_json::from_slice(&bytes).map_or(Stored::Unreadable, Stored::Readable),
    })
}

fn write(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    files::write_atomic(
        path,
        serde_json::to_vec_pretty(value).context("cannot encode what is to be stored")?,
    )
}

fn from_newer_version(path: &Path, version: u32) -> String {
    format!(
        "{} is from a newer pi-review (format {version}), and was left as it is",
        path.display()
    )
}

impl Store {
    /// The worktree's store, or the user's own for reviews outside any repository.
    pub fn of(repo: Option<&Repo>) -> Result<Self> {
        let dir = match repo {
            Some(repo) => repo.git_dir.join("pi-reviewer"),
            None => dirs::state()?.join("pi-reviewer"),
        };
        Ok(Self { dir })
    }

    /// Makes the folder, and closes one that the Python hook left open to others.
    pub fn prepare(&self) -> Result<()> {
        files::create_private_dir(&self.dir)?;
        // Some file systems have no permissions to set.
        #[cfg(unix)]
        let _ = fs::set_permissions(
            &self.dir,
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        );
        Ok(())
    }

    /// A file that matters only for a short while. Any left after a day are swept away.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.dir.join("tmp").join(name)
    }

    pub fn lock_file(&self, name: &str) -> PathBuf {
        self.dir.join("locks").join(name)
    }

    /// A relative `--session-dir` starts at the worktree's root, where `.git` means the git directory.
    pub fn sessions(&self, repo: Option<&Repo>, settings: &Settings) -> Result<PathBuf> {
        let Some(folder) = &settings.session_dir else {
            return Ok(self.dir.join("sessions"));
        };
        match (
            repo,
            folder
                .strip_prefix(".")
                .unwrap_or(folder)
                .strip_prefix(".git"),
        ) {
            (Some(repo), Ok(rest)) => Ok(repo.git_dir.join(rest)),
            (Some(repo), Err(_)) => Ok(repo.root.join(folder)),
            (None, _) => std::path::absolute(folder).context("cannot use --session-dir"),
        }
    }

    /// Saves a file for the user, and returns its path.
    pub fn keep_for_user(&self, stem: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.dir.join(format!(
            "{stem}-{}.{extension}",
            ids::short(&ids::digest([bytes]), 8)
        ));
        files::write_atomic(&path, bytes).map(|()| path)
    }

    pub fn state(&self) -> Result<State> {
        let path = self.dir.join("state.json");
        match read(&path)? {
            Stored::Readable(state) => Ok(state),
            Stored::Missing => Ok(State::default()),
            Stored::Unreadable => Ok(State {
                unreadable: true,
                ..State::default()
            }),
            Stored::Newer(version) => Err(Error::new(from_newer_version(&path, version))
                .with_hint("Upgrade pi-review, or move that file away.")),
        }
    }

    /// Changes the state under its lock, and deletes the sessions that it no longer refers to.
    pub fn update(&self, change: impl FnOnce(&mut State)) -> Result<()> {
        let _lock = Lock::wait(&self.lock_file("state"))?;
        let before = self.state()?;
        let mut after = State {
            unreadable: false,
            ..before.clone()
        };
        change(&mut after);
        if after == before {
            return Ok(());
        }
        let path = self.dir.join("state.json");
        if before.unreadable {
            fs::rename(&path, self.dir.join("state.json.unreadable"))
                .context("cannot set state.json aside")?;
        }
        write(&path, &after)?;
        let dropped = before
            .sessions()
            .filter(|old| after.sessions().all(|kept| kept.id != old.id));
        dropped.for_each(|session| session.delete(&self.dir));
        Ok(())
    }
}
