//! The commits up to a tip, each with the reviews that are behind it.
//!
//! A review is behind a commit if it covers that commit or read its tree. It stays behind through
//! a rewrite that keeps the commit covered. After any other rewrite it is a former review.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Standing;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::git::objects::Commit;
use crate::record::{Record, Subject, Version};
use crate::store::log::Log;

/// Of the commits that the default branch lacks, this many of the newest are looked at.
pub(crate) const MAX_COMMITS: usize = 2000;
/// And this many of those that it has. An older finding has been lived with, and lapses.
const TRUNK_COMMITS: usize = 250;
/// The remotes' default branches. A clone that never asked for `HEAD` has only the usual names.
/// git's `*` also matches `/`, and `origin/wip/main` is no default branch.
pub(crate) const TRUNKS: [&str; 6] = [
    "--exclude=*/*/*",
    "--remotes=*/HEAD",
    "--exclude=*/*/*",
    "--remotes=*/main",
    "--exclude=*/*/*",
    "--remotes=*/master",
];

/// A commit, and what the log has on it.
pub(crate) struct Placed {
    pub commit: Commit,
    /// Its first parent's tree.
    pub base: TreeId,
    pub cover: Cover,
    /// Oldest first.
    pub reviews: Vec<Behind>,
    /// The commits that git made it from, and those that it made them from.
    pub former: Vec<Version>,
    /// A remote's default branch has it.
    pub is_in_trunk: bool,
}

#[derive(Clone)]
pub(crate) enum Cover {
    None,
    /// It changes nothing.
    Empty,
    /// It is a merge just as git made it.
    CleanMerge,
    /// The reviews in the order in which they apply, and the commits that share them.
    Reviews(Vec<Arc<Record>>, Option<Run>),
}

/// Commits that were reviewed together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub length: usize,
    pub last: CommitId,
}

#[derive(Clone)]
pub(crate) struct Behind {
    pub review: Arc<Record>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It covers the commit, or read its very tree.
    Own,
    /// It read an earlier version, which git rewrote without changing what it does.
    Carried,
    /// It read an earlier version, which has been reworked since.
    Former,
    /// It read the commit together with later ones, and covers it no longer.
    Shared,
}

impl Role {
    /// Whether what the review found awaits a ruling on the commit as it now is.
    pub(crate) fn is_former(self) -> bool {
        matches!(self, Self::Former | Self::Shared)
    }
}

/// A commit, or a change that may become one, with the reviews that are behind it.
pub(crate) struct Stage<'a> {
    pub commit: Option<&'a CommitId>,
    pub parents: &'a [CommitId],
    pub tree: &'a TreeId,
    /// Oldest first.
    pub reviews: &'a [Behind],
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Unreviewed,
    /// Its review is about to start.
    Upcoming,
    Covered,
}

/// How far back a history goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Down to the default branch.
    Branch,
    /// As far as a finding can be open.
    Findings,
    /// As far as we ever look.
    Full,
}

impl Placed {
    pub(crate) fn is_covered(&self) -> bool {
        !matches!(self.cover, Cover::None)
    }

    pub(crate) fn is_merge(&self) -> bool {
        self.commit.parents.len() > 1
    }

    pub(crate) fn stage(&self) -> Stage<'_> {
        Stage {
            commit: Some(&self.commit.id),
            parents: &self.commit.parents,
            tree: &self.commit.tree,
            reviews: &self.reviews,
            progress: if self.is_covered() {
                Progress::Covered
            } else {
                Progress::Unreviewed
            },
        }
    }

    pub(super) fn ends(&self) -> (TreeId, TreeId) {
        (self.base.clone(), self.commit.tree.clone())
    }

    pub(crate) fn covering_reviews(&self) -> &[Arc<Record>] {
        match &self.cover {
            Cover::Reviews(reviews, _) => reviews,
            _ => &[],
        }
    }
}

impl Standing<'_> {
    /// The commits up to `tips`, each after its parents. Of the merges, only the `asked` ones are
    /// made again, and any other that has no review counts as not covered.
    pub(crate) fn history(
        &self,
        tips: &[CommitId],
        depth: Depth,
        asked: &[Commit],
    ) -> Result<Vec<Placed>> {
        let tips: Vec<&str> = tips.iter().map(CommitId::as_str).collect();
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let limit = format!("--max-count={MAX_COMMITS}");
        let branch = self
            .repo
            .commits(&[&[limit.as_str()], &tips[..], &["--not"], &TRUNKS].concat())?;
        let on_branch: HashSet<&str> = branch.iter().map(|commit| commit.id.as_str()).collect();

        let mut commits = Vec::new();
        if depth == Depth::Full || (depth == Depth::Findings && self.log().has_findings()) {
            let parents = branch.iter().flat_map(|commit| &commit.parents);
            let mut forks: Vec<&str> = parents.map(CommitId::as_str).chain(tips).collect();
            // A shallow clone lacks the parents of its oldest commits.
            forks.retain(|id| !on_branch.contains(id) && self.repo.has_object(id).unwrap_or(false));
            if !forks.is_empty() {
                commits = self.repo.newest_commits(TRUNK_COMMITS, &forks)?;
                commits.retain(|commit| !on_branch.contains(commit.id.as_str()));
            }
        }
        let in_trunk: HashSet<CommitId> = commits.iter().map(|commit| commit.id.clone()).collect();
        commits.extend_from_slice(&branch);
        let mut history = self.place(commits, asked)?;
        for placed in &mut history {
            placed.is_in_trunk = in_trunk.contains(&placed.commit.id);
        }
        Ok(history)
    }

    /// Like [`Self::history`], for just these commits.
    pub(crate) fn place(&self, commits: Vec<Commit>, asked: &[Commit]) -> Result<Vec<Placed>> {
        let trees: HashMap<CommitId, TreeId> = commits
            .iter()
            .map(|commit| (commit.id.clone(), commit.tree.clone()))
            .collect();
        let mut history = Vec::new();
        for commit in commits {
            let listed = commit.parents.first().and_then(|parent| trees.get(parent));
            // Nobody can tell what the oldest commits of a shallow clone change.
            let Some(base) = listed
                .cloned()
                .or_else(|| self.repo.parent_tree(&commit).ok())
            else {
                continue;
            };
            history.push(Placed {
                commit,
                base,
                cover: Cover::None,
                reviews: Vec::new(),
                former: Vec::new(),
                is_in_trunk: false,
            });
        }
        let asked = asked.iter().map(|commit| &commit.id).collect();
        self.search().cover(&mut history, &asked)?;

        // What was read together speaks of the last commit, since nobody has read the others' trees.
        let mut of_runs: HashMap<CommitId, Vec<Arc<Record>>> = HashMap::new();
        for placed in &mut history {
            let mut own = Vec::new();
            match &placed.cover {
                Cover::Reviews(reviews, Some(run)) => {
                    of_runs
                        .entry(run.last.clone())
                        .or_default()
                        .extend_from_slice(reviews);
                }
                _ => own.extend_from_slice(placed.covering_reviews()),
            }
            own.extend(of_runs.remove(&placed.commit.id).unwrap_or_default());
            // An empty commit has its parent's tree, whose reviews are behind the parent.
            if placed.base != placed.commit.tree || placed.is_merge() {
                own.extend(self.log().reviews_of(&placed.commit.tree));
            }
            // A merge that discards its other side has its parent's tree too. The review of that
            // merge is not behind the parent.
            if !placed.is_merge() {
                own.retain(|review| !review.change.merged.contains(&placed.commit.tree));
            }
            add(&mut placed.reviews, own, Role::Own);
            self.add_earlier_versions(placed);
            self.add_shared_reviews(placed);
            placed.reviews.sort_by_key(|behind| behind.review.time);
        }
        Ok(history)
    }

    fn add_earlier_versions(&self, placed: &mut Placed) {
        let log = self.log();
        let role = if placed.is_covered() {
            Role::Carried
        } else {
            Role::Former
        };
        let mut to_visit = vec![(placed.commit.id.clone(), role)];
        while let Some((commit, role)) = to_visit.pop() {
            for rewrite in log.rewrites_to(&commit) {
                let is_reworked = was_reviewed_afresh(log, &rewrite.new, &rewrite.old);
                let role = if is_reworked { Role::Former } else { role };
                for old in &rewrite.old {
                    if !placed.former.contains(old) {
                        placed.former.push(old.clone());
                        add(&mut placed.reviews, self.reviews_of_version(old), role);
                        to_visit.push((old.commit.clone(), role));
                    }
                }
            }
        }
    }

    /// The reviews that read a commit, or an earlier version of it, together with later commits.
    pub(crate) fn shared_reviews(&self, placed: &Placed) -> Vec<Arc<Record>> {
        let mut shared = self.log().reviews_through(&placed.commit.id);
        for version in &placed.former {
            shared.extend(self.log().reviews_through(&version.commit));
        }
        shared
    }

    fn add_shared_reviews(&self, placed: &mut Placed) {
        let mut shared = self.shared_reviews(placed);
        let covering = placed.covering_reviews();
        shared.retain(|review| {
            !review.findings().is_empty() && covering.iter().all(|it| it.time != review.time)
        });
        add(&mut placed.reviews, shared, Role::Shared);
    }

    /// The reviews that led to a version's tree, and those that read it.
    pub(crate) fn reviews_of_version(&self, version: &Version) -> Vec<Arc<Record>> {
        if version.base == version.tree {
            return Vec::new();
        }
        let mut reviews = self
            .search()
            .exact(&version.base, &version.tree)
            .unwrap_or_default();
        reviews.extend(self.log().reviews_of(&version.tree));
        reviews
    }
}

/// Whether a rewritten commit had a review of its own that does not build on its old versions'.
fn was_reviewed_afresh(log: &Log, new: &Version, old: &[Version]) -> bool {
    let is_old = |tree: &TreeId| old.iter().any(|version| version.tree == *tree);
    let mut reviews = log.reviews_of(&new.tree).into_iter();
    !is_old(&new.tree)
        && reviews
            .any(|it| it.is_whole() && it.subject != Subject::Range && !is_old(&it.change.base))
}

/// Adds the reviews that the list lacks.
pub(crate) fn add(list: &mut Vec<Behind>, reviews: Vec<Arc<Record>>, role: Role) {
    for review in reviews {
        if list.iter().all(|known| known.review.time != review.time) {
            list.push(Behind { review, role });
        }
    }
}

/// The stretches in which each commit is the only parent of the next. Merges are in none.
pub(crate) fn straight_lines(commits: &[Placed]) -> Vec<Range<usize>> {
    let chunks = commits.chunk_by(|placed, next| {
        !placed.is_merge() && next.commit.parents == std::slice::from_ref(&placed.commit.id)
    });
    let (mut lines, mut start) = (Vec::new(), 0);
    for chunk in chunks {
        if !chunk[0].is_merge() {
            lines.push(start..start + chunk.len());
        }
        start += chunk.len();
    }
    lines
}

/// The commit at `position`, and those that were built on it.
pub(crate) fn built_on(history: &[Placed], position: usize) -> Vec<&Placed> {
    let mut ids = HashSet::from([&history[position].commit.id]);
    let mut later = vec![&history[position]];
    for placed in &history[position + 1..] {
        if placed
            .commit
            .parents
            .iter()
            .any(|parent| ids.contains(parent))
        {
            ids.insert(&placed.commit.id);
            later.push(placed);
        }
    }
    later
}
