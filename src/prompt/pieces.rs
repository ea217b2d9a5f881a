//! A file's diff as text for the model, cut into pieces if it is too large for one part.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::{ids, text};
use crate::diff::{FileDiff, FileStatus};

#[derive(Debug, Clone)]
pub struct Piece {
    /// The file's place in the plan.
    pub file: usize,
    /// Equal in a later round only if the piece still shows the same change.
    pub digest: String,
    /// It is all of the file's diff.
    pub whole: bool,
    /// With the file's heading.
    pub text: String,
}

const DIGEST_LENGTH: usize = 24;

/// The file's heading and all its lines. No line of a file can pass for a heading, since each has a prefix.
pub fn render(file: &FileDiff, remark: Option<&str>) -> String {
    rows(file).fold(heading(file, remark), |text, (prefix, line)| {
        text + &prefix + line + "\n"
    })
}

/// Pieces of at most `limit` bytes. `identity` stands for the file's whole change.
pub fn cut(index: usize, file: &FileDiff, identity: &str, limit: usize) -> Vec<Piece> {
    let text = render(file, None);
    if text.len() <= limit {
        return vec![Piece {
            file: index,
            digest: ids::short(identity, DIGEST_LENGTH).into(),
            whole: true,
            text,
        }];
    }
    drop(text);
    // Small pieces pack evenly, and an edit then spoils little of what was already approved.
    let heading = heading(file, Some("one piece of a large diff"));
    // A power of two, so that the cuts stay put when the limit shifts a little between rounds.
    let most = 1 << (limit / 4).max(4).ilog2();
    let mut pieces = Vec::new();
    let mut repeats: HashMap<String, u32> = HashMap::new();
    let (mut rows_text, mut unnumbered) = (String::new(), String::new());
    let mut close = |rows_text: &mut String, unnumbered: &mut String| {
        let content = ids::digest([&heading, &*unnumbered]);
        let repeat = repeats
            .entry(content.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        let digest = ids::short(&ids::digest([content, repeat.to_string()]), DIGEST_LENGTH).into();
        pieces.push(Piece {
            file: index,
            digest,
            whole: false,
            text: format!("{heading}{rows_text}"),
        });
        rows_text.clear();
        unnumbered.clear();
    };
    for (prefix, line) in rows(file) {
        for (at, stretch) in stretches(line, most).enumerate() {
            let is_boundary =
                rows_text.len() >= most / 4 && (prefix == HUNK_GAP || is_landmark(stretch));
            if is_boundary || (!rows_text.is_empty() && rows_text.len() + stretch.len() > most) {
                close(&mut rows_text, &mut unnumbered);
            }
            rows_text.extend([
                if at == 0 { "" } else { "(continued) " },
                &prefix,
                stretch,
                "\n",
            ]);
            unnumbered.extend([
                prefix.trim_start_matches(|c: char| c.is_ascii_digit()),
                stretch,
                "\n",
            ]);
        }
    }
    close(&mut rows_text, &mut unnumbered);
    pieces
}

/// Pieces one after the other, with no heading repeated between neighbours.
pub fn join<'a>(pieces: impl IntoIterator<Item = (usize, &'a Piece)>) -> String {
    let mut text = String::new();
    let mut previous = None;
    for (position, piece) in pieces {
        let continues = position
            .checked_sub(1)
            .is_some_and(|before| previous == Some((before, piece.file)));
        text += if continues {
            piece.text.split_once('\n').map_or("", |(_, rows)| rows)
        } else {
            &piece.text
        };
        previous = Some((position, piece.file));
    }
    text
}

fn heading(file: &FileDiff, remark: Option<&str>) -> String {
    let status = match (file.status, &file.old_path) {
        (_, Some(old_path)) => Some(format!("renamed from {old_path}")),
        (FileStatus::Added, _) => Some("new".into()),
        (FileStatus::Deleted, _) => Some("deleted".into()),
        _ => None,
    };
    let remarks: Vec<&str> = status
        .iter()
        .map(String::as_str)
        .chain(file.remarks.iter().map(|remark| remark.as_str()))
        .chain(remark)
        .collect();
    match remarks.is_empty() {
        true => format!("=== {}\n", file.path),
        false => format!("=== {} ({})\n", file.path, remarks.join("; ")),
    }
}

const HUNK_GAP: &str = "...";

fn rows(file: &FileDiff) -> impl Iterator<Item = (String, &str)> {
    file.hunks.iter().enumerate().flat_map(|(at, hunk)| {
        let lines = hunk.lines().map(|line| match line.sign {
            '-' => ("-".to_string(), line.text.as_str()),
            sign => (format!("{} {sign}", line.new_number), line.text.as_str()),
        });
        (at > 0)
            .then(|| (HUNK_GAP.to_string(), ""))
            .into_iter()
            .chain(lines)
    })
}

/// A line in stretches of at most `most` bytes. An empty line is one stretch.
fn stretches(line: &str, most: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let (stretch, after) = rest?.split_at(text::prefix(rest?, most).len());
        rest = Some(after).filter(|after| !after.is_empty());
        Some(stretch)
    })
}

/// Cutting at lines chosen by their content keeps the cuts in place when lines are added above them.
fn is_landmark(line: &str) -> bool {
    let mut hasher = DefaultHasher::new();
    line.hash(&mut hasher);
    hasher.finish().is_multiple_of(64)
}
