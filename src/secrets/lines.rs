//! Line numbers, and the markers with which an author lets a credential through.

use std::ops::Range;

const ALLOW_MARKERS: [&str; 4] = [
    "pi-review:allow",
    "gitleaks:allow",
    "trufflehog:ignore",
    "pragma: allowlist secret",
];

pub(crate) struct LineIndex {
    ends: Vec<usize>,
    /// The numbers of the lines that carry an allow marker, in order.
    allowed: Vec<u32>,
}

impl LineIndex {
    pub(crate) fn of(text: &str) -> Self {
        let mut index = Self {
            ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            allowed: Vec::new(),
        };
        for marker in ALLOW_MARKERS {
            for (at, _) in text.match_indices(marker) {
                index.allowed.push(index.number(at));
            }
        }
        index.allowed.sort_unstable();
        index
    }

    /// The number of the line that holds the byte `at`, from 1.
    pub(crate) fn number(&self, at: usize) -> u32 {
        self.ends.partition_point(|&end| end < at) as u32 + 1
    }

    /// Whether a marker stands on any line that the range touches.
    pub(crate) fn has_allow_marker(&self, range: Range<usize>) -> bool {
        let first = self.number(range.start);
        let last = self.number(range.end);
        let next = self.allowed.partition_point(|&line| line < first);
        self.allowed.get(next).is_some_and(|&line| line <= last)
    }
}
