//! What the log says of a change and of each finding, as reports, notes and the page show it.
//! `standing` works these out, and nothing reads them back to decide anything.

use serde::{Deserialize, Serialize};

use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::FailOn;
use crate::masked::Masked;
use crate::record::{Act, Effort, Ending, Expense, Gaps, Statement};
use crate::verdict::{Author, Decision, Finding};

/// One finding, with all that has happened to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Thread {
    pub finding: Finding,
    /// Whether it blocks for as long as it is open.
    pub is_grave: bool,
    /// The ruling that ended it, and the tree that this review read.
    pub closed: Option<(Ending, TreeId)>,
    /// In a commit's note: the later commit whose review ended it.
    pub closed_in: Option<CommitId>,
    /// Oldest first.
    pub statements: Vec<Statement>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FindingState {
    Open,
    Fixed,
    Withdrawn,
    Dismissed,
    Overruled,
}

/// The reviews of one change, told as one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Account {
    pub status: ReviewStatus,
    /// As the reviewer gave it. There is none if no file was read.
    pub decision: Option<Decision>,
    pub summary: Masked,
    pub suggestions: Vec<Masked>,
    /// The gravest first.
    pub threads: Vec<Thread>,
    /// A person had the last word.
    pub by_person: bool,
    /// Only the author's part in a merge was reviewed.
    pub is_resolution: bool,
    pub fail_on: Option<FailOn>,
    pub gaps: Gaps,
    pub effort: Effort,
    /// What was fixed in the commit's earlier versions.
    pub earlier_catches: Vec<Thread>,
    /// What was paid for those versions.
    pub earlier_expenses: Vec<Expense>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReviewStatus {
    Approved,
    Rejected,
    #[default]
    NothingToReview,
    /// pi failed, and `--on-error allow` let the change pass.
    NotReviewed,
    /// A person closed the page.
    Closed,
}

impl ReviewStatus {
    pub(crate) fn passes(self) -> bool {
        !matches!(self, Self::Rejected | Self::Closed)
    }
}

impl Thread {
    pub(crate) fn state(&self) -> FindingState {
        match (&self.closed, self.last_word().map(|word| word.act)) {
            (Some((Ending::Fixed, _)), _) => FindingState::Fixed,
            (_, Some(Act::Dismissed)) => FindingState::Dismissed,
            (Some((Ending::Withdrawn, _)), _) | (_, Some(Act::Withdrew)) => FindingState::Withdrawn,
            (Some((Ending::Overruled, _)), _) => FindingState::Overruled,
            (None, _) => FindingState::Open,
        }
    }

    /// The latest statement that took the finding away, or brought it back.
    pub(crate) fn last_word(&self) -> Option<&Statement> {
        let mut newest_first = self.statements.iter().rev();
        newest_first.find(|it| matches!(it.act, Act::Dismissed | Act::Withdrew | Act::Reopened))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state() == FindingState::Open
    }

    pub(crate) fn blocks(&self) -> bool {
        self.is_grave && self.is_open()
    }

    pub(crate) fn dismissal(&self) -> Option<&Statement> {
        if self.state() != FindingState::Dismissed {
            return None;
        }
        self.last_word()
    }

    pub(crate) fn replies(&self) -> impl DoubleEndedIterator<Item = &Statement> {
        self.statements.iter().filter(|it| it.act == Act::Replied)
    }

    /// Takes in the statements that it lacks.
    pub(crate) fn add_statements(&mut self, statements: &[Statement]) {
        add_new(&mut self.statements, statements);
        self.statements.sort_by_key(|statement| statement.time);
    }
}

impl Account {
    pub(crate) fn thread(&self, id: &FindingId) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.finding.id == *id)
    }

    pub(crate) fn in_state(&self, state: FindingState) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(move |it| it.state() == state)
    }

    /// The findings that the reviewer still holds to, and that nobody has dismissed.
    pub(crate) fn standing(&self) -> impl Iterator<Item = &Thread> {
        let threads = self.threads.iter();
        threads.filter(|it| matches!(it.state(), FindingState::Open | FindingState::Overruled))
    }

    /// What a person's decision gives the author to act on. An approval settles all but the notes
    /// that come with it.
    pub(crate) fn to_act_on(&self) -> impl Iterator<Item = &Thread> {
        let is_note = |it: &Finding| it.author == Author::Person && !it.repeated;
        self.standing()
            .filter(move |thread| !self.status.passes() || is_note(&thread.finding))
    }

    pub(crate) fn blocking(&self) -> impl Iterator<Item = &Finding> {
        let threads = self.threads.iter();
        threads.filter(|it| it.blocks()).map(|it| &it.finding)
    }

    /// Sets the status of a whole review by what is open in it.
    pub(crate) fn judge(&mut self) {
        if self.blocking().next().is_some() {
            self.status = ReviewStatus::Rejected;
        } else if self.decision.is_some() {
            self.status = ReviewStatus::Approved;
        }
    }

    /// Whether the change passes because what the reviewer had against it was dismissed.
    pub(crate) fn is_overruled(&self) -> bool {
        let mut dismissed = self.in_state(FindingState::Dismissed);
        self.status == ReviewStatus::Approved
            && self.decision == Some(Decision::NoGo)
            && dismissed.next().is_some()
    }

    /// The threshold that let through what would otherwise have blocked.
    pub(crate) fn waived_by(&self) -> Option<FailOn> {
        let mut open = self.in_state(FindingState::Open);
        let is_waived = open.any(|it| it.finding.rejects && !it.is_grave && !it.finding.inherited);
        if is_waived { self.fail_on } else { None }
    }

    /// The model's summary, unless it was overruled, a person decided, or a finding says the same.
    pub(crate) fn telling_summary(&self) -> Option<&Masked> {
        let is_repeated = self
            .standing()
            .any(|thread| thread.finding.description == self.summary);
        let is_outdated = self.status.passes() && self.decision == Some(Decision::NoGo);
        if self.by_person || is_outdated || is_repeated || self.summary.is_empty() {
            return None;
        }
        Some(&self.summary)
    }
}

/// Appends those of `items` that the list lacks.
pub(crate) fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
