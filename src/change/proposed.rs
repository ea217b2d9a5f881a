//! One file's content as somebody proposes it, before it is written.

use std::path::{Path, PathBuf};

use super::{Change, Entry, Side, Source};
use crate::base::error::Result;
use crate::git::Repo;
use crate::git::trees::REGULAR;

/// `path` is relative to the repository's root. With no `before`, the file is new.
pub fn proposed<'r>(repo: Option<&'r Repo>, path: &str, before: Option<Vec<u8>>, after: Vec<u8>) -> Result<Change<'r>> {
    let side = |bytes| Side::in_memory(path, REGULAR, bytes);
    let entry = Entry { old: before.map(side), new: Some(side(after)), fragment: false };
    let entries = if entry.old == entry.new { Vec::new() } else { vec![entry] };
    Change::overlay(repo, Source::Proposal, index_tree(repo)?, format!("a proposed edit of {path}"), entries)
}

/// The tree that a patch or proposal is laid over. While the index has conflicts, that is HEAD's.
pub(super) fn index_tree(repo: Option<&Repo>) -> Result<String> {
    repo.map_or(Ok(String::new()), |repo| repo.staged_tree().or_else(|_| super::staged::head_tree(repo)))
}

/// A path from the current folder as the repository names it. Outside the repository it stays as given.
pub fn name_of(repo: Option<&Repo>, path: &Path) -> String {
    let inside = |repo: &Repo| Some(resolved(path)?.strip_prefix(repo.root.canonicalize().ok()?).ok()?.to_path_buf());
    let name = repo.and_then(inside).unwrap_or_else(|| path.strip_prefix(".").unwrap_or(path).into());
    name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The path with its folders' symlinks followed, though the file or its folder may not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().skip(1).find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)))
}
