//! How a note is written and read back: its words, a line of data, and the commit that it is for.
//!
//! The data is JSON, gzipped and in base64. It repeats all that the note says, so as plain JSON it
//! would be most of what `git log` shows. A comment on a pull request has such a line too.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::note::{BINDING, Note};
use super::{old_notes, text};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;

/// Anyone can write a note, and a few bytes can unpack to any size.
const MAX_BYTES: u64 = 16 << 20;

const DATA: &str = "Data: ";

impl Note {
    pub(crate) fn read(repo: &Repo, commit: &CommitId) -> Result<Option<Self>> {
        Ok(repo
            .note(commit)?
            .and_then(|text| Self::parse(&text, commit)))
    }

    /// `None` if the text is empty, or if git copied it from another commit.
    pub(super) fn parse(text: &str, commit: &str) -> Option<Self> {
        let lines = old_notes::own_lines(text, commit)?;
        let (last, words) = lines.split_last()?;
        let Some(data) = last.strip_prefix(DATA) else {
            return Some(old_notes::read(&lines));
        };
        let mut note: Self = decode(data)?;
        if note.has_old_words {
            note.old_words = Some(old_notes::masked_words(words));
        }
        Some(note)
    }

    pub(super) fn render(&self, commit: &CommitId) -> Masked {
        masked!(
            "{}{}{}\n{}{}\n",
            self.words(),
            DATA,
            encode(self),
            BINDING,
            *commit
        )
    }

    pub(crate) fn words(&self) -> Masked {
        self.old_words.clone().unwrap_or_else(|| text::note(self))
    }
}

/// Every text in `content` must be masked.
pub(crate) fn encode(content: &impl Serialize) -> Masked {
    let mut json = serde_json::to_value(content).expect("a note is plain data");
    drop_defaults(&mut json);
    let (json, mut packed) = (json.to_string(), Vec::new());
    let mut encoder = GzEncoder::new(json.as_bytes(), Compression::default());
    encoder
        .read_to_end(&mut packed)
        .expect("it reads from memory");
    Masked::base64(&packed)
}

pub(crate) fn decode<T: DeserializeOwned>(line: &str) -> Option<T> {
    let (packed, mut json) = (BASE64_STANDARD.decode(line).ok()?, Vec::new());
    GzDecoder::new(&packed[..])
        .take(MAX_BYTES)
        .read_to_end(&mut json)
        .ok()?;
    serde_json::from_slice(&json).ok()
}

/// Keeps the line of data short. What is left out here is read back as its default.
fn drop_defaults(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(fields) => fields.retain(|name, field| {
            drop_defaults(field);
            match field {
                Value::Null => false,
                Value::Bool(is_set) => *is_set,
                Value::Number(number) => number.as_f64() != Some(0.0),
                // An empty replacement asks for the lines to be removed.
                Value::String(text) => !text.is_empty() || name == "replacement",
                Value::Array(items) => !items.is_empty(),
                Value::Object(fields) => !fields.is_empty(),
            }
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notes::NoteStatus;

    #[test]
    fn the_frozen_note_reads_as_it_was_written() {
        let frozen = include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/fixtures/format-2-every-fact/note.txt"
        ));
        let (_, commit) = frozen.trim_end().rsplit_once(BINDING).unwrap();
        let note = Note::parse(frozen, commit).unwrap();
        assert_eq!(note.status(), NoteStatus::Dismissed);
        assert!(note.words().contains("Reason: It is meant."));
        assert!(note.previous.is_some() && note.expenses().count() == 1);
    }
}
