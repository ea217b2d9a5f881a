//! `definition`: a whole function, type or constant, by its name.

use std::ops::ControlFlow;

use regex::Regex;

use super::answer::{Listing, ToolAnswer};
use super::call::ToolCall;
use super::read::LINE_BYTES;
use crate::base::error::{Context, Error, Result};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::code::{Layout, Outline};
use crate::plan::view::Search;

const NAMES: usize = 12;
/// Of one name, so many definitions are shown, and so many are located.
const SHOWN: usize = 3;
const LOCATED: usize = 15;
const DEFINITION_LINES: usize = 250;

struct WantedName<'a> {
    name: &'a str,
    found: usize,
}

pub(crate) fn definition(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let mut wanted = wanted_names(call.text("name").unwrap_or_default())?;
    let names: Vec<String> = wanted.iter().map(|it| regex::escape(it.name)).collect();
    let pattern = Regex::new(&names.join("|")).context("bad name")?;
    let scope = call.scope("glob")?;
    // A definition in a changed file is the likeliest to be meant, so those files come first.
    for in_changed_files in [true, false] {
        let search = Search {
            pattern: &pattern,
            covers: &|path| scope.covers(path) && call.view.is_changed(path) == in_changed_files,
            insists_on: &|path| scope.names(path),
            cancelled: call.cancelled,
        };
        let mut passed_over = call.view.search(&search, |path, content| {
            add_file(path, content, &mut wanted, answer);
            ControlFlow::Continue(())
        })?;
        if wanted.iter().all(|name| name.found > 0) {
            passed_over.generated.clear();
        }
        answer.note_passed_over(&passed_over);
    }
    for WantedName { name, found } in wanted {
        let name = Masked::line(name);
        if found == 0 {
            answer.note(&masked!("[No definition of {} was found. Try grep.]", name));
        } else if found > LOCATED {
            answer.note(&masked!(
                "[{} has {} definitions. Give a path.]",
                name,
                found
            ));
        }
    }
    Ok(())
}

/// Of `Type::method()` or `object.method`, only the last name counts.
fn wanted_names(text: &str) -> Result<Vec<WantedName<'_>>> {
    let mut wanted: Vec<WantedName> = Vec::new();
    for word in text.split([' ', ',', '|', '\n']) {
        let name = word.rsplit(['.', ':']).next().unwrap_or(word);
        let name = name.trim_end_matches("()");
        if !name.is_empty() && wanted.iter().all(|known| known.name != name) {
            wanted.push(WantedName { name, found: 0 });
        }
        if wanted.len() > NAMES {
            return Err(Error::new(format!("Give at most {NAMES} names.")));
        }
    }
    if wanted.is_empty() {
        return Err(Error::new("Give the name of a definition."));
    }
    Ok(wanted)
}

fn add_file(path: &str, content: &Masked, wanted: &mut [WantedName], answer: &mut ToolAnswer) {
    let lines: Vec<MaskedStr> = content.masked_lines().collect();
    let bytes: Vec<&[u8]> = lines.iter().map(|line| line.as_str().as_bytes()).collect();
    let outline = Outline::new(&lines, &Layout::new(path, content, &bytes));
    let listing = Listing {
        name: path,
        lines: &lines,
        line_bytes: LINE_BYTES,
        matches: &[],
    };
    for wanted in wanted {
        for (first, last) in outline.find(wanted.name) {
            wanted.found += 1;
            if wanted.found <= SHOWN {
                add_definition(&listing, first as usize, last as usize, answer);
            } else if wanted.found <= LOCATED {
                let (name, path) = (Masked::line(wanted.name), Masked::line(path));
                answer.note(&masked!(
                    "[{} is also at {}:{}-{}]",
                    name,
                    path,
                    first,
                    last
                ));
            }
        }
    }
}

fn add_definition(listing: &Listing, first: usize, last: usize, answer: &mut ToolAnswer) {
    let start = first - 1;
    let mut next = start;
    if answer.add_file_name(listing.name) {
        next = answer.add_lines(listing, start..last.min(start + DEFINITION_LINES));
    }
    if next < last {
        let path = Masked::line(listing.name);
        answer.note(&masked!("[The rest is at {}:{}-{}]", path, next + 1, last));
    }
}
