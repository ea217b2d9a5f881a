//! Makes the model's verdict fit to keep: bounded, and with each finding at its true line. Models
//! miscount lines, so a finding is placed by the code that it quotes.

use std::ops::Range;

use crate::diff::{FileDiff, FileStatus, Hunk, Line};
use crate::masked::{Masked, MaskedStr};
use crate::plan::view::View;
use crate::verdict::{Finding, MAX_QUOTE_BYTES, Verdict};

const MAX_PROSE_BYTES: usize = 4000;
pub(crate) fn bound_and_locate(mut verdict: Verdict, files: &[FileDiff], view: &View) -> Verdict {
    verdict.summary = bounded(&verdict.summary);
    for suggestion in &mut verdict.suggestions {
        *suggestion = bounded(suggestion);
    }
    for finding in &mut verdict.findings {
        finding.description = bounded(&finding.description);
        locate(finding, files, view);
    }
    verdict
}

fn bounded(prose: &str) -> Masked {
    Masked::prose(prose).shortened(MAX_PROSE_BYTES)
}

fn locate(finding: &mut Finding, files: &[FileDiff], view: &View) {
    let quote = Masked::prose(&finding.quote.take().unwrap_or_default());
    let spellings = spellings(&quote);
    let named = finding
        .file
        .as_deref()
        .map(|name| Masked::line(name.trim_start_matches("./")));
    let changed = match &named {
        Some(name) => changed_file(name, files, view),
        None => files
            .iter()
            .find(|file| file.lines().any(|line| is_quoted(&line, &spellings))),
    };
    finding.file = changed.map(|file| file.path.clone()).or(named);
    let Some(path) = &finding.file else {
        finding.line = None;
        return;
    };

    let content = view.text(path).ok().flatten().unwrap_or_default();
    let lines: Vec<MaskedStr> = content.masked_lines().collect();
    let in_diff = LinesInDiff::of(changed);
    let quoted_line = line_of_quote(&spellings, &lines, finding.line, &in_diff);
    let removed_line = changed.and_then(|file| {
        file.lines()
            .find(|line| line.sign == '-' && is_quoted(line, &spellings))
    });

    let source = match (quoted_line, removed_line) {
        (None, Some(removed)) => {
            finding.about_removal = true;
            finding.line = existing(removed.new_number.min(lines.len() as u32), &lines);
            Some(removed.text)
        }
        _ => {
            finding.about_removal = changed.is_some_and(|file| file.status == FileStatus::Deleted);
            finding.line = quoted_line
                .or(finding.line)
                .and_then(|number| existing(number, &lines));
            finding.line.map(|number| lines[number as usize - 1])
        }
    };
    if let Some(source) = source
        && !source.trim().is_empty()
    {
        finding.quote = Some(source.to_masked().shortened(MAX_QUOTE_BYTES));
    }
    finding.file_was_shown = changed.is_some();
    finding.outside_change =
        changed.is_none() || finding.line.is_some_and(|number| !in_diff.contains(number));
}

fn existing(number: u32, lines: &[MaskedStr]) -> Option<u32> {
    if (1..=lines.len()).contains(&(number as usize)) {
        Some(number)
    } else {
        None
    }
}

/// The lines of the new file that the diff shows, as sorted ranges.
struct LinesInDiff(Vec<Range<u32>>);

impl LinesInDiff {
    fn of(file: Option<&FileDiff>) -> Self {
        Self(
            file.iter()
                .flat_map(|file| &file.hunks)
                .map(Hunk::new_lines)
                .collect(),
        )
    }

    fn contains(&self, number: u32) -> bool {
        let next = self.0.partition_point(|range| range.end <= number);
        self.0
            .get(next)
            .is_some_and(|range| range.contains(&number))
    }
}

/// Of the lines that hold the quote: the one that the model named, or else the nearest to that,
/// with those in the diff first.
fn line_of_quote(
    spellings: &[&str],
    lines: &[MaskedStr],
    named: Option<u32>,
    in_diff: &LinesInDiff,
) -> Option<u32> {
    for spelling in spellings {
        let matching = (1..).zip(lines).filter(|(_, line)| line.contains(spelling));
        let best = matching.map(|(number, _)| number).min_by_key(|&number| {
            let distance = named.map_or(0, |named| named.abs_diff(number));
            (Some(number) != named, !in_diff.contains(number), distance)
        });
        if best.is_some() {
            return best;
        }
    }
    None
}

fn is_quoted(line: &Line, spellings: &[&str]) -> bool {
    spellings
        .iter()
        .any(|spelling| line.text.contains(spelling))
}

/// The quote's first line as it was given, and without the number and sign that the diff put
/// before it.
fn spellings(quote: &str) -> Vec<&str> {
    let mut lines = quote.lines().map(str::trim);
    let first = lines
        .find(|line| !line.is_empty() && !line.starts_with("```"))
        .unwrap_or_default();
    let unnumbered = first
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim_start();
    let bare = unnumbered.trim_start_matches(['+', '-']).trim();
    [first, bare]
        .into_iter()
        .filter(|spelling| !spelling.is_empty())
        .collect()
}

/// Models also write `b/src/a.rs`, an absolute path, or only `a.rs`.
fn changed_file<'f>(name: &str, files: &'f [FileDiff], view: &View) -> Option<&'f FileDiff> {
    let exact = files
        .iter()
        .find(|file| file.path == name || file.old_path.as_deref() == Some(name));
    if exact.is_some() {
        return exact;
    }
    let alike: Vec<&FileDiff> = files
        .iter()
        .filter(|file| ends_with_path(&file.path, name) || ends_with_path(name, &file.path))
        .collect();
    match alike[..] {
        [only] if matches!(view.text(name), Ok(None)) => Some(only),
        _ => None,
    }
}

fn ends_with_path(long: &str, short: &str) -> bool {
    long.strip_suffix(short)
        .is_some_and(|start| start.ends_with('/'))
}
