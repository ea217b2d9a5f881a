//! Shares a change's pieces out among parts, keeping to the last round's parts where it can.

use std::collections::{HashMap, HashSet};

use crate::prompt::split;
use crate::store::state::{Part, Shown};

#[derive(Debug)]
pub struct Assignment {
    /// Places in the list of pieces.
    pub pieces: Vec<usize>,
    /// The last round's part that this one carries on.
    pub earlier: Option<Part>,
    /// It shows just what `earlier` showed.
    pub untouched: bool,
}

/// Every piece lands in exactly one part. `pieces` are in packing order, each with its size.
pub fn assign(pieces: &[(Shown, usize)], earlier: &[Part], budget: usize) -> Vec<Assignment> {
    let shown = || {
        earlier
            .iter()
            .enumerate()
            .flat_map(|(at, part)| part.shown.iter().map(move |shown| (shown, at)))
    };
    let by_digest: HashMap<&str, usize> = shown().map(|(shown, at)| (&*shown.digest, at)).collect();
    let by_path: HashMap<&str, usize> = shown()
        .rev()
        .map(|(shown, at)| (&*shown.path, at))
        .collect();

    let mut groups = vec![Vec::new(); earlier.len()];
    let mut homeless = Vec::new();
    let mut previous: Option<(&str, usize)> = None;
    for (at, (piece, _)) in pieces.iter().enumerate() {
        let beside = previous
            .filter(|(path, _)| piece.path == *path)
            .map(|(_, group)| group);
        let known = by_digest
            .get(&*piece.digest)
            .copied()
            .or(beside)
            .or_else(|| by_path.get(&*piece.path).copied());
        let group = known.or((earlier.len() == 1).then_some(0));
        group
            .map_or(&mut homeless, |group| &mut groups[group])
            .push(at);
        previous = group.map(|group| (&*piece.path, group));
    }

    let size = |at: usize| pieces[at].1;
    let mut assignments = Vec::new();
    for (group, part) in groups
        .into_iter()
        .zip(earlier)
        .filter(|(group, _)| !group.is_empty())
    {
        // Some slack, so that a full part keeps its session when a fix makes it grow.
        if group.iter().copied().map(size).sum::<usize>() > budget + budget / 8 {
            homeless.extend(group);
            continue;
        }
        let digests: HashSet<&str> = part.shown.iter().map(|shown| &*shown.digest).collect();
        let untouched = group.len() == part.shown.len()
            && group
                .iter()
                .all(|&at| digests.contains(&*pieces[at].0.digest));
        assignments.push(Assignment {
            pieces: group,
            earlier: Some(part.clone()),
            untouched,
        });
    }
    homeless.sort_unstable();
    let new = split::pack(&homeless, size, budget).into_iter();
    assignments.extend(new.map(|pieces| Assignment {
        pieces,
        earlier: None,
        untouched: false,
    }));
    assignments
}
