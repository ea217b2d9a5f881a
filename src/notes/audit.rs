//! Each commit's standing, and what a strict audit has against it.

use std::collections::HashSet;

use serde::Serialize;

use super::history::{self, NotedCommit};
use super::note::{Note, Standing};
use super::wording::{DISMISSED, NOT_REVIEWED, WEAKENED, WITHDRAWN};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::masked::Masked;
use crate::store::Store;
use crate::verdict::Severity;

#[derive(Serialize)]
pub(crate) struct Audited {
    pub commit: CommitId,
    pub subject: Masked,
    pub status: Standing,
    /// The commit whose review this one took over in a rebase, a cherry-pick or a forge's merge.
    pub carried_from: Option<Masked>,
    pub dismissed: Vec<Masked>,
    /// The files that were left out.
    pub unreviewed: Vec<Masked>,
    pub withdrawn: Vec<Masked>,
    pub weakened: Vec<Masked>,
    pub objections: Vec<Objection>,
}

/// A reason for which `--strict` fails a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Objection {
    CriticalDismissed,
    DismissedByAgent,
    Waived,
    Weakened,
}

impl Audited {
    pub(crate) fn fails(&self, strict: bool) -> bool {
        !self.status.is_fine() || (strict && !self.objections.is_empty())
    }
}

/// `range` is `A..B`, `A...B`, or one revision for all history up to it. Newest first.
pub(crate) fn audit(repo: &Repo, store: &Store, range: &str) -> Result<Vec<Audited>> {
    let commits = history::read(repo, store, &[&repo.revisions(range)?.to_argument()])?;
    Ok(commits.into_iter().map(audited).collect())
}

fn audited(commit: NotedCommit) -> Audited {
    let notes = &commit.notes;
    let made_from = commit.made_from.as_deref();
    let carried_from = made_from.or_else(|| notes.first()?.carried_from());
    Audited {
        subject: Masked::line(&commit.subject),
        status: commit.standing,
        carried_from: carried_from.map(Masked::line),
        dismissed: headlines(notes, DISMISSED),
        unreviewed: headlines(notes, NOT_REVIEWED),
        withdrawn: headlines(notes, WITHDRAWN),
        weakened: headlines(notes, WEAKENED),
        objections: objections(notes),
        commit: commit.id,
    }
}

fn headlines(notes: &[Note], heading: &str) -> Vec<Masked> {
    let mut known = HashSet::new();
    let mut headlines = Vec::new();
    for item in notes.iter().flat_map(|note| note.section(heading)) {
        if known.insert(item.headline) {
            headlines.push(Masked::line(item.headline));
        }
    }
    headlines
}

fn objections(notes: &[Note]) -> Vec<Objection> {
    let mut objections = Vec::new();
    for note in notes {
        for dismissal in note.section(DISMISSED) {
            if dismissal.severity() == Severity::Critical {
                objections.push(Objection::CriticalDismissed);
            }
            if dismissal.is_dismissed_by_agent() {
                objections.push(Objection::DismissedByAgent);
            }
        }
        if note.standing() == Standing::Waived {
            objections.push(Objection::Waived);
        }
        if !note.section(WEAKENED).is_empty() {
            objections.push(Objection::Weakened);
        }
    }
    objections.sort_unstable();
    objections.dedup();
    objections
}
