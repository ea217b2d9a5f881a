//! One review at a time has the page; the others wait in the order in which they came.
//!
//! A lock decides who has it. Tickets, each a file that its owner keeps locked, only give the order and the count.

use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use super::folder;
use crate::base::error::{Error, Result};
use crate::base::files::Lock;
use crate::base::interrupt;

const POLL: Duration = Duration::from_millis(50);

/// The right to the page, until dropped.
pub struct Turn {
    _lock: Lock,
}

struct Ticket {
    path: PathBuf,
    _lock: Lock,
}

impl Turn {
    pub fn wait() -> Result<Self> {
        interrupt::catch();
        let mut ticket: Option<Ticket> = None;
        loop {
            let ahead = |other: &PathBuf| ticket.as_ref().is_none_or(|own| *other < own.path);
            if !live_tickets().iter().any(ahead)
                && let Some(turn) = Self::attempt()?
            {
                return Ok(turn);
            }
            if ticket.is_none() {
                ticket = Some(Ticket::draw()?);
            }
            thread::sleep(POLL);
            if interrupt::received().is_some() {
                return Err(Error::interrupted());
            }
        }
    }

    pub fn is_taken() -> Result<bool> {
        Ok(Self::attempt()?.is_none())
    }

    /// How many reviews wait behind this one.
    pub fn waiting(&self) -> usize {
        live_tickets().len()
    }

    fn attempt() -> Result<Option<Self>> {
        Ok(Lock::attempt(&folder()?.join("turn.lock"))?.map(|lock| Self { _lock: lock }))
    }
}

impl Ticket {
    fn draw() -> Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = folder()?.join("queue").join(format!("{now:024}-{}", std::process::id()));
        Ok(Self { _lock: Lock::wait(&path)?, path })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Also clears away the tickets of killed processes.
fn live_tickets() -> Vec<PathBuf> {
    let Some(entries) = folder().ok().and_then(|folder| fs::read_dir(folder.join("queue")).ok()) else {
        return Vec::new();
    };
    let is_held = |path: &PathBuf| {
        let held = matches!(Lock::attempt(path), Ok(None));
        if !held {
            let _ = fs::remove_file(path);
        }
        held
    };
    entries.flatten().map(|entry| entry.path()).filter(is_held).collect()
}
