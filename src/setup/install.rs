//! Writing our hooks into a folder, with nothing of the user's lost.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::calls;
use super::folder::{HookFolder, Ownership, is_executable, is_present};
use super::hook::Hook;
use super::manager::Manager;
use super::script::{self, Authorship};
use crate::base::error::{Context, Error, Result};
use crate::base::files;

/// Keeps an ignored hook from turning up in a commit once it has moved.
pub(super) const IGNORE_ALL: &str = "# Written by `pi-review install`.\n*\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Installed {
    Written {
        file: PathBuf,
        /// Where the hook that was there, and that still runs first, is kept.
        earlier: Option<PathBuf>,
    },
    /// This file already calls pi-review.
    Already(PathBuf),
    /// The hook is not ours to write.
    LeftToUser,
}

enum Action {
    Write(PathBuf),
    Leave(Installed),
}

/// Writes these hooks, or none of them if one would cost the user a file.
pub(crate) fn install(folder: &HookFolder, hooks: &[Hook]) -> Result<Vec<(Hook, Installed)>> {
    let _lock = lock(folder);
    let ownership = folder.ownership()?;
    let mut actions = Vec::new();
    for &hook in hooks {
        actions.push((hook, choose_action(folder, ownership, hook)?));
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

fn choose_action(folder: &HookFolder, ownership: Ownership, hook: Hook) -> Result<Action> {
    let file = match ownership {
        Ownership::Private => writable_file(folder, hook),
        Ownership::Tracked | Ownership::Shared => None,
    };
    match (file, folder.caller(hook)) {
        (Some(file), _) if script::author_of(&file) == Authorship::Ours => Ok(Action::Write(file)),
        (Some(file), Some(caller)) if caller.file == file => {
            Ok(Action::Leave(Installed::Already(file)))
        }
        (Some(file), _) => {
            ensure_replaceable(folder, hook, &file)?;
            Ok(Action::Write(file))
        }
        (None, Some(caller)) => Ok(Action::Leave(Installed::Already(caller.file))),
        (None, None) => Ok(Action::Leave(Installed::LeftToUser)),
    }
}

/// Where our script for this hook goes, unless a manager's configuration must call us instead.
fn writable_file(folder: &HookFolder, hook: Hook) -> Option<PathBuf> {
    let file = folder.file(hook);
    match (hook, Manager::that_wrote(&file).or(folder.manager)) {
        // No manager knows post-index-change.
        (_, None) | (Hook::PostIndexChange, _) => Some(file),
        // pre-commit and prek tell their own hooks about only one ref of a push, but they hand a
        // plain script all of git's input.
        (Hook::PrePush, Some(manager)) if manager.runs_legacy_hooks() => {
            Some(folder.legacy_file(hook).unwrap_or(file))
        }
        (_, Some(_)) => None,
    }
}

fn ensure_replaceable(folder: &HookFolder, hook: Hook, file: &Path) -> Result<()> {
    let name = folder.shown(file);
    if script::author_of(file) == Authorship::Edited {
        let cause = format!("{name} was edited, and no longer runs pi-review");
        let hint = "Run `pi-review uninstall`, which sets that file aside, and install again.";
        return Err(Error::new(cause).with_hint(hint));
    }
    if let Some(kept) = folder.kept_hook(hook)
        && is_present(file)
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
    create_dir(&folder.path)?;
    if is_present(&file) && script::author_of(&file) == Authorship::Foreign {
        keep(folder, hook, &file)?;
    }
    let earlier = folder.kept_hook(hook);
    let program = std::env::current_exe().context("cannot find the pi-review program")?;
    let text = script::text(hook, &program.to_string_lossy(), earlier.is_some());
    if text == calls::read(&file) && is_executable(&file) {
        return Ok(Installed::Already(file));
    }
    files::write_atomic(&file, text)?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .context(format_args!("cannot make {} executable", file.display()))?;
    Ok(Installed::Written { file, earlier })
}

/// Moves the user's hook to where ours will run it from.
fn keep(folder: &HookFolder, hook: Hook, file: &Path) -> Result<()> {
    let kept_folder = folder.kept_folder();
    create_dir(&kept_folder)?;
    if folder.is_ignored(file)? {
        files::write_atomic(&kept_folder.join(".gitignore"), IGNORE_ALL)?;
    }
    rename(file, &kept_folder.join(hook.name()))
}

/// Keeps two installers from moving each other's files. Locking the folder itself leaves no file
/// behind.
pub(super) fn lock(folder: &HookFolder) -> Option<File> {
    let handle = File::open(&folder.path).ok()?;
    handle.lock().ok()?;
    Some(handle)
}

fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).context(format_args!("cannot create {}", path.display()))
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    let attempt = format!("cannot move {} to {}", from.display(), to.display());
    fs::rename(from, to).context(attempt)
}
