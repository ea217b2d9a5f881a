//! What notes tell of other people's commits. It is shown, and it neither covers nor blocks.

use super::note::Note;
use super::text;
use crate::account::{FindingState, Thread, add_new};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked::Masked;
use crate::standing::Standing;
use crate::standing::history::{MAX_COMMITS, TRUNKS};
use crate::store::log::Log;

/// The dismissals that these commits' notes tell of and that were not made here, with the reasons.
pub(crate) fn claimed_dismissals(
    repo: &Repo,
    commits: &[Commit],
    log: &Log,
) -> Result<Vec<Masked>> {
    let mut claimed = Vec::new();
    for commit in commits {
        let note = Note::read(repo, &commit.id)?.unwrap_or_default();
        for thread in note.now.account.in_state(FindingState::Dismissed) {
            if log
                .disputes()
                .iter()
                .all(|it| it.finding.id != thread.finding.id)
            {
                add_new(&mut claimed, &[text::headline(thread)]);
            }
        }
    }
    Ok(claimed)
}

/// The findings that the notes of a branch have as open, and that no review here has raised.
pub(crate) fn open_in_others(standing: &Standing, tip: &CommitId) -> Result<Vec<Thread>> {
    let (repo, mut open) = (standing.repo, Vec::<Thread>::new());
    if repo.notes_tip()?.is_none() {
        return Ok(open);
    }
    let limit = format!("--max-count={MAX_COMMITS}");
    for logged in repo
        .log(&[&[&limit, tip.as_str(), "--not"], &TRUNKS[..]].concat())?
        .iter()
        .rev()
    {
        let note = Note::parse(&logged.note, &logged.id).unwrap_or_default();
        for thread in note
            .now
            .account
            .threads
            .into_iter()
            .filter(|it| !it.finding.inherited || !it.is_open())
        {
            open.retain(|known| known.finding.id != thread.finding.id);
            open.push(thread);
        }
    }
    let tree = repo.require_commit(tip)?.tree;
    open.retain(|thread| !standing.log().has_raised(&thread.finding.id));
    for thread in &mut open {
        let (finding, rest) = (thread.finding.clone(), &standing.findings);
        thread.add_statements(&rest.thread_of(&finding)?.statements);
        thread.finding = rest.positions.carry(&finding, &tree)?.0;
    }
    open.retain(Thread::is_open);
    open.sort_by_key(|thread| thread.finding.severity);
    Ok(open)
}
