//! Passwords that their position gives away: after a user's name, or after a client's option.

use super::file_kinds::FileKind;
use super::scan::{self, is_name_byte, is_quote, lists};
use super::{Detection, arguments, assignments, chosen, code, placeholders, randomness};

/// Parts of a host's name which show that it leads to no real service.
const UNREAL_HOST_PARTS: &str = "example localhost test invalid local host domain 127";
const SHORTEST_BLOCKING_PASSWORD: usize = 12;
const LONGEST_LOGIN: usize = 400;

/// The last words of names that take `user:password`.
const LOGIN_WORDS: &str = "auth login credential credentials creds userpwd userpass account";
/// Before a colon, these start a reference or a permission, and are no user's name.
const SCHEMES: &str = "file env classpath vault secret secrets ssm ref role roles group scope \
    read write type mode method provider auth oauth mailto npm jsr";
/// A shorter word after a colon is more likely to be a mode, a tag or a permission.
const SHORTEST_AFTER_USER: usize = 8;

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

pub(crate) fn find(kind: FileKind, text: &str) -> Vec<Detection> {
    let mut detections = Vec::new();
    for (at, _) in text.match_indices(':') {
        if text[at..].starts_with("://") {
            detections.extend(in_url(text, at + "://".len()));
        } else {
            detections.extend(in_value(kind, text, at));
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
    name.contains('.') && !name.split('.').any(|part| lists(UNREAL_HOST_PARTS, part))
}

/// Reads a value that is `user:password` or `user:password@host`, whatever it is given to.
///
/// Images, permissions and tasks are written in this way too. So the password must look like one,
/// unless a host follows it, or a file of settings speaks of a login or of an administrator.
fn in_value(kind: FileKind, text: &str, colon: usize) -> Option<Detection> {
    let start = scan::run_start(text, colon, |byte| {
        is_name_byte(byte) || b".@".contains(&byte)
    });
    let user = &text[start..colon];
    if !user.starts_with(|c: char| c.is_ascii_alphabetic()) || lists(SCHEMES, user) {
        return None;
    }
    let rest = scan::run_end_within(text, colon + 1, SHORTEST_AFTER_USER, is_login_byte);
    if rest - colon <= SHORTEST_AFTER_USER {
        return None;
    }
    let lead = scan::line_before(text, start);
    let is_setting = matches!(kind, FileKind::Settings | FileKind::Script);
    let is_given = lead.trim_end().ends_with(['=', ':', '>']) || is_setting && lead.ends_with(' ');
    if !(lead.ends_with(['"', '\'', '`']) || is_given && kind != FileKind::Source) {
        return None;
    }
    let value = assignments::inline_value(text, colon + 1, lead);
    let value = value.split("</").next().unwrap_or(value);
    let (password, has_host) = match value.rsplit_once('@') {
        Some((password, host)) if is_host(host) => (password, true),
        _ => (value, false),
    };
    let name = scan::words(lead).last().unwrap_or_default();
    let is_login = is_setting && (lists(LOGIN_WORDS, name) || lists("admin root", user));
    let is_other =
        password.contains([':', '/']) || lists("image from", name) || code::is_code(password);
    if is_other || chosen::is_label(password) || placeholders::has_placeholder_word(password) {
        return None;
    }
    if password.len() < assignments::SHORTEST_VALUE
        || !(has_host || is_login || is_like_password(password))
    {
        return None;
    }
    Some(Detection::new("password", scan::range_of(text, password)))
}

/// Whether a name with a domain, a port or a path starts the text. A version or a digest does not.
fn is_host(text: &str) -> bool {
    let end = scan::run_end(text, 0, is_name_byte);
    let is_version = text
        .trim_start_matches('v')
        .starts_with(|c: char| c.is_ascii_digit());
    let is_named = end > 0 && !is_version && !text.starts_with("sha256:");
    is_named && text[end..].starts_with(['.', ':', '/']) || text.matches('.').count() == 3
}

/// A tag such as `jammy-2024` or `alpine3.18` has letters and digits too, but in parts.
fn is_like_password(value: &str) -> bool {
    let is_tag = value.contains(['-', '_', '.']) && !scan::has_both_cases(value);
    let is_chosen = chosen::looks_chosen(value) && scan::has_digit(value);
    let is_password = is_chosen || code::is_jumble(value) || arguments::is_like_password(value);
    is_password && !randomness::is_hex(value) && (!is_tag || chosen::has_symbol(value))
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

/// Reads `user/password` before the `@` of `@host`, where a port and a service follow the host,
/// or the line speaks of Oracle.
fn in_oracle_login(text: &str, at_sign: usize) -> Option<Detection> {
    let start = scan::run_start(text, at_sign, |byte| {
        is_login_byte(byte) && !b":@".contains(&byte)
    });
    let (user, password) = text[start..at_sign].split_once('/')?;
    if user.is_empty() || password.contains('/') {
        return None;
    }
    let mut words = scan::words(scan::line_before(text, start));
    let host_end = scan::run_end(text, at_sign + 1, |it| {
        is_name_byte(it) || b"./".contains(&it)
    });
    let port_end = scan::run_end(text, host_end, |it| it == b':' || it.is_ascii_digit());
    let has_service = port_end > host_end + 2 && text[port_end..].starts_with('/');
    if !has_service && !words.any(|word| lists("oracle sqlplus sqlldr expdp impdp rman", word)) {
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
    if !scan::words(command).any(|word| lists(programs, word)) {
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
