//! A reply to findings about work that is committed already, or that an agent's turn left open.

use super::Branch;
use crate::base::error::Result;
use crate::change::{Change, ChangeSource};
use crate::config::{Layer, UserLayers};
use crate::ledger::{LedgerEntry, Statement};
use crate::plan::rules::Rules;
use crate::record::Record;
use crate::review::{Outcome, Policy, Review, Trigger, Watcher};
use crate::verdict::Author;

impl Branch<'_> {
    /// Has the model decide again on each step that raised one of these findings. If any of them
    /// blocks, the reply is taken to be about those alone.
    pub fn reply(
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
            if let Some(step) = self.record_that_raised(entry)?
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
        Ok(outcomes)
    }

    fn record_that_raised(&self, entry: &LedgerEntry) -> Result<Option<Record>> {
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
        let trigger = if step.provenance.of_range {
            Trigger::Manual
        } else {
            Trigger::Background
        };
        let mut policy = Policy::new(trigger, &rules.settings);
        policy.run_unattended();
        policy.branch = Some(self.ledger_name.clone());
        let mut review = Review::new(self.store, &change, &rules, policy, watcher);
        review.arguments = user.arguments();
        review.reply = Some(reply.clone());
        review.run()
    }
}
