//! What the formats for forges share: the order of findings, their places, and inert Markdown.

use crate::account::{Account, ReviewStatus};
use crate::base::text::count;
use crate::review::Outcome;
use crate::verdict::{Author, Finding};

/// Stands for the repository as a whole where a format insists on a path.
pub(crate) const ROOT: &str = ".";

/// The findings that are not dismissed, each with whether it blocks. Those that do come first, and
/// then the gravest, because a forge may show only the first few.
pub(crate) fn findings_by_weight(account: &Account) -> Vec<(&Finding, bool)> {
    let mut findings: Vec<_> = account
        .standing()
        .map(|it| (&it.finding, it.blocks()))
        .collect();
    findings.sort_by_key(|(finding, blocks)| (!blocks, finding.severity));
    findings
}

/// The name under which a forge groups findings of one kind.
pub(crate) fn rule_name(finding: &Finding) -> &'static str {
    match finding.author {
        Author::Model => finding.severity.name(),
        Author::Scanner => "credential",
        Author::Person => "comment",
    }
}

/// The first and last line of a finding in the changed file, if it has them there.
pub(crate) fn new_lines(finding: &Finding) -> Option<(u32, u32)> {
    if finding.old_side || finding.file.is_none() {
        return None;
    }
    let first = finding.line?.max(1);
    Some((first, finding.end_line.unwrap_or(first).max(first)))
}

/// A finding with a file and lines, for the formats that refuse one without.
pub(crate) struct PinnedFinding<'a> {
    pub path: &'a str,
    pub first_line: u32,
    pub last_line: u32,
    /// The description. It says so first if the finding is not really about those lines.
    pub message: String,
}

/// Pins a finding that has no line to the top of its file, or else of a changed file.
pub(crate) fn pin<'a>(finding: &'a Finding, outcome: &'a Outcome) -> PinnedFinding<'a> {
    let path = finding.file.as_ref().or(outcome.change.paths.first());
    let preface = match (&finding.file, finding.line) {
        (None, _) => "About the whole change: ".into(),
        (Some(_), None) => "About the whole file: ".into(),
        (Some(_), Some(line)) if finding.old_side => format!("About the former line {line}: "),
        (Some(_), Some(_)) => String::new(),
    };
    let (first_line, last_line) = new_lines(finding).unwrap_or((1, 1));
    PinnedFinding {
        path: path.map_or(ROOT, |path| path.as_str()),
        first_line,
        last_line,
        message: format!("{preface}{}", finding.description),
    }
}

/// A line for each way in which the review was less than a full one.
pub(crate) fn caveats(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &outcome.account.gaps.unreviewed {
        lines.push(format!("Not reviewed: {file}"));
    }
    for file in &outcome.account.gaps.summarised {
        lines.push(format!("Only summarised: {file}"));
    }
    for way in &outcome.account.gaps.weakened {
        lines.push(format!("Weakened: {way}"));
    }
    for thread in &outcome.account.threads {
        if let Some(reason) = thread.dismissal() {
            lines.push(format!("Dismissed {}: {}", thread.finding.id, reason.text));
        }
    }
    lines
}

pub(crate) fn verdict(status: ReviewStatus) -> &'static str {
    match status {
        ReviewStatus::Approved => "approved",
        ReviewStatus::NothingToReview => "nothing to review",
        ReviewStatus::NotReviewed => "not reviewed",
        ReviewStatus::Rejected | ReviewStatus::Closed => "not approved",
    }
}

/// Everything that there is to say besides the findings, a line at a time.
pub(crate) fn remarks(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(outcome.account.telling_summary().map(ToString::to_string));
    lines.extend(outcome.account.gaps.failure.iter().map(ToString::to_string));
    for suggestion in &outcome.account.suggestions {
        lines.push(format!("Suggestion: {suggestion}"));
    }
    lines.extend(caveats(outcome));
    lines
}

/// As many whole blocks of Markdown as fit in about `limit` bytes. To cut one could undo an escape.
pub(crate) fn page(blocks: &[String], limit: usize) -> String {
    let mut page = String::new();
    for (index, block) in blocks.iter().enumerate() {
        if page.len() + block.len() > limit {
            let rest = count(blocks.len() - index, "more point");
            return format!("{page}There is no room here for {rest}. See the job's log.\n");
        }
        page += &format!("{block}\n\n");
    }
    page.pop();
    page
}

/// Markdown that shows this text and does nothing: it has no markup, link, picture or mention. Only
/// code between single backticks keeps its meaning.
pub(crate) fn as_markdown(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(line_as_markdown).collect();
    lines.join("\n")
}

fn line_as_markdown(line: &str) -> String {
    // Indentation would start a code block, in which the escapes show.
    let line = line.trim_start();
    let pieces: Vec<_> = line.split('`').collect();
    if line.contains("``") || pieces.len() % 2 == 0 {
        return escape(line);
    }
    let mut markdown = String::new();
    for (index, piece) in pieces.into_iter().enumerate() {
        // Braces are placeholders in SARIF, and can be escaped only outside code.
        if index % 2 == 1 && !piece.contains(['{', '}']) {
            markdown += &format!("`{piece}`");
        } else {
            markdown += &escape(piece);
        }
    }
    markdown
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        if completes_link(&text[..at], character) {
            escaped.push('\u{200b}');
        }
        match character {
            '@' => escaped.push_str("@\u{200b}"),
            '{' | '}' => escaped += &format!("&#{};", u32::from(character)),
            _ if r"\`*_[]<>#|~&$=-+".contains(character) => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// GitHub links an address or an issue's number whatever is escaped, just as it notifies a user
/// after an `@`. Only a zero-width space stops that.
fn completes_link(before: &str, next: char) -> bool {
    match next {
        '/' => before.ends_with(':'),
        '.' => before.ends_with("www"),
        _ => next.is_ascii_digit() && before.ends_with('#'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_keeps_only_code_spans() {
        for (text, markdown) in [
            ("Use `a[0]`, @team.", "Use `a[0]`, @\u{200b}team."),
            (
                "ftp://a www.b #1",
                "ftp:\u{200b}//a www\u{200b}.b \\#\u{200b}1",
            ),
            ("![x](y) <img>", r"!\[x\](y) \<img\>"),
            (r"\`<b>`", r"\\`<b>`"),
            ("`<b>\n<b>`", "\\`\\<b\\>\n\\<b\\>\\`"),
            ("`a``<b>`", r"\`a\`\`\<b\>\`"),
            ("    # `{0}`", r"\# &#123;0&#125;"),
        ] {
            assert_eq!(as_markdown(text), markdown);
        }
    }
}
