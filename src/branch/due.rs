//! Reviews the commits that are due: those that wait in the queue and, at a push, any others that
//! are not covered.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use super::{Project, Survey};
use crate::base::error::{Error, Result};
use crate::base::files::Lock;
use crate::base::ids::CommitId;
use crate::base::text;
use crate::change::{Change, ChangeSource, commits, merges};
use crate::config::{Layer, UserLayers};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::worktree::TreeEdits;
use crate::masked::Masked;
use crate::notes;
use crate::plan::rules::Rules;
use crate::plan::rules::exclusions::Series;
use crate::record::{Extent, Subject, Version};
use crate::review::person::Person;
use crate::review::{Outcome, Review, Watcher, pause_for_running_review};
use crate::standing::Standing;
use crate::standing::history::{Cover, Placed, straight_lines};
use crate::standing::reapply::is_same_change;
use crate::store::queue::Waiting;

const MAX_MESSAGES: usize = 50;
/// More than this is a whole history, which would cost a great deal to review.
pub(super) const MAX_REVIEWS: usize = 25;

/// Who takes part in the reviews, and what they are called.
pub(crate) struct Occasion<'a> {
    pub subject: Subject,
    /// The name of the branch, for people and for the reviewer.
    pub branch: &'a str,
    pub watcher: &'a dyn Watcher,
    pub person: Option<&'a dyn Person>,
    pub turn: Option<&'a TurnTerms<'a>>,
}

/// How the review of a turn's commits differs from that of any others.
pub(crate) struct TurnTerms<'a> {
    /// What the user asked for.
    pub prompts: Vec<String>,
    /// The user's private files, which are left out even if the agent has committed them.
    pub withheld: &'a [String],
    pub person_decides: bool,
    /// The turn's uncommitted changes are reviewed next.
    pub has_uncommitted: bool,
    pub adapt: &'a dyn Fn(&mut Rules, &Change) -> Result<()>,
}

impl TurnTerms<'_> {
    /// The change without the private files, and with the prompts beside its commits' messages.
    fn applied_to<'r>(&self, repo: &'r Repo, whole: Change<'r>) -> Result<Change<'r>> {
        let mut deletions = TreeEdits::new();
        for path in self.withheld {
            deletions.insert(path.clone(), None);
        }
        let base = repo.edited_tree(&whole.base, &deletions)?;
        let tree = repo.edited_tree(&whole.tree, &deletions)?;
        let mut change = whole;
        if (&base, &tree) != (&change.base, &change.tree) {
            let whole = change;
            change = Change::between(repo, ChangeSource::Commits, whole.title, base, tree)?;
            (change.onto, change.intent, change.commits) =
                (whole.onto, whole.intent, whole.commits);
        }
        change.intent.splice(..0, self.prompts.iter().cloned());
        Ok(change)
    }
}

/// Commits that follow one from another, and so can be read as one change.
pub(super) struct Stretch {
    pub positions: Range<usize>,
    /// The flags and variables that its commit hook had, if it is waiting.
    arguments: Layer,
}

impl Survey<'_> {
    /// The queue's entries for a commit, and for those that it was made from.
    pub(super) fn entries_of(&self, placed: &Placed) -> Vec<&Waiting> {
        self.queue
            .entries_of(&placed.base, &placed.commit.tree, &placed.former)
    }

    /// Some of the commits of `branch`, with what has been excluded after them.
    pub(super) fn series<'c>(
        &self,
        commits: &'c [Commit],
        branch: Option<&str>,
    ) -> Result<Series<'c>> {
        let (mut later_trees, mut stacked_trees) = (Vec::new(), Vec::new());
        if let Some(Placed { commit: tip, .. }) = self.history.last() {
            later_trees.push(tip.tree.clone());
            for (name, tree) in self.standing.repo.branches_with(&tip.id)? {
                if Some(name.as_str()) == branch {
                    later_trees.push(tree);
                } else {
                    stacked_trees.push(tree);
                }
            }
        }
        let entries = self
            .history
            .iter()
            .flat_map(|placed| self.entries_of(placed));
        Ok(Series {
            commits,
            later_trees,
            stacked_trees,
            excluded_then: entries.flat_map(|entry| entry.excluded.clone()).collect(),
        })
    }

    /// A commit's entry, if it still waits for its background review.
    pub(super) fn waiting<'s>(&'s self, placed: &'s Placed) -> Option<&'s Waiting> {
        let has_had_model = placed.reviews.iter().any(|behind| {
            behind.review.extent == Extent::AwaitsPerson
                && behind.review.change.tree == placed.commit.tree
        });
        let entry = *self.entries_of(placed).first()?;
        // One that could not be reviewed and was let into the default branch must not stop every
        // later push.
        let is_given_up = entry.failure.is_some() && placed.is_in_trunk;
        Some(entry).filter(|_| !placed.is_covered() && !has_had_model && !is_given_up)
    }

    /// What a push answers for: the commits that no remote has, and those that reached one only
    /// together with later commits, which may since have been dropped.
    pub(super) fn unvouched(&self, unpushed: &[Commit]) -> Vec<Commit> {
        let mut commits = unpushed.to_vec();
        for placed in &self.history {
            let shared = self.standing.shared_reviews(placed);
            if !placed.is_in_trunk && shared.iter().any(|review| review.is_whole()) {
                commits.push(placed.commit.clone());
            }
        }
        commits
    }

    /// The commits that wait, and those of `unpushed` that are not covered, oldest first.
    pub(super) fn due<'s>(&'s self, unpushed: &'s [Commit]) -> impl Iterator<Item = &'s Placed> {
        let unpushed: HashSet<&CommitId> = unpushed.iter().map(|commit| &commit.id).collect();
        self.history.iter().filter(move |placed| {
            !placed.is_covered()
                && (unpushed.contains(&placed.commit.id) || self.waiting(placed).is_some())
        })
    }

    /// What is due, oldest first. A merge is a stretch of its own, or the work that it brings in
    /// from others would be reviewed with it.
    pub(super) fn stretches(&self, unpushed: &[Commit]) -> Vec<Stretch> {
        let due: HashSet<&CommitId> = self.due(unpushed).map(|placed| &placed.commit.id).collect();
        let line_starts: HashSet<usize> = straight_lines(&self.history)
            .iter()
            .map(|line| line.start)
            .collect();
        let mut stretches: Vec<Stretch> = Vec::new();
        let mut can_grow = false;
        for (position, placed) in self.history.iter().enumerate() {
            can_grow &= !line_starts.contains(&position) && !placed.is_merge();
            if !due.contains(&placed.commit.id) {
                can_grow &= matches!(placed.cover, Cover::Empty);
                continue;
            }
            let arguments = self.waiting(placed).map(arguments_of).unwrap_or_default();
            match stretches.last_mut() {
                Some(last) if can_grow && last.arguments == arguments => {
                    last.positions.end = position + 1
                }
                _ => stretches.push(Stretch {
                    positions: position..position + 1,
                    arguments,
                }),
            }
            can_grow = true;
        }
        stretches
    }
}

/// After a failure the flags may be its cause, and only what they kept back still holds.
fn arguments_of(waiting: &Waiting) -> Layer {
    match waiting.failure {
        None => waiting.arguments.clone(),
        Some(_) => Layer {
            exclude: waiting.arguments.exclude.clone(),
            ..Layer::default()
        },
    }
}

impl<'a> Project<'a> {
    /// The locks of the queue's entries for these commits.
    pub(super) fn claim_files(&self, survey: &Survey) -> BTreeSet<PathBuf> {
        let entries = survey
            .history
            .iter()
            .flat_map(|placed| survey.entries_of(placed));
        entries
            .map(|entry| self.store.claim_file(&entry.tree))
            .collect()
    }

    /// Waits until nobody else reviews a commit up to `tip`, and keeps them from starting to. Gives
    /// the commits as they stand then.
    pub(super) fn claim(
        &self,
        tip: &CommitId,
        unpushed: &[Commit],
        watcher: &dyn Watcher,
    ) -> Result<(Survey<'a>, Vec<Lock>)> {
        let survey = self.survey(tip, unpushed)?;
        let files = self.claim_files(&survey);
        if files.is_empty() {
            return Ok((survey, Vec::new()));
        }
        loop {
            if let Some(claims) = try_to_lock(&files)? {
                return Ok((self.survey(tip, unpushed)?, claims));
            }
            pause_for_running_review(watcher)?;
        }
    }

    /// Reviews a stretch as one change or, where that cannot be done, in halves. Each outcome comes
    /// with the commits that it is about.
    pub(super) fn review_stretch(
        &self,
        survey: &Survey,
        stretch: &Stretch,
        occasion: &Occasion,
        outcomes: &mut Vec<(Range<usize>, Outcome)>,
    ) -> Result<()> {
        let Range { start, end } = stretch.positions;
        let error = match self.review_commits(survey, stretch, occasion) {
            Ok(outcome) => {
                outcomes.push((start..end, outcome));
                return Ok(());
            }
            Err(error) => error,
        };
        // Together they can be too large, or one can change the rules for the next.
        if end - start == 1 || !error.kind.may_be_of_change() {
            return Err(error);
        }
        let middle = start.midpoint(end);
        for positions in [start..middle, middle..end] {
            let arguments = stretch.arguments.clone();
            self.review_stretch(
                survey,
                &Stretch {
                    positions,
                    arguments,
                },
                occasion,
                outcomes,
            )?;
        }
        Ok(())
    }

    fn review_commits(
        &self,
        survey: &Survey,
        stretch: &Stretch,
        occasion: &Occasion,
    ) -> Result<Outcome> {
        let (placed, arguments) = (
            &survey.history[stretch.positions.clone()],
            &stretch.arguments,
        );
        let commits: Vec<Commit> = placed.iter().map(|placed| placed.commit.clone()).collect();
        let last = &commits[commits.len() - 1];
        let title = format!(
            "{} on {}",
            text::count(commits.len(), "commit"),
            occasion.branch
        );
        let mut change = if placed[0].is_merge() {
            self.authors_part_in(last)?
        } else {
            self.unread_part_of(placed, title)?
        };
        change.intent = self
            .repo
            .messages(&[&last.id], commits.len().min(MAX_MESSAGES))?;
        change.commits = commits;
        if let Some(turn) = occasion.turn {
            change = turn.applied_to(self.repo, change)?;
        }

        // In the background, the commit hook's own flags are all that there is to go by.
        let flags = match occasion.subject {
            Subject::Background => arguments.clone().over(self.user.arguments()),
            _ => self.user.arguments().over(arguments.clone()),
        };
        let user = UserLayers::load(flags)?;
        let series = survey.series(&change.commits, Some(occasion.branch))?;
        let mut rules = Rules::load_for_series(&change, &user, &series)?;
        if let Some(turn) = occasion.turn {
            (turn.adapt)(&mut rules, &change)?;
        }
        let mut review = Review::new(
            self.store,
            &change,
            &rules,
            occasion.subject.clone(),
            occasion.watcher,
        );
        review.person = occasion.person;
        review.arguments = user.arguments();
        review.claims = notes::claims(self.repo, &change.commits, &self.store.log()?)?;
        review.run()
    }

    /// What some commits change together. If reviews lead up to an earlier version of the last one,
    /// as after an amend, it is only what was added since.
    fn unread_part_of(&self, placed: &[Placed], title: String) -> Result<Change<'a>> {
        let (first, last) = (&placed[0], &placed[placed.len() - 1]);
        let now = Version::of(self.repo, &last.commit)?;
        // Each of these ends in what the commits add up to. An amend may have been rebased since.
        let mut spans = vec![(&first.base, &now)];
        for version in last
            .former
            .iter()
            .filter(|it| placed.len() == 1 && it.base != now.base)
        {
            if is_same_change(self.repo, version, &now)? {
                spans.push((&version.base, version));
            }
        }
        let standing = Standing::load(self.repo, self.store)?;
        let (mut onto, mut base, mut tree) = (&first.base, &first.base, &now.tree);
        'search: for (start, end) in spans {
            for earlier in last
                .former
                .iter()
                .filter(|it| it.base == end.base && it.tree != end.tree)
            {
                if self.repo.has_object(&earlier.tree)?
                    && standing.can_build_on(start, &earlier.tree)?
                {
                    (onto, base, tree) = (start, &earlier.tree, &end.tree);
                    break 'search;
                }
            }
        }
        let mut change = Change::between(
            self.repo,
            ChangeSource::Commits,
            title,
            base.clone(),
            tree.clone(),
        )?;
        change.onto = onto.clone();
        Ok(change)
    }

    /// A merge's resolution or, where git is too old to tell that, all that the merge brings in or
    /// throws away.
    pub(super) fn authors_part_in(&self, merge: &Commit) -> Result<Change<'a>> {
        let (source, title) = (ChangeSource::Commits, commits::title(merge));
        let resolution = format!("the resolution of merge {title}");
        if let Some(change) =
            merges::resolution(self.repo, source, resolution, &merge.parents, &merge.tree)?
        {
            return Ok(change);
        }
        let mut base = self.repo.parent_tree(merge)?;
        if base == merge.tree {
            base = self.repo.require_commit(&merge.parents[1])?.tree;
        }
        Change::between(
            self.repo,
            ChangeSource::Commits,
            title,
            base,
            merge.tree.clone(),
        )
    }

    /// Takes the commits that no longer wait off the queue, and notes why the others still do.
    pub(super) fn tidy_queue(&self, survey: &Survey, failure: Option<&Error>) -> Result<()> {
        let (mut done, mut left) = (Vec::new(), Vec::new());
        for placed in &survey.history {
            if survey.waiting(placed).is_some() {
                left.extend(survey.entries_of(placed));
            } else {
                done.extend(survey.entries_of(placed));
            }
        }
        if done.is_empty() && left.is_empty() {
            return Ok(());
        }
        let is_among = |list: &[&Waiting], entry: &Waiting| {
            list.iter()
                .any(|it| (&it.base, &it.tree) == (&entry.base, &entry.tree))
        };
        self.store.update_queue(|queue| {
            queue
                .waiting
                .retain(|entry| is_among(&left, entry) || !is_among(&done, entry));
            for entry in queue.waiting.iter_mut().filter(|it| is_among(&left, it)) {
                if let Some(error) = failure {
                    entry.failure = Some(Masked::prose(&error.cause()));
                }
            }
        })
    }
}

/// All of the locks, or none.
pub(super) fn try_to_lock(files: &BTreeSet<PathBuf>) -> Result<Option<Vec<Lock>>> {
    let mut locks = Vec::new();
    for file in files {
        match Lock::attempt(file)? {
            Some(lock) => locks.push(lock),
            None => return Ok(None),
        }
    }
    Ok(Some(locks))
}
