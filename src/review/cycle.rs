//! Which earlier rounds a review carries on, and which it ends. Nothing here reads or writes.

use std::collections::HashSet;

use super::identity::Identity;
use super::{Policy, Review};
use crate::record::Scope;
use crate::store::state::Cycle;

/// This many are kept of branches, and as many again of other targets, so that those never push
/// out a branch's.
pub(crate) const MAX_CYCLES: usize = 16;

pub(super) fn first_round(review: &Review, identity: &Identity) -> Cycle {
    let change = review.change;
    Cycle {
        scope: identity.scope.clone(),
        onto: change.onto.clone(),
        settings: identity.settings.clone(),
        tree: change.tree.clone(),
        amends: change.amends().cloned(),
        paths: identity.sorted_paths(),
        arguments: review.arguments.clone(),
        round: 0,
        rejections: 0,
        parts: Vec::new(),
        record: None,
        expenses: Vec::new(),
    }
}

/// The cycle in which `new` is judged: an earlier one carried on, or else `new` itself.
pub(crate) fn continued(cycles: &[Cycle], new: Cycle) -> Cycle {
    let Some(earlier) = cycles.iter().find(|cycle| is_same_change(cycle, &new)) else {
        return new;
    };
    if earlier.settings != new.settings {
        // Another model or prompt starts at round 1, but what was spent stays spent.
        return Cycle {
            expenses: earlier.expenses.clone(),
            ..new
        };
    }
    Cycle {
        tree: new.tree,
        amends: new.amends,
        paths: new.paths,
        arguments: new.arguments,
        ..earlier.clone()
    }
}

/// Stores a cycle in place of those that it carries on, and drops those that it ends.
pub(crate) fn put(cycles: &mut Vec<Cycle>, cycle: &Cycle, policy: &Policy, passed: bool) {
    let was_current =
        current(cycles, &cycle.scope).is_some_and(|at| is_same_change(&cycles[at], cycle));
    // The last commit can be amended in its own session until the next ordinary commit.
    let is_new_commit = policy.is_commit && passed && cycle.amends.is_none();
    if is_new_commit || matches!(cycle.scope, Scope::Target(_)) {
        cycles.retain(|other| other.scope != cycle.scope);
    } else {
        cycles.retain(|other| !is_same_change(other, cycle));
    }

    // `status` and `reply` use a branch's first cycle. That must stay the one that the user last
    // saw, even if a review ahead has since looked at something else that they staged.
    let position = match current(cycles, &cycle.scope) {
        Some(at) if policy.gives_way && !was_current => at + 1,
        _ => 0,
    };
    cycles.insert(position, cycle.clone());
    drop_oldest(cycles);
}

/// The position of the cycle that was used last in a scope.
fn current(cycles: &[Cycle], scope: &Scope) -> Option<usize> {
    cycles.iter().position(|cycle| cycle.scope == *scope)
}

fn drop_oldest(cycles: &mut Vec<Cycle>) {
    let (mut of_branches, mut of_targets) = (0, 0);
    for cycle in std::mem::take(cycles) {
        let count = match cycle.scope {
            Scope::Branch(_) => &mut of_branches,
            Scope::Target(_) => &mut of_targets,
        };
        *count += 1;
        if *count <= MAX_CYCLES {
            cycles.push(cycle);
        }
    }
}

/// Two versions on one base are one change if they have a file in common.
fn is_same_change(a: &Cycle, b: &Cycle) -> bool {
    if a.scope != b.scope || a.onto != b.onto {
        return false;
    }
    let paths: HashSet<_> = a.paths.iter().collect();
    a.paths == b.paths || b.paths.iter().any(|path| paths.contains(path))
}
