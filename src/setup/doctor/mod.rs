//! Checks everything that a review depends on, without asking the model anything.

mod gate;
mod hooks;
mod model;
mod programs;
mod settings;

pub use settings::{DEFAULT, Value, values};

use crate::base::error::{Error, Result};
use crate::config::{Layer, Reviewer, Settings, Source};
use crate::git::Repo;
use crate::pi::command::locate;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Good,
    /// Commits are reviewed, but something is likely not as the user wants it.
    Warning,
    Fault,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub subject: &'static str,
    pub health: Health,
    pub finding: String,
    pub fix: Option<String>,
}

impl Check {
    fn good(subject: &'static str, finding: impl Into<String>) -> Self {
        Self {
            subject,
            health: Health::Good,
            finding: finding.into(),
            fix: None,
        }
    }

    fn warning(subject: &'static str, finding: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            subject,
            health: Health::Warning,
            finding: finding.into(),
            fix: Some(fix.into()),
        }
    }

    fn fault(subject: &'static str, error: Error) -> Self {
        Self {
            subject,
            health: Health::Fault,
            finding: error.cause(),
            fix: error.hint,
        }
    }

    fn of(subject: &'static str, result: Result<String>) -> Self {
        result.map_or_else(
            |error| Self::fault(subject, error),
            |finding| Self::good(subject, finding),
        )
    }
}

pub struct Examination {
    pub checks: Vec<Check>,
    /// What a commit would be reviewed with, unless the configuration is broken.
    pub settings: Option<Settings>,
}

/// `skipped` tells that `SKIP` lists the review.
pub fn examine(flags: Layer, skipped: bool) -> Examination {
    let repo = Repo::discover();
    let (settings, settings_checks) =
        settings::load(repo.as_ref().ok().and_then(Option::as_ref), flags.clone());
    let mut checks = vec![Check::of("git", programs::git())];
    // A broken file must not hide the other faults.
    let without_files = || {
        Settings::resolve(vec![Source {
            name: String::new(),
            layer: flags,
        }])
        .ok()
    };
    checks.extend(
        settings
            .clone()
            .or_else(without_files)
            .iter()
            .flat_map(check_reviewer),
    );
    match repo {
        Ok(Some(repo)) => checks
            .extend(hooks::check(&repo).unwrap_or_else(|error| vec![Check::fault("hooks", error)])),
        Ok(None) => checks.push(Check::warning(
            "hooks",
            "this is not a git repository",
            "Run this inside one.",
        )),
        Err(error) => checks.push(Check::fault("hooks", error)),
    }
    if skipped {
        checks.push(Check::fault(
            "hooks",
            Error::new("SKIP turns the review off").with_hint("Run `unset SKIP`."),
        ));
    }
    checks.extend(gate::check());
    checks.extend(settings_checks);
    Examination { checks, settings }
}

/// Node, pi, the model and its credentials. Each is checked only if those before it work.
fn check_reviewer(settings: &Settings) -> Vec<Check> {
    if settings.reviewer == Reviewer::Human {
        return vec![Check::good(
            "pi",
            "not needed, since the reviewer is a person",
        )];
    }
    let node = || Check::of("Node", programs::node());
    let pi = match locate(settings) {
        Ok(pi) => pi,
        Err(error) => return vec![node(), Check::fault("pi", error)],
    };
    let mut checks = Vec::from_iter(programs::runs_on_our_node(&pi).then(node));
    let all_work = |checks: &[Check]| checks.iter().all(|check| check.health != Health::Fault);
    if all_work(&checks) {
        checks.push(programs::pi(&pi));
    }
    if all_work(&checks) {
        checks.extend(model::check(&pi, settings.model.as_deref()));
    }
    checks
}
