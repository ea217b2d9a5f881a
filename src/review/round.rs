//! One round with the model: every part that needs it goes to pi, `--jobs` at a time.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use super::draft::{Draft, Message, window_too_small};
use super::{Review, locate};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::{files, text};
use crate::masked::Masked;
use crate::pi::Job;
use crate::pi::command::{self, Pi};
use crate::pi::session::Session;
use crate::plan::Plan;
use crate::plan::view::View;
use crate::prompt;
use crate::store::state::{Cycle, Part};
use crate::verdict::{Usage, Verdict};

pub struct Held {
    pub verdict: Verdict,
    pub model: String,
    pub usage: Usage,
    /// Why some parts have no verdict. `verdict` then speaks for the others alone.
    pub failure: Option<Error>,
}

/// What the parts of one attempt came to.
#[derive(Default)]
struct Progress {
    finished: Vec<(usize, Part)>,
    usage: Usage,
    window: Option<usize>,
    /// A prompt did not fit the window.
    refused: bool,
    error: Option<Error>,
}

/// Leaves each finished part in `cycle`, even when another fails. `window` is corrected if pi knows better.
pub fn hold(
    review: &Review,
    plan: &Plan,
    cycle: &mut Cycle,
    window: &mut Option<usize>,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<Held> {
    let settings = &review.rules.settings;
    let pi = Pi::new(
        command::locate(settings)?,
        settings,
        &review.store.dir,
        prompt::system(review.rules),
    );
    pi.write_files()?;
    let view = View::new(review.change, &settings.globs);
    let activity = |what: String| {
        review
            .watcher
            .activity(Masked::line(&text::one_line(&what)).to_string())
    };
    let job = Job {
        pi: &pi,
        view: &view,
        deadline: Instant::now() + settings.timeout,
        cancelled,
        activity: &activity,
    };
    let (mut usage, mut window_is_confirmed) = (Usage::default(), false);
    let failure = loop {
        let draft = match Draft::new(review, plan, &view, &pi, cycle, *window) {
            // The window is remembered, and the user may have chosen a larger one since.
            Err(_) if !window_is_confirmed && window.take().is_some() => continue,
            draft => draft?,
        };
        files::create_private_dir(&draft.sessions)?;
        let mut progress = attempt(review, plan, &draft, &job);
        usage += progress.usage;
        let complete = progress.error.is_none() && !progress.refused;
        if complete || !progress.finished.is_empty() {
            let mut parts: Vec<Option<Part>> = draft
                .assignments
                .into_iter()
                .map(|assignment| assignment.earlier)
                .collect();
            progress
                .finished
                .drain(..)
                .for_each(|(at, part)| parts[at] = Some(part));
            cycle.parts = parts.into_iter().flatten().collect();
        }
        let learned = progress
            .window
            .is_some_and(|real| window.replace(real) != Some(real));
        window_is_confirmed = true;
        match progress.error {
            None if !complete && learned => {}
            None if !complete => return Err(window_too_small(*window, pi.preamble_bytes())),
            failure => break failure,
        }
    };
    let counts = |part: &&Part| {
        failure.is_none() || (part.tree == review.change.tree && review.reply.is_none())
    };
    let parts: Vec<&Part> = cycle.parts.iter().filter(counts).collect();
    match (
        Verdict::merge(parts.iter().map(|part| part.verdict.clone()).collect()),
        failure,
    ) {
        (None, Some(error)) => Err(error),
        (_, Some(error)) if error.kind != ErrorKind::Reviewer => Err(error),
        (verdict, failure) => Ok(Held {
            verdict: verdict.expect("a plan with files has a part"),
            model: parts[0].model.clone(),
            usage,
            failure,
        }),
    }
}

fn attempt(review: &Review, plan: &Plan, draft: &Draft, job: &Job) -> Progress {
    let due: Vec<usize> = (0..draft.assignments.len())
        .filter(|&at| draft.standing(at).is_none())
        .collect();
    let parts = if draft.assignments.len() > 1 {
        format!(" in {}", text::count(due.len(), "part"))
    } else {
        String::new()
    };
    (job.activity)(format!(
        "reviewing {}{parts}",
        text::count(plan.files.len(), "file")
    ));

    let (queue, progress, stopped) = (
        Mutex::new(due.iter()),
        Mutex::new(Progress::default()),
        AtomicBool::new(false),
    );
    let next = || {
        queue
            .lock()
            .expect("no holder panics")
            .next()
            .copied()
            .filter(|_| !stopped.load(Ordering::Relaxed))
    };
    let work = || {
        while let Some(at) = next() {
            let run = send(draft, at, job);
            let mut progress = progress.lock().expect("no holder panics");
            match run {
                Ok(run) => {
                    progress.window = run.window.or(progress.window);
                    progress.refused |= run.decided.is_none();
                    if let Some(decided) = run.decided {
                        progress.usage += decided.usage;
                        let verdict = locate::settle(decided.verdict, &plan.files, job.view);
                        progress.finished.push((
                            at,
                            draft.finished(
                                at,
                                verdict,
                                Masked::line(&decided.model).to_string(),
                                decided.checkpoint,
                            ),
                        ));
                    }
                }
                Err(error) => {
                    progress.error = progress
                        .error
                        .take()
                        .filter(|first| first.kind != ErrorKind::Reviewer)
                        .or(Some(error))
                }
            }
            stopped.store(
                progress.refused || progress.error.is_some(),
                Ordering::Relaxed,
            );
        }
    };
    thread::scope(|scope| {
        for _ in 1..due.len().min(review.rules.settings.jobs) {
            scope.spawn(work);
        }
        work();
    });
    progress.into_inner().expect("no holder panics")
}

fn send(draft: &Draft, at: usize, job: &Job) -> Result<crate::pi::Run> {
    let Message { mut text, session } = draft.message(at)?;
    if let Some(checkpoint) = session {
        let run = job.run(Session::resume(checkpoint)?, text)?;
        if run.decided.is_some() {
            return Ok(run);
        }
        text = draft.first_message(at).text;
    }
    job.run(Session::fresh(&draft.sessions, &job.pi.folder), text)
}
