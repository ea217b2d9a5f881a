//! Background reviews, for `block-at = "push"`.
//!
//! The commit hook puts its tree in the queue and starts a detached process. That waits for git to
//! finish, reviews the waiting commits that a ref holds, and ends. Whatever it does not finish
//! stays in the queue for the next commit, `status --wait` or push.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;

use super::due::{Occasion, try_to_lock};
use super::{Project, Survey};
use crate::account::Thread;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::Lock;
use crate::base::ids::{CommitId, FindingId};
use crate::change::Change;
use crate::config::Layer;
use crate::masked::Masked;
use crate::notes;
use crate::plan::rules::exclusions;
use crate::record::Subject;
use crate::review::{Outcome, Unwatched, Watcher};
use crate::standing::Standing;
use crate::standing::history::Depth;
use crate::store::queue::{News, Queue, Waiting};

/// `status` holds a claim for an instant, to see whether a review is running.
const CLAIM_ATTEMPTS: usize = 5;
const CLAIM_PAUSE: Duration = Duration::from_millis(20);

/// What has happened in the background since the user was last told.
#[derive(Default)]
pub(crate) struct Tidings {
    pub findings: Vec<Thread>,
    /// Why earlier commits are still waiting.
    pub failure: Option<Masked>,
}

impl Project<'_> {
    /// Queues a change that is about to be committed.
    pub(crate) fn enqueue(&self, change: &Change, arguments: Layer) -> Result<()> {
        self.store.create()?;
        self.store.update_queue(|queue| {
            queue
                .waiting
                .retain(|other| !other.is_of(&change.onto, &change.tree));
            queue.waiting.push(Waiting {
                base: Some(change.onto.clone()),
                tree: change.tree.clone(),
                time: Timestamp::now(),
                arguments,
                excluded: exclusions::uncommitted(self.repo, &self.repo.root, "HEAD"),
                branch: self.store.branch.clone(),
                failure: None,
            });
        })
    }

    /// Gives each finding once, and only while it is open at `head`.
    pub(crate) fn take_tidings(&self, head: &CommitId) -> Result<Tidings> {
        let (queue, branch) = (self.store.queue()?, &self.store.branch);
        let mut tidings = Tidings::default();
        // Most commits have nothing to be told, and this spares them any look at the history.
        let has_failure = queue
            .waiting
            .iter()
            .any(|it| it.failure.is_some() && it.branch == *branch);
        if !has_failure && queue.news.iter().all(|news| news.branch != *branch) {
            return Ok(tidings);
        }
        let standing = Standing::load(self.repo, self.store)?;
        let survey = Survey {
            history: standing.history(std::slice::from_ref(head), Depth::Branch, &[])?,
            standing,
            queue,
            user: self.user,
        };
        tidings.failure = survey.failure();
        for followed in survey.open()? {
            if survey
                .queue
                .news
                .iter()
                .any(|news| news.finding == followed.thread.finding.id)
            {
                tidings.findings.push(followed.thread);
            }
        }
        let seen = &survey.queue.news;
        self.store.update_queue(|queue| {
            queue
                .news
                .retain(|it| it.branch != *branch || !seen.contains(it))
        })?;
        Ok(tidings)
    }

    /// Notes that the user has been shown these findings, which are then no news.
    pub(crate) fn note_shown(&self, ids: &HashSet<&FindingId>) -> Result<()> {
        if self
            .store
            .queue()?
            .news
            .iter()
            .any(|news| ids.contains(&news.finding))
        {
            self.store
                .update_queue(|queue| queue.news.retain(|news| !ids.contains(&news.finding)))?;
        }
        Ok(())
    }

    /// The work of the detached process. Where another review of the same commits is running, it
    /// leaves them to that one's process, which looks at the queue again before it ends.
    pub(crate) fn work_in_background(&self) -> Result<()> {
        let mut tried = HashSet::new();
        while let Some((tip, branch)) = self.newest_waiting(&tried)? {
            tried.insert(tip.clone());
            let survey = self.survey(&tip, &[])?;
            let Some(_claims) = self.claim_unless_busy(&survey)? else {
                tried.extend(survey.history.into_iter().map(|placed| placed.commit.id));
                continue;
            };
            // A failure is in the queue, for `status` and the next commit to tell.
            if let Err(error) =
                self.review_waiting(&self.survey(&tip, &[])?, &tip, &branch, &Unwatched)
                && error.kind == ErrorKind::Interrupted
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn claim_unless_busy(&self, survey: &Survey) -> Result<Option<Vec<Lock>>> {
        let files = self.claim_files(survey);
        for _ in 0..CLAIM_ATTEMPTS {
            if let Some(claims) = try_to_lock(&files)? {
                return Ok(Some(claims));
            }
            sleep(CLAIM_PAUSE);
        }
        Ok(None)
    }

    /// The newest commit that a ref holds and that is in the queue, with the branch that it was
    /// made on. One that has failed is tried again only together with a later one.
    fn newest_waiting(&self, tried: &HashSet<CommitId>) -> Result<Option<(CommitId, String)>> {
        let mut queue = self.store.queue()?;
        queue.waiting.retain(|entry| entry.failure.is_none());
        let mut queued = self.held_commits_in(&queue)?.into_iter();
        Ok(queued.find(|(commit, _)| !tried.contains(commit)))
    }

    /// The commits that a ref holds and that are in this queue, newest first, each with the branch
    /// that it was made on.
    fn held_commits_in(&self, queue: &Queue) -> Result<Vec<(CommitId, String)>> {
        let mut queued = Vec::new();
        if queue.waiting.is_empty() {
            return Ok(queued);
        }
        let log = self.store.log()?;
        for commit in self.repo.newest_held_commits()? {
            let former = log.former_versions(&commit.id);
            let may_wait =
                !former.is_empty() || queue.waiting.iter().any(|it| it.tree == commit.tree);
            if may_wait
                && let Ok(base) = self.repo.parent_tree(&commit)
                && let Some(entry) = queue.entries_of(&base, &commit.tree, &former).first()
            {
                queued.push((commit.id, entry.branch.clone()));
            }
        }
        Ok(queued)
    }

    /// A review can also be that of a commit which has been reworded meanwhile, or made again on
    /// another branch.
    fn update_notes_of_queue(&self, tip: &CommitId) -> Result<()> {
        let queued = self.held_commits_in(&self.store.queue()?)?;
        let mut tips = Vec::from_iter(queued.into_iter().map(|(commit, _)| commit));
        tips.push(tip.clone());
        notes::update(self.repo, self.store, self.user, &tips)
    }

    /// Waits for the running review, and then reviews here whatever up to `tip` is still waiting.
    pub(crate) fn finish_waiting(
        &self,
        tip: &CommitId,
        branch: &str,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        if self.store.queue()?.waiting.is_empty() {
            return Ok(());
        }
        let (survey, claims) = self.claim(tip, &[], watcher)?;
        if claims.is_empty() {
            return Ok(());
        }
        self.review_waiting(&survey, tip, branch, watcher)
    }

    fn review_waiting(
        &self,
        survey: &Survey,
        tip: &CommitId,
        branch: &str,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let occasion = Occasion {
            subject: Subject::Background,
            branch,
            watcher,
            person: None,
            turn: None,
        };
        let mut outcomes = Vec::new();
        let mut failure = None;
        for stretch in survey.stretches(&[]) {
            match self.review_stretch(survey, &stretch, &occasion, &mut outcomes) {
                Ok(()) => {}
                // This one cannot be reviewed as it is, but the next may be.
                Err(error) if error.kind.may_be_of_change() => failure = Some(error),
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        // One part can block while another fails.
        let mut partial = outcomes
            .iter()
            .filter_map(|(_, outcome)| outcome.account.gaps.failure.as_ref());
        let failure = failure.or(partial
            .next()
            .map(|cause| Error::of(ErrorKind::Reviewer, cause.as_str())));

        self.add_news(outcomes.iter().map(|(_, outcome)| outcome), branch)?;
        if let Err(error) = self.update_notes_of_queue(tip) {
            tracing::debug!(
                "the notes are left for the push to write: {}",
                error.cause()
            );
        }
        let lasting = failure
            .as_ref()
            .filter(|error| error.kind != ErrorKind::Interrupted);
        self.tidy_queue(&self.survey(tip, &[])?, lasting)?;
        failure.map_or(Ok(()), Err)
    }

    fn add_news<'o>(
        &self,
        outcomes: impl Iterator<Item = &'o Outcome>,
        branch: &str,
    ) -> Result<()> {
        let mut news = Vec::new();
        for outcome in outcomes.filter(|outcome| !outcome.was_free()) {
            for thread in outcome.account.standing().filter(|it| !it.finding.repeated) {
                news.push(News {
                    finding: thread.finding.id.clone(),
                    time: outcome.time,
                    branch: branch.to_string(),
                });
            }
        }
        if news.is_empty() {
            return Ok(());
        }
        self.store.update_queue(|queue| queue.news.extend(news))
    }
}

impl Survey<'_> {
    /// Why the commits that wait have had no verdict yet.
    pub(super) fn failure(&self) -> Option<Masked> {
        let mut entries = self
            .history
            .iter()
            .rev()
            .filter_map(|placed| self.waiting(placed));
        entries.find_map(|entry| entry.failure.clone())
    }
}
