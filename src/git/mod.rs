//! Everything that is asked of git, through one hardened constructor.

pub mod index;
pub mod invocation;
pub mod merges;
pub mod notes;
pub mod objects;
pub mod trees;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::{paths, text};

/// One worktree of a repository.
pub struct Repo {
    pub root: PathBuf,
    /// This worktree's own git directory.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Under `git commit -a` this is a temporary index.
    pub index: PathBuf,
    pub empty_tree: TreeId,
    head_ref: Option<String>,
    reader: objects::Reader,
}

impl Repo {
    /// The repository around the current folder, if there is one.
    pub fn discover() -> Result<Option<Self>> {
        let mut command = bare_command();
        command.args([
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
        ]);
        command.args([
            "--git-path",
            "index",
            "--show-object-format",
            "--revs-only",
            "--symbolic-full-name",
            "HEAD",
        ]);
        let output = finish(&mut command, None)?;
        if !output.status.success()
            && text::decode(&output.stderr)
                .text
                .contains("not a git repository")
        {
            return Ok(None);
        }
        let answer = checked("rev-parse", output)?;
        let answer = text::decode(&answer).text;
        let lines: Vec<&str> = answer.lines().collect();
        let [
            root,
            git_dir,
            common_dir,
            index,
            format @ ("sha1" | "sha256"),
            ref head @ ..,
        ] = lines[..]
        else {
            return Err(Error::new("git did not say where this repository is")
                .with_hint("Use git 2.34 or later."));
        };
        Ok(Some(Self {
            root: root.into(),
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            index: index.into(),
            empty_tree: if format == "sha1" {
                TreeId::new(EMPTY_TREE_SHA1)
            } else {
                TreeId::new(EMPTY_TREE_SHA256)
            },
            head_ref: head.first().map(|name| name.to_string()),
            reader: objects::Reader::default(),
        }))
    }

    pub fn require() -> Result<Self> {
        Self::discover()?.ok_or_else(not_a_repository)
    }

    /// A git command that runs no hook, and whose output no user setting can colour or hide.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = bare_command();
        command.current_dir(&self.root);
        command
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
            .env("GIT_INDEX_FILE", &self.index);
        // With the threshold, git streams a large blob instead of loading it.
        command.args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.bigFileThreshold=16m",
            "-c",
            "color.ui=false",
        ]);
        command.args(args);
        command
    }

    /// The command's stdout. A failure is an error in git's own words.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        checked(args[0], finish(&mut self.command(args), None)?)
    }

    /// The command's stdout without its last line end, or `None` if it failed.
    pub fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = finish(&mut self.command(args), None)?;
        Ok(output.status.success().then(|| line(&output.stdout)))
    }

    /// The branch's short name, or `HEAD` when detached.
    pub fn branch(&self) -> Result<String> {
        let name = match &self.head_ref {
            Some(name) => name.clone(),
            None => self
                .ask(&["symbolic-ref", "-q", "HEAD"])?
                .unwrap_or_else(|| "HEAD".into()),
        };
        Ok(name
            .strip_prefix("refs/heads/")
            .unwrap_or(&name)
            .to_string())
    }

    /// The name by which git knows a file, given its resolved path. `None` if it is outside the worktree.
    pub fn name_of(&self, file: &Path) -> Option<String> {
        let inside = file.strip_prefix(paths::resolve(&self.root).ok()?).ok()?;
        inside.file_name().map(|_| paths::with_slashes(inside))
    }

    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"]
            .iter()
            .any(|folder| self.git_dir.join(folder).exists())
    }
}

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

pub fn not_a_repository() -> Error {
    Error::new("this is not a git repository").with_hint("Run this inside one.")
}

/// git as the user configured it, for questions that are about that configuration.
pub fn bare_command() -> Command {
    let mut command = Command::new("git");
    command
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_LITERAL_PATHSPECS", "1");
    // A replacement object could show the reviewer other content than what is committed.
    command.env("GIT_NO_REPLACE_OBJECTS", "1");
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn finish(command: &mut Command, input: Option<&[u8]>) -> Result<Output> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn().map_err(cannot_run)?;
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // If git stops reading, its exit status says why.
        let _ = stdin.write_all(input);
    }
    child.wait_with_output().map_err(cannot_run)
}

fn cannot_run(error: std::io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).with_hint("Put git 2.34 or later on PATH.")
}

fn checked(name: &str, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::new(format!(
        "git {name} failed: {}",
        line(&output.stderr)
    )))
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_string()
}

/// The fields of `-z` output.
fn fields(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes
        .split(|&byte| byte == 0)
        .map(|field| String::from_utf8_lossy(field).into_owned())
}
