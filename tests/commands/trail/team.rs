//! Squashing, a forge's merge button, and sharing the notes.

use super::{reviewed, statuses};
use crate::harness::on_topic;
use crate::harness::{Sandbox, tools};
use crate::samples::*;

fn clone(sandbox: &Sandbox, name: &str) -> Sandbox {
    // Without this flag git would copy the objects of deleted branches too.
    sandbox.git(&[
        "clone",
        "--quiet",
        "--no-local",
        "../remote.git",
        &format!("../{name}"),
    ]);
    sandbox.at(sandbox.root.join(name))
}

/// Two commits and a fixup of the first, each approved.
fn commit_with_fixup(sandbox: &Sandbox, name: &str) {
    let first = reviewed(sandbox, &format!("{name}-a.txt"), "a\n");
    reviewed(sandbox, &format!("{name}-b.txt"), "b\n");
    sandbox.stage(format!("{name}-a.txt"), "a, mended\n");
    sandbox.commit(&["--fixup", &first]).exits(0);
}

fn autosquash(sandbox: &Sandbox, onto: &str) {
    sandbox.git(&["rebase", "--interactive", "--autosquash", onto]);
}

#[test]
fn an_autosquash_keeps_its_reviews_and_one_slipped_in_line_does_not() {
    let sandbox = on_topic("--push");
    commit_with_fixup(&sandbox, "one");
    sandbox.teammate_commits("other.txt", "other\n");
    autosquash(&sandbox, "origin/main");
    assert_both_are_noted(&sandbox);

    sandbox.stage("one-a.txt", "a, mended again\n");
    sandbox.commit(&["--fixup", "HEAD~"]).exits(0);
    sandbox.teammate_commits("other.txt", "more\n");
    autosquash(&sandbox, "origin/main");
    assert_both_are_noted(&sandbox);
    sandbox.push(&["topic"]).exits(0);
    assert_eq!(sandbox.calls(), 4);

    sandbox.stage("one-a.txt", "a, mended again\nslipped in\n");
    sandbox
        .commit(&["--no-verify", "--fixup", "HEAD~"])
        .exits(0);
    autosquash(&sandbox, "origin/main");
    sandbox.pi_review(&["notes"]).exits(0);
    assert_eq!(statuses(&sandbox, "origin/main.."), ["go", "unreviewed"]);
}

/// The notes themselves must say it, since other clones have nothing else.
#[track_caller]
fn assert_both_are_noted(sandbox: &Sandbox) {
    assert_eq!(statuses(sandbox, "origin/main.."), ["go", "go"]);
    for commit in ["HEAD", "HEAD~"] {
        has(sandbox.note(commit), "Decision: go");
    }
}

#[test]
fn an_autosquash_is_noted_under_pre_commit_and_prek() {
    tools::need("managers");
    let notes_hook = "  - {id: notes, name: notes, entry: pi-review notes, language: system, \
                      pass_filenames: false, always_run: true, \
                      stages: [post-commit, post-rewrite]}\n";
    for manager in ["pre-commit", "prek"] {
        let sandbox = approving();
        let config = format!("default_stages: [pre-commit]\n{LOCAL_HOOK}{notes_hook}");
        sandbox.base(".pre-commit-config.yaml", config);
        let install = [
            "install",
            "-t",
            "pre-commit",
            "-t",
            "post-commit",
            "-t",
            "post-rewrite",
        ];
        sandbox.run(manager, &install).exits(0);
        commit_with_fixup(&sandbox, manager);
        autosquash(&sandbox, "HEAD~3");
        has(sandbox.note("HEAD"), "Decision: go");
        has(sandbox.note("HEAD~"), "as one of 2 commits together");
    }
}

#[test]
fn a_forges_merges_are_covered_in_a_fresh_clone() {
    let sandbox = on_topic("--push");
    let original = lines("a", 40);
    sandbox.teammate_commits("a.rs", &original);
    sandbox.git(&["merge", "--quiet", "origin/main"]);
    rejected(&sandbox);
    reviewed(&sandbox, "stats.py", FIXED);
    reviewed(
        &sandbox,
        "a.rs",
        &original.replace("compute(30,", "topic(30,"),
    );
    sandbox.push(&["topic"]).exits(0);
    sandbox.pi_review(&["sync"]).exits(0).says("sent 2");

    // The forge's clone has no hooks, and main moves on in the same file.
    let forge = clone(&sandbox, "forge");
    forge.git(&["switch", "--quiet", "--create", "at-once"]);
    forge.git(&["merge", "--squash", "origin/topic"]);
    forge.commit_unreviewed("Squash");
    forge.git(&["switch", "--quiet", "main"]);
    forge.base("a.rs", format!("// moved down\n{original}"));
    for way in ["squashed", "slipped", "rebased", "merged", "evil"] {
        forge.git(&["switch", "--quiet", "--create", way, "main"]);
        match way {
            "rebased" => forge.git(&["cherry-pick", "main..origin/topic"]),
            "merged" | "evil" => forge.git(&["merge", "--no-commit", "origin/topic"]),
            _ => forge.git(&["merge", "--squash", "origin/topic"]),
        };
        if matches!(way, "slipped" | "evil") {
            forge.stage("a.rs", forge.read("a.rs") + "slipped_in();\n");
        }
        if way != "rebased" {
            forge.commit_unreviewed(way);
        }
    }
    forge.git(&[
        "push", "--quiet", "origin", "main", "at-once", "squashed", "slipped", "rebased", ":topic",
    ]);

    let fresh = clone(&sandbox, "fresh");
    assert_eq!(statuses(&fresh, "main..origin/squashed"), ["unreviewed"]);
    fresh.pi_review(&["sync"]).exits(0).says("Received 2 notes");
    assert_eq!(statuses(&fresh, "main..origin/at-once"), ["go"]);
    assert_eq!(statuses(&fresh, "origin/squashed")[0], "go");
    assert_eq!(statuses(&fresh, "main..origin/rebased"), ["go", "go"]);
    assert_eq!(statuses(&fresh, "main..origin/slipped"), ["unreviewed"]);
    let address = format!("file://{}", sandbox.root.join("remote.git").display());
    sandbox.git(&[
        "clone",
        "--quiet",
        "--depth=2",
        "--branch=squashed",
        &address,
        "../shallow",
    ]);
    let shallow = sandbox.at(sandbox.root.join("shallow"));
    shallow.pi_review(&["sync"]).exits(0);
    assert_eq!(statuses(&shallow, "HEAD~.."), ["go"]);
    let stats = fresh
        .pi_review(&["stats", "origin/squashed", "--json"])
        .json();
    assert_eq!(
        [
            &stats["caught"],
            &stats["by_model"]["mock/reviewer"]["rounds"]
        ],
        [1, 3]
    );

    forge.pi_review(&["sync"]).exits(0);
    assert_eq!(statuses(&forge, "main..evil"), ["unreviewed", "go", "go"]);
    let merged = if forge.can_isolate_resolutions() {
        "clean-merge"
    } else {
        "unreviewed"
    };
    assert_eq!(statuses(&forge, "main..merged"), [merged, "go", "go"]);
}

#[test]
fn a_squash_of_a_branch_with_a_bypassed_commit_is_not_covered() {
    let sandbox = on_topic("--push");
    sandbox.stage("a.txt", "bypassed\n");
    sandbox.commit(&["--no-verify"]).exits(0);
    reviewed(&sandbox, "b.txt", "b\n");
    sandbox.push(&["--no-verify", "topic"]).exits(0);
    sandbox.pi_review(&["sync"]).exits(0);
    let forge = clone(&sandbox, "forge");
    forge.git(&["merge", "--squash", "origin/topic"]);
    forge.commit_unreviewed("Squash");
    forge.pi_review(&["sync"]).exits(0);
    assert_eq!(statuses(&forge, "HEAD~.."), ["unreviewed"]);
}

#[test]
fn teammates_share_notes_in_any_order_and_lose_no_review() {
    let ours = on_topic("--push");
    let shared = reviewed(&ours, "a.txt", "a\n");
    ours.push(&["topic:main"]).exits(0);
    let theirs = clone(&ours, "theirs");
    theirs.hooks(&[]);
    // Their clone knows of no review of our commit, and says so.
    theirs.git(&["commit", "--quiet", "--allow-empty", "--message", "Empty"]);
    let absence = format!("No pi-review associated with this commit.\nCommit: {shared}");
    theirs.git(&[
        "notes",
        "--ref=pi-review",
        "add",
        "--message",
        &absence,
        &shared,
    ]);
    theirs
        .pi_review(&["sync"])
        .exits(0)
        .says("Received 0 notes, and sent 2.");

    // They push again between our fetch and our push. Our own pre-push hook must stay out of it.
    let empty = theirs.git(&["rev-parse", "HEAD"]);
    theirs.git(&["commit", "--quiet", "--allow-empty", "--message", "Later"]);
    let race = "[ -e ../raced ] || { touch ../raced; env -u GIT_DIR -u GIT_WORK_TREE \
                git -C ../theirs push -q origin refs/notes/pi-review </dev/null >&2; }\n\
                exec git receive-pack \"$@\"";
    let receive_pack = ours.script("racing-receive-pack", race);
    ours.git(&[
        "config",
        "remote.origin.receivepack",
        receive_pack.to_str().unwrap(),
    ]);
    ours.executable(".git/hooks/pre-push", "exit 1");
    ours.pi_review(&["sync", "origin"])
        .exits(0)
        .says("Received 2 notes, and sent 1.");
    assert!(ours.root.join("raced").exists());

    theirs.pi_review(&["sync"]).exits(0).says("Received 1 note");
    ours.pi_review(&["sync"]).exits(0).says("sent 0");
    assert_eq!(theirs.note(&shared), ours.note(&shared));
    has(theirs.note(&shared), "Decision: go");
    has(theirs.note(&empty), "Nothing to review");
    let tip = ["rev-parse", "refs/notes/pi-review"];
    assert_eq!(ours.git(&tip), theirs.git(&tip));

    // Nor does an absence win by coming later.
    theirs.git(&[
        "notes",
        "--ref=pi-review",
        "add",
        "--force",
        "--message",
        &absence,
        &shared,
    ]);
    theirs.git(&["push", "--quiet", "origin", "refs/notes/pi-review"]);
    ours.pi_review(&["sync"]).exits(0);
    has(ours.note(&shared), "Decision: go");

    ours.pi_review(&["sync", "../nowhere.git"])
        .exits(2)
        .says("Your notes are kept.");
    approving()
        .pi_review(&["sync"])
        .exits(2)
        .says("pi-review sync REMOTE");
}
