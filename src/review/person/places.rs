//! Puts findings at their lines in the change that a person is shown.
//!
//! A position on the new side is carried from the version that the finding was made on to the
//! change's tree. One on the old side is carried from that version's base to the change's base.

use super::proposals::Proposal;
use crate::account::{FindingState, Thread};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::change::{Change, FileVersion};
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::standing::position::{FileChange, Lines, Positions};
use crate::store::log::Log;
use crate::verdict::Finding;

#[derive(Clone)]
pub(crate) struct PlacedThread {
    /// Its finding is at its present lines or, where those are gone or unknown, as it was.
    pub thread: Thread,
    pub lines: Lines,
    /// The code that it was written on.
    pub first_quote: Option<Masked>,
}

/// Carries positions into one change.
pub(crate) struct Places<'a> {
    change: &'a Change<'a>,
    positions: Positions<'a>,
}

impl<'a> Places<'a> {
    pub(crate) fn new(change: &'a Change<'a>) -> Self {
        Self {
            change,
            positions: Positions::new(change.repo.filter(|_| !change.is_overlay())),
        }
    }

    /// The gravest come first. Of several threads with one id, the first is kept.
    pub(crate) fn threads(&self, threads: Vec<Thread>, log: &Log) -> Result<Vec<PlacedThread>> {
        let mut placed: Vec<PlacedThread> = Vec::new();
        for mut thread in threads {
            let written = thread.finding;
            if placed.iter().any(|it| it.thread.finding.id == written.id) {
                continue;
            }
            let base = base_of(&written, log).unwrap_or_else(|| self.change.base.clone());
            let (finding, lines) = self.carry(&written, &base)?;
            thread.finding = finding;
            placed.push(PlacedThread {
                thread,
                lines,
                first_quote: written.quote,
            });
        }
        placed.sort_by_key(|it| (it.thread.finding.severity, it.thread.finding.place()));
        Ok(placed)
    }

    /// `base` is where the change started that the finding was made on.
    pub(crate) fn carry(&self, finding: &Finding, base: &TreeId) -> Result<(Finding, Lines)> {
        let (mut carried, lines) = if finding.tree != self.change.tree
            && finding.line.is_some()
            && self.change.is_overlay()
            && let Some(then) = Proposal::kept(&finding.tree)
            && let Some(now) = Proposal::of(self.change)
        {
            carry_to_revision(finding, &then, &now)
        } else {
            self.carry_in_git(finding, base)?
        };
        if lines.are_there() {
            carried.tree = self.change.tree.clone();
        }
        Ok((carried, lines))
    }

    fn carry_in_git(&self, finding: &Finding, base: &TreeId) -> Result<(Finding, Lines)> {
        let tree = &self.change.tree;
        let (mut carried, lines) = self.positions.carry(finding, tree)?;
        if !finding.old_side || self.change.is_overlay() {
            return Ok((carried, lines));
        }
        let in_base = Finding {
            tree: base.clone(),
            old_side: false,
            ..finding.clone()
        };
        let (in_base, lines) = self.positions.carry(&in_base, &self.change.base)?;
        let lines_after = self.positions.carry(&in_base, tree)?.1;
        // Its file is the one whose old side that is, whether or not git takes it for renamed.
        let is_its_file = |old: &FileVersion| Some(Masked::line(&old.path)) == in_base.file;
        let mut entries = self.change.entries.iter();
        if let Some(entry) = entries.find(|entry| entry.old.as_ref().is_some_and(is_its_file)) {
            carried.file = Some(Masked::line(entry.path()));
        }
        Ok(on_old_side(carried, (in_base, lines), lines_after))
    }

    /// Adds the files that threads stand in, and that the change does not touch.
    pub(crate) fn add_files(
        &self,
        files: &mut Vec<ShownFile>,
        threads: &[PlacedThread],
    ) -> Result<()> {
        for PlacedThread { thread, .. } in threads {
            if let Some(path) = &thread.finding.file
                && thread.state() != FindingState::Fixed
                && !files.iter().any(|file| file.has_name(path))
            {
                files.extend(ShownFile::untouched(self.change, path)?);
            }
        }
        Ok(())
    }
}

fn carry_to_revision(finding: &Finding, then: &Proposal, now: &Proposal) -> (Finding, Lines) {
    if !finding.old_side {
        return FileChange::between(&then.after, &now.after).carry(finding);
    }
    let in_base = FileChange::between(&then.before, &now.before).carry(finding);
    let (_, lines_after) = FileChange::between(&now.before, &now.after).carry(&in_base.0);
    on_old_side(finding.clone(), in_base, lines_after)
}

/// A comment on the old side is about the removal of its lines. So for that comment, the code has
/// changed if the change now keeps them.
fn on_old_side(
    mut finding: Finding,
    (in_base, lines_in_base): (Finding, Lines),
    lines_after: Lines,
) -> (Finding, Lines) {
    if !lines_in_base.are_there() {
        return (finding, lines_in_base);
    }
    (finding.line, finding.end_line) = (in_base.line, in_base.end_line);
    if lines_after == Lines::Same {
        return (finding, Lines::Edited);
    }
    (finding, lines_in_base)
}

/// The tree in which the lines of a comment on the old side are counted.
fn base_of(finding: &Finding, log: &Log) -> Option<TreeId> {
    if !finding.old_side {
        return None;
    }
    let mut reviews = log.reviews_ever_of(&log.finding(&finding.id)?.tree);
    reviews.retain(|review| review.findings().iter().any(|it| it.id == finding.id));
    Some(reviews.pop()?.change.base.clone())
}
