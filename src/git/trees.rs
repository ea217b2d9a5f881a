//! Lists and compares trees by id. No attribute or diff setting has a say in that.

use super::{Repo, fields};
use crate::base::error::Result;

pub const REGULAR: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const SYMLINK: u32 = 0o120000;
pub const SUBMODULE: u32 = 0o160000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeFile {
    pub path: String,
    pub mode: u32,
    pub id: String,
}

/// A file before and after. One side is missing for an addition or a deletion.
pub type Difference = (Option<TreeFile>, Option<TreeFile>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renames {
    Find,
    Ignore,
}

impl Repo {
    pub fn compare(&self, old: &str, new: &str, renames: Renames) -> Result<Vec<Difference>> {
        if old == new {
            return Ok(Vec::new());
        }
        let renames = if renames == Renames::Find {
            "-M"
        } else {
            "--no-renames"
        };
        let options = [
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
            "--ignore-submodules=none",
            renames,
        ];
        let output = self.run(&[&["diff-tree"], &options[..], &[old, new]].concat())?;
        let mut fields = fields(&output);
        let mut differences = Vec::new();
        while let (Some(record), Some(old_path)) = (fields.next(), fields.next()) {
            let words: Vec<&str> = record.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
                unreachable!("git's raw format has five fields: {record}")
            };
            let new_path = if status.starts_with('R') {
                fields.next().unwrap_or_default()
            } else {
                old_path.clone()
            };
            differences.push((
                tree_file(old_path, old_mode, old_id),
                tree_file(new_path, new_mode, new_id),
            ));
        }
        Ok(differences)
    }

    /// Every file of a tree.
    pub fn list(&self, tree: &str) -> Result<Vec<TreeFile>> {
        let output = self.run(&["ls-tree", "-r", "-z", "--full-tree", tree])?;
        let parse = |record: String| {
            let (about, path) = record.split_once('\t')?;
            let mut words = about.split(' ');
            tree_file(path.into(), words.next()?, words.nth(1)?)
        };
        Ok(fields(&output).filter_map(parse).collect())
    }
}

fn tree_file(path: String, mode: &str, id: &str) -> Option<TreeFile> {
    let mode = u32::from_str_radix(mode, 8)
        .ok()
        .filter(|&mode| mode != 0)?;
    Some(TreeFile {
        path,
        mode,
        id: id.into(),
    })
}
