//! A person as the reviewer, on the page.

use super::{Review, Watcher};
use crate::base::error::Result;
use crate::base::ids;
use crate::change::{Change, Entry};
use crate::masked::Masked;
use crate::plan::{self, Plan};
use crate::secrets::MASK;
use crate::store::state::Cycle;
use crate::verdict::{Author, Decision, Finding, Verdict};
use crate::web::{self, Answer};

/// The person's verdict, with the findings of `first` that they kept or dismissed. `None` if they closed the page.
pub(super) fn ask(
    review: &Review,
    plan: &Plan,
    first: Option<&Verdict>,
    cycle: &Cycle,
    notices: &[String],
) -> Result<Option<Verdict>> {
    let answers: Vec<Finding> = cycle.open_from(Author::Person).cloned().collect();
    let hiding = plan
        .files
        .iter()
        .filter(|file| plan::adds_masked_text(file));
    let masked =
        hiding.map(|file| format!("{} has new values that are shown as {MASK}.", file.path));
    let notices: Vec<String> = notices.iter().cloned().chain(masked).collect();
    let page = Page {
        change: review.change,
        plan,
        verdict: first,
        notices: &notices,
        port: review.rules.settings.port,
    };
    let content = ids::digest(plan.entries.iter().map(Entry::digest));
    let Answer::Decided(mut verdict) = page.serve(Some((&content, &answers)), review.watcher)?
    else {
        return Ok(None);
    };

    verdict.summary = Masked::prose(&verdict.summary);
    for finding in &mut verdict.findings {
        finding.description = Masked::prose(&finding.description);
        finding.dismissed = finding.dismissed.as_deref().map(Masked::prose);
        // Not trimmed, since the indentation is part of the code.
        finding.replacement = finding.replacement.as_deref().map(Masked::code);
    }
    // A request for changes needs a ground that is not dismissed, or it would read as a pass.
    let dismissed: Vec<Finding> = verdict
        .findings
        .extract_if(.., |finding| finding.dismissed.is_some())
        .collect();
    let groundless = verdict.decision == Decision::NoGo && verdict.findings.is_empty();
    let mut verdict = verdict.with_grounds();
    if groundless {
        verdict.findings[0].author = Author::Person;
    }
    verdict.findings.extend(dismissed);
    Ok(Some(verdict))
}

pub struct Page<'a> {
    pub change: &'a Change<'a>,
    pub plan: &'a Plan,
    pub verdict: Option<&'a Verdict>,
    pub notices: &'a [String],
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
        let review = web::Review {
            title: crate::base::text::capitalized(&Masked::line(&self.change.title)),
            subject: subject.into(),
            files: &self.plan.files,
            unreviewed: &self.plan.unreviewed,
            contents: &|at| plan::contents(self.change, &self.plan.entries[at]),
            verdict: self.verdict,
            answers,
            notices: self.notices,
            read_only: asking.is_none(),
        };
        web::ask(&review, self.port, &|address| watcher.page(address))
    }
}
