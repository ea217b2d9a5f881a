//! Finds the lines that start inside a string or a comment, where spaces can have meaning.

use super::syntax::{Escape, Extra, Quote, Syntax, syntax_of};

/// A regular expression or a raw string's tag is looked for no further ahead than this.
const LOOK_AHEAD: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    free_indentation: bool,
}

impl Layout {
    /// `lines` are the lines of `text`, without their LF.
    pub(crate) fn new(path: &str, text: &str, lines: &[&[u8]]) -> Self {
        let mut layout = Self::default();
        let Some(syntax) = syntax_of(path) else {
            return layout;
        };
        if syntax.unsupported.iter().any(|token| text.contains(token)) {
            return layout;
        }
        layout.free_indentation = syntax.free_indentation;
        layout.regions = if syntax.extras.contains(&Extra::Tags) {
            between_tags(lines)
        } else {
            Scanner::new(syntax).regions(lines)
        };
        layout
    }

    /// The region in which the line at `index` starts, if that is known.
    pub(crate) fn region(&self, index: usize) -> Option<Region> {
        self.regions.get(index).copied()
    }

    /// The line at `index` without the spaces at its ends that are sure to have no meaning.
    pub(crate) fn essence<'a>(&self, index: usize, line: &'a [u8]) -> &'a [u8] {
        let mut essence = line;
        if !self.is_outside_text(index) {
            return essence;
        }
        // A space after a backslash keeps it from joining two lines.
        if self.is_outside_text(index + 1) && !line.trim_ascii_end().ends_with(b"\\") {
            while let [rest @ .., b' ' | b'\t'] = essence {
                essence = rest;
            }
        }
        if self.free_indentation && !line.trim_ascii_start().starts_with(b"#!") {
            while let [b' ' | b'\t', rest @ ..] = essence {
                essence = rest;
            }
        }
        essence
    }

    fn is_outside_text(&self, index: usize) -> bool {
        matches!(self.region(index), Some(Region::Code | Region::Comment))
    }
}

/// In markup, a line break counts as code only between the end of one tag and the next tag.
fn between_tags(lines: &[&[u8]]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut after_tag = true;
    for line in lines {
        let line = line.trim_ascii();
        if after_tag && line.starts_with(b"<") {
            regions.push(Region::Code);
        } else {
            regions.push(Region::Text);
        }
        if !line.is_empty() {
            after_tag = line.ends_with(b">");
        }
    }
    regions.push(Region::Code);
    regions
}

/// Something that has been opened and not yet closed.
enum Open {
    Comment(&'static str),
    String(Quote),
    /// It holds the text that closes it.
    RawString(Vec<u8>),
    /// Code inside a string. It holds the opening bracket.
    Interpolation(u8),
}

struct Heredoc {
    tag: Vec<u8>,
    may_be_indented: bool,
}

struct Scanner {
    syntax: &'static Syntax,
    /// The innermost comes last.
    open: Vec<Open>,
    /// Those whose text is running or will start on the next line, in order.
    heredocs: Vec<Heredoc>,
}

impl Scanner {
    fn new(syntax: &'static Syntax) -> Self {
        Self {
            syntax,
            open: Vec::new(),
            heredocs: Vec::new(),
        }
    }

    fn regions(mut self, lines: &[&[u8]]) -> Vec<Region> {
        let mut regions = vec![Region::Code];
        for line in lines {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            match self.heredocs.first() {
                Some(heredoc) if heredoc.ends_at(line) => drop(self.heredocs.remove(0)),
                Some(_) => {}
                None => self.scan_line(line),
            }
            regions.push(self.region_after(line));
        }
        if !self.open.is_empty() || !self.heredocs.is_empty() {
            return Vec::new();
        }
        regions
    }

    fn region_after(&self, line: &[u8]) -> Region {
        if !self.heredocs.is_empty() || line.ends_with(b"\\") {
            return Region::Text;
        }
        match self.open[..] {
            [] => Region::Code,
            [Open::Comment(_)] => Region::Comment,
            _ => Region::Text,
        }
    }

    fn scan_line(&mut self, line: &[u8]) {
        let mut at = 0;
        while at < line.len() {
            at += self.step(&line[..at], &line[at..]);
        }
        if let Some(Open::String(quote)) = self.open.last()
            && !quote.spans_lines
            && !line.ends_with(b"\\")
        {
            self.open.pop();
        }
    }

    /// Reads the token at the start of `rest`, and returns its length.
    fn step(&mut self, before: &[u8], rest: &[u8]) -> usize {
        let byte = rest[0];
        let may_open_raw_string = matches!(byte, b'r' | b'R');
        if !byte.is_ascii_punctuation() && !may_open_raw_string {
            return 1;
        }
        let close = match self.open.last() {
            None | Some(Open::Interpolation(_)) => return self.step_in_code(before, rest),
            Some(Open::String(quote)) => return self.step_in_string(*quote, rest),
            Some(Open::Comment(close)) => close.as_bytes(),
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
        if quote.escape == Escape::Backslash && rest[0] == b'\\' {
            return 2;
        }
        if let Some(after) = rest.strip_prefix(quote.close.as_bytes()) {
            if quote.escape == Escape::Doubled && starts(after, quote.close) {
                return 2 * quote.close.len();
            }
            self.open.pop();
            return quote.close.len();
        }
        if let Some(start) = quote.interpolation
            && starts(rest, start)
        {
            self.open.push(Open::Interpolation(rest[start.len() - 1]));
            return start.len();
        }
        1
    }

    fn step_in_code(&mut self, before: &[u8], rest: &[u8]) -> usize {
        let syntax = self.syntax;
        if rest[0] == b'\\' {
            return 2;
        }
        if let Some(token) = syntax.plain_tokens.iter().find(|it| starts(rest, it)) {
            return token.len();
        }
        if let Some((open, close)) = syntax.block_comment
            && starts(rest, open)
        {
            self.open.push(Open::Comment(close));
            return open.len();
        }
        if self.starts_line_comment(before, rest) {
            return rest.len();
        }
        if let Some(length) = self.step_in_extra(before, rest) {
            return length;
        }
        if let Some(quote) = syntax.quotes.iter().find(|quote| opens(quote, rest)) {
            self.open.push(Open::String(*quote));
            return quote.open.len();
        }
        if let Some(&Open::Interpolation(bracket)) = self.open.last() {
            if rest[0] == bracket {
                self.open.push(Open::Interpolation(bracket));
            } else if matches!((bracket, rest[0]), (b'{', b'}') | (b'(', b')')) {
                self.open.pop();
            }
        }
        1
    }

    fn starts_line_comment(&self, before: &[u8], rest: &[u8]) -> bool {
        let inside_word = before.last().is_some_and(|it| !b" \t;".contains(it));
        if inside_word && self.syntax.extras.contains(&Extra::ShellWords) {
            return false;
        }
        self.syntax.line_comments.iter().any(|it| starts(rest, it))
    }

    fn step_in_extra(&mut self, before: &[u8], rest: &[u8]) -> Option<usize> {
        let extras = self.syntax.extras;
        let rest = &rest[..rest.len().min(LOOK_AHEAD)];
        let (length, close) = match rest[0] {
            b'r' if extras.contains(&Extra::RustRawStrings) => rust_raw_string(rest)?,
            b'R' if extras.contains(&Extra::CppRawStrings) => cpp_raw_string(rest)?,
            b'/' if extras.contains(&Extra::RegexLiterals) => return regex_literal(before, rest),
            b'<' if extras.contains(&Extra::Heredocs) => {
                let (length, heredoc) = heredoc(rest, extras.contains(&Extra::ShellWords))?;
                self.heredocs.push(heredoc);
                return Some(length);
            }
            _ => return None,
        };
        self.open.push(Open::RawString(close));
        Some(length)
    }
}

impl Heredoc {
    fn ends_at(&self, line: &[u8]) -> bool {
        if !self.may_be_indented {
            return line == self.tag;
        }
        let after_tag = line.trim_ascii_start().strip_prefix(&self.tag[..]);
        after_tag.is_some_and(|after| after.iter().all(|byte| b");,".contains(byte)))
    }
}

fn starts(bytes: &[u8], token: &str) -> bool {
    bytes.starts_with(token.as_bytes())
}

/// A quote that cannot span lines opens nothing unless it is closed, as in the word "don't".
fn opens(quote: &Quote, rest: &[u8]) -> bool {
    let Some(after) = rest.strip_prefix(quote.open.as_bytes()) else {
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
    if !after_operator && !before.ends_with(b"return") && !before.ends_with(b"when") {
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

/// The length of a heredoc's opening, and what ends it.
fn heredoc(rest: &[u8], is_shell: bool) -> Option<(usize, Heredoc)> {
    let mut after = rest.strip_prefix(b"<<")?;
    let may_be_indented = b"-~<".contains(after.first()?);
    if may_be_indented {
        after = &after[1..];
    }
    if is_shell || rest.starts_with(b"<<<") {
        after = after.trim_ascii_start();
    }
    let first = *after.first()?;
    let (tag, length) = if b"'\"`".contains(&first) {
        let tag = after[1..].split(|&byte| byte == first).next()?;
        (tag, tag.len() + 2)
    } else {
        let backslash = usize::from(first == b'\\');
        let mut words = after[backslash..].split(|byte| b" \t;&|<>(),.".contains(byte));
        let tag = words.next()?;
        (tag, backslash + tag.len())
    };
    if tag.is_empty() || first == b'=' {
        return None;
    }
    let heredoc = Heredoc {
        tag: tag.to_vec(),
        may_be_indented,
    };
    Some((rest.len() - after.len() + length, heredoc))
}
