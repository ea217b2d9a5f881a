//! The adapter for the agents that call us only at a prompt and at a stop: Codex, Copilot CLI and
//! Gemini CLI.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::ancestors::ancestors;
use crate::base::error::{Context, Result};
use crate::base::paths;
use crate::config::AgentHooks;
use crate::gate::event::{AgentEvent, AgentSession, GateReply, Ruling, TurnEnd};

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "fish", "cmd", "powershell", "pwsh"];

#[derive(Deserialize)]
struct TurnPayload {
    hook_event_name: String,
    session_id: String,
    cwd: PathBuf,
    turn_id: Option<String>,
    /// Set for a subagent, whose work is part of its parent's turn.
    agent_id: Option<String>,
    prompt: Option<String>,
    #[serde(alias = "prompt_response")]
    last_assistant_message: Option<String>,
}

pub(super) fn read(
    hooks: &AgentHooks,
    payload: &str,
) -> Result<Option<(AgentSession, AgentEvent)>> {
    let payload: TurnPayload = serde_json::from_str(payload).context(format_args!(
        "this is not a hook payload of {}",
        hooks.agent.name()
    ))?;
    let event = match payload.hook_event_name.as_str() {
        _ if payload.agent_id.is_some() => return Ok(None),
        name if name == hooks.prompt_event => AgentEvent::TurnStarts {
            prompt: payload.prompt,
        },
        name if name == hooks.stop_event => AgentEvent::TurnEnds(TurnEnd {
            answer: payload.last_assistant_message,
            lingers: false,
        }),
        _ => return Ok(None),
    };
    let session = AgentSession {
        agent: hooks.agent,
        id: payload.session_id,
        folder: paths::resolve(&payload.cwd)?,
        transcript: None,
        process: calling_process(),
        prompt_id: payload.turn_id,
    };
    Ok(Some((session, event)))
}

/// The lines to print. Codex ignores the whole answer if it has a field that Codex does not know.
pub(super) fn answer(hooks: &AgentHooks, reply: &GateReply) -> Vec<Value> {
    let mut lines = Vec::new();
    let mut answer = Map::new();
    if let Ruling::SendBack { feedback } = &reply.ruling {
        answer.insert("decision".into(), json!("block"));
        answer.insert("reason".into(), json!(feedback));
    }
    match &reply.message {
        Some(message) if hooks.shows_progress_lines => {
            lines.push(json!({"type": "progress", "message": message}));
        }
        Some(message) => {
            answer.insert("systemMessage".into(), json!(message));
        }
        None => {}
    }
    // With nothing on stdout, Gemini CLI would show whatever is on stderr.
    lines.push(answer.into());
    lines
}

/// The agent's process, which runs a hook through a shell.
fn calling_process() -> Option<i32> {
    let is_shell = |arguments: &[String]| {
        let program = arguments
            .first()
            .and_then(|first| Path::new(first).file_stem());
        program.is_some_and(|name| SHELLS.iter().any(|shell| name == *shell))
    };
    let (id, _) = ancestors().find(|(_, arguments)| !is_shell(arguments))?;
    i32::try_from(id).ok()
}
