//! A working tree at one moment, as far as a reviewer may see it.
//!
//! That is HEAD, the changes to tracked files, and the untracked files that an agent created. The
//! user's own untracked files are only listed, so that they are known as the user's next time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};

use serde::{Deserialize, Serialize};

use super::stamp::{self, FileIdentity, FileStamp, Millis};
use crate::base::error::{Context, Result};
use crate::base::ids::TreeId;
use crate::change::FILE_LIMIT;
use crate::git::Repo;
use crate::git::trees::{EXECUTABLE, REGULAR, SYMLINK};
use crate::git::worktree::{HeadPosition, TrackedChange, TreeBlob, TreeEdits, WorktreeStatus};

/// More new files than this are a build's output or installed packages, and are not stored.
const NEW_FILES_LIMIT: usize = 2000;
/// A file's time can lag behind the clock by this much, since some file systems round it.
const CLOCK_SLACK: Millis = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub taken_at: Millis,
    pub head: HeadPosition,
    /// The visible files that differ from HEAD.
    files: BTreeMap<String, VisibleFile>,
    private: BTreeMap<String, PrivateFile>,
    /// What git ignored, and the untracked files in stashes. Folders have a closing slash.
    ignored: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct VisibleFile {
    /// `None` for a deleted file.
    content: Option<TreeBlob>,
    stamp: Option<FileStamp>,
    /// An agent created the file, so it is visible even while it is untracked.
    by_agent: bool,
}

/// A file that is not in HEAD, and that no reviewer sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct PrivateFile {
    stamp: FileStamp,
    /// An agent ran `git add` on it, which does not make it the agent's.
    staged_by_agent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SnapshotKind {
    /// Stores every changed file again, since git prunes objects that nothing refers to.
    Fresh,
    /// Belongs to the same turn as the previous snapshot, and takes over what that one stored and
    /// what it found ignored.
    FollowUp,
}

/// Tells who changed a file since the previous snapshot.
pub(crate) trait AgentWrites {
    /// `touched_at` is `None` for a file that is gone.
    fn is_by_agent(&self, path: &str, touched_at: Option<Millis>) -> bool;
}

impl Snapshot {
    /// Costs one `git status`, and one more git command if any file must be stored.
    pub(crate) fn take(
        repo: &Repo,
        previous: &Snapshot,
        writes: &dyn AgentWrites,
        kind: SnapshotKind,
    ) -> Result<Self> {
        let taken_at = stamp::now();
        let mut status = match kind {
            SnapshotKind::Fresh => repo.status()?,
            SnapshotKind::FollowUp => WorktreeStatus {
                ignored: previous.ignored.iter().cloned().collect(),
                ..repo.status_without_ignored()?
            },
        };
        if status.has_stash {
            status.ignored.extend(repo.stashed_untracked_files()?);
        }
        let mut builder = SnapshotBuilder {
            repo,
            previous,
            writes,
            private_before: previous.private_identities(),
            snapshot: Snapshot {
                taken_at,
                head: status.head,
                ignored: status.ignored.into_iter().collect(),
                ..Snapshot::default()
            },
            created: Vec::new(),
            staged: BTreeSet::new(),
        };
        for change in status.tracked {
            builder.add_tracked(change);
        }
        for path in status.untracked {
            builder.add_untracked(path);
        }
        builder.finish(kind)
    }

    /// The visible files as a tree, with `edits` made to them.
    pub(crate) fn tree(&self, repo: &Repo, edits: TreeEdits) -> Result<TreeId> {
        let mut all = self.differences_from_head();
        all.extend(edits);
        repo.edited_tree(&self.head_tree(repo)?, &all)
    }

    pub(crate) fn head_tree(&self, repo: &Repo) -> Result<TreeId> {
        match &self.head.commit {
            Some(head) => Ok(repo.require_commit(head)?.tree),
            None => Ok(repo.empty_tree.clone()),
        }
    }

    pub(crate) fn has_same_content(&self, other: &Snapshot) -> bool {
        self.head.commit == other.head.commit
            && self.differences_from_head() == other.differences_from_head()
    }

    pub(crate) fn differs_from_head(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether the file was the user's own, or was ignored.
    pub(crate) fn hides(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
        self.private.contains_key(path)
            || self.ignored.contains(path)
            || folders.any(|folder| self.ignored.contains(folder))
    }

    /// The hidden files that an agent has written since `previous`.
    pub(crate) fn hidden_work(&self, previous: &Snapshot, writes: &dyn AgentWrites) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, file) in &self.private {
            let is_written = match previous.private.get(path) {
                Some(before) => before.stamp.identity != file.stamp.identity,
                None => file.stamp.touched_at >= previous.taken_at,
            };
            if is_written && writes.is_by_agent(path, Some(file.stamp.touched_at)) {
                paths.push(path.clone());
            }
        }
        paths
    }

    fn differences_from_head(&self) -> TreeEdits {
        self.files
            .iter()
            .map(|(path, file)| (path.clone(), file.content.clone()))
            .collect()
    }

    /// The id of the file's content, if it still has this stamp.
    fn stored_id(&self, path: &str, stamp: Option<FileStamp>) -> Option<String> {
        let file = self.files.get(path)?;
        if file.stamp != stamp {
            return None;
        }
        Some(file.content.as_ref()?.id.clone())
    }

    fn visible_ids(&self, repo: &Repo) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        for file in repo.list(&self.head_tree(repo)?)? {
            ids.insert(file.id);
        }
        for file in self.files.values() {
            ids.extend(file.content.as_ref().map(|content| content.id.clone()));
        }
        Ok(ids)
    }

    fn private_identities(&self) -> BTreeSet<FileIdentity> {
        let files = self.private.values();
        files.map(|file| file.stamp.identity).collect()
    }
}

/// Sorts the entries of `git status` into visible and private files.
struct SnapshotBuilder<'a> {
    repo: &'a Repo,
    previous: &'a Snapshot,
    writes: &'a dyn AgentWrites,
    private_before: BTreeSet<FileIdentity>,
    snapshot: Snapshot,
    /// Untracked files that an agent has created since the previous snapshot, with their modes.
    created: Vec<(String, u32, FileStamp)>,
    /// Files that are in the index but not in HEAD.
    staged: BTreeSet<String>,
}

impl SnapshotBuilder<'_> {
    fn add_tracked(&mut self, change: TrackedChange) {
        let TrackedChange {
            path, mode, is_new, ..
        } = change;
        // A file that was only taken out of the index is still on disk, but has no mode.
        let metadata = match self.metadata(&path) {
            Some(metadata) if [REGULAR, EXECUTABLE, SYMLINK].contains(&mode) => metadata,
            _ => {
                self.snapshot.files.insert(path, VisibleFile::default());
                return;
            }
        };
        let stamp = FileStamp::of(&metadata);
        if is_new && self.is_staged_by_agent(&path, stamp) {
            self.hide(path, stamp, true);
            return;
        }
        if is_new {
            self.staged.insert(path.clone());
        }
        let by_agent = self.was_by_agent(&path)
            || (is_new && self.writes.is_by_agent(&path, Some(stamp.touched_at)));
        self.show(path, mode, stamp, by_agent);
    }

    fn add_untracked(&mut self, path: String) {
        // A folder here is another repository.
        let Some(metadata) = self.metadata(&path) else {
            return;
        };
        let stamp = FileStamp::of(&metadata);
        let mode = mode_of(&metadata);
        if metadata.len() > FILE_LIMIT {
            self.hide(path, stamp, false);
        } else if self.was_by_agent(&path) {
            self.show(path, mode, stamp, true);
        } else if !self.was_private(&path, stamp)
            && self.writes.is_by_agent(&path, Some(stamp.touched_at))
        {
            self.created.push((path, mode, stamp));
        } else {
            self.hide(path, stamp, false);
        }
    }

    fn finish(mut self, kind: SnapshotKind) -> Result<Snapshot> {
        let are_too_many = self.created.len() > NEW_FILES_LIMIT;
        for (path, mode, stamp) in std::mem::take(&mut self.created) {
            if are_too_many {
                self.hide(path, stamp, false);
            } else {
                self.show(path, mode, stamp, true);
            }
        }
        self.hide_moved_private_files()?;

        let mut unstored = Vec::new();
        for (path, file) in &mut self.snapshot.files {
            let Some(content) = &mut file.content else {
                continue;
            };
            if kind == SnapshotKind::FollowUp
                && let Some(id) = self.previous.stored_id(path, file.stamp)
            {
                content.id = id;
            } else if content.mode == SYMLINK {
                content.id = store_link(self.repo, path)?;
            } else {
                unstored.push((path.as_str(), content));
            }
        }
        let paths: Vec<&str> = unstored.iter().map(|(path, _)| *path).collect();
        let ids = self.repo.store_files(&paths)?;
        for ((_, content), id) in unstored.into_iter().zip(ids) {
            content.id = id;
        }
        Ok(self.snapshot)
    }

    /// A new name with content from before the turn is a file that was moved here, perhaps from an
    /// ignored place. It is shown only if that content was visible already.
    fn hide_moved_private_files(&mut self) -> Result<()> {
        let mut moved = Vec::new();
        for (path, file) in &self.snapshot.files {
            if let (Some(stamp), Some(content)) = (file.stamp, &file.content)
                && file.by_agent
                && content.mode != SYMLINK
                && stamp.modified_at() + CLOCK_SLACK < self.previous.taken_at
                && !self.previous.files.contains_key(path)
            {
                moved.push((path.clone(), stamp));
            }
        }
        if moved.is_empty() {
            return Ok(());
        }
        let visible = self.previous.visible_ids(self.repo)?;
        let paths: Vec<&str> = moved.iter().map(|(path, _)| path.as_str()).collect();
        let ids = self.repo.ids_of_files(&paths)?;
        for ((path, stamp), id) in moved.into_iter().zip(ids) {
            if !visible.contains(&id) {
                self.snapshot.files.remove(&path);
                let is_staged = self.staged.contains(&path);
                self.hide(path, stamp, is_staged);
            }
        }
        Ok(())
    }

    /// The content's id is filled in by [`Self::finish`].
    fn show(&mut self, path: String, mode: u32, stamp: FileStamp, by_agent: bool) {
        let id = String::new();
        let file = VisibleFile {
            content: Some(TreeBlob { mode, id }),
            stamp: Some(stamp),
            by_agent,
        };
        self.snapshot.files.insert(path, file);
    }

    fn hide(&mut self, path: String, stamp: FileStamp, staged_by_agent: bool) {
        let file = PrivateFile {
            stamp,
            staged_by_agent,
        };
        self.snapshot.private.insert(path, file);
    }

    fn was_by_agent(&self, path: &str) -> bool {
        let before = self.previous.files.get(path);
        before.is_some_and(|file| file.by_agent)
    }

    /// A private file stays private under a new name.
    fn was_private(&self, path: &str, stamp: FileStamp) -> bool {
        self.previous.hides(path) || self.private_before.contains(&stamp.identity)
    }

    /// Whether this is a private file that is in the index only because an agent put it there.
    fn is_staged_by_agent(&self, path: &str, stamp: FileStamp) -> bool {
        let before = self.previous.private.get(path);
        before.is_some_and(|file| file.staged_by_agent)
            || (self.was_private(path, stamp) && self.writes.is_by_agent(path, None))
    }

    /// `None` unless the path is a file or a link.
    fn metadata(&self, path: &str) -> Option<Metadata> {
        let metadata = self.repo.path_on_disk(path).symlink_metadata().ok()?;
        (metadata.is_file() || metadata.is_symlink()).then_some(metadata)
    }
}

fn store_link(repo: &Repo, path: &str) -> Result<String> {
    let target =
        fs::read_link(repo.path_on_disk(path)).context(format_args!("cannot read {path}"))?;
    repo.store_bytes(target.as_os_str().as_encoded_bytes())
}

fn mode_of(metadata: &Metadata) -> u32 {
    if metadata.is_symlink() {
        return SYMLINK;
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0 {
        return EXECUTABLE;
    }
    REGULAR
}
