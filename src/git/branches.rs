//! Questions about branches and the commits on them.

use std::fs;

use super::objects::Commit;
use super::{Repo, line};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::base::{files, text};

const MAX_COMMIT_BYTES: u64 = 32_000_000;
const BRANCH_PREFIX: &str = "refs/heads/";
/// A clone that never asked a remote for its `HEAD` has only the usual names to go by.
pub(crate) const DEFAULT_BRANCH_NAMES: [&str; 3] = ["HEAD", "main", "master"];

/// `refs/heads/topic` is the branch `topic`. Any other ref is no branch.
pub(crate) fn branch_of_ref(name: &str) -> Option<&str> {
    name.strip_prefix(BRANCH_PREFIX)
}

impl Repo {
    /// The branch that is being worked on. During a rebase HEAD is detached, and this is the
    /// branch that is being rebased.
    pub(crate) fn working_branch(&self) -> Result<String> {
        if let Some(name) = self.rebase_state("head-name")
            && let Some(branch) = branch_of_ref(&name)
        {
            return Ok(branch.to_string());
        }
        self.branch()
    }

    /// Where the branch stood before the rebase that is under way, if one is.
    pub(crate) fn tip_before_rebase(&self) -> Result<Option<Commit>> {
        match self.rebase_state("orig-head") {
            Some(id) => self.commit(&id),
            None => Ok(None),
        }
    }

    /// The line that git keeps under this name while a rebase is under way.
    fn rebase_state(&self, name: &str) -> Option<String> {
        for folder in ["rebase-merge", "rebase-apply"] {
            if let Ok(line) = fs::read_to_string(self.git_dir.join(folder).join(name)) {
                return Some(line.trim_end().to_string());
            }
        }
        None
    }

    /// The local branches whose tip is this commit.
    pub(crate) fn branches_at(&self, commit: &CommitId) -> Result<Vec<String>> {
        let filter = format!("--points-at={commit}");
        let output = self.run(&[
            "for-each-ref",
            "--format=%(refname)",
            &filter,
            BRANCH_PREFIX,
        ])?;
        let names = text::decode(&output).text;
        Ok(names
            .lines()
            .filter_map(branch_of_ref)
            .map(String::from)
            .collect())
    }

    pub(crate) fn remote_names(&self) -> Result<Vec<String>> {
        let listing = line(&self.run(&["remote"])?);
        Ok(listing.lines().map(String::from).collect())
    }

    /// The branches that a remote was last seen to have, by its own names for them.
    pub(crate) fn branches_of_remote(&self, remote: &str) -> Result<Vec<String>> {
        let prefix = format!("refs/remotes/{remote}/");
        let listing = line(&self.run(&["for-each-ref", "--format=%(refname)", &prefix])?);
        let names = listing.lines().filter_map(|it| it.strip_prefix(&prefix));
        Ok(names.map(String::from).collect())
    }

    pub(crate) fn default_branch_of(&self, remote: &str) -> Result<Option<Commit>> {
        for name in DEFAULT_BRANCH_NAMES {
            if let Some(tip) = self.commit(&format!("refs/remotes/{remote}/{name}"))? {
                return Ok(Some(tip));
            }
        }
        Ok(None)
    }

    /// The commits that `git rev-list` selects, each after its parents.
    pub(crate) fn commits(&self, selection: &[&str]) -> Result<Vec<Commit>> {
        let options = ["rev-list", "--topo-order", "--reverse"];
        let output = self.run(&[&options[..], selection, &["--"]].concat())?;
        let mut commits = Vec::new();
        for id in text::decode(&output).text.lines() {
            commits.push(self.require_commit(id)?);
        }
        Ok(commits)
    }

    /// About `limit` of the newest commits that `tips` lead to, each after its parents.
    pub(crate) fn newest_commits(&self, limit: usize, tips: &[&str]) -> Result<Vec<Commit>> {
        // To sort by ancestry git would read the whole history, so it is first told where to stop.
        let limit = format!("--max-count={limit}");
        let listing = self.run(&[&["rev-list", "--boundary", &limit], tips, &["--"]].concat())?;
        let listing = line(&listing);
        let mut selection = [&[limit.as_str()], tips, &["--not"]].concat();
        selection.extend(listing.lines().filter_map(|id| id.strip_prefix('-')));
        self.commits(&selection)
    }

    /// The newest commits that a branch, a tag or a worktree holds, each before its parents.
    pub(crate) fn newest_held_commits(&self) -> Result<Vec<Commit>> {
        let held = [
            "--exclude=refs/stash",
            "--exclude=refs/notes/*",
            "--exclude=refs/remotes/*",
            "--all",
        ];
        let mut commits = self.newest_commits(1000, &held)?;
        commits.reverse();
        Ok(commits)
    }

    /// The local branches that have this commit, each with the tree at its tip. One that is being
    /// rebased here has the commits that were made so far, and its old tip.
    pub(crate) fn branches_with(&self, commit: &CommitId) -> Result<Vec<(String, TreeId)>> {
        let format = "--format=%(refname:lstrip=2) %(tree)";
        let output = self.run(&["for-each-ref", format, "--contains", commit, BRANCH_PREFIX])?;
        let mut branches = Vec::new();
        for (name, tree) in line(&output).lines().filter_map(|it| it.split_once(' ')) {
            branches.push((name.to_string(), TreeId::new(tree)));
        }
        if let Some(old_tip) = self.tip_before_rebase()?
            && self.is_ancestor(commit, "HEAD")?
        {
            branches.push((self.working_branch()?, old_tip.tree));
        }
        Ok(branches)
    }

    /// The message of a commit or a tag as it is stored. This starts no further git process.
    pub(crate) fn raw_message(&self, commit: &str) -> Result<String> {
        let object = self.stream(commit, |_, body| {
            files::read_bounded(body, "a commit", MAX_COMMIT_BYTES)
        })?;
        let object = text::decode(object.as_deref().unwrap_or_default()).text;
        Ok(object.split_once("\n\n").unwrap_or_default().1.to_string())
    }

    pub(crate) fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        Ok(self
            .ask(&["merge-base", "--is-ancestor", ancestor, descendant])?
            .is_some())
    }

    /// The name and the address under which the user commits. They are empty if git has none.
    pub(super) fn user_identity(&self) -> Result<(String, String)> {
        let identity = self
            .ask(&["var", "GIT_COMMITTER_IDENT"])?
            .unwrap_or_default();
        let (name, rest) = identity.split_once(" <").unwrap_or_default();
        let (address, _) = rest.split_once('>').unwrap_or_default();
        Ok((name.to_string(), address.to_string()))
    }

    pub(crate) fn user_name(&self) -> Result<String> {
        Ok(self.user_identity()?.0)
    }
}
