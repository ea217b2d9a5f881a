//! Strings the stages together.

use std::sync::OnceLock;

use super::execute::{Executed, execute};
use super::finish::{self, Conclusion};
use super::lock::ScopeLock;
use super::prepare::{Next, prepare};
use super::reviewer::PiReviewer;
use super::settle::{Answer, Setting, settle};
use super::shown::Knowledge;
use super::{ModelReviewer, Outcome, Prepared, Review, earlier, person};
use crate::account::ReviewStatus;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids;
use crate::config::{OnError, Reviewer};
use crate::masked::Masked;
use crate::record::{Effort, Expense, Extent, Subject};
use crate::store::state::Cycle;
use crate::{masked, prompt};

/// Makes a reviewer that has this system prompt.
type MakeReviewer = fn(String) -> Box<dyn ModelReviewer>;

static IN_PLACE_OF_PI: OnceLock<MakeReviewer> = OnceLock::new();

/// Has every later review in this process use another reviewer than pi.
pub fn replace_pi(make_reviewer: MakeReviewer) {
    IN_PLACE_OF_PI.get_or_init(|| make_reviewer);
}

impl Review<'_> {
    pub(crate) fn run(&self) -> Result<Outcome> {
        let outcome = match IN_PLACE_OF_PI.get() {
            Some(make) => self.run_with(&*make(prompt::system(self.rules).to_string()))?,
            None => self.run_with(&PiReviewer::new(self)?)?,
        };
        if !outcome.passes() {
            person::proposals::keep(self.change)?;
        }
        Ok(outcome)
    }

    pub(super) fn run_with(&self, model: &dyn ModelReviewer) -> Result<Outcome> {
        // A merge that is just as git made it still needs a record, and so do commits that undo
        // each other.
        let is_run = self.subject.is_gate() && self.change.commits.len() > 1;
        if self.change.entries.is_empty() && !self.change.is_resolution() && !is_run {
            return Ok(finish::unlogged(self, ReviewStatus::NothingToReview));
        }
        self.store.create()?;
        let lock = ScopeLock::take(self)?;
        let (prepared, course) = prepare(self, model)?;

        let cycle = prepared.cycle.clone();
        let (outcome, cycle) = match course.next {
            Next::Known(outcome) => finish::repeat(self, &prepared, *outcome)?,
            Next::Credentials(found) => {
                let conclusion =
                    Conclusion::new(Answer::Credentials(found), Extent::Partial, cycle);
                finish::log(self, &prepared, conclusion)?
            }
            Next::Nothing => {
                let extent = if self.subject == Subject::Recheck {
                    Extent::Partial
                } else {
                    Extent::Whole
                };
                finish::log(
                    self,
                    &prepared,
                    Conclusion::new(Answer::None, extent, cycle),
                )?
            }
            Next::Round(plan) => {
                let executed = execute(self, &prepared, plan, model, &|| lock.is_cancelled());
                finish::log(self, &prepared, self.conclude_round(&prepared, executed)?)?
            }
            Next::Person => return self.ask_person(&prepared, None, cycle),
        };
        if course.then_person {
            return self.ask_person(&prepared, Some(outcome), cycle);
        }
        Ok(outcome)
    }

    /// A round in which a part failed is an error, unless another part blocks the change anyway or
    /// the settings let the failure pass.
    fn conclude_round(&self, prepared: &Prepared, executed: Executed) -> Result<Conclusion> {
        let cycle = Cycle {
            parts: executed.parts,
            ..prepared.cycle.clone()
        };
        let mut conclusion = Conclusion::new(Answer::None, Extent::Partial, cycle);
        conclusion.window = executed.window;
        let mut would_block = false;
        if let Some(mut answer) = executed.answer {
            conclusion.cycle.expenses.push(Expense {
                id: ids::short(&ids::random(), 12).to_string(),
                model: answer.model.clone(),
                cost: executed.usage.cost,
                seconds: executed.seconds,
            });
            conclusion.effort = Effort {
                model: Some(answer.model.clone()),
                round: conclusion.cycle.round + 1,
                parts: conclusion.cycle.parts.len(),
                usage: executed.usage,
                seconds: executed.seconds,
                ..Effort::default()
            };
            if executed.failure.is_some() {
                // A part that failed may have had something to say, so then nothing is closed.
                answer.asked_about.clear();
                would_block = self.would_block(prepared, Answer::Model(answer.clone()));
            }
            conclusion.answer = Answer::Model(answer);
        }
        let Some(error) = executed.failure else {
            conclusion.cycle.round += 1;
            conclusion.extent = match self.rules.settings.reviewer {
                _ if self.subject == Subject::Recheck => Extent::Partial,
                Reviewer::Ai => Extent::Whole,
                Reviewer::Human | Reviewer::Both => Extent::AwaitsPerson,
            };
            return Ok(conclusion);
        };

        conclusion.failure = Some(Masked::prose(&error.cause()));
        if error.kind == ErrorKind::Reviewer && would_block && self.question.is_none() {
            return Ok(conclusion);
        }
        if self.lets_pass(&error) {
            conclusion.answer = Answer::None;
            conclusion.effort = Effort::default();
            return Ok(conclusion);
        }
        finish::keep_progress(self, prepared, &conclusion)?;
        Err(error)
    }

    fn would_block(&self, prepared: &Prepared, answer: Answer) -> bool {
        let setting = Setting {
            tree: &self.change.tree,
            plan: &prepared.plan,
            earlier: &prepared.earlier,
            question: None,
            used: prepared
                .earlier
                .0
                .iter()
                .map(|it| &it.as_raised.id)
                .collect(),
        };
        let verdict = settle(answer, &setting).verdict;
        verdict
            .iter()
            .flat_map(|verdict| &verdict.findings)
            .any(|finding| {
                let is_overruled = prepared
                    .earlier
                    .overruled()
                    .any(|it| it.as_raised.id == finding.id);
                !is_overruled
                    && !finding.inherited
                    && finding.blocks_under(self.rules.settings.fail_on)
            })
    }

    /// Only where somebody waits for the result can a failure be let through.
    fn lets_pass(&self, error: &Error) -> bool {
        let is_awaited = !matches!(self.subject, Subject::Background | Subject::Ahead);
        match error.kind {
            ErrorKind::Reviewer => {
                self.rules.settings.on_error == OnError::Allow
                    && is_awaited
                    && self.question.is_none()
            }
            ErrorKind::PiMissing => self.reviewer() == Reviewer::Both,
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
        let account = first.as_ref().map(|first| &first.account);
        if let Some(cause) = account.and_then(|account| account.gaps.failure.as_ref()) {
            notices.push(masked!("The AI did not review this: {}", cause));
        }
        let Some(answer) = person::ask(self, prepared, account, &notices)? else {
            return self.outcome_of_closed_page();
        };
        let mut effort = account
            .map(|account| account.effort.clone())
            .unwrap_or_default();
        if effort.model.is_none() {
            cycle.round += 1;
        }
        effort.round = cycle.round;
        let conclusion = Conclusion {
            effort,
            follows: first.map(|first| first.time),
            ..Conclusion::new(Answer::Person(answer), Extent::Whole, cycle)
        };
        let (outcome, _) = finish::log(self, prepared, conclusion)?;
        Ok(Outcome { notices, ..outcome })
    }

    /// Makes sure that the user is not advised a commit which would open no page.
    fn outcome_of_closed_page(&self) -> Result<Outcome> {
        // After a reply the page opens even though a person has rejected this content. That
        // rejection is what the next commit will meet.
        let knowledge = Knowledge::of(self, self.store.log()?);
        if let Some(mut rejection) = earlier::persons_rejection(self, knowledge.findings())? {
            let notice = "The page was closed, so the earlier request for changes stands.";
            rejection.notices.push(notice.into());
            return Ok(rejection);
        }
        let mut outcome = finish::unlogged(self, ReviewStatus::Closed);
        if let Some(reviewer) = self.arguments.reviewer
            && matches!(self.subject, Subject::Hook | Subject::Index)
        {
            outcome.notices.push(Masked::line(&format!(
                "A commit opens the page if its hook passes --reviewer {reviewer}, or with \
                 PI_REVIEW_REVIEWER={reviewer}."
            )));
        }
        Ok(outcome)
    }
}
