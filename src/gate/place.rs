//! Where an edit would really land, and whether a model may see what is there.

use std::path::Path;

use crate::base::paths::with_slashes;
use crate::git::Repo;

pub struct Place<'r> {
    /// `None` for a file outside the agent's repository.
    pub repo: Option<&'r Repo>,
    /// From the repository's root, or else absolute.
    pub name: String,
}

impl<'r> Place<'r> {
    /// `file` is resolved already.
    pub fn of(file: &Path, repo: Option<&'r Repo>) -> Self {
        let inside = repo.and_then(|repo| repo.name_of(file));
        Self {
            repo: repo.filter(|_| inside.is_some()),
            name: inside.unwrap_or_else(|| with_slashes(file)),
        }
    }

    /// Why no model may see the file, if none may.
    pub fn privacy(&self) -> Option<&'static str> {
        let Some(repo) = self.repo else {
            return Some("is outside the repository");
        };
        if self
            .name
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git"))
        {
            return Some("is git's own");
        }
        // Its own ignore rules are unknown to this repository.
        if self
            .name
            .match_indices('/')
            .any(|(at, _)| repo.root.join(&self.name[..at]).join(".git").exists())
        {
            return Some("is in another repository");
        }
        // This command refuses literal pathspecs. `./` keeps a name from reading as one with magic.
        let mut check = repo.command(&[
            "check-ignore",
            "--quiet",
            "--no-index",
            "--",
            &format!("./{}", self.name),
        ]);
        match check
            .env_remove("GIT_LITERAL_PATHSPECS")
            .output()
            .map(|output| output.status.code())
        {
            Ok(Some(1)) => None,
            Ok(Some(0)) => Some("is ignored by git"),
            _ => Some("may be ignored by git"),
        }
    }
}
