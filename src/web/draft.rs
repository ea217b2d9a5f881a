//! What a person has written on the page and not yet sent, and how it is kept on disk.
//!
//! A draft belongs to one exact content in one project. When a later version of the change comes
//! up, `takeover` moves the draft on.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{PageContent, folder};
use crate::base::error::{Context, Result};
use crate::base::ids::TreeId;
use crate::base::{files, ids};
use crate::plan::for_person::ShownFile;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// `assets/types.d.ts` describes the same shape. Files are named by position in `owner.files`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Draft {
    pub owner: DraftOwner,
    /// It was begun on an earlier version of the change.
    pub carried: bool,
    pub comments: Vec<DraftComment>,
    pub viewed: Vec<usize>,
    /// These four go by a finding's id, which is the same in every version of a change.
    pub dismissed: BTreeMap<String, String>,
    pub reopened: Vec<String>,
    pub resolved: Vec<String>,
    pub responses: BTreeMap<String, Value>,
}

/// The review that a draft was written for.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct DraftOwner {
    pub project: String,
    subject: String,
    pub series: Option<String>,
    pub base: TreeId,
    pub tree: TreeId,
    pub files: Vec<DraftFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DraftFile {
    pub path: String,
    /// Changes whenever either version of the file does.
    pub digest: String,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DraftComment {
    pub file: Option<usize>,
    pub lines: Option<(u32, u32)>,
    pub old_side: bool,
    /// The lines that a suggestion would replace.
    pub code: Option<String>,
    pub saved: Option<Wording>,
    /// What its open editor holds.
    pub editing: Option<Wording>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wording {
    pub text: String,
    pub replacement: Option<String>,
}

impl Draft {
    pub(crate) fn empty(page: &PageContent) -> Self {
        Self {
            owner: DraftOwner::of(page),
            ..Self::default()
        }
    }

    /// Stores it for the review that it was written for, which need not be the one that is open.
    pub(crate) fn save(&self) -> Result<()> {
        let json = serde_json::to_vec(self).context("cannot store the draft")?;
        files::write_atomic(&path_of(&self.owner.key())?, json)
    }
}

impl DraftOwner {
    pub(super) fn of(page: &PageContent) -> Self {
        Self {
            project: page.project.clone(),
            subject: page.subject.clone(),
            series: page.series.clone(),
            base: page.change.base.clone(),
            tree: page.change.tree.clone(),
            files: page.files.iter().map(DraftFile::of).collect(),
        }
    }

    /// What its draft is stored under.
    pub(super) fn key(&self) -> String {
        format!("{}{}", self.project, self.subject)
    }

    pub(super) fn file_of(&self, comment: &DraftComment) -> Option<&DraftFile> {
        self.files.get(comment.file?)
    }
}

impl DraftFile {
    fn of(file: &ShownFile) -> Self {
        Self {
            path: file.diff.path.to_string(),
            digest: ids::short(&file.entry.digest(), 16).to_owned(),
        }
    }
}

/// Deletes the draft of a review that has been decided.
pub(crate) fn discard(page: &PageContent) {
    // There is often no draft, and one that cannot be deleted expires in time.
    if let Ok(path) = path_of(&DraftOwner::of(page).key()) {
        let _ = fs::remove_file(path);
    }
}

/// Deletes the drafts that nobody has touched for a long time.
pub(crate) fn delete_expired() -> Result<()> {
    files::delete_older_than(&drafts_folder()?, KEPT_FOR);
    Ok(())
}

/// Every stored draft that can be read, with its path.
pub(super) fn stored() -> Result<Vec<(PathBuf, Draft)>> {
    let entries = fs::read_dir(drafts_folder()?).into_iter().flatten();
    let paths = entries.flatten().map(|entry| entry.path());
    // A draft that is being written has another name until it is whole.
    let whole = paths.filter(|path| path.extension() == Some("json".as_ref()));
    Ok(whole
        .filter_map(|path| Some((path.clone(), read(&path)?)))
        .collect())
}

fn read(path: &Path) -> Option<Draft> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(super) fn path_of(key: &str) -> Result<PathBuf> {
    Ok(drafts_folder()?.join(format!("{}.json", ids::digest([key]))))
}

fn drafts_folder() -> Result<PathBuf> {
    Ok(folder()?.join("drafts"))
}
