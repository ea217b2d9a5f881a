//! Which commits were made in this repository since some moment, as opposed to fetched.
//!
//! Nothing here depends on the command that made a commit or moved a branch. A commit is new if no
//! ref led to it before, and a new one that a branch holds or a push sent is ours unless a fetch has it.

use std::collections::HashSet;
use std::fs;

use super::objects::Commit;
use super::{Repo, line};
use crate::base::error::Result;
use crate::base::ids::CommitId;

/// Every ref that can hold work, and the HEAD of each worktree.
const ALL_REFS: [&str; 3] = ["--exclude=refs/stash", "--exclude=refs/notes/*", "--all"];
/// How many of the newest entries in the reflogs are read.
const REFLOG_LIMIT: &str = "--max-count=10000";
/// How a reflog names the commands and the steps of a rebase that write a commit.
const WRITING_COMMANDS: [&str; 4] = ["commit", "revert", "cherry-pick", "am"];
const WRITING_STEPS: [&str; 7] = [
    "(pick)",
    "(reword)",
    "(edit)",
    "(squash)",
    "(fixup)",
    "(merge)",
    "(continue)",
];

/// What the reflogs tell of the commits that refs have pointed to.
#[derive(Default)]
struct Reflogs {
    made: HashSet<CommitId>,
    fetched: Vec<CommitId>,
    pushed: HashSet<CommitId>,
    /// Without any, the user's address as the committer is all that tells their commits apart.
    has_entries: bool,
}

impl Repo {
    /// The commits that the refs point to.
    pub(crate) fn ref_tips(&self) -> Result<Vec<CommitId>> {
        let options = ["rev-list", "--no-walk=unsorted"];
        Ok(ids_in(&self.run(&[&options[..], &ALL_REFS].concat())?))
    }

    /// The commits that were made here while the refs went from `before` to `now`, parents first.
    pub(crate) fn commits_made(
        &self,
        before: &[CommitId],
        now: &[CommitId],
    ) -> Result<Vec<Commit>> {
        let new = self.reachable(&[], now, before)?;
        if new.is_empty() {
            return Ok(Vec::new());
        }
        let mut heads = Vec::new();
        for (_, head) in self.worktrees()? {
            heads.extend(self.commit(&head)?.map(|commit| commit.id));
        }
        let log = self.read_reflogs("--all")?;
        heads.extend(log.pushed.iter().cloned());
        let local = self.reachable(&["--branches"], &heads, before)?;
        let local = HashSet::<CommitId>::from_iter(local);
        let mut sources = ids_in(&self.run(&["rev-parse", "--remotes"])?);
        sources.retain(|tip| !log.pushed.contains(tip));
        sources.extend(self.fetch_heads());
        sources.extend(log.fetched);
        let fetched = HashSet::<CommitId>::from_iter(self.reachable(&[], &sources, before)?);
        let (_, address) = self.user_identity()?;

        let mut made = Vec::new();
        for id in new {
            // A commit that was pushed and then fetched is ours all the same.
            let is_ours = log.made.contains(&id) || (local.contains(&id) && !fetched.contains(&id));
            if !is_ours && log.has_entries {
                continue;
            }
            let commit = self.require_commit(&id)?;
            if is_ours || commit.committer.contains(&format!("<{address}>")) {
                made.push(commit);
            }
        }
        Ok(made)
    }

    /// The commits that were made in this worktree, as far as the reflog of its HEAD has them.
    pub(crate) fn commits_made_in_worktree(&self) -> Result<HashSet<CommitId>> {
        Ok(self.read_reflogs("HEAD")?.made)
    }

    /// Those of these commits that a ref still leads to.
    pub(crate) fn still_held(&self, commits: &[CommitId]) -> Result<Vec<Commit>> {
        let lost = self.reachable(&[], commits, &self.ref_tips()?)?;
        let lost = HashSet::<CommitId>::from_iter(lost);
        let mut held = Vec::new();
        for id in commits.iter().filter(|id| !lost.contains(*id)) {
            held.extend(self.commit(id)?);
        }
        Ok(held)
    }

    /// Those of these commits that none of the others builds on.
    pub(crate) fn newest_of(&self, commits: &[Commit]) -> Result<Vec<CommitId>> {
        let parents: HashSet<&CommitId> = commits.iter().flat_map(|it| &it.parents).collect();
        let mut args = vec!["merge-base", "--independent"];
        for commit in commits.iter().filter(|it| !parents.contains(&it.id)) {
            args.push(&commit.id);
        }
        Ok(ids_in(&self.run(&args)?))
    }

    /// The commits that `refs` or `tips` lead to and `except` does not, parents first.
    fn reachable(
        &self,
        refs: &[&str],
        tips: &[CommitId],
        except: &[CommitId],
    ) -> Result<Vec<CommitId>> {
        let mut input = String::new();
        for id in tips {
            input += &format!("{id}\n");
        }
        for id in except {
            input += &format!("^{id}\n");
        }
        // git may have pruned a commit that a ref once pointed to.
        let options = [
            "rev-list",
            "--topo-order",
            "--reverse",
            "--ignore-missing",
            "--stdin",
        ];
        let listing = self.run_with_input(&[&options[..], refs].concat(), input.as_bytes())?;
        Ok(ids_in(&listing))
    }

    /// What the last fetch brought, which may have gone to no remote-tracking branch.
    fn fetch_heads(&self) -> Vec<CommitId> {
        let listing = fs::read(self.git_dir.join("FETCH_HEAD")).unwrap_or_default();
        let listing = line(&listing);
        let ids = listing.lines().filter_map(|entry| entry.split_once('\t'));
        ids.map(|(id, _)| CommitId::new(id)).collect()
    }

    fn read_reflogs(&self, refs: &str) -> Result<Reflogs> {
        let listing = self.ask(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            REFLOG_LIMIT,
            ALL_REFS[0],
            ALL_REFS[1],
            refs,
            "--",
        ])?;
        let mut log = Reflogs::default();
        for entry in listing.unwrap_or_default().lines() {
            let (id, message) = entry.split_once(' ').unwrap_or((entry, ""));
            let is_fetch = message.starts_with("fetch") || message.starts_with("pull");
            log.has_entries = true;
            if tells_of_writing(message) {
                log.made.insert(CommitId::new(id));
            } else if message == "update by push" {
                log.pushed.insert(CommitId::new(id));
            } else if is_fetch && !message.contains("(finish)") {
                log.fetched.push(CommitId::new(id));
            }
            if is_fetch && message.contains(": Merge made by") {
                log.fetched.push(CommitId::new(format!("{id}^2")));
            }
        }
        Ok(log)
    }
}

/// Reads a reflog's message, such as `commit (amend): Subject` or `pull: Fast-forward`.
fn tells_of_writing(message: &str) -> bool {
    let (action, detail) = message.split_once(": ").unwrap_or((message, ""));
    let command = action.split(' ').next().unwrap_or_default();
    let is_writing = WRITING_COMMANDS.contains(&command)
        || WRITING_STEPS.iter().any(|step| action.ends_with(step));
    (is_writing && detail != "fast-forward") || detail.starts_with("Merge made by")
}

fn ids_in(listing: &[u8]) -> Vec<CommitId> {
    line(listing).lines().map(CommitId::new).collect()
}
