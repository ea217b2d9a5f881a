//! What differs between the occasions for a review.
//!
//! A new occasion is a new [`Trigger`], and its arm in [`Policy::new`]. The rest of the engine sees
//! only the policy.

use crate::config::{FailOn, OnError, Reviewer, Settings};
use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// The commit hook, under `git commit`.
    Commit,
    /// The commit hook run by hand, or repeated after a reply or a dismissal.
    HookByHand,
    /// The `review` command.
    Manual,
    /// In the background, after `git add`.
    Ahead,
    /// In the background, after `git commit`.
    Background,
    /// The push gate, for commits that are not covered.
    Push,
    /// A reply to the findings of an earlier step.
    Reply,
    /// All that a coding agent changed in one turn.
    Turn,
    /// One edit by a coding agent.
    Edit,
}

/// Which earlier steps can stand in for a review, if they cover the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AcceptedSteps {
    None,
    /// Those that passed, under the rules that apply now.
    Approved,
    /// Those of earlier reviews of a range, under the rules that apply now.
    OfRanges,
    Any,
}

#[derive(Debug, Clone)]
pub(crate) struct Policy {
    pub reviewer: Reviewer,
    pub fail_on: Option<FailOn>,
    pub on_error: OnError,
    pub max_bytes: u64,
    pub accepted_steps: AcceptedSteps,
    /// It is false where each commit has been checked already, under its own rules.
    pub checks_credentials: bool,
    /// A pass makes a commit, which ends the branch's other cycles.
    pub is_commit: bool,
    /// The user asked to see a review. Its threshold changes nothing for the commit or the push.
    pub is_look: bool,
    /// The change is an agent's turn on the branch that is checked out.
    pub is_turn: bool,
    /// The change is one edit in unfinished work. The review is lenient, and so is no step.
    pub is_single_edit: bool,
    /// The review stops when another wants its lock.
    pub gives_way: bool,
    /// A person's verdict is remembered even though the change is not staged.
    pub remembers_person: bool,
    /// The settings ask for a person, who cannot be asked now. The review is then no step.
    pub person_reviews_later: bool,
    /// The branch that a range of commits ends on. Other sources tell their branch themselves.
    pub branch: Option<String>,
    /// Reviews of one thread share their rounds and findings. By default an edit's is its file.
    pub thread: Option<String>,
    /// Who asks for the review and where, for the page.
    pub context: Option<Masked>,
}

impl Policy {
    pub(crate) fn new(trigger: Trigger, settings: &Settings) -> Self {
        let mut policy = Self::of_settings(settings);
        match trigger {
            Trigger::Commit => {
                policy.accepted_steps = AcceptedSteps::Approved;
                policy.is_commit = true;
            }
            Trigger::HookByHand => policy.accepted_steps = AcceptedSteps::Approved,
            Trigger::Manual => policy.is_look = true,
            Trigger::Ahead => {
                policy.accepted_steps = AcceptedSteps::Approved;
                policy.gives_way = true;
                policy.run_without_person();
            }
            Trigger::Background => {
                policy.accepted_steps = AcceptedSteps::Any;
                policy.checks_credentials = false;
                policy.run_without_person();
            }
            Trigger::Push => {
                policy.checks_credentials = false;
                policy.remembers_person = true;
            }
            Trigger::Reply => {
                policy.checks_credentials = false;
                policy.run_without_person();
            }
            Trigger::Turn => {
                policy.accepted_steps = AcceptedSteps::Approved;
                policy.is_turn = true;
                policy.remembers_person = true;
            }
            Trigger::Edit => policy.is_single_edit = true,
        }
        policy
    }

    fn of_settings(settings: &Settings) -> Self {
        Self {
            reviewer: settings.reviewer,
            fail_on: settings.fail_on,
            on_error: settings.on_error,
            max_bytes: settings.max_bytes,
            accepted_steps: AcceptedSteps::None,
            checks_credentials: true,
            is_commit: false,
            is_look: false,
            is_turn: false,
            is_single_edit: false,
            gives_way: false,
            remembers_person: false,
            person_reviews_later: false,
            branch: None,
            thread: None,
            context: None,
        }
    }

    /// No page opens, and a failure leaves the change as it was.
    fn run_without_person(&mut self) {
        self.person_reviews_later = self.reviewer != Reviewer::Ai;
        self.reviewer = Reviewer::Ai;
        self.on_error = OnError::Block;
    }
}
