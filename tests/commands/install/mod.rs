//! `install` and `uninstall` with plain git hooks.

mod doctor;
mod folders;
mod managers;
mod push;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::harness::{Reply, Run, Sandbox, tools};

/// Every file under a folder, with its mode and its bytes or its link's target.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            files.extend(snapshot(&path));
        }
        let target =
            fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let content = target.or_else(|_| fs::read(&path)).unwrap_or_default();
        files.insert(path, (metadata.permissions().mode(), content));
    }
    files
}

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pi_review(&["install"]).exits(0);
    sandbox
}

/// Commits a new file, which the model must see and approve, and which must get its note.
#[track_caller]
fn commit_reviewed(sandbox: &Sandbox, name: &str) -> Run {
    sandbox.model.script([Reply::go()]);
    sandbox.stage(name, "new\n");
    let run = sandbox.commit(&[]).exits(0);
    assert!(
        sandbox
            .model
            .requests()
            .last()
            .expect("no review")
            .prompt()
            .contains(name)
    );
    assert!(sandbox.note("HEAD").starts_with("Decision: go"));
    run
}

#[test]
fn installed_hooks_block_pass_and_note() {
    let sandbox = installed();
    sandbox
        .model
        .script([Reply::no_go(json!([{"description": "It is wrong."}]))]);
    sandbox.stage("a.txt", "wrong\n");
    sandbox.commit(&[]).exits(1).says("It is wrong.");
    commit_reviewed(&sandbox, "a.txt");
    sandbox.commit(&["--amend", "-m", "Reworded"]).exits(0);
    assert!(sandbox.note("HEAD").contains("Decision: go"));
}

#[test]
fn twice_is_once_and_uninstall_restores_every_byte() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/pre-commit", "echo mine");
    sandbox.write(".git/hooks/post-merge", "switched off");
    symlink("../../nowhere", sandbox.path(".git/hooks/post-rewrite")).unwrap();
    let git_dir = sandbox.path(".git");
    let before = snapshot(&git_dir);

    sandbox
        .pi_review(&["install", "--ahead"])
        .exits(0)
        .says("hooks.before-pi-review/pre-commit");
    let once = snapshot(&git_dir);
    sandbox
        .pi_review(&["install", "--ahead"])
        .exits(0)
        .says("already");
    sandbox.pi_review(&["install"]).exits(0);
    assert_eq!(snapshot(&git_dir), once);

    sandbox.pi_review(&["uninstall"]).exits(0).says("restored");
    assert_eq!(snapshot(&git_dir), before);
    sandbox.pi_review(&["uninstall"]).exits(0).says("no hooks");
}

#[test]
fn installers_that_race_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/pre-commit", "echo mine");
    let before = snapshot(&sandbox.path(".git"));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| sandbox.pi_review(&["install"]).exits(0));
        }
    });
    sandbox.pi_review(&["uninstall"]).exits(0);
    assert_eq!(snapshot(&sandbox.path(".git")), before);
}

#[test]
fn an_earlier_hook_runs_first_and_its_failure_stops_the_commit() {
    let sandbox = Sandbox::new();
    sandbox.executable(
        ".git/hooks/pre-commit",
        "[ ! -e stop ] || exit 3\necho formatted >a.txt\ngit add a.txt\nexit 0",
    );
    sandbox.executable(".git/hooks/post-commit", "exit 1");
    sandbox.pi_review(&["install"]).exits(0);

    sandbox.write("stop", "");
    sandbox.stage("a.txt", "new\n");
    sandbox.commit(&[]).exits(1);
    assert!(sandbox.model.requests().is_empty());

    fs::remove_file(sandbox.path("stop")).unwrap();
    commit_reviewed(&sandbox, "a.txt");
    assert!(sandbox.model.requests()[0].prompt().contains("formatted"));
}

#[test]
fn an_earlier_hook_still_finds_its_name_and_its_neighbours() {
    let sandbox = Sandbox::new();
    let hooks = sandbox.at(".git/hooks");
    sandbox.write("tools/words", "from the tree");
    hooks.executable(
        "dispatch",
        r##"#!/usr/bin/env node
const fs = require("node:fs"), path = require("node:path");
const [folder, name] = [path.dirname(process.argv[1]), path.basename(process.argv[1])];
const read = (file) => fs.readFileSync(`${folder}/${file}`, "utf8");
console.log(`${name}: ${read(`${name}.d/words`)}, ${read("../../tools/words")}`);
fs.writeFileSync(`${folder}/last-run`, name);"##,
    );
    symlink("dispatch", hooks.path("pre-commit")).unwrap();
    symlink("pre-commit", hooks.path("post-checkout")).unwrap();
    sandbox.pi_review(&["install"]).exits(0);
    hooks.write("pre-commit.d/words", "added later");
    hooks.write("post-checkout.d/words", "by a link");

    commit_reviewed(&sandbox, "a.txt").says("pre-commit: added later, from the tree");
    sandbox.stage("b.txt", "staged\n");
    sandbox
        .run("git", &["switch", "-c", "other"])
        .exits(0)
        .says("post-checkout: by a link");
    assert_eq!(sandbox.model.requests().len(), 1, "a checkout is no commit");

    sandbox.pi_review(&["uninstall"]).exits(0);
    assert_eq!(hooks.read("last-run"), "post-checkout");
    assert!(!sandbox.path(".git/hooks.before-pi-review").exists());
}

#[test]
fn both_post_rewrite_hooks_get_gits_input() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/post-rewrite", r#"echo "earlier $1: $(cat)""#);
    sandbox.pi_review(&["install"]).exits(0);
    sandbox.executable(
        sandbox.root.join("bin/pi-review"),
        r#"[ $# -lt 2 ] || echo "ours $*: $(cat)""#,
    );

    let old = sandbox.git(&["rev-parse", "HEAD"]);
    let amend = sandbox.commit(&["--amend", "-m", "Reworded"]).exits(0);

    let pair = format!("{old} {}", sandbox.git(&["rev-parse", "HEAD"]));
    amend
        .says(format!("earlier amend: {pair}\n"))
        .says(format!("ours notes --rewritten: {pair}\n"));
}

#[test]
fn a_hook_that_already_calls_pi_review_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/pre-commit", "true && pi-review --timeout 60");
    let before = sandbox.read(".git/hooks/pre-commit");
    sandbox.pi_review(&["install"]).exits(0);
    assert_eq!(sandbox.read(".git/hooks/pre-commit"), before);
    commit_reviewed(&sandbox, "a.txt");
    sandbox
        .pi_review(&["uninstall"])
        .exits(0)
        .says("still names pi-review");
}

#[test]
fn no_review_without_flags_is_added_to_one_that_has_them() {
    let sandbox = Sandbox::new();
    sandbox.hooks(&[]);
    sandbox.executable("tools/checks", "pi-review --exclude private");
    sandbox.executable(".git/hooks/pre-commit", "tools/checks");
    commit_reviewed(&sandbox, "a.txt");
    let before = snapshot(&sandbox.path(".git/hooks"));
    sandbox
        .pi_review(&["install"])
        .exits(2)
        .says("Call pi-review in .git/hooks/pre-commit itself");
    assert_eq!(snapshot(&sandbox.path(".git/hooks")), before);
}

#[test]
fn edits_to_our_hook_are_never_lost() {
    let sandbox = installed();
    let edited = sandbox
        .read(".git/hooks/pre-commit")
        .replace("\nexec ", "\nmake lint || exit\nexec ");
    sandbox.executable(".git/hooks/pre-commit", &edited);

    sandbox.pi_review(&["install"]).exits(0);
    assert_eq!(sandbox.read(".git/hooks/pre-commit"), edited);

    sandbox
        .pi_review(&["uninstall"])
        .exits(0)
        .says("pre-commit.edited-");
    assert!(!sandbox.path(".git/hooks/pre-commit").exists());
    assert!(
        snapshot(&sandbox.path(".git/hooks"))
            .values()
            .any(|(_, content)| content == edited.as_bytes())
    );
}

#[test]
fn a_hook_that_replaced_ours_does_not_cost_the_one_before() {
    let sandbox = Sandbox::new();
    sandbox.executable(".git/hooks/post-merge", "echo first");
    sandbox.pi_review(&["install"]).exits(0);
    sandbox.executable(".git/hooks/post-merge", "echo second");
    let before = snapshot(&sandbox.path(".git"));

    sandbox
        .pi_review(&["install"])
        .exits(2)
        .says("has replaced our hook");
    assert_eq!(snapshot(&sandbox.path(".git")), before);

    sandbox
        .pi_review(&["uninstall"])
        .exits(0)
        .says("hooks.before-pi-review/post-merge");
    assert!(
        sandbox
            .read(".git/hooks.before-pi-review/post-merge")
            .contains("first")
    );
    assert!(sandbox.read(".git/hooks/post-merge").contains("second"));
}

#[test]
fn hooks_work_where_path_lacks_pi_review() {
    commit_reviewed(&installed().without("pi-review"), "a.txt");
}

#[test]
fn a_removed_program_blocks_and_says_so() {
    let sandbox = Sandbox::new().without("pi-review");
    let copy = sandbox.root.join("it's here");
    sandbox
        .run("cp", &[tools::BINARY, copy.to_str().unwrap()])
        .exits(0);
    sandbox.run(&copy, &["install"]).exits(0);
    commit_reviewed(&sandbox, "a.txt");

    fs::remove_file(copy).unwrap();
    sandbox.stage("b.txt", "new\n");
    sandbox
        .commit(&[])
        .exits(1)
        .says("pi-review is not on PATH");
    sandbox.commit(&["--no-verify"]).exits(0).omits("pi-review");
}

#[test]
fn review_ahead_comes_and_goes_on_its_own() {
    let sandbox = installed();
    assert!(!sandbox.path(".git/hooks/post-index-change").exists());
    let before = snapshot(&sandbox.path(".git/hooks"));
    sandbox.pi_review(&["install", "--ahead"]).exits(0);

    sandbox.executable(
        sandbox.root.join("bin/pi-review"),
        r#"echo "called with: $*""#,
    );
    sandbox.write("a.txt", "new\n");
    sandbox
        .run("git", &["add", "a.txt"])
        .exits(0)
        .says("called with: ahead\n");

    sandbox
        .run(tools::BINARY, &["uninstall", "--ahead"])
        .exits(0);
    assert_eq!(snapshot(&sandbox.path(".git/hooks")), before);
}

#[test]
fn places_without_hooks_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .at(&sandbox.home)
        .pi_review(&["install"])
        .exits(2)
        .says("not a git repository");
    sandbox.git(&["config", "core.hooksPath", "/dev/null"]);
    sandbox
        .pi_review(&["install"])
        .exits(2)
        .says("core.hooksPath");
}

#[test]
fn completions_work_in_bash_and_exist_for_other_shells() {
    let sandbox = Sandbox::new();
    let complete = r#"eval "$(pi-review completions bash)"
        COMP_WORDS=(pi-review "$1"); COMP_CWORD=1
        "$(complete -p pi-review | sed 's/.*-F \([^ ]*\).*/\1/')" pi-review "$1" pi-review
        echo "${COMPREPLY[@]}""#;
    assert_eq!(
        sandbox
            .run("bash", &["-c", complete, "bash", "doc"])
            .exits(0)
            .stdout,
        "doctor\n"
    );
    assert_eq!(
        sandbox
            .run("bash", &["-c", complete, "bash", "a"])
            .exits(0)
            .stdout,
        "audit\n"
    );
    for shell in ["zsh", "fish", "powershell"] {
        sandbox
            .pi_review(&["completions", shell])
            .exits(0)
            .says("uninstall");
    }
}
