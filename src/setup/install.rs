//! Writing our hooks into a folder and taking them out again, with nothing of the user's lost.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::calls;
use super::folder::{HookFolder, Reach, is_executable};
use super::hook::Hook;
use super::script::{self, Authorship};
use crate::base::error::{Context, Error, Result};
use crate::base::{files, ids};

/// Keeps a private hook from turning up in a commit once it has moved.
const IGNORE_ALL: &str = "# Written by `pi-review install`.\n*\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Installed {
    /// `earlier` is where the hook that was there, and that still runs first, is kept.
    Written { earlier: Option<PathBuf> },
    /// This file already calls pi-review.
    Already(PathBuf),
    /// The hook is not ours to write.
    LeftToUser,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Removed {
    Deleted,
    Restored,
    /// The user had edited our hook, which is kept in this file.
    SetAside(PathBuf),
    /// Something else has taken the place of the earlier hook, which stays in this file.
    Displaced(PathBuf),
    /// The user wrote this call.
    StillCalledBy(PathBuf),
}

pub fn install(folder: &HookFolder, hooks: &[Hook]) -> Result<Vec<(Hook, Installed)>> {
    // No hook manager knows post-index-change, so that one is always ours to write.
    let may_write = |hook| {
        folder.reach == Reach::Private
            && (folder.manager.is_none() || hook == Hook::PostIndexChange)
    };
    let _turn = take_turn(folder);
    let is_ours = |hook| script::authorship(&calls::read(&folder.file(hook))) == Authorship::Ours;
    let plan: Vec<_> = (hooks.iter().copied())
        .map(|hook| match folder.caller(hook) {
            _ if may_write(hook) && is_ours(hook) => (hook, None),
            Some(caller) => (hook, Some(Installed::Already(caller))),
            None => (hook, (!may_write(hook)).then_some(Installed::LeftToUser)),
        })
        .collect();
    for (hook, _) in plan
        .iter()
        .filter(|(hook, settled)| settled.is_none() && !is_ours(*hook))
    {
        ensure_replaceable(folder, *hook)?;
    }
    plan.into_iter()
        .map(|(hook, settled)| Ok((hook, settled.map_or_else(|| write(folder, hook), Ok)?)))
        .collect()
}

fn ensure_replaceable(folder: &HookFolder, hook: Hook) -> Result<()> {
    let (file, kept) = (folder.file(hook), folder.kept().join(hook.name()));
    let (shown, shown_kept) = (folder.shown(&file), folder.shown(&kept));
    if script::authorship(&calls::read(&file)) == Authorship::Edited {
        return Err(
            Error::new(format!("{shown} was edited, and no longer runs pi-review")).with_hint(
                "Run `pi-review uninstall`, which sets that file aside, and install again.",
            ),
        );
    }
    if is_there(&file) && is_there(&kept) && fs::read(&file).ok() != fs::read(&kept).ok() {
        return Err(Error::new(format!(
            "{shown} has replaced our hook, and {shown_kept} holds the one before that"
        ))
        .with_hint(format!(
            "Move what you still need of {shown_kept} into {shown}, delete it, and install again."
        )));
    }
    Ok(())
}

fn write(folder: &HookFolder, hook: Hook) -> Result<Installed> {
    let (file, kept) = (folder.file(hook), folder.kept().join(hook.name()));
    let present = calls::read(&file);
    create_dir(&folder.path)?;
    if is_there(&file) && script::authorship(&present) == Authorship::Foreign {
        create_dir(&folder.kept())?;
        if folder.is_ignored(hook)? {
            files::write_atomic(&folder.kept().join(".gitignore"), IGNORE_ALL)?;
        }
        rename(&file, &kept)?;
    }
    let earlier = is_there(&kept).then_some(kept);
    let program = std::env::current_exe().context("cannot find the pi-review program")?;
    let text = script::text(hook, &program.to_string_lossy(), earlier.is_some());
    if text == present && is_executable(&file) {
        return Ok(Installed::Already(file));
    }
    files::write_atomic(&file, text)?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .context(format_args!("cannot make {} executable", file.display()))?;
    Ok(Installed::Written { earlier })
}

pub fn uninstall(folder: &HookFolder, hooks: &[Hook]) -> Result<Vec<(Hook, Removed)>> {
    let _turn = take_turn(folder);
    let mut steps = Vec::new();
    if folder.reach == Reach::Private {
        for &hook in hooks {
            steps.extend(remove(folder, hook)?.into_iter().map(|step| (hook, step)));
        }
        clear_kept_folder(folder)?;
    }
    steps.extend(
        hooks
            .iter()
            .filter_map(|&hook| Some((hook, Removed::StillCalledBy(folder.caller(hook)?)))),
    );
    Ok(steps)
}

fn remove(folder: &HookFolder, hook: Hook) -> Result<Vec<Removed>> {
    let (file, kept) = (folder.file(hook), folder.kept().join(hook.name()));
    // A hook manager that came later has renamed ours.
    let places = [
        file.clone(),
        file.with_extension("legacy"),
        file.with_extension("old"),
    ];
    let mut authored = places
        .into_iter()
        .map(|place| (script::authorship(&calls::read(&place)), place));
    let found = authored
        .find(|(authorship, place)| *authorship != Authorship::Foreign && !place.is_symlink());

    let mut steps = Vec::new();
    match &found {
        Some((Authorship::Edited, place)) => {
            let aside = file.with_extension(format!("edited-{}", ids::short(&ids::random(), 6)));
            rename(place, &aside)?;
            steps.push(Removed::SetAside(aside));
        }
        Some((_, place)) => {
            fs::remove_file(place).context(format_args!("cannot remove {}", place.display()))?;
            steps.extend((!is_there(&kept)).then_some(Removed::Deleted));
        }
        None => {}
    }
    let place = found.map_or(file, |(_, place)| place);
    if is_there(&kept) && is_there(&place) {
        steps.push(Removed::Displaced(kept));
    } else if is_there(&kept) {
        rename(&kept, &place)?;
        steps.push(Removed::Restored);
    }
    Ok(steps)
}

/// Once it keeps no hook: drops the links to neighbours, and brings back what the hooks wrote beside themselves.
fn clear_kept_folder(folder: &HookFolder) -> Result<()> {
    let kept = folder.kept();
    if Hook::ALL
        .iter()
        .any(|hook| is_there(&kept.join(hook.name())))
    {
        return Ok(());
    }
    for entry in fs::read_dir(&kept).into_iter().flatten().flatten() {
        let (path, home) = (entry.path(), folder.path.join(entry.file_name()));
        if path.is_symlink() || calls::read(&path) == IGNORE_ALL {
            fs::remove_file(&path).context(format_args!("cannot remove {}", path.display()))?;
        } else if !is_there(&home) {
            rename(&path, &home)?;
        }
    }
    // This fails, as it should, if anything is left.
    let _ = fs::remove_dir(kept);
    Ok(())
}

/// Keeps two installers from moving each other's files. Locking the folder itself leaves no file behind.
fn take_turn(folder: &HookFolder) -> Option<File> {
    File::open(&folder.path)
        .ok()
        .filter(|folder| folder.lock().is_ok())
}

/// Unlike `exists`, true of a link that leads nowhere.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).context(format_args!("cannot create {}", path.display()))
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).context(format_args!(
        "cannot move {} to {}",
        from.display(),
        to.display()
    ))
}
