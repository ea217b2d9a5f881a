//! The one hardened way to start git, and to read what it prints.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::thread;

use super::Repo;
use crate::base::error::{Error, Result};
use crate::base::paths;

/// The configuration that overrides the user's in each of our calls.
const OVERRIDES: [&str; 10] = [
    // Our calls run no hook. Hooks that the configuration names ignore `core.hooksPath`, so each
    // event that we can cause is switched off too, which git understands from 2.55.
    "core.hooksPath=/dev/null",
    "hook.post-index-change.enabled=false",
    "hook.pre-auto-gc.enabled=false",
    "hook.pre-push.enabled=false",
    "hook.reference-transaction.enabled=false",
    // Writing a split index, even our copy, can delete the shared part that the real one needs.
    "core.splitIndex=false",
    "splitIndex.sharedIndexExpire=never",
    // Above this size git streams a blob instead of loading it.
    "core.bigFileThreshold=16m",
    // A snapshot of the working tree must not fail over a file's line ends.
    "core.safecrlf=false",
    "color.ui=false",
];

impl Repo {
    /// A git command that runs no hook, and whose output no user setting can colour or hide.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        tracing::debug!("git {}", args.join(" "));
        let mut command = plain_command();
        command
            .current_dir(&self.root)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
            .env("GIT_INDEX_FILE", &self.index);
        for setting in OVERRIDES {
            command.args(["-c", setting]);
        }
        command.args(args);
        command
    }

    /// The command's stdout. A failure is an error in git's own words.
    pub(crate) fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        checked(args[0], finish(&mut self.command(args), None)?)
    }

    /// Like [`Self::run`], with `input` on the command's stdin.
    pub(crate) fn run_with_input(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        checked(args[0], finish(&mut self.command(args), Some(input))?)
    }

    /// The command's stdout without its last line end, or `None` if it failed.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = finish(&mut self.command(args), None)?;
        if !output.status.success() {
            return Ok(None);
        }
        Ok(Some(line(&output.stdout)))
    }
}

/// git as the user configured it, for questions that are about that configuration.
pub(crate) fn user_command(args: &[&str]) -> Command {
    tracing::debug!("git {}", args.join(" "));
    let mut command = plain_command();
    command.args(args);
    command
}

fn plain_command() -> Command {
    let mut command = Command::new("git");
    command
        .env("LC_ALL", "C")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_LITERAL_PATHSPECS", "1")
        // git refuses literal pathspecs together with either of these.
        .env_remove("GIT_GLOB_PATHSPECS")
        .env_remove("GIT_ICASE_PATHSPECS")
        // A replacement object could show the reviewer other content than what is committed.
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Runs a command to its end, whatever its exit status.
pub(super) fn finish(command: &mut Command, input: Option<&[u8]>) -> Result<Output> {
    let Some(input) = input else {
        return command.output().map_err(cannot_run);
    };
    let mut child = command.stdin(Stdio::piped()).spawn().map_err(cannot_run)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    thread::scope(|scope| {
        // git may answer before it has read everything. If it stops reading, its status says why.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().map_err(cannot_run)
    })
}

pub(super) fn cannot_run(error: io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).with_hint("Put git 2.34 or later on PATH.")
}

/// The stdout of a command that had to succeed.
pub(super) fn checked(name: &str, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = line(&output.stderr);
    Err(Error::new(format!("git {name} failed: {complaint}")))
}

/// Output as text, without its last line end.
pub(super) fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_string()
}

/// The fields of `-z` output, as prose.
pub(super) fn fields(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes
        .split(|&byte| byte == 0)
        .map(|field| String::from_utf8_lossy(field).into_owned())
}

/// The fields of `-z` output that holds names of files. Those that are not UTF-8 stay distinct.
pub(super) fn names(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.split(|&byte| byte == 0).map(paths::name_from_bytes)
}
