//! Tells whether a review was less strict than the repository asks, so that its note can say so.

use std::collections::BTreeSet;

use super::Review;
use crate::base::error::Result;
use crate::change::Entry;
use crate::config::globs::{Globs, is_of_repository};
use crate::config::{FailOn, Layer, Source};
use crate::masked;
use crate::masked::Masked;
use crate::plan::rules::{GUIDELINES_FILE, folders_of};
use crate::record::{Extent, Record};
use crate::store::log::Log;
use crate::verdict::Finding;

const MAX_NAMED_FILES: usize = 5;

/// Each way in which this run's flags, variables or user's file weakened the review.
pub(crate) fn reasons(review: &Review) -> Result<Vec<Masked>> {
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
    reasons.extend(loosened_threshold(sources, review.rules.settings.fail_on));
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

/// Whether a review passes a change that was rejected before, for a finding that it never heard of
/// or dropped by itself.
pub(super) fn overturned_rejection(record: &Record, log: &Log) -> Option<Masked> {
    let is_ground = |finding: &&Finding| finding.rejects && !finding.inherited;
    if record.verdict.is_none()
        || record.is_by_person()
        || record.findings().iter().any(|it| is_ground(&it))
    {
        return None;
    }
    for earlier in log.reviews_ever_of(&record.change.tree).iter().rev() {
        let is_disputed =
            |finding: &Finding| log.disputes().iter().any(|it| it.finding.id == finding.id);
        let is_answered = earlier.findings().iter().filter(is_ground).all(is_disputed);
        if is_answered
            || earlier.extent == Extent::Partial
            || earlier.change.base != record.change.base
        {
            continue;
        }
        if log.is_forgotten(earlier.time) {
            return Some("this tree was rejected, and then passed after `reset`".into());
        }
        if earlier.settings != record.settings {
            let model = earlier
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
