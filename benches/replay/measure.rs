//! Clocks, memory and tables.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::harness::{Request, Run, Sandbox};

pub const BYTES_PER_TOKEN: f64 = 4.0;

/// Runs a command line, and returns its result and its wall time in milliseconds.
pub fn timed(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> (Run, f64) {
    let mut command = command(sandbox, line);
    let started = Instant::now();
    let run = Run::of(&mut command);
    (run, milliseconds(started))
}

/// How long a simulated model takes over a request, with no prompt cache.
pub fn reading_time(request: &Request, tokens_per_second: u32) -> Duration {
    let tokens = request.body.len() as f64 / BYTES_PER_TOKEN;
    Duration::from_secs_f64(tokens / f64::from(tokens_per_second))
}

pub fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub fn command(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> Command {
    let mut command = sandbox.command(line[0].as_ref());
    command.args(line[1..].iter().map(AsRef::as_ref));
    command
}

/// The peak resident memory of the command's own process in MB, without its children.
/// This works only on Linux.
pub fn peak_memory(sandbox: &Sandbox, line: &[impl AsRef<str>]) -> f64 {
    let mut child = command(sandbox, line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = f64::NAN;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        if let Some(kibibytes) = peak_kibibytes(&status) {
            peak = kibibytes * 1024.0 / 1e6;
        }
        thread::sleep(Duration::from_millis(1));
    }
    peak
}

fn peak_kibibytes(status: &str) -> Option<f64> {
    let value = status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?;
    value.trim().strip_suffix(" kB")?.parse().ok()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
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
    let cells: Vec<String> = values.iter().copied().map(cell).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// A number with about three digits that matter.
fn cell(value: f64) -> String {
    if !value.is_finite() {
        return "-".into();
    }
    if value >= 100.0 || value.fract() == 0.0 {
        // An empty sum is minus zero.
        return format!("{:.0}", value.abs());
    }
    let decimals = match value {
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}
