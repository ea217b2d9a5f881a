//! Asks one git process the same question about many trees or merges.

use std::collections::HashMap;

use super::trees::{Difference, parse_raw_diff};
use super::{Repo, fields, finish};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};

impl Repo {
    /// What differs between the trees of each pair. A rename is a deletion and an addition.
    pub(crate) fn compare_each(&self, pairs: &[(TreeId, TreeId)]) -> Result<Vec<Vec<Difference>>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let requests: Vec<String> = pairs
            .iter()
            .map(|(old, new)| format!("{old} {new}\n"))
            .collect();
        let args = [
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--ignore-submodules=none",
        ];
        let output = self.run_with_input(&args, requests.concat().as_bytes())?;
        let answers = split_answers(&output);
        let mut differences = Vec::new();
        for request in &requests {
            let Some(answer) = answers.get(request.as_bytes()) else {
                return Err(self.missing(format!("git cannot compare {}", request.trim_end())));
            };
            differences.push(parse_raw_diff(answer));
        }
        Ok(differences)
    }

    /// The tree that git makes of each pair of commits, or `None` where they conflict.
    /// git can tell this from 2.39, and an older one gives no answers at all.
    pub(crate) fn merge_each(&self, pairs: &[[&CommitId; 2]]) -> Result<Vec<Option<TreeId>>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let requests: String = pairs.iter().map(|[a, b]| format!("{a} {b}\n")).collect();
        let mut command = self.command(&[
            "merge-tree",
            "--stdin",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
        ]);
        let output = finish(&mut command, Some(requests.as_bytes()))?;
        let fields: Vec<String> = fields(&output.stdout).collect();
        let mut trees = Vec::new();
        // Each answer is a status, a tree, the files that conflict, and an empty field.
        for answer in fields.split(String::is_empty) {
            match answer {
                [] => {}
                [status, tree] if status == "1" => trees.push(Some(TreeId::new(tree))),
                _ => trees.push(None),
            }
        }
        Ok(trees)
    }
}

/// git repeats each request's line, and follows it with two NUL-ended fields for each file.
fn split_answers(output: &[u8]) -> HashMap<&[u8], &[u8]> {
    let mut answers = HashMap::new();
    let mut rest = output;
    while !rest.is_empty() {
        let (request, after) = rest.split_at(length_through(rest, b'\n'));
        let mut length = 0;
        while after[length..].starts_with(b":") {
            length += length_through(&after[length..], 0);
            length += length_through(&after[length..], 0);
        }
        answers.insert(request, &after[..length]);
        rest = &after[length..];
    }
    answers
}

fn length_through(bytes: &[u8], end: u8) -> usize {
    let position = bytes.iter().position(|&byte| byte == end);
    position.map_or(bytes.len(), |at| at + 1)
}
