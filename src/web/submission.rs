//! The person's decision as the page sends it, and the verdict that it amounts to.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Review;
use super::file_lines::FileLines;
use super::http::Refusal;
use crate::diff::DiffSide;
use crate::masked::Masked;
use crate::verdict::{Author, Decision, Finding, Severity, Verdict};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    decision: Decision,
    #[serde(default)]
    comments: Vec<Comment>,
    /// Reasons, by the finding's id.
    #[serde(default)]
    dismissed: BTreeMap<String, String>,
    #[serde(default)]
    reopened: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Comment {
    /// A position in the review's files.
    file: Option<usize>,
    /// The first and the last.
    lines: Option<(u32, u32)>,
    old_side: bool,
    text: String,
    replacement: Option<String>,
}

impl Submission {
    pub fn into_verdict(self, review: &Review, sources: &FileLines) -> Result<Verdict, Refusal> {
        let rejects = self.decision == Decision::NoGo;
        let mut findings = review
            .verdict
            .map(|verdict| verdict.findings.clone())
            .unwrap_or_default();
        for finding in &mut findings {
            finding.rejects = rejects;
            if self.reopened.contains(&finding.id.to_string()) {
                finding.dismissed = None;
            }
            if let Some(reason) = self.dismissed.get(finding.id.as_str()) {
                finding.dismissed = Some(or_else(reason, "Dismissed on the review page."));
            }
        }
        for comment in self.comments {
            let severity = if rejects {
                Severity::Major
            } else {
                Severity::Minor
            };
            findings.push(Finding {
                severity,
                rejects,
                ..comment
                    .into_finding(review, sources)
                    .map_err(|why| Refusal::new(400, why))?
            });
        }
        Ok(Verdict {
            decision: self.decision,
            fixed: Vec::new(),
            summary: if rejects {
                "A person asked for changes."
            } else {
                "A person approved the change."
            }
            .into(),
            suggestions: review
                .verdict
                .map(|verdict| verdict.suggestions.clone())
                .unwrap_or_default(),
            findings,
        })
    }
}

impl Comment {
    fn into_finding(self, review: &Review, sources: &FileLines) -> Result<Finding, String> {
        let description = match self.replacement.as_deref() {
            Some("") => or_else(&self.text, "Remove these lines."),
            Some(_) => or_else(&self.text, "Use the suggested code."),
            None if self.text.trim().is_empty() => return Err("A comment is empty.".to_owned()),
            None => Masked::prose(&self.text),
        };
        let mut finding = Finding {
            author: Author::Person,
            description,
            ..Finding::default()
        };
        let Some(file) = self.file else {
            return Ok(finding);
        };
        let path = &review
            .files
            .get(file)
            .ok_or("A comment is on a file that is not in this change.")?
            .path;
        finding.file = Some(path.clone());
        let Some((first, last)) = self.lines else {
            return Ok(finding);
        };

        let lines = sources.numbered(
            file,
            if self.old_side {
                DiffSide::Old
            } else {
                DiffSide::New
            },
        );
        let quoted = lines
            .iter()
            .filter(|(number, _)| (first..=last).contains(number));
        let quoted: Vec<_> = quoted.map(|&(_, text)| text).collect();
        if quoted.is_empty() {
            return Err(format!(
                "A comment is on line {first} of {path}, which has no such line."
            ));
        }
        Ok(Finding {
            line: Some(first),
            end_line: (last > first).then_some(last),
            old_side: self.old_side,
            quote: Some(Masked::code(&quoted.join("\n"))),
            replacement: self.replacement.as_deref().map(Masked::code),
            ..finding
        })
    }
}

fn or_else(text: &str, when_blank: &'static str) -> Masked {
    if text.trim().is_empty() {
        return when_blank.into();
    }
    Masked::prose(text)
}
