//! With `notes.rewriteRef` set, git mixes the old commit's note into ours after we wrote it. This undoes that.

use std::fs;

use crate::base::dirs::variable;
use crate::base::error::Result;
use crate::base::files;
use crate::git::Repo;
use crate::store::Store;

const PREFIX: &str = "note-";

/// Keeps a copy of a rewritten commit's note, if git is set to touch it.
pub fn expect_copy(repo: &Repo, store: &Store, commit: &str, note: &str) -> Result<()> {
    if variable("GIT_NOTES_REWRITE_REF").is_none()
        && repo.ask(&["config", "notes.rewriteRef"])?.is_none()
    {
        return Ok(());
    }
    files::write_atomic(&store.scratch(&format!("{PREFIX}{commit}")), note)
}

pub fn is_pending(store: &Store, commit: &str) -> bool {
    store.scratch(&format!("{PREFIX}{commit}")).exists()
}

/// Puts back each note that git has changed. Until the rewrite is `over`, git may still come for the others.
pub fn restore(repo: &Repo, store: &Store, over: bool) -> Result<()> {
    for entry in fs::read_dir(store.scratch(""))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let Some(commit) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)) else {
            continue;
        };
        let Ok(ours) = fs::read_to_string(entry.path()) else {
            continue;
        };
        let is_whole =
            super::text::bound("", commit).trim() == ours.lines().last().unwrap_or_default();
        if is_whole
            && repo
                .note(&crate::base::ids::CommitId::new(commit))?
                .is_some_and(|note| note != ours.trim_end())
        {
            super::write_note(repo, commit, &ours)?;
        }
        if over {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
