//! Reads the working tree and builds trees from it, without the user's index being written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;

use serde::{Deserialize, Serialize};

use super::index::COPY_PREFIX;
use super::trees::{Renames, TreeFile};
use super::{Repo, checked, finish, line, names};
use crate::base::error::{Context, Result};
use crate::base::ids::{self, CommitId, TreeId};
use crate::base::paths;

const STATUS: &[&str] = &[
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--ignore-submodules=all",
];
/// Keeps a command line well below every system's limit.
const PATHS_PER_COMMAND: usize = 100;
/// A file's content as git stores it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TreeBlob {
    pub mode: u32,
    pub id: String,
}

impl From<TreeFile> for TreeBlob {
    fn from(file: TreeFile) -> Self {
        Self {
            mode: file.mode,
            id: file.id,
        }
    }
}

/// New content for some paths of a tree. `None` deletes the file.
pub(crate) type TreeEdits = BTreeMap<String, Option<TreeBlob>>;

/// How the working tree differs from HEAD. Submodules are left out.
#[derive(Debug, Default)]
pub(crate) struct WorktreeStatus {
    pub head: HeadPosition,
    pub tracked: Vec<TrackedChange>,
    pub untracked: Vec<String>,
    /// Files, and folders with a closing slash.
    pub ignored: Vec<String>,
    pub has_stash: bool,
}

#[derive(Debug)]
pub(crate) struct TrackedChange {
    pub path: String,
    /// The mode that git would stage, or 0 for a deleted file.
    pub mode: u32,
    /// The file is in the index but not in HEAD.
    pub is_new: bool,
    pub has_unstaged_edits: bool,
}

/// Where HEAD was at some moment.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct HeadPosition {
    /// `None` before the first commit.
    pub commit: Option<CommitId>,
}

impl Repo {
    pub(crate) fn status(&self) -> Result<WorktreeStatus> {
        self.run_status(&[
            "--untracked-files=all",
            "--ignored=matching",
            "--show-stash",
        ])
    }

    /// The untracked files that the stashes hold, which git keeps in each one's third parent.
    pub(crate) fn stashed_untracked_files(&self) -> Result<Vec<String>> {
        let log = self.ask(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%P",
            "refs/stash",
            "--",
        ])?;
        let mut commits = String::new();
        for parents in log.unwrap_or_default().lines() {
            if let Some(commit) = parents.split(' ').nth(2) {
                commits += &format!("{commit}\n");
            }
        }
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let args = [
            "diff-tree",
            "--stdin",
            "--root",
            "-r",
            "-z",
            "--name-only",
            "--no-commit-id",
        ];
        let listing = self.run_with_input(&args, commits.as_bytes())?;
        Ok(names(&listing).filter(|name| !name.is_empty()).collect())
    }

    /// The tracked files whose changes `git status` is told to overlook.
    pub(crate) fn overlooked_files(&self) -> Result<Vec<String>> {
        let listing = self.run(&["ls-files", "-z", "-v"])?;
        let mut files = Vec::new();
        for entry in names(&listing) {
            if let Some(("S" | "s" | "h", path)) = entry.split_once(' ') {
                files.push(path.to_owned());
            }
        }
        Ok(files)
    }

    /// Lists no ignored files, and is quicker, since two commands share the work.
    pub(crate) fn status_without_ignored(&self) -> Result<WorktreeStatus> {
        let mut listing = self.command(&["ls-files", "-z", "--others", "--exclude-standard"]);
        let (status, untracked) = thread::scope(|scope| {
            let untracked = scope.spawn(|| finish(&mut listing, None));
            let status = self.run_status(&["--untracked-files=no"]);
            (
                status,
                untracked.join().expect("running git does not panic"),
            )
        });
        let mut status = status?;
        let untracked = checked("ls-files", untracked?)?;
        status.untracked = names(&untracked).filter(|name| !name.is_empty()).collect();
        Ok(status)
    }

    fn run_status(&self, options: &[&str]) -> Result<WorktreeStatus> {
        let output = self.run(&[STATUS, options].concat())?;
        let mut status = WorktreeStatus {
            // git 2.34 prints no header for stashes, but always keeps their log in a file.
            has_stash: self.common_dir.join("logs/refs/stash").exists(),
            ..WorktreeStatus::default()
        };
        for record in names(&output) {
            match record.split_once(' ') {
                Some(("#", header)) => {
                    status.has_stash |= header.starts_with("stash ");
                    if let Some(id) = header.strip_prefix("branch.oid ")
                        && id != "(initial)"
                    {
                        status.head.commit = Some(CommitId::new(id));
                    }
                }
                Some(("1", entry)) => status.tracked.extend(ordinary_change(entry)),
                Some(("u", entry)) => status.tracked.extend(conflicted_change(entry)),
                Some(("?", path)) => status.untracked.push(path.to_owned()),
                Some(("!", path)) => status.ignored.push(path.to_owned()),
                _ => {}
            }
        }
        Ok(status)
    }

    /// Where the file with this name is on disk.
    pub(crate) fn path_on_disk(&self, name: &str) -> PathBuf {
        self.root
            .join(paths::from_bytes(&paths::name_to_bytes(name)))
    }

    /// Stores ordinary files as `git add` would, filters included, and gives their ids.
    pub(crate) fn store_files(&self, names: &[&str]) -> Result<Vec<String>> {
        self.hash_files(&["hash-object", "-w", "--"], names)
    }

    /// The ids that [`Self::store_files`] would give. Nothing is stored.
    pub(crate) fn ids_of_files(&self, names: &[&str]) -> Result<Vec<String>> {
        self.hash_files(&["hash-object", "--"], names)
    }

    fn hash_files(&self, args: &[&str], names: &[&str]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for some in names.chunks(PATHS_PER_COMMAND) {
            let mut command = self.command(args);
            for name in some {
                command.arg(paths::from_bytes(&paths::name_to_bytes(name)));
            }
            let printed = line(&checked("hash-object", finish(&mut command, None)?)?);
            ids.extend(printed.lines().map(String::from));
        }
        Ok(ids)
    }

    pub(crate) fn store_bytes(&self, bytes: &[u8]) -> Result<String> {
        let id = self.run_with_input(&["hash-object", "-w", "--stdin"], bytes)?;
        Ok(line(&id))
    }

    /// The paths at which two trees differ, with their content in `to`.
    pub(crate) fn edits_between(&self, from: &TreeId, to: &TreeId) -> Result<TreeEdits> {
        let mut edits = TreeEdits::new();
        for (old, new) in self.compare(from, to, Renames::Ignore)? {
            if let Some(file) = new.as_ref().or(old.as_ref()) {
                edits.insert(file.path.clone(), new.clone().map(TreeBlob::from));
            }
        }
        Ok(edits)
    }

    /// The tree that results from making `edits` to `base`.
    pub(crate) fn edited_tree(&self, base: &TreeId, edits: &TreeEdits) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(base.clone());
        }
        let path = self.git_dir.join(format!("{COPY_PREFIX}{}", ids::random()));
        let index = tempfile::TempPath::try_from_path(path).context("cannot make an index")?;
        let records = index_records(edits, base.len());
        let steps: [(&[&str], &[u8]); 3] = [
            (&["read-tree", base], b""),
            (&["update-index", "-z", "--index-info"], &records),
            (&["write-tree"], b""),
        ];
        let mut printed = String::new();
        for (args, input) in steps {
            // A sparse index would hold whole folders in place of the files that we replace.
            let mut command = self.command(&[&["-c", "index.sparse=false"], args].concat());
            command.env("GIT_INDEX_FILE", &index);
            printed = line(&checked(args[0], finish(&mut command, Some(input))?)?);
        }
        Ok(TreeId::new(printed))
    }
}

fn ordinary_change(entry: &str) -> Option<TrackedChange> {
    let fields: Vec<&str> = entry.splitn(8, ' ').collect();
    let [states, _, head_mode, _, mode, _, _, path] = fields[..] else {
        return None;
    };
    Some(TrackedChange {
        path: path.to_owned(),
        mode: u32::from_str_radix(mode, 8).ok()?,
        is_new: head_mode == "000000",
        has_unstaged_edits: !states.ends_with('.'),
    })
}

fn conflicted_change(entry: &str) -> Option<TrackedChange> {
    let fields: Vec<&str> = entry.splitn(10, ' ').collect();
    let [_, _, _, _, _, mode, _, _, _, path] = fields[..] else {
        return None;
    };
    Some(TrackedChange {
        path: path.to_owned(),
        mode: u32::from_str_radix(mode, 8).ok()?,
        is_new: false,
        has_unstaged_edits: true,
    })
}

/// The input of `update-index --index-info`. Deletions go first, since a file may take the place
/// of a folder.
fn index_records(edits: &TreeEdits, id_length: usize) -> Vec<u8> {
    let mut deletions = String::new();
    let mut additions = String::new();
    for (path, file) in edits {
        match file {
            Some(file) => additions += &format!("{:o} {}\t{path}\0", file.mode, file.id),
            None => deletions += &format!("0 {}\t{path}\0", "0".repeat(id_length)),
        }
    }
    paths::name_to_bytes(&(deletions + &additions))
}
