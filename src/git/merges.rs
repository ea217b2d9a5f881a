//! What git makes of a merge by itself.

use std::collections::BTreeSet;

use super::{Repo, fields, finish};
use crate::base::error::Result;
use crate::base::ids::TreeId;

pub struct AutomaticMerge {
    /// With conflict markers in it.
    pub tree: TreeId,
    pub conflicts: BTreeSet<String>,
}

impl Repo {
    /// Merges afresh, since `git stash pop` overwrites `AUTO_MERGE` with work that nobody has reviewed.
    /// `None` before git 2.38, which cannot do that.
    pub fn merge(&self, ours: &str, theirs: &str) -> Result<Option<AutomaticMerge>> {
        let options = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
        ];
        let output = finish(self.command(&options).args([ours, theirs]), None)?;
        let mut fields = fields(&output.stdout).filter(|field| !field.is_empty());
        let tree = fields
            .next()
            .filter(|_| matches!(output.status.code(), Some(0 | 1)));
        Ok(tree.map(|tree| AutomaticMerge {
            tree: TreeId::new(tree),
            conflicts: fields.collect(),
        }))
    }
}
