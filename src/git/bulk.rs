//! Asks one git process the same question about many trees or merges.

use std::collections::HashMap;

use super::objects::Commit;
use super::trees::{Difference, Renames, SUBMODULE, TreeFile, diff_tree_arguments, parse_raw_diff};
use super::{Repo, fields, finish};
use crate::base::error::Result;
use crate::base::ids::{self, TreeId};

impl Repo {
    /// What differs between the trees of each pair.
    pub(crate) fn compare_each(
        &self,
        pairs: &[(TreeId, TreeId)],
        renames: Renames,
    ) -> Result<Vec<Vec<Difference>>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let requests: Vec<String> = pairs
            .iter()
            .map(|(old, new)| format!("{old} {new}\n"))
            .collect();
        let mut args = diff_tree_arguments(renames);
        args.push("--stdin");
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

    /// For each change, a hash of how much it makes each of its files grow. No file is read.
    ///
    /// The same change has the same growth on any base, and the growths of several changes add up
    /// to that of their total. So this finds the changes that a commit may have been made from.
    pub(crate) fn growths(&self, changes: &[Vec<Difference>]) -> Result<Vec<u64>> {
        let mut blobs = Vec::new();
        for (old, new) in changes.iter().flatten() {
            let files = old.iter().chain(new).filter(|file| file.mode != SUBMODULE);
            blobs.extend(files.map(|file| file.id.as_str()));
        }
        let sizes: HashMap<&str, u64> = blobs.iter().copied().zip(self.sizes(&blobs)?).collect();
        let weight = |file: &Option<TreeFile>| {
            let Some(file) = file else { return 0 };
            let size = sizes.get(file.id.as_str()).unwrap_or(&0);
            let path = u64::from_str_radix(ids::short(&ids::digest([&file.path]), 16), 16);
            (path.unwrap_or(0) | 1).wrapping_mul(size + (u64::from(file.mode) << 32))
        };
        let mut growths = Vec::new();
        for differences in changes {
            let mut growth = 0_u64;
            for (old, new) in differences {
                growth = growth.wrapping_add(weight(new)).wrapping_sub(weight(old));
            }
            growths.push(growth);
        }
        Ok(growths)
    }

    /// Whether each merge commit is just what git makes of its parents, with no conflict.
    pub(crate) fn are_clean_merges(&self, merges: &[&Commit]) -> Result<Vec<bool>> {
        let mut requests = String::new();
        for merge in merges {
            if let [ours, theirs] = &merge.parents[..] {
                requests += &format!("{ours} {theirs}\n");
            }
        }
        let mut answers = self.merge_each(&requests)?.into_iter();
        let mut are_clean = Vec::new();
        for merge in merges {
            // git answers many at once only from 2.39, for two parents, and up to its first failure.
            let answer = if merge.parents.len() == 2 {
                answers.next()
            } else {
                None
            };
            let tree = match answer {
                Some(tree) => tree,
                None => match self.merge_all(&merge.parents) {
                    Ok(Some(made)) if made.is_clean => Some(made.tree),
                    _ => None,
                },
            };
            are_clean.push(tree.as_ref() == Some(&merge.tree));
        }
        Ok(are_clean)
    }

    /// The tree that git makes of each line's pair of commits, or `None` where they conflict.
    fn merge_each(&self, requests: &str) -> Result<Vec<Option<TreeId>>> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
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

/// git repeats each request's line. For each file it then gives a record and a name, or two names
/// for a rename, each ended by a NUL.
fn split_answers(output: &[u8]) -> HashMap<&[u8], &[u8]> {
    let mut answers = HashMap::new();
    let mut rest = output;
    while !rest.is_empty() {
        let (request, after) = rest.split_at(length_through(rest, b'\n'));
        let mut length = 0;
        while after[length..].starts_with(b":") {
            let record = &after[length..][..length_through(&after[length..], 0)];
            length += record.len();
            length += length_through(&after[length..], 0);
            if record.contains(&b'R') {
                length += length_through(&after[length..], 0);
            }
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
