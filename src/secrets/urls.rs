//! The password in `scheme://user:password@host`.

use super::Hit;
use super::shape::{self, is_quote, run_end};

/// Names that lead to no real service.
const UNREAL_HOST_PARTS: [&str; 8] = [
    "example",
    "localhost",
    "test",
    "invalid",
    "local",
    "host",
    "domain",
    "127",
];
const SHORTEST_BLOCKING_PASSWORD: usize = 12;

pub fn find(text: &str) -> Vec<Hit> {
    text.match_indices("://")
        .filter_map(|(at, sign)| password(text, at + sign.len()))
        .collect()
}

fn password(text: &str, start: usize) -> Option<Hit> {
    let in_authority =
        |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte) && !b"/\\".contains(&byte);
    let (credentials, host) = text[start..run_end(text, start, in_authority)].rsplit_once('@')?;
    let (user, password) = credentials.split_once(':')?;
    let is_port = password
        .split_once(['?', '#', ','])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let is_pattern = user.contains(['(', '[', '?', '#']);
    if is_port || is_pattern || shape::is_reference(password) {
        return None;
    }
    let host = host
        .split([':', '?', '#'])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let real_host = host.contains('.')
        && !host
            .split('.')
            .any(|part| UNREAL_HOST_PARTS.contains(&part));
    let real_password = password.len() >= SHORTEST_BLOCKING_PASSWORD
        && shape::has_letter_and_digit(password)
        && shape::is_generated(password);
    let from = start + user.len() + 1;
    Some(Hit::new(
        "password in a URL",
        from..from + password.len(),
        real_host && real_password,
    ))
}
