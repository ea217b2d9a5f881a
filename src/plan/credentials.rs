//! Finds the credentials that a change adds: those whose value the file did not hold before, and
//! which did not move there from another file of the change.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};

use super::content;
use crate::base::error::{Context, Result};
use crate::base::ids::FindingId;
use crate::base::{ids, text};
use crate::change::{Change, Entry, FileVersion};
use crate::config::Settings;
use crate::diff::FileDiff;
use crate::masked;
use crate::masked::Masked;
use crate::secrets::{self, Secret};
use crate::verdict::{Author, Finding, Severity};

/// A file can have any size, so it is scanned in blocks of about this size.
const BLOCK_BYTES: u64 = 16 << 20;
/// The start of a file, which tells whether it is binary.
const START_BYTES: u64 = 8000;
/// A notice names no more files than this.
const NAMED_FILES: usize = 3;

/// A blocking credential that one file gains. It may have come from another.
pub(super) struct Gain {
    finding: Finding,
    digest: String,
}

/// The blocking credentials that a change adds, whether their files are reviewed or left out.
///
/// This makes no diff and has no size limit, so it serves where no review is planned.
pub(crate) fn added_by(change: &Change, settings: &Settings) -> Result<Vec<Finding>> {
    let mut gains = Vec::new();
    for entry in &change.entries {
        if !settings.allows_credentials(entry.path()) {
            gains.extend(added_to_stored(change, entry)?);
        }
    }
    without_moved(change, gains)
}

/// The findings for those gains that are no move. Each file that loses a value accounts for one
/// file that gains it, so a further copy is new.
pub(super) fn without_moved(change: &Change, gains: Vec<Gain>) -> Result<Vec<Finding>> {
    if gains.is_empty() {
        return Ok(Vec::new());
    }
    let mut losses: HashMap<String, usize> = HashMap::new();
    for entry in &change.entries {
        for digest in lost_by(change, entry)? {
            *losses.entry(digest).or_default() += 1;
        }
    }
    let mut findings = Vec::new();
    for gain in gains {
        match losses.get_mut(&gain.digest) {
            Some(left) if *left > 0 => *left -= 1,
            _ => findings.push(gain.finding),
        }
    }
    Ok(findings)
}

/// The digests of the values that a file held, and holds no more.
fn lost_by(change: &Change, entry: &Entry) -> Result<HashSet<String>> {
    let Some(old) = &entry.old else {
        return Ok(HashSet::new());
    };
    let held = scan_stored(change, old)?;
    let mut lost: HashSet<String> = held.into_iter().map(|secret| secret.digest).collect();
    if let Some(new) = entry.new.as_ref().filter(|_| !lost.is_empty()) {
        for secret in scan_stored(change, new)? {
            lost.remove(&secret.digest);
        }
    }
    Ok(lost)
}

/// The blocking credentials in the message of a commit or a tag, as `kind` says.
pub(crate) fn in_message(kind: &'static str, message: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen = HashSet::new();
    for credential in secrets::find("", message) {
        if !credential.blocks || !seen.insert(credential.digest.clone()) {
            continue;
        }
        findings.push(Finding {
            description: masked!(
                "A {} message holds a credential ({}).",
                kind,
                credential.kind
            ),
            file: None,
            line: None,
            ..finding("", &credential)
        });
    }
    findings
}

/// The blocking credentials that one file gains, given its text before and after.
pub(super) fn added(entry: &Entry, old: &str, new: &str) -> Vec<Gain> {
    let found = scan(entry.path(), new, 0);
    if !any_blocks(&found) {
        return Vec::new();
    }
    gains(entry, &found, &scan(entry.path(), old, 0))
}

/// Like [`added`], for a file that has not been read.
pub(super) fn added_to_stored(change: &Change, entry: &Entry) -> Result<Vec<Gain>> {
    let Some(new) = &entry.new else {
        return Ok(Vec::new());
    };
    if entry.old.as_ref().is_some_and(|old| old.id == new.id) {
        return Ok(Vec::new());
    }
    let found = scan_stored(change, new)?;
    if !any_blocks(&found) {
        return Ok(Vec::new());
    }
    let known = match &entry.old {
        Some(old) => scan_stored(change, old)?,
        None => Vec::new(),
    };
    Ok(gains(entry, &found, &known))
}

/// Tells the user which changed lines the reviewer could not read whole, if there are any.
pub(super) fn masking_notice(files: &[FileDiff]) -> Option<Masked> {
    let mut lines = 0;
    let mut paths = Vec::new();
    for file in files {
        let changed = file.lines().filter(|line| line.sign != ' ');
        let masked = changed.filter(|line| secrets::has_mark(&line.text)).count();
        if masked > 0 {
            lines += masked;
            paths.push(&file.path);
        }
    }
    if paths.is_empty() {
        return None;
    }
    let mut named = Masked::join(paths.iter().copied().take(NAMED_FILES), ", ");
    if paths.len() > NAMED_FILES {
        named.push(masked!(" and {} more", paths.len() - NAMED_FILES));
    }
    let lines = Masked::line(&text::count(lines, "changed line"));
    Some(masked!("Values are masked on {}, in {}.", lines, named))
}

fn any_blocks(found: &[Secret]) -> bool {
    found.iter().any(|credential| credential.blocks)
}

fn scan_stored(change: &Change, version: &FileVersion) -> Result<Vec<Secret>> {
    change.stream(version, |_, body| {
        scan_stream(&version.path, body).context(format_args!("cannot read {}", version.path))
    })
}

/// Scans a text file block by block. Of a binary file, only the start is read.
fn scan_stream(path: &str, body: &mut dyn Read) -> io::Result<Vec<Secret>> {
    let mut body = BufReader::new(body);
    let mut found = Vec::new();
    let mut block = Vec::new();
    body.by_ref().take(START_BYTES).read_to_end(&mut block)?;
    if content::is_binary(&block) {
        return Ok(found);
    }
    let mut lines_before = 0;
    loop {
        body.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
        // A block ends with a whole line, so that no token is cut in two.
        let mut rest_of_line = body.by_ref().take(BLOCK_BYTES);
        rest_of_line.read_until(b'\n', &mut block)?;
        if block.is_empty() {
            return Ok(found);
        }
        let text = text::decode(&block).text;
        found.extend(scan(path, &text, lines_before));
        lines_before += text.matches('\n').count() as u32;
        block.clear();
    }
}

fn scan(path: &str, text: &str, lines_before: u32) -> Vec<Secret> {
    let mut found = secrets::find(path, text);
    for secret in &mut found {
        secret.line += lines_before;
    }
    found
}

/// One gain for each blocking value that is not among the `known` ones.
fn gains(entry: &Entry, found: &[Secret], known: &[Secret]) -> Vec<Gain> {
    let mut seen: HashSet<&str> = known.iter().map(|old| old.digest.as_str()).collect();
    let mut gains = Vec::new();
    for credential in found.iter().filter(|credential| credential.blocks) {
        let is_new = seen.insert(&credential.digest);
        if is_new {
            gains.push(Gain {
                finding: finding(entry.path(), credential),
                digest: credential.digest.clone(),
            });
        }
    }
    gains
}

fn finding(path: &str, credential: &Secret) -> Finding {
    let digest = ids::digest([path, &credential.digest]);
    Finding {
        id: FindingId::new(ids::short(&digest, 6)),
        author: Author::Scanner,
        severity: Severity::Critical,
        description: masked!("This line adds a credential ({}).", credential.kind),
        file: Some(Masked::line(path)),
        line: Some(credential.line),
        rejects: true,
        ..Finding::default()
    }
}
