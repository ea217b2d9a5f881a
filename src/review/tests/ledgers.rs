//! A ledger through random rounds and dismissals.

use std::collections::HashSet;

use crate::base::ids::TreeId;
use crate::config::Settings;
use crate::ledger::{Actor, Ledger, Statement};
use crate::masked::Masked;
use crate::review::apply::{ChangeFacts, ModelAnswer, RoundResult, apply};
use crate::review::{Policy, Trigger};
use crate::verdict::{Decision, Finding, Verdict};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

const FAULTS: [&str; 5] = [
    "Divides by zero",
    "Leaks a handle",
    "Races with readers",
    "Trusts user input",
    "Drops errors",
];

/// One round of the same change, in which the model is asked about all that is open.
fn round(ledger: &Ledger, number: usize, faults: &[usize], line: u32) -> (Ledger, Vec<Finding>) {
    let mut findings = Vec::new();
    for &fault in faults {
        findings.push(Finding {
            description: FAULTS[fault].into(),
            file: Some("a.rs".into()),
            line: Some(line),
            ..Finding::default()
        });
    }
    let decision = if findings.is_empty() {
        Decision::Go
    } else {
        Decision::NoGo
    };
    let answer = ModelAnswer {
        verdict: Verdict::new(decision, Masked::default(), findings).with_grounds(),
        asked_about: ledger
            .open()
            .map(|entry| entry.finding.id.clone())
            .collect(),
        reply: None,
    };
    let facts = ChangeFacts {
        tree: TreeId::new(number.to_string()),
        paths: vec!["a.rs".into()],
        ..ChangeFacts::default()
    };
    let policy = Policy::new(Trigger::Commit, &Settings::resolve(Vec::new()).unwrap());
    let (ledger, judgement) = apply(ledger.clone(), RoundResult::Model(answer), &facts, &policy);
    (ledger, judgement.blocking().cloned().collect())
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn just_what_is_reported_and_not_dismissed_is_open_and_ids_hold(
        rounds in vec((btree_set(0..5usize, 0..5), 1..9u32, any::<bool>()), 1..8),
    ) {
        let mut ledger = Ledger::default();
        let mut dismissed = HashSet::new();
        for (number, (faults, line, dismisses)) in rounds.into_iter().enumerate() {
            let faults: Vec<usize> = faults.into_iter().collect();
            let (after, blocking) = round(&ledger, number, &faults, line);
            ledger = after;

            let mut expected: HashSet<&str> = faults.iter().map(|&fault| FAULTS[fault]).collect();
            expected.retain(|fault| !dismissed.contains(*fault));
            let open = ledger.open().map(|entry| entry.finding.description.as_str());
            prop_assert_eq!(&open.collect::<HashSet<_>>(), &expected);
            prop_assert_eq!(blocking.len(), expected.len());
            prop_assert!(ledger.entries().len() <= FAULTS.len(), "each fault keeps its one id");

            if let (true, Some(finding)) = (dismisses, blocking.first()) {
                ledger.dismiss(&finding.id, Statement { by: Actor::default(), text: "No.".into() });
                dismissed.insert(finding.description.to_string());
            }
        }
    }
}
