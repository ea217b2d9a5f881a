//! What `stats` prints.

use serde::Serialize;

use super::style::{self, FAINT, STRONG, inert, paint};
use crate::base::ids::short;
use crate::base::text::{count, shorten};
use crate::notes::stats::{FindingCounts, Stats};

/// The report is meant to fit one screen.
const MAX_MODELS: usize = 5;
const MAX_NAME_BYTES: usize = 40;
const MAX_DESCRIPTION_BYTES: usize = 100;
const COUNT_HEADINGS: &str = "Caught  Dismissed  Withdrawn";

#[derive(Serialize)]
struct StatsJson<'s> {
    version: u32,
    #[serde(flatten)]
    stats: &'s Stats,
}

pub(crate) fn json(stats: &Stats) -> String {
    serde_json::to_string(&StatsJson { version: 1, stats }).expect("the figures are plain data")
}

pub(crate) fn text(stats: &Stats) -> String {
    let mut parts = vec![totals(stats)];
    let FindingCounts {
        caught,
        dismissed,
        withdrawn,
    } = stats.findings;
    if caught + dismissed + withdrawn > 0 {
        parts.push(severities(stats));
    }
    if !stats.by_model.is_empty() {
        parts.push(models(stats));
    }
    if !stats.latest_catches.is_empty() {
        parts.push(catches(stats));
    }
    parts.join("\n")
}

fn totals(stats: &Stats) -> String {
    let mut text = format!(
        "{}, {} reviewed\n",
        count(stats.commits, "commit"),
        stats.reviewed
    );
    let caught = paint(STRONG, count(stats.findings.caught, "finding"));
    text += &format!(
        "{caught} caught and fixed, {} dismissed\n",
        stats.findings.dismissed
    );
    if let Some(seconds) = stats.median_seconds {
        let cost = paint(STRONG, dollars(stats.cost));
        text += &format!("{cost} in all, and a median of {seconds:.1} s for a review\n");
    }
    text
}

fn severities(stats: &Stats) -> String {
    let mut text = heading(&format!("Severity  {COUNT_HEADINGS}"));
    for (&severity, counts) in &stats.by_severity {
        let name = paint(style::of(severity), format_args!("{severity:<8}"));
        text += &format!("{name}  {}\n", columns(counts));
    }
    text
}

/// The costliest first.
fn models(stats: &Stats) -> String {
    let mut rows = Vec::new();
    for (name, model) in &stats.by_model {
        rows.push((inert(&shorten(name, MAX_NAME_BYTES)).to_string(), model));
    }
    rows.sort_by(|(_, a), (_, b)| b.cost.total_cmp(&a.cost));
    rows.truncate(MAX_MODELS);
    let width = rows
        .iter()
        .map(|(name, _)| name.chars().count())
        .fold("Severity".len(), usize::max);
    let mut text = heading(&format!(
        "{:<width$}  {COUNT_HEADINGS}  Rounds       Cost",
        "Model"
    ));
    for (name, model) in rows {
        let (counts, cost) = (columns(&model.findings), dollars(model.cost));
        text += &format!("{name:<width$}  {counts}  {:>6}  {cost:>9}\n", model.rounds);
    }
    if stats.by_model.len() > MAX_MODELS {
        text += &format!(
            "and {} more, which --json lists\n",
            stats.by_model.len() - MAX_MODELS
        );
    }
    text
}

fn catches(stats: &Stats) -> String {
    let mut text = heading("Latest catches");
    for catch in &stats.latest_catches {
        let severity = paint(
            style::of(catch.severity),
            format_args!("{:<8}", catch.severity),
        );
        let description = shorten(&catch.description, MAX_DESCRIPTION_BYTES);
        text += &format!(
            "{} {severity} {}\n",
            short(&catch.commit, 10),
            inert(&description)
        );
    }
    text
}

fn heading(text: &str) -> String {
    paint(FAINT, text) + "\n"
}

fn columns(counts: &FindingCounts) -> String {
    format!(
        "{:>6}  {:>9}  {:>9}",
        counts.caught, counts.dismissed, counts.withdrawn
    )
}

/// A sum below a dollar has more decimals, since one review can cost less than a cent.
pub(crate) fn dollars(cost: f64) -> String {
    if cost < 1.0 {
        format!("${cost:.4}")
    } else {
        format!("${cost:.2}")
    }
}
