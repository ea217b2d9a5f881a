//! `--dry-run`: what the first stage decides, in a form that can be printed.

use super::Review;
use super::prepare::{self, Next, prepare};
use super::reviewer::PiReviewer;
use super::round_plan::RoundPlan;
use crate::account::ReviewStatus;
use crate::base::error::Result;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::verdict::Finding;

pub(crate) struct DryRun {
    pub title: Masked,
    pub forecast: Forecast,
    pub round: u32,
    pub plan: Plan,
    pub system_prompt: String,
    /// One for each part that would be sent.
    pub calls: Vec<PlannedCall>,
    pub notices: Vec<Masked>,
}

pub(crate) enum Forecast {
    /// An earlier verdict would be repeated, with this outcome.
    Known(ReviewStatus),
    Credentials(Vec<Finding>),
    Nothing,
    Review,
}

pub(crate) struct PlannedCall {
    pub command: Vec<String>,
    pub prompt: Masked,
}

impl Review<'_> {
    pub(crate) fn dry_run(&self) -> Result<DryRun> {
        let pi = PiReviewer::new(self)?;
        let (mut prepared, course) = prepare(self, &pi)?;
        let mut calls = Vec::new();
        let forecast = match course.next {
            Next::Known(_) | Next::Person if course.then_person => Forecast::Review,
            Next::Known(outcome) => {
                // A known verdict needs no plan, but the user wants to see the files.
                prepared.plan = prepare::plan(self, &prepared.earlier)?;
                Forecast::Known(outcome.account.status)
            }
            Next::Credentials(found) => Forecast::Credentials(found),
            Next::Nothing => Forecast::Nothing,
            Next::Person => Forecast::Review,
            Next::Round(plan) => {
                calls = planned_calls(plan, &pi);
                Forecast::Review
            }
        };
        let mut notices = prepared.notices;
        if let Some(missing) = pi.missing() {
            notices.push(Masked::line(&format!("{}.", missing.cause())));
        }
        Ok(DryRun {
            title: Masked::line(&self.change.title),
            forecast,
            round: prepared.cycle.round + 1,
            plan: prepared.plan,
            system_prompt: pi.system_prompt().to_string(),
            calls,
            notices,
        })
    }
}

fn planned_calls(plan: RoundPlan, pi: &PiReviewer) -> Vec<PlannedCall> {
    let mut calls = Vec::new();
    for prompts in plan.parts.into_iter().filter_map(|part| part.prompts) {
        calls.push(match prompts.resumed {
            Some((session, prompt)) => PlannedCall {
                command: pi.command_line(Some(&session)),
                prompt,
            },
            None => PlannedCall {
                command: pi.command_line(None),
                prompt: prompts.fresh,
            },
        });
    }
    calls
}
