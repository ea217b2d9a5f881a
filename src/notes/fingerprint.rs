//! The line by which a change is known again after a forge has squashed or rebased it, in a clone
//! that never had the branch.

use std::fmt;

use super::wording::FINGERPRINT;
use crate::base::error::Result;
use crate::base::ids;
use crate::change::Entry;
use crate::coverage::{changed_files, hunks};
use crate::git::Repo;
use crate::git::trees::Difference;
use crate::record::ChangedFile;

/// How much of a commit's id names it among the notes.
pub(crate) const SHORT_ID: usize = 12;
/// Stands for the hunks of a change that has too many files, and is known by its trees alone.
const NO_DIGEST: &str = "unknown";

/// The change from `base` to the commit whose note has this line.
#[derive(Debug, PartialEq)]
pub(crate) struct Fingerprint {
    pub base: String,
    pub tree: String,
    /// A digest of the changed paths, which is much cheaper to compare than the hunks.
    pub paths: String,
    pub hunks: String,
    /// The short ids of the other commits in the change, oldest first. Their notes count too.
    pub earlier: Vec<String>,
}

/// The files of a change, as far as a fingerprint cares.
pub(crate) struct FingerprintedFiles(Vec<ChangedFile>);

impl FingerprintedFiles {
    pub(crate) fn new(differences: Vec<Difference>) -> Self {
        let entries: Vec<Entry> = differences.into_iter().map(Entry::from).collect();
        Self(changed_files(&entries))
    }

    pub(crate) fn paths(&self) -> String {
        let digest = ids::digest(self.0.iter().map(|file| &file.path));
        ids::short(&digest, 12).to_string()
    }

    pub(crate) fn hunks(&self, repo: &Repo) -> Result<String> {
        match hunks::digest(repo, &self.0)? {
            Some(digest) => Ok(ids::short(&digest, 32).to_string()),
            None => Ok(NO_DIGEST.to_string()),
        }
    }
}

impl Fingerprint {
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (base, rest) = line.strip_prefix(FINGERPRINT)?.split_once(" to tree ")?;
        let (tree, rest) = rest.split_once(", paths ")?;
        let (paths, rest) = rest.split_once(", hunks ")?;
        let (hunks, earlier) = rest.split_once(", with ").unwrap_or((rest, ""));
        Some(Self {
            base: base.to_string(),
            tree: tree.to_string(),
            paths: paths.to_string(),
            hunks: hunks.to_string(),
            earlier: earlier.split_whitespace().map(String::from).collect(),
        })
    }

    pub(crate) fn has_hunks(&self) -> bool {
        self.hunks != NO_DIGEST
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            base,
            tree,
            paths,
            hunks,
            earlier,
        } = self;
        write!(
            f,
            "{FINGERPRINT}{base} to tree {tree}, paths {paths}, hunks {hunks}"
        )?;
        if !earlier.is_empty() {
            write!(f, ", with {}", earlier.join(" "))?;
        }
        Ok(())
    }
}
