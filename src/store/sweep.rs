//! Clears away what killed runs left behind, and what nobody will come back for.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::{Store, file};
use crate::base::error::Result;
use crate::git::index::COPY_PREFIX;
use crate::pi::session;

/// Long enough that no running review still needs a working file.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
impl Store {
    pub(crate) fn sweep(&self) -> Result<()> {
        let state = self.state()?;
        remove_untouched(&self.dir.join("tmp"), |_| true);
        remove_untouched(&self.dir.join("sessions"), |name| {
            session::is_ours(name) && !state.sessions().any(|session| name.contains(&session.id))
        });
        if let Some(git_dir) = self.dir.parent() {
            remove_untouched(git_dir, |name| name.starts_with(COPY_PREFIX));
        }
        Ok(())
    }
}

fn remove_untouched(folder: &Path, is_ours: impl Fn(&str) -> bool) {
    for name in file::names_in(folder) {
        let path = folder.join(&name);
        if is_ours(&name) && untouched_for(&path).is_some_and(|time| time > DAY) {
            let _ = fs::remove_file(path);
        }
    }
}

/// A fresh link to an old index has the index's modification time, but a change time of its own.
#[cfg(unix)]
fn untouched_for(path: &Path) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;
    let changed = u64::try_from(fs::symlink_metadata(path).ok()?.ctime()).ok()?;
    (std::time::UNIX_EPOCH + Duration::from_secs(changed))
        .elapsed()
        .ok()
}

#[cfg(not(unix))]
fn untouched_for(path: &Path) -> Option<Duration> {
    fs::symlink_metadata(path)
        .ok()?
        .modified()
        .ok()?
        .elapsed()
        .ok()
}
