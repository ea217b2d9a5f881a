//! What git makes of a merge by itself.

use std::collections::BTreeSet;
use std::fs;

use super::objects::Commit;
use super::{Repo, checked, finish, line, names};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};

pub(crate) struct AutomaticMerge {
    /// The merged tree, with conflict markers in it.
    pub tree: TreeId,
    pub conflicts: BTreeSet<String>,
    /// Some conflicts, such as those between folders, name no file.
    pub is_clean: bool,
}

impl Repo {
    /// The commits that are being merged into HEAD. There are none outside a merge.
    pub(crate) fn merge_heads(&self) -> Vec<CommitId> {
        // This is a file even with reftable. Asked for it as a ref, git gives only its first line.
        let heads = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        heads.split_whitespace().map(CommitId::new).collect()
    }

    /// Merges any number of parents, one after the other as git's octopus strategy does.
    /// It gives `None` for fewer than two, and before git 2.38, which needs a worktree to merge.
    ///
    /// git's own `AUTO_MERGE` is of no use: `git stash pop` overwrites it with unreviewed work.
    pub(crate) fn merge_all(&self, parents: &[CommitId]) -> Result<Option<AutomaticMerge>> {
        let [first, second, others @ ..] = parents else {
            return Ok(None);
        };
        let Some(mut merged) = self.merge(first, second)? else {
            return Ok(None);
        };
        for (done, next) in (2..).zip(others) {
            let so_far = self.scratch_commit(&merged.tree, &parents[..done])?;
            let Some(step) = self.merge(&so_far, next)? else {
                return Ok(None);
            };
            merged.tree = step.tree;
            merged.is_clean &= step.is_clean;
            merged.conflicts.extend(step.conflicts);
        }
        Ok(Some(merged))
    }

    /// Like [`Self::merge_all`], for two commits.
    pub(crate) fn merge(&self, ours: &str, theirs: &str) -> Result<Option<AutomaticMerge>> {
        let mut command = self.command(&[
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
            ours,
            theirs,
        ]);
        let output = finish(&mut command, None)?;
        let mut fields = names(&output.stdout).filter(|field| !field.is_empty());
        // The status is 1 for a merge with conflicts.
        if let (Some(0 | 1), Some(tree)) = (output.status.code(), fields.next()) {
            return Ok(Some(AutomaticMerge {
                tree: TreeId::new(tree),
                conflicts: fields.collect(),
                is_clean: output.status.success(),
            }));
        }
        if !self.can_merge()? {
            return Ok(None);
        }
        Err(self.missing(format!("git merge-tree failed: {}", line(&output.stderr))))
    }

    /// Whether this git can merge without a worktree.
    pub(crate) fn can_merge(&self) -> Result<bool> {
        let usage = finish(&mut self.command(&["merge-tree", "-h"]), None)?;
        Ok(line(&[usage.stdout, usage.stderr].concat()).contains("write-tree"))
    }

    /// The commit that a cherry-pick or a rebase has stopped at.
    pub(crate) fn commit_being_picked(&self) -> Result<Option<Commit>> {
        self.commit(if self.is_rebasing() {
            "REBASE_HEAD"
        } else {
            "CHERRY_PICK_HEAD"
        })
    }

    /// A commit that no ref points at. Its author and date are fixed, so that its id is too.
    fn scratch_commit(&self, tree: &TreeId, parents: &[CommitId]) -> Result<CommitId> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", "-m", "Partial merge", tree];
        for parent in parents {
            args.extend(["-p", parent]);
        }
        let mut command = self.command(&args);
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "pi-review")
                .env(format!("GIT_{role}_EMAIL"), "pi-review@invalid")
                .env(format!("GIT_{role}_DATE"), "@0 +0000");
        }
        let printed = checked("commit-tree", finish(&mut command, None)?)?;
        Ok(CommitId::new(line(&printed)))
    }
}
