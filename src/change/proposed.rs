//! One file's content as somebody proposes it, before it is written.

use super::{Change, ChangeSource, Entry, FileVersion};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::git::Repo;
use crate::git::trees::REGULAR;

/// `path` is relative to the repository's root. With no `before`, the file is new.
pub fn proposed<'r>(
    repo: Option<&'r Repo>,
    path: &str,
    before: Option<Vec<u8>>,
    after: Vec<u8>,
) -> Result<Change<'r>> {
    let side = |bytes| FileVersion::in_memory(path, REGULAR, bytes);
    let entry = Entry {
        old: before.map(side),
        new: Some(side(after)),
        fragment: false,
        filled_from: None,
    };
    let entries = if entry.old == entry.new {
        Vec::new()
    } else {
        vec![entry]
    };
    Change::overlay(
        repo,
        ChangeSource::Proposal,
        index_tree(repo)?,
        format!("a proposed edit of {path}"),
        entries,
    )
}

/// The tree that a patch or proposal is laid over. While the index has conflicts, that is HEAD's.
pub(super) fn index_tree(repo: Option<&Repo>) -> Result<TreeId> {
    repo.map_or(Ok(TreeId::default()), |repo| {
        repo.staged_tree()
            .or_else(|_| super::staged::head_tree(repo))
    })
}
