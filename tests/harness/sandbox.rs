//! A throwaway home and repository, cut off from the machine's own settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use tempfile::TempDir;

use super::{Model, Reviewer, Run, in_process, stand_in, tools};

#[derive(Clone)]
pub struct Sandbox {
    /// Holds everything, and is in no repository.
    pub root: PathBuf,
    pub home: PathBuf,
    pub repo: PathBuf,
    pub model: Model,
    /// Where commands run and relative paths start.
    pub current: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    _cleanup: Arc<TempDir>,
}

impl Sandbox {
    /// A repository on `main` whose one commit holds `README.md`.
    pub fn new() -> Self {
        let sandbox = Self::empty(&[]);
        sandbox.stage("README.md", "# Sample\n");
        sandbox.commit_unreviewed("Start");
        sandbox
    }

    /// A repository on `main` with no commit. `init_args` go to `git init`.
    pub fn empty(init_args: &[&str]) -> Self {
        let mut folder = TempDir::with_prefix("pi-review-test-").unwrap();
        // Set this to look around after a failure.
        folder.disable_cleanup(std::env::var_os("KEEP_SANDBOX").is_some());
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", "repo", "bin", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        for (name, program) in tools::under_test() {
            symlink(program, root.join("bin").join(name)).unwrap();
        }
        let model = Model::start();
        let mut variables = environment(&root);
        let address = model.address().to_string();
        variables.insert(stand_in::MODEL_VARIABLE.into(), address.into());
        let sandbox = Self {
            home: root.join("home"),
            repo: root.join("repo"),
            current: root.join("repo"),
            model,
            variables,
            root,
            _cleanup: Arc::new(folder),
        };
        sandbox.model.configure_pi(&sandbox.home.join(".pi/agent"));
        sandbox.git(&[&["init", "--quiet", "--initial-branch=main"], init_args].concat());
        sandbox
    }

    /// The same sandbox seen from another folder, which is created if need be.
    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        let current = self.path(path);
        fs::create_dir_all(&current).unwrap();
        Self {
            current,
            ..self.clone()
        }
    }

    /// The same sandbox with one more variable.
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut sandbox = self.clone();
        sandbox.variables.insert(name.into(), value.as_ref().into());
        sandbox
    }

    /// The same sandbox for a user who never had pi. Where pi was found before is forgotten.
    pub fn without_pi(&self) -> Self {
        self.forget_programs();
        self.without("pi")
    }

    /// Deletes the record of the pi and Node that were last found.
    pub fn forget_programs(&self) {
        let _ = fs::remove_file(self.home.join(".local/state/pi-review/programs.json"));
    }

    /// The same sandbox with every program on PATH but one.
    pub fn without(&self, program: &str) -> Self {
        let mut folders = self.search_path();
        for folder in &mut folders {
            if folder.join(program).exists() {
                *folder = self.copy_without(folder, program);
            }
        }
        self.env("PATH", env::join_paths(folders).unwrap())
    }

    /// The same sandbox with one more folder at the front of PATH.
    pub fn with_first_on_path(&self, folder: impl AsRef<Path>) -> Self {
        let mut folders = self.search_path();
        folders.insert(0, self.path(folder));
        self.env("PATH", env::join_paths(folders).unwrap())
    }

    fn search_path(&self) -> Vec<PathBuf> {
        env::split_paths(&self.variables[OsStr::new("PATH")]).collect()
    }

    fn copy_without(&self, folder: &Path, program: &str) -> PathBuf {
        let copy = TempDir::with_prefix_in("bin-", &self.root).unwrap().keep();
        for entry in fs::read_dir(folder).unwrap().flatten() {
            if entry.file_name() != program {
                symlink(entry.path(), copy.join(entry.file_name())).unwrap();
            }
        }
        copy
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.current.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    #[track_caller]
    pub fn stage(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        self.write(&path, bytes);
        Run::of(
            self.command("git")
                .args(["--literal-pathspecs", "add", "--force", "--"])
                .arg(path.as_ref()),
        )
        .exits(0);
    }

    /// Writes an executable, outside the repository and not on PATH. With no `#!` line it is a
    /// shell script.
    pub fn script(&self, name: &str, body: impl AsRef<str>) -> PathBuf {
        self.executable(self.root.join("scripts").join(name), body)
    }

    /// Like [`Self::script`], at any path.
    pub fn executable(&self, path: impl AsRef<Path>, body: impl AsRef<str>) -> PathBuf {
        let (path, body) = (self.path(path), body.as_ref());
        let text = if body.starts_with("#!") {
            body.to_owned()
        } else {
            format!("#!/bin/sh\n{body}\n")
        };
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        // A child writes it, because a file that is open here leaks into other tests' forks, and
        // then cannot be run ("text file busy").
        Run::with_input(
            self.command("sh").args(["-c", r#"cat >"$0""#]).arg(&path),
            text,
        )
        .exits(0);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A command in the sandbox's folder and environment, with nothing on stdin.
    #[track_caller]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        tools::need_program(&program.as_ref().to_string_lossy());
        let mut command = Command::new(program);
        command
            .current_dir(&self.current)
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Run {
        Run::of(self.command(program).args(args))
    }

    #[track_caller]
    pub fn pi_review(&self, args: &[&str]) -> Run {
        self.pi_review_with_input(args, "")
    }

    #[track_caller]
    pub fn pi_review_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command("pi-review");
        command.args(args);
        // `install` writes the path of the running program into the hooks.
        let needs_own_program = args.first() == Some(&"install");
        if crate::REVIEWER == Reviewer::StandIn && in_process::is_possible() && !needs_own_program {
            return in_process::run(&command, input.as_ref());
        }
        Run::feeding(command, input)
    }

    /// Runs git, which must succeed, and gives its trimmed stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.run("git", args).exits(0).stdout.trim().to_owned()
    }

    /// `git commit`, with a message unless `args` settle that.
    #[track_caller]
    pub fn commit(&self, args: &[&str]) -> Run {
        let message_flags = [
            "-m",
            "-am",
            "-F",
            "-C",
            "--message",
            "--no-edit",
            "--fixup",
            "--reuse-message",
        ];
        let has_message = args
            .iter()
            .any(|arg| message_flags.iter().any(|flag| arg.starts_with(flag)));
        let message: &[&str] = if has_message { &[] } else { &["-m", "Change"] };
        self.run("git", &[&["commit"], message, args].concat())
    }

    /// Commits what is staged, with no hook at all.
    #[track_caller]
    pub fn commit_unreviewed(&self, message: &str) {
        self.git(&[
            "-c",
            "core.hooksPath=/dev/null",
            "commit",
            "--quiet",
            "--allow-empty",
            "-m",
            message,
        ]);
    }

    /// Writes the plainest hooks that work. `flags` go to the pre-commit hook.
    #[track_caller]
    pub fn hooks(&self, flags: &[&str]) {
        let folder = self.path(self.git(&["rev-parse", "--git-path", "hooks"]));
        let flags = shlex::try_join(flags.iter().copied()).unwrap();
        self.executable(folder.join("pre-commit"), format!("exec pi-review {flags}"));
        self.executable(folder.join("post-commit"), "exec pi-review notes");
        self.executable(folder.join("post-merge"), "exec pi-review notes");
        self.executable(
            folder.join("post-rewrite"),
            "exec pi-review notes --rewritten",
        );
    }

    /// The commit's review note, which must exist.
    #[track_caller]
    pub fn note(&self, rev: &str) -> String {
        self.git(&["notes", "--ref=pi-review", "show", rev])
    }
}

fn environment(root: &Path) -> BTreeMap<OsString, OsString> {
    let path = env::join_paths([
        root.join("bin"),
        tools::bin(),
        "/usr/bin".into(),
        "/bin".into(),
    ])
    .unwrap();
    let places = [
        ("PATH", path.into()),
        ("HOME", root.join("home")),
        ("TMPDIR", root.join("tmp")),
        ("GIT_CEILING_DIRECTORIES", root.parent().unwrap().into()),
        // Shared by all tests, so that pi is compiled once.
        (
            "NODE_COMPILE_CACHE",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("node-compile-cache"),
        ),
    ];
    let quick_start = tools::project().join("tests/harness/quick-start.cjs");
    let node_options = format!("--require \"{}\"", quick_start.display());
    let words = [
        ("NODE_OPTIONS", node_options.as_str()),
        ("TERM", "dumb"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_EDITOR", "true"),
        ("GIT_AUTHOR_NAME", "Test"),
        ("GIT_AUTHOR_EMAIL", "test@example.com"),
        ("GIT_COMMITTER_NAME", "Test"),
        ("GIT_COMMITTER_EMAIL", "test@example.com"),
        ("PI_OFFLINE", "1"),
    ];
    let places = places
        .into_iter()
        .map(|(name, path)| (name.into(), path.into()));
    places
        .chain(words.map(|(name, value)| (name.into(), value.into())))
        .collect()
}
