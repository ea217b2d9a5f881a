use super::*;
use crate::harness::person::{Page, Person};

#[test]
fn the_gate_is_off_until_it_is_switched_on() {
    let sandbox = Sandbox::new();
    sandbox
        .pi_review(&["gate", "status"])
        .exits(0)
        .says("is off");
    assert_eq!(
        gate(
            &sandbox,
            &write_payload(&sandbox, "a.rs", &"x\n".repeat(100_000))
        )
        .text(),
        ""
    );

    sandbox
        .pi_review(&["gate", "on", "--reviewer", "both"])
        .exits(0)
        .says("is on")
        .says("install --agent");
    sandbox
        .pi_review(&["gate", "toggle"])
        .exits(0)
        .says("is off");
    sandbox
        .pi_review(&["gate", "toggle"])
        .exits(0)
        .says("is on")
        .says("the AI, then you");
    sandbox
        .at(&sandbox.root)
        .pi_review(&["gate", "off"])
        .exits(0);
    assert_eq!(
        gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n")).text(),
        ""
    );
}

#[test]
fn status_prints_the_address_of_the_waiting_review() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let running = Running::gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n"));
    let page = person.next_page();
    let status = sandbox.pi_review(&["gate", "status"]).stdout;
    let (_, address) = status.split_once("Page:").unwrap();
    assert_eq!(Page::open(address.trim()).review, page.review);
    page.close();
    running.finish();
}

#[test]
fn whatever_goes_wrong_is_reported_and_exits_0() {
    let (sandbox, _) = Person::at_gate(&[]);
    let payload = write_payload(&sandbox, "a.rs", "x\n").to_string();
    let reports = |run: Run, cause: &str| {
        let run = run.exits(0);
        assert_eq!(decision(&run), "none");
        assert!(
            run.json()["systemMessage"]
                .as_str()
                .unwrap()
                .contains(cause),
            "{run:?}"
        );
    };
    for input in [&b""[..], b"[]", b"\xff\x00", &payload.as_bytes()[..40]] {
        reports(sandbox.pi_review_with_input(&["gate"], input), "payload");
    }
    reports(
        sandbox.pi_review_with_input(&["gate"], r#"{"tool_name":"Edit","tool_input":{}}"#),
        "names no file",
    );
    reports(
        sandbox.pi_review_with_input(&["gate"], vec![b' '; 64_000_001]),
        "64.0 MB",
    );
    for flags in [
        &["gate", "--nope"][..],
        &["gate", "--reviewer", "nope"],
        &["--nope", "gate"],
        &["gate", "nope"],
    ] {
        reports(sandbox.pi_review_with_input(flags, &payload), "nope");
    }
}

#[test]
fn broken_settings_are_reported_and_do_not_jam_the_switch() {
    let (sandbox, _) = Person::at_gate(&[]);
    sandbox.write(
        sandbox.home.join(".config/pi-review/config.toml"),
        "modle = 1\n",
    );
    let run = gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n")).says("config.toml");
    assert_eq!(decision(&run), "none");
    sandbox.pi_review(&["gate", "off"]).exits(0);
}

#[test]
fn a_damaged_switch_is_reported_and_can_be_set_again() {
    let (sandbox, _) = Person::at_gate(&[]);
    sandbox.write(
        sandbox.home.join(".local/state/pi-review/gate/switch.json"),
        "{\"on\": tr",
    );
    gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n")).says("pi-review gate on");
    sandbox.pi_review(&["gate", "on"]).exits(0).says("is on");
}

#[test]
fn a_usage_error_of_another_command_still_fails() {
    let sandbox = Sandbox::new();
    for args in [
        &["--exlude", "gate"][..],
        &["review", "gate", "--nope"],
        &["gate", "on", "--reviewer", "nope"],
    ] {
        sandbox.pi_review(args).exits(2);
    }
}

#[test]
fn an_interrupted_review_grants_nothing_and_holds_up_no_other() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let payload = write_payload(&sandbox, "a.rs", "x\n");
    let running = Running::gate(&sandbox, &payload);
    person.next_page();
    sandbox
        .run(
            "sh",
            &["-c", &format!("kill {}", running.0.as_ref().unwrap().id())],
        )
        .exits(0);
    assert_eq!(decision(&running.finish()), "none");

    let running = Running::gate(&sandbox, &payload);
    person.next_page().approve();
    assert_eq!(decision(&running.finish()), "allow");
}
