//! The engine, which takes a change to an outcome in three stages.
//!
//! 1. [`prepare`] reads the store and the change, and decides what is next. It writes nothing.
//! 2. [`execute`] runs the round that was planned, if any, through a [`ModelReviewer`].
//! 3. [`apply`] is pure. It turns the ledger and the result into a new ledger and a judgement.
//!
//! `finish` then builds the record and stores it. [`Review::run`] strings these together.
//! Whatever differs between a commit, a push and an agent's edit is in the [`Policy`].

pub(crate) mod ahead;
pub(crate) mod apply;
mod conclusion;
pub(crate) mod cycle;
mod delta;
pub(crate) mod disputes;
pub(crate) mod dry_run;
mod earlier;
pub(crate) mod execute;
mod facts;
mod finish;
mod identity;
mod locate;
mod lock;
pub(crate) mod parts;
pub(crate) mod person;
mod pi_reviewer;
mod policy;
pub(crate) mod prepare;
pub(crate) mod relevance;
pub(crate) mod remember;
mod round_plan;
pub(crate) mod run;
#[cfg(test)]
mod tests;
pub(crate) mod threads;
mod weakened;

pub(crate) use execute::ModelReviewer;
pub(crate) use lock::pause_for_running_review;
pub(crate) use policy::{AcceptedSteps, Policy, Trigger};

use crate::change::Change;
use crate::config::Layer;
use crate::ledger::Statement;
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::Record;
use crate::store::Store;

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
pub(crate) struct Review<'a> {
    pub store: &'a Store,
    pub change: &'a Change<'a>,
    pub rules: &'a Rules,
    pub policy: Policy,
    pub watcher: &'a dyn Watcher,
    /// The flags and variables of this run, which `reply` and `dismiss` will go on with.
    pub arguments: Layer,
    /// The author's answer to the open findings, which makes the model decide again.
    pub reply: Option<Statement>,
    /// Dismissals that the commits' notes tell of. The model weighs them, and they waive nothing.
    pub claimed_dismissals: Vec<Masked>,
    /// Files that the change does not touch, but whose findings the model is shown all the same.
    pub further_paths: Vec<Masked>,
}

impl<'a> Review<'a> {
    pub(crate) fn new(
        store: &'a Store,
        change: &'a Change<'a>,
        rules: &'a Rules,
        policy: Policy,
        watcher: &'a dyn Watcher,
    ) -> Self {
        Self {
            store,
            change,
            rules,
            policy,
            watcher,
            arguments: Layer::default(),
            reply: None,
            claimed_dismissals: Vec::new(),
            further_paths: Vec::new(),
        }
    }
}

pub(crate) struct Outcome {
    pub record: Record,
    /// The verdict is an earlier one, so this run cost nothing.
    pub remembered: bool,
    pub notices: Vec<Masked>,
}
