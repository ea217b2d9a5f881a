//! A finished command, and assertions that show its whole output when they fail.

use std::fmt;
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use serde_json::Value;

#[derive(Clone)]
pub struct Run {
    /// 128 plus the signal's number if a signal ended it, as in a shell.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        match command.output() {
            Ok(output) => output.into(),
            Err(error) => panic!("cannot start {}: {error}", command.get_program().display()),
        }
    }

    #[track_caller]
    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Self::of(command.stdin(file))
    }

    /// Runs a command of its own to the end, with `input` on stdin.
    #[track_caller]
    pub fn feeding(command: Command, input: impl AsRef<[u8]>) -> Self {
        let mut command = assert_cmd::Command::from_std(command);
        let finished = command.write_stdin(input.as_ref()).assert();
        finished.get_output().clone().into()
    }

    /// stdout, then stderr.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit {code}, but got {self:?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: impl AsRef<str>) -> Self {
        assert!(
            self.text().contains(words.as_ref()),
            "expected {:?} in {self:?}",
            words.as_ref()
        );
        self
    }

    #[track_caller]
    pub fn omits(self, words: impl AsRef<str>) -> Self {
        assert!(
            !self.text().contains(words.as_ref()),
            "did not expect {:?} in {self:?}",
            words.as_ref()
        );
        self
    }

    /// stdout, which must be one JSON value and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}) in {self:?}"),
        }
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output
                .status
                .code()
                .or(output.status.signal().map(|signal| 128 + signal))
                .unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "exit {}\n--- stdout\n{}\n--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}
