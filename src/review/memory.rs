//! The stored reviews of one tree, which are its remembered verdicts.

use crate::base::error::Result;
use crate::store::Store;
use crate::store::records::Record;
use crate::store::state::Scope;

pub struct Memory<'a> {
    pub store: &'a Store,
    /// Newest first.
    pub records: Vec<Record>,
}

impl Memory<'_> {
    /// The verdict under `key`, told as a review of the change that `blank` describes.
    pub fn recall(&self, key: &str, blank: &Record) -> Option<Record> {
        let found = self.records.iter().find(|record| record.key.as_deref() == Some(key))?;
        let Record { title, scope, amends, fail_on, at_commit, .. } = blank.clone();
        let same_review = found.scope == scope && found.fail_on == fail_on;
        let at_commit = at_commit || (same_review && found.at_commit);
        Some(Record { title, scope, amends, fail_on, at_commit, ..found.clone() })
    }

    /// Stores a record as the newest, in place of those that it supersedes.
    pub fn keep(&mut self, record: &mut Record) -> Result<()> {
        if self.records.first() == Some(record) {
            return Ok(());
        }
        self.store.save(record)?;
        // A look under another threshold, or at another target, must not erase what the hook decided.
        let supersedes = |old: &mut Record| {
            let own = old.scope == record.scope || matches!(old.scope, Scope::Target(_));
            old.key.is_some() && old.key == record.key && own && (record.at_commit || old.fail_on == record.fail_on)
        };
        self.records.extract_if(.., supersedes).for_each(|old| self.store.delete(&old));
        self.records.insert(0, record.clone());
        Ok(())
    }
}
