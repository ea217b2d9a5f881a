//! Says what a model gets only a summary of, for the output and the note.

use std::collections::BTreeMap;

use crate::diff::{FileDiff, FolderMove, Mechanical, Unreviewed};
use crate::masked;
use crate::masked::Masked;

pub(crate) fn summarised(files: &[FileDiff]) -> Vec<Unreviewed> {
    let mut summarised = Vec::new();
    for (folders, count) in FolderMove::counts(files) {
        summarised.push(Unreviewed {
            file: folders.to.clone(),
            reason: masked!("{} files moved unchanged from {}", count, folders.from),
        });
    }
    for file in files {
        let reasons = reasons(file);
        if !reasons.is_empty() {
            summarised.push(Unreviewed {
                file: file.path.clone(),
                reason: Masked::join(reasons, ", "),
            });
        }
    }
    summarised
}

fn reasons(file: &FileDiff) -> Vec<Masked> {
    if file.is_excerpt {
        return vec!["only the lines that point at another host were reviewed".into()];
    }
    let mut counts: BTreeMap<&'static str, usize> = BTreeMap::new();
    for line in file.lines().filter(|line| line.sign != ' ') {
        let what = match file.summary_of(&line).map(|run| &run.kind) {
            None => continue,
            // Each such line is there twice.
            Some(Mechanical::Whitespace) if line.sign == '-' => continue,
            Some(Mechanical::Whitespace) => "changed only in whitespace",
            Some(Mechanical::Moved(_)) if line.sign == '-' => "moved away",
            Some(Mechanical::Moved(_)) => "moved here",
            Some(Mechanical::Deleted) => "deleted",
            Some(Mechanical::Output) => "of notebook output",
        };
        *counts.entry(what).or_default() += 1;
    }
    let mut reasons = Vec::new();
    for (what, count) in counts {
        let noun = if count == 1 { "line" } else { "lines" };
        reasons.push(masked!("{} {} {}", count, noun, what));
    }
    reasons
}
