//! Notes commits after the fact: those that have become covered, and those whose findings have
//! been answered.

use std::collections::{HashMap, HashSet};

use super::compose::{self, Omission};
use super::note::Note;
use super::records::{by_todays_ledgers, own_record, was_bypassed};
use super::text;
use super::wording::{CLEAN_MERGE, EMPTY};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::coverage::combine;
use crate::coverage::commits::{Cover, CoverKind, Coverage, Covers};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked;
use crate::masked::Masked;
use crate::record::{Record, ReviewStatus};
use crate::store::Store;
use crate::store::branches::BranchState;

/// A note that differs from the one that its commit has.
pub(crate) struct NewNote {
    pub commit: CommitId,
    pub text: Masked,
    /// It tells of a review of just this commit.
    pub is_own: bool,
}

/// Writes or refreshes the notes of those commits that are covered, by today's ledgers. The commits
/// come each after its parents.
pub(crate) fn update(repo: &Repo, store: &Store, commits: &[Commit]) -> Result<()> {
    let writer = repo.notes_writer()?;
    let mut notes = Vec::new();
    for note in new_notes(repo, store, commits)? {
        notes.push((note.commit, note.text));
    }
    writer.write(&notes)
}

/// What [`update`] would write.
pub(crate) fn new_notes(repo: &Repo, store: &Store, commits: &[Commit]) -> Result<Vec<NewNote>> {
    let commits = &with_known_parents(repo, commits)?;
    let trees = commits.iter().map(|commit| commit.tree.clone()).collect();
    let mut by_tree: HashMap<TreeId, Vec<Record>> = HashMap::new();
    for record in store.records_of_any(&trees)?.into_records() {
        by_tree
            .entry(record.change.tree.clone())
            .or_default()
            .push(record);
    }
    let mut own_reviews = HashMap::new();
    for commit in commits {
        let records = by_tree.get(&commit.tree).map_or(&[][..], Vec::as_slice);
        if let Some(record) = own_record(repo, commit, records)?
            && is_review(record)
        {
            own_reviews.insert(&commit.id, record);
        }
    }
    // Usually each commit has a review of its own, and the other records need not be read.
    let coverage;
    let mut covers = Covers::new();
    if own_reviews.len() < commits.len() {
        coverage = Coverage::load(repo, store)?;
        covers = coverage.of(commits)?;
    }
    let ledgers = store.all_branch_states()?;

    let mut notes = Vec::new();
    for commit in commits {
        let own = own_reviews.get(&commit.id).copied();
        let cover = covers.get(&commit.id);
        let review = match (own, cover) {
            (Some(record), _) => own_review(&by_todays_ledgers(record, &ledgers)),
            (None, Some(cover)) => covering_review(cover, &ledgers),
            (None, None) => continue,
        };
        let mut rewritten_from = None;
        if own.is_none() {
            rewritten_from = cover.and_then(|cover| cover.rewritten_from.as_ref());
        }
        if let Some(text) = replacement(repo, &commit.id, review, rewritten_from)? {
            notes.push(NewNote {
                commit: commit.id.clone(),
                text,
                is_own: own.is_some(),
            });
        }
    }
    Ok(notes)
}

/// Leaves out the oldest commits of a shallow clone, of which nobody can tell what they change.
fn with_known_parents(repo: &Repo, commits: &[Commit]) -> Result<Vec<Commit>> {
    let listed: HashSet<&CommitId> = commits.iter().map(|commit| &commit.id).collect();
    let mut known = Vec::new();
    for commit in commits {
        let mut has_parents = true;
        for parent in &commit.parents {
            has_parents &= listed.contains(parent) || repo.commit(parent)?.is_some();
        }
        if has_parents {
            known.push(commit.clone());
        }
    }
    Ok(known)
}

/// Whether the record says more than that pi failed or that a credential stopped the review. Once
/// that is mended, the review that covers the commit is the one to tell.
fn is_review(record: &Record) -> bool {
    match record.status() {
        ReviewStatus::Approved | ReviewStatus::NothingToReview => true,
        ReviewStatus::Rejected => record.is_step() || record.provenance.combined_from > 0,
        ReviewStatus::NotReviewed | ReviewStatus::Closed => false,
    }
}

fn own_review(record: &Record) -> Masked {
    if was_bypassed(record) {
        return compose::unreviewed(&Omission::Bypassed(record));
    }
    text::review(record)
}

fn covering_review(cover: &Cover, ledgers: &[(String, BranchState)]) -> Masked {
    let steps: Vec<Record> = cover
        .steps
        .iter()
        .map(|step| by_todays_ledgers(step, ledgers))
        .collect();
    let mut review = match (&steps[..], &cover.kind) {
        ([], CoverKind::CleanMerge) => masked!("{}\n", CLEAN_MERGE),
        ([], _) => masked!("{}\n", EMPTY),
        ([step], _) => text::review(step),
        _ => {
            let combined = combine(&Vec::from_iter(&steps)).expect("there are steps");
            text::review(&combined)
        }
    };
    if let CoverKind::Run { last, length } = &cover.kind {
        review.push(masked!(
            "Reviewed: as one of a run of {} commits, up to {}\n",
            *length,
            *last
        ));
    }
    review
}

/// The note that tells `review`, unless the commit's present note should stay.
fn replacement(
    repo: &Repo,
    commit: &CommitId,
    mut review: Masked,
    rewritten_from: Option<&CommitId>,
) -> Result<Option<Masked>> {
    let existing = Note::read(repo, commit)?;
    if let Some(existing) = &existing
        && !is_worth_replacing(existing, &review, commit)
    {
        return Ok(None);
    }
    let carried_from = existing.as_ref().and_then(Note::carried_from);
    if let Some(old) = rewritten_from.map(CommitId::as_str).or(carried_from) {
        review.push(compose::carried_line(old));
    }
    let Some(existing) = existing else {
        return Ok(Some(compose::bound(review, &[], commit)));
    };
    let body = compose::with_earlier_history(compose::refreshed(&existing, review), &existing);
    Ok(Some(compose::bound(body, &existing.fingerprints, commit)))
}

fn is_worth_replacing(existing: &Note, review: &Masked, commit: &CommitId) -> bool {
    if existing.current().starts_with(review.trim_end()) {
        return false;
    }
    if !existing.standing().is_fine() {
        return true;
    }
    // A commit that has passed keeps the review that passed it, and only learns what became of
    // that review's findings. The same paid rounds show that it is the same review.
    let Some(new) = Note::parse(review, commit) else {
        return false;
    };
    let (known, rounds) = (existing.paid_rounds(), new.paid_rounds());
    let is_same_review = !rounds.is_empty() && rounds.iter().all(|round| known.contains(round));
    is_same_review && new.standing().is_fine()
}
