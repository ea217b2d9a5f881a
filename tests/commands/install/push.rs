//! Installing the push gate and background reviews.

use super::{commit_reviewed, snapshot};
use crate::harness::{Sandbox, tools};

pub const EARLIER_PRE_PUSH: &str =
    r#"echo "earlier $1: $(cut -d' ' -f3 | xargs)."; [ ! -e ../stop ]"#;

/// Both our hook and the earlier one must hear of every ref, and either can stop the push.
#[track_caller]
pub fn both_pre_push_hooks_decide(sandbox: &Sandbox) {
    with_remote_and_stand_in(sandbox);
    let push = ["push", "origin", "main:one", "main:two"];
    for marker in ["../stop", "../refuse"] {
        sandbox.write(marker, "");
        sandbox.run("git", &push).exits(1);
        std::fs::remove_file(sandbox.path(marker)).unwrap();
    }
    sandbox
        .run("git", &push)
        .exits(0)
        .says("earlier origin: refs/heads/one refs/heads/two.")
        .says("ours origin: refs/heads/one refs/heads/two.");
}

/// Makes `origin` a new, empty remote, and puts a stand-in that prints its input in our place.
fn with_remote_and_stand_in(sandbox: &Sandbox) {
    sandbox.git(&["init", "--quiet", "--bare", "../the remote.git"]);
    sandbox.git(&["remote", "add", "origin", "../the remote.git"]);
    let stand_in = r#"[ "$1" = push ] || exit 0
        echo "ours $2: $(cut -d' ' -f3 | xargs)."
        [ ! -e ../refuse ]"#;
    sandbox.executable(sandbox.root.join("bin/pi-review"), stand_in);
}

#[test]
fn both_pre_push_hooks_get_gits_input() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/pre-commit", "echo mine");
    sandbox.executable(".git/hooks/pre-push", EARLIER_PRE_PUSH);
    let before = snapshot(&sandbox.path(".git/hooks"));
    sandbox.pi_review(&["install"]).exits(0);
    // This commit links the kept pre-commit hook to its neighbour, pre-push.
    commit_reviewed(&sandbox, "a.txt");
    sandbox.pi_review(&["install", "--push"]).exits(0);
    both_pre_push_hooks_decide(&sandbox);

    sandbox.run(tools::BINARY, &["uninstall"]).exits(0);
    assert_eq!(snapshot(&sandbox.path(".git/hooks")), before);
}

#[test]
fn a_tracked_pre_push_hook_gets_lines_that_share_its_input() {
    let sandbox = Sandbox::new();
    sandbox.executable(".githooks/pre-push", EARLIER_PRE_PUSH);
    sandbox.git(&["add", ".githooks"]);
    sandbox.git(&["config", "core.hooksPath", ".githooks"]);
    let printed = sandbox.pi_review(&["install", "--push"]).exits(1).stdout;
    let lines = &printed[printed.find("refs=").unwrap()..];
    sandbox.executable(".githooks/pre-push", format!("{lines}{EARLIER_PRE_PUSH}"));
    sandbox.check_hooks().says("✓ pre-push").omits("! pre-push");
    both_pre_push_hooks_decide(&sandbox);
}

#[test]
fn commits_wait_until_the_push_gate_is_our_own() {
    let sandbox = Sandbox::new().env("PI_REVIEW_BLOCK_AT", "push");
    sandbox.hooks(&[]);
    let only_in_ci = "if [ -n \"$CI\" ]; then\npi-review push \"$@\" || exit\nfi";
    sandbox.executable(".git/hooks/pre-push", only_in_ci);
    commit_reviewed(&sandbox, "a.txt").says("no pre-push hook is sure to call pi-review");
    sandbox
        .check_hooks()
        .says(".git/hooks/pre-push is not our script or recipe")
        .says("so commits wait")
        .says("Run `pi-review install --background`.");

    sandbox
        .pi_review(&["install", "--background"])
        .exits(0)
        .says("hooks.before-pi-review/pre-push");
    sandbox.check_hooks().omits("warning");
}

/// The value of `block-at` and where it came from, as `doctor` lists them.
fn block_at(sandbox: &Sandbox) -> String {
    let printed = sandbox.check_hooks().stdout;
    let row = printed.split_once("\n  block-at").unwrap().1.lines().next();
    row.unwrap()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn background_is_a_setting_of_the_clone_until_it_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.base(".pi-review.toml", "block-at = 'commit'\n");
    sandbox.git(&["worktree", "add", "../linked"]);
    let before = snapshot(&sandbox.path(".git"));
    let setting = sandbox.path(".git/pi-review.toml");
    let linked = sandbox.at("../linked");

    linked.pi_review(&["install", "--background"]).exits(0);
    linked.pi_review(&["install", "--ahead"]).exits(0);
    assert_eq!(block_at(&sandbox), "push .git/pi-review.toml");
    let overruled = linked.env("PI_REVIEW_BLOCK_AT", "Commit");
    assert_eq!(block_at(&overruled), "commit PI_REVIEW_BLOCK_AT");

    for (undo, keeps_push_gate) in [
        (&["install"][..], true),
        (&["uninstall", "--background"], true),
        (&["uninstall", "--push"], false),
        (&["uninstall"], false),
    ] {
        sandbox.pi_review(&["install", "--background"]).exits(0);
        sandbox.pi_review(undo).exits(0).says("no longer sets");
        assert!(!setting.exists());
        assert_eq!(
            sandbox.path(".git/hooks/pre-push").exists(),
            keeps_push_gate
        );
    }
    assert_eq!(snapshot(&sandbox.path(".git")), before);
}

#[test]
fn doctor_gives_the_order_in_which_git_lfs_and_we_both_install() {
    tools::need("lfs");
    let sandbox = Sandbox::new();
    sandbox.pi_review(&["install", "--push"]).exits(0);
    sandbox.run("git", &["lfs", "install"]).exits(2);
    sandbox.git(&["lfs", "track", "*.bin"]);
    sandbox
        .check_hooks()
        .says("Run `pi-review uninstall`, then `git lfs install`");

    sandbox.pi_review(&["uninstall"]).exits(0);
    sandbox.git(&["lfs", "install"]);
    sandbox
        .pi_review(&["install", "--push"])
        .exits(0)
        .omits("git lfs");
    sandbox.base("data.bin", "large\n");
    with_remote_and_stand_in(&sandbox);
    sandbox
        .run("git", &["push", "origin", "main"])
        .exits(0)
        .says("ours origin: refs/heads/main.");
    assert_eq!(sandbox.names("../the remote.git/lfs/objects").len(), 1);
}
