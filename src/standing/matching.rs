//! Tells when a reported finding is one that is known already, and gives it its id.
//!
//! The reviewer is shown the ids and names the one that it means. Comparing words is only the
//! fallback, and a cautious one: to take a new fault for a dismissed one would let it through.

use std::collections::HashSet;

use super::position::Lines;
use crate::account::{FindingState, Thread};
use crate::base::ids::{self, FindingId};
use crate::record::{Act, Actor};
use crate::verdict::{Author, Finding, NO_REASON};

/// The share of words that two descriptions of the same code need in common to keep an id.
const ALIKE_FOR_ID: f64 = 0.3;
/// The share that they need for a dismissal of one to hold for the other.
const ALIKE_FOR_DISMISSAL: f64 = 0.6;

const FILLER_WORDS: [&str; 24] = [
    "a", "an", "and", "are", "as", "be", "by", "can", "for", "if", "in", "is", "it", "of", "on",
    "or", "so", "that", "the", "this", "to", "when", "will", "with",
];

/// A known finding, carried to the tree that is under review.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub thread: &'a Thread,
    pub lines: Lines,
    /// The review answers a reply to it.
    pub is_replied_to: bool,
}

/// Sorts the findings from the gravest, drops repeats, and gives each its old id or a new one.
///
/// A finding arrives with the id that the reviewer named for it, or with an empty one. `used`
/// holds the ids that a new finding must not get.
pub(crate) fn identify(
    mut reported: Vec<Finding>,
    known: &[Known],
    used: &HashSet<&FindingId>,
) -> Vec<Finding> {
    // Named ids go first, so that a guess from words never takes an id that was named.
    let named: Vec<Option<&Known>> = reported.iter().map(|it| named_in(it, known)).collect();
    let mut taken: HashSet<FindingId> = named.iter().flatten().map(|it| it.id().clone()).collect();
    for (finding, named) in reported.iter_mut().zip(named) {
        let same = named.or_else(|| closest_in(finding, known, &taken));
        if let Some(same) = same {
            keep_place(finding, &same.thread.finding);
        }
        finding.repeated = same.is_some();
        finding.id = match same {
            Some(same) => same.id().clone(),
            None => unused_id(finding, |id| used.contains(id) || taken.contains(id)),
        };
        taken.insert(finding.id.clone());
    }
    // Of two reports of one fault, the one that was recognised is kept.
    reported.sort_by_key(|finding| !finding.repeated);
    let mut distinct = without_repeats(reported);
    distinct.sort_by_key(|finding| finding.severity);
    distinct
}

impl Known<'_> {
    fn id(&self) -> &FindingId {
        &self.thread.finding.id
    }

    /// Who took the finding away for good, if anybody has.
    fn overruled_by(&self) -> Option<&Actor> {
        let word = self.thread.last_word()?;
        if word.act == Act::Reopened {
            None
        } else {
            Some(&word.by)
        }
    }
}

/// A reviewer that repeats a finding by its id need not say again where it is.
fn keep_place(finding: &mut Finding, earlier: &Finding) {
    let names_other_file = finding.file.is_some() && finding.file != earlier.file;
    if finding.quote.is_some() || earlier.quote.is_none() || names_other_file {
        return;
    }
    finding.file.clone_from(&earlier.file);
    finding.quote.clone_from(&earlier.quote);
    finding.tree.clone_from(&earlier.tree);
    finding.line = earlier.line;
    finding.about_removal = earlier.about_removal;
}

/// One finding for each fault that a model reported more than once, at the graver rating.
pub(crate) fn without_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in findings {
        match distinct
            .iter_mut()
            .find(|kept| is_same_report(kept, &finding))
        {
            Some(kept) => {
                kept.severity = kept.severity.min(finding.severity);
                kept.rejects |= finding.rejects;
            }
            None => distinct.push(finding),
        }
    }
    distinct
}

fn is_same_report(a: &Finding, b: &Finding) -> bool {
    if a.author != Author::Model || !is_same_place(a, b) {
        return false;
    }
    let has_same_id = !a.id.is_empty() && a.id == b.id;
    let are_both_known = a.repeated && b.repeated;
    let has_close_words =
        has_same_code(a, b) && likeness(a, b) >= ALIKE_FOR_ID && !name_different_code(a, b);
    has_same_id || (!are_both_known && (has_close_words || has_same_words(a, b)))
}

/// Whether each of two findings on one line names something in it that the other does not.
fn name_different_code(a: &Finding, b: &Finding) -> bool {
    let code = words(a.quote.as_deref().unwrap_or_default());
    let (in_a, in_b) = (
        &words(&a.description) & &code,
        &words(&b.description) & &code,
    );
    !in_a.is_subset(&in_b) && !in_b.is_subset(&in_a)
}

/// The finding whose id the reviewer named, if that can be believed.
fn named_in<'k>(finding: &Finding, known: &'k [Known<'k>]) -> Option<&'k Known<'k>> {
    let same = known.iter().find(|it| *it.id() == finding.id)?;
    let earlier = &same.thread.finding;
    if earlier.author != finding.author {
        return None;
    }
    if finding.author == Author::Scanner {
        return Some(same);
    }
    // Its own line is still there, so the same kind of fault on another line is another finding.
    let is_elsewhere =
        same.lines.are_intact() && finding.quote.is_some() && !is_same_place(earlier, finding);
    if same.overruled_by().is_none() {
        let is_copy = is_elsewhere && has_same_code(earlier, finding);
        return if is_copy { None } else { Some(same) };
    }
    let is_near = earlier.file == finding.file || has_same_code(earlier, finding);
    let is_graver = finding.severity < earlier.severity;
    if is_near && !is_elsewhere && !is_graver && can_outlast_its_tree(earlier, finding) {
        return Some(same);
    }
    None
}

fn closest_in<'k>(
    finding: &Finding,
    known: &'k [Known<'k>],
    taken: &HashSet<FindingId>,
) -> Option<&'k Known<'k>> {
    // A credential's id comes from its value, and a person means each comment anew.
    if finding.author != Author::Model {
        return None;
    }
    let mut candidates = Vec::new();
    for same in known
        .iter()
        .filter(|it| it.thread.finding.author == Author::Model)
    {
        let earlier = &same.thread.finding;
        // Whatever the answer to a reply says about that line, it says of that finding.
        let is_answer =
            same.is_replied_to && earlier.line.is_some() && is_same_place(earlier, finding);
        let is_alike = match same.overruled_by() {
            Some(by) => dismissal_holds(earlier, same.lines, by, finding),
            None => carries_on(earlier, same.lines, finding),
        };
        if is_answer || (is_alike && !taken.contains(same.id())) {
            candidates.push(same);
        }
    }
    candidates.into_iter().min_by_key(|same| {
        let earlier = &same.thread.finding;
        let distance = earlier
            .line
            .unwrap_or(0)
            .abs_diff(finding.line.unwrap_or(0));
        let is_over = same.thread.state() == FindingState::Fixed;
        (
            is_over,
            earlier.description != finding.description,
            !has_same_code(earlier, finding),
            distance,
        )
    })
}

/// Whether a finding is an earlier one that nobody has overruled.
fn carries_on(earlier: &Finding, lines: Lines, finding: &Finding) -> bool {
    if lines.are_intact() && finding.quote.is_some() {
        return is_same_place(earlier, finding) && likeness(earlier, finding) >= ALIKE_FOR_ID;
    }
    match (
        earlier.file == finding.file,
        has_same_code(earlier, finding),
    ) {
        (true, true) => likeness(earlier, finding) >= ALIKE_FOR_ID,
        (false, false) => false,
        _ => has_same_words(earlier, finding),
    }
}

/// Whether a finding makes the same point on the same code as one that `by` has overruled, which
/// has been carried to the same tree.
pub(super) fn dismissal_holds(
    dismissed: &Finding,
    lines: Lines,
    by: &Actor,
    finding: &Finding,
) -> bool {
    let is_graver = finding.severity < dismissed.severity;
    // An agent may not dismiss a critical finding, and so not one that turns out to be either.
    if (is_graver && by.is_agent)
        || dismissed.file != finding.file
        || dismissed.author != finding.author
        || !can_outlast_its_tree(dismissed, finding)
    {
        return false;
    }
    if dismissed.quote.is_none() || finding.quote.is_none() {
        return has_same_words(dismissed, finding);
    }
    let is_same_code = match lines {
        Lines::Same | Lines::Moved => dismissed.line == finding.line,
        Lines::Unknown => has_same_code(dismissed, finding),
        Lines::Edited | Lines::Removed => false,
    };
    let is_close = !is_graver && likeness(dismissed, finding) >= ALIKE_FOR_DISMISSAL;
    is_same_code && (is_close || has_same_words(dismissed, finding))
}

/// To overrule a no-go that gave no reason says nothing about other content.
fn can_outlast_its_tree(dismissed: &Finding, finding: &Finding) -> bool {
    dismissed.description != NO_REASON || dismissed.tree == finding.tree
}

fn is_same_place(a: &Finding, b: &Finding) -> bool {
    a.file == b.file && a.line == b.line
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

fn unused_id(finding: &Finding, is_used: impl Fn(&FindingId) -> bool) -> FindingId {
    if finding.author == Author::Scanner {
        return finding.id.clone();
    }
    let file = finding.file.as_deref().unwrap_or_default();
    let mut salt = 0_u32;
    loop {
        let digest = ids::digest([file, &finding.description, &salt.to_string()]);
        let id = FindingId::new(ids::short(&digest, 6));
        if !is_used(&id) {
            return id;
        }
        salt += 1;
    }
}

#[cfg(test)]
#[path = "matching_tests.rs"]
mod tests;
