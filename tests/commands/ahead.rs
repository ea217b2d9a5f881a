//! Review-ahead: when the review starts at `git add`, and when it does not.

use crate::harness::{Reply, Run, wait_until};
use crate::samples::*;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};

#[test]
fn it_covers_an_amend_and_does_not_follow_a_commit_that_came_first() {
    let sandbox = with_review_ahead(&[]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.wait_for_quiet();
    sandbox.commit(&[]).exits(0);
    sandbox.stage("stats.py", FIXED);
    sandbox.wait_for_quiet();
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
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), calls + 1);
}

#[test]
fn it_stays_out_of_rebases_and_does_not_repeat_a_failure() {
    let sandbox = with_review_ahead(&[]);
    sandbox
        .env("GIT_SEQUENCE_EDITOR", "sed -i s/pick/edit/")
        .git(&["rebase", "-i", "--root"]);
    sandbox.stage("a.txt", "a\n");
    sandbox.wait_for_quiet();
    sandbox.git(&["rebase", "--abort"]);
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), 0);

    sandbox.model.script([Reply::error(401, "No such key")]);
    sandbox.stage("b.txt", "b\n");
    sandbox.wait_for_quiet();
    sandbox
        .run("sh", &["-c", "touch b.txt && git add b.txt"])
        .exits(0);
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), 1);
    sandbox.commit(&[]).exits(0).says("Approved");
}

#[test]
fn nothing_is_sent_until_the_hooks_flags_are_known() {
    let sandbox = hooked(&["--exclude", "private/"]);
    sandbox.executable(".git/hooks/post-index-change", "exec pi-review ahead");
    sandbox.stage("private/people.csv", "a private row\n");
    sandbox.wait_for_quiet();
    sandbox.commit(&[]).exits(0);

    // A changed hook can have new flags.
    sandbox.hooks(&["--exclude", "private/", "--exclude", "more/"]);
    sandbox.stage("more/people.csv", "another private row\n");
    sandbox.wait_for_quiet();
    assert_eq!(sandbox.calls(), 0);

    // The hook that `install` writes has none.
    let installed = approving();
    installed.pi_review(&["install", "--ahead"]).exits(0);
    installed.stage("a.txt", "a\n");
    installed.wait_for_quiet();
    assert_eq!(installed.calls(), 1);
}

#[test]
fn the_commit_joins_a_running_review() {
    let sandbox = with_review_ahead(&[]);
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
    sandbox.wait_for_quiet();
}
