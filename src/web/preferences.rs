//! The person's choice of view and theme. The page cannot keep it, because a browser's own storage
//! is tied to the port, which changes. Its shape is the page's business.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::folder;
use crate::base::error::Result;
use crate::base::files;

/// Null when nothing readable was saved.
pub(crate) fn read() -> Result<Value> {
    let bytes = fs::read(path()?).unwrap_or_default();
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

pub(crate) fn write(preferences: &Value) -> Result<()> {
    files::write_atomic(&path()?, preferences.to_string())
}

fn path() -> Result<PathBuf> {
    Ok(folder()?.join("preferences.json"))
}
