//! One version of a file as text.

use std::borrow::Cow;

use super::mechanical::notebook;
use crate::base::text;
use crate::masked::Masked;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct FileText<'a> {
    /// Not masked. A byte that is not valid has a stand-in, so that a change to it stays visible.
    pub text: Cow<'a, str>,
    pub has_invalid_bytes: bool,
    /// It is a notebook that had to be given one line for each value.
    pub is_laid_out: bool,
    encoding: &'static str,
    line_ends: usize,
    crlf_ends: usize,
}

impl<'a> FileText<'a> {
    pub(crate) fn new(path: &str, bytes: &'a [u8]) -> Self {
        let decoded = text::decode(bytes);
        let mut text = decoded.text;
        if decoded.lossy {
            text = with_stand_ins(bytes, decoded.encoding).into();
        }
        let laid_out = notebook::laid_out(path, &text);
        let is_laid_out = laid_out.is_some();
        let text = laid_out.map_or(text, Cow::Owned);
        let encoding = match decoded.encoding {
            "UTF-8" if decoded.lossy => "an encoding other than UTF-8",
            "UTF-8" if bytes.starts_with(BYTE_ORDER_MARK) => "UTF-8 with a byte-order mark",
            name => name,
        };
        let mut crlf_ends = 0;
        if text.contains('\r') {
            crlf_ends = text.matches("\r\n").count();
        }
        Self {
            line_ends: text.bytes().filter(|&byte| byte == b'\n').count(),
            crlf_ends,
            text,
            has_invalid_bytes: decoded.lossy,
            is_laid_out,
            encoding,
        }
    }

    /// The lines to compare. They are not masked, so that lines which only look alike still differ.
    pub(crate) fn lines(&self, with_cr: bool) -> Vec<&[u8]> {
        let mut lines = Vec::with_capacity(self.line_ends + 1);
        for mut line in self.text.split_terminator('\n') {
            if !with_cr {
                line = line.strip_suffix('\r').unwrap_or(line);
            }
            lines.push(line.as_bytes());
        }
        lines
    }

    /// The text as any reviewer sees it, line for line. `names` decide which masking rules apply.
    pub(crate) fn masked(&self, names: &[&str], with_cr: bool) -> Masked {
        Masked::file_under(names, &self.text).with_visible_lines(with_cr)
    }

    pub(crate) fn has_mixed_ends(&self) -> bool {
        (1..self.line_ends).contains(&self.crlf_ends)
    }

    /// Whether one version has only LF line ends and the other only CRLF.
    pub(crate) fn has_other_ends_than(&self, other: &Self) -> bool {
        let both_have_ends = self.line_ends > 0 && other.line_ends > 0;
        let neither_is_mixed = !self.has_mixed_ends() && !other.has_mixed_ends();
        both_have_ends && neither_is_mixed && (self.crlf_ends == 0) != (other.crlf_ends == 0)
    }

    /// In words: its encoding, its line ends, and how it ends.
    pub(crate) fn form(&self) -> [&'static str; 3] {
        let line_ends = match self.crlf_ends {
            0 => "LF line ends",
            _ if self.has_mixed_ends() => "mixed line ends",
            _ => "CRLF line ends",
        };
        let end = if self.text.is_empty() || self.text.ends_with('\n') {
            "a final newline"
        } else {
            "no final newline"
        };
        [self.encoding, line_ends, end]
    }
}

/// Decodes what is valid, and guesses nothing about the rest.
fn with_stand_ins(bytes: &[u8], encoding: &str) -> String {
    let mut decoded = String::with_capacity(bytes.len());
    if encoding == "UTF-8" {
        let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        for chunk in content.utf8_chunks() {
            decoded.push_str(chunk.valid());
            decoded.extend(chunk.invalid().iter().copied().map(text::stand_in));
        }
        return decoded;
    }
    let (pairs, odd_byte) = bytes[2..].as_chunks::<2>();
    let unit = match encoding {
        "UTF-16LE" => u16::from_le_bytes,
        _ => u16::from_be_bytes,
    };
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => decoded.push(character),
            Err(error) => {
                let halves = error.unpaired_surrogate().to_be_bytes();
                decoded.extend(halves.map(text::stand_in));
            }
        }
    }
    decoded.extend(odd_byte.iter().copied().map(text::stand_in));
    decoded
}
