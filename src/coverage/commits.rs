//! Which of a list of commits are covered, and by which steps.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Steps, carried, changed_files};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::change::Entry;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::record::Record;
use crate::store::Store;

/// How many times in a row a commit can have been rewritten and still keep its review.
const MAX_REWRITE_DEPTH: usize = 50;
/// Of a long list of unreviewed commits, only this many of the newest have their hunks compared,
/// and as many stretches of them.
const MAX_HUNK_COMPARISONS: usize = 200;
/// A stretch starts where the commits do, at the first uncovered one, or at one of this many of
/// the last.
const MAX_FURTHER_STARTS: usize = 5;

/// Why a commit needs no further review.
#[derive(Debug, Clone)]
pub(crate) struct Cover<'s> {
    pub kind: CoverKind,
    /// In order. There are none for a commit with nothing of its own to review.
    pub steps: Vec<&'s Record>,
    /// The commit that git made this one from, if the review is that commit's.
    pub rewritten_from: Option<CommitId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum CoverKind {
    /// It changes no file.
    Empty,
    /// It is a merge just as git made it.
    CleanMerge,
    /// The steps read just what it changes.
    Own,
    /// The steps read the total change of a run of commits, which ends in this commit.
    Run { last: CommitId, length: usize },
}

pub(crate) type Covers<'s> = HashMap<CommitId, Cover<'s>>;

pub(crate) struct Coverage<'r> {
    repo: &'r Repo,
    pub steps: Steps,
    /// For each rewritten commit, the one that it was made from.
    rewrites: HashMap<CommitId, CommitId>,
    /// The same with the carried steps, which are worked out only if some commit needs them.
    extended: OnceCell<Option<Box<Self>>>,
}

impl<'r> Coverage<'r> {
    pub(crate) fn load(repo: &'r Repo, store: &Store) -> Result<Self> {
        Ok(Self::new(repo, Steps::load(store)?, store.rewrites()?))
    }

    pub(crate) fn new(repo: &'r Repo, steps: Steps, rewrites: HashMap<CommitId, CommitId>) -> Self {
        Self {
            repo,
            steps,
            rewrites,
            extended: OnceCell::new(),
        }
    }

    /// The covered ones of `commits`, which come each after its parents.
    ///
    /// A run counts only if it ends in one of `commits`. So the first half of a reviewed run is not
    /// covered without the second, since nobody has read the tree in between.
    pub(crate) fn of(&self, commits: &[Commit]) -> Result<Covers<'_>> {
        let covers = self.at_depth(commits, 0)?;
        if covers.len() == commits.len() || self.steps.is_empty() {
            return Ok(covers);
        }
        if self.extended.get().is_none() {
            let _ = self.extended.set(self.with_carried_steps()?.map(Box::new));
        }
        let Some(Some(extended)) = self.extended.get() else {
            return Ok(covers);
        };
        let mut all = extended.at_depth(commits, 0)?;
        all.extend(covers);
        Ok(all)
    }

    /// `None` if there are no such steps.
    fn with_carried_steps(&self) -> Result<Option<Self>> {
        let mut extended = Self::new(self.repo, self.steps.clone(), self.rewrites.clone());
        let mut has_new_steps = false;
        for branch in carried::former_branches(self.repo)? {
            let covers = extended.at_depth(&branch, 0)?;
            for step in carried::carried_steps(self.repo, &branch, &covers)? {
                has_new_steps |= extended.steps.add(step);
            }
        }
        Ok(if has_new_steps { Some(extended) } else { None })
    }

    /// The ways to be covered are tried from the cheapest, and each only if some commit is left.
    fn at_depth(&self, commits: &[Commit], depth: usize) -> Result<Covers<'_>> {
        let mut covers = Covers::new();
        for commit in commits {
            if let Some(cover) = self.own_cover(commit)? {
                covers.insert(commit.id.clone(), cover);
            }
        }
        if covers.len() < commits.len() {
            self.add_runs(commits, &mut covers)?;
        }
        if covers.len() < commits.len() && depth < MAX_REWRITE_DEPTH {
            self.add_rewritten(commits, &mut covers, depth)?;
        }
        if covers.len() < commits.len() {
            self.add_equal_hunks(commits, &mut covers)?;
        }
        Ok(covers)
    }

    fn own_cover(&self, commit: &Commit) -> Result<Option<Cover<'_>>> {
        let base = self.repo.parent_tree(commit)?;
        if commit.parents.len() < 2 && base == commit.tree {
            return Ok(Some(Cover::new(CoverKind::Empty, Vec::new())));
        }
        if let Some(chain) = self.steps.chain(&base, &commit.tree) {
            return Ok(Some(Cover::new(CoverKind::Own, chain)));
        }
        if commit.parents.len() < 2 {
            return Ok(None);
        }
        // git labels its conflict markers by how the parents were named, so the tree from which a
        // resolution starts cannot be made again. It is known by where it ends and what it is on.
        let mut ending_here = self.steps.ending_in(&commit.tree);
        if let Some(step) =
            ending_here.find(|step| step.change.resolution && step.change.onto == base)
        {
            return Ok(Some(Cover::new(CoverKind::Own, vec![step])));
        }
        if self.repo.is_clean_merge(commit)? {
            return Ok(Some(Cover::new(CoverKind::CleanMerge, Vec::new())));
        }
        Ok(None)
    }

    fn add_runs<'s>(&'s self, commits: &[Commit], covers: &mut Covers<'s>) -> Result<()> {
        let by_id: HashMap<&CommitId, &Commit> =
            commits.iter().map(|commit| (&commit.id, commit)).collect();
        for last in commits {
            let chains = self.steps.chains_to(&last.tree);
            if chains.is_empty() {
                continue;
            }
            let ancestors = ancestors_in(&by_id, last, &HashSet::new());
            // A run that starts nearer than this would cover nothing new.
            let Some(first_uncovered) = ancestors
                .iter()
                .position(|commit| !covers.contains_key(&commit.id))
            else {
                continue;
            };
            for (start, tree) in self.possible_starts(&ancestors[first_uncovered..], &by_id)? {
                let Some(chain) = chains.from(&tree) else {
                    continue;
                };
                let before = match start.and_then(|id| by_id.get(id)) {
                    Some(start) => ancestors_in(&by_id, start, &HashSet::new()),
                    None => Vec::new(),
                };
                let before = before.iter().map(|commit| &commit.id).collect();
                let run = ancestors_in(&by_id, last, &before);
                if !returns_to_earlier_tree(&run) {
                    cover_run(covers, &run, last, &chain);
                }
            }
        }
        Ok(())
    }

    /// Each parent of these commits with its tree, nearest first. A root commit starts from no
    /// commit, and from the empty tree.
    fn possible_starts<'c>(
        &self,
        commits: &[&'c Commit],
        by_id: &HashMap<&CommitId, &Commit>,
    ) -> Result<Vec<(Option<&'c CommitId>, TreeId)>> {
        let mut starts = Vec::new();
        for commit in commits {
            if commit.parents.is_empty() {
                starts.push((None, self.repo.parent_tree(commit)?));
            }
            for parent in &commit.parents {
                let tree = match by_id.get(parent) {
                    Some(listed) => listed.tree.clone(),
                    None => self.repo.require_commit(parent)?.tree,
                };
                starts.push((Some(parent), tree));
            }
        }
        Ok(starts)
    }

    /// Asks the same question of the commits that these were made from. All of them are asked
    /// about, so that a run which was rewritten as a whole is still a run.
    fn add_rewritten<'s>(
        &'s self,
        commits: &[Commit],
        covers: &mut Covers<'s>,
        depth: usize,
    ) -> Result<()> {
        let mut originals = Vec::new();
        let mut pairs = Vec::new();
        for commit in commits {
            let original = match self.rewrites.get(&commit.id) {
                Some(old) => self.repo.commit(old)?,
                None => None,
            };
            match original {
                Some(original) => {
                    if !covers.contains_key(&commit.id) {
                        pairs.push((commit.id.clone(), original.id.clone()));
                    }
                    originals.push(original);
                }
                None => originals.push(commit.clone()),
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        let old_covers = self.at_depth(&originals, depth + 1)?;
        for (new, old) in pairs {
            if let Some(cover) = old_covers.get(&old) {
                covers.insert(
                    new,
                    Cover {
                        rewritten_from: Some(old),
                        ..cover.clone()
                    },
                );
            }
        }
        Ok(())
    }

    /// Compares the hunks of single commits, and then those of stretches, as an autosquash onto
    /// another base needs.
    fn add_equal_hunks<'s>(&'s self, commits: &[Commit], covers: &mut Covers<'s>) -> Result<()> {
        if self.steps.is_empty() {
            return Ok(());
        }
        let stretches = stretches_to_compare(commits, covers);
        let mut ends = Vec::new();
        for stretch in &stretches {
            let last = &stretch[stretch.len() - 1];
            ends.push((self.repo.parent_tree(&stretch[0])?, last.tree.clone()));
        }
        for (stretch, differences) in stretches.iter().zip(self.repo.compare_each(&ends)?) {
            let run: Vec<&Commit> = stretch.iter().rev().collect();
            if run.iter().all(|commit| covers.contains_key(&commit.id))
                || returns_to_earlier_tree(&run)
            {
                continue;
            }
            let entries: Vec<Entry> = differences.into_iter().map(Entry::from).collect();
            if let Some(chain) = self
                .steps
                .with_equal_hunks(self.repo, &changed_files(&entries))?
            {
                cover_run(covers, &run, run[0], &chain);
            }
        }
        Ok(())
    }
}

/// Each commit that is not covered, and then the stretches around those.
fn stretches_to_compare<'c>(commits: &'c [Commit], covers: &Covers) -> Vec<&'c [Commit]> {
    let mut singles = Vec::new();
    let mut longer = Vec::new();
    for line in straight_lines(commits) {
        let uncovered: Vec<usize> = (0..line.len())
            .filter(|&at| !covers.contains_key(&line[at].id))
            .collect();
        let (Some(&first), Some(&last)) = (uncovered.first(), uncovered.last()) else {
            continue;
        };
        singles.extend(uncovered.iter().map(|&at| &line[at..=at]));
        let mut starts = BTreeSet::from([0, first]);
        starts.extend(uncovered.iter().rev().take(MAX_FURTHER_STARTS));
        for end in first..line.len() {
            if end < last && covers.contains_key(&line[end].id) {
                continue;
            }
            for &start in starts.iter().rev().filter(|&&start| start < end) {
                longer.push(&line[start..=end]);
            }
        }
    }
    for stretches in [&mut singles, &mut longer] {
        stretches.drain(..stretches.len().saturating_sub(MAX_HUNK_COMPARISONS));
    }
    [singles, longer].concat()
}

impl<'s> Cover<'s> {
    fn new(kind: CoverKind, steps: Vec<&'s Record>) -> Self {
        Self {
            kind,
            steps,
            rewritten_from: None,
        }
    }
}

fn cover_run<'s>(covers: &mut Covers<'s>, run: &[&Commit], last: &Commit, chain: &[&'s Record]) {
    let kind = match run.len() {
        1 => CoverKind::Own,
        length => CoverKind::Run {
            last: last.id.clone(),
            length,
        },
    };
    for commit in run {
        covers
            .entry(commit.id.clone())
            .or_insert_with(|| Cover::new(kind.clone(), chain.to_vec()));
    }
}

/// `last`, and those of its ancestors that are in the list and not `excluded`, nearest first.
fn ancestors_in<'c>(
    by_id: &HashMap<&CommitId, &'c Commit>,
    last: &'c Commit,
    excluded: &HashSet<&CommitId>,
) -> Vec<&'c Commit> {
    let mut found = vec![last];
    let mut visited = HashSet::new();
    let mut next = 0;
    while let Some(&commit) = found.get(next) {
        next += 1;
        for parent in &commit.parents {
            if !excluded.contains(parent) && visited.insert(parent) {
                found.extend(by_id.get(parent));
            }
        }
    }
    found
}

/// Whether a run's last commit, which comes first here, undoes the ones before it. The steps to
/// that tree then say nothing of the revert, which can bring back a fault that had been fixed.
fn returns_to_earlier_tree(run: &[&Commit]) -> bool {
    let mut other_trees = run.iter().skip_while(|commit| commit.tree == run[0].tree);
    other_trees.any(|commit| commit.tree == run[0].tree)
}

/// Splits commits into stretches in which each is the only parent of the next. Merges are in none.
pub(crate) fn straight_lines(commits: &[Commit]) -> Vec<&[Commit]> {
    let lines = commits.chunk_by(|commit, next| {
        commit.parents.len() < 2 && next.parents == std::slice::from_ref(&commit.id)
    });
    lines.filter(|line| line[0].parents.len() < 2).collect()
}
