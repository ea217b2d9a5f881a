use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Bits of the syntax that the detectors look for, with `|` between them.
const SYNTAX: &str = "\n|\r\n|\r| |\t|\"|'|`|\\|\\n|\\/|=|:|: |,|(|>|</|#|@|$|{|}|-|;|&|é|…|火|\
    \u{feff}|://|password|token|key|value|пароль|export |sk-|eyJ|Bearer |MII|-----| -u |\
    -p|mysql|@tcp(|Private-Lines:|hunter22|pi-review:allow";

fn noise() -> impl Strategy<Value = String> {
    let syntax = prop::sample::select(SYNTAX.split('|').collect::<Vec<_>>());
    let base64 = (1..80usize, any::<u64>());
    let key_line = (0..8usize, any::<u64>());
    let piece = prop_oneof![
        12 => syntax.prop_map(str::to_owned),
        1 => base64.prop_map(|(length, seed)| generated(BASE64, length, seed)),
        1 => any::<u64>().prop_map(github_token),
        1 => key_line.prop_map(|(line, seed)| key_lines("PRIVATE KEY", seed).swap_remove(line)),
    ];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

fn config() -> Config {
    Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    }
}

fn line_ends(text: &str) -> String {
    text.matches(['\r', '\n']).collect()
}

fn path() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["", "a.rs", "a.yml", ".env", ".netrc", "secrets/a.yml"][..])
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn masking_keeps_line_ends_and_all_outside_secrets(path in path(), text in noise()) {
        let masked = crate::secrets::mask_once(path, &text).unwrap_or(text.clone());
        prop_assert_eq!(line_ends(&masked), line_ends(&text));

        let (mut done, mut rest) = (0, &*masked);
        for piece in crate::secrets::merged_pieces(crate::secrets::detect(path, &text)) {
            prop_assert!(done <= piece.start && piece.start < piece.end);
            let kept = &text[done..piece.start];
            let at = rest.find(kept);
            prop_assert!(at.is_some(), "{kept:?} is not in {rest:?}");
            (done, rest) = (piece.end, &rest[at.unwrap() + kept.len()..]);
        }
        prop_assert!(rest.ends_with(&text[done..]));
    }

    #[test]
    fn masked_prose_stays_as_it_is(text in noise()) {
        let masked = crate::secrets::mask("", &text);
        prop_assert_eq!(crate::secrets::mask("", &masked), &*masked);
    }

    #[test]
    fn a_token_is_masked_anywhere(path in path(), before in noise(), after in noise(), seed: u64) {
        let token = github_token(seed);
        let text = format!("{before} {token} {after}");
        prop_assert!(!mask(path, &text).contains(&token[8..]));
    }

    #[test]
    fn a_key_is_masked_anywhere(path in path(), before in noise(), after in noise(), seed: u64) {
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
