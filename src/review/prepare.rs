//! The first stage: reads what is known, and decides what the review does next. It writes nothing,
//! so a dry run can print its result.

use super::identity::Identity;
use super::relevance::Relevant;
use super::round_plan::{RoundPlan, RoundPlanner};
use super::{ModelReviewer, Review, cycle, earlier};
use crate::base::error::Result;
use crate::config::{Reviewer, Settings};
use crate::ledger::Ledger;
use crate::masked::Masked;
use crate::pi;
use crate::plan::Plan;
use crate::record::Record;
use crate::store::records::SavedRecord;
use crate::store::state::Cycle;
use crate::verdict::Finding;

/// A change that adds more credentials than this is told of the rest once these are dealt with.
const MAX_CREDENTIALS: usize = 100;

pub(crate) enum Next {
    /// An earlier verdict on this content, or the earlier steps that cover it put together.
    Known(Box<Record>),
    /// The change adds these credentials, so no model may see it.
    Credentials(Vec<Finding>),
    /// Every changed file is left out.
    Nothing,
    Round(RoundPlan),
    /// No model takes part, and a person reviews alone.
    Person,
}

pub(crate) struct Prepared {
    pub identity: Identity,
    pub cycle: Cycle,
    pub ledger: Ledger,
    pub relevant: Relevant,
    /// The stored reviews of this tree, newest first.
    pub records: Vec<SavedRecord>,
    /// It is empty when a known verdict made it needless.
    pub plan: Plan,
    /// The model's context window in tokens, as it was last learned.
    pub window: Option<usize>,
    pub notices: Vec<Masked>,
}

/// What comes next, and whether a person decides after that.
pub(crate) struct Course {
    pub next: Next,
    pub then_person: bool,
}

impl Course {
    fn only(next: Next) -> Self {
        Self {
            next,
            then_person: false,
        }
    }
}

pub(crate) fn prepare(
    review: &Review,
    identity: Identity,
    model: &dyn ModelReviewer,
) -> Result<(Prepared, Course)> {
    let mut prepared = read_store(review, identity)?;
    if let Some(record) = earlier::final_verdict(review, &prepared)? {
        tracing::debug!(
            "reusing the verdict of {} on this same content",
            record.time
        );
        return Ok((prepared, Course::only(Next::Known(Box::new(record)))));
    }
    prepared.relevant = Relevant::to(review, &prepared.identity, &prepared.ledger)?;
    prepared.plan = plan(review, &prepared.relevant)?;
    prepared.notices.extend_from_slice(&prepared.plan.notices);
    let course = choose_course(review, &prepared, model)?;
    Ok((prepared, course))
}

fn read_store(review: &Review, identity: Identity) -> Result<Prepared> {
    let store = review.store;
    let state = store.state()?;
    let found = store.records_of(&review.change.tree)?;
    let mut notices = review.rules.notices.clone();
    if state.unreadable {
        notices.push(
            "state.json is torn or is the Python hook's. It was set aside, and a new cycle starts."
                .into(),
        );
    }
    notices.extend(found.notices);

    let mut ledger = store.branch_state(&identity.ledger)?.ledger;
    if identity.branch.is_none() {
        // A target of its own is still spared what the user has dismissed on their branch.
        let branch = store.ledger_name(review.change.repo, &store.branch)?;
        ledger.adopt(store.branch_state(&branch)?.ledger.dismissed().cloned());
    }
    Ok(Prepared {
        cycle: cycle::continued(&state.cycles, cycle::first_round(review, &identity)),
        window: state.windows.get(&window_name(review)).copied(),
        identity,
        ledger,
        relevant: Relevant::default(),
        records: found.saved,
        plan: Plan::default(),
        notices,
    })
}

/// The name under which the model's window is remembered.
pub(super) fn window_name(review: &Review) -> String {
    pi::model::identity(&review.rules.settings)
}

pub(super) fn plan(review: &Review, relevant: &Relevant) -> Result<Plan> {
    let settings = Settings {
        max_bytes: review.policy.max_bytes,
        ..review.rules.settings.clone()
    };
    Plan::new(review.change, &settings, &relevant.disputed_files())
}

fn choose_course(
    review: &Review,
    prepared: &Prepared,
    model: &dyn ModelReviewer,
) -> Result<Course> {
    let policy = &review.policy;
    let has_person = policy.reviewer != Reviewer::Ai;
    let credentials = undismissed(&prepared.plan.credentials, &prepared.ledger);
    if policy.checks_credentials && !credentials.is_empty() {
        // An agent may have good cause to write a key to a file, and a person can tell.
        let then_person = has_person && policy.is_single_edit;
        return Ok(Course {
            next: Next::Credentials(credentials),
            then_person,
        });
    }
    // What is too dear for a model to read is still shown to a person.
    let has_nothing_for_model = prepared.plan.files.is_empty();
    let has_work_for_person = has_person && !prepared.plan.left_out.is_empty();
    if has_nothing_for_model && !has_work_for_person {
        return Ok(Course::only(Next::Nothing));
    }
    if let Some(record) = earlier::covering_steps(review, prepared)? {
        tracing::debug!(
            "{} earlier steps cover this change",
            record.provenance.combined_from
        );
        return Ok(Course::only(Next::Known(Box::new(record))));
    }
    if policy.reviewer == Reviewer::Human || has_nothing_for_model {
        return Ok(Course {
            next: Next::Person,
            then_person: true,
        });
    }
    let next = match earlier::models_verdict(review, prepared)? {
        Some(record) => Next::Known(Box::new(record)),
        None => {
            tracing::debug!("calling the model: no earlier verdict or step holds for this content");
            Next::Round(RoundPlanner::new(review, prepared, model)?.first_plan()?)
        }
    };
    Ok(Course {
        next,
        then_person: has_person,
    })
}

/// The first of these credentials that nobody has dismissed.
pub(crate) fn undismissed(credentials: &[Finding], ledger: &Ledger) -> Vec<Finding> {
    let standing = credentials
        .iter()
        .filter(|finding| !ledger.is_dismissed(&finding.id));
    standing.take(MAX_CREDENTIALS).cloned().collect()
}
