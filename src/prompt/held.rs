//! Which lines of which files a conversation holds already, so that a tool need not repeat them.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::pieces::FILE_MARK;

/// A line counts as held only with the same number and the same text, so an older version of a
/// file is never taken for the present one.
#[derive(Default)]
pub(crate) struct HeldLines {
    /// For each path, the fingerprints of its lines.
    files: HashMap<String, HashSet<u64>>,
    hasher: RandomState,
}

impl HeldLines {
    /// Reads back the rows of the diff in a prompt. Whatever it finds was really sent.
    pub(crate) fn in_prompt(prompt: &str) -> Self {
        let mut held = Self::default();
        let (mut path, mut next_number) = ("", 0);
        for row in prompt.lines() {
            if let Some(heading) = row.strip_prefix(FILE_MARK) {
                path = heading.split(" (").next().unwrap_or(heading);
                continue;
            }
            let Some((number, text)) = new_line(row, next_number) else {
                continue;
            };
            held.add(path, number, text);
            next_number = number.saturating_add(1);
        }
        held
    }

    pub(crate) fn add(&mut self, path: &str, number: u32, text: &str) {
        let fingerprint = self.hasher.hash_one((number, text));
        let lines = self.files.entry(path.to_string()).or_default();
        lines.insert(fingerprint);
    }

    pub(crate) fn holds(&self, path: &str, number: u32, text: &str) -> bool {
        let lines = self.files.get(path);
        lines.is_some_and(|lines| lines.contains(&self.hasher.hash_one((number, text))))
    }
}

/// The number and text of the line of the new file that a row shows.
fn new_line(row: &str, next_number: u32) -> Option<(u32, &str)> {
    let (number, rest) = row.split_once(' ')?;
    if number.is_empty() {
        return Some((next_number, rest));
    }
    Some((number.parse().ok()?, rest.strip_prefix(['+', ' '])?))
}
