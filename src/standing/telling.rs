//! Tells the reviews of one change as one account.

use std::sync::Arc;

use super::findings::Findings;
use super::history::{self, Progress, Role, Stage};
use crate::account::{Account, FindingState, ReviewStatus, Thread, add_new};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::config::FailOn;
use crate::masked::Masked;
use crate::record::{Extent, Record, Subject};
use crate::verdict::{Decision, Verdict};

const MAX_SUMMARY_BYTES: usize = 1000;

impl Findings<'_> {
    /// What these reviews alone say of the change that ends in `tree`.
    pub(crate) fn account_of(
        &self,
        reviews: &[Arc<Record>],
        tree: &TreeId,
        fail_on: Option<FailOn>,
    ) -> Result<Account> {
        let mut behind = Vec::new();
        history::add(&mut behind, reviews.to_vec(), Role::Own);
        // Here a credential that stopped the review is what there is to tell.
        let stage = Stage {
            commit: None,
            parents: &[],
            tree,
            reviews: &behind,
            progress: Progress::Unreviewed,
        };
        self.account(reviews, &stage, fail_on)
    }

    /// `verdicts` are the reviews of the change itself, in order. The stage has these and any
    /// others that have something to say on its findings.
    pub(super) fn account(
        &self,
        verdicts: &[Arc<Record>],
        stage: &Stage,
        fail_on: Option<FailOn>,
    ) -> Result<Account> {
        let mut account = Account {
            fail_on,
            ..Account::default()
        };
        self.add_threads(&mut account, verdicts, stage)?;
        self.add_trail(&mut account, stage)?;
        account
            .threads
            .sort_by_key(|thread| thread.finding.severity);
        add_verdicts(&mut account, verdicts);

        account.judge();
        // What a credential or a failure has stopped is not read, whatever is dismissed.
        if let Some(last) = verdicts
            .last()
            .filter(|last| last.extent == Extent::Partial)
            && last.subject != Subject::Recheck
        {
            account.status = match last.verdict {
                Some(_) => ReviewStatus::Rejected,
                None => ReviewStatus::NotReviewed,
            };
        }
        Ok(account)
    }

    fn add_threads(
        &self,
        account: &mut Account,
        verdicts: &[Arc<Record>],
        stage: &Stage,
    ) -> Result<()> {
        for mut followed in self.follow(std::slice::from_ref(stage))? {
            followed.weigh(account.fail_on);
            let mut thread = followed.thread;
            if thread.closed.is_none() {
                thread.finding = self.positions.carry(&thread.finding, stage.tree)?.0;
            }
            if followed
                .closed_by
                .is_none_or(|(closer, _)| !closer.role.is_former())
            {
                account.threads.push(thread);
            }
        }
        // A finding about older code is named when it is repeated, but is not this change's.
        for finding in verdicts.last().map_or(&[][..], |last| last.findings()) {
            if finding.inherited && account.thread(&finding.id).is_none() {
                account.threads.push(self.thread_of(finding)?);
            }
        }
        Ok(())
    }

    /// Adds what was settled and paid on the way, in earlier rounds and earlier versions.
    fn add_trail(&self, account: &mut Account, stage: &Stage) -> Result<()> {
        let mut reviews: Vec<_> = stage.reviews.iter().collect();
        reviews.sort_by_key(|behind| behind.role.is_former());
        for behind in reviews {
            let mut rounds = self.log.rounds_before(&behind.review);
            rounds.push(Arc::clone(&behind.review));
            for round in rounds.iter().rev() {
                for thread in self.settled_in(round, behind.role)? {
                    let id = &thread.finding.id;
                    let is_known = account.thread(id).is_some()
                        || account
                            .earlier_catches
                            .iter()
                            .any(|it| it.finding.id == *id);
                    match thread.state() {
                        _ if is_known => {}
                        FindingState::Open | FindingState::Overruled => {}
                        FindingState::Fixed if behind.role.is_former() => {
                            account.earlier_catches.push(thread);
                        }
                        _ => account.threads.push(thread),
                    }
                }
            }
            for expense in rounds.iter().flat_map(|round| &round.effort.expenses) {
                if !behind.role.is_former() {
                    add_new(&mut account.effort.expenses, std::slice::from_ref(expense));
                } else if !account.effort.expenses.contains(expense) {
                    add_new(&mut account.earlier_expenses, std::slice::from_ref(expense));
                }
            }
        }
        Ok(())
    }

    /// The findings that a round closed within its own change, and then those that it raised.
    fn settled_in(&self, round: &Record, role: Role) -> Result<Vec<Thread>> {
        let mut threads = Vec::new();
        for ruling in &round.rulings {
            // Whether a ruling on the history holds is for `follow` to say.
            if !ruling.was_behind || role.is_former() {
                threads.push(Thread {
                    closed: Some((ruling.ending, round.change.tree.clone())),
                    ..self.thread_of(&ruling.finding)?
                });
            }
        }
        for finding in round.findings().iter().filter(|it| !it.inherited) {
            threads.push(self.thread_of(finding)?);
        }
        Ok(threads)
    }
}

fn add_verdicts(account: &mut Account, verdicts: &[Arc<Record>]) {
    let (gaps, effort) = (&mut account.gaps, &mut account.effort);
    let mut spoken = Vec::new();
    for review in verdicts {
        add_new(&mut gaps.unreviewed, &review.gaps.unreviewed);
        add_new(&mut gaps.summarised, &review.gaps.summarised);
        add_new(&mut gaps.weakened, &review.gaps.weakened);
        gaps.failure = review.gaps.failure.clone();
        effort.model = review.effort.model.clone().or(effort.model.take());
        effort.person = review.effort.person.clone().or(effort.person.take());
        effort.round = effort.round.max(review.effort.round);
        effort.parts = review.effort.parts;
        effort.usage += review.effort.usage;
        effort.seconds += review.effort.seconds;
        add_new(&mut effort.archives, &review.effort.archives);
        account.is_resolution |= !review.change.merged.is_empty();
        spoken.extend(&review.verdict);
    }
    let mut judged = verdicts.iter().filter(|review| review.verdict.is_some());
    account.by_person = !spoken.is_empty() && judged.all(|review| review.is_by_person());

    // A no-go is told only while one of its findings is not fixed.
    if spoken.len() > 1 {
        let is_outdated = |verdict: &&Verdict| {
            let mut threads = verdict
                .findings
                .iter()
                .filter_map(|it| account.thread(&it.id));
            verdict.decision == Decision::NoGo && threads.all(|it| it.closed.is_some())
        };
        let last = spoken[spoken.len() - 1];
        spoken.retain(|verdict| !is_outdated(verdict) || std::ptr::eq(*verdict, last));
    }
    account.decision = spoken.iter().map(|verdict| verdict.decision).max();
    let mut summaries = Vec::new();
    for verdict in &spoken {
        if Some(verdict.decision) == account.decision {
            add_new(&mut summaries, std::slice::from_ref(&verdict.summary));
        }
        add_new(&mut account.suggestions, &verdict.suggestions);
    }
    account.summary = Masked::join(&summaries, " ");
    if summaries.len() > 1 {
        account.summary = account.summary.shortened(MAX_SUMMARY_BYTES);
    }
}
