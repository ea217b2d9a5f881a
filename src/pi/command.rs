//! pi's command line, the files that it names, and what all runs of one review share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use serde_json::Value;

use super::decision;
use super::installation::Launcher;
use super::throttle::Throttle;
use crate::base::error::Result;
use crate::base::{files, ids};
use crate::config::Settings;
use crate::tools;

pub(crate) const EXTENSION: &str = include_str!("../../extension/reviewer.ts");

/// These keep the user's and the repository's own additions to pi out of the review.
const ISOLATION: [&str; 7] = [
    "--offline",
    "--no-approve",
    "--no-context-files",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-mcp",
];

/// The declarations of all the tools that the model is offered.
pub(crate) fn tools() -> Vec<Value> {
    let mut tools = tools::declarations();
    tools.push(decision::declaration());
    tools
}

pub(super) fn tool_names() -> Vec<String> {
    let tools = tools();
    let names = tools.iter().filter_map(|tool| tool["name"].as_str());
    names.map(String::from).collect()
}

pub(crate) struct Pi {
    program: PathBuf,
    pub(super) settings: Settings,
    system_prompt: String,
    /// pi runs here and not in the worktree, where it would rename files. A sandbox around pi may
    /// see only this folder.
    pub folder: PathBuf,
    /// This is prepared on first use, because that may start Node.
    launcher: OnceLock<Launcher>,
    pub(super) throttle: Throttle,
    /// The window that the server has shown itself to have, where that is less than pi believes.
    learned_window: Mutex<Option<usize>>,
}

impl Pi {
    pub(crate) fn new(
        program: PathBuf,
        settings: &Settings,
        folder: &Path,
        system_prompt: String,
    ) -> Self {
        Self {
            program,
            settings: settings.clone(),
            system_prompt,
            folder: folder.into(),
            launcher: OnceLock::new(),
            throttle: Throttle::default(),
            learned_window: Mutex::new(None),
        }
    }

    /// Runs pi with a launcher that is already prepared.
    pub(crate) fn with_launcher(launcher: Launcher, settings: &Settings, folder: &Path) -> Self {
        let pi = Self::new(launcher.program.clone(), settings, folder, String::new());
        pi.launcher.get_or_init(|| launcher);
        pi
    }

    pub(crate) fn system_prompt(&self) -> &str {
        &self.system_prompt
    }

    /// What each request holds before any message.
    pub(super) fn preamble(&self) -> String {
        format!("{}{}", self.system_prompt, Value::from(tools()))
    }

    pub(crate) fn preamble_bytes(&self) -> usize {
        self.preamble().len()
    }

    /// Requests that start alike share this key, so that a provider routes them to one cache.
    pub(super) fn cache_key(&self) -> String {
        format!("pi-review-{}", short_digest(&self.preamble()))
    }

    /// The window that pi claims, or the smaller one that was learned.
    pub(super) fn real_window(&self, claimed: Option<usize>) -> Option<usize> {
        let learned = *self.learned_window.lock().expect("no holder panics");
        claimed.into_iter().chain(learned).min()
    }

    pub(super) fn learn_window(&self, window: usize) {
        let mut learned = self.learned_window.lock().expect("no holder panics");
        *learned = Some(window.min(learned.unwrap_or(usize::MAX)));
    }

    /// Writes the extension and the system prompt. Their names follow their content, so that no
    /// run overwrites another's.
    pub(crate) fn write_files(&self) -> Result<()> {
        files::write_atomic(&self.extension_file(), EXTENSION)?;
        files::write_atomic(&self.prompt_file(), &self.system_prompt)
    }

    /// The command line as a dry run shows it. This looks for no Node, and remembers nothing.
    pub(crate) fn command(&self, session_id: &str, sessions: &Path) -> Command {
        self.with_arguments(Command::new(&self.program), session_id, sessions)
    }

    /// The command that really starts pi.
    pub(super) fn launch_command(&self, session_id: &str, sessions: &Path) -> Command {
        let launcher = self.launcher.get_or_init(|| {
            Launcher::prepare(&self.settings.pi_binary, &self.program, &self.folder)
        });
        let command = launcher.command(&launcher.program, &self.folder);
        self.with_arguments(command, session_id, sessions)
    }

    fn with_arguments(&self, mut command: Command, session_id: &str, sessions: &Path) -> Command {
        command.args(["--mode", "json", "--print", "--session-id", session_id]);
        command.arg("--session-dir").arg(sessions);
        if let Some(model) = &self.settings.model {
            command.args(["--model", model]);
        }
        command.arg("--system-prompt").arg(self.prompt_file());
        command.args(["--append-system-prompt", ""]);
        command.arg("--extension").arg(self.extension_file());
        command.args(["--tools", &tool_names().join(",")]);
        command.args(ISOLATION);
        command
    }

    /// A file beside the extension.
    pub(super) fn scratch_file(&self, name: &str) -> PathBuf {
        self.folder.join("tmp").join(name)
    }

    fn extension_file(&self) -> PathBuf {
        self.scratch_file(&format!("reviewer-{}.ts", short_digest(EXTENSION)))
    }

    fn prompt_file(&self) -> PathBuf {
        self.scratch_file(&format!("prompt-{}.md", short_digest(&self.system_prompt)))
    }
}

fn short_digest(content: &str) -> String {
    ids::short(&ids::digest([content]), 12).into()
}
