//! The turns that are under way in one worktree, and which of them changed a file.
//!
//! Nothing records who writes a file. A turn owns the files that its editing tools named, and
//! those that changed while it was at work. Whatever changed at other times is the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::ids::CommitId;
use crate::gate::event::AgentSession;
use crate::gate::snapshot::AgentWrites;
use crate::gate::stamp::Millis;
use crate::gate::transcript;

/// The turns by the id of their session.
pub(crate) type RunningTurns = BTreeMap<String, RunningTurn>;

/// A turn that has started and not ended. Claude Code does not tell us of an interruption, so
/// its agent may in fact have stopped long ago.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunningTurn {
    pub phase: TurnPhase,
    pub prompt_id: Option<String>,
    pub head_at_start: Option<CommitId>,
    /// The files that its editing tools have named since the last snapshot.
    pub edited: BTreeSet<String>,
    transcript: Option<PathBuf>,
    process: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TurnPhase {
    Working,
    /// Only its subagents are at work, and its transcript does not show them.
    InBackground,
    /// The agent waits for the review or for the user, and so writes nothing.
    Waiting,
}

impl RunningTurn {
    pub(crate) fn new(session: &AgentSession, head_at_start: Option<CommitId>) -> Self {
        Self {
            phase: TurnPhase::Working,
            prompt_id: session.prompt_id.clone(),
            head_at_start,
            edited: BTreeSet::new(),
            transcript: session.transcript.clone(),
            process: session.process,
        }
    }

    /// Whether its agent has exited, or has moved on to `session`.
    pub(crate) fn is_abandoned(&self, session: &AgentSession) -> bool {
        self.process
            .is_some_and(|id| Some(id) == session.process || !is_alive(id))
    }

    /// The latest time at which the turn can have written a file.
    fn active_until(&self) -> Millis {
        match self.phase {
            TurnPhase::Waiting => Millis::MIN,
            TurnPhase::InBackground if self.process.is_none_or(is_alive) => Millis::MAX,
            TurnPhase::InBackground | TurnPhase::Working => match &self.transcript {
                Some(file) if file.exists() => {
                    transcript::last_tool_activity(file).unwrap_or(Millis::MIN)
                }
                _ => Millis::MAX,
            },
        }
    }
}

/// The turns that can have written since the last snapshot, the likeliest author first.
pub(crate) struct Authors<'a> {
    candidates: Vec<ActiveTurn<'a>>,
}

struct ActiveTurn<'a> {
    session: &'a str,
    edited: &'a BTreeSet<String>,
    active_until: Millis,
}

impl<'a> Authors<'a> {
    /// `working` is the session that is known to have been at work until now, if any is.
    pub(crate) fn new(turns: &'a RunningTurns, working: Option<&str>, since: Millis) -> Self {
        let mut candidates = Vec::new();
        for (session, turn) in turns {
            let active_until = if working == Some(session) {
                Millis::MAX
            } else {
                turn.active_until()
            };
            if active_until >= since || !turn.edited.is_empty() {
                candidates.push(ActiveTurn {
                    session,
                    edited: &turn.edited,
                    active_until,
                });
            }
        }
        candidates.sort_by_key(|candidate| working != Some(candidate.session));
        Self { candidates }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    /// The session that changed the file. `None` stands for the user.
    pub(crate) fn of(&self, path: &str, touched_at: Option<Millis>) -> Option<&'a str> {
        let candidates = &self.candidates;
        let editor = candidates.iter().find(|turn| turn.edited.contains(path));
        let touched_at = touched_at.unwrap_or(Millis::MIN);
        let at_work = candidates
            .iter()
            .find(|turn| touched_at <= turn.active_until);
        Some(editor.or(at_work)?.session)
    }
}

impl AgentWrites for Authors<'_> {
    fn is_by_agent(&self, path: &str, touched_at: Option<Millis>) -> bool {
        self.of(path, touched_at).is_some()
    }
}

#[cfg(unix)]
fn is_alive(process: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};

    process > 0 && Pid::from_raw(process).is_some_and(|id| test_kill_process(id).is_ok())
}

#[cfg(not(unix))]
fn is_alive(_process: i32) -> bool {
    true
}
