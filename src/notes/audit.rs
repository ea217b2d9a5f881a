//! Each commit's status, and what a strict audit has against it.

use serde::Serialize;

use super::history::{self, NotedCommit};
use super::note::{Note, NoteStatus};
use super::text;
use crate::account::{FindingState, Thread, add_new};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::UserLayers;
use crate::git::Repo;
use crate::masked::Masked;
use crate::store::Store;
use crate::verdict::Severity;

#[derive(Serialize)]
pub(crate) struct Audited {
    pub commit: CommitId,
    pub subject: Masked,
    pub status: NoteStatus,
    /// The commit whose review this one took over in a rebase, a cherry-pick or a forge's merge.
    pub carried_from: Option<CommitId>,
    pub dismissed: Vec<Masked>,
    /// The files that were left out.
    pub unreviewed: Vec<Masked>,
    pub withdrawn: Vec<Masked>,
    /// The findings of `dismissed` and `withdrawn`, each with its line there.
    #[serde(skip)]
    pub set_aside: Vec<(Thread, Masked)>,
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
pub(crate) fn audit(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    range: &str,
) -> Result<Vec<Audited>> {
    let commits = history::read(repo, store, user, &[&repo.revisions(range)?.to_argument()])?;
    Ok(commits.into_iter().map(audited).collect())
}

fn audited(commit: NotedCommit) -> Audited {
    let notes = &commit.notes;
    let mut audited = Audited {
        subject: Masked::line(&commit.subject),
        status: commit.status,
        carried_from: commit
            .made_from
            .or_else(|| notes.first()?.carried_from.clone()),
        dismissed: Vec::new(),
        unreviewed: Vec::new(),
        withdrawn: Vec::new(),
        set_aside: Vec::new(),
        weakened: Vec::new(),
        objections: objections(notes),
        commit: commit.id,
    };
    for account in notes.iter().map(|note| &note.now.account) {
        let headlines = |state| Vec::from_iter(account.in_state(state).map(text::headline));
        let files = Vec::from_iter(account.gaps.unreviewed.iter().map(text::file_with_reason));
        add_new(&mut audited.dismissed, &headlines(FindingState::Dismissed));
        add_new(&mut audited.withdrawn, &headlines(FindingState::Withdrawn));
        for state in [FindingState::Dismissed, FindingState::Withdrawn] {
            let with_line = |thread: &Thread| (thread.clone(), text::headline(thread));
            audited
                .set_aside
                .extend(account.in_state(state).map(with_line));
        }
        add_new(&mut audited.unreviewed, &files);
        add_new(&mut audited.weakened, &account.gaps.weakened);
    }
    audited
}

fn objections(notes: &[Note]) -> Vec<Objection> {
    let mut objections = Vec::new();
    for note in notes {
        for thread in note.now.account.in_state(FindingState::Dismissed) {
            if thread.finding.severity == Severity::Critical {
                objections.push(Objection::CriticalDismissed);
            }
            if thread.dismissal().is_some_and(|reason| reason.by.is_agent) {
                objections.push(Objection::DismissedByAgent);
            }
        }
        if note.status() == NoteStatus::Waived {
            objections.push(Objection::Waived);
        }
        if !note.now.account.gaps.weakened.is_empty() {
            objections.push(Objection::Weakened);
        }
    }
    objections.sort_unstable();
    objections.dedup();
    objections
}
