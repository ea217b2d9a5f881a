//! pi's session files.
//!
//! pi silently starts afresh from a damaged file, so we keep the length and digest of each.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{Context, Result};
use crate::base::{files, ids};

const ID_PREFIX: &str = "review-";

/// A session as it was after a finished round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(crate) id: String,
    pub(crate) file: PathBuf,
    /// Where pi ran. It finds a session only from there. In a copy of the repository this differs,
    /// which shows that the file belongs to the original.
    cwd: PathBuf,
    length: u64,
    digest: String,
    /// A high estimate of the conversation.
    pub(crate) tokens: usize,
    /// The mark of the latest diff in it.
    #[serde(default)]
    pub(super) mark: String,
}

/// A session during a round. Unless it is kept, dropping it undoes the round.
pub(crate) struct Session {
    pub id: String,
    pub folder: PathBuf,
    cwd: PathBuf,
    resumed: Option<Checkpoint>,
    kept: bool,
}

impl Session {
    pub(crate) fn fresh(folder: &Path, cwd: &Path) -> Self {
        let id = format!("{ID_PREFIX}{}", ids::random());
        Self {
            id,
            folder: folder.into(),
            cwd: cwd.into(),
            resumed: None,
            kept: false,
        }
    }

    /// Goes on from a checkpoint that [`Checkpoint::holds`]. Whatever a killed round left after
    /// it is cut off.
    pub(crate) fn resume(checkpoint: &Checkpoint) -> Result<Self> {
        checkpoint.rewind()?;
        let Checkpoint { id, file, cwd, .. } = checkpoint.clone();
        let folder = file.parent().unwrap_or(&cwd).into();
        Ok(Self {
            id,
            folder,
            cwd,
            resumed: Some(checkpoint.clone()),
            kept: false,
        })
    }

    pub(super) fn resumed(&self) -> Option<&Checkpoint> {
        self.resumed.as_ref()
    }

    /// Keeps the round. `None` if pi left no file, as when a sandbox hides the folder from it.
    pub(super) fn keep(mut self, tokens: usize, mark: &str) -> Option<Checkpoint> {
        self.kept = true;
        let file = self.file()?;
        #[cfg(unix)]
        fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o600)).ok()?;
        let bytes = fs::read(&file).ok()?;
        let (length, digest) = (bytes.len() as u64, ids::digest([&bytes]));
        Some(Checkpoint {
            id: self.id.clone(),
            file,
            cwd: self.cwd.clone(),
            length,
            digest,
            tokens,
            mark: mark.to_string(),
        })
    }

    fn file(&self) -> Option<PathBuf> {
        let ending = format!("_{}.jsonl", self.id);
        let mut paths = fs::read_dir(&self.folder)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        paths.find(|path| path.to_string_lossy().ends_with(&ending))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.kept {
            return;
        }
        // If this fails, the next round cuts the file back, or the sweep deletes it.
        if let Some(checkpoint) = &self.resumed {
            let _ = checkpoint.rewind();
        } else if let Some(file) = self.file() {
            let _ = fs::remove_file(file);
        }
    }
}

impl Checkpoint {
    /// Whether pi, run in `cwd` with its sessions in `folder`, will find this very session.
    pub(crate) fn holds(&self, folder: &Path, cwd: &Path) -> bool {
        self.cwd == cwd && self.file.parent() == Some(folder) && self.content().is_some()
    }

    pub(crate) fn delete(&self, cwd: &Path) {
        if self.cwd == cwd {
            let _ = fs::remove_file(&self.file);
        }
    }

    /// Writes a gzip of the session, which pi can resume from `resume_in`. `None` if the session
    /// is gone.
    pub(crate) fn archive(&self, folder: &Path, resume_in: &Path) -> Result<Option<PathBuf>> {
        let Some(bytes) = self.content() else {
            return Ok(None);
        };
        let header_length = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0);
        let (header, entries) = bytes.split_at(header_length);
        let Ok(Value::Object(mut header)) = serde_json::from_slice(header) else {
            return Ok(None);
        };
        header.insert("cwd".into(), resume_in.to_string_lossy().into());
        let packed = gzip(&[Value::Object(header).to_string().as_bytes(), entries].concat());
        let path = folder.join(format!("session-{}.jsonl.gz", self.id));
        files::write_atomic(&path, packed.context("cannot compress the session")?)?;
        Ok(Some(path))
    }

    fn content(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.file).ok()?;
        bytes.truncate(self.length as usize);
        if ids::digest([&bytes]) != self.digest {
            return None;
        }
        Some(bytes)
    }

    fn rewind(&self) -> std::io::Result<()> {
        fs_err::OpenOptions::new()
            .write(true)
            .open(&self.file)?
            .set_len(self.length)
    }
}

fn gzip(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// Whether pi made this file for one of our sessions.
pub(crate) fn is_ours(file_name: &str) -> bool {
    let Some((_timestamp, rest)) = file_name.split_once('_') else {
        return false;
    };
    let random = rest
        .strip_prefix(ID_PREFIX)
        .and_then(|rest| rest.strip_suffix(".jsonl"));
    random.is_some_and(|random| random.len() == 32)
}
