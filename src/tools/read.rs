//! `read`: a file as it is, as it was, or as a diff.

use std::ops::Range;

use super::answer::{Listing, ToolAnswer};
use super::call::ToolCall;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::prompt::pieces;

pub(crate) const LINE_BYTES: usize = 2000;
const CHANGED_FILES: usize = 500;

pub(crate) fn read(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let path = &call.path;
    let (content, name) = match call.text("show") {
        Some("diff") => return diff(call, answer),
        Some("old") => (call.view.old_text(path)?, format!("{path} (old)")),
        _ => (call.view.text(path)?, path.clone()),
    };
    let Some(content) = content else {
        call.require_path()?;
        return Err(Error::new(format!("./{path} is a folder. Use ls.")));
    };
    let lines: Vec<MaskedStr> = content.masked_lines().collect();
    let listing = Listing {
        name: &name,
        lines: &lines,
        line_bytes: LINE_BYTES,
        matches: &[],
    };
    let next = answer.add_lines(&listing, wanted_lines(call, lines.len())?);
    note_rest(answer, "file", next, lines.len());
    Ok(())
}

/// Every changed line, with nothing summarised. For a folder, the files that changed in it.
fn diff(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let Some(mut file) = call.view.diff(&call.path)? else {
        return changed_files(call, answer);
    };
    file.mechanical.clear();
    let diff = pieces::render(&file, None);
    let rows: Vec<MaskedStr> = diff.masked_lines().collect();
    let wanted = wanted_lines(call, rows.len())?;
    let mut next = wanted.start;
    for row in &rows[wanted] {
        if !answer.add(&row.to_masked().shortened(LINE_BYTES)) {
            break;
        }
        next += 1;
    }
    note_rest(answer, "diff", next, rows.len());
    Ok(())
}

fn changed_files(call: &ToolCall, answer: &mut ToolAnswer) -> Result<()> {
    let mut names = Vec::new();
    for (old, new) in call.view.changes() {
        if !old.iter().chain(&new).any(|it| call.below(it).is_some()) {
            continue;
        }
        names.push(match (old, new) {
            (Some(old), Some(new)) if old != new => format!("{new} (renamed from {old})"),
            (Some(old), None) => format!("{old} (deleted)"),
            (None, Some(new)) => format!("{new} (new)"),
            (_, new) => new.unwrap_or_default().to_string(),
        });
    }
    if names.is_empty() {
        call.require_path()?;
        answer.note(&masked!("{} is unchanged.", Masked::line(&call.path)));
    }
    answer.add_names(names.iter().map(String::as_str), CHANGED_FILES);
    Ok(())
}

/// The indexes that `offset` and `limit` ask for, of `total` lines.
fn wanted_lines(call: &ToolCall, total: usize) -> Result<Range<usize>> {
    let start = call.number("offset").unwrap_or(1) - 1;
    if start >= total.max(1) {
        let lines = text::count(total, "line");
        return Err(Error::new(format!("{} has only {lines}.", call.path)));
    }
    let limit = call.number("limit").unwrap_or(usize::MAX);
    Ok(start..start.saturating_add(limit).min(total))
}

fn note_rest(answer: &mut ToolAnswer, what: &'static str, next: usize, total: usize) {
    if next < total {
        answer.note(&masked!(
            "[The {} has {} lines. Continue with offset={}.]",
            what,
            total,
            next + 1
        ));
    }
}
