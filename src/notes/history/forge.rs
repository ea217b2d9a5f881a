//! Accounts for the commits that a forge makes, where no hook runs: squash merges, rebase merges
//! and merge commits.

use std::collections::HashMap;

use super::{History, fixes};
use crate::base::error::Result;
use crate::base::ids::{self, CommitId, TreeId};
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::notes::fingerprint::{ChangedFiles, Fingerprint, SHORT_ID};
use crate::notes::note::{Note, NoteStatus};

/// A change that the note of a commit outside the history describes.
struct KnownChange {
    last: CommitId,
    fingerprint: Fingerprint,
}

/// The notes of the commits outside the history, and the changes that they describe.
#[derive(Default)]
struct OutsideNotes {
    by_short_id: HashMap<String, Note>,
    changes: Vec<KnownChange>,
}

/// Gives each unreviewed commit the notes of the branch, or the commit, that has the same change.
pub(crate) fn find_branches(repo: &Repo, history: &mut History) -> Result<()> {
    if !history.commits.iter().any(|commit| commit.is_unreviewed()) {
        return Ok(());
    }
    let outside = OutsideNotes::load(repo, history)?;
    let mut by_ends: HashMap<(&str, &str), Vec<&KnownChange>> = HashMap::new();
    let mut by_paths: HashMap<&str, Vec<&KnownChange>> = HashMap::new();
    for change in &outside.changes {
        let known = &change.fingerprint;
        by_ends
            .entry((&known.base, &known.tree))
            .or_default()
            .push(change);
        by_paths.entry(&known.paths).or_default().push(change);
    }

    let mut to_compare = Vec::new();
    let mut trees = Vec::new();
    for position in 0..outside.reach(history) {
        let commit = &history.commits[position];
        let [parent] = &commit.parents[..] else {
            continue;
        };
        if !commit.is_unreviewed() {
            continue;
        }
        match by_ends
            .get(&(parent.as_str(), commit.tree.as_str()))
            .cloned()
        {
            Some(same) => outside.adopt(history, position, &same),
            None => {
                trees.push((tree_of(repo, history, parent)?, commit.tree.clone()));
                to_compare.push(position);
            }
        }
    }
    let changes = repo.compare_each(&trees, Renames::Ignore)?;
    for (at, differences) in changes.iter().enumerate() {
        let mut same = Vec::new();
        for &known in by_paths
            .get(ChangedFiles::new(differences).paths().as_str())
            .into_iter()
            .flatten()
        {
            if known.fingerprint.fits(repo, &trees[at], differences)? {
                same.push(known);
            }
        }
        outside.adopt(history, to_compare[at], &same);
    }
    Ok(())
}

fn tree_of(repo: &Repo, history: &History, commit: &CommitId) -> Result<TreeId> {
    match history.get(commit) {
        Some(listed) => Ok(listed.tree.clone()),
        None => Ok(repo.require_commit(commit)?.tree),
    }
}

impl OutsideNotes {
    fn load(repo: &Repo, history: &History) -> Result<Self> {
        let mut outside = Self::default();
        let Some(tip) = repo.notes_tip()? else {
            return Ok(outside);
        };
        let mut notes = Vec::from_iter(repo.note_blobs(&tip)?);
        notes.retain(|(commit, _)| history.get(commit).is_none());
        notes.sort_unstable();
        let blobs: Vec<&str> = notes.iter().map(|(_, blob)| blob.as_str()).collect();
        for ((commit, _), text) in notes.iter().zip(repo.note_texts(&blobs)?) {
            let Some(note) = Note::parse(&text, commit) else {
                continue;
            };
            for fingerprint in note.fingerprints.iter().cloned() {
                outside.changes.push(KnownChange {
                    last: commit.clone(),
                    fingerprint,
                });
            }
            outside
                .by_short_id
                .insert(ids::short(commit, SHORT_ID).to_string(), note);
        }
        Ok(outside)
    }

    /// How many of the newest commits can have been made from one of the changes. A forge merges a
    /// branch after the commit that it started from, so nothing older needs to be compared.
    fn reach(&self, history: &History) -> usize {
        let starts_midway = history
            .commits
            .last()
            .is_some_and(|oldest| !oldest.parents.is_empty());
        let mut reach = 0;
        for change in &self.changes {
            match history.positions.get(&change.fingerprint.base) {
                Some(&position) => reach = reach.max(position),
                None if starts_midway => return history.commits.len(),
                None => {}
            }
        }
        reach
    }

    /// Lets the best reviewed of some equal changes speak for a commit.
    fn adopt(&self, history: &mut History, position: usize, changes: &[&KnownChange]) {
        let commit = &mut history.commits[position];
        for change in changes {
            if let Some(notes) = self.notes_of(change)
                && fixes::status_of(&notes) < commit.status
            {
                commit.set_notes(notes);
                commit.made_from = Some(change.last.clone());
            }
        }
    }

    /// `None` if one of the change's commits has no note.
    fn notes_of(&self, change: &KnownChange) -> Option<Vec<Note>> {
        let mut notes = Vec::new();
        for id in &change.fingerprint.earlier {
            notes.push(self.by_short_id.get(id.as_str())?.clone());
        }
        notes.push(
            self.by_short_id
                .get(ids::short(&change.last, SHORT_ID))?
                .clone(),
        );
        Some(notes)
    }
}

/// Makes each unreviewed merge again. One that brings in an unreviewed commit is passed over, which
/// keeps the history from before pi-review quick to audit.
pub(crate) fn find_clean_merges(repo: &Repo, history: &mut History) -> Result<()> {
    let mut positions = Vec::new();
    let mut merges = Vec::new();
    for (position, commit) in history.commits.iter().enumerate() {
        if commit.is_unreviewed()
            && let [_, theirs, ..] = &commit.parents[..]
            && history
                .get(theirs)
                .is_none_or(|tip| !tip.is_unreviewed() || tip.parents.len() > 1)
        {
            positions.push(position);
            merges.push(repo.require_commit(&commit.id)?);
        }
    }
    for (position, is_clean) in positions
        .into_iter()
        .zip(repo.are_clean_merges(&Vec::from_iter(&merges))?)
    {
        if is_clean {
            history.commits[position].status = NoteStatus::CleanMerge;
        }
    }
    Ok(())
}
