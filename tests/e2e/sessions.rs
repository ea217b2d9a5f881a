//! pi's sessions on disk, and their archives.

use crate::harness::Reply;
use crate::samples::*;

#[test]
fn everything_is_readable_by_the_owner_only() {
    let sandbox = hooked(&["--archive-sessions"]);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    assert_eq!(
        sandbox
            .run("find", &[".git/pi-reviewer", "-perm", "/077"])
            .exits(0)
            .stdout,
        ""
    );
    let tree = sandbox.git(&["rev-parse", "HEAD^{tree}"]);
    has(sandbox.read(".git/pi-reviewer/log.jsonl"), tree);
}

#[test]
fn an_archived_session_resumes_in_real_pi() {
    let sandbox = hooked(&[]).env("PI_REVIEW_ARCHIVE_SESSIONS", "On");
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    let note = sandbox.note("HEAD");
    let archive = note
        .lines()
        .find_map(|line| line.strip_prefix("Session archive: "))
        .unwrap();
    let id = archive
        .strip_prefix("./.git/pi-reviewer/archive/session-")
        .unwrap()
        .strip_suffix(".jsonl.gz")
        .unwrap();
    sandbox.pi_review(&["reset"]).exits(0);

    sandbox.model.script([Reply::text("Because it is sound.")]);
    let recipe = format!(
        "gunzip -c {archive} > .git/pi-reviewer/sessions/session-{id}.jsonl
         pi --session {id} --session-dir .git/pi-reviewer/sessions --print 'Why?'"
    );
    sandbox
        .run("sh", &["-ec", &recipe])
        .exits(0)
        .says("Because it is sound.");
    has(
        &sandbox.last_request().user_messages()[0],
        "max(len(values), 1)",
    );
}

#[test]
fn other_files_in_the_session_folder_are_kept() {
    let sandbox = hooked(&["--session-dir", "../my sessions"]);
    sandbox.write("../my sessions/2026_mine.jsonl", "mine\n");
    for name in ["a.txt", "b.txt"] {
        sandbox.stage(name, "x\n");
        sandbox.commit(&[]).exits(0);
    }
    assert_eq!(sandbox.names("../my sessions").len(), 2);
    sandbox.pi_review(&["reset"]).exits(0);
    assert_eq!(sandbox.names("../my sessions"), ["2026_mine.jsonl"]);
}

#[test]
fn a_copied_repository_leaves_the_originals_session_alone() {
    let sandbox = hooked(&[]);
    rejected(&sandbox);
    sandbox.run("cp", &["-a", ".", "../copy"]).exits(0);
    sandbox.at("../copy").pi_review(&["reset"]).exits(0);
    assert_eq!(sandbox.names(".git/pi-reviewer/sessions").len(), 1);
}
