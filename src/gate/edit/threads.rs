//! Works out which denied edit a new one revises.
//!
//! An edit and its revisions make a thread. The reviewer's findings and the person's comments
//! belong to the thread, and an approval ends it. So only an edit at the same place is a revision,
//! and one elsewhere in the file leaves the thread waiting.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::EditRequest;
use crate::base::ids::{self, TreeId};
use crate::change::Change;
use crate::review::person::proposals::Proposal;
use crate::standing::position::FileChange;

/// Enough to tell two places in a file apart.
const MAX_LINES: usize = 200;

/// The threads of one conversation whose last edit was denied, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EditThreads(Vec<EditThread>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EditThread {
    /// The name under which the engine keeps the thread's findings.
    pub key: String,
    /// How many times in a row the AI has denied it.
    #[serde(default)]
    pub denials: u32,
    file: PathBuf,
    subagent: Option<String>,
    /// The model's message that held the last edit.
    message: Option<String>,
    /// The name under which the last edit's text is kept.
    #[serde(default)]
    proposal: TreeId,
}

impl EditThreads {
    /// The thread that this edit continues, or else a new one.
    pub(crate) fn thread_for(&self, request: &EditRequest, change: &Change) -> EditThread {
        let (key, denials) = match self.revised_by(request, change) {
            Some(revised) => (revised.key.clone(), revised.denials),
            None => (ids::random(), 0),
        };
        EditThread {
            key,
            denials,
            file: request.file.clone(),
            subagent: request.subagent.clone(),
            message: None,
            proposal: change.tree.clone(),
        }
    }

    /// Keeps the thread for the edit's revision.
    pub(crate) fn keep(&mut self, mut thread: EditThread, request: &EditRequest) {
        self.close(&thread);
        thread.message = request.message.id();
        self.0.push(thread);
    }

    pub(crate) fn close(&mut self, thread: &EditThread) {
        self.0.retain(|other| other.key != thread.key);
    }

    fn revised_by(&self, request: &EditRequest, change: &Change) -> Option<&EditThread> {
        let mut candidates: Vec<&EditThread> = self.0.iter().collect();
        candidates.retain(|one| one.file == request.file && one.subagent == request.subagent);
        if candidates.is_empty() {
            return None;
        }
        // The model wrote the calls of one message before it heard about any of them.
        let message = request.message.id();
        if message.is_some() {
            candidates.retain(|thread| thread.message != message);
        }
        let now = Proposal::of(change)?;
        let mut overlaps = Vec::new();
        for thread in candidates {
            if let Some(denied) = Proposal::kept(&thread.proposal) {
                overlaps.push((overlap(&denied, &now), thread));
            }
        }
        let (most, closest) = overlaps.into_iter().max_by_key(|(overlap, _)| *overlap)?;
        (most > 0).then_some(closest)
    }
}

/// How many of the denied edit's places the new one changes too. A place is a line that it would
/// have replaced, or a gap that it would have put lines into.
fn overlap(denied: &Proposal, now: &Proposal) -> usize {
    let since = FileChange::between(&denied.before, &now.before);
    let line_now = |line: u32| {
        let (place, lines) = since.follow(line, false)?;
        lines.are_there().then_some(place)
    };
    let edits = FileChange::between(&now.before, &now.after).edits;
    let mut count = 0;
    for edit in FileChange::between(&denied.before, &denied.after).edits {
        for line in edit.old.clone().take(MAX_LINES).filter_map(line_now) {
            count += edits.iter().filter(|it| it.old.contains(&line)).count();
        }
        let gap = match edit.old.start.checked_sub(1) {
            Some(above) => line_now(above).map(|line| line + 1),
            None => Some(0),
        };
        if let Some(gap) = gap.filter(|_| edit.old.is_empty()) {
            let blank = blank_lines_around(gap, &now.before);
            let reaches = |old: &Range<u32>| old.start <= blank.end && blank.start <= old.end;
            count += edits.iter().filter(|it| reaches(&it.old)).count();
        }
    }
    count
}

/// New lines above and below a blank line are at the same place.
fn blank_lines_around(gap: u32, text: &str) -> Range<u32> {
    let lines: Vec<&str> = text.lines().collect();
    let (above, below) = lines.split_at(lines.len().min(gap as usize));
    let is_blank = |line: &&&str| line.trim().is_empty();
    let above = above.iter().rev().take_while(is_blank).count() as u32;
    gap - above..gap + below.iter().take_while(is_blank).count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edit_at_the_same_place_is_a_revision() {
        let edit = |before: &str, after: &str| Proposal {
            before: before.replace(' ', "\n"),
            after: after.replace(' ', "\n"),
        };
        let replaces = edit("load none save none", "load none save 1");
        let inserts = edit("a  b", "a new  b");
        for (denied, now, is_revision) in [
            (
                &replaces,
                edit("load none save none", "load none save 2"),
                true,
            ),
            (
                &replaces,
                edit("use load none save none", "use load none save 2"),
                true,
            ),
            (
                &replaces,
                edit("load none save none", "load 2 save none"),
                false,
            ),
            (
                &replaces,
                edit("load none save none", "use load none save none"),
                false,
            ),
            (&inserts, edit("a  b", "a  other b"), true),
            (&inserts, edit("a  b", "use a  b"), false),
            (&edit("", "one"), edit("", "two"), true),
        ] {
            assert_eq!(overlap(denied, &now) > 0, is_revision, "{:?}", now.after);
        }
    }
}
