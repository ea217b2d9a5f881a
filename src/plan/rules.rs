//! The settings and guidelines for one change. They come from its base, so that it cannot waive them.

use std::collections::BTreeSet;
use std::fs;

use super::content;
use crate::base::error::{Error, Result};
use crate::base::{files, text};
use crate::change::{Change, ChangeSource, Entry};
use crate::config::{self, Layer, REPO_FILE, Settings, TEXT_LIMIT, UserLayers};
use crate::git::Repo;
use crate::masked::Masked;

const GUIDELINES_FILE: &str = "REVIEW_GUIDELINES.md";

pub struct Rules {
    pub settings: Settings,
    /// The root's first.
    pub guidelines: Vec<Guideline>,
    pub notices: Vec<Masked>,
}

#[derive(Debug, Clone)]
pub struct Guideline {
    /// Empty for the root, and otherwise ending in `/`.
    pub folder: Masked,
    pub text: Masked,
    /// In the base commit. Guidelines that are not add criteria but override nothing.
    pub committed: bool,
}

/// `a/b/c.rs` is in ``, `a/` and `a/b/`.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once("").chain(path.match_indices('/').map(|(at, _)| &path[..=at]))
}

impl Rules {
    pub fn load(change: &Change, user: &UserLayers) -> Result<Self> {
        let Some(repo) = change.repo.filter(|_| !change.entries.is_empty()) else {
            let settings = user.settings()?;
            return Ok(Self {
                settings,
                guidelines: Vec::new(),
                notices: Vec::new(),
            });
        };
        let mut reader = Reader {
            repo,
            change,
            notices: Vec::new(),
        };
        let (committed, new) = reader.configuration()?;
        let repo_layer = Layer {
            model: new.model.or(committed.model.clone()),
            ..committed
        };
        let mut sources = user.stack_in_clone(&repo.common_dir, repo_layer)?;
        // Below every other layer, so that a new file brings back nothing that was excluded.
        let layer = Layer {
            include: new.include,
            ..Layer::default()
        };
        sources.push(config::Source {
            name: REPO_FILE.into(),
            layer,
        });
        let settings = Settings::resolve(sources)?;

        let mut guidelines = Vec::new();
        if settings.guidelines {
            let paths = change
                .entries
                .iter()
                .flat_map(Entry::sides)
                .map(|side| &side.path);
            let sent = paths.filter(|path| !settings.globs.excludes(path));
            for folder in sent
                .flat_map(|path| folders_of(path))
                .collect::<BTreeSet<_>>()
            {
                guidelines.extend(reader.guideline(folder)?);
            }
        }
        Ok(Self {
            settings,
            guidelines,
            notices: reader.notices,
        })
    }
}

/// The repository's layer as `tree` has it, with the prompt file that it names read from there too.
fn committed_layer(repo: &Repo, tree: &str) -> Result<Option<Layer>> {
    let Some(bytes) = repo.file(tree, REPO_FILE, TEXT_LIMIT)? else {
        return Ok(None);
    };
    let mut layer = config::parse_repo_file(&bytes)?;
    if let Some(path) = layer.system_prompt_file.take() {
        let path = path.to_string_lossy();
        let missing = || {
            Error::new(format!("{REPO_FILE} names {path}, which is not committed"))
                .with_hint("Commit it.")
        };
        let bytes = repo
            .file(tree, path.trim_start_matches("./"), TEXT_LIMIT)?
            .ok_or_else(missing)?;
        layer.system_prompt =
            Some(crate::secrets::mask(&path, &files::written_text(&bytes, &path)?).into_owned());
    }
    Ok(Some(layer))
}

struct Reader<'a> {
    repo: &'a Repo,
    change: &'a Change<'a>,
    notices: Vec<Masked>,
}

impl Reader<'_> {
    /// The base commit's layer, and the layer of a file that the base lacks.
    fn configuration(&mut self) -> Result<(Layer, Layer)> {
        match committed_layer(self.repo, &self.change.onto) {
            Ok(Some(layer)) => {
                let committed = self.repo.file(&self.change.onto, REPO_FILE, TEXT_LIMIT)?;
                self.notice_if_edited(REPO_FILE, &committed.unwrap_or_default());
                Ok((layer, Layer::default()))
            }
            Ok(None) => {
                let Some(bytes) = self.uncommitted(REPO_FILE)? else {
                    return Ok(Default::default());
                };
                let layer = config::parse_repo_file(&bytes)?;
                let applied = Layer {
                    model: layer.model.clone(),
                    include: layer.include.clone(),
                    ..Layer::default()
                };
                if applied != layer {
                    self.notices.push(Masked::line(&format!(
                        "{REPO_FILE} is not committed yet, so only `model` and `include` apply."
                    )));
                }
                Ok((Layer::default(), applied))
            }
            Err(error) => {
                let mended = self.unless_mended(error, committed_layer)?;
                let broken = self
                    .repo
                    .file(&self.change.onto, REPO_FILE, TEXT_LIMIT)
                    .ok()
                    .flatten();
                let mended = mended.unwrap_or_default();
                Ok((
                    config::salvage_repo_file(&broken.unwrap_or_default(), &mended),
                    mended,
                ))
            }
        }
    }

    fn guideline(&mut self, folder: &str) -> Result<Option<Guideline>> {
        let path = format!("{folder}{GUIDELINES_FILE}");
        let in_tree = |repo: &Repo, tree: &str| {
            repo.file(tree, &path, TEXT_LIMIT)?
                .map(|bytes| as_text(bytes, &path))
                .transpose()
        };
        let (bytes, committed) = match in_tree(self.repo, &self.change.onto) {
            Ok(Some(bytes)) => {
                self.notice_if_edited(&path, &bytes);
                (Some(bytes), true)
            }
            Ok(None) => (
                self.uncommitted(&path)?
                    .map(|bytes| as_text(bytes, &path))
                    .transpose()?,
                false,
            ),
            Err(error) => (self.unless_mended(error, in_tree)?, false),
        };
        let Some(bytes) = bytes else { return Ok(None) };
        let decoded = text::decode(&bytes);
        if decoded.lossy {
            self.notices.push(Masked::line(&format!(
                "{path} is not UTF-8, so its accents are lost. Save it as UTF-8."
            )));
        }
        let text = content::shown(&path, decoded.text.trim(), false);
        Ok((!text.is_empty()).then(|| Guideline {
            folder: Masked::line(folder),
            text,
            committed,
        }))
    }

    /// Passes on the error about a broken committed file, unless this change mends or removes it.
    fn unless_mended<T>(
        &mut self,
        error: Error,
        read: impl Fn(&Repo, &str) -> Result<T>,
    ) -> Result<T> {
        let mended = self
            .change
            .surroundings()
            .and_then(|(repo, tree)| read(repo, tree).ok());
        let mended = mended.ok_or_else(|| {
            error
                .clone()
                .with_hint("Stage a fix for that file, or its removal.")
        })?;
        self.notices.push(Masked::line(&format!(
            "This change mends a broken file ({}).",
            error.cause()
        )));
        Ok(mended)
    }

    /// A file that the base lacks, as it is on disk or else as it is staged.
    fn uncommitted(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if self.change.source == ChangeSource::Commits {
            return Ok(None);
        }
        if let Some(bytes) = self.on_disk(path)? {
            return Ok(Some(bytes));
        }
        let Some((repo, tree)) = self.change.surroundings() else {
            return Ok(None);
        };
        repo.file(tree, path, TEXT_LIMIT)
    }

    /// Only a plain file inside the worktree: a symlink or a patch's `..` could lead anywhere.
    fn on_disk(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.repo.root.join(path);
        let is_inside = || match (file.canonicalize(), self.repo.root.canonicalize()) {
            (Ok(file), Ok(root)) => file.starts_with(root),
            _ => false,
        };
        let is_plain = fs::symlink_metadata(&file).is_ok_and(|about| about.is_file());
        (is_plain && is_inside())
            .then(|| files::read(&file, TEXT_LIMIT))
            .transpose()
    }

    fn notice_if_edited(&mut self, path: &str, committed: &[u8]) {
        let differs = match self.on_disk(path) {
            Ok(Some(bytes)) => text::decode(&bytes)
                .text
                .lines()
                .ne(text::decode(committed).text.lines()),
            Ok(None) => self.change.entries.iter().any(|entry| entry.path() == path),
            Err(_) => true,
        };
        if differs {
            self.notices.push(Masked::line(&format!(
                "{path} differs on disk. The base commit's copy applies to this change."
            )));
        }
    }
}

fn as_text(bytes: Vec<u8>, path: &str) -> Result<Vec<u8>> {
    if content::is_binary(&bytes) {
        return Err(Error::new(format!(
            "{path} is not text, or is UTF-16 with no byte-order mark"
        ))
        .with_hint("Save it as UTF-8."));
    }
    Ok(bytes)
}
