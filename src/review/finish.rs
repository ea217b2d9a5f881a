//! Ends a review: adds it to the log, and keeps its sessions for the next round.

use std::sync::Arc;

use jiff::Timestamp;

use super::prepare::window_name;
use super::settle::{Answer, Setting, settle};
use super::shown::Knowledge;
use super::{Outcome, Prepared, Review, Source, cycle, earlier, weakened};
use crate::account::{Account, ReviewStatus};
use crate::base::error::Result;
use crate::config::Reviewer;
use crate::diff::Unreviewed;
use crate::git::trees::TreeFile;
use crate::masked;
use crate::masked::Masked;
use crate::record::{Dispute, Effort, Extent, Gaps, Record, ReviewedChange, Statement, Subject};
use crate::store::log::Fact;
use crate::store::state::Cycle;

/// A reviewer's answer, and all else that is to be kept with it.
pub(super) struct Conclusion {
    pub answer: Answer,
    pub extent: Extent,
    pub cycle: Cycle,
    pub effort: Effort,
    /// Why pi failed, on all of the change or on a part.
    pub failure: Option<Masked>,
    /// The model's window, if this run learned it.
    pub window: Option<usize>,
    /// The model's review, if this is the person's that follows it.
    pub follows: Option<Timestamp>,
}

impl Conclusion {
    pub(super) fn new(answer: Answer, extent: Extent, cycle: Cycle) -> Self {
        Self {
            answer,
            extent,
            cycle,
            effort: Effort::default(),
            failure: None,
            window: None,
            follows: None,
        }
    }
}

/// The outcome of a review that leaves nothing behind.
pub(super) fn unlogged(review: &Review, status: ReviewStatus) -> Outcome {
    Outcome {
        subject: review.subject.clone(),
        change: review.described_change(),
        extent: Extent::Partial,
        time: Timestamp::now(),
        account: Account {
            status,
            ..Account::default()
        },
        source: Source::Own,
        notices: review.rules.notices.clone(),
    }
}

/// Returns the outcome, and the cycle as it was stored.
pub(super) fn log(
    review: &Review,
    prepared: &Prepared,
    conclusion: Conclusion,
) -> Result<(Outcome, Cycle)> {
    let (mut cycle, window) = (conclusion.cycle.clone(), conclusion.window);
    let mut record = unsettled_record(review, prepared, &conclusion)?;

    // The log is read again under its lock, so a dismissal made during the review counts.
    let mut writer = review.store.log_writer()?;
    let mut used = writer.log.finding_ids();
    used.extend(review.recalled.threads.iter().map(|it| &it.finding.id));
    let setting = Setting {
        tree: &review.change.tree,
        plan: &prepared.plan,
        earlier: &prepared.earlier,
        question: review.question.as_ref(),
        used,
    };
    let settlement = settle(conclusion.answer, &setting);
    record.time = writer.next_time();
    record.verdict = settlement.verdict;
    record.shown = settlement.shown;
    record.rulings = settlement.rulings;
    record
        .gaps
        .weakened
        .extend(weakened::overturned_rejection(&record, &writer.log));
    let record = with_archives(review, record, &cycle)?;

    let mut facts = vec![Fact::Review(Box::new(record.clone()))];
    for reply in settlement.replies {
        facts.push(Fact::Dispute(Box::new(reply)));
    }
    for (finding, act, by, text) in settlement.remarks {
        let time = writer.next_time();
        facts.push(Fact::Dispute(Box::new(Dispute::new(
            finding,
            Statement {
                act,
                by,
                text,
                time,
            },
        ))));
    }
    writer.append(facts)?;
    let knowledge = Knowledge::of(review, writer.finish()?);

    let record = Arc::new(record);
    let account = earlier::account_of(review, knowledge.findings(), &[Arc::clone(&record)])?;
    let mut outcome = Outcome::of(&record, account);
    outcome.notices.clone_from(&prepared.notices);
    if review.subject == Subject::Recheck {
        add_asked_findings(review, prepared, &knowledge, &record, &mut outcome.account)?;
    }
    if let (ReviewStatus::Rejected, Some(cause)) = (outcome.account.status, &record.gaps.failure) {
        outcome.notices.push(masked!(
            "Another part of the change is not reviewed yet: {}",
            cause
        ));
    }
    keep_cycle(review, &mut cycle, window, &outcome)?;
    review.store.sweep()?;
    Ok((outcome, cycle))
}

/// The findings that a review was asked about are its whole subject, however old their code is.
fn add_asked_findings(
    review: &Review,
    prepared: &Prepared,
    knowledge: &Knowledge,
    record: &Record,
    account: &mut Account,
) -> Result<()> {
    for earlier in prepared
        .earlier
        .open()
        .filter(|it| record.shown.contains(&it.as_raised.id))
    {
        let id = &earlier.as_raised.id;
        if account
            .thread(id)
            .is_some_and(|thread| thread.closed.is_some())
        {
            continue;
        }
        let repeated = record.findings().iter().find(|finding| finding.id == *id);
        let mut thread = knowledge
            .findings()
            .thread_of(repeated.unwrap_or(&earlier.thread.finding))?;
        thread.is_grave = thread.finding.blocks_under(review.rules.settings.fail_on);
        account.threads.retain(|other| other.finding.id != *id);
        account.threads.push(thread);
    }
    account.judge();
    Ok(())
}

/// A known verdict adds no fact, unless it was left for a person whom the settings no longer ask.
pub(super) fn repeat(
    review: &Review,
    prepared: &Prepared,
    mut outcome: Outcome,
) -> Result<(Outcome, Cycle)> {
    if outcome.extent == Extent::AwaitsPerson && review.rules.settings.reviewer == Reviewer::Ai {
        let mut writer = review.store.log_writer()?;
        if let Some(earlier) = writer.log.review(outcome.time) {
            let record = Record {
                time: writer.next_time(),
                extent: Extent::Whole,
                ..Record::clone(&earlier)
            };
            writer.append(vec![Fact::Review(Box::new(record))])?;
            outcome.extent = Extent::Whole;
        }
    }
    outcome.notices.clone_from(&prepared.notices);
    let mut cycle = prepared.cycle.clone();
    if outcome.source == Source::Remembered {
        cycle.round = cycle.round.max(outcome.account.effort.round);
    }
    keep_cycle(review, &mut cycle, None, &outcome)?;
    Ok((outcome, cycle))
}

/// A round that failed leaves no trace, except for the parts that it did finish.
pub(super) fn keep_progress(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
) -> Result<()> {
    if conclusion.cycle.parts == prepared.cycle.parts {
        return Ok(());
    }
    store_cycle(
        review,
        &conclusion.cycle,
        conclusion.window,
        cycle::Fate::GoesOn,
    )
}

/// The review's record without its time and what it found.
fn unsettled_record(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
) -> Result<Record> {
    let plan = &prepared.plan;
    let mut gaps = Gaps {
        unreviewed: plan.not_read(),
        summarised: Vec::new(),
        weakened: weakened::reasons(review)?,
        failure: conclusion.failure.clone(),
    };
    if conclusion.effort.model.is_some() {
        gaps.summarised = plan.summarised.clone();
    } else if conclusion.failure.is_some() {
        for file in &plan.files {
            gaps.unreviewed.push(Unreviewed {
                file: file.path.clone(),
                reason: "pi failed".into(),
            });
        }
    }
    let is_by_person = matches!(conclusion.answer, Answer::Person(_));
    let mut person = None;
    if is_by_person && let Some(repo) = review.change.repo {
        person = Some(Masked::line(&repo.user_name()?)).filter(|name| !name.is_empty());
    }
    Ok(Record {
        extent: conclusion.extent,
        reviewer: if is_by_person {
            review.reviewer()
        } else {
            Reviewer::Ai
        },
        settings: prepared.settings.clone(),
        arguments: review.arguments.clone(),
        earlier_round: conclusion
            .follows
            .or(prepared.rounds.last().map(|round| round.time)),
        gaps,
        effort: Effort {
            person,
            expenses: conclusion.cycle.expenses.clone(),
            ..conclusion.effort.clone()
        },
        ..Record::partial(
            Timestamp::default(),
            review.subject.clone(),
            reviewed_change(review)?,
        )
    })
}

fn reviewed_change(review: &Review) -> Result<ReviewedChange> {
    let (change, mut reviewed) = (review.change, review.described_change());
    if let Some((_, earlier)) = change.commits.split_last()
        && review.subject.is_gate()
    {
        reviewed.through = earlier.iter().map(|commit| commit.id.clone()).collect();
    }
    if let Some(repo) = change.repo.filter(|_| !change.is_overlay()) {
        for parent in &change.merged {
            reviewed.merged.push(repo.require_commit(parent)?.tree);
        }
        let mut differences = Vec::new();
        for entry in &change.entries {
            differences.push((
                entry.old.as_ref().map(TreeFile::from),
                entry.new.as_ref().map(TreeFile::from),
            ));
        }
        reviewed.growth = repo.growths(&[differences])?[0];
    }
    Ok(reviewed)
}

/// Archives the sessions of a review that nothing blocks. The paths start at the worktree's root
/// where they are under it.
fn with_archives(review: &Review, mut record: Record, cycle: &Cycle) -> Result<Record> {
    let settings = &review.rules.settings;
    let mut own = record
        .findings()
        .iter()
        .filter(|it| !it.inherited && !it.repeated);
    if !settings.archive_sessions || own.any(|finding| finding.blocks_under(settings.fail_on)) {
        return Ok(record);
    }
    let (store, repo) = (review.store, review.change.repo);
    let root = repo.map_or(&store.dir, |repo| &repo.root);
    for session in cycle.sessions() {
        let Some(path) = session.archive(&store.dir.join("archive"), root)? else {
            continue;
        };
        let shown = match path.strip_prefix(root) {
            Ok(inside) if repo.is_some() => format!("./{}", inside.display()),
            _ => path.display().to_string(),
        };
        record.effort.archives.push(Masked::line(&shown));
    }
    Ok(record)
}

fn keep_cycle(
    review: &Review,
    cycle: &mut Cycle,
    window: Option<usize>,
    outcome: &Outcome,
) -> Result<()> {
    let awaits_person =
        review.rules.settings.reviewer != Reviewer::Ai && !outcome.account.by_person;
    let has_passed = outcome.passes() && !(awaits_person && outcome.account.decision.is_some());
    if has_passed {
        cycle.expenses.clear();
    }
    let fate = match review.subject {
        Subject::Commit if has_passed && review.change.amends().is_none() => cycle::Fate::Committed,
        // A commit can be amended in its own session.
        _ if review.subject.is_staged() => cycle::Fate::GoesOn,
        Subject::Recheck => cycle::Fate::Over,
        Subject::Background | Subject::Push | Subject::TurnCommits
            if outcome.extent == Extent::Whole =>
        {
            cycle::Fate::Over
        }
        _ if has_passed => cycle::Fate::Over,
        _ => cycle::Fate::GoesOn,
    };
    store_cycle(review, cycle, window, fate)
}

fn store_cycle(
    review: &Review,
    cycle: &Cycle,
    window: Option<usize>,
    fate: cycle::Fate,
) -> Result<()> {
    review.store.update_state(|state| {
        if let Some(window) = window {
            state.windows.insert(window_name(review), window);
        }
        cycle::put(&mut state.cycles, cycle, fate);
    })?;
    if fate == cycle::Fate::Over {
        for session in cycle.sessions() {
            session.delete(&review.store.dir);
        }
    }
    Ok(())
}
