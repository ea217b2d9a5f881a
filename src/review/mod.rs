//! The engine, which takes a change to an outcome in three stages.
//!
//! 1. [`prepare`] asks the standing about the change, and decides what is next. It writes nothing.
//! 2. [`execute`] runs the round that was planned, if any, through a [`ModelReviewer`].
//! 3. [`settle`] is pure. It turns the reviewer's answer into findings and rulings.
//!
//! `finish` then adds the review to the log. [`Review::run`] strings these together.

pub(crate) mod ahead;
mod cycle;
mod delta;
pub(crate) mod dry_run;
mod earlier;
mod execute;
mod finish;
mod locate;
mod lock;
mod parts;
pub(crate) mod person;
mod prepare;
pub(crate) mod remember;
pub(crate) mod reviewer;
mod round_plan;
pub(crate) mod run;
mod settings_digest;
mod settle;
mod shown;
#[cfg(test)]
mod tests;
mod weakened;

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

pub(crate) use lock::{pause_for_running_review, wait_for_staged_review};
pub(crate) use prepare::undismissed;
pub(crate) use reviewer::ModelReviewer;

use crate::account::{Account, Thread};
use crate::base::ids::FindingId;
use crate::change::{Change, Entry};
use crate::config::{Layer, Reviewer};
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::rules::Rules;
use crate::record::{Extent, Record, ReviewedChange, Statement, Subject};
use crate::store::Store;
use crate::store::state::Cycle;
use person::Person;
use shown::Earlier;

/// Whoever waits for a review.
pub(crate) trait Watcher: Sync {
    /// Says what is being waited for. The first call means that there will be a wait.
    fn activity(&self, _what: String) {}

    /// Gives the address of the page on which a person now reviews.
    fn page(&self, _address: &str) {}

    /// Polled during the wait. True ends the review, which then counts as no round.
    fn superseded(&self) -> bool {
        false
    }
}

/// For a review that nobody waits for.
pub(crate) struct Unwatched;

impl Watcher for Unwatched {}

/// A request to review one change.
#[derive(Clone)]
pub(crate) struct Review<'a> {
    pub store: &'a Store,
    pub change: &'a Change<'a>,
    pub rules: &'a Rules,
    pub subject: Subject,
    pub watcher: &'a dyn Watcher,
    /// With none, a review that the settings give to a person is left for them to finish later.
    pub person: Option<&'a dyn Person>,
    /// The flags and variables of this run, which `reply` and `dismiss` will go on with.
    pub arguments: Layer,
    /// With one, the reviewer rules on no other open finding than these.
    pub question: Option<Question>,
    /// What the commits' notes say of their findings. The model weighs it, and it waives nothing.
    pub claims: Vec<Masked>,
    pub recalled: Recalled,
}

/// A change's earlier rounds, as its pull request remembers them. The log may never have had those
/// rounds, or not know that they were of this change. They cover nothing.
#[derive(Clone, Default)]
pub(crate) struct Recalled {
    pub threads: Vec<Thread>,
    /// The time of the last of those rounds.
    pub time: Timestamp,
}

/// Some open findings, for the reviewer to decide on again.
#[derive(Clone)]
pub(crate) struct Question {
    pub findings: Vec<FindingId>,
    /// The author's answer to them. There is none where only the code has changed.
    pub reply: Option<Statement>,
}

/// What the first stage has found out, for the others to go on with.
struct Prepared {
    /// See [`settings_digest`].
    pub settings: String,
    pub cycle: Cycle,
    /// The reviews of this change's earlier versions, oldest first.
    pub rounds: Vec<Arc<Record>>,
    /// These two are empty when a known verdict made them needless.
    pub earlier: Earlier,
    pub plan: Plan,
    /// The model's context window in tokens, as it was last learned.
    pub window: Option<usize>,
    pub notices: Vec<Masked>,
}

pub(crate) struct Outcome {
    pub subject: Subject,
    pub change: ReviewedChange,
    pub extent: Extent,
    /// The time of the review, or of the last one that it is put together from.
    pub time: Timestamp,
    pub account: Account,
    pub source: Source,
    pub notices: Vec<Masked>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// The review has just been made, or is only being shown.
    Own,
    /// An earlier verdict on this same content, so this run cost nothing.
    Remembered,
    /// This many earlier reviews cover the change.
    Covered(usize),
}

impl<'a> Review<'a> {
    pub(crate) fn new(
        store: &'a Store,
        change: &'a Change<'a>,
        rules: &'a Rules,
        subject: Subject,
        watcher: &'a dyn Watcher,
    ) -> Self {
        Self {
            store,
            change,
            rules,
            subject,
            watcher,
            person: None,
            arguments: Layer::default(),
            question: None,
            claims: Vec::new(),
            recalled: Recalled::default(),
        }
    }

    /// Who reviews in this run.
    fn reviewer(&self) -> Reviewer {
        match self.person {
            Some(_) => self.rules.settings.reviewer,
            None => Reviewer::Ai,
        }
    }

    fn reply(&self) -> Option<&Statement> {
        self.question.as_ref()?.reply.as_ref()
    }

    /// The names of the changed files, both before and after a rename.
    fn paths(&self) -> HashSet<Masked> {
        let sides = self.change.entries.iter().flat_map(Entry::sides);
        sides.map(|side| Masked::line(&side.path)).collect()
    }

    /// The change as far as it can be described without asking git.
    fn described_change(&self) -> ReviewedChange {
        let change = self.change;
        let mut described = ReviewedChange {
            title: Masked::line(&change.title),
            branch: Masked::line(&self.store.branch),
            base: change.base.clone(),
            onto: change.onto.clone(),
            tree: change.tree.clone(),
            amends: change.amends().cloned(),
            ..ReviewedChange::default()
        };
        described.set_paths(self.paths().into_iter());
        described
    }
}

impl Outcome {
    /// A review from the log, as it stands by now.
    pub(crate) fn of(record: &Record, account: Account) -> Self {
        Self {
            subject: record.subject.clone(),
            change: record.change.clone(),
            extent: record.extent,
            time: record.time,
            account,
            source: Source::Own,
            notices: Vec::new(),
        }
    }

    pub(crate) fn passes(&self) -> bool {
        self.account.status.passes()
    }

    pub(crate) fn was_free(&self) -> bool {
        self.source != Source::Own
    }
}
