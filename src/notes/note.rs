//! Reads a note, whether this version, an earlier one or the Python hook wrote it.

use serde::Serialize;

use super::items::{self, ListItem};
use super::wording::{
    AMENDED, BINDING, CARRIED, CLEAN_MERGE, DISMISSED, FINGERPRINT, FIXED, FIXED_EARLIER, GO,
    MODEL, NO_GO, NOT_AMENDED, NOTHING, PAID_EARLIER, PAID_ROUNDS, PREVIOUS, REJECTED,
    SAME_CONTENT, WAITING, WAIVED,
};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::git::Repo;

/// How a commit was reviewed. The later ones give more cause for concern.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    CleanMerge,
    NothingToReview,
    Go,
    /// It was rejected, and later commits fixed all that blocked. No note can show this alone.
    FixedLater,
    /// Approved with findings overruled.
    Dismissed,
    /// A no-go that `--fail-on` let through.
    Waived,
    /// It has a finding that blocks.
    Rejected,
    Unreviewed,
}

impl Standing {
    pub(crate) fn is_fine(self) -> bool {
        !matches!(self, Self::Rejected | Self::Unreviewed)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Note {
    /// All of the note, except for its fingerprints and the line that names the commit.
    pub body: String,
    /// The latest review in it, or what it says in place of one.
    pub review: String,
    /// What it says of an amend that changed the content after that review.
    pub lapse: Option<String>,
    pub fingerprints: Vec<String>,
}

impl Note {
    pub(crate) fn read(repo: &Repo, commit: &CommitId) -> Result<Option<Self>> {
        Ok(repo
            .note(commit)?
            .and_then(|text| Self::parse(&text, commit)))
    }

    /// `None` if the text is empty, or if git copied it from another commit.
    pub(crate) fn parse(text: &str, commit: &str) -> Option<Self> {
        let mut lines = Vec::new();
        let mut fingerprints = Vec::new();
        for line in own_lines(text, commit)? {
            if line.starts_with(FINGERPRINT) {
                fingerprints.push(line.to_string());
            } else if !line.starts_with(BINDING) {
                lines.push(line);
            }
        }
        let lines = without_leading_blanks(&lines);
        if lines.is_empty() {
            return None;
        }
        let (review, lapse) = latest_review(lines);
        Some(Self {
            body: lines.join("\n"),
            review: without_leading_blanks(review)
                .join("\n")
                .trim_end()
                .to_string(),
            lapse: lapse.map(|lapse| lapse.join("\n")),
            fingerprints,
        })
    }

    /// The part that is about the commit as it is now.
    pub(crate) fn current(&self) -> &str {
        self.lapse.as_ref().unwrap_or(&self.review)
    }

    fn first_line(&self) -> &str {
        self.current().lines().next().unwrap_or_default()
    }

    fn has_line(&self, wanted: &str) -> bool {
        let text = self.current();
        text.contains(wanted) && text.lines().any(|line| line == wanted)
    }

    pub(crate) fn standing(&self) -> Standing {
        let first = self.first_line();
        if first.starts_with(GO) {
            if first.contains(WAIVED) {
                return Standing::Waived;
            }
            if self.has_line(DISMISSED) {
                return Standing::Dismissed;
            }
            return Standing::Go;
        }
        if first.starts_with(NOTHING) {
            Standing::NothingToReview
        } else if first == CLEAN_MERGE {
            Standing::CleanMerge
        } else if first.starts_with(NO_GO) || self.has_line(REJECTED) {
            Standing::Rejected
        } else {
            Standing::Unreviewed
        }
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.first_line().contains(WAITING)
    }

    pub(crate) fn is_amended(&self) -> bool {
        self.body.starts_with(PREVIOUS)
    }

    /// Of an amended commit, the lines about its previous version.
    pub(crate) fn previous(&self) -> Option<String> {
        if !self.is_amended() {
            return None;
        }
        let lines: Vec<&str> = self.body.lines().collect();
        let end = lines.iter().rposition(|line| is_amend_mark(line))?;
        Some(lines[..end].join("\n").trim_end().to_string())
    }

    pub(crate) fn carried_from(&self) -> Option<&str> {
        self.value(CARRIED)?.split(',').next()
    }

    pub(crate) fn model(&self) -> Option<&str> {
        self.value(MODEL)
    }

    fn value(&self, label: &str) -> Option<&str> {
        self.current()
            .lines()
            .find_map(|line| line.strip_prefix(label))
    }

    /// One list about the commit as it is now.
    pub(crate) fn section(&self, heading: &str) -> Vec<ListItem<'_>> {
        items::read(self.current(), &[heading])
    }

    /// What was fixed on the way to this commit, in its earlier versions too.
    pub(crate) fn catches(&self) -> Vec<ListItem<'_>> {
        items::read(&self.body, &[FIXED, FIXED_EARLIER])
    }

    /// What was paid on the way to this commit, for its earlier versions too.
    pub(crate) fn paid_rounds(&self) -> Vec<ListItem<'_>> {
        items::read(&self.body, &[PAID_ROUNDS, PAID_EARLIER])
    }
}

/// git can join another commit's note to this one's. The Python hook's notes name no commit.
fn own_lines<'t>(text: &'t str, commit: &str) -> Option<Vec<&'t str>> {
    let mut lines: Vec<&str> = text.trim().lines().collect();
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

/// The latest review, and the lapse if one came after it. The Python hook nested each amend's note
/// in the next one.
fn latest_review<'l, 't>(lines: &'l [&'t str]) -> (&'l [&'t str], Option<&'l [&'t str]>) {
    let mut rest = lines;
    let mut lapse = None;
    while rest.first().is_some_and(|line| line.starts_with(PREVIOUS)) {
        let Some(mark) = rest.iter().rposition(|line| is_amend_mark(line)) else {
            break;
        };
        if rest[mark] == AMENDED {
            return (&rest[mark + 1..], lapse);
        }
        if rest[mark] != SAME_CONTENT && lapse.is_none() {
            lapse = Some(&rest[mark..]);
        }
        rest = &rest[1..mark];
    }
    (rest, lapse)
}

fn is_amend_mark(line: &str) -> bool {
    line == AMENDED || line.starts_with(NOT_AMENDED)
}

fn without_leading_blanks<'l, 't>(lines: &'l [&'t str]) -> &'l [&'t str] {
    let blanks = lines
        .iter()
        .take_while(|line| line.trim().is_empty())
        .count();
    &lines[blanks..]
}
