use super::*;

const RSA: &str = "RSA PRIVATE KEY";

/// A key and what is left of it, with each line dressed by `dress`.
fn dressed(dress: impl Fn(&str) -> String) -> (String, String) {
    let lines = key_lines(RSA, 1);
    let masked = lines.iter().map(|line| {
        if line.starts_with("--") {
            line
        } else {
            "[masked]"
        }
    });
    (
        lines.iter().map(|line| dress(line)).collect(),
        masked.map(&dress).collect(),
    )
}

#[test]
fn a_key_blocks_once_and_only_its_base64_is_masked() {
    for (lead, trail) in [
        ("", "\n"),
        ("", "\r\n"),
        ("      ", "\n"),
        ("# ", "\n"),
        ("// ", "\n"),
        ("    \"", "\\n\" +\n"),
        ("    + '", "'\r\n"),
        ("  b\"", "\\n\"\n"),
        ("pem.append(\"", "\\r\\n\");\n"),
        ("key += \"", "\";\n"),
        ("echo \"", "\" >> id_rsa\n"),
    ] {
        let (text, masked) = dressed(|line| format!("{lead}{line}{trail}"));
        assert_eq!(mask("a", &text), masked);
        assert_eq!(blocking("a", &text), [("private key", 2)], "{text}");
    }
}

#[test]
fn a_key_on_one_line_is_masked() {
    for joint in ["\\n", "\\r\\n", "\\\\n", " "] {
        let text = format!(
            "{{\"pem\": \"{}\", \"id\": 7}}",
            key_lines(RSA, 2).join(joint)
        );
        for text in [text.replace('/', "\\/"), text] {
            let inside = format!(
                "{}{joint}[masked]{joint}{}",
                marker("BEGIN", RSA),
                marker("END", RSA)
            );
            assert_eq!(
                mask("a.json", &text),
                format!("{{\"pem\": \"{inside}\", \"id\": 7}}")
            );
            assert!(blocks("a.json", &text));
        }
    }
    assert_only_masked(
        "a.java",
        &format!("decode(\"«MIIEvQIBADAN{}»\")", generated(BASE64, 1600, 2)),
    );
    assert_only_masked(
        "a.json",
        &format!(
            "{{\"kty\":\"EC\",\"d\":\"«{}»\"}}",
            generated(ALPHANUMERIC, 43, 2)
        ),
    );
}

#[test]
fn every_kind_of_key_blocks() {
    for label in [
        "PRIVATE KEY",
        "EC PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        assert!(blocks("a", &key_lines(label, 3).join("\n")), "{label}");
    }
    let short = [
        marker("BEGIN", "PRIVATE KEY"),
        generated(BASE64, 64, 3),
        marker("END", "PRIVATE KEY"),
    ];
    assert!(blocks("ed25519.pem", &short.join("\n")));
    assert!(blocks(
        "a.ppk",
        &format!(
            "Private-Lines: 6\n{}\nPrivate-MAC: 00",
            key_body(3).join("\n")
        )
    ));

    let mut encrypted = key_lines(RSA, 3);
    encrypted.insert(
        1,
        format!(
            "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{}\n",
            generated(HEX, 32, 3)
        ),
    );
    assert!(blocks("a", &encrypted.join("\n")));
}

#[test]
fn no_fragment_of_a_key_shows_its_body() {
    let lines = key_lines(RSA, 4);
    for start in 0..lines.len() {
        // The short last line alone, with no marker, cannot be told from code.
        for end in (start + 1..=lines.len()).filter(|&end| (start, end) != (6, 7)) {
            let fragment = format!(
                "{}\n…\n{}\n…\n",
                marker("BEGIN", "CERTIFICATE"),
                lines[start..end].join("\n")
            );
            let masked = mask("a.pem", &fragment);
            assert!(
                key_body(4).iter().all(|line| !masked.contains(line)),
                "{masked}"
            );
        }
    }
}

#[test]
fn code_between_the_markers_stays_visible() {
    let code = "removeEverythingFromTheDatabase();\n\
                rm -rf /usr/local/share/applications/important/data/folder\nreboot\n";
    let (begin, end) = (marker("BEGIN", RSA), marker("END", RSA));
    assert_untouched("a.js", &format!("// {begin}\n{code}// {end}\n"));
    assert_untouched(
        "a.js",
        &format!("pem = '{begin}\\n' + wrapAt64(body) + '\\n{end}';"),
    );

    let body = key_body(5);
    let text = format!("{begin}\n{}\n{code}{}\n{end}\n", body[0], body[1]);
    assert_eq!(
        mask("a.js", &text),
        format!("{begin}\n[masked]\n{code}[masked]\n{end}\n")
    );
}

#[test]
fn public_parts_stay_and_sketches_of_keys_do_not_block() {
    for label in ["CERTIFICATE", "PUBLIC KEY", "PGP SIGNATURE"] {
        assert_untouched("a.pem", &key_lines(label, 6).join("\n"));
    }
    let (begin, end) = (marker("BEGIN", RSA), marker("END", RSA));
    assert_untouched("README.md", &format!("{begin}\n<your key>\n{end}"));
    assert_only_masked(
        "README.md",
        &format!("{begin}\n«{}»\n...\n{end}", key_body(6)[0]),
    );
    let mut shortened = key_lines(RSA, 6);
    shortened.insert(3, "...TRUNCATED...".to_owned());
    assert!(!blocks("README.md", &shortened.join("\n")));
    assert_only_masked(
        "README.md",
        &format!("{begin}\n«{}»\n{end}", "X".repeat(64)),
    );
}

#[test]
fn a_marker_above_or_within_a_key_allows_it() {
    let key = key_lines(RSA, 7).join("\n");
    assert!(!blocks("a.pem", &format!("# pi-review:allow\n{key}")));
    assert!(!blocks(
        "a.go",
        &format!("const key = `{key}` // gitleaks:allow")
    ));
    assert!(blocks("a.pem", &format!("# pi-review:allow\n\n{key}")));
}
