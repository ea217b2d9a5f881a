//! Shares a change's pieces and its open findings out among parts. It keeps to the last round's
//! parts where it can, so that they can go on in their sessions.

use std::collections::{HashMap, HashSet};

use crate::prompt::pieces::Piece;
use crate::prompt::split;
use crate::store::state::{Part, ShownPiece};
use crate::verdict::Finding;

/// A change cut into pieces that each fit in a part.
pub(super) struct CutChange {
    pub pieces: Vec<Piece>,
    /// What each of `pieces` is remembered as.
    pub shown: Vec<ShownPiece>,
}

#[derive(Debug)]
pub(crate) struct PartAssignment {
    /// Places in the list of pieces.
    pub pieces: Vec<usize>,
    /// The last round's part that this one carries on.
    pub earlier: Option<Part>,
    /// It shows just what `earlier` showed.
    pub untouched: bool,
}

/// Every piece lands in exactly one part. `pieces` are in packing order, and have these `sizes`.
pub(crate) fn assign(
    pieces: &[ShownPiece],
    sizes: &[usize],
    earlier: &[Part],
    budget: usize,
) -> Vec<PartAssignment> {
    let (groups, mut unplaced) = group_by_earlier_part(pieces, earlier);
    let mut assignments = Vec::new();
    for (mut group, part) in groups.into_iter().zip(earlier) {
        if group.is_empty() {
            continue;
        }
        let held: HashSet<&String> = part.shown.iter().map(|shown| &shown.digest).collect();
        // There is some slack, so that a full part keeps its session when a fix makes it grow.
        let size: usize = group.iter().map(|&piece| sizes[piece]).sum();
        if size > budget + budget / 8 {
            // What the part held can still stand, if all of it is there and still fits.
            let (kept, added): (Vec<usize>, Vec<usize>) = group
                .iter()
                .partition(|&&piece| held.contains(&pieces[piece].digest));
            let kept_size: usize = kept.iter().map(|&piece| sizes[piece]).sum();
            if kept.len() < part.shown.len() || kept_size > budget + budget / 8 {
                unplaced.extend(group);
                continue;
            }
            unplaced.extend(added);
            group = kept;
        }
        let untouched = group.len() == part.shown.len()
            && group
                .iter()
                .all(|&piece| held.contains(&pieces[piece].digest));
        assignments.push(PartAssignment {
            pieces: group,
            earlier: Some(part.clone()),
            untouched,
        });
    }
    unplaced.sort_unstable();
    for pieces in split::pack(&unplaced, |piece| sizes[piece], budget) {
        assignments.push(PartAssignment {
            pieces,
            earlier: None,
            untouched: false,
        });
    }
    assignments
}

/// The pieces that belong with each earlier part, and those that belong with none.
fn group_by_earlier_part(pieces: &[ShownPiece], earlier: &[Part]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut part_by_digest = HashMap::new();
    let mut part_by_path = HashMap::new();
    for (index, part) in earlier.iter().enumerate() {
        for shown in &part.shown {
            part_by_digest.insert(&shown.digest, index);
            part_by_path.entry(&shown.path).or_insert(index);
        }
    }
    let mut groups = vec![Vec::new(); earlier.len()];
    let mut unplaced = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let mut part = part_by_digest
            .get(&piece.digest)
            .or(part_by_path.get(&piece.path))
            .copied();
        if earlier.len() == 1 {
            part = Some(0);
        }
        let Some(part) = part else {
            unplaced.push(index);
            continue;
        };
        groups[part].push(index);
        // An edited piece of a large file then stays beside the piece before it.
        part_by_path.insert(&piece.path, part);
    }
    (groups, unplaced)
}

/// The parts that are asked about an open finding: those that show its code, or else its file, and
/// those that reported it. If there is none, the first part is asked.
pub(super) fn concerned_by(
    finding: &Finding,
    cut: &CutChange,
    assignments: &[PartAssignment],
) -> Vec<usize> {
    let code = finding
        .quote
        .as_deref()
        .and_then(|quote| quote.lines().next())
        .map(str::trim);
    let (mut with_file, mut with_code, mut reporters) = (Vec::new(), Vec::new(), Vec::new());
    for (index, assignment) in assignments.iter().enumerate() {
        for &piece in &assignment.pieces {
            if finding.file.as_ref() != Some(&cut.shown[piece].path) {
                continue;
            }
            with_file.push(index);
            if code.is_some_and(|code| cut.pieces[piece].text.contains(code)) {
                with_code.push(index);
            }
        }
        if assignment
            .earlier
            .as_ref()
            .is_some_and(|earlier| reported(earlier, finding))
        {
            reporters.push(index);
        }
    }
    let mut parts = if with_code.is_empty() {
        with_file
    } else {
        with_code
    };
    parts.extend(reporters);
    parts.sort_unstable();
    parts.dedup();
    if parts.is_empty() && !assignments.is_empty() {
        parts.push(0);
    }
    parts
}

/// Whether a part's verdict has this finding. A part's own findings have no ids yet.
pub(super) fn reported(part: &Part, finding: &Finding) -> bool {
    let findings = &part.verdict.findings;
    findings
        .iter()
        .any(|own| own.description == finding.description && own.file == finding.file)
}
