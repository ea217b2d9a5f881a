//! Seeded properties of reading notes, over any mixture of their lines.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::compose::{self, Amend, Omission};
use super::fingerprint::Fingerprint;
use super::items::ListItem;
use super::note::{Note, Standing};
use super::wording::*;
use crate::base::ids::CommitId;

const LINES: [&str; 31] = [
    GO,
    NO_GO,
    "Decision: go (no-go waived by --fail-on never)",
    EMPTY,
    CLEAN_MERGE,
    UNREVIEWED,
    REJECTED,
    ISSUES,
    DISMISSED,
    FIXED,
    FIXED_EARLIER,
    PAID_ROUNDS,
    PREVIOUS,
    AMENDED,
    NOT_AMENDED,
    SAME_CONTENT,
    CARRIED,
    FINGERPRINT,
    "Change: from a to tree b, paths c, hunks d, with e",
    "Commit: old",
    "Commit: other",
    "- [critical] A fault. (a.py:1)",
    "- 0a1b: $0.5, 2 s, a/model",
    "- 0a1c: $NaN, inf s, a/model",
    "- ",
    "  Finding a1b2c3, by the model, blocking",
    "  Dismissed by the agent pi",
    "  ",
    "",
    "",
    "é\u{1b}[2J",
];

fn any_note() -> impl Strategy<Value = String> {
    let line = prop::sample::select(&LINES[..]);
    let lines = (prop::collection::vec(line, 0..12), any::<bool>());
    lines.prop_map(|(mut lines, is_bound)| {
        if is_bound {
            lines.push("Commit: old");
        }
        lines.join("\n")
    })
}

fn reread(body: crate::masked::Masked, old: &Note) -> Note {
    let commit = CommitId::new("new");
    let text = compose::bound(compose::with_earlier_history(body, old), &[], &commit);
    assert_eq!(Note::parse(&text, "another"), None);
    Note::parse(&text, &commit).expect("what we write can be read")
}

proptest! {
    #![proptest_config(Config {
        cases: Config::default().cases * 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn rewriting_a_commit_never_improves_its_standing_or_loses_a_cost(text in any_note()) {
        let Some(old) = Note::parse(&text, "old") else {
            return Ok(());
        };
        let id = CommitId::new("old");
        let carried = reread(compose::carried(&id, &old), &old);
        let reworded = reread(compose::amended(&id, &old, Amend::MessageOnly), &old);
        let bypass = Amend::NotReviewed(Omission::Skipped);
        let changed = reread(compose::amended(&id, &old, bypass), &old);

        prop_assert_eq!(changed.standing(), Standing::Unreviewed);
        for new in [&carried, &reworded, &changed] {
            prop_assert!(old.standing().is_fine() || !new.standing().is_fine(), "{}", new.body);
            prop_assert!(new.fingerprints.is_empty());
            for round in old.paid_rounds().iter().filter_map(ListItem::paid_round) {
                prop_assert!(round.cost.is_finite() && round.seconds.is_finite());
                prop_assert!(new.body.contains(round.id));
            }
        }
        for line in &old.fingerprints {
            if let Some(fingerprint) = Fingerprint::parse(line) {
                prop_assert_eq!(&fingerprint.to_string(), line);
            }
        }
    }
}
