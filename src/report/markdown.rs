//! Feedback that an agent can act on with nothing else to read.

use super::style::paragraphs;
use crate::account::{ReviewStatus, Thread};
use crate::base::text::{fenced, one_line, prefix};
use crate::review::Outcome;
use crate::secrets;
use crate::verdict::{Author, Finding};

/// Claude Code and Codex cut feedback at about 10,000 bytes, and ours has an opening too.
const POINTS_BYTES: usize = 8500;

pub(crate) fn feedback(outcome: &Outcome) -> String {
    let account = &outcome.account;
    let mut blocks = vec![opening(outcome)];
    blocks.extend(account.telling_summary().map(ToString::to_string));
    for thread in account.standing() {
        blocks.push(point(&thread.finding, thread.blocks()));
    }
    blocks.push(list(
        "Suggestions",
        account.suggestions.iter().map(|text| one_line(text)),
    ));
    blocks.push(mask_warning(&blocks));
    blocks.push(list(
        "Not reviewed",
        outcome
            .account
            .gaps
            .unreviewed
            .iter()
            .map(ToString::to_string),
    ));
    paragraphs(blocks)
}

/// As many of these findings as an agent is sure to read, in their order, and how to get the rest.
pub(crate) fn points_that_fit(threads: &[Thread]) -> String {
    let (mut blocks, mut room) = (Vec::new(), POINTS_BYTES);
    let mut shown = 0;
    for thread in threads {
        let whole = point(&thread.finding, thread.blocks());
        if whole.len() > room && shown > 0 {
            break;
        }
        let fitting = prefix(&whole, room);
        blocks.push(fitting.to_string());
        room = room.saturating_sub(fitting.len() + 2);
        if fitting.len() < whole.len() {
            break;
        }
        shown += 1;
    }
    blocks.push(mask_warning(&blocks));
    if shown < threads.len() {
        blocks.push(format!(
            "That is {shown} of {} in full. Run `pi-review status --all` to read the rest.",
            threads.len()
        ));
    }
    paragraphs(blocks)
}

fn opening(outcome: &Outcome) -> String {
    let reviewer = if outcome.account.by_person {
        "A person"
    } else {
        "pi-review"
    };
    let title = &outcome.change.title;
    match outcome.account.status {
        ReviewStatus::Approved => format!("{reviewer} approved {title}."),
        ReviewStatus::Rejected => {
            format!("{reviewer} did not approve {title}. Address each point, then try again.")
        }
        ReviewStatus::NothingToReview => format!("There is nothing to review in {title}."),
        ReviewStatus::NotReviewed => {
            format!(
                "Not reviewed: {}",
                outcome.account.gaps.failure.as_deref().unwrap_or_default()
            )
        }
        ReviewStatus::Closed => "The review page was closed without a decision.".into(),
    }
}

/// An agent that copies a quoted line must not write a mark into the file.
pub(crate) fn mask_warning(blocks: &[String]) -> String {
    if !blocks.iter().any(|block| secrets::has_mark(block)) {
        return String::new();
    }
    let mark = secrets::MARK;
    format!("`{mark}` stands for a value that was hidden here. Never write it into the code.")
}

/// One finding under a heading of its own.
pub(crate) fn point(finding: &Finding, blocks: bool) -> String {
    let mut labels = Vec::new();
    if finding.author != Author::Person {
        labels.push(finding.severity.to_string());
    }
    if finding.old_side {
        labels.push("lines as they were before".to_string());
    }
    if !blocks {
        labels.push("does not block".to_string());
    }
    labels.push(format!("id {}", finding.id));

    let place = finding.place().unwrap_or_else(|| "The whole change".into());
    let mut blocks = vec![format!("## {place} ({})", labels.join(", "))];
    blocks.extend(finding.quote.as_deref().map(fenced));
    blocks.push(finding.description.to_string());
    match finding.replacement.as_deref() {
        Some("") => blocks.push("Replace those lines with nothing.".to_string()),
        Some(code) => blocks.push(format!("Replace those lines with:\n\n{}", fenced(code))),
        None => {}
    }
    paragraphs(blocks)
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {item}\n")).collect();
    if items.is_empty() {
        return items;
    }
    format!("## {heading}\n\n{items}")
}
