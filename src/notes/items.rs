//! The lists in a note. Each has a heading, items that start with a dash, and indented details.

use super::wording::{AGENT, BLOCKING, BY_THE_MODEL, DISMISSED_BY, FINDING};
use crate::masked;
use crate::masked::Masked;
use crate::verdict::Severity;

/// One item of a list, as it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ListItem<'t> {
    pub headline: &'t str,
    pub details: Vec<&'t str>,
}

/// An item of the list of paid rounds.
pub(crate) struct PaidRound<'t> {
    pub id: &'t str,
    pub cost: f64,
    pub seconds: f64,
    pub model: &'t str,
}

/// The items of each list in `text` that has one of these headings.
pub(crate) fn read<'t>(text: &'t str, headings: &[&str]) -> Vec<ListItem<'t>> {
    let mut items: Vec<ListItem> = Vec::new();
    if !headings.iter().any(|heading| text.contains(heading)) {
        return items;
    }
    let mut is_inside = false;
    for line in text.lines() {
        if is_inside && let Some(headline) = line.strip_prefix("- ") {
            let details = Vec::new();
            items.push(ListItem { headline, details });
        } else if is_inside && let Some(detail) = line.strip_prefix("  ") {
            if let Some(item) = items.last_mut() {
                item.details.push(detail);
            }
        } else {
            is_inside = headings.contains(&line);
        }
    }
    items
}

/// An item's lines. Each text is put on one line, so that none can pass for another part of a note.
pub(crate) fn item(headline: &Masked, details: &[Masked]) -> Masked {
    let mut lines = masked!("- {}\n", headline.on_one_line());
    for detail in details {
        // White space stays as it is, since a detail can be a line of code.
        lines.push(masked!("  {}\n", Masked::line(detail.trim_end())));
    }
    lines
}

/// A list of what [`item`] made. An empty one has no heading either.
pub(crate) fn list(heading: &'static str, items: Vec<Masked>) -> Masked {
    if items.is_empty() {
        return Masked::default();
    }
    masked!("{}\n{}", heading, Masked::join(items, ""))
}

impl<'t> ListItem<'t> {
    /// The item's lines for another note.
    pub(crate) fn copy(&self) -> Masked {
        let details: Vec<Masked> = self.details.iter().map(|line| Masked::line(line)).collect();
        item(&Masked::line(self.headline), &details)
    }

    /// What follows the word `Finding`. Notes of version 0.1 have no such line.
    pub(crate) fn label(&self) -> Option<&'t str> {
        self.details.first()?.strip_prefix(FINDING)
    }

    pub(crate) fn finding_id(&self) -> Option<&'t str> {
        self.label()?.split(',').next()
    }

    pub(crate) fn is_blocking(&self) -> bool {
        self.label().is_some_and(|label| label.ends_with(BLOCKING))
    }

    pub(crate) fn is_by_model(&self) -> bool {
        self.label()
            .is_none_or(|label| label.contains(BY_THE_MODEL))
    }

    pub(crate) fn is_dismissed_by_agent(&self) -> bool {
        let mut names = self
            .details
            .iter()
            .filter_map(|line| line.strip_prefix(DISMISSED_BY));
        names.any(|name| name.starts_with(AGENT))
    }

    pub(crate) fn severity(&self) -> Severity {
        match self.headline.split(' ').next() {
            Some("[critical]") => Severity::Critical,
            Some("[minor]") => Severity::Minor,
            _ => Severity::Major,
        }
    }

    /// The headline without its severity.
    pub(crate) fn description(&self) -> &'t str {
        self.headline
            .split_once("] ")
            .map_or(self.headline, |(_, rest)| rest)
    }

    pub(crate) fn paid_round(&self) -> Option<PaidRound<'t>> {
        let (id, rest) = self.headline.split_once(": $")?;
        let (cost, rest) = rest.split_once(", ")?;
        let (seconds, model) = rest.split_once(" s, ")?;
        Some(PaidRound {
            id,
            cost: amount(cost)?,
            seconds: amount(seconds)?,
            model,
        })
    }
}

/// No real round comes near the bound, which keeps any sum of them a finite number.
fn amount(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|number| (0.0..1e9).contains(number))
}
