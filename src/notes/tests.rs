//! Seeded properties of reading notes, over any mixture of their lines.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::note::Note;
use crate::base::ids::CommitId;

const LINES: [&str; 28] = [
    "Decision: go",
    "Decision: no-go",
    "Decision: go (no-go waived by --fail-on never)",
    "Nothing to review: the commit changes no file.",
    "No pi-review associated with this commit (its review is waiting).",
    "This tree had been rejected.",
    "Issues:",
    "Dismissed:",
    "Fixed:",
    "Fixed in earlier versions:",
    "Paid rounds:",
    "Not reviewed:",
    "Previous review (amended from 1a):",
    "Amended review:",
    "Amended without re-review (skipped).",
    "Amended without re-review: the content did not change.",
    "Carried from 2b, which adds and removes the same lines.",
    "Change: from a to tree b, paths c, hunks d, with e",
    "Commit: 3c",
    "Commit: 4d",
    "Data: {\"now\":7}",
    "- [critical] A fault. (a.py:1) Reason: no",
    "- 0a1b: $0.5, 2 s, a/model",
    "- 0a1c: $NaN, inf s, a/model",
    "- ",
    "  Finding a1b2c3, by the model, blocking",
    "  Dismissed by the agent pi",
    "",
];

fn any_note() -> impl Strategy<Value = Option<Note>> {
    vec(select(&LINES[..]), 0..25).prop_map(|lines| Note::parse(&lines.join("\n"), "3c"))
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_note_reads_back_as_it_was_written_and_only_on_its_own_commit(note in any_note()) {
        if let Some(note) = note {
            let text = note.render(&CommitId::new("5e"));
            prop_assert_eq!(Note::parse(&text, "6f"), None);
            prop_assert_eq!(Note::parse(&text, "5e"), Some(note));
        }
    }

    #[test]
    fn merging_loses_no_cost_and_needs_no_second_pass(ours in any_note(), theirs in any_note()) {
        if let (Some(ours), Some(theirs)) = (ours, theirs) {
            let merged = ours.clone().merged_with(theirs.clone());
            for expense in ours.expenses().chain(theirs.expenses()) {
                prop_assert!(merged.expenses().any(|kept| kept.id == expense.id));
            }
            prop_assert_eq!(&merged.clone().merged_with(merged.clone()), &merged);
        }
    }
}
