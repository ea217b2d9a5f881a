//! The shapes of format 1's files, and what each means in today's terms.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::{Layer, Reviewer};
use crate::masked::Masked;
use crate::record::{
    Act, Actor, Effort, Ending, Extent, Gaps, Record, ReviewedChange, Ruling, Statement, Subject,
};
use crate::verdict::{Author, Finding, Verdict};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum OldScope {
    Branch(String),
    Target(String),
}

#[derive(Deserialize)]
pub(super) struct OldRecord {
    pub title: Masked,
    pub scope: OldScope,
    /// `reset` took this away, and a review with a part missing never had one.
    pub key: Option<String>,
    pub base: TreeId,
    pub onto: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    pub resolution: bool,
    pub status: String,
    pub verdict: Option<Verdict>,
    pub by_person: bool,
    #[serde(flatten)]
    pub entries: OldEntries,
    #[serde(flatten)]
    pub gaps: Gaps,
    #[serde(flatten)]
    pub effort: Effort,
    /// Version 0.1 wrote none.
    #[serde(default)]
    pub step: OldStep,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OldStep {
    pub branch: Option<String>,
    pub settings: String,
    pub of_range: bool,
    pub provisional: bool,
    pub combined_from: usize,
    #[serde(flatten)]
    pub gaps: Gaps,
    #[serde(flatten)]
    pub effort: Effort,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OldEntries {
    pub open: Vec<OldEntry>,
    pub dismissed: Vec<OldEntry>,
    pub resolved: Vec<OldEntry>,
}

#[derive(Deserialize)]
pub(super) struct OldEntry {
    #[serde(flatten)]
    pub finding: Finding,
    pub dismissed: Option<Masked>,
    /// Version 0.1 wrote none.
    #[serde(default)]
    pub life: OldLife,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OldLife {
    pub withdrawn: bool,
    pub inherited: bool,
    pub dismissed_by: Option<OldActor>,
    pub replies: Vec<OldReply>,
    pub base: TreeId,
    pub tree: TreeId,
    /// In microseconds since 1970.
    pub time: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OldActor {
    pub name: Masked,
    pub agent: bool,
}

#[derive(Deserialize)]
pub(super) struct OldReply {
    pub by: OldActor,
    pub text: Masked,
}

#[derive(Deserialize)]
pub(super) struct OldLedger {
    pub name: String,
    #[serde(flatten)]
    pub entries: OldEntries,
    pub arguments: Layer,
    pub unannounced: Vec<FindingId>,
}

#[derive(Deserialize)]
pub(super) struct OldState {
    pub cycles: Vec<OldCycle>,
    pub hook_flags: Layer,
    pub hook_setup: Option<String>,
    pub windows: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
pub(super) struct OldCycle {
    pub tree: TreeId,
    pub arguments: Layer,
    pub record: Option<String>,
    /// Version 0.1 kept its findings here.
    #[serde(flatten)]
    pub entries: OldEntries,
}

#[derive(Deserialize)]
pub(super) struct OldQueue {
    pub waiting: Vec<OldWaiting>,
    pub failure: Option<Masked>,
}

#[derive(Deserialize)]
pub(super) struct OldWaiting {
    pub tree: TreeId,
    pub arguments: Layer,
}

#[derive(Deserialize)]
pub(super) struct OldRewrites {
    pub rewrites: Vec<OldRewrite>,
}

#[derive(Deserialize)]
pub(super) struct OldRewrite {
    pub old: CommitId,
    pub new: CommitId,
}

impl OldRecord {
    pub(super) fn converted(&self, time: Timestamp, arguments: Layer) -> Record {
        let mut verdict = self.verdict.clone();
        if let Some(verdict) = &mut verdict {
            for finding in &mut verdict.findings {
                finding.tree = self.tree.clone();
                let mut entries = self.entries.all();
                finding.inherited =
                    entries.any(|it| it.finding.id == finding.id && it.life.inherited);
            }
            for entry in &self.entries.dismissed {
                if verdict.findings.iter().all(|it| it.id != entry.finding.id) {
                    verdict.findings.push(entry.placed(&self.tree));
                }
            }
        }
        let rulings = self.rulings();
        let mut shown: Vec<FindingId> = rulings.iter().map(|it| it.finding.id.clone()).collect();
        shown.extend(self.entries.open.iter().map(|it| it.finding.id.clone()));
        let (step_gaps, step_effort) = (self.step.gaps.clone(), self.step.effort.clone());
        Record {
            time,
            subject: self.subject(),
            change: ReviewedChange {
                title: self.title.clone(),
                branch: match &self.scope {
                    OldScope::Branch(name) => Masked::line(name),
                    OldScope::Target(_) => Masked::default(),
                },
                base: self.base.clone(),
                onto: self.onto.clone(),
                tree: self.tree.clone(),
                amends: self.amends.clone(),
                merged: if self.resolution {
                    vec![self.onto.clone()]
                } else {
                    Vec::new()
                },
                ..ReviewedChange::default()
            },
            extent: match self.key {
                None => Extent::Partial,
                Some(_) if self.step.provisional => Extent::AwaitsPerson,
                Some(_) => Extent::Whole,
            },
            reviewer: match (self.by_person, &self.effort.model) {
                (false, _) => Reviewer::Ai,
                (true, None) => Reviewer::Human,
                (true, Some(_)) => Reviewer::Both,
            },
            settings: self.step.settings.clone(),
            arguments,
            verdict,
            shown,
            rulings,
            earlier_round: None,
            gaps: Gaps {
                summarised: step_gaps.summarised,
                weakened: step_gaps.weakened,
                ..self.gaps.clone()
            },
            effort: Effort {
                expenses: step_effort.expenses,
                ..self.effort.clone()
            },
        }
    }

    fn subject(&self) -> Subject {
        let OldScope::Target(target) = &self.scope else {
            return Subject::Commit;
        };
        match target.split_once(' ').unwrap_or((target, "")) {
            ("worktree", _) => Subject::Worktree,
            ("turn", _) => Subject::Turn,
            ("patch", _) => Subject::Patch,
            ("file", _) => Subject::Proposal,
            ("thread", name) => Subject::Edit(name.to_string()),
            _ if self.step.of_range || self.step.branch.is_none() => Subject::Range,
            _ => Subject::Push,
        }
    }

    fn rulings(&self) -> Vec<Ruling> {
        let mut rulings = Vec::new();
        for entry in &self.entries.resolved {
            let ending = if entry.life.withdrawn {
                Ending::Withdrawn
            } else {
                Ending::Fixed
            };
            rulings.push(old_ruling(entry.finding.clone(), ending));
        }
        if self.by_person && self.status == "approved" {
            for finding in self.verdict.iter().flat_map(|verdict| &verdict.findings) {
                rulings.push(old_ruling(finding.clone(), Ending::Overruled));
            }
        }
        rulings
    }
}

pub(super) fn old_ruling(finding: Finding, ending: Ending) -> Ruling {
    Ruling {
        finding,
        ending,
        lines_changed: false,
        was_behind: true,
    }
}

impl OldEntries {
    pub(super) fn all(&self) -> impl Iterator<Item = &OldEntry> {
        self.open
            .iter()
            .chain(&self.dismissed)
            .chain(&self.resolved)
    }
}

impl OldEntry {
    /// The finding, in the tree in which it was last seen or else in `tree`.
    pub(super) fn placed(&self, tree: &TreeId) -> Finding {
        let tree = if self.life.tree.is_empty() {
            tree
        } else {
            &self.life.tree
        };
        Finding {
            tree: tree.clone(),
            ..self.finding.clone()
        }
    }

    pub(super) fn statements(&self) -> Vec<Statement> {
        let nobody = OldActor::default();
        let mut said = Vec::new();
        for reply in &self.life.replies {
            said.push((Act::Replied, &reply.by, reply.text.clone()));
        }
        if let Some(reason) = &self.dismissed {
            let by = self.life.dismissed_by.as_ref().unwrap_or(&nobody);
            said.push((Act::Dismissed, by, reason.clone()));
        } else if self.life.withdrawn && self.finding.author == Author::Model {
            said.push((Act::Withdrew, &nobody, Masked::default()));
        }
        let mut statements = Vec::new();
        for (act, by, text) in said {
            let by = Actor {
                name: by.name.clone(),
                is_agent: by.agent,
            };
            let time = nanos_after(self.life.time(), statements.len());
            statements.push(Statement {
                act,
                by,
                text,
                time,
            });
        }
        statements
    }
}

impl OldLife {
    pub(super) fn time(&self) -> Timestamp {
        Timestamp::from_microsecond(self.time).unwrap_or_default()
    }
}

/// The old times have microseconds, so these keep an order without meeting any of them.
pub(super) fn nanos_after(time: Timestamp, nanos: usize) -> Timestamp {
    let later = time.checked_add(SignedDuration::from_nanos(nanos as i64));
    later.unwrap_or(time)
}
