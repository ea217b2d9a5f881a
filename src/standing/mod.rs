//! The standing: whether a commit is reviewed, and what is open in it.
//!
//! Everything that we say of a commit comes from here, and is worked out from the log alone.
//! `cover` says which reviews cover a commit, and `history` which are behind it. `findings`
//! follows each finding through those, `returns` finds the fixes that got lost, and `telling` puts
//! one change's reviews into words.

mod candidates;
mod cover;
pub(crate) mod findings;
pub(crate) mod history;
pub(crate) mod matching;
pub(crate) mod position;
pub(crate) mod reapply;
mod returns;
mod telling;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use crate::account::Account;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::config::{FailOn, REPO_FILE, UserLayers};
use crate::git::Repo;
use crate::plan::rules::settings_in;
use crate::record::{Record, Subject};
use crate::store::Store;
use crate::store::log::Log;
use cover::{Coverage, Search};
use findings::{Findings, Followed};
use history::{Cover, Placed, Progress, Role, Stage};

pub(crate) struct Standing<'r> {
    pub repo: &'r Repo,
    pub findings: Findings<'r>,
    coverage: OnceCell<Coverage>,
    thresholds: RefCell<HashMap<TreeId, Option<FailOn>>>,
}

impl<'r> Standing<'r> {
    pub(crate) fn load(repo: &'r Repo, store: &Store) -> Result<Self> {
        Ok(Self::new(repo, store.log()?))
    }

    pub(crate) fn new(repo: &'r Repo, log: Log) -> Self {
        Self {
            repo,
            findings: Findings::new(Some(repo), log),
            coverage: OnceCell::new(),
            thresholds: RefCell::default(),
        }
    }

    pub(crate) fn log(&self) -> &Log {
        &self.findings.log
    }

    fn search(&self) -> Search<'_> {
        Search {
            repo: self.repo,
            log: self.log(),
            known: self.coverage.get_or_init(|| Coverage::of(self.log())),
        }
    }

    /// The reviews that cover the change from one tree to another, in order.
    pub(crate) fn reviews_for(
        &self,
        base: &TreeId,
        tree: &TreeId,
    ) -> Result<Option<Vec<Arc<Record>>>> {
        self.search().reviews_for(base, tree)
    }

    /// Whether a review that starts at `tree` would cover all from `base` on. A change that is
    /// covered only by a guess could not be found again as a part of a larger one.
    pub(crate) fn can_build_on(&self, base: &TreeId, tree: &TreeId) -> Result<bool> {
        let search = self.search();
        Ok(search.exact(base, tree).is_some()
            || search.by_rewrites(&[(base.clone(), tree.clone())])?[0].is_some())
    }

    /// Every finding in a history, weighed by the threshold that applies at its tip.
    pub(crate) fn follow(&self, history: &[Placed], user: &UserLayers) -> Result<Vec<Followed>> {
        let stages: Vec<Stage> = history.iter().map(Placed::stage).collect();
        let mut all = self.findings.follow(&stages)?;
        for followed in &mut all {
            let review = &followed.raised_by.review;
            let tip = &history[history.len() - 1].commit.tree;
            followed.weigh(self.threshold(std::slice::from_ref(review), tip, user));
        }
        Ok(all)
    }

    /// The findings that are open at the tip, at their present lines, the gravest first. One that
    /// does not block is left out once the default branch has its commit.
    pub(crate) fn open(&self, history: &[Placed], user: &UserLayers) -> Result<Vec<Followed>> {
        let mut open = self.follow(history, user)?;
        open.retain(|it| {
            it.thread.blocks() || (it.thread.is_open() && !history[it.raised_at].is_in_trunk)
        });
        for followed in &mut open {
            let tip = &history[history.len() - 1].commit.tree;
            followed.thread.finding = self
                .findings
                .positions
                .carry(&followed.thread.finding, tip)?
                .0;
        }
        open.sort_by_key(|followed| followed.thread.finding.severity);
        Ok(open)
    }

    /// What the reviews of one commit say, under the threshold that applies at `tip`.
    pub(crate) fn account(
        &self,
        placed: &Placed,
        tip: &TreeId,
        user: &UserLayers,
    ) -> Result<Account> {
        let mut verdicts = placed.covering_reviews().to_vec();
        let mut reviews = placed.reviews.clone();
        let mut stage = placed.stage();
        if let Cover::Reviews(of_run, Some(run)) = &placed.cover
            && run.last != placed.commit.id
        {
            history::add(&mut reviews, of_run.clone(), Role::Own);
            reviews.sort_by_key(|behind| behind.review.time);
            stage.tree = &of_run[of_run.len() - 1].change.tree;
        }
        stage.reviews = &reviews;
        if stage.progress == Progress::Unreviewed {
            // A review that was stopped, or that waits for a person, still tells what it found.
            let mut attempts = placed.reviews.iter().map(|behind| &behind.review);
            let attempt = attempts.rfind(|it| {
                (&it.change.base, &it.change.tree) == (&placed.base, &placed.commit.tree)
                    && it.subject != Subject::Recheck
                    && !placed.is_merge()
            });
            verdicts.extend(attempt.cloned());
        }
        let has_findings = reviews
            .iter()
            .any(|behind| !behind.review.findings().is_empty());
        let fail_on = if has_findings {
            self.threshold(&verdicts, tip, user)
        } else {
            None
        };
        self.findings.account(&verdicts, &stage, fail_on)
    }

    /// The `fail-on` that applies now to the findings of these reviews. A change to the settings
    /// cannot waive its own findings, so for those it is read from that change's base.
    fn threshold(
        &self,
        reviews: &[Arc<Record>],
        tip: &TreeId,
        user: &UserLayers,
    ) -> Option<FailOn> {
        let mut changes = reviews.iter().map(|review| &review.change);
        let of_settings = changes.find(|change| change.paths.iter().any(|path| *path == REPO_FILE));
        let tree = of_settings.map_or(tip, |change| &change.onto);
        let mut thresholds = self.thresholds.borrow_mut();
        // A broken settings file is for the next review to report.
        *thresholds.entry(tree.clone()).or_insert_with(|| {
            let settings = settings_in(self.repo, tree, user).or_else(|_| user.settings());
            settings.ok()?.fail_on
        })
    }
}
