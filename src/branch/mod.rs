//! Reviews of a branch as a whole: in the background, at a push, and of a range.
//!
//! These only choose which changes the engine reviews, and then read the branch's ledger.

pub(crate) mod background;
mod credentials;
pub(crate) mod push;
pub(crate) mod range;
mod replay;
pub(crate) mod reply;
pub(crate) mod status;

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::text;
use crate::coverage::Steps;
use crate::coverage::commits::Covers;
use crate::git::Repo;
use crate::git::objects::Commit;

use crate::ledger::{Ledger, LedgerEntry};
use crate::review::relevance;
use crate::store::Store;
use replay::Replay;

/// Where speed matters more than completeness, only this many of the newest commits are looked at.
const RECENT_COMMITS: &str = "--max-count=100";

pub(crate) struct Branch<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub name: String,
    /// The name under which its ledger and its queue are kept.
    pub ledger_name: String,
}

impl<'a> Branch<'a> {
    pub(crate) fn named(repo: &'a Repo, store: &'a Store, name: &str) -> Result<Self> {
        let ledger_name = store.ledger_name(Some(repo), name)?;
        Ok(Self {
            repo,
            store,
            name: name.to_string(),
            ledger_name,
        })
    }

    /// The branch that is checked out.
    pub(crate) fn current(repo: &'a Repo, store: &'a Store) -> Result<Self> {
        Self::named(repo, store, &store.branch)
    }

    /// What some of its commits are called, for people and for the reviewer.
    fn title_of(&self, commit_count: usize) -> String {
        format!("{} on {}", text::count(commit_count, "commit"), self.name)
    }

    pub(crate) fn ledger(&self) -> Result<Ledger> {
        Ok(self.store.branch_state(&self.ledger_name)?.ledger)
    }

    /// The open entries whose code is in one of these trees, the gravest first.
    pub(crate) fn open_in(&self, trees: &[&TreeId]) -> Result<Vec<LedgerEntry>> {
        if let Some(tree) = trees.first() {
            self.follow_renames(tree)?;
        }
        let mut open = Vec::new();
        for entry in self.ledger()?.open() {
            for tree in trees {
                if relevance::is_present(self.repo, entry, tree)? {
                    open.push(entry.clone());
                    break;
                }
            }
        }
        open.sort_by_key(|entry| entry.finding.severity);
        Ok(open)
    }

    /// Moves open findings along with files that were renamed without a review seeing it.
    fn follow_renames(&self, tree: &TreeId) -> Result<()> {
        let mut renames = Vec::new();
        for entry in self.ledger()?.open() {
            let new_name = relevance::new_name(self.repo, entry, tree)?;
            renames.extend(entry.finding.file.clone().zip(new_name));
        }
        self.change_ledger(|ledger| {
            for (old_name, new_name) in &renames {
                ledger.follow_rename(old_name, new_name);
            }
        })
    }

    /// The branch's newest commits that no remote has, each after its parents.
    pub(crate) fn recent_commits(&self) -> Result<Vec<Commit>> {
        let tip = match self.repo.commit(&format!("refs/heads/{}", self.name))? {
            Some(tip) => Some(tip),
            None if self.name == self.store.branch => self.repo.commit("HEAD")?,
            None => None,
        };
        match tip {
            Some(tip) => self
                .repo
                .commits(&[RECENT_COMMITS, &tip.id, "--not", "--remotes"]),
            None => Ok(Vec::new()),
        }
    }

    /// Brings the notes of the newest commits up to date with the ledger.
    pub(crate) fn update_notes(&self) -> Result<()> {
        crate::notes::update(self.repo, self.store, &self.recent_commits()?)
    }

    /// Makes the ledger agree with the steps behind `commits`.
    ///
    /// Commits can come from another branch, and a fix can be reset away. Either way the ledger
    /// alone would not know what is open in them.
    fn catch_up(&self, commits: &[Commit], steps: &Steps, covers: &Covers) -> Result<()> {
        let replay = self.replay(commits, steps, covers)?;
        self.change_ledger(|ledger| replay.correct(ledger))
    }

    /// A cheap form of [`Self::catch_up`], which only takes over findings that the ledger lacks.
    fn adopt_findings(&self) -> Result<()> {
        if self.store.has_only_ledger(&self.ledger_name) {
            return Ok(());
        }
        let commits = self.recent_commits()?;
        let trees = commits.iter().map(|commit| commit.tree.clone()).collect();
        let steps = Steps::new(self.store.records_of_any(&trees)?.into_records());
        let replay = self.replay(&commits, &steps, &Covers::new())?;
        self.change_ledger(|ledger| ledger.adopt(replay.ledger.entries().to_vec()))
    }

    /// What the steps say of their findings, with what was dismissed on their own branches since.
    fn replay<'s>(
        &self,
        commits: &'s [Commit],
        steps: &'s Steps,
        covers: &Covers<'s>,
    ) -> Result<Replay<'s>> {
        let mut replay = Replay::of(commits, steps, covers);
        let mut branches = HashSet::new();
        branches.extend(
            replay
                .steps
                .iter()
                .filter_map(|step| step.change.branch.as_ref()),
        );
        branches.remove(&self.ledger_name);
        for branch in branches {
            for entry in self.store.branch_state(branch)?.ledger.dismissed() {
                if replay.ledger.get(&entry.finding.id).is_some() {
                    replay.ledger.put(entry.clone());
                }
            }
        }
        Ok(replay)
    }

    /// Takes the lock and writes only if `change` makes a difference, which it seldom does.
    fn change_ledger(&self, change: impl Fn(&mut Ledger)) -> Result<()> {
        let before = self.ledger()?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        self.store
            .update_branch(&self.ledger_name, |branch| change(&mut branch.ledger))
    }
}
