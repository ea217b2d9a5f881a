//! Finds the earlier review that can stand in for this one, so that nobody pays twice.

use super::prepare::Prepared;
use super::relevance::is_same_file;
use super::{AcceptedSteps, Review};
use crate::base::error::Result;
use crate::change::{Change, Entry};
use crate::config::Reviewer;
use crate::coverage::{self, Steps};
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::record::Record;
use crate::verdict::Author;

/// The earlier verdict on this same content that settles the review, with nobody left to ask.
pub(crate) fn final_verdict(review: &Review, prepared: &Prepared) -> Result<Option<Record>> {
    if review.reply.is_some() {
        return Ok(None);
    }
    if let Some(rejection) = persons_rejection(review, prepared) {
        return Ok(Some(rejection.clone()));
    }
    if review.policy.reviewer == Reviewer::Ai {
        return models_verdict(review, prepared);
    }
    let key = prepared.identity.persons_key.as_deref();
    Ok(key.and_then(|key| verdict_under(key, prepared)).cloned())
}

pub(crate) fn models_verdict(review: &Review, prepared: &Prepared) -> Result<Option<Record>> {
    let Some(record) = verdict_under(&prepared.identity.key, prepared) else {
        return Ok(None);
    };
    if review.reply.is_some()
        || (record.status().passes() && other_version_was_blocked(review, prepared)?)
    {
        return Ok(None);
    }
    Ok(Some(with_later_dismissals(
        record.clone(),
        review,
        prepared,
    )?))
}

/// A verdict from another branch comes with what has been dismissed there since.
fn with_later_dismissals(
    mut record: Record,
    review: &Review,
    prepared: &Prepared,
) -> Result<Record> {
    let Some(branch) = &record.change.branch else {
        return Ok(record);
    };
    if *branch == prepared.identity.ledger || record.judgement.history.is_empty() {
        return Ok(record);
    }
    let ledger = review.store.branch_state(branch)?.ledger;
    for entry in &mut record.judgement.history {
        if let Some(now) = ledger.get(&entry.finding.id)
            && now.is_dismissed()
        {
            *entry = now.clone();
        }
    }
    Ok(record)
}

fn verdict_under<'p>(key: &str, prepared: &'p Prepared) -> Option<&'p Record> {
    let mut records = prepared.records.iter().map(|saved| &saved.record);
    records.find(|record| {
        record.provenance.key.as_deref() == Some(key) && record.judgement.verdict.is_some()
    })
}

/// What a person refused to have committed stays refused, whoever is asked next.
pub(crate) fn persons_rejection<'p>(review: &Review, prepared: &'p Prepared) -> Option<&'p Record> {
    review.change.staging()?;
    let mut records = prepared.records.iter().map(|saved| &saved.record);
    let latest = records
        .find(|record| record.judgement.by_person && record.change.base == review.change.base)?;
    let still_blocks = latest
        .judgement
        .blocking()
        .any(|finding| !prepared.ledger.is_dismissed(&finding.id));
    if latest.provenance.key.is_some() && still_blocks {
        Some(latest)
    } else {
        None
    }
}

/// Whether another version of this change was blocked for a file that is still the same here. An
/// earlier approval never heard of that finding, so it cannot answer it.
fn other_version_was_blocked(review: &Review, prepared: &Prepared) -> Result<bool> {
    let (change, identity) = (review.change, &prepared.identity);
    let Some(repo) = change.repo else {
        return Ok(false);
    };
    for entry in prepared.ledger.open() {
        let seen = &entry.seen;
        let is_other_version = seen.base == identity.base
            && seen.settings == identity.settings
            && seen.tree != change.tree;
        if entry.blocks
            && entry.finding.author == Author::Model
            && is_other_version
            && !change.is_overlay()
            && let Some(file) = &entry.finding.file
            && identity.paths.contains(file)
            && is_same_file(repo, file, &seen.tree, &change.tree)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The steps that cover the change and that the policy accepts, put together as one review.
pub(crate) fn covering_steps(review: &Review, prepared: &Prepared) -> Result<Option<Record>> {
    let change = review.change;
    let Some(repo) = change.repo else {
        return Ok(None);
    };
    if review.policy.accepted_steps == AcceptedSteps::None || review.reply.is_some() {
        return Ok(None);
    }
    let steps = Steps::load_only(review.store, |step| is_accepted(step, review, prepared))?;
    let Some(covering) = steps.covering(change)? else {
        return Ok(None);
    };
    for step in &covering {
        let needs_same_rules = review.policy.accepted_steps != AcceptedSteps::Any;
        if needs_same_rules && !had_same_rules(repo, review, step) {
            tracing::debug!("steps cover this change, but one was made under other rules");
            return Ok(None);
        }
    }
    let Some(combined) = coverage::combine(&covering) else {
        return Ok(None);
    };
    if combined.status().passes() && other_version_was_blocked(review, prepared)? {
        return Ok(None);
    }
    Ok(Some(with_later_dismissals(combined, review, prepared)?))
}

fn is_accepted(step: &Record, review: &Review, prepared: &Prepared) -> bool {
    let has_same_settings = step.provenance.settings == prepared.identity.settings;
    let is_fit = match review.policy.accepted_steps {
        AcceptedSteps::None => false,
        AcceptedSteps::Approved => has_same_settings && step.status().passes(),
        AcceptedSteps::OfRanges => {
            step.is_of_range(&review.change.onto, &prepared.identity.settings)
        }
        AcceptedSteps::Any => true,
    };
    let lacks_person = review.policy.reviewer != Reviewer::Ai
        && step.judgement.verdict.is_some()
        && !step.judgement.by_person;
    // A file that one step left out can become reviewable in the next, which sees only its edits.
    let skipped_a_file = step.gaps.unreviewed.iter().any(|skipped| {
        prepared.identity.paths.contains(&skipped.file)
            && !prepared
                .plan
                .not_read()
                .iter()
                .any(|unread| unread.file == skipped.file)
    });
    is_fit && !lacks_person && !skipped_a_file
}

fn had_same_rules(repo: &Repo, review: &Review, step: &Record) -> bool {
    let change: &Change = review.change;
    // git may have pruned the step's tree, and then nothing shows what its rules were.
    let Ok(differences) = repo.compare(&step.change.onto, &change.onto, Renames::Ignore) else {
        return false;
    };
    let mut entries = differences.into_iter().map(Entry::from);
    !entries.any(|entry| review.rules.is_rule_file(entry.path()))
}
