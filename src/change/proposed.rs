//! One file's content as somebody proposes it, before it is written.

use super::{Change, ChangeSource, Entry, FileVersion};
use crate::base::error::Result;
use crate::git::Repo;
use crate::git::trees::REGULAR;

/// `path` is relative to the repository's root. With no `before`, the file is new.
pub(crate) fn proposed<'r>(
    repo: Option<&'r Repo>,
    path: &str,
    before: Option<Vec<u8>>,
    after: Vec<u8>,
) -> Result<Change<'r>> {
    let old = before.map(|bytes| FileVersion::in_memory(path, REGULAR, bytes));
    let new = Some(FileVersion::in_memory(path, REGULAR, after));
    let mut entries = Vec::new();
    if old != new {
        entries.push(Entry::whole(old, new));
    }
    let title = format!("a proposed edit of {path}");
    Change::overlay(repo, ChangeSource::Proposal, title, entries)
}
