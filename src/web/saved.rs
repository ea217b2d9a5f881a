//! What the page asks us to keep for it. A browser's own storage is tied to the port, which changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::folder;
use crate::base::error::Result;
use crate::base::{files, ids};

const DRAFTS_LAST: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// One JSON value, whose shape is the page's business.
pub struct Saved(PathBuf);

impl Saved {
    pub fn draft(subject: &str) -> Result<Self> {
        let drafts = folder()?.join("drafts");
        prune(&drafts);
        Ok(Self(
            drafts.join(format!("{}.json", ids::digest([subject]))),
        ))
    }

    pub fn preferences() -> Result<Self> {
        Ok(Self(folder()?.join("preferences.json")))
    }

    /// Null when nothing was saved.
    pub fn read(&self) -> Value {
        fs::read(&self.0)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn write(&self, value: &Value) -> Result<()> {
        files::write_atomic(&self.0, value.to_string())
    }

    pub fn discard(&self) {
        let _ = fs::remove_file(&self.0);
    }
}

fn prune(drafts: &Path) {
    for entry in fs::read_dir(drafts).into_iter().flatten().flatten() {
        let age = entry
            .metadata()
            .and_then(|about| about.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > DRAFTS_LAST) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
