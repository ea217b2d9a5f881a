//! Works out which denied edit a new one revises.
//!
//! An edit and its revisions make a thread. The reviewer's findings and the person's comments
//! belong to the thread, so they are shown only beside an edit that can be an answer to them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::EditRequest;
use super::proposed::Versions;
use crate::base::ids;
use crate::diff;

/// Enough to tell two places in a file apart.
const ANCHORS_LIMIT: usize = 200;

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
    /// Digests of the lines that the last edit would have replaced.
    anchors: BTreeSet<String>,
}

impl EditThreads {
    /// The thread that this edit continues, or else a new one.
    pub(crate) fn thread_for(&self, request: &EditRequest, versions: &Versions) -> EditThread {
        let anchors = anchors(versions);
        let (key, denials) = match self.revised_by(request, &anchors) {
            Some(revised) => (revised.key.clone(), revised.denials),
            None => (ids::random(), 0),
        };
        EditThread {
            key,
            denials,
            file: request.file.clone(),
            subagent: request.subagent.clone(),
            message: None,
            anchors,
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

    fn revised_by(&self, request: &EditRequest, anchors: &BTreeSet<String>) -> Option<&EditThread> {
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
        let closest = candidates
            .iter()
            .max_by_key(|thread| thread.anchors.intersection(anchors).count())?;
        if !closest.anchors.is_disjoint(anchors) {
            return Some(closest);
        }
        // A later message may answer a comment somewhere else in the file.
        if message.is_some() {
            return Some(candidates[0]);
        }
        None
    }
}

/// Stands for the place of an edit. Unlike line numbers, it outlasts edits further up.
fn anchors(versions: &Versions) -> BTreeSet<String> {
    let before = versions.before.as_deref().unwrap_or_default();
    let old: Vec<&[u8]> = before.split(|&byte| byte == b'\n').collect();
    let new: Vec<&[u8]> = versions.after.split(|&byte| byte == b'\n').collect();
    let mut lines: Vec<&[u8]> = Vec::new();
    for edit in diff::edits(&old, &new) {
        let (start, end) = (edit.old.start as usize, edit.old.end as usize);
        if start < end {
            lines.extend(&old[start..end]);
        } else {
            // An insertion replaces nothing, so the line above it tells its place.
            lines.push(old[start.saturating_sub(1)]);
        }
    }
    lines.truncate(ANCHORS_LIMIT);
    lines.iter().map(|line| ids::digest([line])).collect()
}
