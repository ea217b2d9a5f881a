//! Patch input.

use crate::change::patch::entries;
use crate::change::{Entry, FileVersion};
use proptest::collection::vec;
use proptest::prelude::*;

fn text() -> impl Strategy<Value = String> {
    let line = prop_oneof![8 => "[a-f]{0,2}\n", 1 => Just("-- a\n".to_string()), 1 => Just("++ é\r\n".to_string()), 1 => Just("@@ -1 +1 @@\n".to_string())];
    (vec(line, 1..40), "[xy]?").prop_map(|(lines, last)| lines.concat() + &last)
}

fn patch(old: &str, new: &str) -> String {
    diffy::DiffOptions::new()
        .set_original_filename("a/f")
        .set_modified_filename("b/f")
        .create_patch(old, new)
        .to_string()
}

fn sides(entry: &Entry) -> [String; 2] {
    [&entry.old, &entry.new].map(|side| {
        String::from_utf8(side.as_ref().and_then(FileVersion::bytes).unwrap().into()).unwrap()
    })
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_patch_gives_back_both_versions(old in text(), new in text()) {
        prop_assume!(old != new);
        let known = entries(patch(&old, &new).as_bytes(), &|_| Some(old.clone().into())).unwrap();
        prop_assert_eq!(sides(&known[0]), [old.clone(), new.clone()]);

        let alone = entries(patch(&old, &new).as_bytes(), &|_| None).unwrap();
        for (fragment, whole) in sides(&alone[0]).iter().zip([&old, &new]) {
            prop_assert!(fragment.lines().zip(whole.lines()).all(|(shown, real)| shown == real || shown == "…"));
        }
    }

    #[test]
    fn a_patch_may_lose_its_last_line_end(old in text(), new in text()) {
        prop_assume!(old != new);
        let patch = patch(&old, &new);
        let staged = Some(old.clone().into_bytes());
        let known = entries(&patch.as_bytes()[..patch.len() - 1], &|_| staged.clone());
        // An empty line of context is written as a line end alone, so the last one is lost whole.
        if !patch.ends_with("\n\n") {
            prop_assert_eq!(sides(&known.unwrap()[0]), [old, new]);
        }
    }

    #[test]
    fn a_cut_patch_is_refused_unless_it_ends_with_a_hunk(old in text(), new in text(), at in any::<prop::sample::Index>()) {
        let whole = patch(&old, &new);
        let cut = crate::base::text::prefix(&whole, at.index(whole.len()));
        if entries(cut.as_bytes(), &|_| None).is_ok() {
            let mut rest = whole[cut.len()..].split('\n').skip(usize::from(!cut.ends_with('\n')));
            let lost_lines = rest.by_ref().take_while(|line| !line.starts_with("@@")).filter(|line| line.starts_with(['+', '-']));
            prop_assert_eq!(lost_lines.count(), 0, "{}", cut);
        }
    }

    #[test]
    fn no_damage_makes_it_panic_or_return_a_file_with_no_side(old in text(), new in text(), at in any::<prop::sample::Index>(), noise in "[-+@ ,0-9\n\\\\]{1,12}") {
        let mut damaged = patch(&old, &new);
        damaged.insert_str(crate::base::text::prefix(&damaged, at.index(damaged.len())).len(), &noise);
        prop_assert!(entries(damaged.as_bytes(), &|_| Some(old.clone().into())).unwrap_or_default().iter().all(|entry| entry.sides().count() > 0));
    }
}
