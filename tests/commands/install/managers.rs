//! The recipes of `docs/setup.md`, each with the real hook manager.

use std::fs;

use super::push::{EARLIER_PRE_PUSH, both_pre_push_hooks_decide};
use crate::harness::{Reply, Sandbox, story, tools};
use crate::samples::{BUGGY, FAULT, FIXED, documented, has, rejection};

/// Rewrites `messy` as `tidy` in the files that it is given.
const FORMATTER: &str =
    r#"for file; do text=$(sed s/messy/tidy/ "$file"); echo "$text" >"$file"; done"#;

fn with_formatter() -> Sandbox {
    tools::need("managers");
    let sandbox = Sandbox::new();
    sandbox.executable("format", FORMATTER);
    sandbox
}

/// `install` must change nothing, and print each of the blocks.
#[track_caller]
fn install_prints(sandbox: &Sandbox, manager: &str, blocks: &[String]) {
    let hook = sandbox.git(&["rev-parse", "--git-path", "hooks/pre-commit"]);
    let before = (sandbox.read(&hook), sandbox.git(&["status", "--porcelain"]));
    let printed = sandbox
        .pi_review(&["install"])
        .exits(1)
        .says(format!("{manager} manages"));
    for block in blocks {
        has(&printed.stdout, block);
    }
    assert_eq!(
        (sandbox.read(&hook), sandbox.git(&["status", "--porcelain"])),
        before
    );
    sandbox
        .check_hooks()
        .exits(1)
        .says("nothing reviews each commit");
}

fn check_recipe(sandbox: &Sandbox) {
    sandbox.git(&["add", "."]);
    sandbox.commit_unreviewed("Add hooks");
    sandbox.check_hooks().exits(0).omits("warning");
    sandbox.pi_review(&["install"]).exits(0).omits("Add ");

    story::reject_fix_approve_amend(sandbox);

    sandbox.model.answer(|_| Reply::go());
    sandbox.stage("a.txt", "messy\n");
    if sandbox.commit(&[]).code != 0 {
        // pre-commit and prek leave it to the user to stage what a formatter did.
        sandbox.commit(&["-a"]).exits(0);
    }
    assert_eq!(sandbox.git(&["show", "HEAD:a.txt"]), "tidy");
    assert!(
        sandbox.note("HEAD").starts_with("Decision: go"),
        "what was committed is what was reviewed"
    );

    sandbox.git(&["switch", "-c", "topic", "HEAD~"]);
    sandbox.stage("b.py", "print(1)\n");
    sandbox.commit(&[]).exits(0);
    sandbox.git(&["rebase", "main"]);
    assert!(
        sandbox.note("HEAD").contains("Decision: go"),
        "the review follows a rebase"
    );
    sandbox.git(&["switch", "main"]);
    sandbox.git(&["merge", "--no-ff", "--no-edit", "topic"]);
    sandbox.pi_review(&["audit", "HEAD~2..HEAD"]).exits(0);

    fs::remove_file(sandbox.path("b.py")).unwrap();
    std::os::unix::fs::symlink("mean.py", sandbox.path("b.py")).unwrap();
    sandbox.commit(&["-a"]).exits(0);
    has(sandbox.last_request().prompt(), "b.py");
    has(sandbox.note("HEAD"), "Decision: go");
}

/// This comes last, because it puts a stand-in in pi-review's place.
fn check_review_ahead(sandbox: &Sandbox) {
    sandbox
        .pi_review(&["install", "--ahead"])
        .exits(0)
        .says("post-index-change");
    sandbox.executable(
        sandbox.root.join("bin/pi-review"),
        r#"echo "called with: $*""#,
    );
    sandbox.write("c.py", "print(2)\n");
    sandbox
        .run("git", &["add", "c.py"])
        .exits(0)
        .says("called with: ahead\n");
}

/// With the push gate installed: a commit passes at once, and its finding stops the push.
fn check_background_reviews(sandbox: &Sandbox) {
    sandbox.git(&["add", "."]);
    sandbox.commit_unreviewed("Add the push gate");
    sandbox.git(&["clone", "--quiet", "--bare", ".", "../origin.git"]);
    sandbox.git(&["remote", "add", "--fetch", "origin", "../origin.git"]);
    sandbox.pi_review(&["install", "--background"]).exits(0);
    sandbox.git(&["switch", "-c", "feature"]);

    sandbox.model.script([rejection()]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.commit(&[]).exits(0);
    sandbox.pi_review(&["status", "--wait"]).says(FAULT);
    let calls = sandbox.calls();
    // The faulty branch is neither checked out nor the first that git tells the hook about.
    sandbox.git(&["switch", "main"]);
    sandbox.commit_unreviewed("Change nothing");
    let push = ["push", "origin", "main", "feature"];
    sandbox.run("git", &push).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), calls);

    sandbox.git(&["switch", "feature"]);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);
    sandbox.run("git", &push).exits(0);
    has(sandbox.last_request().prompt(), "max(len(values), 1)");
    has(sandbox.note("HEAD"), "Decision: go");
}

fn pre_commit_recipe(manager: &str) {
    let sandbox = with_formatter();
    let hook = "{id: format, name: format, entry: ./format, language: system, files: txt$}";
    let config = format!("repos:\n  - repo: local\n    hooks:\n      - {hook}\n");
    sandbox.write(".pre-commit-config.yaml", &config);
    sandbox.run(manager, &["install"]).exits(0);
    let mut blocks = documented("pre-commit and prek");
    blocks[1] = blocks[1].replacen("pre-commit", manager, 1);
    install_prints(&sandbox, manager, &blocks[..2]);

    sandbox.write(".pre-commit-config.yaml", config + &blocks[0]);
    sandbox
        .pi_review(&["install"])
        .says(&blocks[1])
        .omits("repo: local");
    sandbox.run("sh", &["-c", &blocks[1]]).exits(0);
    check_recipe(&sandbox);
    check_background_reviews(&sandbox);
    check_review_ahead(&sandbox);
}

#[test]
fn pre_commit() {
    pre_commit_recipe("pre-commit");
}

#[test]
fn prek() {
    pre_commit_recipe("prek");
}

#[test]
fn prek_with_its_own_format() {
    let sandbox = with_formatter();
    let hook = "id = 'format', name = 'format', entry = './format', language = 'system', \
                files = 'txt$'";
    let config = format!("[[repos]]\nrepo = \"local\"\nhooks = [{{ {hook} }}]\n");
    sandbox.write("prek.toml", &config);
    sandbox.run("prek", &["install"]).exits(0);

    let printed = sandbox
        .pi_review(&["install"])
        .exits(1)
        .says("prek.toml")
        .stdout;
    let (lines, command) = printed[printed.find("[[repos]]").unwrap()..]
        .split_once("Install the hooks:")
        .unwrap();
    sandbox.write("prek.toml", config + lines);
    sandbox
        .run("sh", &["-c", command.trim().lines().next().unwrap()])
        .exits(0);
    check_recipe(&sandbox);
}

#[test]
fn husky() {
    let sandbox = with_formatter();
    sandbox.run("husky", &[]).exits(0);
    sandbox.write(
        ".husky/pre-commit",
        "if [ -e a.txt ]; then ./format a.txt; git add a.txt; fi\n",
    );
    let blocks = documented("husky");
    install_prints(&sandbox, "husky", &blocks[..1]);

    for (file, command) in blocks[0].lines().map(|line| line.split_once(':').unwrap()) {
        let before = fs::read_to_string(sandbox.path(file)).unwrap_or_default();
        sandbox.write(file, format!("{before}{}\n", command.trim()));
    }
    check_recipe(&sandbox);
    let (file, command) = blocks[1].split_once(':').unwrap();
    sandbox.write(file, command.trim_start());
    check_background_reviews(&sandbox);
    check_review_ahead(&sandbox);
}

#[test]
fn lefthook() {
    let sandbox = with_formatter();
    let job = "    - run: ./format {staged_files}\n      glob: '*.txt'\n      stage_fixed: true\n";
    sandbox.write("lefthook.yml", format!("pre-commit:\n  jobs:\n{job}"));
    sandbox.run("lefthook", &["install"]).exits(0);
    let blocks = documented("lefthook");
    install_prints(&sandbox, "lefthook", &blocks[..2]);
    sandbox
        .pi_review(&["install"])
        .says("Replace `stage_fixed` with `&& git add {staged_files}`");

    sandbox.write(
        "lefthook.yml",
        blocks[0].replacen("  jobs:\n", &format!("  jobs:\n{job}"), 1),
    );
    sandbox.run("sh", &["-c", &blocks[1]]).exits(0);
    sandbox
        .check_hooks()
        .says("after its review")
        .says("stage_fixed");

    let job = "    - run: ./format {staged_files} && git add {staged_files}\n      glob: '*.txt'\n";
    sandbox.write(
        "lefthook.yml",
        blocks[0].replacen("  jobs:\n", &format!("  jobs:\n{job}"), 1),
    );
    check_recipe(&sandbox);
    sandbox.write("lefthook.yml", sandbox.read("lefthook.yml") + &blocks[2]);
    sandbox.run("sh", &["-c", &blocks[1]]).exits(0);
    check_background_reviews(&sandbox);
    check_review_ahead(&sandbox);
}

#[test]
fn under_pre_commit_and_prek_the_push_gate_hears_of_every_ref() {
    for manager in ["pre-commit", "prek"] {
        let sandbox = Sandbox::new();
        let blocks = documented("pre-commit and prek");
        sandbox.base(".pre-commit-config.yaml", format!("repos:\n{}", blocks[0]));
        sandbox.executable(".git/hooks/pre-push", EARLIER_PRE_PUSH);
        let install = blocks[1].trim().replacen("pre-commit", manager, 1) + " -t pre-push";
        sandbox.run("sh", &["-c", &install]).exits(0);
        let earlier = sandbox.read(".git/hooks/pre-push.legacy");

        sandbox
            .pi_review(&["install", "--push"])
            .exits(0)
            .omits("! ");
        sandbox.run("sh", &["-c", &install]).exits(0);
        both_pre_push_hooks_decide(&sandbox);
        sandbox
            .run(tools::BINARY, &["uninstall", "--push"])
            .exits(0);
        assert_eq!(sandbox.read(".git/hooks/pre-push.legacy"), earlier);
    }
}

#[test]
fn under_husky_the_push_gate_shares_gits_input() {
    let sandbox = Sandbox::new();
    sandbox.run("husky", &[]).exits(0);
    let install = ["install", "--push"];
    sandbox.pi_review(&install).says(&documented("husky")[1]);

    let late_call = "git lfs pre-push \"$@\"\npi-review push \"$@\"\n";
    sandbox.write(".husky/pre-push", late_call);
    sandbox
        .pi_review(&install)
        .says("does not give pi-review the refs");

    let lines = &documented("Your own pre-push script")[0];
    sandbox.write(".husky/pre-push", EARLIER_PRE_PUSH);
    sandbox.pi_review(&install).says(lines);
    sandbox.write(".husky/pre-push", format!("{lines}{EARLIER_PRE_PUSH}"));
    both_pre_push_hooks_decide(&sandbox);
}

#[test]
fn under_lefthook_only_a_job_that_always_runs_counts_as_the_push_gate() {
    let sandbox = Sandbox::new();
    let blocks = documented("lefthook");
    sandbox.write("lefthook.yml", &blocks[0]);
    sandbox.run("lefthook", &["install"]).exits(0);
    let install = ["install", "--push"];
    sandbox.pi_review(&install).exits(1).says(&blocks[2]);

    let recipe = format!("{}{}", blocks[0], blocks[2]);
    sandbox.write("lefthook.yml", &recipe);
    sandbox.run("lefthook", &["install"]).exits(0);
    for (right, wrong, advice) in [
        (
            "use_stdin: true",
            "use_stdin: false",
            "Add `use_stdin: true`",
        ),
        (" # {files}", "", "such as one of another branch"),
        (" # {files}", "", "only makes a file a link"),
        ("  jobs:", "\tjobs:", "at line 4"),
        ("follow: true", "only: [{ref: main}]", "with no condition"),
    ] {
        sandbox.write("lefthook.yml", recipe.replace(right, wrong));
        sandbox.pi_review(&install).exits(1).says(advice);
    }
    sandbox.write("lefthook.yml", &recipe);
    sandbox.write("lefthook-local.yml", "pre-push: {skip: true}\n");
    sandbox.pi_review(&install).exits(1);

    let earlier = "{run: './earlier {1} # {files}', files: echo earlier, use_stdin: true}";
    sandbox.executable("earlier", EARLIER_PRE_PUSH);
    sandbox.write(
        "lefthook-local.yml",
        format!("pre-push: {{jobs: [{earlier}]}}\n"),
    );
    sandbox.pi_review(&install).exits(0).omits("! ");
    both_pre_push_hooks_decide(&sandbox);
}

#[test]
fn the_lines_to_add_line_up_with_the_users_list() {
    let sandbox = Sandbox::new();
    let config = "repos:\r\n-   repo: meta\r\n    hooks:\r\n    -   id: identity\r\n";
    sandbox.write(".pre-commit-config.yaml", config);
    sandbox.run("pre-commit", &["install"]).exits(0);
    let printed = sandbox.pi_review(&["install"]).exits(1).stdout;
    let lines = &printed
        [printed.find("\n- repo: local").unwrap()..printed.find("Install the hooks:").unwrap()];
    sandbox.write(".pre-commit-config.yaml", format!("{config}{lines}"));
    sandbox
        .run(
            "pre-commit",
            &["validate-config", ".pre-commit-config.yaml"],
        )
        .exits(0);
}

#[test]
fn pre_commit_installed_after_us_keeps_the_review_and_the_earlier_hook() {
    let sandbox = Sandbox::new();
    sandbox.stage(".pre-commit-config.yaml", "repos: []\n");
    sandbox.executable(".git/hooks/pre-commit", "echo mine");
    sandbox.pi_review(&["install"]).exits(0);
    sandbox.run("pre-commit", &["install"]).exits(0);
    sandbox.model.script([Reply::go()]);
    sandbox.commit(&[]).exits(0).says("mine");
    assert!(sandbox.note("HEAD").starts_with("Decision: go"));
    sandbox
        .check_hooks()
        .exits(0)
        .says("runs the review before the hook manager's hooks");

    sandbox.pi_review(&["uninstall"]).exits(0);
    sandbox.stage("a.txt", "new\n");
    sandbox.commit(&[]).exits(0).says("mine");
    assert_eq!(sandbox.model.requests().len(), 1);
}
