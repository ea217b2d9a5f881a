//! The store's small JSON files, which sit beside the log.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::{Context, Error, Result};
use crate::base::files::{self, Lock};

/// Of every file in the store.
pub(super) const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// A file that is missing or torn reads as empty.
pub(super) fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let bytes = match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
        bytes => bytes?,
    };
    if let Ok(Versioned::<()> { version, .. }) = serde_json::from_slice(&bytes) {
        refuse_newer(path, version)?;
    }
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

/// Changes a file under a lock, and writes it only if that made a difference.
pub(super) fn update<T, R>(path: &Path, lock: &Path, change: impl FnOnce(&mut T) -> R) -> Result<R>
where
    T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
{
    let _lock = Lock::wait(lock)?;
    let before: T = read(path)?;
    let mut content = before.clone();
    let result = change(&mut content);
    if content != before {
        let version = FORMAT_VERSION;
        let json = serde_json::to_vec_pretty(&Versioned { version, content });
        files::write_atomic(path, json.context("cannot encode what is to be stored")?)?;
    }
    Ok(result)
}

pub(super) fn refuse_newer(path: &Path, version: u32) -> Result<()> {
    if version > FORMAT_VERSION {
        return Err(from_newer_version(path, version));
    }
    Ok(())
}

pub(super) fn from_newer_version(path: &Path, version: u32) -> Error {
    let path = path.display();
    let cause =
        format!("{path} is from a newer pi-review (format {version}), and was left as it is");
    Error::new(cause).with_hint("Upgrade pi-review, or move that file away.")
}

/// The names in a folder. A missing folder is empty.
pub(super) fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.extend(entry.file_name().into_string());
    }
    names
}
