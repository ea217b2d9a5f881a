//! Review-ahead: the review starts at `git add`.

use std::process::Stdio;
use std::sync::{Mutex, mpsc};

use crate::harness::{Reply, Run, Sandbox, wait_until};
use crate::samples::*;

fn ahead(flags: &[&str]) -> Sandbox {
    let sandbox = hooked(flags);
    sandbox.executable(".git/hooks/post-index-change", "exec pi-review ahead");
    // Review-ahead learns the flags of a hook that we did not write from a commit.
    sandbox.git(&["update-index", "--force-write-index"]);
    settle(&sandbox);
    sandbox.commit(&["--allow-empty"]).exits(0);
    sandbox
}

fn settle(sandbox: &Sandbox) {
    wait_until("the background review ends", || !sandbox.has_processes());
}

#[test]
fn the_commit_finds_the_verdict_of_the_last_staging() {
    let sandbox = ahead(&[]);
    // While this lock is held, a run that starts takes it that another will see its staging.
    sandbox.write(".git/pi-reviewer/locks/ahead", "");
    let waiting = std::fs::File::open(sandbox.path(".git/pi-reviewer/locks/ahead")).unwrap();
    waiting.lock().unwrap();
    sandbox.stage("a.txt", "a\n");
    settle(&sandbox);
    drop(waiting);
    sandbox.stage("b.txt", "b\n");
    settle(&sandbox);
    assert_eq!(sandbox.calls(), 1);
    sandbox
        .run("sh", &["-c", "touch a.txt && git status"])
        .exits(0);
    settle(&sandbox);
    sandbox.commit(&[]).exits(0).says("at no cost now ($0.00");
    settle(&sandbox);
    assert_eq!(sandbox.calls(), 1);
    has(sandbox.note("HEAD"), "Decision: go");
}

#[test]
fn the_commit_joins_a_running_review() {
    let sandbox = ahead(&[]);
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    sandbox
        .model
        .answer(move |_| released.lock().unwrap().recv().unwrap());
    sandbox.stage("stats.py", BUGGY);
    wait_until("the model is asked", || sandbox.calls() == 1);
    assert!(!sandbox.path(".git/index.lock").exists());
    std::thread::scope(|scope| {
        let commit = scope.spawn(|| sandbox.commit(&[]));
        wait_until("the commit waits", || {
            sandbox.path(".git/pi-reviewer/tmp/wanted-staged").exists()
        });
        release.send(rejection()).unwrap();
        commit.join().unwrap().exits(1).says(FAULT);
    });
    assert_eq!(sandbox.calls(), 1);
    settle(&sandbox);
}

#[test]
fn a_superseded_run_is_cancelled_and_is_no_round() {
    let sandbox = ahead(&[]);
    sandbox.model.script([Reply::silence()]);
    sandbox.stage("stats.py", "superseded\n");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.stage("stats.py", FIXED);
    settle(&sandbox);
    has(sandbox.last_request().prompt(), "Review round 1.");
    lacks(sandbox.last_request().body, "superseded");
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_run_under_other_settings_gives_way_and_the_next_uses_the_hooks() {
    let sandbox = ahead(&["--model", "mock/other"]);
    sandbox.model.script([Reply::silence()]);
    sandbox
        .env("PI_REVIEW_SYSTEM_PROMPT", "Be kind.")
        .stage("a.txt", "a\n");
    wait_until("the model is asked", || sandbox.calls() == 1);
    sandbox.commit(&[]).exits(0).says("tokens in");
    sandbox.stage("b.txt", "b\n");
    settle(&sandbox);
    sandbox.commit(&[]).exits(0).says("at no cost");
    let models: Vec<_> = sandbox
        .model
        .requests()
        .iter()
        .map(|request| request.json["model"].clone())
        .collect();
    assert_eq!(models, ["other", "other", "other"]);
}

#[test]
fn it_covers_an_amend_and_does_not_follow_a_commit_that_came_first() {
    let sandbox = ahead(&[]);
    sandbox.stage("stats.py", BUGGY);
    settle(&sandbox);
    sandbox.commit(&[]).exits(0);
    sandbox.stage("stats.py", FIXED);
    settle(&sandbox);
    sandbox
        .commit(&["--amend"])
        .exits(0)
        .says("covered by 2 earlier reviews");

    let calls = sandbox.calls();
    sandbox.model.script([rejection()]);
    sandbox.write("stats.py", "again\n");
    Run::of(
        sandbox
            .command("sh")
            .args(["-c", "git add -u && git commit --amend --no-edit"])
            .stdin(Stdio::null()),
    )
    .exits(1);
    settle(&sandbox);
    assert_eq!(sandbox.calls(), calls + 1);
}

#[test]
fn it_stays_out_of_rebases_and_does_not_repeat_a_failure() {
    let sandbox = ahead(&[]);
    sandbox
        .env("GIT_SEQUENCE_EDITOR", "sed -i s/pick/edit/")
        .git(&["rebase", "-i", "--root"]);
    sandbox.stage("a.txt", "a\n");
    settle(&sandbox);
    sandbox.git(&["rebase", "--abort"]);
    settle(&sandbox);
    assert_eq!(sandbox.calls(), 0);

    sandbox.model.script([Reply::error(401, "No such key")]);
    sandbox.stage("b.txt", "b\n");
    settle(&sandbox);
    sandbox
        .run("sh", &["-c", "touch b.txt && git add b.txt"])
        .exits(0);
    settle(&sandbox);
    assert_eq!(sandbox.calls(), 1);
    sandbox.commit(&[]).exits(0).says("Approved");
}

#[test]
fn nothing_is_sent_until_the_hooks_flags_are_known() {
    let sandbox = hooked(&["--exclude", "private/"]);
    sandbox.executable(".git/hooks/post-index-change", "exec pi-review ahead");
    sandbox.stage("private/people.csv", "a private row\n");
    settle(&sandbox);
    sandbox.commit(&[]).exits(0);

    // A changed hook can have new flags.
    sandbox.hooks(&["--exclude", "private/", "--exclude", "more/"]);
    sandbox.stage("more/people.csv", "another private row\n");
    settle(&sandbox);
    assert_eq!(sandbox.calls(), 0);

    // The hook that `install` writes has none.
    let installed = approving();
    installed.pi_review(&["install", "--ahead"]).exits(0);
    installed.stage("a.txt", "a\n");
    settle(&installed);
    assert_eq!(installed.calls(), 1);
}
