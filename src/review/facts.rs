//! Gathers what the pure stage, `apply`, needs to know of a change.

use jiff::Timestamp;

use super::Review;
use super::apply::ChangeFacts;
use super::prepare::Prepared;
use crate::change::ChangeSource;
use crate::diff::FileDiff;
use crate::masked::Masked;
use crate::verdict::Finding;

pub(crate) fn of(review: &Review, prepared: &Prepared) -> ChangeFacts {
    let change = review.change;
    let mut renames = Vec::new();
    for entry in &change.entries {
        if let (Some(old), Some(new)) = (&entry.old, &entry.new)
            && old.path != new.path
        {
            renames.push((Masked::line(&old.path), Masked::line(&new.path)));
        }
    }
    let mut touched = Vec::new();
    for entry in &prepared.relevant.open {
        if is_touched(&entry.finding, &prepared.plan.files) {
            touched.push(entry.finding.id.clone());
        }
    }
    ChangeFacts {
        base: prepared.identity.base.clone(),
        tree: change.tree.clone(),
        paths: prepared.identity.sorted_paths(),
        unread: prepared
            .plan
            .unreviewed
            .iter()
            .map(|file| file.file.clone())
            .collect(),
        renames,
        is_committed: change.source == ChangeSource::Commits,
        touched,
        expired: prepared.relevant.expired.clone(),
        settings: prepared.identity.settings.clone(),
        // Stored times have microseconds, and a record must read back as it was written.
        time: Timestamp::from_microsecond(Timestamp::now().as_microsecond()).unwrap_or_default(),
    }
}

/// Whether the diff adds or removes the code that a finding quotes. A finding that quotes none is
/// about its files as a whole.
fn is_touched(finding: &Finding, files: &[FileDiff]) -> bool {
    let Some(code) = finding
        .quote
        .as_deref()
        .and_then(|quote| quote.lines().next())
    else {
        return true;
    };
    let code = code.trim().trim_end_matches('…');
    for file in files {
        let is_its_file =
            finding.file.as_ref() == Some(&file.path) || finding.file == file.old_path;
        if is_its_file
            && file
                .lines()
                .any(|line| line.sign != ' ' && line.text.contains(code))
        {
            return true;
        }
    }
    false
}
