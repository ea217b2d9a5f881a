//! From a file's bytes to its masked diff.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Read;

use super::credentials;
use crate::base::error::{Context, Result};
use crate::base::files;
use crate::base::text::{self, Decoded};
use crate::change::{Change, Entry, FILE_LIMIT, FileVersion};
use crate::diff::{self, FileDiff, FileStatus};
use crate::git::trees::{EXECUTABLE, SUBMODULE, SYMLINK};
use crate::masked;
use crate::masked::Masked;
use crate::secrets;
use crate::verdict::Finding;

/// Enough of a file to tell what kind it is, and all of most files.
const HEAD_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub struct Content {
    pub size: u64,
    /// The start of the file, or all of it.
    pub bytes: Vec<u8>,
    was_binary: bool,
}

impl Content {
    pub fn head(change: &Change, side: &FileVersion) -> Result<Self> {
        change.stream(side, |size, body| {
            let mut bytes = Vec::with_capacity(size.min(HEAD_BYTES) as usize);
            body.take(HEAD_BYTES)
                .read_to_end(&mut bytes)
                .context(format_args!("cannot read {}", side.path))?;
            Ok(Self {
                size,
                bytes,
                was_binary: false,
            })
        })
    }

    pub fn is_binary(&self) -> bool {
        is_binary(&self.bytes)
    }
}

/// git's test, a NUL near the start, but made on the decoded text so that UTF-16 passes.
pub fn is_binary(bytes: &[u8]) -> bool {
    text::decode(&bytes[..bytes.len().min(8000)])
        .text
        .contains('\0')
}

/// The starts of a file's two versions.
pub type Heads = (Option<Content>, Option<Content>);

pub fn heads(change: &Change, entry: &Entry) -> Result<Heads> {
    let read = |side: &Option<FileVersion>| {
        side.as_ref()
            .map(|side| Content::head(change, side))
            .transpose()
    };
    Ok((read(&entry.old)?, read(&entry.new)?))
}

/// Empties both versions of a file whose content is the same, and the binary past of one that became text.
pub fn worth_comparing(entry: &Entry, old: Option<Content>, new: Option<Content>) -> Heads {
    match (&old, &new, entry.old.as_ref().zip(entry.new.as_ref())) {
        (.., Some((before, after))) if before.id == after.id => {
            (Some(Content::default()), Some(Content::default()))
        }
        (Some(before), Some(after), _) if before.is_binary() && !after.is_binary() => (
            Some(Content {
                was_binary: true,
                ..Content::default()
            }),
            new,
        ),
        _ => (old, new),
    }
}

pub fn read_whole(change: &Change, side: &FileVersion) -> Result<Vec<u8>> {
    change.stream(side, |size, body| match size > FILE_LIMIT {
        true => Err(files::too_large(&side.path, FILE_LIMIT)),
        false => files::read_bounded(body, &side.path, FILE_LIMIT),
    })
}

/// Both versions of a file, whole. A missing version is empty.
pub struct Pair<'e> {
    entry: &'e Entry,
    old: Vec<u8>,
    new: Vec<u8>,
    was_binary: bool,
}

impl<'e> Pair<'e> {
    pub fn read(change: &Change, entry: &'e Entry) -> Result<Self> {
        let (old, new) = heads(change, entry)?;
        Self::complete(change, entry, worth_comparing(entry, old, new))
    }

    /// Reads whatever the heads that were already read leave missing.
    pub fn complete(change: &Change, entry: &'e Entry, (old, new): Heads) -> Result<Self> {
        let whole = |side: &Option<FileVersion>, head: Option<Content>| match (side, head) {
            (_, Some(head)) if head.size == head.bytes.len() as u64 => Ok(head.bytes),
            (Some(side), _) => read_whole(change, side),
            (None, _) => Ok(Vec::new()),
        };
        let was_binary = old.as_ref().is_some_and(|old| old.was_binary);
        Ok(Self {
            entry,
            old: whole(&entry.old, old)?,
            new: whole(&entry.new, new)?,
            was_binary,
        })
    }

    pub fn is_lossy(&self) -> bool {
        text::decode(&self.new).lossy
    }

    pub fn added_credentials(&self) -> Vec<Finding> {
        credentials::added(
            self.entry,
            &text::decode(&self.old).text,
            &text::decode(&self.new).text,
        )
    }

    /// A quick floor under the diff's size: it shows each line that did not follow the same line before.
    pub fn least_diff_bytes(&self) -> u64 {
        let (old, new) = (Version::new(&self.old), Version::new(&self.new));
        let (old, new) = (old.compared_lines(false), new.compared_lines(false));
        let neighbours: HashSet<&[&[u8]]> = old.windows(2).collect();
        new.windows(2)
            .filter(|pair| !neighbours.contains(pair))
            .map(|pair| pair[1].len() as u64 + 2)
            .sum()
    }

    pub fn diff(&self) -> FileDiff {
        let (old, new) = (Version::new(&self.old), Version::new(&self.new));
        let show_cr = old.has_mixed_ends() || new.has_mixed_ends();
        let edits = diff::edits(&old.compared_lines(show_cr), &new.compared_lines(show_cr));
        let hunks = if edits.is_empty() {
            Vec::new()
        } else {
            let (before, after) = (self.show(&old, show_cr), self.show(&new, show_cr));
            let lines = |text| Masked::masked_lines(text).collect::<Vec<_>>();
            diff::hunks(&edits, &lines(&before), &lines(&after))
        };
        let (status, old_path) = match (&self.entry.old, &self.entry.new) {
            (None, _) => (FileStatus::Added, None),
            (_, None) => (FileStatus::Deleted, None),
            (Some(old), Some(new)) if old.path != new.path => {
                (FileStatus::Renamed, Some(Masked::line(&old.path)))
            }
            _ => (FileStatus::Modified, None),
        };
        FileDiff {
            path: Masked::line(self.entry.path()),
            old_path,
            status,
            remarks: self.remarks(&old, &new),
            hunks,
            ..FileDiff::default()
        }
    }

    pub fn shown(&self) -> (Masked, Masked) {
        let (old, new) = (Version::new(&self.old), Version::new(&self.new));
        let show_cr = old.has_mixed_ends() || new.has_mixed_ends();
        (self.show(&old, show_cr), self.show(&new, show_cr))
    }

    fn show(&self, version: &Version, show_cr: bool) -> Masked {
        // A renamed `.env` still holds the same values.
        let holder = self
            .entry
            .sides()
            .find(|side| secrets::holds_values(&side.path));
        shown(
            holder.map_or(self.entry.path(), |side| &side.path),
            &version.decoded.text,
            show_cr,
        )
    }

    /// What changed that the lines do not show.
    fn remarks(&self, old: &Version, new: &Version) -> Vec<Masked> {
        let mut remarks = Vec::new();
        let kind = |side: &FileVersion| match side.mode {
            EXECUTABLE => "executable",
            SYMLINK => "symlink",
            SUBMODULE => "submodule",
            _ => "plain file",
        };
        let modes: Vec<_> = self
            .entry
            .sides()
            .map(|side| (side.mode, kind(side)))
            .collect();
        match modes[..] {
            [(a, was), (b, is)] if a != b => {
                remarks.push(Masked::line(&format!("mode {a:o} ({was}) to {b:o} ({is})")))
            }
            [.., (SYMLINK | SUBMODULE, is)] | [(EXECUTABLE, is)] => remarks.push(is.into()),
            _ => {}
        }
        if self.was_binary {
            remarks.push("was binary".into());
        }
        if self.entry.fragment {
            remarks.push("only the patch's lines are known".into());
        }
        if self
            .entry
            .new
            .as_ref()
            .is_some_and(|side| side.mode != SYMLINK)
        {
            for (was, is) in old
                .form()
                .into_iter()
                .zip(new.form())
                .filter(|(was, is)| was != is)
            {
                remarks.push(if self.old.is_empty() {
                    is.into()
                } else {
                    masked!("from {} to {}", was, is)
                });
            }
        }
        remarks
    }
}

/// The text as any reviewer sees it: masked, with LF line ends and control characters spelled out.
pub fn shown(path: &str, text: &str, show_cr: bool) -> Masked {
    Masked::file(path, text).with_visible_lines(show_cr)
}

struct Version<'a> {
    bytes: &'a [u8],
    decoded: Decoded<'a>,
    line_ends: usize,
    crlf_ends: usize,
}

impl<'a> Version<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let decoded = text::decode(bytes);
        let (line_ends, crlf_ends) = (
            decoded.text.matches('\n').count(),
            decoded.text.matches("\r\n").count(),
        );
        Self {
            bytes,
            decoded,
            line_ends,
            crlf_ends,
        }
    }

    /// Then each CR is shown. A file that changes all its line ends gets a remark instead.
    fn has_mixed_ends(&self) -> bool {
        (1..self.line_ends).contains(&self.crlf_ends)
    }

    /// Unmasked, and in their own bytes, so that lines which only look alike still differ.
    fn compared_lines(&self, with_cr: bool) -> Vec<&[u8]> {
        let bytes = match &self.decoded.text {
            Cow::Owned(_) if self.decoded.encoding == "UTF-8" => self.bytes,
            text => text.as_bytes(),
        };
        let lines = bytes
            .split_inclusive(|&byte| byte == b'\n')
            .map(|line| line.strip_suffix(b"\n").unwrap_or(line));
        lines
            .map(|line| {
                line.strip_suffix(b"\r")
                    .filter(|_| !with_cr)
                    .unwrap_or(line)
            })
            .collect()
    }

    fn form(&self) -> [&'static str; 3] {
        let text = &self.decoded.text;
        let encoding = match self.decoded.encoding {
            "UTF-8" if self.decoded.lossy => "an encoding other than UTF-8",
            "UTF-8" if self.bytes.starts_with("\u{feff}".as_bytes()) => {
                "UTF-8 with a byte-order mark"
            }
            name => name,
        };
        let line_ends = match self.crlf_ends {
            0 => "LF line ends",
            _ if self.has_mixed_ends() => "mixed line ends",
            _ => "CRLF line ends",
        };
        let last = if text.is_empty() || text.ends_with('\n') {
            "a final newline"
        } else {
            "no final newline"
        };
        [encoding, line_ends, last]
    }
}
