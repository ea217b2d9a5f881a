//! Tells apart what an agent wrote from what it brought in with a switch, pull, merge or reset.

use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::gate::snapshot::Snapshot;
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::git::worktree::{TreeBlob, TreeEdits};

/// The files that moves of HEAD brought in between two snapshots, each as it was brought in.
pub(crate) fn imported_files(repo: &Repo, before: &Snapshot, now: &Snapshot) -> Result<TreeEdits> {
    let mut imported = TreeEdits::new();
    if before.head.commit == now.head.commit {
        return Ok(imported);
    }
    let all_moves = repo.head_moves_since(&before.head)?;
    let mut moves = all_moves.iter().peekable();
    // With no reflog to say otherwise, all of the difference came from elsewhere.
    if moves.peek().is_none() {
        let (from, to) = (before.head_tree(repo)?, now.head_tree(repo)?);
        return differences(repo, &from, &to);
    }

    // Moves that follow each other count as one, since a rebase takes the agent's own commits
    // away and puts them back.
    let mut from = before.head_tree(repo)?;
    while let Some(head_move) = moves.next() {
        let more_follow = moves.peek().is_some_and(|next| !next.is_commit);
        if !head_move.is_commit && more_follow {
            continue;
        }
        let to = repo.require_commit(&head_move.to)?.tree;
        if !head_move.is_commit {
            imported.extend(differences(repo, &from, &to)?);
        }
        from = to;
    }
    // The earliest resolution goes last, so that a file's content from before all of them stays.
    for head_move in all_moves.iter().rev().filter(|it| it.is_resolution) {
        imported.extend(before_resolution(repo, &head_move.to)?);
    }
    Ok(imported)
}

/// The files that were written to resolve a conflict, each as it was before that.
fn before_resolution(repo: &Repo, id: &CommitId) -> Result<TreeEdits> {
    let commit = repo.require_commit(id)?;
    let before = match (repo.merge_all(&commit.parents)?, commit.parents.first()) {
        (Some(automatic), _) => automatic.tree,
        (None, Some(parent)) => repo.require_commit(parent)?.tree,
        (None, None) => repo.empty_tree.clone(),
    };
    differences(repo, &commit.tree, &before)
}

/// The paths at which two trees differ, with their content in `to`.
pub(crate) fn differences(repo: &Repo, from: &TreeId, to: &TreeId) -> Result<TreeEdits> {
    let mut edits = TreeEdits::new();
    for (old, new) in repo.compare(from, to, Renames::Ignore)? {
        if let Some(file) = new.as_ref().or(old.as_ref()) {
            edits.insert(file.path.clone(), new.clone().map(TreeBlob::from));
        }
    }
    Ok(edits)
}
