//! `hook-flags.json`: the flags that the commit hook had when it last ran, in any worktree.

use serde::{Deserialize, Serialize};

use super::{Store, file};
use crate::base::error::Result;
use crate::config::Layer;

/// Branches and worktrees can each have a hook manager's file of their own.
const MAX_SETUPS: usize = 16;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct HookFlags {
    /// The one seen last comes first.
    seen: Vec<SeenFlags>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SeenFlags {
    /// A digest of the files that set the hook up.
    pub setup: String,
    pub flags: Layer,
}

impl Store {
    /// The latest first.
    pub(crate) fn hook_flags(&self) -> Result<Vec<SeenFlags>> {
        Ok(file::read::<HookFlags>(&self.shared.join("hook-flags.json"))?.seen)
    }

    pub(crate) fn note_hook_flags(&self, seen: SeenFlags) -> Result<()> {
        let path = self.shared.join("hook-flags.json");
        let lock = self.shared_lock_file("hook-flags");
        file::update(&path, &lock, |all: &mut HookFlags| {
            all.seen.retain(|other| other.setup != seen.setup);
            all.seen.insert(0, seen);
            all.seen.truncate(MAX_SETUPS);
        })
    }
}
