//! Finds what running a Jupyter notebook stored in it, as opposed to what its author wrote.

use serde_json::Value;

use crate::diff::{DiffSide, Mechanical, MechanicalRun};

/// The keys that hold such data, each with how deep it lies. A cell's own keys are at depth 3.
const STORED: [(&str, usize); 4] = [
    ("\"outputs\"", 3),
    ("\"attachments\"", 3),
    ("\"widgets\"", 2),
    ("\"execution_count\"", 3),
];

pub(crate) fn is_notebook(path: &str) -> bool {
    path.ends_with(".ipynb")
}

/// The notebook with one line for each value, unless it has about that many lines already, as
/// Jupyter writes it. Then the lines keep their true numbers.
pub(crate) fn laid_out(path: &str, text: &str) -> Option<String> {
    if !is_notebook(path) {
        return None;
    }
    let notebook: Value = serde_json::from_str(text).ok()?;
    let laid_out = format!("{notebook:#}\n");
    if text.lines().count() >= laid_out.lines().count() {
        return None;
    }
    Some(laid_out)
}

/// The runs of lines that hold nothing but stored data.
pub(crate) fn outputs(side: DiffSide, text: &str) -> Vec<MechanicalRun> {
    let mut runs: Vec<MechanicalRun> = Vec::new();
    // A broken notebook is shown in full.
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return runs;
    }
    let mut depth = 0;
    // While the value of a stored key is open, this is the depth of that key.
    let mut stored_at: Option<usize> = None;
    for (line, number) in text.lines().zip(1..) {
        let shape = LineShape::of(line, depth);
        let opens_stored = stored_at.is_none() && starts_with_stored_key(line, depth);
        if opens_stored {
            stored_at = Some(depth);
        }
        if let Some(key_depth) = stored_at {
            // A further string at the key's own depth would be another key.
            let has_other_key = shape.strings_at(key_depth) > usize::from(opens_stored);
            let holds_only_data = shape.lowest >= key_depth && !has_other_key;
            match runs.last_mut() {
                _ if !holds_only_data => {}
                Some(run) if run.last + 1 == number => run.last = number,
                _ => runs.push(MechanicalRun::new(side, number, number, Mechanical::Output)),
            }
            if !holds_only_data || shape.end <= key_depth {
                stored_at = None;
            }
        }
        depth = shape.end;
    }
    runs
}

fn starts_with_stored_key(line: &str, depth: usize) -> bool {
    let line = line.trim_start();
    STORED.iter().any(|&(key, key_depth)| {
        let after_key = line.strip_prefix(key);
        depth == key_depth && after_key.is_some_and(|after| after.starts_with(':'))
    })
}

/// How deeply the brackets of one line of JSON nest.
struct LineShape {
    lowest: usize,
    end: usize,
    /// The depth of each string.
    strings: Vec<usize>,
}

impl LineShape {
    fn of(line: &str, start: usize) -> Self {
        let mut shape = Self {
            lowest: start,
            end: start,
            strings: Vec::new(),
        };
        let (mut in_string, mut escaped) = (false, false);
        for byte in line.bytes() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' if in_string => in_string = false,
                _ if in_string => {}
                b'"' => {
                    in_string = true;
                    shape.strings.push(shape.end);
                }
                b'[' | b'{' => shape.end += 1,
                b']' | b'}' => shape.end = shape.end.saturating_sub(1),
                _ => {}
            }
            shape.lowest = shape.lowest.min(shape.end);
        }
        shape
    }

    fn strings_at(&self, depth: usize) -> usize {
        self.strings.iter().filter(|&&it| it == depth).count()
    }
}
