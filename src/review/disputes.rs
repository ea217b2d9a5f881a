//! The open cycle as the user deals with it: finding it, dismissing its findings, forgetting it.

use super::{Occasion, Watcher, turn};
use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::plan::printable_lines;
use crate::store::Store;
use crate::store::records::Status;
use crate::store::state::{Cycle, Scope};

/// The cycles of this branch that can still be committed, the one used last first.
/// There are two when both an amend and a new commit have been reviewed.
pub fn open_cycles(repo: &Repo, store: &Store) -> Result<Vec<Cycle>> {
    let (scope, head) = (Scope::Branch(repo.branch()?), repo.commit("HEAD")?);
    let is_open = |cycle: &Cycle| match (&cycle.amends, &head) {
        (Some(amends), head) => head.as_ref().is_some_and(|head| head.id == *amends),
        (None, Some(head)) => cycle.onto == head.tree,
        (None, None) => cycle.onto == repo.empty_tree,
    };
    Ok(store.state()?.cycles.into_iter().filter(|cycle| cycle.scope == scope && is_open(cycle)).collect())
}

pub fn no_open_cycle() -> Error {
    Error::new("no review is open on this branch").next("Stage a change, then run `pi-review` or `git commit`.")
}

/// Overrules all of the findings or none, and returns their cycle.
pub fn dismiss(repo: &Repo, store: &Store, ids: &[String], reason: &str, watcher: &dyn Watcher) -> Result<Cycle> {
    let reason = printable_lines(reason);
    if reason.is_empty() {
        return Err(Error::new("the reason is empty").next("Say why the finding is wrong. The note will record it."));
    }
    let _turn = turn::take(store, &Scope::Branch(String::new()), "", Occasion::Manual, watcher)?;
    let cycles = open_cycles(repo, store)?;
    let latest = cycles.first().ok_or_else(no_open_cycle)?;
    for mut cycle in cycles.iter().cloned() {
        if ids.iter().all(|id| cycle.dismiss(id, &reason)) {
            store.update(|state| super::cycle::put(&mut state.cycles, &cycle, Occasion::Manual))?;
            return Ok(cycle);
        }
    }
    let unknown = ids.iter().find(|id| latest.open.iter().chain(&latest.dismissed).all(|finding| finding.id != **id));
    Err(Error::new(format!("the open review has no finding {}", unknown.unwrap_or(&ids[0])))
        .next("`pi-review status` lists them."))
}

/// Forgets this branch's cycles and verdicts, and the rejections of other targets. Returns whether there were any.
pub fn reset(repo: Option<&Repo>, store: &Store, watcher: &dyn Watcher) -> Result<bool> {
    let branch = Scope::Branch(repo.map(Repo::branch).transpose()?.unwrap_or_default());
    let _turn = turn::take(store, &branch, "", Occasion::Manual, watcher)?;
    let mut forgot = false;
    for record in store.all_records()?.records.into_iter().filter(|record| record.key.is_some()) {
        if record.scope == branch || (matches!(record.scope, Scope::Target(_)) && record.status == Status::Rejected) {
            store.forget(record)?;
            forgot = true;
        }
    }
    store.update(|state| {
        let count = state.cycles.len();
        state.cycles.retain(|cycle| cycle.scope != branch && matches!(cycle.scope, Scope::Branch(_)));
        forgot |= state.cycles.len() < count;
    })?;
    Ok(forgot)
}
