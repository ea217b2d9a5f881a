//! Which of a ledger's entries matter to a change, and whether a finding's code is still there.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::Review;
use super::identity::Identity;
use crate::base::error::Result;
use crate::base::ids::{FindingId, TreeId};
use crate::base::text;
use crate::change::{Change, FILE_LIMIT};
use crate::git::Repo;
use crate::git::trees::Renames;
use crate::ledger::{Ledger, LedgerEntry};
use crate::masked::Masked;
use crate::verdict::Author;

/// Code can be gone for a while, in a stash for instance, and its entry waits this long for it.
const GRACE_FOR_GONE_CODE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// The open and dismissed entries that concern a change.
#[derive(Default)]
pub(crate) struct Relevant {
    pub open: Vec<LedgerEntry>,
    pub dismissed: Vec<LedgerEntry>,
    /// Those whose code has been gone for good, which the ledger can drop.
    pub expired: Vec<FindingId>,
}

impl Relevant {
    pub(super) fn to(review: &Review, identity: &Identity, ledger: &Ledger) -> Result<Self> {
        let change = review.change;
        let mut paths = identity.paths.clone();
        paths.extend(review.further_paths.iter().cloned());
        let mut relevant = Self::default();
        for entry in ledger.open().chain(ledger.dismissed()) {
            if !entry.concerns(&paths) || is_outdated(entry, identity) {
                continue;
            }
            if entry.seen.base != identity.base && !is_present_in_change(change, entry)? {
                if Timestamp::now().duration_since(entry.seen.time) > GRACE_FOR_GONE_CODE {
                    relevant.expired.push(entry.finding.id.clone());
                }
            } else if entry.is_open() {
                relevant.open.push(entry.clone());
            } else {
                relevant.dismissed.push(entry.clone());
            }
        }
        Ok(relevant)
    }

    pub(crate) fn open_from(&self, author: Author) -> impl Iterator<Item = &LedgerEntry> {
        self.open
            .iter()
            .filter(move |entry| entry.finding.author == author)
    }

    /// The files with an open finding, which no marker or new name may then hide. A file that a
    /// finding only names, without having been shown it, is not among them.
    pub(crate) fn disputed_files(&self) -> HashSet<&str> {
        let mut files = HashSet::new();
        for entry in &self.open {
            let was_shown = entry.finding.file_was_shown || !entry.finding.outside_change;
            if entry.finding.author != Author::Scanner && was_shown {
                files.extend(entry.finding.file.as_deref());
            }
        }
        files
    }
}

/// What another model or prompt said of this same change no longer counts. What a user said does.
fn is_outdated(entry: &LedgerEntry, identity: &Identity) -> bool {
    entry.is_open()
        && entry.finding.author == Author::Model
        && entry.seen.base == identity.base
        && entry.seen.settings != identity.settings
}

fn is_present_in_change(change: &Change, entry: &LedgerEntry) -> Result<bool> {
    match change.repo {
        Some(repo) if !change.is_overlay() => {
            Ok(is_present(repo, entry, &change.base)? || is_present(repo, entry, &change.tree)?)
        }
        _ => Ok(true),
    }
}

/// Whether `tree` has the code that a finding is about. In doubt it has, so that nothing open is
/// overlooked.
pub(crate) fn is_present(repo: &Repo, entry: &LedgerEntry, tree: &TreeId) -> Result<bool> {
    if entry.seen.tree == *tree {
        return Ok(true);
    }
    if is_change_absent(repo, entry, tree)? {
        return Ok(false);
    }
    let finding = &entry.finding;
    let code = finding
        .quote
        .as_deref()
        .map(searchable_code)
        .unwrap_or_default();
    if code.is_empty() || finding.about_removal || finding.old_side {
        return Ok(true);
    }
    for path in entry.paths() {
        if may_hold(repo, tree, path, &code) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The name that a finding's file has in `tree`, if it was renamed without a review seeing that, as
/// by a merge.
pub(crate) fn new_name(repo: &Repo, entry: &LedgerEntry, tree: &TreeId) -> Result<Option<Masked>> {
    let Some(file) = &entry.finding.file else {
        return Ok(None);
    };
    if entry.seen.tree == *tree || repo.entry(tree, file)?.is_some() {
        return Ok(None);
    }
    // git may have pruned the tree in which the finding was seen.
    let differences = repo
        .compare(&entry.seen.tree, tree, Renames::Find)
        .unwrap_or_default();
    for difference in differences {
        if let (Some(old), Some(new)) = difference
            && *file == Masked::line(&old.path)
        {
            return Ok(Some(Masked::line(&new.path)));
        }
    }
    Ok(None)
}

/// Whether the files that a finding is about are as they were before the change that raised it.
fn is_change_absent(repo: &Repo, entry: &LedgerEntry, tree: &TreeId) -> Result<bool> {
    // A review that only repeated a finding may have had the faulty code in its base already.
    if entry.seen.paths.is_empty() || entry.inherited {
        return Ok(false);
    }
    for path in &entry.seen.paths {
        if is_respelled(path) || !is_same_file(repo, path, &entry.seen.base, tree)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn is_same_file(repo: &Repo, path: &str, one: &TreeId, other: &TreeId) -> Result<bool> {
    Ok(repo.resolve(&format!("{one}:{path}"))? == repo.resolve(&format!("{other}:{path}"))?)
}

fn may_hold(repo: &Repo, tree: &TreeId, path: &Masked, code: &str) -> bool {
    match repo.file(tree, path, FILE_LIMIT) {
        Ok(Some(bytes)) => without_spaces(&text::decode(&bytes).text).contains(code),
        Ok(None) => is_respelled(path),
        Err(_) => true,
    }
}

/// A name that was masked or escaped is no longer the one that git knows the file by.
fn is_respelled(path: &str) -> bool {
    path.contains(['\\', char::REPLACEMENT_CHARACTER]) || path.contains("[masked")
}

/// The longest stretch of a quote that stands in the file as it is. A quote can have marks for
/// masked values, escapes for control characters, and an ellipsis where it was cut.
fn searchable_code(quote: &str) -> String {
    let mut longest = String::new();
    for line in quote.lines() {
        let literal = line.split("[masked").next().unwrap_or_default();
        let literal = literal
            .split(['\\', '…', char::REPLACEMENT_CHARACTER])
            .next();
        let code = without_spaces(literal.unwrap_or_default());
        if code.len() > longest.len() {
            longest = code;
        }
    }
    longest
}

/// So that reformatting does not make code look gone.
fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
