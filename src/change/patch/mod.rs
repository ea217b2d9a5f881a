//! A patch from `git diff`, `git format-patch` or `diff -u`.
//!
//! It is read as bytes, so that a change to bytes that are not UTF-8 stays a change.

mod apply;
mod clean_up;
mod names;
#[cfg(test)]
mod tests;

use diffy::patch_set::{FilePatch, ParseOptions, PatchSet};

use super::{Change, ChangeSource, Entry, FILE_LIMIT, FileVersion};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::git::Repo;
use apply::{EntryBuilder, StagedFiles};
use clean_up::lines;

/// Why a patch cannot be reviewed as it is.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PatchError {
    #[error("it is empty")]
    Empty,
    #[error("it has colour codes, which `git diff --no-color` leaves out")]
    Coloured,
    #[error("it lacks the content of {0}")]
    LacksContent(String),
    #[error("it is truncated or malformed ({0})")]
    Malformed(String),
    #[error("it has hunks that belong to no file, or a merge's combined hunks")]
    StrayHunks,
    #[error("it is truncated after the header of {0}")]
    OnlyHeader(String),
    #[error("it is truncated within the changes to {0}")]
    CutShort(String),
    #[error("the line numbers of {0} are out of order or too large")]
    BadLineNumbers(String),
    #[error("the hunks of {0} contradict its header")]
    Contradictory(String),
}

pub(crate) fn patch<'r>(repo: Option<&'r Repo>, name: &str, bytes: &[u8]) -> Result<Change<'r>> {
    let entries = whole_entries(repo, bytes).map_err(|error| {
        Error::new(format!("{name} is not a whole patch: {error}"))
            .with_hint("Make it again with `git diff` or `diff -uN`.")
    })?;
    let title = format!("the patch from {name}");
    Change::overlay(repo, ChangeSource::Patch, title, entries)
}

fn whole_entries(repo: Option<&Repo>, bytes: &[u8]) -> Result<Vec<Entry>, PatchError> {
    let entries = entries(bytes, &|path| repo?.staged_file(path, FILE_LIMIT).ok()?)?;
    let patch = clean_up::without_byte_order_mark(bytes);
    if let (Some(repo), Some(last)) = (repo, entries.last())
        && !patch.ends_with(b"\n")
        && contradicts_ids(repo, &patch, last)
    {
        return Err(PatchError::CutShort(last.path().into()));
    }
    Ok(entries)
}

/// A patch that lost only its last line end looks just like one that was cut within its last line.
/// But git names each file's content in an `index old..new` line, which tells the two apart.
fn contradicts_ids(repo: &Repo, patch: &[u8], last: &Entry) -> bool {
    let mut last_file = lines(patch)
        .rev()
        .take_while(|line| !line.starts_with(b"diff --git "));
    let Some(ids) = last_file.find_map(|line| line.strip_prefix(b"index ")) else {
        return false;
    };
    let ids = String::from_utf8_lossy(ids);
    let ids = ids.split_whitespace().next().unwrap_or_default();
    let Some((old_id, new_id)) = ids.split_once("..") else {
        return false;
    };
    // A patch can apply to another version than the one that it was made from.
    !last.fragment
        && has_id(repo, last.old.as_ref(), old_id) != Some(false)
        && has_id(repo, last.new.as_ref(), new_id) == Some(false)
}

/// Whether git gives this version an id that starts so. It is `None` if that cannot be told.
fn has_id(repo: &Repo, version: Option<&FileVersion>, start: &str) -> Option<bool> {
    let version = version?;
    let bytes = version.bytes()?;
    // The id of a submodule is that of a commit, and not of the line that shows it.
    if bytes.starts_with(b"Subproject commit ") {
        return None;
    }
    let id = repo
        .run_with_input(&["hash-object", "--stdin"], bytes)
        .ok()?;
    Some(id.starts_with(start.as_bytes()))
}

/// `staged` gives a file's content in the index, which supplies the lines around the hunks.
pub(crate) fn entries(bytes: &[u8], staged: StagedFiles) -> Result<Vec<Entry>, PatchError> {
    let patch = clean_up::as_generated(bytes);
    if patch.trim_ascii().is_empty() {
        return Err(PatchError::Empty);
    }
    if lines_after(&patch, "\x1b[").any(|line| line.contains("@@ -")) {
        return Err(PatchError::Coloured);
    }
    let from_git = lines_after(&patch, "diff --git ").next().is_some();
    let mut builder = EntryBuilder::new(staged);
    for file in parse(&patch, from_git)? {
        builder.add(&file)?;
    }
    if !from_git {
        for names in lines_after(&patch, "Binary files ") {
            builder.add_binary(names::of_binary_files(&names));
        }
    }
    Ok(builder.entries)
}

/// The parser passes over what it does not know, and nothing may go unreviewed that way.
fn parse(patch: &[u8], from_git: bool) -> Result<Vec<FilePatch<'_, [u8]>>, PatchError> {
    let (options, without_content) = if from_git {
        (ParseOptions::gitdiff(), "Submodule ")
    } else {
        (ParseOptions::unidiff(), "Only in ")
    };
    if let Some(file) = lines_after(patch, without_content).next() {
        return Err(PatchError::LacksContent(file.replace(": ", "/")));
    }
    let files: Vec<_> = PatchSet::parse_bytes(patch, options)
        .collect::<Result<_, _>>()
        .map_err(|error| PatchError::Malformed(error.to_string()))?;
    let texts = files.iter().filter_map(|file| file.patch().as_text());
    let hunks: usize = texts.map(|text| text.hunks().len()).sum();
    if hunks != lines_after(patch, "@@").count() {
        return Err(PatchError::StrayHunks);
    }
    Ok(files)
}

/// The rest of each line that has this start.
fn lines_after<'a>(patch: &'a [u8], start: &'static str) -> impl Iterator<Item = String> + 'a {
    lines(patch)
        .filter_map(move |line| line.strip_prefix(start.as_bytes()))
        .map(|rest| paths::name_from_bytes(rest.trim_ascii_end()))
}
