//! Puts a note into words. Each text stands on one line, so that none can pass for another part.

use super::note::{Basis, Note, Told};
use crate::account::{Account, FindingState, ReviewStatus, Thread};
use crate::base::ids;
use crate::diff::Unreviewed;
use crate::masked;
use crate::masked::Masked;
use crate::record::{Actor, Expense};
use crate::verdict::{Author, Decision, Finding};

const UNREVIEWED: &str = "No pi-review associated with this commit";
const NOT_AMENDED: &str = "Amended without re-review";

pub(super) fn note(note: &Note) -> Masked {
    let now = &note.now;
    let mut text = match &note.previous {
        None => told(now, UNREVIEWED),
        Some(previous) => {
            let before = previous
                .old_words
                .clone()
                .unwrap_or_else(|| told(previous.told.as_ref().unwrap_or(now), UNREVIEWED));
            let after = match (&previous.told, &now.basis) {
                (None, _) => masked!("{}: the content did not change.\n", NOT_AMENDED),
                (_, Basis::Reviewed | Basis::Empty | Basis::CleanMerge) => {
                    masked!("Amended review:\n{}", told(now, UNREVIEWED))
                }
                _ => told(now, NOT_AMENDED),
            };
            masked!(
                "Previous review (amended from {}):\n{}\n{}",
                previous.commit,
                before,
                after
            )
        }
    };
    if let Some(old) = &note.carried_from {
        text.push(masked!(
            "Carried from {}, which adds and removes the same lines.\n",
            *old
        ));
    }
    text.push(findings(
        "Fixed in earlier versions:",
        now.account.earlier_catches.iter(),
    ));
    text.push(paid_rounds(
        "Paid for earlier versions:",
        &now.account.earlier_expenses,
    ));
    for fingerprint in &note.fingerprints {
        text.push(masked!(
            "Change: from {} to tree {}\n",
            fingerprint.base,
            fingerprint.tree
        ));
    }
    text
}

/// `lack` starts the line that says why there is no review.
fn told(told: &Told, lack: &'static str) -> Masked {
    let account = &told.account;
    let omitted = |cause: Masked| masked!("{} ({}).\n", lack, cause);
    let skipped = omitted("skipped, bypassed, or tree mismatch".into());
    let mut text = match &told.basis {
        Basis::Reviewed => review(account),
        Basis::Empty => "Nothing to review: the commit changes no file.\n".into(),
        Basis::CleanMerge => {
            "Clean merge: git made it by itself, so it holds no work of its own to review.\n".into()
        }
        Basis::Skipped => skipped,
        Basis::Waiting => omitted("its review is waiting".into()),
        Basis::DiffersFrom(old) => omitted(masked!(
            "not reviewed: its lines differ from those of {}",
            *old
        )),
        Basis::Failed => {
            let failure = account.gaps.failure.clone().unwrap_or_default();
            omitted(masked!(
                "not reviewed, and passed by --on-error allow: {}",
                failure.on_one_line()
            ))
        }
        Basis::Bypassed => {
            let issues = findings("Issues:", account.standing());
            masked!(
                "{}This tree had been rejected.\n{}{}",
                skipped,
                issues,
                model(account)
            )
        }
    };
    text.push(trail(account));
    if let Some(run) = &told.run {
        text.push(masked!(
            "Reviewed: as one of {} commits together, up to {}\n",
            run.length,
            run.last
        ));
    }
    text
}

fn review(account: &Account) -> Masked {
    let mut text = line(&decision(account));
    if !account.summary.is_empty() {
        text.push(line(&masked!("Summary: {}", account.summary)));
    }
    text.push(plain_list("Suggestions:", &account.suggestions));
    text.push(findings("Issues:", account.standing()));
    for path in &account.effort.archives {
        text.push(line(&masked!("Session archive: {}", path)));
    }
    text.push(model(account));
    let person = account.effort.person.clone().unwrap_or("a person".into());
    if account.by_person && account.decision == Some(Decision::NoGo) && account.status.passes() {
        text.push(masked!("Rejected by: {}, who was overruled\n", person));
    } else if account.by_person {
        text.push(masked!("Decided by: {}\n", person));
    }
    if account.decision.is_some() && account.effort.round > 0 {
        text.push(masked!("Rounds: {}\n", account.effort.round));
        if account.is_resolution {
            text.push("Reviewed: the author's resolution of the merge\n");
        }
    }
    text.push(file_list("Not reviewed:", &account.gaps.unreviewed));
    text
}

fn decision(account: &Account) -> Masked {
    if account.status == ReviewStatus::Rejected {
        return "Decision: no-go".into();
    }
    if account.decision.is_none() && account.gaps.unreviewed.is_empty() {
        return "Nothing to review: no file changes.".into();
    }
    if account.decision.is_none() {
        return "Nothing to review: every changed file was left out.".into();
    }
    if let Some(threshold) = account.waived_by() {
        return Masked::line(&format!(
            "Decision: go (no-go waived by --fail-on {threshold})"
        ));
    }
    if account.is_overruled() {
        return "Decision: go (findings dismissed)".into();
    }
    "Decision: go".into()
}

fn model(account: &Account) -> Masked {
    match &account.effort.model {
        Some(model) => line(&masked!("Model: {}", model)),
        None => Masked::default(),
    }
}

/// What happened on the way to the decision, and what it took.
fn trail(account: &Account) -> Masked {
    let mut text = findings("Dismissed:", account.in_state(FindingState::Dismissed));
    text.push(findings("Fixed:", account.in_state(FindingState::Fixed)));
    text.push(findings(
        "Withdrawn:",
        account.in_state(FindingState::Withdrawn),
    ));
    text.push(file_list("Summarised:", &account.gaps.summarised));
    text.push(plain_list("Weakened:", &account.gaps.weakened));
    let rounds = &account.effort.expenses;
    if !rounds.is_empty() {
        let cost: f64 = rounds.iter().map(|round| round.cost).sum();
        let seconds: f64 = rounds.iter().map(|round| round.seconds).sum();
        text.push(Masked::line(&format!("Cost: ${cost:.4}")));
        text.push(masked!(
            "\n{}\n",
            Masked::line(&format!("Wait: {seconds:.1} s"))
        ));
        text.push(paid_rounds("Paid rounds:", rounds));
    }
    text
}

fn findings<'t>(heading: &'static str, threads: impl Iterator<Item = &'t Thread>) -> Masked {
    let mut items = Vec::new();
    for thread in threads {
        let mut details = vec![label(thread)];
        details.extend(suggested_code(&thread.finding));
        for reply in thread.replies() {
            details.push(masked!(
                "Reply by {}: {}",
                name(&reply.by),
                reply.text.on_one_line()
            ));
        }
        details.extend(
            thread
                .dismissal()
                .map(|reason| masked!("Dismissed by {}", name(&reason.by))),
        );
        details.extend(
            thread
                .closed_in
                .clone()
                .map(|commit| masked!("Fixed in commit {}", commit)),
        );
        items.push(item(&headline(thread), &details));
    }
    list(heading, items)
}

/// A finding on one line, with the reason if it was dismissed.
pub(super) fn headline(thread: &Thread) -> Masked {
    let finding = &thread.finding;
    let mut headline = masked!("[{}] {}", finding.severity.name(), with_place(finding));
    if let Some(reason) = thread.dismissal() {
        headline.push(masked!(" Reason: {}", reason.text));
    }
    headline.on_one_line()
}

pub(super) fn with_place(finding: &Finding) -> Masked {
    let mut text = finding.description.on_one_line();
    if let Some(place) = finding.place() {
        text.push(masked!(" ({})", place));
    }
    if finding.old_side {
        text.push(" [old side]");
    }
    text
}

fn label(thread: &Thread) -> Masked {
    let author = match thread.finding.author {
        Author::Model => "the model",
        Author::Person => "a person",
        Author::Scanner => "the credential check",
    };
    let mut label = masked!("Finding {}, by {}", thread.finding.id, author);
    if thread.blocks() {
        label.push(", blocking");
    } else if let (FindingState::Fixed, Some((_, tree))) = (thread.state(), &thread.closed) {
        label.push(masked!(
            ", fixed in tree {}",
            Masked::line(ids::short(tree, 10))
        ));
    }
    label
}

fn suggested_code(finding: &Finding) -> Vec<Masked> {
    let Some(code) = &finding.replacement else {
        return Vec::new();
    };
    if code.is_empty() {
        return vec!["Suggested: remove these lines".into()];
    }
    let mut lines = vec!["Suggested code:".into()];
    for line in code.split('\n') {
        lines.push(masked!("| {}", Masked::line(line)));
    }
    lines
}

fn name(actor: &Actor) -> Masked {
    if actor.name.is_empty() && !actor.is_agent {
        return "the user".into();
    }
    Masked::line(&actor.to_string())
}

fn paid_rounds(heading: &'static str, rounds: &[Expense]) -> Masked {
    let mut texts = Vec::new();
    for Expense {
        id,
        model,
        cost,
        seconds,
    } in rounds
    {
        let figures = Masked::line(&format!("{id}: ${cost:.6}, {seconds:.2} s"));
        texts.push(masked!("{}, {}", figures, model));
    }
    plain_list(heading, &texts)
}

fn file_list(heading: &'static str, files: &[Unreviewed]) -> Masked {
    let texts: Vec<Masked> = files.iter().map(file_with_reason).collect();
    plain_list(heading, &texts)
}

pub(super) fn file_with_reason(Unreviewed { file, reason }: &Unreviewed) -> Masked {
    masked!("{} ({})", file, reason)
}

fn plain_list(heading: &'static str, texts: &[Masked]) -> Masked {
    list(heading, texts.iter().map(|text| item(text, &[])).collect())
}

/// An empty list has no heading either.
fn list(heading: &'static str, items: Vec<Masked>) -> Masked {
    if items.is_empty() {
        return Masked::default();
    }
    masked!("{}\n{}", heading, Masked::join(items, ""))
}

fn item(headline: &Masked, details: &[Masked]) -> Masked {
    let mut lines = masked!("- {}", line(headline));
    for detail in details {
        // White space stays as it is, since a detail can be a line of code.
        lines.push(masked!("  {}\n", Masked::line(detail.trim_end())));
    }
    lines
}

fn line(text: &Masked) -> Masked {
    masked!("{}\n", text.on_one_line())
}
