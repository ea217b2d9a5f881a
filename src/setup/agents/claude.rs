//! The gate as a `PreToolUse` hook in the user's Claude Code settings.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::json_file::JsonFile;
use crate::base::dirs;
use crate::base::error::{Error, Result};
use crate::base::text::shell_word;

const EVENT: &str = "PreToolUse";
const MATCHER: &str = "^(Edit|Write|MultiEdit|NotebookEdit)$";
/// Four days, since a hook that expires lets the edit through.
const TIMEOUT_SECONDS: u32 = 4 * 24 * 60 * 60;
const STATUS: &str = "Waiting for the review (`pi-review gate status` prints its address)";

fn settings() -> Result<JsonFile> {
    JsonFile::open(&dirs::claude()?.join("settings.json"))
}

/// Gives the file, and whether it changed.
pub fn install(program: &str) -> Result<(PathBuf, bool)> {
    let mut settings = settings()?;
    let original = settings.object.clone();
    let program = shell_word(program);
    let groups = (settings
        .object
        .entry("hooks")
        .or_insert_with(|| json!({}))
        .as_object_mut())
    .and_then(|events| {
        events
            .entry(EVENT)
            .or_insert_with(|| json!([]))
            .as_array_mut()
    })
    .ok_or_else(|| {
        Error::new(format!(
            "{}: `hooks` is not an object with a list under `{EVENT}`",
            settings.path.display()
        ))
        .with_hint("Mend the file, and install again.")
    })?;
    let present = groups
        .iter_mut()
        .filter_map(hooks_of)
        .flatten()
        .find(|hook| is_ours(hook));
    match present {
        // The program may have moved. The user's own flags stay as they are written.
        Some(hook) => {
            let command = hook["command"].as_str().unwrap_or_default();
            let flags = command
                .split_once(" gate ")
                .map(|(_, flags)| format!(" {flags}"))
                .unwrap_or_default();
            hook["command"] = json!(format!("{program} gate{flags}"));
            hook["timeout"] = json!(TIMEOUT_SECONDS);
        }
        None => {
            let command = format!("{program} gate");
            let hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "statusMessage": STATUS});
            groups.push(json!({"matcher": MATCHER, "hooks": [hook]}));
        }
    }
    let changed = settings.object != original;
    if changed {
        settings.save()?;
    }
    Ok((settings.path, changed))
}

pub fn uninstall() -> Result<Option<PathBuf>> {
    let mut settings = settings()?;
    if !remove_from(&mut settings.object) {
        return Ok(None);
    }
    settings.save()?;
    Ok(Some(settings.path))
}

pub fn is_installed() -> bool {
    settings().is_ok_and(|mut settings| remove_from(&mut settings.object))
}

/// Takes out our hooks, and each list or object that held nothing else. Gives whether there were any.
fn remove_from(settings: &mut Map<String, Value>) -> bool {
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else {
        return false;
    };
    let Some(groups) = events.get_mut(EVENT).and_then(Value::as_array_mut) else {
        return false;
    };
    let mut found = false;
    groups.retain_mut(|group| {
        let Some(hooks) = hooks_of(group) else {
            return true;
        };
        let had_ours = hooks.extract_if(.., |hook| is_ours(hook)).count() > 0;
        found |= had_ours;
        !(had_ours && hooks.is_empty())
    });
    if found && groups.is_empty() {
        events.shift_remove(EVENT);
        if events.is_empty() {
            settings.shift_remove("hooks");
        }
    }
    found
}

fn hooks_of(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

/// Whether the hook is a plain call of `pi-review gate` and nothing more.
fn is_ours(hook: &Value) -> bool {
    let words = hook["command"]
        .as_str()
        .and_then(shlex::split)
        .unwrap_or_default();
    let [program, command, flags @ ..] = &words[..] else {
        return false;
    };
    let is_us = Path::new(program)
        .file_stem()
        .is_some_and(|stem| stem == "pi-review")
        || std::env::current_exe().is_ok_and(|us| us == Path::new(program));
    is_us
        && command == "gate"
        && flags
            .iter()
            .all(|word| !word.contains(['&', '|', ';', '<', '>', '$', '`']))
}
