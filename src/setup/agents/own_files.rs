//! The files that we write whole into an agent's folders: pi's extension, and the skill.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{missing_program, reinstall_advice};
use crate::base::agent::Agent;
use crate::base::error::{Error, Result};
use crate::base::{dirs, files};

const EXTENSION: &str = include_str!("../../../extension/gate.ts");
const SKILL: &str = include_str!("../../../.claude-plugin/edit-gate/skills/pi-review/SKILL.md");
/// Every version of both files says this of itself.
const MARKER: &str = "`pi-review uninstall` deletes it";
/// Starts the line of the extension that names our program.
const PROGRAM_LINE: &str = "const PROGRAM = ";
const SIZE_LIMIT: u64 = 1_000_000;

pub(super) fn extension_file() -> Result<PathBuf> {
    let folder = dirs::named_or_in_home("PI_CODING_AGENT_DIR", ".pi/agent")?;
    Ok(dirs::expand_tilde(&folder)?.join("extensions/pi-review-gate.ts"))
}

/// Claude Code has a folder of its own, and all the others share one.
pub(super) fn skill_file(agent: Agent) -> Result<PathBuf> {
    let folder = match agent {
        Agent::Claude => dirs::claude()?,
        _ => dirs::home()?.join(".agents"),
    };
    Ok(folder.join("skills/pi-review/SKILL.md"))
}

/// Gives the file, and whether it changed.
pub(super) fn install_extension(program: &str) -> Result<(PathBuf, bool)> {
    write(extension_file()?, &extension_calling(program))
}

pub(super) fn install_skill(agent: Agent) -> Result<(PathBuf, bool)> {
    write(skill_file(agent)?, SKILL)
}

fn write(file: PathBuf, text: &str) -> Result<(PathBuf, bool)> {
    let present = read_if_ours(&file);
    if present.as_deref() == Some(text) {
        return Ok((file, false));
    }
    if present.is_none() && file.symlink_metadata().is_ok() {
        let error = Error::new(format!("{} was not written by pi-review", file.display()));
        return Err(error.with_hint("Rename it, and install again."));
    }
    files::write_atomic(&file, text)?;
    Ok((file, true))
}

/// Gives the file, if it was there and ours.
pub(super) fn delete(file: PathBuf) -> Result<Option<PathBuf>> {
    if read_if_ours(&file).is_none() {
        return Ok(None);
    }
    fs_err::remove_file(&file)?;
    // The skill's folder goes too, unless the user has put something else there.
    if let Some(folder) = file.parent().filter(|folder| folder.ends_with("pi-review")) {
        let _ = fs::remove_dir(folder);
    }
    Ok(Some(file))
}

/// What keeps the extension from working. `None` if it is not installed.
pub(super) fn problems_of_extension() -> Option<Vec<Error>> {
    let text = read_if_ours(&extension_file().ok()?)?;
    let program = program_in(&text).unwrap_or_default();
    if text != extension_calling(&program) {
        let error = Error::new("pi's extension is from another version of pi-review");
        return Some(vec![error.with_hint(reinstall_advice(Agent::Pi))]);
    }
    Some(Vec::from_iter(missing_program(Agent::Pi, &program)))
}

fn read_if_ours(file: &Path) -> Option<String> {
    let text = files::read_text(file, SIZE_LIMIT).ok()?;
    text.contains(MARKER).then_some(text)
}

fn extension_calling(program: &str) -> String {
    let placeholder = format!("{PROGRAM_LINE}\"pi-review\"");
    let filled = format!("{PROGRAM_LINE}{}", json!(program));
    EXTENSION.replacen(&placeholder, &filled, 1)
}

fn program_in(source: &str) -> Option<String> {
    let literal = source
        .lines()
        .find_map(|line| line.strip_prefix(PROGRAM_LINE))?;
    serde_json::from_str(literal.trim_end_matches(';')).ok()
}
