//! Finds providers' tokens by the forms in `token_rules`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::scan::{self, is_base64};
use super::token_rules::{self, GOOGLE_API_KEY, TokenRule, WEB_TOKEN};
use super::{Detection, placeholders, randomness};

/// How the keys in the manuals of GitHub, Stripe and Google end. They look like real ones.
const DOCUMENTED_ENDINGS: [&str; 3] = ["838347Ae178B4a", "DarjtT1zdp7dc", "_3namBGewQe"];
/// These prefixes also start names, as in `SG.Some.Long.Path`.
const PREFIXES_OF_NAMES: [&str; 6] = ["SG.", "hvs.", "hvb.", "hf_", "npm_", "sbp_"];
/// In a file's path or near a Google API key, these show that the key ships in an app or a page.
const SIGNS_OF_CLIENT_KEY: [&str; 12] = [
    "firebase",
    "google-services",
    "googleservice-info",
    "androidmanifest",
    "authdomain",
    "messagingsenderid",
    "current_key",
    "gcm_sender_id",
    "google_app_id",
    "android.geo.api_key",
    "gmsservices",
    "maps.googleapis.com/maps/api/js",
];
const REACH_OF_SIGN: usize = 300;

/// One prefix of one rule.
struct TokenPrefix {
    text: &'static str,
    rule: &'static TokenRule,
}

/// For each byte, the prefixes that start with it. The first one that matches wins.
static PREFIXES: LazyLock<[Vec<TokenPrefix>; 256]> = LazyLock::new(prefixes_by_first_byte);

fn prefixes_by_first_byte() -> [Vec<TokenPrefix>; 256] {
    let mut table = [const { Vec::new() }; 256];
    for rule in token_rules::RULES {
        for text in rule.prefixes.split('|') {
            table[usize::from(text.as_bytes()[0])].push(TokenPrefix { text, rule });
        }
    }
    table
}

pub(crate) fn find(path: &str, text: &str) -> Vec<Detection> {
    let mut search = TokenSearch {
        path,
        text,
        read_until: BTreeMap::new(),
        detections: Vec::new(),
    };
    let table = &*PREFIXES;
    let mut done = 0;
    for (at, byte) in text.bytes().enumerate() {
        let prefixes = &table[usize::from(byte)];
        if !prefixes.is_empty() && at >= done && starts_word(text, at) {
            done = search.try_prefixes(at, prefixes);
        }
    }
    search.detections
}

struct TokenSearch<'a> {
    path: &'a str,
    text: &'a str,
    /// How far each prefix has read. None is tried again within a run that it has read, which keeps
    /// the search linear.
    read_until: BTreeMap<&'static str, usize>,
    detections: Vec<Detection>,
}

impl TokenSearch<'_> {
    /// Looks for a token at `at`, and returns where to go on.
    fn try_prefixes(&mut self, at: usize, prefixes: &[TokenPrefix]) -> usize {
        let rest = &self.text.as_bytes()[at..];
        for prefix in prefixes {
            let wanted = prefix.text.as_bytes();
            // Comparing one byte first is much faster.
            if rest.get(2) != wanted.get(2) || !rest.starts_with(wanted) {
                continue;
            }
            let read_until = self.read_until.entry(prefix.text).or_default();
            if at < *read_until {
                continue;
            }
            let alphabet = prefix.rule.alphabet;
            let end = scan::run_end(self.text, at + wanted.len(), |byte| alphabet.has(byte));
            *read_until = end;
            if let Some(detection) = self.judge(at..end, prefix) {
                self.detections.push(detection);
                return end;
            }
        }
        at + 1
    }

    fn judge(&self, run: Range<usize>, prefix: &TokenPrefix) -> Option<Detection> {
        let rest_start = run.start + prefix.text.len();
        let rest = self.text[rest_start..run.end].trim_end_matches('.');
        let runs_on = self.text[run.end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        if runs_on || !prefix.rule.length.contains(&rest.len()) || !is_token(prefix, rest) {
            return None;
        }
        let is_context = prefix.text.ends_with('/');
        let start = if is_context { rest_start } else { run.start };
        let blocks = prefix.rule.kind != WEB_TOKEN
            && placeholders::is_generated(rest)
            && !DOCUMENTED_ENDINGS
                .iter()
                .any(|ending| rest.ends_with(ending))
            && !is_in_base64(self.text, run.start)
            && !(prefix.rule.kind == GOOGLE_API_KEY && self.is_client_key(&run));
        Some(Detection::new(prefix.rule.kind, start..rest_start + rest.len()).blocking_if(blocks))
    }

    fn is_client_key(&self, key: &Range<usize>) -> bool {
        let nearby = scan::around(self.text, key, REACH_OF_SIGN);
        let context = format!("{} {nearby}", self.path).to_ascii_lowercase();
        SIGNS_OF_CLIENT_KEY
            .iter()
            .any(|sign| context.contains(sign))
    }
}

fn is_token(prefix: &TokenPrefix, rest: &str) -> bool {
    if prefix.rule.kind == WEB_TOKEN {
        return rest.matches('.').count() >= 2;
    }
    if PREFIXES_OF_NAMES.contains(&prefix.text) {
        return randomness::is_random(rest);
    }
    true
}

/// A word also starts after an escape in a URL or a string, and after a terminal's colour code.
fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [.., b'[' | b';', b'0'..=b'9', b'm']
        | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric() || scan::follows_escape(text, at),
        [] => true,
    }
}

/// Whether chance spelled the prefix in the middle of encoded data.
fn is_in_base64(text: &str, start: usize) -> bool {
    let before = &text[scan::run_start(text, start, is_base64)..start];
    before.len() >= 40 && before.ends_with(['+', '/']) && randomness::is_random(before)
}
