//! Making one installation serve every worktree.
//!
//! git looks for a relative `core.hooksPath` in each worktree. Unless that folder is tracked, a
//! linked worktree has no copy of it and runs no hooks at all. So `install` adds a conditional
//! include that points linked worktrees, future ones too, at the main worktree's folder. The user's
//! own setting stays as it is, and the main worktree can still be moved.

use std::path::{Path, PathBuf};

use super::folder::{HookFolder, Ownership};
use super::hook::Hook;
use super::manager::Manager;
use super::{callers, git_config};
use crate::base::error::Result;
use crate::git::Repo;

/// This condition holds in linked worktrees only, whose git directories are in `.git/worktrees`.
const INCLUDE_KEY: &str = "includeIf.gitdir:./worktrees/.path";

const INCLUDED_FILE: &str = "pi-review-worktrees.config";

/// The root of each worktree that is on disk, the main one first.
pub(super) fn roots(repo: &Repo) -> Result<Vec<PathBuf>> {
    Ok(repo
        .worktrees()?
        .into_iter()
        .map(|(root, _)| root)
        .collect())
}

/// Points linked worktrees at the main worktree's hooks if they need that, and returns that folder.
pub(crate) fn share_hooks(repo: &Repo) -> Result<Option<PathBuf>> {
    let Some(folder) = folder_to_share(repo)? else {
        stop_sharing_hooks(repo)?;
        return Ok(None);
    };
    let included = repo.common_dir.join(INCLUDED_FILE);
    let (file, path) = (included.to_string_lossy(), folder.to_string_lossy());
    git_config::change(&repo.root, &["--file", &file, "core.hooksPath", &path])?;
    if !is_included(repo)? {
        git_config::change(
            &repo.root,
            &["--local", "--add", INCLUDE_KEY, INCLUDED_FILE],
        )?;
    }
    Ok(Some(folder))
}

pub(super) fn stop_sharing_hooks(repo: &Repo) -> Result<()> {
    if is_included(repo)? {
        let args = ["--local", "--unset-all", INCLUDE_KEY, INCLUDED_FILE];
        git_config::change(&repo.root, &args)?;
    }
    let included = repo.common_dir.join(INCLUDED_FILE);
    if included.exists() {
        fs_err::remove_file(&included)?;
    }
    Ok(())
}

fn is_included(repo: &Repo) -> Result<bool> {
    let files = git_config::ask(&repo.root, &["config", "--local", "--get-all", INCLUDE_KEY])?;
    Ok(files.lines().any(|file| file == INCLUDED_FILE))
}

/// Whether linked worktrees are pointed at a folder that no longer is the right one.
pub(super) fn sharing_is_outdated(repo: &Repo) -> Result<bool> {
    if !is_included(repo)? {
        return Ok(false);
    }
    let included = repo.common_dir.join(INCLUDED_FILE);
    let args = [
        "config",
        "--file",
        &included.to_string_lossy(),
        "core.hooksPath",
    ];
    let shared = PathBuf::from(git_config::ask(&repo.root, &args)?);
    Ok(folder_to_share(repo)? != Some(shared))
}

fn folder_to_share(repo: &Repo) -> Result<Option<PathBuf>> {
    let roots = roots(repo)?;
    let Some((main, linked)) = roots.split_first() else {
        return Ok(None);
    };
    let is_main = main.join(".git").is_dir() || repo.git_dir == repo.common_dir;
    let setting = git_config::ask(main, &["config", "--type=path", "core.hooksPath"])?;
    if !is_main || setting.is_empty() || Path::new(&setting).is_absolute() {
        return Ok(None);
    }
    // A worktree that has hooks of its own must keep them.
    if linked
        .iter()
        .any(|root| root.join(&setting).is_dir() && !is_same(root, main, &setting))
    {
        return Ok(None);
    }
    // husky's hooks need the packages of the worktree that they run in, and it writes them again
    // when those are installed.
    let folder = HookFolder::of_worktree(repo, main)?;
    if folder.manager == Some(Manager::Husky)
        || folder.require_usable().is_err()
        || folder.ownership()? != Ownership::Private
    {
        return Ok(None);
    }
    Ok(Some(folder.path))
}

/// Whether a relative path, such as `../hooks`, leads to one folder from two worktrees.
fn is_same(root: &Path, other_root: &Path, relative: &str) -> bool {
    root.join(relative).canonicalize().ok() == other_root.join(relative).canonicalize().ok()
}

/// The worktrees in which a commit would not be reviewed.
pub(super) fn unreviewed(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut roots = roots(repo)?;
    roots.retain(|root| match HookFolder::of_worktree(repo, root) {
        Ok(folder) => callers::trusted(&folder, Hook::PreCommit).is_none(),
        Err(_) => true,
    });
    Ok(roots)
}
