//! The settings and guidelines for one change. They come from the commit that it builds on, so
//! that a change cannot waive its own rules.

pub(crate) mod exclusions;
mod reader;

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::{Change, Entry, staged};
use crate::config::{Layer, REPO_FILE, Settings, Source, UserLayers};
use crate::git::Repo;
use crate::masked::Masked;
use exclusions::Series;
use reader::RuleReader;

pub(crate) const GUIDELINES_FILE: &str = "REVIEW_GUIDELINES.md";
pub(crate) const ATTRIBUTES_FILE: &str = ".gitattributes";

pub(crate) struct Rules {
    pub settings: Settings,
    /// Those for the whole repository come first.
    pub guidelines: Vec<Guideline>,
    pub notices: Vec<Masked>,
    /// The committed file that the repository names as its `system-prompt-file`.
    pub prompt_file: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Guideline {
    /// The folder that it applies to. It is empty for the root, and otherwise ends in `/`.
    pub folder: Masked,
    pub text: Masked,
    /// Whether the base commit has it. Other guidelines add criteria but override nothing.
    pub committed: bool,
}

/// The folders that hold a path, from the root down: `a/b/c.rs` is in ``, `a/` and `a/b/`.
pub(crate) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    let below_root = path.match_indices('/').map(|(at, _)| &path[..=at]);
    std::iter::once("").chain(below_root)
}

/// The settings as HEAD has them, for a command that has no change to review.
pub(crate) fn committed_settings(repo: &Repo, user: &UserLayers) -> Result<Settings> {
    settings_in(repo, &staged::head_tree(repo)?, user)
}

/// The same for any tree.
pub(crate) fn settings_in(repo: &Repo, tree: &TreeId, user: &UserLayers) -> Result<Settings> {
    let configuration = reader::configuration_in(repo, tree)?;
    let committed = configuration.unwrap_or_default().committed;
    Settings::resolve(user.stack_in_clone(&repo.common_dir, committed)?)
}

impl Rules {
    /// These settings, with nothing from a repository.
    pub(crate) fn plain(settings: Settings) -> Self {
        Self {
            settings,
            guidelines: Vec::new(),
            notices: Vec::new(),
            prompt_file: None,
        }
    }

    /// Fails if the change touches a file whose exclusion is not in force yet.
    pub(crate) fn load(change: &Change, user: &UserLayers) -> Result<Self> {
        Self::load_with(change, user, None)
    }

    /// Like [`Self::load`], for a branch's commits. An exclusion that one of them adds holds for the
    /// others, as it would have one by one.
    pub(crate) fn load_for_series(
        change: &Change,
        user: &UserLayers,
        series: &Series,
    ) -> Result<Self> {
        Self::load_with(change, user, Some(series))
    }

    fn load_with(change: &Change, user: &UserLayers, series: Option<&Series>) -> Result<Self> {
        let repo = match change.repo {
            Some(repo) if !change.entries.is_empty() => repo,
            _ => return Ok(Self::plain(user.settings()?)),
        };
        let mut reader = RuleReader::new(repo, change);
        let configuration = reader.configuration()?;
        let mut committed = configuration.committed;
        let uncommitted = configuration.uncommitted;
        if uncommitted.model.is_some() {
            committed.model = uncommitted.model;
        }
        let expected_guidelines = [&committed.guidelines[..], &user.flags.guidelines].concat();

        let mut sources = user.stack_in_clone(&repo.common_dir, committed)?;
        // This is the weakest layer, so that a new file brings back nothing that was excluded.
        let new_inclusions = Layer {
            include: uncommitted.include,
            ..Layer::default()
        };
        sources.push(Source::new(REPO_FILE, new_inclusions));
        let settings = Settings::resolve(exclusions::add_newer(repo, change, series, sources)?)?;

        let mut guidelines = Vec::new();
        if settings.guidelines {
            guidelines = folder_guidelines(&mut reader, change, &settings)?;
            guidelines.extend(named_guidelines(
                &mut reader,
                user,
                &settings,
                &expected_guidelines,
            )?);
            guidelines.sort_by_key(|guideline| !guideline.folder.is_empty());
        }
        Ok(Self {
            settings,
            guidelines,
            notices: reader.notices,
            prompt_file: configuration.prompt_file,
        })
    }

    /// Whether a change to this file changes the rules by which later changes are reviewed.
    pub(crate) fn is_rule_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        path == REPO_FILE
            || name == GUIDELINES_FILE
            || name == ATTRIBUTES_FILE
            || self.prompt_file.as_deref() == Some(path)
            || self
                .settings
                .guideline_files
                .iter()
                .any(|file| file == path)
    }
}

/// The `REVIEW_GUIDELINES.md` of each folder above a changed file that is not excluded.
fn folder_guidelines(
    reader: &mut RuleReader,
    change: &Change,
    settings: &Settings,
) -> Result<Vec<Guideline>> {
    let mut folders = BTreeSet::new();
    for version in change.entries.iter().flat_map(Entry::sides) {
        if !settings.globs.excludes(&version.path) {
            folders.extend(folders_of(&version.path));
        }
    }
    let mut guidelines = Vec::new();
    for folder in folders {
        guidelines.extend(reader.folder_guideline(folder)?);
    }
    Ok(guidelines)
}

/// The files of the `guidelines` setting. Only the `expected` ones are reported when missing,
/// since the user's own file names them for every repository.
fn named_guidelines(
    reader: &mut RuleReader,
    user: &UserLayers,
    settings: &Settings,
    expected: &[String],
) -> Result<Vec<Guideline>> {
    let mut guidelines = Vec::new();
    for path in &settings.guideline_files {
        if path == GUIDELINES_FILE {
            continue;
        }
        // A repository cannot have a file sent that the user keeps back.
        if user.settings()?.globs.excludes(path) {
            reader.notice(path, "is excluded by you, so it is not sent as guidelines.");
            continue;
        }
        match reader.named_guideline(path)? {
            Some(guideline) => guidelines.push(guideline),
            None if expected.iter().any(|name| name.ends_with(path)) => {
                reader.notice(
                    path,
                    "is empty or not committed, so it is not sent as guidelines.",
                );
            }
            None => {}
        }
    }
    Ok(guidelines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rule_files_are_those_that_later_reviews_read() {
        let layer = Layer {
            guidelines: vec!["docs/REVIEW.md".into()],
            ..Layer::default()
        };
        let mut rules =
            Rules::plain(Settings::resolve(vec![Source::new(REPO_FILE, layer)]).unwrap());
        rules.prompt_file = Some("prompt.md".into());
        for path in [
            REPO_FILE,
            "a/REVIEW_GUIDELINES.md",
            "a/.gitattributes",
            "docs/REVIEW.md",
            "prompt.md",
        ] {
            assert!(rules.is_rule_file(path), "{path}");
        }
        for path in ["a/.pi-review.toml", "REVIEW.md", "a/prompt.md"] {
            assert!(!rules.is_rule_file(path), "{path}");
        }
    }
}
