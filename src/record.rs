//! The facts that the log holds. Each is written once, and never changed.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::agent::coding_agent;
use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::{Layer, Reviewer};
use crate::diff::Unreviewed;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked::Masked;
use crate::verdict::{Author, Finding, Severity, Usage, Verdict};

/// A review names no more of its files than this.
const MAX_PATHS: usize = 500;

/// One review: the change that it read, what it found, and its rulings on what it was shown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// No two reviews in a log have the same time, so this is also the review's id.
    pub time: Timestamp,
    pub subject: Subject,
    pub change: ReviewedChange,
    pub extent: Extent,
    /// Who had the last word. `Both` is a person who had the model's findings before them.
    pub reviewer: Reviewer,
    /// A digest of everything but the content that shaped what the model was asked.
    pub settings: String,
    /// The flags and variables of the run, which a reply goes on with.
    pub arguments: Layer,
    /// There is none if every file was left out, or if pi failed. Its findings include the
    /// dismissed ones in this change, which the reviewer was told not to repeat.
    pub verdict: Option<Verdict>,
    /// The open findings that the reviewer was shown.
    pub shown: Vec<FindingId>,
    pub rulings: Vec<Ruling>,
    /// The review of this change's previous version, which did not pass.
    pub earlier_round: Option<Timestamp>,
    pub gaps: Gaps,
    pub effort: Effort,
}

/// What a review is of, and on what occasion. All that differs between reviews follows from this.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    /// The staged change, under `git commit`.
    Commit,
    /// The staged change, with the hook run by hand.
    Hook,
    /// The staged change, after `git add`.
    Ahead,
    /// The staged change, named to `review`.
    Index,
    Worktree,
    /// What a coding agent changed in one turn, and did not commit.
    Turn,
    /// The commits that it made in one turn.
    TurnCommits,
    /// Commits that were let through with their review waiting.
    Background,
    /// Commits that a push found uncovered.
    Push,
    /// Commits that were named to `review`.
    Range,
    /// Some open findings alone, against the code as it now is.
    Recheck,
    Patch,
    Proposal,
    /// One edit by a coding agent. The edit and its revisions share this name.
    Edit(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReviewedChange {
    pub title: Masked,
    /// The branch that was checked out. It only keeps two branches' stagings apart.
    #[serde(default)]
    pub branch: Masked,
    pub base: TreeId,
    /// The committed tree whose rules applied.
    pub onto: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    /// The trees of a merge's parents, if only the author's part in that merge was read.
    pub merged: Vec<TreeId>,
    /// The commits before the last, if a gate has read several together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<CommitId>,
    /// The first of the changed files, sorted, by their names before and after.
    pub paths: Vec<Masked>,
    /// See [`Repo::growths`](crate::git::Repo::growths).
    pub growth: u64,
}

/// How much of its change a review has dealt with. Only a whole review covers a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Extent {
    Whole,
    /// The model has read all of it, and a person has yet to decide.
    AwaitsPerson,
    /// A credential or a failure stopped it, or it was about some findings alone.
    Partial,
}

/// A review's word that a finding which it was shown no longer stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ruling {
    /// As it was raised.
    pub finding: Finding,
    pub ending: Ending,
    /// The finding's own lines had changed.
    pub lines_changed: bool,
    /// The finding was open in the history. Otherwise only an earlier round had it.
    pub was_behind: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ending {
    Fixed,
    Withdrawn,
    /// A person had it before them, and approved.
    Overruled,
}

/// Something that was said of a finding. It belongs to the finding, wherever that is open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dispute {
    pub finding: Finding,
    pub statement: Statement,
    /// It came with a teammate's notes.
    pub is_from_note: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub act: Act,
    #[serde(default)]
    pub by: Actor,
    #[serde(default)]
    pub text: Masked,
    pub time: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Act {
    Dismissed,
    Reopened,
    Replied,
    /// The reviewer answered a reply, and did not give the finding up.
    Answered,
    /// The reviewer answered a reply, and gave the finding up.
    Withdrew,
}

/// A person by their name in git, a coding agent by its own, or a model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Actor {
    /// Empty where nobody recorded it.
    pub name: Masked,
    pub is_agent: bool,
}

/// git made one commit from others, by an amend, a rebase, a squash or a cherry-pick.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rewrite {
    pub new: Version,
    /// In the order in which git applied them.
    pub old: Vec<Version>,
    /// The new commit has the parents of the one old commit.
    pub is_amend: bool,
}

/// A commit with the two trees of its change, which stay known after git has pruned it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub commit: CommitId,
    pub base: TreeId,
    pub tree: TreeId,
}

/// Whatever makes a review less than a full reading under the repository's rules.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Gaps {
    pub unreviewed: Vec<Unreviewed>,
    /// Mechanical changes that the model was told of in short.
    pub summarised: Vec<Unreviewed>,
    /// Each way in which the review was weakened.
    pub weakened: Vec<Masked>,
    /// Why pi failed, on all of the change or on a part.
    pub failure: Option<Masked>,
}

/// What a review took.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Effort {
    pub model: Option<Masked>,
    /// The person who decided, by their name in git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<Masked>,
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
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Expense {
    /// Random, so that a round which several notes mention is counted once.
    pub id: String,
    pub model: Masked,
    /// In US dollars, as pi reckons it.
    pub cost: f64,
    pub seconds: f64,
}

impl Record {
    /// A review that has read nothing and says nothing.
    pub(crate) fn partial(time: Timestamp, subject: Subject, change: ReviewedChange) -> Self {
        Self {
            time,
            subject,
            change,
            extent: Extent::Partial,
            reviewer: Reviewer::Ai,
            settings: String::new(),
            arguments: Layer::default(),
            verdict: None,
            shown: Vec::new(),
            rulings: Vec::new(),
            earlier_round: None,
            gaps: Gaps::default(),
            effort: Effort::default(),
        }
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        match &self.verdict {
            Some(verdict) => &verdict.findings,
            None => &[],
        }
    }

    pub(crate) fn is_by_person(&self) -> bool {
        self.reviewer != Reviewer::Ai
    }

    /// Whether it can cover a commit.
    pub(crate) fn is_whole(&self) -> bool {
        self.extent == Extent::Whole && !self.subject.is_overlay()
    }
}

impl Subject {
    pub(crate) fn is_staged(&self) -> bool {
        matches!(self, Self::Commit | Self::Hook | Self::Ahead | Self::Index)
    }

    /// Whether the change is in the index or the working tree, on its way to becoming a commit.
    pub(crate) fn is_uncommitted(&self) -> bool {
        self.is_staged() || matches!(self, Self::Worktree | Self::Turn)
    }

    /// Whether somebody ran it by hand, with whatever model and prompt they liked.
    pub(crate) fn is_look(&self) -> bool {
        matches!(
            self,
            Self::Hook | Self::Index | Self::Worktree | Self::Range
        )
    }

    /// Whether the change is held in memory, so that git has no tree for it.
    pub(crate) fn is_overlay(&self) -> bool {
        matches!(self, Self::Patch | Self::Proposal | Self::Edit(_))
    }

    pub(crate) fn is_edit(&self) -> bool {
        matches!(self, Self::Edit(_))
    }

    /// Whether the review decides if its change may go into history. Otherwise somebody only asked
    /// to see one, or it is about one edit.
    pub(crate) fn is_gate(&self) -> bool {
        self.is_staged() || self.is_turn() || matches!(self, Self::Background | Self::Push)
    }

    pub(crate) fn is_turn(&self) -> bool {
        matches!(self, Self::Turn | Self::TurnCommits)
    }
}

impl ReviewedChange {
    pub(crate) fn set_paths(&mut self, paths: impl Iterator<Item = Masked>) {
        let sorted: BTreeSet<Masked> = paths.collect();
        self.paths = sorted.into_iter().take(MAX_PATHS).collect();
    }
}

impl Dispute {
    pub(crate) fn new(finding: Finding, statement: Statement) -> Self {
        Self {
            finding,
            statement,
            is_from_note: false,
        }
    }
}

impl Rewrite {
    pub(crate) fn of(repo: &Repo, new: &Commit, old: &[Commit]) -> Result<Self> {
        let mut versions = Vec::new();
        for commit in old {
            versions.push(Version::of(repo, commit)?);
        }
        Ok(Self {
            new: Version::of(repo, new)?,
            old: versions,
            is_amend: matches!(old, [only] if only.parents == new.parents),
        })
    }
}

impl Version {
    pub(crate) fn of(repo: &Repo, commit: &Commit) -> Result<Self> {
        Ok(Self {
            commit: commit.id.clone(),
            base: repo.parent_tree(commit)?,
            tree: commit.tree.clone(),
        })
    }
}

impl Actor {
    /// Whoever runs this command: a coding agent, or else the user.
    pub(crate) fn current(repo: Option<&Repo>) -> Result<Self> {
        match coding_agent() {
            Some(name) => Ok(Self {
                name: Masked::line(&name),
                is_agent: true,
            }),
            None => Self::user(repo),
        }
    }

    /// The person at this machine, who also is the one on the page, whoever opened it.
    pub(crate) fn user(repo: Option<&Repo>) -> Result<Self> {
        let name = repo.map(Repo::user_name).transpose()?.unwrap_or_default();
        Ok(Self {
            name: Masked::line(&name),
            is_agent: false,
        })
    }

    /// What the finding is, if this is a coding agent and may not dismiss it.
    pub(crate) fn is_barred_from(&self, finding: &Finding) -> Option<&'static str> {
        match finding.author {
            _ if !self.is_agent => None,
            Author::Scanner => Some("a credential"),
            Author::Person => Some("a person's comment"),
            Author::Model if finding.severity == Severity::Critical => Some("a critical finding"),
            Author::Model => None,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_agent {
            return write!(f, "the agent {}", self.name);
        }
        f.write_str(&self.name)
    }
}
