//! Refusing a change that is too large, without first doing the work that the limit is there to spare.

use std::cmp::Reverse;

use super::content;
use super::select::Selector;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::change::{Change, Entry};
use crate::masked::Masked;

const NAMED_FILES: usize = 5;

/// `measured` are the reviewable files so far, with their diffs' sizes. Of the `rest`, only the largest are opened.
pub fn refusal<'e>(
    change: &Change,
    selector: &mut Selector,
    mut measured: Vec<(u64, &'e Entry)>,
    rest: &'e [Entry],
    limit: u64,
) -> Result<Error> {
    let sizes = change.sizes(
        rest.iter()
            .flat_map(|entry| [entry.old.as_ref(), entry.new.as_ref()]),
    )?;
    let mut rest: Vec<(u64, &Entry)> = sizes
        .chunks(2)
        .map(|sides| sides[0].abs_diff(sides[1]))
        .zip(rest)
        .collect();
    rest.sort_by_key(|(bytes, _)| Reverse(*bytes));
    let enough = measured.len() + NAMED_FILES;
    for (bytes, entry) in rest {
        let (old, new) = content::heads(change, entry)?;
        if selector
            .reason_to_leave_out(entry, old.as_ref(), new.as_ref())?
            .is_none()
        {
            measured.push((bytes, entry));
        }
        if measured.len() == enough {
            break;
        }
    }
    measured.sort_by_key(|(bytes, _)| Reverse(*bytes));
    let row = |(bytes, entry): &(u64, &Entry)| {
        format!(
            "\n  {:>9}  {}",
            text::size(*bytes),
            Masked::line(entry.path())
        )
    };
    let cause = format!(
        "the change is too large to review: at least {} in {}, and the limit is {}. Its largest files:{}",
        text::size(measured.iter().map(|(bytes, _)| bytes).sum()),
        text::count(change.entries.len(), "file"),
        text::size(limit),
        measured
            .iter()
            .take(NAMED_FILES)
            .map(row)
            .collect::<String>()
    );
    Ok(Error::new(cause).with_hint(
        "Commit it in smaller steps, leave files out with --exclude GLOB, or raise --max-bytes.",
    ))
}
