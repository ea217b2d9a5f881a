//! A patch from `git diff`, `git format-patch` or `diff -u`.

use std::collections::HashMap;

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{Line, Patch};

use super::{Change, ChangeSource, Entry, FILE_LIMIT, FileVersion};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::git::Repo;
use crate::git::trees::{EXECUTABLE, REGULAR, SUBMODULE, SYMLINK};

/// Stands for a line that the patch does not show, so that line numbers stay true.
const UNKNOWN_LINE: &str = "…\n";
const MAX_UNKNOWN_LINES: usize = 2_000_000;

pub fn patch<'r>(repo: Option<&'r Repo>, name: &str, bytes: &[u8]) -> Result<Change<'r>> {
    let staged = |path: &str| repo?.staged_file(path, FILE_LIMIT).ok().flatten();
    let entries = entries(&text::decode(bytes).text, &staged).map_err(|cause| {
        Error::new(format!("{name} is not a whole patch: {cause}"))
            .with_hint("Make it again with `git diff` or `diff -uN`.")
    })?;
    Change::overlay(
        repo,
        ChangeSource::Patch,
        format!("the patch from {name}"),
        entries,
    )
}

/// `staged` gives a file's content in the index, which supplies the lines around the hunks.
pub fn entries(text: &str, staged: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<Vec<Entry>, String> {
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    let text = without_mail(as_generated(text)?);
    let starting = |start: &'static str| {
        text.lines()
            .filter_map(move |line| line.strip_prefix(start))
    };
    let from_git = starting("diff --git ").next().is_some();
    let unshown = if from_git {
        starting("Submodule ").next()
    } else {
        starting("Only in ").next()
    };
    if let Some(file) = unshown {
        return Err(format!(
            "it lacks the content of {}",
            file.replace(": ", "/")
        ));
    }
    let options = if from_git {
        ParseOptions::gitdiff()
    } else {
        ParseOptions::unidiff()
    };
    let files: Vec<_> = PatchSet::parse(text.as_str(), options)
        .collect::<Result<_, _>>()
        .map_err(|error| format!("it is truncated or malformed ({error})"))?;

    // The parser passes over what it does not know, and nothing may go unreviewed that way.
    let hunks: usize = files
        .iter()
        .filter_map(|file| file.patch().as_text())
        .map(|patch| patch.hunks().len())
        .sum();
    if hunks != starting("@@").count() {
        return Err("it has hunks that belong to no file, or a merge's combined hunks".into());
    }

    let mut reader = Reader {
        staged,
        entries: Vec::new(),
        latest: HashMap::new(),
        unknown_left: MAX_UNKNOWN_LINES,
    };
    files.iter().try_for_each(|file| reader.add(file))?;
    if !from_git {
        let binaries = starting("Binary files ")
            .filter_map(|rest| rest.strip_suffix(" differ")?.rsplit_once(" and "));
        for (old, new) in binaries {
            let (old, new) = without_prefixes(old, new);
            reader
                .entries
                .push(binary_entry(Some((old, REGULAR)), Some((new, REGULAR))));
        }
    }
    Ok(reader.entries)
}

/// Undoes what an editor or a shell does to a patch: CRLF on every line, and a lost last line end.
fn as_generated(text: &str) -> Result<String, String> {
    let is_header = |line: &&str| {
        ["diff ", "--- "]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let saved_with_crlf = text
        .split('\n')
        .find(is_header)
        .is_some_and(|line| line.ends_with('\r'));
    let mut text = if saved_with_crlf {
        text.replace("\r\n", "\n")
    } else {
        text.to_string()
    };
    if !text.ends_with('\n') {
        let last = text.rsplit('\n').next().unwrap_or_default();
        if !last.starts_with(|c: char| c == ' ' || c == '\\' || c.is_ascii_digit()) {
            return Err("its last line has no line end, so it may be truncated".into());
        }
        text.push('\n');
    }
    Ok(text)
}

/// Drops each mail's headers, message and signature, in which any line can look like part of a patch.
fn without_mail(text: String) -> String {
    let starts_mail =
        |line: &str| line.starts_with("From ") && line.ends_with(" Mon Sep 17 00:00:00 2001\n");
    let is_patch = |line: &&str| {
        line.starts_with([' ', '+', '-', '\\', '@', '\n']) || line.starts_with("diff --git ")
    };
    let mut lines = text.split_inclusive('\n').peekable();
    if !lines.peek().is_some_and(|line| starts_mail(line)) {
        return text;
    }
    let (mut kept, mut in_patch) = (String::new(), false);
    while let Some(line) = lines.next() {
        let signs = line == "-- \n" && lines.peek().is_some_and(|next| !is_patch(next));
        in_patch = line.starts_with("diff --git ") || (in_patch && !signs && !starts_mail(line));
        kept.extend(in_patch.then_some(line));
    }
    kept
}

type Named<'a> = Option<(&'a str, u32)>;

struct Reader<'a> {
    staged: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    entries: Vec<Entry>,
    /// Which entry holds a file's whole content so far. A series can touch a file again.
    latest: HashMap<String, usize>,
    unknown_left: usize,
}

impl Reader<'_> {
    fn add(&mut self, file: &FilePatch<'_, str>) -> Result<(), String> {
        let (old, new) = names(file);
        let Some(patch) = file.patch().as_text() else {
            self.entries.push(binary_entry(old, new));
            return Ok(());
        };
        let path = new.or(old).map_or("", |(path, _)| path);
        if patch.hunks().is_empty() && (patch.original().is_some() || old == new) {
            return Err(format!("it is truncated after the header of {path}"));
        }
        let earlier = old.and_then(|(path, _)| self.latest.remove(path));
        let known = match (old, earlier) {
            (None, _) => Some(Vec::new()),
            (_, Some(at)) => self.entries[at]
                .new
                .as_ref()
                .and_then(FileVersion::bytes)
                .map(<[u8]>::to_vec),
            (Some((path, _)), None) => (self.staged)(path),
        };
        let applied =
            known.and_then(|known| weave(patch, Some(&text::decode(&known).text), &mut 0));
        let earlier = earlier.filter(|_| applied.is_some());
        let already_staged = || {
            let (after, before) = weave(
                &patch.reverse(),
                Some(&text::decode(&(self.staged)(path)?).text),
                &mut 0,
            )?;
            Some((before, after))
        };
        let source = if applied.is_some() { old } else { new.or(old) };
        let whole = applied.or_else(already_staged);
        let fragment = whole.is_none();
        let (before, after) = whole
            .or_else(|| weave(patch, None, &mut self.unknown_left))
            .ok_or_else(|| format!("the line numbers of {path} are out of order or too large"))?;
        if (old.is_none() && !before.is_empty()) || (new.is_none() && !after.is_empty()) {
            return Err(format!("the hunks of {path} contradict its header"));
        }

        let side = |named: Named, text: String| {
            named.map(|(path, mode)| FileVersion::in_memory(path, mode, text.into_bytes()))
        };
        let filled_from = source.filter(|_| !fragment).map(|(path, _)| path.into());
        let mut entry = Entry {
            old: side(old, before),
            new: side(new, after),
            fragment,
            filled_from,
        };
        if matches!(file.operation(), FileOperation::Copy { .. }) {
            entry.old = None;
        }
        let at = match earlier.filter(|_| entry.old.is_some() && entry.new.is_some()) {
            Some(at) => {
                self.entries[at].new = entry.new;
                at
            }
            None => {
                self.entries.push(entry);
                self.entries.len() - 1
            }
        };
        if !fragment {
            self.latest.insert(path.into(), at);
        }
        Ok(())
    }
}

/// The file before and after. Lines between hunks come from `known`, which the hunks must then match.
fn weave(
    patch: &Patch<'_, str>,
    known: Option<&str>,
    unknown_left: &mut usize,
) -> Option<(String, String)> {
    let mut known = known.map(|text| text.split_inclusive('\n'));
    let (mut before, mut after) = (String::new(), String::new());
    let mut passed = 0;
    for hunk in patch.hunks() {
        let range = hunk.old_range();
        let start = if range.is_empty() {
            range.start()
        } else {
            range.start().checked_sub(1)?
        };
        for _ in 0..start.checked_sub(passed)? {
            let line = match &mut known {
                Some(lines) => lines.next()?,
                None => {
                    *unknown_left = unknown_left.checked_sub(1)?;
                    UNKNOWN_LINE
                }
            };
            before.push_str(line);
            after.push_str(line);
        }
        for line in hunk.lines() {
            if let Line::Context(text) | Line::Delete(text) = line {
                if known
                    .as_mut()
                    .is_some_and(|lines| lines.next() != Some(text))
                {
                    return None;
                }
                before.push_str(text);
            }
            if let Line::Context(text) | Line::Insert(text) = line {
                after.push_str(text);
            }
        }
        passed = start + range.len();
    }
    let rest: String = known.into_iter().flatten().collect();
    Some((before + &rest, after + &rest))
}

fn names<'a>(file: &'a FilePatch<'_, str>) -> (Named<'a>, Named<'a>) {
    let mode = |mode: Option<&FileMode>| match mode {
        None | Some(FileMode::Regular) => REGULAR,
        Some(FileMode::Executable) => EXECUTABLE,
        Some(FileMode::Symlink) => SYMLINK,
        Some(FileMode::Gitlink) => SUBMODULE,
    };
    let (old, new) = match file.operation() {
        FileOperation::Create(path) => (None, Some(without_prefix(path))),
        FileOperation::Delete(path) => (Some(without_prefix(path)), None),
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(&**from), Some(&**to))
        }
        FileOperation::Modify { original, modified } => {
            let (old, new) = without_prefixes(original, modified);
            (Some(old), Some(new))
        }
    };
    (
        old.map(|path| (path, mode(file.old_mode()))),
        new.map(|path| (path, mode(file.new_mode()))),
    )
}

/// Drops `a/` or `b/`, or the letter that `diff.mnemonicPrefix` puts there.
fn without_prefix(path: &str) -> &str {
    match path.split_once('/') {
        Some(("a" | "b" | "c" | "i" | "o" | "w" | ".", rest)) => rest,
        _ => path,
    }
}

/// `old/x` and `new/x` are both `x`. `x.orig` and `x` are one file too, and keep their names.
fn without_prefixes<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    match (old.split_once('/'), new.split_once('/')) {
        (Some((a, old)), Some((b, new))) if (a != b || a == ".") && old == new => (old, new),
        _ => (old, new),
    }
}

/// The content is not at hand, so a NUL marks each side as binary.
fn binary_entry(old: Named, new: Named) -> Entry {
    let side = |named: Named, mark: u8| {
        named.map(|(path, mode)| FileVersion::in_memory(path, mode, vec![0, mark]))
    };
    Entry {
        old: side(old, 0),
        new: side(new, 1),
        fragment: true,
        filled_from: None,
    }
}
