//! One review at a time has the page. The others wait in the order in which they came.
//!
//! A lock decides who goes on. Each waiting process also keeps a ticket, which is a locked file
//! named after the time of its arrival. Tickets give the order, and the count that the page shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use super::folder;
use crate::base::error::{Error, Result};
use crate::base::files::Lock;
use crate::base::{ids, interrupt, paths};

const POLL: Duration = Duration::from_millis(50);
/// Other versions of the program wait for a lock of the same name.
const PAGE: &str = "turn";

static JOINED_AT: OnceLock<Timestamp> = OnceLock::new();

/// The right to go on, until it is dropped.
pub(crate) struct QueueSlot {
    /// Whether another review was in the way.
    pub had_to_wait: bool,
    _lock: Lock,
}

/// Waits until the page is free.
pub(super) fn wait_for_page() -> Result<QueueSlot> {
    wait_for(PAGE)
}

/// Waits until earlier edits of this file are decided, since each changes what the next would do.
/// Meanwhile the page counts the caller among the waiting reviews.
pub(crate) fn wait_for_file(file: &Path) -> Result<QueueSlot> {
    // Files share 256 locks, so that lock files do not pile up.
    let digest = ids::digest([paths::with_slashes(file)]);
    wait_for(&format!("files-{}", ids::short(&digest, 2)))
}

pub(super) fn is_page_taken() -> Result<bool> {
    Ok(try_lock(PAGE)?.is_none())
}

/// How many reviews are waiting.
pub(super) fn length() -> Result<usize> {
    Ok(live_tickets()?.len())
}

/// When this process first joined the queue.
pub(crate) fn joined_at() -> Timestamp {
    *JOINED_AT.get_or_init(Timestamp::now)
}

/// Has this process count as one that has been in the queue since an earlier time.
pub(crate) fn join_as_of(time: Timestamp) {
    JOINED_AT.get_or_init(|| time);
}

fn wait_for(resource: &str) -> Result<QueueSlot> {
    interrupt::catch();
    let arrival = joined_at().as_nanosecond();
    let name = format!("{arrival:024}-{}.{resource}", std::process::id());
    let path = tickets_folder()?.join(name);
    let mut ticket = None;
    loop {
        let tickets = live_tickets()?;
        let is_first = !tickets
            .iter()
            .any(|other| other.extension() == path.extension() && *other < path);
        if is_first && let Some(lock) = try_lock(resource)? {
            return Ok(QueueSlot {
                had_to_wait: ticket.is_some(),
                _lock: lock,
            });
        }
        // Another process can take a new ticket for a dead one, and delete it before it is locked.
        if !tickets.contains(&path) {
            drop(ticket.take());
            ticket = Some(QueueTicket::take(&path)?);
        }
        thread::sleep(POLL);
        if interrupt::received().is_some() {
            return Err(Error::interrupted());
        }
    }
}

fn try_lock(resource: &str) -> Result<Option<Lock>> {
    Lock::attempt(&folder()?.join(format!("{resource}.lock")))
}

struct QueueTicket {
    path: PathBuf,
    _lock: Lock,
}

impl QueueTicket {
    fn take(path: &Path) -> Result<Self> {
        Ok(Self {
            _lock: Lock::wait(path)?,
            path: path.to_owned(),
        })
    }
}

impl Drop for QueueTicket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn tickets_folder() -> Result<PathBuf> {
    Ok(folder()?.join("queue"))
}

/// The tickets that somebody holds. Those of killed processes are deleted on the way.
fn live_tickets() -> Result<Vec<PathBuf>> {
    let mut live = Vec::new();
    let Ok(entries) = fs::read_dir(tickets_folder()?) else {
        return Ok(live);
    };
    for entry in entries.flatten() {
        let path = entry.path();
        if matches!(Lock::attempt(&path), Ok(None)) {
            live.push(path);
        } else {
            let _ = fs::remove_file(path);
        }
    }
    Ok(live)
}
