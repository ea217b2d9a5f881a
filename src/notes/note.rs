//! What a note holds. Its words are for people, and programs read its one line of data.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::account::{Account, FindingState, ReviewStatus, Thread, add_new};
use crate::base::ids::{CommitId, TreeId};
use crate::masked::Masked;
use crate::record::Expense;
use crate::standing::history::Run;
use crate::verdict::Usage;

/// Ends each note, so that a copy on another commit is known for what it is.
pub(super) const BINDING: &str = "Commit: ";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Note {
    pub now: Told,
    pub previous: Option<Previous>,
    /// The commit from which git made this one without changing what it does.
    pub carried_from: Option<CommitId>,
    pub(super) fingerprints: Vec<Fingerprint>,
    /// The words of a note that had no data. They are kept for as long as they are true.
    #[serde(skip)]
    pub(super) old_words: Option<Masked>,
    pub(super) has_old_words: bool,
}

/// How one version of a commit was reviewed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Told {
    pub basis: Basis,
    pub account: Account,
    pub run: Option<Run>,
    /// Of the last review that covers the commit.
    pub time: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Basis {
    #[default]
    Skipped,
    /// It was picked from this commit, whose review is about other lines.
    DiffersFrom(CommitId),
    Waiting,
    /// pi failed, under `--on-error allow`.
    Failed,
    /// It was committed in spite of a rejection.
    Bypassed,
    Empty,
    CleanMerge,
    Reviewed,
}

/// The commit that an amend replaced.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Previous {
    pub commit: CommitId,
    /// `None` if only the message changed.
    pub told: Option<Told>,
    /// How an old note put that.
    pub old_words: Option<Masked>,
}

/// What an audit says of a commit. The later ones give more cause for concern.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NoteStatus {
    CleanMerge,
    NothingToReview,
    Go,
    /// It was rejected, and later commits fixed all that blocked. No note can show this alone.
    FixedLater,
    /// Approved with findings overruled.
    Dismissed,
    /// A no-go that `--fail-on` let through.
    Waived,
    /// It has a finding that blocks.
    Rejected,
    Unreviewed,
}

impl NoteStatus {
    pub(crate) fn is_fine(self) -> bool {
        !matches!(self, Self::Rejected | Self::Unreviewed)
    }
}

impl Told {
    pub(crate) fn status(&self) -> NoteStatus {
        let account = &self.account;
        match (&self.basis, account.status) {
            (Basis::CleanMerge, _) => NoteStatus::CleanMerge,
            (Basis::Empty, _) | (Basis::Reviewed, ReviewStatus::NothingToReview) => {
                NoteStatus::NothingToReview
            }
            (Basis::Reviewed | Basis::Bypassed, ReviewStatus::Rejected) => NoteStatus::Rejected,
            (Basis::Reviewed, ReviewStatus::Approved) => {
                if account.waived_by().is_some() {
                    NoteStatus::Waived
                } else if account.in_state(FindingState::Dismissed).next().is_some() {
                    NoteStatus::Dismissed
                } else {
                    NoteStatus::Go
                }
            }
            _ => NoteStatus::Unreviewed,
        }
    }

    /// How much it says. Of two notes on one commit, the one that says more is kept.
    fn weight(&self) -> u8 {
        match self.status() {
            NoteStatus::Unreviewed if self.basis == Basis::Skipped => 0,
            NoteStatus::Unreviewed => 1,
            NoteStatus::Rejected => 2,
            // It passed only together with other commits, which may be gone.
            _ if self.run.is_some() => 2,
            _ => 3,
        }
    }

    /// Drops what only this clone can use, and the code of findings that have been fixed.
    pub(super) fn trim(&mut self) {
        let account = &mut self.account;
        (
            account.effort.usage,
            account.effort.seconds,
            account.effort.parts,
        ) = (Usage::default(), 0.0, 0);
        for thread in account
            .threads
            .iter_mut()
            .chain(&mut account.earlier_catches)
        {
            if thread.state() == FindingState::Fixed {
                (thread.finding.quote, thread.finding.tree) = (None, TreeId::default());
            }
        }
    }
}

impl Note {
    pub(crate) fn status(&self) -> NoteStatus {
        self.now.status()
    }

    /// Every finding on the way to this commit, in its earlier versions too.
    pub(super) fn threads(&self) -> impl Iterator<Item = &Thread> {
        let account = &self.now.account;
        account.threads.iter().chain(&account.earlier_catches)
    }

    /// Every round that was paid on the way to this commit.
    pub(super) fn expenses(&self) -> impl Iterator<Item = &Expense> {
        let account = &self.now.account;
        account
            .effort
            .expenses
            .iter()
            .chain(&account.earlier_expenses)
    }

    /// Two notes on one commit as one. If they tell of the same review, `self` has the word, and
    /// otherwise the one that says more or is newer. Nothing that either has settled or paid for
    /// is lost.
    pub(super) fn merged_with(self, other: Self) -> Self {
        let (ours, theirs) = (&self.now, &other.now);
        let mut own_rounds = ours.account.effort.expenses.iter();
        let is_same_review = own_rounds.any(|own| {
            theirs
                .account
                .effort
                .expenses
                .iter()
                .any(|it| it.id == own.id)
        }) && self.status() != NoteStatus::Unreviewed;
        let is_older = ours.time.is_some() && ours.time < theirs.time;
        let says_less = !is_same_review
            && (ours.weight() < theirs.weight() || (ours.weight() == theirs.weight() && is_older));
        let (mut kept, other) = if says_less {
            (other, self)
        } else {
            (self, other)
        };
        kept.take_trail_of(&other);
        kept.previous = kept.previous.or(other.previous);
        kept.carried_from = kept.carried_from.or(other.carried_from);
        add_new(&mut kept.fingerprints, &other.fingerprints);
        kept
    }

    /// Takes in the statements, catches and costs that only `other` tells of.
    pub(super) fn take_trail_of(&mut self, other: &Self) {
        let before = self.now.clone();
        for thread in other.threads() {
            self.take_in(thread, other.old_words.is_some());
        }
        for expense in other.expenses() {
            if self.expenses().all(|known| known.id != expense.id) {
                self.now.account.earlier_expenses.push(expense.clone());
            }
        }
        if self.now != before {
            (self.old_words, self.has_old_words) = (None, false);
            if self.now.basis == Basis::Reviewed {
                self.now.account.judge();
            }
        }
    }

    /// An old note gives its statements no time, and may give its findings no id.
    fn take_in(&mut self, thread: &Thread, is_old: bool) {
        let (account, finding) = (&mut self.now.account, &thread.finding);
        let mut known = account
            .threads
            .iter_mut()
            .chain(&mut account.earlier_catches);
        let is_same = |it: &Thread| {
            it.finding.id == finding.id || (is_old && it.finding.description == finding.description)
        };
        match (known.find(|it| is_same(it)), thread.state()) {
            (Some(same), _) if is_old && !same.statements.is_empty() => {}
            (Some(same), _) => same.add_statements(&thread.statements),
            (None, FindingState::Fixed) => account.earlier_catches.push(thread.clone()),
            (None, FindingState::Dismissed | FindingState::Withdrawn) => {
                account.threads.push(thread.clone())
            }
            (None, FindingState::Open | FindingState::Overruled) => {}
        }
    }
}
