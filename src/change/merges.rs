//! The author's part in a merge: how its tree differs from the merge that git makes by itself.

use std::collections::{BTreeSet, HashMap};

use super::{Change, ChangeSource, Entry, FILE_LIMIT};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::Repo;
use crate::git::trees::Renames;

/// `None` for fewer than two parents, and where git is too old to merge without a worktree.
pub(crate) fn resolution<'r>(
    repo: &'r Repo,
    source: ChangeSource,
    title: String,
    parents: &[CommitId],
    tree: &TreeId,
) -> Result<Option<Change<'r>>> {
    let Some(merge) = repo.merge_all(parents)? else {
        return Ok(None);
    };
    let mut change = Change::between(repo, source, title, merge.tree, tree.clone())?;
    change.onto = repo.require_commit(&parents[0])?.tree;
    change.merged = parents.to_vec();
    add_conflicts_left_alone(repo, &mut change, merge.conflicts, parents)?;
    restore_names(repo, &mut change, parents)?;
    Ok(Some(change))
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

/// In a conflict git can make up a name for a file, such as `.env~HEAD`. What is excluded or masked
/// goes by the name, so the file gets back the one that it has in a parent.
fn restore_names(repo: &Repo, change: &mut Change, parents: &[CommitId]) -> Result<()> {
    let mut renamed = Vec::new();
    for old in change.entries.iter_mut().filter_map(|it| it.old.as_mut()) {
        let mut is_known = false;
        for parent in parents {
            is_known |= repo.entry(parent, &old.path)?.is_some();
        }
        if !is_known {
            renamed.push(old);
        }
    }
    if renamed.is_empty() {
        return Ok(());
    }
    let mut names = HashMap::new();
    for parent in parents {
        for (old, _) in repo.compare(parent, &change.base, Renames::Ignore)? {
            names.extend(old.map(|file| (file.id, file.path)));
        }
    }
    for old in renamed {
        if let Some(name) = names.get(&old.id) {
            old.path.clone_from(name);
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
