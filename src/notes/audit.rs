//! Each commit's standing, from notes alone.

use serde::Serialize;

use super::text::{Note, Standing};
use crate::base::error::Result;
use crate::git::Repo;
use crate::masked::Masked;

#[derive(Serialize)]
pub struct Audited {
    pub commit: String,
    pub subject: String,
    pub status: Standing,
    /// The commit whose review this one took over in a rebase or cherry-pick.
    pub carried_from: Option<String>,
    pub dismissed: Vec<String>,
    pub unreviewed: Vec<String>,
}

/// `range` is `A..B`, `A...B`, or one revision for all history up to it. Newest first.
pub fn audit(repo: &Repo, range: &str) -> Result<Vec<Audited>> {
    let dots = if range.contains("...") { "..." } else { ".." };
    let id = |end: &str| {
        Ok(repo
            .require_commit(if end.is_empty() { "HEAD" } else { end })?
            .id)
    };
    let ends = range.splitn(2, dots).map(id).collect::<Result<Vec<_>>>()?;
    let ends: Vec<String> = ends.iter().map(ToString::to_string).collect();
    let audited = repo.log(&[&ends.join(dots)])?.into_iter().map(|commit| {
        let note = Note::parse(&commit.note, &commit.id);
        Audited {
            subject: Masked::line(&commit.subject).to_string(),
            status: note.as_ref().map_or(Standing::Unreviewed, Note::standing),
            carried_from: note
                .as_ref()
                .and_then(Note::carried_from)
                .map(|from| Masked::line(from).to_string()),
            dismissed: note.as_ref().map(Note::dismissals).unwrap_or_default(),
            unreviewed: note.as_ref().map(Note::left_out).unwrap_or_default(),
            commit: commit.id.to_string(),
        }
    });
    Ok(audited.collect())
}
