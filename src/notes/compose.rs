//! Puts a whole note together from a review and from the note of the commit's earlier version.

use super::items::{self, ListItem, list};
use super::note::Note;
use super::text;
use super::wording::{
    AMENDED, BINDING, CARRIED, FIXED, FIXED_EARLIER, NOT_AMENDED, PAID_EARLIER, PAID_ROUNDS,
    PREVIOUS, SAME_CONTENT, UNREVIEWED, WAITING,
};
use crate::base::ids::CommitId;
use crate::masked;
use crate::masked::Masked;
use crate::record::Record;

/// Why a commit has no review.
pub(crate) enum Omission<'r> {
    Skipped,
    /// It will be reviewed in the background.
    Waiting,
    /// pi failed like this, under `--on-error allow`.
    Failed(&'r Masked),
    /// It was picked from this commit, whose review is about other lines.
    DiffersFrom(&'r CommitId),
    /// It was made in spite of this rejection.
    Bypassed(&'r Record),
}

/// What an amend did.
pub(crate) enum Amend<'r> {
    Reviewed(Masked),
    MessageOnly,
    NotReviewed(Omission<'r>),
}

pub(crate) fn unreviewed(omission: &Omission) -> Masked {
    omitted(UNREVIEWED, omission)
}

fn omitted(start: &'static str, omission: &Omission) -> Masked {
    let cause = match omission {
        Omission::Skipped | Omission::Bypassed(_) => "skipped, bypassed, or tree mismatch".into(),
        Omission::Waiting => WAITING.into(),
        Omission::Failed(failure) => {
            masked!(
                "not reviewed, and passed by --on-error allow: {}",
                failure.on_one_line()
            )
        }
        Omission::DiffersFrom(old) => {
            masked!("not reviewed: its lines differ from those of {}", **old)
        }
    };
    let mut text = masked!("{} ({}).\n", start, cause);
    if let Omission::Bypassed(record) = omission {
        text.push(text::rejection(record));
    }
    text
}

pub(crate) fn amended(old_commit: &CommitId, old: &Note, amend: Amend) -> Masked {
    let now = match (amend, &old.lapse) {
        (Amend::Reviewed(review), _) => masked!("{}\n{}", AMENDED, review),
        (Amend::MessageOnly, Some(lapse)) => copy(lapse),
        (Amend::MessageOnly, None) => masked!("{}\n", SAME_CONTENT),
        (Amend::NotReviewed(omission), _) => omitted(NOT_AMENDED, &omission),
    };
    masked!(
        "{}{}):\n{}\n{}",
        PREVIOUS,
        *old_commit,
        copy(&old.review),
        now
    )
}

/// The old commit's review, for a commit that adds and removes the same lines.
pub(crate) fn carried(old_commit: &CommitId, old: &Note) -> Masked {
    let review = match &old.lapse {
        Some(lapse) => lapse.replacen(NOT_AMENDED, UNREVIEWED, 1),
        None => old.review.clone(),
    };
    let mut text = Masked::default();
    for (position, line) in review.lines().enumerate() {
        // The first line stays whatever it is, since it decides the standing.
        if position == 0 || !line.starts_with(CARRIED) {
            text.push(masked!("{}\n", Masked::line(line)));
        }
    }
    text.push(carried_line(old_commit));
    text
}

pub(crate) fn carried_line(old_commit: &str) -> Masked {
    let old_commit = Masked::line(old_commit);
    masked!(
        "{}{}, which adds and removes the same lines.\n",
        CARRIED,
        old_commit
    )
}

/// A newer review for a commit that has a note. What that says of an amend stays.
pub(crate) fn refreshed(existing: &Note, review: Masked) -> Masked {
    match existing.previous() {
        Some(previous) => masked!("{}\n{}\n{}", copy(&previous), AMENDED, review),
        None => review,
    }
}

/// Adds the catches and costs that only `old` tells of, so that no amend or rebase loses them.
pub(crate) fn with_earlier_history(mut body: Masked, old: &Note) -> Masked {
    let catches = missing(old.catches(), &items::read(&body, &[FIXED, FIXED_EARLIER]));
    let rounds = missing(
        old.paid_rounds(),
        &items::read(&body, &[PAID_ROUNDS, PAID_EARLIER]),
    );
    body.push(list(FIXED_EARLIER, catches));
    body.push(list(PAID_EARLIER, rounds));
    body
}

fn missing(old: Vec<ListItem>, known: &[ListItem]) -> Vec<Masked> {
    let mut copies = Vec::new();
    for item in old {
        let copy = item.copy();
        if !known.contains(&item) && !copies.contains(&copy) {
            copies.push(copy);
        }
    }
    copies
}

/// The finished note of a commit.
pub(crate) fn bound(mut body: Masked, fingerprints: &[String], commit: &CommitId) -> Masked {
    for fingerprint in fingerprints {
        body.push(copy(fingerprint));
    }
    masked!("{}{}{}\n", body, BINDING, *commit)
}

/// Lines of a note that anyone may have written, so they are masked again.
pub(crate) fn copy(text: &str) -> Masked {
    let mut lines = Masked::default();
    for line in text.lines() {
        lines.push(masked!("{}\n", Masked::line(line)));
    }
    lines
}
