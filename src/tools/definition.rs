//! `definition`: a whole function, type or constant, by its name.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use regex::Regex;

use super::answer::{Listing, ToolAnswer};
use super::call::ToolCall;
use super::read::LINE_BYTES;
use crate::base::error::{Context, Error, Result};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::code::{Layout, Outline, Rank, language_of};
use crate::plan::view::Search;

/// Of one name, so many definitions are shown, and so many are located.
const SHOWN: usize = 3;
const LOCATED: usize = 15;
const DEFINITION_LINES: usize = 250;

struct WantedName<'a> {
    name: &'a str,
    /// The likeliest of those found, in order. One more than are located tells of others.
    places: Vec<Place>,
}

struct Place {
    rank: Rank,
    path: String,
    content: Rc<Masked>,
    /// The indexes of its lines.
    lines: Range<usize>,
}

pub(crate) fn definition(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let mut wanted = wanted_names(call.text("name").unwrap_or_default())?;
    let names: Vec<String> = wanted.iter().map(|it| regex::escape(it.name)).collect();
    let pattern = Regex::new(&names.join("|")).context("bad name")?;
    let scope = call.scope("glob")?;
    let mut unsearched = Vec::new();
    // A definition in a changed file is the likeliest to be meant, so those files come first.
    for in_changed_files in [true, false] {
        let search = Search {
            pattern: &pattern,
            covers: &|path| scope.covers(path) && call.view.is_changed(path) == in_changed_files,
            insists_on: &|path| scope.names(path),
            cancelled: call.cancelled,
        };
        let mut passed_over = call.view.search(&search, |path, content| {
            find_in_file(path, content, &mut wanted);
            ControlFlow::Continue(())
        })?;
        if wanted.iter().all(|name| !name.places.is_empty()) {
            passed_over.generated.clear();
        }
        unsearched.push(passed_over);
    }
    add_definitions(&wanted, answer);
    for passed_over in &unsearched {
        answer.note_passed_over(passed_over);
    }
    let missing = wanted.iter().filter(|it| it.places.is_empty());
    note_names(answer, "No definition of", missing, " was found. Try grep.");
    Ok(())
}

fn note_names<'a>(
    answer: &mut ToolAnswer,
    before: &'static str,
    wanted: impl Iterator<Item = &'a WantedName<'a>>,
    after: &'static str,
) {
    let names = Masked::join(wanted.map(|it| Masked::line(it.name)), ", ");
    if !names.is_empty() {
        answer.note(&masked!("[{} {}{}]", before, names, after));
    }
}

/// Of `Type::method()` or `object.method`, only the last name counts.
fn wanted_names(text: &str) -> Result<Vec<WantedName<'_>>> {
    let mut wanted: Vec<WantedName> = Vec::new();
    for word in text.split([' ', ',', '|', '\n']) {
        let name = word.rsplit(['.', ':']).next().unwrap_or(word);
        let name = name.trim_end_matches("()");
        if !name.is_empty() && wanted.iter().all(|known| known.name != name) {
            let places = Vec::new();
            wanted.push(WantedName { name, places });
        }
    }
    if wanted.is_empty() {
        return Err(Error::new("Give the name of a definition."));
    }
    Ok(wanted)
}

fn find_in_file(path: &str, content: &Masked, wanted: &mut [WantedName]) {
    let content = Rc::new(content.clone());
    let lines: Vec<MaskedStr> = content.masked_lines().collect();
    let bytes: Vec<&[u8]> = lines.iter().map(|line| line.as_str().as_bytes()).collect();
    let outline = Outline::new(&lines, &Layout::new(path, &bytes));
    for wanted in wanted.iter_mut().filter(|it| content.contains(it.name)) {
        for (rank, first, last) in outline.find(wanted.name, language_of(path)) {
            wanted.places.push(Place {
                rank,
                path: path.to_string(),
                content: Rc::clone(&content),
                lines: first as usize - 1..last as usize,
            });
        }
        wanted.places.sort_by_key(|place| place.rank);
        wanted.places.truncate(LOCATED + 1);
    }
}

/// Every name gets its first definition before any gets a second.
fn add_definitions(wanted: &[WantedName], answer: &mut ToolAnswer) {
    for turn in 0..LOCATED {
        for (at, own) in wanted.iter().enumerate() {
            let Some(place) = own.places.get(turn) else {
                continue;
            };
            let has_room = if turn < SHOWN {
                add_definition(place, answer)
            } else {
                let (name, lines) = (
                    Masked::line(own.name),
                    place.address_from(place.lines.start),
                );
                answer.add(&masked!("[{} is also at {}]", name, lines))
            };
            if !has_room {
                let left = wanted[at..].iter().filter(|it| it.places.len() > turn);
                let what = if turn == 0 {
                    "No room for"
                } else {
                    "No room for more of"
                };
                return note_names(answer, what, left, ". Ask again.");
            }
        }
    }
    let common = wanted.iter().filter(|it| it.places.len() > LOCATED);
    note_names(answer, "There are more of", common, ". Give a path.");
}

/// Returns whether there was room for any of it.
fn add_definition(place: &Place, answer: &mut ToolAnswer) -> bool {
    if !answer.add_file_name(&place.path) {
        return false;
    }
    let listing = Listing {
        name: &place.path,
        lines: &place.content.masked_lines().collect::<Vec<_>>(),
        line_bytes: LINE_BYTES,
        matches: &[],
    };
    let Range { start, end } = place.lines;
    let next = answer.add_lines(&listing, start..end.min(start + DEFINITION_LINES));
    if start < next && next < end {
        answer.note(&masked!("[The rest is at {}]", place.address_from(next)));
    }
    start < next
}

impl Place {
    fn address_from(&self, index: usize) -> Masked {
        let path = Masked::line(&self.path);
        masked!("{}:{}-{}", path, index + 1, self.lines.end)
    }
}
