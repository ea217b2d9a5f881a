//! What callers need to know of a review's earlier rounds before they run it.

use super::identity::{self, Identity};
use super::pi_reviewer::PiReviewer;
use super::{ModelReviewer, Review, cycle};
use crate::base::error::Result;
use crate::verdict::Finding;

/// What earlier reviews in the same thread left behind.
#[derive(Default)]
pub(crate) struct ThreadSoFar {
    /// How many times in a row the change was rejected.
    pub rejections: u32,
    pub open: Vec<Finding>,
}

impl Review<'_> {
    /// Equal for two reviews in which the model is asked in the same way.
    pub(crate) fn settings_digest(&self) -> String {
        identity::settings_digest(self)
    }

    /// Whether a session still holds an earlier round of this change.
    pub(crate) fn can_resume(&self) -> Result<bool> {
        let first_round = cycle::first_round(self, &Identity::of(self)?);
        let cycle = cycle::continued(&self.store.state()?.cycles, first_round);
        let pi = PiReviewer::new(self)?;
        Ok(cycle.sessions().any(|session| pi.can_resume(session)))
    }

    pub(crate) fn thread_so_far(&self) -> Result<ThreadSoFar> {
        let identity = Identity::of(self)?;
        let mut so_far = ThreadSoFar::default();
        for cycle in self.store.state()?.cycles {
            if cycle.scope == identity.scope && cycle.onto == self.change.onto {
                so_far.rejections = cycle.rejections;
            }
        }
        for entry in self.store.branch_state(&identity.ledger)?.ledger.open() {
            so_far.open.push(entry.finding.clone());
        }
        Ok(so_far)
    }

    /// Lets the next review in this thread start afresh.
    pub(crate) fn forget_thread(&self) -> Result<()> {
        let identity = Identity::of(self)?;
        if identity.branch.is_none() {
            self.store.delete_branch_state(&identity.ledger);
        }
        self.store
            .update_state(|state| state.cycles.retain(|cycle| cycle.scope != identity.scope))
    }
}
