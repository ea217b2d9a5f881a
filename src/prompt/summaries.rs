//! The words that stand for a mechanical change in a prompt.

use crate::diff::{DiffSide, FileDiff, Mechanical, MechanicalRun, Move};
use crate::masked;
use crate::masked::{Masked, MaskedStr};

const NAMES_BYTES: usize = 2000;
const FIRST_LINE_BYTES: usize = 80;
const CONDITIONS_BYTES: usize = 400;

/// The line that stands for a run, if the file's heading does not say enough.
pub(crate) fn of_run(
    file: &FileDiff,
    run: &MechanicalRun,
    first_line: MaskedStr,
) -> Option<Masked> {
    match &run.kind {
        Mechanical::Whitespace | Mechanical::Output => None,
        Mechanical::Moved(end) => moved(file, run, end),
        Mechanical::Deleted => Some(deleted(file, run, first_line)),
    }
}

/// A move that is shown in full is remarked on only if something else governs it now.
fn moved(file: &FileDiff, run: &MechanicalRun, end: &Move) -> Option<Masked> {
    if !run.summarised && end.here == end.there {
        return None;
    }
    let mut place = masked!("{}:{}", end.path, end.line);
    if end.path == file.path {
        let side = if run.side == DiffSide::New {
            "old "
        } else {
            ""
        };
        place = masked!("{}{}", side, end.line);
    }
    let lines = masked!("{}-{}", run.first, run.last);
    let mut text = match run.side {
        DiffSide::Old => masked!("old {} moved to {}", lines, place),
        DiffSide::New => masked!("{} moved here unchanged from {}", lines, place),
    };
    if end.here != end.there {
        let (here, there) = (conditions(&end.here), conditions(&end.there));
        text.push(masked!(", here under {}, there under {}", here, there));
    } else if run.side == DiffSide::New && !end.here.is_empty() {
        text.push(masked!(", both under {}", conditions(&end.here)));
    }
    if run.side == DiffSide::New || end.path != file.path {
        text.push(masked!(": {}", end.heading.shortened(FIRST_LINE_BYTES)));
    }
    Some(masked!("[{}]", text))
}

fn conditions(text: &Masked) -> Masked {
    if text.is_empty() {
        return "no condition".into();
    }
    masked!("`{}`", text.shortened(CONDITIONS_BYTES))
}

/// Names what the lines defined, since the fault of a deletion is in what still uses them.
fn deleted(file: &FileDiff, run: &MechanicalRun, first_line: MaskedStr) -> Masked {
    let first_line = first_line.to_masked().on_one_line();
    let definitions = &file.surroundings.definitions;
    let start = definitions.partition_point(|it| it.first < run.first);
    let end = definitions.partition_point(|it| it.first <= run.last);
    let mut contents = masked!("starting: {}", first_line.shortened(FIRST_LINE_BYTES));
    if start < end {
        let names = Masked::join(definitions[start..end].iter().map(|it| &it.name), " ");
        let room = NAMES_BYTES.min(3 * (run.last - run.first + 1) as usize);
        contents = masked!("which defined: {}", names.shortened(room));
    }
    masked!("[old {}-{} deleted, {}]", run.first, run.last, contents)
}

/// What the file's heading says of the changed lines that nothing else stands for.
pub(crate) fn remarks(file: &FileDiff) -> Vec<Masked> {
    let (mut respaced, mut has_outputs) = (0_usize, false);
    for line in file.lines() {
        match file.summary_of(&line).map(|run| &run.kind) {
            Some(Mechanical::Whitespace) if line.sign == '+' => respaced += 1,
            Some(Mechanical::Output) => has_outputs = true,
            _ => {}
        }
    }
    let mut remarks = Vec::new();
    if respaced > 0 {
        remarks.push(masked!("{} lines changed only in whitespace", respaced));
    }
    if has_outputs {
        remarks.push("outputs not shown".into());
    }
    remarks
}
