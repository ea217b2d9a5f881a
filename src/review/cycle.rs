//! Which pi sessions a review goes on in, and which it ends. Nothing here reads or writes.

use std::collections::HashSet;
use std::sync::Arc;

use super::Review;
use crate::base::ids;
use crate::change::Entry;
use crate::record::{Record, Subject};
use crate::store::state::{Cycle, Scope};

/// This many are kept of staged changes, and as many again of others, so that those never push
/// out a staged one's.
pub(super) const MAX_CYCLES: usize = 16;

/// What becomes of a cycle after a round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    GoesOn,
    /// Its change is a new commit, which ends the other cycles in its scope.
    Committed,
    Over,
}

pub(super) fn scope_of(review: &Review) -> Scope {
    let (change, branch) = (review.change, &review.store.branch);
    Scope::Other(match &review.subject {
        Subject::Commit | Subject::Hook | Subject::Ahead | Subject::Index => {
            return Scope::Staged(branch.clone());
        }
        Subject::Worktree => format!("worktree {branch}"),
        Subject::Turn => format!("turn {branch}"),
        Subject::Range => format!("range {}", change.onto),
        Subject::Background | Subject::Push | Subject::TurnCommits => {
            format!("commits {} {}", change.base, change.tree)
        }
        Subject::Recheck => format!("recheck {}", change.tree),
        Subject::Patch => format!("patch {}", change.tree),
        Subject::Proposal => format!(
            "file {}",
            ids::digest(change.entries.iter().map(Entry::path))
        ),
        Subject::Edit(thread) => format!("edit {thread}"),
    })
}

/// A cycle with no session, which follows these earlier rounds.
pub(super) fn first_round(review: &Review, settings: &str, rounds: &[Arc<Record>]) -> Cycle {
    let mut paths = Vec::from_iter(review.paths());
    paths.sort_unstable();
    Cycle {
        scope: scope_of(review),
        onto: review.change.onto.clone(),
        settings: settings.to_string(),
        paths,
        round: rounds
            .iter()
            .map(|round| round.effort.round)
            .max()
            .unwrap_or(0),
        parts: Vec::new(),
        expenses: Vec::new(),
    }
}

/// The cycle in which `new` is judged: an earlier one carried on, or else `new` itself.
pub(super) fn continued(cycles: &[Cycle], new: Cycle) -> Cycle {
    let Some(earlier) = cycles.iter().find(|cycle| is_same_change(cycle, &new)) else {
        return new;
    };
    if earlier.settings != new.settings {
        // Another model or prompt starts at round 1, but what was spent stays spent.
        return Cycle {
            round: 0,
            expenses: earlier.expenses.clone(),
            ..new
        };
    }
    Cycle {
        paths: new.paths,
        ..earlier.clone()
    }
}

/// Stores a cycle in place of those that it carries on, and drops those that it ends.
pub(super) fn put(cycles: &mut Vec<Cycle>, cycle: &Cycle, fate: Fate) {
    if fate == Fate::Committed || matches!(cycle.scope, Scope::Other(_)) {
        cycles.retain(|other| other.scope != cycle.scope);
    } else {
        cycles.retain(|other| !is_same_change(other, cycle));
    }
    if fate != Fate::Over {
        cycles.insert(0, cycle.clone());
    }

    let (mut staged, mut others) = (0, 0);
    cycles.retain(|cycle| {
        let count = match cycle.scope {
            Scope::Staged(_) => &mut staged,
            Scope::Other(_) => &mut others,
        };
        *count += 1;
        *count <= MAX_CYCLES
    });
}

/// Two versions on one base are one change if they have a file in common.
fn is_same_change(a: &Cycle, b: &Cycle) -> bool {
    if a.scope != b.scope || a.onto != b.onto {
        return false;
    }
    let paths: HashSet<_> = a.paths.iter().collect();
    a.paths == b.paths || b.paths.iter().any(|path| paths.contains(path))
}
