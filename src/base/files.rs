//! Bounded reads, atomic writes and locks.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use super::error::{Context, Error, ErrorKind, Result};
use super::text;

/// Windows refuses to replace a file while another process, such as a virus scanner, has it open.
const REPLACE_RETRIES: u32 = if cfg!(windows) { 100 } else { 0 };
const REPLACE_PAUSE: Duration = Duration::from_millis(20);

/// Reads all of `source`, but refuses as soon as it passes `limit` bytes.
pub(crate) fn read_bounded(source: impl Read, name: &str, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .context(format_args!("cannot read {name}"))?;
    if bytes.len() as u64 > limit {
        return Err(too_large(name, limit));
    }
    Ok(bytes)
}

pub(crate) fn too_large(name: &str, limit: u64) -> Error {
    let cause = format!("{name} is larger than the limit of {}", text::size(limit));
    Error::of(ErrorKind::TooLarge, cause).with_hint("Make it smaller.")
}

pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = fs_err::File::open(path)?.into_file();
    read_bounded(file, &path.display().to_string(), limit)
}

/// Text that a person wrote, with LF line ends. It must be UTF-8, or UTF-16 behind its mark.
pub(crate) fn written_text(bytes: &[u8], name: &str) -> Result<String> {
    let decoded = text::decode(bytes);
    let bad_at = decoded
        .text
        .find(|c| c == '\0' || (decoded.lossy && c == char::REPLACEMENT_CHARACTER));
    if let Some(at) = bad_at {
        let line = decoded.text[..at].matches('\n').count() + 1;
        return Err(Error::new(format!("{name}:{line}: this is not UTF-8 text"))
            .with_hint("Save the file as UTF-8."));
    }
    Ok(decoded.text.replace("\r\n", "\n"))
}

pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    written_text(&read(path, limit)?, &path.display().to_string())
}

/// Creates a folder, and any parents, that only the owner can enter.
pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .context(format_args!("cannot create {}", path.display()))
}

/// Deletes the files in one of our folders that have not been written for so long.
pub(crate) fn delete_older_than(folder: &Path, limit: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age > limit)) {
            // Another process may have deleted it first.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Replaces a file in one step. The new file is readable by the owner only.
pub(crate) fn write_atomic(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_dir(folder)?;
    write_and_replace(folder, path, bytes.as_ref())
        .context(format_args!("cannot write {}", path.display()))
}

fn write_and_replace(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    replace(file.into_temp_path(), path)
}

/// Renames a temporary file over `path`.
fn replace(mut temporary: tempfile::TempPath, path: &Path) -> io::Result<()> {
    let mut retries = 0;
    loop {
        let Err(failure) = temporary.persist(path) else {
            return Ok(());
        };
        if retries == REPLACE_RETRIES || !is_in_use(&failure.error) {
            return Err(failure.error);
        }
        retries += 1;
        temporary = failure.path;
        thread::sleep(REPLACE_PAUSE);
    }
}

/// Windows reports an open file as "access denied" or as a sharing violation.
fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    error.kind() == io::ErrorKind::PermissionDenied
        || error.raw_os_error() == Some(SHARING_VIOLATION)
}

/// Held until dropped. The system frees it when the process dies, so none goes stale.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    pub(crate) fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock()
            .context(format_args!("cannot lock {}", path.display()))?;
        Ok(Self { _file: file })
    }

    /// `None` when another process holds it.
    pub(crate) fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error).context(format_args!("cannot lock {}", path.display())),
        }
    }

    fn open(path: &Path) -> Result<File> {
        create_private_dir(path.parent().unwrap_or(Path::new(".")))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
            .create(true)
            .truncate(false)
            .write(true)
            .open(path)
            .context(format_args!("cannot open {}", path.display()))
    }
}
