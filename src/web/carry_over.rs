//! Moves a draft from one version of a change to the next, so that no comment is lost and none
//! ends up on other code than it was written for.

use super::Review;
use super::draft::{Draft, DraftComment, DraftFile};
use super::file_lines::FileLines;
use crate::diff::DiffSide;

/// `files` are the review's files. The draft's positions still refer to those of its owner.
pub fn carry_over(draft: &mut Draft, files: &[DraftFile], review: &Review, lines: &FileLines) {
    let earlier_files = &draft.owner.files;
    for comment in &mut draft.comments {
        let Some(earlier) = comment.file.and_then(|index| earlier_files.get(index)) else {
            comment.file = None;
            continue;
        };
        comment.file = position_of(&earlier.path, review);
        let Some(index) = comment.file else {
            detach(comment, &earlier.path, "which has left the change");
            continue;
        };
        // All versions have the same base, so old lines keep their numbers.
        if files[index].digest == earlier.digest || comment.old_side || comment.lines.is_none() {
            continue;
        }
        match find_again(comment, &lines.numbered(index, DiffSide::New)) {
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
fn position_of(path: &str, review: &Review) -> Option<usize> {
    let files = review.files;
    let by_name = files.iter().position(|file| file.path == path);
    by_name.or_else(|| {
        files
            .iter()
            .position(|file| file.old_path.as_deref() == Some(path))
    })
}

/// The nearest lines that read exactly as those which the comment was written on.
fn find_again(comment: &DraftComment, lines: &[(u32, &str)]) -> Option<(u32, u32)> {
    let (first, last) = comment.lines?;
    let wanted: Vec<&str> = comment.code.as_deref()?.split('\n').collect();
    let mut matches = Vec::new();
    for window in lines.windows(wanted.len()) {
        let range = (window[0].0, window[window.len() - 1].0);
        let has_no_gap = range.1 - range.0 == last.saturating_sub(first);
        if has_no_gap && window.iter().map(|(_, text)| text).eq(&wanted) {
            matches.push(range);
        }
    }
    matches
        .into_iter()
        .min_by_key(|(start, _)| start.abs_diff(first))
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
