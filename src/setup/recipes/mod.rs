//! What to add by hand where the hooks are not ours to write.

use std::path::{Path, PathBuf};

use super::calls;
use super::folder::{HookFolder, Manager, Reach};
use super::hook::Hook;

/// An instruction, and the lines to copy for it.
pub struct Step {
    pub instruction: String,
    pub lines: String,
}

fn step(instruction: impl Into<String>, lines: impl Into<String>) -> Step {
    Step {
        instruction: instruction.into(),
        lines: lines.into(),
    }
}

/// Why we write no hook in this folder.
pub fn reason(folder: &HookFolder) -> String {
    let place = folder.shown(&folder.path);
    match (folder.manager, folder.reach) {
        (Some(manager), _) => format!("{} manages this repository's hooks", manager.name()),
        (None, Reach::Tracked) => format!("The hooks in {place} are under version control"),
        (None, _) => format!("The hooks in {place} are shared with other repositories"),
    }
}

/// The steps that make each of the `missing` hooks reach pi-review.
pub fn steps(folder: &HookFolder, missing: &[Hook]) -> Vec<Step> {
    let (managed, plain): (Vec<Hook>, Vec<Hook>) = missing
        .iter()
        .partition(|&&hook| folder.manager.is_some() && hook != Hook::PostIndexChange);
    let mut steps = match folder.manager.filter(|_| !managed.is_empty()) {
        Some(Manager::Husky) => for_husky(folder, &managed),
        Some(manager) => for_configured_manager(folder, manager, &managed),
        None => Vec::new(),
    };
    if !plain.is_empty() {
        let lines = plain
            .iter()
            .map(|&hook| script_line(folder, &folder.file(hook), hook));
        let instruction =
            "Add each command at the end of its file. A new file needs `#!/bin/sh` and `chmod +x`:";
        steps.push(step(instruction, lines.collect::<String>()));
    }
    steps
}

fn script_line(folder: &HookFolder, file: &Path, hook: Hook) -> String {
    format!(
        "{:<24} {}\n",
        format!("{}:", folder.shown(file)),
        hook.command("pi-review")
    )
}

fn for_husky(folder: &HookFolder, missing: &[Hook]) -> Vec<Step> {
    let lines = missing
        .iter()
        .map(|&hook| script_line(folder, &configuration(folder, Manager::Husky, hook), hook));
    vec![step(
        "Add each command as the last line of its file, after any formatter:",
        lines.collect::<String>(),
    )]
}

fn for_configured_manager(folder: &HookFolder, manager: Manager, missing: &[Hook]) -> Vec<Step> {
    let file = configuration(folder, manager, Hook::PreCommit);
    let (name, text) = (folder.shown(&file), calls::read(&file));
    let is_configured = |hook: Hook| folder.configuration_calling(manager, hook).is_some();
    let mut steps = Vec::new();
    if !missing.iter().all(|&hook| is_configured(hook)) {
        let verb = if Hook::STANDARD.into_iter().any(is_configured) {
            "Add what it lacks of this"
        } else {
            "Add this"
        };
        let lines = match manager {
            Manager::Lefthook => include_str!("lefthook.yml").into(),
            _ if name.ends_with(".toml") => include_str!("prek.toml").into(),
            _ => indented_like(&text, include_str!("pre-commit.yaml")),
        };
        steps.push(step(
            format!("{verb} to {name}, with pi-review last, after any formatter:"),
            lines,
        ));
        steps.extend(
            order_faults(manager, &text)
                .into_iter()
                .map(|advice| step(advice, "")),
        );
    }
    let hook_types = match manager {
        Manager::Lefthook => String::new(),
        _ => Hook::STANDARD
            .map(|hook| format!(" -t {}", hook.name()))
            .concat(),
    };
    steps.push(step(
        "Install the hooks:",
        format!("{} install{hook_types}\n", manager.name()),
    ));
    steps
}

/// The configuration file that exists, or else the usual one.
pub fn configuration(folder: &HookFolder, manager: Manager, hook: Hook) -> PathBuf {
    let files = folder.configurations(manager, hook);
    files
        .iter()
        .find(|file| file.exists())
        .unwrap_or(&files[0])
        .clone()
}

/// Advice on the settings under which a formatter's changes would enter the commit after the review.
pub fn order_faults(manager: Manager, configuration: &str) -> Vec<&'static str> {
    const LEFTHOOK: [(&str, &str); 3] = [
        (
            "stage_fixed: true",
            "Replace `stage_fixed` with `&& git add {staged_files}`: it stages after the review.",
        ),
        (
            "parallel: true",
            "Move `parallel` into a `group` of the other jobs, so that they end before the review.",
        ),
        (
            "commands:",
            "Turn formatters under `commands` into `jobs`: commands run after jobs.",
        ),
    ];
    // Only the pre-commit section counts, and it ends with the next line that is not indented.
    let section = configuration
        .lines()
        .skip_while(|line| line.trim_end() != "pre-commit:")
        .skip(1);
    let section: Vec<_> = section
        .take_while(|line| !line.starts_with(char::is_alphabetic))
        .collect();
    let own_indent = section
        .iter()
        .find(|line| !line.trim().is_empty())
        .map(|line| indent(line));
    let is_set = |setting: &str| {
        let at_its_level =
            |line: &str| setting.starts_with("stage_fixed") || Some(indent(line)) == own_indent;
        section
            .iter()
            .any(|line| line.trim_start().starts_with(setting) && at_its_level(line))
    };
    let reviews_among_commands = calls::in_text(configuration, Hook::PreCommit) && !is_set("jobs:");
    let applies =
        |setting: &str| is_set(setting) && !(setting == "commands:" && reviews_among_commands);
    let found = LEFTHOOK
        .into_iter()
        .filter(|(setting, _)| manager == Manager::Lefthook && applies(setting));
    found.map(|(_, advice)| advice).collect()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Items of one YAML list must start in the same column.
fn indented_like(configuration: &str, item: &str) -> String {
    let is_repo = |line: &&str| {
        line.trim_start()
            .strip_prefix('-')
            .is_some_and(|rest| rest.trim().starts_with("repo:"))
    };
    let margin = configuration.lines().find(is_repo).map_or("  ", indent);
    item.lines()
        .map(|line| format!("{margin}{line}\n"))
        .collect()
}
