//! Chooses which lines of a file's diff a model is shown.

use std::collections::HashSet;

use super::summaries;
use crate::diff::{CONTEXT_LINES, Definition, DiffSide, FileDiff, FileStatus, Line, Mechanical};
use crate::masked::Masked;

/// Where a heading names the function, less context is needed to tell where a change is.
const FUNCTION_CONTEXT_LINES: u32 = 2;
/// A gap of up to this many bytes inside a changed function is shown rather than skipped.
const SMALL_GAP_BYTES: usize = 180;
/// The same for the rest of the function above its first change, or below its last.
const SMALL_REST_BYTES: usize = 60;
/// Lines that were indented between two changes are likely to be in a new block.
const INDENTED_GAP_BYTES: usize = 1500;

/// A line that could be shown.
pub(crate) struct Slot<'a> {
    pub line: Line<'a>,
    pub role: Role,
    /// A summary that stands before it.
    pub summary: Option<Masked>,
    pub is_shown: bool,
    /// The line above it in the file is not among the slots.
    pub follows_gap: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is shown, with the lines around it.
    Change,
    /// It is shown near a change. A line that was only indented counts as unchanged.
    Context,
    Hidden,
}

impl Slot<'_> {
    pub(crate) fn has_row(&self) -> bool {
        self.is_shown || self.summary.is_some()
    }
}

pub(crate) fn select(file: &FileDiff) -> Vec<Slot<'_>> {
    let mut slots = slots(file);
    show_context(file, &mut slots);
    close_small_gaps(file, &mut slots);
    slots
}

/// The lines of the hunks and the known lines around them, in order.
fn known_lines(file: &FileDiff) -> Vec<Line<'_>> {
    let mut nearby = file.surroundings.lines.iter().peekable();
    let mut lines = Vec::new();
    for line in file.lines() {
        while let Some(&(&number, text)) = nearby.peek()
            && number <= line.new_number
        {
            if number < line.new_number && lines.last().is_none_or(|it| ends_before(it, number)) {
                lines.push(unchanged(number, text));
            }
            nearby.next();
        }
        lines.push(line);
    }
    for (&number, text) in nearby {
        lines.push(unchanged(number, text));
    }

    lines
}

fn slots(file: &FileDiff) -> Vec<Slot<'_>> {
    let mut slots: Vec<Slot> = Vec::new();
    let mut summarised = HashSet::new();
    for line in known_lines(file) {
        let above = slots.last().map(|slot| &slot.line);
        let follows_gap = above.is_some_and(|above| next_number(above) != line.new_number);
        slots.push(slot(file, line, follows_gap, &mut summarised));
    }
    slots
}

fn next_number(line: &Line) -> u32 {
    line.new_number + u32::from(line.sign != '-')
}

fn ends_before(line: &Line, number: u32) -> bool {
    next_number(line) <= number
}

fn unchanged(number: u32, text: &Masked) -> Line<'_> {
    Line {
        sign: ' ',
        old_number: 0,
        new_number: number,
        text: text.as_slice(),
    }
}

/// `summarised` holds the starts of the runs whose summaries have been placed.
fn slot<'a>(
    file: &FileDiff,
    line: Line<'a>,
    follows_gap: bool,
    summarised: &mut HashSet<(DiffSide, u32)>,
) -> Slot<'a> {
    let mut slot = Slot {
        line,
        role: Role::Context,
        summary: None,
        is_shown: false,
        follows_gap,
    };
    if let Some(run) = file.run_of(&line)
        && line.sign != ' '
        && summarised.insert((run.side, run.first))
    {
        slot.summary = summaries::of_run(file, run, line.text);
    }
    match (file.summary_of(&line).map(|run| &run.kind), line.sign) {
        (None, ' ') => slot.is_shown = file.is_excerpt,
        (None, _) => (slot.role, slot.is_shown) = (Role::Change, true),
        (Some(Mechanical::Whitespace), '+') => slot.line.sign = ' ',
        (Some(_), _) => slot.role = Role::Hidden,
    }
    slot
}

/// Shows a few unchanged lines on both sides of each change.
fn show_context(file: &FileDiff, slots: &mut [Slot]) {
    let mut reach = Reach::default();
    for slot in slots.iter_mut() {
        if slot.follows_gap {
            reach = Reach::default();
        }
        reach.visit(file, slot);
    }
    reach = Reach::default();
    for slot in slots.iter_mut().rev() {
        reach.visit(file, slot);
        if slot.follows_gap {
            reach = Reach::default();
        }
    }
}

/// How far the context of the last change that was visited still reaches.
#[derive(Default)]
struct Reach<'f> {
    lines_left: u32,
    /// The function in whose body the change lies. What is outside it is no context.
    function: Option<&'f Definition>,
}

impl<'f> Reach<'f> {
    fn visit(&mut self, file: &'f FileDiff, slot: &mut Slot) {
        let number = slot.line.new_number;
        if slot.role == Role::Change {
            self.function = function_at(file, number).filter(|it| it.first < number);
            self.lines_left = match self.function {
                Some(_) => FUNCTION_CONTEXT_LINES,
                None => CONTEXT_LINES,
            };
        } else if slot.role == Role::Context && self.lines_left > 0 {
            self.lines_left -= 1;
            let function = self.function;
            slot.is_shown |= function.is_none_or(|it| (it.first..=it.last).contains(&number));
        }
    }
}

/// Shows each short run of lines that is all that a changed function lacks between two shown
/// stretches, or between one and the function's start or end.
fn close_small_gaps(file: &FileDiff, slots: &mut [Slot]) {
    let changed: HashSet<u32> = slots
        .iter()
        .filter(|slot| slot.role == Role::Change)
        .filter_map(|slot| function_at(file, slot.line.new_number))
        .map(|function| function.first)
        .collect();
    let mut start = 0;
    while start < slots.len() {
        let function = function_at(file, slots[start].line.new_number);
        let Some(function) = function.filter(|it| changed.contains(&it.first)) else {
            start += 1;
            continue;
        };
        let length = skipped_run(&slots[start..], function);
        if length > 0 && is_small_gap(file, slots, start, length, function) {
            for slot in &mut slots[start..start + length] {
                slot.is_shown |= slot.role == Role::Context;
            }
        }
        start += length.max(1);
    }
}

/// How many of the first slots are neighbours that lie in `function` and are not shown.
fn skipped_run(slots: &[Slot], function: &Definition) -> usize {
    let skipped = slots.iter().enumerate().take_while(|(at, slot)| {
        !slot.is_shown && slot.line.new_number <= function.last && (*at == 0 || !slot.follows_gap)
    });
    skipped.count()
}

fn is_small_gap(
    file: &FileDiff,
    slots: &[Slot],
    start: usize,
    length: usize,
    function: &Definition,
) -> bool {
    let gap = &slots[start..start + length];
    let joins_above = start > 0 && slots[start - 1].is_shown && !gap[0].follows_gap;
    let below = slots.get(start + length);
    let joins_below = below.is_some_and(|below| below.is_shown && !below.follows_gap);
    let context = gap.iter().filter(|slot| slot.role == Role::Context);
    let bytes: usize = context.map(|slot| slot.line.text.len() + 3).sum();
    match gap.iter().find_map(|slot| file.summary_of(&slot.line)) {
        Some(run) if run.kind == Mechanical::Whitespace => {
            joins_above && joins_below && bytes <= INDENTED_GAP_BYTES
        }
        Some(_) => false,
        None if joins_above && joins_below => bytes <= SMALL_GAP_BYTES,
        None if bytes > SMALL_REST_BYTES => false,
        None if joins_above => gap[length - 1].line.new_number == function.last,
        None => joins_below && gap[0].line.new_number == function.first,
    }
}

pub(crate) fn function_at(file: &FileDiff, number: u32) -> Option<&Definition> {
    if file.status == FileStatus::Deleted {
        return None;
    }
    let definition = file.surroundings.enclosing(number)?;
    Some(definition).filter(|definition| definition.is_function)
}
