//! The trail: a git note on each commit, which tells how it was reviewed.
//!
//! `hooks` notes a commit as git makes it, and `update` notes commits later on. Both get their
//! words from `text` and `compose`. `note` reads a note back, and [`history`] reads a range of them
//! for [`audit`] and [`stats`]. Anyone can write a note, so no gate relies on one.

pub(crate) mod audit;
mod branches;
mod compose;
mod fingerprint;
pub(crate) mod history;
pub(crate) mod hooks;
mod items;
mod note;
mod origin;
#[cfg(test)]
mod properties;
mod records;
mod repair;
mod sharing;
pub(crate) mod stats;
mod text;
mod update;
mod wording;

pub(crate) use branches::{describe_branch, update_branch, update_range};
pub(crate) use note::Standing;
pub(crate) use records::own_record;
pub(crate) use sharing::sync;
pub(crate) use update::update;

use crate::base::error::Result;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked::Masked;
use note::Note;

/// The dismissals that these commits' notes tell of, each with its reason. They waive nothing.
pub(crate) fn claimed_dismissals(repo: &Repo, commits: &[Commit]) -> Result<Vec<Masked>> {
    let mut claimed = Vec::new();
    for commit in commits {
        let Some(note) = Note::read(repo, &commit.id)? else {
            continue;
        };
        for item in note.section(wording::DISMISSED) {
            let dismissal = Masked::line(item.headline);
            if !claimed.contains(&dismissal) {
                claimed.push(dismissal);
            }
        }
    }
    Ok(claimed)
}
