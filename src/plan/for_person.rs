//! The files of a change as a person sees them on the page.
//!
//! A file is left out of a plan to save a model's time or to keep it from the provider. Neither
//! reason holds for a person at this machine, so the page has those files too, masked as usual.

use super::pair::Pair;
use super::{Plan, content, select};
use crate::base::error::{Error, Result};
use crate::base::{files, text};
use crate::change::{Change, Entry, FILE_LIMIT};
use crate::diff::FileDiff;
use crate::masked::Masked;

/// The left-out files of one change are read up to this size in all. The rest are only listed.
const LEFT_OUT_BYTES: u64 = 16_000_000;
const UNTOUCHED: &str = "not in this change";

pub(crate) struct ShownFile {
    pub diff: FileDiff,
    /// Why a model does not read it.
    pub left_out: Option<Masked>,
    pub entry: Entry,
    /// False for a file that is listed without its lines.
    pub has_text: bool,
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
        files.push(ShownFile::left_out(change, entry, reason, &mut room)?);
    }
    Ok(files)
}

impl ShownFile {
    /// A file that the change does not touch, for the findings that stand in it.
    pub(crate) fn untouched(change: &Change, path: &str) -> Result<Option<Self>> {
        let Some((repo, tree)) = change.surroundings() else {
            return Ok(None);
        };
        let Some(file) = repo.entry(tree, path)? else {
            return Ok(None);
        };
        let (entry, mut room) = (
            Entry::from((Some(file.clone()), Some(file))),
            LEFT_OUT_BYTES,
        );
        Self::left_out(change, &entry, &UNTOUCHED.into(), &mut room).map(Some)
    }

    /// Reads the file if it is text and fits in `room`.
    fn left_out(change: &Change, entry: &Entry, reason: &Masked, room: &mut u64) -> Result<Self> {
        let heads = content::heads(change, entry)?;
        let (old_size, new_size) = super::sizes(&heads);
        let size = old_size + new_size;
        if heads.1.or(heads.0).is_some_and(|latest| latest.is_binary()) {
            return Ok(Self::listed(entry, reason, "This file is not text."));
        }
        if size > *room {
            return Ok(Self::listed(
                entry,
                reason,
                "This file is too large to show.",
            ));
        }
        *room -= size;
        Ok(Self {
            diff: super::diff(change, entry)?,
            left_out: Some(reason.clone()),
            entry: entry.clone(),
            has_text: true,
        })
    }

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

    pub(crate) fn is_untouched(&self) -> bool {
        self.entry.old == self.entry.new
    }

    /// A comment's quotation reaches the model and the agent, which an excluded file never may. No
    /// plan has said of an untouched file whether it is one.
    pub(crate) fn may_be_quoted(&self) -> bool {
        self.left_out.as_deref() != Some(select::EXCLUDED) && !self.is_untouched()
    }

    /// The control characters in some lines after the change, all of which the diff spells out.
    pub(crate) fn spelled_out(&self, change: &Change, lines: (u32, u32)) -> Result<Vec<char>> {
        let Some(new) = self.entry.new.as_ref().filter(|_| !self.entry.fragment) else {
            return Ok(Vec::new());
        };
        let bytes = change.stream(new, |_, body| {
            files::read_bounded(body, &new.path, FILE_LIMIT)
        })?;
        let (raw, (_, shown)) = (text::decode(&bytes).text, self.texts(change)?);
        let mut characters = Vec::new();
        for (number, (raw, shown)) in (1..).zip(raw.split('\n').zip(shown.lines())) {
            if (lines.0..=lines.1).contains(&number) {
                // The CR that ends a line is mostly dropped.
                let is_cr_shown = shown.ends_with("\\r");
                let raw = raw
                    .strip_suffix('\r')
                    .filter(|_| !is_cr_shown)
                    .unwrap_or(raw);
                characters.extend(text::hidden_characters(raw));
            }
        }
        Ok(characters)
    }

    /// The whole masked text before and after, line for line as in the diff.
    pub(crate) fn texts(&self, change: &Change) -> Result<(Masked, Masked)> {
        if self.entry.fragment || !self.has_text {
            return Err(Error::new("the whole text of this file is not known"));
        }
        Ok(Pair::read_even_if_same(change, &self.entry)?.shown())
    }
}
