//! Ends a review: applies its result, and stores the ledger, the record and the cycle.

use jiff::Timestamp;

use super::apply::{ChangeFacts, apply};
use super::conclusion::{Conclusion, build_record, reviewed_change};
use super::identity::Identity;
use super::prepare::{Prepared, window_name};
use super::{Outcome, Review, cycle, facts};
use crate::base::error::Result;
use crate::masked;
use crate::record::{Effort, Gaps, Judgement, Provenance, Record, ReviewStatus, Scope};
use crate::store::branches::BranchState;
use crate::store::state::Cycle;

/// The outcome of a review that leaves nothing behind.
pub(crate) fn unstored(review: &Review, identity: &Identity, status: ReviewStatus) -> Outcome {
    let record = Record {
        time: Timestamp::now(),
        change: reviewed_change(review, identity),
        provenance: Provenance::default(),
        judgement: Judgement::without_verdict(status),
        gaps: Gaps::default(),
        effort: Effort::default(),
    };
    Outcome {
        record,
        remembered: false,
        notices: review.rules.notices.clone(),
    }
}

/// Returns the outcome, and the cycle as it was stored.
pub(crate) fn store(
    review: &Review,
    prepared: &Prepared,
    conclusion: Conclusion,
) -> Result<(Outcome, Cycle)> {
    let store = review.store;
    let mut facts = facts::of(review, prepared);
    if let Some(earlier) = &conclusion.earlier {
        facts
            .unread
            .extend(earlier.gaps.unreviewed.iter().map(|file| file.file.clone()));
    }
    // The ledger is read again under its lock, so a dismissal made during the review is not lost.
    let (record, name) = store.update_branch(&prepared.identity.ledger, |branch| {
        enter(review, prepared, &conclusion, &facts, branch)
    })??;

    let mut cycle = conclusion.cycle;
    let is_new = name.is_some() && name != prepared.records.first().map(|saved| saved.name());
    cycle.record = name;
    let passed = record.status().passes() && !conclusion.awaits_person;
    if passed {
        cycle.expenses.clear();
    }
    if record.status() == ReviewStatus::Rejected && review.policy.is_single_edit {
        cycle.rejections += u32::from(!conclusion.awaits_person);
    }
    store_cycle(review, &cycle, conclusion.window, passed)?;
    if passed && prepared.identity.branch.is_none() {
        store.delete_branch_state(&prepared.identity.ledger);
    }
    if is_new {
        store.prune()?;
    }

    let mut notices = prepared.notices.clone();
    if let (ReviewStatus::Rejected, Some(cause)) = (record.status(), &record.gaps.failure) {
        notices.push(masked!(
            "Another part of the change is not reviewed yet: {}",
            cause
        ));
    }
    Ok((
        Outcome {
            record,
            remembered: conclusion.earlier.is_some(),
            notices,
        },
        cycle,
    ))
}

/// A round that failed leaves no trace, except for the parts that it did finish.
pub(crate) fn keep_progress(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
) -> Result<()> {
    if conclusion.cycle.parts == prepared.cycle.parts {
        return Ok(());
    }
    store_cycle(review, &conclusion.cycle, conclusion.window, false)
}

/// Applies the result to the branch's ledger, and saves the record. Returns it and its name.
fn enter(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    facts: &ChangeFacts,
    branch: &mut BranchState,
) -> Result<(Record, Option<String>)> {
    let mut ledger = branch.ledger.clone();
    if prepared.identity.branch.is_none() {
        ledger.adopt(prepared.ledger.dismissed().cloned());
    }
    let (ledger, judgement) = apply(ledger, conclusion.result.clone(), facts, &review.policy);
    let record = build_record(review, prepared, conclusion, judgement, facts.time)?;

    // A person's approval of an edit is a permission for that one edit, and not a verdict to keep.
    let is_permission = review.policy.is_single_edit && record.judgement.by_person;
    let name = if is_permission {
        None
    } else {
        Some(save(review, prepared, &record)?)
    };
    branch.ledger = ledger;
    if record.status() == ReviewStatus::Rejected {
        branch.arguments = review.arguments.clone();
    }
    if let Some(name) = &name
        && record.is_step()
    {
        branch.keep_record(name);
    }
    Ok((record, name))
}

/// Saves a record as the newest, in place of those that it supersedes, and returns its name.
fn save(review: &Review, prepared: &Prepared, record: &Record) -> Result<String> {
    if let Some(newest) = prepared.records.first()
        && newest.record == *record
    {
        return Ok(newest.name());
    }
    let name = review.store.save(record)?;
    for saved in &prepared.records {
        if supersedes(record, &saved.record) {
            saved.delete();
        }
    }
    Ok(name)
}

/// A look under another threshold, or at another target, must not erase what the hook decided.
fn supersedes(new: &Record, old: &Record) -> bool {
    let is_same_verdict = old.provenance.key.is_some() && old.provenance.key == new.provenance.key;
    let is_ours_to_replace = old.change.scope == new.change.scope
        || (matches!(old.change.scope, Scope::Target(_))
            && old.provenance.of_range == new.provenance.of_range);
    let is_same_threshold = old.judgement.fail_on == new.judgement.fail_on;
    is_same_verdict && is_ours_to_replace && (new.provenance.at_commit || is_same_threshold)
}

fn store_cycle(review: &Review, cycle: &Cycle, window: Option<usize>, passed: bool) -> Result<()> {
    let store = review.store;
    // Only a commit can be amended, so any other change is done with once it passes.
    let is_over = passed && matches!(cycle.scope, Scope::Target(_));
    store.update_state(|state| {
        if let Some(window) = window {
            state.windows.insert(window_name(review), window);
        }
        cycle::put(&mut state.cycles, cycle, &review.policy, passed);
        if is_over {
            state.cycles.retain(|other| other.scope != cycle.scope);
        }
    })?;
    if is_over {
        for session in cycle.sessions() {
            session.delete(&store.dir);
        }
    }
    Ok(())
}
