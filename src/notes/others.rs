//! What notes tell of other people's commits. It is shown, and it neither covers nor blocks.

use super::note::Note;
use super::text;
use crate::account::{FindingState, Thread};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked;
use crate::masked::Masked;
use crate::standing::Standing;
use crate::standing::history::{MAX_COMMITS, TRUNKS};
use crate::store::log::Log;

/// The findings in these commits' notes that are not fixed, and that the log does not tell of in
/// the same way. Each is one line, with its rating and its fate. The closed ones come first.
pub(crate) fn claims(repo: &Repo, commits: &[Commit], log: &Log) -> Result<Vec<Masked>> {
    let mut threads = Vec::<Thread>::new();
    for commit in commits {
        let note = Note::read(repo, &commit.id)?.unwrap_or_default();
        take_in(&mut threads, note);
    }
    threads.sort_by_key(|thread| (thread.is_open(), thread.finding.severity));

    let mut claims = Vec::new();
    for thread in &threads {
        let id = &thread.finding.id;
        let (fate, is_known) = match thread.state() {
            FindingState::Fixed => continue,
            FindingState::Dismissed => {
                let mut disputes = log.disputes().iter();
                ("Dismissed", disputes.any(|it| it.finding.id == *id))
            }
            FindingState::Withdrawn => ("Withdrawn by the reviewer", log.has_raised(id)),
            FindingState::Overruled => ("Overruled by a person", log.has_raised(id)),
            FindingState::Open if thread.blocks() => ("Blocked", log.has_raised(id)),
            FindingState::Open => ("Did not block", log.has_raised(id)),
        };
        if !is_known {
            claims.push(masked!("{}: {}", fate, text::headline(thread)));
        }
    }
    Ok(claims)
}

/// Adds a note's findings to those of the notes before it. The later note has the word.
fn take_in(threads: &mut Vec<Thread>, note: Note) {
    for thread in note.now.account.threads {
        if !thread.finding.inherited || !thread.is_open() {
            threads.retain(|known| known.finding.id != thread.finding.id);
            threads.push(thread);
        }
    }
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
        take_in(&mut open, note);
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
