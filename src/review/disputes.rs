//! What a user can do about findings: dismiss them, or have the branch's reviews forgotten.

use std::collections::HashSet;

use super::lock::{STAGED, ScopeLock};
use super::{Watcher, relevance};
use crate::base::agent::coding_agent;
use crate::base::error::{Error, Result};
use crate::base::ids::FindingId;
use crate::change::staged;
use crate::git::Repo;
use crate::ledger::{Actor, LedgerEntry, Statement};
use crate::masked::Masked;
use crate::record::{Record, ReviewStatus, Scope};
use crate::store::Store;
use crate::store::branches::is_target_ledger;
use crate::store::state::Cycle;
use crate::verdict::{Author, Severity};

const ASK_THE_USER: &str = "Fix the fault, answer it with `pi-review reply`, or ask the user. They \
                            can overrule it in their own terminal or on the review page.";

/// Whoever runs this command: a coding agent, or else the user.
pub(crate) fn actor(repo: Option<&Repo>) -> Result<Actor> {
    match coding_agent() {
        Some(name) => Ok(Actor {
            name: Masked::line(&name),
            is_agent: true,
        }),
        None => user(repo),
    }
}

/// The person at this machine, who also is the one on the page, whoever opened it.
pub(crate) fn user(repo: Option<&Repo>) -> Result<Actor> {
    let name = match repo {
        Some(repo) => repo.user_name()?,
        None => String::new(),
    };
    Ok(Actor {
        name: Masked::line(&name),
        is_agent: false,
    })
}

/// The cycles of this branch that can still be committed, the one used last first. There are
/// several when unrelated stagings, or both an amend and a new commit, have been reviewed.
pub(crate) fn open_cycles(repo: &Repo, store: &Store) -> Result<Vec<Cycle>> {
    let scope = Scope::Branch(store.ledger_name(Some(repo), &store.branch)?);
    let head = repo.commit("HEAD")?;
    let head_tree = head.as_ref().map_or(&repo.empty_tree, |head| &head.tree);
    let mut cycles = store.state()?.cycles;
    cycles.retain(|cycle| {
        let is_on_head = match &cycle.amends {
            Some(amended) => head.as_ref().is_some_and(|head| head.id == *amended),
            None => cycle.onto == *head_tree,
        };
        cycle.scope == scope && is_on_head
    });
    Ok(cycles)
}

pub(crate) fn nothing_open() -> Error {
    Error::new("no review is open on this branch")
        .with_hint("Stage a change, then run `pi-review` or `git commit`.")
}

pub(crate) struct Dismissed {
    /// The name of the ledger that has the findings.
    pub ledger: String,
    pub entries: Vec<LedgerEntry>,
}

/// Overrules all of the findings or none. They are looked for on this branch, and then in every
/// other ledger, since a push or a review can be about something that is not checked out.
pub(crate) fn dismiss(
    repo: Option<&Repo>,
    store: &Store,
    ids: &[FindingId],
    reason: &Statement,
) -> Result<Dismissed> {
    if !reason.text.chars().any(char::is_alphanumeric) {
        return Err(Error::new("the reason is empty, or has no word in it")
            .with_hint("Say why the finding is wrong. The note will record it."));
    }
    let own = store.ledger_name(repo, &store.branch)?;
    let mut ledgers = vec![(own.clone(), store.branch_state(&own)?)];
    ledgers.extend(
        store
            .all_branch_states()?
            .into_iter()
            .filter(|(name, _)| *name != own),
    );
    // The same finding can be over on this branch and still be open on another target.
    ledgers.sort_by_key(|(_, branch)| {
        !branch
            .ledger
            .open()
            .any(|entry| ids.contains(&entry.finding.id))
    });

    for (name, branch) in &ledgers {
        let entries: Option<Vec<LedgerEntry>> = ids
            .iter()
            .map(|id| branch.ledger.get(id).cloned())
            .collect();
        let Some(entries) = entries else {
            continue;
        };
        for entry in &entries {
            check_may_dismiss(&reason.by, entry)?;
        }
        store.update_branch(name, |branch| {
            for id in ids {
                branch.ledger.dismiss(id, reason.clone());
            }
        })?;
        return Ok(Dismissed {
            ledger: name.clone(),
            entries,
        });
    }
    let unknown = ids.iter().find(|id| {
        ledgers
            .iter()
            .all(|(_, branch)| branch.ledger.get(id).is_none())
    });
    match unknown {
        Some(unknown) => Err(Error::new(format!("there is no finding {unknown}"))
            .with_hint("`pi-review status` lists the open ones.")),
        None => Err(
            Error::new("these findings are from different branches or reviews")
                .with_hint("Dismiss them one at a time."),
        ),
    }
}

fn check_may_dismiss(actor: &Actor, entry: &LedgerEntry) -> Result<()> {
    let finding = &entry.finding;
    let what = match finding.author {
        _ if !actor.is_agent => return Ok(()),
        Author::Scanner => "a credential",
        Author::Person => "a person's comment",
        Author::Model if finding.severity == Severity::Critical => "a critical finding",
        Author::Model => return Ok(()),
    };
    let cause = format!(
        "{} is {what}, which a coding agent cannot dismiss",
        finding.id
    );
    Err(Error::new(cause).with_hint(ASK_THE_USER))
}

/// Forgets this branch's cycles, verdicts and open findings, and the rejections of other targets.
/// Dismissals stay if their code is committed. Returns whether there was anything to forget.
pub(crate) fn reset(
    repo: Option<&Repo>,
    store: &Store,
    actor: &Actor,
    watcher: &dyn Watcher,
) -> Result<bool> {
    let _lock = ScopeLock::wait(store, STAGED, "", false, watcher)?;
    let branch = store.ledger_name(repo, &store.branch)?;
    let records = store.all_records()?.saved;
    // The same verdict can be on record for several branches and targets.
    let mut keys = HashSet::new();
    for saved in &records {
        if is_reset_with(&saved.record, &branch) {
            keys.extend(saved.record.provenance.key.clone());
        }
    }
    let mut forgotten = records;
    forgotten.retain(|saved| {
        saved
            .record
            .provenance
            .key
            .as_ref()
            .is_some_and(|key| keys.contains(key))
    });
    let ledger = store.branch_state(&branch)?.ledger;
    let has_rejection = ledger.open().any(|entry| entry.blocks)
        || forgotten
            .iter()
            .any(|saved| saved.record.status() == ReviewStatus::Rejected);
    if actor.is_agent && has_rejection {
        return Err(Error::new("a coding agent cannot reset a rejection").with_hint(ASK_THE_USER));
    }

    for saved in &forgotten {
        saved.forget_verdict()?;
    }
    let had_cycles = forget_cycles(store, &branch)?;
    let had_findings = forget_findings(repo, store, &branch)?;
    Ok(!forgotten.is_empty() || had_cycles || had_findings)
}

fn is_reset_with(record: &Record, branch: &str) -> bool {
    match &record.change.scope {
        Scope::Branch(name) => name == branch,
        Scope::Target(_) => {
            let is_of_other_branch = record
                .change
                .branch
                .as_ref()
                .is_some_and(|name| name != branch);
            // A range can be reviewed, and so reset, from any branch.
            let is_ours = record.provenance.of_range || !is_of_other_branch;
            record.status() == ReviewStatus::Rejected && is_ours
        }
    }
}

fn forget_cycles(store: &Store, branch: &str) -> Result<bool> {
    let mut had_any = false;
    store.update_state(|state| {
        let count = state.cycles.len();
        state
            .cycles
            .retain(|cycle| matches!(&cycle.scope, Scope::Branch(name) if name != branch));
        had_any = state.cycles.len() < count;
    })?;
    Ok(had_any)
}

fn forget_findings(repo: Option<&Repo>, store: &Store, branch: &str) -> Result<bool> {
    for (name, _) in store.all_branch_states()? {
        if is_target_ledger(&name) {
            store.delete_branch_state(&name);
        }
    }
    let ledger = store.branch_state(branch)?.ledger;
    let mut lasting = HashSet::new();
    if let Some(repo) = repo {
        let head = staged::head_tree(repo)?;
        for entry in ledger.dismissed() {
            if relevance::is_present(repo, entry, &head)? {
                lasting.insert(&entry.finding.id);
            }
        }
    }
    if lasting.len() == ledger.entries().len() {
        return Ok(false);
    }
    store.update_branch(branch, |branch| {
        branch
            .ledger
            .retain(|entry| lasting.contains(&entry.finding.id));
    })?;
    Ok(ledger.open().next().is_some())
}
