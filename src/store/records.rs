//! `reviews/<timestamp>-<tree>.json`: one review each. They are also the memory of verdicts.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::state::Scope;
use super::{Store, Stored};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::config::FailOn;
use crate::diff::Unreviewed;
use crate::masked::Masked;
use crate::verdict::{Author, Finding, Severity, Usage, Verdict};

/// Older records are pruned, unless an open cycle refers to them.
const KEPT_RECORDS: usize = 200;
const TIMESTAMP: &str = "%Y%m%dT%H%M%S%.6fZ";
const TIMESTAMP_LENGTH: usize = "20270102T030405.678901Z".len();

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Approved,
    Rejected,
    NothingToReview,
    /// pi failed, and `--on-error allow` let the change pass.
    NotReviewed,
    /// A person closed the page. This is never stored.
    Closed,
}

impl Status {
    pub fn passes(self) -> bool {
        !matches!(self, Self::Rejected | Self::Closed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// RFC 3339.
    pub time: String,
    pub title: Masked,
    pub scope: Scope,
    /// A digest of base, tree and settings. Without one, the record is not a verdict to repeat.
    pub key: Option<String>,
    pub base: TreeId,
    pub onto: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    /// Only the author's part in a merge was reviewed.
    pub resolution: bool,
    /// It was judged under `git commit`, and not only by hand.
    pub at_commit: bool,
    pub status: Status,
    pub verdict: Option<Verdict>,
    /// A person had the last word.
    pub by_person: bool,
    pub fail_on: Option<FailOn>,
    /// Every finding that was overruled in this cycle.
    pub dismissed: Vec<Finding>,
    /// The last round's findings that this one no longer has.
    pub resolved: Vec<Finding>,
    pub unreviewed: Vec<Unreviewed>,
    /// Why pi failed, if that is why the change was not reviewed.
    pub failure: Option<String>,
    pub model: Option<String>,
    pub round: u32,
    pub parts: usize,
    pub usage: Usage,
    pub seconds: f64,
    pub archives: Vec<String>,
    /// Its file's name, once it has one.
    #[serde(skip)]
    pub name: Option<String>,
}

impl Record {
    pub fn findings(&self) -> &[Finding] {
        self.verdict
            .as_ref()
            .map_or(&[], |verdict| &verdict.findings)
    }

    /// The model's summary, unless a finding already says the same.
    pub fn summary(&self) -> Option<&str> {
        let summary = &self.verdict.as_ref().filter(|_| !self.by_person)?.summary;
        self.standing()
            .all(|finding| finding.description != *summary)
            .then_some(summary)
    }

    /// The findings that are not dismissed.
    pub fn standing(&self) -> impl Iterator<Item = &Finding> {
        self.findings()
            .iter()
            .filter(|finding| finding.dismissed.is_none())
    }

    /// The cycle's dismissals, in this round's words where it reported them again.
    pub fn overruled(&self) -> impl Iterator<Item = &Finding> {
        let repeated = self
            .findings()
            .iter()
            .filter(|finding| finding.dismissed.is_some());
        repeated.clone().chain(
            self.dismissed
                .iter()
                .filter(move |old| repeated.clone().all(|finding| finding.id != old.id)),
        )
    }

    pub fn blocks(&self, finding: &Finding) -> bool {
        let threshold = self
            .fail_on
            .filter(|_| finding.author == Author::Model && !self.by_person);
        finding.dismissed.is_none()
            && match threshold {
                None => finding.rejects,
                Some(FailOn::Critical) => finding.severity <= Severity::Critical,
                Some(FailOn::Major) => finding.severity <= Severity::Major,
                Some(FailOn::Minor) => true,
                Some(FailOn::Never) => false,
            }
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings()
            .iter()
            .filter(|finding| self.blocks(finding))
    }

    /// `--fail-on` let through what the reviewer would have blocked.
    pub fn waived_by(&self) -> Option<FailOn> {
        self.fail_on.filter(|_| {
            self.standing()
                .any(|finding| finding.rejects && !self.blocks(finding))
        })
    }
}

/// The records that could be read, newest first, and word of those from a newer version.
#[derive(Default)]
pub struct Found {
    pub records: Vec<Record>,
    pub notices: Vec<String>,
}

impl Store {
    pub fn records_of(&self, tree: &str) -> Result<Found> {
        let ending = format!("-{tree}.json");
        self.read_records(
            self.record_names()
                .into_iter()
                .filter(|name| name.ends_with(&ending)),
        )
    }

    pub fn all_records(&self) -> Result<Found> {
        self.read_records(self.record_names())
    }

    pub fn record(&self, name: &str) -> Result<Option<Record>> {
        Ok(self.read_records([name.to_string()])?.records.pop())
    }

    /// Stores the record as the newest, and prunes the oldest.
    pub fn save(&self, record: &mut Record) -> Result<()> {
        let name = format!(
            "{}-{}.json",
            jiff::Timestamp::now().strftime(TIMESTAMP),
            record.tree
        );
        super::write(&self.record_path(&name), record)?;
        record.name = Some(name);
        let state = self.state()?;
        for name in self.record_names().into_iter().skip(KEPT_RECORDS) {
            let path = self.record_path(&name);
            let in_use = state
                .cycles
                .iter()
                .any(|cycle| cycle.record.as_ref() == Some(&name));
            if !in_use && !matches!(super::read::<Record>(&path)?, Stored::Newer(_)) {
                let _ = fs::remove_file(path);
            }
        }
        self.sweep(&state);
        Ok(())
    }

    pub fn delete(&self, record: &Record) {
        let _ = record
            .name
            .as_ref()
            .map(|name| fs::remove_file(self.record_path(name)));
    }

    /// Keeps the record, but no longer as a verdict to repeat.
    pub fn forget(&self, record: &Record) -> Result<()> {
        let Some(name) = &record.name else {
            return Ok(());
        };
        super::write(
            &self.record_path(name),
            &Record {
                key: None,
                ..record.clone()
            },
        )
    }

    fn read_records(&self, names: impl IntoIterator<Item = String>) -> Result<Found> {
        let mut found = Found::default();
        for name in names {
            let path = self.record_path(&name);
            match super::read::<Record>(&path)? {
                Stored::Readable(record) => found.records.push(Record {
                    name: Some(name),
                    ..record
                }),
                Stored::Newer(version) => found
                    .notices
                    .push(super::from_newer_version(&path, version) + "."),
                Stored::Missing | Stored::Unreadable => {}
            }
        }
        Ok(found)
    }

    /// Newest first. The Python hook's records have another timestamp, and are not among them.
    fn record_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.dir.join("reviews"))
            .into_iter()
            .flatten()
            .flatten();
        let is_ours = |name: &String| {
            name.ends_with(".json")
                && name.get(TIMESTAMP_LENGTH - 1..=TIMESTAMP_LENGTH) == Some("Z-")
        };
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(is_ours)
            .collect();
        names.sort_unstable_by(|a, b| b.cmp(a));
        names
    }

    fn record_path(&self, name: &str) -> PathBuf {
        self.dir.join("reviews").join(name)
    }
}
