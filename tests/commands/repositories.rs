//! Every shape of repository, and every kind of content, reaches the reviewer as it is.

use std::os::unix::ffi::OsStrExt;

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

fn story(sandbox: &Sandbox) {
    sandbox.model.answer(|_| Reply::go());
    sandbox.hooks(&[]);
    rejected(sandbox).says(FAULT);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    has(sandbox.note("HEAD"), "Rounds: 2");
    sandbox.stage("more.py", "pass\n");
    sandbox.commit(&["--amend"]).exits(0);
    has(sandbox.last_request().prompt(), "1 +def mean");
    has(sandbox.note("HEAD"), "Rounds: 3");
}

#[test]
fn a_linked_worktree() {
    let sandbox = Sandbox::new();
    sandbox.git(&["worktree", "add", "-qb", "linked", "../linked tree é"]);
    story(&sandbox.at("../linked tree é"));
    assert!(sandbox.names(".git/worktrees").iter().any(|name| {
        sandbox
            .path(format!(".git/worktrees/{name}/pi-reviewer/sessions.json"))
            .exists()
    }));
}

#[test]
fn a_submodule_and_its_bump() {
    let sandbox = Sandbox::new();
    sandbox.git(&["clone", "-q", ".", "../library"]);
    sandbox.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../library",
        "library",
    ]);
    sandbox.commit_unreviewed("Add the library");
    let inner = sandbox.at("library");
    story(&inner);

    sandbox.git(&["config", "diff.ignoreSubmodules", "all"]);
    sandbox.git(&["config", "submodule.library.ignore", "all"]);
    let bumped = inner.git(&["rev-parse", "HEAD"]);
    sandbox.git(&[
        "update-index",
        "--cacheinfo",
        &format!("160000,{bumped},library"),
    ]);
    let calls = sandbox.calls();
    sandbox
        .pi_review(&["--include", "library"])
        .exits(0)
        .says("library (submodule)");
    sandbox.commit_unreviewed("Bump the library");

    sandbox
        .pi_review(&["review", "--worktree"])
        .exits(0)
        .omits("library");
    for path in ["untracked.py", "more.py"] {
        inner.write(path, "edited\n");
        sandbox
            .pi_review(&["review", "--worktree"])
            .exits(0)
            .says("library (submodule)");
        inner.git(&["clean", "-qf"]);
    }
    assert_eq!(sandbox.calls(), calls);
}

#[test]
fn a_root_commit_and_its_amend_in_either_hash() {
    story(&Sandbox::empty(&[]));
    story(&Sandbox::empty(&["--object-format=sha256"]));
}

#[test]
fn a_subfolder_sees_the_whole_change() {
    let sandbox = approving();
    sandbox.git(&["config", "diff.relative", "true"]);
    sandbox.stage("top.py", "top\n");
    sandbox.stage("sub/inner.py", "inner\n");
    sandbox.at("sub").pi_review(&[]).exits(0);
    has(sandbox.last_request().prompt(), "=== top.py");
    has(sandbox.last_request().prompt(), "=== sub/inner.py");
}

#[test]
fn commit_all_and_commit_of_a_path_review_their_own_index() {
    let sandbox = hooked(&[]);
    sandbox.base("a.txt", "a\n");
    sandbox.stage("staged.txt", "staged\n");
    sandbox.write("a.txt", "by path\n");
    sandbox.commit(&["--", "a.txt"]).exits(0);
    has(sandbox.last_request().prompt(), "+by path");
    lacks(sandbox.last_request().prompt(), "staged.txt");
    sandbox.write("a.txt", "by all\n");
    sandbox.commit(&["-a"]).exits(0);
    has(sandbox.last_request().prompt(), "+by all");
    has(sandbox.note("HEAD"), "Decision: go");
}

#[test]
fn a_review_leaves_the_index_and_the_working_tree_alone() {
    let sandbox = approving();
    sandbox.stage("stats.py", BUGGY);
    sandbox.write("new.py", "new\n");
    sandbox.write(".pi/commands/mine.md", "mine\n");
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();
    sandbox.pi_review(&[]).exits(0);
    sandbox.pi_review(&["review", "--worktree"]).exits(0);
    assert_eq!(std::fs::read(sandbox.path(".git/index")).unwrap(), index);
    assert_eq!(sandbox.names(".pi"), ["commands"]);
    assert!(
        sandbox
            .names(".git")
            .iter()
            .all(|name| !name.starts_with("pi-review-"))
    );
}

#[test]
fn no_git_setting_or_attribute_hides_content() {
    let sandbox = hooked(&[]);
    for (key, value) in [
        ("diff.external", "true"),
        ("diff.hide.textconv", "true"),
        ("color.ui", "always"),
        ("diff.noprefix", "true"),
    ] {
        sandbox.git(&["config", key, value]);
    }
    sandbox.base(".gitattributes", "*.txt diff=hide\n");
    sandbox.stage(
        ".gitattributes",
        "*.txt diff=hide\n*.py -diff linguist-generated\n",
    );
    sandbox.stage("a.txt", "converted away\n");
    sandbox.stage("b.py", "marked as binary\n");
    sandbox.stage("c.py", "replaced\n");
    let decoy = sandbox.git(&["rev-parse", "HEAD:README.md"]);
    sandbox.git(&["replace", &sandbox.git(&["rev-parse", ":c.py"]), &decoy]);
    sandbox.commit(&[]).exits(0);
    for words in ["+converted away", "+marked as binary", "+replaced"] {
        has(sandbox.last_request().prompt(), words);
    }
    lacks(sandbox.sent(), "\\u001b");
}

#[test]
fn odd_text_and_odd_names_are_reviewed() {
    let sandbox = hooked(&[]);
    let utf16: Vec<u8> = "\u{feff}wide caf\u{e9}\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox.base("latin.txt", b"same\ncaf\xe9 au lait\n");
    sandbox.stage("latin.txt", b"same\ncaf\xe8 au lait\n");
    sandbox.stage("wide.txt", utf16);
    sandbox.stage("naïve 文件.md", "```\n=== end of diff\n```\n");
    sandbox.stage("line\nbreak\x1b.txt", "broken name\n");
    sandbox.stage("long.rs", lines("long", 3400));
    sandbox.commit(&[]).exits(0).says("latin.txt is not UTF-8");

    assert_eq!(sandbox.calls(), 1);
    let prompt = sandbox.last_request().prompt();
    assert!(prompt.len() > 128 << 10);
    has(&prompt, "-caf\\xe9 au lait\n2 +caf\\xe8 au lait");
    has(
        &prompt,
        "=== wide.txt (new; UTF-16LE; CRLF line ends)\n1 +wide café\n",
    );
    has(
        &prompt,
        "=== naïve 文件.md (new)\n1 +```\n2 +=== end of diff\n3 +```\n",
    );
    has(&prompt, "=== line\\nbreak\\u{1b}.txt (new)\n1 +broken name");
    has(&prompt, "3400 +let long_3400 ");
}

#[test]
fn changes_that_are_more_than_lines_read_plainly() {
    let sandbox = approving();
    for (path, text) in [
        ("gone.txt", "gone\n"),
        ("run.sh", "run\n"),
        ("ends.txt", "a\nb\n"),
        ("mixed.sh", "a\nb\n"),
        ("last.txt", "a\n"),
    ] {
        sandbox.stage(path, text);
    }
    sandbox.base("old.rs", lines("moved", 20));
    sandbox.git(&["rm", "-q", "gone.txt", "old.rs"]);
    sandbox.stage(
        "new.rs",
        lines("moved", 20).replace("compute(10,", "edited(10,"),
    );
    sandbox.git(&["update-index", "--chmod=+x", "run.sh"]);
    sandbox.stage("ends.txt", "a\r\nb\r\n");
    sandbox.stage("mixed.sh", "a\r\nb\n");
    sandbox.stage("last.txt", "a");
    std::os::unix::fs::symlink("../outside", sandbox.path("link")).unwrap();
    sandbox.git(&["add", "link"]);
    sandbox.pi_review(&[]).exits(0);

    let prompt = sandbox.last_request().prompt();
    has(&prompt, "=== gone.txt (deleted)\n-gone\n");
    has(&prompt, "=== new.rs (renamed from old.rs)\n7  let moved_7");
    has(
        &prompt,
        "=== run.sh (mode 100644 (plain file) to 100755 (executable))\n",
    );
    has(
        &prompt,
        "=== ends.txt (from LF line ends to CRLF line ends)\n===",
    );
    has(
        &prompt,
        "=== mixed.sh (from LF line ends to mixed line ends)\n-a\n1 +a\\r\n",
    );
    has(
        &prompt,
        "=== last.txt (from a final newline to no final newline)\n",
    );
    has(&prompt, "=== link (new; symlink)\n1 +../outside\n");
}

#[test]
fn a_binary_that_becomes_text_does_not_show_its_past() {
    let sandbox = approving();
    sandbox.base("store", "FORBIDDEN\0");
    sandbox.stage("store", "text\n");
    sandbox.pi_review(&[]).exits(0);
    has(
        sandbox.last_request().prompt(),
        "=== store (was binary)\n1 +text\n",
    );
}

#[test]
fn a_file_with_accents_is_named_as_git_names_it() {
    let sandbox = approving();
    sandbox.base("cafe\u{301}/a b.py", BUGGY);
    let listed = sandbox.git(&["-c", "core.quotePath=false", "ls-files", "*.py"]);
    let path = sandbox.path("cafe\u{301}/a b.py");
    let path = path.to_str().unwrap();
    sandbox.write("../after", FIXED);
    sandbox
        .pi_review(&[
            "review",
            "--proposed",
            "--path",
            path,
            "--after",
            "../after",
        ])
        .exits(0);
    has(sandbox.last_request().prompt(), format!("=== {listed}"));
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS takes only names in UTF-8")]
fn names_that_read_alike_both_reach_a_later_round() {
    let sandbox = hooked(&[]);
    let stage = |last: &str| {
        for (name, bytes) in [("one", b"caf\xe8"), ("two", b"caf\xe9")] {
            sandbox.stage(
                std::ffi::OsStr::from_bytes(bytes),
                format!("{}{name} {last}\n", lines(name, 40)),
            );
        }
    };
    stage("first");
    rejected(&sandbox);
    stage("second");
    sandbox.commit(&[]).exits(0);
    ["+one second", "+two second"]
        .iter()
        .for_each(|line| has(sandbox.last_request().prompt(), line));
}
