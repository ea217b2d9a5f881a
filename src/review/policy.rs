//! What differs between the occasions for a review. A new occasion is a new [`Trigger`].

use crate::config::{FailOn, OnError, Reviewer, Settings};
use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// The commit hook, under `git commit`.
    Commit,
    /// The commit hook, run by hand.
    Hook,
    /// `review`, `reply` or `dismiss`.
    Manual,
    /// In the background, after `git add`.
    Ahead,
    /// In the background, after `git commit`.
    Background,
    /// The push gate, for commits that are not covered.
    Push,
    /// All that a coding agent changed in one turn.
    Turn,
    /// One edit by a coding agent.
    Edit,
}

/// Which earlier steps can stand in for a review, if they cover the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AcceptedSteps {
    None,
    /// Those that passed, under the rules that apply now.
    Approved,
    /// Those of earlier reviews of a range, under the rules that apply now.
    OfRanges,
    Any,
}

#[derive(Debug, Clone)]
pub struct Policy {
    pub trigger: Trigger,
    pub reviewer: Reviewer,
    pub fail_on: Option<FailOn>,
    pub on_error: OnError,
    pub max_bytes: u64,
    pub accepted_steps: AcceptedSteps,
    /// The change is a piece of unfinished work, and only a fault in the piece itself blocks.
    pub lenient: bool,
    /// The settings ask for a person, who cannot be asked now. The review is then no step.
    pub person_is_absent: bool,
    /// The branch that a range of commits ends on. Other sources tell their branch themselves.
    pub branch: Option<String>,
    /// Reviews of one thread share their rounds and findings. By default an edit's is its file.
    pub thread: Option<String>,
    /// Who asks for the review and where, for the page.
    pub context: Option<Masked>,
}

impl Policy {
    pub fn new(trigger: Trigger, settings: &Settings) -> Self {
        let mut policy = Self {
            trigger,
            reviewer: settings.reviewer,
            fail_on: settings.fail_on,
            on_error: settings.on_error,
            max_bytes: settings.max_bytes,
            accepted_steps: AcceptedSteps::None,
            lenient: false,
            person_is_absent: false,
            branch: None,
            thread: None,
            context: None,
        };
        match trigger {
            Trigger::Commit | Trigger::Hook | Trigger::Turn => {
                policy.accepted_steps = AcceptedSteps::Approved;
            }
            Trigger::Ahead => {
                policy.accepted_steps = AcceptedSteps::Approved;
                policy.run_unattended();
            }
            Trigger::Background => {
                policy.accepted_steps = AcceptedSteps::Any;
                policy.run_unattended();
            }
            Trigger::Edit => policy.lenient = true,
            Trigger::Manual | Trigger::Push => {}
        }
        policy
    }

    /// In the background no page may open, and a failure must leave the change waiting.
    pub fn run_unattended(&mut self) {
        self.person_is_absent = self.reviewer != Reviewer::Ai;
        self.reviewer = Reviewer::Ai;
        self.on_error = OnError::Block;
    }
}
