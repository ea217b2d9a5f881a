//! What a change is known by after a forge has squashed or rebased it, in a clone that never had
//! the branch.

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::ids::{self, CommitId, TreeId};
use crate::git::trees::Difference;
use crate::standing::reapply::Reapplied;

/// How much of a commit's id names it among the notes.
pub(super) const SHORT_ID: usize = 12;

/// The change from `base` to the commit whose note has this.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Fingerprint {
    pub base: CommitId,
    pub tree: TreeId,
    /// See [`Repo::growths`](crate::git::Repo::growths).
    pub growth: u64,
    /// See [`files_digest`].
    pub files: String,
    /// The short ids of the other commits in the change, oldest first. Their notes count too.
    pub earlier: Vec<CommitId>,
    /// What an old note has in place of `growth` and `files`.
    pub old_digests: Option<(String, String)>,
}

impl Fingerprint {
    /// Whether a change that was made on `onto` is this one. The branch's files may be gone, so the
    /// three-way merge goes the other way: it takes that change back to `branch`, which holds the
    /// branch as it was at this fingerprint's base.
    pub(super) fn fits(
        &self,
        branch: &mut Reapplied,
        onto: &TreeId,
        differences: &[Difference],
    ) -> Result<bool> {
        let before = branch.differences()?;
        if !branch.apply(onto, differences)? {
            return Ok(false);
        }
        let mut changed = branch.differences()?;
        changed.retain(|difference| !before.contains(difference));
        Ok(files_digest(&changed) == self.files)
    }
}

/// A digest of the files that a change leaves behind, and of the names that it removes.
pub(super) fn files_digest(differences: &[Difference]) -> String {
    let mut files = Vec::new();
    for difference in differences {
        match difference {
            (_, Some(new)) => files.push(format!("{:o} {} {}", new.mode, new.id, new.path)),
            (old, None) => files.extend(old.as_ref().map(|old| old.path.clone())),
        }
    }
    files.sort_unstable();
    ids::short(&ids::digest(files), 32).to_string()
}
