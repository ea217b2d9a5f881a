//! Work that is not committed yet: the index, or the working tree.

use std::collections::BTreeSet;
use std::thread;

use super::{Change, ChangeSource, Entry, FILE_LIMIT, Staging};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::index::Stamp;
use crate::git::objects::Commit;
use crate::git::trees::Renames;
use crate::git::{Repo, invocation};

/// What is about to be committed. `is_amend` is asked with HEAD, if there is one.
pub fn staged(repo: &Repo, is_amend: impl FnOnce(Option<&Commit>) -> bool) -> Result<Change<'_>> {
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
pub fn earlier<'r>(repo: &'r Repo, tree: &TreeId, amend: bool) -> Result<Change<'r>> {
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
    let merge = repo.merge_all(&parents)?;
    let branch = repo.branch()?;
    let (title, base) = match &merge {
        Some(merge) => (
            format!("the resolution of a merge into {branch}"),
            &merge.tree,
        ),
        None if amend => (format!("the amended commit on {branch}"), &onto),
        None => (format!("the staged change on {branch}"), &onto),
    };
    let source = ChangeSource::Staged(Staging {
        branch,
        head: head.map(|head| head.id),
        amend,
        resolution: merge.is_some(),
        parents: parents.clone(),
        stamp,
    });
    let mut change = Change::between(repo, source, title, base.clone(), tree)?;
    change.onto = onto;
    if let Some(merge) = merge {
        add_conflicts_left_alone(repo, &mut change, merge.conflicts, &parents)?;
    }
    Ok(change)
}

/// To stage a conflict just as git left it is a choice too, though it does not differ from git's
/// merge. Such a file is compared with the first parent from which it does differ.
fn add_conflicts_left_alone(
    repo: &Repo,
    change: &mut Change,
    mut conflicts: BTreeSet<String>,
    parents: &[CommitId],
) -> Result<()> {
    // Markers that were left in differ from our merge only in their labels, which shows nothing.
    change.entries.retain(|entry| {
        !(conflicts.contains(entry.path()) && has_markers(repo, &change.tree, entry.path()))
    });
    for version in change.entries.iter().flat_map(Entry::sides) {
        conflicts.remove(&version.path);
    }
    for parent in parents {
        if conflicts.is_empty() {
            break;
        }
        for difference in repo.compare(parent, &change.tree, Renames::Ignore)? {
            let entry = Entry::from(difference);
            let was_conflict = conflicts.remove(entry.path());
            if was_conflict {
                change.entries.push(entry);
            }
        }
    }
    Ok(())
}

fn has_markers(repo: &Repo, tree: &TreeId, path: &str) -> bool {
    let Ok(Some(bytes)) = repo.file(tree, path, FILE_LIMIT) else {
        return false;
    };
    bytes
        .split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<< "))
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

/// HEAD's tree, which is the empty one before the first commit.
pub fn head_tree(repo: &Repo) -> Result<TreeId> {
    match repo.commit("HEAD")? {
        Some(head) => Ok(head.tree),
        None => Ok(repo.empty_tree.clone()),
    }
}

impl Change<'_> {
    /// The commit that this change will replace.
    pub fn amends(&self) -> Option<&CommitId> {
        match self.staging() {
            Some(staging) if staging.amend => staging.head.as_ref(),
            _ => None,
        }
    }

    /// Whether the index still holds this change. Other sources cannot change under a review.
    pub fn is_still_staged(&self) -> Result<bool> {
        let (Some(repo), Some(staging)) = (self.repo, self.staging()) else {
            return Ok(true);
        };
        Ok(repo.index_stamp() == staging.stamp || repo.staged_tree()? == self.tree)
    }
}
