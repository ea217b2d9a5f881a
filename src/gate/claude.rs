//! The adapter for Claude Code's `PreToolUse` hook.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::Edit;
use super::request::{Reply, Request, Ruling};
use crate::base::ancestors::ancestors;
use crate::base::error::{Context, Error, Result};
use crate::base::{dirs, files, ids, paths};

/// Claude Code runs a hook through a shell, and the plugin adds a script.
const STEPS_TO_AGENT: usize = 3;
const SETTINGS_LIMIT: u64 = 10_000_000;
const MANAGED_SETTINGS: [&str; 3] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    r"C:\Program Files\ClaudeCode\managed-settings.json",
];

#[derive(Deserialize)]
struct Payload {
    tool_name: String,
    tool_input: Value,
    #[serde(default)]
    cwd: PathBuf,
    #[serde(default)]
    permission_mode: String,
    #[serde(default)]
    session_id: String,
    #[serde(default)]
    tool_use_id: String,
}

/// `None` for a call that is not the gate's business.
pub fn request(payload: &str) -> Result<Option<Request>> {
    let payload: Payload =
        serde_json::from_str(payload).context("this is not a hook payload of Claude Code")?;
    let input = &payload.tool_input;
    let edit = match payload.tool_name.as_str() {
        "Write" => input["content"]
            .as_str()
            .map(|content| Edit::Write(content.to_owned())),
        "Edit" => Deserialize::deserialize(input)
            .ok()
            .map(|replacement| Edit::Replace(vec![replacement])),
        "MultiEdit" => Deserialize::deserialize(&input["edits"])
            .ok()
            .map(Edit::Replace),
        "NotebookEdit" => Deserialize::deserialize(input).ok().map(Edit::Cell),
        _ => return Ok(None),
    };
    let path = input["file_path"]
        .as_str()
        .or(input["notebook_path"].as_str());
    let path =
        path.ok_or_else(|| Error::new(format!("the {} payload names no file", payload.tool_name)))?;
    let file = paths::resolve(&payload.cwd.join(path))?;
    if is_memory(&file) {
        return Ok(None);
    }
    Ok(Some(Request {
        folder: paths::resolve(&payload.cwd)?,
        file,
        edit: edit.unwrap_or_else(|| Edit::Unknown(format!("{input:#}\n"))),
        refusal: None,
        call: ids::digest([payload.session_id, payload.tool_use_id, input.to_string()]),
        // A mode that we do not know may well be a silent one.
        agent_would_ask: matches!(payload.permission_mode.as_str(), "default" | "plan")
            && !may_allow_edits(&payload.cwd),
    }))
}

/// Whether a permission rule could let an edit through unasked. When in doubt, it could.
fn may_allow_edits(folder: &Path) -> bool {
    let is_rule_flag = |arg: &String| {
        ["--allowedTools", "--allowed-tools", "--settings"]
            .iter()
            .any(|flag| arg.starts_with(flag))
    };
    let allows = |file: PathBuf| {
        let settings: Value =
            serde_json::from_str(&files::read_text(&file, SETTINGS_LIMIT).ok()?).ok()?;
        let mut rules = settings["permissions"]["allow"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str);
        Some(rules.any(|rule| {
            rule.split('(').next().is_some_and(|tool| {
                ["Edit", "Write", "*"]
                    .iter()
                    .any(|word| tool.contains(word))
            })
        }))
    };
    let folders = folder
        .ancestors()
        .map(|folder| folder.join(".claude"))
        .chain(dirs::claude());
    let own = folders
        .flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    own.chain(MANAGED_SETTINGS.map(PathBuf::from))
        .any(|file| allows(file) == Some(true))
        || ancestors()
            .take(STEPS_TO_AGENT)
            .any(|argv| argv.iter().any(is_rule_flag))
}

/// Claude Code's notes to itself, in `.claude/projects/*/memory/` or wherever that folder has been moved.
fn is_memory(file: &Path) -> bool {
    let moved = dirs::claude()
        .and_then(|folder| paths::resolve(&folder))
        .ok();
    file.ancestors()
        .skip(1)
        .filter(|folder| folder.ends_with("memory"))
        .any(|memory| {
            let mut above = memory.ancestors().skip(2);
            above
                .next()
                .is_some_and(|folder| folder.ends_with("projects"))
                && above.next().is_some_and(|folder| {
                    folder.ends_with(".claude") || Some(folder) == moved.as_deref()
                })
        })
}

/// `None` when there is nothing to say.
pub fn answer(reply: &Reply) -> Option<Value> {
    let decision = |name: &str, reason: &str| json!({"hookEventName": "PreToolUse", "permissionDecision": name, "permissionDecisionReason": reason});
    let mut answer = match &reply.ruling {
        Ruling::Pass if reply.message.is_none() => return None,
        Ruling::Pass => json!({}),
        Ruling::Allow { notes } => {
            let mut output = decision("allow", "Approved in pi-review.");
            notes
                .iter()
                .for_each(|notes| output["additionalContext"] = json!(notes));
            json!({"hookSpecificOutput": output})
        }
        Ruling::Deny { feedback } => json!({"hookSpecificOutput": decision("deny", feedback)}),
        Ruling::Stale => {
            json!({"hookSpecificOutput": decision("ask", "The file changed during the review.")})
        }
        Ruling::Ask { reason } => json!({"hookSpecificOutput": decision("ask", reason)}),
    };
    reply
        .message
        .iter()
        .for_each(|message| answer["systemMessage"] = json!(message));
    Some(answer)
}
