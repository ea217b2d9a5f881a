//! Samples are put together at run time, so that scanners, ours among them, find nothing in this folder.

mod keys;
mod properties;
mod tokens;
mod values;

use super::{find, mask};

const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const HEX: &str = "0123456789abcdef";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// Random-looking text that is the same for the same seed.
fn generated(alphabet: &str, length: usize, seed: u64) -> String {
    let mut state = seed;
    let mut next = || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

fn github_token(seed: u64) -> String {
    format!("ghp_{}", generated(ALPHANUMERIC, 36, seed))
}

fn marker(edge: &str, label: &str) -> String {
    format!("-----{edge} {label}-----")
}

fn key_body(seed: u64) -> Vec<String> {
    let mut lines: Vec<_> = (0..5)
        .map(|line| generated(BASE64, 64, seed.wrapping_add(line * 977)))
        .collect();
    lines.push(generated(BASE64, 10, !seed) + "==");
    lines
}

fn key_lines(label: &str, seed: u64) -> Vec<String> {
    [
        vec![marker("BEGIN", label)],
        key_body(seed),
        vec![marker("END", label)],
    ]
    .concat()
}

fn blocks(path: &str, text: &str) -> bool {
    find(path, text).iter().any(|secret| secret.blocks)
}

#[track_caller]
fn assert_untouched(path: &str, text: &str) {
    assert_eq!(mask(path, text), text);
    assert_eq!(find(path, text), []);
}

/// Only what stands between `«` and `»` is masked, and nothing blocks.
#[track_caller]
fn assert_only_masked(path: &str, sample: &str) {
    let text = sample.replace(['«', '»'], "");
    let expected: Vec<_> = sample.split(['«', '»']).step_by(2).collect();
    assert_eq!(mask(path, &text), expected.join("[masked]"));
    assert!(!blocks(path, &text), "{text}");
}
