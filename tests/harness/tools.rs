//! The outside programs that tests run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::{Reviewer, Run};

pub const BINARY: &str = env!("CARGO_BIN_EXE_pi-review");

/// This project's checkout.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Where `scripts/setup` links every program.
pub fn bin() -> PathBuf {
    project().join(".tools/bin")
}

/// Installs a group of `scripts/setup`, which puts its programs on every sandbox's PATH.
#[track_caller]
pub fn need(group: &'static str) {
    static READY: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let is_ready = READY
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .contains(&group);
    if !is_ready {
        Run::of(Command::new(project().join("scripts/setup")).arg(group)).exits(0);
        READY
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(group);
    }
}

/// Installs the group that a program belongs to, if it is one of ours.
#[track_caller]
pub fn need_program(program: &str) {
    need(match program {
        "claude" => "claude",
        "codex" | "copilot" | "gemini" => "agents",
        "pre-commit" | "prek" | "husky" | "lefthook" => "managers",
        "chromium" => "browser",
        "bwrap" => "sandbox",
        "check-sarif" => "sarif",
        _ => return,
    });
}

/// The programs at the front of every sandbox's PATH.
pub fn under_test() -> [(&'static str, PathBuf); 4] {
    need("pi");
    [
        ("pi-review", pi_review()),
        (
            "git",
            overridden("TEST_GIT")
                .unwrap_or_else(|| which::which("git").expect("git is not on PATH")),
        ),
        (
            "node",
            overridden("TEST_NODE").unwrap_or_else(|| bin().join("node")),
        ),
        ("pi", pi()),
    ]
}

fn pi_review() -> PathBuf {
    if crate::REVIEWER == Reviewer::Pi {
        return BINARY.into();
    }
    let example = Path::new(BINARY).with_file_name("examples/stand_in");
    assert!(example.exists(), "run `cargo build --example stand_in`");
    example
}

pub fn pi() -> PathBuf {
    need("pi");
    overridden("TEST_PI").unwrap_or_else(|| bin().join("pi"))
}

fn overridden(variable: &str) -> Option<PathBuf> {
    let program = std::env::var_os(variable).filter(|value| !value.is_empty())?;
    Some(
        which::which(&program)
            .unwrap_or_else(|_| panic!("{variable} names no program: {}", program.display())),
    )
}
