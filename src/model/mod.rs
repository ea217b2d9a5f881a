//! The values that every layer shares: a file's diff, a finding, a verdict.

pub mod diff;
pub mod verdict;
