//! How a cycle moves from round to round. Nothing here reads or writes anything.

use std::collections::HashSet;

use super::{Occasion, findings};
use crate::model::verdict::{Author, Finding};
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope};

/// Of branches, and again of other targets, so that those never push out a branch's.
pub const MOST_CYCLES: usize = 16;

/// The cycle in which `new` is judged: an earlier one carried on, or `new` itself.
pub fn continued(cycles: &[Cycle], new: Cycle) -> Cycle {
    let paths: HashSet<&String> = new.paths.iter().collect();
    let related = |cycle: &&Cycle| cycle.is_for(&new) && cycle.paths.iter().any(|path| paths.contains(path));
    let Some(earlier) = cycles.iter().find(related).cloned() else { return new };
    if earlier.settings != new.settings {
        // What another model or prompt said no longer counts. What the user said does.
        return Cycle { dismissed: earlier.dismissed, ..new };
    }
    Cycle { tree: new.tree, amends: new.amends, paths: new.paths, arguments: new.arguments, ..earlier }
}

/// Stores a cycle among the others, and drops those that it ends.
pub fn put(cycles: &mut Vec<Cycle>, cycle: &Cycle, occasion: Occasion) {
    let place = cycles.iter().position(|other| other.is_for(cycle));
    // Until the next ordinary commit, the last one can be amended in its own session.
    let ends_others =
        (occasion == Occasion::Commit && cycle.amends.is_none()) || matches!(cycle.scope, Scope::Target(_));
    // A background review does not take the front from the cycle that the user is working in.
    let own_scope = cycles.iter().rposition(|other| other.scope == cycle.scope);
    let at = if occasion == Occasion::Ahead { place.or(own_scope.map(|at| at + 1)).unwrap_or(0) } else { 0 };
    if let Some(place) = place {
        cycles.remove(place);
    }
    cycles.insert(at, cycle.clone());
    let mut counts = [0, 0];
    cycles.retain(|other| {
        let ended = ends_others && other.scope == cycle.scope && other.onto != cycle.onto;
        let count = &mut counts[usize::from(matches!(other.scope, Scope::Branch(_)))];
        *count += usize::from(!ended);
        !ended && *count <= MOST_CYCLES
    });
}

impl Cycle {
    fn is_for(&self, other: &Self) -> bool {
        self.scope == other.scope && self.onto == other.onto
    }

    /// The reason for which this finding, here or at another line, was overruled.
    pub fn dismissal(&self, finding: &Finding) -> Option<String> {
        self.dismissed.iter().find(|dismissed| findings::are_same(dismissed, finding))?.dismissed.clone()
    }

    pub fn open_from(&self, author: Author) -> impl Iterator<Item = &Finding> {
        self.open.iter().filter(move |finding| finding.author == author)
    }

    /// Takes an author's findings of this round in place of their last, and returns those now resolved.
    pub fn report(&mut self, author: Author, findings: &mut Vec<Finding>) -> Vec<Finding> {
        let earlier: Vec<Finding> = self.open.extract_if(.., |finding| finding.author == author).collect();
        findings::identify(findings, &earlier, &self.dismissed);
        findings.iter_mut().for_each(|finding| finding.dismissed = self.dismissal(finding));
        self.open.extend(findings.iter().filter(|finding| finding.dismissed.is_none()).cloned());
        let gone = |old: &Finding| findings.iter().all(|finding| !findings::are_same(old, finding));
        earlier.into_iter().filter(gone).collect()
    }

    /// Takes a person's comments, and their dismissals of what others found.
    pub fn hear_person(&mut self, findings: &mut Vec<Finding>) {
        let mut comments: Vec<Finding> = findings.extract_if(.., |finding| finding.author == Author::Person).collect();
        self.report(Author::Person, &mut comments);
        for finding in findings.iter() {
            if let Some(reason) = &finding.dismissed {
                self.dismiss(&finding.id, reason);
            }
        }
        findings.append(&mut comments);
    }

    /// Whether there is such a finding. Dismissing it again replaces the reason.
    pub fn dismiss(&mut self, id: &str, reason: &str) -> bool {
        self.dismissed.extend(self.open.extract_if(.., |finding| finding.id == id));
        let found = self.dismissed.iter_mut().filter(|finding| finding.id == id);
        found.map(|finding| finding.dismissed = Some(reason.into())).count() > 0
    }

    /// Sets a record's status from its findings, and makes those the open ones.
    pub fn judge(&mut self, record: &mut Record) {
        if let Some(verdict) = &mut record.verdict {
            // A verdict that is remembered from another branch brings its dismissals along.
            let unknown = record.dismissed.iter().filter(|finding| self.dismissal(finding).is_none());
            self.dismissed.extend(unknown.cloned().collect::<Vec<_>>());
            verdict.findings.iter_mut().for_each(|finding| finding.dismissed = self.dismissal(finding));

            let speaks_for = |author: Author| match author {
                Author::Model => record.model.is_some(),
                Author::Person => record.by_person,
                Author::Scanner => true,
            };
            self.open.retain(|finding| !speaks_for(finding.author));
            self.open.extend(verdict.findings.iter().filter(|finding| finding.dismissed.is_none()).cloned());
            self.round = self.round.max(record.round);
            record.status = if record.blocking().next().is_some() { Status::Rejected } else { Status::Approved };
        }
        record.dismissed.clone_from(&self.dismissed);
    }
}
