//! Whether two changes add and remove the same lines, so that one's review holds for the other.

use std::ops::Range;

use super::content::{self, Content};
use crate::base::error::Result;
use crate::change::{Change, Entry, FILE_LIMIT, FileVersion};
use crate::diff;

pub(crate) fn same_lines(a: &Change, b: &Change) -> Result<bool> {
    if a.entries.len() != b.entries.len() {
        return Ok(false);
    }
    for (ours, theirs) in a.entries.iter().zip(&b.entries) {
        if ours.digest() == theirs.digest() {
            continue;
        }
        if outline(ours) != outline(theirs) {
            return Ok(false);
        }
        match (changed_lines(a, ours)?, changed_lines(b, theirs)?) {
            (Some(ours), Some(theirs)) if ours == theirs => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The names and modes before and after.
fn outline(entry: &Entry) -> [Option<(&str, u32)>; 2] {
    [&entry.old, &entry.new].map(|side| side.as_ref().map(|version| (&*version.path, version.mode)))
}

/// The removed and added lines with their signs, byte for byte. A binary or huge file has none.
fn changed_lines(change: &Change, entry: &Entry) -> Result<Option<Vec<u8>>> {
    for version in entry.sides() {
        let head = Content::head(change, version)?;
        if head.is_binary() || head.size > FILE_LIMIT {
            return Ok(None);
        }
    }
    let old = read_or_empty(change, entry.old.as_ref())?;
    let new = read_or_empty(change, entry.new.as_ref())?;
    let (old, new) = (split_lines(&old), split_lines(&new));
    let mut signed = Vec::new();
    for edit in diff::edits(&old, &new) {
        push_signed(&mut signed, b'-', &old, edit.old);
        push_signed(&mut signed, b'+', &new, edit.new);
    }
    Ok(Some(signed))
}

fn read_or_empty(change: &Change, version: Option<&FileVersion>) -> Result<Vec<u8>> {
    match version {
        Some(version) => content::read_whole(change, version),
        None => Ok(Vec::new()),
    }
}

fn split_lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn push_signed(signed: &mut Vec<u8>, sign: u8, lines: &[&[u8]], range: Range<u32>) {
    for line in &lines[range.start as usize..range.end as usize] {
        signed.push(sign);
        signed.extend_from_slice(line);
    }
}
