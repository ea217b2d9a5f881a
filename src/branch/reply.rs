//! Has the reviewer decide again on some findings about committed work, in one review of the code
//! as it now is.

use std::collections::HashSet;

use super::{Project, Survey};
use crate::base::error::{Error, Result};
use crate::base::ids::{FindingId, TreeId};
use crate::change::{Change, ChangeSource, Entry};
use crate::config::{Layer, Reviewer, UserLayers};
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::{Record, Subject};
use crate::review::{Outcome, Question, Review, Watcher};
use crate::standing::findings::Followed;
use crate::standing::history::{Behind, Role, built_on};
use crate::verdict::Author;

impl Survey<'_> {
    /// Those of the open findings that block, and that a later commit may have fixed without its
    /// review having heard of them. That happens when commits are reviewed out of order.
    pub(super) fn unchecked(&self, open: &[Followed]) -> Result<Vec<FindingId>> {
        let mut unchecked = Vec::new();
        for followed in open.iter().filter(|it| it.thread.blocks()) {
            let finding = &followed.thread.finding;
            if finding.author == Author::Model && self.is_unchecked(followed)? {
                unchecked.push(finding.id.clone());
            }
        }
        Ok(unchecked)
    }

    fn is_unchecked(&self, followed: &Followed) -> Result<bool> {
        let (finding, repo) = (&followed.thread.finding, self.standing.repo);
        let files = match &finding.file {
            Some(file) => std::slice::from_ref(file),
            None => &followed.raised_by.review.change.paths,
        };
        // A review that was not sent the change to its line could not have closed it by silence.
        let tip = &self.history[self.history.len() - 1].commit.tree;
        let reported = self.standing.log().finding(&finding.id);
        let positions = &self.standing.findings.positions;
        let (_, lines) = positions.carry(reported.as_ref().unwrap_or(finding), tip)?;
        let has_weighed = |review: &Record| {
            let could_close = !lines.have_changed() || review.subject == Subject::Recheck;
            review.findings().iter().any(|it| it.id == finding.id)
                || (could_close && review.shown.contains(&finding.id))
        };
        let files_differ = |one: &TreeId, other: &TreeId| -> Result<bool> {
            for file in files {
                if repo.entry(one, file)? != repo.entry(other, file)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        for placed in built_on(&self.history, followed.raised_at).iter().rev() {
            let (covering, tree) = (placed.covering_reviews(), &placed.commit.tree);
            // A reply or a range can have read the code at this commit too.
            for Behind { review, role } in &placed.reviews {
                let has_read_files = match role {
                    Role::Own => true,
                    Role::Carried if review.subject == Subject::Recheck => {
                        !files_differ(&review.change.tree, tree)?
                    }
                    Role::Carried | Role::Former | Role::Shared => false,
                };
                if has_read_files && !covering.contains(review) && has_weighed(review) {
                    return Ok(false);
                }
            }
            if covering.last().is_some_and(|review| has_weighed(review)) {
                return Ok(false);
            }
            // No review of ours covers a teammate's commit.
            if files_differ(&placed.base, tree)? {
                return Ok(true);
            }
            for review in covering.iter().rev() {
                if has_weighed(review) {
                    return Ok(false);
                }
                if files.iter().any(|file| review.change.paths.contains(file)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

impl<'a> Project<'a> {
    /// `arguments` are the flags and variables to review with.
    pub(crate) fn recheck(
        &self,
        survey: &Survey,
        question: Question,
        arguments: Layer,
        watcher: &dyn Watcher,
    ) -> Result<Outcome> {
        let mut open = survey.open()?;
        open.retain(|followed| question.findings.contains(&followed.thread.finding.id));
        let change = self.change_around(survey, &open)?;
        let user = UserLayers::load(arguments)?;
        let rules = Rules::load_for_series(&change, &user, &survey.series(&[], None)?)?;
        if rules.settings.reviewer == Reviewer::Human {
            return Err(no_model_to_hear());
        }
        let mut review = Review::new(self.store, &change, &rules, Subject::Recheck, watcher);
        review.arguments = user.arguments();
        review.question = Some(question);
        review.run()
    }

    /// What has happened to the findings' files, from before the commit that raised the first of
    /// them to the tip. The reviewer can look up the rest.
    pub(crate) fn change_around(
        &self,
        survey: &Survey,
        findings: &[Followed],
    ) -> Result<Change<'a>> {
        let (Some(first), Some(tip)) = (
            findings.iter().min_by_key(|it| it.raised_at),
            survey.history.last(),
        ) else {
            return Err(nothing_open());
        };
        let mut paths: HashSet<&Masked> = HashSet::new();
        for followed in findings {
            let finding = &followed.thread.finding;
            paths.extend(&finding.file);
            if finding.file.is_none() || finding.outside_change {
                paths.extend(&followed.raised_by.review.change.paths);
            }
        }
        // A review of several commits starts further back than the commit that it is behind. And
        // where the code is as it was before, only the way from the faulty version shows that.
        let raised = &first.raised_by.review.change;
        let own_base = &survey.history[first.raised_at].base;
        let is_in_history = survey
            .history
            .iter()
            .any(|placed| placed.base == raised.base);
        let base = if is_in_history {
            &raised.base
        } else {
            own_base
        };
        for base in [base, &raised.base, &raised.tree] {
            if !self.repo.has_object(base)? {
                continue;
            }
            let title = "the code as it now is".to_owned();
            let (base, tree) = (base.clone(), tip.commit.tree.clone());
            let mut change = Change::between(self.repo, ChangeSource::Commits, title, base, tree)?;
            let is_wanted = |entry: &Entry| {
                entry
                    .sides()
                    .any(|side| paths.contains(&Masked::line(&side.path)))
            };
            change.entries.retain(is_wanted);
            change.commits = vec![tip.commit.clone()];
            if !change.entries.is_empty() {
                return Ok(change);
            }
        }
        Err(
            Error::new("git no longer has the change that these findings are about")
                .with_hint("Use `pi-review dismiss`."),
        )
    }
}

pub(crate) fn nothing_open() -> Error {
    Error::new("no review is open on this branch")
        .with_hint("Stage a change, then run `pi-review` or `git commit`.")
}

pub(crate) fn no_model_to_hear() -> Error {
    Error::new("no model made these findings, so none can hear a reply")
        .with_hint("Fix them, or use `pi-review dismiss`.")
}
