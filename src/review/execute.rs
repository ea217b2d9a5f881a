//! The second stage: sends a planned round's parts to the model, `--jobs` at a time.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use super::reviewer::PartRequest;
use super::round_plan::{PlannedPart, Prompts, RoundPlan, RoundPlanner, window_too_small};
use super::{ModelReviewer, Prepared, Review, locate};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::FindingId;
use crate::base::text;
use crate::masked::Masked;
use crate::pi::Run;
use crate::pi::session::Checkpoint;
use crate::plan::view::View;
use crate::standing::matching;
use crate::store::state::Part;
use crate::verdict::{Usage, Verdict};

/// What a round came to, even if some of its parts failed.
pub(crate) struct Executed {
    /// The parts for the cycle to keep, so that a retry sends only what is missing.
    pub parts: Vec<Part>,
    pub window: Option<usize>,
    pub usage: Usage,
    pub seconds: f64,
    /// Why some parts have no verdict.
    pub failure: Option<Error>,
    /// The verdict of the parts that have one for this round.
    pub answer: Option<MergedAnswer>,
}

#[derive(Clone)]
pub(crate) struct MergedAnswer {
    pub verdict: Verdict,
    pub model: Masked,
    /// The open findings that those parts were asked about.
    pub asked_about: Vec<FindingId>,
}

/// What one pass over a plan's parts came to.
#[derive(Default)]
struct Attempt {
    /// For each planned part, the part with its verdict for this round.
    decided: Vec<Option<Part>>,
    usage: Usage,
    window: Option<usize>,
    did_not_fit: bool,
    window_shrank: bool,
    error: Option<Error>,
}

struct Executor<'a> {
    review: &'a Review<'a>,
    prepared: &'a Prepared,
    model: &'a dyn ModelReviewer,
    view: View<'a>,
    deadline: Instant,
    cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// Runs the plan, and plans again whenever a prompt turns out not to fit the real window.
pub(super) fn execute(
    review: &Review,
    prepared: &Prepared,
    mut plan: RoundPlan,
    model: &dyn ModelReviewer,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Executed {
    let started = Instant::now();
    let settings = &review.rules.settings;
    let executor = Executor {
        review,
        prepared,
        model,
        view: View::new(review.change, &settings.globs),
        deadline: started + settings.timeout,
        cancelled,
    };
    let mut usage = Usage::default();
    let mut parts = prepared.cycle.parts.clone();
    loop {
        let attempt = executor.attempt(&plan);
        usage += attempt.usage;
        if attempt.decided.iter().any(Option::is_some) {
            parts = parts_to_keep(&plan, &attempt);
        }
        let window = attempt.window.or(plan.window);
        let mut failure = attempt.error;
        if failure.is_none() && attempt.did_not_fit {
            let has_learned = attempt.window_shrank || window != plan.window;
            match executor.plan_again(&parts, window, has_learned) {
                Ok(smaller) => {
                    plan = smaller;
                    continue;
                }
                Err(error) => failure = Some(error),
            }
        }
        let answer = merge(attempt.decided.into_iter().flatten().collect());
        let seconds = started.elapsed().as_secs_f64();
        return Executed {
            parts,
            window,
            usage,
            seconds,
            failure,
            answer,
        };
    }
}

impl Executor<'_> {
    fn plan_again(
        &self,
        parts: &[Part],
        real_window: Option<usize>,
        has_learned: bool,
    ) -> Result<RoundPlan> {
        if !has_learned {
            return Err(window_too_small(real_window, self.model.preamble_bytes()));
        }
        tracing::debug!("a prompt did not fit; splitting again for a window of {real_window:?}");
        RoundPlanner::new(self.review, self.prepared, self.model)?.plan(parts, real_window)
    }

    fn attempt(&self, plan: &RoundPlan) -> Attempt {
        let mut attempt = Attempt::default();
        let mut due = Vec::new();
        for (index, part) in plan.parts.iter().enumerate() {
            match &part.prompts {
                Some(prompts) => {
                    due.push((index, part, prompts));
                    attempt.decided.push(None);
                }
                None => attempt.decided.push(part.earlier.clone()),
            }
        }
        self.announce(due.len(), plan.parts.len());

        let workers = due.len().min(self.review.rules.settings.jobs);
        due.reverse();
        let (due, attempt) = (Mutex::new(due), Mutex::new(attempt));
        thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| self.work_through(&due, &attempt));
            }
        });
        attempt.into_inner().expect("no holder panics")
    }

    fn announce(&self, due: usize, part_count: usize) {
        let mut activity = format!(
            "reviewing {}",
            text::count(self.prepared.plan.files.len(), "file")
        );
        if part_count > 1 {
            activity += &format!(" in {}", text::count(due, "part"));
        }
        self.review.watcher.activity(activity);
    }

    /// Takes parts from `due` until none is left. After a failure no further part starts, but those
    /// that are running finish.
    fn work_through(
        &self,
        due: &Mutex<Vec<(usize, &PlannedPart, &Prompts)>>,
        attempt: &Mutex<Attempt>,
    ) {
        loop {
            let Some((index, planned, prompts)) = due.lock().expect("no holder panics").pop()
            else {
                return;
            };
            let run = self.send(prompts);
            let mut attempt = attempt.lock().expect("no holder panics");
            match run {
                Ok(run) => self.take_in(&mut attempt, index, planned, run),
                Err(error) => attempt.fail(error),
            }
            if attempt.did_not_fit || attempt.error.is_some() {
                due.lock().expect("no holder panics").clear();
            }
        }
    }

    fn send(&self, prompts: &Prompts) -> Result<Run> {
        let mut wasted = Usage::default();
        if let Some((session, prompt)) = &prompts.resumed {
            let run = self.model.review(self.request(prompt, Some(session)))?;
            if run.decided.is_some() {
                return Ok(run);
            }
            tracing::debug!("the session could not go on; starting a new one");
            wasted = run.usage;
        }
        let mut run = self.model.review(self.request(&prompts.fresh, None))?;
        run.usage += wasted;
        Ok(run)
    }

    fn request<'r>(
        &'r self,
        prompt: &'r Masked,
        session: Option<&'r Checkpoint>,
    ) -> PartRequest<'r> {
        PartRequest {
            prompt,
            session,
            view: &self.view,
            deadline: self.deadline,
            cancelled: self.cancelled,
        }
    }

    fn take_in(&self, attempt: &mut Attempt, index: usize, planned: &PlannedPart, run: Run) {
        // Of several parts' windows the smallest is right, since one may have been cut short.
        attempt.window = attempt.window.into_iter().chain(run.window).min();
        attempt.window_shrank |= run.window_shrank;
        attempt.usage += run.usage;
        let Some(decided) = run.decided else {
            attempt.did_not_fit = true;
            return;
        };
        let change = self.review.change;
        attempt.decided[index] = Some(Part {
            base: change.base.clone(),
            tree: change.tree.clone(),
            amends: change.amends().cloned(),
            guidelines: planned.guidelines.clone(),
            shown: planned.shown.clone(),
            asked_about: planned.asked_about.clone(),
            verdict: locate::bound_and_locate(
                decided.verdict,
                &self.prepared.plan.files,
                &self.view,
            ),
            model: Masked::line(&decided.model),
            session: decided.checkpoint,
        });
    }
}

impl Attempt {
    /// `--on-error allow` lets the reviewer's failures pass, so any other kind must prevail.
    fn fail(&mut self, error: Error) {
        if self
            .error
            .as_ref()
            .is_none_or(|first| first.kind == ErrorKind::Reviewer)
        {
            self.error = Some(error);
        }
    }
}

/// A part that got no verdict this time stays as it was, and keeps its session for the retry.
fn parts_to_keep(plan: &RoundPlan, attempt: &Attempt) -> Vec<Part> {
    let mut parts = Vec::new();
    for (planned, decided) in plan.parts.iter().zip(&attempt.decided) {
        parts.extend(decided.as_ref().or(planned.earlier.as_ref()).cloned());
    }
    parts
}

/// The parts' verdicts as one, in which a fault that several parts saw stands once.
fn merge(parts: Vec<Part>) -> Option<MergedAnswer> {
    // A router can give each part to another model.
    let models: BTreeSet<&Masked> = parts.iter().map(|part| &part.model).collect();
    let model = Masked::join(models, " + ");
    let mut asked_about = Vec::new();
    let mut verdicts: Vec<Verdict> = Vec::new();
    for part in parts {
        asked_about.extend(part.asked_about);
        verdicts.push(part.verdict);
    }
    let mut verdict = Verdict::merge(verdicts)?;
    verdict.findings = matching::without_repeats(verdict.findings);
    Some(MergedAnswer {
        verdict,
        model,
        asked_about,
    })
}
