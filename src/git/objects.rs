//! Reads objects through one long-lived `git cat-file`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::{Repo, cannot_run};
use crate::base::error::{Context, Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::{files, text};

/// With more than this left unread, starting git again is cheaper than reading on.
const DRAIN_LIMIT: u64 = 1 << 20;

pub struct Header {
    pub id: String,
    pub kind: String,
    pub size: u64,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    /// `Name <address> seconds zone`.
    pub author: String,
}

#[derive(Default)]
pub(super) struct Reader(Mutex<Option<Batch>>);

struct Batch {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Batch {
    fn start(repo: &Repo, options: [&str; 2]) -> Result<Self> {
        let mut command = repo.command(&["cat-file", options[0], options[1]]);
        let mut child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(cannot_run)?;
        let output =
            BufReader::with_capacity(1 << 16, child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, output })
    }

    /// Asks for all of `ids` at once. A thread does the writing, since git answers meanwhile.
    fn for_all(repo: &Repo, mode: &str, ids: &[&str]) -> Result<Self> {
        let mut batch = Self::start(repo, [mode, "--buffer"])?;
        let mut stdin = batch.child.stdin.take().expect("stdin is piped");
        let request: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        std::thread::spawn(move || stdin.write_all(request.as_bytes()));
        Ok(batch)
    }

    /// The next answer's header, or `None` if git found no such object.
    fn header(&mut self) -> io::Result<Option<Header>> {
        let mut line = Vec::new();
        if self.output.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line);
        let words: Vec<&str> = line.trim_end().split(' ').collect();
        let Some(size) = words.last().and_then(|size| size.parse().ok()) else {
            return Ok(None);
        };
        if let [id, kind, _] = words[..] {
            return Ok(Some(Header {
                id: id.into(),
                kind: kind.into(),
                size,
            }));
        }
        // A symlink that dangles, loops or leaves the tree.
        self.skip(size).map(|()| None)
    }

    /// Passes over the rest of an object, and the line end after it.
    fn skip(&mut self, left: u64) -> io::Result<()> {
        let skipped = io::copy(&mut (&mut self.output).take(left + 1), &mut io::sink())?;
        if skipped == left + 1 {
            Ok(())
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Repo {
    /// Lets `use_it` read as much of an object as it needs. `tree:path` names follow symlinks within the tree.
    pub fn stream<T>(
        &self,
        name: &str,
        use_it: impl FnOnce(&Header, &mut dyn Read) -> Result<T>,
    ) -> Result<Option<T>> {
        if name.contains(['\n', '\r']) {
            return Ok(None);
        }
        let attempt = format_args!("git cannot read {name}");
        let mut slot = self.reader.0.lock().expect("no reader panics");
        let mut batch = slot
            .take()
            .map_or_else(|| Batch::start(self, ["--batch", "--follow-symlinks"]), Ok)?;
        let stdin = batch.child.stdin.as_mut().expect("stdin is piped");
        stdin
            .write_all(format!("{name}\n").as_bytes())
            .context(attempt)?;
        let Some(header) = batch.header().context(attempt)? else {
            *slot = Some(batch);
            return Ok(None);
        };
        let mut body = (&mut batch.output).take(header.size);
        let value = use_it(&header, &mut body)?;
        let left = body.limit();
        if left <= DRAIN_LIMIT {
            batch.skip(left).context(attempt)?;
            *slot = Some(batch);
        }
        Ok(Some(value))
    }

    /// The id of the object that `name` means.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.stream(name, |header, _| Ok(header.id.clone()))
    }

    /// A file of a tree, refused if it is larger than `limit`.
    pub fn file(&self, tree: &str, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let read = |header: &Header, body: &mut dyn Read| {
            (header.kind == "blob")
                .then(|| files::read_bounded(body, path, limit))
                .transpose()
        };
        Ok(self.stream(&format!("{tree}:{path}"), read)?.flatten())
    }

    /// The file of exactly this name in the index. No link is followed, and no relative path, which git would resolve.
    pub fn staged_file(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        if path.starts_with("./") || path.starts_with("../") {
            Ok(None)
        } else {
            self.file(":0", path, limit)
        }
    }

    pub fn commit(&self, revision: &str) -> Result<Option<Commit>> {
        let parse = |header: &Header, body: &mut dyn Read| {
            let mut bytes = Vec::new();
            body.take(1 << 16)
                .read_to_end(&mut bytes)
                .context("git cannot read a commit")?;
            let text = text::decode(&bytes).text;
            let values = |key: &'static str| {
                let headers = text.lines().take_while(|line| !line.is_empty());
                headers
                    .filter_map(move |line| line.strip_prefix(key))
                    .map(String::from)
            };
            Ok(Commit {
                id: CommitId::new(&header.id),
                tree: TreeId::new(values("tree ").next().unwrap_or_default()),
                parents: values("parent ").map(CommitId::new).collect(),
                author: values("author ").next().unwrap_or_default(),
            })
        };
        self.stream(&format!("{revision}^{{commit}}"), parse)
    }

    pub fn require_commit(&self, revision: &str) -> Result<Commit> {
        self.commit(revision)?
            .ok_or_else(|| self.missing(format!("`{revision}` names no commit here")))
    }

    /// The tree that a commit changes: its first parent's, or the empty one.
    pub fn parent_tree(&self, commit: &Commit) -> Result<TreeId> {
        let Some(parent) = commit.parents.first() else {
            return Ok(self.empty_tree.clone());
        };
        let found = self.commit(parent)?;
        Ok(found
            .ok_or_else(|| self.missing(format!("the parent of {} is missing", commit.id)))?
            .tree)
    }

    /// An error for history that is not here, which in a shallow clone has a likely cause.
    pub fn missing(&self, cause: String) -> Error {
        if self.common_dir.join("shallow").exists() {
            Error::new(format!("{cause}, and this clone is shallow"))
                .with_hint("Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.")
        } else {
            Error::new(cause).with_hint("Check the revision's name, or fetch it.")
        }
    }

    pub fn sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        let mut batch = Batch::for_all(self, "--batch-check", ids)?;
        let size = |_| {
            Ok(batch
                .header()
                .context("git cannot read the tree")?
                .map_or(0, |header| header.size))
        };
        ids.iter().map(size).collect()
    }

    /// Hands over many blobs in order, far faster than one by one. Those above `limit` are passed over.
    pub fn each_blob(
        &self,
        ids: &[&str],
        limit: u64,
        mut visit: impl FnMut(usize, &[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut batch = Batch::for_all(self, "--batch", ids)?;
        let mut bytes = Vec::new();
        for at in 0..ids.len() {
            let Some(header) = batch.header().context("git cannot read the tree")? else {
                continue;
            };
            if header.size > limit {
                batch
                    .skip(header.size)
                    .context("git cannot read the tree")?;
                continue;
            }
            bytes.resize(header.size as usize, 0);
            batch
                .output
                .read_exact(&mut bytes)
                .and_then(|()| batch.skip(0))
                .context("git cannot read the tree")?;
            if visit(at, &bytes).is_break() {
                break;
            }
        }
        Ok(())
    }
}
