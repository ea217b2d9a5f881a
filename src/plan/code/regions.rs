//! Finds the lines that start inside a string or a comment, where spaces can have meaning, and
//! the code that is outside all brackets.

use super::syntax::{Dialect, Quote, Syntax, syntax_of};

/// A regular expression or a raw string's tag is looked for no further ahead than this.
const LOOK_AHEAD: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Region {
    Code,
    Comment,
    /// A string or a heredoc, or a line that a backslash joins to the one above.
    Text,
}

/// What is known about the lines of one file.
#[derive(Default)]
pub(crate) struct Layout {
    /// The region at the start of each line, and at the end of the file. It is empty if the
    /// language is unknown or the scanner lost its way.
    regions: Vec<Region>,
    /// All strings are known and all brackets pair up, so spaces around code have no meaning.
    is_sure: bool,
    is_c: bool,
    outer: Vec<Outer>,
}

/// A line without its comments and what is between brackets. A string is a single `"`.
#[derive(Default)]
struct Outer {
    code: Vec<u8>,
    ends_at_top_level: bool,
}

/// What counts in a line whose spacing is free.
#[derive(PartialEq, Eq)]
pub(crate) struct Essence<'a> {
    regions: [Region; 2],
    /// Many directives are obeyed only in the first column.
    may_be_directive: bool,
    text: &'a [u8],
}

impl Layout {
    /// `lines` are without their LF.
    pub(crate) fn new(path: &str, lines: &[&[u8]]) -> Self {
        syntax_of(path).map_or_else(Self::default, |it| Scanner::new(it).layout(lines))
    }

    /// The region in which the line at `index` starts, if that is known.
    pub(crate) fn region(&self, index: usize) -> Option<Region> {
        self.regions.get(index).copied()
    }

    /// The line at `index` without the spaces at its ends that are sure to have no meaning, unless
    /// they may all have one. Except in C, a block comment may hold code, or a sample of it.
    pub(crate) fn essence<'a>(&self, index: usize, line: &'a [u8]) -> Option<Essence<'a>> {
        let regions = [self.region(index)?, self.region(index + 1)?];
        let is_space = |byte: &&u8| b" \t".contains(byte);
        let mut text = &line[line.iter().take_while(is_space).count()..];
        let is_code = match regions[0] {
            Region::Code => !["#", "//", "/*"].iter().any(|it| starts(text, it)),
            Region::Comment if self.is_c || starts(text, "*") => false,
            _ => return None,
        };
        let may_be_directive = !is_code && text.len() == line.len();
        // A space after a backslash keeps it from joining two lines.
        if is_code && regions[1] == Region::Code && !text.trim_ascii_end().ends_with(b"\\") {
            text = &text[..text.len() - text.iter().rev().take_while(is_space).count()];
        }
        self.is_sure.then_some(Essence {
            regions,
            may_be_directive,
            text,
        })
    }

    pub(super) fn outer_code(&self, index: usize) -> &[u8] {
        self.outer.get(index).map_or(&[], |outer| &outer.code)
    }

    pub(super) fn ends_at_top_level(&self, index: usize) -> bool {
        self.is_sure && self.outer[index].ends_at_top_level
    }
}

/// Something that has been opened and not yet closed.
enum Open {
    Comment,
    String(Quote),
    /// It holds the text that closes it.
    RawString(Vec<u8>),
    /// Code inside a template, or a brace in that code.
    Interpolation,
}

struct Scanner {
    syntax: &'static Syntax,
    /// The innermost comes last.
    open: Vec<Open>,
    /// The tag of the heredoc whose text is running, or will start on the next line.
    heredoc: Option<Vec<u8>>,
    /// How many brackets are open. It is `None` once that cannot be known: after a bracket that
    /// closes nothing, or after JSX, whose text is not told from code.
    depth: Option<usize>,
}

impl Scanner {
    fn new(syntax: &'static Syntax) -> Self {
        Self {
            syntax,
            open: Vec::new(),
            heredoc: None,
            depth: Some(0),
        }
    }

    fn layout(mut self, lines: &[&[u8]]) -> Layout {
        let (mut regions, mut outer_lines) = (vec![Region::Code], Vec::new());
        for line in lines {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let mut outer = Outer::default();
            match &self.heredoc {
                Some(tag) if first_word(line.trim_ascii_start()) == tag => self.heredoc = None,
                Some(_) => {}
                None => self.scan_line(line, &mut outer.code),
            }
            let region = self.region_after(line);
            outer.ends_at_top_level = region == Region::Code && self.depth == Some(0);
            regions.push(region);
            outer_lines.push(outer);
        }
        if !self.open.is_empty() || self.heredoc.is_some() {
            return Layout::default();
        }
        Layout {
            regions,
            is_sure: self.syntax.free_spacing && self.depth == Some(0),
            is_c: self.is(Dialect::C),
            outer: outer_lines,
        }
    }

    fn region_after(&self, line: &[u8]) -> Region {
        if self.heredoc.is_some() || line.ends_with(b"\\") {
            return Region::Text;
        }
        match self.open[..] {
            [] => Region::Code,
            // Rust runs the Markdown in its comments as tests.
            [Open::Comment] if !self.is(Dialect::Rust) => Region::Comment,
            _ => Region::Text,
        }
    }

    fn scan_line(&mut self, line: &[u8], outer: &mut Vec<u8>) {
        let mut at = 0;
        while at < line.len() {
            let (before, rest) = line.split_at(at);
            let was_in_code = self.open.is_empty();
            let length = self.step(before, rest);
            if was_in_code {
                outer.extend(self.outer_byte(rest, length));
            }
            at += length;
        }
        if let Some(Open::String(quote)) = self.open.last()
            && !quote.spans_lines
            && !line.ends_with(b"\\")
        {
            self.open.pop();
        }
    }

    /// What stands for the token of code that was just read, if it is outside all brackets.
    fn outer_byte(&mut self, rest: &[u8], length: usize) -> Option<u8> {
        let byte = match self.open.last() {
            Some(Open::Comment) => b' ',
            None if length == 1 => rest[0],
            None if starts(rest, self.syntax.line_comment) => b' ',
            _ => b'"',
        };
        let (depth, is_script) = (self.depth, self.is(Dialect::JavaScript));
        match (byte, rest.get(1)) {
            (b'(' | b'[' | b'{', _) => self.depth = depth.map(|it| it + 1),
            (b')' | b']' | b'}', _) => self.depth = depth.and_then(|it| it.checked_sub(1)),
            (b'<', Some(b'/')) | (b'/', Some(b'>')) if is_script => self.depth = None,
            _ => {}
        }
        (depth == Some(0) || self.depth == Some(0)).then_some(byte)
    }

    fn is(&self, dialect: Dialect) -> bool {
        self.syntax.dialect == dialect
    }

    /// Reads the token at the start of `rest`, and returns its length.
    fn step(&mut self, before: &[u8], rest: &[u8]) -> usize {
        let byte = rest[0];
        let may_open_raw_string = matches!(byte, b'r' | b'R');
        if !byte.is_ascii_punctuation() && !may_open_raw_string {
            return 1;
        }
        let close = match self.open.last() {
            None | Some(Open::Interpolation) => return self.step_in_code(before, rest),
            Some(Open::String(quote)) => return self.step_in_string(*quote, rest),
            Some(Open::Comment) if self.is(Dialect::Rust) && starts(rest, "/*") => {
                self.open.push(Open::Comment);
                return 2;
            }
            Some(Open::Comment) => &b"*/"[..],
            Some(Open::RawString(close)) => close,
        };
        if !rest.starts_with(close) {
            return 1;
        }
        let length = close.len();
        self.open.pop();
        length
    }

    fn step_in_string(&mut self, quote: Quote, rest: &[u8]) -> usize {
        if quote.escapes && rest[0] == b'\\' {
            return 2;
        }
        if starts(rest, quote.mark) {
            self.open.pop();
            return quote.mark.len();
        }
        if quote.mark == "`" && self.is(Dialect::JavaScript) && starts(rest, "${") {
            self.open.push(Open::Interpolation);
            return 2;
        }
        1
    }

    fn step_in_code(&mut self, before: &[u8], rest: &[u8]) -> usize {
        if self.syntax.line_comment == "//" && starts(rest, "/*") {
            self.open.push(Open::Comment);
            return 2;
        }
        if starts(rest, self.syntax.line_comment) {
            return rest.len();
        }
        if let Some(length) = self.step_in_dialect(before, rest) {
            return length;
        }
        if let Some(quote) = self.syntax.quotes.iter().find(|quote| opens(quote, rest)) {
            self.open.push(Open::String(*quote));
            return quote.mark.len();
        }
        match (self.open.last(), rest[0]) {
            (_, b'\\') => return 2,
            (Some(Open::Interpolation), b'{') => self.open.push(Open::Interpolation),
            (Some(Open::Interpolation), b'}') => drop(self.open.pop()),
            _ => {}
        }
        1
    }

    fn step_in_dialect(&mut self, before: &[u8], rest: &[u8]) -> Option<usize> {
        let rest = &rest[..rest.len().min(LOOK_AHEAD)];
        let (length, close) = match rest[0] {
            b'r' if self.is(Dialect::Rust) => rust_raw_string(rest)?,
            b'\'' if self.is(Dialect::Rust) => return rust_character(rest),
            b'R' if self.is(Dialect::C) => cpp_raw_string(rest)?,
            b'/' if self.is(Dialect::JavaScript) => return regex_literal(before, rest),
            b'<' if self.is(Dialect::Script) => {
                self.heredoc = Some(heredoc_tag(rest)?.to_vec());
                return Some(rest.len());
            }
            _ => return None,
        };
        self.open.push(Open::RawString(close));
        Some(length)
    }
}

fn starts(bytes: &[u8], token: &str) -> bool {
    bytes.starts_with(token.as_bytes())
}

/// A quote that cannot span lines opens nothing unless it is closed, as in the word "don't".
fn opens(quote: &Quote, rest: &[u8]) -> bool {
    let Some(after) = rest.strip_prefix(quote.mark.as_bytes()) else {
        return false;
    };
    quote.spans_lines || after.contains(&rest[0]) || after.ends_with(b"\\")
}

/// The length of the opening, and the text that closes the string.
fn rust_raw_string(rest: &[u8]) -> Option<(usize, Vec<u8>)> {
    let hashes = rest[1..].iter().take_while(|&&byte| byte == b'#').count();
    if rest.get(1 + hashes) != Some(&b'"') {
        return None;
    }
    Some((hashes + 2, [b"\"", &rest[1..=hashes]].concat()))
}

/// The length of `'x'`. A lifetime has no closing quote.
fn rust_character(rest: &[u8]) -> Option<usize> {
    let length = if rest.get(1)? == &b'\\' { 4 } else { 3 };
    (rest.get(length - 1)? == &b'\'').then_some(length)
}

fn cpp_raw_string(rest: &[u8]) -> Option<(usize, Vec<u8>)> {
    let after = rest.strip_prefix(b"R\"")?;
    let tag_length = after.iter().position(|byte| b"( \\".contains(byte))?;
    if after[tag_length] != b'(' {
        return None;
    }
    Some((tag_length + 3, [b")", &after[..tag_length], b"\""].concat()))
}

/// The length of a `/…/`. After a value, a slash divides.
fn regex_literal(before: &[u8], rest: &[u8]) -> Option<usize> {
    let before = before.trim_ascii_end();
    let after_operator = before.last().is_none_or(|it| b"(,=:[!&|?{;>~".contains(it));
    if !after_operator && !before.ends_with(b"return") {
        return None;
    }
    let (mut at, mut in_class) = (1, false);
    loop {
        match rest.get(at)? {
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

/// Tags are taken to be in capitals, which tells a heredoc from a shift.
fn heredoc_tag(rest: &[u8]) -> Option<&[u8]> {
    let after = rest.strip_prefix(b"<<")?;
    let start = after.iter().position(|byte| !b"<-~ '\"\\".contains(byte))?;
    Some(first_word(&after[start..])).filter(|tag| tag.first().is_some_and(u8::is_ascii_uppercase))
}

fn first_word(text: &[u8]) -> &[u8] {
    let mut words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    words.next().unwrap_or_default()
}
