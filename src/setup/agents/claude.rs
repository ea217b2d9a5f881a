//! The gate as three hooks in the user's Claude Code settings. All run the same command, which
//! tells them apart by their payloads.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::json_file::JsonFile;
use crate::base::dirs;
use crate::base::error::{Error, Result};
use crate::base::text::shell_word;

pub(crate) const EDIT_EVENT: &str = "PreToolUse";
pub(crate) const TURN_EVENTS: [&str; 2] = ["UserPromptSubmit", "Stop"];
const EVENTS: [&str; 3] = [EDIT_EVENT, TURN_EVENTS[0], TURN_EVENTS[1]];
pub(crate) const MATCHER: &str = "^(Edit|Write|MultiEdit|NotebookEdit)$";
/// Four days, since Claude Code goes on as if approved when a hook expires.
const TIMEOUT_SECONDS: u32 = 4 * 24 * 60 * 60;
const WAITING: &str = "Waiting for the review (`pi-review gate status` prints its address)";

fn settings() -> Result<JsonFile> {
    JsonFile::open(&dirs::claude()?.join("settings.json"))
}

/// Gives the file, and whether it changed.
pub(crate) fn install(program: &str) -> Result<(PathBuf, bool)> {
    let mut settings = settings()?;
    let original = settings.object.clone();
    let command = format!("{} gate", shell_word(program));
    // Flags that the user gave a hook stay as they are written, and a new hook gets them too.
    let mut flags = String::new();
    for event in EVENTS {
        let Some(groups) = groups_for(&mut settings.object, event) else {
            let file = settings.path.display();
            let cause = format!("{file}: `hooks` is not an object with a list under `{event}`");
            return Err(Error::new(cause).with_hint("Mend the file, and install again."));
        };
        let mut hooks = groups.iter_mut().filter_map(hooks_of).flatten();
        if let Some(hook) = hooks.find(|hook| is_ours(hook)) {
            flags = flags_of(hook);
            hook["command"] = json!(format!("{command}{flags}"));
            hook["timeout"] = json!(TIMEOUT_SECONDS);
        } else {
            groups.push(new_group(event, &format!("{command}{flags}")));
        }
    }
    let changed = settings.object != original;
    if changed {
        settings.save()?;
    }
    Ok((settings.path, changed))
}

pub(crate) fn uninstall() -> Result<Option<PathBuf>> {
    let mut settings = settings()?;
    if !remove_hooks(&mut settings.object) {
        return Ok(None);
    }
    settings.save()?;
    Ok(Some(settings.path))
}

pub(crate) fn is_installed() -> bool {
    settings().is_ok_and(|mut settings| remove_hooks(&mut settings.object))
}

/// The event's list of hook groups, which is added if it is missing. `None` if something else is
/// in its place.
fn groups_for<'a>(settings: &'a mut Map<String, Value>, event: &str) -> Option<&'a mut Vec<Value>> {
    let events = settings.entry("hooks").or_insert(json!({}));
    let groups = events.as_object_mut()?.entry(event).or_insert(json!([]));
    groups.as_array_mut()
}

fn new_group(event: &str, command: &str) -> Value {
    let mut hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    if event != TURN_EVENTS[0] {
        hook["statusMessage"] = json!(WAITING);
    }
    if event == EDIT_EVENT {
        return json!({"matcher": MATCHER, "hooks": [hook]});
    }
    json!({"hooks": [hook]})
}

/// What follows `gate` in the hook's command, with its leading space.
fn flags_of(hook: &Value) -> String {
    let command = hook["command"].as_str().unwrap_or_default();
    match command.split_once(" gate ") {
        Some((_, flags)) => format!(" {flags}"),
        None => String::new(),
    }
}

/// Takes out our hooks, and each list or object that held nothing else. Gives whether there
/// were any.
fn remove_hooks(settings: &mut Map<String, Value>) -> bool {
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else {
        return false;
    };
    let mut found = false;
    for event in EVENTS {
        let Some(groups) = events.get_mut(event).and_then(Value::as_array_mut) else {
            continue;
        };
        if remove_from_groups(groups) {
            found = true;
            if groups.is_empty() {
                events.shift_remove(event);
            }
        }
    }
    if found && events.is_empty() {
        settings.shift_remove("hooks");
    }
    found
}

fn remove_from_groups(groups: &mut Vec<Value>) -> bool {
    let mut found = false;
    for mut group in std::mem::take(groups) {
        if let Some(hooks) = hooks_of(&mut group)
            && hooks.iter().any(is_ours)
        {
            found = true;
            hooks.retain(|hook| !is_ours(hook));
            if hooks.is_empty() {
                continue;
            }
        }
        groups.push(group);
    }
    found
}

fn hooks_of(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

fn is_ours(hook: &Value) -> bool {
    gate_program(hook).is_some()
}

/// The program that the hook runs, if it is a plain call of `pi-review gate` and nothing more.
pub(crate) fn gate_program(hook: &Value) -> Option<String> {
    let words = shlex::split(hook["command"].as_str()?)?;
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
