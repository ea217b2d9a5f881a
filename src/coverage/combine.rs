//! Tells a chain of steps as one review.

use crate::ledger::Ledger;
use crate::masked::Masked;
use crate::record::{Effort, Gaps, Judgement, Provenance, Record, ReviewStatus, ReviewedChange};
use crate::verdict::{Decision, Finding, Verdict};

const MAX_SUMMARY_BYTES: usize = 1000;

/// One record for steps that are in order. A finding that a later step settled is no longer among
/// its findings. The record has no key, so it is never taken for a review of its own.
pub(crate) fn combine(steps: &[&Record]) -> Option<Record> {
    let (first, last) = (steps.first()?, steps.last()?);
    Some(Record {
        time: last.time,
        change: ReviewedChange {
            base: first.change.base.clone(),
            onto: first.change.onto.clone(),
            files: Vec::new(),
            ..last.change.clone()
        },
        provenance: Provenance {
            key: None,
            combined_from: steps.len(),
            ..last.provenance.clone()
        },
        judgement: judgement(steps),
        gaps: gaps(steps),
        effort: effort(steps),
    })
}

fn judgement(steps: &[&Record]) -> Judgement {
    let mut findings: Vec<Finding> = Vec::new();
    let mut history = Ledger::default();
    let mut verdicts = Vec::new();
    let mut judgement = Judgement::without_verdict(ReviewStatus::NothingToReview);
    judgement.by_person = true;
    for step in steps {
        let own = &step.judgement;
        for entry in &own.history {
            history.put(entry.clone());
        }
        let Some(verdict) = &own.verdict else {
            continue;
        };
        findings.retain(|finding| {
            own.entry(&finding.id)
                .is_none_or(|entry| entry.is_dismissed())
        });
        findings.retain(|finding| verdict.findings.iter().all(|again| again.id != finding.id));
        findings.extend_from_slice(&verdict.findings);
        judgement.by_person &= own.by_person;
        judgement.fail_on = own.fail_on;
        verdicts.push(verdict);
    }
    judgement.history = history.entries().to_vec();
    if verdicts.is_empty() {
        judgement.by_person = false;
        return judgement;
    }
    judgement.verdict = Some(verdict(&verdicts, findings));
    let is_blocked = judgement.blocking().next().is_some();
    judgement.status = if is_blocked {
        ReviewStatus::Rejected
    } else {
        ReviewStatus::Approved
    };
    judgement
}

/// The summary of a no-go is kept only while one of its findings still stands.
fn verdict(verdicts: &[&Verdict], mut findings: Vec<Finding>) -> Verdict {
    findings.sort_by_key(|finding| finding.severity);
    let is_no_go = findings.iter().any(|finding| finding.rejects);
    let decision = if is_no_go {
        Decision::NoGo
    } else {
        Decision::Go
    };
    let mut summaries = Vec::new();
    let mut suggestions = Vec::new();
    for verdict in verdicts {
        if verdict.decision == decision {
            add_new(&mut summaries, std::slice::from_ref(&verdict.summary));
        }
        add_new(&mut suggestions, &verdict.suggestions);
    }
    let summary = Masked::join(summaries, " ").shortened(MAX_SUMMARY_BYTES);
    Verdict {
        suggestions,
        ..Verdict::new(decision, summary, findings)
    }
}

fn gaps(steps: &[&Record]) -> Gaps {
    let mut gaps = Gaps::default();
    for step in steps {
        add_new(&mut gaps.unreviewed, &step.gaps.unreviewed);
        add_new(&mut gaps.summarised, &step.gaps.summarised);
        add_new(&mut gaps.weakened, &step.gaps.weakened);
    }
    gaps
}

fn effort(steps: &[&Record]) -> Effort {
    let mut effort = Effort::default();
    for step in steps {
        effort.model = step.effort.model.clone().or(effort.model);
        effort.round = effort.round.max(step.effort.round);
        effort.usage += step.effort.usage;
        effort.seconds += step.effort.seconds;
        add_new(&mut effort.expenses, &step.effort.expenses);
        add_new(&mut effort.archives, &step.effort.archives);
    }
    effort
}

fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
