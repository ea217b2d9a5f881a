use super::*;
use crate::config::Reviewer;
use crate::review::identity::Identity;
use crate::review::prepare::{Course, Next, prepare};

fn course(review: &Review) -> Course {
    let model = FakeReviewer::approving();
    let (_, course) = prepare(review, Identity::of(review).unwrap(), &model).unwrap();
    assert!(model.prompts().is_empty());
    course
}

#[test]
fn new_content_gets_a_planned_round_and_nothing_is_written() {
    let fixture = Fixture::new();
    let Next::Round(plan) = course(&fixture.review(&new_file("x = 1\n"))).next else {
        panic!("expected a round");
    };
    assert!(
        plan.parts[0]
            .prompts
            .as_ref()
            .unwrap()
            .fresh
            .contains("1 +x = 1")
    );
    assert!(!fixture.store.dir.exists());
}

#[test]
fn a_verdict_is_known_for_the_same_content_and_settings_alone() {
    let mut fixture = Fixture::new();
    fixture.run("x = 1\n", &FakeReviewer::approving()).unwrap();
    assert!(matches!(
        course(&fixture.review(&new_file("x = 1\n"))).next,
        Next::Known(_)
    ));
    assert!(matches!(
        course(&fixture.review(&new_file("x = 2\n"))).next,
        Next::Round(_)
    ));
    fixture.rules.settings.model = Some("fake/other".into());
    assert!(matches!(
        course(&fixture.review(&new_file("x = 1\n"))).next,
        Next::Round(_)
    ));
}

#[test]
fn a_credential_or_a_lockfile_needs_no_model() {
    let fixture = Fixture::new();
    let token = ["gh", "p_", "R8kZq2LmV7xTn4BcW9", "yHd3FsJ6uPa1GeK5oN"].concat();
    let leak = new_file(&format!("token = \"{token}\"\n"));
    assert!(
        matches!(course(&fixture.review(&leak)).next, Next::Credentials(found) if found.len() == 1)
    );
    let lockfile = proposed::proposed(None, "Cargo.lock", None, b"version = 4\n".into()).unwrap();
    assert!(matches!(
        course(&fixture.review(&lockfile)).next,
        Next::Nothing
    ));
}

#[test]
fn the_policy_says_whether_a_person_decides_in_the_end() {
    let (fixture, change) = (Fixture::new(), new_file("x = 1\n"));
    let mut review = fixture.review(&change);
    assert!(!course(&review).then_person);
    review.policy.reviewer = Reviewer::Both;
    assert!(matches!(
        course(&review),
        Course {
            next: Next::Round(_),
            then_person: true
        }
    ));
    review.policy.reviewer = Reviewer::Human;
    assert!(matches!(
        course(&review),
        Course {
            next: Next::Person,
            then_person: true
        }
    ));
}
