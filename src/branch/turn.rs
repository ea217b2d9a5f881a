//! Reviews the commits that a coding agent made in a turn, on whatever branches they are.

use std::collections::HashSet;

use super::due::{MAX_REVIEWS, Occasion, TurnTerms};
use super::{Project, Survey};
use crate::account::Thread;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{CommitId, FindingId};
use crate::git::objects::Commit;
use crate::record::Subject;
use crate::review::person::Person;
use crate::review::{Outcome, Watcher};
use crate::standing::history::{Cover, Depth, MAX_COMMITS};
use crate::verdict::{Author, Decision};

#[derive(Default)]
pub(crate) struct ReviewedTurn {
    /// The reviews of what was not covered.
    pub outcomes: Vec<Result<Outcome>>,
    /// The findings in these commits that block, whichever review raised them.
    pub blocking: Vec<Thread>,
    pub closed: HashSet<FindingId>,
}

impl<'a> Project<'a> {
    pub(crate) fn review_turn(
        &self,
        made: &[Commit],
        terms: &TurnTerms,
        watcher: &dyn Watcher,
        person: &dyn Person,
    ) -> Result<ReviewedTurn> {
        let mut reviewed = ReviewedTurn::default();
        if made.len() > MAX_COMMITS {
            reviewed.outcomes.push(Err(too_much(made.len())));
            return Ok(reviewed);
        }
        let mut seen = HashSet::new();
        for tip in self.repo.newest_of(made)? {
            let branch = self.repo.branches_at(&tip)?.into_iter().next();
            let occasion = Occasion {
                subject: Subject::TurnCommits,
                branch: branch.as_deref().unwrap_or(&self.store.branch),
                watcher,
                person: Some(person),
                turn: Some(terms),
            };
            // A review that is under way in the background will cover some of them.
            match self.finish_waiting(&tip, occasion.branch, watcher) {
                Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                Err(error) => tracing::debug!("the turn reviews what waits: {}", error.cause()),
                Ok(()) => {}
            }
            // Two branches can share their first commits, which are reviewed once.
            let unseen: Vec<Commit> = made
                .iter()
                .filter(|it| !seen.contains(&it.id))
                .cloned()
                .collect();
            let mut survey = self.survey_to(Depth::Full, &tip, made)?;
            seen.extend(survey.history.iter().map(|placed| placed.commit.id.clone()));
            if terms.person_decides {
                survey.uncover_for_person(&unseen, terms.has_uncommitted);
            }
            self.review_uncovered(&survey, &unseen, &occasion, &mut reviewed)?;
            self.add_findings(&tip, made, &mut reviewed)?;
        }
        // A credential stays in history although a later commit takes it out.
        reviewed
            .blocking
            .extend(self.credentials_in(made, &self.findings()?)?);
        Ok(reviewed)
    }

    fn review_uncovered(
        &self,
        survey: &Survey,
        made: &[Commit],
        occasion: &Occasion,
        reviewed: &mut ReviewedTurn,
    ) -> Result<()> {
        let stretches = survey.stretches(made);
        if reviewed.outcomes.len() + stretches.len() > MAX_REVIEWS {
            reviewed.outcomes.push(Err(too_much(made.len())));
            return Ok(());
        }
        for stretch in stretches {
            let mut outcomes = Vec::new();
            let result = self.review_stretch(survey, &stretch, occasion, &mut outcomes);
            reviewed
                .outcomes
                .extend(outcomes.into_iter().map(|(_, outcome)| Ok(outcome)));
            match result {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                Err(error) => reviewed.outcomes.push(Err(error)),
            }
        }
        Ok(())
    }

    fn add_findings(
        &self,
        tip: &CommitId,
        made: &[Commit],
        reviewed: &mut ReviewedTurn,
    ) -> Result<()> {
        let survey = self.survey(tip, made)?;
        self.tidy_queue(&survey, None)?;
        for followed in survey.standing.follow(&survey.history, self.user)? {
            if !followed.thread.is_open() && followed.thread.finding.author != Author::Scanner {
                reviewed.closed.insert(followed.thread.finding.id);
            }
        }
        let made: HashSet<&CommitId> = made.iter().map(|commit| &commit.id).collect();
        for followed in survey.open()? {
            let commit = &survey.history[followed.raised_at].commit;
            if made.contains(&commit.id) && followed.thread.blocks() {
                reviewed.blocking.push(followed.thread);
            }
        }
        let shown = reviewed.blocking.iter().map(|thread| &thread.finding.id);
        self.note_shown(&shown.collect())
    }
}

impl Survey<'_> {
    /// Only a person's approval covers a commit. What they rejected comes before them again, with
    /// any later commits, unless all that is new is uncommitted and so has a page of its own.
    fn uncover_for_person(&mut self, made: &[Commit], has_uncommitted: bool) {
        let made: HashSet<&CommitId> = made.iter().map(|commit| &commit.id).collect();
        let mut unapproved = Vec::new();
        let mut has_news = !has_uncommitted;
        for placed in self
            .history
            .iter_mut()
            .filter(|it| made.contains(&it.commit.id))
        {
            let mut verdicts = Vec::new();
            for review in placed.covering_reviews() {
                verdicts.extend(
                    review
                        .verdict
                        .iter()
                        .map(|it| (review.is_by_person(), it.decision)),
                );
            }
            has_news |= !placed.is_covered() || verdicts.iter().any(|(by_person, _)| !by_person);
            if verdicts
                .iter()
                .any(|verdict| *verdict != (true, Decision::Go))
            {
                unapproved.push(placed);
            }
        }
        if has_news {
            for placed in unapproved {
                placed.cover = Cover::None;
            }
        }
    }
}

fn too_much(commit_count: usize) -> Error {
    let cause = format!("its {commit_count} commits are too many for one turn");
    Error::of(ErrorKind::TooLarge, cause).with_hint("Review them with `pi-review review RANGE`.")
}
