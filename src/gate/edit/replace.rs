//! Claude Code's string replacement, with its allowances for line ends and quotes.

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::diff;

/// A larger file is not read, and the edit is shown without it.
pub(super) const FILE_LIMIT: u64 = 20_000_000;
/// The result may outgrow the file, but `replace_all` must not fill the memory.
const RESULT_LIMIT: usize = 2 * FILE_LIMIT as usize;

/// The straight quote, then its opening and closing forms.
const QUOTES: [[char; 3]; 2] = [['"', '“', '”'], ['\'', '‘', '’']];

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Replacement {
    #[serde(rename = "old_string")]
    pub old: String,
    #[serde(rename = "new_string")]
    pub new: String,
    #[serde(rename = "replace_all", default)]
    pub everywhere: bool,
}

pub(crate) fn apply(file: Option<&[u8]>, replacements: &[Replacement]) -> Result<Vec<u8>> {
    let bytes = file.unwrap_or_default();
    let decoded = text::decode(bytes);
    if decoded.lossy || decoded.encoding == "UTF-16BE" {
        return Err(Error::new("the file is not UTF-8 text"));
    }
    let before = decoded.text.replace("\r\n", "\n");
    let mut after = before.clone();
    for replacement in replacements {
        after = replacement.apply(&after)?;
    }
    Ok(encoded_like(
        bytes,
        &with_line_ends(&decoded.text, &before, &after),
    ))
}

/// Claude Code keeps a file's byte-order mark, and the encoding that it names.
pub(crate) fn encoded_like(file: &[u8], text: &str) -> Vec<u8> {
    match file {
        [0xff, 0xfe, ..] => {
            let marked = with_byte_order_mark(text);
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
        [0xef, 0xbb, 0xbf, ..] => with_byte_order_mark(text).into_bytes(),
        _ => text.into(),
    }
}

fn with_byte_order_mark(text: &str) -> String {
    format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(text))
}

impl Replacement {
    fn apply(&self, text: &str) -> Result<String> {
        if self.old.is_empty() {
            return if text.trim().is_empty() {
                Ok(self.new.clone())
            } else {
                Err(Error::new("the file exists"))
            };
        }
        let found = find(text, &self.old)
            .ok_or_else(|| Error::new("the text to replace is not in the file"))?;
        let matches = text.matches(found).count();
        if matches > 1 && !self.everywhere {
            return Err(Error::new(format!(
                "the text to replace is in the file {matches} times"
            )));
        }
        let new = if found == self.old {
            self.new.clone()
        } else {
            quoted_like(found, &self.new)
        };
        if matches.saturating_mul(new.len()) > RESULT_LIMIT {
            return Err(Error::new("the result is too large"));
        }
        let whole_line = format!("{found}\n");
        let takes_line_end = new.is_empty() && !found.ends_with('\n') && text.contains(&whole_line);
        Ok(text.replace(if takes_line_end { &whole_line } else { found }, &new))
    }
}

/// The file's own spelling of `wanted`, in which curly and straight quotes stand for each other.
fn find<'a>(text: &'a str, wanted: &'a str) -> Option<&'a str> {
    if text.contains(wanted) {
        return Some(wanted);
    }
    let straight: String = text.chars().map(straighten).collect();
    let straight_wanted: String = wanted.chars().map(straighten).collect();
    let at = straight.find(&straight_wanted)?;
    // A curly quote has more bytes than a straight one, so the match is placed by characters.
    let mut offsets = text
        .char_indices()
        .map(|(offset, _)| offset)
        .chain([text.len()]);
    let start = offsets.nth(straight[..at].chars().count())?;
    let end = offsets.nth(wanted.chars().count() - 1)?;
    Some(&text[start..end])
}

fn straighten(c: char) -> char {
    match QUOTES.iter().find(|forms| forms.contains(&c)) {
        Some([straight, _, _]) => *straight,
        None => c,
    }
}

/// Curls each kind of quote in `new` that is curled in `model`.
fn quoted_like(model: &str, new: &str) -> String {
    let curled: Vec<_> = QUOTES
        .iter()
        .filter(|forms| model.contains(&forms[1..]))
        .collect();
    let mut result = String::new();
    let mut opens = true;
    for c in new.chars() {
        match curled.iter().find(|forms| forms[0] == c) {
            Some([_, opening, _]) if opens => result.push(*opening),
            Some([_, _, closing]) => result.push(*closing),
            None => result.push(c),
        }
        opens = matches!(c, ' ' | '\t' | '\n' | '\r' | '(' | '[' | '{' | '—' | '–');
    }
    result
}

/// Gives untouched lines the ends that they have in `original`, and new lines its commonest end.
fn with_line_ends(original: &str, before: &str, after: &str) -> String {
    let windows_ends = original.len() - before.len();
    if windows_ends == 0 {
        return after.to_owned();
    }
    let usual_end = if windows_ends * 2 > before.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    };
    let kept: Vec<&str> = original.split_inclusive('\n').collect();
    let old: Vec<&str> = before.split_inclusive('\n').collect();
    let new: Vec<&str> = after.split_inclusive('\n').collect();
    let old_bytes: Vec<&[u8]> = old.iter().map(|line| line.as_bytes()).collect();
    let new_bytes: Vec<&[u8]> = new.iter().map(|line| line.as_bytes()).collect();
    let mut result = String::with_capacity(after.len() + windows_ends);
    let mut next_kept = 0;
    for edit in diff::edits(&old_bytes, &new_bytes) {
        result.extend(kept[next_kept..edit.old.start as usize].iter().copied());
        for line in &new[edit.new.start as usize..edit.new.end as usize] {
            result.push_str(&line.replace("\r\n", "\n").replace('\n', usual_end));
        }
        next_kept = edit.old.end as usize;
        // A replaced line that ended in a bare LF still does.
        let replaces = !edit.old.is_empty() && !edit.new.is_empty();
        if replaces
            && kept[next_kept - 1] == old[next_kept - 1]
            && old[next_kept - 1].ends_with('\n')
            && result.ends_with("\r\n")
        {
            result.remove(result.len() - 2);
        }
    }
    result.extend(kept[next_kept..].iter().copied());
    result
}
