//! How a cycle moves from round to round. Nothing here reads or writes anything.

use std::collections::HashSet;

use super::{Occasion, findings};
use crate::masked::Masked;
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope};
use crate::verdict::{Author, Finding, NO_REASON};

/// Of branches, and again of other targets, so that those never push out a branch's.
pub const MAX_CYCLES: usize = 16;

const MAX_LEAKS: usize = 100;

/// The cycle in which `new` is judged: an earlier one carried on, or `new` itself.
pub fn continued(cycles: &[Cycle], new: Cycle) -> Cycle {
    let related: Vec<&Cycle> = cycles
        .iter()
        .filter(|cycle| cycle.is_related_to(&new))
        .collect();
    // To overrule a no-go that gave no reason says nothing about other content.
    let lasting = |cycle: &Cycle| {
        let lasts = |finding: &&Finding| finding.description != NO_REASON || cycle.tree == new.tree;
        cycle
            .dismissed
            .iter()
            .filter(lasts)
            .cloned()
            .collect::<Vec<_>>()
    };
    let dismissed = related.iter().flat_map(|cycle| lasting(cycle)).collect();
    // What another model or prompt said no longer counts. What the user said does.
    let Some(&earlier) = related
        .first()
        .filter(|earlier| earlier.settings == new.settings)
    else {
        return Cycle { dismissed, ..new };
    };
    let Cycle {
        tree,
        amends,
        paths,
        arguments,
        ..
    } = new;
    Cycle {
        tree,
        amends,
        paths,
        arguments,
        dismissed,
        ..earlier.clone()
    }
}

/// Stores a cycle in place of those that it carries on, and drops those that it ends.
pub fn put(cycles: &mut Vec<Cycle>, cycle: &Cycle, occasion: Occasion, passed: bool) {
    let was_in_front = cycles
        .iter()
        .find(|other| other.scope == cycle.scope)
        .is_some_and(|front| front.is_related_to(cycle));
    // Until the next ordinary commit, the last one can be amended in its own session.
    let ends_others = (occasion == Occasion::Commit && passed && cycle.amends.is_none())
        || matches!(cycle.scope, Scope::Target(_));
    cycles.retain(|other| {
        !(other.is_related_to(cycle) || (ends_others && other.scope == cycle.scope))
    });
    // A background review does not take the front from the cycle that the user is working in.
    let front = cycles.iter().position(|other| other.scope == cycle.scope);
    let at = front
        .filter(|_| occasion == Occasion::Ahead && !was_in_front)
        .map_or(0, |front| front + 1);
    cycles.insert(at, cycle.clone());
    let mut counts = [0, 0];
    cycles.retain(|other| {
        let count = &mut counts[usize::from(matches!(other.scope, Scope::Branch(_)))];
        *count += 1;
        *count <= MAX_CYCLES
    });
}

impl Cycle {
    /// Two stagings on one base are one change if they have a file in common.
    fn is_related_to(&self, other: &Self) -> bool {
        let overlap = || {
            let paths: HashSet<&Masked> = self.paths.iter().collect();
            other.paths.iter().any(|path| paths.contains(path))
        };
        self.scope == other.scope
            && self.onto == other.onto
            && (self.paths == other.paths || overlap())
    }

    /// The files with a finding that is still open.
    pub fn disputed_files(&self) -> HashSet<&str> {
        self.open
            .iter()
            .filter(|finding| finding.author != Author::Scanner)
            .filter_map(|finding| finding.file.as_deref())
            .collect()
    }

    /// The reason for which this finding, here or at another line, was overruled.
    pub fn dismissal(&self, finding: &Finding) -> Option<Masked> {
        self.dismissed
            .iter()
            .find(|dismissed| findings::covers(dismissed, finding))?
            .dismissed
            .clone()
    }

    pub fn open_from(&self, author: Author) -> impl Iterator<Item = &Finding> {
        self.open
            .iter()
            .filter(move |finding| finding.author == author)
    }

    /// Takes an author's findings of this round in place of their last, and returns those now resolved.
    pub fn report(&mut self, author: Author, findings: &mut Vec<Finding>) -> Vec<Finding> {
        let earlier: Vec<Finding> = self
            .open
            .extract_if(.., |finding| finding.author == author)
            .collect();
        findings::identify(findings, &earlier, &self.dismissed);
        // Of two like findings, the user may have dismissed one and meant the other to stand.
        let is_open = |finding: &&mut Finding| earlier.iter().any(|open| open.id == finding.id);
        findings
            .iter_mut()
            .filter(|finding| !is_open(finding))
            .for_each(|finding| finding.dismissed = self.dismissal(finding));
        self.open.extend(
            findings
                .iter()
                .filter(|finding| finding.dismissed.is_none())
                .cloned(),
        );
        let gone = |old: &Finding| {
            findings
                .iter()
                .all(|finding| !findings::continues(old, finding))
        };
        earlier.into_iter().filter(gone).collect()
    }

    /// Takes the credentials that a change adds, and returns the first of those that are not dismissed.
    pub fn report_leaks(&mut self, credentials: &[Finding]) -> Vec<Finding> {
        let standing = credentials
            .iter()
            .filter(|leak| self.dismissal(leak).is_none());
        let mut leaks = standing.take(MAX_LEAKS).cloned().collect();
        self.report(Author::Scanner, &mut leaks);
        leaks
    }

    /// Takes a person's comments, and their dismissals of what others found.
    pub fn hear_person(&mut self, findings: &mut Vec<Finding>) {
        let mut comments: Vec<Finding> = findings
            .extract_if(.., |finding| finding.author == Author::Person)
            .collect();
        self.report(Author::Person, &mut comments);
        for finding in findings.iter() {
            if let Some(reason) = &finding.dismissed {
                self.dismiss(&finding.id, reason);
            }
        }
        findings.append(&mut comments);
    }

    /// Whether there is such a finding. Dismissing it again replaces the reason.
    pub fn dismiss(&mut self, id: &str, reason: &Masked) -> bool {
        self.dismissed
            .extend(self.open.extract_if(.., |finding| *finding.id == *id));
        let found = self
            .dismissed
            .iter_mut()
            .filter(|finding| *finding.id == *id);
        found
            .map(|finding| finding.dismissed = Some(reason.clone()))
            .count()
            > 0
    }

    /// Sets a record's status from its findings, and makes those the open ones.
    pub fn judge(&mut self, record: &mut Record) {
        if let Some(verdict) = &mut record.verdict {
            // A verdict that is remembered from another branch brings its dismissals along.
            let unknown = record
                .dismissed
                .iter()
                .filter(|finding| self.dismissed.iter().all(|known| known.id != finding.id));
            self.dismissed.extend(unknown.cloned().collect::<Vec<_>>());
            for finding in &mut verdict.findings {
                if let Some(dismissed) = self
                    .dismissed
                    .iter()
                    .find(|dismissed| dismissed.id == finding.id)
                {
                    finding.dismissed.clone_from(&dismissed.dismissed);
                }
            }

            let speaks_for = |author: Author| match author {
                Author::Model => record.model.is_some(),
                Author::Person => record.by_person,
                Author::Scanner => true,
            };
            self.open.retain(|finding| !speaks_for(finding.author));
            self.open.extend(
                verdict
                    .findings
                    .iter()
                    .filter(|finding| finding.dismissed.is_none())
                    .cloned(),
            );
            self.round = self.round.max(record.round);
            record.status = if record.blocking().next().is_some() {
                Status::Rejected
            } else {
                Status::Approved
            };
        }
        record.dismissed.clone_from(&self.dismissed);
    }
}
