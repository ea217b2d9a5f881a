//! Finds the fixes that a merge or a rebase has lost.
//!
//! A finding can be fixed on one line of work and still open on another. Where the two meet, the
//! code decides: if the finding's lines are there as they were, it is open again.

use std::collections::HashMap;

use super::history::{Role, Stage};
use crate::base::ids::{CommitId, FindingId};

/// Which stages were built on which.
pub(super) struct Lineage {
    /// For each stage, the positions of those of its parents that are stages too.
    parents: Vec<Vec<usize>>,
    descendants: HashMap<usize, Vec<bool>>,
}

impl Lineage {
    pub(super) fn of(stages: &[Stage]) -> Self {
        let mut positions: HashMap<&CommitId, usize> = HashMap::new();
        let mut parents = Vec::new();
        for (at, stage) in stages.iter().enumerate() {
            let known = stage.parents.iter().filter_map(|id| positions.get(id));
            parents.push(known.copied().collect());
            if let Some(commit) = stage.commit {
                positions.insert(commit, at);
            }
        }
        Self {
            parents,
            descendants: HashMap::new(),
        }
    }

    /// Whether the stage at `at` joins a fix with work in which the finding was open: the other side
    /// of a merge, or a commit that was reviewed before it was put onto the fix.
    pub(super) fn meets_unfixed_work(
        &mut self,
        stage: &Stage,
        at: usize,
        finding: &FindingId,
        raised_at: &[usize],
        fixed_at: usize,
    ) -> bool {
        if !self.has(at, fixed_at) {
            return false;
        }
        let parents = self.parents[at].clone();
        if parents.len() > 1 {
            return parents.into_iter().any(|parent| {
                !self.has(parent, fixed_at) && raised_at.iter().any(|&it| self.has(parent, it))
            });
        }
        let mut own = stage.reviews.iter().filter(|it| it.role == Role::Own);
        own.any(|behind| behind.review.shown.contains(finding))
    }

    /// Whether one stage is the other, or was built on it.
    fn has(&mut self, stage: usize, ancestor: usize) -> bool {
        let descendants = self.descendants.entry(ancestor).or_insert_with(|| {
            let mut descends = vec![false; self.parents.len()];
            for at in ancestor..descends.len() {
                descends[at] = at == ancestor || self.parents[at].iter().any(|&it| descends[it]);
            }
            descends
        });
        descendants[stage]
    }
}
