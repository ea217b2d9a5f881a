//! Fetches, merges and pushes the notes.

use std::collections::HashMap;

use super::branches;
use super::note::{Note, Standing};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::store::Store;

/// How often a push is tried while teammates keep getting there first.
const MAX_ATTEMPTS: usize = 10;

/// The id of each commit's note.
type NoteBlobs = HashMap<CommitId, String>;

/// How many notes went each way.
#[derive(Debug, Default)]
pub(crate) struct SyncReport {
    pub received: usize,
    pub sent: usize,
}

/// Leaves this clone and `remote`, which is a name or an address, with the same notes.
pub(crate) fn sync(repo: &Repo, store: &Store, remote: &str) -> Result<SyncReport> {
    let _lock = Lock::wait(&store.shared.join("locks/sync"))?;
    let mut report = SyncReport::default();
    let mut theirs = repo.remote_notes_tip(remote)?;
    branches::prepare_all(repo, store)?;
    let mut attempts = 1;
    loop {
        if theirs.is_some() && theirs != repo.notes_tip()? {
            let fetched = repo.fetch_notes(remote)?;
            report.received += merge(repo, &fetched)?;
            theirs = Some(fetched);
        }
        let ours = repo.notes_tip()?;
        if ours == theirs {
            return Ok(report);
        }
        let Err(failure) = repo.push_notes(remote) else {
            let (sent, known) = (
                blobs_at(repo, ours.as_ref())?,
                blobs_at(repo, theirs.as_ref())?,
            );
            report.sent = differing(&sent, &known).count();
            return Ok(report);
        };
        // If the remote's notes have not moved, it was no teammate's push that stopped ours.
        let latest = repo.remote_notes_tip(remote)?;
        if latest == theirs || attempts == MAX_ATTEMPTS {
            return Err(failure);
        }
        theirs = latest;
        attempts += 1;
    }
}

/// Merges fetched notes into ours, and returns how many of theirs were taken.
fn merge(repo: &Repo, their_tip: &CommitId) -> Result<usize> {
    let writer = repo.notes_writer()?;
    let theirs = repo.note_blobs(their_tip)?;
    let Some(our_tip) = repo.notes_tip()? else {
        writer.fast_forward(None, their_tip)?;
        return Ok(theirs.len());
    };
    let base_tip = repo.merge_base(&our_tip, their_tip)?.map(|base| base.id);
    if base_tip.as_ref() == Some(their_tip) {
        return Ok(0);
    }
    let ours = repo.note_blobs(&our_tip)?;
    let base = blobs_at(repo, base_tip.as_ref())?;

    let mut kept = Vec::new();
    let mut received = differing(&theirs, &ours).count();
    let mut disputed = Vec::new();
    let mut disputed_blobs = Vec::new();
    for (commit, our_blob) in differing(&ours, &theirs) {
        match theirs.get(commit) {
            None => kept.push((commit.clone(), our_blob.clone())),
            Some(their_blob) => {
                disputed.push(commit);
                disputed_blobs.extend([our_blob.as_str(), their_blob.as_str()]);
            }
        }
    }
    let texts = repo.note_texts(&disputed_blobs)?;
    for (commit, [our_text, their_text]) in disputed.into_iter().zip(texts.as_chunks().0) {
        let we_changed_it = base.get(commit) != ours.get(commit);
        let (our_rank, their_rank) = (rank(our_text, commit), rank(their_text, commit));
        if our_rank > their_rank || (our_rank == their_rank && we_changed_it) {
            kept.push((commit.clone(), ours[commit].clone()));
            received -= 1;
        }
    }

    if kept.is_empty() && base_tip.as_ref() == Some(&our_tip) {
        writer.fast_forward(Some(&our_tip), their_tip)?;
    } else {
        writer.merge(their_tip.clone(), our_tip, &kept)?;
    }
    Ok(received)
}

/// Of two notes on one commit, a settled review wins over a rejection, and that over no review.
fn rank(text: &str, commit: &CommitId) -> u8 {
    match Note::parse(text, commit).map(|note| note.standing()) {
        None => 0,
        Some(Standing::Unreviewed) => 1,
        Some(Standing::Rejected) => 2,
        Some(_) => 3,
    }
}

fn blobs_at(repo: &Repo, tip: Option<&CommitId>) -> Result<NoteBlobs> {
    match tip {
        Some(tip) => repo.note_blobs(tip),
        None => Ok(NoteBlobs::new()),
    }
}

/// The notes of `these` that `others` lacks, or has with another text.
fn differing<'b>(
    these: &'b NoteBlobs,
    others: &'b NoteBlobs,
) -> impl Iterator<Item = (&'b CommitId, &'b String)> {
    these
        .iter()
        .filter(|(commit, blob)| others.get(*commit) != Some(*blob))
}
