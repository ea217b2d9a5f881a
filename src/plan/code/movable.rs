//! Finds the definitions whose place among the others has no meaning.
//!
//! A file is cut into its top-level statements. Each takes along whatever stands between it and the
//! one before, such as comments and attributes. A statement is movable only if all of its code
//! outside brackets matches its language's pattern below. Nothing is movable in another language.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::ascii_regex;
use super::regions::{Layout, Region};

/// Under more lines of conditions, or longer ones, nothing is movable. It keeps the work linear.
const CONDITION_LINES: usize = 20;
const CONDITION_BYTES: usize = 500;

/// Each pattern captures the name. C++ has none, since its overloads depend on their order.
static C: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r"^(?:\w+[ *]+)+(\w+) ?\(\) ?\{\}$"));
static GO: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r"^(?:func (?:\(\) )?|type )(\w+)[^;]*$"));
static RUST: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(r#"^(?:#\[\] |[a-z"]+(?:\(\))? )*(?:fn|struct|enum|trait) (\w+)[^{;]*(?:\{\}|;)$"#)
});
static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(r"^(?:export )?(?:async )?function[ *]+([\w$]+)[^{;]*[^{;:|& ] ?\{\}$")
});
/// A line that governs its whole file.
static FILE_CONDITION: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r#"^(?://go:build|// \+build|package |#!\[|["']use )"#));
/// The name that a line of top-level code declares, or seems to.
static DECLARED: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r#"^(?:pub\(\))?.*?([\w$]+) *(?:[=({\[<:;"]|extends )"#));
/// The key is random, so that nobody can write two texts that have the same fingerprint.
static FINGERPRINTS: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// Words that mean something else in each file.
const RELATIVE_WORDS: [&str; 5] = ["super", "import", "require", "__dirname", "__FILE__"];

pub(crate) struct Movable {
    /// The indexes of its lines, and of the one that has its name.
    pub lines: Range<usize>,
    pub heading: usize,
    /// The indexes of the lines that govern it, such as a build tag or an `#if`.
    pub conditions: Vec<usize>,
    /// Fingerprints of its text, of the macros above it, and of what its file declares or imports
    /// under the names that it uses.
    pub text: u64,
    pub macros: u64,
    pub names: u64,
}

/// What is in force at some line of a file.
struct Scope<'a> {
    language: &'a str,
    lines: &'a [&'a [u8]],
    layout: &'a Layout,
    /// The lines that govern the file, then those of each `#if` that is open.
    conditions: Vec<usize>,
    /// Where in `conditions` each open `#if` starts.
    open_ifs: Vec<usize>,
    macros: u64,
    /// For each name, how many statements declare it, and their fingerprint.
    names: HashMap<&'a [u8], (usize, u64)>,
}

/// The movable definitions whose lines `wanted` accepts, in order.
pub(crate) fn movable(
    path: &str,
    lines: &[&[u8]],
    layout: &Layout,
    wanted: impl Fn(&Range<usize>) -> bool,
) -> Vec<Movable> {
    let (language, pattern) = match path.rsplit('.').next() {
        Some("c") => ("c", &C),
        Some("go") => ("go", &GO),
        Some("rs") => ("rs", &RUST),
        Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts") => ("js", &JAVASCRIPT),
        _ => return Vec::new(),
    };
    let in_this_file = (1, FINGERPRINTS.hash_one(path));
    let mut scope = Scope {
        language,
        lines,
        layout,
        conditions: Vec::new(),
        open_ifs: Vec::new(),
        macros: 0,
        names: RELATIVE_WORDS
            .map(|it| (it.as_bytes(), in_this_file))
            .into(),
    };
    let mut found = Vec::new();
    for (range, code) in statements(language, layout, lines) {
        let before = (scope.macros, scope.conditions.last().copied());
        let text = FINGERPRINTS.hash_one(&lines[range.clone()]);
        scope.read_directives(range.clone());
        scope.read_names(range.clone(), &code, text);
        let governs_others = before != (scope.macros, scope.conditions.last().copied());
        let mut sizes = scope.conditions.iter().map(|&index| lines[index].len());
        let is_too_long = sizes.len() > CONDITION_LINES || sizes.any(|it| it > CONDITION_BYTES);
        if governs_others || is_too_long || !wanted(&range) {
            continue;
        }
        let Some(name) = pattern.captures(&code).map(|it| it[1].to_vec()) else {
            continue;
        };
        let has_name = |&index: &usize| words(layout.outer_code(index)).any(|word| word == name);
        let definition = Movable {
            heading: range.clone().find(has_name).unwrap_or(range.start),
            lines: range,
            conditions: scope.conditions.clone(),
            text,
            macros: scope.macros,
            names: 0,
        };
        found.push((name, definition));
    }
    let mut movable = Vec::new();
    for (name, mut definition) in found {
        // Go runs each `init` in turn, and in JavaScript the last definition of a name wins.
        let is_repeated = scope.names.get(&name[..]).is_some_and(|it| it.0 > 1);
        if (language == "go" && name == b"init") || (language == "js" && is_repeated) {
            continue;
        }
        definition.names = scope.meaning_of_names(&lines[definition.lines.clone()]);
        movable.push(definition);
    }
    movable
}

/// The lines of each top-level statement, and its code outside brackets with single spaces.
fn statements(language: &str, layout: &Layout, lines: &[&[u8]]) -> Vec<(Range<usize>, Vec<u8>)> {
    let mut statements = Vec::new();
    let (mut start, mut code) = (0, Vec::new());
    for (index, line) in lines.iter().enumerate() {
        if start == index && line.trim_ascii().is_empty() {
            start += 1;
        }
        let tokens = layout.outer_code(index).split(u8::is_ascii_whitespace);
        for (at, token) in tokens.filter(|it| !it.is_empty()).enumerate() {
            let closes_bracket = at == 0 && b")]}".contains(&token[0]);
            if !code.is_empty() && !closes_bracket {
                code.push(b' ');
            }
            code.extend(token);
        }
        if layout.ends_at_top_level(index) && is_complete(language, &code) {
            statements.push((start..index + 1, std::mem::take(&mut code)));
            start = index + 1;
        }
    }
    statements
}

fn is_complete(language: &str, code: &[u8]) -> bool {
    match (language, code) {
        (_, [.., b'}' | b';']) | ("c", [b'#', ..]) | ("rs", b"#![]") => true,
        ("go", [.., last]) => last.is_ascii_alphanumeric() || b")]\"".contains(last),
        _ => false,
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let words = line.split(move |byte| !is_in_word(byte));
    words.filter(|word| !word.is_empty())
}

impl Scope<'_> {
    fn read_directives(&mut self, statement: Range<usize>) {
        let mut directive: &[u8] = b"";
        for index in statement {
            let (line, region) = (self.lines[index].trim_ascii(), self.layout.region(index));
            // A backslash joins a line to the directive above it.
            let is_joined = region == Some(Region::Text);
            if self.language == "c" && region == Some(Region::Code) && line.starts_with(b"#") {
                directive = words(line).next().unwrap_or_default();
            } else if !is_joined {
                directive = b"";
            }
            match directive {
                [b'i', b'f', ..] if !is_joined => {
                    self.open_ifs.push(self.conditions.len());
                    self.conditions.push(index);
                }
                [b'i', b'f', ..] | [b'e', b'l', ..] => self.conditions.push(index),
                b"endif" => self.conditions.truncate(self.open_ifs.pop().unwrap_or(0)),
                [_, ..] => self.macros = FINGERPRINTS.hash_one((self.macros, line)),
                [] if index > 0 && !self.layout.ends_at_top_level(index - 1) => {}
                [] if FILE_CONDITION.is_match(line) => self.conditions.push(index),
                [] => {}
            }
        }
    }

    /// Every word of an import counts as declared by it. Go's other names belong to the package.
    fn read_names(&mut self, statement: Range<usize>, code: &[u8], text: u64) {
        let (lines, layout) = (self.lines, self.layout);
        let is_import = words(code).any(|word| matches!(word, b"import" | b"use" | b"require"));
        for index in statement {
            let line = lines[index].trim_ascii();
            let entry = line.strip_prefix(b"import ").unwrap_or(line);
            let declared = DECLARED.captures(layout.outer_code(index));
            let (names, meaning) = match (self.language, is_import, declared) {
                ("go", true, _) => (entry, FINGERPRINTS.hash_one(entry)),
                (_, true, _) => (line, text),
                ("go", ..) | (.., None) => (&b""[..], text),
                (.., Some(name)) => (name.extract::<1>().1[0], text),
            };
            for name in words(names) {
                let (count, sum) = self.names.entry(name).or_default();
                (*count, *sum) = (*count + 1, sum.wrapping_add(meaning));
            }
            // Rust's macros are in force from where they stand, and `use a::*` brings in any name.
            let has_macros = layout.outer_code(index).contains(&b'!')
                || words(line).any(|it| it == b"macro_use");
            if self.language == "rs" && (has_macros || (is_import && line.contains(&b'*'))) {
                self.macros = FINGERPRINTS.hash_one((self.macros, text));
            }
        }
    }

    fn meaning_of_names(&self, lines: &[&[u8]]) -> u64 {
        let used: HashSet<&[u8]> = lines.iter().flat_map(|line| words(line)).collect();
        let declared = used.into_iter().filter_map(|word| self.names.get(word));
        declared.fold(0, |sum, (_, meaning)| sum.wrapping_add(*meaning))
    }
}
