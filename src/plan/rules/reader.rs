//! Reads rule files from a change's base, and decides what happens when one is new or broken.

use std::fs;

use super::{GUIDELINES_FILE, Guideline};
use crate::base::error::{Error, Result};
use crate::base::{files, paths, text};
use crate::change::{Change, ChangeSource};
use crate::config::{self, Layer, REPO_FILE, TEXT_LIMIT};
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;
use crate::plan::content;

/// What the repository's settings file says.
#[derive(Default)]
pub(crate) struct RepoConfiguration {
    pub committed: Layer,
    /// A version that the base lacks. Only its `model` and `include` apply.
    pub uncommitted: Layer,
    pub prompt_file: Option<String>,
}

pub(crate) struct RuleReader<'a> {
    repo: &'a Repo,
    change: &'a Change<'a>,
    pub notices: Vec<Masked>,
}

impl<'a> RuleReader<'a> {
    pub(crate) fn new(repo: &'a Repo, change: &'a Change<'a>) -> Self {
        Self {
            repo,
            change,
            notices: Vec::new(),
        }
    }

    pub(crate) fn notice(&mut self, path: &str, remark: &'static str) {
        let notice = masked!("{} {}", Masked::line(path), remark);
        self.notices.push(notice);
    }

    pub(crate) fn configuration(&mut self) -> Result<RepoConfiguration> {
        match configuration_in(self.repo, &self.change.onto) {
            Ok(Some(configuration)) => {
                self.notice_if_edited(REPO_FILE, &self.committed_settings_file());
                Ok(configuration)
            }
            Ok(None) => self.new_configuration(),
            Err(error) => {
                let mended = self.mended_version(error, configuration_in)?;
                let mended = mended.unwrap_or_default().committed;
                Ok(RepoConfiguration {
                    committed: config::salvage_repo_file(&self.committed_settings_file(), &mended),
                    uncommitted: mended,
                    prompt_file: None,
                })
            }
        }
    }

    /// It is empty if the file is missing or too large.
    fn committed_settings_file(&self) -> Vec<u8> {
        match self.repo.file(&self.change.onto, REPO_FILE, TEXT_LIMIT) {
            Ok(Some(bytes)) => bytes,
            _ => Vec::new(),
        }
    }

    fn new_configuration(&mut self) -> Result<RepoConfiguration> {
        let Some(bytes) = self.uncommitted(REPO_FILE)? else {
            return Ok(RepoConfiguration::default());
        };
        let layer = config::parse_repo_file(&bytes)?;
        let uncommitted = Layer {
            model: layer.model.clone(),
            include: layer.include.clone(),
            ..Layer::default()
        };
        if uncommitted != layer {
            self.notice(
                REPO_FILE,
                "is not committed yet, so only `model` and `include` apply.",
            );
        }
        Ok(RepoConfiguration {
            uncommitted,
            ..RepoConfiguration::default()
        })
    }

    /// A folder's `REVIEW_GUIDELINES.md`, which is sent even before it is committed.
    pub(crate) fn folder_guideline(&mut self, folder: &str) -> Result<Option<Guideline>> {
        let path = format!("{folder}{GUIDELINES_FILE}");
        let mut found = self.version_in_git(&path)?;
        if found.is_none()
            && let Some(bytes) = self.uncommitted(&path)?
        {
            found = Some((require_text(bytes, &path)?, false));
        }
        let Some((bytes, committed)) = found else {
            return Ok(None);
        };
        Ok(self.guideline(folder, &path, &bytes, committed))
    }

    /// A file that the `guidelines` setting names. It is never read from disk, since a repository
    /// could otherwise have any untracked file sent.
    pub(crate) fn named_guideline(&mut self, path: &str) -> Result<Option<Guideline>> {
        let Some((bytes, committed)) = self.version_in_git(path)? else {
            return Ok(None);
        };
        Ok(self.guideline("", path, &bytes, committed))
    }

    /// A file of guidelines, and whether that is the base's version and not this change's repair.
    fn version_in_git(&mut self, path: &str) -> Result<Option<(Vec<u8>, bool)>> {
        match text_in(self.repo, &self.change.onto, path) {
            Ok(Some(bytes)) => {
                self.notice_if_edited(path, &bytes);
                Ok(Some((bytes, true)))
            }
            Ok(None) => Ok(None),
            Err(error) => {
                let mended = self.mended_version(error, |repo, tree| text_in(repo, tree, path))?;
                // A file that the change removes gives empty guidelines, which are not sent.
                Ok(Some((mended.unwrap_or_default(), false)))
            }
        }
    }

    fn guideline(
        &mut self,
        folder: &str,
        path: &str,
        bytes: &[u8],
        committed: bool,
    ) -> Option<Guideline> {
        let decoded = text::decode(bytes);
        if decoded.lossy {
            self.notice(
                path,
                "is not UTF-8, so its accents are lost. Save it as UTF-8.",
            );
        }
        let text = Masked::file(path, decoded.text.trim()).with_visible_lines(false);
        if text.is_empty() {
            return None;
        }
        Some(Guideline {
            folder: Masked::line(folder),
            text,
            committed,
        })
    }

    /// Passes on the error about a broken committed file, unless this change mends or removes it.
    fn mended_version<T>(
        &mut self,
        error: Error,
        read: impl Fn(&Repo, &str) -> Result<T>,
    ) -> Result<T> {
        if let Some((repo, tree)) = self.change.surroundings()
            && let Ok(mended) = read(repo, tree)
        {
            let cause = Masked::line(&error.cause());
            self.notices
                .push(masked!("This change mends a broken file ({}).", cause));
            return Ok(mended);
        }
        Err(error.with_hint("Stage a fix for that file, or its removal."))
    }

    /// A file that the base lacks, as it is on disk or else as it is staged.
    fn uncommitted(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if self.change.source == ChangeSource::Commits {
            return Ok(None);
        }
        if let Some(bytes) = on_disk(self.repo, path)? {
            return Ok(Some(bytes));
        }
        match self.change.surroundings() {
            Some((repo, tree)) => repo.file(tree, path, TEXT_LIMIT),
            None => Ok(None),
        }
    }

    fn notice_if_edited(&mut self, path: &str, committed: &[u8]) {
        let differs = match on_disk(self.repo, path) {
            Ok(Some(bytes)) => !have_same_lines(&bytes, committed),
            // A sparse checkout lacks files that nobody deleted.
            Ok(None) => self.change.entries.iter().any(|entry| entry.path() == path),
            Err(_) => true,
        };
        if differs {
            self.notice(
                path,
                "differs on disk. The base commit's copy applies to this change.",
            );
        }
    }
}

/// The settings file as `tree` has it, with the prompt file that it names read from there too.
pub(crate) fn configuration_in(repo: &Repo, tree: &str) -> Result<Option<RepoConfiguration>> {
    let Some(bytes) = repo.file(tree, REPO_FILE, TEXT_LIMIT)? else {
        return Ok(None);
    };
    let mut configuration = RepoConfiguration {
        committed: config::parse_repo_file(&bytes)?,
        ..RepoConfiguration::default()
    };
    if let Some(named) = configuration.committed.system_prompt_file.take() {
        let path = paths::with_slashes(&named);
        let path = path.trim_start_matches("./");
        let Some(bytes) = repo.file(tree, path, TEXT_LIMIT)? else {
            let cause = format!("{REPO_FILE} names {path}, which is not committed");
            return Err(Error::new(cause).with_hint("Commit it."));
        };
        let prompt = Masked::file(path, &files::written_text(&bytes, path)?);
        configuration.committed.system_prompt = Some(prompt.to_string());
        configuration.prompt_file = Some(path.into());
    }
    Ok(Some(configuration))
}

/// Reads only a plain file inside the worktree, since a symlink or a patch's `..` leads anywhere.
pub(crate) fn on_disk(repo: &Repo, path: &str) -> Result<Option<Vec<u8>>> {
    if !repo.has_worktree {
        return Ok(None);
    }
    let file = repo
        .root
        .join(paths::from_bytes(&paths::name_to_bytes(path)));
    let is_plain = fs::symlink_metadata(&file).is_ok_and(|metadata| metadata.is_file());
    if !is_plain || repo.name_of(&paths::resolve(&file)?).is_none() {
        return Ok(None);
    }
    files::read(&file, TEXT_LIMIT).map(Some)
}

fn text_in(repo: &Repo, tree: &str, path: &str) -> Result<Option<Vec<u8>>> {
    match repo.file(tree, path, TEXT_LIMIT)? {
        Some(bytes) => require_text(bytes, path).map(Some),
        None => Ok(None),
    }
}

fn require_text(bytes: Vec<u8>, path: &str) -> Result<Vec<u8>> {
    if content::is_binary(&bytes) {
        let cause = format!("{path} is not text, or is UTF-16 with no byte-order mark");
        return Err(Error::new(cause).with_hint("Save it as UTF-8."));
    }
    Ok(bytes)
}

/// A checkout may have other line ends than the commit.
fn have_same_lines(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (text::decode(one).text, text::decode(other).text);
    one.lines().eq(other.lines())
}
