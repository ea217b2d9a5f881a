//! Plans a round: how the change is split to fit the model's window, and what each part is sent.

use std::collections::HashSet;

use super::parts::{self, CutChange, PartAssignment};
use super::{ModelReviewer, Prepared, Review, delta};
use crate::account::Thread;
use crate::base::error::{Error, Result};
use crate::base::ids::{self, FindingId};
use crate::base::text;
use crate::change::Entry;
use crate::config::Reviewer;
use crate::diff::FileDiff;
use crate::masked::Masked;
use crate::pi::session::Checkpoint;
use crate::pi::{self, BYTES_PER_TOKEN};
use crate::plan::view::View;
use crate::prompt::history::EarlierFindings;
use crate::prompt::pieces;
use crate::prompt::{self, Body, Briefing, Overview, split};
use crate::store::state::{Part, ShownPiece};
use crate::verdict::Author;

/// The most diff that one reviewer gets, however large its window.
const MAX_PART_BYTES: usize = 160_000;
const MIN_PART_BYTES: usize = 3000;

pub(super) struct RoundPlan {
    /// The window that the parts were cut for.
    pub window: Option<usize>,
    pub parts: Vec<PlannedPart>,
}

pub(super) struct PlannedPart {
    /// The last round's part that this one carries on.
    pub earlier: Option<Part>,
    pub shown: Vec<ShownPiece>,
    /// A digest of the folder guidelines that apply to it.
    pub guidelines: String,
    pub asked_about: Vec<FindingId>,
    /// `None` if the earlier part's verdict still stands, so that nothing need be sent.
    pub prompts: Option<Prompts>,
}

pub(super) struct Prompts {
    /// Goes on in the earlier part's session, where that provably holds the last round.
    pub resumed: Option<(Checkpoint, Masked)>,
    /// The part's whole diff, for a new session.
    pub fresh: Masked,
}

pub(super) struct RoundPlanner<'a> {
    review: &'a Review<'a>,
    prepared: &'a Prepared,
    model: &'a dyn ModelReviewer,
    briefing: Briefing,
    /// The open findings that the model is asked about.
    open: Vec<&'a Thread>,
}

impl<'a> RoundPlanner<'a> {
    pub(super) fn new(
        review: &'a Review<'a>,
        prepared: &'a Prepared,
        model: &'a dyn ModelReviewer,
    ) -> Result<Self> {
        let plan = &prepared.plan;
        let view = View::new(review.change, &review.rules.settings.globs);
        let agent_notes = view.agent_notes(plan.entries.iter().map(Entry::path))?;
        let briefing = Briefing {
            round: prepared.cycle.round + 1,
            unfinished: review.subject.is_edit(),
            overview: Overview::new(review.change, plan, &agent_notes),
        };
        let mut open: Vec<&Thread> = prepared
            .earlier
            .open_from(Author::Model)
            .map(|it| &it.thread)
            .collect();
        // Where a person reviews too, their comments are for them to settle.
        if review.rules.settings.reviewer == Reviewer::Ai {
            open.extend(
                prepared
                    .earlier
                    .open_from(Author::Person)
                    .map(|it| &it.thread),
            );
        }
        Ok(Self {
            review,
            prepared,
            model,
            briefing,
            open,
        })
    }

    /// The plan for the window that was last learned.
    pub(super) fn first_plan(&self) -> Result<RoundPlan> {
        let earlier = &self.prepared.cycle.parts;
        match self.prepared.window {
            // The user may have chosen a larger window since, which only pi can tell.
            Some(window) if self.budget(Some(window)).is_err() => self.plan(earlier, None),
            window => self.plan(earlier, window),
        }
    }

    pub(super) fn plan(&self, earlier: &[Part], window: Option<usize>) -> Result<RoundPlan> {
        let budget = self.budget(window)?;
        let cut = self.cut(budget);
        let sizes: Vec<usize> = cut.pieces.iter().map(|piece| piece.text.len()).collect();
        let assignments = parts::assign(&cut.shown, &sizes, earlier, budget);
        let open_by_part = self.share_out_findings(&cut, &assignments);

        let mut parts = Vec::new();
        for (index, (assignment, open)) in assignments.iter().zip(open_by_part).enumerate() {
            let position = (index + 1, assignments.len());
            let prompts = if self.earlier_verdict_stands(assignment, &open, assignments.len()) {
                tracing::debug!("part {}: unchanged, so its verdict stands", index + 1);
                None
            } else {
                Some(self.prompts(&cut, assignment, &open, position, window)?)
            };
            parts.push(PlannedPart {
                earlier: assignment.earlier.clone(),
                shown: assignment
                    .pieces
                    .iter()
                    .map(|&piece| cut.shown[piece].clone())
                    .collect(),
                guidelines: ids::digest([self.guidelines(&cut, assignment)]),
                asked_about: open
                    .iter()
                    .map(|thread| thread.finding.id.clone())
                    .collect(),
                prompts,
            });
        }
        Ok(RoundPlan { window, parts })
    }

    /// How many bytes of diff a part may have. Half the window is left for the findings that
    /// concern the part, and for what the reviewer reads and writes.
    fn budget(&self, window: Option<usize>) -> Result<usize> {
        let Some(window) = window else {
            return Ok(MAX_PART_BYTES);
        };
        let files: Vec<&FileDiff> = self.prepared.plan.files.iter().collect();
        let guidelines = prompt::folder_guidelines(self.review.rules, &files);
        let no_diff = Body::Whole {
            guidelines,
            diff: Masked::default(),
        };
        let history = self.history(&[], &[], Some(window));
        let overhead =
            self.model.preamble_bytes() + self.briefing.message((2, 2), &history, &no_diff).len();
        let room = (window / 2 * BYTES_PER_TOKEN).saturating_sub(overhead);
        if room < MIN_PART_BYTES {
            return Err(window_too_small(Some(window), overhead));
        }
        Ok(room.min(MAX_PART_BYTES))
    }

    fn cut(&self, budget: usize) -> CutChange {
        let plan = &self.prepared.plan;
        let paths: Vec<&str> = plan.files.iter().map(|file| file.path.as_str()).collect();
        let mut cut = CutChange {
            pieces: Vec::new(),
            shown: Vec::new(),
        };
        for index in split::related_order(&paths) {
            let file = &plan.files[index];
            for piece in pieces::cut(index, file, &plan.entries[index].digest(), budget) {
                cut.shown.push(ShownPiece {
                    path: file.path.clone(),
                    digest: piece.digest.clone(),
                    old_path: file.old_path.clone(),
                    whole: piece.whole,
                });
                cut.pieces.push(piece);
            }
        }
        cut
    }

    /// For each part, the open findings that concern it. Every finding goes to at least one.
    fn share_out_findings(
        &self,
        cut: &CutChange,
        assignments: &[PartAssignment],
    ) -> Vec<Vec<&'a Thread>> {
        let mut open_by_part = vec![Vec::new(); assignments.len()];
        for &thread in &self.open {
            for part in parts::concerned_by(&thread.finding, cut, assignments) {
                open_by_part[part].push(thread);
            }
        }
        open_by_part
    }

    fn earlier_verdict_stands(
        &self,
        assignment: &PartAssignment,
        open: &[&Thread],
        part_count: usize,
    ) -> bool {
        let Some(earlier) = &assignment.earlier else {
            return false;
        };
        if !assignment.untouched {
            return false;
        }
        if self.review.reply().is_some() {
            // A reply goes to the parts whose findings it answers, or else to all of them.
            return open.is_empty() && part_count > 1 && !self.open.is_empty();
        }
        // The fix for a finding can be in another part's files, so a part with an open finding is
        // asked again unless it has spoken of that finding on this very tree.
        let has_spoken = open.iter().all(|thread| {
            earlier.asked_about.contains(&thread.finding.id)
                || parts::reported(earlier, &thread.finding)
        });
        open.is_empty() || (earlier.tree == self.review.change.tree && has_spoken)
    }

    fn prompts(
        &self,
        cut: &CutChange,
        assignment: &PartAssignment,
        open: &[&Thread],
        position: (usize, usize),
        window: Option<usize>,
    ) -> Result<Prompts> {
        let history = self.history(
            open,
            &self.dismissed_for(cut, assignment, position.1),
            window,
        );
        let guidelines = self.guidelines(cut, assignment);
        let guidelines_digest = ids::digest([&guidelines]);
        let diff = pieces::join(
            assignment
                .pieces
                .iter()
                .map(|&piece| (piece, &cut.pieces[piece])),
        );
        let fresh = self
            .briefing
            .message(position, &history, &Body::Whole { guidelines, diff });

        let Some((earlier, session)) = self.resumable_session(assignment) else {
            tracing::debug!(
                "part {}: sending the whole diff to a new session",
                position.0
            );
            return Ok(Prompts {
                resumed: None,
                fresh,
            });
        };
        let mut text = fresh.clone();
        if earlier.guidelines == guidelines_digest
            && let Some(body) = delta::since(
                earlier,
                self.review.change,
                &self.prepared.plan,
                cut,
                assignment,
            )?
        {
            let delta = self.briefing.message(position, &history, &body);
            tracing::debug!(
                "part {}: the delta has {} bytes and the whole diff {}; sending the smaller",
                position.0,
                delta.len(),
                fresh.len()
            );
            if delta.len() < fresh.len() {
                text = delta;
            }
        }
        if !pi::fits(session.tokens + text.len() / BYTES_PER_TOKEN, window) {
            tracing::debug!(
                "part {}: its session is nearly full; starting anew",
                position.0
            );
            return Ok(Prompts {
                resumed: None,
                fresh,
            });
        }
        Ok(Prompts {
            resumed: Some((session.clone(), text)),
            fresh,
        })
    }

    fn resumable_session<'p>(
        &self,
        assignment: &'p PartAssignment,
    ) -> Option<(&'p Part, &'p Checkpoint)> {
        let earlier = assignment.earlier.as_ref()?;
        let session = earlier.session.as_ref()?;
        if self.model.can_resume(session) {
            Some((earlier, session))
        } else {
            None
        }
    }

    fn dismissed_for(
        &self,
        cut: &CutChange,
        assignment: &PartAssignment,
        part_count: usize,
    ) -> Vec<&'a Thread> {
        let paths: HashSet<_> = assignment
            .pieces
            .iter()
            .map(|&piece| cut.shown[piece].path.clone())
            .collect();
        let dismissed = self.prepared.earlier.overruled().map(|it| &it.thread);
        dismissed
            .filter(|thread| {
                part_count == 1
                    || thread
                        .finding
                        .file
                        .as_ref()
                        .is_none_or(|file| paths.contains(file))
            })
            .collect()
    }

    fn history(&self, open: &[&Thread], dismissed: &[&Thread], window: Option<usize>) -> Masked {
        let history = EarlierFindings {
            open,
            dismissed,
            claims: &self.review.claims,
            reply: self.review.reply().map(|reply| &reply.text),
        };
        history.wording(window.map(|window| window / 10 * BYTES_PER_TOKEN))
    }

    fn guidelines(&self, cut: &CutChange, assignment: &PartAssignment) -> Masked {
        let mut files = Vec::new();
        for &piece in &assignment.pieces {
            files.push(&self.prepared.plan.files[cut.pieces[piece].file]);
        }
        prompt::folder_guidelines(self.review.rules, &files)
    }
}

pub(super) fn window_too_small(window: Option<usize>, prompt_bytes: usize) -> Error {
    let (window, prompt) = (window.unwrap_or_default(), text::size(prompt_bytes as u64));
    let cause = format!(
        "the model's window of {window} tokens leaves no room beside {prompt} of instructions"
    );
    let hint = pi::ENLARGE_WINDOW;
    Error::new(cause).with_hint(format!(
        "{hint} Another model, or a shorter prompt and guidelines, help too."
    ))
}
