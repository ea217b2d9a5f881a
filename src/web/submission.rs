//! The person's decision as the page sends it, checked against the change that it is about.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::PageContent;
use super::file_lines::FileLines;
use super::http::Refusal;
use crate::base::ids::FindingId;
use crate::diff::DiffSide;
use crate::masked::Masked;
use crate::review::person::PersonDecision;
use crate::verdict::{Author, Decision, Finding, Severity};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Submission {
    decision: Decision,
    #[serde(default)]
    comments: Vec<SubmittedComment>,
    /// The reasons, by finding.
    #[serde(default)]
    dismissed: BTreeMap<FindingId, String>,
    #[serde(default)]
    reopened: Vec<FindingId>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct SubmittedComment {
    /// A position in the page's files.
    file: Option<usize>,
    /// The first and the last.
    lines: Option<(u32, u32)>,
    old_side: bool,
    text: String,
    replacement: Option<String>,
}

impl Submission {
    pub(crate) fn check(
        self,
        page: &PageContent,
        lines: &FileLines,
    ) -> Result<PersonDecision, Refusal> {
        let mut decided = PersonDecision {
            decision: self.decision,
            comments: Vec::new(),
            dismissed: Vec::new(),
            reopened: Vec::new(),
        };
        for comment in &self.comments {
            let mut finding = comment.to_finding(page, lines)?;
            finding.severity = match self.decision {
                Decision::NoGo => Severity::Major,
                Decision::Go => Severity::Minor,
            };
            decided.comments.push(finding);
        }
        // A draft from an earlier version may name findings that are not on this page.
        for entry in &page.findings {
            let id = &entry.finding.id;
            if entry.dismissal().is_some() && self.reopened.contains(id) {
                decided.reopened.push(id.clone());
            }
            if entry.is_open()
                && let Some(reason) = self.dismissed.get(id)
            {
                let reason = prose_or(reason, "Dismissed on the review page.");
                decided.dismissed.push((id.clone(), reason));
            }
        }
        Ok(decided)
    }
}

impl SubmittedComment {
    fn to_finding(&self, page: &PageContent, lines: &FileLines) -> Result<Finding, Refusal> {
        let mut finding = Finding {
            author: Author::Person,
            description: self.description()?,
            ..Finding::default()
        };
        let Some(index) = self.file else {
            return Ok(finding);
        };
        let Some(file) = page.files.get(index) else {
            let reason = "A comment is on a file that is not in this change.";
            return Err(Refusal::new(400, reason));
        };
        let path = &file.diff.path;
        finding.file = Some(path.clone());
        let Some((first, last)) = self.lines else {
            return Ok(finding);
        };

        let side = if self.old_side {
            DiffSide::Old
        } else {
            DiffSide::New
        };
        let mut quoted = Vec::new();
        for (number, text) in lines.numbered(index, side) {
            if (first..=last).contains(&number) {
                quoted.push(text);
            }
        }
        if quoted.is_empty() {
            let reason = format!("A comment is on line {first} of {path}, which has no such line.");
            return Err(Refusal::new(400, reason));
        }
        finding.line = Some(first);
        finding.end_line = (last > first).then_some(last);
        finding.old_side = self.old_side;
        finding.replacement = self.replacement.as_deref().map(Masked::code);
        if file.may_be_quoted() {
            finding.quote = Some(Masked::code(&quoted.join("\n")));
        }
        Ok(finding)
    }

    fn description(&self) -> Result<Masked, Refusal> {
        match self.replacement.as_deref() {
            Some("") => Ok(prose_or(&self.text, "Remove these lines.")),
            Some(_) => Ok(prose_or(&self.text, "Use the suggested code.")),
            None if self.text.trim().is_empty() => Err(Refusal::new(400, "A comment is empty.")),
            None => Ok(Masked::prose(&self.text)),
        }
    }
}

fn prose_or(text: &str, when_blank: &'static str) -> Masked {
    if text.trim().is_empty() {
        return when_blank.into();
    }
    Masked::prose(text)
}
