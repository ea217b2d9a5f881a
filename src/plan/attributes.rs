//! `linguist-generated` as the base commit sets it. Before 2.40, git reads attributes from no commit.

use std::collections::HashMap;

use globset::GlobMatcher;

use super::rules::folders_of;
use crate::base::error::Result;
use crate::base::text;
use crate::change::{Change, FILE_LIMIT};
use crate::config::globs;

/// A pattern, and whether it sets, clears or (`None`) unspecifies the attribute.
type Rule = (GlobMatcher, Option<bool>);

pub struct Attributes<'a> {
    change: &'a Change<'a>,
    by_folder: HashMap<String, Vec<Rule>>,
}

impl<'a> Attributes<'a> {
    pub fn new(change: &'a Change) -> Self {
        Self {
            change,
            by_folder: HashMap::new(),
        }
    }

    /// The last matching line of the deepest file decides, as in git.
    pub fn generated(&mut self, path: &str) -> Result<Option<bool>> {
        let Some(repo) = self.change.repo else {
            return Ok(None);
        };
        let mut generated = None;
        for folder in folders_of(path) {
            if !self.by_folder.contains_key(folder) {
                let file = repo.file(
                    &self.change.onto,
                    &format!("{folder}.gitattributes"),
                    FILE_LIMIT,
                )?;
                let rules = text::decode(&file.unwrap_or_default())
                    .text
                    .lines()
                    .filter_map(rule)
                    .collect();
                self.by_folder.insert(folder.into(), rules);
            }
            let matching = self.by_folder[folder]
                .iter()
                .rfind(|(pattern, _)| pattern.is_match(&path[folder.len()..]));
            generated = matching.map_or(generated, |(_, value)| *value);
        }
        Ok(generated)
    }
}

fn rule(line: &str) -> Option<Rule> {
    let line = Some(line.trim()).filter(|line| !line.starts_with('#'))?;
    let (pattern, attributes) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once(char::is_whitespace)?,
    };
    let value = attributes
        .split_whitespace()
        .rev()
        .find_map(|attribute| match attribute {
            "linguist-generated" | "linguist-generated=true" => Some(Some(true)),
            "-linguist-generated" | "linguist-generated=false" => Some(Some(false)),
            "!linguist-generated" => Some(None),
            _ => None,
        })?;
    Some((
        globs::glob(&globs::anchor(pattern)).ok()?.compile_matcher(),
        value,
    ))
}
