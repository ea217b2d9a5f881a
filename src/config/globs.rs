//! The patterns in settings. Those of files read like lines of a `.gitignore`.

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{REPO_FILE, Source};
use crate::base::error::{Context, Error, Result};

/// The name of a layer from a version of the repository's file that is newer than the change's
/// base. Such a layer can keep a file back, but cannot have one sent.
pub(crate) const NEWER_REPO_FILE: &str = "a newer .pi-review.toml";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Choice {
    Include,
    Exclude,
}

/// A list of patterns, any of which may match.
#[derive(Debug, Clone)]
pub(crate) struct PatternSet(Gitignore);

impl PatternSet {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            builder
                .add_line(None, &gitignore_line(pattern)?)
                .context("bad pattern")?;
        }
        Ok(Self(builder.build().context("cannot use these patterns")?))
    }

    /// Whether a pattern names this file, or a folder that holds it.
    pub(crate) fn matches(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        // To git a submodule is a file, and `vendor/` should match one too.
        folders
            .chain([path])
            .any(|name| self.0.matched(name, true).is_ignore())
    }
}

/// Patterns of whole branch names, in which `*` also matches `/`, as it does for `git branch`.
#[derive(Debug, Clone)]
pub(crate) struct BranchPatterns(GlobSet);

impl BranchPatterns {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let mut builder = GlobSetBuilder::new();
        for pattern in patterns {
            if pattern.is_empty() || pattern.starts_with('!') || pattern.starts_with("refs/") {
                return Err(
                    Error::new(format!("the pattern `{pattern}` names no branch"))
                        .with_hint("Write the branches to skip as in `gh-pages` or `deploy/*`."),
                );
            }
            builder.add(Glob::new(pattern).context("bad pattern")?);
        }
        Ok(Self(builder.build().context("cannot use these patterns")?))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, branch: &str) -> bool {
        self.0.is_match(branch)
    }
}

/// Every layer's patterns, strongest first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Globs(Vec<LayerPatterns>);

#[derive(Debug, Clone)]
struct LayerPatterns {
    include: PatternSet,
    exclude: PatternSet,
    of_repository: bool,
    is_newer: bool,
}

impl LayerPatterns {
    fn choice(&self, path: &str) -> Option<Choice> {
        // An edit of the settings file is itself reviewed by the rules that were in force.
        if self.is_newer && (path == REPO_FILE || self.include.matches(path)) {
            None
        } else if self.include.matches(path) {
            Some(Choice::Include)
        } else if self.exclude.matches(path) {
            Some(Choice::Exclude)
        } else {
            None
        }
    }
}

impl Globs {
    pub(crate) fn new(sources: &[Source]) -> Result<Self> {
        let mut layers = Vec::new();
        for source in sources {
            layers.push(LayerPatterns {
                include: PatternSet::new(&source.layer.include)?,
                exclude: PatternSet::new(&source.layer.exclude)?,
                of_repository: is_of_repository(source),
                is_newer: source.name == NEWER_REPO_FILE,
            });
        }
        Ok(Self(layers))
    }

    /// The strongest layer that matches decides, and within it `include` wins. But a repository
    /// cannot have a file sent that the user keeps back.
    pub(crate) fn choice(&self, path: &str) -> Option<Choice> {
        let mut users_layers = self.0.iter().filter(|layer| !layer.of_repository);
        if users_layers.find_map(|layer| layer.choice(path)) == Some(Choice::Exclude) {
            return Some(Choice::Exclude);
        }
        self.0.iter().find_map(|layer| layer.choice(path))
    }

    pub(crate) fn excludes(&self, path: &str) -> bool {
        self.choice(path) == Some(Choice::Exclude)
    }
}

pub(crate) fn is_of_repository(source: &Source) -> bool {
    source.name == REPO_FILE || source.name == NEWER_REPO_FILE
}

pub(crate) fn compile(pattern: &str) -> Result<PatternSet> {
    PatternSet::new(&[pattern.into()])
}

fn gitignore_line(pattern: &str) -> Result<String> {
    if pattern.starts_with('!') {
        return Err(Error::new(format!("`{pattern}` is a negated pattern"))
            .with_hint("Use `include` for exceptions."));
    }
    if pattern.trim_matches(['/', '.', ' ']).is_empty() {
        return Err(Error::new(format!("the pattern `{pattern}` names no file"))
            .with_hint("Name one, or use `*` for all."));
    }
    if let Some(from_root) = pattern.strip_prefix("./") {
        return Ok(format!("/{from_root}"));
    }
    // Here this starts a name, and not a comment.
    if pattern.starts_with('#') {
        return Ok(format!("\\{pattern}"));
    }
    Ok(pattern.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Layer;

    fn owned(patterns: &[&str]) -> Vec<String> {
        patterns.iter().map(ToString::to_string).collect()
    }

    fn source(exclude: &[&str], include: &[&str]) -> Source {
        Source {
            name: String::new(),
            layer: Layer {
                exclude: owned(exclude),
                include: owned(include),
                ..Layer::default()
            },
        }
    }

    #[test]
    fn patterns_read_like_gitignore() {
        let globs = Globs::new(&[source(
            &["*.snap", "vendor/", "/top.txt", "docs/*.md", "./gen/**"],
            &[],
        )])
        .unwrap();
        for path in [
            "a.snap",
            "x/y/a.snap",
            "vendor/a/b.c",
            "x/vendor/b.c",
            "top.txt",
            "docs/a.md",
            "gen/a/b",
        ] {
            assert!(globs.excludes(path), "{path}");
        }
        for path in [
            "a.snapshot",
            "vendors/b.c",
            "x/top.txt",
            "docs/x/a.md",
            "x/gen/a",
        ] {
            assert!(!globs.excludes(path), "{path}");
        }
    }

    #[test]
    fn a_weaker_layer_cannot_include_what_a_stronger_one_excludes() {
        let globs =
            Globs::new(&[source(&["private"], &["private/ok"]), source(&[], &["*"])]).unwrap();
        assert_eq!(globs.choice("private/key"), Some(Choice::Exclude));
        assert_eq!(globs.choice("private/ok"), Some(Choice::Include));
    }
}
