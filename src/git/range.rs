//! The commits that a user names as `REV`, `A..B` or `A...B`.

use super::Repo;
use super::objects::Commit;
use crate::base::error::Result;

pub(crate) enum Revisions {
    One(Commit),
    /// `from..to`.
    Range {
        from: Commit,
        to: Commit,
    },
    /// `from...to`. `git diff` starts at the merge base, and `git log` lists both sides.
    Symmetric {
        from: Commit,
        to: Commit,
    },
}

impl Revisions {
    /// The same revisions with full ids, which git cannot mistake for an option or a path.
    pub(crate) fn to_argument(&self) -> String {
        match self {
            Self::One(commit) => commit.id.to_string(),
            Self::Range { from, to } => format!("{}..{}", from.id, to.id),
            Self::Symmetric { from, to } => format!("{}...{}", from.id, to.id),
        }
    }
}

impl Repo {
    /// Resolves what the user typed. An end that is left out means HEAD.
    pub(crate) fn revisions(&self, text: &str) -> Result<Revisions> {
        if let Some((from, to)) = text.split_once("...") {
            let (from, to) = (self.range_end(from)?, self.range_end(to)?);
            return Ok(Revisions::Symmetric { from, to });
        }
        if let Some((from, to)) = text.split_once("..") {
            let (from, to) = (self.range_end(from)?, self.range_end(to)?);
            return Ok(Revisions::Range { from, to });
        }
        Ok(Revisions::One(self.range_end(text)?))
    }

    fn range_end(&self, revision: &str) -> Result<Commit> {
        if revision.is_empty() {
            return self.require_commit("HEAD");
        }
        self.require_commit(revision)
    }

    /// The best common ancestor of two commits, if this clone has one.
    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Result<Option<Commit>> {
        match self.ask(&["merge-base", one, other])? {
            Some(id) => self.commit(&id),
            None => Ok(None),
        }
    }
}
