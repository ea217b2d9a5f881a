//! The forms of providers' tokens: a prefix, an alphabet and a length.

use std::ops::RangeInclusive;

use super::scan::{is_base64, is_name_byte};
use Alphabet::{Any64, Base62, Capitals, Dotted, Hex, Path, Url64};

pub(crate) const GOOGLE_API_KEY: &str = "Google API key";
pub(crate) const WEB_TOKEN: &str = "JSON web token";

pub(crate) struct TokenRule {
    pub kind: &'static str,
    /// These are separated by `|`. One that ends in `/` stays visible.
    pub prefixes: &'static str,
    pub alphabet: Alphabet,
    /// The length of what follows the prefix. A longer run is some other data.
    pub length: RangeInclusive<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Alphabet {
    Hex,
    /// Capitals and digits.
    Capitals,
    /// Letters and digits.
    Base62,
    /// Letters, digits, `-` and `_`. The next two each add a character to these.
    Url64,
    Dotted,
    Path,
    /// Both kinds of base64, and dots.
    Any64,
}

impl Alphabet {
    pub(crate) fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Base62 => byte.is_ascii_alphanumeric(),
            Url64 => is_name_byte(byte),
            Dotted => is_name_byte(byte) || byte == b'.',
            Path => is_name_byte(byte) || byte == b'/',
            Any64 => is_base64(byte) || Dotted.has(byte),
        }
    }
}

const fn rule(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: Alphabet,
    length: RangeInclusive<usize>,
) -> TokenRule {
    TokenRule {
        kind,
        prefixes,
        alphabet,
        length,
    }
}

/// These block, if what follows the prefix looks generated. A web token is often spent or made for
/// a test, so it is only masked. Tokens of other forms are masked as noise.
pub(crate) const RULES: &[TokenRule] = &[
    rule(WEB_TOKEN, "eyJ", Dotted, 30..=20_000),
    rule("AWS access key", "AKIA", Capitals, 16..=16),
    rule("GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", Base62, 36..=255),
    rule("GitHub token", "github_pat_", Url64, 60..=255),
    rule(
        "GitLab token",
        "glpat-|gldt-|glrt-|glptt-",
        Dotted,
        20..=300,
    ),
    rule("Anthropic API key", "sk-ant-", Url64, 40..=255),
    rule(
        "OpenAI API key",
        "sk-proj-|sk-svcacct-|sk-admin-",
        Url64,
        40..=255,
    ),
    rule("OpenRouter API key", "sk-or-v1-", Hex, 64..=64),
    rule("OpenAI API key", "sk-", Base62, 48..=48),
    rule(GOOGLE_API_KEY, "AIza", Url64, 35..=35),
    rule(
        "Slack token",
        "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxe-|xapp-",
        Url64,
        35..=255,
    ),
    rule(
        "Slack webhook",
        "hooks.slack.com/services/|hooks.slack.com/workflows/",
        Path,
        40..=120,
    ),
    rule(
        "Discord webhook",
        "discord.com/api/webhooks/|discordapp.com/api/webhooks/",
        Path,
        70..=120,
    ),
    rule("Stripe key", "sk_live_|rk_live_", Base62, 24..=255),
    rule("npm token", "npm_", Base62, 36..=36),
    rule("PyPI token", "pypi-AgE", Url64, 50..=1024),
    rule("RubyGems key", "rubygems_", Hex, 48..=48),
    rule("Docker token", "dckr_pat_|dckr_oat_", Url64, 27..=64),
    rule("Hugging Face token", "hf_", Base62, 34..=40),
    rule("Groq API key", "gsk_", Base62, 48..=56),
    rule("xAI API key", "xai-", Base62, 80..=80),
    rule("Perplexity API key", "pplx-", Base62, 48..=48),
    rule("SendGrid key", "SG.", Dotted, 66..=66),
    rule("Shopify token", "shpat_|shpca_|shppa_|shpss_", Hex, 32..=32),
    rule(
        "DigitalOcean token",
        "dop_v1_|doo_v1_|dor_v1_",
        Hex,
        64..=64,
    ),
    rule("Databricks token", "dapi", Hex, 32..=32),
    rule("Vault token", "hvs.|hvb.", Url64, 24..=300),
    rule("Linear API key", "lin_api_", Base62, 40..=40),
    rule("Atlassian token", "ATATT3", Any64, 150..=255),
    rule("Supabase key", "sbp_|sb_secret_", Url64, 31..=64),
    rule("age key", "AGE-SECRET-KEY-1", Capitals, 58..=58),
];
