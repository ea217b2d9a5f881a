//! Reads the values of YAML and JSON, each with its position and the names that lead to it.
//!
//! A parser would give no positions, and would refuse templates, patches and YAML within a script
//! or a page. This reader takes any text in one pass, and knows only indentation and brackets.

use std::ops::Range;

use super::scan::{self, is_blank, is_line_end, line_end};

/// A name within one mapping.
#[derive(Clone, Copy, Default)]
pub(crate) struct Key<'a> {
    /// Where the mapping starts, which tells it from all others.
    pub mapping: usize,
    pub name: &'a str,
}

pub(crate) struct Field<'a> {
    pub key: Key<'a>,
    /// The key whose value is this field's mapping.
    pub parent: Key<'a>,
    /// The value without its quotes. It may span lines.
    pub value: Range<usize>,
}

/// A mapping or a list that is still open.
struct Level<'a> {
    /// The column of its keys, or nothing if it stands in brackets.
    column: Option<usize>,
    key: Key<'a>,
}

struct Reader<'a> {
    text: &'a str,
    line_start: usize,
    levels: Vec<Level<'a>>,
    fields: Vec<Field<'a>>,
}

pub(crate) fn read(text: &str) -> Vec<Field<'_>> {
    let mut reader = Reader {
        text,
        line_start: scan::after_bom(text),
        levels: Vec::new(),
        fields: Vec::new(),
    };
    let mut at = reader.line_start;
    while at < text.len() {
        at = reader.step(at);
    }
    reader.fields
}

impl<'a> Reader<'a> {
    /// Reads what stands at `at`, and returns where to go on.
    fn step(&mut self, at: usize) -> usize {
        let column = at - self.line_start;
        match self.text.as_bytes()[at..] {
            [b'\n' | b'\r', ..] => self.line_start = at + 1,
            [b' ' | b'\t' | b',', ..] => {}
            [b'#', ..] => return line_end(self.text, at),
            [b'{', b'{' | b'%', ..] if !self.is_in_brackets() => return line_end(self.text, at),
            [b'-', b'-', b'-', ..] if column == 0 => {
                self.levels.clear();
                return at + "---".len();
            }
            [b'-', b' ' | b'\r' | b'\n', ..] => self.close_deeper_than(column),
            [b'{' | b'[', ..] => self.open(None, at),
            [b'}' | b']', ..] if self.is_in_brackets() => drop(self.levels.pop()),
            // A tag or an anchor stands before the value.
            [b'&' | b'!', b'!' | b'a'..=b'z', ..] => {
                let end = scan::run_end_within(self.text, at, 64, |byte| byte.is_ascii_graphic());
                if self.text[end..].starts_with(' ') {
                    return end;
                }
                return self.read_scalar(at);
            }
            _ => return self.read_scalar(at),
        }
        at + 1
    }

    fn is_in_brackets(&self) -> bool {
        self.levels.last().is_some_and(|it| it.column.is_none())
    }

    fn column(&self) -> Option<usize> {
        self.levels.last()?.column
    }

    fn open(&mut self, column: Option<usize>, mapping: usize) {
        let key = Key { mapping, name: "" };
        self.levels.push(Level { column, key });
    }

    fn close_deeper_than(&mut self, column: usize) {
        while self.column() > Some(column) {
            self.levels.pop();
        }
    }

    fn read_scalar(&mut self, start: usize) -> usize {
        let (value, end) = match scan::closing_quote(self.text, start, self.text.len()) {
            Some(close) => (self.text[start + 1..close].trim_end(), close + 1),
            None => {
                let end = self.plain_end(start);
                (self.text[start..end].trim_end(), end)
            }
        };
        let value = scan::range_of(self.text, value);
        let next = scan::skip_blanks(self.text, end);
        if self.text[next..].starts_with(':') {
            self.set_key(&self.text[value], start);
            return next + 1;
        }
        // A value is indented further than its name.
        self.close_deeper_than((start - self.line_start).saturating_sub(1));
        let written = &self.text[start..value.end];
        let starts_block = written.starts_with(['|', '>']) && written.len() <= 3;
        if !starts_block || self.is_in_brackets() {
            self.push(value);
            return end;
        }
        let block = self.block_after(end);
        self.push(block.clone());
        block.end
    }

    /// The end of a name or a value that has no quotes.
    fn plain_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        for at in start + 1..bytes.len() {
            let ends_name = bytes[at] == b':' && bytes.get(at + 1).is_none_or(|&it| it <= b' ');
            let starts_comment = bytes[at] == b'#' && is_blank(bytes[at - 1]);
            let ends_item = b",]}".contains(&bytes[at]) && self.is_in_brackets();
            if ends_name || starts_comment || ends_item || is_line_end(bytes[at]) {
                return at;
            }
        }
        bytes.len()
    }

    /// The lines after the one that holds `at` which are indented further than the current key.
    fn block_after(&self, at: usize) -> Range<usize> {
        let start = line_end(self.text, at);
        let mut end = start;
        loop {
            let content = scan::run_end(self.text, end, |byte| byte.is_ascii_whitespace());
            let column = scan::line_before(self.text, content).len();
            if content == self.text.len() || Some(column) <= self.column() {
                return start..end;
            }
            end = line_end(self.text, content);
        }
    }

    fn set_key(&mut self, name: &'a str, start: usize) {
        let column = start - self.line_start;
        self.close_deeper_than(column);
        if !self.is_in_brackets() && self.column() != Some(column) {
            self.open(Some(column), start);
        }
        if let Some(level) = self.levels.last_mut() {
            level.key.name = name;
        }
    }

    /// The current key of the level that lies `outward` levels from the innermost.
    fn key(&self, outward: usize) -> Key<'a> {
        let level = self.levels.iter().rev().nth(outward);
        level.map(|level| level.key).unwrap_or_default()
    }

    fn push(&mut self, value: Range<usize>) {
        let (key, parent) = (self.key(0), self.key(1));
        self.fields.push(Field { key, parent, value });
    }
}
