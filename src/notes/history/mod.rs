//! Reads the notes of a range of commits, and works out how each was reviewed.
//!
//! Most commits have a note that says so. For the others, `forge` looks for the notes of the branch
//! that they were made from, and `fixes` for the later commits that mended them.

mod fixes;
mod forge;

use std::collections::{HashMap, HashSet};

use super::note::{Note, NoteStatus};
use super::update::Sources;
use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::UserLayers;
use crate::git::Repo;
use crate::git::notes::Logged;
use crate::standing::history::{Cover, Depth};
use crate::store::Store;

pub(crate) struct NotedCommit {
    pub id: CommitId,
    pub subject: String,
    pub status: NoteStatus,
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
pub(crate) fn read(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    selection: &[&str],
) -> Result<Vec<NotedCommit>> {
    let mut history = History::new(repo.log(selection)?);
    history.mark_empty_commits();
    history.doubt_broken_runs(repo)?;
    let returned = history.add_standing(repo, store, user)?;
    forge::find_branches(repo, &mut history)?;
    fixes::mark_fixed_later(repo, &mut history, &returned)?;
    forge::find_clean_merges(repo, &mut history)?;
    Ok(history.commits)
}

impl NotedCommit {
    fn new(logged: Logged) -> Self {
        let note = Note::parse(&logged.note, &logged.id);
        let mut commit = Self {
            id: logged.id,
            subject: logged.subject,
            status: NoteStatus::Unreviewed,
            notes: Vec::new(),
            made_from: None,
            tree: logged.tree,
            parents: logged.parents,
        };
        commit.set_notes(Vec::from_iter(note));
        commit
    }

    fn set_notes(&mut self, notes: Vec<Note>) {
        self.status = fixes::status_of(&notes);
        self.notes = notes;
    }

    fn is_unreviewed(&self) -> bool {
        self.status == NoteStatus::Unreviewed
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
                self.commits[position].status = NoteStatus::NothingToReview;
            }
        }
    }

    /// Commits that were reviewed together count only while the last of them is there.
    fn doubt_broken_runs(&mut self, repo: &Repo) -> Result<()> {
        let mut is_there = HashMap::new();
        for commit in &mut self.commits {
            let Some(run) = commit.notes.first().and_then(|note| note.now.run.as_ref()) else {
                continue;
            };
            if !is_there.contains_key(&run.last) {
                let is_listed = self.positions.contains_key(&run.last);
                is_there.insert(
                    run.last.clone(),
                    is_listed || repo.is_ancestor(&run.last, "HEAD")?,
                );
            }
            if !is_there[&run.last] {
                commit.status = NoteStatus::Unreviewed;
            }
        }
        Ok(())
    }

    /// Lets this clone's log speak for the newest commits, whose notes may be behind it. Gives the
    /// findings whose fixes it knows to be lost.
    fn add_standing(
        &mut self,
        repo: &Repo,
        store: &Store,
        user: &UserLayers,
    ) -> Result<Vec<FindingId>> {
        let sources = Sources::load(repo, store, user)?;
        let (Some(newest), true) = (self.commits.first(), sources.standing.log().size() > 0) else {
            return Ok(Vec::new());
        };
        let history =
            sources
                .standing
                .history(std::slice::from_ref(&newest.id), Depth::Full, &[])?;
        let followed = sources.standing.follow(&history, user)?;
        let mut changed: HashMap<_, _> = sources
            .changed_notes(&history, &followed, &HashSet::new())?
            .into_iter()
            .collect();
        for placed in &history {
            let (Some(&position), Some(note)) = (
                self.positions.get(&placed.commit.id),
                changed.remove(&placed.commit.id),
            ) else {
                continue;
            };
            let commit = &mut self.commits[position];
            // If the hook could not attach a commit's own review, the user must get to see that.
            let is_own = matches!(&placed.cover, Cover::Reviews(reviews, None) if reviews[0].change.tree == placed.commit.tree);
            if !(is_own && commit.notes.is_empty()) {
                commit.set_notes(vec![note]);
            }
        }
        let mut returned = Vec::new();
        for followed in followed {
            if followed.has_returned && followed.thread.is_open() {
                returned.push(followed.thread.finding.id);
            }
        }
        Ok(returned)
    }
}
