//! Syntax colour. The grammars are loaded only when a page asks for it, after its first paint.

use std::sync::LazyLock;

use two_face::re_exports::syntect::easy::ScopeRegionIterator;
use two_face::re_exports::syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet,
};

use crate::base::text;

/// Grammars can take seconds over one minified line.
const LONGEST_LINE: usize = 2000;

/// The stylesheet's class for each scope. The innermost scope that is listed decides, by the first
/// entry that matches it.
const CLASSES: &[(&str, &str)] = &[
    ("comment", "comment"),
    ("meta.mapping.key string", "tag"),
    ("string", "string"),
    ("keyword.operator.accessor", ""),
    ("keyword.other.unit", "constant"),
    ("keyword", "keyword"),
    ("storage.type.primitive", "constant"),
    ("storage", "keyword"),
    ("constant", "constant"),
    ("entity.name.tag", "tag"),
    ("entity.name.function", "function"),
    ("entity.name.section", "constant"),
    ("entity.other.attribute-name", "constant"),
    ("entity", "type"),
    ("support.function", "function"),
    ("support.macro", "function"),
    ("support", "constant"),
    ("variable.function", "function"),
    ("variable.annotation", "function"),
    ("variable.language", "constant"),
    ("variable.other.constant", "constant"),
    ("variable.parameter", "type"),
    ("meta.template.expression", ""),
    ("meta.interpolation", ""),
    ("markup.heading", "constant"),
    ("markup.raw.inline", "constant"),
    ("markup.underline.link", "string"),
    ("markup.quote", "tag"),
    ("markup.inserted", "tag"),
    ("markup.deleted", "keyword"),
];

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

static RULES: LazyLock<Vec<ColourRule>> =
    LazyLock::new(|| CLASSES.iter().map(ColourRule::parse).collect());

/// A line in pieces: each one's length in UTF-16 units, and its class.
pub(crate) type Runs = Vec<(usize, &'static str)>;

struct ColourRule {
    /// From the outermost to the innermost.
    scopes: Vec<Scope>,
    class: &'static str,
}

impl ColourRule {
    fn parse(&(selector, class): &(&str, &'static str)) -> Self {
        let names = selector.split(' ');
        let scopes = names.filter_map(|name| Scope::new(name).ok()).collect();
        Self { scopes, class }
    }

    fn matches_end_of(&self, stack: &[Scope]) -> bool {
        let Some(start) = stack.len().checked_sub(self.scopes.len()) else {
            return false;
        };
        let mut pairs = self.scopes.iter().zip(&stack[start..]);
        pairs.all(|(wanted, scope)| wanted.is_prefix_of(*scope))
    }
}

/// Colours one file, from the top. A line's colour depends on the lines above it.
pub(crate) struct Highlighter {
    parser: ParseState,
    stack: ScopeStack,
}

impl Highlighter {
    /// `None` for a language that is not known.
    pub(crate) fn for_file(path: &str, first_line: &str) -> Option<Self> {
        Some(Self {
            parser: ParseState::new(syntax(path, first_line)?),
            stack: ScopeStack::new(),
        })
    }

    /// `None` when the grammar fails, after which the rest of the file stays plain.
    pub(crate) fn next_line(&mut self, line: &str) -> Option<Runs> {
        let mut runs = Runs::new();
        if line.len() > LONGEST_LINE {
            return Some(runs);
        }
        let line = format!("{line}\n");
        let operations = self.parser.parse_line(&line, &SYNTAXES).ok()?;
        for (piece, operation) in ScopeRegionIterator::new(&operations, &line) {
            self.stack.apply(operation).ok()?;
            let length = piece.trim_end_matches('\n').encode_utf16().count();
            if length == 0 {
                continue;
            }
            let class = class_of(self.stack.as_slice());
            match runs.last_mut() {
                Some((last_length, last_class)) if *last_class == class => *last_length += length,
                _ => runs.push((length, class)),
            }
        }
        Some(runs)
    }
}

/// `Makefile` is known by its whole name, `a.test.ts` by its end, and a script by its first line.
fn syntax(path: &str, first_line: &str) -> Option<&'static SyntaxReference> {
    let mut ending = path.rsplit(['/', '\\']).next()?;
    loop {
        if let Some(syntax) = SYNTAXES.find_syntax_by_extension(ending) {
            return Some(syntax);
        }
        match ending.split_once('.') {
            Some((_, rest)) => ending = rest,
            None => break,
        }
    }
    SYNTAXES.find_syntax_by_first_line(text::prefix(first_line, LONGEST_LINE))
}

fn class_of(stack: &[Scope]) -> &'static str {
    for depth in (1..=stack.len()).rev() {
        let scopes = &stack[..depth];
        if let Some(rule) = RULES.iter().find(|rule| rule.matches_end_of(scopes)) {
            return rule.class;
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_languages_are_known_by_file_name() {
        let names = "a.ts a.test.tsx a.mts a.js a.mjs a.cjs a.jsx a.rs a.py a.go a.java a.kt \
            a.swift a.c a.h a.cpp a.cs a.rb a.php a.sh a.sql a.css a.scss a.html a.vue a.json \
            a.yml a.toml a.md a.tf A.PY dir.d/Makefile Dockerfile .gitignore CMakeLists.txt";
        let unknown: Vec<_> = names
            .split_whitespace()
            .filter(|name| syntax(name, "").is_none())
            .collect();
        assert_eq!(unknown, [""; 0]);
        assert_eq!(
            syntax("bin/run", "#!/usr/bin/env python3").unwrap().name,
            "Python"
        );
    }

    #[test]
    fn colour_carries_over_from_line_to_line() {
        let mut highlighter = Highlighter::for_file("a.ts", "").unwrap();
        assert_eq!(highlighter.next_line("/* 😀").unwrap(), [(5, "comment")]);
        assert_eq!(
            highlighter.next_line("*/ return 'é'").unwrap(),
            [
                (2, "comment"),
                (1, ""),
                (6, "keyword"),
                (1, ""),
                (3, "string")
            ]
        );
    }

    #[test]
    fn an_unknown_language_gets_no_colour() {
        assert!(Highlighter::for_file("notes.unheard-of", "return 1").is_none());
    }
}
