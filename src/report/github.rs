//! GitHub Actions: workflow annotations, and the job's summary page.
//!
//! Every line of the annotations is one command of ours, so no text can start another.

use std::fs::File;
use std::io::Write;

use super::forge::{self, as_markdown};
use super::output::notice;
use crate::account::ReviewStatus;
use crate::base::dirs::variable;
use crate::base::text::fenced;
use crate::review::Outcome;
use crate::verdict::Finding;

/// Actions shows this many annotations of each level for a step. The rest are only in the log.
const ANNOTATIONS_PER_LEVEL: usize = 10;

/// Actions drops a step's whole summary if it is over 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;

const COULD_NOT_REVIEW: &str = "pi-review could not review";

/// Adds the review to the job's summary page, and returns its annotations.
pub(crate) fn outcome(outcome: &Outcome) -> String {
    add_to_job_summary(&summary_page(outcome));
    let findings = forge::findings_by_weight(&outcome.account);
    // The verdict comes first, so that it is never among the annotations that are dropped.
    let mut lines = vec![verdict_annotation(outcome, findings.len())];
    for (finding, blocks) in findings {
        lines.push(finding_annotation(finding, blocks));
    }
    lines.join("\n")
}

pub(crate) fn error(message: &str) -> String {
    add_to_job_summary(&format!("## {COULD_NOT_REVIEW}\n\n{}\n", fenced(message)));
    command("error", &[("title", COULD_NOT_REVIEW.into())], message)
}

fn verdict_annotation(outcome: &Outcome, findings: usize) -> String {
    let verdict = forge::verdict(outcome.account.status);
    let level = match outcome.account.status {
        ReviewStatus::Approved | ReviewStatus::NothingToReview => "notice",
        ReviewStatus::NotReviewed => "warning",
        ReviewStatus::Rejected | ReviewStatus::Closed => "error",
    };
    let mut lines = vec![format!("{}: {verdict}", outcome.change.title)];
    if findings >= ANNOTATIONS_PER_LEVEL {
        lines.push(format!("The job's summary lists all {findings} findings."));
    }
    lines.extend(forge::remarks(outcome));
    let title = format!("pi-review: {verdict}");
    command(level, &[("title", title)], &lines.join("\n"))
}

fn finding_annotation(finding: &Finding, blocks: bool) -> String {
    let mut properties = Vec::new();
    if let Some(file) = &finding.file {
        properties.push(("file", file.to_string()));
    }
    if let Some((first, last)) = forge::new_lines(finding) {
        properties.push(("line", first.to_string()));
        if last > first {
            properties.push(("endLine", last.to_string()));
        }
    }
    let title = format!("pi-review: {} [{}]", finding.severity, finding.id);
    properties.push(("title", title));
    let level = if blocks { "error" } else { "warning" };
    command(level, &properties, &finding.description)
}

fn command(level: &str, properties: &[(&str, String)], message: &str) -> String {
    let mut pairs = Vec::new();
    for (name, value) in properties {
        let value = escape(value).replace(':', "%3A").replace(',', "%2C");
        pairs.push(format!("{name}={value}"));
    }
    format!("::{level} {}::{}", pairs.join(","), escape(message))
}

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn summary_page(outcome: &Outcome) -> String {
    let verdict = forge::verdict(outcome.account.status);
    let mut blocks = vec![format!("## pi-review: {verdict}")];
    blocks.push(as_markdown(&outcome.change.title));
    for (finding, is_blocking) in forge::findings_by_weight(&outcome.account) {
        blocks.push(finding_section(finding, is_blocking));
    }
    let remarks = forge::remarks(outcome);
    if !remarks.is_empty() {
        blocks.push("### Overall".into());
        blocks.extend(remarks.iter().map(|remark| as_markdown(remark)));
    }
    forge::page(&blocks, MAX_SUMMARY_BYTES)
}

fn finding_section(finding: &Finding, blocks: bool) -> String {
    let place = finding.place().unwrap_or_else(|| "The whole change".into());
    let mut labels = vec![finding.severity.to_string()];
    if finding.old_side {
        labels.push("lines as they were before".into());
    }
    if blocks {
        labels.push("blocks".into());
    }
    labels.push(format!("id {}", finding.id));
    let mut paragraphs = vec![format!(
        "### {} ({})",
        as_markdown(&place),
        labels.join(", ")
    )];
    paragraphs.extend(finding.quote.as_deref().map(fenced));
    paragraphs.push(as_markdown(&finding.description));
    paragraphs.join("\n\n")
}

/// Outside Actions there is no such page. Failing to write it does not change the verdict.
fn add_to_job_summary(markdown: &str) {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else {
        return;
    };
    let opened = File::options().create(true).append(true).open(&path);
    if let Err(error) = opened.and_then(|mut file| writeln!(file, "{markdown}")) {
        notice(&format!(
            "cannot write the job's summary to {path}: {error}"
        ));
    }
}
