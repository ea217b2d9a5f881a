//! Notes commits as git makes them, from the post-commit, post-merge and post-rewrite hooks.

use super::branches::{update_range, update_recent};
use super::compose::{self, Amend, Omission};
use super::note::{Note, Standing};
use super::origin::{self, Origin};
use super::records::{own_record, was_bypassed};
use super::wording::{CLEAN_MERGE, EMPTY};
use super::{repair, text};
use crate::base::error::Result;
use crate::change::commits;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked;
use crate::masked::Masked;
use crate::plan::same_lines::same_lines;
use crate::record::{Record, ReviewStatus};
use crate::store::Store;

/// What is known of a commit that git has just made.
struct NewCommit<'a> {
    repo: &'a Repo,
    commit: &'a Commit,
    origin: Origin,
    /// It adds and removes the same lines as the commit that it was made from.
    has_kept_lines: bool,
    is_waiting: bool,
    /// The reviews of its tree, newest first.
    records: Vec<Record>,
}

/// Notes HEAD. It can run after any git command, and more than once.
pub(crate) fn note_head(repo: &Repo, store: &Store) -> Result<()> {
    let head = repo.require_commit("HEAD")?;
    // pre-commit and prek do not pass on what git tells the post-rewrite hook.
    if let Some(rewrites) = origin::finished_rebase(repo, &head) {
        return note_rewrites(repo, store, &rewrites);
    }
    if repair::is_pending(store, &head.id) {
        return repair::restore(repo, store);
    }
    let Some(origin) = origin::of_head(repo, store, &head)? else {
        return Ok(());
    };
    let is_rewritten = origin.old_commit().is_some();
    let may_be_covered = attach(repo, store, &head, origin)?;
    if may_be_covered {
        update_recent(repo, store, &head)?;
    }
    if !is_rewritten && !repo.is_rebasing() {
        repair::restore(repo, store)?;
        repair::forget(store);
    }
    Ok(())
}

/// Notes the commits that git lists for the post-rewrite hook, each after its old version.
pub(crate) fn note_rewrites(repo: &Repo, store: &Store, rewrites: &str) -> Result<()> {
    repair::restore(repo, store)?;
    let known = store.rewrites()?;
    let mut are_all_fine = true;
    for line in rewrites.lines() {
        let mut ids = line.split(' ');
        let (Some(old), Some(new)) = (ids.next(), ids.next()) else {
            continue;
        };
        let (old, new) = (repo.require_commit(old)?, repo.require_commit(new)?);
        if old.id != new.id && !known.contains_key(&new.id) {
            let origin = if old.parents == new.parents {
                Origin::Amend(old)
            } else {
                Origin::Pick(old)
            };
            attach(repo, store, &new, origin)?;
        }
        are_all_fine &= Note::read(repo, &new.id)?.is_some_and(|note| note.standing().is_fine());
    }
    // Squashed commits are covered only together with the rest of the rebased branch.
    if !are_all_fine && let Some(onto) = origin::rebase_target(repo)? {
        update_range(repo, store, &format!("{}..HEAD", onto.id))?;
    }
    Ok(())
}

/// Gives a commit its note, unless the one that it has says more. Returns whether a review that
/// started further back ends in its tree.
fn attach(repo: &Repo, store: &Store, commit: &Commit, origin: Origin) -> Result<bool> {
    let mut has_kept_lines = false;
    if let Some(old) = origin.old_commit() {
        has_kept_lines = keeps_lines(repo, old, commit)?;
        if has_kept_lines {
            store.add_rewrite(&old.id, &commit.id)?;
        }
    }
    // A background review stores its record, leaves the queue, and writes its notes under this
    // lock. So with the queue read first, either we see the record or it replaces our note.
    let writer = repo.notes_writer()?;
    let queue = store.queue(&store.ledger_name(Some(repo), &store.branch)?)?;
    let new = NewCommit {
        repo,
        commit,
        origin,
        has_kept_lines,
        is_waiting: queue
            .waiting
            .iter()
            .any(|change| change.tree == commit.tree),
        records: store.records_of(&commit.tree)?.into_records(),
    };
    let own = own_record(repo, commit, &new.records)?;
    let text = new.note(own)?;
    let note = Note::parse(&text, &commit.id).expect("our own note can be read");
    let existing = Note::read(repo, &commit.id)?;
    if existing.is_none_or(|existing| says_more(&note, &existing)) {
        if new.origin.old_commit().is_some() {
            repair::expect_copy(repo, store, &commit.id, &text)?;
        }
        writer.write(&[(commit.id.clone(), text)])?;
    }
    let has_step = new.records.iter().any(Record::is_step);
    Ok(own.is_none() && has_step && !note.standing().is_fine())
}

/// A note is replaced only to tell of a review, or of where the commit came from.
fn says_more(new: &Note, existing: &Note) -> bool {
    match existing.standing() {
        Standing::Unreviewed if new.standing() == Standing::Unreviewed => {
            !existing.is_amended()
                && !existing.is_waiting()
                && (new.is_amended() || new.is_waiting())
        }
        Standing::Unreviewed => true,
        Standing::Rejected => new.standing().is_fine(),
        _ => false,
    }
}

fn keeps_lines(repo: &Repo, old: &Commit, new: &Commit) -> Result<bool> {
    if old.parents == new.parents {
        return Ok(old.tree == new.tree);
    }
    // A merge's review does not speak for the lines that it brought in.
    if old.parents.len() > 1 {
        return Ok(false);
    }
    same_lines(&commits::single(repo, old)?, &commits::single(repo, new)?)
}

impl NewCommit<'_> {
    fn note(&self, own: Option<&Record>) -> Result<Masked> {
        let review = self.review(own)?;
        let mut earlier = None;
        if let Some(old) = self.origin.old_commit() {
            earlier = Note::read(self.repo, &old.id)?.map(|note| (old, note));
        }
        let Some((old, old_note)) = earlier else {
            let body = review.unwrap_or_else(|| compose::unreviewed(&self.omission(own)));
            return Ok(compose::bound(body, &[], &self.commit.id));
        };
        let body = match self.origin {
            Origin::Amend(_) => {
                compose::amended(&old.id, &old_note, self.amend(own, review, &old_note))
            }
            _ => review.unwrap_or_else(|| self.picked(own, old, &old_note)),
        };
        let body = compose::with_earlier_history(body, &old_note);
        Ok(compose::bound(body, &[], &self.commit.id))
    }

    /// The commit's own review, or the reason why it needs none.
    fn review(&self, own: Option<&Record>) -> Result<Option<Masked>> {
        if let Some(record) = own
            && record.status() != ReviewStatus::NotReviewed
            && !was_bypassed(record)
        {
            return Ok(Some(text::review(record)));
        }
        if matches!(self.origin, Origin::CleanMerge) {
            return Ok(Some(masked!("{}\n", CLEAN_MERGE)));
        }
        // A merge that keeps its first parent's tree can have thrown the other's work away.
        if self.commit.parents.len() < 2 && self.repo.parent_tree(self.commit)? == self.commit.tree
        {
            return Ok(Some(masked!("{}\n", EMPTY)));
        }
        Ok(None)
    }

    fn amend<'r>(&self, own: Option<&'r Record>, review: Option<Masked>, old: &Note) -> Amend<'r> {
        match review {
            Some(review) if !self.has_kept_lines || !old.standing().is_fine() => {
                Amend::Reviewed(review)
            }
            _ if self.has_kept_lines => Amend::MessageOnly,
            _ => Amend::NotReviewed(self.omission(own)),
        }
    }

    fn picked(&self, own: Option<&Record>, old: &Commit, old_note: &Note) -> Masked {
        let was_reviewed = old_note.standing() != Standing::Unreviewed;
        if self.has_kept_lines && (was_reviewed || old_note.is_waiting()) {
            return compose::carried(&old.id, old_note);
        }
        match self.omission(own) {
            Omission::Skipped if was_reviewed && old.parents.len() < 2 => {
                compose::unreviewed(&Omission::DiffersFrom(&old.id))
            }
            omission => compose::unreviewed(&omission),
        }
    }

    fn omission<'r>(&self, own: Option<&'r Record>) -> Omission<'r> {
        match own {
            Some(record) if was_bypassed(record) => Omission::Bypassed(record),
            _ if self.is_waiting => Omission::Waiting,
            _ => match own.and_then(|record| record.gaps.failure.as_ref()) {
                Some(failure) => Omission::Failed(failure),
                None => Omission::Skipped,
            },
        }
    }
}
