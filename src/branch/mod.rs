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

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::config::UserLayers;
use crate::git::Repo;
use crate::git::branches::branch_of_ref;
use crate::git::objects::Commit;
use crate::plan::EXCLUDED;
use crate::plan::rules::settings_in;
use crate::record::Record;
use crate::standing::Standing;
use crate::standing::findings::{Findings, Followed};
use crate::standing::history::{Cover, Depth, Placed};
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
        let mut history = standing.history(std::slice::from_ref(tip), depth, unpushed)?;
        self.uncover_what_is_no_longer_excluded(&mut history, unpushed)?;
        Ok(Survey {
            history,
            standing,
            queue,
            user: self.user,
        })
    }

    /// A review that left out an excluded file covers a commit only where that exclusion holds. The
    /// commit may have been picked or squashed onto a branch that has none.
    fn uncover_what_is_no_longer_excluded(
        &self,
        history: &mut [Placed],
        unpushed: &[Commit],
    ) -> Result<()> {
        let Some(tip) = history.last().map(|placed| placed.commit.tree.clone()) else {
            return Ok(());
        };
        let unpushed: HashSet<&CommitId> = unpushed.iter().map(|commit| &commit.id).collect();
        for placed in history
            .iter_mut()
            .filter(|it| unpushed.contains(&it.commit.id))
        {
            for review in placed.covering_reviews().to_vec() {
                if self.has_lapsed_exclusion(&review, placed, &tip)? {
                    placed.cover = Cover::None;
                }
            }
        }
        Ok(())
    }

    fn has_lapsed_exclusion(&self, review: &Record, placed: &Placed, tip: &TreeId) -> Result<bool> {
        let mut files = Vec::new();
        for gap in review
            .gaps
            .unreviewed
            .iter()
            .filter(|it| it.reason == EXCLUDED)
        {
            let now = self.repo.entry(&placed.commit.tree, &gap.file)?;
            if now.is_some() && now != self.repo.entry(&placed.base, &gap.file)? {
                files.push(&gap.file);
            }
        }
        // A review of this very commit had the exclusions that hold for it.
        if files.is_empty()
            || (&review.change.base, &review.change.tree) == (&placed.base, &placed.commit.tree)
        {
            return Ok(false);
        }
        let user = UserLayers::load(self.user.arguments().over(review.arguments.clone()))?;
        for tree in [&placed.base, tip] {
            // Broken settings are for the next review to report.
            let Ok(settings) = settings_in(self.repo, tree, &user) else {
                return Ok(false);
            };
            files.retain(|file| !settings.globs.excludes(file));
        }
        Ok(!files.is_empty())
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
