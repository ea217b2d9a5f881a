//! Where an edit would really land, and whether a model may see what is there.

use std::path::Path;

use super::event::AgentSession;
use crate::base::paths::{resolve, with_slashes};
use crate::git::Repo;

pub(crate) struct TargetFile {
    /// The checkout of the agent's repository that holds the file, if one does.
    pub repo: Option<Repo>,
    /// The file's path from the root of that checkout, or else its absolute path.
    pub name: String,
}

impl TargetFile {
    /// `file` is resolved already.
    pub(crate) fn locate(file: &Path, session: &AgentSession) -> Self {
        if let Some(repo) = checkout_holding(file, session)
            && let Some(name) = repo.name_of(file)
        {
            return Self {
                repo: Some(repo),
                name,
            };
        }
        Self {
            repo: None,
            name: with_slashes(file),
        }
    }

    /// Whether the file is in a submodule, or in some other repository inside the agent's.
    pub(crate) fn is_in_another_repository(&self) -> bool {
        let repo = self.repo.as_ref();
        repo.is_some_and(|repo| is_in_nested_repository(repo, &self.name))
    }

    /// Why no model may see the file, if none may. The words follow "This file".
    pub(crate) fn privacy(&self) -> Option<&'static str> {
        let Some(repo) = &self.repo else {
            return Some("is outside the repository");
        };
        let mut parts = self.name.split('/');
        if parts.any(|part| part.eq_ignore_ascii_case(".git")) {
            return Some("is git's own");
        }
        // That repository's ignore rules are unknown to this one.
        if self.is_in_another_repository() {
            return Some("is in another repository");
        }
        match is_ignored(repo, &self.name) {
            Some(false) => None,
            Some(true) => Some("is ignored by git"),
            None => Some("may be ignored by git"),
        }
    }
}

/// The agent's own checkout, unless the file is in another worktree of the same repository.
/// Where git cannot tell, there is none.
fn checkout_holding(file: &Path, session: &AgentSession) -> Option<Repo> {
    let own = session.checkout().ok()??;
    let is_in_own = own
        .name_of(file)
        .is_some_and(|name| !is_in_nested_repository(&own, &name));
    if is_in_own {
        return Some(own);
    }
    let nearest_folder = file.ancestors().skip(1).find(|folder| folder.is_dir())?;
    if let Ok(Some(other)) = Repo::discover_in(nearest_folder)
        && resolve(&other.common_dir).ok()? == resolve(&own.common_dir).ok()?
    {
        return Some(other);
    }
    Some(own)
}

fn is_in_nested_repository(repo: &Repo, name: &str) -> bool {
    let mut folders = name.match_indices('/').map(|(at, _)| &name[..at]);
    folders.any(|folder| repo.root.join(folder).join(".git").exists())
}

/// `None` if git fails to say.
fn is_ignored(repo: &Repo, name: &str) -> Option<bool> {
    // This command refuses literal pathspecs. `./` keeps a name from reading as one with magic.
    let path = format!("./{name}");
    let mut command = repo.command(&["check-ignore", "--quiet", "--no-index", "--", &path]);
    let output = command.env_remove("GIT_LITERAL_PATHSPECS").output().ok()?;
    match output.status.code()? {
        0 => Some(true),
        1 => Some(false),
        _ => None,
    }
}
