//! How each family of languages writes strings and comments.
//!
//! A language that is not listed here is treated as if every space in it had meaning.

pub(crate) struct Syntax {
    /// Spaces around code have no meaning, and the scanner knows every kind of string.
    pub free_spacing: bool,
    /// A language with `//` has `/* */` too.
    pub line_comment: &'static str,
    /// The first one that matches opens the string.
    pub quotes: &'static [Quote],
    pub dialect: Dialect,
}

#[derive(Clone, Copy)]
pub(crate) struct Quote {
    /// It both opens and closes the string.
    pub mark: &'static str,
    /// A backslash takes the meaning from the character after it.
    pub escapes: bool,
    pub spans_lines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Plain,
    /// `r#"…"#`, `'x'`, and block comments that nest
    Rust,
    /// `R"tag(…)tag"`
    C,
    /// `/…/`, `${…}` in a template, and JSX
    JavaScript,
    /// `<<TAG` and other heredocs
    Script,
}

const fn quote(mark: &'static str, escapes: bool, spans_lines: bool) -> Quote {
    Quote {
        mark,
        escapes,
        spans_lines,
    }
}

const DOUBLE: Quote = quote("\"", true, false);
const SINGLE: Quote = quote("'", true, false);
const LONG_DOUBLE: Quote = quote("\"", true, true);
const TRIPLE_DOUBLE: Quote = quote("\"\"\"", true, true);
const TRIPLE_SINGLE: Quote = quote("'''", true, true);
const TEMPLATE: Quote = quote("`", true, true);
const RAW_BACKTICK: Quote = quote("`", false, true);

/// What most languages with braces have in common.
const BRACES: Syntax = Syntax {
    free_spacing: true,
    line_comment: "//",
    quotes: &[TRIPLE_DOUBLE, TRIPLE_SINGLE, DOUBLE, SINGLE],
    dialect: Dialect::Plain,
};

const C: Syntax = Syntax {
    quotes: &[DOUBLE, SINGLE],
    dialect: Dialect::C,
    ..BRACES
};

const GO: Syntax = Syntax {
    quotes: &[RAW_BACKTICK, DOUBLE, SINGLE],
    ..BRACES
};

const RUST: Syntax = Syntax {
    quotes: &[LONG_DOUBLE],
    dialect: Dialect::Rust,
    ..BRACES
};

const JAVASCRIPT: Syntax = Syntax {
    quotes: &[TEMPLATE, DOUBLE, SINGLE],
    dialect: Dialect::JavaScript,
    ..BRACES
};

/// This and those below know enough to find where a definition ends, but not every kind of string.
const OTHER_BRACES: Syntax = Syntax {
    free_spacing: false,
    ..BRACES
};

const PYTHON: Syntax = Syntax {
    line_comment: "#",
    ..OTHER_BRACES
};

const SCRIPT: Syntax = Syntax {
    dialect: Dialect::Script,
    ..PYTHON
};

/// A name that files of one language share: the same for `a.c` and `b.h`, or `a.ts` and `b.tsx`.
pub(crate) fn language_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.rsplit('.').next().unwrap_or(name) {
        "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => "c",
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => "js",
        "sh" | "bash" | "zsh" | "ksh" => "sh",
        "Makefile" | "makefile" | "GNUmakefile" | "mk" | "am" => "make",
        other => other,
    }
}

pub(crate) fn syntax_of(path: &str) -> Option<&'static Syntax> {
    Some(match language_of(path) {
        "c" => &C,
        "css" | "scss" | "java" | "json" | "jsonc" | "proto" => &BRACES,
        "go" => &GO,
        "js" => &JAVASCRIPT,
        "rs" => &RUST,
        "cs" | "dart" | "kt" | "kts" | "swift" => &OTHER_BRACES,
        "py" | "pyi" => &PYTHON,
        "hcl" | "php" | "rb" | "sh" | "tf" => &SCRIPT,
        _ => return None,
    })
}

/// Whether a CR at the end of a line can change what the file does, as in a script.
pub(crate) fn line_ends_matter(path: &str, text: &str) -> bool {
    text.starts_with("#!") || matches!(language_of(path), "sh" | "make" | "bat" | "cmd")
}
