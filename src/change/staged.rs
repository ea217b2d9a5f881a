//! Work that is not committed yet: the index, or the working tree.

use std::collections::BTreeSet;
use std::thread;

use super::{Change, ChangeSource, Entry, FILE_LIMIT, Staging};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::Repo;
use crate::git::index::Stamp;
use crate::git::objects::Commit;
use crate::git::trees::Renames;

/// What is about to be committed. `is_amend` is asked with HEAD, if there is one.
pub fn staged(repo: &Repo, is_amend: impl FnOnce(Option<&Commit>) -> bool) -> Result<Change<'_>> {
    let stamp = repo.index_stamp();
    // Each starts a git process, and on a remembered verdict those are most of the wait.
    let (tree, head) = thread::scope(|scope| {
        let tree = scope.spawn(|| repo.staged_tree());
        let head = repo.commit("HEAD");
        (tree.join().expect("writing a tree does not panic"), head)
    });
    let (tree, head) = (tree?, head?);
    let amend = is_amend(head.as_ref()) && head.is_some();
    on_head(repo, head, tree, amend, stamp)
}

/// An earlier staging. Under `git commit -a` it was never in the real index.
pub fn earlier<'r>(repo: &'r Repo, tree: &TreeId, amend: bool) -> Result<Change<'r>> {
    on_head(
        repo,
        repo.commit("HEAD")?,
        tree.clone(),
        amend,
        repo.index_stamp(),
    )
}

fn on_head(
    repo: &Repo,
    head: Option<Commit>,
    tree: TreeId,
    amend: bool,
    stamp: Stamp,
) -> Result<Change<'_>> {
    // An amend that leaves the tree alone changes only the message.
    let replaced = head.as_ref().filter(|head| amend && head.tree != tree);
    let (onto, merged) = match (replaced, &head) {
        (Some(old), _) => (
            repo.parent_tree(old)?,
            (old.parents.len() > 1).then_some(["HEAD^1", "HEAD^2"]),
        ),
        (None, Some(head)) => (
            head.tree.clone(),
            repo.git_dir
                .join("MERGE_HEAD")
                .exists()
                .then_some(["HEAD", "MERGE_HEAD"]),
        ),
        (None, None) => (repo.empty_tree.clone(), None),
    };
    let merge = merged
        .map(|[ours, theirs]| repo.merge(ours, theirs))
        .transpose()?
        .flatten();
    let branch = repo.branch()?;
    let title = match (&merge, amend) {
        (Some(_), _) => format!("the resolution of a merge into {branch}"),
        (None, true) => format!("the amended commit on {branch}"),
        (None, false) => format!("the staged change on {branch}"),
    };
    let staging = Staging {
        branch,
        head: head.map(|head| head.id),
        amend,
        resolution: merge.is_some(),
        stamp,
    };
    let base = merge.as_ref().map_or(&onto, |merge| &merge.tree).clone();
    let mut change = Change {
        onto,
        ..Change::between(repo, ChangeSource::Staged(staging), title, base, tree)?
    };
    if let Some((merge, parents)) = merge.zip(merged) {
        add_conflicts_left_alone(repo, &mut change, merge.conflicts, parents)?;
    }
    Ok(change)
}

/// To stage a conflict just as git left it is a choice too. It is shown against the side that it overrules.
fn add_conflicts_left_alone(
    repo: &Repo,
    change: &mut Change,
    mut conflicts: BTreeSet<String>,
    parents: [&str; 2],
) -> Result<()> {
    // Markers that are left in differ from ours in their labels, which alone would show next to nothing.
    let is_marked = |path: &str| {
        let bytes = repo
            .file(&change.tree, path, FILE_LIMIT)
            .ok()
            .flatten()
            .unwrap_or_default();
        bytes
            .split(|&byte| byte == b'\n')
            .any(|line| line.starts_with(b"<<<<<<< "))
    };
    change
        .entries
        .retain(|entry| !(conflicts.contains(entry.path()) && is_marked(entry.path())));
    for side in change.entries.iter().flat_map(Entry::sides) {
        conflicts.remove(&side.path);
    }
    for parent in parents {
        let entries = repo
            .compare(parent, &change.tree, Renames::Ignore)?
            .into_iter()
            .map(Entry::from);
        change
            .entries
            .extend(entries.filter(|entry| conflicts.remove(entry.path())));
    }
    Ok(())
}

/// Everything that differs from HEAD, with new files that are not ignored.
pub fn worktree(repo: &Repo) -> Result<Change<'_>> {
    Change::between(
        repo,
        ChangeSource::Worktree,
        "the working tree".into(),
        head_tree(repo)?,
        repo.working_tree()?,
    )
}

pub fn head_tree(repo: &Repo) -> Result<TreeId> {
    Ok(repo
        .commit("HEAD")?
        .map_or_else(|| repo.empty_tree.clone(), |head| head.tree))
}

impl Change<'_> {
    /// The commit that this change will replace.
    pub fn amends(&self) -> Option<&CommitId> {
        self.staging()
            .filter(|staging| staging.amend)?
            .head
            .as_ref()
    }

    /// Whether the index still holds this change. Other sources cannot change under a review.
    pub fn is_still_staged(&self) -> Result<bool> {
        let (Some(repo), Some(staging)) = (self.repo, self.staging()) else {
            return Ok(true);
        };
        Ok(repo.index_stamp() == staging.stamp || repo.staged_tree()? == self.tree)
    }
}
