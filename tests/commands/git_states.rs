//! git's rarer states give a true review, and are left as they were.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::harness::Sandbox;
use crate::samples::*;

/// What a review with these arguments would send.
fn dry_run(sandbox: &Sandbox, args: &[&str]) -> String {
    let args = [&["review", "--dry-run"], args].concat();
    sandbox
        .pi_review(&args)
        .exits(0)
        .omits("this would fail")
        .text()
}

#[test]
fn a_split_index_survives_and_no_hook_runs() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "core.splitIndex", "true"]);
    sandbox.git(&["config", "splitIndex.sharedIndexExpire", "now"]);
    sandbox.base("stats.py", BUGGY);
    for number in 0..20 {
        sandbox.write(format!("new{number}.py"), FIXED);
    }
    let status = sandbox.git(&["status", "--short"]);
    let before = sandbox.names(".git");
    sandbox.executable(".git/hooks/post-index-change", "touch .git/hook-ran");
    sandbox.git(&["config", "hook.mine.event", "post-index-change"]);
    sandbox.git(&["config", "hook.mine.command", "touch .git/hook-ran; :"]);

    has(dry_run(&sandbox, &["--worktree"]), "new19.py");
    let mut after = sandbox.names(".git");
    after.retain(|name| name != "pi-reviewer" && !before.contains(name));
    assert_eq!(after, [""; 0]);
    assert_eq!(sandbox.git(&["status", "--short"]), status);
}

#[test]
fn a_sparse_checkout_deletes_nothing_and_keeps_its_rules() {
    let sandbox = Sandbox::new();
    sandbox.stage("outside/REVIEW_GUIDELINES.md", "Mind the outside.\n");
    sandbox.stage("elsewhere/untouched.py", BUGGY);
    sandbox.base("inside/stats.py", BUGGY);
    sandbox.git(&["sparse-checkout", "init", "--cone", "--sparse-index"]);
    sandbox.git(&["sparse-checkout", "set", "inside"]);
    sandbox.stage("inside/stats.py", FIXED);
    has(dry_run(&sandbox, &[]), "max(len(values), 1)");

    sandbox.write("outside/new.py", "beyond the cone\n");
    let sent = dry_run(&sandbox, &["--worktree"]);
    has(&sent, "+beyond the cone");
    has(&sent, "Mind the outside.");
    lacks(&sent, "untouched.py");
    lacks(&sent, "deleted");
}

#[test]
fn a_nested_repository_with_no_commit_is_named() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "--quiet", "nested"]);
    sandbox.write("nested/inner.py", BUGGY);
    sandbox.write("stats.py", FIXED);
    let sent = dry_run(&sandbox, &["--worktree"]);
    has(&sent, "nested (submodule)");
    has(&sent, "max(len(values), 1)");
}

#[test]
fn a_merge_of_several_heads_shows_what_the_author_dropped() {
    let sandbox = Sandbox::new();
    for branch in ["one", "two", "three"] {
        sandbox.git(&["switch", "-qc", branch, "main"]);
        sandbox.base(branch, format!("from {branch}\n"));
    }
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.base("trunk", "trunk\n");
    sandbox.git(&["merge", "--no-commit", "one", "two", "three"]);
    sandbox.git(&["rm", "-qf", "three"]);

    let sent = dry_run(&sandbox, &[]);
    let isolated = sandbox.can_isolate_resolutions();
    assert_eq!(sent.contains("-from three"), isolated, "{sent}");
    assert_eq!(sent.contains("+from two"), !isolated, "{sent}");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS takes only names in UTF-8")]
fn folders_and_names_need_not_be_utf8() {
    let sandbox = approving().at(OsStr::from_bytes(b"../caf\xe9\nlatin"));
    sandbox.git(&["init", "--quiet"]);
    sandbox.hooks(&[]);
    sandbox.stage(
        OsStr::from_bytes(b"d\xe9/REVIEW_GUIDELINES.md"),
        "Mind the accents.\n",
    );
    sandbox.commit_unreviewed("Start");
    sandbox.stage(OsStr::from_bytes(b"d\xe9/\xfe.py"), BUGGY);
    sandbox.stage(OsStr::from_bytes(b"d\xe9/\xff.py"), FIXED);
    sandbox.commit(&[]).exits(0);
    let prompt = sandbox.last_request().prompt();
    for expected in [r"d\xe9/\xfe.py", r"d\xe9/\xff.py", "Mind the accents."] {
        has(&prompt, expected);
    }
}

#[test]
fn a_bare_partial_clone_fetches_a_commits_files_at_once() {
    let sandbox = Sandbox::new();
    for number in 0..10 {
        sandbox.stage(format!("new{number}.py"), lines("new", number + 1));
    }
    sandbox.commit_unreviewed("Add ten files");
    sandbox.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", sandbox.repo.display());
    sandbox.git(&[
        "clone",
        "-q",
        "--bare",
        "--filter=blob:none",
        &origin,
        "../bare",
    ]);

    let bare = sandbox.at("../bare");
    has(dry_run(&bare, &["HEAD"]), "+let new_10 =");
    let mut packs = bare.names("objects/pack");
    packs.retain(|name| name.ends_with(".pack"));
    assert_eq!(
        packs.len(),
        2,
        "one from the clone, and one from the review"
    );
    bare.pi_review(&["review"]).exits(2).says("no working tree");
}

#[test]
fn the_commit_message_is_sent_when_the_arguments_give_it() {
    let sandbox = hooked(&[]);
    sandbox.stage("a.py", FIXED);
    let token = format!("-mIt replaces {}", github_token());
    sandbox.commit(&["-m", "Guard the mean", &token]).exits(0);
    has(
        sandbox.last_request().prompt(),
        "Guard the mean\n\nIt replaces",
    );

    let folder = sandbox.at("folder");
    let scissors = "# ------------------------ >8 ------------------------";
    folder.write(
        "message",
        format!("From a file\n{scissors}\nFORBIDDEN diff\n"),
    );
    folder.stage("b.py", BUGGY);
    folder.commit(&["-F", "message"]).exits(0);
    has(sandbox.last_request().prompt(), "From a file");
    lacks(sandbox.sent(), "FORBIDDEN");
    lacks(sandbox.sent(), github_token());
}
