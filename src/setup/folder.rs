//! The folder that git takes hooks from: whose it is, and where each hook's call belongs.

use std::path::{Path, PathBuf};

use super::git_config;
use super::hook::Hook;
use super::manager::Manager;
use super::script::KEPT_SUFFIX;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::git::Repo;

/// Who else would feel a change to the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ownership {
    Private,
    /// It holds files that are under version control.
    Tracked,
    /// Other repositories take their hooks from it.
    Shared,
}

pub(crate) struct HookFolder {
    pub path: PathBuf,
    /// The root of the worktree whose hooks these are.
    pub root: PathBuf,
    pub(super) manager: Option<Manager>,
    common_dir: PathBuf,
}

/// Where the call of pi-review for one hook belongs.
pub(super) enum Slot {
    Script(PathBuf),
    /// In this manager's own files, which are not ours to write.
    Managed(Manager),
}

impl HookFolder {
    pub(crate) fn of(repo: &Repo) -> Result<Self> {
        Self::of_worktree(repo, &repo.root)
    }

    /// The folder that serves any one of the repository's worktrees.
    pub(super) fn of_worktree(repo: &Repo, root: &Path) -> Result<Self> {
        let answer = git_config::ask_paths(root, &["rev-parse", "--git-path", "hooks"])?;
        let Some(named) = answer.first() else {
            return Err(Error::new("git did not say where its hooks are"));
        };
        Ok(Self::at(repo, root, named))
    }

    /// The folder that git uses when `core.hooksPath` is not set.
    pub(crate) fn default_of(repo: &Repo) -> Self {
        Self::at(repo, &repo.root, &repo.common_dir.join("hooks"))
    }

    /// A folder of hooks, whether or not git uses it now. A relative path starts at `root`.
    pub(super) fn at(repo: &Repo, root: &Path, path: &Path) -> Self {
        let path = resolve_links(&root.join(path));
        Self {
            manager: manager_of(&path),
            path,
            root: resolve_links(root),
            common_dir: resolve_links(&repo.common_dir),
        }
    }

    /// Fails where the user has switched the folder off, as with `core.hooksPath=/dev/null`.
    pub(super) fn require_usable(&self) -> Result<()> {
        if self.path.is_dir() || !self.path.exists() {
            return Ok(());
        }
        let path = self.path.display();
        let hint = "Remove the setting that `git config --show-origin core.hooksPath` shows.";
        Err(Error::new(format!(
            "git finds no hooks in {path}, which is not a folder"
        ))
        .with_hint(hint))
    }

    pub(super) fn ownership(&self) -> Result<Ownership> {
        if self.path.starts_with(&self.common_dir) {
            return Ok(Ownership::Private);
        }
        if self.is_tracked()? {
            return Ok(Ownership::Tracked);
        }
        let setting = git_config::ask(&self.root, &["config", "--show-scope", "core.hooksPath"])?;
        let chosen_here = setting.starts_with("local") || setting.starts_with("worktree");
        if chosen_here || self.path.starts_with(&self.root) {
            Ok(Ownership::Private)
        } else {
            Ok(Ownership::Shared)
        }
    }

    pub(super) fn is_tracked(&self) -> Result<bool> {
        if !self.path.is_dir() || self.path.starts_with(&self.common_dir) {
            return Ok(false);
        }
        Ok(!git_config::ask(&self.path, &["ls-files"])?.is_empty())
    }

    pub(super) fn is_ignored(&self, file: &Path) -> Result<bool> {
        if self.path.starts_with(&self.common_dir) {
            return Ok(false);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let list_ignored = ["ls-files", "--others", "--ignored", "--exclude-standard"];
        let args = [&list_ignored[..], &["--", &name]].concat();
        Ok(!git_config::ask(&self.path, &args)?.is_empty())
    }

    pub(super) fn file(&self, hook: Hook) -> PathBuf {
        self.path.join(hook.name())
    }

    /// The hook that pre-commit or prek runs before its own, if one of them wrote this hook.
    pub(super) fn legacy_file(&self, hook: Hook) -> Option<PathBuf> {
        let file = self.file(hook);
        if Manager::that_wrote(&file).is_some_and(Manager::runs_legacy_hooks) {
            Some(file.with_extension("legacy"))
        } else {
            None
        }
    }

    /// The plain script that gets git's arguments and input for this hook.
    pub(super) fn script(&self, hook: Hook) -> PathBuf {
        self.legacy_file(hook).unwrap_or_else(|| self.file(hook))
    }

    /// The manager that git starts for this hook.
    pub(super) fn manager_running(&self, hook: Hook) -> Option<Manager> {
        let file = self.file(hook);
        match self.manager {
            _ if !is_executable(&file) => None,
            Some(Manager::Husky) => Some(Manager::Husky),
            _ => Manager::that_wrote(&file),
        }
    }

    pub(super) fn slot(&self, hook: Hook) -> Slot {
        match (hook, Manager::that_wrote(&self.file(hook)).or(self.manager)) {
            // No manager knows post-index-change.
            (_, None) | (Hook::PostIndexChange, _) => Slot::Script(self.file(hook)),
            // pre-commit and prek tell their own hooks about only one ref of a push, but they hand
            // a plain script all of git's input.
            (Hook::PrePush, Some(manager)) if manager.runs_legacy_hooks() => {
                Slot::Script(self.script(hook))
            }
            (_, Some(manager)) => Slot::Managed(manager),
        }
    }

    /// The folder for the hooks that ours replaced. It is at the same depth as this one, so their
    /// relative paths and links still hold.
    pub(super) fn kept_folder(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(KEPT_SUFFIX);
        path.into()
    }

    /// The earlier hook that ours replaced, if there is one.
    pub(super) fn kept_hook(&self, hook: Hook) -> Option<PathBuf> {
        let kept = self.kept_folder().join(hook.name());
        if is_present(&kept) && !self.mirrors(&kept, hook) {
            Some(kept)
        } else {
            None
        }
    }

    /// Our scripts give a kept hook a link to each of its former neighbours, `pre-push` among them.
    /// Such a link is not itself a kept hook.
    fn mirrors(&self, kept: &Path, hook: Hook) -> bool {
        let Ok(target) = kept.read_link() else {
            return false;
        };
        let name = self.path.file_name().unwrap_or_default();
        target == Path::new("..").join(name).join(hook.name())
            || self.file(hook).read_link().is_ok_and(|same| same == target)
    }

    /// A path as short as it can be said from the repository's root.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.root).unwrap_or(path);
        short.display().to_string()
    }

    /// The manager's configuration that exists, or else the usual one.
    pub(super) fn configuration(&self, manager: Manager, hook: Hook) -> PathBuf {
        let files = manager.configurations(&self.root, &self.path, hook);
        let existing = files.iter().find(|file| file.exists());
        existing.unwrap_or(&files[0]).clone()
    }
}

fn manager_of(folder: &Path) -> Option<Manager> {
    if folder.ends_with(".husky/_") || folder.ends_with(".husky") {
        return Some(Manager::Husky);
    }
    Hook::STANDARD
        .iter()
        .find_map(|hook| Manager::that_wrote(&folder.join(hook.name())))
}

/// A loop of links stays as it is. git cannot run hooks from it either.
fn resolve_links(path: &Path) -> PathBuf {
    paths::resolve(path).unwrap_or_else(|_| path.into())
}

/// Unlike `Path::exists`, this is true of a link that leads nowhere.
pub(super) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(super) fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}
