//! Finds what would keep an agent from calling the hooks in its settings.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use super::hooks::{self, EDIT_EVENT, MATCHER, gate_program};
use super::{codex_trust, missing_program, reinstall_advice};
use crate::base::agent::Agent;
use crate::base::dirs;
use crate::base::error::Error;
use crate::config::{AgentHooks, ClaudeSettings, Per};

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

/// `None` if neither the settings nor Claude Code's plugin hold the gate.
pub(super) fn problems(row: &AgentHooks, per: Per) -> Option<Vec<Error>> {
    let mut hooks = Vec::new();
    let settings = if row.agent == Agent::Claude {
        let settings = ClaudeSettings::all_for(&std::env::current_dir().unwrap_or_default());
        hooks.extend(plugin_hooks_file(&settings).iter().flat_map(gate_hooks));
        settings
    } else {
        let own = hooks::open(row).ok()?;
        vec![ClaudeSettings {
            json: own.value(),
            file: own.path,
        }]
    };
    hooks.splice(..0, settings.iter().flat_map(gate_hooks));
    if hooks.is_empty() {
        return None;
    }

    let mut problems = Vec::new();
    for (key, off) in row.off_switches {
        problems.extend(hooks_switched_off(row.agent, &settings, key, *off));
    }
    if row.agent == Agent::Codex {
        problems.extend(codex_trust::problem(&settings[0].file, &settings[0].json));
    }
    let mut programs = hooks.iter().filter_map(|hook| hook.program.as_deref());
    problems.extend(programs.find_map(|program| missing_program(row.agent, program)));
    problems.extend(match per {
        Per::Edit => unmatched_tools(&hooks),
        Per::Turn => missing_turn_hooks(row, &hooks),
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
fn hooks_switched_off(
    agent: Agent,
    settings: &[ClaudeSettings],
    key: &str,
    off: bool,
) -> Option<Error> {
    let pointer = format!("/{}", key.replace('.', "/"));
    let (file, value) = settings.iter().find_map(|settings| {
        let value = settings.json.pointer(&pointer)?.as_bool()?;
        Some((settings.file.display(), value))
    })?;
    if value != off {
        return None;
    }
    let cause = format!(
        "`{key}` in {file} keeps {} from calling the gate",
        agent.name()
    );
    Some(Error::new(cause).with_hint("Remove that setting."))
}

fn unmatched_tools(hooks: &[GateHook]) -> Option<Error> {
    let edit_hooks: Vec<&GateHook> = hooks
        .iter()
        .filter(|hook| hook.event == EDIT_EVENT)
        .collect();
    let Some(first) = edit_hooks.first() else {
        let error = Error::new("Claude Code has no hook for edits");
        return Some(error.with_hint(reinstall_advice(Agent::Claude)));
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

fn missing_turn_hooks(row: &AgentHooks, hooks: &[GateHook]) -> Option<Error> {
    let has_both = [row.prompt_event, row.stop_event]
        .iter()
        .all(|event| hooks.iter().any(|hook| hook.event == *event));
    if has_both {
        return None;
    }
    let error = Error::new(format!("{} lacks the hooks for turns", row.agent.name()));
    if hooks.iter().all(|hook| hook.program.is_none()) {
        return Some(error.with_hint(PLUGIN_ADVICE));
    }
    Some(error.with_hint(reinstall_advice(row.agent)))
}
