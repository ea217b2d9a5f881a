//! The review page: a person reads a change in the browser and decides.

use crate::base::error::{Error, Result};
use crate::model::diff::{FileDiff, Unreviewed};
use crate::model::verdict::{Finding, Verdict};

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
    pub contents: &'a (dyn Fn(usize) -> Result<(String, String)> + Sync),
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

/// Queues behind other reviews, shows the page and waits. `announce` gets the address once.
pub fn ask(_review: &Review, _port: Option<u16>, _announce: &dyn Fn(&str)) -> Result<Answer> {
    Err(Error::new("this build has no review page").next("Use --reviewer ai."))
}

/// The address, token included, at which this user's page is or will be served.
pub fn address(_port: Option<u16>) -> Result<Option<String>> {
    Ok(None)
}
