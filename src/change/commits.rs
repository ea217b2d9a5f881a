//! A commit or a range of commits.

use super::{Change, ChangeSource};
use crate::base::error::Result;
use crate::base::ids;
use crate::git::Repo;
use crate::git::objects::Commit;

const MAX_MESSAGES: usize = 50;

/// `REV`, `A..B` or `A...B`, with the ends meaning what they mean to `git diff`.
pub fn target<'r>(repo: &'r Repo, target: &str) -> Result<Change<'r>> {
    let end = |revision: &str| {
        repo.require_commit(if revision.is_empty() {
            "HEAD"
        } else {
            revision
        })
    };
    let Some((from, to)) = target.split_once("..") else {
        let commit = end(target)?;
        return Ok(Change {
            intent: repo.messages(&[&commit.id], 1)?,
            ..single(repo, &commit)?
        });
    };
    let (from, to) = match to.strip_prefix('.') {
        None => (end(from)?, end(to)?),
        Some(to) => {
            let to = end(to)?;
            let fork = repo.ask(&["merge-base", &end(from)?.id, &to.id])?;
            (
                end(&fork.ok_or_else(|| {
                    repo.missing(format!("the ends of {target} have no common ancestor"))
                })?)?,
                to,
            )
        }
    };
    let intent = repo.messages(&[&format!("{}..{}", from.id, to.id)], MAX_MESSAGES)?;
    Ok(Change {
        intent,
        ..Change::between(
            repo,
            ChangeSource::Commits,
            format!("the commits {target}"),
            from.tree,
            to.tree,
        )?
    })
}

/// What one commit changes against its first parent.
pub fn single<'r>(repo: &'r Repo, commit: &Commit) -> Result<Change<'r>> {
    Change::between(
        repo,
        ChangeSource::Commits,
        title(commit),
        repo.parent_tree(commit)?,
        commit.tree.clone(),
    )
}

pub fn title(commit: &Commit) -> String {
    format!("commit {}", ids::short(&commit.id, 10))
}
