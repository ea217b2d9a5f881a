//! Writing our hooks into a folder and taking them out again, with nothing of the user's lost.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::callers::{self, Caller};
use super::folder::{HookFolder, Ownership, Slot, is_executable, is_present};
use super::hook::Hook;
use super::script::{self, Authorship};
use super::{git_config, hook_flags, worktrees};
use crate::base::error::{Context, Error, Result};
use crate::base::{files, ids};
use crate::git::Repo;

/// Keeps an ignored hook from turning up in a commit once it has moved.
const IGNORE_ALL: &str = "# Written by `pi-review install`.\n*\n";

/// The key in the clone's git configuration that lists the folders which we wrote to.
const FOLDERS_KEY: &str = "pi-review.hooksFolder";

pub(crate) enum Installed {
    Written {
        file: PathBuf,
        /// Where the hook that was there, and that still runs first, is kept.
        earlier: Option<PathBuf>,
    },
    /// Our script is there, just as we would write it.
    Unchanged(PathBuf),
    CalledBy(Caller),
    /// The hook is not ours to write.
    LeftToUser,
}

pub(crate) enum Removed {
    Deleted,
    Restored,
    /// The user had edited our hook, which is kept in this file.
    SetAside(PathBuf),
    /// Something else has taken the place of the earlier hook, which stays in this file.
    Displaced(PathBuf),
    /// The user wrote this call.
    StillCalledBy(Caller),
}

enum Action {
    Write(PathBuf),
    Leave(Installed),
}

/// Writes these hooks, or none of them if one would cost the user a file.
pub(crate) fn install(
    repo: &Repo,
    folder: &HookFolder,
    hooks: &[Hook],
) -> Result<Vec<(Hook, Installed)>> {
    let _lock = lock(folder);
    let ownership = folder.ownership()?;
    let mut actions = Vec::new();
    for &hook in hooks {
        actions.push((hook, choose_action(repo, folder, ownership, hook)?));
    }
    if actions
        .iter()
        .any(|(_, action)| matches!(action, Action::Write(_)))
    {
        remember_folder(repo, folder)?;
    }
    let mut results = Vec::new();
    for (hook, action) in actions {
        let result = match action {
            Action::Write(file) => write(folder, hook, file)?,
            Action::Leave(result) => result,
        };
        results.push((hook, result));
    }
    Ok(results)
}

fn choose_action(
    repo: &Repo,
    folder: &HookFolder,
    ownership: Ownership,
    hook: Hook,
) -> Result<Action> {
    let writable = match (ownership, folder.slot(hook)) {
        (Ownership::Private, Slot::Script(file)) => Some(file),
        _ => None,
    };
    if let Some(file) = &writable
        && script::author_of(file) == Authorship::Ours
    {
        return Ok(Action::Write(file.clone()));
    }
    if let Some(caller) = callers::trusted(folder, hook) {
        return Ok(Action::Leave(Installed::CalledBy(caller)));
    }
    folder.require_usable()?;
    let Some(file) = writable else {
        return Ok(Action::Leave(Installed::LeftToUser));
    };
    if is_present(&file) {
        ensure_replaceable(repo, folder, hook, &file)?;
    }
    Ok(Action::Write(file))
}

fn ensure_replaceable(repo: &Repo, folder: &HookFolder, hook: Hook, file: &Path) -> Result<()> {
    let name = folder.shown(file);
    if script::author_of(file) == Authorship::Edited {
        let cause = format!("{name} was edited, so it is not sure to run pi-review");
        let hint = "Run `pi-review uninstall`, which sets that file aside, and install again.";
        return Err(Error::new(cause).with_hint(hint));
    }
    // A second review would lack those flags, and so could send what they exclude.
    if hook == Hook::PreCommit && hook_flags::are_in_use(repo)? {
        let cause = format!("{name} has run pi-review with flags, in a way that we do not see");
        let hint = format!("Call pi-review in {name} itself, and keep that file executable.");
        return Err(Error::new(cause).with_hint(hint));
    }
    if let Some(kept) = folder.kept_hook(hook)
        && fs::read(file).ok() != fs::read(&kept).ok()
    {
        let kept = folder.shown(&kept);
        let cause = format!("{name} has replaced our hook, and {kept} holds the one before that");
        let hint = format!(
            "Move what you still need of {kept} into {name}, delete it, and install again."
        );
        return Err(Error::new(cause).with_hint(hint));
    }
    Ok(())
}

fn write(folder: &HookFolder, hook: Hook, file: PathBuf) -> Result<Installed> {
    fs_err::create_dir_all(&folder.path)?;
    if is_present(&file) && script::author_of(&file) == Authorship::Foreign {
        keep(folder, hook, &file)?;
    }
    let earlier = folder.kept_hook(hook);
    let program = std::env::current_exe().context("cannot find the pi-review program")?;
    let text = script::text(hook, &program.to_string_lossy(), earlier.is_some());
    if text == script::read(&file) && is_executable(&file) {
        return Ok(Installed::Unchanged(file));
    }
    files::write_atomic(&file, text)?;
    #[cfg(unix)]
    fs_err::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(Installed::Written { file, earlier })
}

/// Moves the user's hook to where ours will run it from.
fn keep(folder: &HookFolder, hook: Hook, file: &Path) -> Result<()> {
    let kept_folder = folder.kept_folder();
    fs_err::create_dir_all(&kept_folder)?;
    if folder.is_ignored(file)? {
        files::write_atomic(&kept_folder.join(".gitignore"), IGNORE_ALL)?;
    }
    Ok(fs_err::rename(file, kept_folder.join(hook.name()))?)
}

/// Notes where hooks were written, so that they are found after `core.hooksPath` has changed.
fn remember_folder(repo: &Repo, folder: &HookFolder) -> Result<()> {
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
    let current = HookFolder::of(repo)?;
    let mut steps = Vec::new();
    if current.ownership()? == Ownership::Private {
        steps.extend(remove_from(&current, hooks)?);
    }
    let mut visited = vec![current.path.clone()];
    for folder in former_folders(repo)? {
        if !visited.contains(&folder.path) && !folder.is_tracked()? {
            steps.extend(remove_from(&folder, hooks)?);
            visited.push(folder.path);
        }
    }
    for &hook in hooks {
        let callers = callers::all(&current, hook);
        steps.extend(callers.map(|caller| (hook, Removed::StillCalledBy(caller))));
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
            fs_err::rename(&file, &aside)?;
            steps.push(Removed::SetAside(aside));
        }
        Authorship::Ours => {
            fs_err::remove_file(&file)?;
            if kept.is_none() {
                steps.push(Removed::Deleted);
            }
        }
    }
    match kept {
        Some(kept) if is_present(&file) => steps.push(Removed::Displaced(kept)),
        Some(kept) => {
            fs_err::rename(&kept, &file)?;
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
        if path.is_symlink() || script::read(&path) == IGNORE_ALL {
            fs_err::remove_file(&path)?;
        } else if !is_present(&destination) {
            fs_err::rename(&path, &destination)?;
        }
    }
    // This fails, as it should, if anything is left.
    let _ = fs::remove_dir(kept_folder);
    Ok(())
}

/// Keeps two installers from moving each other's files. Locking the folder itself leaves no file
/// behind.
fn lock(folder: &HookFolder) -> Option<File> {
    folder.require_usable().ok()?;
    let handle = File::open(&folder.path).ok()?;
    handle.lock().ok()?;
    Some(handle)
}
