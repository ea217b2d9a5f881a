//! Nothing gets around the person: no repository setting, earlier dismissal or other reviewer.

use super::*;
use crate::harness::Reply;
use crate::harness::person::Person;
use crate::samples::has;

#[test]
fn a_request_for_changes_is_never_covered_by_an_earlier_dismissal() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    for content in ["one\n", "two\n"] {
        let hook = Running::gate(&sandbox, &write_payload(&sandbox, "a.txt", content));
        person.next_page().decide(json!({"decision": "no-go"}));
        let run = hook.finish();
        assert_eq!(decision(&run), "deny");
        let id = &run.stdout.split_once("(id ").unwrap().1[..6];
        sandbox
            .pi_review(&["dismiss", id, "--reason", "Overruled."])
            .exits(0);
    }
}

#[test]
fn a_persons_rejection_of_a_commit_holds_when_the_ai_is_asked_next() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.hooks(&[]);
    sandbox.model.answer(|_| Reply::go());
    sandbox.stage("a.txt", "a\n");
    let comments =
        ["one", "two"].map(|code| json!({"file": 0, "lines": [1, 1], "replacement": code}));
    std::thread::scope(|scope| {
        let commit = scope.spawn(|| sandbox.env("PI_REVIEW_REVIEWER", "both").commit(&[]));
        person
            .next_page()
            .decide(json!({"decision": "no-go", "comments": comments}));
        commit.join().unwrap().exits(1);
    });
    sandbox
        .pi_review(&["review", "--dry-run"])
        .exits(0)
        .says("would block it again");
    sandbox
        .commit(&[])
        .exits(1)
        .says("2 findings")
        .says("+ │ two");
    let ids = sandbox.ids();
    sandbox
        .pi_review(&["dismiss", &ids[0], &ids[1], "--reason", "Talked it over."])
        .exits(0);
    sandbox.commit(&[]).exits(0);
    has(sandbox.note("HEAD"), "Reason: Talked it over.");
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn a_closed_page_asks_where_a_rule_would_allow_the_edit() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    for (rule, expected) in [("Bash(echo Edit)", "none"), ("Edit(src/**)", "ask")] {
        sandbox.write(
            ".claude/settings.local.json",
            json!({"permissions": {"allow": [rule]}}).to_string(),
        );
        let payload = write_payload(&sandbox, "src/a.txt", rule);
        let hook = Running::gate(&sandbox, &payload);
        person.next_page().close();
        assert_eq!(decision(&hook.finish()), expected);
    }
}

#[test]
fn the_repository_cannot_switch_the_person_off() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    for config in ["reviewer = \"ai\"\n", "typo = 1\n"] {
        sandbox.base(".pi-review.toml", config);
        let hook = Running::gate(&sandbox, &write_payload(&sandbox, "a.txt", config));
        person.next_page().approve();
        assert_eq!(decision(&hook.finish()), "allow");
    }
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn an_exclusion_does_not_match_the_folders_above_the_agent() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write(
        sandbox.home.join(".config/pi-review/config.toml"),
        "exclude = [\"build/\"]\n",
    );
    let project = sandbox.at(sandbox.root.join("build/project"));
    let payload = |path: &str| {
        let mut payload = write_payload(&project, path, "a\n");
        payload["cwd"] = json!(project.current);
        payload
    };
    assert_eq!(decision(&gate(&project, &payload("build/out.txt"))), "none");
    let hook = Running::gate(&project, &payload("main.py"));
    person.next_page().approve();
    assert_eq!(decision(&hook.finish()), "allow");
}

#[test]
fn an_edit_too_large_for_the_ai_goes_to_the_person() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "ai"]);
    let hook = Running::gate(
        &sandbox.env("PI_REVIEW_MAX_BYTES", "10"),
        &write_payload(&sandbox, "a.txt", &"a\n".repeat(20)),
    );
    person.next_page().approve();
    assert_eq!(
        (decision(&hook.finish()).as_str(), sandbox.calls()),
        ("allow", 0)
    );
}

#[test]
fn masked_values_are_pointed_out_and_notes_outlast_a_second_review() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let hook = Running::gate(
        &sandbox,
        &write_payload(&sandbox, ".env", "HOST=production\n"),
    );
    let page = person.next_page();
    has(
        page.review["notices"].to_string(),
        "Values are masked on 1 changed line, in .env.",
    );
    sandbox.write(".env", "OTHER=1\n");
    page.approve_with_note("Then restart it.");
    person.next_page().approve();
    hook.finish().says("Then restart it.");
}

#[test]
fn a_stored_review_opens_whatever_it_left_out() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.model.script([Reply::go()]);
    sandbox.stage("a.txt", "a\n");
    sandbox.stage("data.csv", "1,2,3\n".repeat(500_000));
    sandbox.pi_review(&["--exclude", "data.csv"]).exits(0);
    let show = Running::start(sandbox.command("pi-review").args(["show", "--web"]));
    let page = person.next_page();
    assert_eq!(page.diff(), "+a\n");
    let excluded = &page.review["files"][1];
    assert_eq!(excluded["path"], "data.csv");
    assert!(excluded["left_out"].is_string(), "{excluded}");
    page.close();
    show.finish();
}
