//! Makes notes from the standing, and writes those that differ from what their commits have.

use std::collections::{HashMap, HashSet};

use super::note::{BINDING, Basis, Note, NoteStatus, Previous, Told};
use super::old_notes;
use crate::account::{Account, ReviewStatus};
use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId};
use crate::config::UserLayers;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::record::{Ending, Rewrite};
use crate::standing::Standing;
use crate::standing::findings::Followed;
use crate::standing::history::{Cover, Depth, Placed};
use crate::standing::reapply::is_same_change;
use crate::store::Store;
use crate::store::queue::Queue;

/// All that notes are made from.
pub(super) struct Sources<'a> {
    pub standing: Standing<'a>,
    queue: Queue,
    user: &'a UserLayers,
}

/// Brings the notes up to these tips in line with the log.
pub(crate) fn update(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    tips: &[CommitId],
) -> Result<()> {
    write(repo, store, user, &[], |standing| {
        standing.history(tips, Depth::Full, &[])
    })
}

/// The same for `A..B`, or for all history up to one revision. Returns the newest commit.
pub(crate) fn update_range(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    range: &str,
) -> Result<Option<Commit>> {
    let commits = repo.commits(&[&repo.revisions(range)?.to_argument()])?;
    write(repo, store, user, &[], |standing| {
        standing.place(commits.clone(), &commits)
    })?;
    Ok(commits.last().cloned())
}

/// Writes the notes of a history. A commit that is not covered gets its first note only if git has
/// just `made` it here, since a teammate's may be on its way.
pub(super) fn write(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    made: &[Commit],
    history_in: impl Fn(&Standing) -> Result<Vec<Placed>>,
) -> Result<()> {
    // A commit waits for the lock to attach its own note, so the long search comes before it.
    let mut sources = Sources::load(repo, store, user)?;
    let mut history = history_in(&sources.standing)?;
    let writer = repo.notes_writer()?;
    let latest = Sources::load(repo, store, user)?;
    if latest.queue != sources.queue
        || latest.standing.log().size() != sources.standing.log().size()
    {
        sources = latest;
        history = history_in(&sources.standing)?;
    }
    let made = made.iter().map(|commit| &commit.id).collect();
    let followed = sources.standing.follow(&history, user)?;
    let notes = sources.changed_notes(&history, &followed, &made)?;
    let texts: Vec<_> = notes
        .iter()
        .map(|(commit, note)| (commit.clone(), note.render(commit)))
        .collect();
    writer.write(&texts)
}

impl<'a> Sources<'a> {
    pub(super) fn load(repo: &'a Repo, store: &Store, user: &'a UserLayers) -> Result<Self> {
        // A background review is in the log before it leaves the queue, so one of the two has it.
        let queue = store.queue()?;
        let standing = Standing::load(repo, store)?;
        Ok(Self {
            standing,
            queue,
            user,
        })
    }

    pub(super) fn changed_notes(
        &self,
        history: &[Placed],
        followed: &[Followed],
        made: &HashSet<&CommitId>,
    ) -> Result<Vec<(CommitId, Note)>> {
        let followed = followed
            .iter()
            .map(|it| (&it.thread.finding.id, it))
            .collect();
        let has_disputes = !self.standing.log().disputes().is_empty();
        let mut notes = Vec::new();
        for (position, placed) in history.iter().enumerate() {
            let id = &placed.commit.id;
            let is_known = made.contains(id) || placed.is_covered() || !placed.reviews.is_empty();
            if !is_known && !has_disputes {
                continue;
            }
            let text = self.standing.repo.note(id)?;
            let existing = text.as_ref().and_then(|text| Note::parse(text, id));
            let mut note = match (is_known, &existing) {
                (true, _) => self.own_note(history, position, &followed)?,
                (false, Some(_)) => Note::default(),
                (false, None) => continue,
            };
            if let Some(existing) = existing.clone() {
                keep_waiver(&mut note.now, &existing.now);
                // A commit that has passed keeps the review that passed it, in its own words.
                let keeps_words =
                    existing.old_words.is_some() && existing.status() == note.status();
                note = if keeps_words || !is_known {
                    existing.merged_with(note)
                } else {
                    note.merged_with(existing)
                };
            }
            self.add_statements(&mut note)?;
            // With `notes.rewriteRef` set, git mixes the old commit's note into ours.
            let is_mixed =
                text.is_some_and(|text| text.matches(&format!("\n{BINDING}")).count() > 1);
            if existing.as_ref() != Some(&note) || (is_mixed && note.old_words.is_none()) {
                notes.push((id.clone(), note));
            }
        }
        Ok(notes)
    }

    fn own_note(
        &self,
        history: &[Placed],
        position: usize,
        followed: &HashMap<&FindingId, &Followed>,
    ) -> Result<Note> {
        let placed = &history[position];
        let tip = &history[history.len() - 1].commit.tree;
        let mut account = self.standing.account(placed, tip, self.user)?;
        for thread in account
            .threads
            .iter_mut()
            .filter(|it| it.is_open() && !it.finding.inherited)
        {
            match followed.get(&thread.finding.id) {
                Some(Followed {
                    closed_by: Some((_, at)),
                    thread: later,
                    ..
                }) if *at > position => {
                    if matches!(later.closed, Some((Ending::Fixed, _))) {
                        thread.closed_in = Some(history[*at].commit.id.clone());
                    }
                }
                // The answer to a reply can have rated it anew.
                Some(later) => {
                    (thread.is_grave, thread.finding.severity) =
                        (later.thread.is_grave, later.thread.finding.severity)
                }
                None => {}
            }
        }
        if placed.is_covered() {
            account.judge();
        }
        let mut now = Told {
            basis: self.basis(placed, &account),
            time: placed.covering_reviews().last().map(|review| review.time),
            run: match &placed.cover {
                Cover::Reviews(_, run) => run.clone(),
                _ => None,
            },
            account,
        };
        now.trim();
        let mut note = Note {
            now,
            ..Note::default()
        };
        if let Some(rewrite) = self.standing.log().rewrites_to(&placed.commit.id).last() {
            self.add_origin(&mut note, placed, rewrite)?;
        }
        Ok(note)
    }

    fn basis(&self, placed: &Placed, account: &Account) -> Basis {
        let entries = self
            .queue
            .entries_of(&placed.base, &placed.commit.tree, &placed.former);
        let is_rejected = account.status == ReviewStatus::Rejected;
        match &placed.cover {
            Cover::Empty => Basis::Empty,
            Cover::CleanMerge => Basis::CleanMerge,
            Cover::Reviews(reviews, _) => {
                let is_idle = account.decision.is_none() && account.gaps.unreviewed.is_empty();
                match &reviews[..] {
                    _ if is_idle && account.is_resolution => Basis::CleanMerge,
                    [only] if is_rejected && only.subject.is_staged() => Basis::Bypassed,
                    _ => Basis::Reviewed,
                }
            }
            Cover::None if is_rejected && account.decision.is_some() => Basis::Bypassed,
            Cover::None if !entries.is_empty() => Basis::Waiting,
            Cover::None if account.gaps.failure.is_some() => Basis::Failed,
            Cover::None => Basis::Skipped,
        }
    }

    /// Says what git made the commit from, and keeps the trail of those commits' notes.
    fn add_origin(&self, note: &mut Note, placed: &Placed, rewrite: &Rewrite) -> Result<()> {
        let repo = self.standing.repo;
        for version in &rewrite.old {
            let Some(old) = Note::read(repo, &version.commit)? else {
                continue;
            };
            if rewrite.old.len() == 1 && !placed.is_merge() || rewrite.is_amend {
                self.follow_on(note, placed, rewrite, &old)?;
            }
            note.take_trail_of(&old);
        }
        Ok(())
    }

    /// For a commit that was made from one other, whose note is `old`.
    fn follow_on(
        &self,
        note: &mut Note,
        placed: &Placed,
        rewrite: &Rewrite,
        old: &Note,
    ) -> Result<()> {
        let version = &rewrite.old[0];
        let was_reviewed = old.status() != NoteStatus::Unreviewed;
        // Neither a run's note nor a merge's speaks for all the lines of this one commit.
        let is_whole = old.now.run.is_none()
            && (rewrite.is_amend
                || (!old.now.account.is_resolution && old.now.basis != Basis::CleanMerge));
        // A teammate's review is in no log of ours, but their note can go with the change.
        if was_reviewed
            && !placed.is_covered()
            && is_whole
            && is_same_change(self.standing.repo, version, &rewrite.new)?
        {
            note.now = old.now.clone();
        }
        let is_reviewed = note.status() != NoteStatus::Unreviewed;
        if rewrite.is_amend {
            let is_same = version.tree == placed.commit.tree && old.status() == note.status();
            // After an amend that nobody reviewed, the last review is the one before that.
            let before = old
                .previous
                .as_ref()
                .and_then(|previous| previous.told.as_ref());
            let mut told = before.filter(|_| !was_reviewed).unwrap_or(&old.now).clone();
            (told.account.earlier_catches, told.account.earlier_expenses) =
                (Vec::new(), Vec::new());
            note.previous = Some(Previous {
                commit: version.commit.clone(),
                old_words: old
                    .old_words
                    .as_deref()
                    .filter(|_| was_reviewed)
                    .map(old_notes::latest_review),
                told: if is_same && (is_reviewed || before.is_none()) {
                    None
                } else {
                    Some(told)
                },
            });
        } else if is_reviewed || note.now.basis == Basis::Waiting {
            let mut reviews = placed.covering_reviews().iter();
            if version.tree == placed.commit.tree
                || reviews.all(|it| it.change.tree != placed.commit.tree)
            {
                note.carried_from = Some(version.commit.clone());
            }
        } else if was_reviewed && is_whole && note.now.basis == Basis::Skipped {
            note.now.basis = Basis::DiffersFrom(version.commit.clone());
        }
        Ok(())
    }

    /// What was said here of a finding belongs in its note, also where a teammate wrote that.
    fn add_statements(&self, note: &mut Note) -> Result<()> {
        let mut said = Note::default();
        for thread in note
            .now
            .account
            .threads
            .iter()
            .filter(|it| it.closed.is_none())
        {
            said.now
                .account
                .threads
                .push(self.standing.findings.thread_of(&thread.finding)?);
        }
        if note.old_words.is_some() {
            said.now.account.threads.retain(|it| {
                note.now
                    .account
                    .thread(&it.finding.id)
                    .is_some_and(|old| old.state() != it.state())
            });
        }
        note.take_trail_of(&said);
        Ok(())
    }
}

/// A commit that its hook let through under a threshold was not made in spite of a rejection,
/// whatever threshold applies by now.
fn keep_waiver(now: &mut Told, before: &Told) {
    if now.basis != Basis::Bypassed || before.status() != NoteStatus::Waived {
        return;
    }
    let account = &mut now.account;
    account.fail_on = before.account.fail_on;
    for thread in &mut account.threads {
        thread.is_grave &= thread.finding.blocks_under(account.fail_on);
    }
    account.judge();
    if account.status.passes() {
        now.basis = Basis::Reviewed;
    }
}
