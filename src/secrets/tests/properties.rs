use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Bits of the syntax that the detectors look for.
const SPLINTERS: [&str; 40] = [
    "\n",
    "\r\n",
    "\r",
    " ",
    "\t",
    "\"",
    "'",
    "`",
    "\\",
    "\\n",
    "\\/",
    "=",
    ":",
    ",",
    "(",
    ">",
    "</",
    "#",
    "@",
    "$",
    "{",
    "}",
    "-",
    "é",
    "…",
    "火",
    "\u{feff}",
    "://",
    "password",
    "token",
    "key",
    "export ",
    "sk-",
    "eyJ",
    "Bearer ",
    "MII",
    "-----",
    "Private-Lines:",
    "hunter22",
    "pi-review:allow",
];

fn noise() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        12 => prop::sample::select(&SPLINTERS[..]).prop_map(str::to_owned),
        1 => (1..80usize, any::<u64>()).prop_map(|(length, seed)| generated(BASE64, length, seed)),
        1 => any::<u64>().prop_map(github_token),
        1 => (0..8usize, any::<u64>()).prop_map(|(line, seed)| key_lines("PRIVATE KEY", seed).swap_remove(line)),
    ];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

fn path() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["", "a.rs", "a.yml", ".env", ".netrc"][..])
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn masking_keeps_line_ends_and_all_that_is_outside_secrets(path in path(), text in noise()) {
        let masked = mask(path, &text);
        let line_ends = |text: &str| text.matches(['\r', '\n']).collect::<String>();
        prop_assert_eq!(line_ends(&masked), line_ends(&text));

        let (mut done, mut rest) = (0, &*masked);
        for secret in find(path, &text) {
            prop_assert!(done <= secret.range.start && secret.range.start < secret.range.end);
            prop_assert_eq!(secret.line as usize, text[..secret.range.start].matches('\n').count() + 1);
            let kept = format!("{}[masked]", &text[done..secret.range.start]);
            let at = rest.find(&kept);
            prop_assert!(at.is_some(), "{kept:?} is not in {rest:?}");
            (done, rest) = (secret.range.end, &rest[at.unwrap() + kept.len()..]);
        }
        prop_assert!(rest.ends_with(&text[done..]));
    }

    #[test]
    fn a_token_is_masked_whatever_surrounds_it(path in path(), before in noise(), after in noise(), seed: u64) {
        let token = github_token(seed);
        let text = format!("{before} {token} {after}");
        prop_assert!(!mask(path, &text).contains(&token[8..]));
    }

    #[test]
    fn a_key_is_masked_whatever_surrounds_it(path in path(), before in noise(), after in noise(), seed: u64) {
        let text = format!("{before}\n{}\n{after}", key_lines("PRIVATE KEY", seed).join("\n"));
        let masked = mask(path, &text);
        prop_assert!(key_body(seed).iter().all(|line| !masked.contains(line)), "{masked}");
    }

    #[test]
    fn line_ends_do_not_change_the_result(path in path(), text in noise()) {
        let text = text.replace('\r', "");
        let windows = text.replace('\n', "\r\n");
        prop_assert_eq!(mask(path, &windows).replace('\r', ""), mask(path, &text));
    }
}
