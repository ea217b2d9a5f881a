//! What travels between clones, and what a push may and may not do with the notes.

use super::{blocking, colleague, dismiss, with_keen_reviewer};
use crate::harness::Sandbox;
use crate::samples::*;

const NOTES: &str = "refs/notes/pi-review";

fn has_notes(sandbox: &Sandbox, remote: &str) -> bool {
    !sandbox.git(&["ls-remote", remote, NOTES]).is_empty()
}

fn sharing() -> Sandbox {
    let sandbox = with_keen_reviewer("--push");
    sandbox.commit_file(".pi-review.toml", "share-notes = true\n");
    sandbox
}

#[test]
fn a_colleagues_findings_are_shown_and_their_dismissal_holds() {
    let sandbox = with_keen_reviewer("--background");
    sandbox.commit_file("a.py", "fault(1)\n");
    sandbox.settled_status();
    sandbox.wait_for_quiet();
    sandbox.push(&["--no-verify", "topic"]).exits(0);
    sandbox.pi_review(&["sync"]).exits(0);

    let other = colleague(&sandbox, "--push");
    other.git(&["switch", "--quiet", "topic"]);
    other
        .pi_review(&["audit", "origin/main.."])
        .exits(1)
        .says("git fetch origin refs/notes");
    other.pi_review(&["sync"]).exits(0);
    other
        .pi_review(&["status"])
        .says("in the notes")
        .says("Planted_1");
    assert_eq!(
        other.pi_review(&["show", "HEAD", "--json"]).json()["decision"],
        "annotated"
    );
    other.pi_review(&["review", "origin/main.."]).exits(1);
    assert_eq!(blocking(&other), ["a.py:1"]);

    dismiss(&sandbox, &sandbox.ids()[0]);
    sandbox.pi_review(&["sync"]).exits(0);
    other.pi_review(&["sync"]).exits(0);
    assert_eq!(blocking(&other), [""; 0]);
    assert_eq!(statuses(&other, "origin/main.."), ["dismissed"]);
    has(
        other.note("HEAD"),
        format!(
            "Dismissed by {}",
            sandbox.git(&["log", "-1", "--format=%cn"])
        ),
    );
    other.pi_review(&["review", "origin/main.."]).exits(1);

    for clone in [&sandbox, &other] {
        clone.pi_review(&["sync"]).exits(0);
    }
    for clone in [&sandbox, &other] {
        clone
            .pi_review(&["sync"])
            .says("Received 0 notes, and sent 0.");
    }
}

#[test]
fn a_dry_run_publishes_no_note() {
    let sandbox = sharing();
    for option in ["--dry-run", "-n", "-fn"] {
        sandbox.push(&[option, "topic"]).exits(0);
        assert!(!has_notes(&sandbox, "origin"), "{option}");
    }
}

#[test]
fn a_push_can_carry_the_notes_itself() {
    let sandbox = sharing();
    sandbox.base("a.py", "a = 1\n");
    sandbox.push(&["topic", NOTES]).exits(0);
    assert!(has_notes(&sandbox, "origin"));
}

#[test]
fn notes_go_where_the_push_goes_in_one_more_session() {
    let sandbox = sharing();
    sandbox.git(&["init", "--quiet", "--bare", "../fork.git"]);
    let (fork, sessions) = (sandbox.root.join("fork.git"), sandbox.root.join("sessions"));
    let ssh = sandbox.script(
        "ssh",
        format!("echo >> {}\nexec sh -c \"$2\"", sessions.display()),
    );
    sandbox.git(&[
        "remote",
        "set-url",
        "--push",
        "origin",
        &format!("host:{}", fork.display()),
    ]);
    let remote = sandbox.env("GIT_SSH", ssh).env("GIT_SSH_VARIANT", "simple");
    remote.push(&["topic"]).exits(0);
    assert_eq!(sandbox.read(sessions).lines().count(), 2);
    assert!(has_notes(&sandbox, "../fork.git") && !has_notes(&sandbox, "../remote.git"));
}
