//! Whether two changes have the same hunks, with their context and whitespace, at whatever lines.

use std::collections::HashMap;
use std::io::Read;

use crate::base::error::{Context, Result};
use crate::base::ids;
use crate::change::FILE_LIMIT;
use crate::diff;
use crate::git::Repo;
use crate::record::{Blob, ChangedFile};

const CONTEXT_LINES: usize = 3;

/// Compares files' hunks. A history of one busy file has many chains of steps to try, so what has
/// been read from git is remembered.
#[derive(Clone, Default)]
pub(crate) struct HunkComparer {
    sizes: HashMap<String, u64>,
    digests: HashMap<ChangedFile, String>,
}

impl HunkComparer {
    pub(crate) fn are_equal(
        &mut self,
        repo: &Repo,
        a: &ChangedFile,
        b: &ChangedFile,
    ) -> Result<bool> {
        if a == b {
            return Ok(true);
        }
        // Equal hunks make a file grow by as many bytes, and that is much cheaper to tell.
        if self.growth(repo, a)? != self.growth(repo, b)? {
            return Ok(false);
        }
        Ok(self.digest(repo, a)? == self.digest(repo, b)?)
    }

    fn growth(&mut self, repo: &Repo, file: &ChangedFile) -> Result<u64> {
        let old = self.size(repo, file.old.as_ref())?;
        Ok(self.size(repo, file.new.as_ref())?.wrapping_sub(old))
    }

    fn size(&mut self, repo: &Repo, blob: Option<&Blob>) -> Result<u64> {
        let Some(Blob { id, .. }) = blob else {
            return Ok(0);
        };
        if !self.sizes.contains_key(id) {
            let size = repo.stream(id, |header, _| Ok(header.size))?;
            self.sizes.insert(id.clone(), size.unwrap_or(0));
        }
        Ok(self.sizes[id])
    }

    fn digest(&mut self, repo: &Repo, file: &ChangedFile) -> Result<String> {
        if !self.digests.contains_key(file) {
            self.digests.insert(file.clone(), of_file(repo, file)?);
        }
        Ok(self.digests[file].clone())
    }
}

/// A digest that is equal, on any machine, for changes whose hunks are equal. `None` for a change
/// with no files on record.
pub(crate) fn digest(repo: &Repo, files: &[ChangedFile]) -> Result<Option<String>> {
    if files.is_empty() {
        return Ok(None);
    }
    let mut digests = Vec::new();
    for file in files {
        digests.push(of_file(repo, file)?);
    }
    Ok(Some(ids::digest(digests)))
}

fn of_file(repo: &Repo, file: &ChangedFile) -> Result<String> {
    let modes = [&file.old, &file.new].map(|side| side.as_ref().map(|blob| blob.mode));
    let mut fields = vec![format!("{} {modes:?}", file.path).into_bytes()];
    if let (Some(old), Some(new)) = (&file.old, &file.new)
        && let Some(old) = text_of(repo, old)?
        && let Some(new) = text_of(repo, new)?
    {
        fields.extend(hunks(&old, &new));
    } else {
        // A new, deleted or binary file has no hunks that could move, so its content must be equal.
        for blob in file.old.iter().chain(&file.new) {
            fields.push(blob.id.clone().into_bytes());
        }
    }
    Ok(ids::digest(fields))
}

/// `None` for what is not text, is too large, or is no longer in git.
fn text_of(repo: &Repo, blob: &Blob) -> Result<Option<Vec<u8>>> {
    let bytes = repo.stream(&blob.id, |header, body| {
        let mut bytes = Vec::new();
        if header.kind != "blob" || header.size > FILE_LIMIT {
            return Ok(None);
        }
        Read::read_to_end(body, &mut bytes).context("cannot read a file from git")?;
        Ok(Some(bytes))
    })?;
    Ok(bytes.flatten().filter(|bytes| !bytes.contains(&0)))
}

/// For each edit: the lines before it, those removed, those added, and the lines after it.
fn hunks(old: &[u8], new: &[u8]) -> Vec<Vec<u8>> {
    let old: Vec<&[u8]> = old.split_inclusive(|&byte| byte == b'\n').collect();
    let new: Vec<&[u8]> = new.split_inclusive(|&byte| byte == b'\n').collect();
    let mut fields = Vec::new();
    for edit in diff::edits(&old, &new) {
        let (start, end) = (edit.new.start as usize, edit.new.end as usize);
        fields.push(new[start.saturating_sub(CONTEXT_LINES)..start].concat());
        fields.push(old[edit.old.start as usize..edit.old.end as usize].concat());
        fields.push(new[start..end].concat());
        fields.push(new[end..new.len().min(end + CONTEXT_LINES)].concat());
    }
    fields
}
