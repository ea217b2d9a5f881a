//! The trail: a git note on each commit, which tells how it was reviewed.
//!
//! `update` makes a `note` from the standing, and `text` puts it into words. `hooks` has that done
//! as git makes commits. [`history`] reads a range of notes for [`audit`] and [`stats`]. Anyone can
//! write a note, so none covers a commit.

pub(crate) mod audit;
pub(crate) mod data;
mod fingerprint;
mod forks;
pub(crate) mod history;
pub(crate) mod hooks;
mod note;
mod old_notes;
mod origin;
mod others;
mod sharing;
pub(crate) mod stats;
#[cfg(test)]
mod tests;
mod text;
mod update;

pub(crate) use forks::describe_branches;
pub(crate) use note::{Note, NoteStatus};
pub(crate) use others::{claims, open_in_others};
pub(crate) use sharing::sync;
pub(crate) use update::{update, update_range};
