//! The adapter for Claude Code's `PreToolUse`, `UserPromptSubmit` and `Stop` hooks.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::agent::Agent;
use crate::base::ancestors::ancestors;
use crate::base::error::{Context, Error, Result};
use crate::base::{dirs, ids, paths};
use crate::config::ClaudeSettings;
use crate::gate::edit::{EditRequest, MessageSource, ProposedEdit};
use crate::gate::event::{AgentEvent, AgentSession, GateReply, Ruling, TurnEnd};

/// Claude Code runs a hook through a shell, and the plugin adds a script.
const STEPS_TO_AGENT: usize = 3;
/// The flags with which Claude Code can be given permission rules.
const RULE_FLAGS: [&str; 3] = ["--allowedTools", "--allowed-tools", "--settings"];

#[derive(Deserialize)]
struct ClaudePayload {
    #[serde(default)]
    hook_event_name: String,
    #[serde(default)]
    session_id: String,
    #[serde(default)]
    cwd: PathBuf,
    transcript_path: Option<PathBuf>,
    prompt_id: Option<String>,
    #[serde(default)]
    permission_mode: String,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_use_id: String,
    /// Set when a subagent makes the call.
    agent_id: Option<String>,
    #[serde(default)]
    prompt: String,
    #[serde(default)]
    background_tasks: Vec<Value>,
    last_assistant_message: Option<String>,
}

pub(super) fn read(payload: &str) -> Result<Option<(AgentSession, AgentEvent)>> {
    let not_a_payload = "this is not a hook payload of Claude Code";
    let fields: serde_json::Map<String, Value> =
        serde_json::from_str(payload).context(not_a_payload)?;
    if is_from_another_agent(&fields) {
        return Ok(None);
    }
    let payload: ClaudePayload = serde_json::from_value(fields.into()).context(not_a_payload)?;
    let event = match (payload.hook_event_name.as_str(), &payload.tool_name) {
        ("UserPromptSubmit", _) => Some(turn_start(&payload)),
        ("Stop", _) => Some(turn_end(&payload)),
        ("PreToolUse" | "", Some(tool)) => edit(&payload, tool)?,
        ("PreToolUse" | "", None) => return Err(Error::new(not_a_payload)),
        _ => None,
    };
    let Some(event) = event else {
        return Ok(None);
    };
    let session = AgentSession {
        agent: Agent::Claude,
        id: payload.session_id,
        folder: paths::resolve(&payload.cwd)?,
        transcript: payload.transcript_path,
        process: dirs::variable("CLAUDE_PID").and_then(|id| id.parse().ok()),
        prompt_id: payload.prompt_id,
    };
    Ok(Some((session, event)))
}

/// `None` when there is nothing to say.
pub(super) fn answer(reply: &GateReply) -> Option<Value> {
    let mut output = match &reply.ruling {
        Ruling::Pass => json!({"hookEventName": "PreToolUse"}),
        Ruling::Allow => permission("allow", "Approved in pi-review."),
        Ruling::Deny { feedback } => permission("deny", feedback),
        Ruling::Ask { reason } => permission("ask", reason),
        Ruling::Stale => permission("ask", "The file changed during the review."),
        Ruling::SendBack { feedback } => {
            json!({"hookEventName": "Stop", "additionalContext": feedback})
        }
    };
    if let Some(notes) = &reply.notes {
        output["additionalContext"] = json!(notes);
    }

    let mut answer = serde_json::Map::new();
    if reply.ruling != Ruling::Pass || reply.notes.is_some() {
        answer.insert("hookSpecificOutput".into(), output);
    }
    if let Some(message) = &reply.message {
        answer.insert("systemMessage".into(), json!(message));
    }
    if answer.is_empty() {
        return None;
    }
    Some(answer.into())
}

fn permission(decision: &str, reason: &str) -> Value {
    json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    })
}

fn turn_start(payload: &ClaudePayload) -> AgentEvent {
    // Claude Code wakes itself with such a prompt when a background task has finished.
    if payload.prompt.starts_with("<task-notification>") {
        return AgentEvent::TurnStarts { prompt: None };
    }
    AgentEvent::TurnStarts {
        prompt: Some(payload.prompt.clone()),
    }
}

/// Copilot CLI and Cursor also run the hooks that were written for Claude Code. Copilot has hooks
/// of its own from us, and Cursor would let itself be sent back without end.
fn is_from_another_agent(fields: &serde_json::Map<String, Value>) -> bool {
    let is_copilot = dirs::variable("COPILOT_CLI").is_some() && fields.contains_key("timestamp");
    is_copilot || fields.contains_key("conversation_id")
}

/// A subagent or a workflow ends, and wakes the agent. Anything else may be a server that never
/// ends, so what is there is reviewed now, and what it writes later is reviewed with the next turn.
fn turn_end(payload: &ClaudePayload) -> AgentEvent {
    let mut lingers = false;
    for task in &payload.background_tasks {
        if matches!(
            task["status"].as_str(),
            Some("completed" | "failed" | "killed")
        ) {
            continue;
        }
        if task["type"] == "subagent" || task["type"] == "workflow" {
            return AgentEvent::TurnContinuesInBackground;
        }
        lingers = true;
    }
    AgentEvent::TurnEnds(TurnEnd {
        answer: payload.last_assistant_message.clone(),
        lingers,
    })
}

fn edit(payload: &ClaudePayload, tool: &str) -> Result<Option<AgentEvent>> {
    let input = &payload.tool_input;
    let edit = match tool {
        "Write" => String::deserialize(&input["content"]).map(ProposedEdit::Write),
        "Edit" => Deserialize::deserialize(input).map(|one| ProposedEdit::Replace(vec![one])),
        "MultiEdit" => Deserialize::deserialize(&input["edits"]).map(ProposedEdit::Replace),
        "NotebookEdit" => Deserialize::deserialize(input).map(ProposedEdit::Cell),
        _ => return Ok(None),
    };
    let path = input["file_path"].as_str();
    let Some(path) = path.or(input["notebook_path"].as_str()) else {
        return Err(Error::new(format!("the {tool} payload names no file")));
    };
    let file = paths::resolve(&payload.cwd.join(path))?;
    if is_memory(&file) {
        return Ok(None);
    }
    // A mode that we do not know may well be a silent one.
    let mode_asks = matches!(payload.permission_mode.as_str(), "default" | "plan");
    let request = EditRequest {
        file,
        edit: edit.unwrap_or_else(|_| ProposedEdit::Unknown(format!("{input:#}\n"))),
        call: ids::digest([
            &payload.session_id,
            &payload.tool_use_id,
            &input.to_string(),
        ]),
        subagent: payload.agent_id.clone(),
        message: message_source(payload),
        agent_would_ask: mode_asks && !may_allow_edits(&payload.cwd),
        refusal: None,
        is_repeat: false,
        unwritten: Vec::new(),
    };
    Ok(Some(AgentEvent::Edit(Box::new(request))))
}

/// A subagent's calls are not in the conversation's transcript.
fn message_source(payload: &ClaudePayload) -> MessageSource {
    match (&payload.transcript_path, &payload.agent_id) {
        (Some(transcript), None) => MessageSource::Transcript {
            file: transcript.clone(),
            tool_call: payload.tool_use_id.clone(),
        },
        _ => MessageSource::Unknown,
    }
}

/// Whether a permission rule could let an edit through unasked. When in doubt, it could.
fn may_allow_edits(folder: &Path) -> bool {
    for settings in ClaudeSettings::all_for(folder) {
        let rules = settings.json["permissions"]["allow"].as_array();
        if rules.is_some_and(|rules| rules.iter().any(is_about_edits)) {
            return true;
        }
    }
    let mut arguments = ancestors().take(STEPS_TO_AGENT).flat_map(|(_, argv)| argv);
    arguments.any(|argument| RULE_FLAGS.iter().any(|flag| argument.starts_with(flag)))
}

/// A rule is a tool's name or pattern, perhaps followed by a condition in brackets.
fn is_about_edits(rule: &Value) -> bool {
    let rule = rule.as_str().unwrap_or_default();
    let tool = rule.split('(').next().unwrap_or_default();
    tool.contains("Edit") || tool.contains("Write") || tool.contains('*')
}

/// Whether this is one of Claude Code's notes to itself, in `.claude/projects/*/memory/`.
fn is_memory(file: &Path) -> bool {
    let moved_home = dirs::claude().and_then(|home| paths::resolve(&home)).ok();
    let folders: Vec<&Path> = file.ancestors().skip(1).collect();
    folders.windows(4).any(|nested| {
        let (memory, projects, home) = (nested[0], nested[2], nested[3]);
        memory.ends_with("memory")
            && projects.ends_with("projects")
            && (home.ends_with(".claude") || Some(home) == moved_home.as_deref())
    })
}
