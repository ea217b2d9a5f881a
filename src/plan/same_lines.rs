//! Whether two changes add and remove the same lines, so that one's review holds for the other.

use super::content::{self, Content};
use crate::base::error::Result;
use crate::change::{Change, Entry, FILE_LIMIT, FileVersion};
use crate::diff;

pub fn same_lines(a: &Change, b: &Change) -> Result<bool> {
    if a.entries.len() != b.entries.len() {
        return Ok(false);
    }
    let outline = |entry: &Entry| {
        [&entry.old, &entry.new]
            .map(|side| side.as_ref().map(|side| (side.path.clone(), side.mode)))
    };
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

/// The removed and added lines with their signs, byte for byte. `None` for a file that has no lines.
fn changed_lines(change: &Change, entry: &Entry) -> Result<Option<Vec<u8>>> {
    for side in entry.sides() {
        let head = Content::head(change, side)?;
        if head.is_binary() || head.size > FILE_LIMIT {
            return Ok(None);
        }
    }
    let read = |side: &Option<FileVersion>| {
        side.as_ref()
            .map_or(Ok(Vec::new()), |side| content::read_whole(change, side))
    };
    let (old, new) = (read(&entry.old)?, read(&entry.new)?);
    let [old, new] = [&old, &new].map(|bytes| {
        bytes
            .split_inclusive(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
    });
    let mut signed = Vec::new();
    for edit in diff::edits(&old, &new) {
        for (sign, lines, range) in [(b'-', &old, edit.old), (b'+', &new, edit.new)] {
            for line in &lines[range.start as usize..range.end as usize] {
                signed.push(sign);
                signed.extend_from_slice(line);
            }
        }
    }
    Ok(Some(signed))
}
