//! Which cycles a review carries on and ends.

use crate::base::ids::TreeId;
use crate::config::Settings;
use crate::record::Scope;
use crate::review::cycle::{MAX_CYCLES, continued, put};
use crate::review::{Policy, Trigger};
use crate::store::state::Cycle;
use proptest::collection::vec;
use proptest::prelude::*;

fn first_round() -> impl Strategy<Value = Cycle> {
    let scope = prop_oneof![
        (0..3u8).prop_map(|n| Scope::Branch(n.to_string())),
        (0..40u8).prop_map(|n| Scope::Target(n.to_string()))
    ];
    (scope, 0..3u8, 0..2u8).prop_map(|(scope, onto, settings)| Cycle {
        scope,
        onto: TreeId::new(onto.to_string()),
        settings: settings.to_string(),
        tree: TreeId::default(),
        amends: None,
        paths: vec!["a.rs".into()],
        arguments: Default::default(),
        round: 0,
        rejections: 0,
        parts: Vec::new(),
        record: None,
        expenses: Vec::new(),
    })
}

fn trigger() -> impl Strategy<Value = Trigger> {
    prop_oneof![
        Just(Trigger::Commit),
        Just(Trigger::Manual),
        Just(Trigger::Ahead)
    ]
}

fn is_same_change(a: &Cycle, b: &Cycle) -> bool {
    a.scope == b.scope && a.onto == b.onto
}

fn check_one_review(cycles: &mut Vec<Cycle>, new: Cycle, trigger: Trigger, passed: bool) {
    let before = cycles.clone();
    let earlier = before
        .iter()
        .find(|old| is_same_change(old, &new) && old.settings == new.settings);
    let mut current = continued(cycles, new);
    assert_eq!(current.round, earlier.map_or(0, |earlier| earlier.round));
    current.round += 1;
    let policy = Policy::new(trigger, &Settings::resolve(Vec::new()).unwrap());
    put(cycles, &current, &policy, passed);

    let same: Vec<&Cycle> = cycles
        .iter()
        .filter(|cycle| is_same_change(cycle, &current))
        .collect();
    assert_eq!(same, [&current]);
    assert!(cycles.len() <= 2 * MAX_CYCLES);
    let is_new_commit = trigger == Trigger::Commit && passed;
    for old in &before {
        if matches!(old.scope, Scope::Branch(_)) && *old != current {
            let ended = old.scope == current.scope && (old.onto == current.onto || is_new_commit);
            assert_eq!(cycles.contains(old), !ended);
        }
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_review_touches_no_other_branchs_cycle(
        reviews in vec((first_round(), trigger(), any::<bool>()), 1..80),
    ) {
        let mut cycles = Vec::new();
        for (new, trigger, passed) in reviews {
            check_one_review(&mut cycles, new, trigger, passed);
        }
    }
}
