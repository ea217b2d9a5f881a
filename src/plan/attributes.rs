//! `linguist-generated` as the base commit sets it. Before 2.40, git cannot read attributes from a
//! commit, so they are matched here.

use std::collections::HashMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::rules::{ATTRIBUTES_FILE, folders_of};
use crate::base::error::Result;
use crate::base::text;
use crate::change::{Change, FILE_LIMIT};

/// What the attribute says of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Generated {
    Yes,
    No,
    Unspecified,
}

pub(crate) struct Attributes<'a> {
    change: &'a Change<'a>,
    /// The files that were read so far. A folder that has none is remembered too.
    by_folder: HashMap<String, Option<AttributesFile>>,
}

impl<'a> Attributes<'a> {
    pub(crate) fn new(change: &'a Change) -> Self {
        Self {
            change,
            by_folder: HashMap::new(),
        }
    }

    /// The last matching line of the deepest file decides, as in git.
    pub(crate) fn generated(&mut self, path: &str) -> Result<Generated> {
        let mut generated = Generated::Unspecified;
        for folder in folders_of(path) {
            if let Some(file) = self.file_in(folder)?
                && let Some(value) = file.value_for(&path[folder.len()..])
            {
                generated = value;
            }
        }
        Ok(generated)
    }

    fn file_in(&mut self, folder: &str) -> Result<Option<&AttributesFile>> {
        let Some(repo) = self.change.repo else {
            return Ok(None);
        };
        if !self.by_folder.contains_key(folder) {
            let path = format!("{folder}{ATTRIBUTES_FILE}");
            let bytes = repo.file(&self.change.onto, &path, FILE_LIMIT)?;
            let file = bytes.and_then(|bytes| AttributesFile::parse(&text::decode(&bytes).text));
            self.by_folder.insert(folder.into(), file);
        }
        Ok(self.by_folder[folder].as_ref())
    }
}

/// The lines of one `.gitattributes` that mention the attribute.
struct AttributesFile {
    patterns: Gitignore,
    values: HashMap<String, Generated>,
}

impl AttributesFile {
    fn parse(text: &str) -> Option<Self> {
        let mut patterns = GitignoreBuilder::new(".");
        let mut values = HashMap::new();
        for (pattern, value) in text.lines().filter_map(parse_line) {
            // git passes over a malformed pattern too.
            if patterns.add_line(None, pattern).is_ok() {
                values.insert(pattern.to_string(), value);
            }
        }
        let patterns = patterns.build().ok()?;
        Some(Self { patterns, values })
    }

    fn value_for(&self, path: &str) -> Option<Generated> {
        let matched = self.patterns.matched(path, false);
        self.values.get(matched.inner()?.original()).copied()
    }
}

fn parse_line(line: &str) -> Option<(&str, Generated)> {
    let line = line.trim();
    // These start a comment and a negated pattern, which git does not allow here.
    if line.starts_with(['#', '!']) {
        return None;
    }
    let (pattern, attributes) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once(char::is_whitespace)?,
    };
    let value = attributes.split_whitespace().rev().find_map(parse_value)?;
    Some((pattern, value))
}

fn parse_value(attribute: &str) -> Option<Generated> {
    match attribute {
        "linguist-generated" | "linguist-generated=true" => Some(Generated::Yes),
        "-linguist-generated" | "linguist-generated=false" => Some(Generated::No),
        "!linguist-generated" => Some(Generated::Unspecified),
        _ => None,
    }
}
