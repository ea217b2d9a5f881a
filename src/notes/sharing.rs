//! Fetches, merges and pushes the notes, and takes teammates' disputes into the log.

use std::collections::HashMap;
use std::fs;

use super::note::Note;
use super::{describe_branches, update};
use crate::base::error::Result;
use crate::base::files::{self, Lock};
use crate::base::ids::{self, CommitId};
use crate::config::UserLayers;
use crate::git::Repo;
use crate::record::Dispute;
use crate::store::Store;
use crate::store::log::Fact;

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

/// Leaves this clone and `remote`, which is a name or an address, with the same notes. A push that
/// goes through shows that the remote had nothing new, so usually one connection is enough.
pub(crate) fn sync(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    remote: &str,
) -> Result<SyncReport> {
    let _lock = Lock::wait(&store.shared.join("locks/sync"))?;
    prepare(repo, store, user)?;
    let mut report = SyncReport::default();
    let (mut theirs, mut attempts) = (None, 0);
    loop {
        let ours = repo.notes_tip()?;
        let mut failure = None;
        if ours.is_some() {
            match repo.push_notes(remote) {
                Ok(before) if before == ours => return Ok(report),
                Ok(before) => {
                    let (sent, known) = (
                        blobs_at(repo, ours.as_ref())?,
                        blobs_at(repo, before.as_ref())?,
                    );
                    report.sent = differing(&sent, &known).count();
                    return Ok(report);
                }
                Err(error) => failure = Some(error),
            }
        }
        // If the remote's notes have not moved, it was no teammate's push that stopped ours.
        let latest = repo.fetch_notes(remote)?;
        let (Some(tip), true) = (&latest, latest != theirs && attempts < MAX_ATTEMPTS) else {
            return failure.map_or(Ok(report), Err);
        };
        report.received += merge(repo, store, tip)?;
        prepare(repo, store, user)?;
        if repo.notes_tip()? == latest {
            return Ok(report);
        }
        (theirs, attempts) = (latest, attempts + 1);
    }
}

/// Brings the notes of every branch up to date, unless nothing has happened since the last time.
fn prepare(repo: &Repo, store: &Store, user: &UserLayers) -> Result<()> {
    let branches = repo.branch_tips()?;
    let mut tips = Vec::from_iter(repo.commit("HEAD")?.map(|head| head.id));
    tips.extend(branches.iter().map(|(_, tip)| tip.clone()));
    tips.sort_unstable();
    tips.dedup();
    let (stamp_file, log_size) = (store.scratch("notes-prepared"), store.log()?.size());
    let stamp = || -> Result<String> {
        Ok(ids::digest([format!(
            "{tips:?} {:?} {log_size}",
            repo.notes_tip()?
        )]))
    };
    if fs::read_to_string(&stamp_file).ok() == Some(stamp()?) {
        return Ok(());
    }
    update(repo, store, user, &tips)?;
    describe_branches(repo, &tips)?;
    files::write_atomic(&stamp_file, stamp()?)
}

/// Merges fetched notes into ours, and returns how many of ours have changed by that.
fn merge(repo: &Repo, store: &Store, their_tip: &CommitId) -> Result<usize> {
    let writer = repo.notes_writer()?;
    let our_tip = repo.notes_tip()?;
    let mut base_tip = None;
    if let Some(our_tip) = &our_tip {
        base_tip = repo.merge_base(our_tip, their_tip)?.map(|base| base.id);
    }
    if base_tip.as_ref() == Some(their_tip) {
        return Ok(0);
    }
    let (theirs, ours) = (
        repo.note_blobs(their_tip)?,
        blobs_at(repo, our_tip.as_ref())?,
    );
    let base = blobs_at(repo, base_tip.as_ref())?;
    let (commits, blobs): (Vec<&CommitId>, Vec<&str>) = differing(&theirs, &ours)
        .map(|(commit, blob)| (commit, blob.as_str()))
        .unzip();

    let mut kept = Vec::from_iter(
        ours.clone()
            .into_iter()
            .filter(|(commit, _)| !theirs.contains_key(commit)),
    );
    let (mut merged, mut disputes, mut received) = (Vec::new(), Vec::new(), commits.len());
    for (commit, text) in commits.into_iter().zip(repo.note_texts(&blobs)?) {
        let their_note = Note::parse(&text, commit).unwrap_or_default();
        disputes.extend(disputes_in(&their_note));
        let Some(our_note) = Note::read(repo, commit)? else {
            continue;
        };
        let both = if base.get(commit) == ours.get(commit) {
            their_note.clone().merged_with(our_note.clone())
        } else {
            our_note.clone().merged_with(their_note.clone())
        };
        if both == our_note && both != their_note {
            kept.push((commit.clone(), ours[commit].clone()));
            received -= 1;
        } else if both != their_note {
            merged.push((commit.clone(), both.render(commit)));
        }
    }
    log_disputes(store, disputes)?;
    match our_tip {
        Some(our_tip)
            if base_tip.as_ref() != Some(&our_tip) || !kept.is_empty() || !merged.is_empty() =>
        {
            writer.merge(their_tip.clone(), our_tip, &merged, &kept)?;
        }
        _ => writer.fast_forward(our_tip.as_ref(), their_tip)?,
    }
    Ok(received)
}

fn disputes_in(note: &Note) -> Vec<Dispute> {
    let mut disputes = Vec::new();
    for thread in note
        .now
        .account
        .threads
        .iter()
        .filter(|it| it.closed.is_none())
    {
        for statement in &thread.statements {
            disputes.push(Dispute {
                is_from_note: true,
                ..Dispute::new(thread.finding.clone(), statement.clone())
            });
        }
    }
    disputes
}

fn log_disputes(store: &Store, disputes: Vec<Dispute>) -> Result<()> {
    if disputes.is_empty() {
        return Ok(());
    }
    store.create()?;
    let mut writer = store.log_writer()?;
    let key = |dispute: &Dispute| {
        (
            dispute.finding.id.clone(),
            dispute.statement.time,
            dispute.statement.text.clone(),
        )
    };
    let mut known: std::collections::HashSet<_> = writer.log.disputes().iter().map(key).collect();
    let new = disputes
        .into_iter()
        .filter(|dispute| known.insert(key(dispute)));
    writer.append(
        new.map(|dispute| Fact::Dispute(Box::new(dispute)))
            .collect(),
    )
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
