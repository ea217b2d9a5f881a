//! Refuses a change that is too large, without first doing the work that the limit is to spare.

use std::cmp::Reverse;

use super::content;
use super::select::Selector;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;
use crate::change::{Change, Entry};
use crate::masked::Masked;

const NAMED_FILES: usize = 5;

/// The error that names the largest files. `measured` are the reviewable files so far, with the
/// sizes of their diffs. Of the `rest`, only the largest are opened.
pub(crate) fn refusal<'e>(
    change: &Change,
    selector: &mut Selector,
    mut measured: Vec<(u64, &'e Entry)>,
    rest: &'e [Entry],
    limit: u64,
) -> Result<Error> {
    measured.extend(largest_reviewable(change, selector, rest)?);
    measured.sort_by_key(|(bytes, _)| Reverse(*bytes));
    let mut cause = format!(
        "the change is too large to review: at least {} in {}, and the limit is {}. \
         Its largest files:",
        text::size(measured.iter().map(|(bytes, _)| bytes).sum()),
        text::count(change.entries.len(), "file"),
        text::size(limit),
    );
    for (bytes, entry) in measured.iter().take(NAMED_FILES) {
        let (size, path) = (text::size(*bytes), Masked::line(entry.path()));
        cause.push_str(&format!("\n  {size:>9}  {path}"));
    }
    Ok(Error::of(ErrorKind::TooLarge, cause).with_hint(
        "Split it into smaller commits, leave files out with the setting `exclude`, or raise `max-bytes`, just this once with PI_REVIEW_MAX_BYTES.",
    ))
}

/// The reviewable files that grew or shrank most, and by how much. A diff is at least that large.
fn largest_reviewable<'e>(
    change: &Change,
    selector: &mut Selector,
    entries: &'e [Entry],
) -> Result<Vec<(u64, &'e Entry)>> {
    let versions = entries
        .iter()
        .flat_map(|entry| [entry.old.as_ref(), entry.new.as_ref()]);
    let sizes = change.sizes(versions)?;
    let growths = sizes.chunks(2).map(|pair| pair[0].abs_diff(pair[1]));
    let mut candidates: Vec<(u64, &Entry)> = growths.zip(entries).collect();
    candidates.sort_by_key(|(bytes, _)| Reverse(*bytes));

    let mut largest = Vec::new();
    for (bytes, entry) in candidates {
        let (old, new) = content::heads(change, entry)?;
        let reason = selector.reason_to_leave_out(entry, old.as_ref(), new.as_ref())?;
        if reason.is_none() {
            largest.push((bytes, entry));
        }
        if largest.len() == NAMED_FILES {
            break;
        }
    }
    Ok(largest)
}
