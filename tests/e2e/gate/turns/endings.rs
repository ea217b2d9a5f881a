//! How a turn ends: who is told what, and that nothing goes on for ever.

use super::*;

#[test]
fn a_person_reviews_the_turn_on_the_page() {
    let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", "human"]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    person.next_page().comment(1, "Start at zero.");
    assert!(is_sent_back(&hook.finish().says("Start at zero.")));

    sandbox.write("a.rs", "zero\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    let page = person.next_page();
    assert_eq!(page.diff(), "+zero\n");
    assert_eq!(page.open_comments()[0]["description"], "Start at zero.");
    page.approve_with_note("Then tell me how.");
    assert!(is_sent_back(&hook.finish().says("Then tell me how.")));
    assert_eq!(agent.stop().stdout, "");

    agent.prompt("More.");
    sandbox.write("a.rs", "zero\none\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    person.next_page();
    sandbox.pi_review(&["gate", "off"]).exits(0);
    assert_eq!(hook.finish().stdout, "");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_finding_on_uncommitted_work_can_be_seen_answered_and_dismissed() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    let feedback = agent.stop().stdout;
    let id = &feedback.split_once(", id ").unwrap().1[..6];
    sandbox.pi_review(&["status"]).says("Off by one.");
    sandbox
        .pi_review(&["reply", "It counts from one."])
        .says("Off by one.");
    assert!(
        last_request(&sandbox)
            .prompt()
            .contains("It counts from one.")
    );

    sandbox
        .pi_review(&["dismiss", id, "--reason", "It counts from one."])
        .exits(0);
    assert_eq!(agent.stop().stdout, "");
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn the_agent_is_sent_back_three_times_and_then_the_user_is_told() {
    let sandbox = gated();
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    for attempt in ["first\n", "second\n", "third\n"] {
        sandbox.write("a.rs", attempt);
        assert!(is_sent_back(&agent.stop().says("Off by one.")));
    }
    sandbox.write("a.rs", "fourth\n");
    assert!(!is_sent_back(
        &agent.stop().says("3 times").says("Off by one.")
    ));

    agent.prompt("Thanks.");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(sandbox.calls(), 4);
}

#[test]
fn no_rejection_is_sent_back_a_second_time() {
    for versions in [&["first\n"][..], &["first\n", "second\n"]] {
        let sandbox = gated();
        sandbox.model.answer(|_| objection());
        let agent = conversation(&sandbox, "one");
        agent.prompt("Count.");
        for version in versions {
            sandbox.write("a.rs", version);
            assert!(is_sent_back(&agent.stop().says("pi-review reply ID")));
        }
        sandbox.write("a.rs", "first\n");
        assert!(!is_sent_back(
            &agent.stop().says("still open").says("Off by one.")
        ));
        assert_eq!(sandbox.calls(), versions.len());
    }
}

#[test]
fn long_feedback_fits_with_the_gravest_first_and_says_where_the_rest_is() {
    let sandbox = gated();
    let mut issues = Vec::new();
    for line in 1..=25 {
        let severity = if line == 25 { "critical" } else { "major" };
        let description = format!("Fault {line}: {}", "it goes wrong. ".repeat(50));
        issues.push(
            json!({"severity": severity, "description": description, "file": "a.rs", "line": line}),
        );
    }
    sandbox.model.script([Reply::no_go(json!(issues))]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write(
        "a.rs",
        (1..=25)
            .map(|n| format!("step({n});\n"))
            .collect::<String>(),
    );
    let answer = agent.stop().json();
    let feedback = answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(feedback.len() < 9500, "{}", feedback.len());
    assert!(feedback.split("Fault ").nth(1).unwrap().starts_with("25:"));
    assert!(feedback.contains("of 25 in full. Run `pi-review status --all`"));
    let rest = sandbox
        .env("CLAUDECODE", "1")
        .pi_review(&["status", "--all"]);
    assert_eq!(rest.text().matches("Fault ").count(), 25);
}

#[test]
fn findings_on_work_that_was_reverted_are_no_longer_listed() {
    let sandbox = gated();
    sandbox.base("a.rs", "zero\n");
    sandbox.write("a.rs", "zero\nthe user's\n");
    sandbox.model.script([objection()]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\nthe user's\n");
    assert!(is_sent_back(&agent.stop()));
    sandbox.write("a.rs", "zero\nthe user's\n");
    assert_eq!(agent.stop().stdout, "");
    sandbox.pi_review(&["status"]).omits("Off by one.");
}

#[test]
fn a_question_opens_the_page_again_with_the_agents_answer() {
    for is_committed in [false, true] {
        let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", "human"]);
        let agent = conversation(&sandbox, "one");
        agent.prompt("Count.");
        sandbox.stage("a.rs", "1\n");
        if is_committed {
            sandbox.commit_unreviewed("Count");
        }
        let hook = Running::gate(&sandbox, &agent.payload("Stop"));
        person.next_page().comment(1, "Why 1?");
        assert!(is_sent_back(&hook.finish().says("Why 1?")));

        let mut stop = agent.payload("Stop");
        stop["last_assistant_message"] = json!("Pages are counted from one.");
        let hook = Running::gate(&sandbox, &stop);
        let page = person.next_page();
        has(page.review.to_string(), "Pages are counted from one.");
        has(page.review.to_string(), "Why 1?");
        page.approve();
        assert_eq!(hook.finish().stdout, "");
        agent.prompt("Thanks.");
        assert_eq!(agent.stop().stdout, "");
    }
}

#[test]
fn the_second_page_has_the_earlier_comments_whatever_happened_meanwhile() {
    for meanwhile in ["the user saves", "the agent commits", "the hook reviews"] {
        let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", "human"]);
        sandbox.model.answer(|_| Reply::go());
        let agent = conversation(&sandbox, "one");
        agent.prompt("Count.");
        sandbox.write("a.rs", "one\n");
        let hook = Running::gate(&sandbox, &agent.payload("Stop"));
        let page = person.next_page();
        if meanwhile == "the user saves" {
            sandbox.write("README.md", "# Sample\nthe user's\n");
        }
        page.comment(1, "Start at zero.");
        hook.finish();

        sandbox.stage("a.rs", "one\nzero\n");
        if meanwhile == "the hook reviews" {
            sandbox.hooks(&[]);
        }
        if meanwhile != "the user saves" {
            sandbox.commit(&[]).exits(0);
        }
        let hook = Running::gate(&sandbox, &agent.payload("Stop"));
        let page = person.next_page();
        assert!(
            page.review.to_string().contains("Start at zero."),
            "{meanwhile}"
        );
        page.approve();
        assert_eq!(hook.finish().stdout, "");
    }
}

#[test]
fn what_a_person_approved_over_the_ai_is_committed_in_their_name() {
    let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", "both"]);
    sandbox.hooks(&[]);
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    for (file, text) in [("a.rs", "one\n"), ("a.rs", "one\ntwo\n")] {
        agent.prompt("Count.");
        sandbox.write(file, text);
        let hook = Running::gate(&sandbox, &agent.payload("Stop"));
        person.next_page().approve();
        assert_eq!(hook.finish().stdout, "");
        sandbox.git(&["add", "--all"]);
        sandbox.commit(&[]).exits(0);
        let name = sandbox.git(&["log", "-1", "--format=%cn"]);
        has(sandbox.note("HEAD"), format!("Decided by: {}", name.trim()));
    }
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_turn_that_adds_a_credential_goes_to_the_person_or_back_to_the_agent() {
    let line = format!(
        "token = \"ghp_{}\"\n",
        "R8f3kQ9zLm2XvB7nT4cY6wHs1JdP5aGe0UiO"
    );
    for is_committed in [false, true] {
        for reviewer in ["human", "ai"] {
            let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", reviewer]);
            let agent = conversation(&sandbox, "one");
            agent.prompt("Log in.");
            sandbox.stage("a.rs", &line);
            if is_committed {
                sandbox.commit_unreviewed("Log in");
            }
            let hook = Running::gate(&sandbox, &agent.payload("Stop"));
            if reviewer == "human" {
                person
                    .next_page()
                    .comment(1, "Read it from the environment.");
            }
            let run = hook.finish().omits("R8f3kQ9z");
            let points = if reviewer == "human" { 2 } else { 1 };
            assert_eq!(
                run.stdout.matches("## a.rs:1").count(),
                points,
                "{}",
                run.stdout
            );
            assert_eq!(sandbox.calls(), 0);
        }
    }
}

#[test]
fn an_agent_writes_no_rule_for_the_team() {
    let sandbox = gated();
    sandbox.model.script([objection()]);
    sandbox.stage("a.rs", "one\n");
    sandbox.pi_review(&[]).exits(1);
    let id = &sandbox.ids()[0];
    sandbox
        .env("COPILOT_CLI", "1")
        .pi_review(&["dismiss", id, "--remember", "--reason", "not an issue"])
        .says("may not write a rule");
    assert_eq!(sandbox.ids().len(), 1);
    assert_eq!(sandbox.git(&["status", "--short"]).trim(), "A  a.rs");
}
