//! Runs pi once, and brings back its decision.
//!
//! Two channels lead back from pi. Its printed events (`stream`) carry the decision and the cost.
//! Our extension inside it asks over a socket (`relay`) before it does anything, and `supervisor`
//! answers.

mod child;
pub(crate) mod command;
mod decision;
mod failure;
pub(crate) mod installation;
pub(crate) mod model;
pub(crate) mod probe;
mod protocol;
mod relay;
pub(crate) mod session;
pub(crate) mod stream;
#[cfg(test)]
mod stream_tests;
mod supervisor;
mod throttle;
mod window;

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde_json::Value;
use tracing::debug;

pub(crate) use failure::ENLARGE_WINDOW;
pub(crate) use window::{BYTES_PER_TOKEN, fits};

use crate::base::error::{Context, Error, Result};
use crate::config::{FailOn, Settings};
use crate::masked;
use crate::masked::Masked;
use crate::plan::view::View;
use crate::verdict::{Decision, Severity, Usage, Verdict};
use command::Pi;
use installation::Launcher;
use model::ModelSelection;
use protocol::{Question, RelayAnswer};
use session::{Checkpoint, Session};
use stream::Ending;
use supervisor::{Observations, RunControl, StopReason, Supervisor};

/// Where a server holds less than this beside the instructions, we ask for a larger window rather
/// than split a change into parts too small to judge.
const SMALLEST_PROMPT_TOKENS: usize = 2000;
const INSPECTION_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Job<'a> {
    pub pi: &'a Pi,
    pub view: &'a View<'a>,
    pub deadline: Instant,
    /// Polled throughout. When it is true, pi is ended and the session is put back as it was.
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Told what the reviewer is doing.
    pub activity: &'a (dyn Fn(String) + Sync),
}

pub(crate) struct Decided {
    /// Its findings are as the model placed them, and not yet checked against the change.
    pub verdict: Verdict,
    /// `provider/id`, with `:level` if the model thinks.
    pub model: String,
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Default)]
pub struct Run {
    /// `None` if the prompt did not fit the window, or if the session cannot be resumed. The
    /// caller then tries a fresh session, or smaller parts.
    pub(crate) decided: Option<Decided>,
    /// The model's real context window in tokens, as far as it is known.
    pub(crate) window: Option<usize>,
    /// This run showed the window to be smaller than it was taken to be. The tools now show less,
    /// so even the same prompt is worth another try.
    pub(crate) window_shrank: bool,
    /// What the requests took, whether or not they led to a decision.
    pub(crate) usage: Usage,
}

impl Run {
    /// A run in which `model` called the tool for decisions with these arguments.
    pub fn deciding(model: &str, arguments: &Value, usage: Usage) -> Result<Self> {
        let verdict = decision::read(arguments).map_err(Error::of_reviewer)?;
        Ok(Self {
            decided: Some(Decided {
                verdict,
                model: model.to_string(),
                checkpoint: None,
            }),
            usage,
            ..Self::default()
        })
    }
}

impl Job<'_> {
    pub(crate) fn run(&self, session: Session, prompt: String) -> Result<Run> {
        let control = RunControl {
            deadline: self.deadline,
            cancelled: self.cancelled,
            activity: self.activity,
            is_over: AtomicBool::new(false),
        };
        let mut supervisor =
            Supervisor::new(self.pi, self.view, &control, session.resumed(), &prompt);
        let ending = child::run(self.pi, &session, prompt, &control, |question| {
            supervisor.answer(question)
        })?;

        let seen = supervisor.seen;
        let mut decided = None;
        if !self.needs_another_prompt(&session, &ending, &seen) {
            decided = Some(self.conclude(session, &ending, &seen)?);
        }
        let window = self.pi.real_window(seen.window_use.window);
        Ok(Run {
            decided,
            window,
            window_shrank: window != seen.window_use.window,
            usage: ending.transcript.usage,
        })
    }

    /// Whether a shorter prompt or a fresh session could succeed where this one did not.
    fn needs_another_prompt(
        &self,
        session: &Session,
        ending: &Ending,
        seen: &Observations,
    ) -> bool {
        let is_resumed = session.resumed().is_some();
        let used = &seen.window_use;
        let window = match (&seen.stop, &seen.failure) {
            (Some(StopReason::DoesNotFit | StopReason::SessionLost), _) => return true,
            (Some(StopReason::Overflow(_)), _) => used.window_after_refusal(),
            // Some providers refuse a history for good, and would do so in every later round.
            (None, Some(failure)) => {
                return is_resumed && seen.turns == 0 && failure.may_blame_content();
            }
            (None, None) if ending.transcript.verdict(&seen.mark).is_some() => return false,
            _ if seen.lacks_mark() => used.window_after_cut(),
            // A model that has lost the start of its prompt may not even know how to decide.
            (None | Some(StopReason::BadDecisions), _) if used.seems_cut() => {
                used.window_after_cut()
            }
            _ => return false,
        };
        debug!("the server's window may be smaller than pi believes: about {window} tokens");
        let least = self.pi.preamble_bytes() / BYTES_PER_TOKEN + SMALLEST_PROMPT_TOKENS;
        if !fits(least, Some(window)) {
            return is_resumed;
        }
        self.pi.learn_window(window);
        true
    }

    fn conclude(&self, session: Session, ending: &Ending, seen: &Observations) -> Result<Decided> {
        let transcript = &ending.transcript;
        let (verdict, checkpoint) = match transcript.verdict(&seen.mark) {
            Some(verdict) if ending.is_clean() && seen.stop.is_none() => {
                (verdict, session.keep(seen.window_use.tokens, &seen.mark))
            }
            _ => match salvage(seen, self.pi.settings.fail_on) {
                Some(verdict) => (verdict, None),
                None => return Err(failure::explain(ending, seen)),
            },
        };
        let model = match &seen.selection {
            Some(selection) => selection.with_thinking(&transcript.model),
            None => transcript.model.clone(),
        };
        Ok(Decided {
            verdict,
            model,
            checkpoint,
        })
    }
}

/// The readable part of a no-go that the model never managed to finish. It counts only if it is
/// sure to block, since the part that was lost might have been graver.
fn salvage(seen: &Observations, fail_on: Option<FailOn>) -> Option<Verdict> {
    if !matches!(seen.stop, None | Some(StopReason::BadDecisions)) {
        return None;
    }
    let problem = seen.last_bad_decision.as_ref()?;
    let mut verdict = decision::read_marked(&seen.best_attempt, &seen.mark).ok()?;
    let gravest = verdict.findings.iter().map(|found| found.severity).min()?;
    let blocks = match fail_on {
        Some(FailOn::Critical) => gravest == Severity::Critical,
        _ => gravest <= Severity::Major,
    };
    if verdict.decision != Decision::NoGo || !blocks {
        return None;
    }
    let cause = Masked::line(&problem.to_string());
    verdict.summary = masked!("There may be more findings than these: {}.", cause);
    Some(verdict)
}

/// Starts pi just as a review does, learns which model it picks, and lets it send nothing.
pub(crate) fn inspect(launcher: Launcher, settings: &Settings) -> Result<ModelSelection> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    let pi = Pi::with_launcher(launcher, settings, folder.path());
    pi.write_files()?;
    let control = RunControl {
        deadline: Instant::now() + INSPECTION_PATIENCE,
        cancelled: &|| false,
        activity: &|_| {},
        is_over: AtomicBool::new(false),
    };
    let session = Session::fresh(folder.path(), folder.path());
    let mut selection = None;
    let ending = child::run(&pi, &session, ".".into(), &control, |question| {
        if let Question::Admit(admission) = question {
            selection = Some(admission.selection);
        }
        RelayAnswer::no("")
    })?;
    match selection {
        Some(selection) => Ok(selection),
        None if ending.is_clean() => Err(failure::no_relay(&ending)),
        None => Err(failure::crash(&ending)),
    }
}
