//! Undoes what editors, shells and mail do to a patch.

use std::borrow::Cow;

use crate::base::text;

/// The lines, each with its line end.
pub(crate) fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

/// The patch as the program that made it printed it.
pub(crate) fn as_generated(bytes: &[u8]) -> Vec<u8> {
    let mut patch = without_byte_order_mark(bytes).into_owned();
    // `$(git diff)` drops every line end at the end, and a binary patch needs two.
    if !patch.ends_with(b"\n") {
        patch.push(b'\n');
        if ends_in_binary_data(&patch) {
            patch.push(b'\n');
        }
    }
    if was_saved_with_crlf(&patch) {
        patch = with_lf(&patch);
    }
    if lines(&patch).next().is_some_and(starts_mail) {
        patch = without_mail(&patch);
    }
    patch
}

/// PowerShell saves a patch as UTF-16. With no mark, the bytes stay as they are.
pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    let decoded = text::decode(bytes);
    if decoded.encoding != "UTF-8" {
        return decoded.text.into_owned().into_bytes().into();
    }
    let mark = "\u{feff}".as_bytes();
    bytes.strip_prefix(mark).unwrap_or(bytes).into()
}

fn ends_in_binary_data(patch: &[u8]) -> bool {
    lines(patch)
        .rev()
        .take_while(|line| !line.starts_with(b"diff --git "))
        .any(|line| line.starts_with(b"GIT binary patch"))
}

/// A CR on a changed line may be the file's own, but one on a header is not.
fn was_saved_with_crlf(patch: &[u8]) -> bool {
    lines(patch)
        .find(|line| line.starts_with(b"diff ") || line.starts_with(b"--- "))
        .is_some_and(|header| header.ends_with(b"\r\n"))
}

fn with_lf(patch: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(patch.len());
    for line in lines(patch) {
        match line.strip_suffix(b"\r\n") {
            Some(content) => {
                converted.extend_from_slice(content);
                converted.push(b'\n');
            }
            None => converted.extend_from_slice(line),
        }
    }
    converted
}

/// Drops each mail's headers, message and signature, in which any line can look like a patch's.
fn without_mail(mails: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut in_patch = false;
    let mut lines = lines(mails).peekable();
    while let Some(line) = lines.next() {
        // The same line removes a "- " from a file, but then more of the patch follows.
        let starts_signature =
            line == b"-- \n" && lines.peek().is_some_and(|next| !is_patch_line(next));
        if line.starts_with(b"diff --git ") {
            in_patch = true;
        } else if starts_signature || starts_mail(line) {
            in_patch = false;
        }
        if in_patch {
            kept.extend_from_slice(line);
        }
    }
    kept
}

/// `git format-patch` starts each mail with this fixed date.
fn starts_mail(line: &[u8]) -> bool {
    line.starts_with(b"From ") && line.ends_with(b" Mon Sep 17 00:00:00 2001\n")
}

fn is_patch_line(line: &[u8]) -> bool {
    matches!(line[0], b' ' | b'+' | b'-' | b'\\' | b'@' | b'\n') || line.starts_with(b"diff --git ")
}
