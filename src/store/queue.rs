//! `waiting/`: for each branch, the commits whose background review is still to come.
//!
//! A queue only says what to review early. The push gate asks about coverage, so a queue that is
//! lost or torn lets nothing through.

use std::path::PathBuf;

use super::file::{self, StoredFile};
use super::format::StoredQueue;
use super::{Store, file_stem};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::{CommitId, TreeId};
use crate::config::Layer;
use crate::masked::Masked;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Queue {
    /// Oldest first. A change stays here until its review has finished.
    pub waiting: Vec<WaitingChange>,
    /// Why the last background review gave no verdict.
    pub failure: Option<Masked>,
}

/// One commit's change, by its trees, so that no amend, rebase or switch of branch can lose it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct WaitingChange {
    pub base: TreeId,
    /// The committed tree whose rules apply.
    pub onto: TreeId,
    pub tree: TreeId,
    /// The commits that are merged, if the change is the resolution of a merge.
    pub merged: Vec<CommitId>,
    pub intent: Vec<Masked>,
    /// The flags and variables that the commit hook had.
    pub arguments: Layer,
}

impl Store {
    pub(crate) fn queue(&self, name: &str) -> Result<Queue> {
        match file::read_own::<StoredQueue>(&self.queue_path(name))? {
            StoredFile::Readable(stored) => Ok(stored.into()),
            _ => Ok(Queue::default()),
        }
    }

    pub(crate) fn update_queue(&self, name: &str, change: impl FnOnce(&mut Queue)) -> Result<()> {
        let _lock = Lock::wait(&self.shared_lock_file("waiting"))?;
        let before = self.queue(name)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        file::write(&self.queue_path(name), &StoredQueue::from(after))
    }

    /// Held by whoever reviews a branch's queue.
    pub(crate) fn queue_lock_file(&self, name: &str) -> PathBuf {
        self.shared_lock_file(&format!("running-{}", file_stem(name)))
    }

    /// Held by the one process that will review a branch's queue next.
    pub(crate) fn next_in_line_lock_file(&self, name: &str) -> PathBuf {
        self.shared_lock_file(&format!("next-{}", file_stem(name)))
    }

    pub(super) fn queue_folder(&self) -> PathBuf {
        self.shared.join("waiting")
    }

    pub(super) fn queue_path(&self, name: &str) -> PathBuf {
        self.queue_folder()
            .join(format!("{}.json", file_stem(name)))
    }
}
