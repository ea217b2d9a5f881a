//! Every changed line is in exactly one part, round after round.

use pi_review::base::ids;
use pi_review::diff::{self, FileDiff, FileStatus};
use pi_review::masked::Masked;
use pi_review::prompt::pieces::{self, Piece};
use pi_review::review::parts::assign;
use pi_review::store::state::{Part, ShownPiece};
use pi_review::verdict::{Decision, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;

/// Before the change, in the first round, and in the second if it was edited.
type Versions = (Vec<String>, Vec<String>, Option<Vec<String>>);

fn text() -> impl Strategy<Value = Vec<String>> {
    let line = prop_oneof![30 => "[a-c]{0,2}", 10 => "[a-zé ]{40}", 1 => (1..3000usize).prop_map(|count| "é".repeat(count))];
    vec(line, 0..60)
}

fn file(at: usize, old: &[String], new: &[String]) -> FileDiff {
    let bytes = |lines| {
        <[String]>::iter(lines)
            .map(String::as_bytes)
            .collect::<Vec<_>>()
    };
    let [old_text, new_text] = [old, new].map(|lines| {
        Masked::file(
            "",
            &(lines.join(
                "
",
            ) + "
"),
        )
    });
    let hunks = diff::hunks(
        &diff::edits(&bytes(old), &bytes(new)),
        &old_text.masked_lines().take(old.len()).collect::<Vec<_>>(),
        &new_text.masked_lines().take(new.len()).collect::<Vec<_>>(),
    );
    FileDiff {
        path: Masked::line(&format!("f{at}")),
        old_path: None,
        status: FileStatus::Modified,
        remarks: Vec::new(),
        hunks,
        ..FileDiff::default()
    }
}

/// A file's rows as its pieces show them, with lines that were wrapped put together again.
fn rows<'a>(pieces: impl Iterator<Item = &'a Piece>) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for row in pieces.flat_map(|piece| piece.text.lines().skip(1)) {
        match row.strip_prefix("(continued) ") {
            Some(rest) => *rows.last_mut().unwrap() += rest.trim_start_matches(|c| c != 'é'),
            None => rows.push(row.into()),
        }
    }
    rows
}

proptest! {
    #![proptest_config(super::seeded())]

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
                rebuilt.extend((line.sign != '-').then_some(line.text.as_str()));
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
        let mut earlier: Vec<(Part, String)> = Vec::new();
        for round in 0..2 {
            let version = |(at, (old, new, fixed)): (usize, &Versions)| {
                file(at, old, fixed.as_ref().filter(|_| round == 1).unwrap_or(new))
            };
            let files: Vec<FileDiff> = texts.iter().enumerate().map(version).collect();
            let cut = |(at, file)| pieces::cut(at, file, &ids::digest([pieces::render(file, None)]), budget);
            let pieces: Vec<Piece> = files.iter().enumerate().flat_map(cut).collect();
            for (at, file) in files.iter().enumerate() {
                let whole = pieces::render(file, None);
                prop_assert_eq!(rows(pieces.iter().filter(|piece| piece.file == at)), whole.lines().skip(1).collect::<Vec<_>>());
            }

            let describe = |piece: &Piece| ShownPiece { path: files[piece.file].path.clone(), digest: piece.digest.clone(), whole: piece.whole };
            let sizes: Vec<usize> = pieces.iter().map(|piece| piece.text.len()).collect();
            let shown: Vec<_> = pieces.iter().map(describe).collect();
            let assignments = assign(&shown, &sizes, &earlier.iter().map(|(part, _)| part.clone()).collect::<Vec<_>>(), budget);
            let mut assigned: Vec<usize> = assignments.iter().flat_map(|assignment| assignment.pieces.clone()).collect();
            assigned.sort_unstable();
            prop_assert_eq!(assigned, (0..pieces.len()).collect::<Vec<_>>());

            let mut parts = Vec::new();
            for assignment in assignments {
                prop_assert!(pieces::join(assignment.pieces.iter().map(|&at| (at, &pieces[at]))).len() <= budget + budget / 8);
                let mut unnumbered: Vec<String> = assignment.pieces.iter().map(|&at| pieces[at].text.replace(|c: char| c.is_ascii_digit(), "")).collect();
                unnumbered.sort();
                if assignment.untouched {
                    prop_assert!(earlier.contains(&(assignment.earlier.unwrap(), unnumbered.concat())));
                }
                let verdict = Verdict::new(Decision::Go, Default::default(), Vec::new());
                let shown = assignment.pieces.iter().map(|&at| shown[at].clone()).collect();
                let (base, tree, guidelines, model) = Default::default();
                parts.push((Part { base, tree, amends: None, guidelines, shown, asked_about: Vec::new(), verdict, model, session: None }, unnumbered.concat()));
            }
            earlier = parts;
        }
    }
}
