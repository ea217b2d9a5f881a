//! The first stage: reads what is known, and decides what the review does next. It writes nothing,
//! so a dry run can print its result.

use super::round_plan::{RoundPlan, RoundPlanner};
use super::shown::{self, Earlier, Knowledge};
use super::{ModelReviewer, Outcome, Prepared, Review, cycle, earlier, settings_digest};
use crate::account::FindingState;
use crate::base::error::Result;
use crate::config::Reviewer;
use crate::pi;
use crate::plan::Plan;
use crate::record::Subject;
use crate::standing::findings::Findings;
use crate::verdict::Finding;

/// A change that adds more credentials than this is told of the rest once these are dealt with.
const MAX_CREDENTIALS: usize = 100;

pub(super) enum Next {
    /// An earlier verdict on this content, or the earlier reviews that cover it put together.
    Known(Box<Outcome>),
    /// The change adds these credentials, so no model may see it.
    Credentials(Vec<Finding>),
    /// Every changed file is left out.
    Nothing,
    Round(RoundPlan),
    /// No model takes part, and a person reviews alone.
    Person,
}

/// What comes next, and whether a person decides after that.
pub(super) struct Course {
    pub next: Next,
    pub then_person: bool,
}

pub(super) fn prepare(review: &Review, model: &dyn ModelReviewer) -> Result<(Prepared, Course)> {
    let knowledge = Knowledge::of(review, review.store.log()?);
    let state = review.store.state()?;
    let settings = settings_digest::of(review);
    let rounds = earlier::rounds(review, knowledge.findings())?;
    let mut prepared = Prepared {
        cycle: cycle::continued(
            &state.cycles,
            cycle::first_round(review, &settings, &rounds),
        ),
        window: state.windows.get(&window_name(review)).copied(),
        settings,
        rounds,
        earlier: Earlier::default(),
        plan: Plan::default(),
        notices: review.rules.notices.clone(),
    };
    if let Some(outcome) = earlier::final_verdict(review, &prepared, knowledge.findings())? {
        tracing::debug!(
            "reusing the verdict of {} on this same content",
            outcome.time
        );
        let next = Next::Known(Box::new(outcome));
        return Ok((
            prepared,
            Course {
                next,
                then_person: false,
            },
        ));
    }
    prepared.earlier = shown::gather(review, &knowledge, &prepared.rounds)?;
    prepared.plan = plan(review, &prepared.earlier)?;
    prepared.notices.extend_from_slice(&prepared.plan.notices);
    let course = choose_course(review, &prepared, &knowledge, model)?;
    Ok((prepared, course))
}

/// The name under which the model's window is remembered.
pub(super) fn window_name(review: &Review) -> String {
    pi::model::identity(&review.rules.settings)
}

pub(super) fn plan(review: &Review, earlier: &Earlier) -> Result<Plan> {
    Plan::new(
        review.change,
        &review.rules.settings,
        &earlier.disputed_files(),
    )
}

fn choose_course(
    review: &Review,
    prepared: &Prepared,
    knowledge: &Knowledge,
    model: &dyn ModelReviewer,
) -> Result<Course> {
    let course = |next, then_person| Ok(Course { next, then_person });
    let has_person = review.reviewer() != Reviewer::Ai;
    let findings = knowledge.findings();

    // On its way to a push, each commit is checked for credentials by itself, under its own rules.
    let is_checked = matches!(
        review.subject,
        Subject::Background | Subject::Push | Subject::Recheck
    );
    let credentials = undismissed(&prepared.plan.credentials, findings)?;
    if !is_checked && !credentials.is_empty() {
        // An agent may have good cause to write a key to a file, and a person can tell.
        return course(
            Next::Credentials(credentials),
            has_person && (review.subject.is_edit() || review.subject.is_turn()),
        );
    }
    // What is too dear for a model to read is still shown to a person.
    let has_nothing_for_model = prepared.plan.files.is_empty();
    let has_work_for_person = has_person && !prepared.plan.left_out.is_empty();
    if has_nothing_for_model && !has_work_for_person {
        return course(Next::Nothing, false);
    }
    if let Some(standing) = knowledge.standing()
        && let Some(outcome) = earlier::covering_reviews(review, prepared, standing)?
    {
        tracing::debug!("earlier reviews cover this change");
        return course(Next::Known(Box::new(outcome)), false);
    }
    if review.reviewer() == Reviewer::Human || has_nothing_for_model {
        return course(Next::Person, true);
    }
    if let Some(outcome) = earlier::models_verdict(review, prepared, findings)? {
        return course(Next::Known(Box::new(outcome)), has_person);
    }
    tracing::debug!("calling the model: no earlier review holds for this content");
    let plan = RoundPlanner::new(review, prepared, model)?.first_plan()?;
    course(Next::Round(plan), has_person)
}

/// The first of these credentials that nobody has dismissed.
pub(crate) fn undismissed(credentials: &[Finding], findings: &Findings) -> Result<Vec<Finding>> {
    let mut standing = Vec::new();
    for credential in credentials {
        if findings.thread_of(credential)?.state() != FindingState::Dismissed {
            standing.push(credential.clone());
        }
        if standing.len() == MAX_CREDENTIALS {
            break;
        }
    }
    Ok(standing)
}
