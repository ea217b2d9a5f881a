//! With `notes.rewriteRef` set, git mixes the old commit's note into ours after we have written it.
//! This keeps a copy of ours, and puts it back.

use std::fs;
use std::path::PathBuf;

use super::compose;
use super::wording::BINDING;
use crate::base::dirs::variable;
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::masked::Masked;
use crate::store::Store;

const PREFIX: &str = "note-";

/// Keeps a copy of a rewritten commit's note, if git is set to touch it.
pub(crate) fn expect_copy(
    repo: &Repo,
    store: &Store,
    commit: &CommitId,
    note: &Masked,
) -> Result<()> {
    if variable("GIT_NOTES_REWRITE_REF").is_none()
        && repo.ask(&["config", "notes.rewriteRef"])?.is_none()
    {
        return Ok(());
    }
    files::write_atomic(&copy_path(store, commit), note)
}

pub(crate) fn is_pending(store: &Store, commit: &CommitId) -> bool {
    copy_path(store, commit).exists()
}

/// Puts back each note that git has changed. One that we have refreshed since stays.
pub(crate) fn restore(repo: &Repo, store: &Store) -> Result<()> {
    let commits = pending(store);
    if commits.is_empty() {
        return Ok(());
    }
    let writer = repo.notes_writer()?;
    let mut notes = Vec::new();
    for commit in commits {
        let ours = fs::read_to_string(copy_path(store, &commit)).unwrap_or_default();
        let was_touched = repo
            .note(&commit)?
            .is_some_and(|note| !is_whole(&note, &commit));
        if was_touched && is_whole(&ours, &commit) {
            notes.push((commit, compose::copy(&ours)));
        }
    }
    writer.write(&notes)
}

/// Deletes the copies, once git is done with the rewrite.
pub(crate) fn forget(store: &Store) {
    for commit in pending(store) {
        let _ = fs::remove_file(copy_path(store, &commit));
    }
}

fn is_whole(note: &str, commit: &CommitId) -> bool {
    let last_line = note.lines().last().unwrap_or_default();
    last_line.strip_prefix(BINDING) == Some(commit.as_str())
}

fn pending(store: &Store) -> Vec<CommitId> {
    let mut commits = Vec::new();
    for entry in fs::read_dir(store.scratch(""))
        .into_iter()
        .flatten()
        .flatten()
    {
        if let Some(id) = entry.file_name().to_string_lossy().strip_prefix(PREFIX)
            && id.len() >= 40
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            commits.push(CommitId::new(id));
        }
    }
    commits
}

fn copy_path(store: &Store, commit: &CommitId) -> PathBuf {
    store.scratch(&format!("{PREFIX}{commit}"))
}
