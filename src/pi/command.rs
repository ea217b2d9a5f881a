//! pi's command line, and the files that it names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::lookups;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::{files, ids};
use crate::config::Settings;

pub const EXTENSION: &str = include_str!("../../extension/reviewer.ts");
pub const INSTALL_PI: &str = "npm install -g @earendil-works/pi-coding-agent";
pub const OLDEST_PI: &str = "1.3.0";
pub const OLDEST_NODE: &str = "22.19";

/// About what the five tools' descriptions add to each request.
const TOOL_BYTES: usize = 2500;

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

pub struct Pi {
    program: PathBuf,
    model: Option<String>,
    system_prompt: String,
    /// pi runs here and not in the worktree, where it would rename files. A sandbox sees only this folder.
    pub folder: PathBuf,
    pub(super) timeout: Duration,
}

/// The program that the settings name.
pub fn locate(settings: &Settings) -> Result<PathBuf> {
    let found = which::which(&settings.pi_binary)
        .ok()
        .and_then(|path| std::path::absolute(path).ok());
    found.ok_or_else(|| {
        let place = if settings.pi_binary.contains(std::path::is_separator) {
            "a program"
        } else {
            "on PATH"
        };
        Error::of(
            ErrorKind::PiMissing,
            format!("{} is not {place}", settings.pi_binary),
        )
        .with_hint(format!("Install pi with `{INSTALL_PI}`."))
    })
}

impl Pi {
    pub fn new(
        program: PathBuf,
        settings: &Settings,
        folder: &Path,
        system_prompt: String,
    ) -> Self {
        Self {
            program,
            model: settings.model.clone(),
            system_prompt,
            folder: folder.into(),
            timeout: settings.timeout,
        }
    }

    pub fn system_prompt(&self) -> &str {
        &self.system_prompt
    }

    /// What each request holds before any message.
    pub fn preamble_bytes(&self) -> usize {
        self.system_prompt.len() + TOOL_BYTES
    }

    /// Writes the extension and the system prompt. Their names follow their content, so no run overwrites another's.
    pub fn write_files(&self) -> Result<()> {
        files::write_atomic(&self.extension_file(), EXTENSION)?;
        files::write_atomic(&self.prompt_file(), &self.system_prompt)
    }

    pub fn command(&self, session_id: &str, sessions: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["--mode", "json", "--print", "--session-id", session_id])
            .arg("--session-dir")
            .arg(sessions);
        command.args(self.model.iter().flat_map(|model| ["--model", model]));
        command
            .arg("--system-prompt")
            .arg(self.prompt_file())
            .args(["--append-system-prompt", ""]);
        command.arg("--extension").arg(self.extension_file());
        command.args(["--tools", &tool_names()]).args(ISOLATION);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.folder).env("PWD", &self.folder);
        command
    }

    fn extension_file(&self) -> PathBuf {
        self.named_by_content("reviewer", EXTENSION, "ts")
    }

    fn prompt_file(&self) -> PathBuf {
        self.named_by_content("prompt", &self.system_prompt, "md")
    }

    fn named_by_content(&self, stem: &str, content: &str, extension: &str) -> PathBuf {
        self.folder.join("tmp").join(format!(
            "{stem}-{}.{extension}",
            ids::short(&ids::digest([content]), 12)
        ))
    }
}

fn tool_names() -> String {
    let mut names = String::new();
    for tool in lookups::declarations() {
        names += tool["name"].as_str().unwrap_or_default();
        names += ",";
    }
    names + "submit_review_decision"
}
