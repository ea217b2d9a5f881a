//! What is known of one finished review. Reports and notes read it, and the store keeps it.

use jiff::Timestamp;

use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::FailOn;
use crate::diff::Unreviewed;
use crate::ledger::{FindingState, LedgerEntry, Sighting, Statement};
use crate::masked::Masked;
use crate::verdict::{Author, Decision, Finding, Severity, Usage, Verdict};

/// A finding that points at no changed file is tied to this many of the changed files at most.
const MAX_PATHS_OF_A_FINDING: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Record {
    pub time: Timestamp,
    pub change: ReviewedChange,
    pub provenance: Provenance,
    pub judgement: Judgement,
    pub gaps: Gaps,
    pub effort: Effort,
}

/// Whose rounds a review belongs to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The staged change on this branch.
    Branch(String),
    /// Anything else, by a name that the engine gives it.
    Target(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ReviewedChange {
    pub title: Masked,
    pub scope: Scope,
    /// The branch whose ledger the review used.
    pub branch: Option<String>,
    pub base: TreeId,
    /// The committed tree whose rules applied.
    pub onto: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    /// Only the author's part in a merge was reviewed.
    pub resolution: bool,
    /// Lets the same change be known on another base. It is empty for a very large change.
    pub files: Vec<ChangedFile>,
}

/// One file before and after. A rename is a deletion and an addition.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ChangedFile {
    /// A digest of the path, which is only ever compared.
    pub path: String,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Blob {
    pub mode: u32,
    pub id: String,
}

/// How the review came about, which decides what it may stand in for later.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Provenance {
    /// A digest of the content and the settings. Without one, the verdict is never repeated.
    pub key: Option<String>,
    /// A digest of the settings alone.
    pub settings: String,
    /// It was judged under `git commit`, and not only by hand.
    pub at_commit: bool,
    /// `review` was told to read these commits.
    pub of_range: bool,
    /// It is no step: it was lenient, or a person has yet to decide.
    pub provisional: bool,
    /// How many earlier reviews it is put together from. It is 0 for a review of its own.
    pub combined_from: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReviewStatus {
    Approved,
    Rejected,
    NothingToReview,
    /// pi failed, and `--on-error allow` let the change pass.
    NotReviewed,
    /// A person closed the page. This is never stored.
    Closed,
}

/// What was decided, and what became of each finding on the way.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Judgement {
    pub status: ReviewStatus,
    /// As the reviewer gave it, so its findings include those that are dismissed.
    pub verdict: Option<Verdict>,
    /// The ledger's entries about this change, as they were when it was judged.
    pub history: Vec<LedgerEntry>,
    /// A person had the last word.
    pub by_person: bool,
    pub fail_on: Option<FailOn>,
}

/// Whatever makes the review less than a full reading under the repository's rules.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Gaps {
    pub unreviewed: Vec<Unreviewed>,
    /// Mechanical changes that the model was told of in short.
    pub summarised: Vec<Unreviewed>,
    /// Each way in which the review was weakened.
    pub weakened: Vec<Masked>,
    /// Why pi failed, on all of the change or on a part.
    pub failure: Option<Masked>,
}

/// What the review took.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Effort {
    pub model: Option<Masked>,
    pub round: u32,
    pub parts: usize,
    /// Of the last round alone.
    pub usage: Usage,
    pub seconds: f64,
    /// Every round that led to this verdict.
    pub expenses: Vec<Expense>,
    pub archives: Vec<Masked>,
}

/// The price of one round.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expense {
    /// Random, so that a round which several notes mention is counted once.
    pub id: String,
    pub model: Masked,
    /// In US dollars, as pi reckons it.
    pub cost: f64,
    pub seconds: f64,
}

impl Scope {
    pub(crate) fn worktree(branch: &str) -> Self {
        Self::Target(format!("worktree {branch}"))
    }

    pub(crate) fn turn(branch: &str) -> Self {
        Self::Target(format!("turn {branch}"))
    }
}

impl ReviewStatus {
    pub(crate) fn passes(self) -> bool {
        !matches!(self, Self::Rejected | Self::Closed)
    }
}

impl Record {
    pub(crate) fn status(&self) -> ReviewStatus {
        self.judgement.status
    }

    /// Whether this is a full review of the change from one tree to another, passed or not.
    pub(crate) fn is_step(&self) -> bool {
        self.provenance.key.is_some() && !self.provenance.provisional
    }

    /// Whether `review` made this of a range that starts in `onto`, under these settings.
    pub(crate) fn is_of_range(&self, onto: &TreeId, settings: &str) -> bool {
        self.provenance.of_range
            && self.change.onto == *onto
            && self.provenance.settings == settings
    }

    /// This review as the sighting of one of its findings.
    pub(crate) fn sighting(&self, finding: &Finding) -> Sighting {
        Sighting {
            base: self.change.base.clone(),
            tree: self.change.tree.clone(),
            paths: paths_of(finding, &[]),
            settings: self.provenance.settings.clone(),
            time: self.time,
        }
    }
}

/// The changed files that a finding is about. See [`Sighting::paths`].
pub(crate) fn paths_of(finding: &Finding, changed_paths: &[Masked]) -> Vec<Masked> {
    match &finding.file {
        Some(file) if changed_paths.is_empty() || changed_paths.contains(file) => {
            vec![file.clone()]
        }
        _ => changed_paths
            .iter()
            .take(MAX_PATHS_OF_A_FINDING)
            .cloned()
            .collect(),
    }
}

/// Whether a finding that nobody has dismissed stops a change.
pub(crate) fn blocks(finding: &Finding, fail_on: Option<FailOn>) -> bool {
    // A threshold is about the model's findings, and never about a credential or a comment.
    if finding.author != Author::Model {
        return finding.rejects;
    }
    match fail_on {
        None => finding.rejects,
        Some(FailOn::Critical) => finding.severity == Severity::Critical,
        Some(FailOn::Major) => finding.severity != Severity::Minor,
        Some(FailOn::Minor) => true,
        Some(FailOn::Never) => false,
    }
}

impl Judgement {
    /// For a review that came to no verdict.
    pub(crate) fn without_verdict(status: ReviewStatus) -> Self {
        Self {
            status,
            verdict: None,
            history: Vec::new(),
            by_person: false,
            fail_on: None,
        }
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        match &self.verdict {
            Some(verdict) => &verdict.findings,
            None => &[],
        }
    }

    pub(crate) fn suggestions(&self) -> &[Masked] {
        match &self.verdict {
            Some(verdict) => &verdict.suggestions,
            None => &[],
        }
    }

    pub(crate) fn is_no_go(&self) -> bool {
        self.verdict
            .as_ref()
            .is_some_and(|verdict| verdict.decision == Decision::NoGo)
    }

    /// Whether the change passes although the reviewer had found something that blocks.
    pub(crate) fn is_overruled(&self) -> bool {
        let had_grounds = self.findings().iter().any(|finding| finding.rejects);
        self.status == ReviewStatus::Approved && (self.is_no_go() || had_grounds)
    }

    /// The model's summary, unless it was overruled, a person decided, or a finding says the same.
    pub(crate) fn summary(&self) -> Option<&Masked> {
        let summary = &self.verdict.as_ref()?.summary;
        let is_repeated = self
            .standing()
            .any(|finding| finding.description == *summary);
        if self.by_person || self.is_overruled() || summary.is_empty() || is_repeated {
            return None;
        }
        Some(summary)
    }

    pub(crate) fn entry(&self, id: &FindingId) -> Option<&LedgerEntry> {
        self.history.iter().find(|entry| entry.finding.id == *id)
    }

    /// An entry's finding in this verdict's words, if it is reported here.
    pub(crate) fn as_reported<'a>(&'a self, entry: &'a LedgerEntry) -> &'a Finding {
        let reported = self
            .findings()
            .iter()
            .find(|finding| finding.id == entry.finding.id);
        reported.unwrap_or(&entry.finding)
    }

    pub(crate) fn dismissal(&self, finding: &Finding) -> Option<&Statement> {
        self.entry(&finding.id)?.dismissal()
    }

    /// The verdict's findings that are not dismissed.
    pub(crate) fn standing(&self) -> impl Iterator<Item = &Finding> {
        self.findings()
            .iter()
            .filter(|finding| self.dismissal(finding).is_none())
    }

    pub(crate) fn blocks(&self, finding: &Finding) -> bool {
        // A person has weighed the model's findings already, so no threshold applies.
        let fail_on = if self.by_person { None } else { self.fail_on };
        self.dismissal(finding).is_none() && blocks(finding, fail_on)
    }

    pub(crate) fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings()
            .iter()
            .filter(|finding| self.blocks(finding))
    }

    /// The threshold that let through what would otherwise have blocked.
    pub(crate) fn waived_by(&self) -> Option<FailOn> {
        let is_waived = self
            .standing()
            .any(|finding| finding.rejects && !self.blocks(finding));
        if is_waived { self.fail_on } else { None }
    }

    pub(crate) fn dismissed(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.history.iter().filter(|entry| entry.is_dismissed())
    }

    pub(crate) fn fixed(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.history
            .iter()
            .filter(|entry| entry.state == FindingState::Fixed)
    }

    pub(crate) fn withdrawn(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.history
            .iter()
            .filter(|entry| entry.state == FindingState::Withdrawn)
    }
}
