//! The cycle's transitions.

use std::collections::HashSet;

use pi_review::base::ids::TreeId;
use pi_review::review::Occasion;
use pi_review::review::cycle::{MAX_CYCLES, continued, put};
use pi_review::store::state::{Cycle, Scope};
use pi_review::verdict::{Author, Finding};
use proptest::collection::vec;
use proptest::prelude::*;

const FAULTS: [&str; 5] = [
    "Divides by zero",
    "Leaks a handle",
    "Races with readers",
    "Trusts user input",
    "Drops errors",
];

fn cycle(scope: Scope, onto: u8, settings: u8) -> Cycle {
    Cycle {
        scope,
        onto: TreeId::new(onto.to_string()),
        settings: settings.to_string(),
        tree: TreeId::default(),
        amends: None,
        paths: vec!["a.rs".into()],
        arguments: Default::default(),
        round: 0,
        rejections: 0,
        open: Vec::new(),
        dismissed: Vec::new(),
        parts: Vec::new(),
        record: None,
    }
}

fn scope() -> impl Strategy<Value = Scope> {
    prop_oneof![
        (0..3u8).prop_map(|n| Scope::Branch(n.to_string())),
        (0..40u8).prop_map(|n| Scope::Target(n.to_string()))
    ]
}

fn occasion() -> impl Strategy<Value = Occasion> {
    prop_oneof![
        Just(Occasion::Commit),
        Just(Occasion::Manual),
        Just(Occasion::Ahead)
    ]
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn a_dismissed_finding_never_reopens_and_ids_hold(rounds in vec((vec((0..5usize, 1..9u32), 0..6), any::<Option<prop::sample::Index>>()), 1..8)) {
        let mut cycle = cycle(Scope::Branch("main".into()), 0, 0);
        let mut dismissed = HashSet::new();
        for (reported, dismissal) in rounds {
            let before = cycle.open.clone();
            let finding = |&(fault, line): &(usize, u32)| Finding { description: FAULTS[fault].into(), file: Some("a.rs".into()), line: Some(line), ..Finding::default() };
            let mut findings: Vec<Finding> = reported.iter().map(finding).collect();
            let resolved = cycle.report(Author::Model, &mut findings);

            prop_assert_eq!(findings.len(), reported.iter().collect::<HashSet<_>>().len());
            prop_assert_eq!(findings.iter().map(|finding| &finding.id).collect::<HashSet<_>>().len(), findings.len());
            for finding in &findings {
                let was_open = before.iter().any(|old| old.id == finding.id);
                prop_assert_eq!(cycle.open.contains(finding), was_open || !dismissed.contains(&finding.description));
            }
            for old in &before {
                let again: Vec<_> = findings.iter().filter(|finding| finding.description == old.description).collect();
                prop_assert_eq!(resolved.contains(old), again.is_empty());
                prop_assert!(again.is_empty() || dismissed.contains(&old.description) || again.iter().any(|finding| finding.repeated && before.iter().any(|old| old.id == finding.id)));
            }
            if let Some(finding) = dismissal.filter(|_| !cycle.open.is_empty()).map(|index| index.get(&cycle.open).clone()) {
                prop_assert!(cycle.dismiss(&finding.id, &"No.".into()));
                dismissed.insert(finding.description);
            }
        }
    }

    #[test]
    fn a_review_touches_no_other_branchs_cycle(steps in vec((scope(), 0..3u8, 0..2u8, occasion(), any::<bool>()), 1..80)) {
        let mut cycles: Vec<Cycle> = Vec::new();
        for (scope, onto, settings, occasion, passed) in steps {
            let before = cycles.clone();
            let new = cycle(scope.clone(), onto, settings);
            let earlier = before.iter().find(|old| (&old.scope, &old.onto, &old.settings) == (&new.scope, &new.onto, &new.settings));
            let mut current = continued(&cycles, new);
            prop_assert_eq!(current.round, earlier.map_or(0, |earlier| earlier.round));
            current.round += 1;
            put(&mut cycles, &current, occasion, passed);

            prop_assert_eq!(cycles.iter().filter(|cycle| (&cycle.scope, &cycle.onto) == (&current.scope, &current.onto)).collect::<Vec<_>>(), [&current]);
            prop_assert!(cycles.len() <= 2 * MAX_CYCLES);
            for old in before.iter().filter(|old| matches!(old.scope, Scope::Branch(_))) {
                let ended = old.scope == scope && (old.onto == current.onto || (occasion == Occasion::Commit && passed));
                prop_assert!(old == &current || cycles.contains(old) != ended);
            }
        }
    }
}
