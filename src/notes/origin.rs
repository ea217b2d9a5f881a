//! How HEAD came to be. git does not tell the post-commit hook.

use std::fs;

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::change::commits;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::git::objects::Commit;
use crate::plan::same_lines::same_lines;
use crate::record::Record;

#[derive(Debug, PartialEq)]
pub enum Origin {
    New,
    /// It replaces this commit.
    Amend(CommitId),
    /// It was rebased or cherry-picked from this commit.
    Pick(CommitId),
    CleanMerge,
}

/// `None` if HEAD only moved to a commit that was already there, which is not ours to note.
pub fn of_head(repo: &Repo, head: &Commit, records: &[Record]) -> Result<Option<Origin>> {
    let moves = repo.last_moves()?;
    let moves = if moves.first().is_some_and(|last| last.id == head.id) {
        &moves[..]
    } else {
        &[]
    };
    let subject = moves.first().map_or("", |last| &*last.subject);
    let (action, detail) = subject.split_once(": ").unwrap_or_default();
    let invocation = invocation::ancestor();

    if invocation == Some(Invocation::Amend) || action == "commit (amend)" {
        let reviewed_as_amend = records
            .iter()
            .find_map(|record| record.change.amends.clone());
        let old = moves
            .get(1)
            .map(|before| before.id.clone())
            .or(reviewed_as_amend);
        return Ok(Some(
            old.filter(|old| *old != head.id)
                .map_or(Origin::New, Origin::Amend),
        ));
    }
    if invocation != Some(Invocation::Commit)
        && (action.starts_with("merge") || action.starts_with("pull"))
        && !action.contains('(')
    {
        let made_here = detail.starts_with("Merge made by") && head.parents.len() > 1;
        // `-s ours` and `-X theirs` settle conflicts by the author's word.
        let is_gits_own = || {
            Ok(head.parents.len() > 2
                || repo
                    .merge("HEAD^1", "HEAD^2")?
                    .is_none_or(|merge| merge.tree == head.tree))
        };
        return made_here
            .then(|| {
                Ok(if is_gits_own()? {
                    Origin::CleanMerge
                } else {
                    Origin::New
                })
            })
            .transpose();
    }
    // `git merge --squash` runs the post-merge hook without committing.
    if repo.git_dir.join("SQUASH_MSG").exists() && !repo.is_rebasing() {
        return Ok(None);
    }
    let mut picked = repo
        .resolve("CHERRY_PICK_HEAD")?
        .or_else(|| last_rebase_step(repo))
        .map(CommitId::new);
    if picked.is_none() && action.contains("cherry-pick") {
        picked = twin(repo, head)?;
    }
    Ok(Some(
        picked
            .filter(|picked| *picked != head.id)
            .map_or(Origin::New, Origin::Pick),
    ))
}

/// A cherry-pick that went through `git commit` has lost its source by now, but has kept its author and date.
fn twin(repo: &Repo, head: &Commit) -> Result<Option<CommitId>> {
    let change = commits::single(repo, head)?;
    for other in repo
        .authored_like(head)?
        .into_iter()
        .filter(|other| other.id != head.id && !other.note.is_empty())
    {
        if same_lines(
            &commits::single(repo, &repo.require_commit(&other.id)?)?,
            &change,
        )? {
            return Ok(Some(other.id));
        }
    }
    Ok(None)
}

fn last_rebase_step(repo: &Repo) -> Option<String> {
    let done = fs::read(repo.git_dir.join("rebase-merge/done")).ok()?;
    let done = String::from_utf8_lossy(&done);
    let mut words = done.lines().last()?.split(' ');
    let takes_a_commit = matches!(words.next()?, "pick" | "p" | "reword" | "r" | "edit" | "e");
    repo.resolve(words.next().filter(|_| takes_a_commit)?)
        .ok()?
}
