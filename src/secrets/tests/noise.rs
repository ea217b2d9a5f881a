//! A long random value is masked with no telling word, unless it is plainly an id or a digest.

use super::*;

/// `§` stands for the value.
const PLACES: &[(&str, &str)] = &[
    ("a.py", "GRAPH = \"§\""),
    ("tests/a_test.go", "{\"live\", \"§\", true},"),
    ("a.js", "// the old one: §\n"),
    ("a.yml", "graph:\n  - §\n"),
    ("a.sh", "export GRAPH=§\n"),
    ("a.sh", "curl https://hooks.acme.io/in/§ -d @body"),
    ("a.xml", "<string name=\"graph\">§</string>"),
    ("README.md", "| Graph | § |"),
    ("crontab", "0 * * * * report §\n"),
    ("", "Switch to § today"),
];

#[test]
fn a_long_random_value_is_masked_wherever_it_stands() {
    for (seed, (path, sample)) in PLACES.iter().enumerate() {
        for alphabet in [ALPHANUMERIC, HEX, UPPER, &ALPHANUMERIC[26..]] {
            let value = generated(alphabet, 32, seed as u64);
            assert_only_masked(path, &sample.replace('§', &format!("«{value}»")));
        }
    }
}

#[test]
fn nearly_every_long_value_is_masked_whole() {
    let with_symbols = format!("{ALPHANUMERIC}!@#$%^&*");
    for alphabet in [ALPHANUMERIC, BASE64, HEX, UPPER, &with_symbols] {
        for length in [24, 40, 64] {
            let masked = |seed| {
                mask(
                    "a.py",
                    &format!("A = '{}'", generated(alphabet, length, seed)),
                )
            };
            let missed = (0..300)
                .filter(|&it| masked(it) != "A = '[masked]'")
                .count();
            assert!(missed <= 9, "{missed} of 300, with {length} of {alphabet}");
        }
    }
}

#[test]
fn a_value_in_short_groups_is_masked_as_a_key_of_a_map_too() {
    for separator in ["-", "_", "."] {
        for alphabet in [ALPHANUMERIC, HEX, UPPER] {
            let groups = [1, 2, 3, 4].map(|seed| generated(alphabet, 5, seed));
            assert_only_masked("a.py", &format!("A = '«{}»'", groups.join(separator)));
        }
    }
    assert_only_masked("a.json", &format!("{{\"«{}»\": 1}}", generated(HEX, 32, 1)));
}

#[test]
fn a_slash_does_not_cut_base64_in_a_url() {
    let value = format!("«{}/Qx7zW2k»", generated(ALPHANUMERIC, 24, 1));
    assert_only_masked("a.sh", &format!("curl https://acme.io/in/{value}/send"));
}

#[test]
fn a_short_value_needs_a_telling_word() {
    let value = generated(ALPHANUMERIC, 14, 1);
    assert_untouched("a.py", &format!("VIDEO = '{value}'"));
    assert_only_masked("a.yml", &format!("tokens:\n  a: 1\n  b: «{value}»"));
    assert_only_masked("a.py", &format!("sign(body, '«{value}»')"));
}

#[test]
fn hex_is_a_digest_where_its_place_says_so() {
    let hex = generated(HEX, 40, 1);
    for (path, sample) in [
        ("a.md", "https://acme.io/shop/commit/§"),
        ("a.yml", "token: x\nref: §"),
        ("a.py", "assert sha1(body) == '§'"),
        (".git-blame-ignore-revs", "§\n"),
        ("a.txt", "§  shop.tar\n"),
        ("", "This undoes §."),
    ] {
        assert_untouched(path, &sample.replace('§', &hex));
    }
    assert_only_masked("a.py", &format!("GRAPH = '«{hex}»'"));
    assert_only_masked("a.md", &format!("Paste «{hex}» there"));
    assert_only_masked("a.py", &format!("GITHUB = '«{hex}»'"));
}

#[test]
fn names_that_look_a_bit_random_stay() {
    let random = generated(ALPHANUMERIC, 24, 1);
    for (path, text) in [
        ("a.go", "list := []Raw{svcIPMapJSONRawMSG}"),
        ("a.js", "rows = 'qwertyuiopasdfghjklzxcvbnm'"),
        (
            "a.rs",
            r#"tag("manylinux_2_17_armv7l.manylinux2014_armv7l")"#,
        ),
        (
            "a.svg",
            "<path d='M54.4086 5.44352H57.9118V2.30023H54.4086V5.44352Z'/>",
        ),
        ("a.ts", "key === `\\x1b${rawCtrl}`"),
        (
            "a.tsx",
            "d = 'M3,17.25V21h3.75L17.81,9.94l-3.75-3.75L3,17.25z'",
        ),
        ("a.c", "printf(\"%08x-%04x-%04x-%02x%02x-%012llx\", a);"),
        ("a.c", "getopt(n, v, \"bBcdD:fFg:hHjkKlmn:pqQrsvVwxz\")"),
        ("a.sh", "lint --select=E301,E302,E303,E304,E305"),
        ("a.patch", "index ad842400b..2156a4d1d 100644"),
        ("a.py", "SHEET = '3f2b8c1e-9d4a-4b7e-8c55-0a1d6e7f9b23'"),
        ("a.py", &format!("SHEET_ID = '{random}'")),
        ("a.html", &format!("<img src=\"img/{random}.png\">")),
        ("", &format!("cache/{random}/index")),
    ] {
        assert_untouched(path, text);
    }
}
