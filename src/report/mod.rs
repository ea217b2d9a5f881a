//! Everything that the user reads, with a file for each format.

pub(crate) mod audit;
pub(crate) mod branch;
pub(crate) mod dry_run;
pub(crate) mod forge;
mod github;
mod gitlab;
mod json;
mod markdown;
pub(crate) mod next_steps;
mod output;
pub(crate) mod progress;
mod sarif;
pub(crate) mod stats;
pub(crate) mod style;
pub(crate) mod text;

pub(crate) use markdown::{feedback, points_that_fit};
pub(crate) use output::{address, notice, say};

use crate::base::error::Error;
use crate::config::Format;
use crate::masked::Masked;
use crate::review::Outcome;
use style::{BAD, inert};
use text::Audience;

pub(crate) fn outcome(outcome: &Outcome, format: Format, audience: &Audience) {
    if format != Format::Text {
        outcome.notices.iter().for_each(|line| notice(line));
    }
    say(&match format {
        Format::Text => text::outcome(outcome, audience),
        Format::Json => json::outcome(outcome).to_string(),
        Format::Sarif => sarif::outcome(outcome),
        Format::Github => github::outcome(outcome),
        Format::Gitlab => gitlab::outcome(outcome),
    });
}

/// An error goes to stderr, and to stdout too where a program reads that.
pub(crate) fn error(error: &Error, format: Format) {
    let message = Masked::prose(&error.to_string());
    match format {
        Format::Text => {}
        Format::Json => say(&json::error(&message)),
        Format::Sarif => say(&sarif::error(&message)),
        Format::Github => say(&github::error(&message)),
        Format::Gitlab => say(&gitlab::error(&message)),
    }
    output::warn(BAD, &inert(&message));
}
