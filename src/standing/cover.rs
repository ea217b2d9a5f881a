//! Which commits are covered, and by which reviews.
//!
//! A commit is covered when whole reviewed changes, applied in order to its parent by a clean
//! three-way merge, give exactly its tree. Commits that were reviewed together are covered
//! together. A merge is covered when it is what git makes of its parents unaided, or when the
//! difference from that has been reviewed.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::Wrapping;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::candidates::{Chain, Edges, Graph};
use super::history::{Cover, Placed, Run, straight_lines};
use super::reapply::{Reapplied, paths_in};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::change::FILE_LIMIT;
use crate::git::Repo;
use crate::git::trees::{Difference, Renames, TreeFile};
use crate::record::Record;
use crate::store::log::Log;

/// After a rebase, this many commits that were reviewed together can still be found together.
const MAX_REBASED_RUN: usize = 250;
/// How many guesses about several commits are checked. Only a history whose changes all look alike
/// has more.
const MAX_TRIES: usize = 1024;

type Ends = (TreeId, TreeId);
type Reviews = Vec<Arc<Record>>;

/// The graph of a log's reviews, and what has been read from git to check it.
pub(super) struct Coverage {
    graph: Graph,
    /// `None` where git has pruned one of the trees.
    changes: RefCell<HashMap<Ends, Option<Rc<Vec<Difference>>>>>,
    growths: RefCell<HashMap<Ends, u64>>,
    line_sums: RefCell<HashMap<Ends, Wrapping<u64>>>,
}

pub(super) struct Search<'a> {
    pub repo: &'a Repo,
    pub log: &'a Log,
    pub known: &'a Coverage,
}

impl Coverage {
    pub(super) fn of(log: &Log) -> Self {
        Self {
            graph: Graph::of(log),
            changes: RefCell::default(),
            growths: RefCell::default(),
            line_sums: RefCell::default(),
        }
    }
}

impl Search<'_> {
    /// Sets the cover of each commit. The ways to find one are tried from the cheapest, and each
    /// only for what is left. Merges are made again only if they are among the `asked` commits.
    pub(super) fn cover(&self, commits: &mut [Placed], asked: &HashSet<&CommitId>) -> Result<()> {
        for placed in commits.iter_mut().filter(|placed| !placed.is_merge()) {
            if placed.base == placed.commit.tree {
                placed.cover = Cover::Empty;
            } else if let Some(reviews) = self.exact(&placed.base, &placed.commit.tree) {
                placed.cover = Cover::Reviews(reviews, None);
            }
        }
        self.cover_merges(commits, asked)?;
        if !self.known.graph.is_empty() && !commits.iter().all(Placed::is_covered) {
            self.cover_exact_runs(commits)?;
            self.cover_rewritten(commits)?;
        }
        Ok(())
    }

    /// The reviews that cover one change, in order.
    pub(super) fn reviews_for(&self, base: &TreeId, tree: &TreeId) -> Result<Option<Reviews>> {
        if let Some(reviews) = self.exact(base, tree) {
            return Ok(Some(reviews));
        }
        if self.known.graph.is_empty() {
            return Ok(None);
        }
        Ok(self.merged(&[(base.clone(), tree.clone())])?.remove(0))
    }

    /// Reviews that lead from the one tree to the other need no merge to prove it.
    pub(super) fn exact(&self, base: &TreeId, tree: &TreeId) -> Option<Reviews> {
        self.records(&self.known.graph.path(base, tree, Edges::Exact)?)
    }

    fn records(&self, chain: &Chain) -> Option<Reviews> {
        chain.iter().map(|&time| self.log.review(time)).collect()
    }

    fn cover_merges(&self, commits: &mut [Placed], asked: &HashSet<&CommitId>) -> Result<()> {
        let mut left = Vec::new();
        for placed in commits.iter_mut().filter(|placed| placed.is_merge()) {
            if let Some(review) = self.review_of_resolution(placed)? {
                placed.cover = Cover::Reviews(vec![review], None);
            } else if asked.contains(&placed.commit.id) {
                left.push(placed);
            }
        }
        let merges: Vec<_> = left.iter().map(|placed| &placed.commit).collect();
        let are_clean = self.repo.are_clean_merges(&merges)?;
        let is_old_git = are_clean.contains(&false) && !self.repo.can_merge()?;
        for (placed, is_clean) in left.into_iter().zip(are_clean) {
            if is_clean || (is_old_git && self.is_merged_alike(placed)?) {
                placed.cover = Cover::CleanMerge;
            }
        }
        Ok(())
    }

    /// Before 2.38 git cannot make a merge again, so we apply the second side to the first.
    fn is_merged_alike(&self, merge: &Placed) -> Result<bool> {
        let [ours, theirs] = &merge.commit.parents[..] else {
            return Ok(false);
        };
        let Some(fork) = self.repo.merge_base(ours, theirs)? else {
            return Ok(false);
        };
        let side = (fork.tree, self.repo.require_commit(theirs)?.tree);
        self.read_changes(vec![merge.ends(), side.clone()], std::iter::empty())?;
        self.gives_by(&[merge.ends()], &[side])
    }

    /// git labels its conflict markers by how the parents were named, so the tree from which a
    /// resolution starts cannot be made again. Its review is known by the parents instead.
    fn review_of_resolution(&self, merge: &Placed) -> Result<Option<Arc<Record>>> {
        let mut reviews = self.log.reviews_of(&merge.commit.tree);
        reviews.retain(|review| review.is_whole());
        if reviews.is_empty() {
            return Ok(None);
        }
        let mut parents = Vec::new();
        for parent in &merge.commit.parents {
            parents.extend(self.repo.commit(parent)?.map(|parent| parent.tree));
        }
        for review in reviews.into_iter().rev() {
            let change = &review.change;
            let is_about_merge = if change.merged.is_empty() {
                // An old git cannot tell the resolution apart, so the merge was read whole.
                parents.contains(&change.base) && !self.repo.can_merge()?
            } else {
                parents.starts_with(&change.merged)
            };
            if is_about_merge {
                return Ok(Some(review));
            }
        }
        Ok(None)
    }

    /// Covers the commits between two trees of the history that reviews lead between.
    fn cover_exact_runs(&self, commits: &mut [Placed]) -> Result<()> {
        let positions: HashMap<CommitId, usize> = (0..commits.len())
            .map(|position| (commits[position].commit.id.clone(), position))
            .collect();
        // A root commit starts from no commit.
        let mut starts: HashMap<TreeId, Vec<Option<CommitId>>> = HashMap::new();
        for placed in commits.iter() {
            let first = placed.commit.parents.first().cloned();
            starts.entry(placed.base.clone()).or_default().push(first);
            for parent in placed.commit.parents.iter().skip(1) {
                if let Some(parent) = self.repo.commit(parent)? {
                    starts.entry(parent.tree).or_default().push(Some(parent.id));
                }
            }
        }
        for last in 0..commits.len() {
            let tree = commits[last].commit.tree.clone();
            let mut tried = HashSet::new();
            if commits[last].is_covered() {
                tried.insert(commits[last].base.clone());
            }
            // One chain of any length is looked for, and then each single review, as of a range.
            let graph = &self.known.graph;
            let nearest = graph.path_from_any(&tree, Edges::Exact, |it| starts.contains_key(it));
            let mut found = Vec::from_iter(nearest.map(|(base, chain)| (base.clone(), chain)));
            for review in self.log.reviews_of(&tree).iter().rev() {
                if review.is_whole() && review.change.merged.is_empty() {
                    found.push((review.change.base.clone(), vec![review.time]));
                }
            }
            for (base, chain) in found {
                let is_new = tried.insert(base.clone());
                let (true, Some(starts), Some(reviews)) =
                    (is_new, starts.get(&base), self.records(&chain))
                else {
                    continue;
                };
                for start in starts {
                    if let Some(run) = run_from(commits, &positions, start.as_ref(), last) {
                        let unseen = self.unseen_merges(commits, &run, start.as_ref())?;
                        cover_run(commits, &run, &unseen, &reviews);
                    }
                }
            }
        }
        Ok(())
    }

    /// What a merge dropped of the other side shows only in a diff that starts after that side. These
    /// are the run's merges for which its start is too early.
    fn unseen_merges(
        &self,
        commits: &[Placed],
        run: &[usize],
        start: Option<&CommitId>,
    ) -> Result<Vec<usize>> {
        let mut unseen = Vec::new();
        for &position in run
            .iter()
            .filter(|&&position| !commits[position].is_covered())
        {
            for parent in commits[position].commit.parents.iter().skip(1) {
                match start {
                    Some(start) if start == parent || self.repo.is_ancestor(parent, start)? => {}
                    _ => unseen.push(position),
                }
            }
        }
        Ok(unseen)
    }

    /// Covers single commits by a merge, and then the commits that were rebased together.
    fn cover_rewritten(&self, commits: &mut [Placed]) -> Result<()> {
        let mut left: Vec<&mut Placed> = commits.iter_mut().collect();
        left.retain(|placed| !placed.is_covered() && !placed.is_merge());
        let ends: Vec<Ends> = left.iter().map(|placed| placed.ends()).collect();
        for (placed, reviews) in left.into_iter().zip(self.merged(&ends)?) {
            if let Some(reviews) = reviews {
                placed.cover = Cover::Reviews(reviews, None);
            }
        }

        let mut spans = self.spans_with_uncovered(commits)?;
        if spans.is_empty() {
            return Ok(());
        }
        let wanted = spans.iter().map(|(_, growth)| *growth).collect();
        let guesses = self.known.graph.with_growths(&wanted);
        spans.retain(|(_, growth)| guesses.contains_key(growth));
        spans.sort_by_key(|(span, _)| span.len());
        let mut tries_left = MAX_TRIES;
        for (span, growth) in spans {
            let run = &commits[span.clone()];
            if run.iter().all(Placed::is_covered) || tries_left == 0 {
                continue;
            }
            let chains = &guesses[&growth];
            tries_left = tries_left.saturating_sub(chains.len());
            let parts: Vec<Ends> = run.iter().map(Placed::ends).collect();
            if let Some(reviews) = self.first_that_fits(&parts, chains)? {
                cover_run(commits, &Vec::from_iter(span), &[], &reviews);
            }
        }
        Ok(())
    }

    /// Each series of two or more commits that holds an uncovered one, with its growth.
    fn spans_with_uncovered(&self, commits: &[Placed]) -> Result<Vec<(Range<usize>, u64)>> {
        let mut lines = straight_lines(commits);
        lines
            .retain(|line| line.len() > 1 && !commits[line.clone()].iter().all(Placed::is_covered));
        let all = lines.iter().flat_map(|line| &commits[line.clone()]);
        self.measure(&all.map(Placed::ends).collect::<Vec<_>>())?;

        let growths = self.known.growths.borrow();
        let mut spans = Vec::new();
        for line in lines {
            let own: Vec<u64> = commits[line.clone()]
                .iter()
                .map(|it| growths[&it.ends()])
                .collect();
            for start in line.clone() {
                let (mut growth, mut has_uncovered) = (0_u64, false);
                for last in start..line.end.min(start + MAX_REBASED_RUN) {
                    growth = growth.wrapping_add(own[last - line.start]);
                    has_uncovered |= !commits[last].is_covered();
                    // Commits that undo each other would fit any reviews that do.
                    let changes_nothing = commits[start].base == commits[last].commit.tree;
                    if has_uncovered && last > start && !changes_nothing {
                        spans.push((start..last + 1, growth));
                    }
                }
            }
        }
        Ok(spans)
    }

    /// For each change, the reviews to which git's rewrites lead, if they give it.
    pub(super) fn by_rewrites(&self, changes: &[Ends]) -> Result<Vec<Option<Reviews>>> {
        let told: Vec<Option<Chain>> = changes
            .iter()
            .map(|(base, tree)| self.known.graph.path(base, tree, Edges::All))
            .collect();
        self.read_changes(changes.to_vec(), told.iter().flatten())?;
        let mut found = Vec::new();
        for (ends, chain) in changes.iter().zip(&told) {
            let mut reviews = chain.as_ref().and_then(|chain| self.records(chain));
            if let Some(candidates) = &reviews
                && !self.gives(std::slice::from_ref(ends), candidates)?
            {
                reviews = None;
            }
            found.push(reviews);
        }
        Ok(found)
    }

    /// For each change, the reviews that give it when they are merged onto its base.
    fn merged(&self, changes: &[Ends]) -> Result<Vec<Option<Reviews>>> {
        let graph = &self.known.graph;
        let mut found = self.by_rewrites(changes)?;
        let mut left = Vec::new();
        for (ends, reviews) in changes.iter().zip(&found) {
            if reviews.is_none() {
                left.push(ends.clone());
            }
        }
        if left.is_empty() {
            return Ok(found);
        }

        self.measure(&left)?;
        let growth_of = |ends: &Ends| self.known.growths.borrow()[ends];
        let guesses = graph.with_growths(&left.iter().map(growth_of).collect());
        self.read_changes(Vec::new(), guesses.values().flatten())?;
        for (ends, reviews) in changes.iter().zip(&mut found) {
            if reviews.is_none()
                && let Some(chains) = guesses.get(&growth_of(ends))
            {
                *reviews = self.first_that_fits(std::slice::from_ref(ends), chains)?;
            }
        }
        Ok(found)
    }

    fn first_that_fits(&self, parts: &[Ends], chains: &[Chain]) -> Result<Option<Reviews>> {
        self.read_changes(Vec::new(), chains.iter())?;
        for reviews in chains.iter().filter_map(|chain| self.records(chain)) {
            // Among many guesses, this is quicker than a merge for each.
            let reviewed: Vec<Ends> = reviews.iter().map(|review| ends_of(review)).collect();
            let is_likely =
                chains.len() == 1 || self.line_sum(&reviewed)? == self.line_sum(parts)?;
            if is_likely && self.gives(parts, &reviews)? {
                return Ok(Some(reviews));
            }
        }
        Ok(None)
    }

    /// The hashes of the lines that these changes add, less those of the lines that they remove.
    fn line_sum(&self, changes: &[Ends]) -> Result<u64> {
        let mut sums = self.known.line_sums.borrow_mut();
        let mut total = Wrapping(0);
        for ends in changes {
            if !sums.contains_key(ends) {
                let mut sum = Wrapping(0);
                for (old, new) in self.change(ends).unwrap_or_default().iter() {
                    sum += sum_of_lines(self.repo, new)? - sum_of_lines(self.repo, old)?;
                }
                sums.insert(ends.clone(), sum);
            }
            total += sums[ends];
        }
        Ok(total.0)
    }

    /// Whether the reviews, merged onto the first part's base, give exactly the last part's tree.
    fn gives(&self, parts: &[Ends], reviews: &[Arc<Record>]) -> Result<bool> {
        let changes: Vec<Ends> = reviews.iter().map(|review| ends_of(review)).collect();
        self.gives_by(parts, &changes)
    }

    /// The same for any changes.
    fn gives_by(&self, parts: &[Ends], applied: &[Ends]) -> Result<bool> {
        let (base, tree) = (&parts[0].0, &parts[parts.len() - 1].1);
        if applied.is_empty() || parts.iter().any(|ends| self.change(ends).is_none()) {
            return Ok(false);
        }
        let mut result = Reapplied::onto(self.repo, base);
        for ends in applied {
            match self.change(ends) {
                Some(differences) if result.apply(&ends.0, &differences)? => {}
                _ => return Ok(false),
            }
        }
        let changes: Vec<_> = parts.iter().filter_map(|ends| self.change(ends)).collect();
        let paths: HashSet<&str> = changes.iter().flat_map(|it| paths_in(it)).collect();
        result.equals(tree, &Vec::from_iter(paths))
    }

    fn change(&self, ends: &Ends) -> Option<Rc<Vec<Difference>>> {
        self.known.changes.borrow().get(ends)?.clone()
    }

    /// Has git compare, in one call, the trees of these changes and of these chains' reviews.
    fn read_changes<'c>(
        &self,
        mut wanted: Vec<Ends>,
        chains: impl Iterator<Item = &'c Chain>,
    ) -> Result<()> {
        for &time in chains.flatten() {
            wanted.extend(self.log.review(time).map(|review| ends_of(&review)));
        }
        let mut changes = self.known.changes.borrow_mut();
        let mut readable = Vec::new();
        for ends in wanted {
            if changes.contains_key(&ends) {
                continue;
            }
            if self.repo.has_object(&ends.0)? && self.repo.has_object(&ends.1)? {
                readable.push(ends.clone());
            }
            changes.insert(ends, None);
        }
        // To find renames, git would fetch every file that a partial clone lacks.
        let renames = if self.repo.is_partial_clone() {
            Renames::Ignore
        } else {
            Renames::Find
        };
        let differences = self.repo.compare_each(&readable, renames)?;
        for (ends, differences) in readable.into_iter().zip(differences) {
            changes.insert(ends, Some(Rc::new(differences)));
        }
        Ok(())
    }

    /// Works out the growth of each of these changes.
    fn measure(&self, changes: &[Ends]) -> Result<()> {
        let mut growths = self.known.growths.borrow_mut();
        let mut wanted = changes.to_vec();
        wanted.retain(|ends| !growths.contains_key(ends));
        self.read_changes(wanted.clone(), std::iter::empty())?;
        let mut differences = Vec::new();
        for ends in &wanted {
            differences.push(self.change(ends).map(|it| it.to_vec()).unwrap_or_default());
        }
        growths.extend(wanted.into_iter().zip(self.repo.growths(&differences)?));
        Ok(())
    }
}

/// A file that has no lines to merge counts as one line.
fn sum_of_lines(repo: &Repo, file: &Option<TreeFile>) -> Result<Wrapping<u64>> {
    let Some(file) = file else {
        return Ok(Wrapping(0));
    };
    let text = repo.text_blob(&file.id, FILE_LIMIT)?;
    let text = text.as_deref().unwrap_or(file.id.as_bytes());
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.map(|line| Wrapping(hasher.hash_one(line))).sum())
}

fn ends_of(review: &Record) -> Ends {
    (review.change.base.clone(), review.change.tree.clone())
}

/// The positions of `last` and of those of its ancestors that `start` does not have, oldest first.
/// `None` if `start` is not one of its ancestors.
fn run_from(
    commits: &[Placed],
    positions: &HashMap<CommitId, usize>,
    start: Option<&CommitId>,
    last: usize,
) -> Option<Vec<usize>> {
    // Each commit that is yet to be visited, and whether `start` has it.
    let mut to_visit = BTreeMap::from([(last, false)]);
    if let Some(&position) = start.and_then(|start| positions.get(start)) {
        to_visit.insert(position, true);
    }
    let (mut run, mut has_met_start) = (Vec::new(), false);
    while to_visit.values().any(|is_before_start| !is_before_start)
        && let Some((position, is_before_start)) = to_visit.pop_last()
    {
        let parents = &commits[position].commit.parents;
        if !is_before_start {
            run.push(position);
            has_met_start |= start.map_or(parents.is_empty(), |start| parents.contains(start));
        }
        for &parent in parents.iter().filter_map(|parent| positions.get(parent)) {
            *to_visit.entry(parent).or_default() |= is_before_start;
        }
    }
    run.reverse();
    if has_met_start { Some(run) } else { None }
}

/// Covers the commits at these positions together, as far as they are not covered yet
/// and not among the `unseen`.
fn cover_run(commits: &mut [Placed], run: &[usize], unseen: &[usize], reviews: &Reviews) {
    let last = &commits[run[run.len() - 1]].commit;
    let mut members = run.iter().map(|&position| &commits[position]);
    if !was_read_by_gate(commits, run, reviews)
        && members.any(|placed| stands_apart(placed, reviews))
    {
        return;
    }
    let together = (run.len() > 1).then(|| Run {
        length: run.len(),
        last: last.id.clone(),
    });
    for position in run.iter().filter(|position| !unseen.contains(position)) {
        if !commits[*position].is_covered() {
            commits[*position].cover = Cover::Reviews(reviews.clone(), together.clone());
        }
    }
}

/// Whether the run has one review, which a gate made of these very commits.
fn was_read_by_gate(commits: &[Placed], run: &[usize], reviews: &Reviews) -> bool {
    let [review] = &reviews[..] else {
        return false;
    };
    let before_last = &run[..run.len() - 1];
    let ids = before_last.iter().map(|&at| &commits[at].commit.id);
    ids.eq(&review.change.through)
}

/// Whether a commit's own reviews keep it out of a run that `of_run` would cover. If one of those
/// has its place at this commit, the other commits merely add up to nothing. And what its review
/// has closed may be undone by another commit of the run, which no diff of the whole would show.
fn stands_apart(placed: &Placed, of_run: &Reviews) -> bool {
    placed.covering_reviews().iter().any(|own| {
        of_run.iter().any(|review| review.time == own.time)
            || own.rulings.iter().any(|ruling| ruling.was_behind)
    })
}
