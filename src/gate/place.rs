//! Where an edit would really land, and whether a model may see what is there.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Context, Error, Result};
use crate::git::Repo;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The absolute path with no link or `..` left in it. Unlike `canonicalize`, it works for a file that is yet to be made.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(Path::new(".").join(path)).context("cannot tell the current folder")?;
    for _ in 0..MOST_LINKS {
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

pub struct Place<'r> {
    /// `None` for a file outside the agent's repository.
    pub repo: Option<&'r Repo>,
    /// From the repository's root, or else absolute.
    pub name: String,
}

impl<'r> Place<'r> {
    /// `file` is resolved already.
    pub fn of(file: &Path, repo: Option<&'r Repo>) -> Self {
        let inside = repo.and_then(|repo| file.strip_prefix(resolve(&repo.root).ok()?).ok());
        let inside = inside.filter(|inside| inside.file_name().is_some());
        let name = inside.unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        Self { repo: inside.and(repo), name }
    }

    /// Why no model may see the file, if none may.
    pub fn privacy(&self) -> Option<&'static str> {
        let Some(repo) = self.repo else { return Some("is outside the repository") };
        if self.name.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Some("is git's own");
        }
        // Its own ignore rules are unknown to this repository.
        if self.name.match_indices('/').any(|(at, _)| repo.root.join(&self.name[..at]).join(".git").exists()) {
            return Some("is in another repository");
        }
        // This command refuses literal pathspecs. `./` keeps a name from reading as one with magic.
        let mut check = repo.command(&["check-ignore", "--quiet", "--no-index", "--", &format!("./{}", self.name)]);
        match check.env_remove("GIT_LITERAL_PATHSPECS").output().map(|output| output.status.code()) {
            Ok(Some(1)) => None,
            Ok(Some(0)) => Some("is ignored by git"),
            _ => Some("may be ignored by git"),
        }
    }
}
