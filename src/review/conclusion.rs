//! What a review came to, and the record that is built from it once it has been judged.

use jiff::Timestamp;

use super::apply::RoundResult;
use super::identity::Identity;
use super::prepare::Prepared;
use super::{Review, weakened};
use crate::base::error::Result;
use crate::change::ChangeSource;
use crate::coverage;
use crate::diff::Unreviewed;
use crate::masked::Masked;
use crate::record::{Effort, Gaps, Judgement, Provenance, Record, ReviewStatus, ReviewedChange};
use crate::store::state::Cycle;

/// A result, and all else that is to be stored with it.
pub(crate) struct Conclusion {
    pub result: RoundResult,
    pub cycle: Cycle,
    /// The key under which the verdict may be repeated.
    pub key: Option<String>,
    pub effort: Effort,
    /// Why pi failed, on all of the change or on a part.
    pub failure: Option<Masked>,
    /// The model's window, if this run learned it.
    pub window: Option<usize>,
    /// The earlier review that this one repeats.
    pub earlier: Option<Record>,
    pub awaits_person: bool,
}

impl Conclusion {
    pub(crate) fn new(result: RoundResult, cycle: Cycle) -> Self {
        Self {
            result,
            cycle,
            key: None,
            effort: Effort::default(),
            failure: None,
            window: None,
            earlier: None,
            awaits_person: false,
        }
    }

    pub(crate) fn known(earlier: Record, mut cycle: Cycle) -> Self {
        if earlier.provenance.combined_from == 0 {
            cycle.round = cycle.round.max(earlier.effort.round);
        }
        let result = RoundResult::Earlier(earlier.judgement.clone());
        Self {
            key: earlier.provenance.key.clone(),
            effort: earlier.effort.clone(),
            earlier: Some(earlier),
            ..Self::new(result, cycle)
        }
    }
}

pub(crate) fn build_record(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    judgement: Judgement,
    time: Timestamp,
) -> Result<Record> {
    let policy = &review.policy;
    let earlier = conclusion.earlier.as_ref();
    let is_range = policy.is_look && review.change.source == ChangeSource::Commits;
    let needs_person = conclusion.awaits_person || policy.person_reviews_later;
    let mut provenance = Provenance {
        key: conclusion.key.clone(),
        settings: prepared.identity.settings.clone(),
        at_commit: policy.is_commit,
        of_range: is_range,
        provisional: policy.is_single_edit || (needs_person && judgement.verdict.is_some()),
        combined_from: earlier.map_or(0, |earlier| earlier.provenance.combined_from),
    };
    if let Some(earlier) = earlier
        && earlier.change.scope == prepared.identity.scope
        && earlier.judgement.fail_on == judgement.fail_on
    {
        provenance.at_commit |= earlier.provenance.at_commit;
    }

    let mut effort = conclusion.effort.clone();
    if earlier.is_none() && effort.expenses.is_empty() {
        effort.expenses = conclusion.cycle.expenses.clone();
    }
    let wants_archive = review.rules.settings.archive_sessions && effort.archives.is_empty();
    if wants_archive && judgement.status == ReviewStatus::Approved {
        effort.archives = archive(review, &conclusion.cycle)?;
    }
    Ok(Record {
        time: earlier.map_or(time, |earlier| earlier.time),
        change: reviewed_change(review, &prepared.identity),
        gaps: gaps(review, prepared, conclusion, &judgement)?,
        provenance,
        judgement,
        effort,
    })
}

pub(crate) fn reviewed_change(review: &Review, identity: &Identity) -> ReviewedChange {
    let change = review.change;
    ReviewedChange {
        title: Masked::line(&change.title),
        scope: identity.scope.clone(),
        branch: identity.branch.clone(),
        base: change.base.clone(),
        onto: change.onto.clone(),
        tree: change.tree.clone(),
        amends: change.amends().cloned(),
        resolution: change.is_resolution(),
        files: coverage::changed_files(&change.entries),
    }
}

fn gaps(
    review: &Review,
    prepared: &Prepared,
    conclusion: &Conclusion,
    judgement: &Judgement,
) -> Result<Gaps> {
    let plan = &prepared.plan;
    let mut gaps = Gaps {
        unreviewed: plan.not_read(),
        summarised: Vec::new(),
        weakened: weakened::reasons(review, prepared, judgement)?,
        failure: conclusion.failure.clone(),
    };
    if conclusion.effort.model.is_some() {
        gaps.summarised = plan.summarised.clone();
    }
    if let Some(earlier) = &conclusion.earlier {
        gaps.unreviewed = earlier.gaps.unreviewed.clone();
        gaps.summarised = earlier.gaps.summarised.clone();
        if earlier.provenance.combined_from > 0 {
            gaps.weakened.extend_from_slice(&earlier.gaps.weakened);
            gaps.weakened.sort_unstable();
            gaps.weakened.dedup();
        }
    }
    if judgement.status == ReviewStatus::NotReviewed {
        for file in &plan.files {
            gaps.unreviewed.push(Unreviewed {
                file: file.path.clone(),
                reason: "pi failed".into(),
            });
        }
    }
    Ok(gaps)
}

/// Archives the cycle's sessions. The paths start at the worktree's root where they are under it.
fn archive(review: &Review, cycle: &Cycle) -> Result<Vec<Masked>> {
    let (store, repo) = (review.store, review.change.repo);
    let root = repo.map_or(&store.dir, |repo| &repo.root);
    let mut paths = Vec::new();
    for session in cycle.sessions() {
        let Some(path) = session.archive(&store.dir.join("archive"), root)? else {
            continue;
        };
        let shown = match path.strip_prefix(root) {
            Ok(inside) if repo.is_some() => format!("./{}", inside.display()),
            _ => path.display().to_string(),
        };
        paths.push(Masked::line(&shown));
    }
    Ok(paths)
}
