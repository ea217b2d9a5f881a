//! The review page: a person reads a change in the browser and decides.

mod address;
mod assets;
mod browser;
mod carry_over;
mod changed_words;
mod colour;
mod draft;
mod file_lines;
mod guard;
mod http;
mod preferences;
mod queue;
mod routes;
mod server;
mod socket_owner;
mod submission;
mod tabs;
mod ticket;
mod view;
mod waiting;

use std::path::PathBuf;

pub use self::queue::{Slot, wait_for_file};
pub use self::waiting::{address, ask};
use crate::base::dirs;
use crate::base::error::Result;
use crate::diff::{FileDiff, Unreviewed};
use crate::masked::Masked;
use crate::verdict::{Finding, Verdict};

/// All that the page shows.
pub struct Review<'a> {
    /// Such as "Staged change on main" or "Edit of src/a.rs".
    pub title: String,
    /// A stable id of this exact content. Drafts are stored under it.
    pub subject: String,
    /// Masked already.
    pub files: &'a [FileDiff],
    pub unreviewed: &'a [Unreviewed],
    /// The whole masked text (before, after) of `files[index]`, whose lines split on LF as in the hunks.
    /// It is called only when needed. After an error the page shows the hunks alone.
    pub contents: &'a (dyn Fn(usize) -> Result<(Masked, Masked)> + Sync),
    /// The AI's verdict, or a stored review.
    pub verdict: Option<&'a Verdict>,
    /// The earlier round's comments, which this change answers.
    pub answers: &'a [Finding],
    /// Banners, such as "this edit could not be reproduced".
    pub notices: &'a [String],
    /// No comments and no decision: the answer is always [`Answer::Closed`].
    pub read_only: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// Go is approval, with any comments as notes. The findings are the AI's, with `dismissed` set on those
    /// that the person overruled, and then the person's comments, which have no id yet.
    Decided(Verdict),
    Closed,
}

/// Holds the page's state, which is the user's and belongs to no repository.
fn folder() -> Result<PathBuf> {
    Ok(dirs::state()?.join("page"))
}
