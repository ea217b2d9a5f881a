//! What to add by hand where the hooks are not ours to write.

use std::path::PathBuf;

use super::folder::{HookFolder, Ownership, Slot};
use super::hook::Hook;
use super::manager::Manager;
use super::{callers, recipes, script};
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
pub(crate) fn for_hooks(folder: &HookFolder, missing: &[Hook]) -> Vec<Instruction> {
    let mut scripts = Vec::new();
    let mut unconfigured = Vec::new();
    let mut hooks_manager = None;
    let mut is_installed = true;
    for &hook in missing {
        match folder.slot(hook) {
            Slot::Script(file) => scripts.push((hook, file)),
            Slot::Managed(manager) => {
                hooks_manager = Some(manager);
                is_installed &= folder.manager_running(hook).is_some();
                if is_configured(folder, manager, hook) {
                    continue;
                }
                if manager == Manager::Husky {
                    scripts.push((hook, folder.configuration(manager, hook)));
                } else {
                    unconfigured.push(hook);
                }
            }
        }
    }
    let mut instructions = for_scripts(folder, &scripts);
    if let Some(manager) = hooks_manager {
        instructions.extend(for_configuration(folder, manager, &unconfigured));
        if !is_installed {
            let command = manager.install_command() + "\n";
            instructions.push(Instruction::new("Install the hooks:", command));
        }
    }
    instructions
}

/// Whether the manager's files say all that they must, so that only its hooks can be missing.
pub(super) fn is_configured(folder: &HookFolder, manager: Manager, hook: Hook) -> bool {
    callers::in_manager(folder, manager, hook).is_some_and(|caller| caller.is_trusted)
}

fn for_scripts(folder: &HookFolder, scripts: &[(Hook, PathBuf)]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let mut last_lines = String::new();
    for (hook, file) in scripts {
        let name = folder.shown(file);
        if *hook == Hook::PrePush && file.exists() {
            let text = format!(
                "Put this above the first command of {name}, in place of any call of pi-review. \
                 The rest still gets git's input:"
            );
            instructions.push(Instruction::new(text, recipes::PRE_PUSH));
        } else {
            let label = format!("{name}:");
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

fn for_configuration(folder: &HookFolder, manager: Manager, hooks: &[Hook]) -> Vec<Instruction> {
    let file = folder.configuration(manager, Hook::PreCommit);
    let (name, existing) = (folder.shown(&file), script::read(&file));
    let mut instructions = Vec::new();
    let lacking = hooks.iter().filter(|&&hook| hook != Hook::PrePush).count();
    if lacking > 0 {
        let verb = if lacking < Hook::STANDARD.len() {
            "Add what it lacks of this"
        } else {
            "Add this"
        };
        let text = format!("{verb} to {name}, with pi-review last, after any formatter:");
        let lines = recipes::standard(manager, &name, &existing);
        instructions.push(Instruction::new(text, lines));
    }
    if manager == Manager::Lefthook && hooks.contains(&Hook::PreCommit) {
        let fixes = recipes::lefthook_pitfalls(&existing);
        instructions.extend(fixes.into_iter().map(|fix| Instruction::new(fix, "")));
    }
    if hooks.contains(&Hook::PrePush) {
        let text = format!(
            "Have {name} hold exactly this, with any jobs of your own below ours. Nothing else in \
             lefthook's files may name `pre-push`, `extends` or `remotes`:"
        );
        instructions.push(Instruction::new(text, recipes::lefthook_push(&name)));
    }
    instructions
}
