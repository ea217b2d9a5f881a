//! What the connections tell the waiting review: whether a tab is there, and what the person answered.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Answer;
use crate::base::error::{Error, Result};
use crate::base::interrupt;

/// A reload drops the tab's connection just as closing does. Only a reload then asks for the page again.
const RELOAD_STARTS_WITHIN: Duration = Duration::from_secs(2);
const RELOAD_ENDS_WITHIN: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Presence {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    tabs: usize,
    /// When the last tab went.
    left: Option<Instant>,
    /// When a tab that has not connected yet asked for the page.
    loading: Option<Instant>,
    answer: Option<Answer>,
    over: bool,
    news: News,
}

/// What every open tab is kept told of.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct News {
    waiting: usize,
    draft_revision: u64,
    /// The tab that wrote that revision.
    draft_author: String,
}

pub struct Seen {
    pub tab_came: bool,
    /// Every tab has gone, and none is reloading.
    pub abandoned: bool,
    pub answer: Option<Answer>,
}

/// Counts as an open tab until dropped.
pub struct Tab<'a>(&'a Presence);

impl Presence {
    pub fn look(&self) -> Seen {
        let state = self.state();
        let abandoned = state.tabs == 0
            && state
                .left
                .is_some_and(|at| at.elapsed() > RELOAD_STARTS_WITHIN)
            && state
                .loading
                .is_none_or(|at| at.elapsed() > RELOAD_ENDS_WITHIN);
        Seen {
            tab_came: state.tabs > 0 || state.left.is_some(),
            abandoned,
            answer: state.answer.clone(),
        }
    }

    /// Returns at the next change, or after a short while.
    pub fn pause(&self) -> Result<()> {
        let state = self.state();
        if state.answer.is_none() {
            drop(self.changed.wait_timeout(state, POLL));
        }
        interrupt::received().map_or(Ok(()), |_| Err(Error::interrupted()))
    }

    pub fn tab_arrives(&self, within: Duration) -> Result<bool> {
        let started = Instant::now();
        loop {
            let seen = self.look();
            let has_arrived = seen.tab_came || seen.answer.is_some();
            if has_arrived || started.elapsed() >= within {
                return Ok(has_arrived);
            }
            self.pause()?;
        }
    }

    pub fn page_requested(&self) {
        self.state().loading = Some(Instant::now());
    }

    pub fn tab_connected(&self) -> Tab<'_> {
        let mut state = self.state();
        state.tabs += 1;
        state.loading = None;
        self.changed.notify_all();
        Tab(self)
    }

    /// False when another tab has answered already.
    pub fn answer(&self, answer: Answer) -> bool {
        let mut state = self.state();
        let is_first = state.answer.is_none() && !state.over;
        state.answer.get_or_insert(answer);
        self.changed.notify_all();
        is_first
    }

    pub fn is_answered(&self) -> bool {
        self.state().answer.is_some()
    }

    pub fn set_waiting(&self, waiting: usize) {
        self.state().news.waiting = waiting;
    }

    pub fn draft_saved(&self, author: &str) {
        let news = &mut self.state().news;
        news.draft_revision += 1;
        author.clone_into(&mut news.draft_author);
    }

    pub fn news(&self) -> News {
        self.state().news.clone()
    }

    /// Tells every connection to finish.
    pub fn end(&self) {
        self.state().over = true;
    }

    pub fn is_over(&self) -> bool {
        self.state().over
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.tabs -= 1;
        state.left = Some(Instant::now());
    }
}
