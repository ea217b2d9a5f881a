//! The gate with the AI as its reviewer.

use std::os::unix::fs::symlink;

use super::*;
use crate::harness::Reply;
use crate::harness::person::Person;

fn objection(description: &str) -> Reply {
    Reply::no_go(
        json!([{"severity": "major", "description": description, "file": "a.rs", "line": 1}]),
    )
}

#[test]
fn a_pass_grants_no_permission() {
    let (sandbox, _) = Person::at_gate(&["--reviewer", "ai"]);
    sandbox.model.script([Reply::go()]);
    assert_eq!(
        gate(&sandbox, &write_payload(&sandbox, "a.rs", "let x = 1;\n")).stdout,
        ""
    );
    let prompt = sandbox.model.requests()[0].prompt();
    assert!(
        prompt.contains("let x = 1;") && prompt.contains("unfinished"),
        "{prompt}"
    );
}

#[test]
fn it_remembers_its_denials_and_after_three_the_person_is_asked() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "ai"]);
    let attempt = |number: u32| write_payload(&sandbox, "a.rs", &format!("let x = {number};\n"));
    for number in 1..=3 {
        sandbox
            .model
            .script([objection(&format!("Fault {number}."))]);
        let run = gate(&sandbox, &attempt(number))
            .says("was not made")
            .says(format!("Fault {number}."));
        assert_eq!(decision(&run), "deny");
    }
    assert!(sandbox.model.requests()[1].prompt().contains("Fault 1."));
    assert!(person.addresses().is_empty());

    sandbox.model.answer(|_| objection("Still wrong."));
    let running = Running::gate(&sandbox, &attempt(4));
    person.next_page().approve();
    assert_eq!(decision(&running.finish()), "allow");
    assert_eq!(
        decision(&gate(&sandbox, &attempt(5))),
        "deny",
        "the count starts again"
    );
}

#[test]
fn repeating_a_denied_edit_costs_nothing_and_still_reaches_the_person() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "ai"]);
    sandbox.model.script([objection("Wrong.")]);
    let payload = write_payload(&sandbox, "a.rs", "x\n");
    for _ in 0..3 {
        assert_eq!(decision(&gate(&sandbox, &payload).says("Wrong.")), "deny");
    }
    let running = Running::gate(&sandbox, &payload);
    person.next_page().approve();
    assert_eq!(decision(&running.finish()), "allow");
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn with_both_the_person_sees_the_findings_and_decides() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "both"]);
    sandbox.model.script([objection("Off by one.")]);
    let running = Running::gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n"));
    let page = person.next_page();
    assert_eq!(page.review["findings"][0]["description"], "Off by one.");
    page.decide(json!({"decision": "no-go"}));
    assert_eq!(decision(&running.finish().says("Off by one.")), "deny");
}

#[test]
fn a_failing_model_is_reported_and_blocks_nothing() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "ai"]);
    sandbox.model.answer(|_| Reply::error(401, "bad key"));
    let payload = write_payload(&sandbox, "a.rs", "x\n");
    assert_eq!(decision(&gate(&sandbox, &payload).says("bad key")), "none");
    assert_eq!(
        decision(&gate(&sandbox.without_pi(), &payload).says("not reviewed")),
        "none"
    );

    sandbox
        .pi_review(&["gate", "on", "--reviewer", "both"])
        .exits(0);
    let running = Running::gate(&sandbox, &payload);
    let page = person.next_page();
    assert!(page.review["notices"].to_string().contains("bad key"));
    page.approve();
    assert_eq!(decision(&running.finish()), "allow");
}

#[test]
fn private_files_go_to_the_person_and_never_to_a_model() {
    for reviewer in ["ai", "both"] {
        let (sandbox, mut person) = Person::at_gate(&["--reviewer", reviewer]);
        sandbox.write(".gitignore", "private/\n*.local\n");
        sandbox.write("private/notes", "old\n");
        sandbox.write("../outside/notes", "old\n");
        sandbox.at("nested").git(&["init", "--quiet"]);
        for (link, target) in [
            ("to-ignored", "private/notes"),
            ("to-outside", "../outside/notes"),
            ("to-folder", "../outside"),
            ("dangling", "../outside/new"),
            ("deep", "private"),
        ] {
            symlink(target, sandbox.path(link)).unwrap();
        }
        for path in [
            "private/notes",
            "private/new/file",
            "new.local",
            ":(top)new.local",
            "../outside/notes",
            "missing/../../outside/notes",
            "to-folder/../beside",
            "to-ignored",
            "to-outside",
            "to-folder/new",
            "dangling",
            "deep/notes",
            ".git/config",
            "nested/file",
        ] {
            let running = Running::gate(&sandbox, &write_payload(&sandbox, path, "x\n"));
            let page = person.next_page();
            assert!(
                page.review["notices"]
                    .to_string()
                    .contains("not sent to a model"),
                "{path}: {}",
                page.review
            );
            page.approve();
            assert_eq!(decision(&running.finish()), "allow", "{path}");
        }
        assert_eq!(sandbox.model.requests().len(), 0);
    }
}

#[test]
fn an_edit_leaves_the_open_commit_cycle_alone() {
    let (sandbox, _) = Person::at_gate(&["--reviewer", "ai"]);
    sandbox
        .model
        .script([objection("A staged fault."), objection("A proposed fault.")]);
    sandbox.stage("a.rs", "staged\n");
    sandbox.pi_review(&[]).exits(1);
    gate(&sandbox, &write_payload(&sandbox, "a.rs", "proposed\n"))
        .says("A proposed fault.")
        .omits("A staged fault.");
    sandbox
        .pi_review(&[])
        .exits(1)
        .says("A staged fault.")
        .omits("A proposed fault.");
}

#[test]
fn it_reviews_the_other_checkouts_and_sees_the_agents_earlier_edits() {
    let (sandbox, person) = Person::at_gate(&["--reviewer", "ai"]);
    sandbox.model.answer(|_| Reply::go());
    for checkout in [".", "../linked", ".claude/worktrees/nested"] {
        if checkout != "." {
            sandbox.git(&["worktree", "add", "--quiet", checkout]);
        }
        let there = sandbox.at(checkout);
        there.write("README.md", "marker in a tracked file\n");
        there.write("notes.txt", "marker in the user's notes\n");
        let earlier = format!("{checkout}/src/earlier.rs");
        let content = "marker in the agent's new file\n";
        gate(&sandbox, &write_payload(&sandbox, &earlier, content));
        sandbox.write(&earlier, content);

        let search = Reply::call("grep", json!({"pattern": "marker"}));
        sandbox.model.script([search]);
        let later = format!("{checkout}/later.rs");
        assert_eq!(
            gate(&sandbox, &write_payload(&sandbox, &later, checkout)).stdout,
            ""
        );
        let found = sandbox
            .model
            .requests()
            .pop()
            .unwrap()
            .tool_results()
            .join("");
        assert!(found.contains("a tracked file") && found.contains("agent's new file"));
        assert!(!found.contains("user's notes"), "{found}");
    }
    assert!(person.addresses().is_empty());
}
