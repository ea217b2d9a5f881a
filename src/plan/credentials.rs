//! Finds the credentials that a change adds: those whose value the file did not hold before.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

use crate::base::error::{Context, Result};
use crate::base::ids::FindingId;
use crate::base::{ids, text};
use crate::change::{Change, Entry, FileVersion};
use crate::masked;
use crate::masked::Masked;
use crate::secrets;
use crate::verdict::{Author, Finding, Severity};

/// A file that is left out can have any size, so it is scanned in blocks of about this size.
const BLOCK_BYTES: u64 = 16 << 20;

struct Hit {
    kind: &'static str,
    line: u32,
    /// A digest of the value, blind to how it is wrapped or indented.
    value: String,
    blocks: bool,
}

pub fn added(entry: &Entry, old: &str, new: &str) -> Vec<Finding> {
    let hits = scan(entry.path(), new, 0);
    let known = if hits.iter().any(|hit| hit.blocks) {
        scan(entry.path(), old, 0)
    } else {
        Vec::new()
    };
    findings(entry, hits, &known)
}

/// Like [`added`], for a file that has not been read.
pub fn added_to_stored(change: &Change, entry: &Entry) -> Result<Vec<Finding>> {
    let scan_side = |side: &Option<FileVersion>| {
        side.as_ref()
            .map_or(Ok(Vec::new()), |side| scan_stored(change, side))
    };
    let hits = scan_side(&entry.new)?;
    let known = if hits.iter().any(|hit| hit.blocks) {
        scan_side(&entry.old)?
    } else {
        Vec::new()
    };
    Ok(findings(entry, hits, &known))
}

fn scan_stored(change: &Change, side: &FileVersion) -> Result<Vec<Hit>> {
    change.stream(side, |_, body| {
        let mut body = BufReader::new(body);
        let (mut hits, mut lines_before) = (Vec::new(), 0);
        loop {
            let mut block = Vec::new();
            (&mut body)
                .take(BLOCK_BYTES)
                .read_to_end(&mut block)
                .and_then(|_| (&mut body).take(BLOCK_BYTES).read_until(b'\n', &mut block))
                .context(format_args!("cannot read {}", side.path))?;
            if block.is_empty() {
                return Ok(hits);
            }
            let text = text::decode(&block).text;
            hits.extend(scan(&side.path, &text, lines_before));
            lines_before += text.matches('\n').count() as u32;
        }
    })
}

fn scan(path: &str, text: &str, lines_before: u32) -> Vec<Hit> {
    let hit = |secret: secrets::Secret| Hit {
        kind: secret.kind,
        line: lines_before + secret.line,
        value: ids::digest(text[secret.range].split_whitespace()),
        blocks: secret.blocks,
    };
    secrets::find(path, text).into_iter().map(hit).collect()
}

fn findings(entry: &Entry, hits: Vec<Hit>, known: &[Hit]) -> Vec<Finding> {
    let mut seen: HashSet<String> = known.iter().map(|hit| hit.value.clone()).collect();
    let finding = |hit: Hit| Finding {
        id: FindingId::new(ids::short(&ids::digest([entry.path(), &hit.value]), 6)),
        author: Author::Scanner,
        severity: Severity::Critical,
        description: masked!("This line adds a credential ({}).", hit.kind),
        file: Some(Masked::line(entry.path())),
        line: Some(hit.line),
        rejects: true,
        ..Finding::default()
    };
    hits.into_iter()
        .filter(|hit| hit.blocks && seen.insert(hit.value.clone()))
        .map(finding)
        .collect()
}
