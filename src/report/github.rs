//! GitHub's workflow annotations. Every line is one command of ours, so no text can start another.

use crate::record::{Record, ReviewStatus};
use crate::verdict::Finding;

pub fn outcome(record: &Record) -> String {
    let standing = record.judgement.standing();
    let mut lines: Vec<String> = standing
        .map(|finding| annotation(finding, record.judgement.blocks(finding)))
        .collect();
    let (level, title) = match record.judgement.status {
        ReviewStatus::Approved => ("notice", "approved"),
        ReviewStatus::NothingToReview => ("notice", "nothing to review"),
        ReviewStatus::NotReviewed => ("warning", "not reviewed"),
        ReviewStatus::Rejected | ReviewStatus::Closed => ("error", "not approved"),
    };
    let verdict = record
        .judgement
        .verdict
        .iter()
        .flat_map(|verdict| std::iter::once(&verdict.summary).chain(&verdict.suggestions));
    let left_out = record
        .gaps
        .unreviewed
        .iter()
        .map(|file| format!("Not reviewed: {file}"));
    let said: Vec<String> = verdict
        .map(ToString::to_string)
        .chain(record.gaps.failure.iter().map(ToString::to_string))
        .chain(left_out)
        .filter(|text| !text.is_empty())
        .collect();
    lines.push(command(
        level,
        &[("title", format!("pi-review: {title}"))],
        &[format!("{}: {title}", record.change.title)]
            .into_iter()
            .chain(said)
            .collect::<Vec<_>>()
            .join("\n"),
    ));
    lines.join("\n")
}

pub fn error(message: &str) -> String {
    command(
        "error",
        &[("title", "pi-review could not review".into())],
        message,
    )
}

fn annotation(finding: &Finding, blocks: bool) -> String {
    let mut properties = Vec::new();
    properties.extend(finding.file.clone().map(|file| ("file", file.to_string())));
    for (name, line) in [("line", finding.line), ("endLine", finding.end_line)] {
        properties.extend(
            line.filter(|_| !finding.old_side)
                .map(|line| (name, line.to_string())),
        );
    }
    properties.push((
        "title",
        format!("pi-review: {} [{}]", finding.severity, finding.id),
    ));
    command(
        if blocks { "error" } else { "warning" },
        &properties,
        &finding.description,
    )
}

fn command(level: &str, properties: &[(&str, String)], message: &str) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |(name, value): &(&str, String)| {
        format!(
            "{name}={}",
            data(value).replace(':', "%3A").replace(',', "%2C")
        )
    };
    format!(
        "::{level} {}::{}",
        properties
            .iter()
            .map(property)
            .collect::<Vec<_>>()
            .join(","),
        data(message)
    )
}
