//! What the reviews of a range cost, and what they caught.
//!
//! A finding or a round can be in several notes, after an amend or in a run. It counts once, for
//! the oldest commit that tells of it.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::history::NotedCommit;
use super::note::Note;
use super::text;
use crate::account::FindingState;
use crate::base::ids::{self, CommitId};
use crate::masked::Masked;
use crate::verdict::{Author, Finding, Severity};

const LATEST_CATCHES: usize = 5;

#[derive(Default, Serialize)]
pub(crate) struct Stats {
    pub commits: usize,
    /// The commits that pass an audit.
    pub reviewed: usize,
    #[serde(flatten)]
    pub findings: FindingCounts,
    /// In US dollars.
    pub cost: f64,
    /// Of the wait for one commit's review, with all its rounds.
    pub median_seconds: Option<f64>,
    pub by_severity: BTreeMap<Severity, FindingCounts>,
    pub by_model: BTreeMap<Masked, ModelStats>,
    /// Newest first.
    pub latest_catches: Vec<Catch>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct FindingCounts {
    /// They were fixed.
    pub caught: usize,
    pub dismissed: usize,
    pub withdrawn: usize,
}

#[derive(Default, Serialize)]
pub(crate) struct ModelStats {
    pub rounds: usize,
    pub cost: f64,
    #[serde(flatten)]
    pub findings: FindingCounts,
}

#[derive(Serialize)]
pub(crate) struct Catch {
    /// The commit that has the fix.
    pub commit: CommitId,
    pub severity: Severity,
    pub description: Masked,
}

impl FindingCounts {
    fn add(&mut self, state: FindingState) {
        match state {
            FindingState::Fixed => self.caught += 1,
            FindingState::Dismissed => self.dismissed += 1,
            FindingState::Withdrawn => self.withdrawn += 1,
            FindingState::Open | FindingState::Overruled => {}
        }
    }
}

/// The sums so far. They borrow from the notes, so that only what is shown needs to be masked.
#[derive(Default)]
struct Sums<'n> {
    stats: Stats,
    known_findings: HashSet<(FindingState, &'n str, &'n str)>,
    known_rounds: HashSet<&'n str>,
    waits: Vec<f64>,
    by_model: BTreeMap<&'n str, ModelStats>,
    catches: Vec<(&'n CommitId, &'n Finding)>,
}

/// `commits` come newest first.
pub(crate) fn stats(commits: &[NotedCommit]) -> Stats {
    let mut sums = Sums::default();
    for commit in commits.iter().rev() {
        sums.stats.commits += 1;
        sums.stats.reviewed += usize::from(commit.status.is_fine());
        for note in &commit.notes {
            sums.add_rounds(note);
            sums.add_findings(&commit.id, note);
        }
    }
    sums.finish()
}

impl<'n> Sums<'n> {
    fn add_rounds(&mut self, note: &'n Note) {
        let mut wait = None;
        for round in note.expenses() {
            // No real round comes near this bound, which keeps any sum of them a finite number.
            let is_sane = [round.cost, round.seconds]
                .iter()
                .all(|it| (0.0..1e9).contains(it));
            if !is_sane || !self.known_rounds.insert(&round.id) {
                continue;
            }
            wait = Some(wait.unwrap_or(0.0) + round.seconds);
            self.stats.cost += round.cost;
            let model = self.by_model.entry(&round.model).or_default();
            model.rounds += 1;
            model.cost += round.cost;
        }
        self.waits.extend(wait);
    }

    fn add_findings(&mut self, commit: &'n CommitId, note: &'n Note) {
        for thread in note.threads() {
            let (finding, state) = (&thread.finding, thread.state());
            // A fault that comes back keeps its id, and the tree tells its two fixes apart.
            let tree = thread
                .closed
                .as_ref()
                .map_or("", |(_, tree)| ids::short(tree, 10));
            let is_settled = !matches!(state, FindingState::Open | FindingState::Overruled);
            if !is_settled || !self.known_findings.insert((state, &finding.id, tree)) {
                continue;
            }
            self.stats.findings.add(state);
            self.stats
                .by_severity
                .entry(finding.severity)
                .or_default()
                .add(state);
            if let (Some(model), Author::Model) = (&note.now.account.effort.model, finding.author) {
                self.by_model.entry(model).or_default().findings.add(state);
            }
            if state == FindingState::Fixed {
                self.catches.push((commit, finding));
            }
        }
    }

    fn finish(self) -> Stats {
        let mut stats = self.stats;
        stats.cost = rounded(stats.cost);
        stats.median_seconds = median(self.waits).map(rounded);
        for severity in [Severity::Critical, Severity::Major, Severity::Minor] {
            stats.by_severity.entry(severity).or_default();
        }
        for (name, mut model) in self.by_model {
            model.cost = rounded(model.cost);
            stats.by_model.insert(Masked::line(name), model);
        }
        for (commit, finding) in self.catches.into_iter().rev().take(LATEST_CATCHES) {
            stats.latest_catches.push(Catch {
                commit: commit.clone(),
                severity: finding.severity,
                description: text::with_place(finding),
            });
        }
        stats
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    let lower = values[(values.len() - 1) / 2];
    Some(f64::midpoint(lower, *upper))
}

/// Notes give six decimals, and a sum should not show more.
fn rounded(sum: f64) -> f64 {
    (sum * 1e6).round() / 1e6
}
