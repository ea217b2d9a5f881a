//! The user's own folders and environment.

use std::env;
use std::path::{Path, PathBuf};

use super::error::{Error, Result};

/// A variable's value. An empty variable is unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// pre-commit and prek both set this variable for their hooks.
pub(crate) fn under_pre_commit() -> bool {
    variable("PRE_COMMIT").is_some()
}

pub(crate) fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("there is no home folder").with_hint("Set HOME."))
}

/// Replaces a leading `~`, for a path that no shell has seen.
pub(crate) fn expand_tilde(path: &Path) -> Result<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Ok(home()?.join(rest)),
        Err(_) => Ok(path.into()),
    }
}

/// Holds `config.toml`.
pub(crate) fn config() -> Result<PathBuf> {
    ours_under("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Holds what belongs to no repository, such as the agent gate's switch.
pub(crate) fn state() -> Result<PathBuf> {
    ours_under("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state")
}

/// Claude Code's folder of settings.
pub(crate) fn claude() -> Result<PathBuf> {
    named_or_in_home("CLAUDE_CONFIG_DIR", ".claude")
}

/// Another program's folder, which a variable can move.
pub(crate) fn named_or_in_home(name: &str, in_home: &str) -> Result<PathBuf> {
    match variable(name) {
        Some(folder) => Ok(folder.into()),
        None => Ok(home()?.join(in_home)),
    }
}

fn ours_under(xdg: &str, windows: &str, in_home: &str) -> Result<PathBuf> {
    let mut named = variable(xdg);
    if named.is_none() && cfg!(windows) {
        named = variable(windows);
    }
    let parent = match named {
        Some(folder) => PathBuf::from(folder),
        None => home()?.join(in_home),
    };
    Ok(parent.join("pi-review"))
}
