//! Tells when a reported finding is one that the ledger already has, and gives it its id.
//!
//! The reviewer is shown the ids and names the one that it means. Comparing words is only the
//! fallback, and a cautious one: to take a new fault for a dismissed one would let it through.

use std::collections::HashSet;

use super::{Ledger, LedgerEntry};
use crate::base::ids::{self, FindingId, TreeId};
use crate::masked::Masked;
use crate::verdict::{Author, Finding, NO_REASON};

/// The share of words that two descriptions of the same code need in common to keep an id.
const ALIKE_FOR_ID: f64 = 0.3;
/// The share that they need for a dismissal of one to hold for the other.
const ALIKE_FOR_DISMISSAL: f64 = 0.6;

const FILLER_WORDS: [&str; 24] = [
    "a", "an", "and", "are", "as", "be", "by", "can", "for", "if", "in", "is", "it", "of", "on",
    "or", "so", "that", "the", "this", "to", "when", "will", "with",
];

/// The change that the findings are about.
#[derive(Clone, Copy)]
pub(crate) struct ChangeOutline<'a> {
    pub base: &'a TreeId,
    pub tree: &'a TreeId,
    /// Each is an old path and a new one.
    pub renames: &'a [(Masked, Masked)],
}

/// Sorts the findings from the gravest, drops repeats, and gives each its old id or a new one.
///
/// A finding arrives with the id that the reviewer named for it, or with an empty one.
pub(crate) fn identify(
    mut findings: Vec<Finding>,
    ledger: &Ledger,
    change: ChangeOutline,
) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.severity);
    let mut findings = without_repeats(findings);
    let mut ids: Vec<Option<FindingId>> = vec![None; findings.len()];
    let mut taken = HashSet::new();

    // Named ids go first, so that a guess from words never takes an id that was named.
    for (finding, id) in findings.iter().zip(&mut ids) {
        if let Some(entry) = named_entry(finding, ledger, change)
            && taken.insert(entry.finding.id.clone())
        {
            *id = Some(entry.finding.id.clone());
        }
    }
    for (finding, id) in findings.iter_mut().zip(ids) {
        let known = id.or_else(|| closest_entry(finding, ledger, change, &taken));
        if let Some(entry) = known.as_ref().and_then(|id| ledger.get(id)) {
            keep_place(finding, &entry.finding);
        }
        finding.repeated = known.is_some();
        finding.id = known.unwrap_or_else(|| unused_id(finding, ledger, &taken));
        taken.insert(finding.id.clone());
    }
    findings
}

/// A reviewer that repeats a finding by its id need not say again where it is.
fn keep_place(finding: &mut Finding, earlier: &Finding) {
    let names_other_file = finding.file.is_some() && finding.file != earlier.file;
    if finding.quote.is_some() || earlier.quote.is_none() || names_other_file {
        return;
    }
    finding.file.clone_from(&earlier.file);
    finding.quote.clone_from(&earlier.quote);
    finding.line = earlier.line;
    finding.copies = earlier.copies;
    finding.about_removal = earlier.about_removal;
}

/// Whether findings from two parts of a split change are one fault that both parts saw.
pub(crate) fn is_same_fault(a: &Finding, b: &Finding) -> bool {
    if a.file != b.file || a.line != b.line {
        return false;
    }
    let same_id = !a.id.is_empty() && a.id == b.id;
    let close_words = has_same_code(a, b) && likeness(a, b) >= ALIKE_FOR_ID;
    same_id || close_words || has_same_words(a, b)
}

fn without_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in findings {
        let repeated = distinct.iter_mut().find(|kept| {
            finding.author == Author::Model
                && (&kept.file, kept.line) == (&finding.file, finding.line)
                && has_same_words(kept, &finding)
        });
        match repeated {
            Some(kept) => kept.rejects |= finding.rejects,
            None => distinct.push(finding),
        }
    }
    distinct
}

/// The entry whose id the reviewer named, if that can be believed.
fn named_entry<'l>(
    finding: &Finding,
    ledger: &'l Ledger,
    change: ChangeOutline,
) -> Option<&'l LedgerEntry> {
    let entry = ledger.get(&finding.id)?;
    let earlier = &entry.finding;
    if earlier.author != finding.author {
        return None;
    }
    if !entry.is_dismissed() || finding.author == Author::Scanner {
        return Some(entry);
    }
    let is_same_place = is_same_file(earlier, finding, change) || has_same_code(earlier, finding);
    let is_graver = finding.severity < earlier.severity;
    if is_same_place && !is_graver && can_outlast_its_tree(entry, change) {
        return Some(entry);
    }
    None
}

fn closest_entry(
    finding: &Finding,
    ledger: &Ledger,
    change: ChangeOutline,
    taken: &HashSet<FindingId>,
) -> Option<FindingId> {
    // A credential's id comes from its value, and a person means each comment anew.
    if finding.author != Author::Model {
        return None;
    }
    let mut candidates = Vec::new();
    for entry in ledger.entries() {
        if entry.finding.author != Author::Model || taken.contains(&entry.finding.id) {
            continue;
        }
        let matches = if entry.is_dismissed() {
            dismissal_holds_for(entry, finding, change)
        } else {
            carries_on(&entry.finding, finding)
        };
        if matches {
            candidates.push(&entry.finding);
        }
    }
    let closest = candidates.into_iter().min_by_key(|earlier| {
        let distance = earlier
            .line
            .unwrap_or(0)
            .abs_diff(finding.line.unwrap_or(0));
        (
            earlier.description != finding.description,
            !has_same_code(earlier, finding),
            distance,
        )
    });
    closest.map(|earlier| earlier.id.clone())
}

/// Only an id and a label depend on this, so it can afford to be generous.
fn carries_on(earlier: &Finding, finding: &Finding) -> bool {
    match (
        earlier.file == finding.file,
        has_same_code(earlier, finding),
    ) {
        (true, true) => likeness(earlier, finding) >= ALIKE_FOR_ID,
        (false, false) => false,
        _ => has_same_words(earlier, finding),
    }
}

fn dismissal_holds_for(entry: &LedgerEntry, finding: &Finding, change: ChangeOutline) -> bool {
    let dismissed = &entry.finding;
    let is_graver = finding.severity < dismissed.severity;
    // An agent may not dismiss a critical finding, and so not one that turns out to be either.
    let is_agents = entry.dismissal().is_some_and(|reason| reason.by.is_agent);
    if !can_outlast_its_tree(entry, change) || (is_graver && is_agents) {
        return false;
    }
    if !is_same_file(dismissed, finding, change) {
        return false;
    }
    if has_same_code(dismissed, finding) {
        // The file has gained a second line like it, and words cannot tell which one is meant.
        if finding.copies > dismissed.copies.max(1) {
            return false;
        }
        let is_close = !is_graver && likeness(dismissed, finding) >= ALIKE_FOR_DISMISSAL;
        return is_close || has_same_words(dismissed, finding);
    }
    // The same words on other code are the same fault while the author is still editing that
    // change. In a later change they can well be a second one.
    let names_other_code = dismissed.quote.is_some() && finding.quote.is_some();
    let is_same_change = entry.seen.base == *change.base;
    has_same_words(dismissed, finding) && (is_same_change || !names_other_code)
}

fn is_same_file(earlier: &Finding, finding: &Finding, change: ChangeOutline) -> bool {
    match (&earlier.file, &finding.file) {
        (Some(old), Some(new)) => {
            old == new || change.renames.contains(&(old.clone(), new.clone()))
        }
        (old, new) => old == new,
    }
}

/// To overrule a no-go that gave no reason says nothing about other content.
fn can_outlast_its_tree(entry: &LedgerEntry, change: ChangeOutline) -> bool {
    entry.finding.description != NO_REASON || entry.seen.tree == *change.tree
}

fn has_same_code(a: &Finding, b: &Finding) -> bool {
    match (&a.quote, &b.quote) {
        (Some(a), Some(b)) => a.trim() == b.trim(),
        _ => false,
    }
}

fn has_same_words(a: &Finding, b: &Finding) -> bool {
    a.description == b.description || likeness(a, b) >= 1.0
}

/// The share of their words that two descriptions have in common, from 0 to 1.
fn likeness(a: &Finding, b: &Finding) -> f64 {
    if a.description == b.description {
        return 1.0;
    }
    let (a, b) = (words(&a.description), words(&b.description));
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

fn words(description: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    for word in description
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
    {
        let letters: Vec<char> = word.chars().collect();
        if letters.len() > 2 && letters.iter().copied().any(is_written_without_spaces) {
            // Where no space ends a word, pairs of neighbouring characters stand in for words.
            words.extend(letters.windows(2).map(String::from_iter));
        } else if !word.is_empty() && !FILLER_WORDS.contains(&word) {
            words.insert(word.to_string());
        }
    }
    words
}

/// Thai and Lao, Khmer, and the scripts of Japanese and Chinese.
fn is_written_without_spaces(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}')
}

fn unused_id(finding: &Finding, ledger: &Ledger, taken: &HashSet<FindingId>) -> FindingId {
    if finding.author == Author::Scanner {
        return finding.id.clone();
    }
    let file = finding.file.as_deref().unwrap_or_default();
    let mut salt = 0_u32;
    loop {
        let digest = ids::digest([file, &finding.description, &salt.to_string()]);
        let id = FindingId::new(ids::short(&digest, 6));
        if !taken.contains(&id) && ledger.get(&id).is_none() {
            return id;
        }
        salt += 1;
    }
}

#[cfg(test)]
#[path = "matching_tests.rs"]
mod tests;
