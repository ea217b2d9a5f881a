//! Where a path really leads, and how the names of files are written as text.

use std::fmt::Write;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::error::{Context, Error, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path with no link or `..` left in it, and with each name spelled as on disk. Unlike
/// `canonicalize`, it works for a file that is yet to be made.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path =
        std::path::absolute(Path::new(".").join(path)).context("cannot tell the current folder")?;
    for _ in 0..MAX_LINKS {
        match walk(&path) {
            Walked::ToTheEnd(resolved) => return Ok(as_on_disk(resolved)),
            Walked::ThroughLink(followed) => path = followed,
        }
    }
    Err(Error::new(format!("{} is a loop of links", path.display())))
}

/// macOS finds a file in any case and Unicode form, and we compare paths byte for byte. Left as it
/// was typed, `PRIVATE/notes` would slip past a rule for `private/`.
fn as_on_disk(path: PathBuf) -> PathBuf {
    // On Windows the answer has a prefix that no other path has.
    if cfg!(windows) {
        return path;
    }
    for existing in path.ancestors() {
        if let Ok(mut stored) = existing.canonicalize() {
            stored.extend(path.components().skip(existing.components().count()));
            return stored;
        }
    }
    path
}

enum Walked {
    /// The path holds no link.
    ToTheEnd(PathBuf),
    /// The path with its first link replaced by that link's target.
    ThroughLink(PathBuf),
}

fn walk(path: &Path) -> Walked {
    let mut walked = PathBuf::new();
    let mut rest = path.components();
    while let Some(part) = rest.next() {
        if part == Component::ParentDir {
            walked.pop();
        } else if let Ok(target) = fs::read_link(walked.join(part)) {
            return Walked::ThroughLink(walked.join(target).join(rest.as_path()));
        } else {
            walked.push(part);
        }
    }
    Walked::ToTheEnd(walked)
}

/// The path as git writes it on every system.
pub(crate) fn with_slashes(path: &Path) -> String {
    if cfg!(windows) {
        return path.to_string_lossy().replace('\\', "/");
    }
    name_from_bytes(path.as_os_str().as_encoded_bytes())
}

/// A path that git printed.
#[cfg(unix)]
pub(crate) fn from_bytes(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

/// A path that git printed. On Windows that is always UTF-8.
#[cfg(not(unix))]
pub(crate) fn from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A file's name as text. A byte that is not UTF-8 is spelled out, as in `caf\xe9`, so that no two
/// names read alike and [`name_to_bytes`] can undo it.
pub(crate) fn name_from_bytes(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some(at) = rest.find('\\') {
            name.push_str(&rest[..=at]);
            // A name that really holds such a spelling has its backslash spelled out.
            if spelled_byte(&rest.as_bytes()[at..]).is_some() {
                name.push_str("x5c");
            }
            rest = &rest[at + 1..];
        }
        name.push_str(rest);
        for byte in chunk.invalid() {
            write!(name, "\\x{byte:02x}").expect("a String takes any text");
        }
    }
    name
}

/// The bytes from which [`name_from_bytes`] made this name.
pub(crate) fn name_to_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    let mut rest = name.as_bytes();
    while let Some(&first) = rest.first() {
        let (byte, length) = match spelled_byte(rest) {
            Some(byte) => (byte, 4),
            None => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

/// The byte that the text starts by spelling, if it is one that [`name_from_bytes`] spells.
fn spelled_byte(text: &[u8]) -> Option<u8> {
    let digits = str::from_utf8(text.strip_prefix(b"\\x")?.get(..2)?).ok()?;
    let byte = u8::from_str_radix(digits, 16).ok()?;
    if byte.is_ascii() && byte != b'\\' {
        return None;
    }
    Some(byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn two_spellings_resolve_alike_exactly_where_they_name_one_folder() {
        let root = tempfile::tempdir().unwrap();
        let stored = root.path().canonicalize().unwrap().join("caf\u{e9}");
        fs::create_dir(&stored).unwrap();
        for spelling in ["caf\u{e9}", "CAF\u{c9}", "cafe\u{301}"] {
            let folder = root.path().join(spelling);
            let resolved = resolve(&folder.join("new/File")).unwrap();
            assert_eq!(resolved == stored.join("new/File"), folder.exists());
        }
    }

    #[test]
    fn a_name_keeps_its_bytes() {
        for (bytes, name) in [
            ("src/café.rs".as_bytes(), "src/café.rs"),
            (br"my\x2ddisk.mount", r"my\x2ddisk.mount"),
            (b"caf\xe9/\xff", r"caf\xe9/\xff"),
            (br"caf\xe9", r"caf\x5cxe9"),
            (br"\x5c\", r"\x5cx5c\"),
            (b"\\x\xe9\\\xe9", r"\x\xe9\\xe9"),
        ] {
            assert_eq!(name_from_bytes(bytes), name);
            assert_eq!(name_to_bytes(name), bytes);
        }
    }
}
