use super::*;
use crate::base::ids::{FindingId, TreeId};
use crate::config::FailOn;
use crate::ledger::{Actor, FindingState, Ledger, Statement};
use crate::record::{Judgement, ReviewStatus};
use crate::review::apply::{ChangeFacts, ModelAnswer, RoundResult, apply};
use Decision::{Go, NoGo};
use Severity::{Critical, Major, Minor};

fn change(base: &str, tree: &str) -> ChangeFacts {
    ChangeFacts {
        base: TreeId::new(base),
        tree: TreeId::new(tree),
        paths: vec!["a.py".into()],
        ..ChangeFacts::default()
    }
}

fn answer(verdict: Verdict, asked_about: &[&FindingId]) -> ModelAnswer {
    ModelAnswer {
        verdict,
        asked_about: asked_about.iter().copied().cloned().collect(),
        reply: None,
    }
}

fn judge(
    ledger: &mut Ledger,
    answer: ModelAnswer,
    facts: &ChangeFacts,
    fail_on: Option<FailOn>,
) -> Judgement {
    let policy = Policy {
        fail_on,
        ..Policy::new(Trigger::Commit, &Settings::resolve(Vec::new()).unwrap())
    };
    let (after, judgement) = apply(ledger.clone(), RoundResult::Model(answer), facts, &policy);
    *ledger = after;
    judgement
}

/// A ledger with one finding, which blocked the change from "base" to "first".
fn one_open_finding() -> (Ledger, FindingId) {
    let mut ledger = Ledger::default();
    let no_go = answer(verdict(NoGo, vec![finding(Major, "Divides by zero.")]), &[]);
    let judgement = judge(&mut ledger, no_go, &change("base", "first"), None);
    let id = judgement.findings()[0].id.clone();
    (ledger, id)
}

fn words(text: &'static str) -> Statement {
    Statement {
        by: Actor::default(),
        text: text.into(),
    }
}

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
            .map(|&severity| finding(severity, severity.name()))
            .collect();
        let result = answer(verdict(decision, findings), &[]);
        let judgement = judge(
            &mut Ledger::default(),
            result,
            &change("base", "first"),
            fail_on,
        );
        let blocking: Vec<Severity> = judgement
            .blocking()
            .map(|finding| finding.severity)
            .collect();
        assert_eq!(
            blocking, expected,
            "{decision:?} with {severities:?} under {fail_on:?}"
        );
        assert_eq!(
            judgement.status == ReviewStatus::Approved,
            expected.is_empty()
        );
    }
}

#[test]
fn a_minor_finding_does_not_block_beside_a_dismissed_major_one() {
    let (mut ledger, id) = one_open_finding();
    ledger.dismiss(&id, words("Callers check."));
    let findings = vec![
        finding(Major, "Divides by zero."),
        finding(Minor, "Rounds down."),
    ];
    let judgement = judge(
        &mut ledger,
        answer(verdict(NoGo, findings), &[]),
        &change("base", "first"),
        None,
    );
    assert_eq!(judgement.status, ReviewStatus::Approved);
    assert_eq!(
        (judgement.dismissed().count(), judgement.summary()),
        (1, None)
    );
}

#[test]
fn a_finding_is_fixed_by_the_next_version_and_withdrawn_by_a_reply() {
    let (mut ledger, id) = one_open_finding();
    judge(
        &mut ledger,
        answer(verdict(Go, Vec::new()), &[&id]),
        &change("base", "second"),
        None,
    );
    assert_eq!(ledger.get(&id).unwrap().state, FindingState::Fixed);

    let (mut ledger, id) = one_open_finding();
    let yielding = ModelAnswer {
        reply: Some(words("It cannot be empty.")),
        ..answer(verdict(Go, Vec::new()), &[&id])
    };
    let judgement = judge(&mut ledger, yielding, &change("base", "first"), None);
    assert_eq!(
        judgement.withdrawn().next().unwrap().replies,
        [words("It cannot be empty.")]
    );
    assert_eq!(judgement.fixed().count(), 0);
}

#[test]
fn a_later_commit_fixes_a_finding_only_if_it_was_shown_it_and_dealt_with_it() {
    let (before, id) = one_open_finding();
    let naming = Verdict {
        fixed: vec![id.clone()],
        ..verdict(Go, Vec::new())
    };
    let silent = verdict(Go, Vec::new());
    let elsewhere = change("first", "later");
    let on_its_code = ChangeFacts {
        touched: vec![id.clone()],
        ..elsewhere.clone()
    };
    let cases = [
        (
            answer(naming.clone(), &[]),
            &on_its_code,
            FindingState::Open,
        ),
        (
            answer(silent.clone(), &[&id]),
            &elsewhere,
            FindingState::Open,
        ),
        (answer(naming, &[&id]), &elsewhere, FindingState::Fixed),
        (answer(silent, &[&id]), &on_its_code, FindingState::Fixed),
    ];
    for (answer, facts, expected) in cases {
        let mut ledger = before.clone();
        judge(&mut ledger, answer, facts, None);
        assert_eq!(ledger.get(&id).unwrap().state, expected);
    }
}

#[test]
fn an_open_finding_follows_its_file_through_a_rename() {
    let (mut ledger, id) = one_open_finding();
    let renaming = ChangeFacts {
        renames: vec![("a.py".into(), "b.py".into())],
        ..change("first", "later")
    };
    judge(
        &mut ledger,
        answer(verdict(Go, Vec::new()), &[&id]),
        &renaming,
        None,
    );
    let entry = ledger.get(&id).unwrap();
    assert!(entry.is_open() && entry.finding.file == Some("b.py".into()));
}
