//! Putting pi-review into a repository's hooks, and checking that it can work there.

pub(crate) mod agents;
mod calls;
pub(crate) mod doctor;
pub(crate) mod folder;
pub(crate) mod gaps;
mod git_config;
pub(crate) mod hook;
pub(crate) mod hook_flags;
pub(crate) mod install;
pub(crate) mod manager;
pub(crate) mod recipes;
mod script;
pub(crate) mod uninstall;
pub(crate) mod worktrees;

use crate::git::Repo;
use folder::HookFolder;
use hook::Hook;

/// Whether a `git push` from this worktree runs `pi-review push` and obeys it.
///
/// A commit is let through unreviewed on the strength of this answer, so any doubt means no. It
/// costs one git call.
pub(crate) fn pre_push_calls_us(repo: &Repo) -> bool {
    let Ok(folder) = HookFolder::of(repo) else {
        return false;
    };
    let Some(caller) = folder.caller(Hook::PrePush) else {
        return false;
    };
    let gaps = gaps::find(&folder, &caller, Hook::PrePush);
    tracing::debug!(?caller, ?gaps, "looked for the push gate");
    gaps.iter().all(|gap| !gap.may_skip_us)
}
