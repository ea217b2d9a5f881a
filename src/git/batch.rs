//! A running `git cat-file`, which answers requests for objects in order.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::thread;

use super::Repo;
use super::command::cannot_run;
use crate::base::error::Result;

/// What git says of an object before its content.
pub(crate) struct Header {
    pub id: String,
    pub kind: String,
    pub size: u64,
}

pub(crate) struct Batch {
    child: Child,
    pub output: BufReader<ChildStdout>,
}

impl Batch {
    /// Starts a process that answers one [`Self::request`] at a time.
    pub(crate) fn interactive(repo: &Repo) -> Result<Self> {
        Self::start(repo, &["cat-file", "--batch", "--follow-symlinks"])
    }

    /// Asks for all of `ids` at once. A thread does the writing, since git answers meanwhile.
    pub(crate) fn for_all(repo: &Repo, mode: &str, ids: &[&str]) -> Result<Self> {
        let mut batch = Self::start(repo, &["cat-file", mode, "--buffer"])?;
        let mut stdin = batch.child.stdin.take().expect("stdin is piped");
        let requests: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        thread::spawn(move || stdin.write_all(requests.as_bytes()));
        Ok(batch)
    }

    fn start(repo: &Repo, args: &[&str]) -> Result<Self> {
        let mut child = repo
            .command(args)
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(cannot_run)?;
        let stdout = child.stdout.take().expect("stdout is piped");
        let output = BufReader::with_capacity(1 << 16, stdout);
        Ok(Self { child, output })
    }

    pub(crate) fn request(&mut self, name: &[u8]) -> io::Result<Option<Header>> {
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(&[name, b"\n"].concat())?;
        self.header()
    }

    /// The next answer's header, or `None` if git found no such object.
    pub(crate) fn header(&mut self) -> io::Result<Option<Header>> {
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
        // The name is a symlink that dangles, loops or leaves the tree.
        self.skip(size)?;
        Ok(None)
    }

    /// Passes over the `left` bytes that remain of an object, and the line end after it.
    pub(crate) fn skip(&mut self, left: u64) -> io::Result<()> {
        let skipped = io::copy(&mut (&mut self.output).take(left + 1), &mut io::sink())?;
        if skipped != left + 1 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }

    /// Reads the next object into `bytes`. Returns false if it is missing or above `limit`.
    pub(crate) fn read_next(&mut self, limit: u64, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let Some(header) = self.header()? else {
            return Ok(false);
        };
        if header.size > limit {
            self.skip(header.size)?;
            return Ok(false);
        }
        bytes.resize(header.size as usize, 0);
        self.output.read_exact(bytes)?;
        self.skip(0)?;
        Ok(true)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
