//! Providers' tokens, known by a prefix, an alphabet and a length.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::Hit;
use super::shape::{self, is_base64, is_base64_url, run_end};

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    /// Blocks, if the rest looks generated.
    Blocks,
    /// Often public, expired or made for tests.
    MasksOnly,
    /// The prefix is common in ordinary text, so a rest made of words is no token at all. It never blocks.
    Doubtful,
}
use Certainty::{Blocks, Doubtful, MasksOnly};

struct Rule {
    kind: &'static str,
    /// Separated by `|`. One that ends in a space, `/` or `=` is context, and stays visible.
    prefixes: &'static str,
    alphabet: fn(u8) -> bool,
    /// Of what follows the prefix. A longer run is some other data.
    length: RangeInclusive<usize>,
    certainty: Certainty,
}

const fn rule(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: fn(u8) -> bool,
    length: RangeInclusive<usize>,
    certainty: Certainty,
) -> Rule {
    Rule {
        kind,
        prefixes,
        alphabet,
        length,
        certainty,
    }
}

const AWS_KEY_ID: &str = "AWS access key";

/// The starts of `-----BEGIN … PRIVATE KEY` in base64, as Kubernetes files hold them.
const ENCODED_KEY_HEADERS: &str = "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t|LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL|\
                                   LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF|LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB";

/// The first rule that matches wins.
const RULES: &[Rule] = &[
    rule(AWS_KEY_ID, "AKIA", is_upper_or_digit, 16..=16, Blocks),
    rule(AWS_KEY_ID, "ASIA", is_upper_or_digit, 16..=16, MasksOnly),
    rule(
        "GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_",
        is_alphanumeric,
        36..=255,
        Blocks,
    ),
    rule(
        "GitHub token",
        "github_pat_",
        is_base64_url,
        60..=255,
        Blocks,
    ),
    rule(
        "GitLab token",
        "glpat-|gldt-|glrt-|glptt-",
        is_dotted,
        20..=300,
        Blocks,
    ),
    rule(
        "Anthropic API key",
        "sk-ant-",
        is_base64_url,
        40..=255,
        Blocks,
    ),
    rule(
        "OpenAI API key",
        "sk-proj-|sk-svcacct-|sk-admin-",
        is_base64_url,
        40..=255,
        Blocks,
    ),
    rule("OpenRouter API key", "sk-or-v1-", is_hex, 64..=64, Blocks),
    rule("OpenAI API key", "sk-", is_alphanumeric, 48..=48, Blocks),
    rule("Google API key", "AIza", is_base64_url, 35..=35, Blocks),
    rule(
        "Google OAuth secret",
        "GOCSPX-",
        is_base64_url,
        28..=28,
        MasksOnly,
    ),
    rule(
        "Google OAuth token",
        "ya29.",
        is_dotted,
        30..=4096,
        MasksOnly,
    ),
    rule(
        "Slack token",
        "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxe-|xapp-",
        is_base64_url,
        35..=255,
        Blocks,
    ),
    rule(
        "Slack webhook",
        "hooks.slack.com/services/|hooks.slack.com/workflows/",
        is_path,
        40..=120,
        Blocks,
    ),
    rule(
        "Discord webhook",
        "discord.com/api/webhooks/|discordapp.com/api/webhooks/",
        is_path,
        70..=120,
        Blocks,
    ),
    rule(
        "Stripe key",
        "sk_live_|rk_live_",
        is_alphanumeric,
        24..=255,
        Blocks,
    ),
    rule(
        "Stripe key",
        "sk_test_|rk_test_|whsec_",
        is_alphanumeric,
        24..=255,
        MasksOnly,
    ),
    rule("npm token", "npm_", is_alphanumeric, 36..=36, Blocks),
    rule("PyPI token", "pypi-AgE", is_base64_url, 50..=1024, Blocks),
    rule("RubyGems key", "rubygems_", is_hex, 48..=48, Blocks),
    rule(
        "Docker token",
        "dckr_pat_|dckr_oat_",
        is_base64_url,
        27..=64,
        Blocks,
    ),
    rule(
        "Hugging Face token",
        "hf_",
        is_alphanumeric,
        34..=40,
        Blocks,
    ),
    rule("Groq API key", "gsk_", is_alphanumeric, 48..=56, Blocks),
    rule("xAI API key", "xai-", is_alphanumeric, 80..=80, Blocks),
    rule(
        "Perplexity API key",
        "pplx-",
        is_alphanumeric,
        48..=48,
        Blocks,
    ),
    rule("SendGrid key", "SG.", is_dotted, 66..=66, Blocks),
    rule(
        "Shopify token",
        "shpat_|shpca_|shppa_|shpss_",
        is_hex,
        32..=32,
        Blocks,
    ),
    rule(
        "DigitalOcean token",
        "dop_v1_|doo_v1_|dor_v1_",
        is_hex,
        64..=64,
        Blocks,
    ),
    rule("Databricks token", "dapi", is_hex, 32..=32, Blocks),
    rule("Vault token", "hvs.|hvb.", is_base64_url, 24..=300, Blocks),
    rule(
        "Linear API key",
        "lin_api_",
        is_alphanumeric,
        40..=40,
        Blocks,
    ),
    rule(
        "Atlassian token",
        "ATATT3",
        is_any_base64,
        150..=255,
        Blocks,
    ),
    rule(
        "Supabase key",
        "sbp_|sb_secret_",
        is_base64_url,
        31..=64,
        Blocks,
    ),
    rule(
        "Azure signature",
        "sig=",
        is_url_encoded,
        40..=100,
        Doubtful,
    ),
    rule(
        "age key",
        "AGE-SECRET-KEY-1",
        is_upper_or_digit,
        58..=58,
        Blocks,
    ),
    rule(
        "private key",
        ENCODED_KEY_HEADERS,
        is_base64,
        100..=20_000,
        Blocks,
    ),
    rule("JSON web token", "eyJ", is_dotted, 30..=20_000, MasksOnly),
    // Near misses: cut short, mistyped, or of a newer format.
    rule(
        "GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        is_base64_url,
        16..=1024,
        Doubtful,
    ),
    rule(
        "API key",
        "sk-|sk_|xoxb-|xoxp-|AIza",
        is_base64_url,
        20..=1024,
        Doubtful,
    ),
    rule(
        "authorization header",
        "Bearer |bearer |Basic ",
        is_any_base64,
        16..=20_000,
        Doubtful,
    ),
];

/// How the keys end that GitHub, Stripe and Google print in their manuals. No placeholder word gives them away.
const DOCUMENTED_ENDINGS: [&str; 3] = ["838347Ae178B4a", "DarjtT1zdp7dc", "_3namBGewQe"];

fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

fn is_upper_or_digit(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn is_dotted(byte: u8) -> bool {
    is_base64_url(byte) || byte == b'.'
}

fn is_path(byte: u8) -> bool {
    is_base64_url(byte) || byte == b'/'
}

fn is_url_encoded(byte: u8) -> bool {
    is_base64(byte) || byte == b'%'
}

fn is_any_base64(byte: u8) -> bool {
    is_base64(byte) || is_dotted(byte)
}

/// One prefix of one rule.
struct Candidate {
    prefix: &'static str,
    rule: &'static Rule,
}

/// For each first byte, the prefixes that start with it, each with its number.
static BY_FIRST_BYTE: LazyLock<Vec<Vec<(usize, Candidate)>>> = LazyLock::new(|| {
    let mut table: Vec<_> = (0..=u8::MAX).map(|_| Vec::new()).collect();
    let all = RULES.iter().flat_map(|rule| {
        rule.prefixes
            .split('|')
            .map(move |prefix| Candidate { prefix, rule })
    });
    for (number, candidate) in all.enumerate() {
        table[usize::from(candidate.prefix.as_bytes()[0])].push((number, candidate));
    }
    table
});

pub fn find(text: &str) -> Vec<Hit> {
    let bytes = text.as_bytes();
    let table = &*BY_FIRST_BYTE;
    // A prefix is not tried again within a run that it has already read, which keeps the pass linear.
    let mut read_until = BTreeMap::new();
    let mut hits = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let mut next = at + 1;
        let candidates = &table[usize::from(bytes[at])];
        if !candidates.is_empty() && starts_word(text, at) {
            for (number, Candidate { prefix, rule }) in candidates {
                let matches_prefix = bytes.get(at + 1) == Some(&prefix.as_bytes()[1])
                    && bytes[at..].starts_with(prefix.as_bytes());
                if !matches_prefix || read_until.get(number).is_some_and(|&until| at < until) {
                    continue;
                }
                let end = run_end(text, at + prefix.len(), rule.alphabet);
                read_until.insert(*number, end);
                if let Some(hit) = judge(text, at, end, prefix, rule) {
                    hits.push(hit);
                    hits.extend(
                        (rule.kind == AWS_KEY_ID)
                            .then(|| aws_secret_after(text, end))
                            .flatten(),
                    );
                    // What a guess covers may still hold a sure token, as `Bearer ghp_…` does.
                    next = if rule.certainty == Doubtful {
                        next
                    } else {
                        end
                    };
                    break;
                }
            }
        }
        at = next;
    }
    hits
}

fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [.., b'[' | b';', b'0'..=b'9', b'm']
        | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric() || shape::follows_escape(text, at),
        [] => true,
    }
}

fn judge(text: &str, start: usize, run_end: usize, prefix: &str, rule: &Rule) -> Option<Hit> {
    let rest_start = start + prefix.len();
    let rest = text[rest_start..run_end].trim_end_matches('.');
    let runs_on = text
        .as_bytes()
        .get(run_end)
        .is_some_and(u8::is_ascii_alphanumeric);
    if runs_on || !rule.length.contains(&rest.len()) {
        return None;
    }
    let generated = shape::is_generated(rest);
    let is_token = match (prefix, rule.certainty) {
        ("eyJ", _) => rest.matches('.').count() >= 2,
        (_, Doubtful) => {
            !shape::is_wordy(rest)
                && (shape::has_letter_and_digit(rest) || shape::has_both_cases(rest))
        }
        // Such a prefix also starts names, as in `SG.Some.Long.Path`.
        ("SG." | "hvs." | "hvb." | "hf_" | "npm_" | "sbp_", _) => !shape::is_wordy(rest),
        _ => true,
    };
    let documented = DOCUMENTED_ENDINGS
        .iter()
        .any(|ending| rest.ends_with(ending));
    let blocks = rule.certainty == Blocks && generated && !documented && !in_base64(text, start);
    let shown = if prefix.ends_with([' ', '/', '=']) {
        rest_start
    } else {
        start
    };
    is_token.then(|| Hit::new(rule.kind, shown..rest_start + rest.len(), blocks))
}

/// Whether chance spelled the prefix in the middle of encoded data.
fn in_base64(text: &str, start: usize) -> bool {
    let before = text
        .get(start.saturating_sub(40)..start)
        .unwrap_or_default();
    before.len() == 40
        && before.ends_with(['+', '/'])
        && before.bytes().all(is_base64)
        && !shape::is_wordy(before)
}

/// The secret half has no prefix, but tends to follow its id: in a call, a CSV row or the next line.
fn aws_secret_after(text: &str, id_end: usize) -> Option<Hit> {
    let nearby = crate::base::text::prefix(&text[id_end..], 160);
    let mut words = nearby.split(|c: char| !c.is_ascii() || c == '=' || !is_base64(c as u8));
    let secret = words
        .find(|word| word.len() == 40 && shape::has_both_cases(word) && !shape::is_wordy(word))?;
    let start = id_end + nearby.find(secret)?;
    Some(Hit::new(
        "AWS secret key",
        start..start + secret.len(),
        false,
    ))
}
