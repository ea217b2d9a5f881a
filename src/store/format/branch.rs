//! A branch's ledger and its queue of background reviews on disk.

use serde::{Deserialize, Serialize};

use super::finding::StoredEntries;
use super::{FORMAT_VERSION, convert};
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::Layer;
use crate::ledger::{Ledger, Sighting};
use crate::masked::Masked;
use crate::store::branches::BranchState;
use crate::store::queue::{Queue, WaitingChange};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredBranch {
    version: u32,
    pub name: String,
    #[serde(flatten)]
    ledger: StoredEntries,
    records: Vec<String>,
    arguments: Layer,
    unannounced: Vec<FindingId>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredQueue {
    version: u32,
    waiting: Vec<StoredChange>,
    failure: Option<Masked>,
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    base: TreeId,
    onto: TreeId,
    tree: TreeId,
    merged: Vec<CommitId>,
    intent: Vec<Masked>,
    arguments: Layer,
}

impl StoredBranch {
    pub(crate) fn of(name: &str, branch: &BranchState) -> Self {
        Self {
            version: FORMAT_VERSION,
            name: name.to_string(),
            ledger: StoredEntries::of(branch.ledger.entries()),
            records: branch.records.clone(),
            arguments: branch.arguments.clone(),
            unannounced: branch.unannounced.clone(),
        }
    }
}

impl From<StoredBranch> for BranchState {
    fn from(stored: StoredBranch) -> Self {
        Self {
            ledger: Ledger::new(stored.ledger.into_entries(&Sighting::default())),
            records: stored.records,
            arguments: stored.arguments,
            unannounced: stored.unannounced,
        }
    }
}

impl From<Queue> for StoredQueue {
    fn from(queue: Queue) -> Self {
        Self {
            version: FORMAT_VERSION,
            waiting: convert(queue.waiting),
            failure: queue.failure,
        }
    }
}

impl From<StoredQueue> for Queue {
    fn from(stored: StoredQueue) -> Self {
        Self {
            waiting: convert(stored.waiting),
            failure: stored.failure,
        }
    }
}

impl From<WaitingChange> for StoredChange {
    fn from(change: WaitingChange) -> Self {
        Self {
            base: change.base,
            onto: change.onto,
            tree: change.tree,
            merged: change.merged,
            intent: change.intent,
            arguments: change.arguments,
        }
    }
}

impl From<StoredChange> for WaitingChange {
    fn from(stored: StoredChange) -> Self {
        Self {
            base: stored.base,
            onto: stored.onto,
            tree: stored.tree,
            merged: stored.merged,
            intent: stored.intent,
            arguments: stored.arguments,
        }
    }
}
