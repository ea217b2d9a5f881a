//! The gate's switch for this user. Each hook reads it anew, so a change acts at once.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Reviewer;
use crate::base::agent::Agent;
use crate::base::error::{Context, Result};
use crate::base::{dirs, files};

const SIZE_LIMIT: u64 = 10_000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Switch {
    pub on: bool,
    /// `None` leaves it to the settings.
    pub reviewer: Option<Reviewer>,
    #[serde(default)]
    pub per: Per,
}

/// How much of an agent's work one review takes in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Per {
    /// Each edit, before it is written
    #[default]
    Edit,
    /// All that the agent changed, when it finishes
    Turn,
}

impl Per {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Turn => "turn",
        }
    }
}

impl Switch {
    pub(crate) fn read() -> Result<Self> {
        let file = file()?;
        if !file.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&files::read(&file, SIZE_LIMIT)?)
            .context(format_args!("{} is damaged", file.display()))
            .map_err(|error| error.with_hint("Run `pi-review gate on` or `pi-review gate off`."))
    }

    pub(crate) fn write(self) -> Result<()> {
        files::write_atomic(&file()?, json!(self).to_string())
    }

    /// What one review takes in, for this agent.
    pub(crate) fn per_for(self, agent: Agent) -> Per {
        if agent.has_edit_gate() {
            self.per
        } else {
            Per::Turn
        }
    }

    pub(crate) fn is_on_for(self, per: Per) -> bool {
        self.on && self.per == per
    }
}

fn file() -> Result<PathBuf> {
    Ok(dirs::state()?.join("gate/switch.json"))
}
