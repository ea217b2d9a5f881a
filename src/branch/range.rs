//! `review` of a range that has grown pays only for the rest.

use crate::base::error::Result;
use crate::change::{Change, ChangeSource};
use crate::git::Repo;
use crate::record::Extent;
use crate::review::{Outcome, Recalled, Review, Source};

pub(crate) fn review(repo: &Repo, whole: &Review) -> Result<Outcome> {
    // The answer to a question is a new verdict on all of the range.
    let (None, Some(base)) = (&whole.question, whole.reviewed_up_to()?) else {
        return whole.run();
    };
    tracing::debug!("an earlier review covers this range up to the tree {base}");
    let title = format!("what is new in {}", whole.change.title);
    let mut change = Change::between(
        repo,
        ChangeSource::Commits,
        title,
        base,
        whole.change.tree.clone(),
    )?;
    // The rules stay those of the range's base, or its first commits could loosen them.
    change.onto = whole.change.onto.clone();
    change.intent = whole.change.intent.clone();
    change.commits = whole.change.commits.clone();
    let rest = Review {
        change: &change,
        // Only a review of the whole range is a later round, which may withdraw a finding.
        recalled: Recalled::default(),
        ..whole.clone()
    }
    .run()?;
    if rest.extent != Extent::Whole {
        return Ok(rest);
    }
    // Reviews now cover the whole range, so this only puts their verdicts together.
    let mut outcome = whole.run()?;
    if outcome.was_free() && !rest.was_free() {
        outcome.source = Source::Own;
        outcome.account.effort.usage = rest.account.effort.usage;
        outcome.account.effort.seconds = rest.account.effort.seconds;
    }
    Ok(outcome)
}
