//! The one setting that belongs to a clone: `install --background` sets `block-at` for it.
//!
//! It is a file in the git directory that all worktrees share. Unlike a key in git's own
//! configuration, it can be read at each commit without starting a process.

use std::path::Path;

use super::{Layer, Source, file};
use crate::base::error::Result;
use crate::base::files;

/// The name by which messages call this layer.
pub(crate) const CLONE_FILE: &str = ".git/pi-review.toml";

const FILE_NAME: &str = "pi-review.toml";

const BACKGROUND: &str = "\
# Written by `pi-review install --background`. A plain `pi-review install` removes it.
block-at = \"push\"
";

pub(crate) fn read(common_dir: &Path) -> Result<Option<Source>> {
    let path = common_dir.join(FILE_NAME);
    if !path.exists() {
        return Ok(None);
    }
    let layer = Layer {
        block_at: file::read(&path)?.block_at,
        ..Layer::default()
    };
    Ok(Some(Source::new(CLONE_FILE, layer)))
}

pub(crate) fn start_background_reviews(common_dir: &Path) -> Result<()> {
    files::write_atomic(&common_dir.join(FILE_NAME), BACKGROUND)
}

/// Returns whether this clone had asked for them.
pub(crate) fn stop_background_reviews(common_dir: &Path) -> Result<bool> {
    let path = common_dir.join(FILE_NAME);
    if !path.exists() {
        return Ok(false);
    }
    fs_err::remove_file(&path)?;
    Ok(true)
}
