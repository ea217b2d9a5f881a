//! How HEAD came to be. git does not tell the post-commit hook.

use std::fs;

use crate::base::dirs::variable;
use crate::base::error::Result;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::git::notes::Logged;
use crate::git::objects::Commit;
use crate::store::Store;

/// Each backend of `git rebase` has a folder, and a file in it that lists what it has rewritten.
const REBASE_FILES: [(&str, &str); 2] = [
    ("rebase-merge", "rewritten-list"),
    ("rebase-apply", "rewritten"),
];

/// A squash by `git reset` is looked for among this many commits.
const MAX_SQUASHED: &str = "--max-count=300";

pub(super) enum Origin {
    /// HEAD only moved to a commit that was already there.
    NotMadeHere,
    New,
    MadeFrom(Vec<Commit>),
}

/// `moves` are HEAD's last three, newest first.
pub(super) fn of_head(
    repo: &Repo,
    store: &Store,
    head: &Commit,
    mut moves: Vec<Logged>,
) -> Result<Origin> {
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
        return Ok(made_from(head, Vec::from_iter(old)));
    }
    // `git pull --rebase` names each of its steps in brackets.
    let is_merge =
        (action.starts_with("merge") || action.starts_with("pull")) && !action.contains('(');
    if is_merge && invocation != Some(Invocation::Commit) {
        let is_made = detail.starts_with("Merge made by") && head.parents.len() > 1;
        return Ok(if is_made {
            Origin::New
        } else {
            Origin::NotMadeHere
        });
    }
    // `git merge --squash` runs the post-merge hook without committing.
    if repo.git_dir.join("SQUASH_MSG").exists() && !repo.is_rebasing() {
        return Ok(Origin::NotMadeHere);
    }
    if let [_, reset, before] = &moves[..]
        && reset.subject.starts_with("reset: ")
        && before.tree == head.tree
    {
        let range = format!("{}..{}", reset.id, before.id);
        return Ok(made_from(head, repo.commits(&[MAX_SQUASHED, &range])?));
    }
    let mut picked = repo.commit("CHERRY_PICK_HEAD")?;
    if picked.is_none() {
        picked = last_rebase_step(repo)?;
    }
    if picked.is_none() && action.contains("cherry-pick") {
        picked = same_commit_elsewhere(repo, head)?;
    }
    Ok(made_from(head, Vec::from_iter(picked)))
}

fn made_from(head: &Commit, mut old: Vec<Commit>) -> Origin {
    old.retain(|old| old.id != head.id);
    if old.is_empty() {
        Origin::New
    } else {
        Origin::MadeFrom(old)
    }
}

fn reviewed_as_amend_of(repo: &Repo, store: &Store, head: &Commit) -> Result<Option<Commit>> {
    let reviews = store.log()?.reviews_of(&head.tree);
    match reviews
        .iter()
        .rev()
        .find_map(|review| review.change.amends.as_ref())
    {
        Some(old) => repo.commit(old),
        None => Ok(None),
    }
}

/// A cherry-pick that went through `git commit` has lost its source by now, but has kept its
/// author, its date and its first line.
fn same_commit_elsewhere(repo: &Repo, head: &Commit) -> Result<Option<Commit>> {
    let first_line =
        |id| -> Result<_> { Ok(repo.raw_message(id)?.lines().next().map(String::from)) };
    let mut others = repo.authored_like(head)?;
    others.retain(|other| other.id != head.id);
    others.sort_by_key(|other| other.note.is_empty());
    for other in &others {
        if first_line(&other.id)? == first_line(&head.id)? {
            return repo.commit(&other.id);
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

/// Whether a rebase has just made a commit by itself, and has more steps to take.
pub(super) fn is_amid_rebase(repo: &Repo) -> bool {
    let steps = read_state(repo, "rebase-merge", "git-rebase-todo").unwrap_or_default();
    steps
        .lines()
        .any(|line| !line.is_empty() && !line.starts_with('#'))
        && !repo.git_dir.join("rebase-merge/stopped-sha").exists()
}

/// The old and new ids of a rebase that has made its last commit. git adds a commit to that list
/// after the post-commit hook, and deletes the list after the post-rewrite hook.
pub(super) fn finished_rebase(repo: &Repo, head: &Commit) -> Option<String> {
    let mut lists = REBASE_FILES
        .iter()
        .filter_map(|(folder, name)| read_state(repo, folder, name));
    let rewrites = lists.next()?;
    let is_finished = rewrites.contains(head.id.as_str())
        || variable("PRE_COMMIT_REWRITE_COMMAND").as_deref() == Some("rebase");
    if is_finished { Some(rewrites) } else { None }
}

/// The commit onto which a rebase is running.
pub(super) fn rebase_target(repo: &Repo) -> Result<Option<Commit>> {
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
