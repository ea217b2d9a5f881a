//! A person as the reviewer, on the page.

use super::apply::PersonsAnswer;
use super::prepare::Prepared;
use super::{Review, Watcher, disputes};
use crate::base::error::Result;
use crate::base::ids;
use crate::change::{Change, Entry};
use crate::ledger::Statement;
use crate::masked;
use crate::masked::Masked;
use crate::plan::{self, Plan};
use crate::record::Judgement;
use crate::secrets::MARK;
use crate::verdict::{Author, Decision, Finding, Verdict};
use crate::web::{self, Answer};

/// `first` is what the model or the check for credentials said. `None` if the page was closed.
pub(super) fn ask(
    review: &Review,
    prepared: &Prepared,
    first: Option<&Judgement>,
    notices: &[Masked],
) -> Result<Option<PersonsAnswer>> {
    let plan = &prepared.plan;
    let comments = prepared.relevant.open_from(Author::Person);
    let answered: Vec<Finding> = comments.map(|entry| entry.finding.clone()).collect();
    let mut notices = notices.to_vec();
    for file in &plan.files {
        if plan::adds_masked_text(file) {
            notices.push(masked!(
                "{} has new values that are shown as {}.",
                file.path,
                MARK
            ));
        }
    }
    let shown = first.and_then(verdict_for_page);
    let page = Page {
        change: review.change,
        plan,
        verdict: shown.as_ref(),
        notices: &notices,
        port: review.rules.settings.port,
    };
    let content = ids::digest(plan.entries.iter().map(Entry::digest));
    let Answer::Decided(mut verdict) = page.serve(Some((&content, &answered)), review.watcher)?
    else {
        return Ok(None);
    };

    let user = disputes::user(review.change.repo)?;
    let (mut dismissals, mut undone_dismissals) = (Vec::new(), Vec::new());
    let mut has_ground = false;
    for finding in &mut verdict.findings {
        let earlier = first.and_then(|first| first.dismissal(finding));
        match finding.dismissed.take() {
            Some(text) if earlier.is_some_and(|earlier| earlier.text == text) => {}
            Some(text) => dismissals.push((
                finding.id.clone(),
                Statement {
                    by: user.clone(),
                    text,
                },
            )),
            None => {
                has_ground = true;
                if earlier.is_some() {
                    undone_dismissals.push(finding.id.clone());
                }
            }
        }
    }
    // A request for changes needs a ground that is not dismissed, or it would read as a pass.
    if verdict.decision == Decision::NoGo && !has_ground {
        verdict.findings.push(Finding {
            author: Author::Person,
            description: verdict.summary.clone(),
            rejects: true,
            ..Finding::default()
        });
    }
    let answered = answered.into_iter().map(|finding| finding.id).collect();
    Ok(Some(PersonsAnswer {
        verdict,
        dismissals,
        undone_dismissals,
        answered,
    }))
}

/// The verdict, with the reason on each finding that is dismissed.
pub fn verdict_for_page(judgement: &Judgement) -> Option<Verdict> {
    let mut verdict = judgement.verdict.clone()?;
    for finding in &mut verdict.findings {
        finding.dismissed = judgement
            .dismissal(finding)
            .map(|reason| reason.text.clone());
    }
    Some(verdict)
}

pub struct Page<'a> {
    pub change: &'a Change<'a>,
    pub plan: &'a Plan,
    pub verdict: Option<&'a Verdict>,
    pub notices: &'a [Masked],
    pub port: Option<u16>,
}

impl Page<'_> {
    /// Shows a review that is over, until the tab is closed.
    pub fn display(&self, watcher: &dyn Watcher) -> Result<()> {
        self.serve(None, watcher).map(drop)
    }

    /// `asking` is the key under which drafts are kept, and the comments that this change answers.
    fn serve(&self, asking: Option<(&str, &[Finding])>, watcher: &dyn Watcher) -> Result<Answer> {
        let (subject, answers) = asking.unwrap_or((&self.change.tree, &[]));
        let notices: Vec<String> = self.notices.iter().map(ToString::to_string).collect();
        let review = web::Review {
            title: crate::base::text::capitalized(&Masked::line(&self.change.title)),
            subject: subject.into(),
            files: &self.plan.files,
            unreviewed: &self.plan.unreviewed,
            contents: &|at| plan::contents(self.change, &self.plan.entries[at]),
            verdict: self.verdict,
            answers,
            notices: &notices,
            read_only: asking.is_none(),
        };
        web::ask(&review, self.port, &|address| watcher.page(address))
    }
}
