//! The settings and guidelines that the next commit would be reviewed with.

use super::{Check, Health};
use crate::base::error::Result;
use crate::base::files;
use crate::change::proposed::proposed;
use crate::config::{self, Layer, REPO_FILE, Settings, TEXT_LIMIT, UserLayers};
use crate::git::Repo;
use crate::plan::rules::Rules;

/// Files in which other tools look for instructions. Users may expect us to send them too.
const OTHER_GUIDELINES: [&str; 2] = ["REVIEW.md", "AGENTS.md"];

pub(crate) fn load(repo: Option<&Repo>, flags: Layer) -> (Option<Settings>, Vec<Check>) {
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
