//! Passwords that their position gives away: after a user's name, or after a client's option.

use super::scan::{self, is_quote};
use super::{Detection, assignments, chosen, code, placeholders, randomness};

/// Parts of a host's name which show that it leads to no real service.
const UNREAL_HOST_PARTS: &str = "example localhost test invalid local host domain 127";
const SHORTEST_BLOCKING_PASSWORD: usize = 12;
const LONGEST_LOGIN: usize = 400;

/// Options that take `user:password`.
const LOGIN_OPTIONS: [&str; 5] = ["-u", "-U", "--user", "--proxy-user", "--auth"];
/// Options that take a password, each with the programs in which it does.
const PASSWORD_OPTIONS: [(&str, &str); 4] = [
    (
        "-p",
        "mysql mysqldump mysqladmin mariadb mongo mongosh mongodump sshpass login",
    ),
    ("-P", "sqlcmd bcp ipmitool zip unzip"),
    ("-a", "redis"),
    ("-w", "ldapsearch ldapadd ldapmodify"),
];

pub(crate) fn find(text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    for (at, _) in text.match_indices(':') {
        if text[at..].starts_with("://") {
            detections.extend(in_url(text, at + "://".len()));
        }
    }
    for (at, _) in text.match_indices('@') {
        if text[at..].starts_with("@tcp(") || text[at..].starts_with("@unix(") {
            detections.extend(in_dsn(text, at));
        } else {
            detections.extend(in_oracle_login(text, at));
        }
    }
    for (at, _) in text.match_indices('-') {
        if text[..at].ends_with([' ', '"', '\'']) {
            detections.extend(after_option(text, at));
        }
    }
    detections
}

fn is_login_byte(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !is_quote(byte)
}

/// Reads `user:password@host` at `start`.
fn in_url(text: &str, start: usize) -> Option<Detection> {
    let user_end = scan::run_end_within(text, start, LONGEST_LOGIN, |byte| {
        is_login_byte(byte) && !b":/?#([\\".contains(&byte)
    });
    let user = &text[start..user_end];
    if !text[user_end..].starts_with(':') {
        // A token can stand in place of the user, as in Sentry's addresses.
        let (token, _) = user.rsplit_once('@')?;
        if token.len() < 16 || !randomness::is_random(token) || code::is_code(token) {
            return None;
        }
        return Some(Detection::new(
            "token in a URL",
            scan::range_of(text, token),
        ));
    }
    let end = scan::run_end_within(text, user_end, LONGEST_LOGIN, is_login_byte);
    let (password, host) = split_at_host(&text[user_end + 1..end])?;
    if !is_literal(password) {
        return None;
    }
    let is_real = password.len() >= SHORTEST_BLOCKING_PASSWORD
        && scan::has_letter_and_digit(password)
        && placeholders::is_generated(password);
    let detection = Detection::new("password in a URL", scan::range_of(text, password));
    Some(detection.blocking_if(is_real && is_real_host(host)))
}

/// Splits what follows `user:` into the password and the host. People do not escape passwords, so
/// one can hold `/` and `@`. But what follows `host:` is a port, and a path can hold `@` too.
fn split_at_host(rest: &str) -> Option<(&str, &str)> {
    let first = rest.find('@')?;
    let host_end = scan::run_end(rest, first, |byte| byte != b'/');
    let (mut password, mut host) = rest[..host_end].rsplit_once('@')?;
    if let Some((longer, later_host)) = rest.rsplit_once('@')
        && randomness::is_random(longer)
        && !scan::alphanumeric_runs(longer).any(randomness::is_readable)
    {
        (password, host) = (longer, later_host);
    }
    let Some((port, path)) = password.split_once(['/', '?', '#', ',']) else {
        return Some((password, host));
    };
    let is_port = port.parse::<u16>().is_ok() || code::is_code(port) && password.contains('/');
    let has_word = scan::alphanumeric_runs(path).any(randomness::is_readable);
    if is_port && (has_word || !randomness::is_random(password)) {
        return None;
    }
    Some((password, host))
}

/// Whether the text in a password's position is the password itself.
fn is_literal(password: &str) -> bool {
    if !password.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
        return false;
    }
    // In this position, dots and slashes are part of a password and make no name or path of it.
    let plain = password.replace(['.', '/', ':'], "_");
    !code::is_code(&plain) && !password.contains("://")
}

fn is_real_host(host: &str) -> bool {
    let name = host.split([':', '?', '#', '/']).next().unwrap_or_default();
    name.contains('.')
        && !name
            .split('.')
            .any(|part| scan::lists(UNREAL_HOST_PARTS, part))
}

/// Reads `user:password` before the `@` of `@tcp(host)`.
fn in_dsn(text: &str, at_sign: usize) -> Option<Detection> {
    let start = scan::run_start(text, at_sign, is_login_byte);
    let login = &text[start..at_sign];
    let login = login.split_once("://").map_or(login, |(_, rest)| rest);
    let (_, password) = login.split_once(':')?;
    if !is_literal(password) {
        return None;
    }
    Some(Detection::new("password", scan::range_of(text, password)))
}

/// Reads `user/password` before the `@` of `@host`, where the line speaks of Oracle.
fn in_oracle_login(text: &str, at_sign: usize) -> Option<Detection> {
    let start = scan::run_start(text, at_sign, |byte| {
        is_login_byte(byte) && !b":@".contains(&byte)
    });
    let (user, password) = text[start..at_sign].split_once('/')?;
    if user.is_empty() || password.contains('/') {
        return None;
    }
    let mut words = scan::words(scan::line_before(text, start));
    if !words.any(|word| scan::lists("oracle sqlplus sqlldr expdp impdp rman", word)) {
        return None;
    }
    password_argument(text, password, true)
}

/// Reads the argument of the option at `start`, as in `curl -u user:password`.
fn after_option(text: &str, start: usize) -> Option<Detection> {
    let rest = &text[start..];
    for option in LOGIN_OPTIONS {
        if rest.starts_with(option) && rest[option.len()..].starts_with([' ', '=']) {
            let (_, password) =
                argument(text, start + option.len() + 1).split_once([':', ',', '%'])?;
            let is_sure = scan::line_before(text, start).contains("curl");
            return password_argument(text, password, is_sure);
        }
    }
    let (option, programs) = PASSWORD_OPTIONS
        .iter()
        .find(|(option, _)| rest.starts_with(option))?;
    if rest[option.len()..].starts_with(" -") {
        return None;
    }
    let command = scan::line_before(text, start);
    let command = command.rsplit(['|', ';', '&']).next().unwrap_or(command);
    if !scan::words(command).any(|word| scan::lists(programs, word)) {
        return None;
    }
    let is_glued = *option == "-p" && !rest.starts_with("-p ") && command.contains("mysql");
    let is_sure = is_glued || command.contains("sshpass") || command.contains(" login ");
    password_argument(text, argument(text, start + option.len()), is_sure)
}

/// The next word of a command, without its quotes.
fn argument(text: &str, from: usize) -> &str {
    let mut start = scan::skip_blanks(text, from);
    if text[start..].starts_with(['"', '\'']) {
        start += 1;
    }
    assignments::inline_value(text, start, scan::line_before(text, start))
}

/// Unless the position `is_sure` to hold a password, the value must look like one.
fn password_argument(text: &str, value: &str, is_sure: bool) -> Option<Detection> {
    let looks_real = randomness::is_random(value) || chosen::looks_chosen(value);
    if value.len() < assignments::SHORTEST_VALUE || !(is_sure || looks_real) || code::is_code(value)
    {
        return None;
    }
    Some(Detection::new("password", scan::range_of(text, value)))
}
