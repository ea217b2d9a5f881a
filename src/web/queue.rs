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
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        let place = folder()?
            .join("queue")
            .join(format!("{now:024}-{}", std::process::id()));
        let mut ticket = None;
        loop {
            let tickets = live_tickets();
            if tickets.iter().all(|other| *other >= place)
                && let Some(turn) = Self::attempt()?
            {
                return Ok(turn);
            }
            // Between its making and its locking, a ticket can be cleared away as a killed process's.
            if !tickets.contains(&place) {
                drop(ticket.take());
                ticket = Some(Ticket {
                    _lock: Lock::wait(&place)?,
                    path: place.clone(),
                });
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

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Also clears away the tickets of killed processes.
fn live_tickets() -> Vec<PathBuf> {
    let Some(entries) = folder()
        .ok()
        .and_then(|folder| fs::read_dir(folder.join("queue")).ok())
    else {
        return Vec::new();
    };
    let is_held = |path: &PathBuf| {
        let held = matches!(Lock::attempt(path), Ok(None));
        if !held {
            let _ = fs::remove_file(path);
        }
        held
    };
    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(is_held)
        .collect()
}
