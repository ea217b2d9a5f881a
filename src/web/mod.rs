//! The review page: a person reads a change in the browser and decides.

mod address;
mod assets;
mod browser;
mod colour;
mod guard;
mod http;
mod peer;
mod presence;
mod queue;
mod routes;
mod saved;
mod server;
mod sources;
mod submission;
mod view;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use self::address::Address;
use self::browser::Browser;
use self::presence::Presence;
use self::queue::Turn;
use crate::base::dirs;
use crate::base::error::{Error, Result};
use crate::diff::{FileDiff, Unreviewed};
use crate::masked::Masked;
use crate::verdict::{Finding, Verdict};

/// A tab that was left open looks for the next review four times a second.
const TAB_RETURNS_WITHIN: Duration = Duration::from_millis(1500);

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

/// Queues behind other reviews, shows the page and waits. `announce` gets the address once.
///
/// `port` is the user's fixed port. Without one, this fails rather than wait for a page that nobody can see.
pub fn ask(review: &Review, port: Option<u16>, announce: &dyn Fn(&str)) -> Result<Answer> {
    let turn = Turn::wait()?;
    let open_tab = Address::of_open_tab();

    if port.is_none()
        && let Some(address) = &open_tab
        && let Ok(listener) = address::listen(address.port)
    {
        let answer = server::run(review, listener, address, |presence| {
            if !presence.tab_arrives(TAB_RETURNS_WITHIN)? {
                return address.record(false).map(|()| None);
            }
            announce(&address.url());
            attend(review, presence, address, &turn).map(Some)
        })?;
        if let Some(answer) = answer {
            return Ok(answer);
        }
    }

    let browser = Browser::find()?;
    if browser.is_none() && port.is_none() {
        return Err(
            Error::new("the review page cannot be shown: there is no display")
                .with_hint(browser::NEXT_STEP),
        );
    }
    let (listener, address) = port.map_or_else(Address::claim_any, Address::claim_fixed)?;
    let tab_may_return = open_tab.as_ref() == Some(&address);
    address.record(tab_may_return)?;
    server::run(review, listener, &address, |presence| {
        announce(&address.url());
        if let Some(browser) = browser
            && !(tab_may_return && presence.tab_arrives(TAB_RETURNS_WITHIN)?)
        {
            browser.open(&address.url(), presence)?;
        }
        attend(review, presence, &address, &turn)
    })
}

/// Waits for the answer, and leaves word for the next review of whether a tab is open.
fn attend(review: &Review, presence: &Presence, address: &Address, turn: &Turn) -> Result<Answer> {
    let mut tab_recorded = false;
    loop {
        let seen = presence.look();
        if seen.tab_came && !tab_recorded {
            address.record(true)?;
            tab_recorded = true;
        }
        if let Some(answer) = seen.answer {
            return Ok(answer);
        }
        if seen.abandoned {
            return address.record(false).map(|()| Answer::Closed);
        }
        let waiting = turn.waiting();
        // A stored review that is only being read must not hold up a commit or an agent.
        if review.read_only && waiting > 0 {
            return Ok(Answer::Closed);
        }
        presence.set_waiting(waiting);
        presence.pause()?;
    }
}

/// The address, token included, at which this user's page is or will be served.
pub fn address(port: Option<u16>) -> Result<Option<String>> {
    let address = match port {
        Some(port) => Some(Address::fixed(port)?),
        None if Turn::is_taken()? => Address::last(),
        None => Address::of_open_tab(),
    };
    Ok(address.as_ref().map(Address::url))
}

/// Holds the page's state, which is the user's and belongs to no repository.
fn folder() -> Result<PathBuf> {
    Ok(dirs::state()?.join("page"))
}
