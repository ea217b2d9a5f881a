//! `grep`: the matching lines, grouped by file.

use std::ops::ControlFlow;

use regex::{Regex, RegexBuilder};

use super::answer::{Listing, ToolAnswer};
use super::call::ToolCall;
use crate::base::error::{Context, Result};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::view::{PassedOver, Search};

const LINE_BYTES: usize = 400;
const MATCHES: usize = 100;
const CONTEXT_LINES: usize = 50;
const AFTER_LINES: usize = 200;

struct Grep {
    regex: Regex,
    before: usize,
    after: usize,
    matches_left: usize,
}

pub(crate) fn grep(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let mut pattern = call.text("pattern").unwrap_or_default().to_string();
    if call.flag("literal") {
        pattern = regex::escape(&pattern);
    }
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(call.flag("ignoreCase"))
        .multi_line(true)
        .crlf(true)
        .build()
        .context("bad pattern")?;
    let context = call.number("context").unwrap_or(0).min(CONTEXT_LINES);
    let mut grep = Grep {
        regex: regex.clone(),
        before: context,
        after: call.number("after").unwrap_or(context).min(AFTER_LINES),
        matches_left: call.number("limit").unwrap_or(MATCHES),
    };
    let scope = call.scope("glob")?;
    let mut search = Search {
        pattern: &regex,
        covers: &|path| scope.covers(path),
        insists_on: &|path| scope.names(path),
        cancelled: call.cancelled,
    };
    let mut passed_over = grep.run(call, &search, answer)?;
    // To name a folder in which only generated files match is to ask for them.
    let mut generated = passed_over.generated.iter();
    if answer.is_empty() && generated.any(|path| call.is_folder_of(path)) {
        search.insists_on = &|_| true;
        passed_over = grep.run(call, &search, answer)?;
    }
    answer.note_passed_over(&passed_over);
    Ok(())
}

impl Grep {
    fn run(
        &mut self,
        call: &ToolCall,
        search: &Search,
        answer: &mut ToolAnswer,
    ) -> Result<PassedOver> {
        call.view.search(search, |path, content| {
            if self.add_file(path, content, answer) {
                return ControlFlow::Continue(());
            }
            answer.note(&"[There are more matches. Narrow the path or the pattern.]".into());
            ControlFlow::Break(())
        })
    }

    /// Returns whether there was room for every match.
    fn add_file(&mut self, path: &str, content: &Masked, answer: &mut ToolAnswer) -> bool {
        let lines: Vec<MaskedStr> = content.masked_lines().collect();
        let mut matches: Vec<usize> = (0..lines.len())
            .filter(|&index| self.regex.is_match(&lines[index]))
            .collect();
        if matches.is_empty() {
            return true;
        }
        if self.matches_left == 0 || !answer.add_file_name(path) {
            return false;
        }
        let is_complete = matches.len() <= self.matches_left;
        matches.truncate(self.matches_left);
        self.matches_left -= matches.len();
        let listing = Listing {
            name: path,
            lines: &lines,
            line_bytes: LINE_BYTES,
            matches: &matches,
        };
        if self.before + self.after == 0 {
            return add_bare_matches(&listing, answer) && is_complete;
        }
        self.add_with_context(&listing, answer) && is_complete
    }

    fn add_with_context(&self, listing: &Listing, answer: &mut ToolAnswer) -> bool {
        let reach = self.before + self.after + 1;
        let groups = listing.matches.chunk_by(|a, b| b - a <= reach);
        for (at, group) in groups.enumerate() {
            if at > 0 {
                answer.note(&"...".into());
            }
            let start = group[0].saturating_sub(self.before);
            let end = (group[group.len() - 1] + self.after + 1).min(listing.lines.len());
            if answer.add_lines(listing, start..end) < end {
                return false;
            }
        }
        true
    }
}

/// Without the lines around it, a match's indentation tells nothing.
fn add_bare_matches(listing: &Listing, answer: &mut ToolAnswer) -> bool {
    let held = answer.held_matches(listing);
    for &index in listing.matches {
        if held.binary_search(&index).is_ok() {
            continue;
        }
        let line = listing.lines[index];
        let code = line.slice(line.len() - line.trim_start().len()..);
        let code = code.to_masked().shortened(LINE_BYTES);
        if !answer.add(&masked!("{}: {}", index + 1, code)) {
            return false;
        }
    }
    if held.is_empty() {
        return true;
    }
    let numbers = Masked::join(held.iter().map(|index| index + 1), " ");
    answer.add(&masked!("[{} as above]", numbers))
}
