//! Whether git's hooks reach pi-review.

use std::path::PathBuf;

use super::Check;
use crate::base::error::{Error, Result};
use crate::config::BlockAt;
use crate::git::Repo;
use crate::setup::folder::{Caller, HookFolder, Ownership, is_executable};
use crate::setup::hook::Hook;
use crate::setup::manager::{self, Manager};
use crate::setup::script::{self, Authorship};
use crate::setup::{calls, gaps, worktrees};

pub(crate) fn check(repo: &Repo, block_at: BlockAt) -> Result<Vec<Check>> {
    let folder = HookFolder::of(repo)?;
    let mut checks = Vec::new();
    for hook in Hook::ALL {
        match folder.caller(hook) {
            Some(caller) => {
                let finding = format!("{} {}", folder.shown(&caller.file), hook.purpose());
                checks.push(Check::good(hook.name(), finding));
                checks.extend(check_path(&folder, &caller, hook));
            }
            None => checks.extend(check_missing(&folder, hook, block_at)?),
        }
    }
    checks.extend(warnings(repo, &folder)?);
    Ok(checks)
}

/// What is amiss with hooks that are in place. `install` prints these too.
pub(crate) fn warnings(repo: &Repo, folder: &HookFolder) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for hook in [Hook::PreCommit, Hook::PrePush] {
        let Some(caller) = folder.caller(hook) else {
            continue;
        };
        for gap in gaps::find(folder, &caller, hook) {
            let finding = format!("{} {}", folder.shown(&caller.file), gap.problem);
            checks.push(Check::warning(hook.name(), finding, gap.fix));
        }
    }
    if folder.caller(Hook::PreCommit).is_some() {
        checks.extend(check_worktrees(repo, folder)?);
    }
    checks.extend(check_range_script(folder));
    checks.extend(check_lfs(folder));
    Ok(checks)
}

fn check_missing(folder: &HookFolder, hook: Hook, block_at: BlockAt) -> Result<Option<Check>> {
    let is_wanted = match hook {
        Hook::PostIndexChange => false,
        Hook::PrePush => block_at == BlockAt::Push,
        _ => true,
    };
    if !is_wanted {
        return Ok(None);
    }
    let install = match block_at {
        BlockAt::Push => "pi-review install --background",
        BlockAt::Commit => "pi-review install",
    };
    let file = folder.file(hook);
    let fix = if !is_executable(&file) && calls::in_script(&file, &folder.root, hook) {
        format!("Make {} executable.", folder.shown(&file))
    } else if folder.manager.is_some() || folder.ownership()? != Ownership::Private {
        format!("Run `{install}`, which prints anything that you must add.")
    } else {
        format!("Run `{install}`.")
    };
    let finding = format!("nothing {}", hook.purpose());
    Ok(Some(match hook {
        Hook::PreCommit => Check::fault(hook.name(), Error::new(finding).with_hint(fix)),
        Hook::PrePush => {
            let finding = format!("{finding}, so commits wait for their review despite `block-at`");
            Check::warning(hook.name(), finding, fix)
        }
        _ => Check::warning(hook.name(), finding, fix),
    }))
}

/// Our own scripts know where the program is, and a manager may install it. Any other call needs
/// it on PATH.
fn check_path(folder: &HookFolder, caller: &Caller, hook: Hook) -> Option<Check> {
    if hook.blocks().is_none()
        || script::author_of(&caller.file) != Authorship::Foreign
        || !calls::needs_path(&calls::read(&caller.file))
        || manager::installs_us(&caller.file, hook)
        || which::which("pi-review").is_ok()
    {
        return None;
    }
    let name = folder.shown(&caller.file);
    let error = Error::new(format!("{name} runs pi-review, which is not on PATH"));
    let fix = "Add the folder that holds pi-review to PATH.";
    Some(Check::fault(hook.name(), error.with_hint(fix)))
}

fn check_worktrees(repo: &Repo, folder: &HookFolder) -> Result<Vec<Check>> {
    if worktrees::sharing_is_outdated(repo)? {
        let finding = "linked worktrees take their hooks from a former folder";
        let fix = "Run `pi-review install` again.";
        return Ok(vec![Check::warning("worktrees", finding, fix)]);
    }
    let fix = if folder.manager == Some(Manager::Husky) {
        "Run `npx husky` there, as in every new worktree: git does not track husky's hooks."
    } else {
        "Run `pi-review install` there."
    };
    let mut checks = Vec::new();
    for root in worktrees::unreviewed(repo)? {
        let finding = format!("nothing reviews the commits in {}", root.display());
        checks.push(Check::warning("worktrees", finding, fix));
    }
    Ok(checks)
}

/// The scripts that run at a push, besides ours.
fn pre_push_scripts(folder: &HookFolder) -> Vec<PathBuf> {
    let mut scripts = vec![folder.file(Hook::PrePush)];
    scripts.extend(folder.legacy_file(Hook::PrePush));
    scripts.extend(folder.kept_hook(Hook::PrePush));
    if folder.manager == Some(Manager::Husky) {
        scripts.push(folder.configuration(Manager::Husky, Hook::PrePush));
    }
    scripts
}

fn check_range_script(folder: &HookFolder) -> Option<Check> {
    let scripts = pre_push_scripts(folder);
    let script = scripts
        .iter()
        .find(|script| calls::reviews_ranges(script))?;
    let name = folder.shown(script);
    let finding =
        format!("{name} reviews ranges itself, which can block you for other people's commits");
    let fix = "Delete that loop, or the file. `pi-review install --push` does the job.";
    Some(Check::warning("pre-push", finding, fix))
}

/// git lfs refuses to install its hooks where it finds one that it does not know.
fn check_lfs(folder: &HookFolder) -> Option<Check> {
    let uses_lfs = calls::read(&folder.root.join(".gitattributes")).contains("filter=lfs");
    if !uses_lfs {
        return None;
    }
    let mut displaced = Vec::new();
    for hook in [Hook::PrePush, Hook::PostCommit, Hook::PostMerge] {
        let is_ours = script::author_of(&folder.file(hook)) != Authorship::Foreign;
        let earlier = folder.kept_hook(hook).map(|file| calls::read(&file));
        if is_ours && !earlier.unwrap_or_default().contains("lfs") {
            displaced.push(hook.name());
        }
    }
    if displaced.is_empty() {
        return None;
    }
    let finding = format!(
        "its hooks are missing where ours are: {}",
        displaced.join(", ")
    );
    let fix = "Run `pi-review uninstall`, then `git lfs install`, and install pi-review again.";
    Some(Check::warning("git lfs", finding, fix))
}
