//! The lines of each file before and after: all of them if they can be had, or else those in the hunks.

use std::sync::OnceLock;

use super::Review;
use crate::diff::FileDiff;
use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

pub struct Sources<'a> {
    review: &'a Review<'a>,
    whole: Vec<OnceLock<Option<(Masked, Masked)>>>,
}

impl<'a> Sources<'a> {
    pub fn new(review: &'a Review<'a>) -> Self {
        Self {
            review,
            whole: review.files.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Numbered from 1, in order.
    pub fn lines(&self, file: usize, side: Side) -> Vec<(u32, &str)> {
        match (self.whole(file), side) {
            (Some((text, _)), Side::Old) | (Some((_, text)), Side::New) => {
                (1..).zip(text.lines()).collect()
            }
            (None, _) => in_hunks(&self.review.files[file], side)
                .map(|(number, _, text)| (number, text))
                .collect(),
        }
    }

    /// Unchanged lines are the same on both sides, so one is enough to show more context.
    pub fn whole_after(&self, file: usize) -> Option<Vec<&str>> {
        self.whole(file).map(|(_, after)| after.lines().collect())
    }

    fn whole(&self, file: usize) -> Option<&(Masked, Masked)> {
        let load = || {
            let diff = &self.review.files[file];
            let agrees = |(old, new): &(Masked, Masked)| {
                fits(diff, Side::Old, old) && fits(diff, Side::New, new)
            };
            (self.review.contents)(file).ok().filter(agrees)
        };
        self.whole[file].get_or_init(load).as_ref()
    }
}

/// Context from any other text than the hunks came from would mislead.
fn fits(diff: &FileDiff, side: Side, text: &str) -> bool {
    let mut lines = (1..).zip(text.lines());
    // Context is taken from the new side, and may be masked differently on the old.
    let mut shown = in_hunks(diff, side).filter(|&(_, sign, _)| side == Side::New || sign == '-');
    shown.all(|(number, _, line)| {
        lines
            .find(|&(at, _)| at == number)
            .is_some_and(|(_, whole)| whole == line)
    })
}

/// Each line's number, sign and text.
fn in_hunks(diff: &FileDiff, side: Side) -> impl Iterator<Item = (u32, char, &str)> {
    diff.hunks.iter().flat_map(move |hunk| {
        let (start, absent) = if side == Side::Old {
            (hunk.old_start, '+')
        } else {
            (hunk.new_start, '-')
        };
        let lines = hunk.lines().filter(move |line| line.sign != absent);
        (start..=u32::MAX)
            .zip(lines)
            .map(|(number, line)| (number, line.sign, line.text.as_str()))
    })
}
