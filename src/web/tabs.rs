//! What the browser's tabs have told the waiting review: whether any is open, and what the person
//! answered. The threads that serve connections write it, and the review's own thread reads it.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Answer;
use super::ticket::Ticket;
use crate::base::error::{Error, Result};
use crate::base::interrupt;

/// A reload drops the tab's connection just as closing does, but then asks for the page again.
const RELOAD_STARTS_WITHIN: Duration = Duration::from_secs(2);
const RELOAD_ENDS_WITHIN: Duration = Duration::from_secs(10);
/// A connection that drops with no goodbye from its tab may be a tunnel that will come back.
const TUNNEL_RETURNS_WITHIN: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Tabs {
    /// Admits the tab that we have the browser open.
    pub ticket: Ticket,
    state: Mutex<TabsState>,
    changed: Condvar,
}

#[derive(Default)]
struct TabsState {
    /// The page is on a port that the user chose, which is how it is reached over SSH.
    may_be_tunnelled: bool,
    connected: usize,
    last_disconnect: Option<Instant>,
    /// When a tab last said that it is being closed or reloaded.
    last_goodbye: Option<Instant>,
    /// When a tab that has not connected yet asked for the page.
    loading_since: Option<Instant>,
    answer: Option<Answer>,
    is_over: bool,
    news: TabNews,
}

/// What every open tab is kept informed of.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TabNews {
    waiting: usize,
    draft_revision: u64,
    /// The tab that wrote that revision.
    draft_author: String,
}

/// Counts as an open tab until it is dropped.
pub(crate) struct ConnectedTab<'a>(&'a Tabs);

impl Tabs {
    pub(crate) fn new(may_be_tunnelled: bool) -> Self {
        Self {
            ticket: Ticket::new(),
            state: Mutex::new(TabsState {
                may_be_tunnelled,
                ..TabsState::default()
            }),
            changed: Condvar::new(),
        }
    }

    pub(crate) fn has_had_a_tab(&self) -> bool {
        let state = self.state();
        state.connected > 0 || state.last_disconnect.is_some()
    }

    /// Whether there was a tab, and none is left or on its way back.
    pub(crate) fn are_all_closed(&self) -> bool {
        self.state().are_all_closed(Instant::now())
    }

    /// Returns at the next change, or after a short while.
    pub(crate) fn pause(&self) -> Result<()> {
        let state = self.state();
        if state.answer.is_none() {
            drop(self.changed.wait_timeout(state, POLL));
        }
        if interrupt::received().is_some() {
            return Err(Error::interrupted());
        }
        Ok(())
    }

    /// Waits for the first tab, and tells whether it came in time.
    pub(crate) fn tab_arrives(&self, within: Duration) -> Result<bool> {
        let started = Instant::now();
        while !self.has_had_a_tab() && !self.is_answered() {
            if started.elapsed() >= within {
                return Ok(false);
            }
            self.pause()?;
        }
        Ok(true)
    }

    pub(crate) fn page_requested(&self) {
        self.state().loading_since = Some(Instant::now());
    }

    pub(crate) fn tab_connected(&self) -> ConnectedTab<'_> {
        let mut state = self.state();
        state.connected += 1;
        state.loading_since = None;
        self.changed.notify_all();
        ConnectedTab(self)
    }

    pub(crate) fn tab_said_goodbye(&self) {
        self.state().last_goodbye = Some(Instant::now());
    }

    /// Gives false when the answer is too late: another tab has answered, or the review is over.
    pub(crate) fn set_answer(&self, answer: Answer) -> bool {
        let mut state = self.state();
        if state.answer.is_some() || state.is_over {
            return false;
        }
        state.answer = Some(answer);
        self.changed.notify_all();
        true
    }

    pub(crate) fn answer(&self) -> Option<Answer> {
        self.state().answer.clone()
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.state().answer.is_some()
    }

    pub(crate) fn set_waiting(&self, waiting: usize) {
        self.state().news.waiting = waiting;
    }

    pub(crate) fn draft_saved(&self, author: &str) {
        let news = &mut self.state().news;
        news.draft_revision += 1;
        news.draft_author = author.to_owned();
    }

    pub(crate) fn news(&self) -> TabNews {
        self.state().news.clone()
    }

    /// Tells every connection to finish.
    pub(crate) fn end(&self) {
        self.state().is_over = true;
    }

    pub(crate) fn is_over(&self) -> bool {
        self.state().is_over
    }

    fn state(&self) -> MutexGuard<'_, TabsState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl TabsState {
    fn are_all_closed(&self, now: Instant) -> bool {
        let Some(disconnected) = self.last_disconnect else {
            return false;
        };
        let is_reloading = self
            .loading_since
            .is_some_and(|since| now - since <= RELOAD_ENDS_WITHIN);
        if self.connected > 0 || is_reloading {
            return false;
        }
        // A goodbye from long before the last disconnection was another tab's.
        let said_goodbye = self
            .last_goodbye
            .is_some_and(|goodbye| goodbye + RELOAD_STARTS_WITHIN >= disconnected);
        if self.may_be_tunnelled && !said_goodbye {
            return now - disconnected > TUNNEL_RETURNS_WITHIN;
        }
        now - disconnected > RELOAD_STARTS_WITHIN
    }
}

impl Drop for ConnectedTab<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.connected -= 1;
        state.last_disconnect = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_goodbye_tells_a_closed_tab_from_a_cut_tunnel() {
        let start = Instant::now();
        // The tab disconnects at second 10.
        for (may_be_tunnelled, goodbye, now, is_closed) in [
            (false, None, 11, false),
            (false, None, 13, true),
            (true, None, 14, false),
            (true, None, 41, true),
            (true, Some(10), 13, true),
            (true, Some(1), 14, false),
        ] {
            let state = TabsState {
                may_be_tunnelled,
                last_disconnect: Some(start + Duration::from_secs(10)),
                last_goodbye: goodbye.map(|second| start + Duration::from_secs(second)),
                ..TabsState::default()
            };
            let closed = state.are_all_closed(start + Duration::from_secs(now));
            assert_eq!(closed, is_closed, "{may_be_tunnelled} {goodbye:?} {now}");
        }
    }
}
