//! `ledgers/`: a file for each branch, which holds its ledger.
//!
//! A target that is on no branch, such as a patch, has such a file too, until it passes.

use std::fs;
use std::path::PathBuf;

use super::file::{self, StoredFile};
use super::format::StoredBranch;
use super::{Store, file_stem};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::FindingId;
use crate::config::Layer;
use crate::git::Repo;
use crate::ledger::Ledger;

/// A branch keeps this many of its newest records safe from pruning.
const MAX_RECORDS: usize = 500;
/// No branch's name can start with this, since git allows no colon in one.
const TARGET_PREFIX: &str = ":";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct BranchState {
    pub ledger: Ledger,
    /// The names of its records, oldest first. The push gate will ask for these steps.
    pub records: Vec<String>,
    /// The flags and variables of the last review that blocked, which `reply` goes on with.
    pub arguments: Layer,
    /// Findings from background reviews that the user has not been told of yet.
    pub unannounced: Vec<FindingId>,
}

impl BranchState {
    pub(crate) fn keep_record(&mut self, name: &str) {
        if !self.records.iter().any(|kept| kept == name) {
            self.records.push(name.to_string());
        }
        let surplus = self.records.len().saturating_sub(MAX_RECORDS);
        self.records.drain(..surplus);
    }
}

/// The name of the ledger of a target that is on no branch.
pub(crate) fn target_ledger(target: &str) -> String {
    format!("{TARGET_PREFIX}{target}")
}

pub(crate) fn is_target_ledger(name: &str) -> bool {
    name.starts_with(TARGET_PREFIX)
}

impl Store {
    /// The name under which a branch's ledger and queue are kept.
    ///
    /// A branch that was renamed keeps them under its earlier name, which its reflog tells. Nothing
    /// is moved, so a background review that started before the rename still finds them.
    pub(crate) fn ledger_name(&self, repo: Option<&Repo>, branch: &str) -> Result<String> {
        let Some(repo) = repo else {
            return Ok(branch.to_string());
        };
        if self.knows_branch(branch) || !self.knows_any_branch() {
            return Ok(branch.to_string());
        }
        let earlier = repo
            .earlier_names(branch)?
            .into_iter()
            .find(|name| self.knows_branch(name));
        Ok(earlier.unwrap_or_else(|| branch.to_string()))
    }

    fn knows_branch(&self, name: &str) -> bool {
        self.ledger_path(name).exists() || self.queue_path(name).exists()
    }

    /// Whether there is no branch that this one could have commits from, as far as ledgers tell.
    pub(crate) fn has_only_ledger(&self, name: &str) -> bool {
        let own = self.ledger_path(name);
        let mut names = file::names_in(&self.ledger_folder()).into_iter();
        names.all(|other| own.ends_with(&other) || other.starts_with("target-"))
    }

    fn knows_any_branch(&self) -> bool {
        self.ledger_folder().exists() || self.queue_folder().exists()
    }

    /// A torn file reads as an empty ledger. Its open findings come back from the steps that
    /// raised them, so only its dismissals are lost.
    pub(crate) fn branch_state(&self, name: &str) -> Result<BranchState> {
        let branch = match file::read_own::<StoredBranch>(&self.ledger_path(name))? {
            StoredFile::Readable(stored) => stored.into(),
            _ => BranchState::default(),
        };
        self.with_old_findings(name, branch)
    }

    /// Changes a branch's state under a lock. All branches share the lock, so be quick.
    pub(crate) fn update_branch<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut BranchState) -> T,
    ) -> Result<T> {
        let _lock = Lock::wait(&self.shared_lock_file("ledgers"))?;
        let path = self.ledger_path(name);
        let on_disk = match file::read_own::<StoredBranch>(&path)? {
            StoredFile::Readable(stored) => Some(BranchState::from(stored)),
            StoredFile::Unreadable => {
                file::set_aside(&path)?;
                None
            }
            _ => None,
        };
        let mut branch = self.with_old_findings(name, on_disk.clone().unwrap_or_default())?;
        let result = change(&mut branch);
        if on_disk.as_ref() != Some(&branch) {
            file::write(&path, &StoredBranch::of(name, &branch))?;
        }
        Ok(result)
    }

    pub(crate) fn delete_branch_state(&self, name: &str) {
        let _ = fs::remove_file(self.ledger_path(name));
    }

    /// Every ledger that can be read, with its name.
    pub(crate) fn all_branch_states(&self) -> Result<Vec<(String, BranchState)>> {
        let mut all = Vec::new();
        for file_name in file::names_in(&self.ledger_folder()) {
            if !file_name.ends_with(".json") {
                continue;
            }
            let path = self.ledger_folder().join(file_name);
            if let StoredFile::Readable(stored) = file::read::<StoredBranch>(&path)? {
                all.push((stored.name.clone(), stored.into()));
            }
        }
        Ok(all)
    }

    fn with_old_findings(&self, name: &str, mut branch: BranchState) -> Result<BranchState> {
        for (scope, entry) in self.state()?.findings_to_move {
            if self.owner_of_old_findings(&scope) == name {
                branch.ledger.adopt([entry]);
            }
        }
        Ok(branch)
    }

    pub(super) fn ledger_folder(&self) -> PathBuf {
        self.shared.join("ledgers")
    }

    fn ledger_path(&self, name: &str) -> PathBuf {
        let kind = if is_target_ledger(name) {
            "target"
        } else {
            "branch"
        };
        self.ledger_folder()
            .join(format!("{kind}-{}.json", file_stem(name)))
    }
}
