//! Gathers what a prompt may show around a file's hunks, while the whole file is at hand.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::diff::{Hunk, Surroundings};
use crate::masked::MaskedStr;
use crate::plan::code::{Layout, Outline};

/// How many further lines are kept on each side of a hunk.
const NEARBY_LINES: u32 = 8;
/// A longer line would never be worth showing as extra context.
const NEARBY_LINE_BYTES: usize = 200;

pub(crate) fn of_hunks(hunks: &[Hunk], lines: &[MaskedStr], layout: &Layout) -> Surroundings {
    let shown: Vec<Range<u32>> = hunks.iter().map(Hunk::new_lines).collect();
    let definitions = Outline::new(lines, layout).definitions(|first, last| {
        let next = shown.partition_point(|hunk| hunk.end <= first);
        shown.get(next).is_some_and(|hunk| hunk.start <= last)
    });
    let mut around = Surroundings {
        definitions,
        lines: BTreeMap::new(),
    };
    for hunk in &shown {
        let above = hunk.start.saturating_sub(NEARBY_LINES).max(1)..hunk.start;
        for number in above.chain(hunk.end..hunk.end + NEARBY_LINES) {
            if let Some(line) = lines.get(number as usize - 1)
                && line.len() <= NEARBY_LINE_BYTES
            {
                around.lines.insert(number, line.to_masked());
            }
        }
    }
    around
}
