//! A review's wait for a person: in the queue, for a tab, and then for the answer.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::address::{self, Address};
use super::browser::{self, Browser};
use super::tabs::Tabs;
use super::{Answer, PageContent, folder, queue, server};
use crate::base::error::{Error, Result};
use crate::base::files;

/// A tab that was left open looks for the next review four times a second.
const TAB_RETURNS_WITHIN: Duration = Duration::from_millis(1500);

/// Queues behind other reviews, shows the page and waits. `announce` gets the address once.
///
/// `port` is the user's fixed port. Without one, this fails rather than wait for a page that
/// nobody can see.
pub(crate) fn ask(
    review: &PageContent,
    port: Option<u16>,
    announce: &dyn Fn(&str),
) -> Result<Answer> {
    let _slot = queue::wait_for_page()?;
    // Whoever closes the tab means the whole queue, and does not want a new tab for each review.
    if last_closing().is_some_and(|closed_at| closed_at > queue::joined_at()) {
        return Ok(Answer::Closed);
    }
    if port.is_none()
        && let Some(answer) = ask_in_open_tab(review, announce)?
    {
        return Ok(answer);
    }

    let browser = Browser::find()?;
    let (listener, address) = match port {
        Some(port) => Address::bind_fixed(port)?,
        None if browser.is_some() => Address::bind_any()?,
        None => {
            let error = Error::new("the review page cannot be shown: there is no display");
            return Err(error.with_hint(browser::NEXT_STEP));
        }
    };
    let tab_may_return =
        Address::of_open_tab().is_some_and(|open| open.tab_secret == address.tab_secret);
    address.record(tab_may_return)?;
    server::run(review, listener, &address, |tabs| {
        announce(&address.url());
        let tab_returned = tab_may_return && tabs.tab_arrives(TAB_RETURNS_WITHIN)?;
        if !tab_returned && let Some(browser) = browser {
            browser.open(address.port, tabs)?;
        }
        wait_for_answer(review, tabs, &address)
    })
}

/// Shows the review in the tab that the last one left open. `None` if that tab is gone.
fn ask_in_open_tab(review: &PageContent, announce: &dyn Fn(&str)) -> Result<Option<Answer>> {
    let Some(address) = Address::of_open_tab() else {
        return Ok(None);
    };
    let Ok(listener) = address::listen(address.port) else {
        return Ok(None);
    };
    server::run(review, listener, &address, |tabs| {
        if !tabs.tab_arrives(TAB_RETURNS_WITHIN)? {
            address.record(false)?;
            return Ok(None);
        }
        announce(&address.url());
        wait_for_answer(review, tabs, &address).map(Some)
    })
}

/// Also leaves word for the next review of whether a tab is open.
fn wait_for_answer(review: &PageContent, tabs: &Tabs, address: &Address) -> Result<Answer> {
    let mut is_tab_recorded = false;
    loop {
        let answer = tabs.answer();
        if !is_tab_recorded && tabs.has_had_a_tab() {
            address.record(true)?;
            is_tab_recorded = true;
        }
        if let Some(answer) = answer {
            return Ok(answer);
        }
        let waiting = queue::length()?;
        // A stored review that is only being read must not hold up a commit or an agent.
        if !review.mode.awaits_decision() && waiting > 0 {
            return Ok(Answer::Closed);
        }
        if tabs.are_all_closed() {
            address.record(false)?;
            files::write_atomic(&closing_file()?, Timestamp::now().to_string())?;
            return Ok(Answer::Closed);
        }
        tabs.set_waiting(waiting);
        tabs.pause()?;
    }
}

fn closing_file() -> Result<PathBuf> {
    Ok(folder()?.join("tab-closed-at"))
}

/// When the person last closed the tab on a waiting review. A time in the future is left over
/// from before the clock was set back, and does not count.
fn last_closing() -> Option<Timestamp> {
    let stored = fs::read_to_string(closing_file().ok()?).ok()?;
    let closed_at: Timestamp = stored.parse().ok()?;
    (closed_at <= Timestamp::now()).then_some(closed_at)
}

/// The address, token included, at which this user's page is or will be served.
pub(crate) fn address(port: Option<u16>) -> Result<Option<String>> {
    let address = match port {
        Some(port) => Some(Address::fixed(port)?),
        None if queue::is_page_taken()? => Address::last(),
        None => Address::of_open_tab(),
    };
    Ok(address.as_ref().map(Address::url))
}
