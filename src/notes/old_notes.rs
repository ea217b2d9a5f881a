//! Reads the notes that have no line of data: those of versions 0.1 and 0.2, and of the Python
//! hook. Nothing else parses a note's words.

use jiff::Timestamp;

use super::fingerprint::Fingerprint;
use super::note::{BINDING, Basis, Note, Previous, Told};
use crate::account::{Account, ReviewStatus, Thread};
use crate::base::ids::{self, CommitId, FindingId, TreeId};
use crate::config::FailOn;
use crate::diff::Unreviewed;
use crate::masked;
use crate::masked::Masked;
use crate::record::{Act, Actor, Ending, Expense, Statement};
use crate::standing::history::Run;
use crate::verdict::{Author, Decision, Finding, Severity};

const PREVIOUS: &str = "Previous review (amended from ";
const AMENDED: &str = "Amended review:";
const NOT_AMENDED: &str = "Amended without re-review";
const SAME_CONTENT: &str = "Amended without re-review: the content did not change.";

/// An item of a list, and its indented lines.
type Item<'t> = (&'t str, Vec<&'t str>);

/// A note's lines before the one that names its commit. git can join another commit's note to this
/// one's, and the Python hook's notes name no commit.
pub(super) fn own_lines<'t>(text: &'t str, commit: &str) -> Option<Vec<&'t str>> {
    let mut lines: Vec<&str> = text
        .trim_end()
        .lines()
        .skip_while(|line| line.trim().is_empty())
        .collect();
    let own_end = lines
        .iter()
        .position(|line| line.strip_prefix(BINDING) == Some(commit));
    lines.truncate(own_end.unwrap_or(lines.len()));
    let Some(other_end) = lines.iter().rposition(|line| line.starts_with(BINDING)) else {
        return Some(lines);
    };
    own_end?;
    // In version 0.1, an amend quoted the previous note with its last line.
    let is_quoted =
        lines[0].starts_with(PREVIOUS) && lines[other_end..].iter().any(|line| is_amend_mark(line));
    if !is_quoted {
        lines.drain(..=other_end);
    }
    Some(lines)
}

pub(super) fn read(lines: &[&str]) -> Note {
    let mut lines = lines.to_vec();
    lines.retain(|line| !line.trim().is_empty() && !line.starts_with(BINDING));
    let (now, previous) = split_amend(&lines);
    let mut note = Note {
        now: told(now),
        previous,
        carried_from: value(now, "Carried from ").and_then(commit_at_start),
        fingerprints: lines.iter().filter_map(|line| fingerprint(line)).collect(),
        ..Note::default()
    };
    let mut earlier = Note {
        now: told(&lines),
        ..Note::default()
    };
    earlier
        .now
        .account
        .threads
        .retain(|thread| thread.closed.is_some());
    earlier.now.account.earlier_catches =
        threads(&lines, "Fixed in earlier versions:", Some(Ending::Fixed));
    earlier.now.account.earlier_expenses = expenses(&lines, "Paid for earlier versions:");
    let status = note.now.account.status;
    note.take_trail_of(&earlier);
    note.now.account.status = status;
    (note.old_words, note.has_old_words) = (Some(masked_words(&lines)), true);
    note
}

pub(super) fn masked_words(lines: &[&str]) -> Masked {
    Masked::join(
        lines.iter().map(|line| masked!("{}\n", Masked::line(line))),
        "",
    )
}

/// Of an old note's words, those about its latest review.
pub(super) fn latest_review(words: &str) -> Masked {
    let mut lines: Vec<&str> = words.lines().collect();
    lines.retain(|line| fingerprint(line).is_none());
    masked_words(split_amend(&lines).0)
}

/// The lines about the commit as it is, and what is said of the one that it amends. The Python hook
/// nested each amend's note in the next one.
fn split_amend<'l, 't>(lines: &'l [&'t str]) -> (&'l [&'t str], Option<Previous>) {
    let mut rest = lines;
    while let Some(amended) = rest.first().and_then(|line| line.strip_prefix(PREVIOUS))
        && let Some(mark) = rest.iter().rposition(|line| is_amend_mark(line))
    {
        let before = &rest[1..mark];
        if rest[mark] != SAME_CONTENT {
            let previous = Previous {
                commit: commit_at_start(amended).unwrap_or_default(),
                told: Some(told(before)),
                old_words: None,
            };
            return (
                &rest[mark + usize::from(rest[mark] == AMENDED)..],
                Some(previous),
            );
        }
        rest = before;
    }
    (rest, None)
}

fn is_amend_mark(line: &str) -> bool {
    line == AMENDED || line.starts_with(NOT_AMENDED)
}

fn told(lines: &[&str]) -> Told {
    let first = lines.first().copied().unwrap_or_default();
    let mut account = account(lines);
    let mut basis = Basis::Reviewed;
    if first.starts_with("Decision: go") {
        account.status = ReviewStatus::Approved;
        account.decision = Some(if first.contains('(') {
            Decision::NoGo
        } else {
            Decision::Go
        });
    } else if first.starts_with("Decision: no-go")
        || lines.contains(&"This tree had been rejected.")
    {
        (account.status, account.decision) = (ReviewStatus::Rejected, Some(Decision::NoGo));
        basis = if first.starts_with("Decision") {
            Basis::Reviewed
        } else {
            Basis::Bypassed
        };
    } else if first.starts_with("Clean merge: ") {
        basis = Basis::CleanMerge;
    } else if first.starts_with("Nothing to review: the commit") {
        basis = Basis::Empty;
    } else if !first.starts_with("Nothing to review") {
        basis = if first.contains("its review is waiting") {
            Basis::Waiting
        } else {
            Basis::Skipped
        };
    }
    if let Some((_, threshold)) = first.split_once("waived by --fail-on ") {
        let threshold = serde_json::from_value(threshold.trim_end_matches(')').into());
        account.fail_on = Some(threshold.unwrap_or(FailOn::Never));
        if account.standing().next().is_none() {
            let finding = finding(&account.summary, "");
            account.threads.push(Thread {
                finding,
                ..Thread::default()
            });
        }
        for thread in &mut account.threads {
            thread.finding.rejects = true;
        }
    }
    let run = value(lines, "Reviewed: as one of a run of ").and_then(|rest| {
        let (length, last) = rest.split_once(" commits, up to ")?;
        Some(Run {
            length: length.parse().ok()?,
            last: commit_at_start(last)?,
        })
    });
    Told {
        basis,
        account,
        run,
        time: None,
    }
}

fn account(lines: &[&str]) -> Account {
    let texts = |heading| {
        Vec::from_iter(
            items(lines, heading)
                .iter()
                .map(|(text, _)| Masked::line(text)),
        )
    };
    let mut account = Account {
        summary: Masked::line(value(lines, "Summary: ").unwrap_or_default()),
        suggestions: texts("Suggestions:"),
        by_person: value(lines, "Decided by: ")
            .or(value(lines, "Rejected by: "))
            .is_some(),
        is_resolution: value(lines, "Reviewed: the author's resolution").is_some(),
        ..Account::default()
    };
    account.threads = threads(lines, "Issues:", None);
    account.threads.extend(threads(lines, "Dismissed:", None));
    account
        .threads
        .extend(threads(lines, "Fixed:", Some(Ending::Fixed)));
    account
        .threads
        .extend(threads(lines, "Withdrawn:", Some(Ending::Withdrawn)));
    account.gaps.unreviewed = files(lines, "Not reviewed:");
    account.gaps.summarised = files(lines, "Summarised:");
    account.gaps.weakened = texts("Weakened:");
    account.effort.model = value(lines, "Model: ").map(Masked::line);
    account.effort.round = value(lines, "Rounds: ")
        .and_then(|it| it.parse().ok())
        .unwrap_or(0);
    account
        .effort
        .archives
        .extend(value(lines, "Session archive: ").map(Masked::line));
    account.effort.expenses = expenses(lines, "Paid rounds:");
    account
}

fn threads(lines: &[&str], heading: &str, ending: Option<Ending>) -> Vec<Thread> {
    let mut threads = Vec::new();
    for (mut headline, details) in items(lines, heading) {
        let label = value(&details, "Finding ").unwrap_or_default();
        let mut thread = Thread {
            is_grave: label.ends_with(", blocking"),
            ..Thread::default()
        };
        for reply in details
            .iter()
            .filter_map(|line| line.strip_prefix("Reply by "))
        {
            let (by, text) = reply.split_once(": ").unwrap_or((reply, ""));
            thread.statements.push(statement(Act::Replied, by, text));
        }
        if heading == "Dismissed:" {
            let reason;
            (headline, reason) = headline.split_once(" Reason: ").unwrap_or((headline, ""));
            let by = value(&details, "Dismissed by ").unwrap_or_default();
            thread
                .statements
                .push(statement(Act::Dismissed, by, reason));
        }
        let tree = label
            .split_once("fixed in tree ")
            .and_then(|(_, tree)| commit_at_start(tree));
        thread.closed =
            ending.map(|ending| (ending, TreeId::new(tree.as_deref().unwrap_or_default())));
        thread.finding = finding(headline, label);
        thread.finding.rejects = thread.is_grave;
        threads.push(thread);
    }
    threads
}

/// Version 0.1 wrote no label, and so no id.
fn finding(headline: &str, label: &str) -> Finding {
    let (severity, mut text) = headline.split_once("] ").unwrap_or(("", headline));
    let mut finding = Finding {
        id: match commit_at_start(label) {
            Some(id) => FindingId::new(id.as_str()),
            None => FindingId::new(ids::short(&ids::digest([headline]), 6)),
        },
        severity: match severity {
            "[critical" => Severity::Critical,
            "[minor" => Severity::Minor,
            _ => Severity::Major,
        },
        ..Finding::default()
    };
    if label.contains("by a person") {
        finding.author = Author::Person;
    } else if label.contains("by the credential check") {
        finding.author = Author::Scanner;
    }
    if let Some((description, place)) = text.strip_suffix(')').and_then(|it| it.rsplit_once(" ("))
        && let Some((file, line)) = place.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        (text, finding.file, finding.line) = (description, Some(Masked::line(file)), Some(line));
    }
    finding.description = Masked::line(text);
    finding
}

fn statement(act: Act, by: &str, text: &str) -> Statement {
    let agent = by.strip_prefix("the agent ");
    let by = Actor {
        name: Masked::line(agent.unwrap_or(by)),
        is_agent: agent.is_some(),
    };
    Statement {
        act,
        by,
        text: Masked::line(text),
        time: Timestamp::UNIX_EPOCH,
    }
}

fn expenses(lines: &[&str], heading: &str) -> Vec<Expense> {
    let read = |(text, _): Item| {
        let (id, rest) = text.split_once(": $")?;
        let (cost, rest) = rest.split_once(", ")?;
        let (seconds, model) = rest.split_once(" s, ")?;
        let amount = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        Some(Expense {
            id: id.to_string(),
            model: Masked::line(model),
            cost: amount(cost)?,
            seconds: amount(seconds)?,
        })
    };
    items(lines, heading).into_iter().filter_map(read).collect()
}

fn files(lines: &[&str], heading: &str) -> Vec<Unreviewed> {
    let mut files = Vec::new();
    for (text, _) in items(lines, heading) {
        let parts = text.strip_suffix(')').and_then(|it| it.split_once(" ("));
        let (file, reason) = parts.unwrap_or((text, "left out"));
        files.push(Unreviewed {
            file: Masked::line(file),
            reason: Masked::line(reason),
        });
    }
    files
}

fn items<'t>(lines: &[&'t str], heading: &str) -> Vec<Item<'t>> {
    let mut items: Vec<Item> = Vec::new();
    let mut is_inside = false;
    for line in lines {
        match (
            line.strip_prefix("- "),
            line.strip_prefix("  "),
            items.last_mut(),
        ) {
            (Some(headline), _, _) if is_inside => items.push((headline, Vec::new())),
            (_, Some(detail), Some((_, details))) if is_inside => details.push(detail),
            _ => is_inside = *line == heading,
        }
    }
    items
}

fn value<'t>(lines: &[&'t str], label: &str) -> Option<&'t str> {
    lines.iter().find_map(|line| line.strip_prefix(label))
}

fn commit_at_start(text: &str) -> Option<CommitId> {
    let digits = text.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    if digits.is_empty() {
        None
    } else {
        Some(CommitId::new(digits))
    }
}

fn fingerprint(line: &str) -> Option<Fingerprint> {
    let (base, rest) = line
        .strip_prefix("Change: from ")?
        .split_once(" to tree ")?;
    let (tree, rest) = rest.split_once(", paths ")?;
    let (paths, rest) = rest.split_once(", hunks ")?;
    let (hunks, earlier) = rest.split_once(", with ").unwrap_or((rest, ""));
    Some(Fingerprint {
        base: commit_at_start(base)?,
        tree: TreeId::new(commit_at_start(tree)?.as_str()),
        earlier: earlier
            .split_whitespace()
            .filter_map(commit_at_start)
            .collect(),
        paths: paths.to_string(),
        hunks: hunks.to_string(),
        files: None,
    })
}
