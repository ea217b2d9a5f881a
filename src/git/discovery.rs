//! Finds a repository's folders, usually with a single git call.

use std::path::{Path, PathBuf};
use std::process::Output;

use super::{Repo, checked, finish, line, user_command};
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::paths;

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// git answers each of these with one line. The order matters: with no worktree it stops at
/// `--show-toplevel`, and it says nothing for a HEAD that has no commit yet.
const QUESTIONS: [&[&str]; 6] = [
    &["--show-object-format"],
    &["--git-dir"],
    &["--git-common-dir"],
    &["--git-path", "index"],
    &["--show-toplevel"],
    &["--revs-only", "--symbolic-full-name", "HEAD"],
];

impl Repo {
    /// The repository around the current folder, if there is one. It may be bare.
    pub(crate) fn discover() -> Result<Option<Self>> {
        Self::discover_in(Path::new("."))
    }

    /// The repository around a folder that exists, if there is one.
    pub(crate) fn discover_in(folder: &Path) -> Result<Option<Self>> {
        let output = rev_parse(folder, &QUESTIONS.concat())?;
        if output.stdout.is_empty() {
            // git has one exit status for "none here" and for one that it refuses to open, so
            // only its message, in the locale that we fix, tells them apart.
            if line(&output.stderr).contains("not a git repository") {
                return Ok(None);
            }
            checked("rev-parse", output)?;
            return Err(no_answer());
        }
        let mut answers = split_lines(&output.stdout);
        if !has_one_line_each(&answers) {
            answers = ask_one_by_one(folder)?;
        }
        let [format, git_dir, common_dir, index, rest @ ..] = &answers[..] else {
            return Err(no_answer());
        };
        let mut repo = Self::without_worktree(&paths::from_bytes(git_dir), format)?;
        repo.common_dir = paths::from_bytes(common_dir);
        repo.index = paths::from_bytes(index);
        if let Some(root) = rest.first() {
            repo.root = paths::from_bytes(root);
            repo.has_worktree = true;
        }
        repo.head_ref = rest.get(1).map(|name| paths::name_from_bytes(name));
        Ok(Some(repo))
    }

    pub(crate) fn require() -> Result<Self> {
        Self::discover()?.ok_or_else(not_a_repository)
    }

    /// The repository whose shared git directory is given, as an absolute path. It needs no
    /// worktree, and does not depend on the current folder.
    pub(crate) fn open_common(common_dir: &Path) -> Result<Self> {
        let unverified = Self::without_worktree(common_dir, b"sha1")?;
        let format = unverified.run(&["rev-parse", "--show-object-format"])?;
        Self::without_worktree(common_dir, format.trim_ascii())
    }

    fn without_worktree(git_dir: &Path, object_format: &[u8]) -> Result<Self> {
        let empty_tree = match object_format {
            b"sha1" => EMPTY_TREE_SHA1,
            b"sha256" => EMPTY_TREE_SHA256,
            _ => return Err(no_answer()),
        };
        Ok(Self {
            root: git_dir.into(),
            git_dir: git_dir.into(),
            common_dir: git_dir.into(),
            index: git_dir.join("index"),
            has_worktree: false,
            empty_tree: TreeId::new(empty_tree),
            head_ref: None,
            objects: Default::default(),
            folders: Default::default(),
        })
    }

    /// The root and the HEAD of each worktree that is on disk, the main one first.
    pub(crate) fn worktrees(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut worktrees: Vec<(PathBuf, String)> = Vec::new();
        for entry in split_lines(&self.run(&["worktree", "list", "--porcelain"])?) {
            if let Some(root) = entry.strip_prefix(b"worktree ") {
                worktrees.push((paths::from_bytes(root), String::new()));
            } else if let (Some(id), Some((_, head))) =
                (entry.strip_prefix(b"HEAD "), worktrees.last_mut())
            {
                *head = line(id);
            }
        }
        worktrees.retain(|(root, _)| root.join(".git").exists());
        // In a submodule, git lists the git directory in place of the main worktree.
        let is_in_main = self.has_worktree && self.git_dir == self.common_dir;
        if is_in_main && worktrees.iter().all(|(root, _)| *root != self.root) {
            worktrees.insert(0, (self.root.clone(), "HEAD".into()));
        }
        Ok(worktrees)
    }

    /// Refuses what needs an index or files on disk, where there are none.
    pub(crate) fn require_worktree(&self) -> Result<()> {
        if self.has_worktree {
            return Ok(());
        }
        Err(Error::new("there is no working tree here")
            .with_hint("Run this in a checkout, or name the commits to review."))
    }
}

pub(crate) fn not_a_repository() -> Error {
    Error::new("this is not a git repository").with_hint("Run this inside one.")
}

fn no_answer() -> Error {
    Error::new("git did not say where this repository is").with_hint("Use git 2.34 or later.")
}

fn rev_parse(folder: &Path, questions: &[&str]) -> Result<Output> {
    let args = [&["rev-parse", "--path-format=absolute"], questions].concat();
    finish(user_command(&args).current_dir(folder), None)
}

fn split_lines(output: &[u8]) -> Vec<Vec<u8>> {
    let output = output.strip_suffix(b"\n").unwrap_or(output);
    output.split(|&byte| byte == b'\n').map(Vec::from).collect()
}

/// A line break in a folder's name leaves a line that is no absolute path.
fn has_one_line_each(answers: &[Vec<u8>]) -> bool {
    let mut folders = answers.iter().skip(1).take(4);
    answers.len() <= QUESTIONS.len()
        && folders.all(|answer| paths::from_bytes(answer).is_absolute())
}

fn ask_one_by_one(folder: &Path) -> Result<Vec<Vec<u8>>> {
    let mut answers = Vec::new();
    for question in QUESTIONS {
        let output = rev_parse(folder, question)?;
        match output.stdout.strip_suffix(b"\n") {
            Some(answer) => answers.push(answer.to_vec()),
            None => break,
        }
    }
    Ok(answers)
}
