//! A working tree at one moment, as far as a reviewer may see it.
//!
//! That is HEAD, the changes to tracked files, and the untracked files that an agent created. The
//! user's own untracked files are only listed, so that they are known as the user's next time.
//! `builder` sorts the files into these two kinds.

mod builder;
mod ignored;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::change::FILE_LIMIT;
use crate::gate::stamp::{self, FileIdentity, FileStamp, Millis};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::trees::TreeFile;
use crate::git::worktree::{HeadPosition, TreeBlob, TreeEdits, WorktreeStatus};

/// More untracked files than this are a build's output or installed packages, and are not read.
const UNTRACKED_LIMIT: usize = 2000;
/// A larger ignored file is a build's output, and is known only by its name.
const IGNORED_BYTES_LIMIT: u64 = 64_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub taken_at: Millis,
    pub head: HeadPosition,
    /// The visible files that differ from HEAD.
    files: BTreeMap<String, VisibleFile>,
    private: BTreeMap<String, PrivateFile>,
    /// The content of private files that agents have taken away, and may have kept elsewhere.
    #[serde(default)]
    taken_ids: Vec<String>,
    /// The content of the other worktrees' private files.
    #[serde(default)]
    pub ids_private_elsewhere: BTreeSet<String>,
    /// What git ignored, and the untracked files in stashes. Folders have a closing slash.
    ignored: BTreeSet<String>,
    /// The newest stash.
    #[serde(default)]
    pub stash: Option<CommitId>,
    /// During a merge, the tree that git makes of it unaided.
    #[serde(default)]
    merged: Option<TreeId>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct VisibleFile {
    /// `None` for a deleted file.
    content: Option<TreeBlob>,
    stamp: Option<FileStamp>,
    /// An agent created the file, so it is visible even while it is untracked.
    by_agent: bool,
}

/// A file that the user has not given to git, and that no reviewer sees.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct PrivateFile {
    stamp: FileStamp,
    /// An agent ran `git add` on it, which does not make it the agent's.
    staged_by_agent: bool,
    /// What git would call its content, by which it is known under another name.
    #[serde(default)]
    id: Option<String>,
    #[serde(default)]
    kind: PrivateKind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum PrivateKind {
    #[default]
    Untracked,
    Ignored,
    /// HEAD has a file of this name, and only what is on disk is private.
    Tracked,
    /// An agent has stashed or deleted it, and may bring it back.
    PutAway,
    /// An agent has committed it.
    Committed,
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

    /// Whether the user cannot just as well have written it. A new file is shown only then.
    fn is_surely_by_agent(&self, path: &str, touched_at: Option<Millis>) -> bool {
        self.is_by_agent(path, touched_at)
    }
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
        builder::build(repo, previous, writes, status, taken_at, kind)
    }

    /// The visible files as a tree, with `edits` made to them.
    pub(crate) fn tree(&self, repo: &Repo, edits: TreeEdits) -> Result<TreeId> {
        let mut all = self.differences_from_head();
        all.extend(edits);
        all.extend(self.committed_files().map(|path| (path.clone(), None)));
        repo.edited_tree(&self.head_tree(repo)?, &all)
    }

    pub(crate) fn head_tree(&self, repo: &Repo) -> Result<TreeId> {
        match &self.head.commit {
            Some(head) => Ok(repo.require_commit(head)?.tree),
            None => Ok(repo.empty_tree.clone()),
        }
    }

    /// What the uncommitted changes start from. A merge's other side is nobody's change here.
    pub(crate) fn starting_tree(&self, repo: &Repo) -> Result<TreeId> {
        match &self.merged {
            Some(tree) if repo.has_object(tree)? => Ok(tree.clone()),
            _ => self.head_tree(repo),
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

    /// The private files that an agent has put into a commit.
    pub(crate) fn committed_files(&self) -> impl Iterator<Item = &String> {
        let committed = self
            .private
            .iter()
            .filter(|(_, it)| it.kind == PrivateKind::Committed);
        committed.map(|(path, _)| path)
    }

    /// Reads each private file that has changed, so that a copy of it is known as private too.
    pub(crate) fn identify_private_files(&mut self, repo: &Repo) {
        let mut unread = Vec::new();
        for (path, file) in &mut self.private {
            let limit = match file.kind {
                PrivateKind::Ignored => IGNORED_BYTES_LIMIT,
                _ => FILE_LIMIT,
            };
            let is_wanted = file.id.is_none() && (1..=limit).contains(&file.stamp.size());
            if is_wanted && repo.path_on_disk(path).is_file() {
                unread.push((path.as_str(), file));
            }
        }
        // What a build has just written matters least.
        unread.sort_by_key(|(_, file)| (file.kind == PrivateKind::Ignored, file.stamp.touched_at));
        unread.truncate(UNTRACKED_LIMIT);
        let paths: Vec<&str> = unread.iter().map(|(path, _)| *path).collect();
        // If one cannot be read, they are all still known by their names.
        let ids = repo.ids_of_files(&paths).unwrap_or_default();
        for ((_, file), id) in unread.into_iter().zip(ids) {
            file.id = Some(id);
        }
    }

    /// Keeps private whatever these commits hold that `previous` hid. Gives the files' names.
    pub(crate) fn withhold_committed(
        &mut self,
        repo: &Repo,
        previous: &Snapshot,
        commits: &[Commit],
    ) -> Result<Vec<String>> {
        let private_ids = previous.private_ids();
        let (mut added, mut new_files) = (Vec::new(), Vec::new());
        for commit in commits.iter().filter(|commit| commit.parents.len() > 1) {
            let edits = repo.edits_between(&repo.parent_tree(commit)?, &commit.tree)?;
            added.extend(
                edits
                    .into_keys()
                    .filter(|path| previous.private.contains_key(path)),
            );
        }
        for (old, new) in repo.compare_with_parents(commits)?.into_values().flatten() {
            let Some(new) = new else {
                continue;
            };
            let has_private_name = match &old {
                Some(_) => previous.private.contains_key(&new.path),
                None => previous.hides(&new.path),
            };
            let is_new_content = old.as_ref().is_none_or(|old| old.id != new.id);
            if has_private_name || (is_new_content && private_ids.contains(new.id.as_str())) {
                added.push(new.path);
            } else if old.is_none() {
                new_files.push(new);
            }
        }
        added.extend(previous.taken_from_unlisted(repo, new_files)?);
        self.withhold(&added);
        Ok(added)
    }

    /// Those of some newly committed files that were moved or copied from a place of which this
    /// snapshot lists no files, such as an ignored folder.
    fn taken_from_unlisted(&self, repo: &Repo, new_files: Vec<TreeFile>) -> Result<Vec<String>> {
        let ids: Vec<&str> = new_files.iter().map(|file| file.id.as_str()).collect();
        let copies = ignored::ids_of_size(repo, self, &repo.sizes(&ids)?);
        let head = self.head_tree(repo)?;
        let mut taken = Vec::new();
        for file in new_files {
            let is_old = stamp::was_written_before(&repo.path_on_disk(&file.path), self.taken_at);
            if (is_old || copies.contains(&file.id))
                && !self.files.contains_key(&file.path)
                && repo.entry(&head, &file.path)?.is_none()
            {
                taken.push(file);
            }
        }
        if !taken.is_empty() {
            let visible = self.visible_ids(repo)?;
            taken.retain(|file| !visible.contains(&file.id));
        }
        Ok(taken.into_iter().map(|file| file.path).collect())
    }

    /// Forgets what has changed since `time`, so that the next snapshot finds it new.
    pub(crate) fn rewind_to(&mut self, time: Millis) {
        self.taken_at = time;
        self.files
            .retain(|_, file| file.stamp.is_some_and(|it| it.touched_at <= time));
        self.private.retain(|_, file| {
            file.kind != PrivateKind::Untracked || file.stamp.is_older_than(time)
        });
    }

    /// For private files that an agent has given to git.
    pub(crate) fn withhold(&mut self, paths: &[String]) {
        for path in paths {
            let file = self.private.entry(path.clone()).or_default();
            (file.kind, file.staged_by_agent) = (PrivateKind::Committed, true);
        }
    }

    /// Frees the names of the files that no stash can bring back, and forgets the committed files
    /// that are no longer private.
    pub(crate) fn release(&mut self, published: &BTreeSet<String>) {
        self.private.retain(|path, file| match file.kind {
            PrivateKind::PutAway if self.stash.is_none() => {
                self.taken_ids.extend(file.id.take());
                false
            }
            PrivateKind::Committed => !published.contains(path),
            _ => true,
        });
        let surplus = self.taken_ids.len().saturating_sub(UNTRACKED_LIMIT);
        self.taken_ids.drain(..surplus);
    }

    /// git prunes what no ref leads to. Such content then counts as never seen, and is reviewed.
    pub(crate) fn forget_pruned(&mut self, repo: &Repo, now: &Snapshot) -> Result<()> {
        if let Some(head) = &self.head.commit
            && !repo.has_object(head)?
        {
            self.head = now.head.clone();
        }
        for (path, content) in self.differences_from_head() {
            if let Some(content) = content
                && !repo.has_object(&content.id)?
            {
                self.files.remove(&path);
            }
        }
        Ok(())
    }

    /// The hidden files that an agent has written since `previous`.
    pub(crate) fn hidden_work(&self, previous: &Snapshot, writes: &dyn AgentWrites) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, file) in &self.private {
            let is_written = match previous.private.get(path) {
                Some(before) => before.stamp.identity != file.stamp.identity,
                None => file.stamp.touched_at >= previous.taken_at,
            };
            let is_ignored = file.kind == PrivateKind::Ignored;
            if is_written && !is_ignored && writes.is_by_agent(path, Some(file.stamp.touched_at)) {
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

    pub(crate) fn own_private_ids(&self) -> impl Iterator<Item = &str> {
        let present = self.private.values().filter_map(|file| file.id.as_ref());
        present.chain(&self.taken_ids).map(String::as_str)
    }

    fn private_ids(&self) -> BTreeSet<&str> {
        let elsewhere = self.ids_private_elsewhere.iter().map(String::as_str);
        self.own_private_ids().chain(elsewhere).collect()
    }

    fn private_identities(&self) -> BTreeSet<FileIdentity> {
        let files = self.private.values();
        files.map(|file| file.stamp.identity).collect()
    }
}
