//! `rewrites.json`: which commit git made from which, where it kept the added and removed lines.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use super::file::{self, StoredFile};
use super::format::FORMAT_VERSION;
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::CommitId;

const MAX_REWRITES: usize = 2000;

#[derive(Serialize, Deserialize)]
struct StoredRewrites {
    version: u32,
    /// Oldest first.
    rewrites: Vec<StoredRewrite>,
}

#[derive(Serialize, Deserialize)]
struct StoredRewrite {
    old: CommitId,
    new: CommitId,
}

impl Store {
    /// For each rewritten commit, the commit that it was made from.
    pub(crate) fn rewrites(&self) -> Result<HashMap<CommitId, CommitId>> {
        let mut origins = HashMap::new();
        for rewrite in self.stored_rewrites()? {
            origins.insert(rewrite.new, rewrite.old);
        }
        Ok(origins)
    }

    /// The caller has checked that both commits add and remove the same lines.
    pub(crate) fn add_rewrite(&self, old: &CommitId, new: &CommitId) -> Result<()> {
        let _lock = Lock::wait(&self.shared_lock_file("rewrites"))?;
        let mut rewrites = self.stored_rewrites()?;
        if rewrites.iter().any(|known| known.new == *new) {
            return Ok(());
        }
        rewrites.push(StoredRewrite {
            old: old.clone(),
            new: new.clone(),
        });
        let surplus = rewrites.len().saturating_sub(MAX_REWRITES);
        rewrites.drain(..surplus);
        file::write(
            &self.rewrites_path(),
            &StoredRewrites {
                version: FORMAT_VERSION,
                rewrites,
            },
        )
    }

    fn stored_rewrites(&self) -> Result<Vec<StoredRewrite>> {
        match file::read_own::<StoredRewrites>(&self.rewrites_path())? {
            StoredFile::Readable(stored) => Ok(stored.rewrites),
            _ => Ok(Vec::new()),
        }
    }

    fn rewrites_path(&self) -> PathBuf {
        self.shared.join("rewrites.json")
    }
}
