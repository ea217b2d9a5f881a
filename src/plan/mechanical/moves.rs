//! Finds code that was removed in one place and added, unchanged, in another.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use super::Lines;
use crate::diff::{Definition, DiffSide, FileDiff, Mechanical, MechanicalRun, Surroundings};
use crate::plan::code;
use crate::secrets;

/// A move needs this many changed lines that hold more than punctuation.
const MOVE_LINES: usize = 3;
/// A shorter move is cheaper to show than to describe.
const SUMMARISED_LINES: usize = 6;
/// Statements mean something else in another place, so up to this many are shown at both ends.
const SHOWN_STATEMENTS: usize = 40;
/// How many places with the same first lines are tried. It keeps the work linear.
const TRIES: usize = 8;
/// How decorators, attributes and conditions of compilation start. One that takes several lines
/// ends with a line that starts with a bracket.
const ATTRIBUTE_STARTS: [&str; 8] = ["@", "#[", "[", "#if", "#el", "template", "//go:", ")"];
/// How many lines above a definition its attribute can stand, with blank lines between.
const ATTRIBUTE_REACH: usize = 3;

/// The key is random, so that nobody can write two lines that have the same fingerprint.
static FINGERPRINTS: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// A line of a hunk.
struct Candidate {
    number: u32,
    /// Equal for lines that mean the same. It is taken before masking.
    fingerprint: u64,
    is_changed: bool,
    has_words: bool,
}

/// The lines of a file's hunks that could be part of a move. Unchanged lines count too, since a
/// diff often pairs up the braces and blank lines of unrelated functions.
#[derive(Default)]
pub(crate) struct MoveCandidates {
    old: Vec<Candidate>,
    new: Vec<Candidate>,
    old_surroundings: Surroundings,
}

impl MoveCandidates {
    pub(crate) fn new(
        file: &FileDiff,
        old: &Lines,
        new: &Lines,
        old_surroundings: Surroundings,
    ) -> Self {
        let mut candidates = Self {
            old_surroundings,
            ..Self::default()
        };
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        // Their values are never shown, so their lines could not be checked at the other end.
        if secrets::holds_values(old_path) || secrets::holds_values(&file.path) {
            return candidates;
        }
        let (old_language, language) = (code::language_of(old_path), code::language_of(&file.path));
        for line in file.lines() {
            let is_changed = line.sign != ' ';
            if line.sign != '+' && file.run_at(DiffSide::Old, line.old_number).is_none() {
                let candidate = Candidate::new(old, old_language, line.old_number, is_changed);
                candidates.old.push(candidate);
            }
            if line.sign != '-' && file.run_at(DiffSide::New, line.new_number).is_none() {
                let candidate = Candidate::new(new, language, line.new_number, is_changed);
                candidates.new.push(candidate);
            }
        }
        candidates
    }
}

impl Candidate {
    fn new(lines: &Lines, language: &str, number: u32, is_changed: bool) -> Self {
        let index = number as usize - 1;
        let essence = lines.layout.essence(index, lines.raw[index]);
        // The same text is new code in another language, or once it leaves a comment or a string.
        // So is a definition that leaves its decorator behind, or comes under another.
        let region = lines.layout.region(index);
        let meaning = (language, region, attribute_above(lines, index), essence);
        Self {
            number,
            fingerprint: FINGERPRINTS.hash_one(meaning),
            is_changed,
            has_words: essence.iter().any(u8::is_ascii_alphanumeric),
        }
    }
}

/// The line above, if it changes what this one means.
fn attribute_above<'a>(lines: &Lines<'a>, index: usize) -> Option<&'a [u8]> {
    let nearest = lines.raw[..index].iter().rev().take(ATTRIBUTE_REACH);
    let above = nearest
        .map(|line| line.trim_ascii())
        .find(|line| !line.is_empty())?;
    let mut starts = ATTRIBUTE_STARTS.iter();
    if starts.any(|start| above.starts_with(start.as_bytes())) {
        return Some(above);
    }
    None
}

/// Equally long stretches of two lists of candidates.
struct Match {
    source_file: usize,
    source: Range<usize>,
    target: Range<usize>,
}

pub(crate) fn mark(files: &mut [FileDiff], candidates: &[MoveCandidates]) {
    let mut sources = Sources::new(candidates);
    for (target_file, own) in candidates.iter().enumerate() {
        // Lines before `floor` have been matched already, or tried.
        let (mut at, mut floor) = (0, 0);
        while at < own.new.len() {
            let Some(found) = sources.longest_match(&own.new, at, floor) else {
                at += 1;
                continue;
            };
            at = found.target.end;
            floor = at;
            let source = &candidates[found.source_file].old[found.source.clone()];
            let target = &own.new[found.target.clone()];
            if is_substantial(source) && is_substantial(target) {
                sources.taken[found.source_file][found.source.clone()].fill(true);
                record(files, candidates, target_file, &found);
            }
        }
    }
}

/// The removed lines of all files.
struct Sources<'a> {
    candidates: &'a [MoveCandidates],
    /// By the fingerprints of a few lines in a row: the file, and the place of the first line.
    /// The earliest place comes last.
    starts: HashMap<[u64; MOVE_LINES], Vec<(usize, usize)>>,
    taken: Vec<Vec<bool>>,
}

impl<'a> Sources<'a> {
    fn new(candidates: &'a [MoveCandidates]) -> Self {
        let mut starts: HashMap<_, Vec<_>> = HashMap::new();
        for (file, own) in candidates.iter().enumerate().rev() {
            for at in (0..own.old.len()).rev() {
                if let Some(key) = start_key(&own.old, at) {
                    starts.entry(key).or_default().push((file, at));
                }
            }
        }
        let taken = candidates.iter().map(|own| vec![false; own.old.len()]);
        Self {
            candidates,
            starts,
            taken: taken.collect(),
        }
    }

    fn longest_match(&mut self, target: &[Candidate], at: usize, floor: usize) -> Option<Match> {
        let key = start_key(target, at)?;
        let places = self.starts.get_mut(&key)?;
        while places
            .last()
            .is_some_and(|&(file, at)| self.taken[file][at])
        {
            places.pop();
        }
        let mut longest: Option<Match> = None;
        for &(file, start) in self.starts[&key].iter().rev().take(TRIES) {
            if self.taken[file][start] {
                continue;
            }
            let found = self.grow(file, start, &target[floor..], at - floor);
            if longest
                .as_ref()
                .is_none_or(|it| found.target.len() > it.target.len())
            {
                longest = Some(found);
            }
        }
        let mut longest = longest?;
        longest.target = longest.target.start + floor..longest.target.end + floor;
        Some(longest)
    }

    /// Grows a match of one line in both directions, so that it ends on lines that changed.
    fn grow(&self, file: usize, start: usize, target: &[Candidate], at: usize) -> Match {
        let (source, taken) = (&self.candidates[file].old, &self.taken[file]);
        let mut reach = [0, 0];
        for (direction, reach) in [-1, 1].into_iter().zip(&mut reach) {
            for distance in 1.. {
                let offset = direction * distance;
                let (Some(old), Some(new)) = (
                    neighbour(source, start, offset),
                    neighbour(target, at, offset),
                ) else {
                    break;
                };
                if old.fingerprint != new.fingerprint || taken[start.wrapping_add_signed(offset)] {
                    break;
                }
                if old.is_changed || new.is_changed {
                    *reach = distance as usize;
                }
            }
        }
        let [above, below] = reach;
        Match {
            source_file: file,
            source: start - above..start + below + 1,
            target: at - above..at + below + 1,
        }
    }
}

/// The line `offset` lines from the one at `at`, if it is a candidate and so are those between.
fn neighbour(lines: &[Candidate], at: usize, offset: isize) -> Option<&Candidate> {
    let line = lines.get(at.checked_add_signed(offset)?)?;
    if line.number.abs_diff(lines[at].number) as usize != offset.unsigned_abs() {
        return None;
    }
    Some(line)
}

fn start_key(lines: &[Candidate], at: usize) -> Option<[u64; MOVE_LINES]> {
    if !lines[at].is_changed || !lines[at].has_words {
        return None;
    }
    let first_lines = lines[at..].first_chunk::<MOVE_LINES>()?;
    Some(first_lines.each_ref().map(|line| line.fingerprint))
}

fn is_substantial(lines: &[Candidate]) -> bool {
    let telling = lines.iter().filter(|it| it.is_changed && it.has_words);
    telling.count() >= MOVE_LINES
}

fn record(files: &mut [FileDiff], all: &[MoveCandidates], target_file: usize, found: &Match) {
    let source = &all[found.source_file].old[found.source.start];
    let target = &all[target_file].new[found.target.start];
    let (from, to) = (&files[found.source_file], &files[target_file]);
    let length = found.target.len();
    let left = function_around(&all[found.source_file].old_surroundings, source);
    let entered = function_around(&to.surroundings, target);
    let moves_statements = match (left, entered) {
        (None, None) => false,
        // The lines came along with their function.
        (Some(left), Some(entered)) if left.name == entered.name => {
            !is_added(&all[target_file], entered.first)
        }
        _ => true,
    };
    let summarised = length >= SUMMARISED_LINES && (length > SHOWN_STATEMENTS || !moves_statements);
    let from_path = from.old_path.as_ref().unwrap_or(&from.path).clone();
    let to_path = to.path.clone();
    let ends = [
        (found.source_file, DiffSide::Old, source, to_path, target),
        (target_file, DiffSide::New, target, from_path, source),
    ];
    for (file, side, start, path, other_end) in ends {
        files[file].mechanical.push(MechanicalRun {
            side,
            first: start.number,
            last: start.number + length as u32 - 1,
            kind: Mechanical::Moved {
                path,
                line: other_end.number,
            },
            summarised,
        });
    }
}

/// The function in whose body a line lies.
fn function_around<'s>(surroundings: &'s Surroundings, line: &Candidate) -> Option<&'s Definition> {
    let definition = surroundings.enclosing(line.number);
    definition.filter(|it| it.is_function && it.first < line.number)
}

fn is_added(candidates: &MoveCandidates, number: u32) -> bool {
    let place = candidates.new.binary_search_by_key(&number, |it| it.number);
    place.is_ok_and(|at| candidates.new[at].is_changed)
}
