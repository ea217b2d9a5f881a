//! The third stage: from a reviewer's answer to the findings and rulings that the log gets. Nothing
//! here reads or writes anything.
//!
//! Only a review that was shown a finding can close it, in one of three ways. It names the finding
//! as fixed. Or it was sent a change to the finding's own lines, and does not repeat it. Or it is a
//! later round of the change that raised it, or answers a reply to it, and does not repeat it.

use std::collections::HashSet;

use super::Question;
use super::execute::MergedAnswer;
use super::person::PersonsAnswer;
use super::shown::{Earlier, EarlierFinding, Relation};
use crate::account::FindingState;
use crate::base::ids::{FindingId, TreeId};
use crate::masked::Masked;
use crate::plan::Plan;
use crate::record::{Act, Actor, Dispute, Ending, Ruling};
use crate::standing::matching::{self, Known};
use crate::standing::position::Lines;
use crate::verdict::{Author, Decision, Finding, Verdict};

pub(super) enum Answer {
    /// The check for credentials passed, and no file was read.
    None,
    Credentials(Vec<Finding>),
    Model(MergedAnswer),
    Person(PersonsAnswer),
}

/// What a review is about, and what it knew beforehand.
pub(super) struct Setting<'a> {
    pub tree: &'a TreeId,
    pub plan: &'a Plan,
    pub earlier: &'a Earlier,
    pub question: Option<&'a Question>,
    /// The ids that other findings have.
    pub used: HashSet<&'a FindingId>,
}

#[derive(Default)]
pub(super) struct Settlement {
    pub verdict: Option<Verdict>,
    pub shown: Vec<FindingId>,
    pub rulings: Vec<Ruling>,
    /// The reply that was heard, once for each finding that it is about.
    pub replies: Vec<Dispute>,
    /// What was said of findings in the course of the review, in order.
    pub remarks: Vec<(Finding, Act, Actor, Masked)>,
}

pub(super) fn settle(answer: Answer, setting: &Setting) -> Settlement {
    let mut settlement = match answer {
        Answer::None => Settlement::default(),
        Answer::Credentials(found) => {
            let summary = "No model was called, and nothing left this machine.".into();
            let verdict = Verdict::new(Decision::NoGo, summary, setting.identify(found));
            Settlement {
                verdict: Some(verdict),
                ..Settlement::default()
            }
        }
        Answer::Model(answer) => setting.hear_model(answer),
        Answer::Person(answer) => setting.hear_person(answer),
    };
    setting.close_removed_credentials(&mut settlement);
    if let Some(verdict) = &mut settlement.verdict {
        setting.keep_dismissed(verdict);
        setting.keep_recalled(verdict, &settlement.rulings);
    }
    settlement
}

impl Setting<'_> {
    fn find(&self, id: &FindingId) -> Option<&EarlierFinding> {
        self.earlier.0.iter().find(|it| it.as_raised.id == *id)
    }

    fn is_replied_to(&self, id: &FindingId) -> bool {
        self.question
            .is_some_and(|it| it.reply.is_some() && it.findings.contains(id))
    }

    /// Gives the findings their ids, and marks those that are about older code.
    fn identify(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let mut known = Vec::new();
        for earlier in &self.earlier.0 {
            known.push(Known {
                thread: &earlier.thread,
                lines: earlier.lines,
                is_replied_to: self.is_replied_to(&earlier.as_raised.id),
            });
        }
        for finding in &mut findings {
            finding.tree = self.tree.clone();
        }
        let mut findings = matching::identify(findings, &known, &self.used);
        for finding in &mut findings {
            if let Some(earlier) = self.find(&finding.id) {
                // One that had been closed is back, and so is raised anew.
                finding.inherited = earlier.thread.finding.inherited
                    && earlier.is_behind
                    && earlier.thread.closed.is_none();
                finding.file_was_shown |= earlier.as_raised.file_was_shown;
            }
        }
        findings
    }

    fn hear_model(&self, answer: MergedAnswer) -> Settlement {
        let mut verdict = answer.verdict;
        let mut repeated: HashSet<FindingId> =
            verdict.findings.iter().map(|it| it.id.clone()).collect();
        verdict.findings = self.identify(verdict.findings);
        repeated.extend(verdict.findings.iter().map(|it| it.id.clone()));

        let mut settlement = Settlement::default();
        for earlier in self.earlier.open_from(Author::Model) {
            let id = &earlier.as_raised.id;
            if !answer.asked_about.contains(id) {
                continue;
            }
            settlement.shown.push(id.clone());
            let ending = if repeated.contains(id) {
                None
            } else {
                self.ending_of(earlier, &verdict)
            };
            let reply = self.question.and_then(|question| question.reply.clone());
            let Some(reply) = reply else {
                settlement
                    .rulings
                    .extend(ending.map(|ending| ruling(earlier, ending)));
                continue;
            };
            let model = Actor {
                name: answer.model.clone(),
                is_agent: false,
            };
            let act = if ending == Some(Ending::Withdrawn) {
                Act::Withdrew
            } else {
                Act::Answered
            };
            let finding = &earlier.thread.finding;
            settlement
                .replies
                .push(Dispute::new(finding.clone(), reply));
            settlement
                .remarks
                .push((finding.clone(), act, model, verdict.summary.clone()));
            if ending == Some(Ending::Fixed) {
                settlement.rulings.push(ruling(earlier, Ending::Fixed));
            }
        }
        if self.question.is_some() {
            self.keep_unasked(&mut verdict);
        }
        settlement.verdict = Some(verdict);
        settlement
    }

    /// How a finding ends that the model was shown and did not repeat, if it ends at all.
    fn ending_of(&self, earlier: &EarlierFinding, verdict: &Verdict) -> Option<Ending> {
        let raised = &earlier.as_raised;
        let is_other_code = raised.tree != *self.tree;
        if is_other_code && verdict.fixed.contains(&raised.id) {
            return Some(Ending::Fixed);
        }
        let file = earlier.thread.finding.file.as_ref();
        if self
            .plan
            .unreviewed
            .iter()
            .any(|unread| Some(&unread.file) == file)
        {
            return None;
        }
        // A job that is run again is no later round, or one could run it until the model forgets.
        let is_later_round =
            earlier.relation == Relation::Own && (is_other_code || !earlier.is_recalled);
        // A finding with no line that git can follow is about its change as a whole.
        let is_whole_changed = is_later_round && is_other_code && earlier.lines == Lines::Unknown;
        if earlier.is_touched || is_whole_changed {
            return Some(Ending::Fixed);
        }
        if is_later_round || self.is_replied_to(&raised.id) {
            return Some(Ending::Withdrawn);
        }
        None
    }

    /// The answer to a reply is the change's new verdict, and its other findings stand as they were.
    fn keep_unasked(&self, verdict: &mut Verdict) {
        for earlier in self
            .earlier
            .0
            .iter()
            .filter(|it| !it.is_shown && it.thread.is_open())
        {
            let finding = &earlier.thread.finding;
            verdict.findings.retain(|it| it.id != finding.id);
            if earlier.relation == Relation::Own && finding.author == Author::Model {
                verdict.findings.push(again(finding));
            }
        }
    }

    fn hear_person(&self, answer: PersonsAnswer) -> Settlement {
        let mut verdict = answer.verdict;
        let all = std::mem::take(&mut verdict.findings).into_iter();
        let (comments, on_page): (Vec<Finding>, _) = all.partition(|finding| finding.id.is_empty());
        verdict.findings = [on_page, self.identify(comments)].concat();

        let mut settlement = Settlement::default();
        for (finding, act, reason) in answer.choices {
            settlement
                .remarks
                .push((finding, act, answer.by.clone(), reason));
        }
        let approves = verdict.decision == Decision::Go;
        for earlier in self.earlier.open_from(Author::Person) {
            if answer.answered.contains(&earlier.as_raised.id) {
                settlement.rulings.push(ruling(earlier, Ending::Fixed));
            } else if approves {
                settlement.rulings.push(ruling(earlier, Ending::Overruled));
            }
        }
        settlement
            .shown
            .extend(self.earlier.open().map(|it| it.as_raised.id.clone()));
        if approves {
            for finding in &verdict.findings {
                settlement.rulings.push(Ruling {
                    finding: finding.clone(),
                    ending: Ending::Overruled,
                    lines_changed: false,
                    was_behind: true,
                });
            }
        }
        settlement.verdict = Some(verdict);
        settlement
    }

    /// Every answer comes after the check for credentials, so one that the plan lacks is gone.
    fn close_removed_credentials(&self, settlement: &mut Settlement) {
        for earlier in self.earlier.0.iter().filter(|it| it.thread.is_open()) {
            let raised = &earlier.as_raised;
            if raised.author == Author::Scanner
                && earlier.relation == Relation::Own
                && raised.file.is_some()
                && self.plan.credentials.iter().all(|it| it.id != raised.id)
            {
                // The round that was stopped is behind no commit that has got past the check.
                let was_behind = false;
                settlement.rulings.push(Ruling {
                    was_behind,
                    ..ruling(earlier, Ending::Fixed)
                });
            }
        }
    }

    /// What is dismissed in this change stays among its findings, so that it is open here again if
    /// the dismissal is undone.
    fn keep_dismissed(&self, verdict: &mut Verdict) {
        let mut dismissed = Vec::new();
        for earlier in &self.earlier.0 {
            let finding = &earlier.thread.finding;
            let is_here = match finding.author {
                Author::Scanner => self.plan.credentials.iter().any(|it| it.id == finding.id),
                _ => {
                    earlier.lines.are_intact()
                        || (earlier.relation == Relation::Own && !earlier.lines.have_changed())
                }
            };
            if is_here
                && earlier.relation != Relation::Older
                && earlier.thread.state() == FindingState::Dismissed
            {
                dismissed.push(again(finding));
            }
        }
        dismissed.retain(|finding| verdict.findings.iter().all(|it| it.id != finding.id));
        verdict.findings.extend(dismissed);
    }

    /// The log may have no other review that holds a recalled finding open, so this one does. On
    /// the same code, only the answer to a reply can rate one lower.
    fn keep_recalled(&self, verdict: &mut Verdict, rulings: &[Ruling]) {
        let recalled = self.earlier.0.iter().filter(|it| it.is_recalled);
        for earlier in recalled.filter(|it| it.thread.is_open()) {
            let raised = &earlier.as_raised;
            match verdict.findings.iter_mut().find(|it| it.id == raised.id) {
                Some(repeat) if raised.tree == *self.tree && !self.is_replied_to(&raised.id) => {
                    repeat.severity = repeat.severity.min(raised.severity);
                    repeat.rejects |= raised.rejects;
                }
                None if rulings.iter().all(|it| it.finding.id != raised.id) => {
                    verdict.findings.push(again(&earlier.thread.finding));
                }
                _ => {}
            }
        }
    }
}

fn again(finding: &Finding) -> Finding {
    Finding {
        repeated: true,
        ..finding.clone()
    }
}

fn ruling(earlier: &EarlierFinding, ending: Ending) -> Ruling {
    Ruling {
        finding: earlier.as_raised.clone(),
        ending,
        lines_changed: earlier.lines.have_changed(),
        was_behind: earlier.is_behind,
    }
}
