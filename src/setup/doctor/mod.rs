//! Checks everything that a review depends on. Only `trial` asks the model anything.

mod gate;
mod hooks;
mod model;
mod programs;
mod settings;
mod trial;

pub(crate) use hooks::warnings as hook_warnings;

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::config::{BlockAt, Layer, Settings, Source};
use crate::git::Repo;
use crate::review::Watcher;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Good,
    /// Commits are reviewed, but something is likely not as the user wants it.
    Warning,
    Fault,
}

#[derive(Debug, Clone)]
pub(crate) struct Check {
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
        match result {
            Ok(finding) => Self::good(subject, finding),
            Err(error) => Self::fault(subject, error),
        }
    }
}

pub(crate) struct Examination {
    pub checks: Vec<Check>,
    /// What a commit would be reviewed with, unless the configuration is broken.
    pub settings: Option<Settings>,
}

/// `skipped` tells that `SKIP` lists the review. With a watcher for the `trial`, the model is tried.
pub(crate) fn examine(flags: Layer, skipped: bool, trial: Option<&dyn Watcher>) -> Examination {
    let repo = Repo::discover();
    let found_repo = repo.as_ref().ok().and_then(Option::as_ref);
    let (settings, settings_checks) = settings::load(found_repo, flags.clone());
    let mut checks = vec![Check::of("git", programs::git())];

    // A broken file must not hide the other faults, so the flags alone stand in for it.
    let usable_settings = match &settings {
        Some(settings) => Ok(settings.clone()),
        None => Settings::resolve(vec![Source::new("flag", flags)]),
    };
    let mut block_at = BlockAt::Commit;
    if let Ok(settings) = &usable_settings {
        let folder = found_repo.map_or(Path::new("."), |repo| &repo.git_dir);
        checks.extend(programs::check_reviewer(settings, folder));
        if let Some(watcher) = trial
            && programs::all_work(&checks)
        {
            checks.push(trial::check(settings, watcher));
        }
        block_at = settings.block_at;
    }
    match check_hooks(repo, block_at) {
        Ok(hook_checks) => checks.extend(hook_checks),
        Err(error) => checks.push(Check::fault("hooks", error)),
    }
    if skipped {
        let error = Error::new("SKIP turns the review off").with_hint("Run `unset SKIP`.");
        checks.push(Check::fault("hooks", error));
    }
    checks.extend(gate::check());
    checks.extend(settings_checks);
    Examination { checks, settings }
}

fn check_hooks(repo: Result<Option<Repo>>, block_at: BlockAt) -> Result<Vec<Check>> {
    let Some(repo) = repo? else {
        let finding = "this is not a git repository";
        return Ok(vec![Check::warning(
            "hooks",
            finding,
            "Run this inside one.",
        )]);
    };
    hooks::check(&repo, block_at)
}
