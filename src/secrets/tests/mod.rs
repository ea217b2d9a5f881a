//! Samples are put together at run time, so that no scanner finds a token in this folder.

mod code;
mod encoded;
mod files;
mod keys;
mod marks;
mod noise;
mod positions;
mod properties;
mod syntaxes;
mod tokens;
mod values;

use std::sync::LazyLock;

use regex::Regex;

use super::find;

const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const HEX: &str = "0123456789abcdef";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// Masks the text and drops the digits of each mark, which only the tests in `marks` care about.
fn mask(path: &str, text: &str) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[masked:[0-9a-f]{8}\]").unwrap());
    MARK.replace_all(&super::mask(path, text), "[masked]")
        .into_owned()
}

/// Random-looking text that is the same for the same seed.
fn generated(alphabet: &str, length: usize, seed: u64) -> String {
    let mut state = seed;
    let mut text = String::new();
    for _ in 0..length {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let index = (state >> 33) as usize % alphabet.len();
        text.push(char::from(alphabet.as_bytes()[index]));
    }
    text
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
    !blocking(path, text).is_empty()
}

/// The kind and the line of each secret that blocks.
fn blocking(path: &str, text: &str) -> Vec<(&'static str, u32)> {
    let secrets = find(path, text).into_iter().filter(|secret| secret.blocks);
    secrets.map(|secret| (secret.kind, secret.line)).collect()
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
    let masked = super::mask(path, &text);
    assert_eq!(super::mask(path, &masked), masked);
    assert_eq!(super::mask("", &masked), masked);
}
