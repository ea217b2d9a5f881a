//! The rows in which a model reads a file's diff: headings, summaries and lines of code.

use super::selection::{self, Role, Slot, function_at};
use crate::diff::{Definition, FileDiff, FileStatus, Line};
use crate::masked;
use crate::masked::{Masked, MaskedStr};

/// A heading names at most this many definitions.
const HEADING_NAMES: usize = 4;

/// One line of a prompt's diff.
pub(crate) enum Row<'a> {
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
    pub(crate) fn prefix(&self) -> Masked {
        match self {
            Self::Code {
                line, is_numbered, ..
            } if line.sign == ' ' && !is_numbered => " ".into(),
            _ => self.numbered_prefix(),
        }
    }

    pub(crate) fn numbered_prefix(&self) -> Masked {
        match self {
            Self::Heading { .. } | Self::Summary(_) => Masked::default(),
            Self::Code { line, .. } if line.sign == '-' => "-".into(),
            Self::Code { line, .. } => masked!("{} {}", line.new_number, line.sign),
        }
    }

    pub(crate) fn text(&self) -> MaskedStr<'_> {
        match self {
            Self::Heading { text, .. } | Self::Summary(text) => text.as_slice(),
            Self::Code { line, .. } => line.text,
        }
    }

    pub(crate) fn is_between_functions(&self) -> bool {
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

pub(crate) fn rows(file: &FileDiff) -> Vec<Row<'_>> {
    let slots = selection::select(file);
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

fn is_one_stretch(above: &Slot, below: &Slot) -> bool {
    let is_skipped = above.role == Role::Context && !above.is_shown;
    !below.follows_gap && !is_skipped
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
        if is_change
            && let Some(definition) = enclosing(file, slot)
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
