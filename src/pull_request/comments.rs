//! What our comments say, and what they remember.
//!
//! Each opens with a marker: a line that GitHub does not show, with packed data. Only the first
//! line counts, so no text that a comment quotes can be taken for one.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::account::{FindingState, Thread};
use crate::base::ids::{self, CommitId};
use crate::base::text::{count, shorten};
use crate::notes::data;
use crate::record::{Act, Expense, Statement};
use crate::report::forge::{self, as_markdown};
use crate::report::stats::dollars;
use crate::review::Outcome;
use crate::verdict::Author;

const MARKER_START: &str = "<!-- pi-review ";
const MARKER_END: &str = " -->";

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_COMMENT_BYTES: usize = 65_000;
const MAX_MARKER_BYTES: usize = 40_000;
const MAX_TEXT_BYTES: usize = 4000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Marker {
    Finding(Box<Thread>),
    /// The time of the reviewer's answer that the comment gives.
    Answer(Timestamp),
    Summary(Summary),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    /// The time of the last review.
    pub time: Timestamp,
    /// The findings that have no thread.
    pub threads: Vec<Thread>,
    pub costs: Costs,
}

/// What each round has cost, by its id, in millionths of a dollar. A fraction would not be read
/// back from JSON exactly, and the summary would then be edited for nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Costs(BTreeMap<String, u32>);

impl Costs {
    pub(super) fn add(&mut self, expense: &Expense) {
        let cost = (expense.cost * 1e6).round() as u32;
        self.0.entry(expense.id.clone()).or_insert(cost);
    }

    fn total(&self) -> f64 {
        let all = self.0.values().map(|cost| u64::from(*cost));
        all.sum::<u64>() as f64 / 1e6
    }
}

impl Marker {
    pub(super) fn opens(body: &str) -> bool {
        body.starts_with(MARKER_START)
    }

    pub(super) fn parse(body: &str) -> Option<Self> {
        let line = body.lines().next()?;
        data::decode(line.strip_prefix(MARKER_START)?.strip_suffix(MARKER_END)?)
    }

    fn line(&self) -> String {
        format!("{MARKER_START}{}{MARKER_END}", data::encode(self))
    }
}

/// The reviewer's latest answer to a reply.
pub(super) fn last_answer(thread: &Thread) -> Option<&Statement> {
    let mut statements = thread.statements.iter();
    statements.rfind(|it| matches!(it.act, Act::Answered | Act::Withdrew))
}

/// What a marker keeps of a finding. It keeps no dismissal, since GitHub is asked for those.
pub(super) fn remembered(thread: &Thread) -> Thread {
    let mut kept = Thread {
        statements: Vec::new(),
        ..thread.clone()
    };
    kept.finding.description = thread.finding.description.shortened(MAX_TEXT_BYTES);
    // A comment is not worth an edit for this alone.
    kept.finding.repeated = false;
    let last_reply = thread.replies().next_back();
    for statement in last_reply.into_iter().chain(last_answer(thread)) {
        kept.statements.push(Statement {
            text: statement.text.shortened(MAX_TEXT_BYTES),
            ..statement.clone()
        });
    }
    kept
}

/// The comment that opens a finding's thread.
pub(super) fn finding(thread: &Thread) -> String {
    let marker = Marker::Finding(Box::new(remembered(thread)));
    let mut blocks = vec![marker.line(), heading(thread)];
    blocks.push(prose(&thread.finding.description));
    if thread.blocks() {
        let ways = match thread.finding.author {
            Author::Model => "reply to the reviewer, or resolve this thread to dismiss it",
            Author::Scanner | Author::Person => "resolve this thread to dismiss it",
        };
        blocks.push(advice(ways));
    }
    blocks.join("\n\n")
}

pub(super) fn answer(answer: &Statement) -> String {
    let marker = Marker::Answer(answer.time);
    format!("{}\n\n{}", marker.line(), answer_text(answer))
}

/// `threads` are all the findings, and `summary` has those among them that have no thread.
pub(super) fn summary(
    mut summary: Summary,
    threads: &[Thread],
    outcome: &Outcome,
    head: &CommitId,
) -> String {
    summary
        .threads
        .sort_by_key(|it| (!it.is_open(), !it.is_grave));
    let verdict = forge::verdict(outcome.account.status);
    let mut blocks = vec![summary_marker(&summary)];
    blocks.push(format!("## pi-review: {verdict}"));
    blocks.push(format!(
        "At {}: {}. The reviews of this pull request have cost {}.",
        ids::short(head, 10),
        tally(threads),
        dollars(summary.costs.total())
    ));
    blocks.extend(forge::remarks(outcome).iter().map(|it| prose(it)));
    if !summary.threads.is_empty() {
        blocks.push("### Findings without a thread".into());
    }
    if summary.threads.iter().any(Thread::blocks) {
        let ways = "comment `/pi-review reply ID TEXT` or `/pi-review dismiss ID REASON`";
        blocks.push(advice(ways));
    }
    for thread in &summary.threads {
        let place = thread.finding.place();
        let place = prose(place.as_deref().unwrap_or("The whole change"));
        let description = prose(&thread.finding.description);
        blocks.push(format!("{}\n{place}: {description}", heading(thread)));
        blocks.extend(last_answer(thread).map(answer_text));
    }
    forge::page(&blocks, MAX_COMMENT_BYTES)
}

/// Where the findings do not all fit, the last are forgotten.
fn summary_marker(summary: &Summary) -> String {
    let mut kept = Summary {
        threads: summary.threads.iter().map(remembered).collect(),
        ..summary.clone()
    };
    loop {
        let line = Marker::Summary(kept.clone()).line();
        if line.len() <= MAX_MARKER_BYTES || kept.threads.pop().is_none() {
            return line;
        }
    }
}

fn tally(threads: &[Thread]) -> String {
    let open = threads.iter().filter(|it| it.is_open()).count();
    let blocking = threads.iter().filter(|it| it.blocks()).count();
    let findings = count(threads.len(), "finding");
    format!("{findings}, {open} open, {blocking} blocking")
}

fn heading(thread: &Thread) -> String {
    let state = match thread.state() {
        FindingState::Open if thread.is_grave => "Blocks".into(),
        FindingState::Open => "Does not block".into(),
        FindingState::Fixed => "Fixed".into(),
        FindingState::Withdrawn => "Withdrawn".into(),
        FindingState::Overruled => "Overruled".into(),
        FindingState::Dismissed => {
            let by = thread.dismissal().map(|it| it.by.to_string());
            format!("Dismissed by {}", prose(&by.unwrap_or_default()))
        }
    };
    let (severity, id) = (thread.finding.severity, prose(&thread.finding.id));
    format!("**{state}** ({severity}, id {id})")
}

fn answer_text(answer: &Statement) -> String {
    let fate = match answer.act {
        Act::Withdrew => "withdraws this",
        _ => "answers",
    };
    format!("**The reviewer {fate}:** {}", prose(&answer.text))
}

fn advice(ways: &str) -> String {
    format!("<sub>With write access, {ways}. Then run the job again.</sub>")
}

fn prose(text: &str) -> String {
    as_markdown(&shorten(text, MAX_TEXT_BYTES))
}
