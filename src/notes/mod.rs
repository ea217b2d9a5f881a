//! The audit trail: gives each commit its note, and reads the notes back.

pub mod audit;
mod origin;
mod repair;
mod sharing;
pub mod text;

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::change::commits;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked::Masked;
use crate::plan::same_lines::same_lines;
use crate::record::{Record, ReviewStatus};
use crate::store::Store;
use origin::Origin;
pub use sharing::{SyncReport, sync};
use text::{Note, Standing};

/// Writes the notes of those commits that are covered. They come each after its parents.
pub fn update(repo: &Repo, store: &Store, commits: &[Commit]) -> Result<()> {
    let writer = repo.notes_writer()?;
    let coverage = crate::coverage::commits::Coverage::load(repo, store)?;
    let mut notes = Vec::new();
    for (commit, cover) in coverage.of(commits)? {
        let existing = Notary { repo, store }.note(&commit)?;
        if existing.is_some_and(|note| note.standing().is_fine()) {
            continue;
        }
        if let Some(record) = crate::coverage::combine(&cover.steps)
            && record.status().passes()
        {
            let note = Masked::file("", &text::bound(&text::review(&record), &commit));
            notes.push((commit, note));
        }
    }
    writer.write(&notes)
}

/// The dismissals that these commits' notes tell of, each with its reason. They waive nothing.
pub fn claimed_dismissals(repo: &Repo, commits: &[Commit]) -> Result<Vec<Masked>> {
    let mut claimed = Vec::new();
    for commit in commits {
        let note = repo
            .note(&commit.id)?
            .and_then(|text| Note::parse(&text, &commit.id));
        for dismissal in note.iter().flat_map(Note::dismissals) {
            claimed.push(Masked::line(&dismissal));
        }
    }
    Ok(claimed)
}

fn write_note(repo: &Repo, commit: &str, text: &str) -> Result<()> {
    repo.notes_writer()?
        .write(&[(CommitId::new(commit), Masked::file("", text))])
}

pub struct Notary<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
}

impl Notary<'_> {
    /// Notes HEAD. It can run after any git command, and more than once.
    pub fn note_head(&self) -> Result<()> {
        let head = self.repo.require_commit("HEAD")?;
        if repair::is_pending(self.store, &head.id) {
            return repair::restore(self.repo, self.store, false);
        }
        let records = self.store.records_of(&head.tree)?.into_records();
        let origin = match origin::of_head(self.repo, &head, &records)? {
            Some(origin) => origin,
            None if self
                .record(&head, &records)?
                .is_some_and(|record| record.status() == ReviewStatus::Approved) =>
            {
                Origin::New
            }
            None => return Ok(()),
        };
        self.attach(&head, &origin, &records)?;
        let ordinary =
            matches!(origin, Origin::New | Origin::CleanMerge) && !self.repo.is_rebasing();
        if ordinary {
            repair::restore(self.repo, self.store, true)
        } else {
            Ok(())
        }
    }

    /// For the post-rewrite hook, which is told each old and new commit after git has copied notes itself.
    pub fn note_rewrites(&self, rewrites: &str) -> Result<()> {
        repair::restore(self.repo, self.store, false)?;
        for line in rewrites.lines() {
            let [old, new, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let noted = self.note(new)?.is_some_and(|note| !note.is_bare_omission());
            if old == new || noted {
                continue;
            }
            let (old, new) = (
                self.repo.require_commit(old)?,
                self.repo.require_commit(new)?,
            );
            let origin = if old.parents == new.parents {
                Origin::Amend(old.id)
            } else {
                Origin::Pick(old.id)
            };
            let text = self.compose(
                &new,
                &origin,
                &self.store.records_of(&new.tree)?.into_records(),
            )?;
            write_note(self.repo, &new.id, &text)?;
        }
        Ok(())
    }

    /// The review of just what this commit changes. A later look by hand does not undo a rejection.
    pub fn record<'r>(&self, commit: &Commit, records: &'r [Record]) -> Result<Option<&'r Record>> {
        if records.is_empty() {
            return Ok(None);
        }
        let onto = self.repo.parent_tree(commit)?;
        let mut own = records.iter().filter(|record| {
            record.change.onto == onto && (!record.change.resolution || commit.parents.len() > 1)
        });
        let is_binding = |record: &&Record| match record.status() {
            ReviewStatus::Rejected => true,
            ReviewStatus::NotReviewed => false,
            _ => record.provenance.at_commit,
        };
        Ok(own.clone().find(is_binding).or_else(|| own.next()))
    }

    /// The commit's own note, which is not one that git copied from another.
    pub fn note(&self, commit: &str) -> Result<Option<Note>> {
        Ok(self
            .repo
            .note(&CommitId::new(commit))?
            .and_then(|text| Note::parse(&text, commit)))
    }

    fn attach(&self, commit: &Commit, origin: &Origin, records: &[Record]) -> Result<()> {
        let text = self.compose(commit, origin, records)?;
        let is_fine = Note::parse(&text, &commit.id).is_some_and(|note| note.standing().is_fine());
        // A note is only ever replaced to record a review that came later.
        if self
            .note(&commit.id)?
            .is_some_and(|existing| existing.standing().is_fine() || !is_fine)
        {
            return Ok(());
        }
        write_note(self.repo, &commit.id, &text)?;
        let rewritten = matches!(origin, Origin::Amend(_) | Origin::Pick(_));
        if rewritten {
            repair::expect_copy(self.repo, self.store, &commit.id, &text)
        } else {
            Ok(())
        }
    }

    fn compose(&self, commit: &Commit, origin: &Origin, records: &[Record]) -> Result<String> {
        let record = self.record(commit, records)?;
        let reviewed = record.filter(|record| {
            matches!(
                record.status(),
                ReviewStatus::Approved | ReviewStatus::NothingToReview
            )
        });
        let review = match reviewed {
            Some(record) => Some(text::review(record)),
            None if *origin == Origin::CleanMerge => Some(text::CLEAN_MERGE.into()),
            None if self.repo.parent_tree(commit)? == commit.tree => Some(text::EMPTY.into()),
            None => None,
        };
        let rejection = records
            .iter()
            .find(|record| record.status() == ReviewStatus::Rejected);
        let failure = records
            .first()
            .filter(|last| last.status() == ReviewStatus::NotReviewed)
            .and_then(|last| last.gaps.failure.as_deref());
        let omission = text::Omission {
            rejection,
            failure,
            differs_from: None,
        };

        let old = match origin {
            Origin::Amend(old) | Origin::Pick(old) => self.note(old)?.zip(self.repo.commit(old)?),
            _ => None,
        };
        let body = match (origin, old, review) {
            (Origin::Amend(_), Some((note, old)), review) => {
                let same = old.tree == commit.tree && old.parents == commit.parents;
                let review = review.filter(|_| !(same && note.standing().is_fine()));
                text::amended(&old.id, &note, review, same, &omission)
            }
            (_, _, Some(review)) => review,
            // A merge's note does not speak for the lines that it brought in.
            (_, Some((note, old)), None)
                if note.standing() != Standing::Unreviewed && old.parents.len() < 2 =>
            {
                match same_lines(
                    &commits::single(self.repo, &old)?,
                    &commits::single(self.repo, commit)?,
                )? {
                    true => text::carried(&old.id, &note),
                    false => text::unreviewed(&text::Omission {
                        differs_from: Some(&old.id),
                        ..omission
                    }),
                }
            }
            _ => text::unreviewed(&omission),
        };
        Ok(text::bound(&body, &commit.id))
    }
}
