//! Follows each finding through the reviews that are behind some commits.
//!
//! A finding is open if a review behind them raised it, no review behind them has closed it since,
//! and no dismissal stands. "Since" goes by the order of the commits and not by the clock, because
//! a commit can bring back a change that was reviewed, and then fixed, long before.

use std::collections::HashMap;
use std::sync::Arc;

use super::history::{Behind, Progress, Role, Stage};
use super::matching::dismissal_holds;
use super::position::{Lines, Positions};
use super::returns::Lineage;
use crate::account::{FindingState, Thread};
use crate::base::error::Result;
use crate::base::ids::FindingId;
use crate::config::FailOn;
use crate::git::Repo;
use crate::record::{Act, Extent, Record, Ruling, Statement, Subject};
use crate::store::log::Log;
use crate::verdict::{Author, Finding};

/// A log, and what it takes to follow its findings. This part of the standing needs no repository.
pub(crate) struct Findings<'r> {
    pub log: Log,
    pub positions: Positions<'r>,
}

/// A finding, and where in the stages things happened to it.
#[derive(Clone)]
pub(crate) struct Followed {
    pub thread: Thread,
    /// The review that raised it, or that rated it anew.
    pub raised_by: Behind,
    pub raised_at: usize,
    /// The review that closed it, and its stage.
    pub closed_by: Option<(Behind, usize)>,
    /// That review had the finding's own lines changed.
    is_fixed_in_place: bool,
    /// It had been fixed, and a merge or a rebase has kept its lines all the same.
    pub has_returned: bool,
}

impl Followed {
    /// Decides whether it blocks under a threshold.
    pub(crate) fn weigh(&mut self, fail_on: Option<FailOn>) {
        // A person has weighed the model's findings already, so no threshold applies.
        let fail_on = if self.raised_by.review.is_by_person() {
            None
        } else {
            fail_on
        };
        self.thread.is_grave = self.thread.finding.blocks_under(fail_on);
    }
}

/// The findings so far, in the order in which they first came up.
#[derive(Default)]
struct Trace {
    followed: Vec<Followed>,
    by_id: HashMap<FindingId, usize>,
    /// Every stage that raised a finding. A cherry-pick raises it once more.
    raisings: HashMap<FindingId, Vec<usize>>,
}

impl<'r> Findings<'r> {
    pub(crate) fn new(repo: Option<&'r Repo>, log: Log) -> Self {
        Self {
            log,
            positions: Positions::new(repo),
        }
    }

    /// Every finding that the stages' reviews speak of, in whatever state, and not yet weighed.
    pub(crate) fn follow(&self, stages: &[Stage]) -> Result<Vec<Followed>> {
        let mut trace = Trace::default();
        let mut lineage = Lineage::of(stages);
        for (at, stage) in stages.iter().enumerate() {
            self.reopen_lost_fixes(&mut trace, &mut lineage, stage, at)?;
            for behind in stage.reviews {
                for finding in behind.review.findings() {
                    if finding.inherited {
                        trace.uphold(finding, &behind.review);
                    } else if self.still_applies(finding, behind, stage)? {
                        trace.raise(finding, behind, stage, at);
                    }
                }
                for ruling in &behind.review.rulings {
                    if self.ruling_holds(ruling, behind, stage, at, &trace)? {
                        trace.close(ruling, behind, at);
                    }
                }
            }
        }
        self.with_statements(trace)
    }

    fn reopen_lost_fixes(
        &self,
        trace: &mut Trace,
        lineage: &mut Lineage,
        stage: &Stage,
        at: usize,
    ) -> Result<()> {
        for known in trace.followed.iter_mut().filter(|it| it.is_fixed_in_place) {
            let finding = &known.thread.finding;
            if let Some((_, fixed_at)) = known.closed_by
                && let Some(raised_at) = trace.raisings.get(&finding.id)
                && lineage.meets_unfixed_work(stage, at, &finding.id, raised_at, fixed_at)
                && self.positions.carry(finding, stage.tree)?.1.are_intact()
            {
                *known = Followed {
                    has_returned: true,
                    ..Followed::raised(finding, &known.raised_by, known.raised_at)
                };
            }
        }
        Ok(())
    }

    /// Like [`Self::follow`], for the rounds of one change, oldest first, none of which is behind a
    /// commit.
    pub(crate) fn follow_rounds(&self, rounds: &[Arc<Record>]) -> Result<Vec<Followed>> {
        let mut trace = Trace::default();
        for round in rounds {
            let behind = Behind {
                review: Arc::clone(round),
                role: Role::Own,
            };
            for finding in round.findings().iter().filter(|it| !it.inherited) {
                *trace.entry(finding, &behind, 0).0 = Followed::raised(finding, &behind, 0);
            }
            for ruling in &round.rulings {
                trace.close(ruling, &behind, 0);
            }
        }
        self.with_statements(trace)
    }

    fn with_statements(&self, mut trace: Trace) -> Result<Vec<Followed>> {
        for followed in &mut trace.followed {
            followed.thread.statements = self.statements_on(&followed.thread.finding)?;
        }
        Ok(trace.followed)
    }

    fn still_applies(&self, finding: &Finding, behind: &Behind, stage: &Stage) -> Result<bool> {
        let has_lapsed = if finding.author == Author::Scanner {
            // A commit is covered only once it has got past the check for credentials.
            let was_stopped = behind.review.extent == Extent::Partial;
            stage.progress == Progress::Covered && (was_stopped || behind.role != Role::Own)
        } else if behind.role == Role::Shared {
            // It may be about one of the later commits.
            let (_, lines) = self.positions.carry(finding, stage.tree)?;
            lines.have_changed()
        } else {
            // The commit has been read without that code, which was in a version or a neighbour
            // that it no longer has.
            stage.progress == Progress::Covered
                && behind.role != Role::Own
                && self.positions.carry(finding, stage.tree)?.1 == Lines::Removed
        };
        // The trail keeps a dismissal, whatever has become of the code.
        Ok(!has_lapsed || self.thread_of(finding)?.state() == FindingState::Dismissed)
    }

    fn ruling_holds(
        &self,
        ruling: &Ruling,
        behind: &Behind,
        stage: &Stage,
        at: usize,
        trace: &Trace,
    ) -> Result<bool> {
        if !ruling.was_behind {
            return Ok(false);
        }
        if behind.role.is_former() {
            // What a reworked commit fixed is open again. Only the faults of its other former
            // versions stay closed, once its new version is being read whole.
            let is_own_fault = trace
                .get(&ruling.finding.id)
                .is_some_and(|it| it.raised_at == at && it.raised_by.role.is_former());
            if !is_own_fault || stage.progress == Progress::Unreviewed {
                return Ok(false);
            }
        }
        // The fix can have been in a commit that the review had behind it, and that is gone.
        if ruling.lines_changed && behind.review.change.tree != *stage.tree {
            return Ok(self.positions.carry(&ruling.finding, stage.tree)?.1 != Lines::Same);
        }
        Ok(true)
    }

    /// A finding by itself, with what has been said of it.
    pub(crate) fn thread_of(&self, finding: &Finding) -> Result<Thread> {
        Ok(Thread {
            finding: finding.clone(),
            statements: self.statements_on(finding)?,
            ..Thread::default()
        })
    }

    /// All that was said of a finding, or of the same point on the same code, oldest first.
    fn statements_on(&self, finding: &Finding) -> Result<Vec<Statement>> {
        let disputes = self.log.disputes();
        let mut ids = vec![&finding.id];
        for dispute in disputes {
            let (other, statement) = (&dispute.finding, &dispute.statement);
            if matches!(statement.act, Act::Dismissed | Act::Withdrew)
                && other.author == Author::Model
                && other.file == finding.file
                && !ids.contains(&&other.id)
            {
                let (carried, lines) = self.positions.carry(other, &finding.tree)?;
                if dismissal_holds(&carried, lines, &statement.by, finding) {
                    ids.push(&other.id);
                }
            }
        }
        let mut statements = Vec::new();
        for dispute in disputes.iter().filter(|it| ids.contains(&&it.finding.id)) {
            // A teammate's clone can have given the same id to a finding on other code.
            let is_namesake = dispute.is_from_note
                && dispute.finding.id == finding.id
                && !has_same_quote(&dispute.finding, finding);
            let is_barred = dispute.statement.act == Act::Dismissed
                && dispute.statement.by.is_barred_from(finding).is_some();
            if !is_namesake && !is_barred {
                statements.push(dispute.statement.clone());
            }
        }
        statements.sort_by_key(|statement| statement.time);
        statements.dedup();
        Ok(statements)
    }
}

/// A note of version 0.2 gives no quote.
fn has_same_quote(noted: &Finding, finding: &Finding) -> bool {
    let quote = |finding: &Finding| finding.quote.as_deref().map(|it| it.trim().to_string());
    noted.file == finding.file && (noted.quote.is_none() || quote(noted) == quote(finding))
}

impl Trace {
    fn get(&self, id: &FindingId) -> Option<&Followed> {
        self.by_id.get(id).map(|&at| &self.followed[at])
    }

    /// The finding's entry, and whether it had to be made.
    fn entry(&mut self, finding: &Finding, behind: &Behind, at: usize) -> (&mut Followed, bool) {
        let next = self.followed.len();
        let position = *self.by_id.entry(finding.id.clone()).or_insert(next);
        if position == next {
            self.followed.push(Followed::raised(finding, behind, at));
        }
        (&mut self.followed[position], position == next)
    }

    fn raise(&mut self, finding: &Finding, behind: &Behind, stage: &Stage, at: usize) {
        let raisings = self.raisings.entry(finding.id.clone()).or_default();
        raisings.push(at);
        let (known, is_new) = self.entry(finding, behind, at);
        let review = &behind.review;
        if is_new {
            return;
        }
        if let Some((closer, _)) = &known.closed_by {
            // A fix in other code holds in whatever order the commits have been put.
            let is_still_fixed = !known.is_fixed_in_place
                && closer.review.time > review.time
                && review.change.tree != *stage.tree;
            if !is_still_fixed {
                *known = Followed::raised(finding, behind, at);
            }
            return;
        }
        // A later round of the same change rates its findings anew. Any other review can only
        // find one graver, or a look with a weaker model would waive it.
        let raiser = &known.raised_by;
        let is_later_round = raiser.role.is_former()
            || (raiser.review.change.base == review.change.base
                && (!review.subject.is_look() || raiser.review.settings == review.settings)
                && (review.subject != Subject::Range || raiser.review.subject == Subject::Range));
        let earlier = &mut known.thread.finding;
        if is_later_round {
            *known = Followed::raised(finding, behind, at);
        } else {
            earlier.severity = earlier.severity.min(finding.severity);
            earlier.rejects |= finding.rejects;
        }
    }

    /// To repeat a finding about older code changes nothing, unless the review was about just that.
    fn uphold(&mut self, finding: &Finding, review: &Arc<Record>) {
        if review.subject == Subject::Recheck
            && let Some(&at) = self.by_id.get(&finding.id)
        {
            let known = &mut self.followed[at].thread.finding;
            known.description = finding.description.clone();
            known.severity = finding.severity;
            known.rejects = finding.rejects;
        }
    }

    fn close(&mut self, ruling: &Ruling, behind: &Behind, at: usize) {
        let (known, _) = self.entry(&ruling.finding, behind, at);
        if known.closed_by.is_none() {
            known.thread.closed = Some((ruling.ending, behind.review.change.tree.clone()));
            known.closed_by = Some((behind.clone(), at));
            known.is_fixed_in_place = ruling.lines_changed;
        }
    }
}

impl Followed {
    fn raised(finding: &Finding, behind: &Behind, at: usize) -> Self {
        Self {
            thread: Thread {
                finding: finding.clone(),
                ..Thread::default()
            },
            raised_by: behind.clone(),
            raised_at: at,
            closed_by: None,
            is_fixed_in_place: false,
            has_returned: false,
        }
    }
}
