//! Commits, background reviews and pushes under seeded faults. `FAULT_ATTEMPTS` and `FAULT_SEED`
//! make a longer or another run.

use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::on_topic;
use crate::harness::{Reply, Request, Sandbox, wait_until};
use crate::samples::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    KillUs,
    KillPi,
    TearFile,
    DeleteFile,
    FailWrites,
    CutModelStream,
    CutPiStream,
    Race,
}

const FAULTS: [Fault; 8] = [
    Fault::KillUs,
    Fault::KillPi,
    Fault::TearFile,
    Fault::DeleteFile,
    Fault::FailWrites,
    Fault::CutModelStream,
    Fault::CutPiStream,
    Fault::Race,
];

const COMMIT: [&str; 3] = ["commit", "-m", "Change"];
const PUSH: [&str; 3] = ["push", "origin", "topic"];

/// A sandbox whose model approves a version only if it is called good.
struct Trial {
    sandbox: Sandbox,
    seed: u32,
    rng: TestRng,
    /// The versions that the model has approved.
    approved: Arc<Mutex<Vec<String>>>,
}

fn number(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The newest `version N` line that a request shows as added.
fn version_in(request: &Request) -> Option<String> {
    let messages = request.user_messages().join("\n");
    let (_, version) = messages
        .lines()
        .rev()
        .find_map(|line| line.split_once(" +version "))?;
    Some(version.to_string())
}

impl Trial {
    fn new(sandbox: Sandbox) -> Self {
        let settings = json!({"defaultProvider": "mock", "defaultModel": "reviewer", "retry": {"enabled": false}});
        sandbox.write(
            sandbox.home.join(".pi/agent/settings.json"),
            settings.to_string(),
        );
        let approved = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&approved);
        sandbox
            .model
            .answer(move |request| match version_in(request) {
                Some(version) if version.ends_with("good") => {
                    log.lock().unwrap().push(version);
                    Reply::go().after(Duration::from_millis(50))
                }
                _ => Reply::no_go(json!([{"description": "It is bad."}]))
                    .after(Duration::from_millis(50)),
            });
        let seed = number("FAULT_SEED", 1);
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
        Self {
            sandbox,
            seed,
            rng,
            approved,
        }
    }

    /// Stages a new version, and returns its name.
    fn stage(&self, attempt: usize, step: u32, is_good: bool) -> String {
        let version = format!("{attempt}.{step} {}", if is_good { "good" } else { "bad" });
        self.sandbox.stage(
            "work.txt",
            format!("{}version {version}\n", lines("work", 20)),
        );
        version
    }

    fn is_approved(&self, version: &String) -> bool {
        self.approved.lock().unwrap().contains(version)
    }

    /// Runs a git command under a fault, and waits for all that it started.
    fn git_under(&mut self, fault: Fault, args: &[&str]) {
        let sandbox = self.sandbox.clone();
        let children = match fault {
            Fault::KillUs | Fault::KillPi => vec![self.start_and_kill(fault, args)],
            Fault::TearFile => {
                if let Some(path) = self.stored_file() {
                    let bytes = fs::read(&path).unwrap();
                    fs::write(path, &bytes[..self.rng.random_range(0..=bytes.len())]).unwrap();
                }
                vec![start(&sandbox, "git", args)]
            }
            Fault::DeleteFile => {
                let (file, child) = (self.stored_file(), start(&sandbox, "git", args));
                self.pause();
                let _ = file.map(fs::remove_file);
                vec![child]
            }
            Fault::FailWrites => vec![start(&self.with_full_disk(), "git", args)],
            Fault::CutModelStream => {
                sandbox.model.script([Reply::cut()]);
                vec![start(&sandbox, "git", args)]
            }
            Fault::CutPiStream => {
                let script = format!("pi \"$@\" | head -c {}", self.rng.random_range(0..20_000));
                let cutting = sandbox.script("cutting", script);
                vec![start(
                    &sandbox.env("PI_REVIEW_PI_BINARY", cutting),
                    "git",
                    args,
                )]
            }
            Fault::Race => {
                let ahead = start(&sandbox, "pi-review", &["ahead"]);
                self.pause();
                let first = start(&sandbox, "git", args);
                self.pause();
                vec![ahead, first, start(&sandbox, "git", args)]
            }
        };
        for mut child in children {
            child.wait().unwrap();
        }
        sandbox.wait_for_quiet();
    }

    /// The model stays silent until the kill, so that there is always a process to hit.
    fn start_and_kill(&mut self, fault: Fault, args: &[&str]) -> Child {
        let sandbox = self.sandbox.clone();
        let calls = sandbox.calls();
        sandbox.model.script([Reply::silence()]);
        let child = start(&sandbox, "git", args);
        wait_until("the model is asked", || sandbox.calls() > calls);
        let signal = [Signal::KILL, Signal::TERM, Signal::INT][self.rng.random_range(0..3)];
        let mut hits = 0;
        for (id, command) in sandbox.processes() {
            let program = command
                .split(' ')
                .next()
                .unwrap()
                .rsplit('/')
                .next()
                .unwrap();
            let is_target = match fault {
                Fault::KillUs => program == "pi-review",
                _ => program == "pi" || program == "node",
            };
            if is_target && kill_process(Pid::from_raw(id).unwrap(), signal).is_ok() {
                hits += 1;
            }
        }
        assert!(hits > 0, "{fault:?} hit no process");
        child
    }

    /// It is picked by kind first, so that the many working files do not crowd out the one log.
    fn stored_file(&mut self) -> Option<std::path::PathBuf> {
        let kinds = [
            "log.jsonl",
            "queue.json",
            "sessions.json",
            "/sessions/",
            "/tmp/",
            "/locks/",
        ];
        let kind = kinds[self.rng.random_range(0..kinds.len())];
        let stored = self
            .sandbox
            .run("find", &[".git/pi-reviewer", "-type", "f"])
            .stdout;
        let newest = stored.lines().filter(|path| path.contains(kind)).max()?;
        Some(self.sandbox.path(newest))
    }

    /// Each write past a small limit fails.
    fn with_full_disk(&mut self) -> Sandbox {
        let (blocks, binary) = (self.rng.random_range(0..24), crate::harness::tools::BINARY);
        self.sandbox.script(
            "pi-review",
            format!("trap '' XFSZ; ulimit -f {blocks}; exec {binary} \"$@\""),
        );
        let path = self
            .sandbox
            .run("sh", &["-c", "printf %s \"$PATH\""])
            .stdout;
        self.sandbox.env(
            "PATH",
            format!("{}:{path}", self.sandbox.root.join("scripts").display()),
        )
    }

    fn pause(&mut self) {
        let longest = if self.rng.random_bool(0.25) { 20 } else { 900 };
        thread::sleep(Duration::from_millis(self.rng.random_range(0..longest)));
    }
}

fn start(sandbox: &Sandbox, program: &str, args: &[&str]) -> Child {
    let mut command = sandbox.command(program);
    command
        .args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn nothing_unreviewed_is_committed_and_the_next_commit_works() {
    let mut trial = Trial::new(hooked(&[]));
    let sandbox = trial.sandbox.clone();
    sandbox.write("README.md", "an unstaged edit\n");
    for attempt in 0..number("FAULT_ATTEMPTS", 8) as usize {
        let fault = FAULTS[attempt % FAULTS.len()];
        let context = format!("seed {}, attempt {attempt}, {fault:?}", trial.seed);
        if trial.rng.random_bool(0.5) {
            trial.stage(attempt, 0, false);
            sandbox.commit(&[]).exits(1).says("It is bad.");
        }
        let is_good = trial.rng.random_bool(0.5);
        let version = trial.stage(attempt, 1, is_good);
        let head = sandbox.git(&["rev-parse", "HEAD"]);
        let (index, work) = (
            sandbox.git(&["ls-files", "--stage"]),
            sandbox.read("work.txt"),
        );

        trial.git_under(fault, &COMMIT);

        assert_eq!(sandbox.git(&["ls-files", "--stage"]), index, "{context}");
        assert_eq!(sandbox.read("work.txt"), work, "{context}");
        assert_eq!(sandbox.read("README.md"), "an unstaged edit\n", "{context}");
        let locks = [
            ".git",
            "-name",
            "*.lock",
            "-not",
            "-path",
            "*/pi-reviewer/*",
        ];
        assert_eq!(sandbox.run("find", &locks).stdout, "", "{context}");
        if sandbox.git(&["rev-parse", "HEAD"]) != head {
            assert!(
                trial.is_approved(&version),
                "{version} passed unreviewed ({context})"
            );
        }

        trial.stage(attempt, 2, true);
        let run = sandbox.commit(&[]);
        assert_eq!(run.code, 0, "{context}\n{}", run.text());
        assert!(
            sandbox.note("HEAD").starts_with("Decision: go"),
            "{context}"
        );
    }
}

/// The faults take turns between the background review and the push.
#[test]
fn nothing_unreviewed_is_pushed_and_the_next_push_works() {
    let mut trial = Trial::new(on_topic("--background"));
    let sandbox = trial.sandbox.clone();
    for attempt in 0..number("FAULT_ATTEMPTS", 8) as usize {
        let fault = FAULTS[attempt % FAULTS.len()];
        let context = format!("seed {}, attempt {attempt}, {fault:?}", trial.seed);
        let is_good = trial.rng.random_bool(0.4);
        let version = trial.stage(attempt, 0, is_good);
        let needs_model = !matches!(fault, Fault::TearFile | Fault::DeleteFile);
        if (attempt + attempt / FAULTS.len()).is_multiple_of(2) {
            trial.git_under(fault, &COMMIT);
            sandbox.run("git", &PUSH);
        } else if needs_model {
            sandbox.commit_unreviewed("Change");
            trial.git_under(fault, &PUSH);
        } else {
            sandbox.commit(&[]).exits(0);
            sandbox.wait_for_quiet();
            trial.git_under(fault, &PUSH);
        }
        let pushed = sandbox
            .run(
                "git",
                &["--git-dir=../remote.git", "show", "topic:work.txt"],
            )
            .stdout;
        if pushed.contains(&format!("version {version}")) {
            assert!(
                trial.is_approved(&version),
                "{version} was pushed unreviewed ({context})"
            );
        }

        trial.stage(attempt, 1, true);
        sandbox.commit(&[]).exits(0);
        let run = sandbox.run("git", &PUSH);
        assert_eq!(run.code, 0, "{context}\n{}", run.text());
        sandbox.wait_for_quiet();
    }
}
