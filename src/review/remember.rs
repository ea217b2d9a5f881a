//! `dismiss --remember`: adds a dismissal's reason to the guidelines, as a rule for the whole team.
//! The finding is left out, since it was wrong and every later review would have to read it.

use std::fs;
use std::io::Write;

use crate::base::error::{Context, Error, Result};
use crate::base::files;
use crate::base::text::one_line;
use crate::config::TEXT_LIMIT;
use crate::git::Repo;
use crate::plan::rules::{GUIDELINES_FILE, folders_of};
use crate::verdict::{Author, Finding};

const LINE_START: &str = "- Settled for ";

/// Whether guidelines hold nothing but remembered dismissals.
pub(crate) fn is_only_remembered(guidelines: &str) -> bool {
    guidelines
        .lines()
        .all(|line| line.trim().is_empty() || line.starts_with(LINE_START))
}

/// Appends the rule to the nearest guidelines above the finding's file, or else to a new file at
/// the root. Returns that file's path from the root.
pub(crate) fn remember(repo: &Repo, finding: &Finding, reason: &str) -> Result<String> {
    repo.require_worktree()?;
    if finding.author == Author::Scanner {
        return Err(
            Error::new("guidelines have no say in the check for credentials")
                .with_hint("To allow them in a file for good, list it under `allow-credentials`."),
        );
    }
    let place = finding.file.as_deref().unwrap_or("the whole project");
    let line = format!("{LINE_START}{place}: {}", one_line(reason));
    let path = nearest_guidelines(repo, finding.file.as_deref().unwrap_or_default());
    append_line(repo, &path, &line)
        .map_err(|error| error.with_hint(format!("Add this line to {path} yourself:\n{line}")))?;
    Ok(path)
}

/// A model can name any path, so only a file that is really inside the worktree counts.
fn nearest_guidelines(repo: &Repo, file: &str) -> String {
    let mut nearest = GUIDELINES_FILE.to_string();
    for folder in folders_of(file) {
        let path = format!("{folder}{GUIDELINES_FILE}");
        let real = repo.root.join(&path).canonicalize();
        if real.is_ok_and(|real| repo.name_of(&real).as_ref() == Some(&path)) {
            nearest = path;
        }
    }
    nearest
}

fn append_line(repo: &Repo, path: &str, line: &str) -> Result<()> {
    let file = repo.root.join(path);
    let mut existing = String::new();
    if let Ok(about) = fs::symlink_metadata(&file) {
        if !about.is_file() {
            return Err(Error::new(format!("{path} is a link or a folder")));
        }
        existing = String::from_utf8(files::read(&file, TEXT_LIMIT)?)
            .context(format_args!("{path} is not UTF-8"))?;
    }
    if existing.lines().any(|known| known == line) {
        return Ok(());
    }
    let line_end = if existing.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let mut addition = String::new();
    if !existing.is_empty() && !existing.ends_with('\n') {
        addition += line_end;
    }
    if existing
        .lines()
        .last()
        .is_some_and(|last| !last.is_empty() && !last.starts_with(LINE_START))
    {
        addition += line_end;
    }
    addition += line;
    addition += line_end;
    let mut opened = fs_err::OpenOptions::new()
        .append(true)
        .create(true)
        .open(&file)?;
    Ok(opened.write_all(addition.as_bytes())?)
}
