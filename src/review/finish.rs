//! Ends a review: applies its result to the ledger, builds the record, and stores both.

use jiff::Timestamp;

use super::apply::{ChangeFacts, RoundResult, apply};
use super::identity::Identity;
use super::prepare::{Prepared, window_name};
use super::{Outcome, Review, Trigger, cycle, weakened};
use crate::base::error::Result;
use crate::change::ChangeSource;
use crate::coverage;
use crate::diff::{FileDiff, Unreviewed};
use crate::masked;
use crate::masked::Masked;
use crate::record::{
    Effort, Gaps, Judgement, Provenance, Record, ReviewStatus, ReviewedChange, Scope,
};
use crate::store::branches::BranchState;
use crate::store::state::Cycle;
use crate::verdict::Finding;

/// A result, and all else that is to be stored with it.
pub struct Conclusion {
    pub result: RoundResult,
    pub cycle: Cycle,
    /// The key under which the verdict may be repeated.
    pub key: Option<String>,
    pub effort: Effort,
    /// Why pi failed, on all of the change or on a part.
    pub failure: Option<Masked>,
    /// The model's window, if this run learned it.
    pub window: Option<usize>,
    /// The earlier review that this one repeats.
    pub earlier: Option<Record>,
    pub awaits_person: bool,
}

impl Conclusion {
    pub fn new(result: RoundResult, cycle: Cycle) -> Self {
        Self {
            result,
            cycle,
            key: None,
            effort: Effort::default(),
            failure: None,
            window: None,
            earlier: None,
            awaits_person: false,
        }
    }

    pub fn known(earlier: Record, mut cycle: Cycle) -> Self {
        if earlier.provenance.combined_from == 0 {
            cycle.round = cycle.round.max(earlier.effort.round);
        }
        let result = RoundResult::Earlier(earlier.judgement.clone());
        Self {
            key: earlier.provenance.key.clone(),
            effort: earlier.effort.clone(),
            earlier: Some(earlier),
            ..Self::new(result, cycle)
        }
    }
}

/// The outcome of a review that leaves nothing behind.
pub fn unstored(review: &Review, identity: &Identity, status: ReviewStatus) -> Outcome {
    let record = Record {
        time: Timestamp::now(),
        change: reviewed_change(review, identity),
        provenance: Provenance::default(),
        judgement: Judgement::without_verdict(status),
        gaps: Gaps::default(),
        effort: Effort::default(),
    };
    Outcome {
        record,
        remembered: false,
        notices: review.rules.notices.clone(),
    }
}

/// Returns the outcome, and the cycle as it was stored.
pub fn store(
    review: &Review,
    prepared: &Prepared,
    conclusion: Conclusion,
) -> Result<(Outcome, Cycle)> {
    let store = review.store;
    let facts = facts(review, prepared);
    // The ledger is read again under its lock, so a dismissal made during the review is not lost.
    let (record, name) = store.update_branch(&prepared.identity.ledger, |branch| {
        enter(review, prepared, &conclusion, &facts, branch)
    })??;

    let mut cycle = conclusion.cycle;
    let is_new = name.is_some() && name != prepared.records.first().map(|saved| saved.name());
    cycle.record = name;
    let passed = record.status().passes() && !conclusion.awaits_person;
    if passed {
        cycle.expenses.clear();
    }
    if record.status() == ReviewStatus::Rejected && review.policy.trigger == Trigger::Edit {
        cycle.rejections += u32::from(!conclusion.awaits_person);
    }
    store_cycle(review, &cycle, conclusion.window, passed)?;
    if passed && prepared.identity.branch.is_none() {
        store.delete_branch_state(&prepared.identity.ledger);
    }
    if is_new {
        store.prune()?;
    }

    let mut notices = prepared.notices.clone();
    if let (ReviewStatus::Rejected, Some(cause)) = (record.status(), &record.gaps.failure) {
        notices.push(masked!(
            "Another part of the change is not reviewed yet: {}",
            cause
        ));
    }
    Ok((
        Outcome {
            record,
            remembered: conclusion.earlier.is_some(),
            notices,
        },
        cycle,
    ))
}

/// A round that failed leaves no trace, except for the parts that it did finish.
pub fn keep_progress(review: &Review, prepared: &Prepared, conclusion: &Conclusion) -> Result<()> {
    if conclusion.cycle.parts == prepared.cycle.parts {
        return Ok(());
    }
    store_cycle(review, &conclusion.cycle, conclusion.window, false)
}

/// Applies the result to the branch's ledger, and saves the record. Returns it and its name.
fn enter(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    facts: &ChangeFacts,
    branch: &mut BranchState,
) -> Result<(Record, Option<String>)> {
    let mut ledger = branch.ledger.clone();
    if prepared.identity.branch.is_none() {
        ledger.adopt(prepared.ledger.dismissed().cloned());
    }
    let (ledger, judgement) = apply(ledger, conclusion.result.clone(), facts, &review.policy);
    let record = build_record(review, prepared, conclusion, judgement, facts.time)?;

    // A person's approval of an edit is a permission for that one edit, and not a verdict to keep.
    let is_permission = review.policy.trigger == Trigger::Edit && record.judgement.by_person;
    let name = if is_permission {
        None
    } else {
        Some(save(review, prepared, &record)?)
    };
    branch.ledger = ledger;
    if record.status() == ReviewStatus::Rejected {
        branch.arguments = review.arguments.clone();
    }
    if let Some(name) = &name
        && record.is_step()
    {
        branch.keep_record(name);
    }
    Ok((record, name))
}

pub fn facts(review: &Review, prepared: &Prepared) -> ChangeFacts {
    let change = review.change;
    let mut renames = Vec::new();
    for entry in &change.entries {
        if let (Some(old), Some(new)) = (&entry.old, &entry.new)
            && old.path != new.path
        {
            renames.push((Masked::line(&old.path), Masked::line(&new.path)));
        }
    }
    let mut touched = Vec::new();
    for entry in &prepared.relevant.open {
        if is_touched(&entry.finding, &prepared.plan.files) {
            touched.push(entry.finding.id.clone());
        }
    }
    ChangeFacts {
        base: prepared.identity.base.clone(),
        tree: change.tree.clone(),
        paths: prepared.identity.sorted_paths(),
        renames,
        is_committed: change.source == ChangeSource::Commits,
        touched,
        expired: prepared.relevant.expired.clone(),
        settings: prepared.identity.settings.clone(),
        // Stored times have microseconds, and a record must read back as it was written.
        time: Timestamp::from_microsecond(Timestamp::now().as_microsecond()).unwrap_or_default(),
    }
}

/// Whether the diff adds or removes the code that a finding quotes. A finding that quotes none is
/// about its files as a whole.
fn is_touched(finding: &Finding, files: &[FileDiff]) -> bool {
    let Some(code) = finding
        .quote
        .as_deref()
        .and_then(|quote| quote.lines().next())
    else {
        return true;
    };
    let code = code.trim().trim_end_matches('…');
    for file in files {
        let is_its_file =
            finding.file.as_ref() == Some(&file.path) || finding.file == file.old_path;
        if is_its_file
            && file
                .lines()
                .any(|line| line.sign != ' ' && line.text.contains(code))
        {
            return true;
        }
    }
    false
}

fn build_record(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    judgement: Judgement,
    time: Timestamp,
) -> Result<Record> {
    let policy = &review.policy;
    let earlier = conclusion.earlier.as_ref();
    let is_range =
        policy.trigger == Trigger::Manual && review.change.source == ChangeSource::Commits;
    let needs_person = conclusion.awaits_person || policy.person_is_absent;
    let mut provenance = Provenance {
        key: conclusion.key.clone(),
        settings: prepared.identity.settings.clone(),
        at_commit: policy.trigger == Trigger::Commit,
        of_range: is_range,
        provisional: policy.lenient || (needs_person && judgement.verdict.is_some()),
        combined_from: earlier.map_or(0, |earlier| earlier.provenance.combined_from),
    };
    if let Some(earlier) = earlier
        && earlier.change.scope == prepared.identity.scope
        && earlier.judgement.fail_on == judgement.fail_on
    {
        provenance.at_commit |= earlier.provenance.at_commit;
    }

    let mut effort = conclusion.effort.clone();
    if earlier.is_none() && effort.expenses.is_empty() {
        effort.expenses = conclusion.cycle.expenses.clone();
    }
    let wants_archive = review.rules.settings.archive_sessions && effort.archives.is_empty();
    if wants_archive && judgement.status == ReviewStatus::Approved {
        effort.archives = archive(review, &conclusion.cycle)?;
    }
    Ok(Record {
        time: earlier.map_or(time, |earlier| earlier.time),
        change: reviewed_change(review, &prepared.identity),
        gaps: gaps(review, prepared, conclusion, &judgement)?,
        provenance,
        judgement,
        effort,
    })
}

fn reviewed_change(review: &Review, identity: &Identity) -> ReviewedChange {
    let change = review.change;
    ReviewedChange {
        title: Masked::line(&change.title),
        scope: identity.scope.clone(),
        branch: identity.branch.clone(),
        base: change.base.clone(),
        onto: change.onto.clone(),
        tree: change.tree.clone(),
        amends: change.amends().cloned(),
        resolution: change.is_resolution(),
        files: coverage::changed_files(&change.entries),
    }
}

fn gaps(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    judgement: &Judgement,
) -> Result<Gaps> {
    let plan = &prepared.plan;
    let mut gaps = Gaps {
        unreviewed: plan.not_read(),
        summarised: Vec::new(),
        weakened: weakened::reasons(review, prepared, judgement)?,
        failure: conclusion.failure.clone(),
    };
    if conclusion.effort.model.is_some() {
        gaps.summarised = plan.summarised.clone();
    }
    if let Some(earlier) = &conclusion.earlier {
        gaps.unreviewed = earlier.gaps.unreviewed.clone();
        gaps.summarised = earlier.gaps.summarised.clone();
        if earlier.provenance.combined_from > 0 {
            gaps.weakened.extend_from_slice(&earlier.gaps.weakened);
            gaps.weakened.sort_unstable();
            gaps.weakened.dedup();
        }
    }
    if judgement.status == ReviewStatus::NotReviewed {
        for file in &plan.files {
            gaps.unreviewed.push(Unreviewed {
                file: file.path.clone(),
                reason: "pi failed".into(),
            });
        }
    }
    Ok(gaps)
}

/// Saves a record as the newest, in place of those that it supersedes, and returns its name.
fn save(review: &Review, prepared: &Prepared, record: &Record) -> Result<String> {
    if let Some(newest) = prepared.records.first()
        && newest.record == *record
    {
        return Ok(newest.name());
    }
    let name = review.store.save(record)?;
    for saved in &prepared.records {
        if supersedes(record, &saved.record) {
            saved.delete();
        }
    }
    Ok(name)
}

/// A look under another threshold, or at another target, must not erase what the hook decided.
fn supersedes(new: &Record, old: &Record) -> bool {
    let is_same_verdict = old.provenance.key.is_some() && old.provenance.key == new.provenance.key;
    let is_ours_to_replace = old.change.scope == new.change.scope
        || (matches!(old.change.scope, Scope::Target(_))
            && old.provenance.of_range == new.provenance.of_range);
    let is_same_threshold = old.judgement.fail_on == new.judgement.fail_on;
    is_same_verdict && is_ours_to_replace && (new.provenance.at_commit || is_same_threshold)
}

fn store_cycle(review: &Review, cycle: &Cycle, window: Option<usize>, passed: bool) -> Result<()> {
    let store = review.store;
    // Only a commit can be amended, so any other change is done with once it passes.
    let is_over = passed && matches!(cycle.scope, Scope::Target(_));
    store.update_state(|state| {
        if let Some(window) = window {
            state.windows.insert(window_name(review), window);
        }
        cycle::put(&mut state.cycles, cycle, review.policy.trigger, passed);
        if is_over {
            state.cycles.retain(|other| other.scope != cycle.scope);
        }
    })?;
    if is_over {
        for session in cycle.sessions() {
            session.delete(&store.dir);
        }
    }
    Ok(())
}

/// Archives the cycle's sessions. The paths start at the worktree's root where they are under it.
fn archive(review: &Review, cycle: &Cycle) -> Result<Vec<Masked>> {
    let (store, repo) = (review.store, review.change.repo);
    let root = repo.map_or(&store.dir, |repo| &repo.root);
    let mut paths = Vec::new();
    for session in cycle.sessions() {
        let Some(path) = session.archive(&store.dir.join("archive"), root)? else {
            continue;
        };
        let shown = match path.strip_prefix(root) {
            Ok(inside) if repo.is_some() => format!("./{}", inside.display()),
            _ => path.display().to_string(),
        };
        paths.push(Masked::line(&shown));
    }
    Ok(paths)
}
