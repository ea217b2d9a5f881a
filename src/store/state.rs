//! `state.json`: a worktree's open cycles, and what it has learned of its hook and its models.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Store;
use super::file::{self, StoredFile};
use super::format::StoredState;
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::Layer;
use crate::ledger::LedgerEntry;
use crate::masked::Masked;
use crate::pi::session::Checkpoint;
use crate::record::{Expense, Scope};
use crate::verdict::Verdict;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct WorktreeState {
    /// The one used last comes first.
    pub cycles: Vec<Cycle>,
    /// The hook's flags at the last `git commit`, for the reviews that run without the hook.
    pub hook_flags: Layer,
    /// A digest of the files that set the hook up, as they were when `hook_flags` was noted.
    pub hook_setup: Option<String>,
    /// Each model's context window in tokens, as it was last learned.
    pub windows: BTreeMap<String, usize>,
    /// Findings that were stored before there were ledgers. The next write moves them there.
    pub findings_to_move: Vec<(Scope, LedgerEntry)>,
    /// A file is there, but it is torn or is not one of ours.
    pub unreadable: bool,
}

/// The rounds of one change, which go on in the same pi sessions.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cycle {
    pub scope: Scope,
    /// The committed tree that the change builds on.
    pub onto: TreeId,
    /// A digest of the settings that shape the review.
    pub settings: String,
    /// The tree that was judged last.
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    pub paths: Vec<Masked>,
    /// The flags and variables of the last run, which `reply` and `dismiss` go on with.
    pub arguments: Layer,
    pub round: u32,
    /// How many times in a row the change has been rejected.
    pub rejections: u32,
    pub parts: Vec<Part>,
    /// The name of the last record, which is safe from pruning.
    pub record: Option<String>,
    /// What the rounds have cost since the change last passed.
    pub expenses: Vec<Expense>,
}

/// What one pi session was last shown, and what it said. A change that is not split has one part.
#[derive(Debug, Clone, PartialEq)]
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
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ShownPiece {
    pub path: Masked,
    pub digest: String,
    /// It is the whole diff of a file that keeps its name, so a later diff can build on it.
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
        Ok(match file::read_own::<StoredState>(&self.state_path())? {
            StoredFile::Readable(state) => state.into(),
            StoredFile::Unreadable => WorktreeState {
                unreadable: true,
                ..WorktreeState::default()
            },
            _ => WorktreeState::default(),
        })
    }

    /// Changes the state under its lock, and deletes the sessions that it no longer refers to.
    pub(crate) fn update_state(&self, change: impl FnOnce(&mut WorktreeState)) -> Result<()> {
        let _lock = Lock::wait(&self.lock_file("state"))?;
        let before = self.state()?;
        for (scope, _) in &before.findings_to_move {
            // Reading a ledger takes these findings in, so an update that does nothing saves them.
            self.update_branch(self.owner_of_old_findings(scope), |_| {})?;
        }
        let mut after = WorktreeState {
            unreadable: false,
            findings_to_move: Vec::new(),
            ..before.clone()
        };
        change(&mut after);
        if after == before {
            return Ok(());
        }
        if before.unreadable {
            file::set_aside(&self.state_path())?;
        }
        file::write(&self.state_path(), &StoredState::from(&after))?;
        for session in before.sessions() {
            if after.sessions().all(|kept| kept.id != session.id) {
                session.delete(&self.dir);
            }
        }
        Ok(())
    }

    /// The branch whose ledger gets the findings of a cycle from before there were ledgers.
    pub(super) fn owner_of_old_findings<'a>(&'a self, scope: &'a Scope) -> &'a str {
        match scope {
            Scope::Branch(name) => name,
            Scope::Target(_) => &self.branch,
        }
    }

    fn state_path(&self) -> PathBuf {
        self.dir.join("state.json")
    }
}
