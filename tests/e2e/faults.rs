//! Commits under seeded faults. `FAULT_ATTEMPTS` and `FAULT_SEED` make a longer or another run.

use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::{Reply, Sandbox, wait_until};
use crate::samples::*;

#[derive(Debug, Clone, Copy)]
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

const FAULTS: [Fault; 8] = {
    use Fault::*;
    [
        KillUs,
        KillPi,
        TearFile,
        DeleteFile,
        FailWrites,
        CutModelStream,
        CutPiStream,
        Race,
    ]
};

fn number(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The newest `version N` line that a request shows as added.
fn version(request: &crate::harness::Request) -> Option<String> {
    let added = |message: &String| {
        message
            .lines()
            .rev()
            .find_map(|line| Some(line.split_once(" +version ")?.1.to_string()))
    };
    request.user_messages().iter().rev().find_map(added)
}

#[test]
fn nothing_unreviewed_passes_and_the_next_commit_works() {
    let seed = number("FAULT_SEED", 1);
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
    let sandbox = hooked(&[]);
    sandbox.write(
        sandbox.home.join(".pi/agent/settings.json"),
        json!({"defaultProvider": "mock", "defaultModel": "reviewer", "retry": {"enabled": false}})
            .to_string(),
    );
    let approved = Arc::new(Mutex::new(Vec::new()));
    let log = approved.clone();
    sandbox.model.answer(move |request| match version(request) {
        Some(version) if version.ends_with("good") => {
            log.lock().unwrap().push(version);
            Reply::go().after(Duration::from_millis(50))
        }
        _ => Reply::no_go(json!([{"description": "It is bad."}])).after(Duration::from_millis(50)),
    });
    sandbox.write("README.md", "an unstaged edit\n");

    for attempt in 0..number("FAULT_ATTEMPTS", 16) {
        let fault = FAULTS[attempt as usize % FAULTS.len()];
        let context = format!("seed {seed}, attempt {attempt}, {fault:?}");
        let stage = |step: u32, quality: &str| {
            sandbox.stage(
                "work.txt",
                format!("{}version {attempt}.{step} {quality}\n", lines("work", 20)),
            )
        };
        if rng.random_bool(0.5) {
            stage(0, "bad");
            sandbox.commit(&[]).exits(1).says("It is bad.");
        }
        stage(1, if rng.random_bool(0.5) { "good" } else { "bad" });
        let (head, index) = (
            sandbox.git(&["rev-parse", "HEAD"]),
            sandbox.git(&["ls-files", "--stage"]),
        );
        let work = sandbox.read("work.txt");

        commit_under(fault, &sandbox, &mut rng);

        wait_until(&format!("no process is left ({context})"), || {
            sandbox.processes().is_empty()
        });
        assert_eq!(sandbox.git(&["ls-files", "--stage"]), index, "{context}");
        assert_eq!(
            (sandbox.read("work.txt"), sandbox.read("README.md")),
            (work.clone(), "an unstaged edit\n".into()),
            "{context}"
        );
        assert_eq!(
            sandbox
                .run(
                    "find",
                    &[
                        ".git",
                        "-name",
                        "*.lock",
                        "-not",
                        "-path",
                        "*/pi-reviewer/*"
                    ]
                )
                .stdout,
            "",
            "{context}"
        );
        if sandbox.git(&["rev-parse", "HEAD"]) != head {
            let committed = work
                .trim_end()
                .rsplit_once("version ")
                .unwrap()
                .1
                .to_string();
            assert!(
                approved.lock().unwrap().contains(&committed),
                "{committed} passed unreviewed ({context})"
            );
        }

        stage(2, "good");
        let run = sandbox.commit(&[]);
        assert_eq!(run.code, 0, "{context}\n{}", run.text());
        assert!(
            sandbox.note("HEAD").starts_with("Decision: go"),
            "{context}"
        );
    }
}

fn commit_under(fault: Fault, sandbox: &Sandbox, rng: &mut TestRng) {
    let start = |sandbox: &Sandbox, program: &str, args: &[&str]| -> Child {
        sandbox
            .command(program)
            .args(args)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let commit = |sandbox: &Sandbox| start(sandbox, "git", &["commit", "-m", "Change"]);
    let stored = sandbox
        .run("find", &[".git/pi-reviewer", "-type", "f"])
        .stdout;
    // By kind first, so that the many records do not crowd out the one state.
    let kind =
        ["state.json", "/reviews/", "/sessions/", "/tmp/", "/locks/"][rng.random_range(0..5)];
    let victim = stored
        .lines()
        .filter(|path| path.contains(kind))
        .max()
        .map(|path| sandbox.path(path));
    let pause = |rng: &mut TestRng| {
        let longest = [20, 900][rng.random_range(0..4usize).min(1)];
        thread::sleep(Duration::from_millis(rng.random_range(0..longest)));
    };

    let mut children = match fault {
        Fault::KillUs | Fault::KillPi => {
            let child = commit(sandbox);
            pause(rng);
            let is_target = |command: &str| match fault {
                Fault::KillUs => command.starts_with("pi-review"),
                _ => command.starts_with("pi ") || command.starts_with("node"),
            };
            let signal = [Signal::KILL, Signal::TERM, Signal::INT][rng.random_range(0..3)];
            for (pid, _) in sandbox
                .processes()
                .into_iter()
                .filter(|(_, command)| is_target(command))
            {
                let _ = kill_process(Pid::from_raw(pid).unwrap(), signal);
            }
            vec![child]
        }
        Fault::TearFile => {
            if let Some(path) = victim {
                let bytes = fs::read(&path).unwrap();
                fs::write(path, &bytes[..rng.random_range(0..=bytes.len())]).unwrap();
            }
            vec![commit(sandbox)]
        }
        Fault::DeleteFile => {
            let child = commit(sandbox);
            pause(rng);
            let _ = victim.map(fs::remove_file);
            vec![child]
        }
        Fault::FailWrites => {
            // As on a full disk, each write past the limit fails.
            let limited = format!(
                "trap '' XFSZ; ulimit -f {}; exec {} \"$@\"",
                rng.random_range(0..24),
                crate::harness::tools::BINARY
            );
            sandbox.script("pi-review", limited);
            let path = sandbox.run("sh", &["-c", "printf %s \"$PATH\""]).stdout;
            vec![commit(&sandbox.env(
                "PATH",
                format!("{}:{path}", sandbox.root.join("scripts").display()),
            ))]
        }
        Fault::CutModelStream => {
            sandbox.model.script([Reply::cut()]);
            vec![commit(sandbox)]
        }
        Fault::CutPiStream => {
            let cutting = sandbox.script(
                "cutting",
                format!("pi \"$@\" | head -c {}", rng.random_range(0..20_000)),
            );
            vec![commit(&sandbox.env("PI_REVIEW_PI_BINARY", cutting))]
        }
        Fault::Race => {
            let ahead = start(sandbox, "pi-review", &["ahead"]);
            pause(rng);
            let first = commit(sandbox);
            pause(rng);
            vec![ahead, first, commit(sandbox)]
        }
    };
    for child in &mut children {
        child.wait().unwrap();
    }
}
