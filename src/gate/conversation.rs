//! What the gate remembers of one conversation from hook to hook.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::edit::EditThreads;
use super::event::AgentSession;
use super::stamp::Millis;
use super::state_file::StateFile;
use crate::base::error::Result;
use crate::base::ids::FindingId;
use crate::masked::Masked;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    /// The prompts that led to the work which awaits review.
    pub prompts: Vec<Masked>,
    /// The last turn left work unapproved, so its prompts still count.
    pub carries_over: bool,
    /// The roots of the worktrees in which the turn is running.
    pub worktrees: BTreeSet<PathBuf>,
    /// Files that the turn has edited outside them.
    pub outside: BTreeSet<PathBuf>,
    /// We have seen the start of a turn, and not yet its end.
    pub is_running: bool,
    /// When that turn began.
    pub started_at: Millis,
    /// The agent has been sent back in this turn.
    pub is_revising: bool,
    /// How often that was the AI's doing, since the user's last prompt.
    pub send_backs: u32,
    /// The findings that the agent or the user has been told of.
    pub delivered: BTreeSet<FindingId>,
    /// A digest of each finding that the agent was sent back for, with the work as it was then.
    pub rejections: BTreeSet<String>,

    /// With `--per edit`, the edits that await a revision.
    pub threads: EditThreads,
    /// With `--per edit`, the files whose edits were let through, which the AI may read.
    pub edited: BTreeSet<PathBuf>,
}

impl Conversation {
    pub(crate) fn read(session: &AgentSession) -> Result<Self> {
        Ok(file(session)?.read())
    }

    pub(crate) fn update(session: &AgentSession, change: impl FnOnce(&mut Self)) -> Result<()> {
        file(session)?.update(|conversation| {
            change(conversation);
            Ok(())
        })
    }
}

fn file(session: &AgentSession) -> Result<StateFile> {
    StateFile::new("conversations", &session.id)
}
