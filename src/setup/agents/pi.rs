//! The gate as a file in pi's folder of extensions.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::base::error::{Context, Error, Result};
use crate::base::{dirs, files};

const SOURCE: &str = include_str!("../../../extension/gate.ts");
/// How every version of the file starts.
const MARKER: &str = "// The edit gate for pi.";
const SIZE_LIMIT: u64 = 1_000_000;

fn file() -> Result<PathBuf> {
    let folder = match dirs::variable("PI_CODING_AGENT_DIR") {
        Some(named) => dirs::expand_tilde(Path::new(&named))?,
        None => dirs::home()?.join(".pi").join("agent"),
    };
    Ok(folder.join("extensions").join("pi-review-gate.ts"))
}

/// The file's text, if we wrote it.
fn ours(file: &Path) -> Option<String> {
    files::read_text(file, SIZE_LIMIT)
        .ok()
        .filter(|text| text.starts_with(MARKER))
}

/// Gives the file, and whether it changed.
pub fn install(program: &str) -> Result<(PathBuf, bool)> {
    let file = file()?;
    let text = SOURCE.replacen(
        r#"PROGRAM = "pi-review""#,
        &format!("PROGRAM = {}", json!(program)),
        1,
    );
    match ours(&file) {
        Some(present) if present == text => Ok((file, false)),
        None if file.symlink_metadata().is_ok() => Err(Error::new(format!(
            "{} was not written by pi-review",
            file.display()
        ))
        .with_hint("Rename it, and install again.")),
        _ => files::write_atomic(&file, text).map(|()| (file, true)),
    }
}

pub fn uninstall() -> Result<Option<PathBuf>> {
    let file = file()?;
    if ours(&file).is_none() {
        return Ok(None);
    }
    fs::remove_file(&file).context(format_args!("cannot delete {}", file.display()))?;
    Ok(Some(file))
}

pub fn is_installed() -> bool {
    file().is_ok_and(|file| ours(&file).is_some())
}
