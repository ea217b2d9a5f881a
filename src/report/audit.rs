//! What `audit` prints.

use std::collections::HashMap;

use anstyle::Style;
use serde::Serialize;

use super::style::{BAD, FAINT, GOOD, NOTICE, indented, inert, paint};
use crate::account::FindingState;
use crate::base::ids::{CommitId, FindingId, short};
use crate::base::text::count;
use crate::masked::Masked;
use crate::notes::NoteStatus;
use crate::notes::audit::{Audited, Objection};

/// Details start under the commit's subject.
const INDENT: usize = 29;

/// The commit under which each finding was given. Findings in old notes may lack an id.
type Told<'a> = HashMap<(&'a FindingId, &'a Masked), &'a CommitId>;

#[derive(Serialize)]
struct AuditJson<'a> {
    version: u32,
    unreviewed: usize,
    failed: usize,
    commits: &'a [Audited],
}

pub(crate) fn json(commits: &[Audited], strict: bool) -> String {
    let report = AuditJson {
        version: 1,
        unreviewed: failing(commits, false),
        failed: failing(commits, strict),
        commits,
    };
    serde_json::to_string(&report).expect("an audit is plain data")
}

pub(crate) fn text(commits: &[Audited], strict: bool) -> String {
    let mut text = String::new();
    let mut told = Told::new();
    for commit in commits {
        text += &headline(commit);
        text += &set_aside(commit, &mut told);
        for reason in &commit.weakened {
            text += &detail(NOTICE, &format!("Weakened: {reason}"));
        }
        if strict && !commit.objections.is_empty() {
            let reasons: Vec<&str> = commit.objections.iter().map(describe).collect();
            text += &detail(BAD, &format!("Fails --strict: {}", reasons.join(", ")));
        }
    }
    text + &totals(commits, strict)
}

fn totals(commits: &[Audited], strict: bool) -> String {
    let with_status = |status| commits.iter().filter(|it| it.status == status).count();
    let mut line = format!(
        "{}, {} not reviewed",
        count(commits.len(), "commit"),
        with_status(NoteStatus::Unreviewed)
    );
    let rejected = with_status(NoteStatus::Rejected);
    if rejected > 0 {
        line += &format!(", {rejected} rejected");
    }
    if strict {
        let more = failing(commits, true) - failing(commits, false);
        line += &format!(", {more} more failing --strict");
    }
    line
}

/// Commits that were reviewed together share their findings, and only the first one gives them.
fn set_aside<'a>(commit: &'a Audited, told: &mut Told<'a>) -> String {
    let mut text = String::new();
    let mut told_under = Vec::new();
    for (thread, line) in &commit.set_aside {
        let key = (&thread.finding.id, &thread.finding.description);
        if let Some(&other) = told.get(&key) {
            if *other != commit.commit && !told_under.contains(&other) {
                told_under.push(other);
            }
            continue;
        }
        told.insert(key, &commit.commit);
        let ending = match (thread.state(), thread.replies().next()) {
            (FindingState::Dismissed, _) => "",
            (_, Some(_)) => "Withdrawn after a reply: ",
            (_, None) => "Withdrawn: ",
        };
        text += &detail(FAINT, &format!("{ending}{line}"));
    }
    for other in told_under {
        text += &detail(FAINT, &format!("See {}.", short(other, 10)));
    }
    text
}

fn headline(commit: &Audited) -> String {
    let (style, status) = match commit.status {
        NoteStatus::Go => (GOOD, "go"),
        NoteStatus::FixedLater => (GOOD, "fixed later"),
        NoteStatus::Dismissed => (NOTICE, "go, dismissed"),
        NoteStatus::Waived => (NOTICE, "go, waived"),
        NoteStatus::NothingToReview => (FAINT, "nothing to review"),
        NoteStatus::CleanMerge => (FAINT, "clean merge"),
        NoteStatus::Rejected => (BAD, "rejected"),
        NoteStatus::Unreviewed => (BAD, "unreviewed"),
    };
    let status = paint(style, format_args!("{status:<17}"));
    let mut line = format!(
        "{} {status} {}",
        short(&commit.commit, 10),
        inert(&commit.subject)
    );
    if let Some(old) = &commit.carried_from {
        line += &paint(FAINT, format_args!(" (from {})", inert(short(old, 10))));
    }
    line + "\n"
}

fn detail(style: Style, text: &str) -> String {
    paint(style, indented(text, INDENT).trim_end()) + "\n"
}

fn describe(objection: &Objection) -> &'static str {
    match objection {
        Objection::CriticalDismissed => "a critical finding was dismissed",
        Objection::DismissedByAgent => "an agent dismissed a finding",
        Objection::Waived => "a no-go was waived",
        Objection::Weakened => "the review was weakened",
    }
}

fn failing(commits: &[Audited], strict: bool) -> usize {
    commits.iter().filter(|commit| commit.fails(strict)).count()
}
