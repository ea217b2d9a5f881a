//! Background reviews, for `block-at = "push"`.
//!
//! The commit hook puts each change in its branch's queue and starts a detached process, which
//! reviews the queue and then ends. Whatever that process does not finish stays in the queue for
//! the next commit, `status --wait` or push.

use std::collections::HashSet;

use super::Branch;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::Lock;
use crate::base::ids::TreeId;
use crate::change::{Change, ChangeSource, merges};
use crate::config::{Layer, UserLayers};
use crate::ledger::LedgerEntry;
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::Record;
use crate::review::{Policy, Review, Trigger, Unwatched, Watcher, pause_for_running_review};
use crate::store::queue::WaitingChange;

/// What has happened in the background since the user was last told.
pub(crate) struct News {
    pub findings: Vec<LedgerEntry>,
    /// Why earlier commits are still waiting.
    pub failure: Option<Masked>,
}

impl Branch<'_> {
    /// Queues a staged change that is about to be committed.
    pub(crate) fn enqueue(&self, change: &Change, arguments: Layer) -> Result<()> {
        let waiting = WaitingChange {
            base: self
                .last_reviewed_tree(change)?
                .unwrap_or_else(|| change.base.clone()),
            onto: change.onto.clone(),
            tree: change.tree.clone(),
            merged: change.merged.clone(),
            intent: change
                .intent
                .iter()
                .map(|message| Masked::prose(message))
                .collect(),
            arguments,
        };
        self.store.create()?;
        self.store.update_queue(&self.ledger_name, |queue| {
            drop_abandoned(&mut queue.waiting, &waiting.base);
            queue.waiting.push(waiting);
        })
    }

    /// For an amend of a commit that is reviewed or waiting: that commit's tree. The step from
    /// there chains on to the earlier one, so only what the amend adds is sent.
    fn last_reviewed_tree(&self, change: &Change) -> Result<Option<TreeId>> {
        let Some(amended) = change.amends() else {
            return Ok(None);
        };
        if change.is_resolution() {
            return Ok(None);
        }
        let tree = self.repo.require_commit(amended)?.tree;
        let is_waiting = self
            .store
            .queue(&self.ledger_name)?
            .waiting
            .iter()
            .any(|each| each.tree == tree);
        let is_reviewed = self
            .store
            .records_of(&tree)?
            .into_records()
            .iter()
            .any(Record::is_step);
        Ok(if is_waiting || is_reviewed {
            Some(tree)
        } else {
            None
        })
    }

    /// Gives each finding once, and only while it is open in `tree`.
    pub(crate) fn take_news(&self, tree: &TreeId) -> Result<News> {
        let failure = self.store.queue(&self.ledger_name)?.failure;
        if self
            .store
            .branch_state(&self.ledger_name)?
            .unannounced
            .is_empty()
        {
            return Ok(News {
                findings: Vec::new(),
                failure,
            });
        }
        let ids = self.store.update_branch(&self.ledger_name, |branch| {
            std::mem::take(&mut branch.unannounced)
        })?;
        let mut findings = self.open_in(&[tree])?;
        findings.retain(|entry| ids.contains(&entry.finding.id));
        Ok(News { findings, failure })
    }

    pub(crate) fn is_being_reviewed(&self) -> Result<bool> {
        let lock_file = self.store.queue_lock_file(&self.ledger_name);
        Ok(lock_file.exists() && Lock::attempt(&lock_file)?.is_none())
    }

    /// The work of the detached process. At most one reviews and one more waits, however many
    /// commits arrive, since the one that waits will find them all in the queue.
    pub(crate) fn work_in_background(&self) -> Result<()> {
        let next_in_line = Lock::attempt(&self.store.next_in_line_lock_file(&self.ledger_name))?;
        if next_in_line.is_none() {
            return Ok(());
        }
        let _running = Lock::wait(&self.store.queue_lock_file(&self.ledger_name))?;
        drop(next_in_line);
        self.review_queue(&Unwatched)
    }

    /// Waits for the running review, and then reviews here whatever is still waiting. Returns
    /// whether anything was waiting.
    pub(crate) fn finish_waiting(&self, watcher: &dyn Watcher) -> Result<bool> {
        if self.store.queue(&self.ledger_name)?.waiting.is_empty() {
            return Ok(false);
        }
        let lock_file = self.store.queue_lock_file(&self.ledger_name);
        loop {
            if let Some(_running) = Lock::attempt(&lock_file)? {
                self.review_queue(watcher)?;
                return Ok(true);
            }
            pause_for_running_review(watcher)?;
        }
    }

    fn review_queue(&self, watcher: &dyn Watcher) -> Result<()> {
        let mut one_at_a_time = false;
        loop {
            let waiting = self.store.queue(&self.ledger_name)?.waiting;
            if waiting.is_empty() {
                return Ok(());
            }
            let run = if one_at_a_time {
                &waiting[..1]
            } else {
                first_run(&waiting)
            };
            let Err(error) = self.review_run(run, watcher) else {
                self.take_off_queue(run, None)?;
                continue;
            };
            let cause = Masked::prose(&error.cause());
            match error.kind {
                ErrorKind::Interrupted => return Err(error),
                ErrorKind::Reviewer | ErrorKind::PiMissing => {
                    self.take_off_queue(&[], Some(cause))?;
                    return Err(error);
                }
                // Together they can be too large, or one can change the rules for the next.
                _ if run.len() > 1 => one_at_a_time = true,
                // To try again would fail again. The push gate will say why, if it still matters.
                _ => self.take_off_queue(run, Some(cause))?,
            }
        }
    }

    fn take_off_queue(&self, done: &[WaitingChange], failure: Option<Masked>) -> Result<()> {
        self.store.update_queue(&self.ledger_name, |queue| {
            queue.waiting.retain(|each| !done.contains(each));
            queue.failure = failure;
        })
    }

    fn review_run(&self, run: &[WaitingChange], watcher: &dyn Watcher) -> Result<()> {
        self.adopt_findings()?;
        let change = self.change_of(run)?;
        self.follow_renames(&change.base)?;
        let user = UserLayers::load(run[0].arguments.clone())?;
        let rules = Rules::load(&change, &user)?;
        let mut policy = Policy::new(Trigger::Background, &rules.settings);
        policy.branch = Some(self.ledger_name.clone());
        let mut review = Review::new(self.store, &change, &rules, policy, watcher);
        review.arguments = user.arguments();
        let record = review.run()?.record;

        self.store.update_branch(&self.ledger_name, |branch| {
            for finding in record.judgement.standing() {
                if !finding.repeated && !branch.unannounced.contains(&finding.id) {
                    branch.unannounced.push(finding.id.clone());
                }
            }
        })?;
        if let Err(error) = self.update_notes() {
            tracing::debug!(
                "the notes are left for the push to write: {}",
                error.cause()
            );
        }
        // One part blocked while another failed, so this is no step yet.
        match record.gaps.failure {
            Some(cause) => Err(Error::of(ErrorKind::Reviewer, cause.as_str())),
            None => Ok(()),
        }
    }

    fn change_of(&self, run: &[WaitingChange]) -> Result<Change<'_>> {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let (source, title) = (ChangeSource::Commits, self.title_of(run.len()));
        let resolution = merges::resolution(
            self.repo,
            source.clone(),
            title.clone(),
            &first.merged,
            &last.tree,
        )?;
        let mut change = match resolution {
            Some(change) => change,
            None => Change::between(
                self.repo,
                source,
                title,
                first.base.clone(),
                last.tree.clone(),
            )?,
        };
        change.onto = first.onto.clone();
        for waiting in run {
            change
                .intent
                .extend(waiting.intent.iter().map(ToString::to_string));
        }
        Ok(change)
    }
}

/// The first changes of a queue that follow one from another, and so can be one step.
fn first_run(waiting: &[WaitingChange]) -> &[WaitingChange] {
    let mut runs = waiting.chunk_by(|change, next| {
        change.tree == next.base
            && change.arguments == next.arguments
            && change.merged.is_empty()
            && next.merged.is_empty()
    });
    runs.next().unwrap_or_default()
}

/// A new commit on `base` replaces whatever else was waiting on it: a commit that was aborted or
/// reset away, and those that followed it.
fn drop_abandoned(waiting: &mut Vec<WaitingChange>, base: &TreeId) {
    // A branch can come back to a tree, as by a revert. What led there is then not abandoned.
    let start = waiting
        .iter()
        .rposition(|change| change.tree == *base)
        .map_or(0, |at| at + 1);
    let mut abandoned = HashSet::from([base.clone()]);
    for change in waiting.split_off(start) {
        if abandoned.contains(&change.base) {
            abandoned.insert(change.tree);
        } else {
            waiting.push(change);
        }
    }
}
