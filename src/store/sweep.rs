//! Clears away what killed runs left behind.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::Store;
use super::state::State;
use crate::git::index::COPY_PREFIX;
use crate::pi::session;

/// Long enough that no running review still needs the file.
const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

impl Store {
    pub(super) fn sweep(&self, state: &State) {
        remove_stale(&self.dir.join("tmp"), |_| true);
        remove_stale(&self.dir.join("sessions"), |name| {
            session::is_ours(name) && !state.sessions().any(|session| name.contains(&session.id))
        });
        if let Some(git_dir) = self.dir.parent() {
            remove_stale(git_dir, |name| name.starts_with(COPY_PREFIX));
        }
    }
}

fn remove_stale(folder: &Path, is_leftover: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok().and_then(|about| last_touched(&about));
        if entry.file_name().to_str().is_some_and(&is_leftover)
            && age().is_some_and(|age| age > STALE_AFTER)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A fresh link to an old index has the index's modification time, but a change time of its own.
#[cfg(unix)]
fn last_touched(about: &fs::Metadata) -> Option<Duration> {
    let changed = u64::try_from(std::os::unix::fs::MetadataExt::ctime(about)).ok()?;
    (std::time::UNIX_EPOCH + Duration::from_secs(changed))
        .elapsed()
        .ok()
}

#[cfg(not(unix))]
fn last_touched(about: &fs::Metadata) -> Option<Duration> {
    about.modified().ok()?.elapsed().ok()
}
