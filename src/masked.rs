//! Text that has been through the masker, and so may be sent, stored and shown.
//!
//! Prompts, tool results, records and pages accept only [`Masked`]. There are two ways to get one:
//! run the masker over raw text, or put together text that is masked already, numbers, and string
//! literals of our own. So raw text cannot reach any of them by mistake.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize};

use crate::base::ids::{CommitId, FindingId, TreeId};
use crate::base::text;
use crate::secrets;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Masked(String);

impl Masked {
    /// A name or a short text. Control characters, line breaks among them, are spelled out.
    pub fn line(raw: &str) -> Self {
        Self(text::visible(&secrets::mask("", raw)).into_owned())
    }

    /// Prose of any number of lines, trimmed. Control characters are spelled out.
    pub fn prose(raw: &str) -> Self {
        Self(text::visible_lines(&secrets::mask("", raw.trim())))
    }

    /// The whole content of the file at `path`, whose name decides which rules apply.
    pub fn file(path: &str, raw: &str) -> Self {
        Self(secrets::mask(path, raw).into_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn push(&mut self, part: impl Safe) {
        self.0.push_str(&part.to_string());
    }

    pub fn join<T: Safe>(parts: impl IntoIterator<Item = T>, separator: &'static str) -> Self {
        let parts: Vec<String> = parts.into_iter().map(|part| part.to_string()).collect();
        Self(parts.join(separator))
    }

    /// At most `limit` bytes, with an ellipsis where the text was cut.
    pub fn shortened(&self, limit: usize) -> Self {
        Self(text::shorten(&self.0, limit).into_owned())
    }

    pub fn on_one_line(&self) -> Self {
        Self(text::one_line(&self.0))
    }

    /// The text as a Markdown code block that nothing in it can close.
    pub fn fenced(&self) -> Self {
        Self(text::fenced(&self.0))
    }

    /// This is how [`masked!`](crate::masked!) fills its template. Use the macro.
    #[doc(hidden)]
    pub fn from_template(template: &'static str, values: &[&dyn Safe]) -> Self {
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

/// Like `format!`, with `{}` as the only placeholder and only [`Safe`] values.
#[macro_export]
macro_rules! masked {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::masked::Masked::from_template($template, &[$(&$value),*])
    };
}

/// A value whose text cannot hold a credential.
pub trait Safe: fmt::Display {}

impl Safe for Masked {}
impl Safe for &Masked {}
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
        Ok(Self::file("", &raw))
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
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
