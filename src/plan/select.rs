//! Decides which files a reviewer is not shown, and gives the reason for each.

use std::collections::HashSet;

use super::attributes::{Attributes, Generated};
use super::content::{Content, Heads};
use super::mechanical::notebook;
use crate::base::error::Result;
use crate::base::text;
use crate::change::{Change, Entry, FileVersion, pointer};
use crate::config::globs::{Choice, Globs};

pub(crate) const EXCLUDED: &str = "excluded";
pub(crate) const LOCKFILE: &str = "lockfile";
pub(crate) const BINARY: &str = "binary";
pub(crate) const GENERATED: &str = "generated";
pub(crate) const MINIFIED: &str = "minified";

const LOCKFILES: [&str; 31] = [
    ".terraform.lock.hcl",
    "Cargo.lock",
    "Cartfile.resolved",
    "Gemfile.lock",
    "Gopkg.lock",
    "MODULE.bazel.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "conan.lock",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "pylock.toml",
    "renv.lock",
    "uv.lock",
    "yarn.lock",
];
const MINIFIED_ENDINGS: [&str; 6] = [
    ".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map",
];
/// Longer than any line or paragraph that a person writes.
const LONG_LINE: usize = 5000;
/// A generator's marker counts only in this many lines at the top, and this far into each.
const HEADER_LINES: usize = 5;
const HEADER_LINE_BYTES: usize = 500;
const COMMENT_STARTS: [&str; 8] = ["//", "/*", "*", "# ", "--", "<!--", ";", "%"];
/// A file with no more NULs and other stray bytes than this is text that only looks binary.
const STRAY_BYTES: usize = 2;

pub(crate) struct Selector<'a> {
    globs: &'a Globs,
    /// The files in which an earlier round's reviewer found something that is still open.
    disputed: &'a HashSet<&'a str>,
    attributes: Attributes<'a>,
}

impl<'a> Selector<'a> {
    pub(crate) fn new(
        change: &'a Change,
        globs: &'a Globs,
        disputed: &'a HashSet<&'a str>,
    ) -> Self {
        Self {
            globs,
            disputed,
            attributes: Attributes::new(change),
        }
    }

    /// Why this entry is left out, given how its versions start. A file that was reviewable stays
    /// so whatever marker, name or long line it is given, so that a change cannot hide it.
    pub(crate) fn reason_to_leave_out(
        &mut self,
        entry: &Entry,
        old: Option<&Content>,
        new: Option<&Content>,
    ) -> Result<Option<&'static str>> {
        let choice = self.globs.choice(entry.path());
        if choice == Some(Choice::Exclude) {
            return Ok(Some(EXCLUDED));
        }
        let (old, new) = (entry.old.as_ref().zip(old), entry.new.as_ref().zip(new));
        let Some((version, content)) = new.or(old) else {
            return Ok(None);
        };
        // Not even `include` can show content that git does not have.
        if let Some(target) = pointer::target(version, &content.bytes) {
            return Ok(Some(target));
        }
        if choice == Some(Choice::Include) {
            return Ok(None);
        }
        let reason = self.kind(version, content)?;
        if reason.is_some() && new.is_some() && self.was_reviewable(old, version, content)? {
            return Ok(None);
        }
        Ok(reason)
    }

    /// Whether a file that looks not worth reviewing is the next version of one that was.
    fn was_reviewable(
        &mut self,
        old: Option<(&FileVersion, &Content)>,
        version: &FileVersion,
        content: &Content,
    ) -> Result<bool> {
        let mut names = old.iter().map(|(old, _)| &old.path).chain([&version.path]);
        if names.any(|name| self.disputed.contains(name.as_str()))
            && !is_data(content)
            && self.kind_by_name(&version.path)? != Some(LOCKFILE)
        {
            return Ok(true);
        }
        // An empty file says nothing about what it will hold, so it counts as no earlier version.
        if let Some((old_version, old_content)) = old
            && !old_content.bytes.trim_ascii().is_empty()
        {
            let is_same_file = !is_data(content) || keeps_most_lines(old_content, content);
            return Ok(is_same_file && self.kind(old_version, old_content)?.is_none());
        }
        Ok(false)
    }

    /// Whether a text file that was left out has become reviewable. Nobody has read its old lines,
    /// so a diff against them would let them in unread.
    pub(crate) fn comes_into_view(&mut self, entry: &Entry, heads: &Heads) -> Result<bool> {
        let (Some(old), Some(new), (Some(old_head), Some(new_head))) =
            (&entry.old, &entry.new, heads)
        else {
            return Ok(false);
        };
        if entry.fragment || self.globs.choice(&old.path) == Some(Choice::Include) {
            return Ok(false);
        }
        let was_left_out = matches!(
            self.kind(old, old_head)?,
            Some(LOCKFILE | GENERATED | MINIFIED)
        );
        Ok(was_left_out && self.kind(new, new_head)?.is_none())
    }

    /// What makes this one version not worth reading, if anything does.
    pub(crate) fn kind(
        &mut self,
        version: &FileVersion,
        content: &Content,
    ) -> Result<Option<&'static str>> {
        if let Some(target) = pointer::target(version, &content.bytes) {
            return Ok(Some(target));
        }
        let by_name = self.kind_by_name(&version.path)?;
        if by_name != Some(LOCKFILE) && content.is_binary() {
            return Ok(Some(BINARY));
        }
        if by_name.is_some() || self.attributes.generated(&version.path)? == Generated::No {
            return Ok(by_name);
        }
        let head = text::decode(&content.bytes).text;
        if has_generated_header(&head) {
            return Ok(Some(GENERATED));
        }
        // A notebook's long lines are its outputs, and the code between them is written by hand.
        if is_mostly_long_lines(&head) && !notebook::is_notebook(&version.path) {
            return Ok(Some(MINIFIED));
        }
        Ok(None)
    }

    fn kind_by_name(&mut self, path: &str) -> Result<Option<&'static str>> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if LOCKFILES.contains(&name) {
            return Ok(Some(LOCKFILE));
        }
        let is_minified = MINIFIED_ENDINGS.iter().any(|ending| name.ends_with(ending));
        Ok(match self.attributes.generated(path)? {
            Generated::Yes => Some(GENERATED),
            Generated::Unspecified if is_minified => Some(MINIFIED),
            Generated::Unspecified | Generated::No => None,
        })
    }
}

/// Whether a file is truly binary, like a picture or a database, and not code with a NUL in it.
fn is_data(content: &Content) -> bool {
    if !content.is_binary() {
        return false;
    }
    let head = text::decode(&content.bytes).text;
    head.chars().filter(|&c| is_stray(c)).count() > STRAY_BYTES
}

fn is_stray(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER
        || (character.is_control() && !character.is_whitespace())
}

/// A script with an archive appended is still that script. A database that replaces a placeholder
/// is not.
fn keeps_most_lines(old: &Content, new: &Content) -> bool {
    let (old, new) = (distinct_lines(old), distinct_lines(new));
    old.intersection(&new).count() * 2 >= old.len()
}

fn distinct_lines(content: &Content) -> HashSet<&[u8]> {
    let lines = content.bytes.split(|&byte| byte == b'\n');
    lines.filter(|line| !line.trim_ascii().is_empty()).collect()
}

/// The marker must stand in a comment, so that a generator's own source is still reviewed.
fn has_generated_header(text: &str) -> bool {
    let mut header = String::new();
    for line in text.lines().take(HEADER_LINES).map(str::trim_start) {
        if COMMENT_STARTS.iter().any(|start| line.starts_with(start)) {
            header.push_str(&text::prefix(line, HEADER_LINE_BYTES).to_lowercase());
            header.push(' ');
        }
    }
    let forbids_edits = header.contains("do not edit") || header.contains("do not modify");
    header.contains("@generated")
        || header.contains("<auto-generated")
        || (header.contains("generated") && forbids_edits)
}

fn is_mostly_long_lines(text: &str) -> bool {
    let lengths = text.lines().map(str::len);
    let in_long_lines: usize = lengths.filter(|&length| length > LONG_LINE).sum();
    in_long_lines * 2 > text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_header_comment_marks_a_file_as_generated() {
        assert!(has_generated_header(
            "// Code generated by protoc. DO NOT EDIT.\npackage a"
        ));
        assert!(has_generated_header(
            "#!/bin/sh\n# This file is auto-generated.\n# Do not edit it."
        ));
        assert!(has_generated_header("/**\n * @generated\n */"));
        assert!(!has_generated_header(
            "print('// Code generated by me. DO NOT EDIT.')"
        ));
        assert!(!has_generated_header("// Checks the generated report.\n"));
        assert!(!has_generated_header("a\nb\nc\nd\ne\n// @generated"));
    }

    #[test]
    fn one_long_constant_does_not_make_a_file_minified() {
        let long = "x".repeat(6000);
        assert!(is_mostly_long_lines(&format!("// licence\n{long}\n")));
        assert!(!is_mostly_long_lines(&format!(
            "{long}\n{}",
            "let a = 1;\n".repeat(1000)
        )));
    }
}
