//! Every changed line is in exactly one part, round after round.

use crate::base::ids;
use crate::diff::{self, FileDiff};
use crate::masked::Masked;
use crate::prompt::pieces::{self, Piece};
use crate::review::parts::assign;
use crate::store::state::{Part, ShownPiece};
use crate::verdict::{Decision, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;

/// Before the change, in the first round, and in the second if it was edited.
type Versions = (Vec<String>, Vec<String>, Option<Vec<String>>);

fn text() -> impl Strategy<Value = Vec<String>> {
    let long_line = (1..3000usize).prop_map(|count| "é".repeat(count));
    let line = prop_oneof![30 => "[a-c]{0,2}", 10 => "[a-zé ]{40}", 1 => long_line];
    vec(line, 0..60)
}

fn bytes(lines: &[String]) -> Vec<&[u8]> {
    lines.iter().map(String::as_bytes).collect()
}

fn file(at: usize, old: &[String], new: &[String]) -> FileDiff {
    let [old_text, new_text] = [old, new].map(|lines| Masked::file("", &(lines.join("\n") + "\n")));
    let hunks = diff::hunks(
        &diff::edits(&bytes(old), &bytes(new)),
        &old_text.masked_lines().take(old.len()).collect::<Vec<_>>(),
        &new_text.masked_lines().take(new.len()).collect::<Vec<_>>(),
    );
    FileDiff {
        path: Masked::line(&format!("f{at}")),
        hunks,
        ..FileDiff::default()
    }
}

/// A row without its line number.
fn unnumbered(row: &str) -> &str {
    let rest = row.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < row.len() {
        &rest[1..]
    } else {
        row
    }
}

/// A file's rows as its pieces show them, with lines that were wrapped put together again.
fn rows<'a>(texts: impl Iterator<Item = &'a Masked>) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for row in texts.flat_map(|text| text.lines().skip(1)) {
        match row.strip_prefix("(continued) ") {
            Some(rest) => *rows.last_mut().unwrap() += &unnumbered(rest)[1..],
            None => rows.push(unnumbered(row).into()),
        }
    }
    rows
}

/// The pieces of all the files in one round. Those of each file must show all its rows.
fn cut(texts: &[Versions], round: usize, budget: usize) -> Vec<Piece> {
    let mut all = Vec::new();
    for (at, (old, new, fixed)) in texts.iter().enumerate() {
        let file = match fixed {
            Some(fixed) if round == 1 => file(at, old, fixed),
            _ => file(at, old, new),
        };
        let whole = pieces::render(&file, None);
        let pieces = pieces::cut(at, &file, &ids::digest([&whole]), budget);
        let in_pieces = rows(pieces.iter().map(|piece| &piece.text));
        assert_eq!(in_pieces, rows([&whole].into_iter()));
        all.extend(pieces);
    }
    all
}

fn shown(piece: &Piece) -> ShownPiece {
    ShownPiece {
        path: Masked::line(&format!("f{}", piece.file)),
        digest: piece.digest.clone(),
        old_path: None,
        whole: piece.whole,
    }
}

/// What pieces show, whatever their order and line numbers.
fn content(pieces: &[&Piece]) -> Vec<String> {
    let mut content = Vec::new();
    for piece in pieces {
        let rows = piece
            .text
            .lines()
            .map(|row| row.trim_start_matches("(continued) "));
        content.push(rows.map(unnumbered).collect::<Vec<_>>().join("\n"));
    }
    content.sort();
    content
}

fn approved_part(pieces: &[&Piece]) -> Part {
    Part {
        base: Default::default(),
        tree: Default::default(),
        amends: None,
        guidelines: Default::default(),
        shown: pieces.iter().map(|piece| shown(piece)).collect(),
        asked_about: Vec::new(),
        verdict: Verdict::new(Decision::Go, Default::default(), Vec::new()),
        model: Default::default(),
        session: None,
    }
}

fn check_two_rounds(texts: &[Versions], budget: usize) {
    let (mut earlier_parts, mut earlier_contents) = (Vec::new(), Vec::new());
    for round in 0..2 {
        let pieces = cut(texts, round, budget);
        let sizes: Vec<usize> = pieces.iter().map(|piece| piece.text.len()).collect();
        let all_shown: Vec<ShownPiece> = pieces.iter().map(shown).collect();
        let (mut parts, mut contents, mut assigned) = (Vec::new(), Vec::new(), Vec::new());
        for assignment in assign(&all_shown, &sizes, &earlier_parts, budget) {
            let own: Vec<&Piece> = assignment.pieces.iter().map(|&at| &pieces[at]).collect();
            let text = pieces::join(assignment.pieces.iter().copied().zip(own.clone()));
            assert!(text.len() <= budget + budget / 8);
            if assignment.untouched {
                let earlier = assignment.earlier.unwrap();
                let at = earlier_parts.iter().position(|it| *it == earlier).unwrap();
                assert_eq!(earlier_contents.get(at), Some(&content(&own)));
            }
            parts.push(approved_part(&own));
            contents.push(content(&own));
            assigned.extend(assignment.pieces);
        }
        assigned.sort_unstable();
        assert_eq!(assigned, (0..pieces.len()).collect::<Vec<_>>());
        (earlier_parts, earlier_contents) = (parts, contents);
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn hunks_turn_the_old_text_into_the_new(old in text(), new in text()) {
        let (mut rebuilt, mut passed) = (Vec::<&str>::new(), 0);
        let file = file(0, &old, &new);
        for hunk in &file.hunks {
            rebuilt.extend(old[passed..hunk.old_start as usize - 1].iter().map(String::as_str));
            passed = hunk.old_start as usize - 1;
            for line in hunk.lines() {
                prop_assert_eq!(line.new_number as usize, rebuilt.len() + 1);
                if line.sign != '+' {
                    prop_assert_eq!(line.text.as_str(), &old[passed]);
                    passed += 1;
                }
                if line.sign != '-' {
                    rebuilt.push(line.text.as_str());
                }
            }
        }
        rebuilt.extend(old[passed..].iter().map(String::as_str));
        prop_assert_eq!(rebuilt, new.iter().map(String::as_str).collect::<Vec<_>>());
    }

    #[test]
    fn every_line_is_in_one_part_and_only_the_same_part_is_untouched(
        texts in vec((text(), text(), prop::option::weighted(0.3, text())), 1..5),
        budget in 3000..9000usize,
    ) {
        check_two_rounds(&texts, budget);
    }
}
