//! Makes the model's verdict fit to keep: masked, bounded, and with each finding at its true line.

use crate::diff::{FileDiff, Hunk};
use crate::masked::Masked;
use crate::plan::view::View;
use crate::verdict::{Finding, Verdict};

const PROSE_BYTES: usize = 4000;
const QUOTE_BYTES: usize = 300;

pub fn settle(mut verdict: Verdict, files: &[FileDiff], view: &View) -> Verdict {
    let descriptions = verdict
        .findings
        .iter_mut()
        .map(|finding| &mut finding.description);
    for prose in descriptions
        .chain(&mut verdict.suggestions)
        .chain([&mut verdict.summary])
    {
        *prose = Masked::prose(prose).shortened(PROSE_BYTES);
    }
    verdict
        .findings
        .iter_mut()
        .for_each(|finding| locate(finding, files, view));
    verdict
}

fn locate(finding: &mut Finding, files: &[FileDiff], view: &View) {
    let quote = finding.quote.take().map(|quote| Masked::prose(&quote));
    let needles = quote.as_deref().map(needles).unwrap_or_default();
    let holds_quote = |file: &&FileDiff| {
        file.lines()
            .any(|line| needles.iter().any(|needle| line.text.contains(needle)))
    };
    let named = finding
        .file
        .as_deref()
        .map(|name| Masked::line(name.trim_start_matches("./")));
    let changed = match &named {
        Some(name) => changed_file(name, files, view),
        None => files.iter().find(holds_quote),
    };
    finding.file = changed.map(|file| file.path.clone()).or(named);
    let Some(path) = &finding.file else {
        finding.line = None;
        return;
    };

    let content = view.text(path).ok().flatten().unwrap_or_default();
    let lines: Vec<_> = content.masked_lines().collect();
    let shown: Vec<_> = changed
        .iter()
        .flat_map(|file| &file.hunks)
        .map(Hunk::new_lines)
        .collect();
    let in_diff = |number: u32| {
        shown
            .get(shown.partition_point(|lines| lines.end <= number))
            .is_some_and(|lines| lines.contains(&number))
    };
    let by_quote = needles.iter().find_map(|needle| {
        let matching = (1..)
            .zip(&lines)
            .filter(|(_, line)| line.contains(needle))
            .map(|(number, _)| number);
        let distance = |number: u32| finding.line.map_or(0, |line| line.abs_diff(number));
        matching.min_by_key(|&number| {
            (
                Some(number) != finding.line,
                !in_diff(number),
                distance(number),
            )
        })
    });
    let removed = || {
        changed?.lines().find(|line| {
            line.sign == '-' && needles.iter().any(|needle| line.text.contains(needle))
        })
    };
    let (line, source) = match (by_quote, removed()) {
        (None, Some(removed)) => (
            Some(removed.new_number.min(lines.len() as u32)).filter(|&line| line > 0),
            Some(removed.text),
        ),
        _ => {
            let line = by_quote
                .or(finding.line)
                .filter(|&line| line as usize <= lines.len());
            (line, line.map(|line| lines[line as usize - 1]))
        }
    };
    finding.line = line;
    finding.quote = source
        .filter(|source| !source.trim().is_empty())
        .map(|source| source.to_masked().shortened(QUOTE_BYTES));
    finding.outside_change = changed.is_none() || line.is_some_and(|line| !in_diff(line));
}

/// The quote's first line as given, and without the number and sign that the diff put before it.
fn needles(quote: &str) -> Vec<&str> {
    let first = quote
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with("```"))
        .unwrap_or_default();
    let bare = first
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim_start()
        .trim_start_matches(['+', '-'])
        .trim();
    [first, bare]
        .into_iter()
        .filter(|needle| !needle.is_empty())
        .collect()
}

/// Models also write `b/src/a.rs`, an absolute path, or only `a.rs`.
fn changed_file<'f>(name: &str, files: &'f [FileDiff], view: &View) -> Option<&'f FileDiff> {
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|start| start.ends_with('/'))
    };
    files
        .iter()
        .find(|file| file.path == name || file.old_path.as_deref() == Some(name))
        .or_else(|| {
            let mut alike = files
                .iter()
                .filter(|file| ends_with(&file.path, name) || ends_with(name, &file.path));
            alike
                .next()
                .filter(|_| alike.next().is_none() && matches!(view.text(name), Ok(None)))
        })
}
