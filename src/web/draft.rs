//! What a person has written on the page and not yet sent, and how it is kept on disk.
//!
//! A draft belongs to one exact content. When a later version of the same change comes up with no
//! draft of its own, it takes over the earlier version's, and `carry_over` moves the comments.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::carry_over::carry_over;
use super::file_lines::FileLines;
use super::{PageContent, folder};
use crate::base::error::{Context, Result};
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
    /// These three go by a finding's id, which is the same in every version of a change.
    pub dismissed: BTreeMap<String, String>,
    pub reopened: Vec<String>,
    pub responses: BTreeMap<String, Value>,
}

/// The review that a draft was written for.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DraftOwner {
    subject: String,
    series: Option<String>,
    pub files: Vec<DraftFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DraftFile {
    pub path: String,
    /// Changes whenever either version of the file does.
    pub digest: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Wording {
    pub text: String,
    pub replacement: Option<String>,
}

impl Draft {
    /// This review's draft, or else one taken over from an earlier version, or else an empty one.
    pub(crate) fn load(page: &PageContent, lines: &FileLines) -> Result<Self> {
        let owner = DraftOwner::of(page);
        let own_path = path_of(&owner.subject)?;
        let (path, mut draft) = match read(&own_path) {
            Some(draft) => (own_path.clone(), draft),
            None => match find_earlier(&owner)? {
                Some(found) => found,
                None => return Ok(Self::empty(page)),
            },
        };
        // A draft that names no files was stored by a version that kept them only by subject.
        if !draft.owner.files.is_empty() && draft.owner.files != owner.files {
            carry_over(&mut draft, &owner.files, page, lines);
        }
        draft.owner = owner;
        if path != own_path {
            draft.save()?;
            // A second tab may be loading the draft too, and have removed the file first.
            let _ = fs::remove_file(&path);
        }
        Ok(draft)
    }

    pub(crate) fn empty(page: &PageContent) -> Self {
        Self {
            owner: DraftOwner::of(page),
            ..Self::default()
        }
    }

    /// Stores it for the review that it was written for, which need not be the one that is open.
    pub(crate) fn save(&self) -> Result<()> {
        let json = serde_json::to_vec(self).context("cannot store the draft")?;
        files::write_atomic(&path_of(&self.owner.subject)?, json)
    }

    fn has_text(&self) -> bool {
        !(self.comments.is_empty() && self.dismissed.is_empty() && self.responses.is_empty())
    }
}

impl DraftOwner {
    fn of(page: &PageContent) -> Self {
        Self {
            subject: page.subject.clone(),
            series: page.series.clone(),
            files: page.files.iter().map(DraftFile::of).collect(),
        }
    }

    /// A change with no file in common is another piece of work, even on the same base.
    fn is_version_of(&self, other: &Self) -> bool {
        let paths: HashSet<_> = self.paths().collect();
        self.series.is_some()
            && self.series == other.series
            && other.paths().any(|path| paths.contains(path))
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().map(|file| &file.path)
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
    if let Ok(path) = path_of(&page.subject) {
        let _ = fs::remove_file(path);
    }
}

/// Deletes the drafts that nobody has touched for a long time.
pub(crate) fn delete_expired() -> Result<()> {
    for (modified, path) in stored()? {
        if modified.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            // Another process may have deleted it first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// The latest draft of another version of the change. One with text goes before one that only
/// marks files as viewed.
fn find_earlier(owner: &DraftOwner) -> Result<Option<(PathBuf, Draft)>> {
    let mut versions = Vec::new();
    for (modified, path) in stored()? {
        if let Some(draft) = read(&path)
            && owner.is_version_of(&draft.owner)
        {
            versions.push((modified, path, draft));
        }
    }
    versions.sort_by_key(|(modified, _, draft)| (draft.has_text(), *modified));
    Ok(versions.pop().map(|(_, path, draft)| (path, draft)))
}

/// Every stored draft, with the time of its last change.
fn stored() -> Result<Vec<(SystemTime, PathBuf)>> {
    let Ok(entries) = fs::read_dir(drafts_folder()?) else {
        return Ok(Vec::new());
    };
    let mut drafts = Vec::new();
    for entry in entries.flatten() {
        if let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified()) {
            drafts.push((modified, entry.path()));
        }
    }
    Ok(drafts)
}

fn read(path: &Path) -> Option<Draft> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn path_of(subject: &str) -> Result<PathBuf> {
    Ok(drafts_folder()?.join(format!("{}.json", ids::digest([subject]))))
}

fn drafts_folder() -> Result<PathBuf> {
    Ok(folder()?.join("drafts"))
}
