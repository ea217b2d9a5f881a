//! Guesses which reviews a change may have been made from. `cover` then checks each guess.
//!
//! Trees are the nodes of a graph. Each whole review is an edge from its base to its tree, and so
//! is each commit that git made from reviewed ones. A guess is a path in this graph: one between
//! the change's own trees, or one anywhere that has the same growth.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::successors;

use jiff::Timestamp;

use crate::base::ids::TreeId;
use crate::record::Rewrite;
use crate::store::log::Log;

/// How many edges are looked at on the way back from a tree. This bounds the commits in a squash.
const MAX_STEPS: usize = 300;
/// Changes that make no file grow all look alike, and only this many of them are tried.
const MAX_WITH_SAME_GROWTH: usize = 64;

/// Reviews, in the order in which they apply.
pub(super) type Chain = Vec<Timestamp>;

struct Edge {
    base: TreeId,
    reviews: Chain,
    growth: u64,
    /// It is a review, and not a rewritten commit that may or may not still match its reviews.
    is_exact: bool,
}

/// One edge on the way back from a tree.
struct Step<'g> {
    edge: &'g Edge,
    /// The position of the step that it was reached from.
    later: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edges {
    Exact,
    All,
}

#[derive(Default)]
pub(super) struct Graph {
    edges: Vec<Edge>,
    /// For each tree, the edges that end in it, oldest first.
    ending_in: HashMap<TreeId, Vec<usize>>,
    growths: HashMap<Timestamp, u64>,
}

impl Graph {
    pub(super) fn of(log: &Log) -> Self {
        let mut graph = Self::default();
        for review in log.headings().filter(|review| review.is_whole) {
            graph.growths.insert(review.time, review.growth);
            // Commits that undo each other lead nowhere, and would fit any others that do.
            if review.base != review.tree {
                graph.add(&review.base, &review.tree, vec![review.time], true);
            }
        }
        for rewrite in log.rewrites() {
            // While it squashes, git also tells of the steps on the way. Its last word is whole.
            if log.rewrites_to(&rewrite.new.commit).last() == Some(&rewrite) {
                graph.add_rewrite(rewrite);
            }
        }
        graph
    }

    pub(super) fn is_empty(&self) -> bool {
        self.growths.is_empty()
    }

    fn add(&mut self, base: &TreeId, tree: &TreeId, reviews: Chain, is_exact: bool) {
        let growths = reviews.iter().map(|review| self.growths[review]);
        let edge = Edge {
            base: base.clone(),
            growth: growths.fold(0, u64::wrapping_add),
            reviews,
            is_exact,
        };
        let ending_here = self.ending_in.entry(tree.clone()).or_default();
        ending_here.push(self.edges.len());
        self.edges.push(edge);
    }

    fn add_rewrite(&mut self, Rewrite { new, old, .. }: &Rewrite) {
        if self.path(&new.base, &new.tree, Edges::All).is_some() {
            return;
        }
        let paths = old
            .iter()
            .map(|it| self.path(&it.base, &it.tree, Edges::All));
        if let Some(chains) = paths.collect::<Option<Vec<Chain>>>() {
            self.add(&new.base, &new.tree, chains.concat(), false);
        } else if let Some(last) = old.last()
            && self.ending_in.contains_key(&last.tree)
        {
            // It was reviewed together with the commits before it, so the way back leads through
            // the tree that it had then.
            self.add(&last.tree, &new.tree, Vec::new(), false);
        }
    }

    /// The shortest chain from `base` to `tree`.
    pub(super) fn path(&self, base: &TreeId, tree: &TreeId, edges: Edges) -> Option<Chain> {
        let (_, chain) = self.path_from_any(tree, edges, |start| start == base)?;
        Some(chain)
    }

    /// The shortest chain to `tree` from a tree that `is_start` accepts, and that tree.
    pub(super) fn path_from_any(
        &self,
        tree: &TreeId,
        edges: Edges,
        is_start: impl Fn(&TreeId) -> bool,
    ) -> Option<(&TreeId, Chain)> {
        let steps = self.walk_back(tree, edges, |step| is_start(&step.edge.base));
        let first = steps.last().filter(|step| is_start(&step.edge.base))?;
        Some((&first.edge.base, chain_from(&steps, steps.len() - 1)))
    }

    /// For each of the wanted growths, the chains that have it: single edges first, and the newest
    /// first. A chain goes back from each edge, always by the newest edge that ends where it is.
    pub(super) fn with_growths(&self, wanted: &BTreeSet<u64>) -> HashMap<u64, Vec<Chain>> {
        let mut before: Vec<Option<usize>> = Vec::new();
        for edge in &self.edges {
            let mut ending_here = self.ending_in.get(&edge.base).into_iter().flatten();
            let newest = ending_here.rfind(|&&at| self.edges[at].base != edge.base);
            before.push(newest.copied());
        }
        let mut found: HashMap<u64, Vec<Chain>> = HashMap::new();
        for longest in [1, MAX_STEPS] {
            for last in (0..self.edges.len()).rev() {
                let way_back = successors(Some(last), |&at| before[at]).take(longest);
                let mut growth = 0_u64;
                for (steps, at) in way_back.clone().enumerate() {
                    growth = growth.wrapping_add(self.edges[at].growth);
                    if wanted.contains(&growth) {
                        let chains = found.entry(growth).or_default();
                        self.add_chain(chains, way_back.clone().take(steps + 1));
                    }
                }
            }
        }
        found
    }

    fn add_chain(&self, chains: &mut Vec<Chain>, way_back: impl Iterator<Item = usize>) {
        if chains.len() == MAX_WITH_SAME_GROWTH {
            return;
        }
        let mut chain = Chain::new();
        for at in way_back {
            chain.extend(self.edges[at].reviews.iter().rev());
        }
        chain.reverse();
        if !chain.is_empty() && !chains.contains(&chain) {
            chains.push(chain);
        }
    }

    /// Walks back from a tree, breadth first and newest first, up to a step that `is_last` accepts.
    fn walk_back(
        &self,
        tree: &TreeId,
        edges: Edges,
        is_last: impl Fn(&Step) -> bool,
    ) -> Vec<Step<'_>> {
        let mut steps: Vec<Step> = Vec::new();
        let mut visited = HashSet::from([tree]);
        let (mut later, mut end) = (None, tree);
        loop {
            for &position in self.ending_in.get(end).into_iter().flatten().rev() {
                let edge = &self.edges[position];
                if (edges == Edges::Exact && !edge.is_exact) || !visited.insert(&edge.base) {
                    continue;
                }
                steps.push(Step { edge, later });
                if steps.len() == MAX_STEPS || is_last(&steps[steps.len() - 1]) {
                    return steps;
                }
            }
            let next = later.map_or(0, |position| position + 1);
            let Some(step) = steps.get(next) else {
                return steps;
            };
            (later, end) = (Some(next), &step.edge.base);
        }
    }
}

fn chain_from(steps: &[Step], first: usize) -> Chain {
    let mut chain = Vec::new();
    let mut next = Some(first);
    while let Some(position) = next {
        chain.extend(&steps[position].edge.reviews);
        next = steps[position].later;
    }
    chain
}
