//! The ways in which a hook that names pi-review can still let unreviewed content through.

mod lefthook;
mod pre_commit;
mod shell;

use super::folder::{Caller, HookFolder};
use super::hook::Hook;
use super::manager::{Manager, read_configuration};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Gap {
    /// What can go wrong. It is worded to follow the name of the file.
    pub problem: &'static str,
    pub fix: String,
    /// Whether pi-review may not run at all, or its verdict may be ignored.
    pub may_skip_us: bool,
}

impl Gap {
    fn skip(problem: &'static str, fix: impl Into<String>) -> Self {
        Self {
            problem,
            fix: fix.into(),
            may_skip_us: true,
        }
    }

    fn weakness(problem: &'static str, fix: impl Into<String>) -> Self {
        Self {
            may_skip_us: false,
            ..Self::skip(problem, fix)
        }
    }

    /// The call is in another script, or in a form that we cannot follow.
    fn unclear(hook: Hook) -> Self {
        let fix = format!("Call `{}` in that file itself.", hook.command("pi-review"));
        Self::skip("may not pass the push on to pi-review", fix)
    }
}

/// The gaps in the way that `caller` runs this hook.
pub(crate) fn find(folder: &HookFolder, caller: &Caller, hook: Hook) -> Vec<Gap> {
    let Some(manager @ (Manager::PreCommit | Manager::Prek | Manager::Lefthook)) = caller.manager
    else {
        return in_script(folder, caller, hook);
    };
    let configuration = match read_configuration(&caller.file) {
        Ok(configuration) => configuration,
        Err(error) => {
            let fix = format!("Mend the file, because {}", error.cause());
            return vec![Gap::skip("cannot be checked", fix)];
        }
    };
    match (manager, hook) {
        (Manager::Lefthook, Hook::PreCommit) => {
            lefthook::at_commit(folder, &caller.file, &configuration)
        }
        (Manager::Lefthook, Hook::PrePush) => {
            lefthook::at_push(folder, &caller.file, &configuration)
        }
        (_, Hook::PrePush) => pre_commit::at_push(&configuration),
        _ => Vec::new(),
    }
}

fn in_script(folder: &HookFolder, caller: &Caller, hook: Hook) -> Vec<Gap> {
    match hook {
        Hook::PreCommit if folder.legacy_file(hook).is_some() => vec![Gap::weakness(
            "runs the review before the hook manager's hooks, formatters included",
            "Run `pi-review uninstall`, then `pi-review install`.",
        )],
        Hook::PrePush => shell::at_push(caller),
        _ => Vec::new(),
    }
}
