//! Where a path really leads.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::error::{Context, Error, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path with no link or `..` left in it. Unlike `canonicalize`, it works for a file that is yet to be made.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path =
        std::path::absolute(Path::new(".").join(path)).context("cannot tell the current folder")?;
    for _ in 0..MAX_LINKS {
        match follow_first_link(&path) {
            Ok(resolved) => return Ok(resolved),
            Err(followed) => path = followed,
        }
    }
    Err(Error::new(format!("{} is a loop of links", path.display())))
}

/// `Ok` if the path holds no link. Otherwise, the path with its first link replaced by that link's target.
fn follow_first_link(path: &Path) -> Result<PathBuf, PathBuf> {
    let mut walked = PathBuf::new();
    let mut rest = path.components();
    while let Some(part) = rest.next() {
        if part == Component::ParentDir {
            walked.pop();
        } else if let Ok(target) = fs::read_link(walked.join(part)) {
            return Err(walked.join(target).join(rest.as_path()));
        } else {
            walked.push(part);
        }
    }
    Ok(walked)
}

/// The path as git writes it on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
