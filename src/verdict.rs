//! What a reviewer concluded.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::ids::FindingId;
use crate::masked;
use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Go,
    NoGo,
}

/// Ordered from the gravest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    #[default]
    Major,
    Minor,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Critical => "critical",
            Self::Major => "major",
            Self::Minor => "minor",
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    #[default]
    Model,
    Person,
    /// The local check for credentials.
    Scanner,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// Six hex digits that stay the same from round to round.
    pub id: FindingId,
    pub author: Author,
    pub severity: Severity,
    pub description: Masked,
    pub file: Option<Masked>,
    pub line: Option<u32>,
    /// The last line, when the finding covers several.
    pub end_line: Option<u32>,
    /// The line numbers count in the file as it was before the change.
    pub old_side: bool,
    /// The source lines that it is about.
    pub quote: Option<Masked>,
    /// Code that a person offers in place of those lines.
    pub replacement: Option<Masked>,
    /// It points at code that the change does not touch.
    pub outside_change: bool,
    /// It came with a no-go.
    pub rejects: bool,
    /// An earlier round reported it too.
    pub repeated: bool,
    /// The reason for which the user overruled it.
    pub dismissed: Option<Masked>,
}

impl Finding {
    /// `src/a.rs:7`, `src/a.rs:7-9` or `src/a.rs`.
    pub fn place(&self) -> Option<Masked> {
        let file = self.file.as_ref()?;
        Some(match (self.line, self.end_line) {
            (Some(line), Some(end)) if end > line => masked!("{}:{}-{}", file, line, end),
            (Some(line), _) => masked!("{}:{}", file, line),
            _ => file.clone(),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub decision: Decision,
    pub summary: Masked,
    pub suggestions: Vec<Masked>,
    pub findings: Vec<Finding>,
}

/// The finding of a no-go that says nothing at all.
pub const NO_REASON: &str = "The reviewer gave no reason.";

impl Verdict {
    /// Marks the findings of a no-go as its grounds. One that gives none gets its summary as a finding.
    #[must_use]
    pub fn with_grounds(mut self) -> Self {
        let rejects = self.decision == Decision::NoGo;
        if rejects && self.findings.is_empty() {
            let description = if self.summary.is_empty() {
                NO_REASON.into()
            } else {
                self.summary.clone()
            };
            self.findings.push(Finding {
                description,
                ..Finding::default()
            });
        }
        self.findings
            .iter_mut()
            .for_each(|finding| finding.rejects = rejects);
        self
    }

    /// Several verdicts as one. A no-go wins, and only the winners' summaries stay.
    pub fn merge(verdicts: Vec<Self>) -> Option<Self> {
        let decision = verdicts.iter().map(|verdict| verdict.decision).max()?;
        let (mut summaries, mut suggestions, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for verdict in verdicts {
            summaries.extend((verdict.decision == decision).then_some(verdict.summary));
            suggestions.extend(verdict.suggestions);
            findings.extend(verdict.findings);
        }
        let distinct = |mut texts: Vec<Masked>| {
            let mut seen = std::collections::HashSet::new();
            texts.retain(|text| !text.is_empty() && seen.insert(text.clone()));
            texts
        };
        Some(Self {
            decision,
            summary: Masked::join(distinct(summaries), " "),
            suggestions: distinct(suggestions),
            findings,
        })
    }
}

/// What the model calls of one round took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    /// In US dollars, as pi reckons it.
    pub cost: f64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cached_tokens += other.cached_tokens;
        self.cost += other.cost;
    }
}
