//! Credentials inside base64.

use super::*;

fn encode(text: &str) -> String {
    let mut encoded = String::new();
    for group in text.as_bytes().chunks(3) {
        let mut bytes = [0; 4];
        bytes[1..=group.len()].copy_from_slice(group);
        let bits = u32::from_be_bytes(bytes) as usize;
        for shift in [18, 12, 6, 0].into_iter().take(group.len() + 1) {
            encoded.push(char::from(BASE64.as_bytes()[bits >> shift & 63]));
        }
        encoded.push_str(&"=".repeat(3 - group.len()));
    }
    encoded
}

#[test]
fn a_private_key_blocks_wherever_it_is_in_the_decoded_text() {
    let key = key_lines("PRIVATE KEY", 1);
    let certificate = key_lines("CERTIFICATE", 2).join("\n");
    for content in [
        key.join("\n"),
        format!("{certificate}\n{}", key.join("\n")),
        format!(
            "{{\"type\": \"account\", \"pem\": \"{}\"}}",
            key.join("\\n")
        ),
    ] {
        let encoded = encode(&content);
        let text = format!("data:\n  file: {encoded}\n");
        assert_eq!(mask("a.yml", &text), "data:\n  file: [masked]\n");
        assert!(blocks("a.yml", &text));

        let mut wrapped = "file: |".to_owned();
        for line in encoded.as_bytes().chunks(76) {
            wrapped.push_str(&format!("\n  {}", str::from_utf8(line).unwrap()));
        }
        assert_eq!(
            mask("a.yml", &wrapped).replace("\n  [masked]", ""),
            "file: |"
        );
        assert!(blocks("a.yml", &wrapped));
    }
    assert_untouched("a.yml", &format!("file: {}", encode(&certificate)));
}

#[test]
fn other_credentials_are_masked_and_other_text_is_not() {
    let login = encode(&format!("ci:{}", generated(ALPHANUMERIC, 20, 3)));
    for content in [
        format!("{{\"auths\":{{\"acme.io\":{{\"auth\":\"{login}\"}}}}}}"),
        "postgres://app:swordfish@db/shop".to_owned(),
    ] {
        assert_only_masked("a.yml", &format!("file: «{}»", encode(&content)));
    }
    assert_untouched(
        "a.yml",
        &format!("file: {}", encode("log_level = debug, port = 80")),
    );
}
