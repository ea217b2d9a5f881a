//! Tells whether a review was less strict than the repository asks, so that its note can say so.

use std::collections::BTreeSet;

use super::Review;
use super::prepare::Prepared;
use crate::base::error::Result;
use crate::change::Entry;
use crate::config::globs::{Globs, is_of_repository};
use crate::config::{FailOn, Layer, Source};
use crate::masked;
use crate::masked::Masked;
use crate::plan::rules::{GUIDELINES_FILE, folders_of};
use crate::record::{Judgement, Record, ReviewStatus};

const MAX_NAMED_FILES: usize = 5;

/// Each way in which this run's flags, variables or user's file weakened the review.
pub(crate) fn reasons(
    review: &Review,
    prepared: &Prepared,
    judgement: &Judgement,
) -> Result<Vec<Masked>> {
    let sources = &review.rules.settings.sources;
    let mut reasons = Vec::new();
    if let Some(source) = users_source(sources, sets_prompt) {
        reasons.push(masked!("the prompt was replaced by {}", describe(source)));
    }
    if let Some(source) = users_source(sources, |layer| layer.no_review_guidelines.is_some())
        && !review.rules.settings.guidelines
        && has_guidelines(review)?
    {
        reasons.push(masked!(
            "the guidelines were dropped by {}",
            describe(source)
        ));
    }
    reasons.extend(excluded_by_user(review)?);
    reasons.extend(loosened_threshold(sources, review.policy.fail_on));
    if judgement.status == ReviewStatus::Approved && !judgement.by_person {
        reasons.extend(overturned_rejection(review, prepared, judgement));
    }
    Ok(reasons)
}

fn sets_prompt(layer: &Layer) -> bool {
    layer.system_prompt.is_some() || layer.system_prompt_file.is_some()
}

/// The source whose value of a setting wins, unless that is the repository's own file.
fn users_source(sources: &[Source], sets_it: impl Fn(&Layer) -> bool) -> Option<&Source> {
    let winner = sources.iter().find(|source| sets_it(&source.layer))?;
    if is_of_repository(winner) {
        None
    } else {
        Some(winner)
    }
}

fn repository_sources(sources: &[Source]) -> Vec<Source> {
    sources
        .iter()
        .filter(|source| is_of_repository(source))
        .cloned()
        .collect()
}

/// A note is shared, so it does not give the path of the user's own file.
fn describe(source: &Source) -> &'static str {
    match source.name.as_str() {
        "flag" => "a flag",
        "variable" => "a variable",
        _ => "the user's settings",
    }
}

/// Whether the repository has guidelines for the changed files, and wants them sent.
fn has_guidelines(review: &Review) -> Result<bool> {
    let Some(repo) = review.change.repo else {
        return Ok(false);
    };
    let own = repository_sources(&review.rules.settings.sources);
    if own
        .iter()
        .any(|source| source.layer.no_review_guidelines == Some(true))
    {
        return Ok(false);
    }
    if own.iter().any(|source| !source.layer.guidelines.is_empty()) {
        return Ok(true);
    }
    let paths = review.change.entries.iter().map(Entry::path);
    for folder in paths.flat_map(folders_of).collect::<BTreeSet<_>>() {
        if repo
            .resolve(&format!("{}:{folder}{GUIDELINES_FILE}", review.change.onto))?
            .is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn excluded_by_user(review: &Review) -> Result<Option<Masked>> {
    let settings = &review.rules.settings;
    let has_own_patterns = settings
        .sources
        .iter()
        .any(|source| !is_of_repository(source) && !source.layer.exclude.is_empty());
    if !has_own_patterns {
        return Ok(None);
    }
    let repositorys = Globs::new(&repository_sources(&settings.sources))?;
    let mut files = Vec::new();
    for path in review.change.entries.iter().map(Entry::path) {
        if settings.globs.excludes(path) && !repositorys.excludes(path) {
            files.push(Masked::line(path));
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    let mut named = Masked::join(files.iter().take(MAX_NAMED_FILES), ", ");
    if files.len() > MAX_NAMED_FILES {
        named.push(masked!(" and {} more", files.len() - MAX_NAMED_FILES));
    }
    Ok(Some(masked!(
        "changed files were excluded by the user: {}",
        named
    )))
}

fn loosened_threshold(sources: &[Source], used: Option<FailOn>) -> Option<Masked> {
    let own = repository_sources(sources)
        .iter()
        .find_map(|source| source.layer.fail_on)?;
    let used = used?;
    if strictness(used) >= strictness(own) {
        return None;
    }
    Some(Masked::line(&format!(
        "the repository's fail-on was loosened from {own} to {used}"
    )))
}

fn strictness(threshold: FailOn) -> u8 {
    match threshold {
        FailOn::Never => 0,
        FailOn::Critical => 1,
        FailOn::Major => 2,
        FailOn::Minor => 3,
    }
}

/// Whether this same change was rejected before, for a finding that nobody fixed or dismissed.
fn overturned_rejection(
    review: &Review,
    prepared: &Prepared,
    judgement: &Judgement,
) -> Option<Masked> {
    for saved in &prepared.records {
        let rejection = &saved.record;
        if rejection.change.base != review.change.base || !is_reviewers_rejection(rejection) {
            continue;
        }
        let was_answered = rejection.judgement.blocking().all(|finding| {
            judgement.entry(&finding.id).is_some() || prepared.ledger.is_dismissed(&finding.id)
        });
        if was_answered {
            continue;
        }
        if rejection.provenance.key.is_none() {
            return Some("this tree was rejected, and then passed after `reset`".into());
        }
        if rejection.provenance.settings != prepared.identity.settings {
            let model = rejection
                .effort
                .model
                .clone()
                .unwrap_or_else(|| "a person".into());
            return Some(masked!(
                "this tree was rejected by {}, and then passed by another model or other settings",
                model
            ));
        }
    }
    None
}

/// A block for a credential, a round with a part missing and a summary of steps have no key either,
/// but not because `reset` took it.
fn is_reviewers_rejection(record: &Record) -> bool {
    record.status() == ReviewStatus::Rejected
        && (record.effort.model.is_some() || record.judgement.by_person)
        && record.gaps.failure.is_none()
        && record.provenance.combined_from == 0
}
