//! The three stages, with a fake in place of pi.

mod cycles;
mod execute;
mod parts;
mod prepare;
mod settle;

use std::sync::Mutex;

use tempfile::TempDir;

use super::reviewer::PartRequest;
use super::{ModelReviewer, Outcome, Review, Unwatched};
use crate::base::error::{Error, ErrorKind, Result};
use crate::change::{Change, proposed};
use crate::config::Settings;
use crate::pi::session::Checkpoint;
use crate::pi::{BYTES_PER_TOKEN, Decided, Run};
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::store::Store;
use crate::verdict::{Decision, Finding, Severity, Verdict};

type Answering = Box<dyn Fn(&str) -> Result<Verdict> + Send + Sync>;

/// Answers each prompt that fits its window, and keeps those that it answered.
struct FakeReviewer {
    window: usize,
    answer: Answering,
    prompts: Mutex<Vec<String>>,
}

impl FakeReviewer {
    fn answering(answer: impl Fn(&str) -> Result<Verdict> + Send + Sync + 'static) -> Self {
        Self {
            window: 32_000,
            answer: Box::new(answer),
            prompts: Mutex::default(),
        }
    }

    fn approving() -> Self {
        Self::answering(|_| Ok(verdict(Decision::Go, Vec::new())))
    }

    fn prompts(&self) -> Vec<String> {
        self.prompts.lock().unwrap().clone()
    }
}

impl ModelReviewer for FakeReviewer {
    fn preamble_bytes(&self) -> usize {
        3000
    }

    fn can_resume(&self, _session: &Checkpoint) -> bool {
        false
    }

    fn review(&self, request: PartRequest) -> Result<Run> {
        let mut run = Run {
            window: Some(self.window),
            ..Run::default()
        };
        if crate::pi::fits(request.prompt.len() / BYTES_PER_TOKEN, run.window) {
            self.prompts
                .lock()
                .unwrap()
                .push(request.prompt.to_string());
            let verdict = (self.answer)(request.prompt)?;
            run.decided = Some(Decided {
                verdict,
                model: "fake/model".into(),
                checkpoint: None,
            });
        }
        Ok(run)
    }
}

/// A store of its own, and the default settings.
struct Fixture {
    store: Store,
    rules: Rules,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let mut settings = Settings::resolve(Vec::new()).unwrap();
        settings.model = Some("fake/model".into());
        let store = Store::at(folder.path().join("store"));
        Self {
            store,
            rules: Rules::plain(settings),
            _folder: folder,
        }
    }

    fn review<'a>(&'a self, change: &'a Change<'a>) -> Review<'a> {
        Review::new(
            &self.store,
            change,
            &self.rules,
            Subject::Proposal,
            &Unwatched,
        )
    }

    fn run(&self, content: &str, model: &FakeReviewer) -> Result<Outcome> {
        self.review(&new_file(content)).run_with(model)
    }
}

fn new_file(content: &str) -> Change<'static> {
    proposed::proposed(None, "a.py", None, content.into()).unwrap()
}

fn verdict(decision: Decision, findings: Vec<Finding>) -> Verdict {
    Verdict::new(decision, "A summary.".into(), findings).with_grounds()
}

fn finding(severity: Severity, description: &'static str) -> Finding {
    Finding {
        severity,
        description: description.into(),
        file: Some("a.py".into()),
        ..Finding::default()
    }
}

fn provider_failure() -> Error {
    Error::of(ErrorKind::Reviewer, "the provider is down")
}
