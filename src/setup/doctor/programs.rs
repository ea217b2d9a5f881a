//! Whether git, and the Node and pi that the hook will run, are present and recent enough.

use std::path::Path;
use std::process::Command;

use super::{Check, Health, model};
use crate::base::error::{Context, Error, Result};
use crate::config::{Reviewer, Settings};
use crate::pi::installation::{self, INSTALL_PI, Launcher, OLDEST_NODE, OLDEST_PI};
use crate::pi::probe;
use crate::setup::calls;

const OLDEST_GIT: &str = "2.34";

pub(crate) fn git() -> Result<String> {
    let found = match which::which("git") {
        Ok(git) => describe(Command::new(git), OLDEST_GIT),
        Err(_) => Err(Error::new("git is not on PATH")),
    };
    found.map_err(|error| error.with_hint(format!("Put git {OLDEST_GIT} or later first on PATH.")))
}

/// Node, pi, the model and its credentials. Each is checked only if those before it work.
///
/// `folder` is where reviews run, which decides the Node that a version manager gives.
pub(crate) fn check_reviewer(settings: &Settings, folder: &Path) -> Vec<Check> {
    if settings.reviewer == Reviewer::Human {
        let finding = "not needed, since the reviewer is a person";
        return vec![Check::good("pi", finding)];
    }
    let launcher = match installation::locate(settings) {
        Ok(program) => Launcher::prepare(&settings.pi_binary, &program, folder),
        Err(error) => return vec![Check::fault("pi", error)],
    };
    let mut checks = Vec::new();
    if needs_node(&launcher.program) {
        checks.push(Check::of("Node", node(&launcher, folder)));
    }
    if all_work(&checks) {
        checks.push(Check::of("pi", pi(&launcher)));
    }
    if all_work(&checks) {
        checks.extend(model::check(launcher, settings));
    }
    checks
}

pub(super) fn all_work(checks: &[Check]) -> bool {
    checks.iter().all(|check| check.health != Health::Fault)
}

/// A wrapper or a self-contained build of pi may bring its own Node.
fn needs_node(pi: &Path) -> bool {
    let script = calls::read(pi);
    let first_line = script.lines().next().unwrap_or_default();
    // On Windows, npm starts it through a batch file.
    first_line.ends_with("env node") || script.contains("_prog=node")
}

fn node(launcher: &Launcher, folder: &Path) -> Result<String> {
    let found = match launcher.node() {
        Some(node) => describe(launcher.command(&node, folder), OLDEST_NODE),
        None => Err(Error::new("node is not on PATH")),
    };
    let hint = format!("Put Node {OLDEST_NODE} or later first on PATH.");
    found.map_err(|error| error.with_hint(hint))
}

fn pi(launcher: &Launcher) -> Result<String> {
    // pi renames files in the folder where it starts.
    let empty = tempfile::tempdir().context("cannot create a temporary folder")?;
    describe(launcher.command(&launcher.program, empty.path()), OLDEST_PI)
        .map_err(|error| error.with_hint(format!("Install the newest pi with `{INSTALL_PI}`.")))
}

fn describe(command: Command, oldest: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let version = probe::version(command, oldest)?;
    Ok(format!("{version} at {program}"))
}
