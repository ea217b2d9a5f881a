//! Taking our hooks out again, and putting back what they replaced.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{HookFolder, Ownership, is_present};
use super::hook::Hook;
use super::install::{IGNORE_ALL, lock, rename};
use super::script::{self, Authorship};
use super::{calls, git_config, worktrees};
use crate::base::error::{Context, Result};
use crate::base::ids;
use crate::git::Repo;

/// The key in the clone's git configuration that lists the folders which we wrote to.
const FOLDERS_KEY: &str = "pi-review.hooksFolder";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Removed {
    Deleted,
    Restored,
    /// The user had edited our hook, which is kept in this file.
    SetAside(PathBuf),
    /// Something else has taken the place of the earlier hook, which stays in this file.
    Displaced(PathBuf),
    /// The user wrote this call.
    StillCalledBy(PathBuf),
}

/// Notes where hooks were written, so that they are found after `core.hooksPath` has changed.
pub(crate) fn remember_folder(repo: &Repo, folder: &HookFolder) -> Result<()> {
    // A relative name still holds after the repository has been moved or copied.
    let name = folder.shown(&folder.path);
    if folder.path == HookFolder::default_of(repo).path || remembered_folders(repo)?.contains(&name)
    {
        return Ok(());
    }
    git_config::change(&repo.root, &["--local", "--add", FOLDERS_KEY, &name])
}

fn remembered_folders(repo: &Repo) -> Result<Vec<String>> {
    let args = ["config", "--local", "--get-all", FOLDERS_KEY];
    let names = git_config::ask(&repo.root, &args)?;
    Ok(names.lines().map(String::from).collect())
}

/// Removes these hooks from the folder that git uses now, and from those that it used before.
pub(crate) fn uninstall(repo: &Repo, hooks: &[Hook]) -> Result<Vec<(Hook, Removed)>> {
    // There is no current folder where the user has switched hooks off.
    let current = HookFolder::of(repo).ok();
    let mut steps = Vec::new();
    if let Some(folder) = &current
        && folder.ownership()? == Ownership::Private
    {
        steps.extend(remove_from(folder, hooks)?);
    }
    let mut visited = Vec::from_iter(current.iter().map(|folder| folder.path.clone()));
    for folder in former_folders(repo)? {
        if !visited.contains(&folder.path) && !folder.is_tracked()? {
            steps.extend(remove_from(&folder, hooks)?);
            visited.push(folder.path);
        }
    }
    if let Some(folder) = &current {
        for &hook in hooks {
            if let Some(caller) = folder.caller(hook) {
                steps.push((hook, Removed::StillCalledBy(caller.file)));
            }
        }
    }
    if hooks == Hook::ALL {
        worktrees::stop_sharing_hooks(repo)?;
        if !remembered_folders(repo)?.is_empty() {
            git_config::change(&repo.root, &["--local", "--unset-all", FOLDERS_KEY])?;
        }
    }
    Ok(steps)
}

fn former_folders(repo: &Repo) -> Result<Vec<HookFolder>> {
    let mut folders = vec![HookFolder::default_of(repo)];
    for name in remembered_folders(repo)? {
        for root in worktrees::roots(repo)? {
            folders.push(HookFolder::at(repo, &root, Path::new(&name)));
        }
    }
    Ok(folders)
}

fn remove_from(folder: &HookFolder, hooks: &[Hook]) -> Result<Vec<(Hook, Removed)>> {
    let _lock = lock(folder);
    let mut steps = Vec::new();
    for &hook in hooks {
        for step in remove_hook(folder, hook)? {
            steps.push((hook, step));
        }
    }
    clear_kept_folder(folder)?;
    Ok(steps)
}

fn remove_hook(folder: &HookFolder, hook: Hook) -> Result<Vec<Removed>> {
    let kept = folder.kept_hook(hook);
    let file = find_our_script(folder, hook).unwrap_or_else(|| folder.file(hook));
    let mut steps = Vec::new();
    match script::author_of(&file) {
        _ if file.is_symlink() => {}
        Authorship::Foreign => {}
        Authorship::Edited => {
            let aside = file.with_extension(format!("edited-{}", ids::short(&ids::random(), 6)));
            rename(&file, &aside)?;
            steps.push(Removed::SetAside(aside));
        }
        Authorship::Ours => {
            remove_file(&file)?;
            if kept.is_none() {
                steps.push(Removed::Deleted);
            }
        }
    }
    match kept {
        Some(kept) if is_present(&file) => steps.push(Removed::Displaced(kept)),
        Some(kept) => {
            rename(&kept, &file)?;
            steps.push(Removed::Restored);
        }
        None => {}
    }
    Ok(steps)
}

/// A hook manager that came later has renamed our script.
fn find_our_script(folder: &HookFolder, hook: Hook) -> Option<PathBuf> {
    let file = folder.file(hook);
    ["", "legacy", "old"]
        .map(|extension| file.with_extension(extension))
        .into_iter()
        .find(|file| !file.is_symlink() && script::author_of(file) != Authorship::Foreign)
}

/// Once the folder keeps no hook, this drops its links and brings back whatever the hooks wrote
/// beside themselves.
fn clear_kept_folder(folder: &HookFolder) -> Result<()> {
    if Hook::ALL
        .iter()
        .any(|&hook| folder.kept_hook(hook).is_some())
    {
        return Ok(());
    }
    let kept_folder = folder.kept_folder();
    let Ok(entries) = fs::read_dir(&kept_folder) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let path = entry.path();
        let destination = folder.path.join(entry.file_name());
        if path.is_symlink() || calls::read(&path) == IGNORE_ALL {
            remove_file(&path)?;
        } else if !is_present(&destination) {
            rename(&path, &destination)?;
        }
    }
    // This fails, as it should, if anything is left.
    let _ = fs::remove_dir(kept_folder);
    Ok(())
}

fn remove_file(path: &Path) -> Result<()> {
    fs::remove_file(path).context(format_args!("cannot remove {}", path.display()))
}
