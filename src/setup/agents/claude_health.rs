//! Finds what would keep Claude Code from calling the gate.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use super::claude::{EDIT_EVENT, MATCHER, TURN_EVENTS, gate_program};
use super::{Agent, missing_program};
use crate::base::dirs;
use crate::base::error::Error;
use crate::config::{ClaudeSettings, Per};

const PLUGIN: &str = "pi-review@pi-review";
const PLUGIN_ADVICE: &str = "Bring the plugin's source up to date, run `claude plugin update \
                             pi-review@pi-review`, and restart Claude Code.";
const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];

/// A hook that calls the gate.
struct GateHook {
    file: PathBuf,
    event: String,
    matcher: String,
    /// `None` for the plugin's hook, whose script looks for the program itself.
    program: Option<String>,
}

/// `None` if neither the settings nor the plugin hold the gate.
pub(crate) fn problems(per: Per) -> Option<Vec<Error>> {
    let settings = ClaudeSettings::all_for(&std::env::current_dir().unwrap_or_default());
    let mut hooks: Vec<GateHook> = settings.iter().flat_map(gate_hooks).collect();
    if let Some(plugin) = plugin_hooks_file(&settings) {
        hooks.extend(gate_hooks(&plugin));
    }
    if hooks.is_empty() {
        return None;
    }

    let mut problems = Vec::new();
    for key in ["disableAllHooks", "allowManagedHooksOnly"] {
        problems.extend(hooks_switched_off(&settings, key));
    }
    let mut programs = hooks.iter().filter_map(|hook| hook.program.as_deref());
    problems.extend(programs.find_map(|program| missing_program(Agent::Claude, program)));
    problems.extend(match per {
        Per::Edit => unmatched_tools(&hooks),
        Per::Turn => missing_turn_hooks(&hooks),
    });
    Some(problems)
}

fn gate_hooks(settings: &ClaudeSettings) -> Vec<GateHook> {
    let mut found = Vec::new();
    for (event, groups) in settings.json["hooks"].as_object().into_iter().flatten() {
        for group in items(groups) {
            for hook in items(&group["hooks"]) {
                let program = gate_program(hook);
                let command = hook["command"].as_str().unwrap_or_default();
                if program.is_some() || command.contains("${CLAUDE_PLUGIN_ROOT}/gate.sh") {
                    found.push(GateHook {
                        file: settings.file.clone(),
                        event: event.clone(),
                        matcher: group["matcher"].as_str().unwrap_or_default().to_owned(),
                        program,
                    });
                }
            }
        }
    }
    found
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The plugin's `hooks.json`, if the plugin is enabled.
fn plugin_hooks_file(settings: &[ClaudeSettings]) -> Option<ClaudeSettings> {
    let is_enabled = settings
        .iter()
        .find_map(|settings| settings.json["enabledPlugins"][PLUGIN].as_bool())?;
    if !is_enabled {
        return None;
    }
    let plugins = dirs::claude().ok()?.join("plugins");
    let marketplaces = ClaudeSettings::read(plugins.join("known_marketplaces.json"))?.json;
    let source = &marketplaces["pi-review"]["source"];
    // A plugin from a folder is read in place, and any other from the copy that was installed.
    let root = if source["source"] == "directory" {
        Path::new(source["path"].as_str()?).join(".claude-plugin/edit-gate")
    } else {
        let installed = ClaudeSettings::read(plugins.join("installed_plugins.json"))?.json;
        PathBuf::from(installed["plugins"][PLUGIN][0]["installPath"].as_str()?)
    };
    ClaudeSettings::read(root.join("hooks/hooks.json"))
}

/// The strongest file that has the key decides.
fn hooks_switched_off(settings: &[ClaudeSettings], key: &str) -> Option<Error> {
    let deciding = settings
        .iter()
        .find(|settings| settings.json[key].is_boolean())?;
    if deciding.json[key] == false {
        return None;
    }
    let file = deciding.file.display();
    let cause = format!("`{key}` in {file} keeps Claude Code from calling the gate");
    Some(Error::new(cause).with_hint("Remove that setting."))
}

fn unmatched_tools(hooks: &[GateHook]) -> Option<Error> {
    let edit_hooks: Vec<&GateHook> = hooks
        .iter()
        .filter(|hook| hook.event == EDIT_EVENT)
        .collect();
    let Some(first) = edit_hooks.first() else {
        let error = Error::new("Claude Code has no hook for edits");
        return Some(error.with_hint(Agent::Claude.reinstall_advice()));
    };
    let unmatched: Vec<&str> = EDITING_TOOLS
        .into_iter()
        .filter(|tool| !edit_hooks.iter().any(|hook| matches(&hook.matcher, tool)))
        .collect();
    if unmatched.is_empty() {
        return None;
    }
    let cause = format!(
        "the hook's matcher in {} leaves out {}",
        first.file.display(),
        unmatched.join(" and ")
    );
    Some(Error::new(cause).with_hint(format!("Set the matcher to \"{MATCHER}\".")))
}

/// Claude Code takes a matcher of plain words for a list of names, and any other for a pattern.
fn matches(matcher: &str, tool: &str) -> bool {
    if matcher.is_empty() || matcher == "*" {
        return true;
    }
    let is_list = matcher
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
    if is_list {
        return matcher.split(['|', ',']).any(|name| name.trim() == tool);
    }
    Regex::new(matcher).is_ok_and(|pattern| pattern.is_match(tool))
}

fn missing_turn_hooks(hooks: &[GateHook]) -> Option<Error> {
    let has_both = TURN_EVENTS
        .iter()
        .all(|event| hooks.iter().any(|hook| hook.event == *event));
    if has_both {
        return None;
    }
    let error = Error::new("Claude Code lacks the hooks for turns");
    if hooks.iter().all(|hook| hook.program.is_none()) {
        return Some(error.with_hint(PLUGIN_ADVICE));
    }
    Some(error.with_hint(Agent::Claude.reinstall_advice()))
}
