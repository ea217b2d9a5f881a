//! Reads commits and blobs, mostly through one long-lived `git cat-file`.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Mutex;

use super::Repo;
use super::batch::Batch;
pub(crate) use super::batch::Header;
use crate::base::error::{Context, Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::{files, paths};

/// With more than this left unread, starting git again is cheaper than reading on.
const DRAIN_LIMIT: u64 = 1 << 20;
/// A commit's tree, parents and author come first, and fit in this.
const COMMIT_HEADER_BYTES: u64 = 1 << 16;

#[derive(Debug, Clone)]
pub(crate) struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    /// `Name <address> seconds zone`.
    pub author: String,
    pub committer: String,
}

/// Holds the `cat-file` process between requests. It is started on first use.
#[derive(Default)]
pub(super) struct ObjectReader(Mutex<Option<Batch>>);

impl Repo {
    /// Lets `use_it` read as much of an object as it needs. It must not read another meanwhile.
    /// A name of the form `tree:path` follows symlinks within that tree.
    pub(crate) fn stream<T>(
        &self,
        name: &str,
        use_it: impl FnOnce(&Header, &mut dyn Read) -> Result<T>,
    ) -> Result<Option<T>> {
        // Each request is one line.
        if name.contains(['\n', '\r', '\0']) {
            return Ok(None);
        }
        let attempt = format_args!("git cannot read {name}");
        let mut idle = self.objects.0.lock().expect("no reader panics");
        let mut batch = match idle.take() {
            Some(batch) => batch,
            None => Batch::interactive(self)?,
        };
        let request = paths::name_to_bytes(name);
        let Some(header) = batch.request(&request).context(attempt)? else {
            *idle = Some(batch);
            return Ok(None);
        };
        let mut body = (&mut batch.output).take(header.size);
        let value = use_it(&header, &mut body)?;
        let left = body.limit();
        if left <= DRAIN_LIMIT {
            batch.skip(left).context(attempt)?;
            *idle = Some(batch);
        }
        Ok(Some(value))
    }

    /// The id of the object that `name` means.
    pub(crate) fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.stream(name, |header, _| Ok(header.id.clone()))
    }

    pub(crate) fn has_object(&self, id: &str) -> Result<bool> {
        Ok(!id.is_empty() && self.resolve(id)?.is_some())
    }

    /// `None` for what is not text, is larger than `limit`, or is no longer in git.
    pub(crate) fn text_blob(&self, id: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let bytes = self.stream(id, |header, body| {
            if header.kind != "blob" || header.size > limit {
                return Ok(None);
            }
            files::read_bounded(body, id, limit).map(Some)
        })?;
        Ok(bytes.flatten().filter(|bytes| !bytes.contains(&0)))
    }

    /// The id that a blob of these bytes has. Nothing is stored.
    pub(crate) fn id_of_bytes(&self, bytes: &[u8]) -> Result<String> {
        Ok(super::line(
            &self.run_with_input(&["hash-object", "--stdin"], bytes)?,
        ))
    }

    /// The blob that `name` means, refused if it is larger than `limit`. Errors call it `path`.
    pub(super) fn blob(&self, name: &str, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let found = self.stream(name, |header, body| {
            if header.kind != "blob" {
                return Ok(None);
            }
            files::read_bounded(body, path, limit).map(Some)
        })?;
        Ok(found.flatten())
    }

    /// The file of exactly this name in the index. No link is followed.
    pub(crate) fn staged_file(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        // git would resolve a relative path, and so give a file under a name that is not its own.
        if path.starts_with("./") || path.starts_with("../") {
            return Ok(None);
        }
        self.blob(&format!(":0:{path}"), path, limit)
    }

    pub(crate) fn commit(&self, revision: &str) -> Result<Option<Commit>> {
        self.stream(&format!("{revision}^{{commit}}"), read_commit)
    }

    pub(crate) fn require_commit(&self, revision: &str) -> Result<Commit> {
        self.commit(revision)?
            .ok_or_else(|| self.missing(format!("`{revision}` names no commit here")))
    }

    /// The tree that a commit changes: its first parent's, or the empty one.
    pub(crate) fn parent_tree(&self, commit: &Commit) -> Result<TreeId> {
        let Some(parent) = commit.parents.first() else {
            return Ok(self.empty_tree.clone());
        };
        match self.commit(parent)? {
            Some(parent) => Ok(parent.tree),
            None => Err(self.missing(format!("the parent of {} is missing", commit.id))),
        }
    }

    /// An error for history that is not here, which in a shallow clone has a likely cause.
    pub(crate) fn missing(&self, cause: String) -> Error {
        if self.common_dir.join("shallow").exists() {
            Error::new(format!("{cause}, and this clone is shallow"))
                .with_hint("Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.")
        } else {
            Error::new(cause).with_hint("Check the revision's name, or fetch it.")
        }
    }

    /// The sizes of many objects, none of which is read. A missing one has size 0.
    pub(crate) fn sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut batch = Batch::for_all(self, "--batch-check", ids)?;
        let mut sizes = Vec::with_capacity(ids.len());
        for _ in ids {
            let header = batch.header().context("git cannot read the tree")?;
            sizes.push(header.map_or(0, |header| header.size));
        }
        Ok(sizes)
    }

    /// Hands over many blobs with their positions in `ids`, far faster than one by one.
    /// Those above `limit` are passed over.
    pub(crate) fn each_blob(
        &self,
        ids: &[&str],
        limit: u64,
        mut visit: impl FnMut(usize, &[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut batch = Batch::for_all(self, "--batch", ids)?;
        let mut bytes = Vec::new();
        for at in 0..ids.len() {
            let was_read = batch
                .read_next(limit, &mut bytes)
                .context("git cannot read the tree")?;
            if was_read && visit(at, &bytes).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn read_commit(header: &Header, body: &mut dyn Read) -> Result<Commit> {
    let mut bytes = Vec::new();
    body.take(COMMIT_HEADER_BYTES)
        .read_to_end(&mut bytes)
        .context("git cannot read a commit")?;
    let mut commit = Commit {
        id: CommitId::new(&header.id),
        tree: TreeId::default(),
        parents: Vec::new(),
        author: String::new(),
        committer: String::new(),
    };
    for line in String::from_utf8_lossy(&bytes).lines() {
        match line.split_once(' ') {
            Some(("tree", id)) => commit.tree = TreeId::new(id),
            Some(("parent", id)) => commit.parents.push(CommitId::new(id)),
            Some(("author", author)) => commit.author = author.into(),
            Some(("committer", committer)) => commit.committer = committer.into(),
            // git writes those four before anything else.
            _ => break,
        }
    }
    Ok(commit)
}
