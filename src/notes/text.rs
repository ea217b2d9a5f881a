//! The text of notes, both ways. Every field is put on one line, so that none can pass for another.

use serde::Serialize;

use crate::base::text::one_line;
use crate::record::Record;
use crate::verdict::{Decision, Finding};

pub const CLEAN_MERGE: &str =
    "Clean merge: git made it by itself, so it holds no work of its own to review.";
pub const EMPTY: &str = "Nothing to review: the commit changes no file.";

const GO: &str = "Decision: go";
const NOTHING: &str = "Nothing to review";
const UNREVIEWED: &str = "No pi-review associated with this commit";
const PREVIOUS: &str = "Previous review (amended from ";
const AMENDED: &str = "Amended review:";
const NOT_AMENDED: &str = "Amended without re-review";
const SAME_CONTENT: &str = "Amended without re-review: the content did not change.";
const REJECTED: &str = "This tree had been rejected.";
const DISMISSED: &str = "Dismissed:";
const WAIVED: &str = "no-go waived by --fail-on";
const CARRIED: &str = "Carried from ";
/// Ends each note, so that a copy on another commit is known for what it is.
const BINDING: &str = "Commit: ";

/// Why a commit has no review.
#[derive(Clone, Copy)]
pub struct Omission<'a> {
    pub rejection: Option<&'a Record>,
    /// How pi failed under `--on-error allow`.
    pub failure: Option<&'a str>,
    /// The commit that this one was picked from.
    pub differs_from: Option<&'a str>,
}

pub fn bound(body: &str, commit: &str) -> String {
    format!("{}\n{BINDING}{commit}\n", body.trim_end())
}

pub fn review(record: &Record) -> String {
    let mut note = String::new();
    let mut line = |text: String| note.extend([&one_line(&text), "\n"]);
    match &record.judgement.verdict {
        None if record.change.resolution && record.gaps.unreviewed.is_empty() => {
            line(CLEAN_MERGE.into())
        }
        None => line(format!("{NOTHING}: every changed file was left out.")),
        Some(verdict) => {
            line(match record.judgement.waived_by() {
                Some(threshold) => format!("{GO} ({WAIVED} {threshold})"),
                None if verdict.decision == Decision::NoGo => format!("{GO} (findings dismissed)"),
                None => GO.into(),
            });
            if !verdict.summary.is_empty() {
                line(format!("Summary: {}", verdict.summary));
            }
            note += &section(
                "Suggestions:",
                verdict.suggestions.iter().map(ToString::to_string),
            );
            note += &issues(record);
        }
    }
    note.extend(
        record
            .effort
            .archives
            .iter()
            .map(|path| format!("Session archive: {}\n", one_line(path))),
    );
    note.extend(
        record
            .effort
            .model
            .iter()
            .map(|model| format!("Model: {}\n", one_line(model))),
    );
    if record.judgement.by_person {
        note += "Decided by: a person\n";
    }
    if record.judgement.verdict.is_some() {
        note += &format!("Rounds: {}\n", record.effort.round);
        note += if record.change.resolution {
            "Reviewed: the author's resolution of the merge\n"
        } else {
            ""
        };
    }
    note += &section(
        "Not reviewed:",
        record.gaps.unreviewed.iter().map(ToString::to_string),
    );
    let mut dismissals = Vec::new();
    for entry in record.judgement.dismissed() {
        let reason = entry
            .dismissal()
            .map(|reason| reason.text.clone())
            .unwrap_or_default();
        dismissals.push(format!(
            "{} Reason: {reason}",
            issue(record.judgement.as_reported(entry))
        ));
    }
    note + &section(DISMISSED, dismissals.into_iter())
}

pub fn unreviewed(omission: &Omission) -> String {
    omitted(UNREVIEWED, omission)
}

/// `review` is the new commit's own, if it has one. `same` says that only the message changed.
pub fn amended(
    old_commit: &str,
    old: &Note,
    review: Option<String>,
    same: bool,
    omission: &Omission,
) -> String {
    let now = match (review, &old.lapse) {
        (Some(review), _) => format!("{AMENDED}\n{review}"),
        (None, Some(lapse)) if same => lapse.clone(),
        (None, None) if same => SAME_CONTENT.into(),
        (None, _) => omitted(NOT_AMENDED, omission),
    };
    format!("{PREVIOUS}{old_commit}):\n{}\n\n{now}", old.review)
}

pub fn carried(old_commit: &str, old: &Note) -> String {
    // The first line stays whatever it is, since it decides the standing.
    let own = |(at, line): &(usize, &str)| {
        *at == 0 || (!line.starts_with(BINDING) && !line.starts_with(CARRIED))
    };
    let review = old.lapse.as_ref().map_or(old.review.clone(), |lapse| {
        lapse.replacen(NOT_AMENDED, UNREVIEWED, 1)
    });
    let review: Vec<&str> = review
        .lines()
        .enumerate()
        .filter(own)
        .map(|(_, line)| line)
        .collect();
    format!(
        "{}\n{CARRIED}{old_commit}, which adds and removes the same lines.",
        review.join("\n")
    )
}

fn omitted(start: &str, omission: &Omission) -> String {
    let cause = match (omission.failure, omission.differs_from) {
        (Some(failure), _) => format!(
            "not reviewed, and passed by --on-error allow: {}",
            one_line(failure)
        ),
        (_, Some(old)) => format!("not reviewed: its lines differ from those of {old}"),
        _ => "skipped, bypassed, or tree mismatch".into(),
    };
    let rejection = omission
        .rejection
        .map(|record| format!("{REJECTED}\n{}", issues(record)));
    format!("{start} ({cause}).\n{}", rejection.unwrap_or_default())
}

fn issues(record: &Record) -> String {
    section("Issues:", record.judgement.standing().map(issue))
}

fn issue(finding: &Finding) -> String {
    let place = finding
        .place()
        .map(|place| format!(" ({place})"))
        .unwrap_or_default();
    format!("[{}] {}{place}", finding.severity, finding.description)
}

fn section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items
        .map(|item| format!("- {}\n", one_line(&item)))
        .collect();
    if items.is_empty() {
        items
    } else {
        format!("{heading}\n{items}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Go,
    /// Approved with findings overruled.
    Dismissed,
    /// A no-go that `--fail-on` let through.
    Waived,
    NothingToReview,
    CleanMerge,
    /// Committed in spite of a rejection.
    Rejected,
    Unreviewed,
}

impl Standing {
    pub fn is_fine(self) -> bool {
        !matches!(self, Self::Rejected | Self::Unreviewed)
    }
}

/// A note reduced to its latest review. The Python hook's nested amends reduce the same way.
#[derive(Debug, PartialEq)]
pub struct Note {
    review: String,
    /// What the note says of a later amend that changed the content unreviewed.
    lapse: Option<String>,
    amended: bool,
}

impl Note {
    /// `None` if the text is empty or belongs to another commit.
    pub fn parse(text: &str, commit: &str) -> Option<Self> {
        let lines: Vec<&str> = text.trim().lines().collect();
        let own_end = lines
            .iter()
            .position(|line| line.strip_prefix(BINDING) == Some(commit));
        if lines.is_empty()
            || (own_end.is_none() && lines.iter().any(|line| line.starts_with(BINDING)))
        {
            return None;
        }
        let mut rest = &lines[..own_end.map_or(lines.len(), |end| end + 1)];
        let (amended, mut lapse) = (rest[0].starts_with(PREVIOUS), None);
        while rest.first().is_some_and(|line| line.starts_with(PREVIOUS)) {
            let Some(mark) = rest
                .iter()
                .rposition(|line| *line == AMENDED || line.starts_with(NOT_AMENDED))
            else {
                break;
            };
            if rest[mark] == AMENDED {
                rest = &rest[mark + 1..];
                break;
            }
            if rest[mark] != SAME_CONTENT && lapse.is_none() {
                let said: Vec<&str> = rest[mark..]
                    .iter()
                    .copied()
                    .filter(|line| !line.starts_with(BINDING))
                    .collect();
                lapse = Some(said.join("\n"));
            }
            rest = &rest[1..mark];
        }
        Some(Self {
            review: rest.join("\n").trim().into(),
            lapse,
            amended,
        })
    }

    pub fn standing(&self) -> Standing {
        let text = self.lapse.as_ref().unwrap_or(&self.review);
        let first = text.lines().next().unwrap_or_default();
        let has_line = |wanted: &str| text.lines().any(|line| line == wanted);
        match first.strip_prefix(GO) {
            Some(rest) if rest.contains(WAIVED) => Standing::Waived,
            Some(_) if has_line(DISMISSED) => Standing::Dismissed,
            Some(_) => Standing::Go,
            None if first.starts_with(NOTHING) => Standing::NothingToReview,
            None if first == CLEAN_MERGE => Standing::CleanMerge,
            None if has_line(REJECTED) => Standing::Rejected,
            None => Standing::Unreviewed,
        }
    }

    /// It says only that there was no review, and nothing of where the commit came from.
    pub fn is_bare_omission(&self) -> bool {
        !self.amended && !self.standing().is_fine() && self.carried_from().is_none()
    }

    pub fn carried_from(&self) -> Option<&str> {
        let line = self
            .review
            .lines()
            .find_map(|line| line.strip_prefix(CARRIED))
            .filter(|_| self.lapse.is_none())?;
        line.split(',').next()
    }

    /// The items under `Not reviewed:` or `Dismissed:`.
    fn items(&self, heading: &str) -> Vec<String> {
        let below = self
            .review
            .lines()
            .filter(|_| self.lapse.is_none())
            .skip_while(|line| *line != heading)
            .skip(1);
        below
            .map_while(|line| line.strip_prefix("- "))
            .map(one_line)
            .collect()
    }

    pub fn left_out(&self) -> Vec<String> {
        self.items("Not reviewed:")
    }

    pub fn dismissals(&self) -> Vec<String> {
        self.items(DISMISSED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carrying_an_odd_note_does_not_make_it_a_go() {
        let odd = Note::parse(
            "Commit: z\nDecision: go\nThis tree had been rejected.\nCommit: a",
            "a",
        )
        .unwrap();
        let carried = Note::parse(&bound(&carried("a", &odd), "b"), "b").unwrap();
        assert_eq!(
            (odd.standing(), carried.standing()),
            (Standing::Rejected, Standing::Rejected)
        );
    }
}
