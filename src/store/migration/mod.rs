//! Moves a store of format 1 into the log. Nothing else knows the old files.
//!
//! Their facts are appended in one piece, leaving out those that the log has. Only then do the
//! files move to `format-1/`. So a run that is killed at any point can simply be repeated.

mod format_1;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::hook_flags::SeenFlags;
use super::log::{Fact, Log};
use super::queue::{News, Waiting};
use super::{FOLDER, Store, file};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::{self, FindingId, TreeId};
use crate::config::Layer;
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::masked::Masked;
use crate::record::{Dispute, Ending, Extent, Record, ReviewedChange, Rewrite, Subject};
use crate::verdict::{Decision, Finding, Verdict};
use format_1::{
    OldCycle, OldEntries, OldLedger, OldQueue, OldRecord, OldRewrites, OldState, nanos_after,
    old_ruling,
};

const RECORD_TIME: &str = "%Y%m%dT%H%M%S%.6fZ";

/// All the old files of a clone.
#[derive(Default)]
struct OldStore {
    /// Oldest first, each with its time and its file's name.
    records: Vec<(Timestamp, String, OldRecord)>,
    ledgers: Vec<OldLedger>,
    /// Each with its worktree's folder.
    states: Vec<(PathBuf, OldState)>,
    queues: Vec<OldQueue>,
    rewrites: Vec<OldRewrites>,
    /// In the order in which they are to be moved away. The ledgers have the last word on what is
    /// dismissed, so no record may outlast them.
    files: Vec<(PathBuf, String)>,
}

pub(super) fn migrate(store: &Store, repo: Option<&Repo>) -> Result<()> {
    let state = store.dir.join("state.json");
    if let Some(version) = version_of(&state).filter(|version| *version > 1) {
        return Err(file::from_newer_version(&state, version));
    }
    if !has_old_files(store) {
        return Ok(());
    }
    let mut writer = store.log_writer()?;
    let old = OldStore::read(store)?;
    let mut facts = old.reviews(&writer.log, repo)?;
    facts.extend(old.disputes(&writer.log));
    if let Some(repo) = repo {
        facts.extend(old.rewrites(&writer.log, repo)?);
    }
    writer.append(facts)?;
    old.keep_the_rest(store)?;
    for (folder, name) in &old.files {
        let target = folder.join("format-1").join(name);
        files::create_private_dir(target.parent().unwrap_or(folder))?;
        fs_err::rename(folder.join(name), target)?;
    }
    for (folder, name) in &old.files {
        if let Some((subfolder, _)) = name.split_once('/') {
            // This fails, as it should, where the Python hook's files are left.
            let _ = fs::remove_dir(folder.join(subfolder));
        }
    }
    Ok(())
}

/// Each review of format 1 wrote a state, and that file is the last to be moved away.
fn has_old_files(store: &Store) -> bool {
    let has_state = |folder: &Path| read_old::<OldState>(&folder.join("state.json")).is_some();
    let has_files = |name: &str| {
        let folder = store.shared.join(name);
        let mut names = file::names_in(&folder).into_iter();
        names.any(|name| read_old::<Versioned>(&folder.join(name)).is_some())
    };
    has_state(&store.dir)
        || has_state(&store.shared)
        || has_files("ledgers")
        || has_files("waiting")
        || (!store.log_path().exists() && has_files("reviews"))
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

fn version_of(path: &Path) -> Option<u32> {
    let Versioned { version } = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    Some(version)
}

/// `None` for a file that is torn, or that the Python hook wrote.
fn read_old<T: DeserializeOwned>(path: &Path) -> Option<T> {
    if version_of(path)? != 1 {
        return None;
    }
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

impl OldStore {
    fn read(store: &Store) -> Result<Self> {
        let mut folders = vec![store.shared.clone()];
        let worktrees = store.shared.with_file_name("worktrees");
        for name in file::names_in(&worktrees) {
            folders.push(worktrees.join(name).join(FOLDER));
        }
        if !folders.contains(&store.dir) {
            folders.push(store.dir.clone());
        }

        let mut old = Self::default();
        for folder in &folders {
            for (name, record) in old.take_all::<OldRecord>(folder, "reviews") {
                let time = name.split('-').next().unwrap_or_default();
                let time = jiff::civil::DateTime::strptime(RECORD_TIME, time);
                if let Ok(time) = time.and_then(|time| jiff::tz::TimeZone::UTC.to_timestamp(time)) {
                    old.records.push((time, name, record));
                }
            }
        }
        old.records.sort_by_key(|(time, ..)| *time);
        let rewrites = old.take(&store.shared, "rewrites.json");
        old.rewrites.extend(rewrites);
        let queues = old.take_all(&store.shared, "waiting");
        old.queues = queues.into_iter().map(|(_, queue)| queue).collect();
        let ledgers = old.take_all(&store.shared, "ledgers");
        old.ledgers = ledgers.into_iter().map(|(_, ledger)| ledger).collect();
        for folder in folders.into_iter().rev() {
            if let Some(state) = old.take(&folder, "state.json") {
                old.states.push((folder, state));
            }
        }
        Ok(old)
    }

    /// Reads a file, and notes it as one to move away, even if only its version can be read.
    fn take<T: DeserializeOwned>(&mut self, folder: &Path, name: &str) -> Option<T> {
        read_old::<Versioned>(&folder.join(name))?;
        self.files.push((folder.into(), name.into()));
        read_old(&folder.join(name))
    }

    fn take_all<T: DeserializeOwned>(
        &mut self,
        folder: &Path,
        subfolder: &str,
    ) -> Vec<(String, T)> {
        let mut all = Vec::new();
        for name in file::names_in(&folder.join(subfolder)) {
            if let Some(content) = self.take(folder, &format!("{subfolder}/{name}")) {
                all.push((name, content));
            }
        }
        all
    }

    fn cycles(&self) -> impl Iterator<Item = &OldCycle> {
        self.states.iter().flat_map(|(_, state)| &state.cycles)
    }

    fn reviews(&self, log: &Log, repo: Option<&Repo>) -> Result<Vec<Fact>> {
        let mut records: Vec<Record> = Vec::new();
        let mut forgotten = Vec::new();
        for (time, name, old) in &self.records {
            // A record that was put together from others says nothing of its own.
            if old.step.combined_from > 0 {
                continue;
            }
            let mut record = old.converted(*time, self.arguments_of(name, old));
            if record.subject.is_overlay() {
                record
                    .change
                    .set_paths(old.entries.all().filter_map(|it| it.finding.file.clone()));
            }
            link_to_earlier(&mut record, old, &records);
            let was_reviewed = old.effort.model.is_some() || old.by_person;
            if old.key.is_none() && was_reviewed && old.gaps.failure.is_none() {
                record.extent = Extent::Whole;
                forgotten.push(*time);
            }
            records.push(record);
        }
        records.extend(self.reviews_for_orphans(&records));
        records.retain(|record| log.review(record.time).is_none());
        forgotten.retain(|time| !log.is_forgotten(*time));
        if let Some(repo) = repo {
            add_what_git_knows(repo, &mut records)?;
        }
        let mut facts = Vec::new();
        if !forgotten.is_empty() {
            facts.push(Fact::Reset(forgotten));
        }
        facts.extend(records.into_iter().map(Box::new).map(Fact::Review));
        Ok(facts)
    }

    fn arguments_of(&self, name: &str, old: &OldRecord) -> Layer {
        if let Some(cycle) = self.cycles().find(|it| it.record.as_deref() == Some(name)) {
            return cycle.arguments.clone();
        }
        let mut ledgers = self.ledgers.iter();
        let ledger = ledgers.find(|ledger| old.step.branch.as_ref() == Some(&ledger.name));
        ledger.map(|it| it.arguments.clone()).unwrap_or_default()
    }

    /// A partial review for each open finding whose own record is gone.
    fn reviews_for_orphans(&self, records: &[Record]) -> Vec<Record> {
        let mut known: HashSet<&FindingId> = HashSet::new();
        known.extend(records.iter().flat_map(Record::findings).map(|it| &it.id));
        let mut orphans = Vec::new();
        for entry in self.ledgers.iter().flat_map(|ledger| &ledger.entries.open) {
            let is_new = known.insert(&entry.finding.id);
            if !is_new {
                continue;
            }
            let life = &entry.life;
            let findings = vec![entry.placed(&life.tree)];
            let change = ReviewedChange {
                base: life.base.clone(),
                onto: life.base.clone(),
                tree: life.tree.clone(),
                ..ReviewedChange::default()
            };
            let time = nanos_after(life.time(), 1 + orphans.len());
            orphans.push(Record {
                verdict: Some(Verdict::new(Decision::NoGo, Masked::default(), findings)),
                ..Record::partial(time, Subject::Push, change)
            });
        }
        orphans
    }

    fn disputes(&self, log: &Log) -> Vec<Fact> {
        // The newest word on a finding comes first, and is the one that counts.
        let mut lists: Vec<(&OldEntries, Option<&TreeId>)> = Vec::new();
        lists.extend(self.ledgers.iter().map(|ledger| (&ledger.entries, None)));
        lists.extend(
            self.cycles()
                .map(|cycle| (&cycle.entries, Some(&cycle.tree))),
        );
        let has_current_word = lists.len();
        for (_, _, record) in self.records.iter().rev() {
            lists.push((&record.entries, Some(&record.tree)));
        }

        let mut settled: HashSet<&FindingId> = HashSet::new();
        let mut disputes: Vec<Dispute> = log.disputes().to_vec();
        for (position, (entries, tree)) in lists.into_iter().enumerate() {
            for entry in entries.all() {
                let is_first_word = settled.insert(&entry.finding.id);
                if !is_first_word && position >= has_current_word {
                    continue;
                }
                let mut finding = entry.placed(tree.unwrap_or(&entry.life.tree));
                if self.is_other_finding_open(&finding) {
                    let digest = ids::digest([&*finding.id, "dismissed"]);
                    finding.id = FindingId::new(ids::short(&digest, 6));
                }
                for statement in entry.statements() {
                    let is_known = disputes.iter().any(|known| {
                        let said = &known.statement;
                        known.finding.id == finding.id
                            && (said.act, &said.text) == (statement.act, &statement.text)
                    });
                    if !is_known {
                        disputes.push(Dispute::new(finding.clone(), statement));
                    }
                }
            }
        }
        let new = disputes.into_iter().skip(log.disputes().len());
        new.map(Box::new).map(Fact::Dispute).collect()
    }

    /// An id used to be unique only on its branch, so it can stand for other code on another.
    fn is_other_finding_open(&self, finding: &Finding) -> bool {
        let mut open = self.ledgers.iter().flat_map(|ledger| &ledger.entries.open);
        open.any(|it| it.finding.id == finding.id && it.finding.quote != finding.quote)
    }

    fn rewrites(&self, log: &Log, repo: &Repo) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        for pair in self.rewrites.iter().flat_map(|file| &file.rewrites) {
            if log.rewrites_to(&pair.new).is_empty()
                && let (Some(old), Some(new)) = (repo.commit(&pair.old)?, repo.commit(&pair.new)?)
                && let Ok(rewrite) = Rewrite::of(repo, &new, &[old])
            {
                facts.push(Fact::Rewrite(rewrite));
            }
        }
        Ok(facts)
    }

    /// The waiting commits, the hook's flags and the models' windows. The sessions are left behind,
    /// since those of another version are never resumed.
    fn keep_the_rest(&self, store: &Store) -> Result<()> {
        store.update_queue(|queue| {
            let time = Timestamp::now();
            for old in &self.queues {
                for waiting in &old.waiting {
                    queue.waiting.retain(|other| other.tree != waiting.tree);
                    queue.waiting.push(Waiting {
                        base: None,
                        tree: waiting.tree.clone(),
                        time,
                        arguments: waiting.arguments.clone(),
                        excluded: Vec::new(),
                        branch: store.branch.clone(),
                        failure: old.failure.clone(),
                    });
                }
            }
            for ledger in &self.ledgers {
                for finding in ledger.unannounced.iter().cloned() {
                    let branch = ledger.name.clone();
                    queue.news.push(News {
                        finding,
                        time,
                        branch,
                    });
                }
            }
        })?;
        for (folder, state) in &self.states {
            if state.hook_flags != Layer::default() {
                store.note_hook_flags(SeenFlags {
                    setup: state.hook_setup.clone().unwrap_or_default(),
                    flags: state.hook_flags.clone(),
                })?;
            }
            Store::at(folder.clone())
                .update_state(|new| new.windows.extend(state.windows.clone()))?;
        }
        Ok(())
    }
}

/// Makes a review the later round of the one before it on the same base. One that passed the same
/// content had the last word on that round's findings.
fn link_to_earlier(record: &mut Record, old: &OldRecord, earlier: &[Record]) {
    let Some(last) = earlier
        .iter()
        .rfind(|it| it.change.base == record.change.base)
    else {
        return;
    };
    if record.effort.round > last.effort.round {
        record.earlier_round = Some(last.time);
    }
    if last.change.tree != record.change.tree || old.status != "approved" {
        return;
    }
    for finding in last.findings() {
        if old.entries.all().all(|it| it.finding.id != finding.id) {
            record
                .rulings
                .push(old_ruling(finding.clone(), Ending::Withdrawn));
        }
    }
}

/// The old records have neither the changed files' names nor the change's growth.
fn add_what_git_knows(repo: &Repo, records: &mut [Record]) -> Result<()> {
    let mut known = Vec::new();
    let mut ends = Vec::new();
    for change in records.iter_mut().map(|record| &mut record.change) {
        if repo.has_object(&change.base)? && repo.has_object(&change.tree)? {
            ends.push((change.base.clone(), change.tree.clone()));
            known.push(change);
        }
    }
    let differences = repo.compare_each(&ends, Renames::Ignore)?;
    let growths = repo.growths(&differences)?;
    for ((change, differences), growth) in known.into_iter().zip(differences).zip(growths) {
        let files = differences
            .iter()
            .flat_map(|(old, new)| old.iter().chain(new));
        change.set_paths(files.map(|file| Masked::line(&file.path)));
        change.growth = growth;
    }
    Ok(())
}
