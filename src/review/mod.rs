//! The engine: from a change to an outcome, by way of memory, the model and a person.

pub mod ahead;
pub mod cycle;
pub mod disputes;
mod draft;
mod findings;
mod locate;
mod memory;
pub mod parts;
pub mod person;
pub mod preview;
mod round;
mod sitting;
mod subject;
mod turn;

use crate::change::Change;
use crate::config::Layer;
use crate::plan::rules::Rules;
use crate::store::Store;
use crate::store::records::Record;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// Under `git commit`.
    Commit,
    Manual,
    /// In the background, after `git add`.
    Ahead,
    /// One edit by a coding agent.
    Edit,
}

/// Whoever waits for a review.
pub trait Watcher: Sync {
    /// What is being waited for. The first call means that there will be a wait.
    fn activity(&self, _what: String) {}
    /// The address of the page on which a person now reviews.
    fn page(&self, _address: &str) {}
    /// Polled during the wait: true ends the review, which then counts as no round.
    fn superseded(&self) -> bool {
        false
    }
}

pub struct Review<'a> {
    pub store: &'a Store,
    pub change: &'a Change<'a>,
    pub rules: &'a Rules,
    pub occasion: Occasion,
    /// Stored with the cycle, so that `reply` and `dismiss` go on with the same settings.
    pub arguments: Layer,
    /// The author's answer to the last round, which makes the model decide again.
    pub reply: Option<String>,
    pub watcher: &'a dyn Watcher,
}

pub struct Outcome {
    pub record: Record,
    /// The verdict is an earlier one, so this run cost nothing.
    pub remembered: bool,
    pub notices: Vec<String>,
}
