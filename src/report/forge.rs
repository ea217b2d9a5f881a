//! What the formats for forges share: the order of findings, their places, and inert Markdown.

use crate::account::Account;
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

/// Markdown that shows this text and does nothing: it has no markup, picture or mention. Only code
/// between single backticks keeps its meaning.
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
    for character in text.chars() {
        match character {
            // An escaped `@` still notifies a user, so a zero-width space follows it.
            '@' => escaped.push_str("@\u{200b}"),
            '{' | '}' => escaped += &format!("&#{};", u32::from(character)),
            _ if r"\`*_[]<>#|~&$=-+".contains(character) => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_keeps_only_code_spans() {
        for (text, markdown) in [
            ("Use `a[0]`, @team.", "Use `a[0]`, @\u{200b}team."),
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
