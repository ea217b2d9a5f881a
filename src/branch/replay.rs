//! Works out from the steps behind some commits what is open in them, and brings a ledger in line
//! with that. Nothing here reads or writes anything.

use std::collections::HashSet;

use crate::base::ids::TreeId;
use crate::coverage::Steps;
use crate::coverage::commits::{CoverKind, Covers};
use crate::git::objects::Commit;
use crate::ledger::{FindingState, Ledger, LedgerEntry};
use crate::record::Record;

/// The steps behind some commits, and the ledger that they alone would have left.
pub(crate) struct Replay<'s> {
    /// In the order of the commits. A step that covers two of them is here twice.
    pub steps: Vec<&'s Record>,
    pub ledger: Ledger,
    trees: HashSet<&'s TreeId>,
}

impl<'s> Replay<'s> {
    /// The order is that of the commits and not of the clock, since a commit can bring back a
    /// change that was reviewed, and then fixed, long before.
    pub(crate) fn of(commits: &'s [Commit], steps: &'s Steps, covers: &Covers<'s>) -> Self {
        let mut replay = Self {
            steps: Vec::new(),
            ledger: Ledger::default(),
            trees: HashSet::new(),
        };
        for commit in commits {
            replay.trees.insert(&commit.tree);
            for step in steps_behind(commit, steps, covers) {
                replay.add(step);
            }
        }
        replay
    }

    fn add(&mut self, step: &'s Record) {
        self.steps.push(step);
        let judgement = &step.judgement;
        for finding in judgement.standing() {
            // A record from before there were ledgers has no entry for its findings.
            let blocks = judgement.blocks(finding);
            self.ledger.put(LedgerEntry::open(
                finding.clone(),
                blocks,
                step.sighting(finding),
            ));
        }
        for entry in &judgement.history {
            self.ledger.put(entry.clone());
        }
        // A person who approves has read the findings that still stand, and let them pass.
        if judgement.by_person && judgement.status.passes() {
            self.ledger
                .retain(|entry| !entry.is_open() || judgement.entry(&entry.finding.id).is_none());
        }
    }

    /// What the user decided stays as it is. Whether a finding is fixed depends on the steps.
    pub(crate) fn correct(&self, ledger: &mut Ledger) {
        for replayed in self.ledger.entries() {
            match ledger.get(&replayed.finding.id) {
                Some(own) if !self.knows_better(own, replayed) => {}
                _ => ledger.put(replayed.clone()),
            }
        }
    }

    fn knows_better(&self, own: &LedgerEntry, replayed: &LedgerEntry) -> bool {
        match (&own.state, &replayed.state) {
            // The step that fixed it is not behind these commits.
            (FindingState::Fixed, FindingState::Open) => true,
            // It was last seen in other code, whose wording of the faulty line may differ.
            (FindingState::Open, FindingState::Open) => !self.trees.contains(&own.seen.tree),
            (FindingState::Open, FindingState::Fixed | FindingState::Withdrawn) => {
                let seen = &own.seen;
                let was_replayed = self
                    .steps
                    .iter()
                    .any(|step| step.change.base == seen.base && step.change.tree == seen.tree);
                was_replayed || seen.time <= replayed.seen.time
            }
            _ => false,
        }
    }
}

/// The steps that cover a commit, and any others that end in its tree, as a range's review does.
fn steps_behind<'s>(commit: &Commit, steps: &'s Steps, covers: &Covers<'s>) -> Vec<&'s Record> {
    let mut behind = Vec::new();
    if let Some(cover) = covers.get(&commit.id) {
        // A run's steps speak of its last commit. In a rewritten run, that has another id.
        let ends_later = matches!(&cover.kind, CoverKind::Run { last, .. } if *last != commit.id);
        if !ends_later || cover.rewritten_from.is_some() {
            behind.extend(&cover.steps);
        }
    }
    let covered_at = behind.last().map(|step: &&Record| step.time);
    let mut others: Vec<&Record> = steps.ending_in(&commit.tree).collect();
    others.retain(|other| !behind.iter().any(|step| std::ptr::eq(*step, *other)));
    others.sort_by_key(|other| other.time);
    let newer = others.split_off(others.partition_point(|other| Some(other.time) < covered_at));
    [others, behind, newer].concat()
}
