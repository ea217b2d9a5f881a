//! Feedback that an agent can act on with nothing else to read.

use crate::base::text::{fenced, one_line};
use crate::secrets::MASK;
use crate::store::records::{Record, Status};
use crate::verdict::{Author, Finding};

pub fn feedback(record: &Record) -> String {
    let reviewer = if record.by_person {
        "A person"
    } else {
        "pi-review"
    };
    let title = &record.title;
    let mut blocks = vec![match record.status {
        Status::Approved => format!("{reviewer} approved {title}."),
        Status::Rejected => {
            format!("{reviewer} did not approve {title}. Address each point, then try again.")
        }
        Status::NothingToReview => format!("There is nothing to review in {title}."),
        Status::NotReviewed => format!(
            "Not reviewed: {}",
            record.failure.as_deref().unwrap_or_default()
        ),
        Status::Closed => "The review page was closed without a decision.".into(),
    }];
    blocks.extend(record.summary().map(String::from));
    blocks.extend(
        record
            .standing()
            .map(|finding| point(finding, record.blocks(finding))),
    );
    let suggestions = record
        .verdict
        .iter()
        .flat_map(|verdict| &verdict.suggestions);
    blocks.push(list(
        "Suggestions",
        suggestions.map(|suggestion| one_line(suggestion)),
    ));
    if blocks.iter().any(|block| block.contains(MASK)) {
        blocks.push(format!(
            "`{MASK}` stands for a value that was hidden here. Never write it into the code."
        ));
    }
    blocks.push(list(
        "Not reviewed",
        record.unreviewed.iter().map(ToString::to_string),
    ));
    super::text::paragraphs(blocks)
}

fn point(finding: &Finding, blocks: bool) -> String {
    let place = finding.place().unwrap_or_else(|| "The whole change".into());
    let severity = (finding.author != Author::Person).then(|| finding.severity.to_string());
    let side = finding
        .old_side
        .then(|| "lines as they were before".to_string());
    let force = (!blocks).then(|| "does not block".to_string());
    let labels: Vec<String> = [severity, side, force, Some(format!("id {}", finding.id))]
        .into_iter()
        .flatten()
        .collect();
    let mut blocks = vec![format!("## {place} ({})", labels.join(", "))];
    blocks.extend(finding.quote.as_deref().map(fenced));
    blocks.push(finding.description.to_string());
    blocks.extend(
        finding
            .replacement
            .as_deref()
            .map(|code| format!("Replace those lines with:\n\n{}", fenced(code))),
    );
    super::text::paragraphs(blocks)
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {item}\n")).collect();
    if items.is_empty() {
        items
    } else {
        format!("## {heading}\n\n{items}")
    }
}
