//! A file's diff as text for the model, cut into pieces if it is too large for one part.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use super::rows::{self, Row};
use super::summaries;
use crate::base::{ids, text};
use crate::diff::{FileDiff, FileStatus};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::code::is_preamble;

/// What starts the line that names a file, in a prompt and in a tool's answer.
pub(crate) const FILE_MARK: &str = "=== ";
const DIGEST_LENGTH: usize = 24;

#[derive(Debug, Clone)]
pub(crate) struct Piece {
    /// The file's place in the plan.
    pub file: usize,
    /// Equal in a later round only if the piece still shows the same change.
    pub digest: String,
    /// It is all of the file's diff, so a later round can send just what changed in the file.
    pub whole: bool,
    /// With the file's heading.
    pub text: Masked,
}

/// The file's heading and its rows.
pub(crate) fn render(file: &FileDiff, remark: Option<&'static str>) -> Masked {
    let mut text = heading(file, remark);
    for row in rows::rows(file) {
        text.push(row.prefix());
        text.push(row.text());
        text.push('\n');
    }
    text
}

/// Pieces of at most `limit` bytes. `identity` stands for the file's whole change.
pub(crate) fn cut(index: usize, file: &FileDiff, identity: &str, limit: usize) -> Vec<Piece> {
    // The overview tells of a folder that moved.
    let mut text = Masked::default();
    if file.folder_move.is_none() {
        text = render(file, None);
    }
    if text.len() > limit {
        let mut cutter = Cutter::new(index, file, limit);
        cutter.cut(&rows::rows(file));
        return cutter.pieces;
    }
    // Whether lines count as moved depends on the other files, which can change on their own.
    let has_moves = file.mechanical.iter().any(|run| run.is_summarised_move());
    let mut digest = identity.to_string();
    if has_moves {
        digest = ids::digest([identity, &text]);
    }
    vec![Piece {
        file: index,
        digest: ids::short(&digest, DIGEST_LENGTH).into(),
        whole: !has_moves && !file.is_excerpt,
        text,
    }]
}

/// Pieces one after the other, with no heading repeated between neighbours. Each comes with its
/// place among all the pieces.
pub(crate) fn join<'a>(pieces: impl IntoIterator<Item = (usize, &'a Piece)>) -> Masked {
    let mut text = Masked::default();
    let mut continuation = None;
    for (position, piece) in pieces {
        let mut start = 0;
        if continuation == Some((position, piece.file)) {
            start = piece.text.find('\n').map_or(0, |end| end + 1);
        }
        text.push(piece.text.as_slice().slice(start..));
        continuation = Some((position + 1, piece.file));
    }
    text
}

fn heading(file: &FileDiff, remark: Option<&'static str>) -> Masked {
    let mut remarks = Vec::new();
    match (file.status, &file.old_path) {
        (_, Some(old_path)) => remarks.push(masked!("renamed from {}", old_path)),
        (FileStatus::Added, _) => remarks.push("new".into()),
        (FileStatus::Deleted, _) => remarks.push("deleted".into()),
        _ => {}
    }
    remarks.extend(file.remarks.iter().cloned());
    remarks.extend(summaries::remarks(file));
    remarks.extend(remark.map(Masked::from));
    if remarks.is_empty() {
        return masked!("{}{}\n", FILE_MARK, file.path);
    }
    let remarks = Masked::join(remarks, "; ");
    masked!("{}{} ({})\n", FILE_MARK, file.path, remarks)
}

/// Cuts a large diff between functions, and inside one only if it does not fit in a piece.
struct Cutter {
    file: usize,
    heading: Masked,
    /// Pieces are small, so that they pack evenly and an edit spoils little that was approved.
    usual_bytes: usize,
    /// A piece grows up to this size to keep a function whole.
    largest_bytes: usize,
    pieces: Vec<Piece>,
    /// The rows of the piece that is being filled.
    rows: Masked,
    /// The same without their line numbers, which an edit further up would change.
    unnumbered: String,
    /// How often each content has occurred, which tells equal pieces apart.
    repeats: HashMap<String, u32>,
}

impl Cutter {
    fn new(index: usize, file: &FileDiff, limit: usize) -> Self {
        // Powers of two keep the cuts in place when the limit shifts a little between rounds.
        let usual_bytes = 1 << (limit / 4).max(4).ilog2();
        Self {
            file: index,
            heading: heading(file, Some("one piece of a large diff")),
            usual_bytes,
            largest_bytes: 3 * usual_bytes,
            pieces: Vec::new(),
            rows: Masked::default(),
            unnumbered: String::new(),
            repeats: HashMap::new(),
        }
    }

    fn cut(&mut self, rows: &[Row]) {
        for unit in rows.chunk_by(|above, below| !may_cut_between(above, below)) {
            let bytes: usize = unit.iter().map(row_bytes).sum();
            let is_good_place = self.rows.len() >= self.usual_bytes / 4 && is_landmark(&unit[0]);
            if is_good_place || self.rows.len() + bytes > self.usual_bytes {
                self.close_piece();
            }
            let is_too_large = bytes > self.largest_bytes;
            for row in unit {
                let is_good_place = self.rows.len() >= self.usual_bytes / 4 && is_landmark(row);
                if is_too_large && is_good_place {
                    self.close_piece();
                }
                self.add(row);
            }
        }
        self.close_piece();
    }

    fn add(&mut self, row: &Row) {
        let parts = wrapped(row.text(), self.usual_bytes);
        for (at, part) in parts.into_iter().enumerate() {
            if self.rows.len() + part.len() > self.largest_bytes {
                self.close_piece();
            }
            let mut prefix = row.prefix();
            // A piece may be the first that a reviewer sees of the file.
            if self.rows.is_empty() {
                prefix = row.numbered_prefix();
            }
            if at > 0 {
                self.rows.push("(continued) ");
            }
            self.rows.push(masked!("{}{}\n", prefix, part));
            match row {
                Row::Code { line, .. } => self.unnumbered.extend([line.sign, ' ']),
                Row::Heading { .. } => continue,
                Row::Summary(_) => {}
            }
            self.unnumbered.extend([&*part, "\n"]);
        }
    }

    fn close_piece(&mut self) {
        if self.rows.is_empty() {
            return;
        }
        let content = ids::digest([&*self.heading, &mem::take(&mut self.unnumbered)]);
        let repeats = self.repeats.entry(content.clone()).or_default();
        *repeats += 1;
        let digest = ids::digest([content, repeats.to_string()]);
        self.pieces.push(Piece {
            file: self.file,
            digest: ids::short(&digest, DIGEST_LENGTH).into(),
            whole: false,
            text: masked!("{}{}", self.heading, mem::take(&mut self.rows)),
        });
    }
}

/// A cut may fall between two stretches of the diff that are in different functions, or above a
/// line that is in no function, unless that parts it from its comment or from what it replaces.
fn may_cut_between(above: &Row, below: &Row) -> bool {
    match (above, below) {
        (Row::Code { line, .. }, _) if is_preamble(&line.text) => false,
        (Row::Code { line, .. }, Row::Code { line: next, .. })
            if line.sign == '-' && next.sign == '+' =>
        {
            false
        }
        (Row::Heading { .. }, _) => false,
        _ => below.is_between_functions(),
    }
}

fn row_bytes(row: &Row) -> usize {
    row.text().len() + 8
}

/// A line in parts of at most `most` bytes. An empty line is one part.
fn wrapped(line: MaskedStr, most: usize) -> Vec<MaskedStr> {
    let mut parts = Vec::new();
    let mut rest = line;
    while rest.len() > most {
        let length = text::prefix(&rest, most).len();
        parts.push(rest.slice(..length));
        rest = rest.slice(length..);
    }
    parts.push(rest);
    parts
}

/// Cutting at lines chosen by their content keeps the cuts in place when lines are added above.
fn is_landmark(row: &Row) -> bool {
    let Row::Code { line, .. } = row else {
        return true;
    };
    let mut hasher = DefaultHasher::new();
    line.text.hash(&mut hasher);
    hasher.finish().is_multiple_of(32)
}
