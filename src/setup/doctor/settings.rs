//! The configuration that the next commit would be reviewed with, and where each value comes from.

use serde::Serialize;

use super::{Check, Health};
use crate::base::error::Result;
use crate::base::{files, text};
use crate::change::proposed::proposed;
use crate::config::{self, Layer, REPO_FILE, Settings, Source, TEXT_LIMIT, UserLayers};
use crate::git::Repo;
use crate::plan::rules::Rules;

pub fn load(repo: Option<&Repo>, flags: Layer) -> (Option<Settings>, Vec<Check>) {
    let rules = match rules(repo, flags) {
        Ok(rules) => rules,
        Err(error) => return (None, vec![Check::fault("settings", error)]),
    };
    let notices = rules
        .notices
        .iter()
        .map(|notice| Check::good("settings", notice.as_str()));
    let mut checks: Vec<_> = notices
        .map(|check| Check {
            health: Health::Warning,
            ..check
        })
        .collect();
    // An edit takes effect only once it is committed, which is too late to learn that it is broken.
    let on_disk = repo
        .map(|repo| repo.root.join(REPO_FILE))
        .filter(|file| file.is_file());
    let broken = on_disk.and_then(|file| {
        files::read(&file, TEXT_LIMIT)
            .and_then(|bytes| config::parse_repo_file(&bytes))
            .err()
    });
    checks.extend(broken.map(|error| Check::fault("settings", error)));
    if repo.is_some() {
        let found = if rules.guidelines.is_empty() {
            "none at the root"
        } else {
            "REVIEW_GUIDELINES.md"
        };
        checks.push(Check::good(
            "guidelines",
            if rules.settings.guidelines {
                found
            } else {
                "switched off"
            },
        ));
    }
    (Some(rules.settings), checks)
}

/// Asks as a review would, about a change that adds one file at the root.
fn rules(repo: Option<&Repo>, flags: Layer) -> Result<Rules> {
    Rules::load(
        &proposed(repo, "pi-review-doctor", None, b"\n".into())?,
        &UserLayers::load(flags)?,
    )
}

/// The origin of a value that nothing sets.
pub const DEFAULT: &str = "default";

pub struct Value {
    pub key: &'static str,
    pub value: String,
    pub origin: String,
}

pub fn values(settings: &Settings) -> Vec<Value> {
    let prompt = settings
        .system_prompt
        .as_deref()
        .map(|prompt| text::shorten(&text::one_line(prompt), 40).into_owned());
    let session_dir = settings
        .session_dir
        .as_ref()
        .map(|folder| folder.display().to_string());
    let or = |value: Option<String>, otherwise: &str| value.unwrap_or_else(|| otherwise.into());
    let single = [
        ("model", or(settings.model.clone(), "pi's own")),
        ("pi-binary", settings.pi_binary.clone()),
        ("system-prompt", or(prompt, "built in")),
        ("session-dir", or(session_dir, "in the git directory")),
        ("archive-sessions", settings.archive_sessions.to_string()),
        ("no-review-guidelines", (!settings.guidelines).to_string()),
        ("timeout", settings.timeout.as_secs().to_string()),
        ("on-error", word(settings.on_error)),
        (
            "fail-on",
            or(settings.fail_on.map(word), "the reviewer decides"),
        ),
        ("reviewer", word(settings.reviewer)),
        ("max-bytes", settings.max_bytes.to_string()),
        ("jobs", settings.jobs.to_string()),
        (
            "port",
            or(settings.port.map(|port| port.to_string()), "any free one"),
        ),
        ("format", word(settings.format)),
    ];
    let single = single.map(|(key, value)| {
        let source = settings.sources.iter().find(|source| sets(source, key));
        Value {
            key,
            value,
            origin: source.map_or_else(|| DEFAULT.into(), |source| origin(source, key)),
        }
    });
    let globs = settings.sources.iter().flat_map(|source| {
        let lists = [
            ("exclude", &source.layer.exclude),
            ("include", &source.layer.include),
        ];
        let lists = lists.into_iter().filter(|(_, globs)| !globs.is_empty());
        lists.map(|(key, globs)| Value {
            key,
            value: globs.join(" "),
            origin: origin(source, key),
        })
    });
    single.into_iter().chain(globs).collect()
}

fn word(choice: impl Serialize) -> String {
    serde_json::json!(choice)
        .as_str()
        .unwrap_or_default()
        .into()
}

fn sets(source: &Source, key: &str) -> bool {
    let is_set = serde_json::to_value(&source.layer).is_ok_and(|layer| !layer[key].is_null());
    is_set
        || (key == "system-prompt" && source.layer.system_prompt_file.is_some())
        || (key == "format" && source.layer.json)
}

fn origin(source: &Source, key: &str) -> String {
    match source.name.as_str() {
        "variable" => format!("PI_REVIEW_{}", key.to_uppercase().replace('-', "_")),
        name => name.into(),
    }
}
