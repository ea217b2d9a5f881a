//! Replays a repository's commits through each hook: two rejections with a line fixed after each,
//! then an approval.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde_json::json;

use crate::Options;
use crate::harness::{Reply, Request, Run, Sandbox};
use crate::measure::{self, heading, median, milliseconds, peak_memory, reading_time, row, timed};

const REQUESTS: &str = "Requests, first round";
const BYTES: &str = "Bytes sent, first round";
const THREE_ROUNDS: &str = "Bytes sent, three rounds";
const RETRY: &str = "Bytes sent, approved and retried";
const REVIEW: &str = "A whole review, ms";
const ALL_ROUNDS: &str = "Three rounds, ms";
const NOTHING: &str = "Nothing staged, ms";
const KNOWN: &str = "A known rejection, ms";
const NOTES: &str = "Attaching the note, ms";
const MEMORY: &str = "Own peak memory, MB";
const BARE_PI: &str = "Bare pi with our prompt, flags and extension, ms";
const BARE_GIT: &str = "Bare `git write-tree` and `git diff-tree`, ms";

/// A hook, with a clone of its own.
struct Contender {
    sandbox: Sandbox,
    hook: Vec<String>,
    notes: Option<Vec<String>>,
    approves: Arc<AtomicBool>,
    samples: Vec<(&'static str, f64)>,
}

pub fn replay(repository: &Path, options: &Options) {
    let mut contenders = vec![Contender::new(
        repository,
        "pi-review",
        Some("pi-review notes"),
        options,
    )];
    if let Some(peer) = options.peer.first() {
        let notes = options.peer_notes.as_deref();
        contenders.push(Contender::new(repository, peer, notes, options));
    }
    let history = contenders[0].sandbox.git(&[
        "rev-list",
        "--min-parents=1",
        "--max-parents=1",
        &options.from,
    ]);
    let mut replayed = 0;
    for commit in history.lines() {
        let Some(file) = contenders[0].file_to_fix(commit) else {
            eprintln!("{commit}: passed over, since it needs no model or has no file to fix");
            continue;
        };
        // Turn about, so that a busy moment falls on every contender alike.
        for _ in 0..options.repeat {
            contenders[0].time_baselines(commit);
            for contender in &mut contenders {
                contender.rounds(commit, &file);
            }
        }
        replayed += 1;
        if replayed == options.commits {
            break;
        }
    }

    println!(
        "Medians over {replayed} commits, {} times each.",
        options.repeat
    );
    print_tables(&contenders);
}

fn print_tables(contenders: &[Contender]) {
    heading(&["", "pi-review", "peer", "peer / pi-review"]);
    let ours = &contenders[0];
    for name in [
        REQUESTS,
        BYTES,
        THREE_ROUNDS,
        RETRY,
        REVIEW,
        ALL_ROUNDS,
        NOTHING,
        KNOWN,
        NOTES,
        MEMORY,
    ] {
        let theirs = contenders
            .get(1)
            .map_or(f64::NAN, |peer| median(peer.values(name)));
        row(
            name,
            &[
                median(ours.values(name)),
                theirs,
                theirs / median(ours.values(name)),
            ],
        );
    }
    heading(&["", "baseline", "pi-review / baseline"]);
    for (baseline, name) in [(BARE_PI, REVIEW), (BARE_GIT, KNOWN)] {
        let ratios = ours
            .values(name)
            .zip(ours.values(baseline))
            .map(|(ours, bare)| ours / bare);
        row(baseline, &[median(ours.values(baseline)), median(ratios)]);
    }
}

fn reply(request: &Request, approves: bool) -> Reply {
    let messages = request.json["messages"].as_array().unwrap();
    // A peer may ask once more after the decision.
    if messages.last().unwrap()["role"] == "tool" {
        return Reply::text("Done.");
    }
    if approves {
        return Reply::go();
    }
    Reply::no_go(json!([{"severity": "major", "description": "An empty input is not handled."}]))
}

fn words(command: &str) -> Vec<String> {
    shlex::split(command).expect("a command has balanced quotes")
}

impl Contender {
    fn new(repository: &Path, hook: &str, notes: Option<&str>, options: &Options) -> Self {
        let outer = Sandbox::empty(&[]);
        outer.git(&[
            "clone",
            "--quiet",
            "--shared",
            repository.to_str().unwrap(),
            "../clone",
        ]);
        let (sandbox, approves) = (outer.at("../clone"), Arc::new(AtomicBool::new(true)));
        let verdict = approves.clone();
        let speed = options.tokens_per_second;
        sandbox.model.answer(move |request| {
            let reply = reply(request, verdict.load(Ordering::SeqCst));
            match speed {
                Some(speed) => reply.after(reading_time(request, speed)),
                None => reply,
            }
        });
        Self {
            sandbox,
            hook: words(hook),
            notes: notes.map(words),
            approves,
            samples: Vec::new(),
        }
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = f64> {
        self.samples
            .iter()
            .filter(move |(name, _)| *name == wanted)
            .map(|(_, value)| *value)
    }

    /// Stages a commit's change on its parent, with nothing remembered.
    fn stage(&self, commit: &str) {
        self.sandbox.git(&["reset", "--quiet", "--hard", commit]);
        self.sandbox.git(&["reset", "--quiet", "--soft", "HEAD~"]);
        let _ = fs::remove_dir_all(self.sandbox.path(".git/pi-reviewer"));
    }

    fn file_to_fix(&self, commit: &str) -> Option<String> {
        self.stage(commit);
        let preview = self.sandbox.pi_review(&["--dry-run", "--json"]).json();
        preview["calls"].get(0)?;
        let files = preview["files"]
            .as_array()?
            .iter()
            .filter_map(|file| file.as_str());
        files.map(String::from).find(|file| {
            fs::symlink_metadata(self.sandbox.path(file)).is_ok_and(|about| about.is_file())
        })
    }

    /// Runs the hook, and returns its time, its requests and the bytes in them.
    fn run(&self, approve: bool) -> (f64, f64, f64) {
        self.approves.store(approve, Ordering::SeqCst);
        let before = self.sandbox.model.requests().len();
        let (run, time) = timed(&self.sandbox, &self.hook);
        if run.code != i32::from(!approve) {
            eprintln!(
                "{} failed: {}",
                self.hook[0],
                run.text().lines().last().unwrap_or_default()
            );
        }
        let requests = self.sandbox.model.requests().split_off(before);
        (
            time,
            requests.len() as f64,
            requests
                .iter()
                .map(|request| request.body.len() as f64)
                .sum(),
        )
    }

    fn rounds(&mut self, commit: &str, file: &str) {
        self.stage(commit);
        self.samples
            .push((MEMORY, peak_memory(&self.sandbox, &self.hook)));
        self.stage(commit);
        let (mut time, requests, mut bytes) = self.run(false);
        self.samples
            .extend([(REVIEW, time), (REQUESTS, requests), (BYTES, bytes)]);
        self.samples
            .push((KNOWN, median((0..5).map(|_| self.run(false).0))));
        for approve in [false, true] {
            let fixed = [
                fs::read(self.sandbox.path(file)).unwrap(),
                b"// one line fixed\n".into(),
            ]
            .concat();
            self.sandbox.stage(file, fixed);
            let round = self.run(approve);
            (time, bytes) = (time + round.0, bytes + round.2);
        }
        self.samples.extend([
            (ALL_ROUNDS, time),
            (THREE_ROUNDS, bytes),
            (RETRY, self.run(true).2),
        ]);
        self.sandbox.commit_unreviewed("Replayed");
        if let Some(notes) = &self.notes {
            // git sets this for its hooks. Without it, `notes` goes through the whole branch.
            let git_folder = self.sandbox.git(&["--exec-path"]);
            let as_hook = self.sandbox.env("GIT_EXEC_PATH", git_folder);
            self.samples.push((NOTES, timed(&as_hook, notes).1));
        }
        self.samples
            .push((NOTHING, median((0..5).map(|_| self.run(true).0))));
    }

    fn time_baselines(&mut self, commit: &str) {
        self.stage(commit);
        let preview = self.sandbox.pi_review(&["--dry-run", "--json"]).json();
        // A real run writes the extension and the prompt file.
        self.run(false);
        let inside = self.sandbox.at(".git/pi-reviewer");
        let started = Instant::now();
        for (at, call) in preview["calls"].as_array().unwrap().iter().enumerate() {
            let words = call["command"].as_array().unwrap().iter();
            let line: Vec<String> = words
                .map(|word| {
                    word.as_str()
                        .unwrap()
                        .replace("NEW-SESSION", &format!("bare-{at}"))
                })
                .collect();
            Run::with_input(
                &mut measure::command(&inside, &line),
                call["prompt"].as_str().unwrap(),
            )
            .exits(0);
        }
        self.samples.push((BARE_PI, milliseconds(started)));
        let git = median((0..5).map(|_| self.time_bare_git()));
        self.samples.push((BARE_GIT, git));
    }

    fn time_bare_git(&self) -> f64 {
        let (tree, writing) = timed(&self.sandbox, &["git", "write-tree"]);
        let compare = ["git", "diff-tree", "-r", "HEAD", tree.stdout.trim()];
        writing + timed(&self.sandbox, &compare).1
    }
}
