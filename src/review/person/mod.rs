//! A person as the reviewer: what they are shown, and what their answer means to the engine.

pub(crate) mod places;
pub(crate) mod proposals;

use super::shown::Relation;
use super::{Prepared, Review};
use crate::account::{Account, Thread};
use crate::base::error::Result;
use crate::base::ids::{self, FindingId};
use crate::change::Change;
use crate::masked::Masked;
use crate::plan::for_person::{self, ShownFile};
use crate::record::{Act, Actor};
use crate::verdict::{Author, Decision, Finding, Verdict};
use places::{PlacedThread, Places};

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
    /// The findings and earlier comments about the change, in whatever state.
    pub threads: Vec<PlacedThread>,
    pub notices: &'a [Masked],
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
    /// The earlier comments that the person resolved.
    pub resolved: Vec<FindingId>,
}

pub(super) struct PersonsAnswer {
    pub by: Actor,
    /// Its findings are those that stood on the page, and then the person's own comments.
    pub verdict: Verdict,
    /// The findings that they dismissed or reopened, each with the reason.
    pub choices: Vec<(Finding, Act, Masked)>,
    /// The earlier comments that they take as answered.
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
    let places = Places::new(review.change);
    let threads = places.threads(threads_to_show(prepared, first), &review.store.log()?)?;
    let mut files = for_person::shown_files(review.change, &prepared.plan)?;
    places.add_files(&mut files, &threads)?;
    let request = Request {
        files: &files,
        series: series_of(review, review.change),
        first,
        threads,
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
/// rounds.
fn threads_to_show(prepared: &Prepared, first: Option<&Account>) -> Vec<Thread> {
    let mut threads = first.map(|first| first.threads.clone()).unwrap_or_default();
    for earlier in &prepared.earlier.0 {
        let thread = &earlier.thread;
        let is_for_page = if thread.is_open() {
            earlier.is_shown && thread.finding.author != Author::Scanner
        } else {
            earlier.relation == Relation::Own || (earlier.is_shown && thread.dismissal().is_some())
        };
        if is_for_page {
            let finding = Finding {
                inherited: thread.finding.inherited,
                ..earlier.as_raised.clone()
            };
            threads.push(Thread {
                finding,
                ..thread.clone()
            });
        }
    }
    threads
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
    for finding in request.threads.iter().map(|placed| &placed.thread.finding) {
        if decided.reopened.contains(&finding.id) {
            choices.push((finding.clone(), Act::Reopened, Masked::default()));
        }
        if let Some((_, reason)) = decided.dismissed.iter().find(|(id, _)| *id == finding.id) {
            choices.push((finding.clone(), Act::Dismissed, reason.clone()));
        }
    }
    let mut answered = Vec::new();
    let mut standing = Vec::new();
    for placed in &request.threads {
        let finding = &placed.thread.finding;
        if !placed.thread.is_open() && !decided.reopened.contains(&finding.id) {
            continue;
        }
        if is_answered(placed, decided) {
            answered.push(finding.id.clone());
        } else {
            standing.push(Finding {
                repeated: finding.repeated || finding.author == Author::Person,
                ..finding.clone()
            });
        }
    }
    let mut verdict = verdict_of(decided, standing, &by);
    if let Some(first) = request.first {
        verdict.suggestions.clone_from(&first.suggestions);
    }
    PersonsAnswer {
        by,
        verdict,
        choices,
        answered,
    }
}

/// A comment is answered when the person resolves it, or approves a change to its lines.
fn is_answered(placed: &PlacedThread, decided: &PersonDecision) -> bool {
    let finding = &placed.thread.finding;
    let is_change_approved = decided.decision == Decision::Go && placed.lines.have_changed();
    finding.author == Author::Person
        && placed.thread.is_open()
        && (is_change_approved || decided.resolved.contains(&finding.id))
}

/// Its findings are those that still stand on the page, and then the person's new comments.
fn verdict_of(decided: &PersonDecision, mut findings: Vec<Finding>, by: &Actor) -> Verdict {
    let rejects = decided.decision == Decision::NoGo;
    let summary: Masked = if rejects {
        "A person asked for changes.".into()
    } else {
        "A person approved the change.".into()
    };
    findings.extend_from_slice(&decided.comments);

    // A request for changes needs a ground in this change, or it would read as a pass.
    let is_dismissed =
        |finding: &Finding| decided.dismissed.iter().any(|(id, _)| *id == finding.id);
    if rejects && findings.iter().all(|it| it.inherited || is_dismissed(it)) {
        add_ground(&mut findings, &summary);
    }
    for finding in &mut findings {
        finding.rejects = rejects;
        if finding.id.is_empty() {
            finding.author_name = Some(by.name.clone()).filter(|name| !name.is_empty());
        }
    }
    Verdict::new(decided.decision, summary, findings)
}

/// Whoever asks for changes and adds nothing means their comments on older code, if any are open.
fn add_ground(findings: &mut Vec<Finding>, summary: &Masked) {
    let mut has_ground = false;
    for comment in findings.iter_mut().filter(|it| it.author == Author::Person) {
        comment.inherited = false;
        has_ground = true;
    }
    if !has_ground {
        findings.push(Finding {
            author: Author::Person,
            description: summary.clone(),
            ..Finding::default()
        });
    }
}
