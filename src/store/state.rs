//! `sessions.json`: what pi's sessions in a worktree hold, and each model's window. Without it,
//! the next round sends the whole change again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Store, file};
use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::masked::Masked;
use crate::pi::session::Checkpoint;
use crate::record::Expense;
use crate::verdict::Verdict;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorktreeState {
    /// The one used last comes first.
    pub cycles: Vec<Cycle>,
    /// Each model's context window in tokens, as it was last learned.
    pub windows: BTreeMap<String, usize>,
}

/// The rounds of one change, which go on in the same pi sessions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cycle {
    pub scope: Scope,
    /// The committed tree that the change builds on.
    pub onto: TreeId,
    /// A digest of the settings that shape the review.
    pub settings: String,
    pub paths: Vec<Masked>,
    pub round: u32,
    pub parts: Vec<Part>,
    /// What the rounds have cost since the change last passed, those that failed included.
    pub expenses: Vec<Expense>,
}

/// Whose sessions a review may go on in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    /// The staged change on this branch.
    Staged(String),
    /// Anything else, by a name that the engine gives it.
    Other(String),
}

/// What one pi session was last shown, and what it said. A change that is not split has one part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub base: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    /// A digest of the folder guidelines that it was sent.
    pub guidelines: String,
    pub shown: Vec<ShownPiece>,
    /// The open findings that it was asked about.
    pub asked_about: Vec<FindingId>,
    pub verdict: Verdict,
    pub model: Masked,
    pub session: Option<Checkpoint>,
}

/// A piece of a diff that a session holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShownPiece {
    pub path: Masked,
    pub digest: String,
    /// The name that the file has in the base, if that is another.
    #[serde(default)]
    pub old_path: Option<Masked>,
    /// It is the whole diff of its file, so a later diff can build on it.
    pub whole: bool,
}

impl WorktreeState {
    pub(crate) fn sessions(&self) -> impl Iterator<Item = &Checkpoint> {
        self.cycles.iter().flat_map(Cycle::sessions)
    }
}

impl Cycle {
    pub(crate) fn sessions(&self) -> impl Iterator<Item = &Checkpoint> {
        self.parts.iter().filter_map(|part| part.session.as_ref())
    }
}

impl Store {
    pub(crate) fn state(&self) -> Result<WorktreeState> {
        file::read(&self.dir.join("sessions.json"))
    }

    /// Changes the state, and deletes the sessions that it no longer refers to.
    pub(crate) fn update_state(&self, change: impl FnOnce(&mut WorktreeState)) -> Result<()> {
        let (path, lock) = (self.dir.join("sessions.json"), self.lock_file("state"));
        let ended = file::update(&path, &lock, |state: &mut WorktreeState| {
            let mut ended: Vec<Checkpoint> = state.sessions().cloned().collect();
            change(state);
            ended.retain(|session| state.sessions().all(|kept| kept.id != session.id));
            ended
        })?;
        for session in ended {
            session.delete(&self.dir);
        }
        Ok(())
    }
}
