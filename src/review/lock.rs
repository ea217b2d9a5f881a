//! One review at a time in each scope, since of two rounds in one session one would be lost.

use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use super::{Review, Watcher, cycle, settings_digest};
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::{ids, interrupt};
use crate::record::Subject;
use crate::store::Store;
use crate::store::state::Scope;

const POLL: Duration = Duration::from_millis(10);
/// The lock of a worktree's staged change, whatever the branch.
const STAGED: &str = "staged";

pub(crate) struct ScopeLock<'a> {
    _lock: Lock,
    /// For a review ahead: the file in which a waiting run names the review that it wants.
    request_file: Option<PathBuf>,
    key: String,
    watcher: &'a dyn Watcher,
}

impl<'a> ScopeLock<'a> {
    pub(crate) fn take(review: &Review<'a>) -> Result<Self> {
        let name = match cycle::scope_of(review) {
            Scope::Staged(_) => STAGED.to_string(),
            // Targets share a bounded set of locks, since a lock file can never safely be deleted.
            Scope::Other(target) => format!("target-{}", ids::short(&ids::digest([target]), 2)),
        };
        let gives_way = review.subject == Subject::Ahead;
        let key = ids::digest([
            &*review.change.base,
            &*review.change.tree,
            &settings_digest::of(review),
        ]);
        Self::wait(review.store, &name, &key, gives_way, review.watcher)
    }

    /// Waits for the lock. Unless this run itself `gives_way`, it asks a review ahead of any other
    /// content than `key` to stop.
    fn wait(
        store: &Store,
        name: &str,
        key: &str,
        gives_way: bool,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
        let request_file = store.scratch(&format!("wanted-{name}"));
        loop {
            if let Some(lock) = Lock::attempt(&store.lock_file(name))? {
                let _ = fs::remove_file(&request_file);
                let request_file = if gives_way { Some(request_file) } else { None };
                return Ok(Self {
                    _lock: lock,
                    request_file,
                    key: key.to_string(),
                    watcher,
                });
            }
            if !gives_way && !fs::read_to_string(&request_file).is_ok_and(|wanted| wanted == key) {
                files::write_atomic(&request_file, key)?;
            }
            pause_for_running_review(watcher)?;
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        let wanted = self
            .request_file
            .as_ref()
            .and_then(|file| fs::read_to_string(file).ok());
        is_interrupted(self.watcher) || wanted.is_some_and(|wanted| wanted != self.key)
    }
}

/// Ends any review ahead, and keeps the staged change from being reviewed while the lock is held.
pub(crate) fn wait_for_staged_review<'a>(
    store: &Store,
    watcher: &'a dyn Watcher,
) -> Result<ScopeLock<'a>> {
    ScopeLock::wait(store, STAGED, "", false, watcher)
}

/// One step of a wait for another process. It fails if the wait should end.
pub(crate) fn pause_for_running_review(watcher: &dyn Watcher) -> Result<()> {
    if is_interrupted(watcher) {
        return Err(Error::interrupted());
    }
    watcher.activity("waiting for a review that is already running".into());
    sleep(POLL);
    Ok(())
}

fn is_interrupted(watcher: &dyn Watcher) -> bool {
    interrupt::catch();
    interrupt::received().is_some() || watcher.superseded()
}
