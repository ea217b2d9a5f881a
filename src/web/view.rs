//! The review as the page's script receives it. `assets/types.d.ts` describes the same shape.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::address::Address;
use super::changed_words::{self, Marks};
use super::draft::DraftOwner;
use super::{Mode, PageContent, VerdictSummary};
use crate::account::FindingState;
use crate::base::ids::CommitId;
use crate::base::text::capitalized;
use crate::diff::{DiffSide, FileDiff, FileStatus, Hunk, Mechanical, MechanicalRun, Move};
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::record::{Act, Statement};
use crate::review::person::places::PlacedThread;
use crate::verdict::{Author, Finding};

#[derive(Serialize)]
pub(crate) struct PageView<'a> {
    /// A tab that outlives an upgrade must load the new script.
    version: &'static str,
    tab_secret: &'a str,
    has_fixed_port: bool,
    title: String,
    context: &'a Masked,
    subject: String,
    mode: &'static str,
    files: Vec<FileView<'a>>,
    verdict: Option<&'a VerdictSummary>,
    findings: Vec<FindingView<'a>>,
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
    labels: Vec<LineLabel<'a>>,
    left_out: Option<&'a Masked>,
    may_quote: bool,
    has_text: bool,
    is_untouched: bool,
}

#[derive(Serialize)]
struct HunkView<'a> {
    #[serde(flatten)]
    hunk: &'a Hunk,
    /// The changed words, by the line's position in the hunk.
    marks: BTreeMap<usize, Marks>,
    /// The name and first line of the first definition that it changes.
    definition: Option<(&'a Masked, u32)>,
}

/// Says of some changed lines that they hold no new code.
#[derive(Serialize)]
struct LineLabel<'a> {
    kind: &'static str,
    side: DiffSide,
    lines: (u32, u32),
    /// For moved lines, the file and line at which they start on the other side.
    other_end: Option<(&'a Masked, u32)>,
}

#[derive(Serialize)]
pub(crate) struct FindingView<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    state: &'static str,
    has_lines: bool,
    has_changed: bool,
    first_quote: Option<&'a Masked>,
    closed_in: Option<&'a CommitId>,
    statements: Vec<StatementView<'a>>,
}

#[derive(Serialize)]
struct StatementView<'a> {
    act: Act,
    by: Masked,
    text: &'a Masked,
}

impl<'a> PageView<'a> {
    /// `findings` are the page's findings as they are now, after any responses.
    pub(crate) fn new(
        page: &'a PageContent,
        findings: &'a [PlacedThread],
        address: &'a Address,
        preferences: Value,
    ) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            tab_secret: &address.tab_secret,
            has_fixed_port: address.is_fixed,
            title: capitalized(&page.title),
            context: &page.context,
            subject: DraftOwner::of(page).key(),
            mode: match page.mode {
                Mode::Decide => "decide",
                Mode::Respond(_) => "respond",
                Mode::Read => "read",
            },
            files: page.files.iter().map(FileView::new).collect(),
            verdict: page.verdict.as_ref(),
            findings: findings.iter().map(FindingView::new).collect(),
            notices: &page.notices,
            preferences,
        }
    }
}

impl<'a> FindingView<'a> {
    pub(crate) fn new(placed: &'a PlacedThread) -> Self {
        let (thread, finding) = (&placed.thread, &placed.thread.finding);
        let is_comment = finding.author == Author::Person;
        Self {
            finding,
            state: match thread.state() {
                FindingState::Open => "open",
                FindingState::Overruled if is_comment && !finding.repeated => "note",
                FindingState::Overruled => "overruled",
                FindingState::Fixed if is_comment => "resolved",
                FindingState::Fixed => "fixed",
                FindingState::Withdrawn => "withdrawn",
                FindingState::Dismissed => "dismissed",
            },
            has_lines: placed.lines.are_there(),
            has_changed: placed.lines.have_changed(),
            first_quote: placed.first_quote.as_ref(),
            closed_in: thread.closed_in.as_ref(),
            statements: thread.statements.iter().map(StatementView::new).collect(),
        }
    }
}

impl<'a> StatementView<'a> {
    fn new(statement: &'a Statement) -> Self {
        let mut by = statement.by.name.clone();
        if statement.by.is_agent {
            by.push(" (agent)");
        }
        let (act, text) = (statement.act, &statement.text);
        Self { act, by, text }
    }
}

impl<'a> FileView<'a> {
    fn new(file: &'a ShownFile) -> Self {
        let diff = &file.diff;
        Self {
            path: &diff.path,
            old_path: diff.old_path.as_ref(),
            status: diff.status,
            remarks: &diff.remarks,
            hunks: diff
                .hunks
                .iter()
                .map(|hunk| HunkView::new(hunk, diff))
                .collect(),
            labels: diff.mechanical.iter().filter_map(LineLabel::new).collect(),
            left_out: file.left_out.as_ref(),
            may_quote: file.may_be_quoted(),
            has_text: file.has_text,
            is_untouched: file.is_untouched(),
        }
    }
}

impl<'a> HunkView<'a> {
    fn new(hunk: &'a Hunk, diff: &'a FileDiff) -> Self {
        let mut changed = hunk.lines().filter(|line| line.sign != ' ');
        let definition = changed.find_map(|line| diff.surroundings.enclosing(line.new_number));
        Self {
            hunk,
            marks: changed_words::in_hunk(hunk),
            definition: definition.map(|it| (&it.name, it.first)),
        }
    }
}

impl<'a> LineLabel<'a> {
    fn new(run: &'a MechanicalRun) -> Option<Self> {
        let (kind, other_end) = match &run.kind {
            Mechanical::Whitespace => ("whitespace", None),
            Mechanical::Moved(Move { path, line, .. }) => ("moved", Some((path, *line))),
            Mechanical::Deleted | Mechanical::Output => return None,
        };
        Some(Self {
            kind,
            side: run.side,
            lines: (run.first, run.last),
            other_end,
        })
    }
}
