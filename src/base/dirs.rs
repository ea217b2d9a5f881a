//! The user's own folders and environment.

use std::env;
use std::path::{Path, PathBuf};

use super::error::{Error, Result};

/// A variable's value. An empty variable is unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// pre-commit and prek both set this variable for their hooks.
pub fn under_pre_commit() -> bool {
    variable("PRE_COMMIT").is_some()
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("there is no home folder").with_hint("Set HOME."))
}

/// For a path that no shell has seen.
pub fn expand_tilde(path: &Path) -> Result<PathBuf> {
    path.strip_prefix("~")
        .map_or_else(|_| Ok(path.into()), |rest| Ok(home()?.join(rest)))
}

/// Holds `config.toml`.
pub fn config() -> Result<PathBuf> {
    ours_under("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Holds what belongs to no repository, such as the edit gate's switch.
pub fn state() -> Result<PathBuf> {
    ours_under("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state")
}

/// Claude Code's folder of settings.
pub fn claude() -> Result<PathBuf> {
    variable("CLAUDE_CONFIG_DIR")
        .map_or_else(|| Ok(home()?.join(".claude")), |folder| Ok(folder.into()))
}

fn ours_under(xdg: &str, windows: &str, in_home: &str) -> Result<PathBuf> {
    let named = variable(xdg).or_else(|| variable(windows).filter(|_| cfg!(windows)));
    let parent = match named {
        Some(folder) => PathBuf::from(folder),
        None => home()?.join(in_home),
    };
    Ok(parent.join("pi-review"))
}
