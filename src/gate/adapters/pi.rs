//! The adapter for `extension/gate.ts`, which has pi's own tools work out a file's new content.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::agent::Agent;
use crate::base::error::{Context, Error, Result};
use crate::base::{ids, paths};
use crate::gate::edit::{EditRequest, MessageSource, ProposedEdit};
use crate::gate::event::{AgentEvent, AgentSession, GateReply, Ruling, TurnEnd};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PiPayload {
    event: PiEvent,
    cwd: PathBuf,
    session: String,
    transcript: Option<PathBuf>,
    process: Option<i32>,
    prompt: Option<String>,
    answer: Option<String>,
    path: Option<PathBuf>,
    /// Set when an earlier call of the same message has yet to write this file.
    before: Option<String>,
    /// Missing when another extension has replaced the tool. Then only its `input` is known.
    after: Option<String>,
    #[serde(default)]
    input: Value,
    /// The error of pi's own tool, when the edit does not apply as things stand.
    refusal: Option<String>,
    message: Option<String>,
    #[serde(default)]
    is_repeat: bool,
    #[serde(default)]
    unwritten: Vec<(PathBuf, String)>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum PiEvent {
    Edit,
    TurnStart,
    TurnInterrupted,
    TurnEnd,
}

pub(super) fn read(payload: &str) -> Result<(AgentSession, AgentEvent)> {
    let payload: PiPayload = serde_json::from_str(payload)
        .context("this is not a payload of our pi extension")
        .map_err(|error| error.with_hint("Run `pi-review install --agent pi`, and restart pi."))?;
    let session = AgentSession {
        agent: Agent::Pi,
        id: payload.session.clone(),
        folder: paths::resolve(&payload.cwd)?,
        transcript: payload.transcript.clone(),
        process: payload.process,
        prompt_id: None,
    };
    let event = match payload.event {
        PiEvent::Edit => AgentEvent::Edit(Box::new(edit(payload)?)),
        PiEvent::TurnStart => AgentEvent::TurnStarts {
            prompt: payload.prompt,
        },
        PiEvent::TurnInterrupted => AgentEvent::TurnInterrupted,
        PiEvent::TurnEnd => AgentEvent::TurnEnds(TurnEnd {
            answer: payload.answer,
            lingers: false,
        }),
    };
    Ok((session, event))
}

pub(super) fn answer(reply: &GateReply) -> Value {
    let (decision, text) = match &reply.ruling {
        Ruling::Pass => ("pass", None),
        Ruling::Stale => ("stale", None),
        Ruling::Allow => ("allow", None),
        Ruling::Deny { feedback } => ("deny", Some(feedback)),
        Ruling::Ask { reason } => ("ask", Some(reason)),
        Ruling::SendBack { feedback } => ("send-back", Some(feedback)),
    };
    json!({
        "decision": decision,
        "text": text,
        "notes": reply.notes,
        "message": reply.message,
    })
}

fn edit(payload: PiPayload) -> Result<EditRequest> {
    let Some(path) = payload.path else {
        return Err(Error::new("the payload names no file"));
    };
    let edit = match payload.after {
        Some(after) => ProposedEdit::Exact {
            before: payload.before,
            after,
        },
        None => ProposedEdit::Unknown(format!("{:#}\n", payload.input)),
    };
    Ok(EditRequest {
        file: paths::resolve(&payload.cwd.join(path))?,
        edit,
        call: ids::random(),
        subagent: None,
        message: payload
            .message
            .map_or(MessageSource::Unknown, MessageSource::Known),
        agent_would_ask: false,
        refusal: payload.refusal,
        is_repeat: payload.is_repeat,
        unwritten: payload.unwritten,
    })
}
