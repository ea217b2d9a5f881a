//! How the commands that ask the standing grow with the commits and the branches.

use serde_json::json;

use crate::harness::{Reply, Sandbox, on_topic};
use crate::measure::{heading, median, row, timed};

const PUSH: &str = "git push --dry-run origin topic";

pub fn run() {
    heading(&["CPU", "few, ms", "ten times as many, ms", "ratio"]);
    let branches = [with_commits(40), with_commits(400)];
    for line in [
        PUSH,
        "pi-review status",
        "pi-review audit main..",
        "pi-review notes",
    ] {
        compare("40 commits", &branches, line);
    }
    let rebase_times = [
        rebase(&branches[0], "", "one"),
        rebase(&branches[0], "/dev/null", "two"),
    ];
    rebase(&branches[1], "/dev/null", "one");
    compare("40 commits, rebased with no hook", &branches, PUSH);

    let clones = [with_branches(10), with_branches(100)];
    for line in [
        "git push --dry-run --all origin",
        "pi-review status --all",
        "pi-review sync",
    ] {
        compare("10 branches", &clones, line);
    }

    heading(&["", "ms", "compared with, ms", "ratio"]);
    let notes = "refs/notes/pi-review";
    let bare = format!("git fetch origin {notes} && git push --no-verify origin {notes}");
    let idle = [
        wall_time(&clones[1], "pi-review sync"),
        wall_time(&clones[1], &bare),
    ];
    for (name, [time, other]) in [
        (
            "`sync` with nothing new, against a bare fetch and push",
            idle,
        ),
        (
            "Each commit in a rebase of 40, against no hook",
            rebase_times.map(|time| time / 40.0),
        ),
    ] {
        row(name, &[time, other, time / other]);
    }
}

fn compare(name: &str, sandboxes: &[Sandbox; 2], line: &str) {
    let [few, many] = sandboxes.each_ref().map(|sandbox| cpu_time(sandbox, line));
    row(&format!("{name}: `{line}`"), &[few, many, many / few]);
}

/// A branch with an open and a dismissed finding. Later commits are reviewed with their files left
/// out, which leaves the same facts and takes no pi.
fn with_findings() -> Sandbox {
    let sandbox = on_topic("--push");
    let finding = |line: u32, description: &str| json!({"severity": "minor", "file": "a.py", "line": line, "description": description});
    let issues = [finding(1, "A poor name."), finding(2, "It rounds down.")];
    sandbox
        .model
        .script([Reply::decision(json!({"decision": "go", "issues": issues}))]);
    sandbox.commit_file("a.py", "a = 1\nb = 2\n");
    sandbox
        .pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "It is meant."])
        .exits(0);
    let settings = sandbox.home.join(".config/pi-review/config.toml");
    sandbox.write(settings, "exclude = [\"*.rs\"]\n");
    sandbox
}

fn with_commits(count: usize) -> Sandbox {
    let sandbox = with_findings();
    for at in 1..count {
        sandbox.commit_file(
            &format!("src/{}.rs", at % 10),
            format!("pub fn item_{at}() {{}}\n").repeat(at % 50 + 1),
        );
    }
    sandbox
}

fn with_branches(count: usize) -> Sandbox {
    let sandbox = with_findings();
    for at in 1..count {
        sandbox.git(&["switch", "--quiet", "--create", &format!("b{at}"), "topic"]);
        sandbox.commit_file(&format!("{at}.rs"), format!("pub fn item_{at}() {{}}\n"));
    }
    sandbox
}

/// The time of a rebase onto a new commit, with the hooks in this folder or else with ours.
fn rebase(sandbox: &Sandbox, hooks: &str, file: &str) -> f64 {
    sandbox.teammate_commits(file, "theirs\n");
    let hooks = format!(
        "core.hooksPath={}",
        if hooks.is_empty() {
            ".git/hooks"
        } else {
            hooks
        }
    );
    let (run, time) = timed(sandbox, &["git", "-c", &hooks, "rebase", "origin/main"]);
    run.exits(0);
    time
}

fn wall_time(sandbox: &Sandbox, line: &str) -> f64 {
    median((0..7).map(|_| timed(sandbox, &["sh", "-c", line]).1))
}

fn cpu_time(sandbox: &Sandbox, line: &str) -> f64 {
    let script = format!("TIMEFORMAT='%U %S'; time {line} >/dev/null 2>&1");
    median((0..5).map(|_| {
        let printed = sandbox.run("bash", &["-c", &script]).exits(0).stderr;
        let seconds = printed
            .split_whitespace()
            .map(|it| it.parse::<f64>().unwrap());
        seconds.sum::<f64>() * 1e3
    }))
}
