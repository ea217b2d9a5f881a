//! A branch's ledger, which alone owns the life of each finding.
//!
//! A finding is open until it is fixed, withdrawn or dismissed. Everything here is pure: the store
//! reads and writes ledgers, and the engine says what a review found.

mod entry;
pub(crate) mod matching;

pub(crate) use entry::{Actor, FindingState, LedgerEntry, Sighting, Statement};

use crate::base::ids::FindingId;
use crate::masked::Masked;
use crate::verdict::Finding;

/// Past this, the entries that matter least are forgotten, so a long-lived branch stays cheap.
const MAX_ENTRIES: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Ledger {
    /// Oldest first. No two have the same id.
    entries: Vec<LedgerEntry>,
}

impl Ledger {
    pub(crate) fn new(entries: impl IntoIterator<Item = LedgerEntry>) -> Self {
        let mut ledger = Self::default();
        ledger.adopt(entries);
        ledger
    }

    pub(crate) fn entries(&self) -> &[LedgerEntry] {
        &self.entries
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.entries.iter().filter(|entry| entry.is_open())
    }

    pub(crate) fn dismissed(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.entries.iter().filter(|entry| entry.is_dismissed())
    }

    pub(crate) fn get(&self, id: &FindingId) -> Option<&LedgerEntry> {
        self.entries.iter().find(|entry| entry.finding.id == *id)
    }

    pub(crate) fn is_dismissed(&self, id: &FindingId) -> bool {
        self.get(id).is_some_and(LedgerEntry::is_dismissed)
    }

    fn get_mut(&mut self, id: &FindingId) -> Option<&mut LedgerEntry> {
        self.entries
            .iter_mut()
            .find(|entry| entry.finding.id == *id)
    }

    /// Takes over the entries that this ledger does not know. What it knows stays as it is.
    pub(crate) fn adopt(&mut self, entries: impl IntoIterator<Item = LedgerEntry>) {
        for entry in entries {
            if self.get(&entry.finding.id).is_none() {
                self.entries.push(entry);
            }
        }
    }

    /// Replaces the entry that has the same id, or adds it.
    pub(crate) fn put(&mut self, entry: LedgerEntry) {
        match self.get_mut(&entry.finding.id) {
            Some(known) => *known = entry,
            None => self.entries.push(entry),
        }
    }

    /// Notes that a review reported a finding. It is then open, unless it has been dismissed.
    pub(crate) fn report(&mut self, finding: &Finding, blocks: bool, seen: Sighting) {
        let Some(known) = self.get_mut(&finding.id) else {
            self.entries
                .push(LedgerEntry::open(finding.clone(), blocks, seen));
            return;
        };
        // A dismissal keeps its first wording, or a series of rewordings could carry it to another
        // fault.
        if known.is_dismissed() {
            return;
        }
        known.inherited |= known.seen.base != seen.base;
        if !known.is_open() || !known.seen.is_of_same_review(&seen) {
            known.seen = seen;
        }
        let file_was_shown = known.finding.file_was_shown || finding.file_was_shown;
        known.finding = Finding {
            file_was_shown,
            ..finding.clone()
        };
        known.state = FindingState::Open;
        known.blocks = blocks;
    }

    /// Ends an open finding as fixed or withdrawn, in the review that `seen` describes.
    pub(crate) fn close(&mut self, id: &FindingId, state: FindingState, seen: Sighting) {
        if let Some(entry) = self.get_mut(id)
            && entry.is_open()
        {
            entry.state = state;
            entry.seen = seen;
        }
    }

    /// Overrules a finding. Dismissing it again replaces the reason.
    pub(crate) fn dismiss(&mut self, id: &FindingId, reason: Statement) {
        if let Some(entry) = self.get_mut(id) {
            entry.state = FindingState::Dismissed(reason);
        }
    }

    pub(crate) fn undo_dismissal(&mut self, id: &FindingId) {
        if let Some(entry) = self.get_mut(id)
            && entry.is_dismissed()
        {
            entry.state = FindingState::Open;
        }
    }

    pub(crate) fn add_reply(&mut self, id: &FindingId, reply: Statement) {
        if let Some(entry) = self.get_mut(id) {
            entry.replies.push(reply);
        }
    }

    /// Moves the findings of a renamed file along with it.
    pub(crate) fn follow_rename(&mut self, old_path: &Masked, new_path: &Masked) {
        for entry in &mut self.entries {
            if entry.finding.file.as_ref() == Some(old_path) {
                entry.finding.file = Some(new_path.clone());
                entry.seen.paths.push(new_path.clone());
            }
        }
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&LedgerEntry) -> bool) {
        self.entries.retain(keep);
    }

    /// Forgets the oldest of the entries that matter least, and never one that blocks.
    pub(crate) fn trim(&mut self) {
        self.forget_surplus(|entry| !entry.is_open() && !entry.is_dismissed());
        self.forget_surplus(|entry| entry.is_open() && !entry.blocks);
        self.forget_surplus(LedgerEntry::is_dismissed);
    }

    fn forget_surplus(&mut self, is_expendable: fn(&LedgerEntry) -> bool) {
        while self.entries.len() > MAX_ENTRIES {
            let Some(oldest) = self.entries.iter().position(is_expendable) else {
                return;
            };
            self.entries.remove(oldest);
        }
    }
}
