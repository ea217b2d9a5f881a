//! The gate as a `PreToolUse` hook in the user's Claude Code settings.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::json_file::JsonFile;
use crate::base::dirs;
use crate::base::error::{Context, Error, Result};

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
    let program = shlex::try_quote(program).context("cannot quote the program's path")?;
    let groups = (settings.object.entry("hooks").or_insert_with(|| json!({})).as_object_mut())
        .and_then(|events| events.entry(EVENT).or_insert_with(|| json!([])).as_array_mut())
        .ok_or_else(|| {
            Error::new(format!("{}: `hooks` is not an object with a list under `{EVENT}`", settings.path.display()))
                .next("Mend the file, and install again.")
        })?;
    let present = groups.iter_mut().filter_map(hooks_of).flatten().find_map(|hook| Some((arguments(hook)?, hook)));
    match present {
        // The program may have moved. The user's own flags stay.
        Some((arguments, hook)) => {
            let arguments = shlex::try_join(arguments.iter().map(String::as_str)).context("cannot quote the hook")?;
            hook["command"] = json!(format!("{program} {arguments}"));
            hook["timeout"] = json!(TIMEOUT_SECONDS);
        }
        None => {
            let command = format!("{program} gate");
            let hook =
                json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "statusMessage": STATUS});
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
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return false };
    let Some(groups) = events.get_mut(EVENT).and_then(Value::as_array_mut) else { return false };
    let mut found = false;
    groups.retain_mut(|group| {
        let Some(hooks) = hooks_of(group) else { return true };
        let had_ours = hooks.extract_if(.., |hook| arguments(hook).is_some()).count() > 0;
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

/// `gate` and its flags, if the hook is a plain call of `pi-review gate` and nothing more.
fn arguments(hook: &Value) -> Option<Vec<String>> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let (program, arguments) = words.split_first()?;
    let is_ours = Path::new(program).file_stem()? == "pi-review"
        || std::env::current_exe().is_ok_and(|us| us == Path::new(program));
    let is_plain = arguments.iter().all(|word| !word.contains(['&', '|', ';', '<', '>', '$', '`']));
    (is_ours && is_plain && arguments.first()? == "gate").then(|| arguments.to_vec())
}
