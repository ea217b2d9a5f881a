//! Installing where the hooks are not in `.git/hooks`, or serve several worktrees.

use std::fs;
use std::os::unix::fs::symlink;

use super::{commit_reviewed, snapshot};
use crate::harness::Sandbox;

#[test]
fn installing_from_a_linked_worktree_serves_every_worktree() {
    let sandbox = Sandbox::new();
    sandbox.git(&["worktree", "add", "-b", "linked", "../linked tree é"]);
    let linked = sandbox.at("../linked tree é");
    linked.at("deep/folder").pi_review(&["install"]).exits(0);
    commit_reviewed(&linked, "a.txt");
    commit_reviewed(&sandbox, "b.txt");
}

#[test]
fn the_repositorys_own_hooks_path_is_honoured() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "core.hooksPath", "it's my hooks"]);
    sandbox.executable("it's my hooks/pre-commit", "echo mine");
    sandbox
        .at("src")
        .pi_review(&["install"])
        .exits(0)
        .says("it's my hooks");
    assert!(!sandbox.path(".git/hooks/pre-commit").exists());
    commit_reviewed(&sandbox, "a.txt").says("mine");
}

#[test]
fn an_ignored_hook_stays_ignored() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "core.hooksPath", "private"]);
    sandbox.write(".git/info/exclude", "/private/\n");
    sandbox.executable("private/pre-commit", "echo mine");
    let before = snapshot(&sandbox.repo);
    sandbox.pi_review(&["install"]).exits(0);
    assert_eq!(
        sandbox.git(&["--no-optional-locks", "status", "--porcelain"]),
        ""
    );
    sandbox.pi_review(&["uninstall"]).exits(0);
    assert_eq!(snapshot(&sandbox.repo), before);
}

#[test]
fn tracked_and_shared_hooks_are_never_written() {
    fn tracked(sandbox: &Sandbox) {
        sandbox.executable(".githooks/pre-commit", "echo team");
        sandbox.git(&["add", ".githooks"]);
    }
    fn untouched(sandbox: &Sandbox, reason: &str) {
        // Where pi is, is the only thing that `install` may note here.
        let home_state = sandbox.home.join(".local");
        let all_else = || {
            let mut files = snapshot(&sandbox.root);
            files.retain(|path, _| !path.starts_with(&home_state));
            files
        };
        let before = all_else();
        sandbox
            .pi_review(&["install", "--ahead"])
            .exits(1)
            .says(reason)
            .says("pi-review notes --rewritten");
        sandbox.pi_review(&["uninstall"]).exits(0);
        assert_eq!(all_else(), before);
    }

    let sandbox = Sandbox::new();
    tracked(&sandbox);
    sandbox.git(&["config", "core.hooksPath", ".githooks"]);
    untouched(&sandbox, "under version control");

    let sandbox = Sandbox::new();
    tracked(&sandbox);
    fs::remove_dir_all(sandbox.path(".git/hooks")).unwrap();
    symlink("../.githooks", sandbox.path(".git/hooks")).unwrap();
    untouched(&sandbox, "under version control");

    let sandbox = Sandbox::new();
    sandbox.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
    untouched(&sandbox, "shared with other repositories");
}

#[test]
fn a_link_to_a_tracked_hook_is_moved_and_its_target_untouched() {
    let sandbox = Sandbox::new();
    sandbox.executable("tools/hook", "echo team");
    sandbox.git(&["add", "tools"]);
    sandbox.commit_unreviewed("Add a hook");
    symlink("../../tools/hook", sandbox.path(".git/hooks/pre-commit")).unwrap();
    sandbox.pi_review(&["install"]).exits(0);
    commit_reviewed(&sandbox, "a.txt").says("team");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_ignored_relative_hooks_path_serves_old_and_new_worktrees() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "core.hooksPath", "private"]);
    sandbox.write(".git/info/exclude", "/private/\n");
    sandbox.git(&["worktree", "add", "../old"]);
    sandbox.at("../old").pi_review(&["install"]).exits(0);
    sandbox.git(&["worktree", "add", "../new"]);
    commit_reviewed(&sandbox.at("../old"), "a.txt");
    commit_reviewed(&sandbox.at("../new"), "b.txt");
    commit_reviewed(&sandbox, "c.txt");
    assert_eq!(sandbox.git(&["config", "core.hooksPath"]), "private");

    // A worktree's own hooks are not overruled, so the others are named as unreviewed.
    sandbox.executable("../old/private/pre-commit", "exec pi-review");
    sandbox
        .pi_review(&["install"])
        .says(format!(
            "nothing reviews the commits in {}/new",
            sandbox.root.display()
        ))
        .omits("/old");
}

#[test]
fn uninstall_finds_hooks_after_the_hooks_path_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/pre-commit", "echo mine");
    sandbox.executable("first/pre-push", "echo mine too");
    sandbox.git(&["config", "core.hooksPath", "/dev/null"]);
    let before = snapshot(&sandbox.repo);
    for folder in [".git/hooks", "first", "/dev/null"] {
        sandbox.git(&["config", "core.hooksPath", folder]);
        sandbox.pi_review(&["install", "--push"]);
    }
    assert!(sandbox.read("first/pre-push").contains("pi-review"));
    sandbox.pi_review(&["uninstall"]).exits(0);
    assert_eq!(snapshot(&sandbox.repo), before);
}
