//! Changes and replies that many tests share.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{Reply, Request, Run, Sandbox, tools};

pub const BUGGY: &str = "def mean(values):\n    return sum(values) / len(values)\n";
pub const FIXED: &str = "def mean(values):\n    return sum(values) / max(len(values), 1)\n";
pub const FAULT: &str = "An empty list divides by zero.";
/// A `.pre-commit-config.yaml` that runs the binary under test.
pub const LOCAL_HOOK: &str = "repos:\n- repo: local\n  hooks:\n  \
    - {id: pi-review, name: pi-review, entry: pi-review, language: system, pass_filenames: false, always_run: true}\n";

pub fn issue() -> Value {
    json!({"severity": "major", "description": FAULT, "file": "stats.py", "line": 2, "quote": "sum(values) / len(values)"})
}

pub fn rejection() -> Reply {
    Reply::no_go(json!([issue()]))
}

/// A repository with our hooks, whose model approves whatever is not scripted otherwise.
pub fn hooked(flags: &[&str]) -> Sandbox {
    let sandbox = approving();
    sandbox.hooks(flags);
    sandbox
}

pub fn approving() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.model.answer(|_| Reply::go());
    sandbox
}

/// Stages the buggy file, and has its commit rejected.
pub fn rejected(sandbox: &Sandbox) -> Run {
    sandbox.model.script([rejection()]);
    sandbox.stage("stats.py", BUGGY);
    sandbox.commit(&[]).exits(1)
}

/// Numbered lines that no other file shares.
pub fn lines(name: &str, count: usize) -> String {
    (1..=count)
        .map(|number| format!("let {name}_{number} = compute({number}, \"{name}\");\n"))
        .collect()
}

/// Put together here, so that no scanner finds it in this file.
pub fn github_token() -> String {
    ["gh", "p_", "R8kZq2LmV7xTn4BcW9", "yHd3FsJ6uPa1GeK5oN"].concat()
}

pub fn private_key_body() -> Vec<String> {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut state: u32 = 7;
    let mut letter = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        char::from(alphabet[(state >> 26) as usize])
    };
    (0..24)
        .map(|_| (0..64).map(|_| letter()).collect())
        .collect()
}

pub fn private_key(body: &[String]) -> String {
    let marker = |end: &str| format!("-----{end} RSA {} KEY-----\n", "PRIVATE");
    marker("BEGIN") + &body.join("\n") + "\n" + &marker("END")
}

impl Sandbox {
    /// How many requests the model has had.
    /// `doctor` without its checks of pi, which take most of its time.
    pub fn check_hooks(&self) -> Run {
        self.env("PI_REVIEW_REVIEWER", "human")
            .pi_review(&["doctor"])
    }

    pub fn calls(&self) -> usize {
        self.model.requests().len()
    }

    pub fn last_request(&self) -> Request {
        self.model.requests().pop().expect("the model was asked")
    }

    /// Every byte that reached the model.
    pub fn sent(&self) -> String {
        self.model
            .requests()
            .into_iter()
            .map(|request| request.body)
            .collect()
    }

    /// The names in a folder, sorted. A missing folder is empty.
    pub fn names(&self, folder: impl AsRef<std::path::Path>) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> = entries
            .map(|entry| entry.file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Commits a file with no hook.
    pub fn base(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.stage(path, bytes);
        self.commit_unreviewed("Prepare");
    }

    /// The ids of the open findings.
    pub fn ids(&self) -> Vec<String> {
        let status = self.pi_review(&["status", "--json"]).json();
        status["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["id"].as_str().unwrap().into())
            .collect()
    }

    pub fn has_processes(&self) -> bool {
        let mut folders = working_folders().into_iter();
        folders.any(|(_, folder)| folder.starts_with(&self.root))
    }

    /// The command lines of the live processes that run somewhere in this sandbox.
    pub fn processes(&self) -> Vec<(i32, String)> {
        let mut found = Vec::new();
        for (pid, folder) in working_folders() {
            if !folder.starts_with(&self.root) {
                continue;
            }
            let mut ps = Command::new("ps");
            let listed = Run::of(ps.args(["-ww", "-o", "args=", "-p", &pid.to_string()]));
            // A process can end between the two questions.
            if listed.code == 0 {
                found.push((pid, listed.stdout.replace('\n', " ")));
            }
        }
        found
    }
}

/// The working folder of each live process.
#[cfg(target_os = "linux")]
fn working_folders() -> Vec<(i32, PathBuf)> {
    let mut folders = Vec::new();
    for entry in std::fs::read_dir("/proc").unwrap().flatten() {
        if let Ok(pid) = entry.file_name().to_string_lossy().parse()
            && let Ok(folder) = entry.path().join("cwd").read_link()
        {
            folders.push((pid, folder));
        }
    }
    folders
}

/// The working folder of each live process. lsof prints a line `pPID`, and later one `nFOLDER`.
#[cfg(not(target_os = "linux"))]
fn working_folders() -> Vec<(i32, PathBuf)> {
    let listed = Run::of(Command::new("lsof").args(["-w", "-d", "cwd", "-Fpn"]));
    let mut folders = Vec::new();
    let mut pid = 0;
    for line in listed.stdout.lines() {
        if let Some(number) = line.strip_prefix('p') {
            pid = number.parse().unwrap();
        } else if let Some(folder) = line.strip_prefix('n') {
            folders.push((pid, folder.into()));
        }
    }
    folders
}

#[track_caller]
pub fn has(text: impl AsRef<str>, words: impl AsRef<str>) {
    let (text, words) = (text.as_ref(), words.as_ref());
    assert!(text.contains(words), "no {words:?} in:\n{text:.6000}");
}

#[track_caller]
pub fn lacks(text: impl AsRef<str>, words: impl AsRef<str>) {
    let (text, words) = (text.as_ref(), words.as_ref());
    assert!(!text.contains(words), "{words:?} is in:\n{text:.6000}");
}

/// The code block of a page that holds `words`.
pub fn recipe(page: &str, words: &str) -> String {
    let text = std::fs::read_to_string(tools::project().join("docs").join(page)).unwrap();
    let block = text
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|block| block.contains(words))
        .unwrap();
    block.split_once('\n').unwrap().1.into()
}

impl Sandbox {
    pub fn can_isolate_resolutions(&self) -> bool {
        self.run("git", &["merge-tree", "--write-tree", "HEAD", "HEAD"])
            .code
            == 0
    }
}

/// The status of each commit in a range, newest first.
pub fn statuses(sandbox: &Sandbox, range: &str) -> Vec<String> {
    let json = sandbox.pi_review(&["audit", range, "--json"]).json();
    let commits = json["commits"].as_array().unwrap().iter();
    commits
        .map(|commit| commit["status"].as_str().unwrap().into())
        .collect()
}

/// `topic` adds two commits, and `main` has moved on since.
pub fn branched() -> Sandbox {
    let sandbox = hooked(&[]);
    sandbox.git(&["switch", "-qc", "topic"]);
    for name in ["one", "two"] {
        sandbox.stage("work.txt", format!("{name}\n"));
        sandbox.stage(format!("{name}.txt"), format!("{name}\n"));
        sandbox.commit_unreviewed(&format!("Intend {name}"));
    }
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.base("trunk.txt", "trunk\n");
    sandbox
}

/// A repository with `a b.rs`, and a patch that edits its 20th line and adds a file.
pub fn patched() -> (Sandbox, String) {
    let sandbox = approving();
    sandbox.base("a b.rs", lines("a", 30));
    sandbox.stage("a b.rs", lines("a", 30).replace("compute(20,", "édité(20,"));
    sandbox.stage("_new.txt", "new\n");
    let patch = sandbox.run("git", &["diff", "--cached"]).stdout;
    sandbox.git(&["reset", "-q", "--hard"]);
    (sandbox, patch)
}

/// The code blocks under a heading of the manual.
pub fn documented(heading: &str) -> Vec<String> {
    let manual = std::fs::read_to_string(super::tools::project().join("docs/setup.md")).unwrap();
    let section = manual
        .split_once(&format!("\n### {heading}\n"))
        .unwrap()
        .1
        .split("\n##")
        .next()
        .unwrap();
    section
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap().1.to_owned())
        .collect()
}

pub fn with_review_ahead(flags: &[&str]) -> Sandbox {
    let sandbox = hooked(flags);
    sandbox.executable(".git/hooks/post-index-change", "exec pi-review ahead");
    // Review-ahead learns the flags of a hook that we did not write from a commit.
    sandbox.git(&["update-index", "--force-write-index"]);
    sandbox.wait_for_quiet();
    sandbox.commit(&["--allow-empty"]).exits(0);
    sandbox
}
