//! Whether the gate is on for this user. Each edit reads it anew, so a change acts at once.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::error::{Context, Result};
use crate::base::files;
use crate::config::Reviewer;

const SIZE_LIMIT: u64 = 10_000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Switch {
    pub on: bool,
    /// `None` leaves it to the settings.
    pub reviewer: Option<Reviewer>,
}

impl Switch {
    pub fn read() -> Result<Self> {
        let file = file()?;
        if !file.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&files::read(&file, SIZE_LIMIT)?)
            .context(format_args!("{} is damaged", file.display()))
            .map_err(|error| error.with_hint("Run `pi-review gate on` or `pi-review gate off`."))
    }

    pub fn write(self) -> Result<()> {
        files::write_atomic(&file()?, json!(self).to_string())
    }
}

fn file() -> Result<PathBuf> {
    Ok(super::folder()?.join("switch.json"))
}
