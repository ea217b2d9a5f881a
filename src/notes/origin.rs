//! How HEAD came to be. git does not tell the post-commit hook.

use std::fs;

use crate::base::dirs::variable;
use crate::base::error::Result;
use crate::change::commits;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::git::objects::Commit;
use crate::plan::same_lines::same_lines;
use crate::store::Store;

/// Each backend of `git rebase` has a folder, and a file in it that lists what it has rewritten.
const REBASE_FILES: [(&str, &str); 2] = [
    ("rebase-merge", "rewritten-list"),
    ("rebase-apply", "rewritten"),
];

pub(crate) enum Origin {
    New,
    /// It replaces this commit.
    Amend(Commit),
    /// It was rebased or cherry-picked from this commit.
    Pick(Commit),
    CleanMerge,
}

impl Origin {
    pub(crate) fn old_commit(&self) -> Option<&Commit> {
        match self {
            Self::Amend(old) | Self::Pick(old) => Some(old),
            Self::New | Self::CleanMerge => None,
        }
    }
}

/// `None` if HEAD only moved to a commit that was already there, which is not ours to note.
pub(crate) fn of_head(repo: &Repo, store: &Store, head: &Commit) -> Result<Option<Origin>> {
    let mut moves = repo.last_moves(2)?;
    if moves.first().is_some_and(|last| last.id != head.id) {
        moves.clear();
    }
    let subject = moves.first().map_or("", |last| last.subject.as_str());
    let (action, detail) = subject.split_once(": ").unwrap_or_default();
    let invocation = invocation::ancestor();

    if invocation == Some(Invocation::Amend) || action == "commit (amend)" {
        let old = match moves.get(1) {
            Some(before) => repo.commit(&before.id)?,
            None => reviewed_as_amend_of(repo, store, head)?,
        };
        return Ok(Some(
            other_than(head, old).map_or(Origin::New, Origin::Amend),
        ));
    }
    // `git pull --rebase` names each of its steps in brackets.
    let is_merge =
        (action.starts_with("merge") || action.starts_with("pull")) && !action.contains('(');
    if is_merge && invocation != Some(Invocation::Commit) {
        if !detail.starts_with("Merge made by") || head.parents.len() < 2 {
            return Ok(None);
        }
        return merge_origin(repo, head).map(Some);
    }
    // `git merge --squash` runs the post-merge hook without committing.
    if repo.git_dir.join("SQUASH_MSG").exists() && !repo.is_rebasing() {
        return Ok(None);
    }
    let mut picked = repo.commit("CHERRY_PICK_HEAD")?;
    if picked.is_none() {
        picked = last_rebase_step(repo)?;
    }
    if picked.is_none() && action.contains("cherry-pick") {
        picked = same_commit_elsewhere(repo, head)?;
    }
    Ok(Some(
        other_than(head, picked).map_or(Origin::New, Origin::Pick),
    ))
}

fn other_than(head: &Commit, old: Option<Commit>) -> Option<Commit> {
    old.filter(|old| old.id != head.id)
}

fn reviewed_as_amend_of(repo: &Repo, store: &Store, head: &Commit) -> Result<Option<Commit>> {
    let records = store.records_of(&head.tree)?.into_records();
    match records.into_iter().find_map(|record| record.change.amends) {
        Some(old) => repo.commit(&old),
        None => Ok(None),
    }
}

/// `-s ours` and `-X theirs` settle conflicts by the author's word, so the merge is made again.
/// A git that is too old for that is taken at its word.
fn merge_origin(repo: &Repo, head: &Commit) -> Result<Origin> {
    match repo.merge_all(&head.parents)? {
        Some(merge) if merge.tree != head.tree => Ok(Origin::New),
        _ => Ok(Origin::CleanMerge),
    }
}

/// A cherry-pick that went through `git commit` has lost its source by now, but has kept its
/// author and date.
fn same_commit_elsewhere(repo: &Repo, head: &Commit) -> Result<Option<Commit>> {
    let change = commits::single(repo, head)?;
    let mut others = repo.authored_like(head)?;
    others.retain(|other| other.id != head.id);
    others.sort_by_key(|other| other.note.is_empty());
    for other in others {
        let other = repo.require_commit(&other.id)?;
        if same_lines(&commits::single(repo, &other)?, &change)? {
            return Ok(Some(other));
        }
    }
    Ok(None)
}

/// The commit that the running rebase has just picked.
fn last_rebase_step(repo: &Repo) -> Result<Option<Commit>> {
    let done = read_state(repo, "rebase-merge", "done").unwrap_or_default();
    let mut words = done.lines().last().unwrap_or_default().split(' ');
    match (words.next(), words.next()) {
        (Some("pick" | "p" | "reword" | "r" | "edit" | "e"), Some(id)) => repo.commit(id),
        _ => Ok(None),
    }
}

/// The old and new ids of a rebase that has made its last commit. git adds a commit to that list
/// after the post-commit hook, and deletes the list after the post-rewrite hook.
pub(crate) fn finished_rebase(repo: &Repo, head: &Commit) -> Option<String> {
    let mut lists = REBASE_FILES
        .iter()
        .filter_map(|(folder, name)| read_state(repo, folder, name));
    let rewrites = lists.next()?;
    let is_finished = rewrites.contains(head.id.as_str())
        || variable("PRE_COMMIT_REWRITE_COMMAND").as_deref() == Some("rebase");
    if is_finished { Some(rewrites) } else { None }
}

/// The commit onto which a rebase is running.
pub(crate) fn rebase_target(repo: &Repo) -> Result<Option<Commit>> {
    for (folder, _) in REBASE_FILES {
        if let Some(onto) = read_state(repo, folder, "onto") {
            return repo.commit(onto.trim());
        }
    }
    Ok(None)
}

fn read_state(repo: &Repo, folder: &str, name: &str) -> Option<String> {
    let bytes = fs::read(repo.git_dir.join(folder).join(name)).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
