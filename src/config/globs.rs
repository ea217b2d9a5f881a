//! `exclude` and `include` patterns, which read like lines of a `.gitignore`.

use globset::{Glob, GlobBuilder, GlobSet};

use super::{REPO_FILE, Source};
use crate::base::error::{Context, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Include,
    Exclude,
}

/// Every layer's patterns, strongest first.
#[derive(Debug, Clone, Default)]
pub struct Globs(Vec<Patterns>);

#[derive(Debug, Clone)]
struct Patterns {
    include: GlobSet,
    exclude: GlobSet,
    of_repository: bool,
}

impl Globs {
    pub fn new(sources: &[Source]) -> Result<Self> {
        let set = |patterns: &[String]| {
            let globs = patterns
                .iter()
                .map(|pattern| compile(pattern))
                .collect::<Result<Vec<_>>>()?;
            GlobSet::new(globs.concat()).context("cannot use these patterns")
        };
        let patterns = |Source { name, layer }: &Source| {
            Ok(Patterns {
                include: set(&layer.include)?,
                exclude: set(&layer.exclude)?,
                of_repository: name == REPO_FILE,
            })
        };
        sources
            .iter()
            .map(patterns)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The strongest layer that matches decides, and within it `include` wins. But a repository
    /// cannot have a file sent that the user keeps back.
    pub fn choice(&self, path: &str) -> Option<Choice> {
        let choice = |patterns: &Patterns| match patterns.include.is_match(path) {
            true => Some(Choice::Include),
            false => patterns.exclude.is_match(path).then_some(Choice::Exclude),
        };
        let users = self
            .0
            .iter()
            .filter(|patterns| !patterns.of_repository)
            .find_map(choice);
        users
            .filter(|choice| *choice == Choice::Exclude)
            .or_else(|| self.0.iter().find_map(choice))
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.choice(path) == Some(Choice::Exclude)
    }
}

/// Globs for what the pattern names, and for everything under it.
pub fn compile(pattern: &str) -> Result<[Glob; 2]> {
    if pattern.starts_with('!') {
        return Err(Error::new(format!("`{pattern}` is a negated pattern"))
            .with_hint("Use `include` for exceptions."));
    }
    if pattern.trim_matches(['/', '.', ' ']).is_empty() {
        return Err(Error::new(format!("the pattern `{pattern}` names no file"))
            .with_hint("Name one, or use `*` for all."));
    }
    let itself = anchor(pattern.trim_end_matches('/'));
    Ok([glob(&itself)?, glob(&format!("{itself}/**"))?])
}

/// A pattern without a slash matches at any depth; one with a slash, from the root.
pub fn anchor(pattern: &str) -> String {
    match pattern
        .strip_prefix("./")
        .or_else(|| pattern.strip_prefix('/'))
    {
        Some(rooted) => rooted.into(),
        None if pattern.contains('/') => pattern.into(),
        None => format!("**/{pattern}"),
    }
}

pub fn glob(pattern: &str) -> Result<Glob> {
    GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .context("bad pattern")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Layer;

    fn source(exclude: &[&str], include: &[&str]) -> Source {
        let owned =
            |patterns: &[&str]| patterns.iter().map(|pattern| pattern.to_string()).collect();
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
