//! The recipes that `install` prints, each with the real hook manager.

use std::fs;

use super::commit_reviewed;
use super::push::{EARLIER_PRE_PUSH, both_pre_push_hooks_decide};
use crate::harness::{Reply, Sandbox, story, tools};
use crate::samples::{BUGGY, FAULT, FIXED, documented, has, rejection};

/// Rewrites `messy` as `tidy` in the files that it is given.
const FORMATTER: &str =
    r#"for file; do text=$(sed s/messy/tidy/ "$file"); echo "$text" >"$file"; done"#;

const PRE_COMMIT: &str = include_str!("../../../src/setup/recipes/pre-commit.yaml");
const LEFTHOOK: &str = include_str!("../../../src/setup/recipes/lefthook.yml");
const LEFTHOOK_PUSH: &str = include_str!("../../../src/setup/recipes/lefthook-push.yml");
const HUSKY: &str = "\
.husky/pre-commit:       pi-review
.husky/post-commit:      pi-review notes
.husky/post-merge:       pi-review notes
.husky/post-rewrite:     pi-review notes --rewritten
";
const HUSKY_PUSH: &str = ".husky/pre-push:         pi-review push \"$@\"\n";

/// The command with which pre-commit or prek installs all our hooks.
fn install_command(manager: &str) -> String {
    format!("{manager} install -t pre-commit -t post-commit -t post-merge -t post-rewrite")
}

fn with_formatter() -> Sandbox {
    tools::need("managers");
    let sandbox = Sandbox::new();
    sandbox.executable("format", FORMATTER);
    sandbox
}

/// `install` must change nothing, and print each of the blocks.
#[track_caller]
fn install_prints(sandbox: &Sandbox, manager: &str, blocks: &[&str]) {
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

fn with_pre_commit_recipe(manager: &str) -> Sandbox {
    let sandbox = with_formatter();
    let hook = "{id: format, name: format, entry: ./format, language: system, files: txt$}";
    let config = format!("repos:\n- repo: local\n  hooks:\n  - {hook}\n");
    sandbox.write(".pre-commit-config.yaml", &config);
    sandbox.run(manager, &["install"]).exits(0);
    let command = install_command(manager);
    install_prints(&sandbox, manager, &[PRE_COMMIT, &command]);

    sandbox.write(".pre-commit-config.yaml", config + PRE_COMMIT);
    sandbox
        .pi_review(&["install"])
        .says(&command)
        .omits("repo: local");
    sandbox.run("sh", &["-c", &command]).exits(0);
    sandbox
}

/// The push gate and review-ahead are plain scripts here as under prek, which starts far quicker.
#[test]
fn pre_commit() {
    check_recipe(&with_pre_commit_recipe("pre-commit"));
}

#[test]
fn prek() {
    let sandbox = with_pre_commit_recipe("prek");
    check_recipe(&sandbox);
    check_background_reviews(&sandbox);
    check_review_ahead(&sandbox);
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
    sandbox.git(&["add", "."]);
    sandbox.check_hooks().exits(0).omits("warning");
    commit_reviewed(&sandbox, "a.txt");
}

#[test]
fn husky() {
    let sandbox = with_formatter();
    sandbox.run("husky", &[]).exits(0);
    sandbox.write(
        ".husky/pre-commit",
        "if [ -e a.txt ]; then ./format a.txt; git add a.txt; fi\n",
    );
    install_prints(&sandbox, "husky", &[HUSKY]);

    for (file, command) in HUSKY.lines().map(|line| line.split_once(':').unwrap()) {
        let before = fs::read_to_string(sandbox.path(file)).unwrap_or_default();
        sandbox.write(file, format!("{before}{}\n", command.trim()));
    }
    check_recipe(&sandbox);
    let (file, command) = HUSKY_PUSH.split_once(':').unwrap();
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
    install_prints(&sandbox, "lefthook", &[LEFTHOOK, "lefthook install"]);
    sandbox
        .pi_review(&["install"])
        .says("Replace `stage_fixed` with `&& git add {staged_files}`");

    sandbox.write(
        "lefthook.yml",
        LEFTHOOK.replacen("  jobs:\n", &format!("  jobs:\n{job}"), 1),
    );
    sandbox.run("lefthook", &["install"]).exits(0);
    sandbox
        .check_hooks()
        .says("after its review")
        .says("stage_fixed");

    let job = "    - run: ./format {staged_files} && git add {staged_files}\n      glob: '*.txt'\n";
    sandbox.write(
        "lefthook.yml",
        LEFTHOOK.replacen("  jobs:\n", &format!("  jobs:\n{job}"), 1),
    );
    check_recipe(&sandbox);
    sandbox.write("lefthook.yml", sandbox.read("lefthook.yml") + LEFTHOOK_PUSH);
    sandbox.run("lefthook", &["install"]).exits(0);
    check_background_reviews(&sandbox);
    check_review_ahead(&sandbox);
}

#[test]
fn under_pre_commit_and_prek_the_push_gate_hears_of_every_ref() {
    for manager in ["pre-commit", "prek"] {
        let sandbox = Sandbox::new();
        let hook =
            "{id: gate, name: gate, entry: pi-review push, language: system, stages: [manual]}";
        let config = format!("repos:\n{PRE_COMMIT}    - {hook}\n");
        sandbox.base(".pre-commit-config.yaml", config);
        sandbox.executable(".git/hooks/pre-push", EARLIER_PRE_PUSH);
        let install = install_command(manager) + " -t pre-push";
        sandbox.run("sh", &["-c", &install]).exits(0);
        let earlier = sandbox.read(".git/hooks/pre-push.legacy");
        sandbox.check_hooks().says("only the first ref of a push");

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
    sandbox.pi_review(&install).says(HUSKY_PUSH);

    let late_call = "git lfs pre-push \"$@\"\npi-review push \"$@\"\n";
    sandbox.write(".husky/pre-push", late_call);
    sandbox.check_hooks().says("is not our script or recipe");

    let lines = &documented("Your own pre-push script")[0];
    sandbox.write(".husky/pre-push", EARLIER_PRE_PUSH);
    sandbox.pi_review(&install).says(lines);
    sandbox.write(".husky/pre-push", format!("{lines}{EARLIER_PRE_PUSH}"));
    both_pre_push_hooks_decide(&sandbox);
}

#[test]
fn under_lefthook_only_our_own_job_counts_as_the_push_gate() {
    let sandbox = Sandbox::new();
    let recipe = format!("{LEFTHOOK}{LEFTHOOK_PUSH}");
    sandbox.write("lefthook.yml", recipe.replace("'{1}' # {files}", "'{1}'"));
    sandbox.run("lefthook", &["install"]).exits(0);
    let install = ["install", "--push"];
    sandbox.pi_review(&install).exits(1).says(LEFTHOOK_PUSH);

    let earlier = "{run: './earlier {1} # {files}', files: echo earlier, use_stdin: true}";
    sandbox.executable("earlier", EARLIER_PRE_PUSH);
    sandbox.write("lefthook.yml", format!("{recipe}    - {earlier}\n"));
    sandbox.write("lefthook-local.yml", "pre-push: {skip: true}\n");
    sandbox.pi_review(&install).exits(1);
    fs::remove_file(sandbox.path("lefthook-local.yml")).unwrap();
    sandbox.pi_review(&install).exits(0).omits("! ");
    both_pre_push_hooks_decide(&sandbox);
}

#[test]
fn the_lines_to_add_line_up_with_the_users_list() {
    let sandbox = Sandbox::new();
    let config = "repos:\r\n    -   repo: meta\r\n        hooks:\r\n        -   id: identity\r\n";
    sandbox.write(".pre-commit-config.yaml", config);
    sandbox.run("pre-commit", &["install"]).exits(0);
    let printed = sandbox.pi_review(&["install"]).exits(1).stdout;
    let lines = &printed
        [printed.find("\n    - repo: local").unwrap()..printed.find("Install the hooks:").unwrap()];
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
        .says("lets a formatter change the commit after its review");

    sandbox.pi_review(&["uninstall"]).exits(0);
    sandbox.stage("a.txt", "new\n");
    sandbox.commit(&[]).exits(0).says("mine");
    assert_eq!(sandbox.model.requests().len(), 1);
}
