//! Syntax colour. Nothing here is loaded until a page asks for it, which is after its first paint.

use std::sync::LazyLock;

use two_face::re_exports::syntect::easy::ScopeRegionIterator;
use two_face::re_exports::syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet,
};

/// Grammars can take seconds over one minified line.
const LONGEST_LINE: usize = 2000;

/// The stylesheet's class for each scope. The innermost scope that is listed decides, by its first match.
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

/// Each rule is its scopes, from the outermost, and its class.
static RULES: LazyLock<Vec<(Vec<Scope>, &str)>> = LazyLock::new(|| {
    let scopes = |selector: &str| {
        selector
            .split(' ')
            .filter_map(|name| Scope::new(name).ok())
            .collect()
    };
    CLASSES
        .iter()
        .map(|&(selector, class)| (scopes(selector), class))
        .collect()
});

/// A line in pieces: each one's length in UTF-16 units, and its class.
pub type Runs = Vec<(usize, &'static str)>;

/// The runs of each line in turn; nothing for a language that is not known.
pub fn lines<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Runs> {
    let mut lines = lines.peekable();
    let mut parser = lines
        .peek()
        .and_then(|first| syntax(path, first))
        .map(ParseState::new);
    let mut stack = ScopeStack::new();
    lines.map_while(move |line| runs(parser.as_mut()?, &mut stack, line))
}

fn syntax(path: &str, first_line: &str) -> Option<&'static SyntaxReference> {
    let name = path.rsplit(['/', '\\']).next()?;
    // `Makefile` is known by its whole name, `a.test.ts` by its end, and a script by its first line.
    let mut endings = [name]
        .into_iter()
        .chain(name.match_indices('.').map(|(dot, _)| &name[dot + 1..]));
    endings
        .find_map(|ending| SYNTAXES.find_syntax_by_extension(ending))
        .or_else(|| {
            SYNTAXES.find_syntax_by_first_line(crate::base::text::prefix(first_line, LONGEST_LINE))
        })
}

fn runs(parser: &mut ParseState, stack: &mut ScopeStack, line: &str) -> Option<Runs> {
    let mut runs = Runs::new();
    if line.len() > LONGEST_LINE {
        return Some(runs);
    }
    let line = format!("{line}\n");
    let operations = parser.parse_line(&line, &SYNTAXES).ok()?;
    for (text, operation) in ScopeRegionIterator::new(&operations, &line) {
        stack.apply(operation).ok()?;
        let length = text.trim_end_matches('\n').encode_utf16().count();
        if length > 0 {
            let class = class(stack.as_slice());
            match runs.last_mut() {
                Some(last) if last.1 == class => last.0 += length,
                _ => runs.push((length, class)),
            }
        }
    }
    Some(runs)
}

fn class(stack: &[Scope]) -> &'static str {
    let ends_with = |scopes: &[Scope], rule: &[Scope]| {
        rule.len() <= scopes.len()
            && rule
                .iter()
                .rev()
                .zip(scopes.iter().rev())
                .all(|(a, b)| a.is_prefix_of(*b))
    };
    let matching = |depth: usize| {
        RULES
            .iter()
            .find(|(rule, _)| ends_with(&stack[..depth], rule))
    };
    (1..=stack.len())
        .rev()
        .find_map(matching)
        .map_or("", |&(_, class)| class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_languages_are_known_by_file_name() {
        let names = "a.ts a.test.tsx a.mts a.js a.mjs a.cjs a.jsx a.rs a.py a.go a.java a.kt a.swift a.c a.h a.cpp a.cs \
                     a.rb a.php a.sh a.sql a.css a.scss a.html a.vue a.json a.yml a.toml a.md a.tf A.PY \
                     dir.d/Makefile Dockerfile .gitignore CMakeLists.txt";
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
        let coloured: Vec<_> = lines("a.ts", ["/* 😀", "*/ return 'é'"].into_iter()).collect();
        assert_eq!(coloured[0], [(5, "comment")]);
        assert_eq!(
            coloured[1],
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
        assert_eq!(
            lines("notes.unheard-of", ["return 1"].into_iter()).count(),
            0
        );
    }
}
