//! Keeps the text of proposed edits that did not pass. git has no tree for those, and a finding can
//! be carried to the edit's revision only through the diff between the two texts.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::error::{Context, Result};
use crate::base::ids::{self, TreeId};
use crate::base::{dirs, files, text};
use crate::change::{Change, ChangeSource, FileVersion};
use crate::masked::Masked;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// One file before and after an edit, masked.
#[derive(Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub before: String,
    pub after: String,
}

impl Proposal {
    /// `None` for any other kind of change.
    pub(crate) fn of(change: &Change) -> Option<Self> {
        let (ChangeSource::Proposal, [entry]) = (&change.source, &change.entries[..]) else {
            return None;
        };
        let masked = |version: Option<&FileVersion>| {
            let bytes = version.and_then(FileVersion::bytes).unwrap_or_default();
            Masked::file(entry.path(), &text::decode(bytes).text).to_string()
        };
        Some(Self {
            before: masked(entry.old.as_ref()),
            after: masked(entry.new.as_ref()),
        })
    }

    /// The proposal that `tree` stands for, if it is still kept.
    pub(crate) fn kept(tree: &TreeId) -> Option<Self> {
        serde_json::from_slice(&fs::read(path_of(tree).ok()?).ok()?).ok()
    }
}

pub(crate) fn keep(change: &Change) -> Result<()> {
    let Some(proposal) = Proposal::of(change) else {
        return Ok(());
    };
    files::delete_older_than(&folder()?, KEPT_FOR);
    let json = serde_json::to_vec(&proposal).context("cannot keep the proposed edit")?;
    files::write_atomic(&path_of(&change.tree)?, json)
}

fn path_of(tree: &TreeId) -> Result<PathBuf> {
    Ok(folder()?.join(format!("{}.json", ids::digest([tree.as_str()]))))
}

/// The file may be one that no model is to see, so this is outside the folder in which pi runs.
fn folder() -> Result<PathBuf> {
    Ok(dirs::state()?.join("proposals"))
}
