use super::*;
use crate::config::FailOn;
use Decision::{Go, NoGo};
use Severity::{Critical, Major, Minor};

#[test]
fn what_blocks() {
    let cases = [
        (
            NoGo,
            vec![Critical, Major, Minor],
            None,
            vec![Critical, Major],
        ),
        (NoGo, vec![Minor], None, vec![Minor]),
        (Go, vec![Critical, Major, Minor], None, vec![Critical]),
        (Go, vec![Major, Minor], None, vec![]),
        (Go, vec![Major, Minor], Some(FailOn::Major), vec![Major]),
        (Go, vec![Minor], Some(FailOn::Minor), vec![Minor]),
        (
            NoGo,
            vec![Critical, Major],
            Some(FailOn::Critical),
            vec![Critical],
        ),
        (NoGo, vec![Critical], Some(FailOn::Never), vec![]),
    ];
    for (decision, severities, fail_on, expected) in cases {
        let findings = severities
            .iter()
            .map(|&severity| finding(severity, severity.name()));
        let answer = verdict(decision, findings.collect());
        let mut fixture = Fixture::new();
        fixture.rules.settings.fail_on = fail_on;
        let outcome = fixture
            .run(
                "x = 1\n",
                &FakeReviewer::answering(move |_| Ok(answer.clone())),
            )
            .unwrap();
        let blocking: Vec<Severity> = outcome
            .account
            .blocking()
            .map(|finding| finding.severity)
            .collect();
        assert_eq!(
            blocking, expected,
            "{decision:?} with {severities:?} under {fail_on:?}"
        );
        assert_eq!(outcome.passes(), expected.is_empty());
    }
}
