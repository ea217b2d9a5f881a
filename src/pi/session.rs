//! pi's session files. pi silently starts afresh from a damaged one, so we keep proof of what each holds.

use std::fs::{self, File};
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
    pub id: String,
    pub file: PathBuf,
    /// Where pi ran. It finds a session only from there, and in a copied repository the file is not ours.
    cwd: PathBuf,
    length: u64,
    digest: String,
    pub tokens: usize,
}

/// A session during a round. Unless it is kept, dropping it undoes the round.
pub struct Session {
    pub id: String,
    pub folder: PathBuf,
    cwd: PathBuf,
    resumed: Option<Checkpoint>,
    kept: bool,
}

impl Session {
    pub fn fresh(folder: &Path, cwd: &Path) -> Self {
        let id = format!("{ID_PREFIX}{}", ids::random());
        Self {
            id,
            folder: folder.into(),
            cwd: cwd.into(),
            resumed: None,
            kept: false,
        }
    }

    /// Goes on from a checkpoint that [`Checkpoint::holds`]. Whatever a killed round left after it is cut off.
    pub fn resume(checkpoint: &Checkpoint) -> Result<Self> {
        checkpoint
            .rewind()
            .context(format_args!("cannot write {}", checkpoint.file.display()))?;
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

    pub fn tokens_held(&self) -> Option<usize> {
        self.resumed.as_ref().map(|checkpoint| checkpoint.tokens)
    }

    /// Keeps the round. `None` if pi left no file, as when a sandbox hides the folder from it.
    pub fn keep(mut self, tokens: usize) -> Option<Checkpoint> {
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
        // If this fails, the next round finds that the checkpoint no longer holds.
        let _ = match (&self.resumed, self.kept) {
            (_, true) => Ok(()),
            (Some(checkpoint), _) => checkpoint.rewind(),
            (None, _) => self.file().map_or(Ok(()), fs::remove_file),
        };
    }
}

impl Checkpoint {
    /// Whether pi, run in `cwd` with its sessions in `folder`, will find this very session.
    pub fn holds(&self, folder: &Path, cwd: &Path) -> bool {
        self.cwd == cwd && self.file.parent() == Some(folder) && self.content().is_some()
    }

    pub fn delete(&self, cwd: &Path) {
        if self.cwd == cwd {
            let _ = fs::remove_file(&self.file);
        }
    }

    /// Writes a gzip of the session, which pi can resume from `resume_in`. `None` if the session is gone.
    pub fn archive(&self, folder: &Path, resume_in: &Path) -> Result<Option<PathBuf>> {
        let Some(bytes) = self.content() else {
            return Ok(None);
        };
        let (header, entries) =
            bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0));
        let Ok(Value::Object(mut header)) = serde_json::from_slice(header) else {
            return Ok(None);
        };
        header.insert("cwd".into(), resume_in.to_string_lossy().into());
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        let packed = write!(gzip, "{}", Value::Object(header))
            .and_then(|()| gzip.write_all(entries))
            .and_then(|()| gzip.finish());
        let path = folder.join(format!("session-{}.jsonl.gz", self.id));
        files::write_atomic(&path, packed.context("cannot compress the session")?)?;
        Ok(Some(path))
    }

    fn content(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.file).ok()?;
        bytes.truncate(self.length as usize);
        (ids::digest([&bytes]) == self.digest).then_some(bytes)
    }

    fn rewind(&self) -> std::io::Result<()> {
        File::options()
            .write(true)
            .open(&self.file)?
            .set_len(self.length)
    }
}

/// Whether pi made this file for one of our sessions.
pub fn is_ours(file_name: &str) -> bool {
    let id = file_name
        .strip_suffix(".jsonl")
        .and_then(|name| name.split_once('_'))
        .map(|(_, id)| id);
    id.and_then(|id| id.strip_prefix(ID_PREFIX))
        .is_some_and(|random| random.len() == 32)
}
