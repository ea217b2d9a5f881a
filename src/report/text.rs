//! A review for the terminal: the decision first, and the next step last.

use std::env;

use super::style::{self, BAD, COMMAND, FAINT, GOOD, NOTICE, STRONG, paint};
use crate::base::dirs::under_pre_commit;
use crate::base::text::{count, one_line, shell_word};
use crate::diff::Unreviewed;
use crate::review::Outcome;
use crate::store::records::{Record, Status};
use crate::store::state::Scope;
use crate::verdict::{Author, Decision, Finding};

const MAX_LEFT_OUT: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Has just run, or is about to run, `git commit`.
    Author,
    /// Is looking at a stored review.
    Reader,
}

pub fn outcome(outcome: &Outcome, audience: Audience) -> String {
    let record = &outcome.record;
    let verdict = record.verdict.as_ref();
    let summary = record
        .summary()
        .or(record.failure.as_deref())
        .unwrap_or_default();
    let mut blocks = vec![format!("{}\n{}", headline(record), indented(summary, 2))];

    let standing = record.standing();
    blocks.extend(standing.map(|finding| self::finding(finding, record.round > 1)));
    let brief = |finding: &Finding| {
        let place = finding
            .place()
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        format!(
            "{} {place}{}",
            paint(FAINT, &finding.id),
            inert(&one_line(&finding.description))
        )
    };
    blocks.push(list("Resolved", record.resolved.iter().map(brief)));
    let reason =
        |finding: &Finding| inert(&one_line(finding.dismissed.as_deref().unwrap_or_default()));
    blocks.push(list(
        "Dismissed",
        record
            .overruled()
            .map(|finding| format!("{}\n    Reason: {}", brief(finding), reason(finding))),
    ));
    let suggestions = verdict.iter().flat_map(|verdict| &verdict.suggestions);
    blocks.push(list(
        "Suggestions",
        suggestions.map(|suggestion| indented(suggestion, 4).trim().to_string()),
    ));
    blocks.push(left_out("Not reviewed", &record.unreviewed));
    blocks.push(notices(&outcome.notices));
    blocks.push(paint_lines(&cost(outcome, audience)));
    if audience == Audience::Author {
        blocks.push(next_steps(outcome));
    }
    paragraphs(blocks)
}

pub(super) fn paragraphs(blocks: Vec<String>) -> String {
    blocks
        .iter()
        .map(|block| block.trim_end())
        .filter(|block| !block.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn headline(record: &Record) -> String {
    let title = inert(&record.title);
    let round = if record.round > 1 {
        format!(", round {}", record.round)
    } else {
        String::new()
    };
    let (style, decision, detail) = match record.status {
        Status::Approved => {
            let overruled = record
                .verdict
                .as_ref()
                .is_some_and(|verdict| verdict.decision == Decision::NoGo);
            let how = match record.waived_by() {
                Some(threshold) => format!(", with a no-go waived by --fail-on {threshold}"),
                None => if overruled {
                    ", with its findings dismissed"
                } else {
                    ""
                }
                .into(),
            };
            (GOOD, "✓ Approved", format!("{title}{round}{how}"))
        }
        Status::Rejected => (
            BAD,
            "✗ Blocked",
            format!(
                "{} in {title}{round}",
                count(record.blocking().count(), "finding")
            ),
        ),
        Status::NothingToReview if record.resolution && record.unreviewed.is_empty() => (
            STRONG,
            "Nothing to review",
            "the merge is as git made it".into(),
        ),
        Status::NothingToReview if record.amends.is_some() && record.unreviewed.is_empty() => (
            STRONG,
            "Nothing to review",
            "the amend changes no file".into(),
        ),
        Status::NothingToReview if record.unreviewed.is_empty() => {
            (STRONG, "Nothing to review", format!("{title} is empty"))
        }
        Status::NothingToReview => (
            STRONG,
            "Nothing to review",
            format!("every file in {title} is left out"),
        ),
        Status::NotReviewed => (
            NOTICE,
            "! Passed, but not reviewed",
            "pi failed, and --on-error is allow".into(),
        ),
        Status::Closed => (
            BAD,
            "✗ Not approved",
            "the review page was closed without a decision".into(),
        ),
    };
    format!("{}: {detail}", paint(style, decision))
}

pub(super) fn finding(finding: &Finding, later_round: bool) -> String {
    let age = (later_round && finding.author == Author::Model).then_some(if finding.repeated {
        "still open"
    } else {
        "new"
    });
    let labels = [
        Some(&*finding.id),
        age,
        finding.outside_change.then_some("outside the change"),
        finding.old_side.then_some("removed code"),
    ];
    let labels = paint(
        FAINT,
        format!(
            "[{}]",
            labels.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ),
    );
    let kind = match finding.author {
        Author::Person => paint(COMMAND, "comment"),
        _ => paint(style::of(finding.severity), finding.severity),
    };
    let place = finding
        .place()
        .map(|place| paint(STRONG, inert(&place)) + " ")
        .unwrap_or_default();
    let mut block = format!(
        "  {kind} {place}{labels}\n{}",
        indented(&finding.description, 4)
    );
    let first = finding.line.unwrap_or(1);
    let width = finding.end_line.unwrap_or(first).to_string().len();
    for (number, line) in (first..).zip(finding.quote.iter().flat_map(|quote| quote.lines())) {
        let number = if finding.line.is_some() {
            number.to_string()
        } else {
            "-".into()
        };
        block += &format!(
            "    {} {}\n",
            paint(FAINT, format!("{number:>width$} │")),
            inert(line)
        );
    }
    for line in finding.replacement.iter().flat_map(|code| code.lines()) {
        block += &format!(
            "    {} {}\n",
            paint(GOOD, format!("{:>width$} │", "+")),
            inert(line)
        );
    }
    block
}

pub(super) fn left_out(heading: &str, files: &[Unreviewed]) -> String {
    let named = files.iter().take(MAX_LEFT_OUT).map(|file| {
        format!(
            "{} {}",
            inert(&file.file),
            paint(FAINT, format!("({})", file.reason))
        )
    });
    let more = files
        .len()
        .checked_sub(MAX_LEFT_OUT + 1)
        .map(|more| format!("and {} more, which --json lists", more + 1));
    list(heading, named.chain(more))
}

pub(super) fn notices(notices: &[String]) -> String {
    notices
        .iter()
        .map(|notice| format!("{} {}\n", paint(NOTICE, "Note:"), inert(&one_line(notice))))
        .collect()
}

pub(super) fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("  - {item}\n")).collect();
    if items.is_empty() {
        items
    } else {
        format!("{}\n{items}", paint(STRONG, heading))
    }
}

fn indented(prose: &str, width: usize) -> String {
    inert(prose)
        .lines()
        .map(|line| format!("{:width$}{line}", "").trim_end().to_string() + "\n")
        .collect()
}

/// CI runners take some lines of a log as commands, and no text of others may become one.
pub fn inert(text: &str) -> String {
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.into()
        }
    };
    text.split('\n')
        .map(defuse)
        .collect::<Vec<_>>()
        .join("\n")
        .replace("##[", "## [")
        .replace("##vso[", "## vso[")
}

fn paint_lines(lines: &[String]) -> String {
    lines
        .iter()
        .map(|line| paint(FAINT, inert(line)) + "\n")
        .collect()
}

fn cost(outcome: &Outcome, audience: Audience) -> Vec<String> {
    let record = &outcome.record;
    let reviewer = record
        .model
        .iter()
        .map(String::as_str)
        .chain(record.by_person.then_some("a person"));
    let mut facts = vec![reviewer.collect::<Vec<_>>().join(", then ")];
    if facts[0].is_empty() {
        return Vec::new();
    }
    let usage = &record.usage;
    if outcome.remembered && audience == Audience::Author {
        // After a review ahead, this is the only word of what it cost.
        let then = record
            .model
            .as_ref()
            .map(|_| format!(" now (${:.4} then)", usage.cost))
            .unwrap_or_default();
        facts.push(format!(
            "the earlier verdict on this same content, at no cost{then}"
        ));
    } else if record.model.is_some() {
        facts.extend((record.parts > 1).then(|| count(record.parts, "part")));
        facts.push(format!("{:.1} s", record.seconds));
        let cached = if usage.cached_tokens > 0 {
            format!(" ({} cached)", grouped(usage.cached_tokens))
        } else {
            String::new()
        };
        facts.push(format!(
            "{} tokens in{cached}, {} out",
            grouped(usage.input_tokens),
            grouped(usage.output_tokens)
        ));
        facts.push(format!("${:.4}", usage.cost));
    }
    facts.extend((audience == Audience::Reader).then(|| record.time.clone()));
    std::iter::once(facts.join(" · "))
        .chain(
            record
                .archives
                .iter()
                .map(|path| format!("Session archive: {path}")),
        )
        .collect()
}

fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

fn next_steps(outcome: &Outcome) -> String {
    let record = &outcome.record;
    let staged = matches!(record.scope, Scope::Branch(_));
    let commit = if record.amends.is_some() {
        "git commit --amend"
    } else {
        "git commit"
    };
    if record.status == Status::Closed && staged {
        return format!(
            "Run {} again to open the page again.",
            paint(COMMAND, commit)
        );
    }
    if record.status != Status::Rejected {
        return String::new();
    }
    let us = own_command();
    let by = |author: Author| record.blocking().any(|finding| finding.author == author);
    let mut steps = Vec::new();
    if staged {
        steps.push(("Stage a fix, then", commit.to_string()));
        steps.extend(by(Author::Model).then(|| {
            (
                "Disagree",
                format!("{us} reply \"why it is right as it is\""),
            )
        }));
    }
    let ids: Vec<&str> = record.blocking().map(|finding| &*finding.id).collect();
    steps.push((
        "Overrule",
        format!("{us} dismiss {} --reason \"why\"", ids.join(" ")),
    ));
    steps.extend(
        outcome
            .remembered
            .then(|| ("Review afresh", format!("{us} reset"))),
    );
    let mut block: String = steps
        .iter()
        .map(|(what, command)| format!("  {what:<18} {}\n", paint(COMMAND, command)))
        .collect();
    if by(Author::Scanner) {
        block += &format!(
            "  If it is no secret, put {} in a comment on its line.\n",
            paint(COMMAND, "pi-review:allow")
        );
    }
    format!("{}\n{block}", paint(STRONG, "Next"))
}

/// How the user can call us. pre-commit keeps its copy in a folder that only its hooks have on PATH.
pub fn own_command() -> String {
    let own = env::current_exe().unwrap_or_default();
    // Those folders are `rustenv-…` under pre-commit and `rust-…` under prek.
    let is_private = |path: &std::path::PathBuf| {
        under_pre_commit()
            && path.to_string_lossy().contains("rust")
            && path.canonicalize().is_ok_and(|path| path == own)
    };
    if which::which_all("pi-review").is_ok_and(|mut found| found.any(|path| !is_private(&path))) {
        return "pi-review".into();
    }
    shell_word(&own.to_string_lossy())
}
