//! The words that stand for a mechanical change in a prompt.

use crate::diff::{DiffSide, FileDiff, Mechanical, MechanicalRun};
use crate::masked;
use crate::masked::{Masked, MaskedStr};

const NAMES_BYTES: usize = 2000;
const FIRST_LINE_BYTES: usize = 80;

/// The line that stands for a run, if the file's heading does not say enough.
pub(crate) fn of_run(
    file: &FileDiff,
    run: &MechanicalRun,
    first_line: MaskedStr,
) -> Option<Masked> {
    let lines = masked!("{}-{}", run.first, run.last);
    let first_line = first_line.to_masked().on_one_line();
    let first_line = first_line.shortened(FIRST_LINE_BYTES);
    match (&run.kind, run.side) {
        (Mechanical::Whitespace | Mechanical::Output, _) => None,
        (Mechanical::Moved { path, line }, DiffSide::Old) if *path == file.path => {
            Some(masked!("[old {} moved to {}]", lines, *line))
        }
        (Mechanical::Moved { path, line }, DiffSide::Old) => Some(masked!(
            "[old {} moved to {}:{}, starting: {}]",
            lines,
            path,
            *line,
            first_line
        )),
        (Mechanical::Moved { path, line }, DiffSide::New) => {
            let mut source = masked!("old {}", *line);
            if *path != file.path {
                source = masked!("{}:{}", path, *line);
            }
            Some(masked!("[{} moved here unchanged from {}]", lines, source))
        }
        (Mechanical::Deleted, _) => Some(deleted(file, run, &first_line)),
    }
}

pub(crate) fn of_leftover(old_number: u32) -> Masked {
    masked!("[removed at old {}, after code that moved:]", old_number)
}

/// Names what the lines defined, since the fault of a deletion is in what still uses them.
fn deleted(file: &FileDiff, run: &MechanicalRun, first_line: &Masked) -> Masked {
    let definitions = &file.surroundings.definitions;
    let start = definitions.partition_point(|it| it.first < run.first);
    let end = definitions.partition_point(|it| it.first <= run.last);
    let mut contents = masked!("starting: {}", first_line);
    if start < end {
        let names = Masked::join(definitions[start..end].iter().map(|it| &it.name), " ");
        let room = NAMES_BYTES.min(3 * run.line_count() as usize);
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
