//! The gate as hooks in an agent's JSON settings. All of an agent's hooks run the same command,
//! which tells them apart by their payloads.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use jsonc_parser::json;
use serde_json::Value;

use super::json_file::JsonFile;
use crate::base::agent::Agent;
use crate::base::error::{Error, Result};
use crate::base::text::shell_word;
use crate::config::AgentHooks;

pub(super) const EDIT_EVENT: &str = "PreToolUse";
pub(super) const MATCHER: &str = "^(Edit|Write|MultiEdit|NotebookEdit)$";
/// Four days, since an agent goes on as if approved when a hook expires.
const TIMEOUT_SECONDS: u64 = 4 * 24 * 60 * 60;
const WAITING: &str = "Waiting for the review (`pi-review gate status` prints its address)";
/// Turns the shell's code for a missing program into one that only warns.
const ONLY_WARN: &str = " || exit 1";

pub(super) fn open(row: &AgentHooks) -> Result<JsonFile> {
    JsonFile::open(&(row.file)()?, row.allows_comments)
}

fn events(row: &AgentHooks) -> Vec<&'static str> {
    let mut events = vec![row.prompt_event, row.stop_event];
    if row.agent.has_edit_gate() {
        events.insert(0, EDIT_EVENT);
    }
    events
}

/// Gives the file, and whether it changed.
pub(super) fn install(row: &AgentHooks, program: &str) -> Result<(PathBuf, bool)> {
    let settings = open(row)?;
    let original = settings.value();
    if let Some(version) = row.version {
        set(&settings.object, "version", json!(version));
    }
    // Flags that the user gave a hook stay as they are written, and a new hook gets them too.
    let mut flags = String::new();
    if row.agent != Agent::Claude {
        flags = format!(" --agent {}", row.agent.flag());
    }
    for event in events(row) {
        let groups = settings.object.object_value_or_create("hooks");
        let Some(groups) = groups.and_then(|all| all.array_value_or_create(event)) else {
            let file = settings.path.display();
            let cause = format!("{file}: `hooks` is not an object with a list under `{event}`");
            return Err(Error::new(cause).with_hint("Mend the file, and install again."));
        };
        let present = groups.elements().iter().flat_map(our_hooks).next();
        if let Some(hook) = &present {
            flags = flags_of(&hook.to_serde_value().unwrap_or_default());
        }
        let mut command = format!("{} gate{flags}", shell_word(program));
        if row.blocks_without_program {
            command += ONLY_WARN;
        }
        let timeout = TIMEOUT_SECONDS * row.units_per_second;
        if let Some(hook) = present {
            set(&hook, "command", json!(command));
            set(&hook, "timeout", json!(timeout));
        } else {
            groups.ensure_multiline();
            groups.append(new_group(row, event, command, timeout));
        }
    }
    let changed = settings.value() != original;
    if changed {
        settings.save()?;
    }
    Ok((settings.path, changed))
}

pub(super) fn uninstall(row: &AgentHooks) -> Result<Option<PathBuf>> {
    let settings = open(row)?;
    if !remove_hooks(row, &settings.object) {
        return Ok(None);
    }
    // Where each file states its version, that file is ours alone.
    if row.version.is_some() && settings.object.get("hooks").is_none() {
        fs_err::remove_file(&settings.path)?;
    } else {
        settings.save()?;
    }
    Ok(Some(settings.path))
}

pub(super) fn is_installed(row: &AgentHooks) -> bool {
    open(row).is_ok_and(|settings| remove_hooks(row, &settings.object))
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => {
            object.append(key, value);
        }
    }
}

fn new_group(row: &AgentHooks, event: &str, command: String, timeout: u64) -> CstInputValue {
    if event == row.prompt_event {
        return json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    }
    let hook = json!({"type": "command", "command": command, "timeout": timeout, "statusMessage": WAITING});
    if event == EDIT_EVENT {
        return json!({"matcher": MATCHER, "hooks": [hook]});
    }
    json!({"hooks": [hook]})
}

fn command_of(hook: &Value) -> &str {
    let command = hook["command"].as_str().unwrap_or_default();
    command.strip_suffix(ONLY_WARN).unwrap_or(command)
}

/// What follows `gate` in the hook's command, with its leading space.
fn flags_of(hook: &Value) -> String {
    match command_of(hook).split_once(" gate ") {
        Some((_, flags)) => format!(" {flags}"),
        None => String::new(),
    }
}

/// Takes out our hooks, and each list or object that held nothing else. Gives whether there
/// were any.
fn remove_hooks(row: &AgentHooks, settings: &CstObject) -> bool {
    let Some(all) = settings.object_value("hooks") else {
        return false;
    };
    let mut found = false;
    for event in events(row) {
        if let Some(groups) = all.array_value(event)
            && remove_from_groups(&groups)
        {
            found = true;
            if groups.elements().is_empty() {
                remove(&all, event);
            }
        }
    }
    if found && all.properties().is_empty() {
        remove(settings, "hooks");
    }
    found
}

fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

fn remove_from_groups(groups: &CstArray) -> bool {
    let mut found = false;
    for group in groups.elements() {
        let ours = our_hooks(&group);
        if ours.is_empty() {
            continue;
        }
        found = true;
        if ours.len() == hooks_of(&group).len() {
            group.remove();
        } else {
            ours.into_iter().for_each(CstObject::remove);
        }
    }
    found
}

fn hooks_of(group: &CstNode) -> Vec<CstNode> {
    let hooks = group.as_object().and_then(|it| it.array_value("hooks"));
    hooks.map(|hooks| hooks.elements()).unwrap_or_default()
}

fn our_hooks(group: &CstNode) -> Vec<CstObject> {
    let mut ours = Vec::new();
    for hook in hooks_of(group) {
        if gate_program(&hook.to_serde_value().unwrap_or_default()).is_some() {
            ours.extend(hook.as_object());
        }
    }
    ours
}

/// The program that the hook runs, if it is a plain call of `pi-review gate` and nothing more.
pub(super) fn gate_program(hook: &Value) -> Option<String> {
    let words = shlex::split(command_of(hook))?;
    let [program, command, flags @ ..] = &words[..] else {
        return None;
    };
    let path = Path::new(program);
    let is_us = path.file_stem() == Some("pi-review".as_ref())
        || std::env::current_exe().is_ok_and(|us| us == path);
    let does_more = flags
        .iter()
        .any(|word| word.contains(['&', '|', ';', '<', '>', '$', '`']));
    if !is_us || command != "gate" || does_more {
        return None;
    }
    Some(program.clone())
}
