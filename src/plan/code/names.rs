//! Guesses what a block of code defines from its first line, in any language.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::base::text;
use crate::masked::MaskedStr;

/// Only so much of a line, and so many lines of a signature, are looked at.
const LINE_BYTES: usize = 300;
const SIGNATURE_LINES: usize = 25;

/// Words that start a statement which can look like a definition.
const STATEMENTS: &str = "assert await case catch defer do elif else elseif except for foreach go \
    guard if import lock loop match new raise return select switch throw try unless until using \
    when while with yield";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Function,
    /// A function that no keyword marks, as in C or Java.
    BareFunction,
    /// A class, a module or another type.
    Container,
    /// It adds to a type that is defined elsewhere, as `impl` does.
    Extension,
    Value,
}

/// Each pattern captures the name. The first that matches decides.
static PATTERNS: LazyLock<Vec<(Regex, Kind)>> = LazyLock::new(|| {
    let modifiers = r#"^(?:(?:\w+(?:\([\w: ]*\))?|"C") +)*?"#;
    let function = r"(?:fn|func|function|def|defp|fun|sub|proc|macro_rules!)[ *]+(?:\([^)]*\) *)?";
    let container =
        "class|struct|enum|trait|interface|protocol|module|namespace|mod|union|record|object";
    let binding = r"([\w$]+)(?:\[[^\]]*\])* *(?::[^=]*)?";
    let patterns = [
        (
            format!(r"{modifiers}{function}(?:\w+[.:])*([\w$]+[?!]?)"),
            Kind::Function,
        ),
        (
            r#"^(?:it|test)(?:\.\w+)*\(("[^"]*"|'[^']*'|`[^`]*`)"#.to_string(),
            Kind::Function,
        ),
        (
            r"^(?:[\w$<>\[\],?*&:]+ +)*[*&]*(?:\w+::)*([\w$~]+) *(?:<[^()]*>)?\(".to_string(),
            Kind::BareFunction,
        ),
        (
            format!(r"{modifiers}{binding}= *(?:async *)?(?:function|\(.*=>|\($|\w+ *=>)"),
            Kind::Function,
        ),
        (
            format!(r"{modifiers}(?:{container}) +(?:class +)?(\w+)(?: *$| *[{{<(:;]| +[a-z]+ )"),
            Kind::Container,
        ),
        (format!(r"{modifiers}type +(\w+)"), Kind::Container),
        (
            format!(r"{modifiers}(?:impl(?:<.*?>)? +(?:.* for +)?|extension +)(?:\w+::)*(\w+)"),
            Kind::Extension,
        ),
        (
            format!(r"^(?:[\w:<>()*&]+ +)*?\**{binding}=(?:[^=>]|$)"),
            Kind::Value,
        ),
    ];
    patterns.map(|(it, kind)| (ascii_regex(&it), kind)).into()
});

/// Without Unicode classes, a pattern compiles many times faster.
pub(super) fn ascii_regex(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).build();
    regex.expect("the pattern is valid")
}

pub(crate) fn defined_by<'a>(block: &[MaskedStr<'a>]) -> Option<(MaskedStr<'a>, Kind)> {
    let line = block[0];
    let header = line.slice(line.len() - line.trim_start().len()..);
    let start = text::prefix(&header, LINE_BYTES);
    let first_word = start.split([' ', '(']).next().unwrap_or_default();
    if STATEMENTS.split(' ').any(|word| word == first_word) {
        return None;
    }
    for (pattern, kind) in PATTERNS.iter() {
        let Some(name) = pattern.captures(start.as_bytes()).and_then(|it| it.get(1)) else {
            continue;
        };
        // The parentheses of `pub(crate)` hold no parameters.
        let is_modifier = name.as_bytes() == b"pub";
        if *kind == Kind::BareFunction && (is_modifier || !has_body_after_parameters(block)) {
            continue;
        }
        return Some((header.slice(name.range()), *kind));
    }
    None
}

/// The name after `#define`.
pub(crate) fn macro_defined_by(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let rest = directive.strip_prefix("define")?.trim_start();
    rest.split([' ', '\t', '(']).next()
}

/// Tells a definition from a call or a declaration: a brace follows its closing parenthesis.
fn has_body_after_parameters(block: &[MaskedStr]) -> bool {
    let lines: Vec<&str> = block
        .iter()
        .take(SIGNATURE_LINES)
        .map(|line| text::prefix(line, LINE_BYTES))
        .collect();
    let signature = lines.join(" ");
    let mut depth = 0;
    for (at, character) in signature.char_indices() {
        match character {
            '(' => depth += 1,
            ')' if depth == 1 => {
                let rest = signature[at + 1..].trim_start();
                let end = rest.find(['{', ';']).map(|end| &rest[end..]);
                return !rest.starts_with(['=', '.', ',', '|'])
                    && end.is_some_and(|end| end.starts_with('{'));
            }
            ')' => depth -= 1,
            _ => {}
        }
    }
    false
}
