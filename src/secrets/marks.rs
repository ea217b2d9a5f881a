//! The marks that stand in place of masked values, such as `[masked:3f9a01bc]`.
//!
//! Equal values get equal marks, so a reviewer can see that a value changed, or that two are the
//! same. The digits come from a digest under a secret key, so nobody can test a guess against them.

use std::ops::Range;

use super::{Detection, mark_key, scan};
use crate::base::ids;

/// How messages refer to a mark.
pub(crate) const MARK: &str = "[masked:…]";

const START: &str = "[masked";
const DIGITS: usize = 8;

pub(crate) fn mark_for(value: &str) -> String {
    let digest = ids::digest([mark_key::get(), value]);
    format!("{START}:{}]", ids::short(&digest, DIGITS))
}

/// Whether a value in the text was masked.
pub(crate) fn has_mark(text: &str) -> bool {
    marks_in(text).next().is_some()
}

/// Drops each piece that touches a mark, so that masking a masked text changes nothing.
///
/// Tokens and random values beside a mark are still found, since a bracket ends them.
pub(crate) fn spare_marks(text: &str, detections: &mut Vec<Detection>) {
    if detections.is_empty() {
        return;
    }
    let marks: Vec<Range<usize>> = marks_in(text).collect();
    for detection in detections.iter_mut() {
        detection
            .pieces
            .retain(|piece| !scan::touches_any(&marks, piece));
    }
    detections.retain(|detection| !detection.pieces.is_empty());
}

fn marks_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(START)
        .filter_map(|(start, _)| mark_at(text, start))
}

fn mark_at(text: &str, start: usize) -> Option<Range<usize>> {
    let after = start + START.len();
    let rest = &text.as_bytes()[after..];
    // Records of version 0.1 hold marks without digits.
    if rest.starts_with(b"]") {
        return Some(start..after + 1);
    }
    match rest.get(..DIGITS + 2)? {
        [b':', digits @ .., b']'] if digits.iter().all(u8::is_ascii_hexdigit) => {
            Some(start..after + DIGITS + 2)
        }
        _ => None,
    }
}

pub(crate) fn starts_with_mark(text: &str) -> bool {
    text.starts_with(START) && mark_at(text, 0).is_some()
}
