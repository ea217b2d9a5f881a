//! Putting pi-review into a repository's hooks, and checking that it can work there.

pub mod agents;
mod calls;
pub mod doctor;
pub mod folder;
pub mod gaps;
mod git_config;
pub mod hook;
pub mod hook_flags;
pub mod install;
pub mod manager;
pub mod recipes;
mod script;
pub mod uninstall;
pub mod worktrees;

use crate::git::Repo;
use folder::HookFolder;
use hook::Hook;

/// Whether a `git push` from this worktree runs `pi-review push` and obeys it.
///
/// A commit is let through unreviewed on the strength of this answer, so any doubt means no. It
/// costs one git call.
pub fn pre_push_calls_us(repo: &Repo) -> bool {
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
