//! Finds the rejected commits whose blocking findings were all fixed by later commits.
//!
//! The fix must be in the history, so dropping the commit that made it brings the rejection back.

use std::collections::{HashMap, HashSet};

use super::{History, NotedCommit};
use crate::base::error::Result;
use crate::base::ids::FindingId;
use crate::git::Repo;
use crate::notes::note::{Note, NoteStatus};

/// The status of one commit that stands for all of these notes, which come oldest first.
pub(crate) fn status_of(notes: &[Note]) -> NoteStatus {
    let mut worst = None;
    for (position, note) in notes.iter().enumerate() {
        let mut status = note.status();
        if status == NoteStatus::Rejected
            && unfixed(note, &notes[position + 1..]) == Some(Vec::new())
        {
            status = NoteStatus::Go;
        }
        worst = worst.max(Some(status));
    }
    worst.unwrap_or(NoteStatus::Unreviewed)
}

pub(crate) fn mark_fixed_later(
    repo: &Repo,
    history: &mut History,
    returned: &[FindingId],
) -> Result<()> {
    if !history.commits.iter().any(is_rejected) {
        return Ok(());
    }
    let mut fixes = fixes_by_finding(&history.commits);
    for id in returned {
        fixes.remove(id.as_str());
    }
    mark(history, &fixes);
    if !history.commits.iter().any(is_rejected) || repo.commit("HEAD")?.is_none() {
        return Ok(());
    }
    // The range may stop short of the fix. What has been built on its newest commit counts too.
    let after = format!("{}..HEAD", history.commits[0].id);
    let later = History::new(repo.log(&["--ancestry-path", &after])?);
    for id in fixes_by_finding(&later.commits).into_keys() {
        fixes.entry(id).or_default().push(0);
    }
    mark(history, &fixes);
    Ok(())
}

fn is_rejected(commit: &NotedCommit) -> bool {
    commit.status == NoteStatus::Rejected
}

/// For each finding, the positions of the commits that fixed it.
fn fixes_by_finding(commits: &[NotedCommit]) -> HashMap<String, Vec<usize>> {
    let mut fixes: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, commit) in commits.iter().enumerate() {
        for id in commit.notes.iter().flat_map(fixed_ids) {
            fixes.entry(id.to_string()).or_default().push(position);
        }
    }
    fixes
}

fn mark(history: &mut History, fixes: &HashMap<String, Vec<usize>>) {
    for position in 0..history.commits.len() {
        if is_rejected(&history.commits[position]) && is_fixed(history, position, fixes) {
            history.commits[position].status = NoteStatus::FixedLater;
        }
    }
}

fn is_fixed(history: &History, position: usize, fixes: &HashMap<String, Vec<usize>>) -> bool {
    let notes = &history.commits[position].notes;
    for (at, note) in notes.iter().enumerate() {
        if note.status() != NoteStatus::Rejected {
            continue;
        }
        let Some(open) = unfixed(note, &notes[at + 1..]) else {
            return false;
        };
        for id in open {
            let mut fixers = fixes.get(id).into_iter().flatten().rev();
            // The fix can also be on the other side of a merge, or have a teammate's note.
            let mut threads = note.threads().filter(|it| it.finding.id.as_str() == id);
            let closer = threads.find_map(|thread| thread.closed_in.as_ref());
            if closer.is_none_or(|commit| history.get(commit).is_none())
                && !fixers.any(|&fixer| descends_from(history, fixer, position))
            {
                return false;
            }
        }
    }
    true
}

/// The blocking findings of a rejection that none of the `later` notes has as fixed. `None` if the
/// note does not say which findings block.
fn unfixed<'n>(rejection: &'n Note, later: &[Note]) -> Option<Vec<&'n str>> {
    let blocking = rejection
        .now
        .account
        .blocking()
        .map(|finding| finding.id.as_str());
    let mut ids: Vec<&str> = blocking.collect();
    if ids.is_empty() {
        return None;
    }
    let fixed: HashSet<&str> = later.iter().flat_map(fixed_ids).collect();
    ids.retain(|id| !fixed.contains(id));
    Some(ids)
}

/// What a commit's earlier version fixed may be back, but an old note does not tell the two apart.
fn fixed_ids(note: &Note) -> Vec<&str> {
    let mut threads = Vec::from_iter(&note.now.account.threads);
    if note.old_words.is_some() {
        threads.extend(&note.now.account.earlier_catches);
    }
    threads.retain(|thread| thread.closed.is_some());
    threads
        .iter()
        .map(|thread| thread.finding.id.as_str())
        .collect()
}

/// Whether the commit at one position is the commit at the other, or was built on it.
fn descends_from(history: &History, descendant: usize, ancestor: usize) -> bool {
    let mut visited = HashSet::new();
    let mut to_visit = vec![descendant];
    while let Some(position) = to_visit.pop() {
        if position == ancestor {
            return true;
        }
        // Parents come later in the list, so there is no way back from beyond the ancestor.
        if position < ancestor && visited.insert(position) {
            let parents = &history.commits[position].parents;
            to_visit.extend(
                parents
                    .iter()
                    .filter_map(|parent| history.positions.get(parent)),
            );
        }
    }
    false
}
