//! Finds pi and a Node that can run it, and remembers both for this user.
//!
//! An IDE or a desktop git client has not read the shell's start-up files, so its PATH often has
//! neither. And a version manager's shim gives whichever Node the repository pins, however old.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::probe;
use crate::base::error::{Context, Error, ErrorKind, Result};
use crate::base::{dirs, files};
use crate::config::Settings;

pub(crate) const INSTALL_PI: &str = "npm install -g @earendil-works/pi-coding-agent";
pub(crate) const OLDEST_PI: &str = "1.3.0";
pub(crate) const OLDEST_NODE: &str = "22.19";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct RememberedPrograms {
    /// Where each value of `pi-binary` last led. They are kept apart, because plain pi must never
    /// stand in for a wrapper that confines it.
    pi: BTreeMap<String, PathBuf>,
    /// A real Node, not a shim, that was recent enough.
    node: Option<PathBuf>,
}

impl RememberedPrograms {
    /// This ignores XDG_STATE_HOME, since an IDE lacks the shell's variables as it lacks its PATH.
    fn file() -> Result<PathBuf> {
        let folder = if cfg!(windows) {
            dirs::state()?
        } else {
            dirs::home()?.join(".local/state/pi-review")
        };
        Ok(folder.join("programs.json"))
    }

    fn load() -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file().ok()?).ok()?).ok()
    }

    fn save(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(self).context("cannot write a path as JSON")?;
        files::write_atomic(&Self::file()?, json)
    }
}

/// The program that `pi-binary` names: on PATH, or else where it was last found.
pub(crate) fn locate(settings: &Settings) -> Result<PathBuf> {
    let name = &settings.pi_binary;
    if let Ok(found) = which::which(name) {
        return std::path::absolute(found).context(format_args!("cannot find {name}"));
    }
    let remembered = RememberedPrograms::load().unwrap_or_default();
    let missing = if name.contains(std::path::is_separator) {
        format!("{name} is not a program")
    } else {
        format!("{name} is not on PATH")
    };
    if remembered.pi.is_empty() {
        return Err(Error::of(ErrorKind::PiMissing, missing)
            .with_hint(format!("Install pi with `{INSTALL_PI}`.")));
    }
    let cause = match remembered.pi.get(name) {
        Some(program) if program.is_file() => {
            debug!("{missing}, so {} is used", program.display());
            return Ok(program.clone());
        }
        Some(program) => format!("{missing}, and is no longer at {}", program.display()),
        None => missing,
    };
    Err(Error::of(ErrorKind::Reviewer, cause).with_hint(format!(
        "Run `pi-review doctor` in a terminal that finds it, or install pi with `{INSTALL_PI}`.\n\
         If you have stopped using pi, delete {}.",
        RememberedPrograms::file()?.display()
    )))
}

/// Remembers the pi and Node of this terminal, if it has them.
pub(crate) fn remember(settings: &Settings) {
    if let Ok(program) = locate(settings) {
        Launcher::prepare(&settings.pi_binary, &program, Path::new("."));
    }
}

/// How pi is started.
pub(crate) struct Launcher {
    pub program: PathBuf,
    /// The folders of pi's PATH.
    search_path: Vec<PathBuf>,
}

impl Launcher {
    /// Picks a Node for the `program` that `name` led to, which will run in `folder`, and
    /// remembers both.
    pub(crate) fn prepare(name: &str, program: &Path, folder: &Path) -> Self {
        let before = RememberedPrograms::load().unwrap_or_default();
        let mut launcher = Self {
            program: program.into(),
            search_path: env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
        };
        // Node usually lies beside pi, and so do the programs that a wrapper calls.
        if which::which(name).is_err() {
            launcher
                .search_path
                .extend(program.parent().map(Path::to_owned));
        }
        let node = launcher.choose_node(before.node.as_deref(), folder);
        if let Some(node) = &node {
            launcher.go_past_shim(node);
        }

        let mut after = before.clone();
        after
            .pi
            .insert(name.into(), lasting_path(&launcher.program));
        after.node = node.or(after.node);
        if after != before
            && let Err(error) = after.save()
        {
            debug!("cannot remember pi and Node: {}", error.cause());
        }
        launcher
    }

    /// A command for pi, or for another program in pi's environment, to be run in `folder`.
    pub(crate) fn command(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder);
        command.env("PWD", std::path::absolute(folder).unwrap_or_default());
        command.env("PATH", self.path_variable());
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_") {
                command.env_remove(name);
            }
        }
        command
    }

    /// The `node` that pi's first line will find.
    pub(crate) fn node(&self) -> Option<PathBuf> {
        let current = env::current_dir().unwrap_or_default();
        which::which_in("node", Some(self.path_variable()), current).ok()
    }

    fn path_variable(&self) -> OsString {
        env::join_paths(&self.search_path)
            .unwrap_or_else(|_| env::var_os("PATH").unwrap_or_default())
    }

    /// Returns the real Node that pi will get, having put it first on PATH if need be.
    fn choose_node(&mut self, remembered: Option<&Path>, folder: &Path) -> Option<PathBuf> {
        // This is the usual case, and it starts no process.
        let on_path = self.node().and_then(|node| fs::canonicalize(node).ok());
        if on_path.is_some() && on_path.as_deref() == remembered {
            return on_path;
        }
        if let Some(node) = self.recent_node_in(folder) {
            return Some(node);
        }
        let node = match remembered {
            Some(node) if node.is_file() => node.into(),
            // Outside the repository, a shim gives the user's own choice of Node.
            _ => self.recent_node_in(&dirs::home().ok()?)?,
        };
        debug!("PATH has no recent Node, so {} is used", node.display());
        self.search_path.insert(0, node.parent()?.into());
        Some(node)
    }

    /// The real program behind PATH's `node` in this folder, if it is recent enough.
    fn recent_node_in(&self, folder: &Path) -> Option<PathBuf> {
        let node = self.node()?;
        probe::version(self.command(&node, folder), OLDEST_NODE).ok()?;
        let mut command = self.command(&node, folder);
        command.args(["-p", "process.execPath"]);
        let real = PathBuf::from(probe::output(command).ok()?.trim());
        real.is_file().then_some(real)
    }

    /// The shim for pi that asdf, nodenv or mise make fails where a repository pins another Node.
    /// The pi behind it lies beside the Node that installed it.
    fn go_past_shim(&mut self, node: &Path) {
        let is_shim = self
            .program
            .parent()
            .is_some_and(|at| at.ends_with("shims"));
        let (Some(node_folder), Some(name)) = (node.parent(), self.program.file_name()) else {
            return;
        };
        let real = node_folder.join(name);
        if is_shim && real.is_file() {
            self.program = real;
            self.search_path.insert(0, node_folder.into());
        }
    }
}

/// Resolves links in the folder, which fnm makes anew for each shell. The program's own link stays,
/// since its target moves with each update.
fn lasting_path(program: &Path) -> PathBuf {
    if cfg!(unix)
        && let (Some(folder), Some(name)) = (program.parent(), program.file_name())
        && let Ok(folder) = fs::canonicalize(folder)
    {
        return folder.join(name);
    }
    program.into()
}
