//! A reply to findings about work that is committed already, or that an agent's turn left open.

use super::Branch;
use crate::base::error::Result;
use crate::change::{Change, ChangeSource};
use crate::config::{Layer, UserLayers};
use crate::coverage::commits::Coverage;
use crate::ledger::{FindingState, LedgerEntry, Statement};
use crate::plan::rules::Rules;
use crate::record::{Record, ReviewStatus};
use crate::review::{Outcome, Policy, Review, Trigger, Watcher};
use crate::verdict::{Author, Decision, Verdict};

impl Branch<'_> {
    /// Has the model decide again on each step that raised one of these findings. If any of them
    /// blocks, the reply is taken to be about those alone.
    pub(crate) fn reply(
        &self,
        open: &[LedgerEntry],
        reply: &Statement,
        watcher: &dyn Watcher,
    ) -> Result<Vec<Outcome>> {
        let has_blocking = open
            .iter()
            .any(|entry| entry.blocks && entry.finding.author == Author::Model);
        let mut steps: Vec<Record> = Vec::new();
        for entry in open {
            if entry.finding.author != Author::Model || (has_blocking && !entry.blocks) {
                continue;
            }
            if let Some(step) = self.record_that_last_reported(entry)?
                && !steps.contains(&step)
            {
                steps.push(step);
            }
        }
        let arguments = self.store.branch_state(&self.ledger_name)?.arguments;
        let mut outcomes = Vec::new();
        for step in steps {
            outcomes.push(self.review_again(&step, arguments.clone(), reply, watcher)?);
        }
        self.leave_out_later_fixes(&mut outcomes)?;
        Ok(outcomes)
    }

    /// The model has read an older tree, and so can report a fault that a later commit has fixed.
    /// The step keeps that finding, in case the fix is dropped. The ledger and the user do not.
    fn leave_out_later_fixes(&self, outcomes: &mut [Outcome]) -> Result<()> {
        let commits = self.recent_commits()?;
        let coverage = Coverage::load(self.repo, self.store)?;
        self.catch_up(&commits, &coverage.steps, &coverage.of(&commits)?)?;
        let ledger = self.ledger()?;
        for outcome in outcomes {
            let judgement = &mut outcome.record.judgement;
            let Some(verdict) = &mut judgement.verdict else {
                continue;
            };
            verdict.findings.retain(|finding| {
                ledger
                    .get(&finding.id)
                    .is_none_or(|entry| entry.state != FindingState::Fixed)
            });
            if judgement.status == ReviewStatus::Rejected && judgement.blocking().next().is_none() {
                judgement.status = ReviewStatus::Approved;
                judgement.verdict = judgement.verdict.take().map(|verdict| {
                    Verdict::new(
                        Decision::Go,
                        "What else it found has been fixed since.".into(),
                        verdict.findings,
                    )
                });
            }
        }
        Ok(())
    }

    fn record_that_last_reported(&self, entry: &LedgerEntry) -> Result<Option<Record>> {
        let records = self.store.records_of(&entry.seen.tree)?.into_records();
        Ok(records
            .into_iter()
            .find(|record| record.change.base == entry.seen.base))
    }

    fn review_again(
        &self,
        step: &Record,
        arguments: Layer,
        reply: &Statement,
        watcher: &dyn Watcher,
    ) -> Result<Outcome> {
        let reviewed = step.change.clone();
        let title = reviewed.title.to_string();
        let mut change = Change::between(
            self.repo,
            ChangeSource::Commits,
            title,
            reviewed.base,
            reviewed.tree,
        )?;
        change.onto = reviewed.onto;
        let user = UserLayers::load(arguments)?;
        let rules = Rules::load(&change, &user)?;
        let mut policy = Policy::new(Trigger::Reply, &rules.settings);
        // The answer takes the earlier step's place, also for a later review of the same range.
        policy.is_look = step.provenance.of_range;
        policy.branch = Some(self.ledger_name.clone());
        let mut review = Review::new(self.store, &change, &rules, policy, watcher);
        review.arguments = user.arguments();
        review.reply = Some(reply.clone());
        review.run()
    }
}
