//! `state.json` on disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::{StoredEntries, StoredVerdict};
use super::record::StoredExpense;
use super::{FORMAT_VERSION, StoredScope, convert};
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::Layer;
use crate::ledger::Sighting;
use crate::masked::Masked;
use crate::pi::session::Checkpoint;
use crate::record::Scope;
use crate::store::state::{Cycle, Part, ShownPiece, WorktreeState};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredState {
    version: u32,
    cycles: Vec<StoredCycle>,
    hook_flags: Layer,
    #[serde(default)]
    hook_setup: Option<String>,
    windows: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredCycle {
    scope: StoredScope,
    onto: TreeId,
    settings: String,
    tree: TreeId,
    amends: Option<CommitId>,
    paths: Vec<Masked>,
    arguments: Layer,
    round: u32,
    rejections: u32,
    /// Before there were ledgers, findings were kept here. The store moves them over.
    #[serde(flatten)]
    findings: StoredEntries,
    parts: Vec<StoredPart>,
    record: Option<String>,
    #[serde(default)]
    expenses: Vec<StoredExpense>,
}

#[derive(Serialize, Deserialize)]
struct StoredPart {
    base: TreeId,
    tree: TreeId,
    amends: Option<CommitId>,
    guidelines: String,
    shown: Vec<StoredPiece>,
    #[serde(default)]
    asked_about: Vec<FindingId>,
    verdict: StoredVerdict,
    model: Masked,
    session: Option<Checkpoint>,
}

#[derive(Serialize, Deserialize)]
struct StoredPiece {
    path: Masked,
    digest: String,
    whole: bool,
}

impl From<&WorktreeState> for StoredState {
    fn from(state: &WorktreeState) -> Self {
        Self {
            version: FORMAT_VERSION,
            cycles: convert(state.cycles.clone()),
            hook_flags: state.hook_flags.clone(),
            hook_setup: state.hook_setup.clone(),
            windows: state.windows.clone(),
        }
    }
}

impl From<StoredState> for WorktreeState {
    fn from(stored: StoredState) -> Self {
        let mut state = Self {
            hook_flags: stored.hook_flags,
            hook_setup: stored.hook_setup,
            windows: stored.windows,
            ..Self::default()
        };
        for mut stored in stored.cycles {
            let findings = std::mem::take(&mut stored.findings);
            let cycle = Cycle::from(stored);
            let surroundings = Sighting {
                base: cycle.onto.clone(),
                tree: cycle.tree.clone(),
                paths: cycle.paths.clone(),
                settings: cycle.settings.clone(),
                ..Sighting::default()
            };
            for entry in findings.into_entries(&surroundings) {
                state.findings_to_move.push((cycle.scope.clone(), entry));
            }
            state.cycles.push(cycle);
        }
        state
    }
}

impl From<Cycle> for StoredCycle {
    fn from(cycle: Cycle) -> Self {
        Self {
            scope: (&cycle.scope).into(),
            onto: cycle.onto,
            settings: cycle.settings,
            tree: cycle.tree,
            amends: cycle.amends,
            paths: cycle.paths,
            arguments: cycle.arguments,
            round: cycle.round,
            rejections: cycle.rejections,
            findings: StoredEntries::default(),
            parts: convert(cycle.parts),
            record: cycle.record,
            expenses: convert(cycle.expenses),
        }
    }
}

impl From<StoredCycle> for Cycle {
    fn from(stored: StoredCycle) -> Self {
        Self {
            scope: Scope::from(stored.scope),
            onto: stored.onto,
            settings: stored.settings,
            tree: stored.tree,
            amends: stored.amends,
            paths: stored.paths,
            arguments: stored.arguments,
            round: stored.round,
            rejections: stored.rejections,
            parts: convert(stored.parts),
            record: stored.record,
            expenses: convert(stored.expenses),
        }
    }
}

impl From<Part> for StoredPart {
    fn from(part: Part) -> Self {
        Self {
            base: part.base,
            tree: part.tree,
            amends: part.amends,
            guidelines: part.guidelines,
            shown: convert(part.shown),
            asked_about: part.asked_about,
            verdict: (&part.verdict).into(),
            model: part.model,
            session: part.session,
        }
    }
}

impl From<StoredPart> for Part {
    fn from(stored: StoredPart) -> Self {
        Self {
            base: stored.base,
            tree: stored.tree,
            amends: stored.amends,
            guidelines: stored.guidelines,
            shown: convert(stored.shown),
            asked_about: stored.asked_about,
            verdict: stored.verdict.into(),
            model: stored.model,
            session: stored.session,
        }
    }
}

impl From<ShownPiece> for StoredPiece {
    fn from(
        ShownPiece {
            path,
            digest,
            whole,
        }: ShownPiece,
    ) -> Self {
        Self {
            path,
            digest,
            whole,
        }
    }
}

impl From<StoredPiece> for ShownPiece {
    fn from(
        StoredPiece {
            path,
            digest,
            whole,
        }: StoredPiece,
    ) -> Self {
        Self {
            path,
            digest,
            whole,
        }
    }
}
