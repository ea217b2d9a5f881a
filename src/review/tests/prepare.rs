use super::*;
use crate::config::Reviewer;
use crate::review::person::{Person, PersonDecision, Request};
use crate::review::prepare::{Course, Next, prepare};

fn course(review: &Review) -> Course {
    let model = FakeReviewer::approving();
    let (_, course) = prepare(review, &model).unwrap();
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

struct AbsentPerson;

impl Person for AbsentPerson {
    fn decide(&self, _: &Review, _: &Request) -> Result<Option<PersonDecision>> {
        Ok(None)
    }
}

#[test]
fn the_settings_say_whether_a_person_decides_in_the_end() {
    let (mut fixture, change) = (Fixture::new(), new_file("x = 1\n"));
    for (reviewer, has_round, then_person) in [
        (Reviewer::Ai, true, false),
        (Reviewer::Both, true, true),
        (Reviewer::Human, false, true),
    ] {
        fixture.rules.settings.reviewer = reviewer;
        let mut review = fixture.review(&change);
        review.person = Some(&AbsentPerson);
        let course = course(&review);
        assert_eq!(
            (matches!(course.next, Next::Round(_)), course.then_person),
            (has_round, then_person)
        );
    }
}
