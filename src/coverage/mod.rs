//! Coverage: whether earlier reviews, taken together, have read a change.
//!
//! A step is the record of a full review from one tree to another. A change is covered when steps
//! chain from its base to its tree, or when its hunks equal those of such a chain. [`commits`] asks
//! that of each commit of a branch, and also follows git's rewrites.

mod carried;
mod combine;
pub(crate) mod commits;
mod files;
pub(crate) mod hunks;
mod steps;

pub(crate) use combine::combine;
pub(crate) use files::changed_files;
pub(crate) use steps::Steps;
