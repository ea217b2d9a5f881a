//! Chooses which lines of a file's diff a model is shown, and words what stands for the others.

use std::collections::HashSet;

use super::summaries;
use crate::diff::{CONTEXT_LINES, Definition, DiffSide, FileDiff, FileStatus, Line, Mechanical};
use crate::masked;
use crate::masked::{Masked, MaskedStr};

/// A gap of up to this many bytes inside a changed function is shown rather than skipped.
const SMALL_GAP_BYTES: usize = 240;
/// A heading names at most this many definitions.
const HEADING_NAMES: usize = 4;

/// One line of a prompt's diff.
pub enum Row<'a> {
    /// It starts a stretch of neighbouring lines, and names the definitions that change in it.
    Heading {
        text: Masked,
        /// The stretch above it is in another function.
        is_between_functions: bool,
    },
    /// It stands for lines that are not shown.
    Summary(Masked),
    Code {
        line: Line<'a>,
        /// Its number cannot be told from the line above.
        is_numbered: bool,
        /// It lies outside every function, or starts one.
        is_between_functions: bool,
    },
}

impl Row<'_> {
    /// What comes before the text. No line of a file can pass for a heading or a summary, since
    /// each starts with a digit, a space or a minus.
    pub fn prefix(&self) -> Masked {
        match self {
            Self::Code {
                line, is_numbered, ..
            } if line.sign == ' ' && !is_numbered => "  ".into(),
            _ => self.numbered_prefix(),
        }
    }

    pub fn numbered_prefix(&self) -> Masked {
        match self {
            Self::Heading { .. } | Self::Summary(_) => Masked::default(),
            Self::Code { line, .. } if line.sign == '-' => "-".into(),
            Self::Code { line, .. } => masked!("{} {}", line.new_number, line.sign),
        }
    }

    pub fn text(&self) -> MaskedStr<'_> {
        match self {
            Self::Heading { text, .. } | Self::Summary(text) => text.as_slice(),
            Self::Code { line, .. } => line.text,
        }
    }

    pub fn is_between_functions(&self) -> bool {
        match self {
            Self::Summary(_) => true,
            Self::Heading {
                is_between_functions,
                ..
            }
            | Self::Code {
                is_between_functions,
                ..
            } => *is_between_functions,
        }
    }
}

/// A line that could be shown.
struct Slot<'a> {
    line: Line<'a>,
    role: Role,
    /// A summary that stands before it.
    summary: Option<Masked>,
    is_shown: bool,
    /// The line above it in the file is not among the slots.
    follows_gap: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// A change that is always shown.
    Change,
    /// It is shown near a change. A line that only moved or was indented counts as unchanged.
    Context,
    /// It is never shown.
    Hidden,
}

pub fn rows(file: &FileDiff) -> Vec<Row<'_>> {
    let mut slots = slots(file);
    show_context(&mut slots);
    close_small_gaps(file, &mut slots);

    let mut rows = Vec::new();
    let mut function_above = None;
    for stretch in slots.chunk_by(is_one_stretch) {
        let mut with_rows = stretch.iter().filter(|slot| slot.has_row());
        let Some(first) = with_rows.next() else {
            continue;
        };
        let text = heading(file, stretch);
        if !rows.is_empty() || text != "..." {
            let function = function_at(file, first.line.new_number);
            rows.push(Row::Heading {
                text,
                is_between_functions: function.is_none() || function != function_above,
            });
        }
        let last = with_rows.next_back().unwrap_or(first);
        function_above = function_at(file, last.line.new_number);
        let mut next_number = None;
        for slot in stretch {
            rows.extend(slot.summary.clone().map(Row::Summary));
            if !slot.is_shown {
                continue;
            }
            let number = slot.line.new_number;
            rows.push(Row::Code {
                line: slot.line,
                is_numbered: next_number != Some(number),
                is_between_functions: is_between_functions(file, &slot.line),
            });
            if slot.line.sign != '-' {
                next_number = Some(number + 1);
            }
        }
    }
    rows
}

impl Slot<'_> {
    fn has_row(&self) -> bool {
        self.is_shown || self.summary.is_some()
    }

    fn is_skipped_context(&self) -> bool {
        self.role == Role::Context && !self.is_shown
    }
}

fn is_one_stretch(above: &Slot, below: &Slot) -> bool {
    !below.follows_gap && !above.is_skipped_context()
}

/// The lines of the hunks and the known lines around them, in order.
fn slots(file: &FileDiff) -> Vec<Slot<'_>> {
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

    let mut slots: Vec<Slot> = Vec::with_capacity(lines.len());
    let mut summarised = HashSet::new();
    for line in lines {
        let above = slots.last().map(|slot| &slot.line);
        let follows_gap = above.is_some_and(|above| next_number(above) != line.new_number);
        let mut slot = slot(file, line, &mut summarised);
        slot.follows_gap = follows_gap;
        slots.push(slot);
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
    summarised: &mut HashSet<(DiffSide, u32)>,
) -> Slot<'a> {
    let mut slot = Slot {
        line,
        role: Role::Context,
        summary: None,
        is_shown: false,
        follows_gap: false,
    };
    let Some(run) = file.summary_of(&line) else {
        if line.sign != ' ' {
            slot.role = Role::Change;
        }
        slot.is_shown = line.sign != ' ' || file.is_excerpt;
        return slot;
    };
    if line.sign == '-' || run.kind == Mechanical::Output {
        slot.role = Role::Hidden;
    } else {
        slot.line.sign = ' ';
    }
    if line.sign != ' ' && summarised.insert((run.side, run.first)) {
        slot.summary = summaries::of_run(file, run, line.text);
        // Its first line tells what moved here.
        slot.is_shown = slot.role == Role::Context && slot.summary.is_some();
    }
    slot
}

/// Shows a few unchanged lines on both sides of each change, and one above each summary.
fn show_context(slots: &mut [Slot]) {
    let mut lines_left = 0;
    for slot in slots.iter_mut() {
        if slot.follows_gap {
            lines_left = 0;
        }
        lines_left = show_if_near(slot, lines_left);
    }
    lines_left = 0;
    let mut wants_landmark = false;
    for slot in slots.iter_mut().rev() {
        lines_left = show_if_near(slot, lines_left);
        if wants_landmark && slot.role == Role::Context {
            slot.is_shown = true;
        }
        wants_landmark = slot.summary.is_some() && slot.line.text.starts_with([' ', '\t']);
        if slot.follows_gap {
            (lines_left, wants_landmark) = (0, false);
        }
    }
}

/// Returns how many lines of context are still to be shown after this slot.
fn show_if_near(slot: &mut Slot, lines_left: u32) -> u32 {
    match slot.role {
        Role::Change => CONTEXT_LINES,
        Role::Context if lines_left > 0 => {
            slot.is_shown = true;
            lines_left - 1
        }
        _ => lines_left,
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
        if length > 0 && is_small_gap(slots, start, length, function) {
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

fn is_small_gap(slots: &[Slot], start: usize, length: usize, function: &Definition) -> bool {
    let gap = &slots[start..start + length];
    let context = gap.iter().filter(|slot| slot.role == Role::Context);
    if context.map(|slot| slot.line.text.len() + 3).sum::<usize>() > SMALL_GAP_BYTES {
        return false;
    }
    let joins_above = start > 0 && slots[start - 1].is_shown && !gap[0].follows_gap;
    let below = slots.get(start + length);
    let joins_below = below.is_some_and(|below| below.is_shown && !below.follows_gap);
    let starts_function = gap[0].line.new_number == function.first;
    let ends_function = gap[length - 1].line.new_number == function.last;
    (joins_above && (joins_below || ends_function)) || (starts_function && joins_below)
}

fn function_at(file: &FileDiff, number: u32) -> Option<&Definition> {
    if file.status == FileStatus::Deleted {
        return None;
    }
    let definition = file.surroundings.enclosing(number)?;
    Some(definition).filter(|definition| definition.is_function)
}

fn is_between_functions(file: &FileDiff, line: &Line) -> bool {
    let number = match file.status {
        FileStatus::Deleted => line.old_number,
        _ if line.sign == '-' => return false,
        _ => line.new_number,
    };
    let definition = file.surroundings.enclosing(number);
    definition.is_none_or(|it| !it.is_function || it.first == number)
}

/// `@@ parse 10-80, main 90-95`, or `...` where the stretch changes no definition.
fn heading(file: &FileDiff, stretch: &[Slot]) -> Masked {
    let mut named: Vec<&Definition> = Vec::new();
    let is_whole_file = matches!(file.status, FileStatus::Added | FileStatus::Deleted);
    for slot in stretch {
        if is_whole_file || named.len() == HEADING_NAMES {
            break;
        }
        let is_change = slot.role == Role::Change && !slot.line.text.trim().is_empty();
        if !is_change && slot.summary.is_none() {
            continue;
        }
        if let Some(definition) = enclosing(file, slot)
            && !named.contains(&definition)
        {
            named.push(definition);
        }
    }
    if named.is_empty() {
        return "...".into();
    }
    let names = named
        .iter()
        .map(|it| masked!("{} {}-{}", it.name, it.first, it.last));
    masked!("@@ {}", Masked::join(names, ", "))
}

fn enclosing<'f>(file: &'f FileDiff, slot: &Slot) -> Option<&'f Definition> {
    let number = slot.line.new_number;
    let definition = file.surroundings.enclosing(number)?;
    // What was removed just above a definition was no part of it.
    if slot.line.sign == '-' && definition.first == number {
        return None;
    }
    Some(definition)
}
