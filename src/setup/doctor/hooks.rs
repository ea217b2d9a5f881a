//! Whether git's hooks reach pi-review.

use super::check::Check;
use crate::base::error::{Error, Result};
use crate::config::BlockAt;
use crate::git::Repo;
use crate::setup::callers::{self, Caller, Kind};
use crate::setup::folder::{HookFolder, Ownership, Slot, is_executable};
use crate::setup::hook::Hook;
use crate::setup::manager::Manager;
use crate::setup::script::{self, Authorship};
use crate::setup::{instructions, recipes, worktrees};

/// git's dry run starts the push gate, and jj must not add later edits to what that has checked.
const CHECKED_JJ_PUSH: &str = "git push --dry-run --force origin BOOKMARK && \
                               jj git push --ignore-working-copy --remote origin -b BOOKMARK";

pub(super) fn check(repo: &Repo, block_at: BlockAt) -> Result<Vec<Check>> {
    let folder = HookFolder::of(repo)?;
    let mut checks = Vec::new();
    for hook in Hook::ALL {
        if let Some(caller) = callers::trusted(&folder, hook) {
            checks.push(Check::good(hook.name(), caller.describe(hook)));
            checks.extend(check_path(&caller, hook));
        } else if hook == Hook::PrePush {
            checks.extend(check_missing_push_gate(&folder, block_at)?);
        } else if hook != Hook::PostIndexChange {
            checks.push(check_missing(&folder, hook, block_at)?);
        }
    }
    checks.extend(warnings(repo, &folder)?);
    Ok(checks)
}

/// What is amiss with hooks that are in place. `install` prints these too.
pub(crate) fn warnings(repo: &Repo, folder: &HookFolder) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    if let Some(caller) = callers::trusted(folder, Hook::PreCommit) {
        checks.extend(check_formatters(folder, &caller));
        checks.extend(check_worktrees(repo, folder)?);
    }
    checks.extend(check_lfs(folder));
    checks.extend(check_jj(folder));
    Ok(checks)
}

fn check_missing(folder: &HookFolder, hook: Hook, block_at: BlockAt) -> Result<Check> {
    let finding = format!("nothing {}", hook.purpose());
    let fix = fix_for(folder, hook, install_command(block_at, hook))?;
    Ok(match hook {
        Hook::PreCommit => Check::fault(hook.name(), Error::new(finding).with_hint(fix)),
        _ => Check::warning(hook.name(), finding, fix),
    })
}

/// The gate is wanted if commits are not to wait, or if the user has tried to set one up.
fn check_missing_push_gate(folder: &HookFolder, block_at: BlockAt) -> Result<Option<Check>> {
    let hook = Hook::PrePush;
    let mut finding = match callers::all(folder, hook).next() {
        None if block_at == BlockAt::Commit => return Ok(None),
        None => format!("nothing {}", hook.purpose()),
        Some(Caller { place, kind, .. }) => match kind {
            Kind::Manager(Manager::PreCommit | Manager::Prek) => {
                format!("{place} tells pi-review about only the first ref of a push")
            }
            _ => format!("{place} is not our script or recipe, and may not check every push"),
        },
    };
    if block_at == BlockAt::Push {
        finding += ", so commits wait for their review despite `block-at`";
    }
    let fix = fix_for(folder, hook, install_command(block_at, hook))?;
    Ok(Some(Check::warning(hook.name(), finding, fix)))
}

/// The `install` that adds this hook and leaves `block-at` as it is.
fn install_command(block_at: BlockAt, hook: Hook) -> &'static str {
    match (block_at, hook) {
        (BlockAt::Push, _) => "pi-review install --background",
        (BlockAt::Commit, Hook::PrePush) => "pi-review install --push",
        (BlockAt::Commit, _) => "pi-review install",
    }
}

fn fix_for(folder: &HookFolder, hook: Hook, install: &str) -> Result<String> {
    if let Err(error) = folder.require_usable() {
        return Ok(format!(
            "{}. {}",
            error.cause(),
            error.hint.unwrap_or_default()
        ));
    }
    Ok(match folder.slot(hook) {
        Slot::Managed(manager) if instructions::is_configured(folder, manager, hook) => {
            format!("Run `{}`.", manager.install_command())
        }
        Slot::Script(file)
            if !is_executable(&file) && callers::names_us(&script::read(&file), hook) =>
        {
            format!("Make {} executable.", folder.shown(&file))
        }
        Slot::Script(_) if folder.ownership()? == Ownership::Private => format!("Run `{install}`."),
        _ => format!("Run `{install}`, which prints what you must add."),
    })
}

/// Our own scripts know where the program is, and pre-commit and prek may install it. Any other
/// call by its bare name needs it on PATH.
fn check_path(caller: &Caller, hook: Hook) -> Option<Check> {
    let needs_path = match caller.kind {
        Kind::OurScript => false,
        Kind::Manager(Manager::PreCommit | Manager::Prek) => {
            caller.text.contains("entry: pi-review") && !caller.text.contains("pi-review @")
        }
        _ => !caller.text.contains("/pi-review"),
    };
    if hook.blocks().is_none() || !needs_path || which::which("pi-review").is_ok() {
        return None;
    }
    let error = Error::new(format!(
        "{} runs pi-review, which is not on PATH",
        caller.place
    ));
    let fix = "Add the folder that holds pi-review to PATH.";
    Some(Check::fault(hook.name(), error.with_hint(fix)))
}

/// A formatter that runs after the review changes what is committed.
fn check_formatters(folder: &HookFolder, caller: &Caller) -> Vec<Check> {
    let hook = Hook::PreCommit;
    let fixes = match caller.kind {
        Kind::Manager(Manager::Lefthook) => recipes::lefthook_pitfalls(&caller.text),
        Kind::OurScript | Kind::UsersScript if folder.legacy_file(hook).is_some() => {
            vec!["Run `pi-review uninstall`, then `pi-review install`."]
        }
        _ => Vec::new(),
    };
    let finding = format!(
        "{} lets a formatter change the commit after its review",
        caller.place
    );
    fixes
        .into_iter()
        .map(|fix| Check::warning(hook.name(), &finding, fix))
        .collect()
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

/// git lfs refuses to install its hooks where it finds one that it does not know.
fn check_lfs(folder: &HookFolder) -> Option<Check> {
    let uses_lfs = script::read(&folder.root.join(".gitattributes")).contains("filter=lfs");
    if !uses_lfs {
        return None;
    }
    let mut displaced = Vec::new();
    for hook in [Hook::PrePush, Hook::PostCommit, Hook::PostMerge] {
        let is_ours = script::author_of(&folder.file(hook)) != Authorship::Foreign;
        let earlier = folder.kept_hook(hook).map(|file| script::read(&file));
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

fn check_jj(folder: &HookFolder) -> Option<Check> {
    if !folder.root.join(".jj").is_dir() {
        return None;
    }
    let finding = "jj runs no git hooks, so its commits and `jj git push` are not checked";
    let fix = format!("With the push gate of `pi-review install --push`, use:\n{CHECKED_JJ_PUSH}");
    Some(Check::warning("jj", finding, fix))
}
