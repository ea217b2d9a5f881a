//! Asking git about hooks. Unlike every other git call of ours, these obey the user's
//! `core.hooksPath`, because that setting is what they ask about.

use std::path::{Path, PathBuf};
use std::process::Output;

use crate::base::error::{Context, Error, Result};
use crate::base::{paths, text};
use crate::git;

/// What git answers in a folder. A refusal is an empty answer.
pub(super) fn ask(folder: &Path, args: &[&str]) -> Result<String> {
    let output = run(folder, args)?;
    let answer = text::decode(&output.stdout).text;
    Ok(answer.trim_end_matches(['\r', '\n']).into())
}

/// The paths that git prints, one a line. They need not be UTF-8.
pub(super) fn ask_paths(folder: &Path, args: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for line in run(folder, args)?.stdout.split(|&byte| byte == b'\n') {
        if !line.is_empty() {
            found.push(paths::from_bytes(line));
        }
    }
    Ok(found)
}

/// The key and the command of each hook that git's configuration runs at this event.
pub(super) fn hook_commands(folder: &Path, event: &str) -> Vec<(String, String)> {
    let question = ["config", "-z", "--get-regexp", r"^hook\..*\.command$"];
    let settings = ask(folder, &question).unwrap_or_default();
    if settings.is_empty() {
        return Vec::new();
    }
    // A git that runs no such hooks lists none, and one that is switched off is not listed by its
    // name alone.
    let listed = ask(folder, &["hook", "list", event]).unwrap_or_default();
    let mut commands = Vec::new();
    for name in listed.lines() {
        let key = format!("hook.{name}.command");
        let start = format!("{key}\n");
        let mut last_first = settings.rsplit('\0');
        if let Some(command) = last_first.find_map(|setting| setting.strip_prefix(&start)) {
            commands.push((key, command.into()));
        }
    }
    commands
}

/// Runs `git config` with arguments that change a setting.
pub(super) fn change(folder: &Path, args: &[&str]) -> Result<()> {
    let output = run(folder, &[&["config"], args].concat())?;
    if output.status.success() {
        return Ok(());
    }
    let cause = text::one_line(&text::decode(&output.stderr).text);
    Err(Error::new(cause).context("cannot change git's configuration"))
}

fn run(folder: &Path, args: &[&str]) -> Result<Output> {
    let mut command = git::user_command(args);
    let output = command.current_dir(folder).output();
    output.context("cannot run git")
}
