//! `exclude` and `include` patterns, which read like lines of a `.gitignore`.

use globset::{Glob, GlobBuilder, GlobSet};

use super::Source;
use crate::base::error::{Context, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Include,
    Exclude,
}

/// Every layer's patterns. The strongest layer that matches decides, and within it `include` wins.
#[derive(Debug, Clone, Default)]
pub struct Globs(Vec<(Choice, GlobSet)>);

impl Globs {
    pub fn new(sources: &[Source]) -> Result<Self> {
        let lists = sources
            .iter()
            .flat_map(|source| [(Choice::Include, &source.layer.include), (Choice::Exclude, &source.layer.exclude)]);
        let sets = lists.filter(|(_, patterns)| !patterns.is_empty()).map(|(choice, patterns)| {
            let globs = patterns.iter().map(|pattern| compile(pattern)).collect::<Result<Vec<_>>>()?;
            Ok((choice, GlobSet::new(globs.concat()).context("cannot use these patterns")?))
        });
        sets.collect::<Result<_>>().map(Self)
    }

    pub fn choice(&self, path: &str) -> Option<Choice> {
        self.0.iter().find(|(_, set)| set.is_match(path)).map(|(choice, _)| *choice)
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.choice(path) == Some(Choice::Exclude)
    }
}

/// Globs for what the pattern names, and for everything under it.
pub fn compile(pattern: &str) -> Result<[Glob; 2]> {
    if pattern.starts_with('!') {
        return Err(Error::new(format!("`{pattern}` is a negated pattern")).next("Use `include` for exceptions."));
    }
    let itself = anchor(pattern.trim_end_matches('/'));
    Ok([glob(&itself)?, glob(&format!("{itself}/**"))?])
}

/// A pattern without a slash matches at any depth; one with a slash, from the root.
pub fn anchor(pattern: &str) -> String {
    match pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')) {
        Some(rooted) => rooted.into(),
        None if pattern.contains('/') => pattern.into(),
        None => format!("**/{pattern}"),
    }
}

pub fn glob(pattern: &str) -> Result<Glob> {
    GlobBuilder::new(pattern).literal_separator(true).build().context("bad pattern")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Layer;

    fn source(exclude: &[&str], include: &[&str]) -> Source {
        let owned = |patterns: &[&str]| patterns.iter().map(|pattern| pattern.to_string()).collect();
        Source {
            name: String::new(),
            layer: Layer { exclude: owned(exclude), include: owned(include), ..Layer::default() },
        }
    }

    #[test]
    fn patterns_read_like_gitignore() {
        let globs = Globs::new(&[source(&["*.snap", "vendor/", "/top.txt", "docs/*.md", "./gen/**"], &[])]).unwrap();
        for path in ["a.snap", "x/y/a.snap", "vendor/a/b.c", "x/vendor/b.c", "top.txt", "docs/a.md", "gen/a/b"] {
            assert!(globs.excludes(path), "{path}");
        }
        for path in ["a.snapshot", "vendors/b.c", "x/top.txt", "docs/x/a.md", "x/gen/a"] {
            assert!(!globs.excludes(path), "{path}");
        }
    }

    #[test]
    fn a_weaker_layer_cannot_include_what_a_stronger_one_excludes() {
        let globs = Globs::new(&[source(&["private"], &["private/ok"]), source(&[], &["*"])]).unwrap();
        assert_eq!(globs.choice("private/key"), Some(Choice::Exclude));
        assert_eq!(globs.choice("private/ok"), Some(Choice::Include));
    }
}
