//! Reads the notes of a range of commits, and works out how each was reviewed.
//!
//! Most commits have a note that says so. For the others, `forge` looks for the notes of the branch
//! that they were made from, and `fixes` for the later commits that mended them.

mod fixes;
mod forge;

use std::collections::HashMap;

use super::branches::RECENT_COMMITS;
use super::note::{Note, Standing};
use super::update::new_notes;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::Repo;
use crate::git::notes::Logged;
use crate::store::Store;

pub(crate) struct NotedCommit {
    pub id: CommitId,
    pub subject: String,
    pub standing: Standing,
    /// The notes that speak for it: its own, or those of the commits that a forge made it from,
    /// oldest first.
    pub(super) notes: Vec<Note>,
    /// The last of the commits that a forge made it from.
    pub(super) made_from: Option<CommitId>,
    tree: TreeId,
    parents: Vec<CommitId>,
}

struct History {
    /// Newest first, and each before its parents.
    commits: Vec<NotedCommit>,
    positions: HashMap<CommitId, usize>,
}

/// The commits that `git log` lists for `selection`, newest first.
pub(crate) fn read(repo: &Repo, store: &Store, selection: &[&str]) -> Result<Vec<NotedCommit>> {
    let mut history = History::new(repo.log(selection)?);
    history.mark_empty_commits();
    forge::find_branches(repo, &mut history)?;
    history.add_local_coverage(repo, store)?;
    fixes::mark_fixed_later(repo, &mut history)?;
    forge::find_clean_merges(repo, &mut history)?;
    Ok(history.commits)
}

impl NotedCommit {
    fn new(logged: Logged) -> Self {
        let note = Note::parse(&logged.note, &logged.id);
        let mut commit = Self {
            id: logged.id,
            subject: logged.subject,
            standing: Standing::Unreviewed,
            notes: Vec::new(),
            made_from: None,
            tree: logged.tree,
            parents: logged.parents,
        };
        commit.set_notes(Vec::from_iter(note));
        commit
    }

    fn set_notes(&mut self, notes: Vec<Note>) {
        self.standing = fixes::standing_of(&notes);
        self.notes = notes;
    }

    fn is_unreviewed(&self) -> bool {
        self.standing == Standing::Unreviewed
    }
}

impl History {
    fn new(logged: Vec<Logged>) -> Self {
        let commits: Vec<NotedCommit> = logged.into_iter().map(NotedCommit::new).collect();
        let mut positions = HashMap::with_capacity(commits.len());
        for (position, commit) in commits.iter().enumerate() {
            positions.insert(commit.id.clone(), position);
        }
        Self { commits, positions }
    }

    fn get(&self, id: &CommitId) -> Option<&NotedCommit> {
        self.positions
            .get(id)
            .map(|&position| &self.commits[position])
    }

    fn mark_empty_commits(&mut self) {
        for position in 0..self.commits.len() {
            let commit = &self.commits[position];
            if commit.is_unreviewed()
                && let [parent] = &commit.parents[..]
                && self
                    .get(parent)
                    .is_some_and(|parent| parent.tree == commit.tree)
            {
                self.commits[position].standing = Standing::NothingToReview;
            }
        }
    }

    /// Lets this clone's reviews speak for recent commits that they have come to cover.
    fn add_local_coverage(&mut self, repo: &Repo, store: &Store) -> Result<()> {
        let recent = &self.commits[..self.commits.len().min(RECENT_COMMITS)];
        if recent.iter().all(|commit| commit.standing.is_fine()) || !store.has_records() {
            return Ok(());
        }
        let mut commits = Vec::new();
        for commit in recent.iter().rev() {
            // Merges are left to `forge`, which checks them all with one git process.
            if commit.parents.len() < 2 {
                commits.push(repo.require_commit(&commit.id)?);
            }
        }
        for new in new_notes(repo, store, &commits)? {
            let commit = &mut self.commits[self.positions[&new.commit]];
            // If the hook could not attach a commit's own review, the user must get to see that.
            let failed_to_attach = new.is_own && commit.notes.is_empty();
            if !commit.standing.is_fine() && !failed_to_attach {
                commit.set_notes(Vec::from_iter(Note::parse(&new.text, &new.commit)));
            }
        }
        Ok(())
    }
}
