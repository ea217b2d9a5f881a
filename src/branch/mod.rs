//! What the commands do with the standing of a branch: review what is due in it, in the background
//! or at a push, tell how it stands, and dispute its findings.

pub(crate) mod background;
mod credentials;
pub(crate) mod destination;
pub(crate) mod disputes;
pub(crate) mod due;
pub(crate) mod push;
pub(crate) mod range;
pub(crate) mod reply;
pub(crate) mod status;
pub(crate) mod turn;

use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId};
use crate::config::UserLayers;
use crate::git::Repo;
use crate::git::branches::branch_of_ref;
use crate::git::objects::Commit;
use crate::notes;
use crate::standing::Standing;
use crate::standing::findings::{Findings, Followed};
use crate::standing::history::{Depth, Placed};
use crate::store::Store;
use crate::store::queue::Queue;
use crate::verdict::Author;

/// A clone, and the user's own settings in it.
#[derive(Clone, Copy)]
pub(crate) struct Project<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub user: &'a UserLayers,
}

/// How the commits up to one tip stand at one moment.
pub(crate) struct Survey<'a> {
    pub standing: Standing<'a>,
    pub history: Vec<Placed>,
    queue: Queue,
    user: &'a UserLayers,
}

impl<'a> Project<'a> {
    /// `unpushed` are the commits of which it matters whether they are covered.
    pub(crate) fn survey(&self, tip: &CommitId, unpushed: &[Commit]) -> Result<Survey<'a>> {
        self.survey_to(Depth::Findings, tip, unpushed)
    }

    fn survey_to(&self, depth: Depth, tip: &CommitId, unpushed: &[Commit]) -> Result<Survey<'a>> {
        // A background review is in the log before it leaves the queue, so read in this order,
        // one of the two has it.
        let queue = self.store.queue()?;
        let standing = Standing::load(self.repo, self.store)?;
        let depth = if queue.waiting.is_empty() {
            depth
        } else {
            Depth::Full
        };
        Ok(Survey {
            history: standing.history(std::slice::from_ref(tip), depth, unpushed)?,
            standing,
            queue,
            user: self.user,
        })
    }

    /// HEAD and each other local branch, with their tips.
    pub(crate) fn branches(&self) -> Result<Vec<(String, Commit)>> {
        let mut branches = Vec::from_iter(
            self.repo
                .commit("HEAD")?
                .map(|head| (self.store.branch.clone(), head)),
        );
        for (name, tip) in self.repo.branch_tips()? {
            if let Some(name) = branch_of_ref(&name).filter(|name| *name != self.store.branch) {
                branches.push((name.to_string(), self.repo.require_commit(&tip)?));
            }
        }
        Ok(branches)
    }

    /// The first branch on which one of these findings is open, with all that is open there. With
    /// no id it is HEAD, if anything is open there.
    pub(crate) fn open_anywhere(
        &self,
        ids: &[FindingId],
    ) -> Result<Option<(Survey<'a>, Vec<Followed>)>> {
        for (name, tip) in self.branches()? {
            if ids.is_empty() && name != self.store.branch {
                break;
            }
            let survey = self.survey(&tip.id, &[])?;
            let open = survey.open()?;
            if open
                .iter()
                .any(|it| ids.is_empty() || ids.contains(&it.thread.finding.id))
            {
                return Ok(Some((survey, open)));
            }
        }
        Ok(None)
    }

    fn findings(&self) -> Result<Findings<'a>> {
        Ok(Findings::new(Some(self.repo), self.store.log()?))
    }

    /// Brings the notes up to `tip` in line with the log.
    pub(crate) fn update_notes(&self, tip: &CommitId) -> Result<()> {
        notes::update(self.repo, self.store, self.user, std::slice::from_ref(tip))
    }
}

impl Survey<'_> {
    /// The findings that are open at the tip, the gravest first. Credentials are not among them,
    /// since the check of each commit has the last word on those.
    pub(crate) fn open(&self) -> Result<Vec<Followed>> {
        let mut open = self.standing.open(&self.history, self.user)?;
        open.retain(|followed| followed.thread.finding.author != Author::Scanner);
        Ok(open)
    }
}
