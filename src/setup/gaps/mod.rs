//! The ways in which a hook that names pi-review can still let unreviewed content through.

mod lefthook;
mod pre_commit;
mod shell;

use super::folder::{Caller, HookFolder};
use super::hook::Hook;
use super::manager::Manager;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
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
pub fn find(folder: &HookFolder, caller: &Caller, hook: Hook) -> Vec<Gap> {
    match (hook, caller.manager) {
        (Hook::PreCommit, Some(Manager::Lefthook)) => lefthook::at_commit(folder, &caller.file),
        (Hook::PreCommit, None) if folder.legacy_file(hook).is_some() => vec![Gap::weakness(
            "runs the review before the hook manager's hooks, formatters included",
            "Run `pi-review uninstall`, then `pi-review install`.",
        )],
        (Hook::PrePush, Some(Manager::Lefthook)) => lefthook::at_push(folder, &caller.file),
        (Hook::PrePush, Some(Manager::PreCommit | Manager::Prek)) => {
            pre_commit::at_push(&caller.file)
        }
        (Hook::PrePush, Some(Manager::Husky) | None) => shell::at_push(caller),
        _ => Vec::new(),
    }
}
