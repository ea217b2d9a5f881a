//! The push gate: nothing leaves the clone that is not covered, or that has a blocking finding.

use std::collections::HashSet;

use super::due::{MAX_REVIEWS, Occasion};
use super::{Project, Survey};
use crate::account::{ReviewStatus, Thread};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{CommitId, FindingId};
use crate::diff::Unreviewed;
use crate::git::objects::Commit;
use crate::git::pushes::Outgoing;
use crate::masked::Masked;
use crate::record::Subject;
use crate::review::person::Person;
use crate::review::{Outcome, Question, Watcher};
use crate::standing::history::MAX_COMMITS;
use crate::verdict::Author;

/// What the gate found for one ref.
#[derive(Default)]
pub(crate) struct PushCheck {
    pub branch: Masked,
    /// It is of the messages of annotated tags, and of no commit.
    pub is_of_tag_messages: bool,
    pub commit_count: usize,
    /// The reviews of what was not covered.
    pub reviews: Vec<Outcome>,
    /// The findings that stop the push.
    pub blocking: Vec<Thread>,
    /// Some commits have had no whole review, and nothing has let them through without one.
    pub is_unfinished: bool,
    /// The changed files that earlier reviews left out.
    pub unread: Vec<Unreviewed>,
    /// How many of the user's commits have had no review, and get none since another remote has them.
    pub unread_elsewhere: usize,
    /// How many other findings are open.
    pub other_findings: usize,
    /// Why uncovered commits were not reviewed, if this user has never had pi.
    pub without_pi: Option<Error>,
    /// The remote's branch, if `skip-branches` names it, so that nothing was reviewed.
    pub skipped_branch: Option<Masked>,
    /// The remote's branch, if it is blocked and is of the kind that `skip-branches` is for.
    pub worth_skipping: Option<String>,
}

impl PushCheck {
    pub(crate) fn passes(&self) -> bool {
        self.blocking.is_empty() && !self.is_unfinished
    }

    pub(crate) fn has_credential(&self) -> bool {
        let mut authors = self.blocking.iter().map(|thread| thread.finding.author);
        authors.any(|author| author == Author::Scanner)
    }

    pub(crate) fn is_unread(&self) -> bool {
        let mut statuses = self.reviews.iter().map(|outcome| outcome.account.status);
        self.without_pi.is_some()
            || self.unread_elsewhere > 0
            || statuses.any(|status| status == ReviewStatus::NotReviewed)
    }
}

impl Project<'_> {
    /// The part of the gate that every ref goes through, skipped or not.
    pub(crate) fn check_credentials(&self, branch: &str, outgoing: &Outgoing) -> Result<PushCheck> {
        let unpushed = &outgoing.unpushed;
        let mut check = PushCheck {
            branch: Masked::line(branch),
            commit_count: unpushed.len(),
            ..PushCheck::default()
        };
        if unpushed.len() > MAX_COMMITS {
            return Err(too_much(format!(
                "more than {MAX_COMMITS} commits are on no remote"
            )));
        }
        check.blocking = self.credentials_in(&outgoing.to_scan, &self.findings()?)?;
        Ok(check)
    }

    pub(crate) fn check_push(
        &self,
        branch: &str,
        outgoing: &Outgoing,
        watcher: &dyn Watcher,
        person: &dyn Person,
    ) -> Result<PushCheck> {
        let (tip, unpushed) = (&outgoing.tip.id, &outgoing.unpushed);
        let mut check = self.check_credentials(branch, outgoing)?;
        if !check.blocking.is_empty() {
            return Ok(check);
        }

        let occasion = Occasion {
            subject: Subject::Push,
            branch,
            watcher,
            person: Some(person),
            turn: None,
        };
        let (mut survey, _claims) = self.claim(tip, unpushed, watcher)?;
        let mut excused = HashSet::new();
        let unvouched = survey.unvouched(unpushed);
        if survey.due(&unvouched).next().is_some() {
            excused = self.review_due(&survey, &unvouched, &occasion, &mut check)?;
            survey = self.survey(tip, unpushed)?;
        }
        self.tidy_queue(&survey, None)?;
        let unchecked = survey.unchecked(&survey.open()?)?;
        if !unchecked.is_empty() && check.without_pi.is_none() {
            check
                .reviews
                .extend(self.recheck_at_push(&survey, unchecked, watcher)?);
            survey = self.survey(tip, unpushed)?;
        }

        check.is_unfinished = survey
            .due(&unvouched)
            .any(|placed| !excused.contains(&placed.commit.id));
        check.unread_elsewhere = unread_elsewhere(&survey, outgoing);
        check.unread = unread_files(&survey, unpushed, &check.reviews);
        let open = survey.open()?.into_iter().map(|followed| followed.thread);
        let (blocking, others): (Vec<Thread>, Vec<Thread>) = open.partition(Thread::blocks);
        self.note_shown(&blocking.iter().map(|thread| &thread.finding.id).collect())?;
        (check.blocking, check.other_findings) = (blocking, others.len());
        Ok(check)
    }

    /// Returns the commits that may go although no review covers them.
    fn review_due(
        &self,
        survey: &Survey,
        unpushed: &[Commit],
        occasion: &Occasion,
        check: &mut PushCheck,
    ) -> Result<HashSet<CommitId>> {
        let stretches = survey.stretches(unpushed);
        if stretches.len() > MAX_REVIEWS {
            let count = stretches.len();
            return Err(too_much(format!(
                "this push would take {count} reviews, and the limit is {MAX_REVIEWS}"
            )));
        }
        let (mut outcomes, mut excused) = (Vec::new(), Vec::new());
        for stretch in stretches {
            match self.review_stretch(survey, &stretch, occasion, &mut outcomes) {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::PiMissing => {
                    check.without_pi = Some(error);
                    excused.extend(stretch.positions);
                }
                Err(error) => return Err(error),
            }
        }
        for (positions, outcome) in outcomes {
            if matches!(
                outcome.account.status,
                ReviewStatus::NotReviewed | ReviewStatus::NothingToReview
            ) {
                excused.extend(positions);
            }
            check.reviews.push(outcome);
        }
        Ok(excused
            .into_iter()
            .map(|at| survey.history[at].commit.id.clone())
            .collect())
    }

    /// If this cannot be done, the findings simply stay open, and the user can reply to them.
    fn recheck_at_push(
        &self,
        survey: &Survey,
        findings: Vec<FindingId>,
        watcher: &dyn Watcher,
    ) -> Result<Option<Outcome>> {
        let question = Question {
            findings,
            reply: None,
        };
        match self.recheck(survey, question, self.user.arguments(), watcher) {
            Ok(outcome) => Ok(Some(outcome)),
            Err(error) if error.kind == ErrorKind::Interrupted => Err(error),
            Err(error) => {
                tracing::debug!("the findings were not checked again: {}", error.cause());
                Ok(None)
            }
        }
    }
}

fn unread_elsewhere(survey: &Survey, outgoing: &Outgoing) -> usize {
    let mut own: HashSet<&CommitId> = outgoing.to_scan.iter().map(|commit| &commit.id).collect();
    for commit in &outgoing.unpushed {
        own.remove(&commit.id);
    }
    let placed = survey
        .history
        .iter()
        .filter(|it| own.contains(&it.commit.id));
    placed
        .filter(|it| !it.is_covered() && !it.is_merge() && !it.is_in_trunk)
        .count()
}

/// What the earlier reviews left out. A review made at this push names its own.
fn unread_files(survey: &Survey, unpushed: &[Commit], reviews: &[Outcome]) -> Vec<Unreviewed> {
    let unpushed: HashSet<&CommitId> = unpushed.iter().map(|commit| &commit.id).collect();
    let mut named = HashSet::new();
    for outcome in reviews {
        named.extend(
            outcome
                .account
                .gaps
                .unreviewed
                .iter()
                .map(|file| &file.file),
        );
    }
    let mut unread = Vec::new();
    for placed in survey
        .history
        .iter()
        .filter(|placed| unpushed.contains(&placed.commit.id))
    {
        for file in placed
            .covering_reviews()
            .iter()
            .flat_map(|review| &review.gaps.unreviewed)
        {
            let is_new = named.insert(&file.file);
            if is_new {
                unread.push(file.clone());
            }
        }
    }
    unread
}

fn too_much(cause: String) -> Error {
    Error::of(ErrorKind::TooLarge, cause).with_hint(
        "If a remote has this history, fetch from it first. Otherwise push it in pieces.",
    )
}
