//! `review` of commits: whose ledger it uses, and how a grown range pays only for the rest.

use super::Branch;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::{Change, ChangeSource};
use crate::config::Reviewer;
use crate::coverage::Steps;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::range::Revisions;
use crate::masked::Masked;
use crate::notes;
use crate::review::{AcceptedSteps, Outcome, Review};
use crate::store::Store;

/// Of a longer range, only the newest commits are looked at for earlier reviews and for notes.
const MAX_COMMITS: &str = "--max-count=1000";

pub(crate) struct CommitRange<'a> {
    repo: &'a Repo,
    store: &'a Store,
    /// Each after its parents.
    commits: Vec<Commit>,
    /// The branch that the commits end on, if any does.
    branch: Option<Branch<'a>>,
}

impl<'a> CommitRange<'a> {
    /// `target` is `REV`, `A..B` or `A...B`.
    pub(crate) fn of(repo: &'a Repo, store: &'a Store, target: &str) -> Result<Self> {
        let (commits, tip) = match repo.revisions(target)? {
            Revisions::One(commit) => (vec![commit.clone()], commit),
            Revisions::Range { from, to } | Revisions::Symmetric { from, to } => {
                (repo.commits(&[MAX_COMMITS, &to.id, "--not", &from.id])?, to)
            }
        };
        let branch = match branch_at(repo, store, &tip, target)? {
            Some(name) => Some(Branch::named(repo, store, &name)?),
            None => None,
        };
        Ok(Self {
            repo,
            store,
            commits,
            branch,
        })
    }

    /// Gives a review of these commits their branch's ledger, and the reasons in their notes.
    pub(crate) fn inform(&self, review: &mut Review) -> Result<()> {
        review.policy.branch = self
            .branch
            .as_ref()
            .map(|branch| branch.ledger_name.clone());
        review.policy.accepted_steps = AcceptedSteps::OfRanges;
        let own = self
            .store
            .ledger_name(Some(self.repo), &self.store.branch)?;
        let ledger = self
            .store
            .branch_state(review.policy.branch.as_ref().unwrap_or(&own))?
            .ledger;
        for claim in notes::claimed_dismissals(self.repo, &self.commits)? {
            // What this clone has dismissed itself is no mere claim, and is sent as a dismissal.
            if !ledger
                .dismissed()
                .any(|entry| claim.contains(entry.finding.description.as_str()))
            {
                review.claimed_dismissals.push(claim);
            }
        }
        Ok(())
    }

    pub(crate) fn review(&self, whole: &Review) -> Result<Outcome> {
        let Some(reviewed_up_to) = self.reviewed_up_to(whole)? else {
            return whole.run();
        };
        tracing::debug!("an earlier review covers this range up to the tree {reviewed_up_to}");
        let rest = self.review_rest(whole, reviewed_up_to)?;
        if !rest.record.is_step() {
            return Ok(rest);
        }
        // Steps now cover the whole range, so this only puts their verdicts together.
        let mut outcome = whole.run()?;
        if outcome.remembered && !rest.remembered {
            outcome.remembered = false;
            outcome.record.effort.usage = rest.record.effort.usage;
            outcome.record.effort.seconds = rest.record.effort.seconds;
        }
        Ok(outcome)
    }

    /// The tree of the newest commit up to which earlier reviews of this range have read it.
    /// `None` if there is none, or if nothing is left to review.
    fn reviewed_up_to(&self, whole: &Review) -> Result<Option<TreeId>> {
        // A session that still holds the last round is sent only what changed anyway.
        if whole.policy.reviewer != Reviewer::Ai || self.commits.len() < 2 || whole.can_resume()? {
            return Ok(None);
        }
        let (change, settings) = (whole.change, whole.settings_digest());
        let steps = Steps::load_only(self.store, |step| step.is_of_range(&change.onto, &settings))?;
        if steps.chain(&change.base, &change.tree).is_some() {
            return Ok(None);
        }
        for commit in self.commits.iter().rev() {
            if steps.chain(&change.base, &commit.tree).is_some() {
                return Ok(Some(commit.tree.clone()));
            }
        }
        Ok(None)
    }

    fn review_rest(&self, whole: &Review, base: TreeId) -> Result<Outcome> {
        let change = whole.change;
        let title = format!("what is new in {}", change.title);
        let mut rest = Change::between(
            self.repo,
            ChangeSource::Commits,
            title,
            base,
            change.tree.clone(),
        )?;
        // The rules stay those of the range's base, or its first commits could loosen them.
        rest.onto = change.onto.clone();
        rest.intent = change.intent.clone();
        let mut review = Review::new(
            self.store,
            &rest,
            whole.rules,
            whole.policy.clone(),
            whole.watcher,
        );
        review.arguments = whole.arguments.clone();
        review.claimed_dismissals = whole.claimed_dismissals.clone();
        // The fix for a finding can be in another file, so all of the range's findings are shown.
        review.further_paths = change
            .entries
            .iter()
            .map(|entry| Masked::line(entry.path()))
            .collect();
        review.run()
    }
}

/// The branch that is checked out if it ends in `tip`, or else the one that `target` names, or any.
fn branch_at(repo: &Repo, store: &Store, tip: &Commit, target: &str) -> Result<Option<String>> {
    let named = target
        .rsplit("..")
        .next()
        .unwrap_or(target)
        .trim_start_matches('.');
    if !named.is_empty()
        && repo.resolve(&format!("refs/heads/{named}"))?.as_deref() == Some(&tip.id)
    {
        // `topic~0` resolves too, and is not a branch's name.
        if !named.contains(['~', '^', '@', ':']) {
            return Ok(Some(named.to_string()));
        }
    }
    if repo.commit("HEAD")?.is_some_and(|head| head.id == tip.id) {
        return Ok(Some(store.branch.clone()));
    }
    Ok(repo.branches_at(&tip.id)?.into_iter().next())
}
