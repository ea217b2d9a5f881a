//! The work that agents have done in one worktree and that no review has approved yet.
//!
//! Each hook takes a snapshot, and credits what changed since the last one to a turn or to the
//! user. For a file that an agent changed, we keep the content from before. A step then leads from
//! the present tree with those files put back, to the present tree. So the user's edits are in
//! its base, and work that was interrupted or rejected stays in it until it is approved.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::imported::{differences, imported_files};
use super::running::{Authors, RunningTurn, RunningTurns, TurnPhase};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::gate::event::AgentSession;
use crate::gate::snapshot::{Snapshot, SnapshotKind};
use crate::gate::stamp;
use crate::git::Repo;
use crate::git::worktree::{TreeBlob, TreeEdits};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct AgentWork {
    snapshot: Snapshot,
    turns: RunningTurns,
    pending: BTreeMap<String, PendingFile>,
    /// Files that agents wrote and that no reviewer may see, until the user has been told.
    hidden: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct PendingFile {
    /// `None` if the file did not exist.
    before: Option<TreeBlob>,
    /// The session that changed it last.
    session: String,
    /// A review has seen its present content.
    is_reviewed: bool,
}

/// One agent's work, as a change from one tree to another.
pub(crate) struct TurnStep {
    pub base: TreeId,
    pub tree: TreeId,
    /// HEAD's tree.
    pub onto: TreeId,
    /// The files in the step, with their content in `tree`.
    files: TreeEdits,
}

impl AgentWork {
    pub(crate) fn start_turn(&mut self, repo: &Repo, session: &AgentSession) -> Result<()> {
        self.catch_up(repo, None)?;
        self.turns.retain(|_, turn| !turn.is_abandoned(session));
        let turn = RunningTurn::new(session, self.snapshot.head.commit.clone());
        self.turns.insert(session.id.clone(), turn);
        Ok(())
    }

    /// Notes that one of the agent's editing tools is about to write this file.
    pub(crate) fn claim_file(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        path: &str,
    ) -> Result<()> {
        if !self.turns.contains_key(&session.id) {
            self.start_turn(repo, session)?;
        }
        if let Some(turn) = self.turns.get_mut(&session.id) {
            turn.edited.insert(path.to_owned());
        }
        Ok(())
    }

    /// Credits the turn with its changes, and moves it to `phase`. Gives false if the session has
    /// no turn here, as after a shell command of the user's.
    pub(crate) fn pause_turn(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        phase: TurnPhase,
    ) -> Result<bool> {
        let Some(turn) = self.turns.get(&session.id) else {
            return Ok(false);
        };
        // Under another prompt's id, the turn that we know of was interrupted some time ago.
        if turn.prompt_id == session.prompt_id && turn.phase != TurnPhase::Waiting {
            self.catch_up(repo, Some(&session.id))?;
        } else {
            self.catch_up(repo, None)?;
        }
        if let Some(turn) = self.turns.get_mut(&session.id) {
            turn.phase = phase;
            turn.edited.clear();
        }
        Ok(true)
    }

    pub(crate) fn end_turn(&mut self, session: &AgentSession) {
        self.turns.remove(&session.id);
    }

    /// Whether HEAD is somewhere else than when the session's turn started.
    pub(crate) fn has_moved_head(&self, session: &AgentSession) -> bool {
        let turn = self.turns.get(&session.id);
        turn.is_some_and(|turn| turn.head_at_start != self.snapshot.head.commit)
    }

    pub(crate) fn has_running_turns(&self) -> bool {
        !self.turns.is_empty()
    }

    pub(crate) fn end_all_turns(&mut self) {
        self.turns.clear();
    }

    pub(crate) fn has_unreviewed_work(&self, session: &AgentSession) -> bool {
        let mut files = self.pending.values();
        files.any(|file| !file.is_reviewed && !self.belongs_to_another(file, session))
    }

    pub(crate) fn take_hidden_files(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.hidden)
    }

    /// The session's work, with any that ended turns left behind. `None` if it changes nothing.
    /// Files that another running turn has changed keep their earlier content in both trees.
    pub(crate) fn step(&mut self, repo: &Repo, session: &AgentSession) -> Result<Option<TurnStep>> {
        let mut all = TreeEdits::new();
        let mut others = TreeEdits::new();
        for (path, file) in &self.pending {
            all.insert(path.clone(), file.before.clone());
            if self.belongs_to_another(file, session) {
                others.insert(path.clone(), file.before.clone());
            }
        }
        let base = self.snapshot.tree(repo, all)?;
        let tree = self.snapshot.tree(repo, others.clone())?;
        let files = differences(repo, &base, &tree)?;
        self.pending
            .retain(|path, _| files.contains_key(path) || others.contains_key(path));
        if files.is_empty() {
            return Ok(None);
        }
        Ok(Some(TurnStep {
            base,
            tree,
            onto: self.snapshot.head_tree(repo)?,
            files,
        }))
    }

    /// Leaves the step's files out of later steps, but for what changed during the review.
    pub(crate) fn accept(&mut self, step: &TurnStep, session: &AgentSession) {
        for (path, content) in &step.files {
            let Some(file) = self.pending.get(path) else {
                continue;
            };
            if !self.belongs_to_another(file, session) {
                self.pending.remove(path);
            } else if let Some(file) = self.pending.get_mut(path) {
                file.before = content.clone();
            }
        }
    }

    /// Keeps the step's files for the next step, but lets a turn that changes nothing pass.
    pub(crate) fn mark_reviewed(&mut self, step: &TurnStep) {
        for path in step.files.keys() {
            if let Some(file) = self.pending.get_mut(path) {
                file.is_reviewed = true;
            }
        }
    }

    fn belongs_to_another(&self, file: &PendingFile, session: &AgentSession) -> bool {
        file.session != session.id && self.turns.contains_key(&file.session)
    }

    /// Takes a snapshot, and credits the changes since the last. `working` is the session that is
    /// known to have been at work until now.
    fn catch_up(&mut self, repo: &Repo, working: Option<&str>) -> Result<()> {
        let turns = self.turns.clone();
        let authors = Authors::new(&turns, working, self.snapshot.taken_at);
        let kind = match working {
            Some(_) => SnapshotKind::FollowUp,
            None => SnapshotKind::Fresh,
        };
        let now = Snapshot::take(repo, &self.snapshot, &authors, kind)?;
        self.hidden
            .extend(now.hidden_work(&self.snapshot, &authors));
        let matters = !authors.is_empty() || !self.pending.is_empty();
        if matters && !now.has_same_content(&self.snapshot) {
            self.credit_changes(repo, &now, &authors)?;
        }
        self.snapshot = now;
        Ok(())
    }

    fn credit_changes(&mut self, repo: &Repo, now: &Snapshot, authors: &Authors) -> Result<()> {
        let previous = &self.snapshot;
        let old_tree = previous.tree(repo, TreeEdits::new())?;
        let new_tree = now.tree(repo, TreeEdits::new())?;
        let imported = imported_files(repo, previous, now)?;

        // What the user has committed is no longer the agent's to answer for.
        if authors.is_empty() && previous.head.commit != now.head.commit {
            self.pending.retain(|path, _| now.differs_from_head(path));
        }
        for (path, old) in differences(repo, &new_tree, &old_tree)? {
            let author = authors.of(&path, stamp::touched_at(&repo.path_on_disk(&path)));
            let Some(session) = author else {
                if !now.differs_from_head(&path) {
                    self.pending.remove(&path);
                }
                continue;
            };
            if let Some(turn) = self.turns.get_mut(session) {
                turn.edited.remove(&path);
            }
            // The agent has committed a file of the user's, which the commit hook deals with.
            if old.is_none() && previous.hides(&path) {
                continue;
            }
            let earlier = self.pending.remove(&path).map(|file| file.before);
            let file = PendingFile {
                before: imported.get(&path).cloned().or(earlier).unwrap_or(old),
                session: session.to_owned(),
                is_reviewed: false,
            };
            self.pending.insert(path, file);
        }
        Ok(())
    }
}
