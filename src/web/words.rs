//! Which words changed between a removed line and the line that replaces it.

use std::collections::BTreeMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::diff::Hunk;

const LONGEST_LINE: usize = 2000;

/// Starts and ends, counted in UTF-16 units as the page's script counts.
pub type Marks = Vec<(usize, usize)>;

/// By the line's position in the hunk. Lines are paired as the split view sets them side by side.
pub fn in_hunk(hunk: &Hunk) -> BTreeMap<usize, Marks> {
    let lines: Vec<_> = hunk.lines().enumerate().collect();
    let runs: Vec<_> = lines.chunk_by(|(_, a), (_, b)| a.sign == b.sign).collect();
    let replacements = runs
        .windows(2)
        .filter(|pair| pair[0][0].1.sign == '-' && pair[1][0].1.sign == '+');
    let mut marks = BTreeMap::new();
    for ((old_at, old), (new_at, new)) in replacements.flat_map(|pair| pair[0].iter().zip(pair[1]))
    {
        if let Some((removed, added)) = between(&old.text, &new.text) {
            marks.extend([(*old_at, removed), (*new_at, added)]);
        }
    }
    marks
}

/// `None` when the lines have so little in common that marks would only be noise.
fn between(old: &str, new: &str) -> Option<(Marks, Marks)> {
    if old.len().max(new.len()) > LONGEST_LINE {
        return None;
    }
    let (old, new) = (split(old), split(new));
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);

    let ink = |words: &[&str]| words.iter().map(|word| word.trim().len()).sum::<usize>();
    let removed: usize = diff
        .hunks()
        .map(|edit| ink(&old[edit.before.start as usize..edit.before.end as usize]))
        .sum();
    let kept = ink(&old) - removed;
    (kept * 2 >= ink(&old).min(ink(&new)) && kept * 5 >= ink(&old).max(ink(&new))).then(|| {
        (
            marks(&old, diff.hunks().map(|edit| edit.before)),
            marks(&new, diff.hunks().map(|edit| edit.after)),
        )
    })
}

/// Words, and every other character on its own.
fn split(line: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let length = if in_word(first) {
            rest.find(|c| !in_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
    words
}

fn marks(words: &[&str], changed: impl Iterator<Item = Range<u32>>) -> Marks {
    let mut offsets = vec![0];
    for word in words {
        offsets.push(offsets[offsets.len() - 1] + word.encode_utf16().count());
    }
    let mut marks = Marks::new();
    for range in changed.filter(|range| !range.is_empty()) {
        let (first, end) = (range.start as usize, offsets[range.end as usize]);
        match marks.last_mut() {
            // Two changed words read better as one mark than with the space between them left out.
            Some(last) if last.1 + 1 == offsets[first] && words[first - 1] == " " => last.1 = end,
            _ => marks.push((offsets[first], end)),
        }
    }
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_marked() {
        assert_eq!(
            between("let total = 1;", "let totals = 1;"),
            Some((vec![(4, 9)], vec![(4, 10)]))
        );
        assert_eq!(
            between("return a b;", "return c d;"),
            Some((vec![(7, 10)], vec![(7, 10)]))
        );
    }

    #[test]
    fn offsets_count_as_javascript_does() {
        assert_eq!(
            between("'😀é' + 1", "'😀é' + 2"),
            Some((vec![(8, 9)], vec![(8, 9)]))
        );
    }

    #[test]
    fn trailing_space_is_marked() {
        assert_eq!(between("end ", "end"), Some((vec![(3, 4)], vec![])));
    }

    #[test]
    fn unrelated_lines_get_no_marks() {
        assert_eq!(between("import fs from 'fs';", "return total * 2;"), None);
    }

    #[test]
    fn lines_pair_up_in_order() {
        let hunk = Hunk {
            old_start: 1,
            new_start: 1,
            body: " a\n-x = 1\n-y = 1\n+x = 2\n b\n+y = 2\n".into(),
        };
        assert_eq!(
            in_hunk(&hunk),
            BTreeMap::from([(1, vec![(4, 5)]), (3, vec![(4, 5)])])
        );
    }
}
