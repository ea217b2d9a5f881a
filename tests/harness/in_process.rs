//! Runs a pi-review command in the test's own process.
//!
//! The folder, the environment and the standard streams belong to the whole process. So this needs
//! a process for each test, as cargo-nextest gives, and runs one command at a time.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{env, panic};

use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::{Run, stand_in};

/// What a command takes from its process.
struct Surroundings {
    folder: PathBuf,
    variables: Vec<(OsString, OsString)>,
    /// Input, output and errors.
    streams: [OwnedFd; 3],
}

pub fn is_possible() -> bool {
    env::var("NEXTEST_EXECUTION_MODE").is_ok_and(|mode| mode == "process-per-test")
}

/// Does what starting `command` would do.
pub fn run(command: &Command, input: &[u8]) -> Run {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap();
    pi_review::reviewer::replace_pi(stand_in::reviewer);

    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input).unwrap();
    stdin.rewind().unwrap();
    let mut args = vec![command.get_program().to_owned()];
    args.extend(command.get_args().map(OsString::from));

    let own = Surroundings::of_this_process();
    Surroundings::of(command, [&stdin, &stdout, &stderr]).enter();
    let code = panic::catch_unwind(|| pi_review::run(args));
    own.enter();
    Run {
        // Rust ends a program that panics with this code.
        code: code.map_or(101, i32::from),
        stdout: contents(stdout),
        stderr: contents(stderr),
    }
}

fn contents(mut file: File) -> String {
    file.rewind().unwrap();
    io::read_to_string(file).unwrap()
}

fn duplicate(stream: impl AsFd) -> OwnedFd {
    stream.as_fd().try_clone_to_owned().unwrap()
}

impl Surroundings {
    fn of_this_process() -> Self {
        Self {
            folder: env::current_dir().unwrap(),
            variables: env::vars_os().collect(),
            streams: [
                duplicate(io::stdin()),
                duplicate(io::stdout()),
                duplicate(io::stderr()),
            ],
        }
    }

    fn of(command: &Command, streams: [&File; 3]) -> Self {
        let mut variables = Vec::new();
        for (name, value) in command.get_envs() {
            variables.push((name.to_owned(), value.unwrap().to_owned()));
        }
        Self {
            folder: command.get_current_dir().unwrap().into(),
            variables,
            streams: streams.map(duplicate),
        }
    }

    #[allow(unsafe_code)]
    fn enter(&self) {
        io::stdout().flush().unwrap();
        dup2_stdin(&self.streams[0]).unwrap();
        dup2_stdout(&self.streams[1]).unwrap();
        dup2_stderr(&self.streams[2]).unwrap();
        env::set_current_dir(&self.folder).unwrap();
        // SAFETY: the only other threads are the scripted model's, and they read the environment
        // through the standard library alone, which locks it.
        unsafe {
            for (name, _) in env::vars_os() {
                env::remove_var(name);
            }
            for (name, value) in &self.variables {
                env::set_var(name, value);
            }
        }
    }
}
