use super::*;
use crate::account::{FindingState, ReviewStatus};
use crate::config::OnError;
use crate::masked::Masked;
use crate::record::Extent;

/// Enough for a dozen parts in the fake's window.
fn long_file() -> String {
    (1..=12_000)
        .map(|number| format!("value_{number} = compute({number}, 'text')\n"))
        .collect()
}

/// A finding of full length on each of a prompt's first nine added lines.
fn nine_findings(prompt: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, code) in prompt
        .lines()
        .filter_map(|line| line.split_once(" +value_"))
        .take(9)
    {
        findings.push(Finding {
            description: Masked::line(&format!("{code} is wrong. {}", "More words. ".repeat(40))),
            quote: Some(Masked::line(&format!("value_{code}"))),
            ..finding(Severity::Major, "")
        });
    }
    findings
}

#[test]
fn a_prompt_that_does_not_fit_is_split_for_the_real_window() {
    let (fixture, model) = (Fixture::new(), FakeReviewer::approving());
    let outcome = fixture.run(&long_file(), &model).unwrap();
    assert_eq!(outcome.account.status, ReviewStatus::Approved);
    assert_eq!(outcome.account.effort.parts, model.prompts().len());
    assert_eq!(model.prompts().concat().matches(" +value_").count(), 12_000);
}

#[test]
fn a_part_is_charged_only_for_its_own_open_findings() {
    let fixture = Fixture::new();
    let strict =
        FakeReviewer::answering(|prompt| Ok(verdict(Decision::NoGo, nine_findings(prompt))));
    let first = fixture.run(&long_file(), &strict).unwrap();
    let parts = first.account.effort.parts;
    assert!(parts >= 10);
    assert_eq!(first.account.blocking().count(), 9 * parts);

    let content = FakeReviewer::approving();
    let second = fixture
        .run(&long_file().replace("(7000,", "(7001,"), &content)
        .unwrap();
    assert_eq!(content.prompts().len(), parts);
    assert_eq!(
        content.prompts().concat().matches(" is wrong.").count(),
        9 * parts
    );
    assert_eq!(
        second.account.in_state(FindingState::Fixed).count(),
        9 * parts
    );
}

#[test]
fn a_retry_sends_only_the_parts_that_failed() {
    let fixture = Fixture::new();
    let flaky = FakeReviewer::answering(|prompt| {
        if prompt.contains("+value_12000 ") {
            return Err(provider_failure());
        }
        Ok(verdict(Decision::Go, Vec::new()))
    });
    assert_eq!(
        fixture.run(&long_file(), &flaky).err().unwrap().kind,
        ErrorKind::Reviewer
    );
    let model = FakeReviewer::approving();
    assert_eq!(
        fixture.run(&long_file(), &model).unwrap().account.status,
        ReviewStatus::Approved
    );
    let mut sent = [flaky.prompts(), model.prompts()].concat();
    sent.retain(|prompt| !prompt.contains("+value_12000 "));
    let lines = sent.concat().matches(" +value_").count();
    assert!(lines < 12_000, "a part that had passed was sent again");
}

#[test]
fn a_failure_that_is_allowed_passes_as_not_reviewed_and_covers_nothing() {
    let mut fixture = Fixture::new();
    fixture.rules.settings.on_error = OnError::Allow;
    let outcome = fixture
        .run(
            "x = 1\n",
            &FakeReviewer::answering(|_| Err(provider_failure())),
        )
        .unwrap();
    assert_eq!(outcome.account.status, ReviewStatus::NotReviewed);
    assert_eq!(
        outcome.account.gaps.unreviewed[0].to_string(),
        "a.py (pi failed)"
    );
    assert_eq!(outcome.extent, Extent::Partial);
}

#[test]
fn a_fault_that_several_parts_saw_is_reported_once() {
    let model = FakeReviewer::answering(|prompt| {
        let description = if prompt.contains("+value_1 ") {
            "compute is called with a string where it needs a number."
        } else {
            "The call passes a string, but compute needs a number."
        };
        let quote = Some("value_1 = compute".into());
        Ok(verdict(
            Decision::NoGo,
            vec![Finding {
                quote,
                ..finding(Severity::Major, description)
            }],
        ))
    });
    let outcome = Fixture::new().run(&long_file(), &model).unwrap();
    assert_eq!(outcome.account.threads.len(), 1);
}
