//! Merges are reviewed for what the author did. Before git 2.38 that cannot be told, so they are reviewed whole.

use crate::harness::Sandbox;
use crate::samples::*;

/// `topic` and `main` conflict in `shared.txt`, and `topic` also edits the top of `long.rs`.
fn diverged() -> Sandbox {
    let sandbox = hooked(&[]);
    sandbox.stage("long.rs", lines("long", 30));
    sandbox.base("shared.txt", "start\n");
    sandbox.git(&["switch", "-qc", "topic"]);
    sandbox.stage("long.rs", format!("merged cleanly\n{}", lines("long", 30)));
    sandbox.base("shared.txt", "topic\n");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.base("shared.txt", "trunk\n");
    sandbox
}

fn conflicted() -> Sandbox {
    let sandbox = diverged();
    sandbox.run("git", &["merge", "topic"]).exits(1);
    sandbox
}

#[test]
fn a_conflicted_merge_and_its_amend_are_reviewed_as_the_resolution() {
    let sandbox = conflicted();
    sandbox.pi_review(&[]).exits(1).says("still have conflicts");
    let isolated = sandbox.can_isolate_resolutions();
    for (text, command) in [
        ("resolved", &["merge", "--continue"][..]),
        ("amended", &["commit", "--amend", "--no-edit"]),
    ] {
        sandbox.stage("shared.txt", format!("{text}\n"));
        let printed = sandbox.run("git", command).exits(0).text();
        let prompt = sandbox.last_request().prompt();
        has(&prompt, format!("+{text}"));
        assert_eq!(
            printed.contains("the resolution of a merge into main"),
            isolated
        );
        assert_eq!(prompt.contains("-trunk\n-=======\n-topic\n"), isolated);
        assert_eq!(prompt.contains("merged cleanly"), !isolated);
        assert_eq!(
            sandbox
                .note("HEAD")
                .contains("Reviewed: the author's resolution of the merge"),
            isolated
        );
    }
}

#[test]
fn a_conflict_staged_as_git_left_it_is_reviewed() {
    let sandbox = conflicted();
    sandbox.git(&["add", "shared.txt"]);
    sandbox.commit(&[]).exits(0);
    has(
        sandbox.last_request().prompt(),
        "1 +<<<<<<< HEAD\n trunk\n3 +=======\n4 +topic\n5 +>>>>>>> topic",
    );

    let sandbox = diverged();
    sandbox.git(&["switch", "-q", "topic"]);
    sandbox.git(&["rm", "-q", "shared.txt"]);
    sandbox.commit_unreviewed("Delete");
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.run("git", &["merge", "topic"]).exits(1);
    sandbox.git(&["add", "shared.txt"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(
        sandbox.last_request().prompt().contains("+trunk"),
        sandbox.can_isolate_resolutions()
    );
    has(sandbox.note("HEAD"), "Decision: go");
}

#[test]
fn a_stash_popped_during_a_merge_is_reviewed() {
    let sandbox = diverged();
    sandbox.write("long.rs", lines("long", 30) + "stashed\n");
    sandbox.git(&["stash", "-q"]);
    sandbox.run("git", &["merge", "topic"]).exits(1);
    sandbox.stage("shared.txt", "resolved\n");
    sandbox.git(&["stash", "pop", "-q"]);
    sandbox.commit(&["-a"]).exits(0);
    ["+stashed", "+resolved"]
        .iter()
        .for_each(|line| has(sandbox.last_request().prompt(), line));
}

#[test]
fn a_picked_merge_is_not_reviewed_by_the_merges_note() {
    let sandbox = conflicted();
    sandbox.stage("shared.txt", "resolved\n");
    sandbox.commit(&[]).exits(0);
    sandbox.git(&["switch", "-qc", "release", "main~"]);
    sandbox.git(&["cherry-pick", "-m1", "main"]);
    sandbox
        .pi_review(&["audit", "HEAD~..HEAD"])
        .exits(i32::from(sandbox.can_isolate_resolutions()));
}

#[test]
fn a_conflict_settled_by_a_strategy_is_no_clean_merge() {
    let sandbox = diverged();
    sandbox.git(&["merge", "-Xtheirs", "topic"]);
    assert!(!sandbox.note("HEAD").starts_with("Clean merge"));
}
