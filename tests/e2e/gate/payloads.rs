//! What a person is shown for each payload, and what the agent is told.

use std::os::unix::fs::symlink;

use super::*;
use crate::harness::person::Person;

#[test]
fn each_recorded_payload_is_shown_as_its_diff() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let notebook =
        json!({"cells": [{"id": "c1", "cell_type": "code", "source": ["x = 1"]}]}).to_string();
    for (name, before, diff) in [
        (
            "edit",
            Some("let a = 1;\nb\n"),
            "-let a = 1;\n+let a = 2;\n b\n",
        ),
        ("edit-create", None, "+x\n"),
        ("edit-replace-all", Some("a a\n"), "-a a\n+b b\n"),
        ("write-overwrite", Some("old\n"), "-old\n+new\n"),
        ("write-new", None, "+new\n"),
        (
            "notebook-replace",
            Some(&notebook),
            " # %% [code] c1\n-x = 1\n+x = 2\n+y = 3\n",
        ),
        (
            "notebook-insert",
            Some(&notebook),
            " # %% [code] c1\n x = 1\n+# %% [markdown]\n+# hi\n",
        ),
        (
            "notebook-delete",
            Some(&notebook),
            "-# %% [code] c1\n-x = 1\n",
        ),
    ] {
        let payload = recorded(&sandbox, name);
        let file = payload["tool_input"]
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .as_str()
            .unwrap();
        before.iter().for_each(|before| sandbox.write(file, before));
        let running = Running::gate(&sandbox, &payload);
        let page = person.next_page();
        assert_eq!(page.diff(), diff, "{name}");
        page.approve();
        assert_eq!(decision(&running.finish()), "allow");
        assert_eq!(
            std::fs::read_to_string(file).ok().as_deref(),
            before,
            "the gate itself writes nothing"
        );
    }
}

#[test]
fn a_multi_edit_is_one_diff_and_one_that_cannot_apply_is_its_strings() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let mut payload = recorded(&sandbox, "edit");
    let edits =
        json!([{"old_string": "a", "new_string": "b"}, {"old_string": "b", "new_string": "c"}]);
    payload["tool_name"] = json!("MultiEdit");
    payload["tool_input"] = json!({"file_path": sandbox.path("é f.rs"), "edits": edits});
    for (before, diff, reproduced) in [("a\n", "-a\n+c\n", true), ("z\n", "-a\n b\n+c\n", false)] {
        sandbox.write("é f.rs", before);
        let running = Running::gate(&sandbox, &payload);
        let page = person.next_page();
        assert_eq!(page.diff(), diff);
        assert_eq!(
            page.review["notices"]
                .to_string()
                .contains("could not be reproduced"),
            !reproduced
        );
        page.close();
        running.finish();
    }
}

#[test]
fn comments_deny_with_the_lines_quoted_and_the_next_page_shows_them() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let running = Running::gate(
        &sandbox,
        &write_payload(&sandbox, "a.rs", "one\nlet x = 2;\n"),
    );
    person.next_page().comment(2, "Name it better.");
    let run = running
        .finish()
        .says("was not made")
        .says("a.rs:2")
        .says("let x = 2;")
        .says("Name it better.");
    assert_eq!(decision(&run), "deny");

    let running = Running::gate(
        &sandbox,
        &write_payload(&sandbox, "a.rs", "one\nlet count = 2;\n"),
    );
    let page = person.next_page();
    assert_eq!(page.open_comments()[0]["description"], "Name it better.");
    page.approve_with_note("Add a test next.");
    let answer = &running.finish().json()["hookSpecificOutput"];
    assert_eq!(answer["permissionDecision"], "allow");
    assert!(
        answer["additionalContext"]
            .as_str()
            .unwrap()
            .contains("Add a test next.")
    );
}

#[test]
fn an_approval_is_never_reused() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    for _ in 0..2 {
        let running = Running::gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n"));
        person.next_page().approve();
        assert_eq!(decision(&running.finish()), "allow");
    }
}

#[test]
fn a_file_that_changed_during_the_review_is_reviewed_again() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.write("e.rs", "a = 1\n");
    let running = Running::gate(&sandbox, &recorded(&sandbox, "edit"));
    let page = person.next_page();
    sandbox.write("e.rs", "a = 10\n");
    page.approve();
    let page = person.next_page();
    assert_eq!(page.diff(), "-a = 10\n+a = 20\n");
    assert!(page.review["notices"].to_string().contains("changed"));
    page.approve();
    assert_eq!(decision(&running.finish()), "allow");
}

#[test]
fn with_no_decision_the_agent_must_ask() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    for (mode, expected) in [
        ("default", "none"),
        ("acceptEdits", "ask"),
        ("auto", "ask"),
        ("bypassPermissions", "ask"),
    ] {
        let mut payload = write_payload(&sandbox, "a.rs", "x\n");
        payload["permission_mode"] = json!(mode);
        let running = Running::gate(&sandbox, &payload);
        person.next_page().close();
        let run = running.finish();
        assert_eq!(
            (decision(&run).as_str(), run.stdout.is_empty()),
            (expected, expected == "none"),
            "{mode}"
        );
        assert_eq!(
            decision(&gate(&sandbox.env("BROWSER", ""), &payload).says("no display")),
            expected,
            "{mode}"
        );
    }
}

#[test]
fn only_idle_edits_memory_and_the_users_excludes_pass_untouched() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.stage(".pi-review.toml", "exclude = [\"*.snap\"]\n");
    sandbox.commit_unreviewed("Configure");
    for (path, content) in [
        ("README.md", "# Sample\n"),
        ("../home/.claude/projects/-repo/memory/MEMORY.md", "x\n"),
        ("tests/a.snap", "x\n"),
    ] {
        assert_eq!(
            gate(&sandbox, &write_payload(&sandbox, path, content)).text(),
            "",
            "{path}"
        );
    }
    symlink("README.md", sandbox.path("link.snap")).unwrap();
    for path in [
        "Cargo.lock",
        "a.min.js",
        "link.snap",
        "../home/.claude/projects/-repo/memory/../../../settings.json",
    ] {
        let running = Running::gate(&sandbox, &write_payload(&sandbox, path, "x\n"));
        let page = person.next_page();
        assert!(page.diff().ends_with("+x\n"), "{path}");
        page.close();
        running.finish();
    }
}

#[test]
fn an_agent_cannot_exclude_files_by_writing_the_settings() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox.stage(".pi-review.toml", "exclude = [\"*\"]\nreviewer = \"ai\"\n");
    let running = Running::gate(&sandbox, &write_payload(&sandbox, "a.rs", "x\n"));
    person.next_page().approve();
    assert_eq!(decision(&running.finish()), "allow");
}

#[test]
fn it_works_outside_a_repository() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    let sandbox = sandbox.at("../plain");
    let mut payload = write_payload(&sandbox, "a.rs", "x\n");
    payload["cwd"] = json!(sandbox.current);
    let running = Running::gate(&sandbox, &payload);
    person.next_page().comment(1, "Why?");
    assert_eq!(decision(&running.finish()), "deny");
    assert_eq!(std::fs::read_dir(&sandbox.current).unwrap().count(), 0);
}

#[test]
fn a_credential_is_denied_with_no_model_unless_a_person_decides() {
    let (sandbox, mut person) = Person::at_gate(&["--reviewer", "ai"]);
    let token = ["ghp_Zq8Rk2vLw9", "XcT4mNb7HsJ1pY", "d6GfU3aEo5Ki"].concat();
    let content = format!("TOKEN={token}\n");
    let run = gate(&sandbox, &write_payload(&sandbox, "a.sh", &content))
        .says("a.sh:1")
        .omits(&token);
    assert_eq!(decision(&run), "deny");

    sandbox.write(".gitignore", ".env\n");
    let running = Running::gate(&sandbox, &write_payload(&sandbox, ".env", &content));
    let page = person.next_page();
    assert!(page.diff().starts_with("+TOKEN=[masked:"));
    assert_eq!(page.review["findings"][0]["author"], "scanner");
    page.approve();
    assert_eq!(
        (
            decision(&running.finish()).as_str(),
            sandbox.model.requests().len()
        ),
        ("allow", 0)
    );
}
