//! Whether a new version of a change has touched the code that a person commented on.

use crate::base::error::Result;
use crate::base::text;
use crate::change::{Change, FILE_LIMIT};
use crate::git::Repo;
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::verdict::Finding;

pub(crate) fn is_answered(finding: &Finding, change: &Change, files: &[ShownFile]) -> Result<bool> {
    if finding.tree == change.tree {
        return Ok(false);
    }
    // Any change may be the answer to a comment on the whole.
    let Some(path) = &finding.file else {
        return Ok(true);
    };
    if let Some(repo) = repo_with_both_trees(change)
        && repo.entry(&finding.tree, path)? == repo.entry(&change.tree, path)?
    {
        return Ok(false);
    }
    let (Some(quote), Some(now)) = (&finding.quote, text_now(path, change, files)) else {
        return Ok(true);
    };

    // The same lines can stand in several places, so it is their number that tells.
    let then = text_then(finding, path, change);
    let count_now = occurrences(quote, &now);
    if finding.old_side {
        return Ok(count_now > then.map_or(0, |then| occurrences(quote, &then)));
    }
    if let Some(replacement) = &finding.replacement
        && !replacement.is_empty()
    {
        let count_then = then
            .as_ref()
            .map_or(0, |then| occurrences(replacement, then));
        if occurrences(replacement, &now) > count_then {
            return Ok(true);
        }
    }
    Ok(count_now < then.map_or(1, |then| occurrences(quote, &then)))
}

/// git has no tree for a patch or a proposal.
fn repo_with_both_trees<'r>(change: &Change<'r>) -> Option<&'r Repo> {
    if change.is_overlay() {
        return None;
    }
    change.repo
}

fn text_now(path: &Masked, change: &Change, files: &[ShownFile]) -> Option<Masked> {
    let file = files.iter().find(|file| file.has_name(path))?;
    let (_, after) = file.texts(change).ok()?;
    Some(after)
}

/// The file as it was when the comment was written, if git has it.
fn text_then(finding: &Finding, path: &Masked, change: &Change) -> Option<Masked> {
    let repo = repo_with_both_trees(change)?;
    let bytes = repo.file(&finding.tree, path, FILE_LIMIT).ok()??;
    Some(Masked::file(path, &text::decode(&bytes).text).with_visible_lines(false))
}

/// How often `code` stands in `text` as whole lines.
fn occurrences(code: &str, text: &str) -> usize {
    let wanted: Vec<&str> = code.split('\n').collect();
    let lines: Vec<&str> = text.lines().collect();
    let windows = lines.windows(wanted.len());
    windows.filter(|window| *window == wanted).count()
}
