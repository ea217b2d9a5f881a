//! A seeded property over random histories, with a reviewer that sees every planted fault.
//!
//! `HISTORIES=100..200` runs those seeds in place of the usual few.

use std::collections::HashSet;
use std::{env, fs};

use serde_json::Value;

use super::{add_backup_remote, colleague, dismiss, with_keen_reviewer};
use crate::harness::{Run, Sandbox};

const FILES: [&str; 3] = ["a.py", "b.py", "c.py"];
/// Each of these has found a fault.
const USUAL_SEEDS: [u64; 11] = [53, 91, 166, 425, 475, 782, 1035, 1218, 4610, 4669, 31579];
const STEPS: usize = 14;
/// Lower seeds keep the histories in which they found their faults.
const FIRST_SEED_WITH_REVERTS: u64 = 1000;

struct History {
    clones: [Sandbox; 2],
    current: usize,
    random: u64,
    has_reverts: bool,
    /// Makes each new line and branch unique.
    count: usize,
    dismissed: HashSet<String>,
    /// What has been done, for whoever reads a failure.
    story: Vec<String>,
}

#[test]
fn no_fault_is_pushed_and_status_push_and_audit_agree() {
    let mut seeds = Vec::from(USUAL_SEEDS);
    if let Ok(range) = env::var("HISTORIES") {
        let (first, end) = range.split_once("..").unwrap();
        seeds = (first.parse().unwrap()..end.parse().unwrap()).collect();
    }
    for seed in seeds {
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            history.step();
        }
        history.check_push();
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.story.join("\n"));
        }
    }
}

impl History {
    fn new(seed: u64) -> Self {
        let flag = ["--push", "--background"][seed as usize % 2];
        let sandbox = with_keen_reviewer(flag).env("GIT_EDITOR", "true");
        for file in FILES {
            let lines: String = (0..12)
                .map(|line| format!("keep_{line}(\"{file}\")\n"))
                .collect();
            sandbox.stage(file, lines);
        }
        sandbox.commit_unreviewed("Start");
        sandbox.git(&["push", "--quiet", "--no-verify", "origin", "HEAD:main"]);
        sandbox.git(&["branch", "--force", "main"]);
        add_backup_remote(&sandbox);
        let other = colleague(&sandbox, flag);
        other.git(&["remote", "add", "backup", "../backup.git"]);
        Self {
            clones: [sandbox, other],
            current: 0,
            random: seed,
            has_reverts: seed >= FIRST_SEED_WITH_REVERTS,
            count: 0,
            dismissed: HashSet::new(),
            story: vec![format!("seed {seed}, {flag}")],
        }
    }

    /// SplitMix64.
    fn below(&mut self, limit: usize) -> usize {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % limit
    }

    fn here(&self) -> &Sandbox {
        &self.clones[self.current]
    }

    fn git(&mut self, args: &[&str]) -> Run {
        let run = self.here().run("git", args);
        self.story
            .push(format!("git {}: {}", args.join(" "), run.code));
        run
    }

    fn own_commits(&self) -> usize {
        self.here()
            .git(&["rev-list", "--count", "--first-parent", "origin/main..HEAD"])
            .parse()
            .unwrap()
    }

    fn any_branch(&mut self) -> String {
        let names = self.here().git(&["branch", "--format=%(refname:short)"]);
        let names: Vec<&str> = names.lines().collect();
        names[self.below(names.len())].to_string()
    }

    fn step(&mut self) {
        self.count += 1;
        let (own, branch) = (self.own_commits(), self.any_branch());
        match self.below(20) {
            5 => self.commit(&["--no-verify"]),
            6 if own > 0 => self.commit(&["--amend"]),
            7 if own > 1 => {
                self.git(&["reset", "--soft", "HEAD~2"]);
                self.commit_staged(&[]);
            }
            8 if own > 1 => {
                self.commit(&["--fixup=HEAD~"]);
                self.rewrite("rebase", &["-i", "--autosquash", "origin/main"]);
            }
            9 => {
                self.git(&["fetch", "--quiet", "origin"]);
                let onto = if self.below(2) == 0 {
                    "origin/main"
                } else {
                    &branch
                };
                self.rewrite("rebase", &[onto]);
            }
            10 => self.rewrite("merge", &["--no-edit", &branch]),
            11 => self.rewrite("cherry-pick", &[&branch]),
            12 if own > 0 => drop(self.git(&["reset", "--hard", "HEAD~"])),
            13 => {
                let start = ["HEAD", "origin/main"][self.below(2)];
                self.git(&[
                    "switch",
                    "--no-track",
                    "--create",
                    &format!("b{}", self.count),
                    start,
                ]);
            }
            14 => drop(self.git(&["switch", &branch])),
            15 => self.dismiss_one(),
            16 => self.check_push(),
            17 => {
                // Nobody reviews what a remote has, so these go there reviewed, but unchecked.
                self.here().pi_review(&["push"]);
                let target = format!("+HEAD:refs/heads/b{}", self.count);
                self.git(&["push", "--no-verify", "backup", &target]);
            }
            18 => {
                self.here().pi_review(&["sync", "origin"]).exits(0);
                self.current = 1 - self.current;
                self.here().pi_review(&["sync", "origin"]).exits(0);
                self.story.push("the other clone".into());
            }
            19 if own > 0 && self.has_reverts => {
                let commit = format!("HEAD~{}", self.below(own));
                self.rewrite("revert", &["--no-edit", &commit]);
            }
            _ => self.commit(&[]),
        }
        self.here().wait_for_quiet();
    }

    /// Adds a good line or a fault, or takes a fault out.
    fn commit(&mut self, options: &[&str]) {
        let file = FILES[self.below(FILES.len())];
        let text = self.here().read(file);
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        let (place, kind) = (self.below(lines.len()), self.below(5));
        match lines.iter().position(|line| line.starts_with("fault")) {
            Some(fault) if kind < 3 => drop(lines.remove(fault)),
            _ if kind % 2 == 0 => lines.insert(place, format!("good({})", self.count)),
            _ => lines.insert(place, format!("fault({})", self.count)),
        }
        self.here().stage(file, lines.join("\n") + "\n");
        let changed = self.here().git(&["diff", "--cached", "--unified=0"]);
        self.story
            .push(format!("{file}: {}", changed.lines().last().unwrap()));
        self.commit_staged(options);
    }

    /// A blocked commit is given up, forced, or made after a dismissal.
    fn commit_staged(&mut self, options: &[&str]) {
        let message = format!("--message=Step {}", self.count);
        let args = [&["commit", &message], options].concat();
        if self.git(&args).code != 0 {
            match self.below(4) {
                0 => {}
                1 => {
                    self.dismiss_one();
                    self.git(&args);
                }
                _ => drop(self.git(&[&args[..], &["--no-verify"]].concat())),
            }
        }
        self.git(&["reset", "--hard"]);
    }

    /// Conflicts are resolved by keeping both sides.
    fn rewrite(&mut self, command: &str, args: &[&str]) {
        let mut run = self.git(&[&[command], args].concat());
        while run.code != 0 {
            let conflicts = self.here().git(&["diff", "--name-only", "--diff-filter=U"]);
            if conflicts.is_empty() {
                self.git(&[command, "--abort"]);
                return;
            }
            for file in conflicts.lines() {
                let (text, mut seen) = (self.here().read(file), HashSet::new());
                let kept = text
                    .split_inclusive('\n')
                    .filter(|line| line.contains('(') && !line.contains(' ') && seen.insert(*line));
                self.here().stage(file, kept.collect::<String>());
            }
            run = self.git(&[command, "--continue"]);
        }
    }

    fn dismiss_one(&mut self) {
        let status = self.here().settled_status();
        if let Some(finding) = status["findings"].get(0) {
            dismiss(self.here(), finding["id"].as_str().unwrap());
            let name = finding["description"]
                .as_str()
                .unwrap()
                .replace("Planted_", "");
            self.story.push(format!("dismiss {name}"));
            self.dismissed.insert(format!("fault({name})"));
        }
    }

    fn status(&self) -> Value {
        self.here().pi_review(&["status", "--json"]).exits(0).json()
    }

    fn check_push(&mut self) {
        let before = self.status();
        for cache in ["queue.json", "sessions.json", "hook-flags.json"] {
            let _ = fs::remove_file(self.here().path(".git/pi-reviewer").join(cache));
        }
        let _ = fs::remove_dir_all(self.here().path(".git/pi-reviewer/tmp"));
        let without_caches = self.status();
        for key in ["decision", "findings", "unreviewed_commits"] {
            assert_eq!(before[key], without_caches[key], "{key} depends on a cache");
        }

        let calls = self.here().calls();
        let push = self.git(&[
            "push",
            "--dry-run",
            "--force",
            "origin",
            "HEAD:refs/heads/main",
        ]);
        let passes = push.code == 0;
        let after = self.status();
        assert_eq!(
            after["decision"] == "approved",
            passes,
            "{after}\n{}",
            push.text()
        );
        assert_eq!(after["unreviewed_commits"], 0, "{}", push.text());
        if before["unreviewed_commits"] == 0 && before["to_recheck"] == 0 {
            assert_eq!(
                (&before["findings"], calls),
                (&after["findings"], self.here().calls())
            );
        }

        let code = self
            .here()
            .run("git", &["grep", "-h", "^fault", "HEAD"])
            .stdout;
        let faults: Vec<&str> = code
            .lines()
            .filter(|it| !self.dismissed.contains(*it))
            .collect();
        assert!(!passes || faults.is_empty(), "{faults:?} would be pushed");
        assert!(
            passes || !code.is_empty(),
            "nothing is wrong, but:\n{}",
            push.text()
        );

        let audit = self.here().pi_review(&["audit", "origin/main..HEAD"]);
        assert_eq!(audit.code == 0, passes, "{}\n{}", audit.text(), push.text());
        if passes {
            self.git(&["push", "origin", "HEAD:refs/heads/main"]);
        }
    }
}
