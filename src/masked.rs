//! Text that has been through the masker, and so may be sent, stored and shown.
//!
//! Prompts, tool results, records and pages accept only [`Masked`]. There are two ways to get one:
//! run the masker over raw text, or put together text that is masked already, numbers, and string
//! literals of our own. So raw text cannot reach any of them by mistake.

use std::borrow::Borrow;
use std::fmt::{self, Write};
use std::ops::Deref;
use std::slice::SliceIndex;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::base::text;
use crate::secrets;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Masked(String);

impl Masked {
    /// A name or a short text. Control characters, line breaks among them, are spelled out.
    pub(crate) fn line(raw: &str) -> Self {
        Self(text::visible(&secrets::mask("", raw)).into_owned())
    }

    /// Prose of any number of lines, trimmed. Control characters are spelled out.
    pub(crate) fn prose(raw: &str) -> Self {
        Self(text::visible_lines(&secrets::mask("", raw.trim())))
    }

    /// The whole content of the file at `path`, whose name decides which rules apply.
    pub(crate) fn file(path: &str, raw: &str) -> Self {
        Self::file_under(&[path], raw)
    }

    /// The content of a file that has had several names. The rules of each apply.
    pub(crate) fn file_under(names: &[&str], raw: &str) -> Self {
        let (first, others) = names.split_first().expect("a file has a name");
        let mut text = secrets::mask(first, raw).into_owned();
        for name in others {
            text = secrets::mask(name, &text).into_owned();
        }
        Self(text)
    }

    /// Code of any number of lines. Its indentation and its blank lines are kept, the last too.
    pub(crate) fn code(raw: &str) -> Self {
        let mut code = text::visible_lines(&secrets::mask("", raw));
        if raw.ends_with('\n') {
            code.push('\n');
        }
        Self(code)
    }

    /// Rewrites a file's text for a reader: each line ends in LF, and control characters are
    /// spelled out. A CR before a line's LF is dropped, unless `show_cr` is set.
    pub(crate) fn with_visible_lines(&self, show_cr: bool) -> Self {
        let mut shown = String::with_capacity(self.0.len() + 1);
        for mut line in self.0.split_terminator('\n') {
            if !show_cr {
                line = line.strip_suffix('\r').unwrap_or(line);
            }
            shown.push_str(&text::visible(line));
            shown.push('\n');
        }
        Self(shown)
    }

    pub(crate) fn as_slice(&self) -> MaskedStr<'_> {
        MaskedStr(&self.0)
    }

    /// The lines without their LF.
    pub(crate) fn masked_lines(&self) -> impl Iterator<Item = MaskedStr<'_>> {
        self.0.split_terminator('\n').map(MaskedStr)
    }

    /// Bytes that were made from masked text, in base64. Masking them again could damage them.
    pub(crate) fn base64(bytes: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(bytes))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn push(&mut self, part: impl Safe) {
        write!(self.0, "{part}").expect("a String takes any text");
    }

    pub(crate) fn join<T: Safe>(
        parts: impl IntoIterator<Item = T>,
        separator: &'static str,
    ) -> Self {
        let parts: Vec<String> = parts.into_iter().map(|part| part.to_string()).collect();
        Self(parts.join(separator))
    }

    /// At most `limit` bytes, with an ellipsis where the text was cut.
    pub(crate) fn shortened(&self, limit: usize) -> Self {
        Self(text::shorten(&self.0, limit).into_owned())
    }

    pub(crate) fn on_one_line(&self) -> Self {
        Self(text::one_line(&self.0))
    }

    /// The text as a Markdown code block that nothing in it can close.
    pub(crate) fn fenced(&self) -> Self {
        Self(text::fenced(&self.0))
    }

    /// This is how [`masked!`](crate::masked!) fills its template. Use the macro.
    pub(crate) fn from_template(template: &'static str, values: &[&dyn Safe]) -> Self {
        let mut filled = String::new();
        let mut values = values.iter();
        for literal in template.split("{}") {
            filled.push_str(literal);
            if let Some(value) = values.next() {
                filled.push_str(&value.to_string());
            }
        }
        Self(filled)
    }
}

/// A borrowed part of a [`Masked`], such as one line of a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub(crate) struct MaskedStr<'a>(&'a str);

impl<'a> MaskedStr<'a> {
    pub(crate) fn as_str(self) -> &'a str {
        self.0
    }

    pub(crate) fn slice(self, bytes: impl SliceIndex<str, Output = str>) -> Self {
        Self(&self.0[bytes])
    }

    pub(crate) fn to_masked(self) -> Masked {
        Masked(self.0.to_string())
    }
}

impl Deref for MaskedStr<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for MaskedStr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// Like `format!`, with `{}` as the only placeholder and only [`Safe`] values.
macro_rules! masked {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::masked::Masked::from_template($template, &[$(&$value),*])
    };
}
pub(crate) use masked;

/// A value whose text cannot hold a credential.
pub(crate) trait Safe: fmt::Display {}

impl Safe for Masked {}
impl Safe for &Masked {}
impl Safe for MaskedStr<'_> {}
impl Safe for &'static str {}
impl Safe for char {}
impl Safe for u32 {}
impl Safe for u64 {}
impl Safe for usize {}
impl Safe for TreeId {}
impl Safe for CommitId {}
impl Safe for FindingId {}

/// A string literal is our own wording.
impl From<&'static str> for Masked {
    fn from(literal: &'static str) -> Self {
        Self(literal.to_string())
    }
}

/// Anybody can edit a stored file, so what is read back goes through the masker again.
impl<'de> Deserialize<'de> for Masked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = String::deserialize(deserializer)?;
        // A note is read like this too, and anyone can put a terminal's escapes in one.
        Ok(Self::code(&raw))
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<[u8]> for Masked {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Borrow<str> for Masked {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Masked {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
