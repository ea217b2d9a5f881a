//! Tells whether and when a file was written, without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
pub(crate) type Millis = i64;

/// A file's time lags behind the clock by less than this.
const TICK: Millis = 16;

/// The inode, the size and the time of modification, all of which outlast a renaming.
pub(crate) type FileIdentity = (u64, u64, Millis);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileStamp {
    pub identity: FileIdentity,
    /// Unlike the time of modification, this also moves when the file is renamed.
    pub touched_at: Millis,
}

impl FileStamp {
    pub(crate) fn size(&self) -> u64 {
        self.identity.1
    }

    /// See [`wait_past`]. Some file systems round a file's time down by up to two seconds.
    pub(crate) fn is_older_than(&self, time: Millis) -> bool {
        let modified_at = self.identity.2;
        let lag = if modified_at % 1000 == 0 { 2000 } else { 0 };
        modified_at + lag <= time
    }

    #[cfg(unix)]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let modified = metadata.mtime() * 1000 + metadata.mtime_nsec() / 1_000_000;
        Self {
            identity: (metadata.ino(), metadata.len(), modified),
            touched_at: metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000,
        }
    }

    #[cfg(not(unix))]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let time = metadata.modified().ok();
        let timestamp = time.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let modified = timestamp.unwrap_or_default().as_millisecond();
        Self {
            identity: (0, metadata.len(), modified),
            touched_at: modified,
        }
    }
}

/// `None` for a file that does not exist.
pub(crate) fn touched_at(file: &Path) -> Option<Millis> {
    let metadata = file.symlink_metadata().ok()?;
    Some(FileStamp::of(&metadata).touched_at)
}

pub(crate) fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

/// After this, no file that is written can seem older than `time`.
pub(crate) fn wait_past(time: Millis) {
    let left = (time + TICK - now()).clamp(0, TICK);
    std::thread::sleep(Duration::from_millis(left.unsigned_abs()));
}

/// Whether a file's content, under whatever name, is from before `time`.
pub(crate) fn was_written_before(file: &Path, time: Millis) -> bool {
    let metadata = file.symlink_metadata();
    metadata.is_ok_and(|metadata| FileStamp::of(&metadata).is_older_than(time))
}
