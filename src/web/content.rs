//! What the page is given to show, and what it gives back. All text in both is masked.

use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::account::Thread;
use crate::base::error::Result;
use crate::base::ids::FindingId;
use crate::base::text::count;
use crate::change::Change;
use crate::config::Per;
use crate::masked;
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::review::person::PersonDecision;
use crate::review::person::places::PlacedThread;
use crate::verdict::{Author, Decision};

pub(crate) struct PageContent<'a> {
    pub mode: Mode<'a>,
    /// Such as "the staged change on main".
    pub title: Masked,
    /// Stands beside the title, to say which project and which agent the change is from.
    pub context: Masked,
    /// The agent gate that waits for the decision, if one does.
    pub gate: Option<Per>,
    /// An id of the worktree, which keeps the drafts of two projects apart.
    pub project: String,
    /// A stable id of this exact content. A draft is stored under it and the project.
    pub subject: String,
    /// An id that all versions of this change share. A draft passes from one to the next.
    pub series: Option<String>,
    /// The whole text of a file is read from here, when it is needed.
    pub change: &'a Change<'a>,
    pub files: &'a [ShownFile],
    pub verdict: Option<VerdictSummary>,
    /// The findings about the change, in whatever state.
    pub threads: Vec<PlacedThread>,
    /// Banners, such as "this edit could not be reproduced".
    pub notices: Vec<Masked>,
}

impl<'a> PageContent<'a> {
    /// A page that shows a change and nothing else.
    pub(crate) fn to_read(change: &'a Change<'a>, files: &'a [ShownFile]) -> Self {
        Self {
            mode: Mode::Read,
            title: Masked::line(&change.title),
            context: Masked::default(),
            gate: None,
            project: String::new(),
            subject: change.tree.to_string(),
            series: None,
            change,
            files,
            verdict: None,
            threads: Vec::new(),
            notices: Vec::new(),
        }
    }
}

/// Applies a response to a finding, and gives the finding as it then is.
pub(crate) type Responder<'a> = dyn Fn(&FindingId, Response) -> Result<Thread> + Sync + 'a;

/// What the person is at the page for.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    /// To comment on the change, and to approve or reject it.
    Decide,
    /// To answer the open findings one by one.
    Respond(&'a Responder<'a>),
    Read,
}

impl Mode<'_> {
    /// Whether a commit or an agent is waiting for what the person does.
    pub(crate) fn awaits_decision(self) -> bool {
        matches!(self, Self::Decide)
    }
}

#[derive(Serialize)]
pub(crate) struct VerdictSummary {
    pub author: Author,
    pub decision: Decision,
    pub summary: Masked,
    pub suggestions: Vec<Masked>,
    /// Short facts, such as the model and the number of rounds.
    pub details: Vec<Masked>,
}

impl VerdictSummary {
    /// `None` for a review that came to no verdict.
    pub(crate) fn of(account: &Account) -> Option<Self> {
        let (decision, effort) = (account.decision?, &account.effort);
        let mut findings = account.standing().map(|thread| &thread.finding);
        let author = if account.by_person {
            Author::Person
        } else if findings.any(|finding| finding.author == Author::Scanner) {
            Author::Scanner
        } else {
            Author::Model
        };

        let mut details = Vec::new();
        match &effort.model {
            Some(model) if account.by_person => details.push(masked!("after {}", model)),
            Some(model) => details.push(model.clone()),
            None => {}
        }
        if effort.round > 0 {
            details.push(Masked::line(&count(effort.round as usize, "round")));
        }
        Some(Self {
            author,
            decision,
            summary: account.summary.clone(),
            suggestions: account.suggestions.clone(),
            details,
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "action", content = "text", rename_all = "lowercase")]
pub(crate) enum Response {
    Dismiss(Masked),
    /// Undoes a dismissal.
    Reopen,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Answer {
    Decided(PersonDecision),
    /// The person answered a finding, and the reviewer is to decide again.
    Replied(FindingId, Masked),
    Closed,
}
