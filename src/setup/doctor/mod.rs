//! Checks everything that a review depends on.

pub(crate) mod check;
pub(crate) mod hooks;
mod programs;

use std::path::Path;

use super::agents;
use crate::base::agent::Agent;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::change::proposed::proposed;
use crate::config::{
    self, BlockAt, Layer, REPO_FILE, Settings, Source, Switch, TEXT_LIMIT, UserLayers,
};
use crate::git::Repo;
use crate::plan::rules::Rules;
use crate::review::Watcher;
use check::{Check, Health};

/// Files in which other tools look for instructions. Users may expect us to send them too.
const OTHER_GUIDELINES: [&str; 2] = ["REVIEW.md", "AGENTS.md"];

pub(crate) struct Examination {
    pub checks: Vec<Check>,
    /// What a commit would be reviewed with, unless the configuration is broken.
    pub settings: Option<Settings>,
}

/// `skipped` tells that `SKIP` lists the review. With a watcher for the `trial`, the model is tried.
pub(crate) fn examine(flags: Layer, skipped: bool, trial: Option<&dyn Watcher>) -> Examination {
    let repo = Repo::discover();
    let found_repo = repo.as_ref().ok().and_then(Option::as_ref);
    let (settings, settings_checks) = load_settings(found_repo, flags.clone());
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
            checks.push(programs::try_model(settings, watcher));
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
    checks.extend(check_gate());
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

/// Whether coding agents really call the gate.
fn check_gate() -> Vec<Check> {
    let switch = match Switch::read() {
        Ok(switch) => switch,
        Err(error) => return vec![Check::fault("gate", error)],
    };
    let registrations = agents::registrations(switch);
    if registrations.is_empty() && switch.on {
        return vec![Check::warning(
            "gate",
            "on, but no coding agent calls it",
            agents::INSTALL_ADVICE,
        )];
    }
    if registrations.is_empty() {
        return vec![Check::good("gate", "off, and installed for no agent")];
    }

    let mut checks = Vec::new();
    for registration in registrations {
        if registration.problems.is_empty() {
            checks.push(Check::good("gate", gate_state(switch, registration.agent)));
        }
        for problem in registration.problems {
            let mut check = Check::fault("gate", problem);
            if !switch.on {
                check.health = Health::Warning;
            }
            checks.push(check);
        }
    }
    checks
}

fn gate_state(switch: Switch, agent: Agent) -> String {
    if switch.on {
        format!(
            "on for each {} of {}",
            switch.per_for(agent).name(),
            agent.name()
        )
    } else {
        format!("off, and installed for {}", agent.name())
    }
}

/// The settings and guidelines that the next commit would be reviewed with.
fn load_settings(repo: Option<&Repo>, flags: Layer) -> (Option<Settings>, Vec<Check>) {
    let rules = match load_rules(repo, flags) {
        Ok(rules) => rules,
        Err(error) => return (None, vec![Check::fault("settings", error)]),
    };
    let mut checks = Vec::new();
    for notice in &rules.notices {
        checks.push(Check {
            health: Health::Warning,
            ..Check::good("settings", notice.as_str())
        });
    }
    if let Some(repo) = repo {
        if let Err(error) = parse_file_on_disk(repo) {
            checks.push(Check::fault("settings", error));
        }
        checks.push(Check::good("guidelines", sent_guidelines(repo, &rules)));
        checks.extend(unsent_guidelines(repo, &rules.settings));
    }
    (Some(rules.settings), checks)
}

/// Asks as a review would, about a change that adds one file at the root.
fn load_rules(repo: Option<&Repo>, flags: Layer) -> Result<Rules> {
    let change = proposed(repo, "pi-review-doctor", None, b"\n".into())?;
    Rules::load(&change, &UserLayers::load(flags)?)
}

/// An edit takes effect only once it is committed, which is too late to learn that it is broken.
fn parse_file_on_disk(repo: &Repo) -> Result<()> {
    let file = repo.root.join(REPO_FILE);
    if file.is_file() {
        config::parse_repo_file(&files::read(&file, TEXT_LIMIT)?)?;
    }
    Ok(())
}

fn sent_guidelines(repo: &Repo, rules: &Rules) -> String {
    if !rules.settings.guidelines {
        return "switched off".into();
    }
    if rules.guidelines.is_empty() {
        return "none at the root".into();
    }
    let mut names = vec!["REVIEW_GUIDELINES.md"];
    names.extend(rules.settings.guideline_files.iter().map(String::as_str));
    names.retain(|name| repo.root.join(name).is_file());
    names.join(", ")
}

fn unsent_guidelines(repo: &Repo, settings: &Settings) -> Vec<Check> {
    let mut checks = Vec::new();
    for name in OTHER_GUIDELINES {
        let is_listed = settings.guideline_files.iter().any(|file| file == name);
        if settings.guidelines && !is_listed && repo.root.join(name).is_file() {
            let fix = format!("To send it, list \"{name}\" under `guidelines` in {REPO_FILE}.");
            checks.push(Check {
                fix: Some(fix),
                ..Check::good("guidelines", format!("{name} is not sent"))
            });
        }
    }
    checks
}
