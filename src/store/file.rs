//! Reads and writes one JSON file of the store.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format::FORMAT_VERSION;
use crate::base::error::{Context, Error, Result};
use crate::base::files;

/// A stored file, as far as this version can tell what it is.
pub(crate) enum StoredFile<T> {
    Readable(T),
    Missing,
    /// It has this format version, which is newer than ours.
    Newer(u32),
    /// It is torn, or the Python hook left it.
    Unreadable,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<StoredFile<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(StoredFile::Missing),
        bytes => bytes.context(format_args!("cannot read {}", path.display()))?,
    };
    if let Ok(Versioned { version }) = serde_json::from_slice(&bytes)
        && version > FORMAT_VERSION
    {
        return Ok(StoredFile::Newer(version));
    }
    match serde_json::from_slice(&bytes) {
        Ok(value) => Ok(StoredFile::Readable(value)),
        Err(_) => Ok(StoredFile::Unreadable),
    }
}

/// Like [`read`], for a file that we are going to write again, which a newer version's must not be.
pub(crate) fn read_own<T: DeserializeOwned>(path: &Path) -> Result<StoredFile<T>> {
    match read(path)? {
        StoredFile::Newer(version) => Err(Error::new(from_newer_version(path, version))
            .with_hint("Upgrade pi-review, or move that file away.")),
        other => Ok(other),
    }
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(value).context("cannot encode what is to be stored")?;
    files::write_atomic(path, json)
}

/// Keeps an unreadable file under another name, so that nothing in it is lost.
pub(crate) fn set_aside(path: &Path) -> Result<()> {
    fs::rename(path, path.with_extension("json.unreadable"))
        .context(format_args!("cannot set {} aside", path.display()))
}

pub(crate) fn from_newer_version(path: &Path, version: u32) -> String {
    let path = path.display();
    format!("{path} is from a newer pi-review (format {version}), and was left as it is")
}

/// The names in a folder. A missing folder is empty.
pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        names.extend(entry.file_name().into_string());
    }
    names
}
