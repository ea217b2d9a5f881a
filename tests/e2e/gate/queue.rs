//! Edits that wait for one another, and reviews that nobody needs any longer.

use super::*;
use crate::harness::person::Person;

const THREE_LINES: &str = "one\ntwo\nthree\n";

fn replacing(sandbox: &Sandbox, old: &str, new: &str) -> Value {
    let mut payload = recorded(sandbox, "edit");
    payload["tool_input"] =
        json!({"file_path": sandbox.path("a.txt"), "old_string": old, "new_string": new});
    payload["permission_mode"] = json!("acceptEdits");
    payload
}

#[test]
fn edits_of_one_file_that_arrive_together_take_one_page_each() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write("a.txt", THREE_LINES);
    let words = ["one", "two", "three"];
    let mut hooks = Vec::new();
    let mut first_page = None;
    for (waiting, word) in words.iter().enumerate() {
        let payload = replacing(&sandbox, word, &word.to_uppercase());
        hooks.push(Running::gate(&sandbox, &payload));
        first_page
            .get_or_insert_with(|| person.next_page())
            .wait_for_queue(waiting);
    }

    let diffs = [
        "-one\n+ONE\n two\n three\n",
        " ONE\n-two\n+TWO\n three\n",
        " ONE\n TWO\n-three\n+THREE\n",
    ];
    for ((word, hook), diff) in words.iter().zip(hooks).zip(diffs) {
        let page = first_page.take().unwrap_or_else(|| person.next_page());
        assert_eq!(page.diff(), diff);
        let context = page.review["context"].to_string();
        assert!(context.contains("Claude Code") && context.contains("repo"));
        page.approve();
        assert_eq!(decision(&hook.finish()), "allow");
        let edited = sandbox.read("a.txt").replace(word, &word.to_uppercase());
        sandbox.write("a.txt", edited);
    }
    assert_eq!(person.addresses().len(), 3);
}

#[test]
fn gate_off_releases_what_waits_and_what_is_queued() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write("a.txt", THREE_LINES);
    let shown = Running::gate(&sandbox, &replacing(&sandbox, "one", "1"));
    let mut page = person.next_page();
    let same_file = Running::gate(&sandbox, &replacing(&sandbox, "two", "2"));
    let other_file = Running::gate(&sandbox, &write_payload(&sandbox, "b.txt", "b\n"));
    page.wait_for_queue(2);
    sandbox.pi_review(&["gate", "off"]).exits(0);
    for hook in [shown, same_file, other_file] {
        assert_eq!(hook.finish().stdout, "");
    }
}

#[test]
fn an_edit_whose_agent_is_gone_leaves_the_queue() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let mut orphan = Running::gate(&sandbox, &write_payload(&sandbox, "a.txt", "a\n"));
    person.next_page();
    let next = Running::gate(&sandbox, &write_payload(&sandbox, "b.txt", "b\n"));
    drop(orphan.0.as_mut().unwrap().stdout.take());
    let page = person.next_page();
    assert_eq!(page.diff(), "+b\n");
    page.approve();
    assert_eq!(decision(&next.finish()), "allow");
}

#[test]
fn comments_are_shown_only_beside_their_own_revision() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write("a.txt", THREE_LINES);
    let hook = Running::gate(&sandbox, &replacing(&sandbox, "one", "1"));
    person.next_page().comment(1, "Spell it out.");
    hook.finish();

    let mut other_conversation = replacing(&sandbox, "one", "uno");
    other_conversation["session_id"] = json!("another");
    for (payload, answers) in [
        (replacing(&sandbox, "three", "3"), 0),
        (other_conversation, 0),
        (replacing(&sandbox, "one", "One"), 1),
    ] {
        let hook = Running::gate(&sandbox, &payload);
        let page = person.next_page();
        assert_eq!(page.open_comments().as_array().unwrap().len(), answers);
        page.approve();
        hook.finish();
    }
}

#[test]
fn notes_outlast_a_second_page_that_is_closed() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write("a.txt", THREE_LINES);
    let hook = Running::gate(&sandbox, &replacing(&sandbox, "one", "1"));
    let page = person.next_page();
    sandbox.write("a.txt", "zero\none\n");
    page.approve_with_note("Then add a test.");
    person.next_page().close();
    let run = hook.finish();
    assert_eq!(decision(&run), "ask");
    let notes = run.json()["hookSpecificOutput"]["additionalContext"].to_string();
    assert!(notes.contains("Then add a test."), "{notes}");
}
