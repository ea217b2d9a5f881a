//! A change as a list of files before and after, which can be added up without asking git.

use std::collections::BTreeMap;

use crate::base::ids;
use crate::change::{Entry, FileVersion};
use crate::record::{Blob, ChangedFile};

/// A larger change is known by its trees alone, which keeps its record small.
const MAX_FILES: usize = 500;

/// Sorted by the digest of the path. It is empty for a change of too many files.
pub(crate) fn changed_files(entries: &[Entry]) -> Vec<ChangedFile> {
    if entries.len() > MAX_FILES {
        return Vec::new();
    }
    let mut files = BTreeMap::new();
    for entry in entries {
        if let Some(old) = &entry.old {
            file_at(&mut files, &old.path).old = Some(blob(old));
        }
        if let Some(new) = &entry.new {
            file_at(&mut files, &new.path).new = Some(blob(new));
        }
    }
    files.into_values().collect()
}

fn file_at<'f>(files: &'f mut BTreeMap<String, ChangedFile>, path: &str) -> &'f mut ChangedFile {
    let path = ids::short(&ids::digest([path]), 32).to_string();
    files.entry(path.clone()).or_insert(ChangedFile {
        path,
        old: None,
        new: None,
    })
}

fn blob(version: &FileVersion) -> Blob {
    Blob {
        mode: version.mode,
        id: version.id.clone(),
    }
}

/// What a chain of steps changes in all. It is built from the last step backwards.
#[derive(Clone, Default)]
pub(crate) struct TotalChange(BTreeMap<String, ChangedFile>);

impl TotalChange {
    /// Puts an earlier step's files before what is there.
    pub(crate) fn prepend(&mut self, earlier: &[ChangedFile]) {
        for file in earlier {
            let total = self
                .0
                .entry(file.path.clone())
                .or_insert_with(|| file.clone());
            total.old = file.old.clone();
            if total.old == total.new {
                self.0.remove(&file.path);
            }
        }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.0.len()
    }

    /// The files, in the order of `wanted`, if they have just its paths.
    pub(crate) fn if_same_paths(&self, wanted: &[ChangedFile]) -> Option<Vec<&ChangedFile>> {
        if self.0.len() != wanted.len() {
            return None;
        }
        wanted.iter().map(|file| self.0.get(&file.path)).collect()
    }
}
