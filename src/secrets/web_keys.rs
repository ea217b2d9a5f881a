//! The private fields of JSON web keys, whose names are too short to speak of anything.

use super::scan::{self, is_blank, is_name_byte};
use super::{Detection, key_blocks, randomness};

const PRIVATE_FIELDS: [&str; 7] = [
    "\"d\"", "\"p\"", "\"q\"", "\"dp\"", "\"dq\"", "\"qi\"", "\"k\"",
];
const SHORTEST: usize = 32;

pub(crate) fn find(text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    if !PRIVATE_FIELDS.iter().any(|field| text.contains(field)) {
        return detections;
    }
    for (colon, _) in text.match_indices(':') {
        let before = &text[..colon];
        if !before.ends_with('"') || !PRIVATE_FIELDS.iter().any(|field| before.ends_with(field)) {
            continue;
        }
        let start = scan::run_end(text, colon + 1, |byte| is_blank(byte) || byte == b'"');
        let value = start..scan::run_end(text, start, is_name_byte);
        if value.len() >= SHORTEST && randomness::is_random(&text[value.clone()]) {
            detections.push(Detection::new(key_blocks::KIND, value));
        }
    }
    detections
}
