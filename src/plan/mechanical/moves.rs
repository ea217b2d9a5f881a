//! Finds whole definitions that were removed in one place and added, unchanged, in another.
//!
//! Such a move is summarised only if the same conditions, macros and names hold in both places.

use std::collections::HashMap;
use std::ops::Range;

use super::{Lines, sort_runs};
use crate::diff::{DiffSide, FileDiff, Hunk, Line, Mechanical, MechanicalRun, Move, push_line};
use crate::masked::{Masked, MaskedStr};
use crate::plan::code::{self, Movable};
use crate::secrets;

/// A shorter definition is cheaper to show than to describe.
const SUMMARISED_LINES: usize = 6;

/// A definition that one side of a diff holds whole, and whose name is on a changed line.
pub(crate) struct Candidate {
    definition: Movable,
    path: Masked,
    /// The number of its last line, or of the blank line below that.
    last: u32,
    heading: Masked,
    conditions: Masked,
}

#[derive(Default)]
pub(crate) struct MoveCandidates {
    pub old: Vec<Candidate>,
    pub new: Vec<Candidate>,
}

pub(crate) fn candidates(
    file: &FileDiff,
    side: DiffSide,
    lines: &Lines,
    shown: &[MaskedStr],
) -> Vec<Candidate> {
    let (path, sign) = match side {
        DiffSide::Old => (file.old_path.as_ref().unwrap_or(&file.path), '-'),
        DiffSide::New => (&file.path, '+'),
    };
    // Values are never shown, so their lines could not be checked at the other end.
    if secrets::holds_values(path) || file.count(sign) == 0 {
        return Vec::new();
    }
    // The sign of each line that is in a hunk.
    let mut signs = vec![None; lines.raw.len() + 1];
    for line in file.lines().filter(|it| [sign, ' '].contains(&it.sign)) {
        signs[line.number(side) as usize - 1] = Some(line.sign);
    }
    let is_in_hunk = |range: &Range<usize>| signs[range.clone()].iter().all(Option::is_some);
    let mut candidates = Vec::new();
    for definition in code::movable(path, &lines.raw, &lines.layout, is_in_hunk) {
        if signs[definition.heading] != Some(sign) {
            continue;
        }
        let end = definition.lines.end;
        let has_blank_below = signs[end].is_some() && lines.raw[end].is_empty();
        let conditions = definition.conditions.iter();
        let mut conditions: Vec<Masked> = conditions.map(|&it| shown[it].to_masked()).collect();
        conditions.extend(go_files_like(path));
        candidates.push(Candidate {
            heading: shown[definition.heading].to_masked().on_one_line(),
            definition,
            path: path.clone(),
            last: end as u32 + u32::from(has_blank_below),
            conditions: Masked::join(conditions, "; ").on_one_line(),
        });
    }
    candidates
}

/// In Go, the folder is the package, and an ending such as `_linux.go` decides when a file is built.
fn go_files_like(path: &str) -> Option<Masked> {
    let stem = path.strip_suffix(".go")?;
    let (folder, name) = stem.split_at(stem.rfind('/').map_or(0, |at| at + 1));
    let ending = name.find('_').map_or("", |at| &name[at..]);
    Some(Masked::line(&format!("{folder}*{ending}.go")))
}

pub(crate) fn mark(files: &mut [FileDiff], candidates: &[MoveCandidates]) {
    let mut removed: HashMap<u64, Vec<(usize, &Candidate)>> = HashMap::new();
    for (file, own) in candidates.iter().enumerate().rev() {
        for source in own.old.iter().rev() {
            let same_text = removed.entry(source.definition.text).or_default();
            same_text.push((file, source));
        }
    }
    for (to, own) in candidates.iter().enumerate() {
        for target in &own.new {
            let same_text = removed.get_mut(&target.definition.text);
            let Some((from, source)) = same_text.and_then(Vec::pop) else {
                continue;
            };
            let summarised =
                means_the_same(source, target) && target.definition.lines.len() >= SUMMARISED_LINES;
            let left = source.run(DiffSide::Old, target, summarised);
            files[from].mechanical.push(left);
            let arrived = target.run(DiffSide::New, source, summarised);
            files[to].mechanical.push(arrived);
        }
    }
    for file in files {
        // Runs may not overlap, and the braces of moved functions can pass for re-indented ones.
        let has_moves = file
            .mechanical
            .iter()
            .any(MechanicalRun::is_summarised_move);
        let is_spacing = |run: &MechanicalRun| run.kind == Mechanical::Whitespace;
        if file.mechanical.iter().any(is_spacing) {
            file.mechanical.retain(|run| is_spacing(run) != has_moves);
        }
        sort_runs(file);
        if has_moves {
            file.hunks = file.hunks.iter().map(|it| untangled(file, it)).collect();
        }
    }
}

fn means_the_same(source: &Candidate, target: &Candidate) -> bool {
    let (before, after) = (&source.definition, &target.definition);
    source.path.rsplit('.').next() == target.path.rsplit('.').next()
        && source.conditions == target.conditions
        && before.macros == after.macros
        && (source.path == target.path || before.names == after.names)
}

impl Candidate {
    fn run(&self, side: DiffSide, other_end: &Self, summarised: bool) -> MechanicalRun {
        MechanicalRun {
            side,
            first: self.definition.lines.start as u32 + 1,
            last: self.last,
            kind: Mechanical::Moved(Move {
                path: other_end.path.clone(),
                line: other_end.definition.lines.start as u32 + 1,
                heading: self.heading.clone(),
                here: self.conditions.clone(),
                there: other_end.conditions.clone(),
            }),
            summarised,
        }
    }
}

/// A diff pairs up equal lines of unrelated functions. Where one of the two moved, the line is
/// written as removed and added, so that the summary of one hides no line of the other.
fn untangled(file: &FileDiff, hunk: &Hunk) -> Hunk {
    let (mut body, mut added) = (Masked::default(), Masked::default());
    for line in hunk.lines() {
        if line.sign == ' ' && !has_moved(file, &line) {
            body.push(std::mem::take(&mut added));
            push_line(&mut body, ' ', line.text);
            continue;
        }
        if line.sign != '+' {
            push_line(&mut body, '-', line.text);
        }
        if line.sign != '-' {
            push_line(&mut added, '+', line.text);
        }
    }
    body.push(&added);
    Hunk { body, ..*hunk }
}

/// The blank line below a definition is no part of it.
fn has_moved(file: &FileDiff, line: &Line) -> bool {
    [DiffSide::Old, DiffSide::New].into_iter().any(|side| {
        let number = line.number(side);
        let run = file.run_at(side, number);
        run.is_some_and(|it| it.is_summarised_move() && (number < it.last || !line.text.is_empty()))
    })
}
