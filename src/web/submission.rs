//! The person's decision as the page sends it, checked against the change that it is about.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::PageContent;
use super::file_lines::FileLines;
use super::http::Refusal;
use crate::base::ids::FindingId;
use crate::base::text;
use crate::diff::DiffSide;
use crate::masked::Masked;
use crate::review::person::PersonDecision;
use crate::secrets;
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
    #[serde(default)]
    resolved: Vec<FindingId>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SubmittedComment {
    /// A position in the page's files.
    file: Option<usize>,
    /// The first and the last.
    lines: Option<(u32, u32)>,
    old_side: bool,
    text: String,
    replacement: Option<String>,
}

/// A comment as it would be sent.
#[derive(Serialize)]
pub(crate) struct Preview {
    text: Masked,
    replacement: Option<Masked>,
    /// Why that is not what the person may expect.
    remarks: Vec<String>,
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
            resolved: self.resolved,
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
        for entry in page.threads.iter().map(|placed| &placed.thread) {
            let id = &entry.finding.id;
            if entry.dismissal().is_some() && self.reopened.contains(id) {
                decided.reopened.push(id.clone());
            }
            if entry.is_open()
                && entry.finding.author != Author::Person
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
        let quoted = lines.in_range(index, side, (first, last));
        if quoted.is_empty() {
            let reason = format!("A comment is on line {first} of {path}, which has no such line.");
            return Err(Refusal::new(400, reason));
        }
        finding.line = Some(first);
        finding.end_line = (last > first).then_some(last);
        finding.old_side = self.old_side;
        finding.replacement = self.sent_replacement();
        if file.may_be_quoted() {
            finding.quote = Some(Masked::code(&quoted.join("\n")));
        }
        Ok(finding)
    }

    pub(crate) fn preview(&self, page: &PageContent) -> Result<Preview, Refusal> {
        let (text, replacement) = (Masked::prose(&self.text), self.sent_replacement());
        let code = replacement.as_deref().unwrap_or_default();
        let mut remarks = Vec::new();
        if secrets::has_mark(&text) || secrets::has_mark(code) {
            remarks.push(format!(
                "`{}` is sent in place of a value that looks like a credential.",
                secrets::MARK
            ));
        }

        let typed = self
            .text
            .lines()
            .chain(self.replacement.iter().flat_map(|it| it.lines()));
        let mut hidden: BTreeSet<char> = typed.flat_map(text::hidden_characters).collect();
        // Suggested code starts as the lines in the diff, which has spelled theirs out already.
        let file = self.file.and_then(|index| page.files.get(index));
        if let (Some(file), Some(lines), true) = (file, self.lines, code.contains('\\')) {
            hidden.extend(file.spelled_out(page.change, lines)?);
        }
        for character in hidden {
            let spelled = text::visible(&character.to_string()).into_owned();
            if text.contains(&spelled) || code.contains(&spelled) {
                remarks.push(format!(
                    "`{spelled}` stands for a control character, and is sent as this text. \
                     Delete it unless the code should read so."
                ));
            }
        }
        Ok(Preview {
            text,
            replacement,
            remarks,
        })
    }

    fn sent_replacement(&self) -> Option<Masked> {
        self.replacement.as_deref().map(Masked::code)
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
