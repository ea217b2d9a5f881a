//! What a change is known by after a forge has squashed or rebased it, in a clone that never had
//! the branch.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::ids::{self, CommitId, TreeId};
use crate::change::FILE_LIMIT;
use crate::diff;
use crate::git::Repo;
use crate::git::trees::{Difference, TreeFile};
use crate::standing::reapply::{Reapplied, paths_in};

/// How much of a commit's id names it among the notes.
pub(super) const SHORT_ID: usize = 12;
const CONTEXT_LINES: usize = 3;

/// The change from `base` to the commit whose note has this.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Fingerprint {
    pub base: CommitId,
    pub tree: TreeId,
    /// These two are from [`ChangedFiles`].
    pub paths: String,
    pub hunks: String,
    /// See [`files_digest`]. An old note has none.
    pub files: Option<String>,
    /// The short ids of the other commits in the change, oldest first. Their notes count too.
    pub earlier: Vec<CommitId>,
}

impl Fingerprint {
    /// Whether this change, merged onto the first tree, gives the second. The branch's files may be
    /// gone, so they are first made again by taking the `differences` back to this one's base. Where
    /// the clone lacks that too, the hunks are all that there is to compare.
    pub(super) fn fits(
        &self,
        repo: &Repo,
        (onto, tree): &(TreeId, TreeId),
        differences: &[Difference],
    ) -> Result<bool> {
        let (Some(base), Some(files)) = (repo.commit(&self.base)?, &self.files) else {
            return Ok(ChangedFiles::new(differences).hunks(repo)? == self.hunks);
        };
        let mut branch = Reapplied::onto(repo, &base.tree);
        if !branch.apply(onto, differences)? || files_digest(&branch.differences()?) != *files {
            return Ok(false);
        }
        match branch.moved_onto(onto)? {
            Some(merged) => merged.equals(tree, &paths_in(differences)),
            None => Ok(false),
        }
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

/// The files of a change, by a digest of each one's path.
pub(super) struct ChangedFiles<'d>(BTreeMap<String, &'d Difference>);

impl<'d> ChangedFiles<'d> {
    pub(super) fn new(differences: &'d [Difference]) -> Self {
        let mut files = BTreeMap::new();
        for difference @ (old, new) in differences {
            for file in old.iter().chain(new) {
                files.insert(
                    ids::short(&ids::digest([&file.path]), 32).to_string(),
                    difference,
                );
            }
        }
        Self(files)
    }

    pub(super) fn paths(&self) -> String {
        ids::short(&ids::digest(self.0.keys()), 12).to_string()
    }

    /// Equal, on any machine, for changes whose hunks are equal with their context.
    pub(super) fn hunks(&self, repo: &Repo) -> Result<String> {
        let mut digests = Vec::new();
        for (path, (old, new)) in &self.0 {
            let modes = [old, new].map(|side| side.as_ref().map(|file| file.mode));
            let mut fields = vec![format!("{path} {modes:?}").into_bytes()];
            let text = |file: &TreeFile| repo.text_blob(&file.id, FILE_LIMIT);
            if let (Some(old), Some(new)) = (old, new)
                && let (Some(old), Some(new)) = (text(old)?, text(new)?)
            {
                fields.extend(hunks(&old, &new));
            } else {
                fields.extend(
                    old.iter()
                        .chain(new)
                        .map(|file| file.id.clone().into_bytes()),
                );
            }
            digests.push(ids::digest(fields));
        }
        Ok(ids::short(&ids::digest(digests), 32).to_string())
    }
}

/// For each edit: the lines before it, those removed, those added, and the lines after it.
fn hunks(old: &[u8], new: &[u8]) -> Vec<Vec<u8>> {
    let old: Vec<&[u8]> = old.split_inclusive(|&byte| byte == b'\n').collect();
    let new: Vec<&[u8]> = new.split_inclusive(|&byte| byte == b'\n').collect();
    let mut fields = Vec::new();
    for edit in diff::edits(&old, &new) {
        let (start, end) = (edit.new.start as usize, edit.new.end as usize);
        fields.push(new[start.saturating_sub(CONTEXT_LINES)..start].concat());
        fields.push(old[edit.old.start as usize..edit.old.end as usize].concat());
        fields.push(new[start..end].concat());
        fields.push(new[end..new.len().min(end + CONTEXT_LINES)].concat());
    }
    fields
}
