//! The review as the page's script receives it. `assets/types.d.ts` describes the same shape.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Review;
use super::address::Address;
use super::changed_words::{self, Marks};
use crate::diff::{DiffSide, FileDiff, FileStatus, Hunk, Mechanical, MechanicalRun};
use crate::masked;
use crate::masked::Masked;
use crate::verdict::Finding;

#[derive(Serialize)]
pub struct PageView<'a> {
    /// A tab that outlives an upgrade must load the new script.
    version: &'static str,
    tab_secret: &'a str,
    has_fixed_port: bool,
    title: &'a str,
    context: &'a str,
    subject: &'a str,
    mode: &'static str,
    files: Vec<FileView<'a>>,
    verdict: Option<Value>,
    findings: Vec<Value>,
    earlier_comments: Vec<Value>,
    notices: Vec<String>,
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

impl<'a> PageView<'a> {
    pub fn new(review: &'a Review, address: &'a Address, preferences: Value) -> Self {
        let findings = review.verdict.map_or(&[][..], |verdict| &verdict.findings);
        let mut notices = review.notices.to_vec();
        for file in review.unreviewed {
            notices.push(format!("Not shown: {file}"));
        }
        Self {
            version: env!("CARGO_PKG_VERSION"),
            tab_secret: &address.tab_secret,
            has_fixed_port: address.is_fixed,
            title: &review.title,
            context: "",
            subject: &review.subject,
            mode: if review.read_only { "read" } else { "decide" },
            files: review.files.iter().map(FileView::new).collect(),
            verdict: review.verdict.map(|verdict| {
                json!({
                    "author": "model",
                    "decision": verdict.decision,
                    "summary": verdict.summary,
                    "suggestions": verdict.suggestions,
                    "details": [],
                })
            }),
            findings: findings.iter().map(finding_view).collect(),
            earlier_comments: review.answers.iter().map(finding_view).collect(),
            notices,
            preferences,
        }
    }
}

fn finding_view(finding: &Finding) -> Value {
    let mut view = json!(finding);
    view["state"] = json!("open");
    view["replies"] = json!([]);
    view["is_answered"] = json!(true);
    view["dismissal"] = Value::Null;
    if let Some(reason) = &finding.dismissed {
        view["state"] = json!("dismissed");
        view["dismissal"] = json!({ "by": "", "text": reason });
    }
    view
}

impl<'a> FileView<'a> {
    fn new(diff: &'a FileDiff) -> Self {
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
            left_out: None,
            may_quote: true,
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
            Mechanical::Moved { path, line } => {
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
