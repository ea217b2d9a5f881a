//! Questions about branches and the commits on them.

use std::fs;

use super::Repo;
use super::objects::Commit;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::{files, text};

const MAX_COMMIT_BYTES: u64 = 32_000_000;
const BRANCH_PREFIX: &str = "refs/heads/";

/// `refs/heads/topic` is the branch `topic`. Any other ref is no branch.
pub(crate) fn branch_of_ref(name: &str) -> Option<&str> {
    name.strip_prefix(BRANCH_PREFIX)
}

impl Repo {
    /// The branch that is being worked on. During a rebase HEAD is detached, and this is the
    /// branch that is being rebased.
    pub(crate) fn working_branch(&self) -> Result<String> {
        for folder in ["rebase-merge", "rebase-apply"] {
            if let Ok(name) = fs::read_to_string(self.git_dir.join(folder).join("head-name"))
                && let Some(branch) = branch_of_ref(name.trim_end())
            {
                return Ok(branch.to_string());
            }
        }
        self.branch()
    }

    /// The names that a branch had before it was renamed, the latest first.
    pub(crate) fn earlier_names(&self, branch: &str) -> Result<Vec<String>> {
        const RENAMED: &str = "Branch: renamed refs/heads/";
        let (filter, name) = (
            format!("--grep-reflog=^{RENAMED}"),
            format!("{BRANCH_PREFIX}{branch}"),
        );
        let options = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
        ];
        let subjects = self.ask(&[&options[..], &[&filter, &name, "--"]].concat())?;
        let mut names = Vec::new();
        for subject in subjects.unwrap_or_default().lines() {
            if let Some((name, _)) = subject
                .strip_prefix(RENAMED)
                .and_then(|rest| rest.split_once(' '))
            {
                names.push(name.to_string());
            }
        }
        Ok(names)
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

    /// A commit's message as it is stored. This starts no further git process.
    pub(crate) fn raw_message(&self, commit: &CommitId) -> Result<String> {
        let object = self.stream(commit, |_, body| {
            files::read_bounded(body, "a commit", MAX_COMMIT_BYTES)
        })?;
        let object = text::decode(object.as_deref().unwrap_or_default()).text;
        Ok(object.split_once("\n\n").unwrap_or_default().1.to_string())
    }

    pub(crate) fn is_ancestor(&self, ancestor: &CommitId, descendant: &CommitId) -> Result<bool> {
        Ok(self
            .ask(&["merge-base", "--is-ancestor", ancestor, descendant])?
            .is_some())
    }

    /// The name under which the user commits. It is empty if they have none.
    pub(crate) fn user_name(&self) -> Result<String> {
        let identity = self
            .ask(&["var", "GIT_COMMITTER_IDENT"])?
            .unwrap_or_default();
        Ok(identity.split(" <").next().unwrap_or_default().to_string())
    }
}
