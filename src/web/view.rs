//! The review as the page's script receives it. `assets/types.d.ts` describes the same shape.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::address::Address;
use super::changed_words::{self, Marks};
use super::{Mode, PageContent, VerdictSummary};
use crate::account::{FindingState, Thread};
use crate::base::text::capitalized;
use crate::diff::{DiffSide, FileStatus, Hunk, Mechanical, MechanicalRun, Move};
use crate::masked;
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::record::Statement;
use crate::verdict::Finding;

#[derive(Serialize)]
pub(crate) struct PageView<'a> {
    /// A tab that outlives an upgrade must load the new script.
    version: &'static str,
    tab_secret: &'a str,
    has_fixed_port: bool,
    title: String,
    context: &'a Masked,
    subject: &'a str,
    mode: &'static str,
    files: Vec<FileView<'a>>,
    verdict: Option<&'a VerdictSummary>,
    findings: Vec<FindingView<'a>>,
    earlier_comments: Vec<EarlierCommentView<'a>>,
    notices: &'a [Masked],
    preferences: Value,
}

#[derive(Serialize)]
struct FileView<'a> {
    path: &'a Masked,
    old_path: Option<&'a Masked>,
    status: FileStatus,
    remarks: &'a [Masked],
    hunks: Vec<HunkView<'a>>,
    labels: Vec<LineLabel>,
    left_out: Option<&'a Masked>,
    may_quote: bool,
}

#[derive(Serialize)]
struct HunkView<'a> {
    #[serde(flatten)]
    hunk: &'a Hunk,
    /// The changed words, by the line's position in the hunk.
    marks: BTreeMap<usize, Marks>,
}

/// Says of some changed lines that they hold no new code.
#[derive(Serialize)]
struct LineLabel {
    kind: &'static str,
    side: DiffSide,
    lines: (u32, u32),
    text: Masked,
}

#[derive(Serialize)]
pub(crate) struct FindingView<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    state: &'static str,
    dismissal: Option<StatementView<'a>>,
    replies: Vec<StatementView<'a>>,
}

#[derive(Serialize)]
struct StatementView<'a> {
    by: Masked,
    text: &'a Masked,
}

#[derive(Serialize)]
struct EarlierCommentView<'a> {
    #[serde(flatten)]
    finding: FindingView<'a>,
    is_answered: bool,
}

impl<'a> PageView<'a> {
    /// `findings` are the page's findings as they are now, after any responses.
    pub(crate) fn new(
        page: &'a PageContent,
        findings: &'a [Thread],
        address: &'a Address,
        preferences: Value,
    ) -> Self {
        let mut earlier_comments = Vec::new();
        for comment in &page.earlier_comments {
            earlier_comments.push(EarlierCommentView {
                finding: FindingView::new(&comment.thread),
                is_answered: comment.is_answered,
            });
        }
        Self {
            version: env!("CARGO_PKG_VERSION"),
            tab_secret: &address.tab_secret,
            has_fixed_port: address.is_fixed,
            title: capitalized(&page.title),
            context: &page.context,
            subject: &page.subject,
            mode: match page.mode {
                Mode::Decide => "decide",
                Mode::Respond(_) => "respond",
                Mode::Read => "read",
            },
            files: page.files.iter().map(FileView::new).collect(),
            verdict: page.verdict.as_ref(),
            findings: findings.iter().map(FindingView::new).collect(),
            earlier_comments,
            notices: &page.notices,
            preferences,
        }
    }
}

impl<'a> FindingView<'a> {
    pub(crate) fn new(thread: &'a Thread) -> Self {
        Self {
            finding: &thread.finding,
            state: match thread.state() {
                FindingState::Open | FindingState::Overruled => "open",
                FindingState::Fixed => "fixed",
                FindingState::Withdrawn => "withdrawn",
                FindingState::Dismissed => "dismissed",
            },
            dismissal: thread.dismissal().map(StatementView::new),
            replies: thread.replies().map(StatementView::new).collect(),
        }
    }
}

impl<'a> StatementView<'a> {
    fn new(statement: &'a Statement) -> Self {
        let mut by = statement.by.name.clone();
        if statement.by.is_agent {
            by.push(" (agent)");
        }
        let text = &statement.text;
        Self { by, text }
    }
}

impl<'a> FileView<'a> {
    fn new(file: &'a ShownFile) -> Self {
        let diff = &file.diff;
        let mut labels = Vec::new();
        for run in &diff.mechanical {
            labels.extend(LineLabel::new(run, &diff.path));
        }
        Self {
            path: &diff.path,
            old_path: diff.old_path.as_ref(),
            status: diff.status,
            remarks: &diff.remarks,
            hunks: diff.hunks.iter().map(HunkView::new).collect(),
            labels,
            left_out: file.left_out.as_ref(),
            may_quote: file.may_be_quoted(),
        }
    }
}

impl<'a> HunkView<'a> {
    fn new(hunk: &'a Hunk) -> Self {
        let marks = changed_words::in_hunk(hunk);
        Self { hunk, marks }
    }
}

impl LineLabel {
    fn new(run: &MechanicalRun, own_path: &Masked) -> Option<Self> {
        let (kind, text) = match &run.kind {
            Mechanical::Whitespace => ("whitespace", masked!("Only whitespace changed")),
            Mechanical::Moved(Move { path, line, .. }) => {
                let direction = match run.side {
                    DiffSide::Old => "to",
                    DiffSide::New => "from",
                };
                let text = if path == own_path {
                    masked!("Moved {} line {}", direction, *line)
                } else {
                    masked!("Moved {} {}:{}", direction, path, *line)
                };
                ("moved", text)
            }
            Mechanical::Deleted | Mechanical::Output => return None,
        };
        Some(Self {
            kind,
            side: run.side,
            lines: (run.first, run.last),
            text,
        })
    }
}
