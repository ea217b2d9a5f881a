//! What the engine asks of a model, and pi as the one that answers.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use super::Review;
use crate::base::error::{Error, Result};
use crate::base::{files, text};
use crate::masked::Masked;
use crate::pi::command::Pi;
use crate::pi::installation;
use crate::pi::session::{Checkpoint, Session};
use crate::pi::{Job, Run};
use crate::plan::view::View;
use crate::prompt;

/// Whatever gives a model's verdict on a prompt: pi, or a fake in tests.
pub trait ModelReviewer: Sync {
    /// How many bytes each request holds before any message.
    fn preamble_bytes(&self) -> usize;

    /// Whether a session provably still holds the rounds that it held when it was kept.
    fn can_resume(&self, session: &Checkpoint) -> bool;

    /// The run has no decision if the prompt did not fit, and then gives the real window.
    fn review(&self, request: PartRequest) -> Result<Run>;
}

pub struct PartRequest<'a> {
    pub prompt: &'a Masked,
    /// With none, a new session starts.
    pub(crate) session: Option<&'a Checkpoint>,
    /// What the reviewer's tools show.
    pub(crate) view: &'a View<'a>,
    pub(crate) deadline: Instant,
    /// Polled throughout. When it is true, the run ends and leaves no trace.
    pub(crate) cancelled: &'a (dyn Fn() -> bool + Sync),
}

pub(crate) struct PiReviewer<'a> {
    review: &'a Review<'a>,
    sessions: PathBuf,
    /// Looked for on first use, since a known verdict needs no pi.
    found: OnceLock<FoundPi>,
    /// The first part writes pi's files for all, so that none replaces a file that pi is reading.
    files_written: OnceLock<Result<()>>,
}

struct FoundPi {
    /// If pi is missing, this has the name from the settings, for a dry run to show.
    pi: Pi,
    missing: Option<Error>,
}

impl<'a> PiReviewer<'a> {
    pub(crate) fn new(review: &'a Review<'a>) -> Result<Self> {
        let sessions = review
            .store
            .sessions(review.change.repo, &review.rules.settings)?;
        Ok(Self {
            review,
            sessions,
            found: OnceLock::new(),
            files_written: OnceLock::new(),
        })
    }

    fn found(&self) -> &FoundPi {
        self.found.get_or_init(|| {
            let rules = self.review.rules;
            let (program, missing) = match installation::locate(&rules.settings) {
                Ok(program) => (program, None),
                Err(error) => (rules.settings.pi_binary.clone().into(), Some(error)),
            };
            let folder = &self.review.store.dir;
            FoundPi {
                pi: Pi::new(
                    program,
                    &rules.settings,
                    folder,
                    prompt::system(rules).to_string(),
                ),
                missing,
            }
        })
    }

    /// Why pi cannot be run, if it cannot.
    pub(crate) fn missing(&self) -> Option<&Error> {
        self.found().missing.as_ref()
    }

    pub(crate) fn system_prompt(&self) -> &str {
        self.found().pi.system_prompt()
    }

    /// The command line that would run a part.
    pub(crate) fn command_line(&self, session: Option<&Checkpoint>) -> Vec<String> {
        let id = session.map_or("NEW-SESSION", |session| &session.id);
        let command = self.found().pi.command(id, &self.sessions);
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        words
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    }

    fn report_activity(&self, what: String) {
        self.review
            .watcher
            .activity(Masked::line(&text::one_line(&what)).to_string());
    }
}

impl ModelReviewer for PiReviewer<'_> {
    fn preamble_bytes(&self) -> usize {
        self.found().pi.preamble_bytes()
    }

    fn can_resume(&self, session: &Checkpoint) -> bool {
        session.holds(&self.sessions, &self.review.store.dir)
    }

    fn review(&self, request: PartRequest) -> Result<Run> {
        if let Some(error) = self.missing() {
            return Err(error.clone());
        }
        let pi = &self.found().pi;
        self.files_written
            .get_or_init(|| pi.write_files())
            .clone()?;
        files::create_private_dir(&self.sessions)?;
        let session = match request.session {
            Some(checkpoint) => Session::resume(checkpoint)?,
            None => Session::fresh(&self.sessions, &pi.folder),
        };
        let job = Job {
            pi,
            view: request.view,
            deadline: request.deadline,
            cancelled: request.cancelled,
            activity: &|what| self.report_activity(what),
        };
        job.run(session, request.prompt.to_string())
    }
}
