//! The folder that git takes hooks from: whose it is, and which of its hooks reach pi-review.

use std::path::{Path, PathBuf};

use super::hook::Hook;
use super::manager::Manager;
use super::script::KEPT_SUFFIX;
use super::{calls, git_config};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::git::Repo;

/// Who else would feel a change to the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ownership {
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
    pub manager: Option<Manager>,
    common_dir: PathBuf,
}

/// The file through which a hook reaches pi-review.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Caller {
    pub file: PathBuf,
    /// The manager whose configuration the file is. `None` for a script that runs as a hook.
    pub manager: Option<Manager>,
}

impl HookFolder {
    pub(crate) fn of(repo: &Repo) -> Result<Self> {
        Self::of_worktree(repo, &repo.root)
    }

    /// The folder that serves any one of the repository's worktrees.
    pub(crate) fn of_worktree(repo: &Repo, root: &Path) -> Result<Self> {
        let answer = git_config::ask_paths(root, &["rev-parse", "--git-path", "hooks"])?;
        let Some(named) = answer.first() else {
            return Err(Error::new("git did not say where its hooks are"));
        };
        let folder = Self::at(repo, root, named);
        if folder.path.exists() && !folder.path.is_dir() {
            let named = named.display();
            let cause = format!("git runs no hooks here, because {named} is not a folder");
            let hint = "Remove the setting that `git config --show-origin core.hooksPath` shows.";
            return Err(Error::new(cause).with_hint(hint));
        }
        Ok(folder)
    }

    /// The folder that git uses when `core.hooksPath` is not set.
    pub(crate) fn default_of(repo: &Repo) -> Self {
        Self::at(repo, &repo.root, &repo.common_dir.join("hooks"))
    }

    /// A folder of hooks, whether or not git uses it now. A relative path starts at `root`.
    pub(crate) fn at(repo: &Repo, root: &Path, path: &Path) -> Self {
        let path = resolve_links(&root.join(path));
        Self {
            manager: manager_of(&path),
            path,
            root: resolve_links(root),
            common_dir: resolve_links(&repo.common_dir),
        }
    }

    pub(crate) fn ownership(&self) -> Result<Ownership> {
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

    pub(crate) fn is_tracked(&self) -> Result<bool> {
        if !self.path.is_dir() || self.path.starts_with(&self.common_dir) {
            return Ok(false);
        }
        Ok(!git_config::ask(&self.path, &["ls-files"])?.is_empty())
    }

    pub(crate) fn is_ignored(&self, file: &Path) -> Result<bool> {
        if self.path.starts_with(&self.common_dir) {
            return Ok(false);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let list_ignored = ["ls-files", "--others", "--ignored", "--exclude-standard"];
        let args = [&list_ignored[..], &["--", &name]].concat();
        Ok(!git_config::ask(&self.path, &args)?.is_empty())
    }

    pub(crate) fn file(&self, hook: Hook) -> PathBuf {
        self.path.join(hook.name())
    }

    /// The hook that pre-commit or prek runs before its own, if one of them wrote this hook.
    pub(crate) fn legacy_file(&self, hook: Hook) -> Option<PathBuf> {
        let file = self.file(hook);
        if Manager::that_wrote(&file).is_some_and(Manager::runs_legacy_hooks) {
            Some(file.with_extension("legacy"))
        } else {
            None
        }
    }

    /// The folder for the hooks that ours replaced. It is at the same depth as this one, so their
    /// relative paths and links still hold.
    pub(crate) fn kept_folder(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(KEPT_SUFFIX);
        path.into()
    }

    /// The earlier hook that ours replaced, if there is one.
    pub(crate) fn kept_hook(&self, hook: Hook) -> Option<PathBuf> {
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

    /// How this hook reaches pi-review, if git runs it and it does.
    pub(crate) fn caller(&self, hook: Hook) -> Option<Caller> {
        let file = self.file(hook);
        if !is_executable(&file) {
            return None;
        }
        let configured = self.configured_caller(hook);
        let scripted = self.scripted_caller(hook);
        // Only a script is told every ref of a push, so there it is the better answer.
        if hook == Hook::PrePush {
            scripted.or(configured)
        } else {
            configured.or(scripted)
        }
    }

    fn configured_caller(&self, hook: Hook) -> Option<Caller> {
        let manager = match self.manager {
            Some(Manager::Husky) => Manager::Husky,
            _ => Manager::that_wrote(&self.file(hook))?,
        };
        Some(Caller {
            file: self.configuration_calling(manager, hook)?,
            manager: Some(manager),
        })
    }

    fn scripted_caller(&self, hook: Hook) -> Option<Caller> {
        let file = self.legacy_file(hook).unwrap_or_else(|| self.file(hook));
        if !is_executable(&file) || !calls::in_script(&file, &self.root, hook) {
            return None;
        }
        Some(Caller {
            file,
            manager: None,
        })
    }

    /// The manager's configuration that names pi-review for this hook, installed or not.
    pub(crate) fn configuration_calling(&self, manager: Manager, hook: Hook) -> Option<PathBuf> {
        let files = manager.configurations(&self.root, &self.path, hook);
        files
            .into_iter()
            .find(|file| calls::in_script(file, &self.root, hook))
    }

    /// The manager's configuration that exists, or else the usual one.
    pub(crate) fn configuration(&self, manager: Manager, hook: Hook) -> PathBuf {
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
pub(crate) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(crate) fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}
