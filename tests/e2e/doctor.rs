//! `doctor` finds each fault, gives its fix, and asks the model only under `--try`.

use serde_json::json;

use crate::harness::{Reply, Run, Sandbox, tools};

fn healthy() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pi_review(&["install"]).exits(0);
    sandbox
}

fn doctor(sandbox: &Sandbox) -> Run {
    let run = sandbox.pi_review(&["doctor"]);
    assert!(
        sandbox.model.requests().is_empty(),
        "doctor made a paid call"
    );
    run
}

/// Puts in a program's place one that claims a version, and is otherwise the same.
fn claim_version(sandbox: &Sandbox, name: &str, version: &str) {
    let link = sandbox.root.join("bin").join(name);
    let real = std::fs::read_link(&link).unwrap();
    sandbox.executable(
        link,
        format!(
            "[ \"$1\" != --version ] || exec echo '{version}'\nexec '{}' \"$@\"",
            real.display()
        ),
    );
}

#[test]
fn a_healthy_set_up_passes_and_nothing_is_touched() {
    let sandbox = healthy();
    sandbox.stage(".pi/commands/hello.md", "Hello\n");
    let before = sandbox.git(&["status", "--porcelain"]);
    doctor(&sandbox)
        .exits(0)
        .says("mock/reviewer, pi's default")
        .says("present for mock")
        .omits("warning");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), before);
}

#[test]
fn it_works_before_the_first_commit_and_outside_a_repository() {
    let sandbox = Sandbox::empty(&[]);
    sandbox
        .check_hooks()
        .exits(1)
        .says("nothing reviews each commit")
        .says("Run `pi-review install`.");
    doctor(&sandbox.at(&sandbox.home))
        .exits(0)
        .says("not a git repository")
        .says("mock/reviewer");
}

#[test]
fn missing_programs_are_faults() {
    let sandbox = healthy();
    doctor(&sandbox.without_pi())
        .exits(1)
        .says("pi is not on PATH")
        .says("npm install -g");
    doctor(&sandbox.without("node"))
        .exits(1)
        .says("Put Node 22.19 or later");
    doctor(&sandbox.without("git"))
        .exits(1)
        .says("Put git 2.34 or later");
    doctor(&sandbox.without_pi().env("PI_REVIEW_REVIEWER", "human"))
        .exits(0)
        .says("not needed");
}

#[test]
fn old_programs_are_faults() {
    for (name, version, words) in [
        ("git", "git version 2.9.5", "older than 2.34"),
        ("node", "v22.18.0", "older than 22.19"),
        ("pi", "1.2.0", "older than 1.3.0"),
    ] {
        let sandbox = healthy();
        sandbox.forget_programs();
        claim_version(&sandbox, name, version);
        doctor(&sandbox).exits(1).says(words);
    }
}

#[test]
fn a_wrapper_around_pi_is_asked_like_pi() {
    let sandbox = healthy();
    let wrapper = sandbox.script(
        "pi-wrapped",
        format!("exec '{}' \"$@\"", tools::pi().display()),
    );
    doctor(&sandbox.without_pi().env("PI_REVIEW_PI_BINARY", wrapper))
        .exits(0)
        .says("mock/reviewer");
    let broken = sandbox.script("pi-broken", "echo no room >&2; exit 3");
    doctor(&sandbox.env("PI_REVIEW_PI_BINARY", broken))
        .exits(1)
        .says("no room");
}

#[test]
fn the_model_and_its_credentials_are_checked() {
    let sandbox = healthy();
    let with_model = |model| doctor(&sandbox.env("PI_REVIEW_MODEL", model));
    with_model("other").exits(0).says("mock/other");
    with_model("no-such-model")
        .exits(1)
        .says("not found")
        .says("pi --list-models");
    with_model("mock/typo")
        .exits(0)
        .says("pi knows no model `typo`");
    with_model("openai/gpt-5")
        .exits(1)
        .says("pi has no credentials for openai")
        .says("/login");

    std::fs::remove_dir_all(sandbox.home.join(".pi")).unwrap();
    doctor(&sandbox).exits(1).says("pi has no model to use");
}

#[test]
fn broken_configuration_is_named_beside_the_other_checks() {
    let sandbox = healthy();
    doctor(&sandbox.env("PI_REVIEW_TIMEOUT", "soon"))
        .exits(1)
        .says("PI_REVIEW_TIMEOUT")
        .says("mock/reviewer");

    sandbox.stage(".pi-review.toml", "timeout = 20\n");
    sandbox.commit_unreviewed("Configure");
    sandbox.write(".pi-review.toml", "timeout = 20\nmodle = 'x'\n");
    sandbox
        .check_hooks()
        .exits(1)
        .says(".pi-review.toml:2")
        .says("modle");
}

#[test]
fn a_trial_passes_only_if_the_model_blocks_on_the_samples_fault() {
    let sandbox = healthy().env("PI_REVIEW_ON_ERROR", "allow");
    let blocking_on = |quote: &str| {
        Reply::no_go(json!([{"description": "It is wrong.", "file": "shop.py", "quote": quote}]))
    };
    for (reply, code, words) in [
        (blocking_on("total = price"), 0, "All is well."),
        (
            blocking_on("Welcome to the shop"),
            1,
            "It reported: major It is wrong.",
        ),
        (Reply::go(), 1, "did not block"),
        (Reply::error(401, "Bad key."), 1, "Bad key."),
    ] {
        sandbox.model.script([reply]);
        sandbox
            .pi_review(&["doctor", "--try"])
            .exits(code)
            .says(words);
    }
    assert!(!sandbox.path(".git/pi-reviewer/log.jsonl").exists());
}
