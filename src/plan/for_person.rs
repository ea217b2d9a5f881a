//! The files of a change as a person sees them on the page.
//!
//! A file is left out of a plan to save a model's time or to keep it from the provider. Neither
//! reason holds for a person at this machine, so the page has those files too, masked as usual.

use super::pair::Pair;
use super::{Plan, content, select};
use crate::base::error::{Error, Result};
use crate::change::{Change, Entry};
use crate::diff::FileDiff;
use crate::masked::Masked;

/// The left-out files of one change are read up to this size in all. The rest are only listed.
const LEFT_OUT_BYTES: u64 = 16_000_000;

pub(crate) struct ShownFile {
    pub diff: FileDiff,
    /// Why a model does not read it.
    pub left_out: Option<Masked>,
    pub entry: Entry,
    /// False for a file that is listed without its lines.
    has_text: bool,
}

/// The plan's own files first, in its order, and then those that it leaves out.
pub(crate) fn shown_files(change: &Change, plan: &Plan) -> Result<Vec<ShownFile>> {
    let mut files = Vec::new();
    for (diff, entry) in plan.files.iter().zip(&plan.entries) {
        // The file that an excerpt comes from follows in full.
        if !diff.is_excerpt {
            files.push(ShownFile {
                diff: diff.clone(),
                left_out: None,
                entry: entry.clone(),
                has_text: true,
            });
        }
    }
    let mut room = LEFT_OUT_BYTES;
    for (entry, reason) in &plan.left_out {
        let heads = content::heads(change, entry)?;
        let (old_size, new_size) = super::sizes(&heads);
        let size = old_size + new_size;
        let latest = heads.1.or(heads.0);
        let file = if latest.is_some_and(|latest| latest.is_binary()) {
            ShownFile::listed(entry, reason, "This file is not text.")
        } else if size > room {
            ShownFile::listed(entry, reason, "This file is too large to show.")
        } else {
            room -= size;
            ShownFile {
                diff: super::diff(change, entry)?,
                left_out: Some(reason.clone()),
                entry: entry.clone(),
                has_text: true,
            }
        };
        files.push(file);
    }
    Ok(files)
}

impl ShownFile {
    fn listed(entry: &Entry, reason: &Masked, remark: &'static str) -> Self {
        let mut diff = Pair::unread(entry).compare().file;
        diff.remarks.push(remark.into());
        Self {
            diff,
            left_out: Some(reason.clone()),
            entry: entry.clone(),
            has_text: false,
        }
    }

    /// Whether this is the file's name, or was before the change renamed it.
    pub(crate) fn has_name(&self, path: &str) -> bool {
        self.diff.path == path || self.diff.old_path.as_deref() == Some(path)
    }

    /// A comment's quotation reaches the model and the agent, which an excluded file never may.
    pub(crate) fn may_be_quoted(&self) -> bool {
        self.left_out.as_deref() != Some(select::EXCLUDED)
    }

    /// The whole masked text before and after, line for line as in the diff.
    pub(crate) fn texts(&self, change: &Change) -> Result<(Masked, Masked)> {
        if self.entry.fragment || !self.has_text {
            return Err(Error::new("the whole text of this file is not known"));
        }
        Ok(Pair::read_even_if_same(change, &self.entry)?.shown())
    }
}
