//! Moves drafts and findings from one version of a change to another, so that none is lost and
//! none ends up on other code than it was written for.

use super::PageContent;
use super::draft::{Draft, DraftComment, DraftFile};
use super::file_lines::FileLines;
use crate::account::Thread;
use crate::diff::DiffSide;

/// `files` are the review's files. The draft's positions still refer to those of its owner.
pub(crate) fn carry_over(
    draft: &mut Draft,
    files: &[DraftFile],
    page: &PageContent,
    lines: &FileLines,
) {
    let earlier_files = &draft.owner.files;
    for comment in &mut draft.comments {
        let Some(earlier) = comment.file.and_then(|index| earlier_files.get(index)) else {
            comment.file = None;
            continue;
        };
        comment.file = position_of(&earlier.path, page);
        let Some(index) = comment.file else {
            detach(comment, &earlier.path, "which has left the change");
            continue;
        };
        // All versions have the same base, so old lines keep their numbers.
        if files[index].digest == earlier.digest || comment.old_side || comment.lines.is_none() {
            continue;
        }
        match find_again(comment, index, lines) {
            Some(range) => comment.lines = Some(range),
            None => detach(comment, &earlier.path, "which has changed since"),
        }
    }

    // A file that has changed must be viewed again.
    let mut viewed = Vec::new();
    for &index in &draft.viewed {
        let earlier = earlier_files.get(index);
        viewed.extend(files.iter().position(|file| Some(file) == earlier));
    }
    draft.viewed = viewed;
    draft.carried = !draft.comments.is_empty();
}

/// Where the file is in this review, under that name or renamed from it.
fn position_of(path: &str, page: &PageContent) -> Option<usize> {
    let files = page.files;
    let by_name = files.iter().position(|file| file.diff.path == path);
    by_name.or_else(|| files.iter().position(|file| file.has_name(path)))
}

/// Where the lines that a comment was written on are now.
fn find_again(comment: &DraftComment, file: usize, lines: &FileLines) -> Option<(u32, u32)> {
    let (first, _) = comment.lines?;
    lines.find(file, DiffSide::New, comment.code.as_deref()?, first)
}

/// A finding from another version of the change is moved to where its code is now. If that is
/// gone, the finding loses its line numbers, and the page shows it with its quotation.
pub(crate) fn relocated(mut thread: Thread, page: &PageContent, lines: &FileLines) -> Thread {
    let (change, finding) = (page.change, &mut thread.finding);
    let (side, is_same_version) = if finding.old_side {
        (
            DiffSide::Old,
            finding.tree == change.tree || page.series.is_some(),
        )
    } else {
        (DiffSide::New, finding.tree == change.tree)
    };
    let file = finding
        .file
        .as_ref()
        .and_then(|path| position_of(path, page));
    let (Some(file), Some(line)) = (file, finding.line) else {
        return thread;
    };
    finding.file = Some(page.files[file].diff.path.clone());
    if is_same_version {
        return thread;
    }
    let length = finding.end_line.map(|end| end.saturating_sub(line));
    let quote = finding.quote.as_deref();
    let found = quote.and_then(|quote| lines.find(file, side, quote, line));
    finding.line = found.map(|(first, _)| first);
    finding.end_line = finding
        .line
        .zip(length)
        .map(|(first, length)| first + length);
    thread
}

/// Takes a comment off lines that are gone. What it was about, and any suggested code, become part
/// of its text.
fn detach(comment: &mut DraftComment, path: &str, why: &str) {
    let location = match comment.lines {
        Some((first, last)) if first < last => format!("{path}:{first}-{last}"),
        Some((first, _)) => format!("{path}:{first}"),
        None => path.to_owned(),
    };
    for wording in [&mut comment.saved, &mut comment.editing] {
        let Some(wording) = wording else { continue };
        let mut paragraphs = Vec::new();
        if !wording.text.trim().is_empty() {
            paragraphs.push(wording.text.clone());
        }
        match wording.replacement.take() {
            Some(code) if comment.code.as_ref() == Some(&code) => {}
            Some(code) if code.is_empty() => paragraphs.push("Remove these lines.".to_owned()),
            Some(code) => paragraphs.push(format!("Suggested code:\n{code}")),
            None => {}
        }
        if paragraphs.is_empty() {
            continue;
        }
        paragraphs.push(match &comment.code {
            Some(code) => format!("Written on {location}, {why}:\n{code}"),
            None => format!("Written on {location}, {why}."),
        });
        wording.text = paragraphs.join("\n\n");
    }
    comment.lines = None;
    comment.old_side = false;
    comment.code = None;
}
