//! The remote that a push goes to, and the branches that `skip-branches` names.
//!
//! A push is skipped by the name of the branch that it sets on the remote. The patterns come from
//! the user's own settings and from that remote's default branch, so nothing that is being pushed
//! has a say. A commit that only skipped branches hold counts as one that no remote has, and so is
//! reviewed when it is pushed anywhere else. Only a default branch counts even if it is skipped, or
//! every new branch would have the project's whole history reviewed.

use super::Project;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::globs::BranchPatterns;
use crate::git::branches::DEFAULT_BRANCH_NAMES;
use crate::git::objects::Commit;
use crate::git::pushes::{Outgoing, PushedRef, Remotes};
use crate::plan::rules::settings_in;
use crate::standing::history::MAX_COMMITS;

pub(crate) struct Destination<'a> {
    project: Project<'a>,
    /// The remote's name, or its address if the push gave no name.
    remote: Option<&'a str>,
    skipped: BranchPatterns,
    /// The skipped branches of every remote, as in `origin/gh-pages`.
    unreviewed: Vec<String>,
}

impl<'a> Destination<'a> {
    pub(crate) fn new(project: Project<'a>, remote: Option<&'a str>) -> Result<Self> {
        let mut unreviewed = Vec::new();
        for name in project.repo.remote_names()? {
            let patterns = skipped_at(&project, Some(&name))?;
            if !patterns.is_empty() {
                let mut branches = project.repo.branches_of_remote(&name)?;
                branches.retain(|it| {
                    patterns.matches(it) && !DEFAULT_BRANCH_NAMES.contains(&it.as_str())
                });
                unreviewed.extend(branches.iter().map(|branch| format!("{name}/{branch}")));
            }
        }
        Ok(Self {
            skipped: skipped_at(&project, remote)?,
            project,
            remote,
            unreviewed,
        })
    }

    pub(crate) fn skips(&self, branch: &str) -> bool {
        self.skipped.matches(branch)
    }

    pub(crate) fn skips_ref(&self, pushed: &PushedRef) -> bool {
        let branch = pushed.remote_branch.as_deref();
        branch.is_some_and(|branch| self.skips(branch))
    }

    /// What a push of `tip` has to check, where `refs` are all that are pushed with it.
    pub(crate) fn outgoing(
        &self,
        tip: &Commit,
        is_skipped: bool,
        refs: &[PushedRef],
    ) -> Result<Outgoing> {
        let known = refs.iter().filter(|it| is_skipped || !self.skips_ref(it));
        let on_remote: Vec<&CommitId> = known.filter_map(|it| it.remote_tip.as_ref()).collect();
        let remotes = self.remotes(if is_skipped { &[] } else { &self.unreviewed });
        let repo = self.project.repo;
        repo.outgoing(tip.clone(), &remotes, &on_remote, MAX_COMMITS + 1)
    }

    pub(crate) fn drop_known_tags(&self, refs: &mut Vec<PushedRef>) -> Result<()> {
        let remotes = self.remotes(&self.unreviewed);
        self.project.repo.drop_known_tags(refs, &remotes)
    }

    /// The branch that a push sets, if it is reviewed although it seems to hold a build's output.
    /// Such a branch has no history in common with the default one.
    pub(crate) fn worth_skipping(&self, pushed: &PushedRef) -> Option<String> {
        let (repo, branch) = (self.project.repo, pushed.remote_branch.as_ref()?);
        let is_apart = match repo.default_branch_of(self.remote?).ok()? {
            Some(trunk) => repo.merge_base(&trunk.id, &pushed.tip.id).ok()?.is_none(),
            None => false,
        };
        let is_output = is_apart || branch == "gh-pages";
        (is_output && !self.skips(branch)).then(|| branch.clone())
    }

    fn remotes<'s>(&'s self, ignored: &'s [String]) -> Remotes<'s> {
        Remotes {
            destination: self.remote,
            ignored,
        }
    }
}

fn skipped_at(project: &Project, remote: Option<&str>) -> Result<BranchPatterns> {
    // A broken file in the default branch must not stop the push that mends it.
    if let Some(remote) = remote
        && let Some(trunk) = project.repo.default_branch_of(remote)?
        && let Ok(settings) = settings_in(project.repo, &trunk.tree, project.user)
    {
        return Ok(settings.skip_branches);
    }
    Ok(project.user.settings()?.skip_branches)
}
