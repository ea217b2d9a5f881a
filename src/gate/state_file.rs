//! The gate's own state, which is the user's and is kept outside every repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Context, Result};
use crate::base::files::{self, Lock};
use crate::base::{dirs, ids};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// One JSON value that several hooks may change at once. A damaged one starts afresh.
pub(crate) struct StateFile {
    path: PathBuf,
}

impl StateFile {
    pub(crate) fn new(kind: &str, key: &str) -> Result<Self> {
        let name = format!("{}.json", ids::digest([key]));
        Ok(Self {
            path: folder(kind)?.join(name),
        })
    }

    pub(crate) fn all(kind: &str) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for entry in fs::read_dir(folder(kind)?).into_iter().flatten().flatten() {
            let path = entry.path();
            if path.extension() == Some("json".as_ref()) {
                all.push(Self { path });
            }
        }
        Ok(all)
    }

    pub(crate) fn read<T: DeserializeOwned + Default>(&self) -> T {
        let json = fs::read(&self.path).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    /// Saves what `change` makes of the value, unless it fails.
    pub(crate) fn update<T, R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let _lock = Lock::wait(&self.path.with_extension("lock"))?;
        if !self.path.exists() {
            self.delete_old_neighbours();
        }
        let mut value = self.read();
        let result = change(&mut value)?;
        let json = serde_json::to_vec(&value).context("cannot save the gate's state")?;
        files::write_atomic(&self.path, json)?;
        Ok(result)
    }

    pub(crate) fn delete(&self) {
        let _ = fs::remove_file(&self.path);
    }

    fn delete_old_neighbours(&self) {
        let Some(Ok(entries)) = self.path.parent().map(fs::read_dir) else {
            return;
        };
        for entry in entries.flatten() {
            let file = entry.path().with_extension("json");
            if age(&file).or(age(&entry.path())) > Some(KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn age(file: &Path) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Marks a call of the gate as taken. Claude Code runs the plugin's hook and the installed one
/// side by side, and only one of them may review.
pub(crate) struct CallLock {
    file: PathBuf,
    _lock: Lock,
}

impl CallLock {
    /// `None` when another process has this call, and will answer for both.
    pub(crate) fn attempt(call: &str) -> Result<Option<Self>> {
        let file = folder("calls")?.join(ids::digest([call]));
        let lock = Lock::attempt(&file)?;
        Ok(lock.map(|lock| Self { file, _lock: lock }))
    }
}

impl Drop for CallLock {
    fn drop(&mut self) {
        // At worst, a hook that races with this reviews a second time.
        let _ = fs::remove_file(&self.file);
    }
}

fn folder(kind: &str) -> Result<PathBuf> {
    Ok(dirs::state()?.join("gate").join(kind))
}
