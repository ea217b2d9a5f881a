//! What changed in a part since its last round, for a session that still holds that round.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::parts::{CutChange, PartAssignment};
use crate::base::error::Result;
use crate::change::{Change, Entry};
use crate::git::trees::Renames;
use crate::masked::Masked;
use crate::plan::{self, Plan};
use crate::prompt::{Body, pieces};
use crate::store::state::{Part, ShownPiece};

/// `None` if only the whole diff can say what changed.
pub(crate) fn since(
    earlier: &Part,
    change: &Change,
    plan: &Plan,
    cut: &CutChange,
    assignment: &PartAssignment,
) -> Result<Option<Body>> {
    let now: HashSet<&str> = assignment
        .pieces
        .iter()
        .map(|&piece| cut.shown[piece].digest.as_str())
        .collect();
    let outdated: Vec<&ShownPiece> = earlier
        .shown
        .iter()
        .filter(|shown| !now.contains(shown.digest.as_str()))
        .collect();
    let has_same_footing =
        earlier.base == change.base && earlier.amends.as_ref() == change.amends();
    if !has_same_footing || !has_distinct_names(plan) || outdated.iter().any(|shown| !shown.whole) {
        return Ok(None);
    }
    let Some(edits) = edits_since(earlier, change) else {
        return Ok(None);
    };

    let held: HashSet<&str> = earlier
        .shown
        .iter()
        .map(|shown| shown.digest.as_str())
        .collect();
    let mut dropped = BTreeMap::new();
    for shown in outdated {
        dropped.insert(&shown.path, &shown.old_path);
    }
    let mut diff = Masked::default();
    for &index in &assignment.pieces {
        let (shown, piece) = (&cut.shown[index], &cut.pieces[index]);
        if held.contains(shown.digest.as_str()) {
            continue;
        }
        // Under another old name, its diff starts from other content.
        let was_shown = dropped.remove(&shown.path) == Some(&shown.old_path);
        match edits.get(plan.entries[piece.file].path()) {
            Some(edit) if was_shown && shown.whole => {
                let file = plan::diff(change, edit)?;
                diff.push(pieces::render(&file, Some("against your last round")));
            }
            _ => diff.push(&piece.text),
        }
    }
    let dropped = dropped.into_keys().cloned().collect();
    Ok(Some(Body::Delta { diff, dropped }))
}

/// Names that are not UTF-8 can read alike, and a delta finds its files by name.
fn has_distinct_names(plan: &Plan) -> bool {
    let names: HashSet<&str> = plan.files.iter().map(|file| file.path.as_str()).collect();
    names.len() == plan.files.len()
}

/// The files that differ from the earlier round's tree, by path. `None` if git does not have that
/// tree: it may have been pruned, and a patch never had one.
fn edits_since(earlier: &Part, change: &Change) -> Option<HashMap<String, Entry>> {
    if change.is_overlay() {
        return None;
    }
    let differences = change
        .repo?
        .compare(&earlier.tree, &change.tree, Renames::Ignore)
        .ok()?;
    let mut edits = HashMap::new();
    for difference in differences {
        let entry = Entry::from(difference);
        edits.insert(entry.path().to_string(), entry);
    }
    Some(edits)
}
