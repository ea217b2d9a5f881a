//! One finding in a ledger, with all that has happened to it.

use std::collections::HashSet;
use std::fmt;

use jiff::Timestamp;

use crate::base::ids::TreeId;
use crate::masked::Masked;
use crate::verdict::Finding;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LedgerEntry {
    pub finding: Finding,
    pub state: FindingState,
    /// Whether it blocked the last review that reported it.
    pub blocks: bool,
    /// What the author answered to it, oldest first.
    pub replies: Vec<Statement>,
    /// The review that last reported it, or that fixed or withdrew it.
    pub seen: Sighting,
    /// It was first raised about an earlier change than the one of `seen`.
    pub inherited: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FindingState {
    Open,
    /// The code changed, and a review that was shown the finding no longer has it.
    Fixed,
    /// The code is the same, and the reviewer yielded to a reply.
    Withdrawn,
    Dismissed(Statement),
}

/// A reply or a reason, and who gave it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Statement {
    pub by: Actor,
    pub text: Masked,
}

/// A person by their name in git, or a coding agent by its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Actor {
    /// Empty where nobody recorded it.
    pub name: Masked,
    pub is_agent: bool,
}

/// The change in whose review a finding came up.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sighting {
    pub base: TreeId,
    pub tree: TreeId,
    /// The changed files that the finding is about. That is its own file or, if it points
    /// elsewhere or nowhere, all the files of the change.
    pub paths: Vec<Masked>,
    /// A digest of the model, the prompt and the other settings of that review.
    pub settings: String,
    pub time: Timestamp,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_agent {
            return write!(f, "the agent {}", self.name);
        }
        f.write_str(&self.name)
    }
}

impl Sighting {
    pub(crate) fn is_of_same_review(&self, other: &Self) -> bool {
        self.base == other.base && self.tree == other.tree && self.settings == other.settings
    }
}

impl LedgerEntry {
    pub(crate) fn open(finding: Finding, blocks: bool, seen: Sighting) -> Self {
        Self {
            finding,
            state: FindingState::Open,
            blocks,
            replies: Vec::new(),
            seen,
            inherited: false,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state == FindingState::Open
    }

    pub(crate) fn is_dismissed(&self) -> bool {
        self.dismissal().is_some()
    }

    pub(crate) fn dismissal(&self) -> Option<&Statement> {
        match &self.state {
            FindingState::Dismissed(reason) => Some(reason),
            _ => None,
        }
    }

    /// Its own file first, then the other files that it is about.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Masked> {
        self.finding.file.iter().chain(&self.seen.paths)
    }

    pub(crate) fn concerns(&self, changed_paths: &HashSet<Masked>) -> bool {
        self.paths().any(|path| changed_paths.contains(path))
    }
}
