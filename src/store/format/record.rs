//! One review on disk.

use serde::{Deserialize, Serialize};

use super::finding::{StoredEntries, StoredVerdict};
use super::{FORMAT_VERSION, StoredScope, convert};
use crate::base::ids::{CommitId, TreeId};
use crate::config::FailOn;
use crate::diff::Unreviewed;
use crate::ledger::Sighting;
use crate::masked::Masked;
use crate::record::{
    Blob, ChangedFile, Effort, Expense, Gaps, Judgement, Provenance, Record, ReviewStatus,
    ReviewedChange, Scope,
};
use crate::verdict::Usage;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRecord {
    version: u32,
    /// RFC 3339.
    time: String,
    title: Masked,
    scope: StoredScope,
    key: Option<String>,
    base: TreeId,
    onto: TreeId,
    tree: TreeId,
    amends: Option<CommitId>,
    resolution: bool,
    at_commit: bool,
    status: StoredStatus,
    verdict: Option<StoredVerdict>,
    by_person: bool,
    fail_on: Option<FailOn>,
    #[serde(flatten)]
    history: StoredEntries,
    unreviewed: Vec<Unreviewed>,
    failure: Option<Masked>,
    model: Option<Masked>,
    round: u32,
    parts: usize,
    usage: Usage,
    seconds: f64,
    archives: Vec<Masked>,
    #[serde(default)]
    step: StoredStep,
}

/// What coverage and the trail need. A record from before there were steps has none of it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredStep {
    branch: Option<String>,
    settings: String,
    of_range: bool,
    provisional: bool,
    combined_from: usize,
    files: Vec<StoredChangedFile>,
    summarised: Vec<Unreviewed>,
    weakened: Vec<Masked>,
    expenses: Vec<StoredExpense>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredStatus {
    Approved,
    Rejected,
    NothingToReview,
    NotReviewed,
    Closed,
}

/// Each side is a mode and an id.
#[derive(Serialize, Deserialize)]
struct StoredChangedFile {
    path: String,
    old: Option<(u32, String)>,
    new: Option<(u32, String)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredExpense {
    id: String,
    model: Masked,
    cost: f64,
    seconds: f64,
}

impl From<&Record> for StoredRecord {
    fn from(record: &Record) -> Self {
        let Record {
            time,
            change,
            provenance,
            judgement,
            gaps,
            effort,
        } = record.clone();
        Self {
            version: FORMAT_VERSION,
            time: time.to_string(),
            title: change.title,
            scope: (&change.scope).into(),
            key: provenance.key,
            base: change.base,
            onto: change.onto,
            tree: change.tree,
            amends: change.amends,
            resolution: change.resolution,
            at_commit: provenance.at_commit,
            status: judgement.status.into(),
            verdict: stored_verdict(&judgement),
            by_person: judgement.by_person,
            fail_on: judgement.fail_on,
            history: StoredEntries::of(&judgement.history),
            unreviewed: gaps.unreviewed,
            failure: gaps.failure,
            model: effort.model,
            round: effort.round,
            parts: effort.parts,
            usage: effort.usage,
            seconds: effort.seconds,
            archives: effort.archives,
            step: StoredStep {
                branch: change.branch,
                settings: provenance.settings,
                of_range: provenance.of_range,
                provisional: provenance.provisional,
                combined_from: provenance.combined_from,
                files: convert(change.files),
                summarised: gaps.summarised,
                weakened: gaps.weakened,
                expenses: convert(effort.expenses),
            },
        }
    }
}

/// On disk, a dismissed finding of the verdict carries its reason.
fn stored_verdict(judgement: &Judgement) -> Option<StoredVerdict> {
    let mut verdict = StoredVerdict::from(judgement.verdict.as_ref()?);
    for (stored, finding) in verdict.findings.iter_mut().zip(judgement.findings()) {
        stored.dismissed = judgement
            .dismissal(finding)
            .map(|reason| reason.text.clone());
    }
    Some(verdict)
}

impl From<StoredRecord> for Record {
    fn from(stored: StoredRecord) -> Self {
        let step = stored.step;
        let time = stored.time.parse().unwrap_or_default();
        let scope = Scope::from(stored.scope);
        let branch = match &scope {
            Scope::Branch(name) => step.branch.or(Some(name.clone())),
            Scope::Target(_) => step.branch,
        };
        let surroundings = Sighting {
            base: stored.base.clone(),
            tree: stored.tree.clone(),
            time,
            ..Sighting::default()
        };
        Self {
            time,
            change: ReviewedChange {
                title: stored.title,
                scope,
                branch,
                base: stored.base,
                onto: stored.onto,
                tree: stored.tree,
                amends: stored.amends,
                resolution: stored.resolution,
                files: convert(step.files),
            },
            provenance: Provenance {
                key: stored.key,
                settings: step.settings,
                at_commit: stored.at_commit,
                of_range: step.of_range,
                provisional: step.provisional,
                combined_from: step.combined_from,
            },
            judgement: Judgement {
                status: stored.status.into(),
                verdict: stored.verdict.map(Into::into),
                history: stored.history.into_entries(&surroundings),
                by_person: stored.by_person,
                fail_on: stored.fail_on,
            },
            gaps: Gaps {
                unreviewed: stored.unreviewed,
                summarised: step.summarised,
                weakened: step.weakened,
                failure: stored.failure,
            },
            effort: Effort {
                model: stored.model,
                round: stored.round,
                parts: stored.parts,
                usage: stored.usage,
                seconds: stored.seconds,
                expenses: convert(step.expenses),
                archives: stored.archives,
            },
        }
    }
}

impl From<ReviewStatus> for StoredStatus {
    fn from(status: ReviewStatus) -> Self {
        match status {
            ReviewStatus::Approved => Self::Approved,
            ReviewStatus::Rejected => Self::Rejected,
            ReviewStatus::NothingToReview => Self::NothingToReview,
            ReviewStatus::NotReviewed => Self::NotReviewed,
            ReviewStatus::Closed => Self::Closed,
        }
    }
}

impl From<StoredStatus> for ReviewStatus {
    fn from(status: StoredStatus) -> Self {
        match status {
            StoredStatus::Approved => Self::Approved,
            StoredStatus::Rejected => Self::Rejected,
            StoredStatus::NothingToReview => Self::NothingToReview,
            StoredStatus::NotReviewed => Self::NotReviewed,
            StoredStatus::Closed => Self::Closed,
        }
    }
}

impl From<ChangedFile> for StoredChangedFile {
    fn from(file: ChangedFile) -> Self {
        Self {
            path: file.path,
            old: file.old.map(|blob| (blob.mode, blob.id)),
            new: file.new.map(|blob| (blob.mode, blob.id)),
        }
    }
}

impl From<StoredChangedFile> for ChangedFile {
    fn from(stored: StoredChangedFile) -> Self {
        Self {
            path: stored.path,
            old: stored.old.map(|(mode, id)| Blob { mode, id }),
            new: stored.new.map(|(mode, id)| Blob { mode, id }),
        }
    }
}

impl From<Expense> for StoredExpense {
    fn from(expense: Expense) -> Self {
        Self {
            id: expense.id,
            model: expense.model,
            cost: expense.cost,
            seconds: expense.seconds,
        }
    }
}

impl From<StoredExpense> for Expense {
    fn from(expense: StoredExpense) -> Self {
        Self {
            id: expense.id,
            model: expense.model,
            cost: expense.cost,
            seconds: expense.seconds,
        }
    }
}
