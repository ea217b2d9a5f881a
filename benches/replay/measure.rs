//! Clocks, memory and tables.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::harness::{Request, Run, Sandbox};

/// Runs a command line, and returns its result and its wall time in milliseconds.
pub fn timed(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> (Run, f64) {
    let mut command = command(sandbox, line);
    let started = Instant::now();
    let run = Run::of(&mut command);
    (run, milliseconds(started))
}

/// How long a simulated model takes over a request, at 4 bytes a token and with no prompt cache.
pub fn reading_time(request: &Request, tokens_per_second: u32) -> Duration {
    Duration::from_secs(request.body.len() as u64) / 4 / tokens_per_second
}

pub fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub fn command(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> Command {
    let mut command = sandbox.command(line[0].as_ref());
    command.args(line[1..].iter().map(AsRef::as_ref));
    command
}

/// The peak resident memory of the command's own process in MB, without its children. Linux only.
pub fn peak_memory(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> f64 {
    let mut child = command(sandbox, line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = f64::NAN;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .trim()
                .strip_suffix(" kB")?
                .parse()
                .ok()
        });
        peak = kibibytes.map_or(peak, |kibibytes: f64| kibibytes * 1024.0 / 1e6);
        thread::sleep(Duration::from_millis(1));
    }
    peak
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn heading(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

pub fn row(name: &str, values: &[f64]) {
    let cell = |value: &f64| match value {
        value if !value.is_finite() => "-".into(),
        value if *value >= 100.0 || value.fract() == 0.0 => format!("{:.0}", value.abs()),
        value => format!(
            "{value:.*}",
            if *value >= 10.0 {
                1
            } else if *value >= 0.1 {
                2
            } else {
                3
            }
        ),
    };
    println!(
        "| {name} | {} |",
        values.iter().map(cell).collect::<Vec<_>>().join(" | ")
    );
}
