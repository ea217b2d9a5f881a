//! The review page: a person reads a change in the browser and decides.

mod address;
mod assets;
mod browser;
mod changed_words;
mod colour;
mod content;
mod draft;
mod file_lines;
mod guard;
mod http;
mod person;
mod preferences;
mod queue;
mod routes;
mod server;
mod socket_owner;
mod submission;
mod tabs;
mod takeover;
mod ticket;
mod view;
mod waiting;

use std::path::PathBuf;

pub(crate) use self::content::{Answer, Mode, PageContent, Response, VerdictSummary};
pub(crate) use self::person::PersonAtPage;
pub(crate) use self::queue::{join_as_of, joined_at, wait_for_file};
pub(crate) use self::waiting::{address, ask};
use crate::base::dirs;
use crate::base::error::Result;

/// Holds the page's state, which is the user's and belongs to no repository.
fn folder() -> Result<PathBuf> {
    Ok(dirs::state()?.join("page"))
}
