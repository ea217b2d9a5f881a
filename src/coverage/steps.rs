//! The stored steps as a graph, in which trees are the nodes.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};

use super::files::{TotalChange, changed_files};
use super::hunks::HunkComparer;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::Change;
use crate::git::Repo;
use crate::record::{ChangedFile, Record};
use crate::store::Store;

/// A chain can touch files that it later restores. With more such files than this, it is given up.
const MAX_PASSING_FILES: usize = 20;
/// How many chains of several steps are tried for equal hunks, starting with the newest.
const MAX_CHAINS_TRIED: usize = 5000;

#[derive(Clone, Default)]
pub(crate) struct Steps {
    /// Newest first, and only the newest from one tree to another.
    records: Vec<Record>,
    /// For each tree, the positions of the steps that end in it.
    ending_in: HashMap<TreeId, Vec<usize>>,
    comparer: RefCell<HunkComparer>,
}

/// The chains that lead to one tree.
pub(crate) struct ChainsTo<'s> {
    end: TreeId,
    /// For each tree from which a chain starts, the first step of the shortest.
    first_steps: HashMap<&'s TreeId, &'s Record>,
}

impl Steps {
    pub(crate) fn load(store: &Store) -> Result<Self> {
        Ok(Self::new(store.all_records()?.into_records()))
    }

    /// Only the steps that `keep` accepts. A newer one that it refuses does not hide an older one.
    pub(crate) fn load_only(store: &Store, keep: impl FnMut(&Record) -> bool) -> Result<Self> {
        let mut records = store.all_records()?.into_records();
        records.retain(keep);
        Ok(Self::new(records))
    }

    /// `records` are newest first.
    pub(crate) fn new(mut records: Vec<Record>) -> Self {
        records.retain(Record::is_step);
        let mut steps = Self::default();
        for record in records {
            steps.add(record);
        }
        steps
    }

    /// Returns false, and adds nothing, if there is a step between the same trees.
    pub(crate) fn add(&mut self, step: Record) -> bool {
        let (base, tree) = (&step.change.base, &step.change.tree);
        if self.ending_in(tree).any(|known| known.change.base == *base) {
            return false;
        }
        self.ending_in
            .entry(tree.clone())
            .or_default()
            .push(self.records.len());
        self.records.push(step);
        true
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(crate) fn ending_in(&self, tree: &TreeId) -> impl Iterator<Item = &Record> + use<'_> {
        let positions = self.ending_in.get(tree).into_iter().flatten();
        positions.map(|&position| &self.records[position])
    }

    /// The steps that cover a change, in order.
    pub(crate) fn covering(&self, change: &Change) -> Result<Option<Vec<&Record>>> {
        if let Some(chain) = self.chain(&change.base, &change.tree) {
            return Ok(Some(chain));
        }
        match change.repo {
            Some(repo) => self.with_equal_hunks(repo, &changed_files(&change.entries)),
            None => Ok(None),
        }
    }

    pub(crate) fn chain(&self, base: &TreeId, tree: &TreeId) -> Option<Vec<&Record>> {
        // Most changes are one step, and then there is no need to walk the graph.
        if let Some(step) = self.ending_in(tree).find(|step| step.change.base == *base) {
            return Some(vec![step]);
        }
        self.chains_to(tree).from(base)
    }

    pub(crate) fn chains_to(&self, tree: &TreeId) -> ChainsTo<'_> {
        let mut first_steps = HashMap::new();
        let mut to_visit: VecDeque<&Record> = self.ending_in(tree).collect();
        while let Some(step) = to_visit.pop_front() {
            let base = &step.change.base;
            if base != tree && !first_steps.contains_key(base) {
                first_steps.insert(base, step);
                to_visit.extend(self.ending_in(base));
            }
        }
        ChainsTo {
            end: tree.clone(),
            first_steps,
        }
    }

    /// A chain whose total change has the same hunks as `wanted`.
    pub(crate) fn with_equal_hunks(
        &self,
        repo: &Repo,
        wanted: &[ChangedFile],
    ) -> Result<Option<Vec<&Record>>> {
        let paths: HashSet<&String> = wanted.iter().map(|file| &file.path).collect();
        let mut tries_left = MAX_CHAINS_TRIED;
        for last in &self.records {
            if !last
                .change
                .files
                .iter()
                .any(|file| paths.contains(&file.path))
            {
                continue;
            }
            if let Some(chain) = self.extend_to_equal_hunks(repo, last, wanted, &mut tries_left)? {
                return Ok(Some(chain));
            }
        }
        Ok(None)
    }

    /// Walks back from `last`, shortest chains first, until the steps add up to `wanted`.
    fn extend_to_equal_hunks<'s>(
        &'s self,
        repo: &Repo,
        last: &'s Record,
        wanted: &[ChangedFile],
        tries_left: &mut usize,
    ) -> Result<Option<Vec<&'s Record>>> {
        let mut visited = HashSet::from([&last.change.tree]);
        let mut to_try = VecDeque::from([(last, Vec::new(), TotalChange::default())]);
        while let Some((step, mut chain, mut total)) = to_try.pop_front() {
            let is_unknown = step.change.files.is_empty();
            if is_unknown || !visited.insert(&step.change.base) {
                continue;
            }
            chain.insert(0, step);
            total.prepend(&step.change.files);
            if self.has_equal_hunks(repo, &total, wanted)? {
                return Ok(Some(chain));
            }
            if *tries_left > 0 && total.file_count() <= wanted.len() + MAX_PASSING_FILES {
                *tries_left -= 1;
                for earlier in self.ending_in(&step.change.base) {
                    to_try.push_back((earlier, chain.clone(), total.clone()));
                }
            }
        }
        Ok(None)
    }

    fn has_equal_hunks(
        &self,
        repo: &Repo,
        total: &TotalChange,
        wanted: &[ChangedFile],
    ) -> Result<bool> {
        let Some(files) = total.if_same_paths(wanted) else {
            return Ok(false);
        };
        for (file, wanted) in files.into_iter().zip(wanted) {
            if !self.comparer.borrow_mut().are_equal(repo, file, wanted)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'s> ChainsTo<'s> {
    pub(crate) fn is_empty(&self) -> bool {
        self.first_steps.is_empty()
    }

    /// The shortest chain from `base`. It has at least one step.
    pub(crate) fn from(&self, base: &TreeId) -> Option<Vec<&'s Record>> {
        let mut step = *self.first_steps.get(base)?;
        let mut chain = vec![step];
        while step.change.tree != self.end {
            step = self.first_steps.get(&step.change.tree)?;
            chain.push(step);
        }
        Some(chain)
    }
}
