//! One review at a time in each scope, since two rounds in one session would lose one of them.

use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use super::{Occasion, Watcher};
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::{ids, interrupt};
use crate::store::Store;
use crate::store::state::Scope;

const POLL: Duration = Duration::from_millis(10);

pub struct Turn<'a> {
    _lock: Lock,
    /// In the background: the file in which a waiting run names the review that it wants, and ours.
    yields_to: Option<(PathBuf, String)>,
    watcher: &'a dyn Watcher,
}

/// Waits for the scope's turn. A background review of anything but `key` is told to give it up.
pub fn take<'a>(
    store: &Store,
    scope: &Scope,
    key: &str,
    occasion: Occasion,
    watcher: &'a dyn Watcher,
) -> Result<Turn<'a>> {
    let name = match scope {
        Scope::Branch(_) => "staged".into(),
        // A bounded set of shared locks, since a lock file can never safely be deleted.
        Scope::Target(title) => format!("target-{}", ids::short(&ids::digest([title]), 2)),
    };
    let (path, wanted) = (
        store.lock_file(&name),
        store.scratch(&format!("wanted-{name}")),
    );
    let background = occasion == Occasion::Ahead;
    loop {
        if let Some(lock) = Lock::attempt(&path)? {
            let _ = fs::remove_file(&wanted);
            return Ok(Turn {
                _lock: lock,
                yields_to: background.then(|| (wanted, key.into())),
                watcher,
            });
        }
        interrupt::catch();
        if interrupt::received().is_some() || watcher.superseded() {
            return Err(Error::interrupted());
        }
        if !background && !fs::read_to_string(&wanted).is_ok_and(|wanted| wanted == key) {
            files::write_atomic(&wanted, key)?;
        }
        watcher.activity("waiting for a review that is already running".into());
        sleep(POLL);
    }
}

impl Turn<'_> {
    pub fn is_cancelled(&self) -> bool {
        interrupt::catch();
        let other_is_wanted = |(file, key): &(PathBuf, String)| {
            fs::read_to_string(file).is_ok_and(|wanted| wanted != *key)
        };
        interrupt::received().is_some()
            || self.watcher.superseded()
            || self.yields_to.as_ref().is_some_and(other_is_wanted)
    }
}
