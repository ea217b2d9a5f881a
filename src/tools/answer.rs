//! Writes a tool's answer in few bytes, and within its limit.

use std::ops::Range;

use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::view::PassedOver;
use crate::prompt::held::HeldLines;
use crate::prompt::pieces::FILE_MARK;

/// Numbers cost a tenth of a listing, so only every so many lines has one.
const NUMBER_EVERY: usize = 10;
/// In a file of up to this many lines, each has its number.
const SHORT_FILE_LINES: usize = 20;
/// Less than this is repeated, since referring back would save little and read worse.
const REFER_BACK_BYTES: usize = 100;
/// And less than this among other lines, where a gap would cut a function to pieces.
const GAP_BYTES: usize = 600;
const NAMED_FILES: usize = 5;

pub(crate) struct ToolAnswer<'a> {
    text: Masked,
    limit: usize,
    held: &'a mut HeldLines,
}

/// The lines of one version of a file.
pub(crate) struct Listing<'a> {
    /// The name by which the conversation knows this version.
    pub name: &'a str,
    pub lines: &'a [MaskedStr<'a>],
    /// A longer line is cut.
    pub line_bytes: usize,
    /// The indexes of the lines that matched a search, in order.
    pub matches: &'a [usize],
}

impl Listing<'_> {
    fn is_match(&self, index: usize) -> bool {
        self.matches.binary_search(&index).is_ok()
    }
}

impl<'a> ToolAnswer<'a> {
    pub(crate) fn new(held: &'a mut HeldLines, limit: usize) -> Self {
        Self {
            text: Masked::default(),
            limit,
            held,
        }
    }

    /// Adds a line, and returns whether there was room for it.
    pub(crate) fn add(&mut self, line: &Masked) -> bool {
        let fits = self.text.len() + line.len() < self.limit || self.text.is_empty();
        if fits {
            self.note(line);
        }
        fits
    }

    /// Adds a short line of our own, even beyond the limit.
    pub(crate) fn note(&mut self, line: &Masked) {
        self.text.push(line);
        self.text.push('\n');
    }

    pub(crate) fn add_file_name(&mut self, path: &str) -> bool {
        self.add(&masked!("{}{}", FILE_MARK, Masked::line(path)))
    }

    /// Adds the lines at the indexes in `range`. Returns the index of the first that had no room,
    /// or the end of the range.
    pub(crate) fn add_lines(&mut self, listing: &Listing, range: Range<usize>) -> usize {
        let mut index = range.start;
        let mut needs_number = true;
        while index < range.end {
            let (held, bytes) = self.held_run(listing, index..range.end);
            if bytes >= GAP_BYTES || (held == range.len() && bytes >= REFER_BACK_BYTES) {
                self.note(&masked!("[{}-{} as above]", index + 1, index + held));
                index += held;
                needs_number = true;
                continue;
            }
            if !self.add_line(listing, index, needs_number) {
                break;
            }
            index += 1;
            needs_number = listing.lines.len() <= SHORT_FILE_LINES;
        }
        index
    }

    fn add_line(&mut self, listing: &Listing, index: usize, needs_number: bool) -> bool {
        let (number, line) = (index + 1, listing.lines[index]);
        let text = line.to_masked().shortened(listing.line_bytes);
        let row = if listing.is_match(index) {
            masked!("{}: {}", number, text)
        } else if needs_number || number.is_multiple_of(NUMBER_EVERY) {
            masked!("{} {}", number, text)
        } else if text.is_empty() {
            text.clone()
        } else {
            masked!(" {}", text)
        };
        let fits = self.add(&row);
        if fits {
            self.held.add(listing.name, number as u32, &text);
        }
        fits
    }

    /// How many lines at the start of `range` can be referred back to, and their size. A match is
    /// always shown.
    fn held_run(&self, listing: &Listing, range: Range<usize>) -> (usize, usize) {
        let (mut count, mut bytes) = (0, 0);
        for index in range {
            if listing.is_match(index) || !self.holds(listing, index) {
                break;
            }
            count += 1;
            bytes += listing.lines[index].len() + 2;
        }
        (count, bytes)
    }

    /// The indexes of the matches that can be referred back to.
    pub(crate) fn held_matches(&self, listing: &Listing) -> Vec<usize> {
        let mut held = listing.matches.to_vec();
        held.retain(|&index| self.holds(listing, index));
        let bytes: usize = held.iter().map(|&index| listing.lines[index].len()).sum();
        if bytes < REFER_BACK_BYTES {
            held.clear();
        }
        held
    }

    fn holds(&self, listing: &Listing, index: usize) -> bool {
        let number = index as u32 + 1;
        self.held.holds(listing.name, number, &listing.lines[index])
    }

    /// Adds at most `most` names, one a line.
    pub(crate) fn add_names<'n>(&mut self, names: impl IntoIterator<Item = &'n str>, most: usize) {
        for (at, name) in names.into_iter().enumerate() {
            if at >= most || !self.add(&Masked::line(name)) {
                self.note(&"[There are more. Narrow the path or the pattern.]".into());
                return;
            }
        }
    }

    /// Says which files a search did not show.
    pub(crate) fn note_passed_over(&mut self, passed_over: &PassedOver) {
        if !passed_over.generated.is_empty() {
            self.note(&masked!(
                "[Lockfiles or generated files match too. Give one as path to search it: {}]",
                some_names(&passed_over.generated)
            ));
        }
        if !passed_over.absent.is_empty() {
            self.note(&masked!(
                "[Not searched, since this partial clone lacks their content: {}]",
                some_names(&passed_over.absent)
            ));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn finish(self) -> Masked {
        if self.text.is_empty() {
            return "(nothing)".into();
        }
        self.text
    }
}

fn some_names(paths: &[String]) -> Masked {
    let named = paths.iter().take(NAMED_FILES).map(|it| Masked::line(it));
    let mut names = Masked::join(named, ", ");
    if paths.len() > NAMED_FILES {
        names.push(masked!(" and {} more", paths.len() - NAMED_FILES));
    }
    names
}
