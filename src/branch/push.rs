//! The push gate: nothing leaves the clone that is not covered, or that has a blocking finding.

use std::collections::HashSet;

use super::Branch;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::TreeId;
use crate::change::{Change, ChangeSource};
use crate::config::{FailOn, UserLayers};
use crate::coverage::commits::{Coverage, Covers, straight_lines};
use crate::diff::Unreviewed;
use crate::git::objects::Commit;
use crate::git::pushes::PushedRef;
use crate::git::trees::Difference;
use crate::ledger::LedgerEntry;
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::{self, ReviewStatus};
use crate::review::{Outcome, Policy, Review, Trigger, Watcher};
use crate::verdict::Author;
use crate::{masked, notes};

const MAX_MESSAGES: usize = 50;
/// A push of more than this is a whole history, which would cost a great deal to review.
const MAX_COMMITS: usize = 2000;
const MAX_REVIEWS: usize = 25;
const HISTORY_COMMITS: usize = 100;

/// What the gate found for one ref.
#[derive(Default)]
pub(crate) struct PushCheck {
    pub branch: Masked,
    pub commit_count: usize,
    /// The reviews of what was not covered.
    pub reviews: Vec<Outcome>,
    /// The findings that stop the push.
    pub blocking: Vec<LedgerEntry>,
    /// The changed files that earlier reviews left out.
    pub unread: Vec<Unreviewed>,
    /// How many other findings are open.
    pub other_findings: usize,
    /// Why uncovered commits were not reviewed, if this user has never had pi.
    pub skipped: Option<Error>,
    pub notices: Vec<Masked>,
}

impl PushCheck {
    pub(crate) fn passes(&self) -> bool {
        self.blocking.is_empty() && self.reviews.iter().all(is_settled)
    }
}

/// A rejection that is a step is settled by the ledger, which knows what has been fixed since. Any
/// other, such as a round with a part missing, has left content unread.
fn is_settled(outcome: &Outcome) -> bool {
    let record = &outcome.record;
    record.status().passes() || (record.status() == ReviewStatus::Rejected && record.is_step())
}

impl Branch<'_> {
    /// `commits` are those that no remote has, each after its parents and the tip last.
    pub(crate) fn check_push(
        &self,
        pushed: &PushedRef,
        commits: &[Commit],
        user: &UserLayers,
        watcher: &dyn Watcher,
    ) -> Result<PushCheck> {
        let mut check = PushCheck {
            branch: Masked::line(&self.name),
            commit_count: commits.len(),
            ..PushCheck::default()
        };
        if commits.len() > MAX_COMMITS {
            return Err(too_much(format!(
                "more than {MAX_COMMITS} commits are on no remote"
            )));
        }
        let mut coverage = Coverage::load(self.repo, self.store)?;
        let mut covers = self.covers_after_catching_up(&coverage, commits)?;
        check.blocking = self.credentials_in(commits, &covers, user)?;
        if !check.blocking.is_empty() {
            return Ok(check);
        }
        if covers.len() < commits.len() {
            self.review_uncovered(commits, user, watcher, &mut check)?;
            coverage = Coverage::load(self.repo, self.store)?;
            covers = coverage.of(commits)?;
        }

        // What is open can also depend on commits that a remote has: when the branch is moved to
        // one of them, or back before a fix, or when such a push has reopened a finding.
        let has_blocking = self.ledger()?.open().any(|entry| entry.blocks);
        if commits.is_empty() || has_blocking || self.rewinds(pushed)? {
            self.catch_up(
                &self.with_history(pushed, commits)?,
                &coverage.steps,
                &covers,
            )?;
        }
        check.unread = unread_files(commits, &covers, &check.reviews);
        self.sort_open_findings(&pushed.tip.tree, user.arguments().fail_on, &mut check)?;
        if let Err(error) = notes::update(self.repo, self.store, commits) {
            check.notices.push(masked!(
                "The notes could not be written: {}.",
                Masked::line(&error.cause())
            ));
        }
        Ok(check)
    }

    fn rewinds(&self, pushed: &PushedRef) -> Result<bool> {
        match &pushed.remote_tip {
            Some(old) => Ok(!self.repo.is_ancestor(old, &pushed.tip.id)?),
            None => Ok(false),
        }
    }

    /// The newest ancestors that a remote has, and then `commits`.
    fn with_history(&self, pushed: &PushedRef, commits: &[Commit]) -> Result<Vec<Commit>> {
        let count = format!("--max-count={}", commits.len() + HISTORY_COMMITS);
        let new: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
        let mut all = self.repo.commits(&[&count, &pushed.tip.id])?;
        all.retain(|commit| !new.contains(&commit.id));
        all.extend_from_slice(commits);
        Ok(all)
    }

    fn sort_open_findings(
        &self,
        tip: &TreeId,
        fail_on: Option<FailOn>,
        check: &mut PushCheck,
    ) -> Result<()> {
        for entry in self.open_in(&[tip])? {
            // The check of each commit has had the last word on credentials.
            if entry.finding.author == Author::Scanner {
                continue;
            }
            if blocks(&entry, fail_on) {
                check.blocking.push(entry);
            } else {
                check.other_findings += 1;
            }
        }
        Ok(())
    }

    fn covers_after_catching_up<'c>(
        &self,
        coverage: &'c Coverage,
        commits: &[Commit],
    ) -> Result<Covers<'c>> {
        let covers = coverage.of(commits)?;
        tracing::debug!("{} of {} commits are covered", covers.len(), commits.len());
        self.catch_up(commits, &coverage.steps, &covers)?;
        Ok(covers)
    }

    fn review_uncovered(
        &self,
        commits: &[Commit],
        user: &UserLayers,
        watcher: &dyn Watcher,
        check: &mut PushCheck,
    ) -> Result<()> {
        // A background review that fails is tried again below, under this push's own policy.
        if let Err(error) = self.finish_waiting(watcher)
            && error.kind == ErrorKind::Interrupted
        {
            return Err(error);
        }
        let coverage = Coverage::load(self.repo, self.store)?;
        let covers = self.covers_after_catching_up(&coverage, commits)?;
        let stretches = self.uncovered_stretches(commits, &covers)?;
        if stretches.len() > MAX_REVIEWS {
            let count = stretches.len();
            return Err(too_much(format!(
                "this push would take {count} reviews, and the limit is {MAX_REVIEWS}"
            )));
        }
        for stretch in stretches {
            match self.review_stretch(stretch, user, watcher) {
                Ok(outcome) => check.reviews.push(outcome),
                Err(error) if error.kind == ErrorKind::PiMissing => check.skipped = Some(error),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The commits to review, each stretch as one step, oldest first. A merge is a stretch of its
    /// own, or the work that it brings in from others would be reviewed with it.
    fn uncovered_stretches<'c>(
        &self,
        commits: &'c [Commit],
        covers: &Covers,
    ) -> Result<Vec<&'c [Commit]>> {
        let mut stretches = Vec::new();
        for line in straight_lines(commits) {
            let first = line
                .iter()
                .position(|commit| !covers.contains_key(&commit.id));
            let last = line
                .iter()
                .rposition(|commit| !covers.contains_key(&commit.id));
            if let (Some(first), Some(last)) = (first, last) {
                stretches.push(self.with_later_edits(&line[first..], last - first)?);
            }
        }
        for commit in commits {
            if commit.parents.len() > 1 && !covers.contains_key(&commit.id) {
                stretches.push(std::slice::from_ref(commit));
            }
        }
        stretches.sort_by_cached_key(|stretch| {
            commits.iter().position(|commit| commit.id == stretch[0].id)
        });
        Ok(stretches)
    }

    /// `line` up to its commit at `last`, and on to the last later commit that edits the same
    /// files. Without those the reviewer would report faults that have been fixed already.
    fn with_later_edits<'c>(&self, line: &'c [Commit], mut last: usize) -> Result<&'c [Commit]> {
        if last + 1 == line.len() {
            return Ok(line);
        }
        let differences = self
            .repo
            .compare_with_parents(&line.iter().collect::<Vec<_>>())?;
        let mut paths = HashSet::new();
        for commit in &line[..=last] {
            paths.extend(paths_in(differences.get(&commit.id)));
        }
        for (at, commit) in line.iter().enumerate().skip(last + 1) {
            if paths_in(differences.get(&commit.id))
                .iter()
                .any(|path| paths.contains(path))
            {
                last = at;
            }
        }
        Ok(&line[..=last])
    }

    fn review_stretch(
        &self,
        stretch: &[Commit],
        user: &UserLayers,
        watcher: &dyn Watcher,
    ) -> Result<Outcome> {
        let (first, last) = (&stretch[0], &stretch[stretch.len() - 1]);
        let mut change = if first.parents.len() > 1 {
            self.authors_part_in(first)?
        } else {
            let (base, title) = (self.repo.parent_tree(first)?, self.title_of(stretch.len()));
            Change::between(
                self.repo,
                ChangeSource::Commits,
                title,
                base,
                last.tree.clone(),
            )?
        };
        change.intent = self
            .repo
            .messages(&[&last.id], stretch.len().min(MAX_MESSAGES))?;
        let rules = Rules::load_for_series(&change, user, stretch)?;
        let mut policy = Policy::new(Trigger::Push, &rules.settings);
        policy.branch = Some(self.ledger_name.clone());
        let mut review = Review::new(self.store, &change, &rules, policy, watcher);
        review.arguments = user.arguments();
        review.claimed_dismissals = notes::claimed_dismissals(self.repo, stretch)?;
        review.run()
    }
}

/// What the earlier steps left out. A review made at this push names its own.
fn unread_files(commits: &[Commit], covers: &Covers, reviews: &[Outcome]) -> Vec<Unreviewed> {
    let mut named = HashSet::new();
    for outcome in reviews {
        named.extend(outcome.record.gaps.unreviewed.iter().map(|file| &file.file));
    }
    let mut unread = Vec::new();
    for cover in commits.iter().filter_map(|commit| covers.get(&commit.id)) {
        for file in cover.steps.iter().flat_map(|step| &step.gaps.unreviewed) {
            let is_new = named.insert(&file.file);
            if is_new {
                unread.push(file.clone());
            }
        }
    }
    unread
}

fn too_much(cause: String) -> Error {
    Error::of(ErrorKind::TooLarge, cause).with_hint(
        "If a remote has this history, fetch from it first. Otherwise push it in pieces.",
    )
}

fn paths_in(differences: Option<&Vec<Difference>>) -> Vec<&str> {
    let mut paths = Vec::new();
    for (old, new) in differences.into_iter().flatten() {
        paths.extend(old.iter().chain(new).map(|file| file.path.as_str()));
    }
    paths
}

/// A finding blocks as it did in its own review, unless this push is given a threshold.
fn blocks(entry: &LedgerEntry, fail_on: Option<FailOn>) -> bool {
    match fail_on {
        Some(_) => record::blocks(&entry.finding, fail_on),
        None => entry.blocks,
    }
}
