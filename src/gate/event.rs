//! What passes between the gate and an agent's adapter.

use std::path::PathBuf;

use super::edit::EditRequest;
use crate::base::agent::Agent;
use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::masked::Masked;

/// One conversation of a user with an agent.
#[derive(Debug, Clone)]
pub(crate) struct AgentSession {
    pub agent: Agent,
    pub id: String,
    /// The folder in which the agent works.
    pub folder: PathBuf,
    /// The file in which the agent logs the conversation, if we can read its format.
    pub transcript: Option<PathBuf>,
    /// The id of the agent's process.
    pub process: Option<i32>,
    /// The id of the user's latest prompt, if the agent gives prompts one.
    pub prompt_id: Option<String>,
}

impl AgentSession {
    /// The checkout in which the agent works. It may have renamed or deleted its own folder.
    pub(crate) fn checkout(&self) -> Result<Option<Repo>> {
        match self.folder.ancestors().find(|folder| folder.is_dir()) {
            Some(folder) => Repo::discover_in(folder),
            None => Ok(None),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum AgentEvent {
    /// The agent is about to write a file with one of its editing tools.
    Edit(Box<EditRequest>),
    /// `prompt` is `None` when something other than the user woke the agent.
    TurnStarts {
        prompt: Option<String>,
    },
    /// The agent has stopped talking, but its subagents are still at work.
    TurnContinuesInBackground,
    /// The turn was cut short, so its work is reviewed with the next.
    TurnInterrupted,
    TurnEnds(TurnEnd),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct TurnEnd {
    /// The last thing that the agent said.
    pub answer: Option<String>,
    /// A command that it started is still running, and may write more.
    pub lingers: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Ruling {
    /// The agent goes on as it would without the gate.
    #[default]
    Pass,
    /// A person approved the edit.
    Allow,
    /// The edit must not be made.
    Deny { feedback: String },
    /// Nobody decided on the edit, so the agent must ask the user.
    Ask { reason: String },
    /// The file has changed, and only the agent can work out the edit again.
    Stale,
    /// The agent must go on with its turn.
    SendBack { feedback: String },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct GateReply {
    pub ruling: Ruling,
    /// For the model: what a person wrote when they approved an edit.
    pub notes: Option<String>,
    /// For the user.
    pub message: Option<String>,
}

impl GateReply {
    pub(crate) fn pass() -> Self {
        Self::default()
    }

    /// When the gate fails it lets the agent go on, and tells the user.
    pub(crate) fn unreviewed(error: &Error) -> Self {
        let cause = Masked::prose(&error.to_string());
        Self {
            message: Some(format!(
                "pi-review: the agent's work was not reviewed: {cause}"
            )),
            ..Self::default()
        }
    }
}

impl From<Ruling> for GateReply {
    fn from(ruling: Ruling) -> Self {
        Self {
            ruling,
            ..Self::default()
        }
    }
}
