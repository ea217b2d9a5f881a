//! The clone that a command runs in.

use crate::base::error::Result;
use crate::branch::Project;
use crate::config::UserLayers;
use crate::git::Repo;
use crate::notes;
use crate::report;
use crate::setup::hook_flags;
use crate::store::Store;

/// Owns what a [`Project`] borrows.
pub(crate) struct Here {
    pub repo: Repo,
    pub store: Store,
    pub user: UserLayers,
}

impl Here {
    pub(crate) fn open() -> Result<Self> {
        let repo = Repo::require()?;
        let store = Store::of(Some(&repo))?;
        let user = own_settings(&repo, &store)?;
        Ok(Self { repo, store, user })
    }

    pub(crate) fn project(&self) -> Project<'_> {
        let Self { repo, store, user } = self;
        Project { repo, store, user }
    }
}

/// The user's settings for a command that takes no flags of its own. A file that the commit hook's
/// flags exclude must not be sent from there either.
pub(crate) fn own_settings(repo: &Repo, store: &Store) -> Result<UserLayers> {
    UserLayers::load(hook_flags::last(repo, store)?)
}

/// The log has the decision, and the next push writes the notes again, so a failure stops nothing.
pub(crate) fn update_notes(project: &Project) {
    let update = || {
        let tips: Vec<_> = project
            .branches()?
            .into_iter()
            .map(|(_, tip)| tip.id)
            .collect();
        notes::update(project.repo, project.store, project.user, &tips)
    };
    if let Err(error) = update() {
        report::notice(&format!("the notes could not be written: {error}"));
    }
}
