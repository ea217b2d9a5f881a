//! Which words changed between a removed line and the line that replaces it.

use std::collections::BTreeMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::diff::Hunk;

const LONGEST_LINE: usize = 2000;

/// Starts and ends, counted in UTF-16 units as the page's script counts.
pub(crate) type Marks = Vec<(usize, usize)>;

/// The marks of each line, by its position in the hunk. Lines are paired as the split view sets
/// them side by side.
pub(crate) fn in_hunk(hunk: &Hunk) -> BTreeMap<usize, Marks> {
    let lines: Vec<_> = hunk.lines().enumerate().collect();
    let runs: Vec<_> = lines.chunk_by(|(_, a), (_, b)| a.sign == b.sign).collect();
    let mut marks = BTreeMap::new();
    for neighbours in runs.windows(2) {
        for ((old_position, old), (new_position, new)) in neighbours[0].iter().zip(neighbours[1]) {
            if old.sign != '-' || new.sign != '+' {
                break;
            }
            if let Some((removed, added)) = between(&old.text, &new.text) {
                marks.insert(*old_position, removed);
                marks.insert(*new_position, added);
            }
        }
    }
    marks
}

/// `None` when the lines have so little in common that marks would only be noise.
fn between(old: &str, new: &str) -> Option<(Marks, Marks)> {
    if old.chars().count().max(new.chars().count()) > LONGEST_LINE {
        return None;
    }
    let (old, new) = (split(old), split(new));
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);

    let (old_size, new_size) = (size_without_spaces(&old), size_without_spaces(&new));
    let mut kept = old_size;
    for edit in diff.hunks() {
        kept -= size_without_spaces(&old[edit.before.start as usize..edit.before.end as usize]);
    }
    // Half of the shorter line must be kept, and a fifth of the longer.
    if kept * 2 < old_size.min(new_size) || kept * 5 < old_size.max(new_size) {
        return None;
    }
    let removed = marks(&old, diff.hunks().map(|edit| edit.before));
    let added = marks(&new, diff.hunks().map(|edit| edit.after));
    Some((removed, added))
}

fn size_without_spaces(words: &[&str]) -> usize {
    words.iter().map(|word| word.trim().chars().count()).sum()
}

/// Splits a line into words, with every other character on its own.
fn split(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let length = if is_in_word(first) {
            rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
    words
}

fn is_in_word(character: char) -> bool {
    (character.is_alphanumeric() && !is_written_without_spaces(character)) || character == '_'
}

/// Thai, Lao, kana and Chinese characters, in which a run of letters is a whole sentence.
fn is_written_without_spaces(character: char) -> bool {
    matches!(
        character,
        '\u{e00}'..='\u{eff}'
            | '\u{3005}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}'
    )
}

/// Turns ranges of words into ranges of UTF-16 units.
fn marks(words: &[&str], changed: impl Iterator<Item = Range<u32>>) -> Marks {
    let mut offsets = vec![0];
    let mut offset = 0;
    for word in words {
        offset += word.encode_utf16().count();
        offsets.push(offset);
    }
    let mut marks = Marks::new();
    for range in changed.filter(|range| !range.is_empty()) {
        let first_word = range.start as usize;
        let (start, end) = (offsets[first_word], offsets[range.end as usize]);
        // Two changed words read better as one mark than with the space between them left out.
        if let Some((_, last_end)) = marks.last_mut()
            && *last_end + 1 == start
            && words[first_word - 1] == " "
        {
            *last_end = end;
        } else {
            marks.push((start, end));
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
    fn other_scripts_are_marked_like_latin() {
        assert_eq!(
            between("設定を保存しました", "設定を削除しました"),
            Some((vec![(3, 5)], vec![(3, 5)]))
        );
        assert_eq!(
            between("say('Привет')", "say('Прощай')"),
            between("say('Privet')", "say('Poschy')")
        );
        assert!(between("say('Привет')", "say('Прощай')").is_some());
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
