//! Steps for changes that are covered without having been reviewed in just that form.
//!
//! After a rebase, the next commit's step starts from a tree in which no step ends. A squash of the
//! two then equals no chain, until the rebased commit counts as a step too. The commits that were
//! squashed are on no branch any more, so they are taken from HEAD's reflog.

use std::collections::{HashMap, HashSet};

use super::commits::{CoverKind, Covers};
use super::{changed_files, combine};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::change::Entry;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::record::Record;

const MAX_MOVES: usize = 200;
/// The reflog's words for going to a commit that was there already.
const MOVES_WITHOUT_COMMIT: [&str; 5] = [
    "checkout: ",
    "reset: ",
    "(start)",
    "(finish)",
    "Fast-forward",
];

/// The branches as they recently stood in this worktree, the oldest first. In each, a commit is the
/// only parent of the next.
pub(crate) fn former_branches(repo: &Repo) -> Result<Vec<Vec<Commit>>> {
    if repo.commit("HEAD")?.is_none() {
        return Ok(Vec::new());
    }
    let mut order = Vec::new();
    let mut made = HashMap::new();
    for moved in repo.last_moves(MAX_MOVES)?.into_iter().rev() {
        let is_made_here = !MOVES_WITHOUT_COMMIT
            .iter()
            .any(|words| moved.subject.contains(words));
        if is_made_here && moved.parents.len() == 1 && !made.contains_key(&moved.id) {
            made.insert(moved.id.clone(), repo.require_commit(&moved.id)?);
            order.push(moved.id);
        }
    }
    let parents: HashSet<&CommitId> = made.values().map(|commit| &commit.parents[0]).collect();
    let mut branches = Vec::new();
    for tip in order.iter().filter(|id| !parents.contains(id)) {
        let mut branch = Vec::new();
        let mut next = tip;
        while let Some(commit) = made.get(next) {
            branch.push(commit.clone());
            next = &commit.parents[0];
        }
        branch.reverse();
        branches.push(branch);
    }
    Ok(branches)
}

/// A step for each change in `branch` that is covered, but has no step of its own.
pub(crate) fn carried_steps(
    repo: &Repo,
    branch: &[Commit],
    covers: &Covers,
) -> Result<Vec<Record>> {
    let mut steps = Vec::new();
    let mut ends = Vec::new();
    for stretch in whole_changes(branch, covers) {
        let base = repo.parent_tree(&stretch[0])?;
        let tree = stretch[stretch.len() - 1].tree.clone();
        let Some(mut step) = as_one_step(stretch, covers) else {
            continue;
        };
        if (&step.change.base, &step.change.tree) != (&base, &tree) {
            step.change.onto = base.clone();
            step.change.base = base.clone();
            step.change.tree = tree.clone();
            steps.push(step);
            ends.push((base, tree));
        }
    }
    for (step, differences) in steps.iter_mut().zip(repo.compare_each(&ends)?) {
        let entries: Vec<Entry> = differences.into_iter().map(Entry::from).collect();
        step.change.files = changed_files(&entries);
    }
    Ok(steps)
}

/// Each commit that is covered by itself, and each run with the covered commits that follow it. A
/// part of a run is no change of its own, since nobody has read the tree in which it ends.
fn whole_changes<'c>(branch: &'c [Commit], covers: &Covers) -> Vec<&'c [Commit]> {
    let mut changes = Vec::new();
    for covered in branch.split(|commit| !covers.contains_key(&commit.id)) {
        let mut has_run = false;
        for (position, commit) in covered.iter().enumerate() {
            match covers[&commit.id].kind {
                CoverKind::Own => changes.push(&covered[position..=position]),
                CoverKind::Run { .. } if !has_run => {
                    changes.push(&covered[position..]);
                    has_run = true;
                }
                _ => {}
            }
        }
    }
    changes
}

fn as_one_step(stretch: &[Commit], covers: &Covers) -> Option<Record> {
    let mut steps: Vec<&Record> = Vec::new();
    for &step in stretch.iter().flat_map(|commit| &covers[&commit.id].steps) {
        if !steps.iter().any(|&known| std::ptr::eq(known, step)) {
            steps.push(step);
        }
    }
    steps.sort_by_key(|step| step.time);
    match steps[..] {
        [only] => Some(only.clone()),
        _ => combine(&steps),
    }
}
