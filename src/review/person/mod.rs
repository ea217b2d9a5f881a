//! A person as the reviewer: what they are shown, and what their answer means to the engine.

mod answered;

use super::Review;
use super::prepare::Prepared;
use super::shown::Relation;
use crate::account::{Account, Thread};
use crate::base::error::Result;
use crate::base::ids::{self, FindingId};
use crate::change::Change;
use crate::masked::Masked;
use crate::plan::for_person::{self, ShownFile};
use crate::record::{Act, Actor};
use crate::verdict::{Author, Decision, Finding, Verdict};

/// Whatever puts a change before a person.
pub(crate) trait Person: Sync {
    /// `None` if they left without deciding.
    fn decide(&self, review: &Review, request: &Request) -> Result<Option<PersonDecision>>;
}

pub(crate) struct Request<'a> {
    pub files: &'a [ShownFile],
    /// An id that all versions of this change share, if there can be several.
    pub series: Option<String>,
    /// What the model or the check for credentials said.
    pub first: Option<&'a Account>,
    /// The findings about the change, in whatever state.
    pub findings: Vec<Thread>,
    pub earlier_comments: Vec<EarlierComment>,
    pub notices: &'a [Masked],
}

/// A comment that the person made in an earlier round.
#[derive(Clone)]
pub(crate) struct EarlierComment {
    pub thread: Thread,
    /// The code that it is about has changed since.
    pub is_answered: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PersonDecision {
    /// A go is an approval, and its comments are notes.
    pub decision: Decision,
    /// The person's own comments, which have no id yet.
    pub comments: Vec<Finding>,
    /// The open findings that the person overruled, each with the reason.
    pub dismissed: Vec<(FindingId, Masked)>,
    /// The findings whose dismissal the person undid.
    pub reopened: Vec<FindingId>,
}

pub(super) struct PersonsAnswer {
    pub by: Actor,
    /// Its findings are those that stood on the page, and then the person's own comments.
    pub verdict: Verdict,
    /// The findings that they dismissed or reopened, each with the reason.
    pub choices: Vec<(Finding, Act, Masked)>,
    /// Their earlier comments, which this change answers.
    pub answered: Vec<FindingId>,
}

pub(super) fn ask(
    review: &Review,
    prepared: &Prepared,
    first: Option<&Account>,
    notices: &[Masked],
) -> Result<Option<PersonsAnswer>> {
    let Some(person) = review.person else {
        return Ok(None);
    };
    let files = for_person::shown_files(review.change, &prepared.plan)?;
    let findings = findings_to_show(prepared, first);
    let mut earlier_comments = Vec::new();
    for earlier in prepared.earlier.open_from(Author::Person) {
        let is_answered = answered::is_answered(&earlier.as_raised, review.change, &files)?;
        let mut thread = earlier.thread.clone();
        // The person is reminded of the code that they commented on.
        thread.finding.quote.clone_from(&earlier.as_raised.quote);
        earlier_comments.push(EarlierComment {
            thread,
            is_answered,
        });
    }
    let request = Request {
        files: &files,
        series: series_of(review, review.change),
        first,
        findings,
        earlier_comments,
        notices,
    };
    let Some(decided) = person.decide(review, &request)? else {
        return Ok(None);
    };
    Ok(Some(interpret(
        &decided,
        &request,
        Actor::user(review.change.repo)?,
    )))
}

/// The findings of this round, those that are open behind it, and what became of those of earlier
/// rounds. The person's own open comments are shown apart.
fn findings_to_show(prepared: &Prepared, first: Option<&Account>) -> Vec<Thread> {
    let mut findings = first.map(|first| first.threads.clone()).unwrap_or_default();
    for earlier in &prepared.earlier.0 {
        let thread = &earlier.thread;
        let is_for_page = if thread.is_open() {
            earlier.is_shown && thread.finding.author == Author::Model
        } else {
            earlier.relation == Relation::Own || (earlier.is_shown && thread.dismissal().is_some())
        };
        if is_for_page && findings.iter().all(|it| it.finding.id != thread.finding.id) {
            findings.push(thread.clone());
        }
    }
    findings
}

/// Changes that start from one tree on one branch are versions of each other. Two patches, or two
/// edits by an agent, need have nothing to do with each other.
fn series_of(review: &Review, change: &Change) -> Option<String> {
    if change.is_overlay() {
        return None;
    }
    let clone = review.store.shared.to_string_lossy();
    Some(ids::digest([&*clone, &review.store.branch, &*change.base]))
}

fn interpret(decided: &PersonDecision, request: &Request, by: Actor) -> PersonsAnswer {
    let mut choices = Vec::new();
    for finding in request.findings.iter().map(|thread| &thread.finding) {
        if decided.reopened.contains(&finding.id) {
            choices.push((finding.clone(), Act::Reopened, Masked::default()));
        }
        if let Some((_, reason)) = decided.dismissed.iter().find(|(id, _)| *id == finding.id) {
            choices.push((finding.clone(), Act::Dismissed, reason.clone()));
        }
    }
    let answered = request.earlier_comments.iter().filter(|it| it.is_answered);
    PersonsAnswer {
        by,
        verdict: verdict_of(decided, request),
        choices,
        answered: answered.map(|it| it.thread.finding.id.clone()).collect(),
    }
}

/// Its findings are those that were open on the page, and then the person's comments.
fn verdict_of(decided: &PersonDecision, request: &Request) -> Verdict {
    let rejects = decided.decision == Decision::NoGo;
    let summary: Masked = if rejects {
        "A person asked for changes.".into()
    } else {
        "A person approved the change.".into()
    };
    let mut findings = Vec::new();
    for thread in &request.findings {
        if thread.is_open() || decided.reopened.contains(&thread.finding.id) {
            findings.push(thread.finding.clone());
        }
    }
    findings.extend_from_slice(&decided.comments);

    // A request for changes needs a ground in this change, or it would read as a pass.
    let is_dismissed =
        |finding: &Finding| decided.dismissed.iter().any(|(id, _)| *id == finding.id);
    if rejects && findings.iter().all(|it| it.inherited || is_dismissed(it)) {
        findings.extend(grounds_of_bare_rejection(request, &summary));
    }
    for finding in &mut findings {
        finding.rejects = rejects;
    }
    let mut verdict = Verdict::new(decided.decision, summary, findings);
    if let Some(first) = request.first {
        verdict.suggestions.clone_from(&first.suggestions);
    }
    verdict
}

/// Whoever asks for changes and adds nothing means the comments that still wait for an answer.
fn grounds_of_bare_rejection(request: &Request, summary: &Masked) -> Vec<Finding> {
    let mut grounds = Vec::new();
    for comment in request.earlier_comments.iter().filter(|it| !it.is_answered) {
        grounds.push(Finding {
            inherited: false,
            ..comment.thread.finding.clone()
        });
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
