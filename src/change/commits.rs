//! A commit or a range of commits.

use super::{Change, ChangeSource};
use crate::base::error::Result;
use crate::base::ids;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::range::Revisions;

const MAX_MESSAGES: usize = 50;
const MAX_COMMITS: &str = "--max-count=1000";

/// `REV`, `A..B` or `A...B`, with the ends meaning what they mean to `git diff`.
pub(crate) fn target<'r>(repo: &'r Repo, target: &str) -> Result<Change<'r>> {
    let (from, to) = match repo.revisions(target)? {
        Revisions::One(commit) => {
            let mut change = single(repo, &commit)?;
            change.intent = repo.messages(&[&commit.id], 1)?;
            change.commits = vec![commit];
            return Ok(change);
        }
        Revisions::Range { from, to } => (from, to),
        Revisions::Symmetric { from, to } => {
            let Some(fork) = repo.merge_base(&from.id, &to.id)? else {
                return Err(repo.missing(format!("the ends of {target} have no common ancestor")));
            };
            (fork, to)
        }
    };
    let title = format!("the commits {target}");
    let mut change = Change::between(
        repo,
        ChangeSource::Commits,
        title,
        from.tree,
        to.tree.clone(),
    )?;
    change.commits = repo.commits(&[MAX_COMMITS, &to.id, "--not", &from.id])?;
    change.intent = repo.messages(&[&format!("{}..{}", from.id, to.id)], MAX_MESSAGES)?;
    Ok(change)
}

/// What one commit changes against its first parent.
pub(crate) fn single<'r>(repo: &'r Repo, commit: &Commit) -> Result<Change<'r>> {
    Change::between(
        repo,
        ChangeSource::Commits,
        title(commit),
        repo.parent_tree(commit)?,
        commit.tree.clone(),
    )
}

pub(crate) fn title(commit: &Commit) -> String {
    format!("commit {}", ids::short(&commit.id, 10))
}
