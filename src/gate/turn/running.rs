//! The turns that are under way in one worktree, and which of them changed a file.
//!
//! Nothing records who writes a file. A turn owns the files that its editing tools named, and
//! those that changed while it was at work. Whatever changed at other times is the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::agent::Agent;
use crate::gate::event::AgentSession;
use crate::gate::snapshot::AgentWrites;
use crate::gate::stamp::Millis;
use crate::gate::transcript;
use crate::git::objects::Commit;

/// The turns by the id of their session.
pub(crate) type RunningTurns = BTreeMap<String, RunningTurn>;

/// A turn that has started and not ended. Claude Code does not tell us of an interruption, so
/// its agent may in fact have stopped long ago.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunningTurn {
    pub phase: TurnPhase,
    pub prompt_id: Option<String>,
    /// Its agent has no gate for edits, so the turn is reviewed however the switch is set.
    #[serde(default)]
    pub is_always_reviewed: bool,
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
    /// It has ended, but a command that it started goes on, perhaps for ever.
    Lingering,
    /// The agent waits for the review or for the user, and so writes nothing.
    Waiting,
}

impl RunningTurn {
    pub(crate) fn new(session: &AgentSession) -> Self {
        Self {
            phase: TurnPhase::Working,
            prompt_id: session.prompt_id.clone(),
            is_always_reviewed: !session.agent.has_edit_gate(),
            edited: BTreeSet::new(),
            transcript: session.transcript.clone(),
            process: session.process,
        }
    }

    /// Whether its agent has exited, or has moved on to `session`.
    pub(crate) fn is_abandoned(&self, session: &AgentSession) -> bool {
        // One process of Codex serves all of its conversations.
        let has_moved_on = self.process == session.process && session.agent != Agent::Codex;
        self.process.is_some_and(|id| has_moved_on || !is_alive(id))
    }

    /// Until when the turn can have written a file.
    fn activity(&self) -> Activity {
        let may_run = self.process.is_none_or(is_alive);
        match self.phase {
            TurnPhase::Waiting => Activity::NONE,
            TurnPhase::InBackground if may_run => Activity::UNTIL_NOW,
            // Nothing tells when the command ended, or what the user did beside it.
            TurnPhase::Lingering => Activity::UNKNOWN,
            TurnPhase::InBackground | TurnPhase::Working => match &self.transcript {
                Some(file) if file.exists() => Activity {
                    until: transcript::last_tool_activity(file).unwrap_or(Millis::MIN),
                    is_sure: true,
                },
                _ => Activity::UNKNOWN,
            },
        }
    }
}

#[derive(Clone, Copy)]
struct Activity {
    until: Millis,
    /// False if the turn may just as well have stopped long before.
    is_sure: bool,
}

impl Activity {
    const NONE: Self = Self {
        until: Millis::MIN,
        is_sure: true,
    };
    const UNTIL_NOW: Self = Self {
        until: Millis::MAX,
        is_sure: true,
    };
    const UNKNOWN: Self = Self {
        until: Millis::MAX,
        is_sure: false,
    };
}

/// The turns that can have written since the last snapshot, the likeliest author first.
pub(crate) struct Authors<'a> {
    candidates: Vec<ActiveTurn<'a>>,
}

struct ActiveTurn<'a> {
    session: &'a str,
    edited: &'a BTreeSet<String>,
    activity: Activity,
}

impl<'a> Authors<'a> {
    /// `working` is the session that is known to have been at work until now, if any is.
    pub(crate) fn new(turns: &'a RunningTurns, working: Option<&str>, since: Millis) -> Self {
        let mut candidates = Vec::new();
        for (session, turn) in turns {
            let activity = if working == Some(session) {
                Activity::UNTIL_NOW
            } else {
                turn.activity()
            };
            if activity.until >= since || !turn.edited.is_empty() {
                candidates.push(ActiveTurn {
                    session,
                    edited: &turn.edited,
                    activity,
                });
            }
        }
        candidates.sort_by_key(|it| (working != Some(it.session), !it.activity.is_sure));
        Self { candidates }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    /// The session that changed the file. `None` stands for the user.
    pub(crate) fn of(&self, path: &str, touched_at: Option<Millis>) -> Option<&'a str> {
        let turn = self.editor_of(path).or(self.at_work(touched_at))?;
        Some(turn.session)
    }

    /// The session that made the commit.
    pub(crate) fn of_commit(&self, commit: &Commit) -> Option<&'a str> {
        Some(self.at_work(Some(committed_at(commit)))?.session)
    }

    fn editor_of(&self, path: &str) -> Option<&ActiveTurn<'a>> {
        self.candidates
            .iter()
            .find(|turn| turn.edited.contains(path))
    }

    fn at_work(&self, time: Option<Millis>) -> Option<&ActiveTurn<'a>> {
        let time = time.unwrap_or(Millis::MIN);
        self.candidates
            .iter()
            .find(|turn| time <= turn.activity.until)
    }
}

impl AgentWrites for Authors<'_> {
    fn is_by_agent(&self, path: &str, touched_at: Option<Millis>) -> bool {
        self.of(path, touched_at).is_some()
    }

    fn is_surely_by_agent(&self, path: &str, touched_at: Option<Millis>) -> bool {
        let at_work = self.at_work(touched_at);
        self.editor_of(path).is_some() || at_work.is_some_and(|turn| turn.activity.is_sure)
    }
}

/// git keeps whole seconds.
pub(crate) fn committed_at(commit: &Commit) -> Millis {
    let seconds = commit.committer.rsplit(' ').nth(1).unwrap_or_default();
    seconds.parse::<Millis>().unwrap_or(0).saturating_mul(1000)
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
