//! Recognises values that are code: references, expressions, rules, patterns and addresses.
//!
//! A reviewer must see these, since a fault can hide in them. A random password can hold any
//! symbol, so symbols alone prove nothing. What tells code is a readable name among them.

use super::scan::{self, is_name_byte, is_quote};
use super::{names, randomness};

/// Parts of regular expressions, of formats for dates and of a terminal's control sequences.
const PATTERN_PARTS: [&str; 14] = [
    "a-z", "A-Z", "0-9", "(?=", "(?:", "!@#", "\\d{", "\\d+", "\\w+", "=%%", "yyyy", "YYYY",
    "\\x1b[", "\\u001b[",
];
/// The brackets with which templates and shells fill in a value.
const TEMPLATE_BRACKETS: [(&str, &str); 6] = [
    ("${", "}"),
    ("#{", "}"),
    ("$(", ")"),
    ("{{", "}}"),
    ("{%", "%}"),
    ("<%", "%>"),
];
const SIGNS_OF_CODE: [&str; 9] = ["::", "->", "&&", "%s", "%v", "$(", "${", "{{", "<%"];
/// These give away regular expressions, templates and conditions that hold no word.
const SIGNS_OF_TERSE_CODE: [&str; 12] = [
    "[^", ".*", ".+", "]+", "]*", "]{", "#{", "{0}", "{}", "==", "!=", "||",
];
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];

pub(crate) fn is_code(value: &str) -> bool {
    if is_template(value) || is_pattern(value) || is_address(value) {
        return true;
    }
    let is_json = value.starts_with("{\"");
    if is_json || joins_literals(value) || joins_variables(value) || has_name_in_syntax(value) {
        return true;
    }
    !randomness::is_random(value) && has_syntax(value) && !is_jumble(value)
}

/// Whether it is letters and symbols in no order, as a generated password with many symbols is.
///
/// Such a value has too few letters in a row to look random.
pub(crate) fn is_jumble(value: &str) -> bool {
    let symbols = "!@#$%^&*+=?~".chars();
    if value.len() < 8 || symbols.filter(|&symbol| value.contains(symbol)).count() < 2 {
        return false;
    }
    let is_mixed = scan::has_both_cases(value) || scan::has_letter_and_digit(value);
    let is_one_piece = value
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'\\' && !is_quote(byte));
    if !is_mixed || !is_one_piece || has_word(value) {
        return false;
    }
    let mut signs = SIGNS_OF_CODE.iter().chain(&SIGNS_OF_TERSE_CODE);
    let is_anchored = value.starts_with('^') && value.ends_with('$');
    !signs.any(|sign| value.contains(sign))
        && !is_anchored
        && !is_pattern(value)
        && !is_address(value)
        && !joins_literals(value)
        && !is_query(value)
        && !is_format(value)
}

fn has_word(value: &str) -> bool {
    scan::words(value).any(|word| {
        let is_known = randomness::is_jargon(word) || names::topic_of(word).is_some();
        randomness::is_readable(word) || word.len() >= 3 && is_known
    })
}

/// Whether it goes on with pairs, as `1&b=2` does.
fn is_query(value: &str) -> bool {
    value.split(['&', ';']).skip(1).any(|pair| {
        let (name, rest) = pair.split_once('=').unwrap_or_default();
        !name.is_empty() && name.bytes().chain(rest.bytes()).all(is_name_byte)
    })
}

/// Whether it only joins variables, as `$u1@$h1` and `#{u1}@#{h1}` do.
fn joins_variables(value: &str) -> bool {
    let mut variables = 0;
    for run in scan::alphanumeric_runs(value) {
        let is_variable = value[..scan::range_of(value, run).start].ends_with(['$', '{']);
        if !is_variable || randomness::is_random(run) {
            return false;
        }
        variables += 1;
    }
    variables >= 2
}

/// Whether several values are filled in, as in `%Y%m%d`, and little else is there.
fn is_format(value: &str) -> bool {
    let filled_in = value.matches(['%', '$']).count();
    filled_in >= 2 && filled_in + 1 >= scan::alphanumeric_runs(value).count()
}

/// Whether the value only says where the real one is, as `$TOKEN` and `${TOKEN}` do.
pub(crate) fn is_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else {
        return false;
    };
    let name = name.trim_start_matches('{').trim_end_matches('}');
    name.bytes().all(is_name_byte) && !randomness::is_random(name) && !is_like_password(name)
}

fn is_like_password(name: &str) -> bool {
    scan::has_letter_and_digit(name) && scan::has_both_cases(name)
}

/// Whether it is a URL, or names a user at a host, as in mail and for `scp`.
fn is_address(value: &str) -> bool {
    if value.contains("://") {
        return true;
    }
    let Some((user, host)) = value.split_once('@') else {
        return false;
    };
    let is_plain = user
        .bytes()
        .all(|byte| is_name_byte(byte) || b".+".contains(&byte));
    let domains = [".com", ".org", ".net", ".io", ".dev", ".local", ".test"];
    is_plain && (host.contains(":/") || domains.iter().any(|domain| host.ends_with(domain)))
}

fn is_template(value: &str) -> bool {
    let mut brackets = TEMPLATE_BRACKETS.iter();
    brackets.any(|(open, close)| value.starts_with(open) && value.ends_with(close))
}

pub(crate) fn is_pattern(value: &str) -> bool {
    let has_symbols = !value.bytes().all(is_name_byte);
    let is_format = value.starts_with("yyyy") || value.starts_with("YYYY");
    is_format || has_symbols && PATTERN_PARTS.iter().any(|part| value.contains(part))
}

/// Whether it is the code between two string literals, as in `'"+password+"'`.
fn joins_literals(value: &str) -> bool {
    let inner = value.trim_matches(['"', '\'', '`', '\\']);
    inner.starts_with(['+', '.', ',', '&', '|', ')', ']', '}', ';', ':'])
        && inner.ends_with(['+', '.', ',', '&', '|', '(', '[', '{', '=', ':'])
        && !scan::alphanumeric_runs(inner).any(randomness::is_surely_random)
        && !inner.contains(['@', '#', '^', '~'])
}

/// Whether a readable name is called, indexed, assigned to or filled in.
fn has_name_in_syntax(value: &str) -> bool {
    for run in scan::alphanumeric_runs(value) {
        let range = scan::range_of(value, run);
        let before = &value[..range.start];
        let after = &value[range.end..];
        let is_filled_in =
            before.ends_with('{') || before.ends_with("$(") || before.ends_with("</");
        let is_assigned = after.starts_with('=') && !after.trim_matches('=').is_empty();
        let is_used = starts_arguments(after) || after.starts_with('}') || after.starts_with("->");
        if is_assigned && run.len() >= 3 && names::topic_of(run).is_some() {
            return true;
        }
        if (is_filled_in || is_assigned || is_used) && randomness::is_readable(run) {
            return true;
        }
    }
    false
}

/// A bracket that never closes, with no variable after it, is just a symbol in a password.
fn starts_arguments(after_name: &str) -> bool {
    let Some(inside) = after_name.strip_prefix(['(', '[']) else {
        return false;
    };
    let is_symbol = inside.starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    !is_symbol || inside.contains([')', ']', '.', ','])
}

/// Whether a value that does not look random is built like code.
fn has_syntax(value: &str) -> bool {
    // People put these in passwords, and programs have little use for them.
    let decorations = value.matches(['@', '#', '^', '!']).count();
    if decorations >= 2 && scan::has_letter_and_digit(value) {
        return false;
    }
    has_brackets(value)
        || value.bytes().any(is_quote)
        || value.contains(['|', '\\'])
        || SIGNS_OF_CODE.iter().any(|sign| value.contains(sign))
        || starts_like_reference(value)
        || is_qualified_name(value)
}

fn has_brackets(value: &str) -> bool {
    for (open, close) in BRACKETS {
        if let Some((_, rest)) = value.split_once(open)
            && (rest.is_empty() || rest.contains(close))
        {
            return true;
        }
    }
    false
}

/// Variables, paths, options, YAML's tags and aliases, and the parameters of SQL.
fn starts_like_reference(value: &str) -> bool {
    if value.starts_with(['/', '.', '~', '-', ':', '?', '%', '{', '[', '(', '<']) {
        return true;
    }
    let Some(name) = value.strip_prefix(['$', '@', '!', '*', '&', '#']) else {
        return false;
    };
    let mut bytes = name.bytes();
    let is_name = bytes.all(|byte| is_name_byte(byte) || b"./:${".contains(&byte));
    is_name && !is_like_password(name)
}

/// Names with punctuation between them, such as `var.password`, `keys/db.pem` and `min:12`.
fn is_qualified_name(value: &str) -> bool {
    if value.contains(['@', '#', '!']) && scan::has_digit(value) {
        return false;
    }
    for (at, sign) in value.match_indices(['.', '/', ':', '=', '$', '+']) {
        let next = value[at + 1..].bytes().next().unwrap_or(b' ');
        let is_followed = next.is_ascii_alphabetic() || next == b'_';
        let is_argument = matches!(sign, ":" | "=") && next.is_ascii_digit();
        if at > 0 && (is_followed || is_argument) && !value[..at].ends_with('$') {
            return true;
        }
    }
    false
}
