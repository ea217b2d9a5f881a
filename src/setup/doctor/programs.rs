//! git, Node and pi: present, and recent enough.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::Check;
use crate::base::error::{Context, Error, Result};
use crate::base::process::Group;
use crate::base::{files, text};
use crate::masked::Masked;
use crate::pi::command::{INSTALL_PI, OLDEST_NODE, OLDEST_PI};
use crate::setup::calls;

const OLDEST_GIT: &str = "2.34";
const PATIENCE: Duration = Duration::from_secs(30);
const OUTPUT_LIMIT: u64 = 32_000_000;

pub fn git() -> Result<String> {
    on_path("git", OLDEST_GIT)
        .map_err(|error| error.with_hint(format!("Put git {OLDEST_GIT} or later first on PATH.")))
}

pub fn node() -> Result<String> {
    on_path("node", OLDEST_NODE)
        .map_err(|error| error.with_hint(format!("Put Node {OLDEST_NODE} or later first on PATH.")))
}

/// A wrapper or a self-contained build of pi may bring its own Node.
pub fn runs_on_our_node(pi: &Path) -> bool {
    let script = calls::read(pi);
    // On Windows, npm starts it through a batch file.
    script
        .lines()
        .next()
        .is_some_and(|line| line.ends_with("env node"))
        || script.contains("_prog=node")
}

pub fn pi(program: &Path) -> Check {
    let found = version(program, OLDEST_PI);
    Check::of(
        "pi",
        found.map_err(|error| {
            error.with_hint(format!("Install the newest pi with `{INSTALL_PI}`."))
        }),
    )
}

fn on_path(name: &str, oldest: &str) -> Result<String> {
    version(
        &which::which(name).map_err(|_| Error::new(format!("{name} is not on PATH")))?,
        oldest,
    )
}

fn version(program: &Path, oldest: &str) -> Result<String> {
    let said = ask(program, &["--version"], "")?;
    let found = said
        .split_whitespace()
        .map(|word| word.trim_start_matches('v'))
        .find(|word| numbers(word).len() > 1);
    let place = program.display();
    match found {
        Some(found) if numbers(found) >= numbers(oldest) => Ok(format!("{found} at {place}")),
        Some(found) => Err(Error::new(format!(
            "{found} at {place} is older than {oldest}"
        ))),
        None => Err(Error::new(format!("{place} does not tell its version"))),
    }
}

/// `2.47.1.windows.2` and `2.47.1-rc0` both start with 2, 47, 1.
fn numbers(version: &str) -> Vec<u32> {
    version
        .split(['.', '-', '+'])
        .map_while(|part| part.parse().ok())
        .collect()
}

/// A program's stdout. It runs in an empty folder, because pi renames files where it starts.
pub fn ask(program: &Path, args: &[&str], input: &str) -> Result<String> {
    let attempt = format!("cannot run {}", program.display());
    let folder = tempfile::tempdir().context(&attempt)?;
    let scratch = || {
        tempfile::tempfile()
            .and_then(|file| Ok((file.try_clone()?, file)))
            .context(&attempt)
    };
    let ((stdin, mut questions), (stdout, said), (stderr, complaints)) =
        (scratch()?, scratch()?, scratch()?);
    questions
        .write_all(input.as_bytes())
        .and_then(|()| questions.rewind())
        .context(&attempt)?;

    let mut command = Command::new(std::path::absolute(program).context(&attempt)?);
    command
        .args(args)
        .current_dir(folder.path())
        .env("PWD", folder.path())
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr);
    let status = Group::spawn(command).context(&attempt)?.wait(PATIENCE);

    let read = |mut file: std::fs::File| {
        file.rewind().context(&attempt)?;
        Ok(
            text::decode(&files::read_bounded(file, "its output", OUTPUT_LIMIT)?)
                .text
                .into_owned(),
        )
    };
    match status {
        Some(status) if status.success() => read(said),
        Some(status) => {
            let words = Masked::prose(&read(complaints)?);
            let cause = words
                .lines()
                .rfind(|line| line.contains("Error"))
                .or(words.lines().next_back());
            let cause = cause.map(|line| line.trim_start_matches("Error: "));
            Err(Error::new(format!(
                "{} failed: {}",
                program.display(),
                cause.map_or(status.to_string(), String::from)
            )))
        }
        None => Err(Error::new(format!(
            "{} gave no answer in {} s",
            program.display(),
            PATIENCE.as_secs()
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::numbers;

    #[test]
    fn versions_compare_by_number() {
        assert!(numbers("1.11.0") > numbers("1.3.0"));
        assert!(numbers("2.34.0.windows.1") >= numbers("2.34"));
        assert!(numbers("22.18.9") < numbers("22.19"));
        assert!(numbers("1.3.0-beta.1") >= numbers("1.3.0"));
    }
}
