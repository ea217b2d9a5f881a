//! Work that is not committed yet: the index, or the working tree.

use std::thread;

use super::{Change, ChangeSource, Staging, merges};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::index::Stamp;
use crate::git::objects::Commit;
use crate::git::{Repo, invocation};

/// What is about to be committed. `is_amend` is asked with HEAD, if there is one.
pub(crate) fn staged(
    repo: &Repo,
    is_amend: impl FnOnce(Option<&Commit>) -> bool,
) -> Result<Change<'_>> {
    let stamp = repo.index_stamp();
    // Each of these starts a git process, and with a remembered verdict that is most of the wait.
    let (tree, head) = thread::scope(|scope| {
        let tree = scope.spawn(|| repo.staged_tree());
        let head = repo.commit("HEAD");
        (tree.join().expect("writing a tree does not panic"), head)
    });
    let (tree, head) = (tree?, head?);
    let amend = is_amend(head.as_ref()) && head.is_some();
    let mut change = on_head(repo, head, tree, amend, stamp)?;
    change.intent.extend(invocation::commit_message(repo));
    Ok(change)
}

/// A tree that was staged earlier. Under `git commit -a` it was never in the real index.
pub(crate) fn earlier<'r>(repo: &'r Repo, tree: &TreeId, amend: bool) -> Result<Change<'r>> {
    let head = repo.commit("HEAD")?;
    on_head(repo, head, tree.clone(), amend, repo.index_stamp())
}

fn on_head(
    repo: &Repo,
    head: Option<Commit>,
    tree: TreeId,
    amend: bool,
    stamp: Stamp,
) -> Result<Change<'_>> {
    let (onto, parents) = match &head {
        None => (repo.empty_tree.clone(), Vec::new()),
        // An amend that leaves the tree alone changes only the message, and so is an empty change.
        Some(head) if amend && head.tree != tree => (repo.parent_tree(head)?, head.parents.clone()),
        Some(head) => {
            let mut parents = vec![head.id.clone()];
            parents.extend(repo.merge_heads());
            (head.tree.clone(), parents)
        }
    };
    let branch = repo.branch()?;
    let source = ChangeSource::Staged(Staging {
        branch: branch.clone(),
        head: head.map(|head| head.id),
        amend,
        parents: parents.clone(),
        stamp,
    });
    let title = format!("the resolution of a merge into {branch}");
    if let Some(change) = merges::resolution(repo, source.clone(), title, &parents, &tree)? {
        return Ok(change);
    }
    let title = if amend {
        format!("the amended commit on {branch}")
    } else {
        format!("the staged change on {branch}")
    };
    Change::between(repo, source, title, onto, tree)
}

/// Everything that differs from HEAD, with new files that are not ignored.
pub(crate) fn worktree(repo: &Repo) -> Result<Change<'_>> {
    Change::between(
        repo,
        ChangeSource::Worktree,
        "the working tree".into(),
        head_tree(repo)?,
        repo.working_tree()?,
    )
}

/// HEAD's tree, which is the empty one before the first commit.
pub(crate) fn head_tree(repo: &Repo) -> Result<TreeId> {
    match repo.commit("HEAD")? {
        Some(head) => Ok(head.tree),
        None => Ok(repo.empty_tree.clone()),
    }
}

impl Change<'_> {
    /// The commit that this change will replace.
    pub(crate) fn amends(&self) -> Option<&CommitId> {
        match self.staging() {
            Some(staging) if staging.amend => staging.head.as_ref(),
            _ => None,
        }
    }

    /// Whether the index still holds this change. Other sources cannot change under a review.
    pub(crate) fn is_still_staged(&self) -> Result<bool> {
        let (Some(repo), Some(staging)) = (self.repo, self.staging()) else {
            return Ok(true);
        };
        Ok(repo.index_stamp() == staging.stamp || repo.staged_tree()? == self.tree)
    }
}
