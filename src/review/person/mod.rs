//! A person as the reviewer: what the page shows them, and what their answer means to the engine.

mod answered;

use super::apply::PersonsAnswer;
use super::prepare::Prepared;
use super::{Review, disputes};
use crate::base::error::Result;
use crate::base::ids;
use crate::change::ChangeSource;
use crate::ledger::{Actor, FindingState, LedgerEntry, Statement};
use crate::masked::Masked;
use crate::plan::for_person::{self, ShownFile};
use crate::record::Record;
use crate::verdict::{Author, Decision, Finding, Verdict};
use crate::web::{self, Answer, EarlierComment, Mode, PageContent, PersonDecision, VerdictSummary};

/// `first` is what the model or the check for credentials said. `None` if the page was closed.
pub(super) fn ask(
    review: &Review,
    prepared: &Prepared,
    first: Option<&Record>,
    notices: &[Masked],
) -> Result<Option<PersonsAnswer>> {
    let files = for_person::shown_files(review.change, &prepared.plan)?;
    let findings = findings_to_show(prepared, first);
    let mut earlier_comments = Vec::new();
    for entry in prepared.relevant.open_from(Author::Person) {
        if !has_finding(&findings, &entry.finding) {
            earlier_comments.push(EarlierComment {
                is_answered: answered::is_answered(entry, review.change, &files)?,
                entry: entry.clone(),
            });
        }
    }
    let page = PageContent {
        mode: Mode::Decide,
        title: Masked::line(&review.change.title),
        context: review.policy.context.clone().unwrap_or_default(),
        subject: subject_of(&files),
        series: series_of(review, prepared),
        change: review.change,
        files: &files,
        verdict: first.and_then(VerdictSummary::of),
        findings,
        earlier_comments,
        notices: notices.to_vec(),
    };
    let port = review.rules.settings.port;
    match web::ask(&page, port, &|address| review.watcher.page(address))? {
        Answer::Decided(decision) => {
            let user = disputes::user(review.change.repo)?;
            Ok(Some(interpret(decision, &page, &user)))
        }
        Answer::Replied(..) | Answer::Closed => Ok(None),
    }
}

/// The findings of this round, and what became of those of earlier rounds. The person's own open
/// comments are shown apart.
fn findings_to_show(prepared: &Prepared, first: Option<&Record>) -> Vec<LedgerEntry> {
    let mut candidates = Vec::new();
    if let Some(first) = first {
        candidates.extend(&first.judgement.history);
    }
    candidates.extend(&prepared.relevant.dismissed);
    let identity = &prepared.identity;
    for entry in prepared.ledger.entries() {
        if !entry.is_open() && entry.seen.base == identity.base && entry.concerns(&identity.paths) {
            candidates.push(entry);
        }
    }
    // With no model to judge them again, its earlier findings are for the person to weigh.
    if first.is_none() {
        candidates.extend(prepared.relevant.open_from(Author::Model));
    }

    let comments: Vec<LedgerEntry> = prepared
        .relevant
        .open_from(Author::Person)
        .cloned()
        .collect();
    let mut findings = Vec::new();
    for entry in candidates {
        // A model may take a comment for fixed, but the person who wrote it will want to check.
        let is_for_person_to_check =
            entry.state == FindingState::Fixed && has_finding(&comments, &entry.finding);
        if !is_for_person_to_check && !has_finding(&findings, &entry.finding) {
            findings.push(entry.clone());
        }
    }
    findings
}

fn has_finding(entries: &[LedgerEntry], finding: &Finding) -> bool {
    entries.iter().any(|entry| entry.finding.id == finding.id)
}

/// Left-out files count only when there are no others, so a lockfile can change under a draft.
fn subject_of(files: &[ShownFile]) -> String {
    let has_reviewed_file = files.iter().any(|file| file.left_out.is_none());
    let mut digests = Vec::new();
    for file in files {
        if file.left_out.is_none() || !has_reviewed_file {
            digests.push(file.entry.digest());
        }
    }
    ids::digest(digests)
}

/// Changes that start from one tree on one branch are versions of each other. Two patches, or two
/// edits by an agent, need have nothing to do with each other.
fn series_of(review: &Review, prepared: &Prepared) -> Option<String> {
    let change = review.change;
    if matches!(change.source, ChangeSource::Patch | ChangeSource::Proposal) {
        return None;
    }
    let clone = review.store.shared.to_string_lossy();
    Some(ids::digest([
        &*clone,
        &prepared.identity.ledger,
        &*change.base,
    ]))
}

fn interpret(decided: PersonDecision, page: &PageContent, user: &Actor) -> PersonsAnswer {
    let mut answered = Vec::new();
    for comment in &page.earlier_comments {
        if comment.is_answered {
            answered.push(comment.entry.finding.id.clone());
        }
    }
    let verdict = verdict_of(&decided, page);
    let mut dismissals = Vec::new();
    for (id, text) in decided.dismissed {
        let by = user.clone();
        dismissals.push((id, Statement { by, text }));
    }
    PersonsAnswer {
        verdict,
        dismissals,
        undone_dismissals: decided.reopened,
        answered,
    }
}

/// Its findings are those that were open on the page, and then the person's comments.
fn verdict_of(decided: &PersonDecision, page: &PageContent) -> Verdict {
    let rejects = decided.decision == Decision::NoGo;
    let summary: Masked = if rejects {
        "A person asked for changes.".into()
    } else {
        "A person approved the change.".into()
    };
    let mut findings = Vec::new();
    for entry in &page.findings {
        if entry.is_open() || decided.reopened.contains(&entry.finding.id) {
            findings.push(entry.finding.clone());
        }
    }
    findings.extend_from_slice(&decided.comments);

    // A request for changes needs a ground that is not dismissed, or it would read as a pass.
    if rejects && findings.len() == decided.dismissed.len() {
        findings.extend(grounds_of_bare_rejection(page, &summary));
    }
    for finding in &mut findings {
        finding.rejects = rejects;
    }
    let mut verdict = Verdict::new(decided.decision, summary, findings);
    if let Some(first) = &page.verdict {
        verdict.suggestions.clone_from(&first.suggestions);
    }
    verdict
}

/// Whoever asks for changes and adds nothing means the comments that still wait for an answer.
fn grounds_of_bare_rejection(page: &PageContent, summary: &Masked) -> Vec<Finding> {
    let mut grounds = Vec::new();
    for comment in &page.earlier_comments {
        if !comment.is_answered {
            grounds.push(comment.entry.finding.clone());
        }
    }
    if grounds.is_empty() {
        grounds.push(Finding {
            author: Author::Person,
            description: summary.clone(),
            ..Finding::default()
        });
    }
    grounds
}
