//! Which stored review speaks for a commit, and what has become of its findings since.

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::ledger::{FindingState, LedgerEntry};
use crate::record::{Record, ReviewStatus, Scope};
use crate::store::branches::BranchState;

/// The review of just what this commit changes, among `records`, which come newest first.
///
/// A look by hand does not undo a rejection or what the commit hook decided, since it can be taken
/// with any model and any threshold.
pub(crate) fn own_record<'r>(
    repo: &Repo,
    commit: &Commit,
    records: &'r [Record],
) -> Result<Option<&'r Record>> {
    if records.is_empty() {
        return Ok(None);
    }
    let parent_tree = repo.parent_tree(commit)?;
    let mut own = Vec::new();
    for record in records {
        if is_about(record, commit, &parent_tree) {
            own.push(record);
        }
    }
    let mut has_newer_step = false;
    for &record in &own {
        let is_binding = match record.status() {
            // `reset` takes a rejection's key away, and the next review then counts.
            ReviewStatus::Rejected => record.provenance.key.is_some() || !has_newer_step,
            ReviewStatus::NotReviewed => false,
            _ => record.provenance.at_commit,
        };
        if is_binding {
            return Ok(Some(record));
        }
        has_newer_step |= record.is_step();
    }
    let has_verdict = own
        .iter()
        .find(|record| record.status() != ReviewStatus::NotReviewed);
    Ok(has_verdict.or(own.first()).copied())
}

fn is_about(record: &Record, commit: &Commit, parent_tree: &TreeId) -> bool {
    let (change, provenance) = (&record.change, &record.provenance);
    let starts_at_parent = if change.resolution {
        commit.parents.len() > 1 && change.onto == *parent_tree
    } else {
        change.base == *parent_tree
    };
    let is_final = !provenance.provisional || provenance.at_commit || !record.status().passes();
    change.tree == commit.tree && starts_at_parent && is_final
}

/// Whether the change was rejected while it was staged, and so was committed in spite of that.
pub(crate) fn was_bypassed(record: &Record) -> bool {
    record.status() == ReviewStatus::Rejected && matches!(record.change.scope, Scope::Branch(_))
}

/// The record with the replies, dismissals and withdrawals that came after it.
///
/// A finding that was fixed since stays in it, because the fault is still in this change.
pub(crate) fn by_todays_ledgers(record: &Record, ledgers: &[(String, BranchState)]) -> Record {
    let mut record = record.clone();
    let reported = record.judgement.findings().to_vec();
    for finding in reported {
        let Some(then) = record.judgement.entry(&finding.id) else {
            continue;
        };
        let Some(mut now) = todays_entry(then, &record, ledgers).cloned() else {
            continue;
        };
        if now.state == FindingState::Fixed {
            now.state = FindingState::Open;
        }
        let judgement = &mut record.judgement;
        if now.state == FindingState::Withdrawn
            && let Some(verdict) = &mut judgement.verdict
        {
            verdict.findings.retain(|other| other.id != finding.id);
        }
        if let Some(entry) = judgement
            .history
            .iter_mut()
            .find(|e| e.finding.id == finding.id)
        {
            entry.state = now.state;
            entry.replies = now.replies;
        }
    }
    let is_whole = record.gaps.failure.is_none();
    let judgement = &mut record.judgement;
    if judgement.status == ReviewStatus::Rejected && is_whole && judgement.blocking().count() == 0 {
        judgement.status = ReviewStatus::Approved;
    }
    record
}

/// The finding in the ledger of the review's branch, or of a branch that took the review over. One
/// that was overruled is preferred, and a dismissal that the record has is never taken back.
fn todays_entry<'l>(
    then: &LedgerEntry,
    record: &Record,
    ledgers: &'l [(String, BranchState)],
) -> Option<&'l LedgerEntry> {
    let mut found = None;
    for (name, branch) in ledgers {
        let Some(entry) = branch.ledger.get(&then.finding.id) else {
            continue;
        };
        if record.change.branch.as_ref() != Some(name) && entry.seen.tree != then.seen.tree {
            continue;
        }
        if entry.is_dismissed() || entry.state == FindingState::Withdrawn {
            return Some(entry);
        }
        if then.is_open() {
            found = Some(entry);
        }
    }
    found
}
