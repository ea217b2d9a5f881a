//! `log.jsonl`: every fact that this clone knows, one on each line.
//!
//! A line is a short heading, and for the larger facts a tab and then the fact itself. A command
//! reads all the headings, and only those facts that it needs. Lines are only ever appended, so a
//! line that is torn or damaged costs that one fact.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, file};
use crate::base::error::Result;
use crate::base::files::{self, Lock};
use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::record::{Dispute, Record, Rewrite, Version};
use crate::verdict::Finding;

/// The log keeps this many reviews of git's trees, and as many rewrites.
const KEPT: usize = 5000;
/// And this many reviews of patches and edits, so that those never push out the others.
const KEPT_OVERLAYS: usize = 200;
/// Pruning writes the whole file again, so it waits until this many lines can go.
const PRUNED_AT_ONCE: usize = 500;

pub(crate) enum Fact {
    Review(Box<Record>),
    Dispute(Box<Dispute>),
    Rewrite(Rewrite),
    /// `reset` has had these reviews forgotten.
    Reset(Vec<Timestamp>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Heading {
    Version(u32),
    Review(ReviewHeading),
    Dispute(Timestamp),
    Rewrite(Rewrite),
    Reset(Vec<Timestamp>),
}

/// What it takes to find a review.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReviewHeading {
    pub time: Timestamp,
    pub base: TreeId,
    pub onto: TreeId,
    pub tree: TreeId,
    pub growth: u64,
    /// It is a whole review of the change from `base` to `tree`, which is no merge's resolution.
    pub is_whole: bool,
    is_overlay: bool,
    findings: Vec<FindingId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    through: Vec<CommitId>,
}

impl ReviewHeading {
    pub(crate) fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }
}

struct LoggedReview {
    heading: ReviewHeading,
    line: Range<usize>,
    record: OnceCell<Option<Arc<Record>>>,
}

#[derive(Default)]
pub(crate) struct Log {
    bytes: Vec<u8>,
    reviews: Vec<LoggedReview>,
    by_time: HashMap<Timestamp, usize>,
    by_tree: HashMap<TreeId, Vec<usize>>,
    by_inner_commit: HashMap<CommitId, Vec<Timestamp>>,
    forgotten: HashSet<Timestamp>,
    rewrites: Vec<(Rewrite, Range<usize>)>,
    by_new_commit: HashMap<CommitId, Vec<usize>>,
    dispute_lines: Vec<Range<usize>>,
    disputes: OnceCell<Vec<Dispute>>,
    ignores_notes: bool,
    latest: Timestamp,
    version: u32,
}

/// The right to add to the log, with the log as it is now.
pub(crate) struct LogWriter {
    pub log: Log,
    path: PathBuf,
    _lock: Lock,
}

impl Store {
    pub(crate) fn log(&self) -> Result<Log> {
        let path = self.log_path();
        let bytes = match fs_err::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let mut log = Log {
            bytes,
            ..Log::default()
        };
        log.read_headings_from(0);
        file::refuse_newer(&path, log.version)?;
        Ok(log)
    }

    /// All worktrees share the lock, so be quick.
    pub(crate) fn log_writer(&self) -> Result<LogWriter> {
        let lock = Lock::wait(&self.shared_lock_file("log"))?;
        Ok(LogWriter {
            log: self.log()?,
            path: self.log_path(),
            _lock: lock,
        })
    }

    pub(super) fn log_path(&self) -> PathBuf {
        self.shared.join("log.jsonl")
    }
}

impl Log {
    fn read_headings_from(&mut self, mut start: usize) {
        let bytes = std::mem::take(&mut self.bytes);
        let offset = start;
        for end in memchr::memchr_iter(b'\n', &bytes[offset..]) {
            let line = start..offset + end + 1;
            start = line.end;
            let (heading, _) = split_line(&bytes[line.clone()]);
            if let Ok(heading) = serde_json::from_slice(heading) {
                self.take_in(heading, line);
            }
        }
        self.bytes = bytes;
    }

    fn take_in(&mut self, heading: Heading, line: Range<usize>) {
        match heading {
            Heading::Version(version) => self.version = self.version.max(version),
            Heading::Review(heading) => {
                let position = self.reviews.len();
                self.latest = self.latest.max(heading.time);
                self.by_time.insert(heading.time, position);
                let same_tree = self.by_tree.entry(heading.tree.clone()).or_default();
                same_tree.push(position);
                for commit in &heading.through {
                    let same_commit = self.by_inner_commit.entry(commit.clone());
                    same_commit.or_default().push(heading.time);
                }
                self.reviews.push(LoggedReview {
                    heading,
                    line,
                    record: OnceCell::new(),
                });
            }
            Heading::Dispute(time) => {
                self.latest = self.latest.max(time);
                self.dispute_lines.push(line);
                self.disputes.take();
            }
            Heading::Rewrite(rewrite) => {
                let same_commit = self.by_new_commit.entry(rewrite.new.commit.clone());
                same_commit.or_default().push(self.rewrites.len());
                self.rewrites.push((rewrite, line));
            }
            Heading::Reset(reviews) => self.forgotten.extend(reviews),
        }
    }

    fn fact_on<T: DeserializeOwned>(&self, line: &Range<usize>) -> Option<T> {
        serde_json::from_slice(split_line(&self.bytes[line.clone()]).1).ok()
    }

    /// Leaves out what teammates' notes have said, for a review that takes nobody's word.
    pub(crate) fn ignore_notes(&mut self) {
        self.ignores_notes = true;
        self.disputes.take();
    }

    /// The reviews that no `reset` has had forgotten, oldest first.
    pub(crate) fn headings(&self) -> impl DoubleEndedIterator<Item = &ReviewHeading> {
        let headings = self.reviews.iter().map(|review| &review.heading);
        headings.filter(|heading| !self.is_forgotten(heading.time))
    }

    pub(crate) fn is_forgotten(&self, review: Timestamp) -> bool {
        self.forgotten.contains(&review)
    }

    /// `None` if it was pruned, or its line is damaged.
    pub(crate) fn review(&self, time: Timestamp) -> Option<Arc<Record>> {
        let review = &self.reviews[*self.by_time.get(&time)?];
        let read = || self.fact_on(&review.line).map(Arc::new);
        review.record.get_or_init(read).clone()
    }

    /// The reviews that read this tree, oldest first.
    pub(crate) fn reviews_of(&self, tree: &TreeId) -> Vec<Arc<Record>> {
        let mut records = self.reviews_ever_of(tree);
        records.retain(|record| !self.is_forgotten(record.time));
        records
    }

    /// The same, with those that were forgotten.
    pub(crate) fn reviews_ever_of(&self, tree: &TreeId) -> Vec<Arc<Record>> {
        let mut records = Vec::new();
        for &position in self.by_tree.get(tree).into_iter().flatten() {
            records.extend(self.review(self.reviews[position].heading.time));
        }
        records.sort_by_key(|record| record.time);
        records
    }

    /// The reviews that read this commit together with later ones.
    pub(crate) fn reviews_through(&self, commit: &CommitId) -> Vec<Arc<Record>> {
        let times = self.by_inner_commit.get(commit).into_iter().flatten();
        let kept = times.filter(|&&time| !self.is_forgotten(time));
        kept.filter_map(|&time| self.review(time)).collect()
    }

    /// The rounds that came before a review, oldest first.
    pub(crate) fn rounds_before(&self, record: &Record) -> Vec<Arc<Record>> {
        let mut rounds = Vec::new();
        let (mut later, mut next) = (record.time, record.earlier_round);
        while let Some(round) = next.and_then(|time| self.review(time))
            && round.time < later
        {
            (later, next) = (round.time, round.earlier_round);
            rounds.push(round);
        }
        rounds.reverse();
        rounds
    }

    pub(crate) fn has_findings(&self) -> bool {
        self.headings().any(ReviewHeading::has_findings)
    }

    pub(crate) fn has_raised(&self, id: &FindingId) -> bool {
        self.reviews
            .iter()
            .any(|review| review.heading.findings.contains(id))
    }

    /// The id of every finding that was ever raised or disputed here.
    pub(crate) fn finding_ids(&self) -> HashSet<&FindingId> {
        let mut ids = HashSet::new();
        for review in &self.reviews {
            ids.extend(&review.heading.findings);
        }
        ids.extend(self.disputes().iter().map(|dispute| &dispute.finding.id));
        ids
    }

    /// A finding as it was last reported.
    pub(crate) fn finding(&self, id: &FindingId) -> Option<Finding> {
        for review in self.reviews.iter().rev() {
            if review.heading.findings.contains(id)
                && let Some(record) = self.review(review.heading.time)
            {
                return record.findings().iter().find(|it| it.id == *id).cloned();
            }
        }
        let mut disputed = self.disputes().iter().map(|dispute| &dispute.finding);
        disputed.rfind(|finding| finding.id == *id).cloned()
    }

    pub(crate) fn disputes(&self) -> &[Dispute] {
        self.disputes.get_or_init(|| {
            let lines = self.dispute_lines.iter();
            let mut disputes: Vec<Dispute> = lines.filter_map(|line| self.fact_on(line)).collect();
            disputes.retain(|dispute| !(dispute.is_from_note && self.ignores_notes));
            disputes
        })
    }

    /// Oldest first.
    pub(crate) fn rewrites(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().map(|(rewrite, _)| rewrite)
    }

    /// All that git has said of how it made this commit, oldest first.
    pub(crate) fn rewrites_to(&self, commit: &CommitId) -> Vec<&Rewrite> {
        let positions = self.by_new_commit.get(commit).into_iter().flatten();
        positions.map(|&at| &self.rewrites[at].0).collect()
    }

    /// The commits that git made this one from, and those that it made them from.
    pub(crate) fn former_versions(&self, commit: &CommitId) -> Vec<Version> {
        let mut versions: Vec<&Version> = Vec::new();
        let (mut next, mut visited) = (Some(commit), 0);
        while let Some(commit) = next {
            for old in self.rewrites_to(commit).into_iter().flat_map(|it| &it.old) {
                if !versions.contains(&old) {
                    versions.push(old);
                }
            }
            next = versions.get(visited).map(|version| &version.commit);
            visited += 1;
        }
        versions.into_iter().cloned().collect()
    }

    /// It differs after each new fact.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The lines of the oldest reviews and rewrites that are past the limits. Disputes are kept.
    fn surplus_lines(&self) -> Vec<Range<usize>> {
        let (mut overlays, mut reviews) = (Vec::new(), Vec::new());
        for review in &self.reviews {
            if review.heading.is_overlay {
                overlays.push(review.line.clone());
            } else {
                reviews.push(review.line.clone());
            }
        }
        let rewrites = self.rewrites.iter().map(|(_, line)| line.clone()).collect();
        let mut surplus = Vec::new();
        for (mut lines, kept) in [(overlays, KEPT_OVERLAYS), (reviews, KEPT), (rewrites, KEPT)] {
            lines.truncate(lines.len().saturating_sub(kept));
            surplus.extend(lines);
        }
        surplus.sort_by_key(|line| line.start);
        surplus
    }
}

impl LogWriter {
    /// The time for a new fact. It is later than every other, whatever the clock has done.
    pub(crate) fn next_time(&mut self) -> Timestamp {
        let tick = SignedDuration::from_micros(1);
        let after_latest = self.log.latest.checked_add(tick).unwrap_or(Timestamp::MAX);
        self.log.latest = Timestamp::now().max(after_latest);
        self.log.latest
    }

    /// Writes the facts in one piece.
    pub(crate) fn append(&mut self, facts: Vec<Fact>) -> Result<()> {
        if facts.is_empty() {
            return Ok(());
        }
        let mut text = String::new();
        if self.log.bytes.is_empty() {
            text += &format!("{}\n", to_json(&Heading::Version(file::FORMAT_VERSION)));
            files::write_atomic(&self.path, "")?;
        } else if !self.log.bytes.ends_with(b"\n") {
            // A killed process has left half a line.
            text += "\n";
        }
        for fact in facts {
            text += &line_of(fact);
        }
        let mut file = fs_err::OpenOptions::new().append(true).open(&self.path)?;
        file.write_all(text.as_bytes())?;

        let start = self.log.bytes.len();
        self.log.bytes.extend(text.bytes());
        self.log.read_headings_from(start);
        Ok(())
    }

    /// Ends the writing, and gives the log with the new facts in it.
    pub(crate) fn finish(self) -> Result<Log> {
        let surplus = self.log.surplus_lines();
        if surplus.len() >= PRUNED_AT_ONCE {
            let (mut kept, mut start) = (Vec::new(), 0);
            for line in surplus {
                kept.extend(&self.log.bytes[start..line.start]);
                start = line.end;
            }
            kept.extend(&self.log.bytes[start..]);
            files::write_atomic(&self.path, kept)?;
        }
        Ok(self.log)
    }
}

fn line_of(fact: Fact) -> String {
    match fact {
        Fact::Review(record) => {
            let change = &record.change;
            let heading = Heading::Review(ReviewHeading {
                time: record.time,
                base: change.base.clone(),
                onto: change.onto.clone(),
                tree: change.tree.clone(),
                growth: change.growth,
                is_whole: record.is_whole() && change.merged.is_empty(),
                is_overlay: record.subject.is_overlay(),
                findings: record.findings().iter().map(|it| it.id.clone()).collect(),
                through: change.through.clone(),
            });
            format!("{}\t{}\n", to_json(&heading), to_json(&record))
        }
        Fact::Dispute(dispute) => {
            let heading = Heading::Dispute(dispute.statement.time);
            format!("{}\t{}\n", to_json(&heading), to_json(&dispute))
        }
        Fact::Rewrite(rewrite) => format!("{}\n", to_json(&Heading::Rewrite(rewrite))),
        Fact::Reset(reviews) => format!("{}\n", to_json(&Heading::Reset(reviews))),
    }
}

/// JSON spells out every tab and line break within it, so it cannot be taken for more than it is.
fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a fact is plain data")
}

/// The heading, and the fact after it.
fn split_line(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(memchr::memchr(b'\t', line).unwrap_or(line.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that cannot be read is passed over in silence, so each is asked for here.
    #[test]
    fn every_fact_in_the_frozen_log_can_be_read() {
        let frozen = include_bytes!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/fixtures/format-2-every-fact/log.jsonl"
        ));
        let mut log = Log {
            bytes: frozen.to_vec(),
            ..Log::default()
        };
        log.read_headings_from(0);
        let reviews = log.reviews.iter().map(|it| log.review(it.heading.time));
        assert_eq!(reviews.flatten().count(), 4);
        assert_eq!(log.headings().count(), 3, "one was reset");
        assert_eq!(log.disputes()[0].statement.text, "It is meant.");
        assert_eq!(log.rewrites().count(), 1);
    }
}
