use super::*;

/// The kind, a prefix, and the alphabet and length of the rest.
const BLOCKING: &[(&str, &str, &str, usize)] = &[
    ("AWS access key", "AKIA", UPPER, 16),
    ("GitHub token", "ghp_", ALPHANUMERIC, 36),
    ("GitHub token", "ghs_", ALPHANUMERIC, 36),
    ("GitHub token", "github_pat_", ALPHANUMERIC, 82),
    ("GitLab token", "glpat-", ALPHANUMERIC, 20),
    ("Anthropic API key", "sk-ant-api03-", ALPHANUMERIC, 95),
    ("OpenAI API key", "sk-proj-", ALPHANUMERIC, 156),
    ("OpenAI API key", "sk-", ALPHANUMERIC, 48),
    ("OpenRouter API key", "sk-or-v1-", HEX, 64),
    ("Google API key", "AIza", ALPHANUMERIC, 35),
    (
        "Slack token",
        "xoxb-2837465019283-9182736450192-",
        ALPHANUMERIC,
        24,
    ),
    ("Stripe key", "sk_live_", ALPHANUMERIC, 24),
    ("npm token", "npm_", ALPHANUMERIC, 36),
    ("PyPI token", "pypi-AgE", ALPHANUMERIC, 150),
    ("RubyGems key", "rubygems_", HEX, 48),
    ("Docker token", "dckr_pat_", ALPHANUMERIC, 27),
    ("Hugging Face token", "hf_", ALPHANUMERIC, 34),
    ("Groq API key", "gsk_", ALPHANUMERIC, 52),
    ("xAI API key", "xai-", ALPHANUMERIC, 80),
    ("Perplexity API key", "pplx-", ALPHANUMERIC, 48),
    ("SendGrid key", "SG.", ALPHANUMERIC, 66),
    ("Shopify token", "shpat_", HEX, 32),
    ("DigitalOcean token", "dop_v1_", HEX, 64),
    ("Databricks token", "dapi", HEX, 32),
    ("Vault token", "hvs.", ALPHANUMERIC, 90),
    ("Linear API key", "lin_api_", ALPHANUMERIC, 40),
    ("Atlassian token", "ATATT3", ALPHANUMERIC, 186),
    ("Supabase key", "sbp_", HEX, 40),
    ("age key", "AGE-SECRET-KEY-1", UPPER, 58),
];

#[test]
fn each_providers_token_blocks_and_its_lookalikes_do_not() {
    for &(kind, prefix, alphabet, length) in BLOCKING {
        let rest = generated(alphabet, length, 1);
        let text = format!("one\r\nconnect(\"{prefix}{rest}\");\r\n");
        assert_eq!(blocking("a.js", &text), [(kind, 2)], "{text}");
        assert_eq!(mask("a.js", &text), "one\r\nconnect(\"[masked]\");\r\n");

        assert!(
            !blocks("a.js", &format!("{prefix}{}", &rest[..1].repeat(length))),
            "{prefix}"
        );
        assert!(
            !blocks("a.js", &format!("{prefix}{}", &rest[..3])),
            "{prefix}"
        );
        assert!(!blocks("a.js", &format!("word{prefix}{rest}")), "{prefix}");
    }
}

#[test]
fn nearly_every_random_token_blocks() {
    for &(_, prefix, alphabet, length) in BLOCKING {
        let text = |seed| format!("{prefix}{}", generated(alphabet, length, seed));
        let missed = (0..300).filter(|&seed| !blocks("", &text(seed))).count();
        assert!(missed <= 3, "{prefix}: {missed} of 300 do not block");
        assert_eq!(
            (0..300).find(|&seed| mask("", &text(seed)) != "[masked]"),
            None,
            "{prefix}"
        );
    }
}

#[test]
fn a_webhook_blocks_and_keeps_its_host() {
    for (host, length) in [
        ("hooks.slack.com/services/", 46),
        ("discord.com/api/webhooks/", 88),
    ] {
        let text = format!("https://{host}{}", generated(ALPHANUMERIC, length, 2));
        assert!(blocks("", &text));
        assert_eq!(mask("", &text), format!("https://{host}[masked]"));
        assert_untouched("", &format!("https://{host}YOUR/HOOK"));
    }
}

#[test]
fn tokens_that_are_often_public_or_spent_are_only_masked() {
    let rest = |length| generated(ALPHANUMERIC, length, 3);
    for sample in [
        format!("«ASIA{}»", generated(UPPER, 16, 3)),
        format!("«GOCSPX-{}»", rest(28)),
        format!("«ya29.{}»", rest(90)),
        format!("«sk_test_{}»", rest(24)),
        format!("It sent «eyJ{}.eyJ{}.{}».", rest(30), rest(60), rest(43)),
        format!("«ghp_{}»", rest(30)),
        format!("«sk-{}»", generated(HEX, 32, 3)),
        format!("curl -H 'Authorization: Bearer «{}»'", rest(30)),
        format!("?sv=2024&sig=«{}%3D»&sp=r", rest(43)),
    ] {
        assert_only_masked("", &sample);
    }
}

#[test]
fn placeholders_and_documented_examples_do_not_block() {
    for [prefix, rest] in [
        ["AKIA", "IOSFODNN7EXAMPLE"],
        ["ghp_", "16C7e42F292c6912E7710c838347Ae178B4a"],
        ["ghp_", "abcdefghijklmnopqrstuvwxyz0123456789"],
        ["ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"],
        ["ghp_", "PutYourOwnPersonalAccessTokenHere123"],
        ["AIza", "SyDaGmWKa4JsXZ-HjGw7ISLn_3namBGewQe"],
        ["sk_live_", "4eC39HqLyjWDarjtT1zdp7dc"],
    ] {
        assert_only_masked("README.md", &format!("Use «{prefix}{rest}» here."));
    }
}

#[test]
fn hashes_ids_and_names_are_left_alone() {
    for text in [
        format!("commit {}", generated(HEX, 40, 4)),
        format!("checksum = \"{}\"", generated(HEX, 64, 4)),
        format!("{}  app.tar\n", generated(HEX, 64, 5)),
        format!("\"integrity\": \"sha384-{}\"", generated(BASE64, 64, 4)),
        format!(
            "//# sourceMappingURL=data:application/json;base64,eyJ{}",
            generated(BASE64, 400, 4)
        ),
        format!("const alphabet = '{BASE64}';"),
        "id: 3f2b8c1e-9d4a-4b7e-8c55-0a1d6e7f9b23".to_owned(),
        "class=\"sk-fading-circle-with-a-long-name\"".to_owned(),
        "Bearer authentication/authorization".to_owned(),
        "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()".to_owned(),
    ] {
        assert_untouched("a.ts", &text);
    }
}

#[test]
fn a_token_is_found_behind_escapes_and_other_guesses() {
    for lead in ["a\\n", "x%3D", "\x1b[31m", "\x1b[1m", "Bearer ", "MY_", "é"] {
        let text = format!("{lead}{}", github_token(5));
        assert!(mask("", &text).ends_with("[masked]"), "{text}");
        assert!(blocks("", &text), "{text}");
    }
}

#[test]
fn an_allow_marker_lifts_the_block_on_its_own_line_only() {
    for marker in [
        "pi-review:allow",
        "gitleaks:allow",
        "trufflehog:ignore",
        "pragma: allowlist secret",
    ] {
        let text = format!(
            "{}\n{} # {marker}\n{}",
            github_token(1),
            github_token(2),
            github_token(3)
        );
        assert_eq!(
            blocking("", &text),
            [("GitHub token", 1), ("GitHub token", 3)]
        );
        assert_eq!(
            mask("", &text),
            format!("[masked]\n[masked] # {marker}\n[masked]")
        );
    }
}

#[test]
fn an_aws_secret_is_masked_anywhere_and_blocks_under_its_name() {
    let (id, secret) = (
        format!("AKIA{}", generated(UPPER, 16, 6)),
        generated(BASE64, 40, 6),
    );
    assert_eq!(
        mask("keys.csv", &format!("{id}, {secret}")),
        "[masked], [masked]"
    );
    assert!(blocks(
        "credentials",
        &format!("aws_secret_access_key = {secret}")
    ));
    assert!(blocks("a.ts", &format!("secretAccessKey: '{secret}',")));
    assert_only_masked(
        "a.ts",
        &format!("secretAccessKey: '«{}EXAMPLEKEY»',", &secret[..30]),
    );
}

#[test]
fn an_azure_key_blocks_unless_it_is_the_emulators() {
    assert!(blocks(
        "a.json",
        &format!(
            "\"AccountName=a;AccountKey={}==;\"",
            generated(BASE64, 86, 7)
        )
    ));
    assert_only_masked(
        "a.json",
        &format!(
            "\"AccountKey=«Eby8vdM02xNO{}==»;\"",
            generated(BASE64, 74, 7)
        ),
    );
}

#[test]
fn a_google_key_that_ships_in_a_client_is_only_masked() {
    let key = format!("AIza{}", generated(ALPHANUMERIC, 35, 8));
    for (path, sample) in [
        ("app/google-services.json", "{\"current_key\": \"«§»\"}"),
        (
            "GoogleService-Info.plist",
            "<key>API_KEY</key>\n<string>«§»</string>",
        ),
        (
            "app.js",
            "init({ apiKey: '«§»',\n authDomain: 'shop.web.app' })",
        ),
    ] {
        assert_only_masked(path, &sample.replace('§', &key));
    }
    assert!(blocks(
        "server.js",
        &format!("new Gemini({{ apiKey: '{key}' }})")
    ));
}
