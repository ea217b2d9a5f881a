//! `read`, `grep`, `find` and `ls`, answered from the reviewed tree alone.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use regex::RegexBuilder;
use serde_json::Value;

use crate::base::error::{Context, Error, Result};
use crate::base::text;
use crate::config::globs;
use crate::masked::Masked;
use crate::plan::view::View;

const PAGE_BYTES: usize = 30_000;
const SMALLEST_PAGE_BYTES: usize = 1000;
const READ_LINE_BYTES: usize = 2000;
const GREP_LINE_BYTES: usize = 400;

/// Answers one call in at most about `bytes_left` bytes.
pub fn answer(
    view: &View,
    tool: &str,
    args: &Value,
    bytes_left: usize,
    cancelled: &dyn Fn() -> bool,
) -> Result<String> {
    if bytes_left < SMALLEST_PAGE_BYTES {
        return Err(Error::new(
            "Your context is full. Decide now with what you have read.",
        ));
    }
    let call = Call {
        view,
        args,
        path: normalize(args["path"].as_str().unwrap_or("."))?,
    };
    let mut page = Page {
        text: String::new(),
        limit: bytes_left.min(PAGE_BYTES),
    };
    match tool {
        "read" => call.read(&mut page),
        "grep" => call.grep(&mut page, cancelled),
        "find" => call.find(&mut page),
        "ls" => call.list(&mut page),
        _ => Err(Error::new(format!("There is no tool {tool}."))),
    }?;
    Ok(if page.text.is_empty() {
        "(nothing)".into()
    } else {
        page.text
    })
}

/// A name in the tree. Nothing here touches the disk, so an outside path could only fail to match.
fn normalize(path: &str) -> Result<String> {
    let outside = || {
        Error::new(format!(
            "{path} is outside the reviewed tree. Give a path relative to its root."
        ))
    };
    if path.starts_with("~/") || (path.starts_with('/') && path != "/") {
        return Err(outside());
    }
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match name {
            ".." => drop(names.pop().ok_or_else(outside)?),
            _ => names.push(name),
        }
    }
    Ok(names.join("/"))
}

struct Page {
    text: String,
    limit: usize,
}

impl Page {
    /// Adds a line if there is room for it.
    fn add(&mut self, line: &str) -> bool {
        let fits = self.text.len() + line.len() < self.limit || self.text.is_empty();
        if fits {
            self.text.extend([line, "\n"]);
        }
        fits
    }

    fn names(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) {
        let cut = names
            .into_iter()
            .enumerate()
            .any(|(at, name)| at >= most || !self.add(&Masked::line(name.as_ref())));
        if cut {
            self.text += "[There are more. Narrow the path or the pattern.]\n";
        }
    }
}

struct Call<'a> {
    view: &'a View<'a>,
    args: &'a Value,
    path: String,
}

impl Call<'_> {
    fn number(&self, name: &str) -> Option<usize> {
        self.args[name]
            .as_f64()
            .filter(|&number| number >= 1.0)
            .map(|number| number as usize)
    }

    fn missing(&self) -> Error {
        Error::new(format!("{} is not in the reviewed tree.", self.path))
    }

    /// The rest of `path` below the call's own path, if it is there.
    fn below<'p>(&self, path: &'p str) -> Option<&'p str> {
        match path.strip_prefix(&self.path)? {
            _ if self.path.is_empty() => Some(path),
            "" => path.rsplit('/').next(),
            rest => rest.strip_prefix('/'),
        }
    }

    fn require_path(&self) -> Result<()> {
        let exists =
            self.path.is_empty() || self.view.paths()?.any(|path| self.below(path).is_some());
        if exists { Ok(()) } else { Err(self.missing()) }
    }

    /// Picks the paths below the call's own that match a glob.
    fn filter(&self, pattern: Option<&str>) -> Result<impl Fn(&str) -> bool> {
        self.require_path()?;
        let glob = pattern
            .map(|pattern| globs::glob(&globs::anchor(pattern)))
            .transpose()?;
        let glob = glob.map(|glob| glob.compile_matcher());
        let matches = move |path: &str, rest: &str| {
            glob.as_ref()
                .is_none_or(|glob| glob.is_match(rest) || glob.is_match(path))
        };
        Ok(move |path: &str| self.below(path).is_some_and(|rest| matches(path, rest)))
    }

    fn read(&self, page: &mut Page) -> Result<()> {
        let Some(content) = self.view.text(&self.path)? else {
            self.require_path()?;
            return Err(Error::new(format!("./{} is a folder. Use ls.", self.path)));
        };
        let (first, total) = (self.number("offset").unwrap_or(1), content.lines().count());
        if first > total.max(1) {
            return Err(Error::new(format!(
                "{} has only {}.",
                self.path,
                text::count(total, "line")
            )));
        }
        let wanted = (1..)
            .zip(content.lines())
            .skip(first - 1)
            .take(self.number("limit").unwrap_or(usize::MAX));
        let shown = wanted.take_while(|(number, line)| {
            page.add(&format!(
                "{number} {}",
                text::shorten(line, READ_LINE_BYTES)
            ))
        });
        let next = first + shown.count();
        if next <= total {
            page.text += &format!("[The file has {total} lines. Continue with offset={next}.]\n");
        }
        Ok(())
    }

    fn grep(&self, page: &mut Page, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let pattern = self.args["pattern"].as_str().unwrap_or_default();
        let pattern = if self.args["literal"] == true {
            regex::escape(pattern)
        } else {
            pattern.into()
        };
        let regex = RegexBuilder::new(&pattern)
            .case_insensitive(self.args["ignoreCase"] == true)
            .multi_line(true)
            .crlf(true)
            .build()
            .context("bad pattern")?;
        let context = self.number("context").unwrap_or(0).min(50);
        let mut matches_left = self.number("limit").unwrap_or(100);
        let search = crate::plan::view::Search {
            pattern: &regex,
            covers: &self.filter(self.args["glob"].as_str())?,
            insists_on: &|_| true,
            cancelled,
        };
        self.view
            .search(&search, |path, content| {
                let lines: Vec<&str> = if regex.is_match(content) {
                    content.lines().collect()
                } else {
                    Vec::new()
                };
                let mut unshown = 0;
                for hit in (0..lines.len()).filter(|&at| regex.is_match(lines[at])) {
                    let mut around = hit.saturating_sub(context).max(unshown)
                        ..(hit + context + 1).min(lines.len());
                    unshown = around.end;
                    let row = |at: usize| {
                        let mark = if regex.is_match(lines[at]) { ':' } else { '-' };
                        format!(
                            "{}{mark}{}{mark} {}",
                            Masked::line(path),
                            at + 1,
                            text::visible(&text::shorten(lines[at], GREP_LINE_BYTES))
                        )
                    };
                    if matches_left == 0 || !around.all(|at| page.add(&row(at))) {
                        page.text += "[There are more matches. Narrow the path or the pattern.]\n";
                        return ControlFlow::Break(());
                    }
                    matches_left -= 1;
                }
                ControlFlow::Continue(())
            })
            .map(drop)
    }

    fn find(&self, page: &mut Page) -> Result<()> {
        let wanted = self.filter(self.args["pattern"].as_str())?;
        page.names(
            self.view.paths()?.filter(|path| wanted(path)),
            self.number("limit").unwrap_or(1000),
        );
        Ok(())
    }

    fn list(&self, page: &mut Page) -> Result<()> {
        self.require_path()?;
        let below = self.view.paths()?.filter_map(|path| self.below(path));
        let names: BTreeSet<&str> = below
            .filter_map(|rest| rest.split_inclusive('/').next())
            .collect();
        page.names(names, self.number("limit").unwrap_or(500));
        Ok(())
    }
}
