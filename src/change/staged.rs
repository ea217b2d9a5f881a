//! Work that is not committed yet: the index, or the working tree.

use std::collections::BTreeSet;
use std::thread;

use super::{Change, Entry, Source, Staging};
use crate::base::error::Result;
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
pub fn earlier<'r>(repo: &'r Repo, tree: &str, amend: bool) -> Result<Change<'r>> {
    on_head(repo, repo.commit("HEAD")?, tree.into(), amend, repo.index_stamp())
}

fn on_head(repo: &Repo, head: Option<Commit>, tree: String, amend: bool, stamp: Stamp) -> Result<Change<'_>> {
    let onto = match &head {
        // An amend that leaves the tree alone changes only the message.
        Some(head) if amend && head.tree != tree => repo.parent_tree(head)?,
        Some(head) => head.tree.clone(),
        None => repo.empty_tree.into(),
    };
    let merged = automatic_merge(repo, &onto)?;
    let branch = repo.branch()?;
    let title = match (&merged, amend) {
        (Some(_), _) => format!("the resolution of a merge into {branch}"),
        (None, true) => format!("the amended commit on {branch}"),
        (None, false) => format!("the staged change on {branch}"),
    };
    let staging = Staging { branch, head: head.map(|head| head.id), amend, resolution: merged.is_some(), stamp };
    let base = merged.unwrap_or_else(|| onto.clone());
    let mut change = Change { onto, ..Change::between(repo, Source::Staged(staging), title, base, tree)? };
    if change.base != change.onto {
        let untouched = conflicts_kept_as_merged(repo, &change)?;
        change.entries.extend(untouched);
    }
    Ok(change)
}

/// What git made of the merge in progress, if there is one.
fn automatic_merge(repo: &Repo, ours: &str) -> Result<Option<String>> {
    if !repo.git_dir.join("MERGE_HEAD").exists() {
        return Ok(None);
    }
    let Some((merged, theirs)) = repo.resolve("AUTO_MERGE^{tree}")?.zip(repo.resolve("MERGE_HEAD^{tree}")?) else {
        return Ok(None);
    };
    let changed_in = |tree: &str| -> Result<BTreeSet<String>> {
        let entries = repo.compare(ours, tree, Renames::Ignore)?.into_iter().map(Entry::from);
        Ok(entries.map(|entry| entry.path().into()).collect())
    };
    // Some strategies record no result, and leave lying that of a `git stash pop`, say, with unreviewed work in it.
    let is_of_this_merge = changed_in(&merged)?.is_subset(&changed_in(&theirs)?);
    Ok(is_of_this_merge.then_some(merged))
}

/// A conflict that is staged just as git left it, markers and all, is the author's choice too.
fn conflicts_kept_as_merged(repo: &Repo, change: &Change) -> Result<Vec<Entry>> {
    let shown: BTreeSet<&str> = change.entries.iter().flat_map(Entry::sides).map(|side| &*side.path).collect();
    let resolved = repo.resolved_paths()?;
    let entries = repo.compare(&change.onto, &change.tree, Renames::Ignore)?.into_iter().map(Entry::from);
    Ok(entries.filter(|entry| resolved.contains(entry.path()) && !shown.contains(entry.path())).collect())
}

/// Everything that differs from HEAD, with new files that are not ignored.
pub fn worktree(repo: &Repo) -> Result<Change<'_>> {
    Change::between(repo, Source::Worktree, "the working tree".into(), head_tree(repo)?, repo.working_tree()?)
}

pub fn head_tree(repo: &Repo) -> Result<String> {
    Ok(repo.commit("HEAD")?.map_or_else(|| repo.empty_tree.into(), |head| head.tree))
}

impl Change<'_> {
    /// The commit that this change will replace.
    pub fn amends(&self) -> Option<&str> {
        self.staging().filter(|staging| staging.amend)?.head.as_deref()
    }

    /// Whether the index still holds this change. Other sources cannot change under a review.
    pub fn is_still_staged(&self) -> Result<bool> {
        let (Some(repo), Some(staging)) = (self.repo, self.staging()) else { return Ok(true) };
        Ok(repo.index_stamp() == staging.stamp || repo.staged_tree()? == self.tree)
    }
}
