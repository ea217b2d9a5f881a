//! Sorts the entries of `git status` into the files that a reviewer may see and the private ones.

use std::collections::BTreeSet;
use std::fs::Metadata;

use super::{
    AgentWrites, PrivateFile, PrivateKind, Snapshot, SnapshotKind, UNTRACKED_LIMIT, VisibleFile,
    ignored,
};
use crate::base::error::Result;
use crate::change::FILE_LIMIT;
use crate::gate::stamp::{FileIdentity, FileStamp, Millis};
use crate::git::Repo;
use crate::git::trees::{EXECUTABLE, REGULAR, SYMLINK};
use crate::git::worktree::{TrackedChange, TreeBlob, WorktreeStatus};

pub(super) fn build(
    repo: &Repo,
    previous: &Snapshot,
    writes: &dyn AgentWrites,
    status: WorktreeStatus,
    taken_at: Millis,
    kind: SnapshotKind,
) -> Result<Snapshot> {
    let mut stash = None;
    if status.has_stash {
        stash = repo.commit("refs/stash")?.map(|commit| commit.id);
    }
    let parents = [
        Vec::from_iter(status.head.commit.clone()),
        repo.merge_heads(),
    ]
    .concat();
    let merged = repo.merge_all(&parents)?.map(|merge| merge.tree);
    let mut builder = SnapshotBuilder {
        repo,
        previous,
        writes,
        private_before: previous.private_identities(),
        snapshot: Snapshot {
            taken_at,
            stash,
            merged,
            head: status.head,
            taken_ids: previous.taken_ids.clone(),
            ids_private_elsewhere: previous.ids_private_elsewhere.clone(),
            ignored: status.ignored.iter().cloned().collect(),
            ..Snapshot::default()
        },
        created: Vec::new(),
        staged: BTreeSet::new(),
    };
    for path in status.ignored {
        builder.add_unseen(path, PrivateKind::Ignored);
    }
    for path in repo.overlooked_files()? {
        builder.add_unseen(path, PrivateKind::Tracked);
    }
    for change in status.tracked {
        builder.add_tracked(change);
    }
    for path in status.untracked {
        builder.add_untracked(path);
    }
    builder.finish(kind)
}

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
    /// For a file whose changes git does not show.
    fn add_unseen(&mut self, path: String, kind: PrivateKind) {
        if let Some(metadata) = self.metadata(&path) {
            self.hide(path, FileStamp::of(&metadata), kind);
        }
    }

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
            self.hide(path, stamp, PrivateKind::Untracked)
                .staged_by_agent = true;
            return;
        }
        if !is_new && self.is_private_content(&path, stamp) {
            self.hide(path, stamp, PrivateKind::Tracked);
            return;
        }
        // It may have been ignored when the turn began.
        self.snapshot.private.remove(&path);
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
            self.hide(path, stamp, PrivateKind::Untracked);
        } else if self.was_by_agent(&path) {
            self.show(path, mode, stamp, true);
        } else if !self.was_private(&path, stamp)
            && self
                .writes
                .is_surely_by_agent(&path, Some(stamp.touched_at))
        {
            self.created.push((path, mode, stamp));
        } else {
            self.hide(path, stamp, PrivateKind::Untracked);
        }
    }

    fn finish(mut self, kind: SnapshotKind) -> Result<Snapshot> {
        let are_too_many = self.created.len() > UNTRACKED_LIMIT;
        for (path, mode, stamp) in std::mem::take(&mut self.created) {
            if are_too_many {
                self.hide(path, stamp, PrivateKind::Untracked);
            } else {
                self.show(path, mode, stamp, true);
            }
        }
        self.store_visible_files(kind)?;
        self.hide_moved_private_files()?;
        self.keep_taken_files();
        Ok(self.snapshot)
    }

    fn store_visible_files(&mut self, kind: SnapshotKind) -> Result<()> {
        let mut unstored = Vec::new();
        for (path, file) in &mut self.snapshot.files {
            let Some(content) = &mut file.content else {
                continue;
            };
            if kind == SnapshotKind::FollowUp
                && let Some(id) = self.previous.stored_id(path, file.stamp)
                && self.repo.has_object(&id)?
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
        Ok(())
    }

    /// A new name for a private file's content is still private. So is one for any content from
    /// before the turn, which may come from an ignored place, unless that was visible already.
    fn hide_moved_private_files(&mut self) -> Result<()> {
        let private_ids = self.previous.private_ids();
        let is_new_name = |path: &str, file: &VisibleFile| {
            file.by_agent && !self.previous.files.contains_key(path)
        };
        let mut sizes = Vec::new();
        for (path, file) in &self.snapshot.files {
            if is_new_name(path, file) {
                sizes.extend(file.stamp.map(|stamp| stamp.size()));
            }
        }
        let ignored_ids = ignored::ids_of_size(self.repo, self.previous, &sizes);
        let mut moved = Vec::new();
        for (path, file) in &self.snapshot.files {
            let (Some(stamp), Some(content)) = (file.stamp, &file.content) else {
                continue;
            };
            let is_users_doing = self.staged.contains(path) && !file.by_agent;
            let is_old =
                stamp.is_older_than(self.previous.taken_at) || ignored_ids.contains(&content.id);
            let is_moved = (is_new_name(path, file) && is_old)
                || (private_ids.contains(content.id.as_str()) && !is_users_doing);
            if is_moved && content.mode != SYMLINK {
                moved.push((path.clone(), stamp, content.id.clone()));
            }
        }
        if moved.is_empty() {
            return Ok(());
        }
        let visible = self.previous.visible_ids(self.repo)?;
        for (path, stamp, id) in moved {
            if !visible.contains(&id) {
                let is_new = self
                    .snapshot
                    .files
                    .remove(&path)
                    .is_some_and(|it| it.by_agent);
                let kind = if is_new {
                    PrivateKind::Untracked
                } else {
                    PrivateKind::Tracked
                };
                let is_staged = self.staged.contains(&path);
                let file = self.hide(path, stamp, kind);
                (file.id, file.staged_by_agent) = (Some(id), is_staged);
            }
        }
        Ok(())
    }

    /// A private file that an agent has put away or committed stays private, unless the user stages it.
    fn keep_taken_files(&mut self) {
        for (path, file) in &self.previous.private {
            let kind = match file.kind {
                PrivateKind::PutAway | PrivateKind::Committed => file.kind,
                PrivateKind::Tracked => continue,
                _ if self.writes.is_by_agent(path, None) => PrivateKind::PutAway,
                _ => continue,
            };
            if !self.staged.contains(path) {
                let kept = self.snapshot.private.entry(path.clone());
                kept.or_insert(PrivateFile {
                    kind,
                    ..file.clone()
                });
            }
        }
    }

    /// The content's id is filled in by [`Self::store_visible_files`].
    fn show(&mut self, path: String, mode: u32, stamp: FileStamp, by_agent: bool) {
        let id = String::new();
        let file = VisibleFile {
            content: Some(TreeBlob { mode, id }),
            stamp: Some(stamp),
            by_agent,
        };
        self.snapshot.files.insert(path, file);
    }

    fn hide(&mut self, path: String, stamp: FileStamp, kind: PrivateKind) -> &mut PrivateFile {
        let before = self.previous.private.get(&path);
        let is_committed = before.is_some_and(|it| it.kind == PrivateKind::Committed);
        let file = self.snapshot.private.entry(path).or_default();
        *file = PrivateFile {
            stamp,
            staged_by_agent: false,
            id: before
                .filter(|it| it.stamp == stamp)
                .and_then(|it| it.id.clone()),
            kind: if is_committed {
                PrivateKind::Committed
            } else {
                kind
            },
        };
        file
    }

    /// Whether a tracked file still holds what was private, or what an agent has made of that.
    fn is_private_content(&self, path: &str, stamp: FileStamp) -> bool {
        self.previous.private.get(path).is_some_and(|before| {
            before.stamp == stamp || self.writes.is_by_agent(path, Some(stamp.touched_at))
        })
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
    let target = fs_err::read_link(repo.path_on_disk(path))?;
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
