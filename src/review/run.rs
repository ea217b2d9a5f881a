//! Strings the stages together.

use std::sync::OnceLock;

use super::apply::{ModelAnswer, RoundResult, apply};
use super::conclusion::Conclusion;
use super::execute::{Executed, execute};
use super::identity::Identity;
use super::lock::ScopeLock;
use super::pi_reviewer::PiReviewer;
use super::prepare::{Next, Prepared, prepare};
use super::{ModelReviewer, Outcome, Review, earlier, person};
use super::{facts, finish};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids;
use crate::config::{OnError, Reviewer};
use crate::masked;
use crate::masked::Masked;
use crate::prompt;
use crate::record::{Effort, Expense, ReviewStatus};
use crate::store::state::Cycle;

/// Makes a reviewer that has this system prompt.
type MakeReviewer = fn(String) -> Box<dyn ModelReviewer>;

static IN_PLACE_OF_PI: OnceLock<MakeReviewer> = OnceLock::new();

/// Has every later review in this process use another reviewer than pi.
pub fn replace_pi(make_reviewer: MakeReviewer) {
    IN_PLACE_OF_PI.get_or_init(|| make_reviewer);
}

impl Review<'_> {
    pub(crate) fn run(&self) -> Result<Outcome> {
        match IN_PLACE_OF_PI.get() {
            Some(make) => self.run_with(&*make(prompt::system(self.rules).to_string())),
            None => self.run_with(&PiReviewer::new(self)?),
        }
    }

    pub(crate) fn run_with(&self, model: &dyn ModelReviewer) -> Result<Outcome> {
        let identity = Identity::of(self)?;
        // A merge that is just as git made it still needs a record, for its note.
        if self.change.entries.is_empty() && !self.change.is_resolution() {
            return Ok(finish::unstored(
                self,
                &identity,
                ReviewStatus::NothingToReview,
            ));
        }
        self.store.create()?;
        let lock = ScopeLock::take(self, &identity)?;
        let (prepared, course) = prepare(self, identity, model)?;

        let cycle = prepared.cycle.clone();
        let conclusion = match course.next {
            Next::Known(record) => Conclusion::known(*record, cycle),
            Next::Credentials(found) => Conclusion::new(RoundResult::Credentials(found), cycle),
            Next::Nothing => Conclusion {
                key: Some(prepared.identity.key.clone()),
                ..Conclusion::new(RoundResult::NoVerdict(ReviewStatus::NothingToReview), cycle)
            },
            Next::Round(plan) => {
                let executed = execute(self, &prepared, plan, model, &|| lock.is_cancelled());
                self.conclude_round(&prepared, executed)?
            }
            Next::Person => return self.ask_person(&prepared, None, cycle),
        };
        let conclusion = Conclusion {
            awaits_person: course.then_person,
            ..conclusion
        };
        let (outcome, cycle) = finish::store(self, &prepared, conclusion)?;
        if course.then_person {
            return self.ask_person(&prepared, Some(outcome), cycle);
        }
        Ok(outcome)
    }

    /// A round in which a part failed is an error, unless another part blocks the change anyway or
    /// the policy lets the failure pass.
    fn conclude_round(&self, prepared: &Prepared, executed: Executed) -> Result<Conclusion> {
        let mut cycle = Cycle {
            parts: executed.parts,
            ..prepared.cycle.clone()
        };
        let mut effort = Effort {
            usage: executed.usage,
            seconds: executed.seconds,
            ..Effort::default()
        };
        let mut result = RoundResult::NoVerdict(ReviewStatus::NotReviewed);
        if let Some(answer) = executed.answer {
            cycle.expenses.push(Expense {
                id: ids::short(&ids::random(), 12).to_string(),
                model: answer.model.clone(),
                cost: executed.usage.cost,
                seconds: executed.seconds,
            });
            effort.model = Some(answer.model);
            effort.round = cycle.round + 1;
            effort.parts = cycle.parts.len();
            // A part that failed may have had something to say, so then nothing is settled.
            let is_complete = executed.failure.is_none();
            result = RoundResult::Model(ModelAnswer {
                verdict: answer.verdict,
                asked_about: if is_complete {
                    answer.asked_about
                } else {
                    Vec::new()
                },
                reply: self.reply.clone(),
            });
        }
        let mut conclusion = Conclusion {
            effort,
            window: executed.window,
            ..Conclusion::new(result, cycle)
        };
        let Some(error) = executed.failure else {
            conclusion.cycle.round += 1;
            conclusion.key = Some(prepared.identity.key.clone());
            return Ok(conclusion);
        };

        conclusion.failure = Some(Masked::prose(&error.cause()));
        if error.kind == ErrorKind::Reviewer && self.would_block(prepared, &conclusion.result) {
            return Ok(conclusion);
        }
        if self.lets_pass(&error) {
            conclusion.result = RoundResult::NoVerdict(ReviewStatus::NotReviewed);
            conclusion.effort = Effort::default();
            return Ok(conclusion);
        }
        finish::keep_progress(self, prepared, &conclusion)?;
        Err(error)
    }

    fn would_block(&self, prepared: &Prepared, result: &RoundResult) -> bool {
        let facts = facts::of(self, prepared);
        let (_, judgement) = apply(
            prepared.ledger.clone(),
            result.clone(),
            &facts,
            &self.policy,
        );
        judgement.status == ReviewStatus::Rejected
    }

    fn lets_pass(&self, error: &Error) -> bool {
        match error.kind {
            ErrorKind::Reviewer => self.policy.on_error == OnError::Allow && self.reply.is_none(),
            ErrorKind::PiMissing => self.policy.reviewer == Reviewer::Both,
            _ => false,
        }
    }

    /// `first` is the outcome of the model or of the check for credentials, if there was one.
    fn ask_person(
        &self,
        prepared: &Prepared,
        first: Option<Outcome>,
        mut cycle: Cycle,
    ) -> Result<Outcome> {
        let mut notices = prepared.notices.clone();
        let mut effort = Effort::default();
        let first = first.map(|outcome| outcome.record);
        if let Some(first) = &first {
            if let Some(cause) = &first.gaps.failure {
                notices.push(masked!("The AI did not review this: {}", cause));
            }
            effort = first.effort.clone();
        }
        let Some(answer) = person::ask(self, prepared, first.as_ref(), &notices)? else {
            return Ok(self.outcome_of_closed_page(prepared));
        };
        if effort.model.is_none() {
            cycle.round += 1;
        }
        effort.round = cycle.round;
        let conclusion = Conclusion {
            key: prepared.identity.persons_key.clone(),
            effort,
            ..Conclusion::new(RoundResult::Person(answer), cycle)
        };
        let (outcome, _) = finish::store(self, prepared, conclusion)?;
        Ok(Outcome { notices, ..outcome })
    }

    /// Makes sure that the user is not advised a commit which would open no page.
    fn outcome_of_closed_page(&self, prepared: &Prepared) -> Outcome {
        // After a reply the page opens even though a person has rejected this content. That
        // rejection is what the next commit will meet.
        if let Some(rejection) = earlier::persons_rejection(self, prepared) {
            let notice = "The page was closed, so the earlier request for changes stands.";
            return Outcome {
                record: rejection.clone(),
                remembered: true,
                notices: vec![notice.into()],
            };
        }
        let mut outcome = finish::unstored(self, &prepared.identity, ReviewStatus::Closed);
        if let Some(reviewer) = self.arguments.reviewer
            && self.change.staging().is_some()
            && !self.policy.is_commit
        {
            outcome.notices.push(Masked::line(&format!(
                "A commit opens the page if its hook passes --reviewer {reviewer}, or with \
                 PI_REVIEW_REVIEWER={reviewer}."
            )));
        }
        outcome
    }
}
