//! Works out from steps alone what is open, and brings a ledger in line with that. It is pure.

use crate::ledger::{FindingState, Ledger, LedgerEntry};
use crate::record::Record;

/// The ledger that these steps, oldest first, would have left behind.
pub fn story_of(steps: &[&Record]) -> Ledger {
    let mut story = Ledger::default();
    for step in steps {
        let judgement = &step.judgement;
        for finding in judgement.standing() {
            // A record from before there were ledgers has no entry for its findings.
            let blocks = judgement.blocks(finding);
            story.put(LedgerEntry::open(
                finding.clone(),
                blocks,
                step.sighting(finding),
            ));
        }
        for entry in &judgement.history {
            story.put(entry.clone());
        }
        // A person who approves has read the findings that still stand, and let them pass.
        if judgement.by_person && judgement.status.passes() {
            story.retain(|entry| !entry.is_open() || judgement.entry(&entry.finding.id).is_none());
        }
    }
    story
}

/// What the user decided stays as it is. Whether a finding is fixed depends on the steps.
pub fn catch_up(ledger: &mut Ledger, story: &Ledger) {
    for told in story.entries() {
        let takes_over = match ledger.get(&told.finding.id) {
            None => true,
            Some(own) => match (&own.state, &told.state) {
                // The step that fixed it is not among these.
                (FindingState::Fixed, FindingState::Open) => true,
                (FindingState::Open, FindingState::Fixed | FindingState::Withdrawn) => {
                    own.seen.time <= told.seen.time
                }
                _ => false,
            },
        };
        if takes_over {
            ledger.put(told.clone());
        }
    }
}
