//! Reads as much of a file as is needed.

use std::io::Read;

use crate::base::error::{Context, Result};
use crate::base::{files, text};
use crate::change::{Change, Entry, FILE_LIMIT, FileVersion};

/// Enough of a file to tell what kind it is, and all of most files.
const HEAD_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub(crate) struct Content {
    pub size: u64,
    /// The start of the file, or all of it.
    pub bytes: Vec<u8>,
}

/// The starts of a file's old and new versions.
pub(crate) type Heads = (Option<Content>, Option<Content>);

impl Content {
    pub(crate) fn head(change: &Change, version: &FileVersion) -> Result<Self> {
        change.stream(version, |size, body| {
            let mut bytes = Vec::with_capacity(size.min(HEAD_BYTES) as usize);
            body.take(HEAD_BYTES)
                .read_to_end(&mut bytes)
                .context(format_args!("cannot read {}", version.path))?;
            Ok(Self { size, bytes })
        })
    }

    /// The start of a file that has been read already.
    pub(crate) fn head_of(whole: &[u8]) -> Self {
        Self {
            size: whole.len() as u64,
            bytes: whole[..whole.len().min(HEAD_BYTES as usize)].to_vec(),
        }
    }

    pub(crate) fn is_binary(&self) -> bool {
        is_binary(&self.bytes)
    }
}

/// git's test, a NUL near the start, but made on the decoded text so that UTF-16 passes.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(8000)];
    text::decode(start).text.contains('\0')
}

pub(crate) fn heads(change: &Change, entry: &Entry) -> Result<Heads> {
    let old = entry.old.as_ref().map(|old| Content::head(change, old));
    let new = entry.new.as_ref().map(|new| Content::head(change, new));
    Ok((old.transpose()?, new.transpose()?))
}

pub(crate) fn read_whole(change: &Change, version: &FileVersion) -> Result<Vec<u8>> {
    change.stream(version, |size, body| {
        if size > FILE_LIMIT {
            return Err(files::too_large(&version.path, FILE_LIMIT));
        }
        files::read_bounded(body, &version.path, FILE_LIMIT)
    })
}
