//! How each family of languages writes strings and comments.
//!
//! A language that is not listed here is treated as if every space in it had meaning.

pub(crate) struct Syntax {
    /// Indentation outside strings has no meaning.
    pub free_indentation: bool,
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    /// The first one that matches opens the string.
    pub quotes: &'static [Quote],
    /// Tokens that look like the start of a string or comment, but are none.
    pub plain_tokens: &'static [&'static str],
    pub extras: &'static [Extra],
    /// Constructs that the scanner cannot follow. It gives up on a file that holds one.
    pub unsupported: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) struct Quote {
    pub open: &'static str,
    pub close: &'static str,
    pub escape: Escape,
    pub spans_lines: bool,
    /// What starts code inside the string. It ends in the bracket that must be matched.
    pub interpolation: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escape {
    None,
    Backslash,
    /// The closing quote is written twice.
    Doubled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    /// `r#"…"#`
    RustRawStrings,
    /// `R"tag(…)tag"`
    CppRawStrings,
    /// `/…/`
    RegexLiterals,
    /// `<<TAG`, `<<-TAG`, `<<~TAG` and `<<<TAG`
    Heredocs,
    /// A comment starts only at the start of a word, and a heredoc's tag may follow a space.
    ShellWords,
    /// Only the space between two tags has no meaning.
    Tags,
}

impl Quote {
    pub(crate) const fn long(open: &'static str, close: &'static str, escape: Escape) -> Self {
        Self {
            open,
            close,
            escape,
            spans_lines: true,
            interpolation: None,
        }
    }

    const fn short(mark: &'static str) -> Self {
        Self {
            spans_lines: false,
            ..Self::long(mark, mark, Escape::Backslash)
        }
    }

    const fn interpolating(mark: &'static str, start: &'static str) -> Self {
        Self {
            interpolation: Some(start),
            ..Self::long(mark, mark, Escape::Backslash)
        }
    }
}

const DOUBLE: Quote = Quote::short("\"");
const SINGLE: Quote = Quote::short("'");
const LONG_DOUBLE: Quote = Quote::long("\"", "\"", Escape::Backslash);
const LONG_SINGLE: Quote = Quote::long("'", "'", Escape::Backslash);
const TRIPLE_DOUBLE: Quote = Quote::long("\"\"\"", "\"\"\"", Escape::Backslash);
const TRIPLE_SINGLE: Quote = Quote::long("'''", "'''", Escape::Backslash);
const RAW_TRIPLE_DOUBLE: Quote = Quote::long("\"\"\"", "\"\"\"", Escape::None);
const RAW_BACKTICK: Quote = Quote::long("`", "`", Escape::None);

/// What most languages with braces have in common.
const BRACES: Syntax = Syntax {
    free_indentation: true,
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    quotes: &[TRIPLE_DOUBLE, TRIPLE_SINGLE, DOUBLE, SINGLE],
    plain_tokens: &[],
    extras: &[],
    unsupported: &[],
};

const C: Syntax = Syntax {
    quotes: &[DOUBLE, SINGLE],
    extras: &[Extra::CppRawStrings],
    ..BRACES
};

const C_SHARP: Syntax = Syntax {
    quotes: &[
        Quote::long("@\"", "\"", Escape::Doubled),
        Quote::long("@$\"", "\"", Escape::Doubled),
        RAW_TRIPLE_DOUBLE,
        DOUBLE,
        SINGLE,
    ],
    unsupported: &["\"\"\"\""],
    ..BRACES
};

const KOTLIN: Syntax = Syntax {
    quotes: &[RAW_TRIPLE_DOUBLE, DOUBLE, SINGLE],
    ..BRACES
};

const GO: Syntax = Syntax {
    quotes: &[RAW_BACKTICK, DOUBLE, SINGLE],
    ..BRACES
};

const RUST: Syntax = Syntax {
    quotes: &[LONG_DOUBLE],
    plain_tokens: &["'\"'"],
    extras: &[Extra::RustRawStrings],
    ..BRACES
};

const JAVASCRIPT: Syntax = Syntax {
    quotes: &[
        Quote::interpolating("`", "${"),
        // An attribute in JSX may span lines.
        Quote::long("=\"", "\"", Escape::Backslash),
        DOUBLE,
        SINGLE,
    ],
    extras: &[Extra::RegexLiterals],
    ..BRACES
};

const PHP: Syntax = Syntax {
    line_comments: &["//", "#"],
    quotes: &[LONG_DOUBLE, LONG_SINGLE, RAW_BACKTICK],
    plain_tokens: &["#["],
    extras: &[Extra::Heredocs],
    unsupported: &["?>", "__halt_compiler"],
    ..BRACES
};

const TERRAFORM: Syntax = Syntax {
    line_comments: &["//", "#"],
    quotes: &[Quote::interpolating("\"", "${")],
    extras: &[Extra::Heredocs],
    ..BRACES
};

/// What the languages whose comments start with `#` have in common.
const HASH_COMMENTS: Syntax = Syntax {
    line_comments: &["#"],
    block_comment: None,
    ..BRACES
};

const PYTHON: Syntax = Syntax {
    free_indentation: false,
    ..HASH_COMMENTS
};

const RUBY: Syntax = Syntax {
    quotes: &[Quote::interpolating("\"", "#{"), LONG_SINGLE, RAW_BACKTICK],
    extras: &[Extra::Heredocs, Extra::RegexLiterals],
    unsupported: &[
        "%q", "%Q", "%r", "%x", "%(", "%{", "%[", "%|", "%<", "%!", "=begin", "__END__",
    ],
    ..HASH_COMMENTS
};

const SHELL: Syntax = Syntax {
    quotes: &[
        Quote::interpolating("\"", "$("),
        Quote::long("$'", "'", Escape::Backslash),
        Quote::long("'", "'", Escape::None),
        RAW_BACKTICK,
    ],
    plain_tokens: &["<<<"],
    extras: &[Extra::Heredocs, Extra::ShellWords],
    ..HASH_COMMENTS
};

const LUA: Syntax = Syntax {
    line_comments: &["--"],
    block_comment: Some(("--[[", "]]")),
    quotes: &[Quote::long("[[", "]]", Escape::None), DOUBLE, SINGLE],
    unsupported: &["[=", "\\z"],
    ..BRACES
};

const SQL: Syntax = Syntax {
    line_comments: &["--"],
    quotes: &[
        Quote::long("'", "'", Escape::None),
        Quote::long("\"", "\"", Escape::None),
    ],
    unsupported: &["$", "\\'", "stdin", "STDIN"],
    ..BRACES
};

const MARKUP: Syntax = Syntax {
    extras: &[Extra::Tags],
    unsupported: &[
        "<pre",
        "<PRE",
        "<textarea",
        "white-space",
        "whitespace-",
        "xml:space",
        "CDATA",
        "`",
    ],
    ..BRACES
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
        "cs" => &C_SHARP,
        "css" | "scss" | "less" | "dart" | "java" | "json" | "jsonc" | "proto" | "swift" => &BRACES,
        "go" => &GO,
        "html" | "htm" | "xml" | "svg" | "csproj" | "vue" | "svelte" => &MARKUP,
        "js" => &JAVASCRIPT,
        "kt" | "kts" => &KOTLIN,
        "lua" => &LUA,
        "php" => &PHP,
        "py" | "pyi" => &PYTHON,
        "rb" => &RUBY,
        "rs" => &RUST,
        "sh" => &SHELL,
        "sql" => &SQL,
        "tf" | "hcl" => &TERRAFORM,
        "toml" => &HASH_COMMENTS,
        _ => return None,
    })
}

/// Whether a CR at the end of a line can change what the file does, as in a script.
pub(crate) fn line_ends_matter(path: &str, text: &str) -> bool {
    text.starts_with("#!") || matches!(language_of(path), "sh" | "make" | "bat" | "cmd")
}
