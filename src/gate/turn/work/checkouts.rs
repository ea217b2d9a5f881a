//! What an agent does in other checkouts than the one in which its turn began.
//!
//! No snapshot shows those as they were before the turn. So the times of their files and commits
//! tell what is the agent's, and what was private.

use std::collections::{BTreeSet, HashSet};

use super::{AgentWork, state_file};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::gate::event::AgentSession;
use crate::gate::stamp::{self, Millis};
use crate::gate::turn::running::{Authors, committed_at};
use crate::git::Repo;
use crate::git::objects::Commit;

impl AgentWork {
    /// Starts a turn here that has been running elsewhere `since` that time. What has changed here
    /// meanwhile is its work, unless another turn was here to answer for that.
    pub(crate) fn join(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        since: Millis,
    ) -> Result<()> {
        let was_watched = self.snapshot.taken_at > since;
        let commits = commits_made_since(repo, since)?;
        if !was_watched {
            let swept_in = old_files_given_to_git(repo, &commits, since)?;
            self.snapshot.withhold(&swept_in);
            self.hidden.extend(swept_in);
        }
        self.start_turn(repo, session, false)?;
        if !was_watched && self.turns.len() == 1 {
            self.snapshot.rewind_to(since);
            for commit in &commits {
                self.credit_commit(commit, &session.id);
            }
        }
        Ok(())
    }

    /// What is private in another worktree is private here too, as a copy or in a shared commit.
    pub(super) fn heed_other_worktrees(&mut self, repo: &Repo) -> Result<()> {
        let is_first_look = self.tips.is_none();
        let mut ids = BTreeSet::new();
        for (root, _) in repo.worktrees()? {
            if root == repo.root {
                continue;
            }
            let other: Self = state_file(&root)?.read();
            ids.extend(other.snapshot.own_private_ids().map(String::from));
            for path in other.withheld_files() {
                if is_first_look && repo.entry("HEAD", &path)?.is_some() {
                    self.snapshot.withhold(&[path]);
                }
            }
        }
        self.snapshot.ids_private_elsewhere = ids;
        Ok(())
    }
}

fn commits_made_since(repo: &Repo, since: Millis) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    for id in repo.commits_made_in_worktree()? {
        commits.extend(repo.commit(&id)?);
    }
    commits.retain(|commit| committed_at(commit) + 1000 > since);
    Ok(commits)
}

/// The files from before `since` that these commits add, or that have been staged since.
fn old_files_given_to_git(repo: &Repo, commits: &[Commit], since: Millis) -> Result<Vec<String>> {
    let mut files = files_added_by(repo, commits)?;
    if !stamp::was_written_before(&repo.index, since) {
        let tracked = repo.status_without_ignored()?.tracked.into_iter();
        files.extend(tracked.filter(|it| it.is_new).map(|it| it.path));
    }
    files.retain(|path| stamp::was_written_before(&repo.path_on_disk(path), since));
    Ok(files)
}

/// Another worktree of the same repository.
pub(super) struct OtherWorktree {
    repo: Repo,
    work: AgentWork,
    made_there: HashSet<CommitId>,
}

impl OtherWorktree {
    /// There is no need for any if no commit was `made`.
    pub(super) fn all(repo: &Repo, made: &[Commit]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (root, _) in repo.worktrees()? {
            if root != repo.root
                && !made.is_empty()
                && let Ok(Some(repo)) = Repo::discover_in(&root)
            {
                all.push(Self {
                    work: state_file(&repo.root)?.read(),
                    made_there: repo.commits_made_in_worktree()?,
                    repo,
                });
            }
        }
        Ok(all)
    }

    /// Those are the commits that a turn there answers for.
    pub(super) fn leave_out_its_commits(&self, commits: &mut Vec<Commit>) {
        let authors = Authors::new(&self.work.turns, None, self.work.snapshot.taken_at);
        let credited: HashSet<&CommitId> = self.work.credited.iter().collect();
        commits.retain(|commit| {
            let awaits_credit =
                self.made_there.contains(&commit.id) && authors.of_commit(commit).is_some();
            !awaits_credit && !credited.contains(&commit.id)
        });
    }

    /// We have no snapshot of it, but a file that was there before `time` and is new to git was private.
    pub(super) fn old_files_added_by(
        &self,
        commits: &[Commit],
        time: Millis,
    ) -> Result<Vec<String>> {
        let mut own = commits.to_vec();
        own.retain(|commit| self.made_there.contains(&commit.id));
        let mut files = files_added_by(&self.repo, &own)?;
        files.retain(|path| stamp::was_written_before(&self.repo.path_on_disk(path), time));
        Ok(files)
    }
}

fn files_added_by(repo: &Repo, commits: &[Commit]) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for difference in repo.compare_with_parents(commits)?.into_values().flatten() {
        if let (None, Some(new)) = difference {
            files.push(new.path);
        }
    }
    Ok(files)
}
