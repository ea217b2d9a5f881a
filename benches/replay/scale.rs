//! How time and memory grow with the change, the store, the history and the tree.

use std::fmt::Write;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::branch;
use crate::harness::{Reply, Run, Sandbox, wait_until};
use crate::measure::{heading, median, peak_memory, reading_time, row, timed};

const TOKENS_PER_SECOND: u32 = 10_000;
const LOG: &str = ".git/pi-reviewer/log.jsonl";
const HOOK: [&str; 1] = ["pi-review"];

pub fn run(repeat: usize) {
    sizes(repeat);
    heading(&["", "ms", "compared with, ms", "ratio"]);
    jobs();
    ahead();
    stored_reviews();
    commands(repeat);
}

fn compare(name: &str, time: f64, other: f64) {
    row(name, &[time, other, time / other]);
}

fn approving() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.model.answer(|_| Reply::go());
    sandbox
}

/// Stages about `bytes` of new code in files of 10 KB.
fn stage(sandbox: &Sandbox, bytes: usize) {
    for file in 0..bytes / 10_000 {
        let count = 10_000 / code_line(file, 0).len();
        let code: String = (0..count).map(|at| code_line(file, at)).collect();
        sandbox.write(format!("src/m{}/f{file}.rs", file % 10), code);
    }
    sandbox.git(&["add", "."]);
}

fn code_line(file: usize, at: usize) -> String {
    format!("    let value_{at:03} = lookup(\"key_{file:04}\", {at:03})?;\n")
}

fn forget(sandbox: &Sandbox) {
    let _ = fs::remove_dir_all(sandbox.path(".git/pi-reviewer"));
}

fn time(sandbox: &Sandbox, line: &[&str], repeat: usize) -> f64 {
    let mut times = Vec::new();
    for _ in 0..repeat {
        let (run, time) = timed(sandbox, line);
        run.exits(0);
        times.push(time);
    }
    median(times)
}

fn sizes(repeat: usize) {
    heading(&[
        "Diff",
        "own work (`--dry-run`), ms",
        "whole review, ms",
        "own peak memory, MB",
    ]);
    for bytes in [200_000, 1_000_000, 2_000_000] {
        let sandbox = approving();
        stage(&sandbox, bytes);
        let own = time(&sandbox, &["pi-review", "--dry-run"], repeat);
        let memory = peak_memory(&sandbox, &HOOK);
        forget(&sandbox);
        row(
            &format!("{} KB", bytes / 1000),
            &[own, time(&sandbox, &HOOK, 1), memory],
        );
    }
}

fn slow(sandbox: &Sandbox) {
    sandbox
        .model
        .answer(|request| Reply::go().after(reading_time(request, TOKENS_PER_SECOND)));
}

fn jobs() {
    let sandbox = approving();
    slow(&sandbox);
    stage(&sandbox, 500_000);
    let together = time(&sandbox, &["pi-review", "--jobs", "4"], 1);
    forget(&sandbox);
    compare(
        "500 KB with `--jobs 1`, against 4",
        time(&sandbox, &["pi-review", "--jobs", "1"], 1),
        together,
    );
}

fn time_git_add(sandbox: &Sandbox) -> f64 {
    let mut times = Vec::new();
    for at in 0..31 {
        sandbox.write("scratch.txt", format!("{at}\n"));
        // Lets the last background process get to its sleep.
        thread::sleep(Duration::from_millis(30));
        times.push(time(sandbox, &["git", "add", "scratch.txt"], 1));
    }
    median(times)
}

fn ahead() {
    let sandbox = approving();
    let plain = time_git_add(&sandbox);
    sandbox.pi_review(&["install", "--ahead"]).exits(0);
    let ahead = time_git_add(&sandbox);
    compare("`git add` with review-ahead, against without", ahead, plain);

    slow(&sandbox);
    stage(&sandbox, 100_000);
    let log = sandbox.path(LOG);
    wait_until("the review ahead ends", || log.exists());
    thread::sleep(Duration::from_millis(200));
    let model_time = reading_time(&sandbox.model.requests().pop().unwrap(), TOKENS_PER_SECOND);
    let commit = time(&sandbox, &["git", "commit", "-m", "Reviewed ahead"], 1);
    compare(
        "`git commit` of 100 KB after a review ahead, against the model's time",
        commit,
        model_time.as_secs_f64() * 1e3,
    );
}

fn stored_reviews() {
    let sandbox = approving();
    stage(&sandbox, 10_000);
    time(&sandbox, &HOOK, 1);
    let few = time(&sandbox, &HOOK, 51);
    let log = sandbox.read(LOG);
    let (review, tree) = (log.lines().last().unwrap(), sandbox.git(&["write-tree"]));
    let others = (0..10_000).map(|at| {
        review
            .replace(&tree, &format!("{at:040}"))
            .replace("\"time\":\"20", &format!("\"time\":\"{:02}", 10 + at % 10))
    });
    let others: Vec<String> = others.collect();
    sandbox.write(LOG, format!("{}\n{log}", others.join("\n")));
    time(&sandbox, &["pi-review", "review", "HEAD"], 1);
    compare(
        "A known verdict after 10,000 reviews, against after one",
        time(&sandbox, &HOOK, 51),
        few,
    );
}

/// The start of a commit for `git fast-import`.
fn commit_header(reference: &str) -> String {
    format!("commit {reference}\ncommitter Test <test@example.com> 0 +0000\ndata 6\nChange\n")
}

fn data(text: &str) -> String {
    format!("data {}\n{text}\n", text.len())
}

fn import(sandbox: &Sandbox, stream: String) {
    let mut command = sandbox.command("git");
    Run::with_input(command.args(["fast-import", "--quiet"]), stream).exits(0);
}

/// 100,000 files, and then 10,000 commits with a note each.
fn large_repository() -> Sandbox {
    let sandbox = approving();
    let mut stream = commit_header("refs/heads/large");
    for at in 0..100_000 {
        let path = format!("tree/{}/{}/{at}.rs", at / 2500, at / 50 % 50);
        let code = format!("pub fn item_{at}() {{}}\n").repeat(20);
        write!(stream, "M 644 inline {path}\n{}", data(&code)).unwrap();
    }
    for at in 0..10_000 {
        stream += &commit_header("refs/heads/large");
        write!(stream, "M 644 inline counter\n{}", data(&at.to_string())).unwrap();
    }
    import(&sandbox, stream);
    let mut notes = commit_header("refs/notes/pi-review");
    for id in sandbox.git(&["rev-list", "large"]).lines() {
        let note = format!("Decision: go\nSummary: Sound.\nCommit: {id}\n");
        write!(notes, "N inline {id}\n{}", data(&note)).unwrap();
    }
    import(&sandbox, notes);
    sandbox.git(&["switch", "--quiet", "large"]);
    // git reads again every file that was written in the same second as the index.
    thread::sleep(Duration::from_secs(1));
    sandbox.git(&["update-index", "--refresh", "--force-write-index"]);
    sandbox
}

fn compare_sizes(name: &str, sandboxes: &[Sandbox; 2], measure: impl Fn(&Sandbox) -> f64) {
    row(name, &sandboxes.each_ref().map(measure));
}

/// The model makes `calls` before it approves.
fn time_fresh_review(sandbox: &Sandbox, calls: &[Reply], repeat: usize) -> f64 {
    let mut times = Vec::new();
    for _ in 0..repeat {
        forget(sandbox);
        sandbox.model.script(calls.iter().cloned());
        times.push(time(sandbox, &HOOK, 1));
    }
    median(times)
}

fn commands(repeat: usize) {
    let sandboxes = [approving(), large_repository()];
    for sandbox in &sandboxes {
        stage(sandbox, 20_000);
        sandbox.write(
            "../change.patch",
            sandbox.run("git", &["diff", "--cached"]).stdout,
        );
    }
    heading(&[
        "Command, with 20 KB staged",
        "1 file, ms",
        "100,000 files and 10,000 commits, ms",
    ]);
    compare_sizes("a whole review", &sandboxes, |sandbox| {
        time_fresh_review(sandbox, &[], repeat)
    });
    let grep = [Reply::call("grep", json!({"pattern": "absent"}))];
    compare_sizes("a review that greps the whole tree", &sandboxes, |it| {
        time_fresh_review(it, &grep, repeat)
    });
    for line in [
        "pi-review",
        "pi-review --json",
        "pi-review --format sarif",
        "pi-review --format github",
        "pi-review --dry-run",
        "pi-review review --worktree",
        "pi-review review HEAD",
        "pi-review review --patch ../change.patch",
        "pi-review review --proposed --path new.rs --after src/m0/f0.rs",
        "pi-review status",
        "pi-review show",
        "pi-review notes",
        "pi-review audit HEAD",
        "pi-review audit HEAD --json",
        "pi-review stats HEAD",
        "pi-review install",
        "pi-review doctor",
        "pi-review completions bash",
        "pi-review gate",
    ] {
        let words: Vec<&str> = line.split(' ').collect();
        compare_sizes(&format!("`{line}`"), &sandboxes, |sandbox| {
            timed(sandbox, &words);
            median((0..repeat * 3).map(|_| timed(sandbox, &words).1))
        });
    }
    branch::run(&sandboxes);
}
