//! A partial clone lacks some blobs, and git starts one `git fetch` for each that is read.

use std::collections::HashSet;
use std::fs;

use super::{Repo, line};
use crate::base::error::Result;

impl Repo {
    /// The ids in `tree` that this clone lacks. Finding them fetches nothing.
    pub(crate) fn absent_objects(&self, tree: &str) -> Result<HashSet<String>> {
        if !self.is_partial_clone() {
            return Ok(HashSet::new());
        }
        let options = ["--objects", "--no-object-names", "--missing=print"];
        let output = self.run(&[&["rev-list"], &options[..], &[tree, "--"]].concat())?;
        let listed = line(&output);
        let absent = listed.lines().filter_map(|line| line.strip_prefix('?'));
        Ok(absent.map(String::from).collect())
    }

    /// Has git fetch, in one request, what it lacks of the files that differ between two trees.
    pub(crate) fn fetch_differences(&self, old: &str, new: &str) -> Result<()> {
        if !self.is_partial_clone() {
            return Ok(());
        }
        // To count lines git needs every blob, and it knows best where to get them.
        let options = ["-r", "--no-renames", "--shortstat"];
        self.run(&[&["diff-tree"], &options[..], &[old, new, "--"]].concat())
            .map_err(|error| {
                error.with_hint("This partial clone has to reach its remote for that content.")
            })?;
        Ok(())
    }

    /// Each pack from a remote that withheld objects has a `.promisor` file beside it.
    pub(crate) fn is_partial_clone(&self) -> bool {
        let Ok(packs) = fs::read_dir(self.common_dir.join("objects/pack")) else {
            return false;
        };
        packs
            .flatten()
            .any(|pack| pack.file_name().to_string_lossy().ends_with(".promisor"))
    }
}
