//! The message of the model's that holds an edit.
//!
//! An agent runs our hook for the edits of one message one after the other. To the person they came
//! together, so a tab that is closed on one of them is closed on the rest.

use std::path::PathBuf;

use jiff::Timestamp;

use super::EditRequest;
use crate::base::error::Result;
use crate::gate::event::AgentSession;
use crate::gate::state_file::StateFile;
use crate::gate::transcript;
use crate::web;

/// How to learn which message of the model's holds a tool call.
#[derive(Debug, Clone)]
pub(crate) enum MessageSource {
    Known(String),
    Transcript { file: PathBuf, tool_call: String },
    Unknown,
}

impl MessageSource {
    pub(super) fn id(&self) -> Option<String> {
        match self {
            Self::Known(id) => Some(id.clone()),
            Self::Transcript { file, tool_call } => transcript::message_of_call(file, tool_call),
            Self::Unknown => None,
        }
    }
}

/// The message of the last edit that was left undecided, and when it joined the page's queue.
type Undecided = Option<(String, Timestamp)>;

pub(super) fn note_undecided(session: &AgentSession, request: &EditRequest) -> Result<()> {
    let message = request.message.id();
    file_of(session, request)?.update(|undecided: &mut Undecided| {
        *undecided = message.map(|message| (message, web::joined_at()));
        Ok(())
    })
}

/// Has this edit count as waiting for the page since an undecided one of its message did.
pub(super) fn join_undecided(session: &AgentSession, request: &EditRequest) -> Result<()> {
    let file = file_of(session, request)?;
    match file.read::<Undecided>() {
        Some((message, time)) if request.message.id().as_ref() == Some(&message) => {
            web::join_as_of(time);
        }
        Some(_) => file.delete(),
        None => {}
    }
    Ok(())
}

fn file_of(session: &AgentSession, request: &EditRequest) -> Result<StateFile> {
    let subagent = request.subagent.as_deref().unwrap_or_default();
    StateFile::new("undecided", &format!("{} {subagent}", session.id))
}
