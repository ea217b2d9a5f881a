//! `reviews/<timestamp>-<tree>.json`: one review each. These are the remembered verdicts and the
//! steps.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Store;
use super::file::{self, StoredFile};
use super::format::StoredRecord;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::masked::Masked;
use crate::record::Record;

/// Older records are pruned, unless an open cycle or a branch refers to them.
const KEPT_RECORDS: usize = 200;
const TIMESTAMP: &str = "%Y%m%dT%H%M%S%.6fZ";
const TIMESTAMP_LENGTH: usize = "20270102T030405.678901Z".len();

/// A record, and the file that holds it.
#[derive(Debug, Clone)]
pub(crate) struct SavedRecord {
    pub record: Record,
    path: PathBuf,
}

impl SavedRecord {
    pub(crate) fn name(&self) -> String {
        name_of(&self.path)
    }

    pub(crate) fn delete(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// Keeps the record, but no longer as a verdict to repeat or as a step.
    pub(crate) fn forget_verdict(&self) -> Result<()> {
        let mut record = self.record.clone();
        record.provenance.key = None;
        file::write(&self.path, &StoredRecord::from(&record))
    }
}

#[derive(Default)]
pub(crate) struct FoundRecords {
    /// Newest first.
    pub saved: Vec<SavedRecord>,
    /// One for each record that is from a newer version.
    pub notices: Vec<Masked>,
}

impl FoundRecords {
    pub(crate) fn into_records(self) -> Vec<Record> {
        self.saved.into_iter().map(|saved| saved.record).collect()
    }
}

impl Store {
    pub(crate) fn records_of(&self, tree: &TreeId) -> Result<FoundRecords> {
        self.records_of_any(&HashSet::from([tree.clone()]))
    }

    pub(crate) fn records_of_any(&self, trees: &HashSet<TreeId>) -> Result<FoundRecords> {
        let mut paths = self.record_paths();
        paths.retain(|path| trees.contains(&tree_in(&name_of(path))));
        read_records(paths)
    }

    pub(crate) fn has_records(&self) -> bool {
        !self.record_paths().is_empty()
    }

    pub(crate) fn all_records(&self) -> Result<FoundRecords> {
        read_records(self.record_paths())
    }

    pub(crate) fn record(&self, name: &str) -> Result<Option<Record>> {
        let paths = self
            .record_folders()
            .into_iter()
            .map(|folder| folder.join(name));
        Ok(read_records(paths.collect())?.into_records().pop())
    }

    /// Stores the record as the newest, and returns its name.
    pub(crate) fn save(&self, record: &Record) -> Result<String> {
        let now = jiff::Timestamp::now().strftime(TIMESTAMP);
        let name = format!("{now}-{}.json", record.change.tree);
        file::write(
            &self.shared.join("reviews").join(&name),
            &StoredRecord::from(record),
        )?;
        Ok(name)
    }

    /// Deletes the oldest records that nothing refers to, and what killed runs left behind.
    pub(crate) fn prune(&self) -> Result<()> {
        let state = self.state()?;
        self.sweep(&state);
        let paths = self.record_paths();
        if paths.len() <= KEPT_RECORDS {
            return Ok(());
        }
        let mut in_use = HashSet::new();
        in_use.extend(state.cycles.into_iter().filter_map(|cycle| cycle.record));
        for (_, branch) in self.all_branch_states()? {
            in_use.extend(branch.records);
        }
        for path in &paths[KEPT_RECORDS..] {
            if in_use.contains(&name_of(path)) {
                continue;
            }
            if !matches!(file::read::<StoredRecord>(path)?, StoredFile::Newer(_)) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// A linked worktree can still have records of its own, from before they were shared.
    fn record_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.shared.join("reviews"), self.dir.join("reviews")];
        folders.dedup();
        folders
    }

    /// Newest first.
    fn record_paths(&self) -> Vec<PathBuf> {
        let mut named = Vec::new();
        for folder in self.record_folders() {
            for name in file::names_in(&folder) {
                if is_our_record(&name) {
                    let path = folder.join(&name);
                    named.push((name, path));
                }
            }
        }
        named.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        named.into_iter().map(|(_, path)| path).collect()
    }
}

/// The Python hook's records have another form of timestamp.
fn is_our_record(name: &str) -> bool {
    name.ends_with(".json") && name.get(TIMESTAMP_LENGTH - 1..=TIMESTAMP_LENGTH) == Some("Z-")
}

fn tree_in(record_name: &str) -> TreeId {
    let after_timestamp = record_name.get(TIMESTAMP_LENGTH + 1..).unwrap_or_default();
    TreeId::new(after_timestamp.trim_end_matches(".json"))
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn read_records(paths: Vec<PathBuf>) -> Result<FoundRecords> {
    let mut found = FoundRecords::default();
    for path in paths {
        match file::read::<StoredRecord>(&path)? {
            StoredFile::Readable(stored) => {
                found.saved.push(SavedRecord {
                    record: stored.into(),
                    path,
                });
            }
            StoredFile::Newer(version) => {
                let notice = file::from_newer_version(&path, version) + ".";
                found.notices.push(Masked::line(&notice));
            }
            StoredFile::Missing | StoredFile::Unreadable => {}
        }
    }
    Ok(found)
}
