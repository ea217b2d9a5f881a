//! The arguments that several tools share.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::config::globs::{self, PatternSet};
use crate::plan::view::View;

pub(crate) struct ToolCall<'a> {
    pub view: &'a View<'a>,
    /// From the root of the tree, with no slash at either end.
    pub path: String,
    pub cancelled: &'a dyn Fn() -> bool,
    args: &'a Value,
}

impl<'a> ToolCall<'a> {
    pub(crate) fn new(
        view: &'a View,
        args: &'a Value,
        cancelled: &'a dyn Fn() -> bool,
    ) -> Result<Self> {
        Ok(Self {
            view,
            path: normalize(args["path"].as_str().unwrap_or("."))?,
            cancelled,
            args,
        })
    }

    pub(crate) fn text(&self, name: &str) -> Option<&'a str> {
        self.args[name].as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.args[name] == true
    }

    /// A number below 1 counts as not given.
    pub(crate) fn number(&self, name: &str) -> Option<usize> {
        let number = self.args[name].as_f64()?;
        if number < 1.0 {
            return None;
        }
        Some(number as usize)
    }

    /// The rest of `path` below the call's own path, if it is there. For that path itself, it is
    /// the file's name.
    pub(crate) fn below<'p>(&self, path: &'p str) -> Option<&'p str> {
        if self.path.is_empty() {
            return Some(path);
        }
        match path.strip_prefix(&self.path)? {
            "" => path.rsplit('/').next(),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Whether the call names the very folder that holds `path`. The root does not count.
    pub(crate) fn is_folder_of(&self, path: &str) -> bool {
        let split = path.rsplit_once('/');
        split.is_some_and(|(folder, _)| folder == self.path)
    }

    pub(crate) fn require_path(&self) -> Result<()> {
        if self.path.is_empty() || self.view.paths()?.any(|path| self.below(path).is_some()) {
            return Ok(());
        }
        let cause = format!("{} is not in the reviewed tree.", self.path);
        Err(Error::new(cause))
    }

    /// The paths below the call's own that match the glob in the argument `name`, if it is given.
    pub(crate) fn scope(&self, name: &str) -> Result<PathScope<'_>> {
        self.require_path()?;
        let mut scope = PathScope {
            call: self,
            wanted: Vec::new(),
            unwanted: Vec::new(),
        };
        match self.text(name) {
            Some(pattern) if !pattern.contains('!') => {
                scope.wanted.push((pattern, globs::compile(pattern)?))
            }
            // As for ripgrep, a glob that starts with `!` leaves files out.
            patterns => {
                for pattern in patterns.unwrap_or_default().split_whitespace() {
                    let pattern = pattern.trim_end_matches(',');
                    match pattern.strip_prefix('!') {
                        Some(pattern) => scope.unwanted.push(globs::compile(pattern)?),
                        None => scope.wanted.push((pattern, globs::compile(pattern)?)),
                    }
                }
            }
        }
        Ok(scope)
    }
}

pub(crate) struct PathScope<'a> {
    call: &'a ToolCall<'a>,
    /// With none, every file is wanted.
    wanted: Vec<(&'a str, PatternSet)>,
    unwanted: Vec<PatternSet>,
}

impl PathScope<'_> {
    pub(crate) fn covers(&self, path: &str) -> bool {
        let Some(rest) = self.call.below(path) else {
            return false;
        };
        let matches = |glob: &PatternSet| glob.matches(rest) || glob.matches(path);
        let is_wanted = self.wanted.is_empty() || self.wanted.iter().any(|(_, glob)| matches(glob));
        is_wanted && !self.unwanted.iter().any(matches)
    }

    /// Whether the call asks for this very file, by its path or by its name in the glob.
    pub(crate) fn names(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.call.path == path
            || self
                .wanted
                .iter()
                .any(|(pattern, _)| pattern.contains(name))
    }
}

/// A name in the tree. Nothing here touches the disk, so an outside path could only fail to match.
fn normalize(path: &str) -> Result<String> {
    if path.starts_with("~/") || (path.starts_with('/') && path != "/") {
        return Err(outside(path));
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.is_empty() => return Err(outside(path)),
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    Ok(names.join("/"))
}

fn outside(path: &str) -> Error {
    Error::new(format!(
        "{path} is outside the reviewed tree. Give a path relative to its root."
    ))
}
