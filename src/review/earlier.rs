//! Finds a change's earlier reviews: the rounds that came before it, and any that can stand in for
//! it, so that nobody pays twice.

use std::collections::HashSet;
use std::sync::Arc;

use super::reviewer::PiReviewer;
use super::shown::Knowledge;
use super::{ModelReviewer, Outcome, Prepared, Review, Source, cycle, settings_digest, shown};
use crate::account::{Account, ReviewStatus};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::Entry;
use crate::config::Reviewer;
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::masked::Masked;
use crate::record::{Extent, Record, Subject};
use crate::standing::Standing;
use crate::standing::findings::Findings;
use crate::store::log::Log;
use crate::verdict::{Author, Finding};

/// The reviews of this change's earlier versions since one last passed, oldest first.
pub(super) fn rounds(review: &Review, findings: &Findings) -> Result<Vec<Arc<Record>>> {
    let (change, paths) = (review.change, review.paths());
    for heading in findings.log.headings().rev() {
        if heading.onto != change.onto && (heading.base != change.base || change.is_overlay()) {
            continue;
        }
        let Some(last) = findings.log.review(heading.time) else {
            continue;
        };
        if !can_follow(review, &last)
            || !shares_a_file(review, &paths, &last, findings)?
            || is_staged_elsewhere(review, &last)?
        {
            continue;
        }
        if last.extent == Extent::Whole
            && account_of(review, findings, &[Arc::clone(&last)])?
                .status
                .passes()
        {
            // The model's approval answers none of a person's comments.
            if review.subject.is_turn() && review.reviewer() != Reviewer::Ai && !last.is_by_person()
            {
                continue;
            }
            break;
        }
        let mut rounds = findings.log.rounds_before(&last);
        rounds.push(last);
        return Ok(rounds);
    }
    Ok(Vec::new())
}

/// Whether the change, whose files are `paths`, has one of an earlier review's under any name.
fn shares_a_file(
    review: &Review,
    paths: &HashSet<Masked>,
    earlier: &Record,
    findings: &Findings,
) -> Result<bool> {
    let known = &earlier.change.paths;
    // Where its files are not known, nothing shows that it was another change.
    if known.is_empty() {
        return Ok(!earlier.findings().is_empty());
    }
    if known.iter().any(|path| paths.contains(path)) {
        return Ok(true);
    }
    for finding in earlier.findings().iter().filter(|it| !it.inherited) {
        let (carried, _) = findings.positions.carry(finding, &review.change.tree)?;
        if carried.file != finding.file && carried.file.is_some_and(|it| paths.contains(&it)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a review can be a later round of an earlier one that starts where it does. What has
/// become a commit is not among those, since the history has it.
fn can_follow(review: &Review, earlier: &Record) -> bool {
    match &review.subject {
        Subject::Recheck => false,
        // Two patches need have nothing to do with each other, whatever their files are called.
        Subject::Patch => {
            earlier.subject == Subject::Patch && earlier.change.tree == review.change.tree
        }
        Subject::Range | Subject::Proposal | Subject::Edit(_) => earlier.subject == review.subject,
        // An agent amends with no hook of ours to note it, as Gemini CLI always does.
        Subject::TurnCommits => earlier.subject.is_uncommitted() || earlier.subject.is_turn(),
        _ => earlier.subject.is_uncommitted(),
    }
}

/// Whether the earlier review is of another branch's staging. A branch that is gone was renamed.
fn is_staged_elsewhere(review: &Review, earlier: &Record) -> Result<bool> {
    let branch = &earlier.change.branch;
    match review.change.repo {
        Some(repo) if review.subject.is_staged() && branch.as_str() != review.store.branch => {
            Ok(repo.resolve(&format!("refs/heads/{branch}"))?.is_some())
        }
        _ => Ok(false),
    }
}

/// What these reviews say of the change, by today's dismissals and threshold.
pub(super) fn account_of(
    review: &Review,
    findings: &Findings,
    reviews: &[Arc<Record>],
) -> Result<Account> {
    findings.account_of(reviews, &review.change.tree, review.rules.settings.fail_on)
}

fn outcome_of(
    review: &Review,
    findings: &Findings,
    reviews: &[Arc<Record>],
    source: Source,
) -> Result<Outcome> {
    Ok(Outcome {
        subject: review.subject.clone(),
        change: review.described_change(),
        source,
        ..Outcome::of(
            &reviews[reviews.len() - 1],
            account_of(review, findings, reviews)?,
        )
    })
}

/// The verdicts on this same content, newest first.
fn verdicts(review: &Review, log: &Log) -> Vec<Arc<Record>> {
    let change = review.change;
    let mut records = log.reviews_of(&change.tree);
    records.retain(|record| {
        (&record.change.base, &record.change.onto) == (&change.base, &change.onto)
            && record.extent != Extent::Partial
            && record.verdict.is_some()
    });
    records.reverse();
    records
}

/// The earlier verdict on this same content that settles the review, with nobody left to ask.
pub(super) fn final_verdict(
    review: &Review,
    prepared: &Prepared,
    findings: &Findings,
) -> Result<Option<Outcome>> {
    if review.question.is_some() {
        return Ok(None);
    }
    if let Some(rejection) = persons_rejection(review, findings)? {
        return Ok(Some(rejection));
    }
    if review.reviewer() == Reviewer::Ai {
        return match approval_of_turn(review, prepared, findings)? {
            Some(approval) => Ok(Some(approval)),
            None => models_verdict(review, prepared, findings),
        };
    }
    // A person's verdict is remembered for what goes into history. If they ran `review` on anything
    // else they asked to see it, and their approval of an edit is a permission for that one edit.
    for record in verdicts(review, &findings.log) {
        if review.subject.is_gate()
            && record.subject.is_gate()
            && (record.reviewer, &record.settings) == (review.reviewer(), &prepared.settings)
        {
            let outcome = outcome_of(review, findings, &[record], Source::Remembered)?;
            // An agent that comes back with the same work has an answer for the person.
            return Ok(Some(outcome).filter(|it| it.passes() || !review.subject.is_turn()));
        }
    }
    Ok(None)
}

/// A person who approved an agent's turn had the last word, whatever the model had found in it.
fn approval_of_turn(
    review: &Review,
    prepared: &Prepared,
    findings: &Findings,
) -> Result<Option<Outcome>> {
    let latest = verdicts(review, &findings.log).into_iter().next();
    let Some(latest) = latest.filter(|it| {
        it.is_by_person()
            && it.subject.is_turn()
            && it.settings == prepared.settings
            && review.subject.is_gate()
    }) else {
        return Ok(None);
    };
    let outcome = outcome_of(review, findings, &[latest], Source::Remembered)?;
    Ok(Some(outcome).filter(Outcome::passes))
}

pub(super) fn models_verdict(
    review: &Review,
    prepared: &Prepared,
    findings: &Findings,
) -> Result<Option<Outcome>> {
    let mut records = verdicts(review, &findings.log).into_iter();
    let record = records.find(|it| !it.is_by_person() && it.settings == prepared.settings);
    let (Some(record), None) = (record, &review.question) else {
        return Ok(None);
    };
    let outcome = outcome_of(review, findings, &[record], Source::Remembered)?;
    if is_outdated(review, &outcome)
        || (outcome.passes() && other_version_was_blocked(review, prepared, findings)?)
    {
        return Ok(None);
    }
    Ok(Some(outcome))
}

/// Whether the pull request knows of a later round than this verdict, or of an open finding that
/// the verdict never heard of. A job can be given the cache of any earlier run.
fn is_outdated(review: &Review, outcome: &Outcome) -> bool {
    let mut open = review.recalled.threads.iter().filter(|it| it.is_open());
    outcome.time < review.recalled.time
        || open.any(|it| outcome.account.thread(&it.finding.id).is_none())
}

/// What a person refused to have committed stays refused, whoever is asked next.
pub(super) fn persons_rejection(review: &Review, findings: &Findings) -> Result<Option<Outcome>> {
    let mut records = verdicts(review, &findings.log).into_iter();
    let latest = records.find(|record| record.is_by_person() && record.subject.is_gate());
    let (Some(latest), true) = (latest, review.subject.is_staged()) else {
        return Ok(None);
    };
    let outcome = outcome_of(review, findings, &[latest], Source::Remembered)?;
    Ok(Some(outcome).filter(|outcome| !outcome.passes()))
}

/// Whether another version of this change was blocked for lines that are still there. An earlier
/// approval never heard of that finding, so it cannot answer it.
fn other_version_was_blocked(
    review: &Review,
    prepared: &Prepared,
    findings: &Findings,
) -> Result<bool> {
    let Some(last) = prepared.rounds.last() else {
        return Ok(false);
    };
    if last.change.tree == review.change.tree || last.settings != prepared.settings {
        return Ok(false);
    }
    for finding in account_of(review, findings, &[Arc::clone(last)])?.blocking() {
        // The account has carried each finding whose lines it could find.
        let original = last
            .findings()
            .iter()
            .find(|it| it.id == finding.id)
            .unwrap_or(finding);
        let (carried, lines) = findings.positions.carry(original, &review.change.tree)?;
        if finding.author == Author::Model
            && carried.tree == review.change.tree
            && !lines.have_changed()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The earlier reviews that cover the change and can stand in for this one, put together.
pub(super) fn covering_reviews(
    review: &Review,
    prepared: &Prepared,
    standing: &Standing,
) -> Result<Option<Outcome>> {
    let change = review.change;
    let reviews = match review.subject {
        _ if review.question.is_some() => None,
        Subject::Commit | Subject::Hook | Subject::Ahead | Subject::Turn => {
            standing.reviews_for(&change.base, &change.tree)?
        }
        Subject::Range => range_up_to(review, &prepared.settings, standing.log(), &change.tree),
        _ => None,
    };
    let Some(reviews) = reviews else {
        return Ok(None);
    };
    let outcome = outcome_of(
        review,
        &standing.findings,
        &reviews,
        Source::Covered(reviews.len()),
    )?;
    for covering in &reviews {
        let lacks_person = review.reviewer() != Reviewer::Ai
            && covering.verdict.is_some()
            && !covering.is_by_person();
        let has_same_rules = covering.settings == prepared.settings
            && had_same_rules(standing.repo, review, covering);
        if lacks_person || skipped_a_file(review, prepared, covering) || !has_same_rules {
            tracing::debug!("reviews cover this change, but one was made under other rules");
            return Ok(None);
        }
    }
    let is_accepted = match outcome.account.status {
        _ if is_outdated(review, &outcome) => false,
        ReviewStatus::Rejected => review.subject == Subject::Range,
        _ => !other_version_was_blocked(review, prepared, &standing.findings)?,
    };
    Ok(Some(outcome).filter(|_| is_accepted))
}

/// A file that one review left out can become reviewable in the next, which sees only its edits.
fn skipped_a_file(review: &Review, prepared: &Prepared, covering: &Record) -> bool {
    let (paths, unread) = (review.paths(), prepared.plan.not_read());
    let mut skipped = covering.gaps.unreviewed.iter().map(|it| &it.file);
    skipped.any(|file| paths.contains(file) && unread.iter().all(|it| it.file != *file))
}

fn had_same_rules(repo: &Repo, review: &Review, covering: &Record) -> bool {
    // git may have pruned the review's tree, and then nothing shows what its rules were.
    let Ok(differences) = repo.compare(&covering.change.onto, &review.change.onto, Renames::Ignore)
    else {
        return false;
    };
    let mut entries = differences.into_iter().map(Entry::from);
    !entries.any(|entry| review.rules.is_rule_file(entry.path()))
}

/// The earlier reviews of this range that lead from its base to `tree`. `review` reads what it is
/// told to, so it builds on no other kind.
fn range_up_to(
    review: &Review,
    settings: &str,
    log: &Log,
    tree: &TreeId,
) -> Option<Vec<Arc<Record>>> {
    let mut chain: Vec<Arc<Record>> = Vec::new();
    let mut end = tree.clone();
    while end != review.change.base {
        let record = log.reviews_of(&end).into_iter().rfind(|it| {
            it.subject == Subject::Range
                && it.is_whole()
                && it.settings == settings
                && it.change.onto == review.change.onto
                && chain.first().is_none_or(|later| it.time < later.time)
        })?;
        end = record.change.base.clone();
        chain.insert(0, record);
    }
    Some(chain).filter(|chain| !chain.is_empty())
}

impl Review<'_> {
    /// For a range that has grown: the tree up to which earlier reviews have read it. `None` if
    /// there is none, or if a session still holds the last round and is sent only what changed.
    pub(crate) fn reviewed_up_to(&self) -> Result<Option<TreeId>> {
        let (log, settings) = (self.store.log()?, settings_digest::of(self));
        let cycle = cycle::continued(
            &self.store.state()?.cycles,
            cycle::first_round(self, &settings, &[]),
        );
        let pi = PiReviewer::new(self)?;
        if self.reviewer() != Reviewer::Ai || cycle.sessions().any(|session| pi.can_resume(session))
        {
            return Ok(None);
        }
        let mut trees = self.change.commits.iter().map(|commit| &commit.tree);
        let reached = trees.rfind(|tree| range_up_to(self, &settings, &log, tree).is_some());
        Ok(reached.filter(|tree| **tree != self.change.tree).cloned())
    }

    /// The findings that this change's earlier rounds have left open.
    pub(crate) fn left_open(&self) -> Result<Vec<Finding>> {
        let knowledge = Knowledge::of(self, self.store.log()?);
        let earlier = shown::gather(self, &knowledge, &rounds(self, knowledge.findings())?)?;
        Ok(earlier.open().map(|it| it.thread.finding.clone()).collect())
    }
}
