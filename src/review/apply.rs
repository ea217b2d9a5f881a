//! The third stage: from the ledger, a result and a policy to the new ledger and the judgement.
//! Nothing here reads or writes anything.

use std::collections::HashSet;

use jiff::Timestamp;

use super::Policy;
use crate::base::ids::{FindingId, TreeId};
use crate::config::Reviewer;
use crate::ledger::matching::{self, ChangeOutline};
use crate::ledger::{FindingState, Ledger, LedgerEntry, Sighting, Statement};
use crate::masked::Masked;
use crate::record::{self, Judgement, ReviewStatus};
use crate::verdict::{Author, Decision, Finding, Verdict};

/// What `apply` needs to know of the change.
#[derive(Debug, Clone, Default)]
pub(crate) struct ChangeFacts {
    pub base: TreeId,
    pub tree: TreeId,
    /// Sorted.
    pub paths: Vec<Masked>,
    /// The changed files that were left out of the review.
    pub unread: Vec<Masked>,
    /// Each is an old path and a new one.
    pub renames: Vec<(Masked, Masked)>,
    /// The change is in history already, whether or not it passes.
    pub is_committed: bool,
    /// The open findings whose own code the change edits or removes.
    pub touched: Vec<FindingId>,
    /// The entries whose code has been gone for good.
    pub expired: Vec<FindingId>,
    /// A digest of the settings.
    pub settings: String,
    pub time: Timestamp,
}

#[derive(Debug, Clone)]
pub(crate) enum RoundResult {
    /// The check for credentials passed, and there is no verdict for this reason.
    NoVerdict(ReviewStatus),
    Credentials(Vec<Finding>),
    Model(ModelAnswer),
    Person(PersonsAnswer),
    /// The judgement of an earlier review, to be weighed by today's ledger and policy.
    Earlier(Judgement),
}

#[derive(Debug, Clone)]
pub(crate) struct ModelAnswer {
    pub verdict: Verdict,
    /// The open findings that the model was shown. It can settle no others.
    pub asked_about: Vec<FindingId>,
    pub reply: Option<Statement>,
}

#[derive(Debug, Clone)]
pub(crate) struct PersonsAnswer {
    /// Its findings are those that the person was shown, and then their own comments.
    pub verdict: Verdict,
    pub dismissals: Vec<(FindingId, Statement)>,
    pub undone_dismissals: Vec<FindingId>,
    /// Their earlier comments, which this change answers.
    pub answered: Vec<FindingId>,
}

pub(crate) fn apply(
    ledger: Ledger,
    result: RoundResult,
    facts: &ChangeFacts,
    policy: &Policy,
) -> (Ledger, Judgement) {
    let mut update = LedgerUpdate {
        ledger,
        facts,
        paths: facts.paths.iter().cloned().collect(),
    };
    update
        .ledger
        .retain(|entry| !facts.expired.contains(&entry.finding.id));
    let mut judgement = Judgement::without_verdict(ReviewStatus::NothingToReview);
    judgement.fail_on = policy.fail_on;
    match result {
        RoundResult::NoVerdict(status) => judgement.status = status,
        RoundResult::Credentials(found) => judgement.verdict = Some(update.take_credentials(found)),
        RoundResult::Model(answer) => judgement.verdict = Some(update.hear_model(answer)),
        RoundResult::Person(answer) => {
            judgement.verdict = Some(update.hear_person(answer));
            judgement.by_person = true;
        }
        RoundResult::Earlier(earlier) => {
            update.take_history(&earlier);
            judgement.verdict = earlier.verdict;
            judgement.by_person = earlier.by_person;
        }
    }
    update.close_removed_credentials(&judgement);
    update.judge(&mut judgement, policy);
    if judgement.status == ReviewStatus::Approved {
        update.drop_superseded(&judgement, policy);
    }
    if facts.is_committed || judgement.status.passes() {
        for (old_path, new_path) in &facts.renames {
            update.ledger.follow_rename(old_path, new_path);
        }
    }
    update.ledger.trim();
    (update.ledger, judgement)
}

struct LedgerUpdate<'a> {
    ledger: Ledger,
    facts: &'a ChangeFacts,
    paths: HashSet<Masked>,
}

impl LedgerUpdate<'_> {
    fn take_credentials(&self, found: Vec<Finding>) -> Verdict {
        let summary = "No model was called, and nothing left this machine.".into();
        Verdict::new(Decision::NoGo, summary, self.identify(found))
    }

    fn hear_model(&mut self, answer: ModelAnswer) -> Verdict {
        let ModelAnswer {
            mut verdict,
            asked_about,
            reply,
        } = answer;
        let mut still_standing: HashSet<FindingId> = ids_of(&verdict.findings);
        verdict.findings = self.identify(verdict.findings);
        still_standing.extend(ids_of(&verdict.findings));

        for id in &asked_about.into_iter().collect::<HashSet<_>>() {
            let Some(entry) = self.ledger.get(id).cloned() else {
                continue;
            };
            if let Some(reply) = &reply {
                self.ledger.add_reply(id, reply.clone());
            }
            if still_standing.contains(id) {
                continue;
            }
            if entry.seen.tree == self.facts.tree {
                // The code is the same, so only a reply can have changed the model's mind, and it
                // has no say over a person's comment.
                if reply.is_some() && entry.finding.author == Author::Model {
                    self.close(&entry, FindingState::Withdrawn);
                }
            } else if verdict.fixed.contains(id) || self.silence_means_fixed(&entry) {
                self.close(&entry, FindingState::Fixed);
            }
        }
        verdict
    }

    /// A model that does not mention a finding has judged it only if it had the code before it. A
    /// later commit elsewhere in the file must not make an open fault disappear.
    fn silence_means_fixed(&self, entry: &LedgerEntry) -> bool {
        let is_from_this_change = entry.seen.base == self.facts.base && !entry.inherited;
        is_from_this_change || self.facts.touched.contains(&entry.finding.id)
    }

    fn hear_person(&mut self, answer: PersonsAnswer) -> Verdict {
        let mut verdict = answer.verdict;
        for id in &answer.answered {
            if let Some(entry) = self.ledger.get(id).cloned()
                && entry.seen.tree != self.facts.tree
            {
                self.close(&entry, FindingState::Fixed);
            }
        }
        for id in &answer.undone_dismissals {
            self.ledger.undo_dismissal(id);
        }
        for (id, reason) in answer.dismissals {
            self.ledger.dismiss(&id, reason);
        }
        let (comments, mut findings): (Vec<Finding>, Vec<Finding>) = verdict
            .findings
            .into_iter()
            .partition(|finding| finding.id.is_empty());
        findings.extend(self.identify(comments));
        verdict.findings = findings;
        verdict
    }

    /// An earlier verdict brings along what had been settled by then, also from another branch.
    fn take_history(&mut self, earlier: &Judgement) {
        for entry in &earlier.history {
            let is_open_here = self
                .ledger
                .get(&entry.finding.id)
                .is_some_and(LedgerEntry::is_open);
            if is_open_here && !entry.is_open() && !entry.is_dismissed() {
                self.ledger.put(entry.clone());
            }
        }
        self.ledger.adopt(earlier.history.iter().cloned());
    }

    /// Every result comes after the check for credentials, so one that is not reported is gone.
    fn close_removed_credentials(&mut self, judgement: &Judgement) {
        let reported = ids_of(judgement.findings());
        let open: Vec<LedgerEntry> = self.ledger.open().cloned().collect();
        for entry in open {
            if entry.finding.author == Author::Scanner
                && entry.concerns(&self.paths)
                && !reported.contains(&entry.finding.id)
            {
                self.close(&entry, FindingState::Fixed);
            }
        }
    }

    /// Enters the verdict's findings in the ledger, and sets the judgement's history and status.
    fn judge(&mut self, judgement: &mut Judgement, policy: &Policy) {
        for finding in judgement.findings() {
            let seen = self.sighting(record::paths_of(finding, &self.facts.paths));
            let blocks = match self.ledger.get(&finding.id) {
                Some(known) if known.is_open() && policy.is_look && policy.fail_on.is_some() => {
                    known.blocks
                }
                _ => judgement.blocks(finding),
            };
            self.ledger.report(finding, blocks, seen);
        }
        let reported = ids_of(judgement.findings());
        for entry in self.ledger.entries() {
            let was_seen_here =
                entry.seen.base == self.facts.base && entry.seen.tree == self.facts.tree;
            let is_settled_here =
                !entry.is_open() && (was_seen_here || self.is_about_this_change(entry));
            if is_settled_here || reported.contains(&entry.finding.id) {
                judgement.history.push(entry.clone());
            }
        }
        // A ledger's order depends on when it was read, and a repeated verdict must come out equal.
        judgement
            .history
            .sort_by(|a, b| a.finding.id.cmp(&b.finding.id));
        if judgement.verdict.is_some() {
            let is_blocked = judgement.blocking().next().is_some();
            judgement.status = if is_blocked {
                ReviewStatus::Rejected
            } else {
                ReviewStatus::Approved
            };
        }
    }

    /// Once a change passes, what was said of its other versions, or under other settings, no
    /// longer counts. That is not called fixed, since this review was not shown it.
    fn drop_superseded(&mut self, judgement: &Judgement, policy: &Policy) {
        let reported = ids_of(judgement.findings());
        let awaits_person = !judgement.by_person
            && (policy.reviewer != Reviewer::Ai || policy.person_reviews_later);
        let mut superseded = HashSet::new();
        for entry in self.ledger.open() {
            let id = &entry.finding.id;
            let is_superseded = if reported.contains(id) {
                // A person has read it and approved all the same.
                judgement.by_person
            } else if entry.finding.author == Author::Person && !judgement.by_person {
                self.is_about_this_change(entry)
                    && !awaits_person
                    && entry.seen.tree != self.facts.tree
            } else {
                self.is_about_this_change(entry)
            };
            let was_read = entry
                .finding
                .file
                .as_ref()
                .is_none_or(|file| !self.facts.unread.contains(file));
            if is_superseded && (judgement.by_person || (was_read && !entry.inherited)) {
                superseded.insert(id.clone());
            }
        }
        self.ledger
            .retain(|entry| !superseded.contains(&entry.finding.id));
    }

    fn is_about_this_change(&self, entry: &LedgerEntry) -> bool {
        entry.seen.base == self.facts.base && entry.concerns(&self.paths)
    }

    fn identify(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let change = ChangeOutline {
            base: &self.facts.base,
            tree: &self.facts.tree,
            renames: &self.facts.renames,
        };
        matching::identify(findings, &self.ledger, change)
    }

    fn close(&mut self, entry: &LedgerEntry, state: FindingState) {
        let seen = self.sighting(entry.seen.paths.clone());
        self.ledger.close(&entry.finding.id, state, seen);
    }

    fn sighting(&self, paths: Vec<Masked>) -> Sighting {
        Sighting {
            base: self.facts.base.clone(),
            tree: self.facts.tree.clone(),
            paths,
            settings: self.facts.settings.clone(),
            time: self.facts.time,
        }
    }
}

fn ids_of(findings: &[Finding]) -> HashSet<FindingId> {
    findings.iter().map(|finding| finding.id.clone()).collect()
}
