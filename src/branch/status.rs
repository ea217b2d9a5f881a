//! Where a branch stands: its open findings, and the reviews that are running or waiting.

use super::Branch;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::staged;
use crate::ledger::LedgerEntry;
use crate::masked::Masked;
use crate::record::{Record, Scope};
use crate::review::disputes;

pub(crate) struct BranchStatus {
    pub branch: Masked,
    /// The last round of the change that is being committed, if one has been reviewed.
    pub staged: Option<Record>,
    /// What is staged now is not what that round reviewed.
    pub staging_differs: bool,
    /// The open findings whose code is still there, the gravest first. They include the round's.
    pub open: Vec<LedgerEntry>,
    /// How many commits still lack their background review.
    pub waiting: usize,
    pub is_running: bool,
    /// Why the last background review gave no verdict.
    pub failure: Option<Masked>,
}

impl Branch<'_> {
    /// For the branch that is checked out.
    pub(crate) fn status(&self) -> Result<BranchStatus> {
        self.adopt_findings()?;
        let cycles = disputes::open_cycles(self.repo, self.store)?;
        let staged = match cycles.first().and_then(|cycle| cycle.record.as_deref()) {
            Some(name) => self.store.record(name)?,
            None => None,
        };
        let ledger = self.ledger()?;
        let mut trees = vec![staged::head_tree(self.repo)?];
        let mut staging_differs = false;
        // Writing the index as a tree is most of the cost, and with nothing open it is not needed.
        if staged.is_some() || ledger.open().next().is_some() {
            let index = self.repo.staged_tree().ok();
            staging_differs = staged
                .as_ref()
                .is_some_and(|round| Some(&round.change.tree) != index.as_ref());
            trees.extend(index);
            trees.extend(cycles.iter().map(|cycle| cycle.tree.clone()));
            trees.extend(self.uncommitted_trees()?);
        }
        let queue = self.store.queue(&self.ledger_name)?;
        Ok(BranchStatus {
            branch: Masked::line(&self.name),
            staged,
            staging_differs,
            open: self.open_in(&trees.iter().collect::<Vec<_>>())?,
            waiting: queue.waiting.len(),
            is_running: !queue.waiting.is_empty() && self.is_being_reviewed()?,
            failure: queue.failure,
        })
    }

    /// The trees of blocked reviews of the working tree and of agents' turns on this HEAD.
    fn uncommitted_trees(&self) -> Result<Vec<TreeId>> {
        let head = staged::head_tree(self.repo)?;
        let scopes = [
            Scope::worktree(&self.ledger_name),
            Scope::turn(&self.ledger_name),
        ];
        let mut trees = Vec::new();
        for cycle in self.store.state()?.cycles {
            if cycle.onto == head && scopes.contains(&cycle.scope) {
                trees.push(cycle.tree);
            }
        }
        Ok(trees)
    }
}
