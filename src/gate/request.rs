//! What passes between the gate and an agent's adapter.

use std::path::PathBuf;

use super::edit::Edit;

#[derive(Debug, Clone)]
pub struct Request {
    /// The folder in which the agent works.
    pub folder: PathBuf,
    /// Absolute, with links resolved.
    pub file: PathBuf,
    pub edit: Edit,
    /// Why the edit does not apply now. It is denied, since by the time that it runs it might, unseen.
    pub refusal: Option<String>,
    /// The same in every hook that the agent runs for this tool call.
    pub call: String,
    /// With no word from us, the agent asks the user before it writes.
    pub agent_would_ask: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    /// The agent goes on as it would without the gate.
    Pass,
    /// A person approved, perhaps with notes for the agent.
    Allow {
        notes: Option<String>,
    },
    Deny {
        feedback: String,
    },
    /// Nobody decided, so the agent must ask the user.
    Ask {
        reason: String,
    },
    /// The file changed during the review, and only the agent can work out the edit again.
    Stale,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub ruling: Ruling,
    /// For the user, not the model.
    pub message: Option<String>,
}

impl From<Ruling> for Reply {
    fn from(ruling: Ruling) -> Self {
        Self {
            ruling,
            message: None,
        }
    }
}
