//! A review for the terminal: the decision first, and the next step last.

use super::next_steps;
use super::style::{
    self, BAD, COMMAND, FAINT, GOOD, NOTICE, STRONG, indented, inert, list, paint, paragraphs,
};
use crate::account::{Account, FindingState, ReviewStatus, Thread};
use crate::base::text::{count, one_line};
use crate::diff::Unreviewed;
use crate::masked::Masked;
use crate::record::{Act, Actor};
use crate::review::Outcome;
use crate::review::Source;
use crate::verdict::{Author, Finding};

const MAX_LISTED_FILES: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Audience {
    /// Whoever made the change, and has to act on the review.
    Author {
        is_agent: bool,
        /// The blocked files that have edits which are not staged.
        unstaged: Vec<Masked>,
    },
    /// Somebody who is looking at a stored review.
    Reader,
}

pub(crate) fn outcome(outcome: &Outcome, audience: &Audience) -> String {
    let mut blocks = vec![without_next_steps(outcome, audience)];
    if let Audience::Author { is_agent, unstaged } = audience {
        blocks.push(next_steps::after_review(outcome, *is_agent, unstaged));
    }
    paragraphs(blocks)
}

pub(crate) fn without_next_steps(outcome: &Outcome, audience: &Audience) -> String {
    let (account, gaps) = (&outcome.account, &outcome.account.gaps);
    let summary = account
        .telling_summary()
        .or(gaps.failure.as_ref())
        .cloned()
        .unwrap_or_default();
    let mut blocks = vec![format!("{}\n{}", headline(outcome), indented(&summary, 2))];
    for standing in account.standing() {
        let labels = labels(account, standing, outcome.account.effort.round > 1);
        blocks.push(finding(&standing.finding, &labels));
    }
    // Earlier rounds have already said what they saw fixed.
    let is_of_now = |thread: &&Thread| {
        thread
            .closed
            .as_ref()
            .is_some_and(|(_, tree)| *tree == outcome.change.tree)
    };
    let fixed_now = account.in_state(FindingState::Fixed).filter(is_of_now);
    blocks.push(list(
        "Resolved",
        fixed_now.map(|thread| brief(&thread.finding)),
    ));
    let withdrawn = account.in_state(FindingState::Withdrawn);
    let (answered, dropped): (Vec<&Thread>, _) =
        withdrawn.partition(|it| it.replies().next().is_some());
    blocks.push(list(
        "Withdrawn after a reply",
        answered.into_iter().map(withdrawal),
    ));
    blocks.push(list("Withdrawn", dropped.into_iter().map(withdrawal)));
    blocks.push(list(
        "Dismissed",
        account.in_state(FindingState::Dismissed).map(dismissal),
    ));
    let suggestions = account.suggestions.iter();
    blocks.push(list(
        "Suggestions",
        suggestions.map(|text| inert(text.trim())),
    ));
    blocks.push(file_list("Summarised for the reviewer", &gaps.summarised));
    blocks.push(file_list("Not reviewed", &gaps.unreviewed));
    blocks.push(list(
        "Weakened",
        gaps.weakened.iter().map(|reason| inert(reason)),
    ));
    blocks.push(notices(&outcome.notices));
    blocks.push(cost(outcome, audience));
    paragraphs(blocks)
}

fn headline(outcome: &Outcome) -> String {
    let account = &outcome.account;
    let mut subject = inert(&outcome.change.title);
    if outcome.account.effort.round > 1 {
        subject += &format!(", round {}", outcome.account.effort.round);
    }
    let (style, decision, detail) = match account.status {
        ReviewStatus::Approved => (GOOD, "✓ Approved", subject + &overruling(account)),
        ReviewStatus::Rejected => {
            let findings = count(account.blocking().count(), "finding");
            (BAD, "✗ Blocked", format!("{findings} in {subject}"))
        }
        ReviewStatus::NothingToReview => (STRONG, "Nothing to review", why_nothing(outcome)),
        ReviewStatus::NotReviewed => (
            NOTICE,
            "! Passed, but not reviewed",
            "pi failed, and --on-error is allow".into(),
        ),
        ReviewStatus::Closed => (
            BAD,
            "✗ Not approved",
            "the review page was closed without a decision".into(),
        ),
    };
    format!("{}: {detail}", paint(style, decision))
}

/// How a change passed that the reviewer had not let through.
fn overruling(account: &Account) -> String {
    if let Some(threshold) = account.waived_by() {
        return format!(", with a no-go waived by --fail-on {threshold}");
    }
    if account.is_overruled() {
        return ", with its findings dismissed".into();
    }
    String::new()
}

fn why_nothing(outcome: &Outcome) -> String {
    let title = inert(&outcome.change.title);
    if !outcome.account.gaps.unreviewed.is_empty() {
        format!("every file in {title} is left out")
    } else if outcome.account.is_resolution {
        "the merge is as git made it".into()
    } else if outcome.change.amends.is_some() {
        "the amend changes no file".into()
    } else {
        format!("no file changes in {title}")
    }
}

fn labels(account: &Account, thread: &Thread, is_later_round: bool) -> Vec<&'static str> {
    let finding = &thread.finding;
    let mut labels = Vec::new();
    if finding.author == Author::Model && finding.repeated {
        labels.push("still open");
    } else if finding.author == Author::Model && is_later_round {
        labels.push("new");
    }
    if account.status == ReviewStatus::Rejected && !thread.blocks() {
        labels.push("does not block");
    }
    labels
}

/// A finding with its code. `labels` stand after its id.
pub(super) fn finding(finding: &Finding, labels: &[&str]) -> String {
    let mut labels = [&[finding.id.as_str()], labels].concat();
    if finding.outside_change {
        labels.push("outside the change");
    }
    if finding.old_side {
        labels.push("removed code");
    }
    let mut block = match finding.author {
        Author::Person => format!("  {} ", paint(COMMAND, "comment")),
        _ => format!(
            "  {} ",
            paint(style::of(finding.severity), finding.severity)
        ),
    };
    if let Some(place) = finding.place() {
        block += &format!("{} ", paint(STRONG, inert(&place)));
    }
    block += &format!("{}\n", paint(FAINT, format!("[{}]", labels.join(", "))));
    block + &indented(&finding.description, 4) + &code(finding)
}

fn code(finding: &Finding) -> String {
    let first = finding.line.unwrap_or(1);
    let width = finding.end_line.unwrap_or(first).to_string().len();
    let mut block = String::new();
    for (number, line) in
        (u64::from(first)..).zip(finding.quote.as_deref().unwrap_or_default().lines())
    {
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
    let replacement = finding.replacement.as_deref().unwrap_or_default();
    if replacement.is_empty() {
        return block;
    }
    // A line break at the very end stands for one more line, which is blank.
    for line in replacement.split('\n') {
        block += &format!(
            "    {} {}\n",
            paint(GOOD, format!("{:>width$} │", "+")),
            inert(line)
        );
    }
    block
}

/// A finding on one line.
pub(super) fn brief(finding: &Finding) -> String {
    let mut line = format!("{} ", paint(FAINT, &finding.id));
    if let Some(place) = finding.place() {
        line += &format!("{}: ", inert(&place));
    }
    line + &inert(&one_line(&finding.description))
}

fn withdrawal(thread: &Thread) -> String {
    let mut item = brief(&thread.finding);
    if let Some(reply) = thread.replies().next_back() {
        item += &format!(
            "\nReply: {}{}",
            inert(&one_line(&reply.text)),
            signature(&reply.by)
        );
    }
    item
}

/// What the reviewer said to the last reply. It may have found a fix that has been lost since.
pub(super) fn answer(thread: &Thread) -> String {
    match thread.statements.last() {
        Some(said) if said.act == Act::Answered && said.text != thread.finding.description => {
            indented(
                &format!("The reviewer answered a reply: {}", one_line(&said.text)),
                4,
            )
        }
        _ => String::new(),
    }
}

pub(super) fn dismissal(thread: &Thread) -> String {
    let mut item = brief(&thread.finding);
    if let Some(reason) = thread.dismissal() {
        item += &format!(
            "\nReason: {}{}",
            inert(&one_line(&reason.text)),
            signature(&reason.by)
        );
    }
    item
}

fn signature(actor: &Actor) -> String {
    if actor.name.is_empty() {
        return String::new();
    }
    paint(FAINT, format!(" ({})", inert(&actor.to_string())))
}

pub(super) fn file_list(heading: &str, files: &[Unreviewed]) -> String {
    let mut items = Vec::new();
    for file in files.iter().take(MAX_LISTED_FILES) {
        items.push(format!(
            "{} {}",
            inert(&file.file),
            paint(FAINT, format!("({})", file.reason))
        ));
    }
    if files.len() > MAX_LISTED_FILES {
        items.push(format!(
            "and {} more, which --json lists",
            files.len() - MAX_LISTED_FILES
        ));
    }
    list(heading, items)
}

pub(super) fn notices(notices: &[Masked]) -> String {
    let mut block = String::new();
    for notice in notices {
        block += &indented(
            &format!("{} {}", paint(NOTICE, "Note:"), one_line(notice)),
            0,
        );
    }
    block
}

fn cost(outcome: &Outcome, audience: &Audience) -> String {
    let effort = &outcome.account.effort;
    let mut reviewers: Vec<&str> = effort.model.as_deref().into_iter().collect();
    if outcome.account.by_person {
        reviewers.push("a person");
    }
    if reviewers.is_empty() {
        return String::new();
    }
    let mut facts = vec![reviewers.join(", then ")];
    if outcome.was_free() && *audience != Audience::Reader {
        facts.push(reuse(outcome));
    } else if effort.model.is_some() {
        facts.extend(spending(outcome));
    }
    if *audience == Audience::Reader {
        facts.push(outcome.time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string());
    }
    let mut block = paint(FAINT, inert(&facts.join(" · ")));
    for path in &effort.archives {
        block += &format!(
            "\n{}",
            paint(FAINT, inert(&format!("Session archive: {path}")))
        );
    }
    block
}

fn reuse(outcome: &Outcome) -> String {
    let mut fact = match outcome.source {
        Source::Own | Source::Remembered => {
            "the earlier verdict on this same content, at no cost".to_string()
        }
        Source::Covered(reviews) => {
            format!(
                "covered by {}, at no cost",
                count(reviews, "earlier review")
            )
        }
    };
    // After a review in the background, this is the only word of what it cost.
    if outcome.account.effort.model.is_some() {
        fact += &format!(" now (${:.4} then)", outcome.account.effort.usage.cost);
    }
    fact
}

fn spending(outcome: &Outcome) -> Vec<String> {
    let (effort, usage) = (&outcome.account.effort, &outcome.account.effort.usage);
    let mut facts = Vec::new();
    if effort.parts > 1 {
        facts.push(count(effort.parts, "part"));
    }
    facts.push(format!("{:.1} s", effort.seconds));
    let mut tokens = format!("{} tokens in", grouped(usage.input_tokens));
    if usage.cached_tokens > 0 {
        tokens += &format!(" ({} cached)", grouped(usage.cached_tokens));
    }
    facts.push(format!("{tokens}, {} out", grouped(usage.output_tokens)));
    facts.push(format!("${:.4}", usage.cost));
    facts
}

/// `1,234,567`.
pub(super) fn grouped(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", grouped(number / 1000), number % 1000)
}
