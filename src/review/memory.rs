//! The stored reviews of one tree, which are its remembered verdicts.

use super::Review;
use super::subject::Subject;
use crate::base::error::Result;
use crate::store::Store;
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope};

pub struct Memory<'a> {
    pub store: &'a Store,
    /// Newest first.
    pub records: Vec<Record>,
}

impl Memory<'_> {
    /// The earlier verdict that settles this review. A reply always asks for a new one.
    pub fn settled(&self, review: &Review, subject: &Subject, cycle: &Cycle) -> Option<Record> {
        if review.reply.is_some() {
            return None;
        }
        let rejection = review
            .change
            .staging()
            .and_then(|_| self.persons_rejection(&subject.blank, cycle));
        rejection.or_else(|| self.recall(&subject.final_key(review)?, &subject.blank))
    }

    /// What a person refused to have committed stays refused, whoever is asked next.
    fn persons_rejection(&self, blank: &Record, cycle: &Cycle) -> Option<Record> {
        let latest = self
            .records
            .iter()
            .find(|record| record.by_person && record.base == blank.base)?;
        let mut record = self.recall(latest.key.as_ref()?, blank)?;
        cycle.clone().judge(&mut record);
        Some(record).filter(|record| record.status == Status::Rejected)
    }

    /// The verdict under `key`, told as a review of the change that `blank` describes.
    pub fn recall(&self, key: &str, blank: &Record) -> Option<Record> {
        let found = self
            .records
            .iter()
            .find(|record| record.key.as_deref() == Some(key))?;
        let Record {
            title,
            scope,
            amends,
            fail_on,
            at_commit,
            ..
        } = blank.clone();
        let same_review = found.scope == scope && found.fail_on == fail_on;
        let at_commit = at_commit || (same_review && found.at_commit);
        Some(Record {
            title,
            scope,
            amends,
            fail_on,
            at_commit,
            ..found.clone()
        })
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
            old.key.is_some()
                && old.key == record.key
                && own
                && (record.at_commit || old.fail_on == record.fail_on)
        };
        self.records
            .extract_if(.., supersedes)
            .for_each(|old| self.store.delete(&old));
        self.records.insert(0, record.clone());
        Ok(())
    }
}
