//! Finds the value that is given to a name, in whatever language.
//!
//! Languages differ in the punctuation between the two, but hardly in the words. So a value
//! belongs to a name if only punctuation and a few linking words stand between them.

use std::ops::Range;

use super::randomness;
use super::scan::{self, is_blank, is_line_end, is_quote, lists, skip_blanks};
use crate::base::text;

/// Types, prefixes of literals, and the words of defaults and comparisons.
const LINKING_WORDS: &str = "value val default string str text char const static final as is by \
    to or else get of new some from equals env android b r u n l";
/// These label the value where a name is itself data, as in `name: DB_PASSWORD`, `value: …`.
const VALUE_LABELS: &str =
    "value default defaultvalue default_value parametervalue param-value string";
/// Longer signs come first.
const SIGNS: [&str; 7] = ["?=", ":=", "=>", ":-", "=", ":", ">"];
const LONGEST_GAP: usize = 80;
const LONGEST_BLOCK: usize = 400;
pub(crate) const SHORTEST_VALUE: usize = 4;
const LONGEST_VALUE: usize = 256;

/// How a value is tied to its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// The name starts its line or its XML element, and the value is all the rest.
    Setting,
    /// `name=value` with no space, as in a command, a connection string or a keyword argument.
    Glued,
    /// A sign stands between them, somewhere within a line.
    Sign,
    /// Only blanks stand between them.
    Space,
    /// The value is an argument after the name, as in `getenv("DB_PASSWORD", "…")`.
    Argument,
}

#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub value: Range<usize>,
    pub link: Link,
    pub is_quoted: bool,
    /// The value is inside a string literal, which may hold more than the value.
    pub is_in_string: bool,
    /// The name is inside the parentheses of a call.
    pub is_argument: bool,
    /// The name is the first word of its line, and the line is no comment.
    pub starts_line: bool,
    pub is_in_backticks: bool,
    pub has_equals_sign: bool,
    /// Nothing but `=` and quotes stands between the name and the value.
    pub is_tight: bool,
}

impl Assignment {
    fn new(text: &str, name: &Range<usize>, value: &str, link: Link, is_quoted: bool) -> Self {
        let value = scan::range_of(text, value);
        let lead = scan::line_before(text, name.start);
        Self {
            is_in_string: open_quote(scan::line_before(text, value.start)).is_some(),
            is_argument: scan::leaves_open(lead, '(', ')'),
            starts_line: starts_setting(lead) && !lead.contains(['#', ';', '-']),
            is_in_backticks: text[..value.start].ends_with('`'),
            is_tight: text[name.end..value.start].trim_matches(['"', '\'']) == "=",
            has_equals_sign: text[name.end..value.start].contains('='),
            value,
            link,
            is_quoted,
        }
    }
}

/// Whether the text between a name and a value holds no word that would part them.
pub(crate) fn only_links(gap: &str) -> bool {
    gap.len() <= LONGEST_GAP && scan::words(gap).all(|word| lists(LINKING_WORDS, word))
}

/// The string literal that follows the name.
pub(crate) fn quoted_value(text: &str, name: &Range<usize>) -> Option<Assignment> {
    let from = after_value_label(text, after_name(text, name.end));
    let open = scan::run_end_within(text, from, LONGEST_GAP, |byte| !is_quote(byte));
    let quote = *text.as_bytes().get(open)?;
    if !is_quote(quote) {
        return None;
    }
    let link = link_of(&text[from..open])?;
    let is_escaped = text[..open].ends_with('\\');
    let enclosing = open_quote(scan::line_before(text, open));
    if enclosing == Some(quote) && !is_escaped {
        return None;
    }
    let close = scan::run_end_within(text, open + 1, LONGEST_VALUE, |byte| {
        byte != quote && !is_line_end(byte)
    });
    if text.as_bytes().get(close) != Some(&quote) {
        return None;
    }
    let is_next_name = text[close + 1..].starts_with(':') || text[close + 1..].starts_with(" =>");
    if is_next_name {
        return None;
    }
    let value = text[open + 1..close].trim_end_matches('\\');
    Some(Assignment::new(text, name, value, link, true))
}

fn link_of(gap: &str) -> Option<Link> {
    let is_index = gap == "[";
    if is_index || !only_links(gap) || gap.contains([';', '}', '+', '$', '/']) {
        return None;
    }
    if let Some((first_line, rest)) = gap.split_once('\n') {
        let goes_on = first_line
            .trim_end()
            .ends_with(['=', ':', '(', '>', '|', '\\']);
        if !goes_on || rest.contains(['\n', '-']) {
            return None;
        }
    }
    if gap.contains([',', '(', '[']) && !gap.contains("[]") {
        return Some(Link::Argument);
    }
    if gap.contains(['=', ':']) {
        return Some(Link::Sign);
    }
    if gap.contains(['|', '?']) {
        return Some(Link::Argument);
    }
    if gap.contains([' ', '\t']) {
        return Some(Link::Space);
    }
    None
}

/// The text without quotes that follows the name.
pub(crate) fn bare_value(text: &str, name: &Range<usize>) -> Option<Assignment> {
    let name_end = after_name(text, name.end);
    let from = after_value_label(text, name_end);
    let sign_start = skip_blanks(text, from);
    let rest = &text[sign_start..];
    let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign));
    let sign = sign.unwrap_or_default();
    let mut start = skip_blanks(text, sign_start + sign.len());
    // Markdown ends a bold label after its colon.
    if sign == ":" && text[start..].starts_with("** ") {
        start += "** ".len();
    }
    if sign == ":" {
        start = after_line_break(text, start);
    }
    let first = *text.as_bytes().get(start)?;
    let is_comparison = matches!(first, b'=' | b':') && start == sign_start + sign.len();
    if start == from || is_quote(first) || is_line_end(first) || is_comparison {
        return None;
    }
    let chunk_end = scan::run_end_within(text, start, SHORTEST_VALUE, |byte| !is_blank(byte));
    if sign.is_empty() && chunk_end < start + SHORTEST_VALUE {
        return None;
    }
    let lead = scan::line_before(text, name.start);
    let is_in_string = from == name.end && open_quote(lead).is_some();
    let is_glued = sign == "=" && start == from + 1;
    let is_own_line = !is_in_string && (from != name_end || starts_setting(lead));
    let value_lead = scan::line_before(text, start);
    let (value, link) = match sign {
        ":" if !is_in_string && scan::leaves_open(value_lead, '{', '}') => {
            (inline_value(text, start, value_lead), Link::Setting)
        }
        ">" => (element_text(text, start)?, Link::Setting),
        "" if is_own_line => (rest_of_line(text, start), Link::Space),
        "" => (inline_value(text, start, lead), Link::Space),
        // In `PASSWORD=word command`, the value ends at the space.
        _ if is_glued && !scan::has_small_letter(&text[name.clone()]) => {
            (inline_value(text, start, lead), Link::Glued)
        }
        _ if is_own_line => (rest_of_line(text, start), Link::Setting),
        _ if is_glued => (inline_value(text, start, lead), Link::Glued),
        _ => (inline_value(text, start, lead), Link::Sign),
    };
    Some(Assignment::new(text, name, value, link, false))
}

/// Skips what closes a name, as in `["password"]` and `password[]`.
fn after_name(text: &str, name_end: usize) -> usize {
    let rest = &text.as_bytes()[name_end..];
    let quote = match rest {
        [b'\\', quote, ..] if is_quote(*quote) => 2,
        [quote, ..] if is_quote(*quote) => 1,
        _ => 0,
    };
    scan::run_end_within(text, name_end + quote, 2, |byte| b"])".contains(&byte))
}

/// If a label such as `value:` or `<string>` follows, this is where its sign stands.
fn after_value_label(text: &str, from: usize) -> usize {
    let mut at = from;
    if text[at..].starts_with("</") {
        at = scan::run_end_within(text, at, LONGEST_GAP, |byte| byte != b'>');
    }
    if let Some(end) = value_label_at(text, at) {
        return end;
    }
    label_in_block(text, from).unwrap_or(from)
}

/// In the block that a name opens, lines such as `type: string` can come before the value.
fn label_in_block(text: &str, name_end: usize) -> Option<usize> {
    let mut lines = text::prefix(&text[name_end..], LONGEST_BLOCK).split('\n');
    if !matches!(lines.next()?.trim(), "" | ":" | "," | "{" | ": {" | "= {") {
        return None;
    }
    let outer = indentation(scan::line_before(text, name_end));
    let mut inner = None;
    for line in lines.filter(|line| !line.trim().is_empty()) {
        let depth = indentation(line);
        let is_field = depth == *inner.get_or_insert(depth);
        if depth <= outer {
            return None;
        }
        // Below a condition in a program, `value = …` is a statement of its own.
        let is_statement = line.trim_start().starts_with("value =");
        if is_field
            && !is_statement
            && let Some(end) = value_label_at(text, scan::range_of(text, line).start)
        {
            return Some(end);
        }
    }
    None
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The end of the label that comes next but for punctuation, if there is one.
fn value_label_at(text: &str, from: usize) -> Option<usize> {
    let start = scan::run_end_within(text, from, LONGEST_GAP, |byte| {
        byte.is_ascii_whitespace() || b":,{<>\"".contains(&byte)
    });
    let end = scan::run_end_within(text, start, LONGEST_GAP, |byte| {
        byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'-')
    });
    if !lists(VALUE_LABELS, &text[start..end]) {
        return None;
    }
    let end = after_name(text, end);
    if !text[skip_blanks(text, end)..].starts_with(['=', ':', '>']) {
        return None;
    }
    Some(end)
}

/// In YAML, a value can stand on the line after its name, with or without a sign such as `>-`.
fn after_line_break(text: &str, from: usize) -> usize {
    let end = scan::run_end_within(text, from, 2, |byte| b">|+-".contains(&byte));
    if !text[end..].starts_with(['\r', '\n']) {
        return from;
    }
    let start = scan::run_end(text, end, |byte| byte.is_ascii_whitespace());
    let line = rest_of_line(text, start);
    let is_indented = text[..start].ends_with(' ');
    if !is_indented || line.ends_with(':') || line.contains(' ') {
        return from;
    }
    start
}

/// Whether only indentation, a list's dash, a comment sign or a keyword stands before a name.
fn starts_setting(lead: &str) -> bool {
    let lead = lead.trim_start_matches([' ', '\t', '-', '#', ';', '\u{feff}']);
    let qualifier = match lead.split_once(' ') {
        Some((keyword, rest)) if lists("export env arg set readonly local", keyword) => rest,
        _ => lead,
    };
    let mut bytes = qualifier.bytes();
    bytes.all(|byte| scan::is_name_byte(byte) || b".[]".contains(&byte))
}

/// The quote of the string literal that is still open at the end of `lead`.
fn open_quote(lead: &str) -> Option<u8> {
    let mut open = None;
    let mut previous = b' ';
    for byte in lead.bytes() {
        if previous != b'\\' && open == Some(byte) {
            open = None;
        } else if previous != b'\\' && open.is_none() && is_quote(byte) {
            open = Some(byte);
        }
        previous = byte;
    }
    open
}

fn element_text(text: &str, start: usize) -> Option<&str> {
    let end = scan::run_end_within(text, start, LONGEST_VALUE, |byte| !is_line_end(byte));
    let (inside, _) = text[start..end].split_once("</")?;
    Some(without_cdata(inside.trim_end()))
}

/// The text of an XML element, without the brackets that can stand around it.
pub(crate) fn without_cdata(inside: &str) -> &str {
    let opened = inside.strip_prefix("<![CDATA[");
    opened
        .and_then(|rest| rest.strip_suffix("]]>"))
        .unwrap_or(inside)
}

/// The rest of the line without a comment. After a first chunk that is random, all is a comment.
fn rest_of_line(text: &str, start: usize) -> &str {
    let end = scan::run_end_within(text, start, LONGEST_VALUE, |byte| !is_line_end(byte));
    let line = &text[start..end];
    let line = line.split_once(" #").map_or(line, |(value, _)| value);
    let line = line.trim_end_matches([' ', '\t', '\\']);
    let Some((first, _)) = line.split_once([' ', '\t']) else {
        return before_next_pair(line);
    };
    if randomness::is_somewhat_random(first) || scan::has_letter_and_digit(first) {
        return before_next_pair(first);
    }
    line
}

/// A value within a line, which ends where its string, its brackets or its chunk does.
pub(crate) fn inline_value<'a>(text: &'a str, start: usize, lead: &str) -> &'a str {
    let quote = open_quote(lead);
    let end = scan::run_end_within(text, start, LONGEST_VALUE, |byte| {
        !is_blank(byte) && !is_line_end(byte) && Some(byte) != quote
    });
    let mut value = before_next_pair(&text[start..end]);
    value = value.strip_suffix("\\n").unwrap_or(value);
    value = value.trim_end_matches([',', ';', '\\']);
    let since_quote = lead.rsplit(['"', '\'']).next().unwrap_or(lead);
    let opened_in = if quote.is_some() { since_quote } else { lead };
    scan::without_closing_brackets(value, opened_in)
}

/// Cuts off the pairs that follow in a connection string or a query, as in `…;Pooling=true`.
fn before_next_pair(value: &str) -> &str {
    for (at, separator) in value.match_indices([';', '&', ',']) {
        let name_end = scan::run_end(value, at + 1, scan::is_name_byte);
        let name = &value[at + 1..name_end];
        let is_assigned = value[name_end..].starts_with('=') && name.len() >= 2;
        let is_plain = !scan::has_both_cases(name) && !scan::has_digit(name);
        // A name in a connection string can have a space in it, as `User Id` has.
        let goes_on = separator == ";" && name_end == value.len();
        if is_assigned && is_plain || (is_assigned || goes_on) && randomness::is_readable(name) {
            return &value[..at];
        }
    }
    value
}
