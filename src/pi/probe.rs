//! Asks a program a quick question, such as its version.

use std::fs::File;
use std::io::Seek;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::base::error::{Context, Error, Result};
use crate::base::process::Group;
use crate::base::{files, text};
use crate::masked::Masked;

const PATIENCE: Duration = Duration::from_secs(30);
const OUTPUT_LIMIT: u64 = 1 << 20;

/// The version that the program gives for `--version`, which must be `oldest` or later.
pub(crate) fn version(mut command: Command, oldest: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    command.arg("--version");
    let said = output(command)?;
    let mut words = said
        .split_whitespace()
        .map(|word| word.trim_start_matches('v'));
    let Some(found) = words.find(|word| numbers(word).len() > 1) else {
        return Err(Error::new(format!("{program} does not tell its version")));
    };
    if numbers(found) < numbers(oldest) {
        let cause = format!("{found} at {program} is older than {oldest}");
        return Err(Error::new(cause));
    }
    Ok(found.into())
}

/// `2.47.1.windows.2` and `2.47.1-rc0` both start with 2, 47, 1.
fn numbers(version: &str) -> Vec<u32> {
    let parts = version.split(['.', '-', '+']);
    parts.map_while(|part| part.parse().ok()).collect()
}

/// The program's stdout. It goes to a file, since a child of the program could hold a pipe open.
pub(crate) fn output(mut command: Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let attempt = format!("cannot run {program}");
    let stdout = tempfile::tempfile().context(&attempt)?;
    let stderr = tempfile::tempfile().context(&attempt)?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone().context(&attempt)?)
        .stderr(stderr.try_clone().context(&attempt)?);

    let Some(status) = Group::spawn(command).context(&attempt)?.wait(PATIENCE) else {
        let seconds = PATIENCE.as_secs();
        return Err(Error::new(format!(
            "{program} gave no answer in {seconds} s"
        )));
    };
    if status.success() {
        return read_back(stdout);
    }
    let complaints = Masked::prose(&read_back(stderr)?);
    let error_line = complaints.lines().rfind(|line| line.contains("Error"));
    let cause = match error_line.or(complaints.lines().next_back()) {
        Some(line) => line.trim_start_matches("Error: ").into(),
        None => status.to_string(),
    };
    Err(Error::new(format!("{program} failed: {cause}")))
}

fn read_back(mut file: File) -> Result<String> {
    file.rewind().context("cannot read a program's output")?;
    let bytes = files::read_bounded(file, "a program's output", OUTPUT_LIMIT)?;
    Ok(text::decode(&bytes).text.into_owned())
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
