//! Reads the settings that Claude Code itself goes by. They decide whether it calls the gate, and
//! what it does when the gate gives no answer.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::{dirs, files};

const SIZE_LIMIT: u64 = 10_000_000;
/// Where an organisation puts the settings that nobody else can override.
const MANAGED: [&str; 3] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    r"C:\Program Files\ClaudeCode\managed-settings.json",
];

pub(crate) struct ClaudeSettings {
    pub file: PathBuf,
    pub json: Value,
}

impl ClaudeSettings {
    /// Every readable file that may apply to an agent in `folder`, the strongest first.
    pub(crate) fn all_for(folder: &Path) -> Vec<Self> {
        let home = dirs::home().ok();
        let mut files = Vec::from(MANAGED.map(PathBuf::from));
        for project in folder.ancestors() {
            files.push(project.join(".claude/settings.local.json"));
            // In the home folder this would be the user's file, which may have been moved.
            if Some(project) != home.as_deref() {
                files.push(project.join(".claude/settings.json"));
            }
        }
        if let Ok(user) = dirs::claude() {
            files.push(user.join("settings.json"));
        }
        files.into_iter().filter_map(Self::read).collect()
    }

    /// `None` for a file that is missing or is not JSON.
    pub(crate) fn read(file: PathBuf) -> Option<Self> {
        let text = files::read_text(&file, SIZE_LIMIT).ok()?;
        let json = serde_json::from_str(&text).ok()?;
        Some(Self { file, json })
    }
}
