//! Tells apart what an agent wrote from what it brought in with a switch, pull, merge or reset.

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::gate::snapshot::Snapshot;
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::git::worktree::{TreeBlob, TreeEdits};

/// The files that moves of HEAD brought in between two snapshots, each as it was brought in.
pub fn imported_files(repo: &Repo, before: &Snapshot, now: &Snapshot) -> Result<TreeEdits> {
    let mut imported = TreeEdits::new();
    if before.head.commit == now.head.commit {
        return Ok(imported);
    }
    let mut moves = repo.head_moves_since(&before.head)?.into_iter().peekable();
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
    Ok(imported)
}

/// The paths at which two trees differ, with their content in `to`.
pub fn differences(repo: &Repo, from: &TreeId, to: &TreeId) -> Result<TreeEdits> {
    let mut edits = TreeEdits::new();
    for (old, new) in repo.compare(from, to, Renames::Ignore)? {
        if let Some(file) = new.as_ref().or(old.as_ref()) {
            edits.insert(file.path.clone(), new.clone().map(TreeBlob::from));
        }
    }
    Ok(edits)
}
