//! What a reviewer concluded.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::ids::{FindingId, TreeId};
use crate::config::FailOn;
use crate::masked;
use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Decision {
    Go,
    NoGo,
}

/// Ordered from the gravest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Critical,
    #[default]
    Major,
    Minor,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Major => "major",
            Self::Minor => "minor",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Author {
    #[default]
    Model,
    Person,
    /// The local check for credentials.
    Scanner,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Finding {
    /// Six hex digits that stay the same from round to round.
    pub id: FindingId,
    pub author: Author,
    /// The name in git of the person who wrote a comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author_name: Option<Masked>,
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
    /// A review that reported it was shown its file's diff.
    pub file_was_shown: bool,
    /// The tree in which its file and lines are counted.
    pub tree: TreeId,
    /// It was raised about older code than its review's change, and so does not block that.
    pub inherited: bool,
    /// It is about code that the change removes.
    pub about_removal: bool,
    /// It blocks, unless `fail-on` says otherwise or it is dismissed.
    pub rejects: bool,
    /// An earlier round reported it too.
    pub repeated: bool,
}

/// A finding quotes no more of a line than this.
pub(crate) const MAX_QUOTE_BYTES: usize = 300;

impl Finding {
    /// Whether it stops a change for as long as it is open.
    pub(crate) fn blocks_under(&self, fail_on: Option<FailOn>) -> bool {
        // A threshold is about the model's findings, and never about a credential or a comment.
        match fail_on.filter(|_| self.author == Author::Model) {
            None => self.rejects,
            Some(FailOn::Critical) => self.severity == Severity::Critical,
            Some(FailOn::Major) => self.severity != Severity::Minor,
            Some(FailOn::Minor) => true,
            Some(FailOn::Never) => false,
        }
    }

    /// `src/a.rs:7`, `src/a.rs:7-9` or `src/a.rs`.
    pub(crate) fn place(&self) -> Option<Masked> {
        let file = self.file.as_ref()?;
        Some(match (self.line, self.end_line) {
            (Some(line), Some(end)) if end > line => masked!("{}:{}-{}", file, line, end),
            (Some(line), _) => masked!("{}:{}", file, line),
            _ => file.clone(),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub decision: Decision,
    pub summary: Masked,
    pub suggestions: Vec<Masked>,
    pub findings: Vec<Finding>,
    /// The open findings that the reviewer says are fixed.
    #[serde(default)]
    pub fixed: Vec<FindingId>,
}

/// The finding of a no-go that says nothing at all.
pub(crate) const NO_REASON: &str = "The reviewer gave no reason.";

impl Verdict {
    pub(crate) fn new(decision: Decision, summary: Masked, findings: Vec<Finding>) -> Self {
        Self {
            decision,
            summary,
            suggestions: Vec::new(),
            findings,
            fixed: Vec::new(),
        }
    }

    /// Marks the findings that block when no `fail-on` is set.
    ///
    /// In a no-go those are the critical and major ones, or the minor ones if there is nothing
    /// graver. In a go, a critical finding still blocks. A no-go with no finding gets its summary
    /// as one, so that there is something to dismiss.
    #[must_use]
    pub(crate) fn with_grounds(mut self) -> Self {
        if self.decision == Decision::NoGo && self.findings.is_empty() {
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
        for finding in &mut self.findings {
            finding.rejects =
                self.decision == Decision::NoGo || finding.severity == Severity::Critical;
        }
        self.spare_minor_findings();
        self
    }

    /// Several verdicts as one. A no-go wins, and only the winners' summaries stay.
    pub(crate) fn merge(verdicts: Vec<Self>) -> Option<Self> {
        let decision = verdicts.iter().map(|verdict| verdict.decision).max()?;
        let mut merged = Self::new(decision, Masked::default(), Vec::new());
        let mut summaries = Vec::new();
        for verdict in verdicts {
            if verdict.decision == decision {
                push_if_new(&mut summaries, verdict.summary);
            }
            for suggestion in verdict.suggestions {
                push_if_new(&mut merged.suggestions, suggestion);
            }
            merged.findings.extend(verdict.findings);
            merged.fixed.extend(verdict.fixed);
        }
        merged.summary = Masked::join(summaries, " ");
        merged.spare_minor_findings();
        Some(merged)
    }

    /// Beside a graver finding that blocks, the minor ones were not the reason for the no-go.
    fn spare_minor_findings(&mut self) {
        let has_graver = self
            .findings
            .iter()
            .any(|finding| finding.rejects && finding.severity != Severity::Minor);
        for finding in &mut self.findings {
            if has_graver && finding.severity == Severity::Minor {
                finding.rejects = false;
            }
        }
    }
}

fn push_if_new(texts: &mut Vec<Masked>, text: Masked) {
    if !text.is_empty() && !texts.contains(&text) {
        texts.push(text);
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
