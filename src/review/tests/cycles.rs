//! Which cycles a review carries on and ends.

use crate::base::ids::TreeId;
use crate::review::cycle::{Fate, MAX_CYCLES, continued, put};
use crate::store::state::{Cycle, Scope};
use proptest::collection::vec;
use proptest::prelude::*;

fn first_round() -> impl Strategy<Value = Cycle> {
    let scope = prop_oneof![
        (0..3u8).prop_map(|n| Scope::Staged(n.to_string())),
        (0..40u8).prop_map(|n| Scope::Other(n.to_string()))
    ];
    (scope, 0..3u8, 0..2u8).prop_map(|(scope, onto, settings)| Cycle {
        scope,
        onto: TreeId::new(onto.to_string()),
        settings: settings.to_string(),
        paths: vec!["a.rs".into()],
        round: 0,
        parts: Vec::new(),
        expenses: Vec::new(),
    })
}

fn is_same_change(a: &Cycle, b: &Cycle) -> bool {
    a.scope == b.scope && a.onto == b.onto
}

fn check_one_review(cycles: &mut Vec<Cycle>, new: Cycle, is_new_commit: bool) {
    let before = cycles.clone();
    let earlier = before
        .iter()
        .find(|old| is_same_change(old, &new) && old.settings == new.settings);
    let mut current = continued(cycles, new);
    assert_eq!(current.round, earlier.map_or(0, |earlier| earlier.round));
    current.round += 1;
    let fate = if is_new_commit {
        Fate::Committed
    } else {
        Fate::GoesOn
    };
    put(cycles, &current, fate);

    let same: Vec<&Cycle> = cycles
        .iter()
        .filter(|cycle| is_same_change(cycle, &current))
        .collect();
    assert_eq!(same, [&current]);
    assert!(cycles.len() <= 2 * MAX_CYCLES);
    for old in &before {
        if matches!(old.scope, Scope::Staged(_)) && *old != current {
            let ended = old.scope == current.scope && (old.onto == current.onto || is_new_commit);
            assert_eq!(cycles.contains(old), !ended);
        }
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_review_touches_no_other_branchs_cycle(
        reviews in vec((first_round(), any::<bool>()), 1..80),
    ) {
        let mut cycles = Vec::new();
        for (new, is_new_commit) in reviews {
            check_one_review(&mut cycles, new, is_new_commit);
        }
    }
}
