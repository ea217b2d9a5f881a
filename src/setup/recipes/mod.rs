//! What to add by hand where the hooks are not ours to write.

use std::path::{Path, PathBuf};

use super::folder::{Caller, HookFolder, Ownership};
use super::hook::Hook;
use super::manager::Manager;
use super::{calls, gaps};
use crate::base::error::Result;

/// Something for the user to do, and the lines to copy for it.
pub(crate) struct Instruction {
    pub text: String,
    pub lines: String,
}

impl Instruction {
    fn new(text: impl Into<String>, lines: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            lines: lines.into(),
        }
    }
}

/// Why we write no hook in this folder.
pub(crate) fn reason(folder: &HookFolder) -> Result<String> {
    let name = folder.shown(&folder.path);
    Ok(match (folder.manager, folder.ownership()?) {
        (Some(manager), _) => format!("{} manages this repository's hooks", manager.name()),
        (None, Ownership::Tracked) => format!("The hooks in {name} are under version control"),
        (None, Ownership::Shared) => {
            format!("The hooks in {name} are shared with other repositories")
        }
        (None, Ownership::Private) => format!("A hook manager wrote some of the hooks in {name}"),
    })
}

/// What makes each of the `missing` hooks reach pi-review.
pub(crate) fn instructions(folder: &HookFolder, missing: &[Hook]) -> Vec<Instruction> {
    let mut scripts = Vec::new();
    let mut configured = Vec::new();
    let mut configuring_manager = None;
    for &hook in missing {
        let file = folder.file(hook);
        match Manager::that_wrote(&file).or(folder.manager) {
            None => scripts.push((hook, file)),
            Some(_) if hook == Hook::PostIndexChange => scripts.push((hook, file)),
            Some(Manager::Husky) => {
                scripts.push((hook, folder.configuration(Manager::Husky, hook)));
            }
            // These hand all of git's input only to a plain script.
            Some(manager) if hook == Hook::PrePush && manager.runs_legacy_hooks() => {
                scripts.push((hook, folder.legacy_file(hook).unwrap_or(file)));
            }
            Some(manager) => {
                configuring_manager = Some(manager);
                configured.push(hook);
            }
        }
    }
    let mut instructions = Vec::new();
    if let Some(manager) = configuring_manager {
        instructions.extend(for_configuration(folder, manager, &configured));
        instructions.push(install_command(manager));
    }
    instructions.extend(for_scripts(folder, &scripts));
    instructions
}

fn for_scripts(folder: &HookFolder, scripts: &[(Hook, PathBuf)]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let mut last_lines = String::new();
    for (hook, file) in scripts {
        if *hook == Hook::PrePush && file.exists() {
            instructions.push(for_existing_pre_push(folder, file));
        } else {
            let label = format!("{}:", folder.shown(file));
            last_lines += &format!("{label:<24} {}\n", hook.command("pi-review"));
        }
    }
    if !last_lines.is_empty() {
        let text = if folder.manager == Some(Manager::Husky) {
            "Add each command as the last line of its file, after any formatter:"
        } else {
            "Add each command at the end of its file. A new file needs `#!/bin/sh` and `chmod +x`:"
        };
        instructions.insert(0, Instruction::new(text, last_lines));
    }
    instructions
}

/// git's list of refs can be read only once, and the script may need it too, as git lfs does.
fn for_existing_pre_push(folder: &HookFolder, file: &Path) -> Instruction {
    let name = folder.shown(file);
    let text = format!("Add this above the first command of {name}, which still gets git's input:");
    Instruction::new(text, include_str!("pre-push.sh"))
}

fn for_configuration(folder: &HookFolder, manager: Manager, missing: &[Hook]) -> Vec<Instruction> {
    let file = folder.configuration(manager, Hook::PreCommit);
    let name = folder.shown(&file);
    let mut unnamed = missing.to_vec();
    unnamed.retain(|&hook| folder.configuration_calling(manager, hook).is_none());
    let lacks_push = unnamed.contains(&Hook::PrePush);
    unnamed.retain(|&hook| hook != Hook::PrePush);

    let mut instructions = Vec::new();
    if !unnamed.is_empty() {
        let verb = if unnamed.len() < Hook::STANDARD.len() {
            "Add what it lacks of this"
        } else {
            "Add this"
        };
        let text = format!("{verb} to {name}, with pi-review last, after any formatter:");
        instructions.push(Instruction::new(
            text,
            standard_lines(manager, &file, &name),
        ));
    }
    if lacks_push {
        let lines = include_str!("lefthook-push.yml").replace("lefthook.yml", &name);
        instructions.push(Instruction::new(format!("Add this to {name}:"), lines));
    }
    if unnamed.contains(&Hook::PreCommit) {
        let manager = Some(manager);
        for gap in gaps::find(folder, &Caller { file, manager }, Hook::PreCommit) {
            instructions.push(Instruction::new(gap.fix, ""));
        }
    }
    instructions
}

fn standard_lines(manager: Manager, file: &Path, name: &str) -> String {
    if manager == Manager::Lefthook {
        include_str!("lefthook.yml").replace("lefthook.yml", name)
    } else if name.ends_with(".toml") {
        include_str!("prek.toml").into()
    } else {
        indented_like(&calls::read(file), include_str!("pre-commit.yaml"))
    }
}

fn install_command(manager: Manager) -> Instruction {
    let mut command = format!("{} install", manager.name());
    if manager != Manager::Lefthook {
        for hook in Hook::STANDARD {
            command += &format!(" -t {}", hook.name());
        }
    }
    Instruction::new("Install the hooks:", command + "\n")
}

/// Items of one YAML list must start in the same column.
fn indented_like(configuration: &str, item: &str) -> String {
    let margin = configuration.lines().find_map(margin_of_repository);
    let mut indented = String::new();
    for line in item.lines() {
        indented += &format!("{}{line}\n", margin.unwrap_or("  "));
    }
    indented
}

/// The indentation of this line, if it starts an item of `repos`.
fn margin_of_repository(line: &str) -> Option<&str> {
    let (margin, item) = line.split_once('-')?;
    if margin.trim().is_empty() && item.trim().starts_with("repo:") {
        Some(margin)
    } else {
        None
    }
}
