//! `queue.json`: the commits whose background review is still to come, and what those reviews have
//! found that the user has not been told.
//!
//! It only says what to review early. The push gate asks about coverage, so a queue that is lost
//! or torn lets no new commit through.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Store, file};
use crate::base::error::Result;
use crate::base::ids::{self, FindingId, TreeId};
use crate::config::Layer;
use crate::masked::Masked;
use crate::record::Version;

/// What is older than this is about a commit that nobody has come back for.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Queue {
    pub waiting: Vec<Waiting>,
    pub news: Vec<News>,
}

/// A commit is known by its change, since it has no id yet when the commit hook runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    /// Its first parent's tree. A migrated entry has none.
    #[serde(default)]
    pub base: Option<TreeId>,
    pub tree: TreeId,
    pub time: Timestamp,
    /// The flags and variables that the commit hook had.
    pub arguments: Layer,
    /// The exclusions that its worktree had not committed yet.
    #[serde(default)]
    pub excluded: Vec<String>,
    /// The branch on which to tell the user of its findings.
    pub branch: String,
    /// Why its review gave no verdict.
    pub failure: Option<Masked>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct News {
    pub finding: FindingId,
    pub time: Timestamp,
    pub branch: String,
}

impl Waiting {
    pub(crate) fn is_of(&self, base: &TreeId, tree: &TreeId) -> bool {
        self.tree == *tree && self.base.as_ref().is_none_or(|own| own == base)
    }
}

impl Queue {
    /// The entries of a commit's change, and then those of the commits that it was made from.
    pub(crate) fn entries_of(
        &self,
        base: &TreeId,
        tree: &TreeId,
        former: &[Version],
    ) -> Vec<&Waiting> {
        let find = |base, tree| self.waiting.iter().find(|entry| entry.is_of(base, tree));
        let mut entries = Vec::from_iter(find(base, tree));
        entries.extend(former.iter().filter_map(|it| find(&it.base, &it.tree)));
        entries
    }
}

impl Store {
    pub(crate) fn queue(&self) -> Result<Queue> {
        file::read(&self.shared.join("queue.json"))
    }

    pub(crate) fn update_queue(&self, change: impl FnOnce(&mut Queue)) -> Result<()> {
        let (path, lock) = (
            self.shared.join("queue.json"),
            self.shared_lock_file("queue"),
        );
        file::update(&path, &lock, |queue: &mut Queue| {
            let is_recent = |time| Timestamp::now().duration_since(time) < KEPT_FOR;
            queue.waiting.retain(|waiting| is_recent(waiting.time));
            queue.news.retain(|news| is_recent(news.time));
            change(queue);
        })
    }

    /// Held by whoever reviews a waiting commit. Trees share a bounded set of locks, since a lock
    /// file can never safely be deleted.
    pub(crate) fn claim_file(&self, tree: &TreeId) -> PathBuf {
        self.shared_lock_file(&format!("waiting-{}", ids::short(tree, 2)))
    }
}
