//! Tells one review in a note's words.

use super::items::{item, list};
use super::wording::{
    BLOCKING, BY_THE_MODEL, CLEAN_MERGE, DISMISSED, DISMISSED_BY, FINDING, FIXED, GO, ISSUES,
    MODEL, NO_GO, NOT_REVIEWED, NOTHING, PAID_ROUNDS, REJECTED, WAIVED, WEAKENED, WITHDRAWN,
};
use crate::base::ids;
use crate::diff::Unreviewed;
use crate::ledger::{Actor, FindingState};
use crate::masked;
use crate::masked::Masked;
use crate::record::{Expense, Judgement, Record, ReviewStatus};
use crate::verdict::{Author, Finding};

pub(crate) fn review(record: &Record) -> Masked {
    let judgement = &record.judgement;
    let mut text = line(&decision(record));
    if let Some(verdict) = &judgement.verdict
        && !verdict.summary.is_empty()
    {
        text.push(line(&masked!("Summary: {}", verdict.summary)));
    }
    text.push(plain_list("Suggestions:", judgement.suggestions()));
    text.push(issues(judgement));
    text.push(reviewers(record));
    text.push(file_list(NOT_REVIEWED, &record.gaps.unreviewed));
    text.push(history(record));
    text
}

/// What follows the first line of a commit that was made in spite of this rejection.
pub(crate) fn rejection(record: &Record) -> Masked {
    let mut text = masked!("{}\n{}", REJECTED, issues(&record.judgement));
    if let Some(model) = &record.effort.model {
        text.push(line(&masked!("{}{}", MODEL, model)));
    }
    text.push(history(record));
    text
}

fn decision(record: &Record) -> Masked {
    let judgement = &record.judgement;
    if judgement.verdict.is_none() {
        if record.change.resolution && record.gaps.unreviewed.is_empty() {
            return CLEAN_MERGE.into();
        }
        return masked!("{}: every changed file was left out.", NOTHING);
    }
    if judgement.status == ReviewStatus::Rejected {
        return NO_GO.into();
    }
    if let Some(threshold) = judgement.waived_by() {
        return masked!(
            "{} ({} {})",
            GO,
            WAIVED,
            Masked::line(&threshold.to_string())
        );
    }
    if judgement.is_no_go() && judgement.dismissed().next().is_some() {
        return masked!("{} (findings dismissed)", GO);
    }
    GO.into()
}

fn reviewers(record: &Record) -> Masked {
    let judgement = &record.judgement;
    let mut text = Masked::default();
    for path in &record.effort.archives {
        text.push(line(&masked!("Session archive: {}", path)));
    }
    if let Some(model) = &record.effort.model {
        text.push(line(&masked!("{}{}", MODEL, model)));
    }
    if judgement.by_person {
        if judgement.is_no_go() && judgement.status.passes() {
            text.push("Rejected by: a person, who was overruled\n");
        } else {
            text.push("Decided by: a person\n");
        }
    }
    if judgement.verdict.is_some() {
        text.push(masked!("Rounds: {}\n", record.effort.round));
        if record.change.resolution {
            text.push("Reviewed: the author's resolution of the merge\n");
        }
    }
    text
}

/// What happened on the way to the decision, and what it took.
fn history(record: &Record) -> Masked {
    let judgement = &record.judgement;
    let mut dismissed = Vec::new();
    let mut fixed = Vec::new();
    let mut withdrawn = Vec::new();
    for entry in &judgement.history {
        let told = finding_item(judgement.as_reported(entry), judgement);
        match entry.state {
            FindingState::Open => {}
            FindingState::Dismissed(_) => dismissed.push(told),
            FindingState::Fixed => fixed.push(told),
            FindingState::Withdrawn => withdrawn.push(told),
        }
    }
    let lists = [
        list(DISMISSED, dismissed),
        list(FIXED, fixed),
        list(WITHDRAWN, withdrawn),
        file_list("Summarised:", &record.gaps.summarised),
        plain_list(WEAKENED, &record.gaps.weakened),
        expenses(&record.effort.expenses),
    ];
    Masked::join(lists, "")
}

fn issues(judgement: &Judgement) -> Masked {
    let standing = judgement
        .standing()
        .map(|finding| finding_item(finding, judgement));
    list(ISSUES, standing.collect())
}

fn finding_item(finding: &Finding, judgement: &Judgement) -> Masked {
    let mut headline = masked!("[{}] {}", finding.severity.name(), finding.description);
    if let Some(place) = finding.place() {
        headline.push(masked!(" ({})", place));
    }
    if finding.old_side {
        headline.push(" [old side]");
    }
    let mut details = vec![label(finding, judgement)];
    details.extend(suggested_code(finding));
    if let Some(entry) = judgement.entry(&finding.id) {
        for reply in &entry.replies {
            details.push(masked!(
                "Reply by {}: {}",
                name(&reply.by),
                reply.text.on_one_line()
            ));
        }
        if let Some(reason) = entry.dismissal() {
            headline.push(masked!(" Reason: {}", reason.text));
            details.push(masked!("{}{}", DISMISSED_BY, name(&reason.by)));
        }
    }
    item(&headline, &details)
}

fn label(finding: &Finding, judgement: &Judgement) -> Masked {
    let author = match finding.author {
        Author::Model => BY_THE_MODEL,
        Author::Person => "by a person",
        Author::Scanner => "by the credential check",
    };
    let mut label = masked!("{}{}, {}", FINDING, finding.id, author);
    match judgement.entry(&finding.id) {
        // A fault that comes back keeps its id, and the tree tells its two fixes apart.
        Some(entry) if entry.state == FindingState::Fixed => {
            let tree = Masked::line(ids::short(&entry.seen.tree, 10));
            label.push(masked!(", fixed in tree {}", tree));
        }
        Some(entry) if !entry.is_open() => {}
        _ if judgement.blocks(finding) => label.push(BLOCKING),
        _ => {}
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

fn expenses(rounds: &[Expense]) -> Masked {
    if rounds.is_empty() {
        return Masked::default();
    }
    let cost: f64 = rounds.iter().map(|round| round.cost).sum();
    let seconds: f64 = rounds.iter().map(|round| round.seconds).sum();
    let totals = Masked::prose(&format!("Cost: ${cost:.4}\nWait: {seconds:.1} s"));
    let mut items = Vec::new();
    for Expense {
        id,
        model,
        cost,
        seconds,
    } in rounds
    {
        let figures = Masked::line(&format!("{id}: ${cost:.6}, {seconds:.2} s"));
        items.push(item(&masked!("{}, {}", figures, model), &[]));
    }
    masked!("{}\n{}", totals, list(PAID_ROUNDS, items))
}

fn file_list(heading: &'static str, files: &[Unreviewed]) -> Masked {
    let mut texts = Vec::new();
    for Unreviewed { file, reason } in files {
        texts.push(masked!("{} ({})", file, reason));
    }
    plain_list(heading, &texts)
}

fn plain_list(heading: &'static str, texts: &[Masked]) -> Masked {
    list(heading, texts.iter().map(|text| item(text, &[])).collect())
}

fn line(text: &Masked) -> Masked {
    masked!("{}\n", text.on_one_line())
}
