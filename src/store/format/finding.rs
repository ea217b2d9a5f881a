//! Findings, verdicts and ledger entries on disk.

use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::convert;
use crate::base::ids::{FindingId, TreeId};
use crate::ledger::{Actor, FindingState, LedgerEntry, Sighting, Statement};
use crate::masked::Masked;
use crate::verdict::{Author, Decision, Finding, Severity, Verdict};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredFinding {
    id: FindingId,
    author: Author,
    severity: Severity,
    description: Masked,
    file: Option<Masked>,
    line: Option<u32>,
    end_line: Option<u32>,
    old_side: bool,
    quote: Option<Masked>,
    replacement: Option<Masked>,
    outside_change: bool,
    rejects: bool,
    repeated: bool,
    /// The reason for which it was dismissed.
    pub dismissed: Option<Masked>,
    #[serde(skip_serializing_if = "Not::not")]
    about_removal: bool,
    file_was_shown: bool,
    copies: u32,
    /// Set where the finding is a ledger's entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    life: Option<StoredLife>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredLife {
    blocks: bool,
    withdrawn: bool,
    inherited: bool,
    dismissed_by: Option<StoredActor>,
    replies: Vec<StoredReply>,
    base: TreeId,
    tree: TreeId,
    paths: Vec<Masked>,
    settings: String,
    /// In microseconds since 1970.
    time: i64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredActor {
    name: Masked,
    agent: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredReply {
    by: StoredActor,
    text: Masked,
}

/// A ledger's entries, in a list for each state.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredEntries {
    open: Vec<StoredFinding>,
    dismissed: Vec<StoredFinding>,
    /// Fixed or withdrawn.
    resolved: Vec<StoredFinding>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredVerdict {
    decision: Decision,
    summary: Masked,
    suggestions: Vec<Masked>,
    pub findings: Vec<StoredFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fixed: Vec<FindingId>,
}

impl From<&Finding> for StoredFinding {
    fn from(finding: &Finding) -> Self {
        let finding = finding.clone();
        Self {
            id: finding.id,
            author: finding.author,
            severity: finding.severity,
            description: finding.description,
            file: finding.file,
            line: finding.line,
            end_line: finding.end_line,
            old_side: finding.old_side,
            quote: finding.quote,
            replacement: finding.replacement,
            outside_change: finding.outside_change,
            rejects: finding.rejects,
            repeated: finding.repeated,
            about_removal: finding.about_removal,
            file_was_shown: finding.file_was_shown,
            copies: finding.copies,
            dismissed: None,
            life: None,
        }
    }
}

impl From<StoredFinding> for Finding {
    fn from(stored: StoredFinding) -> Self {
        Self {
            id: stored.id,
            author: stored.author,
            severity: stored.severity,
            description: stored.description,
            file: stored.file,
            line: stored.line,
            end_line: stored.end_line,
            old_side: stored.old_side,
            quote: stored.quote,
            replacement: stored.replacement,
            outside_change: stored.outside_change,
            rejects: stored.rejects,
            repeated: stored.repeated,
            about_removal: stored.about_removal,
            file_was_shown: stored.file_was_shown,
            copies: stored.copies,
        }
    }
}

impl From<&Actor> for StoredActor {
    fn from(actor: &Actor) -> Self {
        Self {
            name: actor.name.clone(),
            agent: actor.is_agent,
        }
    }
}

impl From<StoredActor> for Actor {
    fn from(stored: StoredActor) -> Self {
        Self {
            name: stored.name,
            is_agent: stored.agent,
        }
    }
}

impl From<&Statement> for StoredReply {
    fn from(reply: &Statement) -> Self {
        Self {
            by: (&reply.by).into(),
            text: reply.text.clone(),
        }
    }
}

impl From<StoredReply> for Statement {
    fn from(stored: StoredReply) -> Self {
        Self {
            by: stored.by.into(),
            text: stored.text,
        }
    }
}

impl From<&LedgerEntry> for StoredFinding {
    fn from(entry: &LedgerEntry) -> Self {
        let seen = entry.seen.clone();
        let life = StoredLife {
            blocks: entry.blocks,
            inherited: entry.inherited,
            withdrawn: entry.state == FindingState::Withdrawn,
            dismissed_by: entry.dismissal().map(|reason| (&reason.by).into()),
            replies: convert(&entry.replies),
            base: seen.base,
            tree: seen.tree,
            paths: seen.paths,
            settings: seen.settings,
            time: seen.time.as_microsecond(),
        };
        Self {
            dismissed: entry.dismissal().map(|reason| reason.text.clone()),
            life: Some(life),
            ..Self::from(&entry.finding)
        }
    }
}

impl StoredFinding {
    fn into_entry(mut self, is_resolved: bool, surroundings: &Sighting) -> LedgerEntry {
        let life = self.life.take().unwrap_or_else(|| StoredLife {
            blocks: self.rejects,
            base: surroundings.base.clone(),
            tree: surroundings.tree.clone(),
            paths: match &self.file {
                Some(file) => vec![file.clone()],
                None => surroundings.paths.clone(),
            },
            settings: surroundings.settings.clone(),
            time: surroundings.time.as_microsecond(),
            ..StoredLife::default()
        });
        let state = match self.dismissed.take() {
            Some(text) => {
                let by = life.dismissed_by.unwrap_or_default().into();
                FindingState::Dismissed(Statement { by, text })
            }
            None if life.withdrawn => FindingState::Withdrawn,
            None if is_resolved => FindingState::Fixed,
            None => FindingState::Open,
        };
        LedgerEntry {
            finding: self.into(),
            state,
            blocks: life.blocks,
            inherited: life.inherited,
            replies: convert(life.replies),
            seen: Sighting {
                base: life.base,
                tree: life.tree,
                paths: life.paths,
                settings: life.settings,
                time: Timestamp::from_microsecond(life.time).unwrap_or_default(),
            },
        }
    }
}

impl StoredEntries {
    pub(crate) fn of(entries: &[LedgerEntry]) -> Self {
        let mut stored = Self::default();
        for entry in entries {
            let list = match entry.state {
                FindingState::Open => &mut stored.open,
                FindingState::Dismissed(_) => &mut stored.dismissed,
                FindingState::Fixed | FindingState::Withdrawn => &mut stored.resolved,
            };
            list.push(entry.into());
        }
        stored
    }

    /// A finding from before there were ledgers has no sighting, and gets that of `surroundings`.
    pub(crate) fn into_entries(self, surroundings: &Sighting) -> Vec<LedgerEntry> {
        let mut entries = Vec::new();
        for finding in self.open.into_iter().chain(self.dismissed) {
            entries.push(finding.into_entry(false, surroundings));
        }
        for finding in self.resolved {
            entries.push(finding.into_entry(true, surroundings));
        }
        entries
    }
}

impl From<&Verdict> for StoredVerdict {
    fn from(verdict: &Verdict) -> Self {
        Self {
            decision: verdict.decision,
            summary: verdict.summary.clone(),
            suggestions: verdict.suggestions.clone(),
            findings: convert(&verdict.findings),
            fixed: verdict.fixed.clone(),
        }
    }
}

impl From<StoredVerdict> for Verdict {
    fn from(stored: StoredVerdict) -> Self {
        Self {
            decision: stored.decision,
            summary: stored.summary,
            suggestions: stored.suggestions,
            findings: convert(stored.findings),
            fixed: stored.fixed,
        }
    }
}
