//! The gate as a file in pi's folder of extensions.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Agent, missing_program};
use crate::base::error::{Context, Error, Result};
use crate::base::{dirs, files};

const SOURCE: &str = include_str!("../../../extension/gate.ts");
/// How every version of the file starts.
const MARKER: &str = "// The edit gate for pi.";
/// Starts the line that names our program.
const PROGRAM_LINE: &str = "const PROGRAM = ";
const SIZE_LIMIT: u64 = 1_000_000;

/// Gives the file, and whether it changed.
pub(crate) fn install(program: &str) -> Result<(PathBuf, bool)> {
    let file = file()?;
    let text = source_calling(program);
    let present = read_if_ours(&file);
    if present.as_ref() == Some(&text) {
        return Ok((file, false));
    }
    if present.is_none() && file.symlink_metadata().is_ok() {
        let error = Error::new(format!("{} was not written by pi-review", file.display()));
        return Err(error.with_hint("Rename it, and install again."));
    }
    files::write_atomic(&file, text)?;
    Ok((file, true))
}

pub(crate) fn uninstall() -> Result<Option<PathBuf>> {
    let file = file()?;
    if read_if_ours(&file).is_none() {
        return Ok(None);
    }
    fs::remove_file(&file).context(format_args!("cannot delete {}", file.display()))?;
    Ok(Some(file))
}

pub(crate) fn is_installed() -> bool {
    file().is_ok_and(|file| read_if_ours(&file).is_some())
}

/// What keeps the extension from working. `None` if it is not installed.
pub(crate) fn problems() -> Option<Vec<Error>> {
    let text = read_if_ours(&file().ok()?)?;
    let program = program_in(&text).unwrap_or_default();
    if text != source_calling(&program) {
        let error = Error::new("pi's extension is from another version of pi-review");
        return Some(vec![error.with_hint(Agent::Pi.reinstall_advice())]);
    }
    Some(Vec::from_iter(missing_program(Agent::Pi, &program)))
}

fn file() -> Result<PathBuf> {
    let folder = match dirs::variable("PI_CODING_AGENT_DIR") {
        Some(named) => dirs::expand_tilde(Path::new(&named))?,
        None => dirs::home()?.join(".pi").join("agent"),
    };
    Ok(folder.join("extensions").join("pi-review-gate.ts"))
}

fn read_if_ours(file: &Path) -> Option<String> {
    let text = files::read_text(file, SIZE_LIMIT).ok()?;
    text.starts_with(MARKER).then_some(text)
}

fn source_calling(program: &str) -> String {
    let placeholder = format!("{PROGRAM_LINE}\"pi-review\"");
    let filled = format!("{PROGRAM_LINE}{}", json!(program));
    SOURCE.replacen(&placeholder, &filled, 1)
}

fn program_in(source: &str) -> Option<String> {
    let literal = source
        .lines()
        .find_map(|line| line.strip_prefix(PROGRAM_LINE))?;
    serde_json::from_str(literal.trim_end_matches(';')).ok()
}
