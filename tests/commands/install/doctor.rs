//! What `doctor` says of hooks and settings. What it says of pi is in `tests/e2e/doctor.rs`.

use super::{commit_reviewed, installed};
use crate::harness::{Reply, Run, Sandbox, tools};
use crate::samples::{documented, github_token};

/// jj, and hooks in git's configuration, both need a later git than the oldest that we support.
fn with_new_git() -> Sandbox {
    tools::need("new-git");
    Sandbox::new().with_first_on_path(tools::project().join(".tools/new-git/bin"))
}

/// The words of the line that starts with a setting's name.
fn setting(run: &Run, key: &str) -> String {
    let table = run.stdout.split_once("Settings").unwrap().1;
    let rows = table
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|words| words.first() == Some(&key))
        .map(|words| words[1..].join(" "))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn each_value_comes_with_its_origin() {
    let sandbox = installed();
    let user_file = sandbox.home.join(".config/pi-review/config.toml");
    sandbox.write(
        &user_file,
        "timeout = 10\njobs = 2\nexclude = ['private']\n",
    );
    sandbox.stage(
        ".pi-review.toml",
        "timeout = 20\nfail-on = 'minor'\nexclude = ['*.snap']\n",
    );
    sandbox.commit_unreviewed("Configure");

    let run = sandbox
        .env("PI_REVIEW_FAIL_ON", "major")
        .pi_review(&["doctor", "--model", "other", "--reviewer", "human"])
        .exits(0);

    assert_eq!(setting(&run, "model"), "other flag");
    assert_eq!(setting(&run, "fail-on"), "major PI_REVIEW_FAIL_ON");
    assert_eq!(setting(&run, "timeout"), "20 .pi-review.toml");
    assert_eq!(setting(&run, "jobs"), format!("2 {}", user_file.display()));
    assert_eq!(setting(&run, "on-error"), "block default");
    assert_eq!(
        setting(&run, "exclude"),
        format!("*.snap .pi-review.toml; private {}", user_file.display())
    );
}

#[test]
fn guidelines_of_other_tools_are_mentioned_until_they_are_sent() {
    let sandbox = installed();
    sandbox.stage("REVIEW.md", "Check the units.\n");
    sandbox.stage("AGENTS.md", "Run the tests.\n");
    sandbox.base(".pi-review.toml", "guidelines = ['./REVIEW.md']\n");
    sandbox
        .check_hooks()
        .exits(0)
        .says("  REVIEW.md\n")
        .says("AGENTS.md is not sent")
        .omits("REVIEW.md is not sent")
        .omits("warning");
}

#[test]
fn any_hook_that_names_pi_review_counts() {
    let sandbox = Sandbox::new();
    sandbox.hooks(&["--fail-on", "major"]);
    sandbox.check_hooks().exits(0).omits("warning");
    sandbox
        .env("SKIP", "lint, pi-review")
        .check_hooks()
        .exits(1)
        .says("unset SKIP");
    sandbox
        .without("pi-review")
        .run(tools::BINARY, &["doctor", "--reviewer", "human"])
        .exits(1)
        .says("pi-review, which is not on PATH");

    std::fs::remove_file(sandbox.path(".git/hooks/post-commit")).unwrap();
    sandbox
        .check_hooks()
        .exits(0)
        .says("nothing attaches the review as a note");
    sandbox
        .run("chmod", &["-x", ".git/hooks/pre-commit"])
        .exits(0);
    sandbox
        .check_hooks()
        .exits(1)
        .says("Make .git/hooks/pre-commit executable.");
    sandbox.executable(
        ".git/hooks/pre-commit",
        "# pi-review\necho pi-review is off",
    );
    sandbox
        .check_hooks()
        .exits(1)
        .says("nothing reviews each commit");
}

#[test]
fn hooks_in_gits_configuration_count_where_git_runs_them() {
    let sandbox = with_new_git();
    for (name, event, command) in [
        ("review", "pre-commit", "pi-review --exclude private"),
        ("notes", "post-commit", "pi-review notes"),
        ("gate", "pre-push", "pi-review push"),
    ] {
        sandbox.git(&["config", &format!("hook.{name}.event"), event]);
        sandbox.git(&["config", &format!("hook.{name}.command"), command]);
    }
    sandbox.pi_review(&["install", "--push"]).exits(0);
    assert!(!sandbox.path(".git/hooks/pre-commit").exists());
    assert!(!sandbox.path(".git/hooks/pre-push").exists());
    commit_reviewed(&sandbox, "a.txt");

    sandbox.git(&["config", "core.hooksPath", "/dev/null"]);
    sandbox
        .check_hooks()
        .exits(0)
        .says("hook.review.command names pi-review")
        .says("hook.gate.command names pi-review");
    sandbox.git(&["config", "hook.review.enabled", "false"]);
    sandbox
        .check_hooks()
        .exits(1)
        .says("nothing reviews each commit")
        .says("core.hooksPath");
}

#[test]
fn a_new_husky_worktree_is_sent_to_husky() {
    let main = Sandbox::new();
    main.run("husky", &[]).exits(0);
    main.stage(".husky/pre-commit", "pi-review\n");
    for hook in ["post-commit", "post-merge", "post-rewrite"] {
        main.stage(format!(".husky/{hook}"), "pi-review notes\n");
    }
    main.commit_unreviewed("Add hooks");
    main.git(&["worktree", "add", "../linked"]);
    main.check_hooks().says("Run `npx husky` there");

    let linked = main.at("../linked");
    linked
        .check_hooks()
        .exits(1)
        .says("Run `npx husky`.")
        .omits("pi-review install");
    linked
        .pi_review(&["install"])
        .exits(1)
        .says("\nnpx husky\n")
        .omits("Add ");
    linked.run("husky", &[]).exits(0);
    linked.check_hooks().exits(0).omits("warning");
    commit_reviewed(&linked, "a.txt");
}

#[test]
fn jj_is_said_to_run_no_hooks_and_the_way_round_checks_its_push() {
    tools::need("jj");
    let sandbox = with_new_git()
        .env("JJ_USER", "Test")
        .env("JJ_EMAIL", "test@example.com");
    sandbox.git(&["clone", "--quiet", "--bare", ".", "../origin.git"]);
    sandbox.git(&["remote", "add", "--fetch", "origin", "../origin.git"]);
    let jj = |args: &[&str]| sandbox.run("jj", args).exits(0);
    jj(&["git", "init", "--colocate"]);
    let checked_push = &documented("jj")[0];
    for run in [
        sandbox.pi_review(&["install", "--push"]),
        sandbox.check_hooks(),
    ] {
        run.says("jj runs no git hooks").says(checked_push);
    }
    let push = || sandbox.run("sh", &["-c", &checked_push.replace("BOOKMARK", "topic")]);
    let token = format!("token = '{}'\n", github_token());

    // The bookmark is on jj's working-copy commit, which git's HEAD does not hold.
    sandbox.write("settings.py", &token);
    jj(&["describe", "-m", "Add settings"]);
    jj(&["bookmark", "create", "topic", "-r", "@"]);
    push().exits(1).says("settings.py:1");
    assert_eq!(sandbox.git(&["ls-remote", "origin", "topic"]), "");

    sandbox.write("settings.py", "token = read_token()\n");
    jj(&["status"]);
    sandbox.write("settings.py", &token);
    sandbox.model.script([Reply::go()]);
    push().exits(0);
    assert_eq!(sandbox.calls(), 1);
    assert_eq!(
        sandbox.git(&["-C", "../origin.git", "show", "topic:settings.py"]),
        "token = read_token()"
    );
}
