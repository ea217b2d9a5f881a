//! The open cycle as the user deals with it: finding it, dismissing its findings, forgetting it.

use std::collections::HashSet;

use super::{Occasion, Watcher, turn};
use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::masked::Masked;
use crate::store::Store;
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope};

/// The cycles of this branch that can still be committed, the one used last first.
/// There are several when unrelated stagings, or both an amend and a new commit, have been reviewed.
pub fn open_cycles(repo: &Repo, store: &Store) -> Result<Vec<Cycle>> {
    let (scope, head) = (Scope::Branch(repo.branch()?), repo.commit("HEAD")?);
    let is_open = |cycle: &Cycle| match (&cycle.amends, &head) {
        (Some(amends), head) => head.as_ref().is_some_and(|head| head.id == *amends),
        (None, Some(head)) => cycle.onto == head.tree,
        (None, None) => cycle.onto == repo.empty_tree,
    };
    Ok(store
        .state()?
        .cycles
        .into_iter()
        .filter(|cycle| cycle.scope == scope && is_open(cycle))
        .collect())
}

pub fn no_open_cycle() -> Error {
    Error::new("no review is open on this branch")
        .with_hint("Stage a change, then run `pi-review` or `git commit`.")
}

/// Overrules all of the findings or none, in the open review or that of another target. Returns their cycle.
pub fn dismiss(
    repo: Option<&Repo>,
    store: &Store,
    ids: &[String],
    reason: &str,
    watcher: &dyn Watcher,
) -> Result<Cycle> {
    let reason = Masked::prose(reason);
    if reason.is_empty() {
        return Err(Error::new("the reason is empty")
            .with_hint("Say why the finding is wrong. The note will record it."));
    }
    let _turn = turn::take(
        store,
        &Scope::Branch(String::new()),
        "",
        Occasion::Manual,
        watcher,
    )?;
    let mut cycles = repo
        .map(|repo| open_cycles(repo, store))
        .transpose()?
        .unwrap_or_default();
    cycles.extend(
        store
            .state()?
            .cycles
            .into_iter()
            .filter(|cycle| matches!(cycle.scope, Scope::Target(_))),
    );
    for mut cycle in cycles.iter().cloned() {
        if ids.iter().all(|id| cycle.dismiss(id, &reason)) {
            store.update(|state| {
                super::cycle::put(&mut state.cycles, &cycle, Occasion::Manual, false)
            })?;
            return Ok(cycle);
        }
    }
    let latest = cycles.first().ok_or_else(no_open_cycle)?;
    let unknown = ids.iter().find(|id| {
        latest
            .open
            .iter()
            .chain(&latest.dismissed)
            .all(|finding| *finding.id != **id)
    });
    Err(Error::new(format!(
        "the open review has no finding {}",
        unknown.unwrap_or(&ids[0])
    ))
    .with_hint("`pi-review status` lists them."))
}

/// Forgets this branch's cycles and verdicts, and the rejections of other targets. Returns whether there were any.
pub fn reset(repo: Option<&Repo>, store: &Store, watcher: &dyn Watcher) -> Result<bool> {
    let branch = Scope::Branch(repo.map(Repo::branch).transpose()?.unwrap_or_default());
    let _turn = turn::take(store, &branch, "", Occasion::Manual, watcher)?;
    let records = store.all_records()?.records;
    let is_ours = |record: &&Record| {
        record.scope == branch
            || (matches!(record.scope, Scope::Target(_)) && record.status == Status::Rejected)
    };
    // The same verdict can be on record for several branches and targets.
    let keys: HashSet<&String> = records
        .iter()
        .filter(is_ours)
        .filter_map(|record| record.key.as_ref())
        .collect();
    for record in records
        .iter()
        .filter(|record| record.key.as_ref().is_some_and(|key| keys.contains(key)))
    {
        store.forget(record)?;
    }
    let mut forgot = !keys.is_empty();
    store.update(|state| {
        let count = state.cycles.len();
        state
            .cycles
            .retain(|cycle| cycle.scope != branch && matches!(cycle.scope, Scope::Branch(_)));
        forgot |= state.cycles.len() < count;
    })?;
    Ok(forgot)
}
